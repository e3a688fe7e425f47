"""Macro definition and expansion for the preprocessor.

#define AT(f, i) f##_d(i)      AT(u, 3) + 1   →   u_d(3) + 1
"""

import re
from dataclasses import dataclass
from functools import cached_property

from cufc import limits
from cufc.diagnostics import Location, SourceError

_TOKEN = re.compile(r"""'[^']*'?|"[^"]*"?|\#\#|!@cuf|!\$\w*|[A-Za-z_]\w*|\d\w*|\s+|.""", re.I)
_DEFINITION = re.compile(r"\s*([A-Za-z_]\w*)(?:\(([^)]*)\))?(.*)", re.S)
_POSITIONS = frozenset(("__FILE__", "__LINE__"))
_NAME = re.compile(r"[A-Za-z_]\w*")
_CHARACTERS_PER_TOKEN = 16  # longer text counts as several tokens

# A token, and the macros that produced it and so may not expand it again.
_Token = tuple[str, frozenset[str]]
_UNEXPANDED: frozenset[str] = frozenset()


class UnclosedArguments(SourceError):
    """A macro call whose arguments go on past the end of the text."""

    def __init__(self, location: Location, name: str, depth: int) -> None:
        super().__init__(location, f"the call of macro '{name}' has no closing ')'")
        self.depth = depth  # of the brackets that are open


@dataclass(frozen=True)
class Macro:
    parameters: list[str] | None
    body: list[str]

    @cached_property
    def size(self) -> int:
        return _size(self.body) + 1

    @cached_property
    def following(self) -> list[str]:
        """For each word of the body, the next one that is not blank."""
        found = [""]
        for word in reversed(self.body[1:]):
            found.append(found[-1] if word.isspace() else word)
        return found[::-1]


class Macros:
    def __init__(self, has_escapes: bool = False) -> None:
        """With `has_escapes`, a backslash in a Fortran string starts an escape."""
        self._has_escapes = has_escapes
        self._macros: dict[str, Macro] = {}
        self._in_file = limits.Budget(limits.MACRO_TOKENS_IN_FILE)
        self._in_line = limits.Budget(limits.MACRO_TOKENS_IN_LINE)

    def __contains__(self, name: str) -> bool:
        return name in self._macros or name in _POSITIONS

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
        names = _NAME.findall(text)
        if self._macros.keys().isdisjoint(names) and _POSITIONS.isdisjoint(names):
            return text
        words = _TOKEN.findall(text)
        end = words.index("!") if comments and "!" in words else len(words)
        self._in_line.spent = 0
        try:
            tokens = self._expand([(word, _UNEXPANDED) for word in words[:end]], location, 0)
        except UnclosedArguments:
            self._in_file.spend(len(words), location)  # they will all be read again
            raise
        return "".join(word for word, _ in tokens) + "".join(words[end:])

    def _spend(self, count: int, location: Location) -> None:
        self._in_line.spend(count, location)
        self._in_file.spend(count, location)

    def _expand(self, tokens: list[_Token], location: Location, depth: int) -> list[_Token]:
        """`depth` counts the calls in whose arguments `tokens` stand."""
        pending = tokens[::-1]
        done: list[_Token] = []
        while pending:
            word, hidden = token = pending.pop()
            macro = self._macros.get(word)
            if macro is None or word in hidden:
                # Only an argument is scanned again, and the sets of a long line are large.
                done.append(
                    (_builtin(word, location, self._has_escapes), hidden if depth else _UNEXPANDED)
                )
                continue
            arguments: dict[str, list[_Token]] = {}
            if macro.parameters is not None:
                if next((w for w, _ in reversed(pending) if not w.isspace()), "") != "(":
                    done.append(token if depth else (word, _UNEXPANDED))
                    continue
                arguments = _take_arguments(word, macro.parameters, pending, location)
            limits.MACRO_DEPTH.check(max(depth, len(hidden)) + 1, location)
            body = self._substitute(macro, arguments, location, depth)
            hidden |= {word}
            wider = {h: h | hidden if h else hidden for h in {h for _, h in body}}
            pending += [(w, wider[h]) for w, h in reversed(body)]
        return done

    def _substitute(
        self, macro: Macro, arguments: dict[str, list[_Token]], location: Location, depth: int
    ) -> list[_Token]:
        result: list[_Token] = []
        previous = ""
        self._spend(macro.size, location)
        for word, following in zip(macro.body, macro.following, strict=False):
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
                self._spend(len(tokens), location)
                tokens = self._expand(tokens, location, depth + 1)
            if word in arguments:  # at once, since a body may repeat a long argument many times
                self._spend(_size([w for w, _ in tokens]), location)
            result.extend(tokens)
            previous = word
        return result


def _size(words: list[str]) -> int:
    return len(words) + sum(map(len, words)) // _CHARACTERS_PER_TOKEN


def _builtin(word: str, location: Location, has_escapes: bool) -> str:
    if word == "__LINE__":
        return str(location.line)
    if word != "__FILE__":
        return word
    name = re.sub(r"[\r\n]", "?", location.file)  # a string cannot hold the end of a line
    return _quoted(name.replace("\\", "\\\\") if has_escapes else name)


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
            raise UnclosedArguments(location, name, max(depth, 0) + 1)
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
        raise SourceError(location, message, "give one for each parameter of its #define")
    names = ["__VA_ARGS__" if parameter == "..." else parameter for parameter in parameters]
    return dict(zip(names, found, strict=False))
