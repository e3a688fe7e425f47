"""Small edits by words, lines and brackets. Unlike random bytes, they reach the late stages."""

import json
import re

_WORD = re.compile(r"\.[a-z]+\.|'[^'\n]*'|\w+|<<<|>>>|::|=>|\*\*|\s+|.", re.S)
_NUMBERS = "0 1 -1 2 3 16 99999 2147483647 2147483648 9223372036854775808 1e39 1d400 0.5".split()
_PHRASES = """
    ( ) [ ] , : :: * = => % & ; ! ' " # ## \\ / (/ /) () (:) (*) (..) (1:0) (::0) [1,2] [real::] ''
    'ab' .true. (1,2) z'ff' 1_3 1.0_16 3Habc /* */ ... __LINE__ __VA_ARGS__ defined null() **2**40
    /0 ,device ,value ,pointer ,allocatable ,parameter ,optional ,shared ,constant ,managed ,save
    kind= dim= mask= stat= source= <<<1,1>>> class(*) character(*) character(:) complex logical
    \0 \t \f \xa0 \xb2 \u0660 \udcff
""".split(" ")
_JSON_VALUES = [None, True, -1, 0, 10**30, 1.5, float("inf"), "", " ", "\0", "\ud800", "x" * 5000]


def mutated_text(text, donor, chance):
    """`donor` is another text of the same language, to borrow from."""
    for _ in range(chance.choice((1, 1, 1, 2, 2, 4))):
        edit = chance.choice((_edit_line, _edit_word, _edit_word, _swap_alike, _edit_brackets))
        text = edit(text, donor, chance) if text.strip() else donor
    return text


def mutated_bytes(data, chance):
    at = chance.randrange(len(data) + 1)
    return data[:at] + chance.choice((b"", chance.randbytes(1) + data[at + chance.randrange(3) :]))


def mutated_json(value, chance):
    """A copy in which one value, at any depth, is gone, doubled or of another type."""
    copy = json.loads(json.dumps(value))
    holder = copy
    while isinstance(holder, list | dict) and holder:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if isinstance(holder[key], list | dict) and holder[key] and chance.random() < 0.75:
            holder = holder[key]
            continue
        others = [*_JSON_VALUES, [], {}, [holder[key]] * 2, {"real": chance.randrange(-1, 20)}]
        holder[key] = chance.choice(others)
        if chance.random() < 0.2:
            del holder[key]
        break
    return copy


def _edit_line(text, donor, chance):
    lines = text.split("\n")
    a, b = chance.randrange(len(lines)), chance.randrange(len(lines))
    match chance.randrange(6):
        case 0:
            del lines[a]
        case 1:
            del lines[a : a + chance.randint(2, 20)]
        case 2:
            lines.insert(a, lines[b])
        case 3:
            lines.insert(a, lines.pop(b))
        case 4:
            lines.insert(a, chance.choice(donor.split("\n")))
        case 5:
            lines[a] = lines[a][: chance.randint(0, len(lines[a]))]
    return "\n".join(lines)


def _edit_word(text, donor, chance):
    words = _WORD.findall(text)
    a, b = (chance.randrange(len(words)) for _ in range(2))
    phrase = chance.choice(_PHRASES).strip("\n")
    borrowed = chance.choice(_WORD.findall(donor) or [""])
    choices = ("", words[a] * 2, words[b], borrowed, phrase, words[a] + phrase)
    words[a] = chance.choice(choices)
    return "".join(words)


def _swap_alike(text, donor, chance):
    """A name for a name, or a number for a number, so that the text still parses."""
    pattern = chance.choice((r"\b[A-Za-z]\w*", r"\b[A-Za-z]\w*(?=\()", r"\b\d+", r"\b[a-z]\w?\b"))
    found = list(re.finditer(pattern, text))
    if not found:
        return text
    old = chance.choice(found)
    others = re.findall(pattern, chance.choice((text, text, donor))) or _NUMBERS
    new = chance.choice(_NUMBERS if old[0].isdigit() and chance.random() < 0.7 else others)
    return text[: old.start()] + new + text[old.end() :]


def _edit_brackets(text, donor, chance):
    """Removes or replaces a bracketed group, with or without the name before it."""
    groups, source = _groups(text), chance.choice((text, text, donor))
    if not groups or not (others := _groups(source)):
        return text
    (start, end), (first, last) = chance.choice(groups), chance.choice(others)
    new = chance.choice(("", "()", text[start:end] * 2, *[source[first:last]] * 3))
    return text[:start] + new + text[end:]


def _groups(text):
    spans, opened = [], []
    for found in re.finditer(r"\w*[(\[]|[)\]]", text):
        if found[0] not in ")]":
            opened.append(found)
        elif opened:
            opening = opened.pop()
            spans += [(opening.start(), found.end()), (opening.end() - 1, found.end())]
    return spans
