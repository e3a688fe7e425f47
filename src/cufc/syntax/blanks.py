"""Blanks mean nothing in fixed form. This puts them where free form needs them, and nowhere else.

DO10I=1,N    →    DO 10 I=1,N            X = 1 000    →    X = 1000
"""

import re
from itertools import accumulate

from cufc.syntax.statement import Segment, Statement

_CONSTANT_OR_BLANK = re.compile(
    r"""'[^']*'?|"[^"]*"?|(?<![a-z]\*)(?<=[,(/=*])(\s*)(\d+)(\s*)h|\s""", re.I
)
_TYPE = "doubleprecision|doublecomplex|integer|real|complex|logical|character|byte"
_PREFIX = re.compile(
    rf"(?:{_TYPE})(?:\*\d+)?|(?:type|class|attributes|launch_bounds)(?=\()"
    r"|pure|impure|elemental|recursive|non_recursive|module"
)
_UNITS = (
    "program|module|submodule|subroutine|function|procedure|blockdata|interface|type|enum|if|do"
    "|select|block|associate|where|forall|critical|structure|union|map|file"
)
# Each group is a word. What follows the last one may be a name or a number.
_KEYWORDS = [
    re.compile(pattern)
    for pattern in (
        rf"(end)({_UNITS})?", r"(else)(if(?=\()|where)?", r"(do)(?!uble(?:pre|com)[a-z]{4})(\d*)",
        r"(assign)(\d+)(to)",
        rf"(implicit)(none|(?:{_TYPE}))?", r"(module)(procedure)", r"(abstract)(interface)",
        r"(type|class)(is(?=\(.*\)\w*$)|default)", r"(case|rank)(default)", r"(error)(stop)",
        r"(select)(case|type|rank)", r"(sync)(all|images|memory)", rf"((?:{_TYPE})(?:\*\d+)?)",
        r"(allocatable|asynchronous|automatic|backspace|blockdata|call|common|contiguous|cycle|data"
        r"|dimension|entry|enumerator|exit|external|final|flush|goto|import|interface|intrinsic"
        r"|module|optional|pause|pointer|print|private|procedure|program|protected|public|read"
        r"|return|rewind|save|static|stop|target|then|type|use|value|volatile)",
    )
]  # fmt: skip
_NAME = re.compile(r"[a-z][\w$]*")
# A blank between two of these characters could part what is one word or operator.
_JOINED = re.compile(r"""[\w$.'"]{2}|\*\*|//|[=/<>]=|=>|::|\(/|/\)|<<|>>|[edq][-+]|[-+]\d""")


def respaced(statement: Statement) -> Statement:
    text = statement.text
    places, masked = _squeezed(text)
    label = len(masked) - len(masked.lstrip("0123456789"))
    if masked.startswith("format(", label) and label and masked.endswith(")"):
        return statement
    was_apart = {at for at in range(1, len(places)) if places[at] - places[at - 1] > 1}
    gaps = {label, *_gaps(masked, label, was_apart)} - {0, len(masked)}
    pieces = list(text)
    for at in gaps - was_apart:
        if re.match(r"[\w$]{2}", masked[at - 1 : at + 1]):
            pieces[places[at] - 1] += " "
    for at in was_apart - gaps:
        if _JOINED.match(masked, at - 1) or masked[at] == "#":
            pieces[places[at - 1] + 1 : places[at]] = [""] * (places[at] - places[at - 1] - 1)
    if "".join(pieces) == text:
        return statement
    offsets = [0, *accumulate(map(len, pieces))]
    segments = [Segment(offsets[offset], location) for offset, location in statement.segments]
    return Statement("".join(pieces), segments)


def _squeezed(text: str) -> tuple[list[int], str]:
    """The offsets of the characters that count, and those in lower case with constants masked."""
    masked, at = [character.lower()[0] for character in text], 0
    while found := _CONSTANT_OR_BLANK.search(text, at):
        start, at = found.span()
        if found[2]:
            end = min(at + int(found[2][-9:]), len(text))
            masked[at - 1 : end], at = "#" * (end - at + 1), end
        elif not found[0].isspace():
            masked[start:at] = "'" * (at - start)
    places = [at for at, character in enumerate(masked) if not character.isspace()]
    return places, "".join(masked[at] for at in places)


def _gaps(text: str, at: int, was_apart: set[int]) -> list[int]:
    """Where the keywords of the statement that starts at `at` end."""
    if named := re.compile(r"[a-z][\w$]*:(?!:)").match(text, at):
        at = named.end()
    if _is_assignment(text, at):
        return []
    if found := re.compile(r"(?:else)?(?:if|where|forall)(?=\()").match(text, at):
        before = [at + len("else")] * text.startswith("else", at)
        return before + _gaps(text, _after_brackets(text, found.end()), was_apart)
    if header := _header_gaps(text, at, was_apart):
        return header
    for keyword in _KEYWORDS:
        if found := keyword.match(text, at):
            ends = [found.end(group) for group in range(1, keyword.groups + 1) if found[group]]
            if found[1] != "module" or _is_keyword(ends, was_apart):
                return ends
    return []


def _header_gaps(text: str, at: int, was_apart: set[int]) -> list[int]:
    ends = []
    while found := _PREFIX.match(text, at):
        at = _after_brackets(text, found.end() + text.startswith("*(", found.end()))
        ends.append(at)
    if found := re.compile(r"subroutine(?=[a-z])|function(?=[a-z][\w$]*\()").match(text, at):
        if _is_keyword([*ends, found.end()], was_apart):
            return [*ends, found.end()]
    return []


def _is_keyword(ends: list[int], was_apart: set[int]) -> bool:
    """Only the writer's blanks tell `real functions(3)` and `module procedures` from headers."""
    return ends[-1] in was_apart or was_apart.isdisjoint(ends)


def _is_assignment(text: str, at: int) -> bool:
    while found := _NAME.match(text, at):
        at = found.end()
        while text.startswith(("(", "["), at):
            at = _after_brackets(text, at)
        if not text.startswith("%", at):
            break
        at += 1
    if not text.startswith("=", at):
        return False
    while at < len(text) and text[at] != ",":  # DO10I=1,5 has a comma, and DO10I=1.5 has none
        at = max(_after_brackets(text, at), at + 1)
    return at == len(text)


def _after_brackets(text: str, at: int) -> int:
    depth = 0
    for end in range(at, len(text)):
        depth += (text[end] in "([") - (text[end] in ")]")
        if depth <= 0:
            return end + (end > at)
    return len(text)
