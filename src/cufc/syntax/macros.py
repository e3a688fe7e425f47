"""Macro definition and expansion for the preprocessor.

#define AT(f, i) f##_d(i)      AT(u, 3) + 1   →   u_d(3) + 1
"""

import re
from dataclasses import dataclass

from cufc.diagnostics import Location, SourceError

_TOKEN = re.compile(r"""'[^']*'?|"[^"]*"?|\#\#|!@cuf|!\$\w*|[A-Za-z_]\w*|\d\w*|\s+|.""", re.I)
_DEFINITION = re.compile(r"\s*([A-Za-z_]\w*)(?:\(([^)]*)\))?(.*)", re.S)
_NAME = re.compile(r"[A-Za-z_]\w*")
MAX_EXPANSIONS_PER_LINE = 100_000

# A token, and the macros that produced it and so may not expand it again.
_Token = tuple[str, frozenset[str]]
_UNEXPANDED: frozenset[str] = frozenset()


class UnclosedArguments(SourceError):
    """A macro call whose arguments go on past the end of the text."""


@dataclass(frozen=True)
class Macro:
    parameters: list[str] | None
    body: list[str]


class Macros:
    def __init__(self) -> None:
        self._macros: dict[str, Macro] = {}
        self._expansions = 0

    def __contains__(self, name: str) -> bool:
        return name in self._macros or name in ("__FILE__", "__LINE__")

    def define(self, definition: str, location: Location) -> None:
        found = _DEFINITION.match(definition)
        if not found:
            raise SourceError(location, "#define needs a macro name")
        name, parameters, body = found.groups()
        names = None if parameters is None else re.findall(r"\w+|\.\.\.", parameters)
        self._macros[name] = Macro(names, _TOKEN.findall(body.strip()))

    def undefine(self, name: str) -> None:
        self._macros.pop(name, None)

    def expand(self, text: str, location: Location, *, comments: bool = True) -> str:
        """`text` with its macros replaced. With `comments`, a `!` ends the expansion."""
        if not any(name in self for name in _NAME.findall(text)):
            return text
        words = _TOKEN.findall(text)
        end = words.index("!") if comments and "!" in words else len(words)
        self._expansions = 0
        tokens = self._expand([(word, _UNEXPANDED) for word in words[:end]], location)
        return "".join(word for word, _ in tokens) + "".join(words[end:])

    def _expand(self, tokens: list[_Token], location: Location) -> list[_Token]:
        pending = tokens[::-1]
        done: list[_Token] = []
        while pending:
            word, hidden = token = pending.pop()
            macro = self._macros.get(word)
            if macro is None or word in hidden:
                done.append((_builtin(word, location), hidden))
                continue
            arguments: dict[str, list[_Token]] = {}
            if macro.parameters is not None:
                if next((w for w, _ in reversed(pending) if not w.isspace()), "") != "(":
                    done.append(token)
                    continue
                arguments = _take_arguments(word, macro.parameters, pending, location)
            self._expansions += 1
            if self._expansions > MAX_EXPANSIONS_PER_LINE:
                raise SourceError(location, f"macro '{word}' expands to too much text")
            body = self._substitute(macro, arguments, location)
            pending.extend((w, h | hidden | {word}) for w, h in reversed(body))
        return done

    def _substitute(
        self, macro: Macro, arguments: dict[str, list[_Token]], location: Location
    ) -> list[_Token]:
        result: list[_Token] = []
        previous = ""
        for index, word in enumerate(macro.body):
            following = next((w for w in macro.body[index + 1 :] if not w.isspace()), "")
            if word.isspace():
                if "##" not in (previous, following) and previous != "#":
                    result.append((" ", _UNEXPANDED))
                continue
            if word == "##" or (word == "#" and following in arguments):
                previous = word
                continue
            tokens = arguments.get(word, [(word, _UNEXPANDED)])
            if previous == "#" and word in arguments:
                tokens = [(_quoted("".join(w for w, _ in tokens)), _UNEXPANDED)]
            elif previous == "##" and result and tokens:
                tokens = [(result.pop()[0] + tokens[0][0], _UNEXPANDED), *tokens[1:]]
            elif word in arguments and following != "##":
                tokens = self._expand(tokens, location)
            result.extend(tokens)
            previous = word
        return result


def _builtin(word: str, location: Location) -> str:
    if word == "__LINE__":
        return str(location.line)
    return _quoted(location.file) if word == "__FILE__" else word


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _take_arguments(
    name: str, parameters: list[str], pending: list[_Token], location: Location
) -> dict[str, list[_Token]]:
    variadic = parameters[-1:] == ["..."]
    while pending.pop()[0] != "(":
        pass
    found: list[list[_Token]] = [[]]
    depth = 0
    while True:
        if not pending:
            raise UnclosedArguments(location, f"the call of macro '{name}' has no closing ')'")
        word, _ = token = pending.pop()
        if word == ")" and depth == 0:
            break
        depth += (word in "([") - (word in ")]")
        if word == "," and depth == 0 and not (variadic and len(found) == len(parameters)):
            found.append([])
        elif found[-1] or not word.isspace():
            found[-1].append(token)
    for argument in found:
        while argument and argument[-1][0].isspace():
            argument.pop()
    if variadic and len(found) == len(parameters) - 1:
        found.append([])
    if len(found) != len(parameters) and (parameters or found != [[]]):
        message = f"macro '{name}' takes {len(parameters)} arguments, but is given {len(found)}"
        raise SourceError(location, message)
    names = ["__VA_ARGS__" if parameter == "..." else parameter for parameter in parameters]
    return dict(zip(names, found, strict=False))
