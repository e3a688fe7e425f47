"""Files to lines: `#` directives and macros are applied, and each line keeps its origin."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cufc.diagnostics import Diagnostics, Location, SourceError, read_lines
from cufc.syntax.conditions import holds
from cufc.syntax.macros import Macros, UnclosedArguments

MAX_INCLUDE_DEPTH = 200
_DIRECTIVE = re.compile(r"\s*#\s*(\w*)(.*)", re.S)
_KNOWN_DIRECTIVE = re.compile(r"#|\s+#\s*(if|define|undef|include)")
_C_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|/\*.*?\*/""", re.S)
_IN_CODE = re.compile(r"""'[^']*'?|"[^"]*"?|!.*|(/\*.*?\*/)""")
_CONTINUATION = re.compile(r"&\s*(![^'\"]*)?$")


class Line(NamedTuple):
    file: str
    number: int
    text: str


@dataclass
class _Conditional:
    location: Location
    active: bool
    settled: bool  # a branch was taken, or the whole conditional is in skipped text


class Preprocessor:
    def __init__(
        self,
        definitions: Sequence[str],
        include_folders: Sequence[Path],
        diagnostics: Diagnostics,
        is_asked: bool = True,
    ) -> None:
        """Each definition is the text after `#define`.

        Unless it `is_asked` for, only a file that has directives is preprocessed.
        """
        self._is_asked = is_asked
        self._quote = ""  # of a string that goes on in the next line
        self._macros = Macros()
        self._include_folders = include_folders
        self._diagnostics = diagnostics
        self._depth = 0
        self._is_too_deep = False
        self.files_read: list[Path] = []
        for definition in definitions:
            with diagnostics.recovering():
                self._macros.define(definition, Location("<command line>", 1))

    def lines(self, path: Path) -> Iterator[Line]:
        return self._lines(path, self._is_asked)

    def _lines(self, path: Path, is_asked: bool) -> Iterator[Line]:
        self.files_read.append(path)
        file, offset = str(path), 0
        conditionals: list[_Conditional] = []
        lines = read_lines(path)
        if "\0" in lines[0]:
            help = "save it as UTF-8 or ASCII text"
            raise SourceError(Location(file, 0), "this file is binary, or is in UTF-16", help)
        numbered = enumerate(lines, 1)
        if not (is_asked or any(_KNOWN_DIRECTIVE.match(text) for text in lines)):
            yield from (Line(file, number, text) for number, text in numbered)
            return
        for number, text in numbered:
            location = Location(file, number + offset)
            active = not conditionals or conditionals[-1].active
            try:
                if not text.lstrip().startswith("#"):
                    if active:
                        yield Line(file, location.line, self._expand(text, numbered, location))
                    continue
                name, rest = _whole_directive(text, numbered)
                if name in ("if", "ifdef", "ifndef", "elif", "else", "endif"):
                    self._branch(name, rest, conditionals, location)
                elif not active:
                    continue
                elif name == "line" or name.isdigit():
                    file, line = _line_marker(rest if name == "line" else name + rest, location)
                    offset = line - number - 1
                else:
                    yield from self._apply(name, rest, path, location)
            except SourceError as error:
                self._diagnostics.found.append(error.diagnostic)
        for conditional in conditionals:
            self._diagnostics.error(conditional.location, "this conditional has no #endif")

    def include(
        self, name: str, beside: Path, location: Location, is_asked: bool = True
    ) -> Iterator[Line]:
        self._is_too_deep |= self._depth >= MAX_INCLUDE_DEPTH
        if self._is_too_deep:  # from then on, or a file that includes itself twice would never end
            raise SourceError(location, f"includes nest more than {MAX_INCLUDE_DEPTH} deep")
        folders = (beside.parent, self.files_read[0].parent, *self._include_folders, Path())
        path = next((folder / name for folder in folders if os.path.isfile(folder / name)), None)
        if path is None:
            raise SourceError(
                location, f"cannot find the included file '{name}'", "name its folder with -I"
            )
        self._depth += 1
        try:
            yield from self._lines(path, is_asked)
        finally:
            self._depth -= 1

    def _expand(self, text: str, numbered: Iterator[tuple[int, str]], location: Location) -> str:
        """Leaves alone the part of a string that an earlier line began."""
        kept = ""
        if self._quote:
            if text.lstrip()[:1] in ("", "!"):
                return text
            if self._quote not in text:
                self._quote = self._quote if text.rstrip().endswith("&") else ""
                return text
            end = text.index(self._quote) + 1
            kept, text = text[:end], text[end:]
        text = self._expand_code(text, numbered, location)
        is_continued = text.rstrip().endswith("&")
        self._quote = _open_quote(text) if is_continued else ""
        return kept + text

    def _expand_code(
        self, text: str, numbered: Iterator[tuple[int, str]], location: Location
    ) -> str:
        while text.endswith("\\") and "!" not in text:
            text = text[:-1] + next(numbered, (0, ""))[1]
        if text.lstrip().startswith("/*"):
            text = _without_c_comments(text, numbered)
        elif "*/" in text:
            text = _IN_CODE.sub(_blank_c_comment, text)
        while True:
            try:
                return self._macros.expand(text, location)
            except UnclosedArguments:
                following = next(numbered, None)
                if following is None:
                    raise
                text = _CONTINUATION.sub("", text) + following[1].lstrip().removeprefix("&")

    def _branch(
        self, name: str, rest: str, conditionals: list[_Conditional], location: Location
    ) -> None:
        if name.startswith("if"):
            skipped = bool(conditionals) and not conditionals[-1].active
            conditionals.append(_Conditional(location, active=False, settled=skipped))
        elif not conditionals:
            raise SourceError(location, f"#{name} has no #if")
        current = conditionals[-1]
        current.active = False
        if name == "endif":
            conditionals.pop()
        elif not current.settled:
            if name in ("ifdef", "ifndef"):
                defined = _macro_name(name, rest, location) in self._macros
                current.active = defined == (name == "ifdef")
            else:
                current.active = name == "else" or holds(rest, self._macros, location)
            current.settled = current.active

    def _apply(self, name: str, rest: str, path: Path, location: Location) -> Iterator[Line]:
        match name:
            case "define":
                self._macros.define(rest, location)
            case "undef":
                self._macros.undefine(_macro_name(name, rest, location))
            case "include":
                text = rest if "<" in rest else self._macros.expand(rest, location)
                found = re.match(r"""\s*["'<](.+?)["'>]""", text)
                if not found:
                    raise SourceError(location, "#include needs a file name in quotes")
                yield from self.include(found[1], path, location)
            case "error":
                raise SourceError(location, f"#error{rest}")
            case "warning":
                self._diagnostics.warn(location, f"#warning{rest}")
            case "" | "pragma" | "ident":
                pass
            case _:
                raise SourceError(location, f"unknown preprocessor directive '#{name}'")


def with_line_markers(lines: Iterable[Line]) -> str:
    text, expected = [], ("", 0)
    for line in lines:
        if (line.file, line.number) != expected:
            name = re.sub(r'[\\"]', r"\\\g<0>", line.file)
            text.append(f'# {line.number} "{name}"')
        text.append(line.text)
        expected = line.file, line.number + 1
    return "\n".join(text) + "\n"


def _whole_directive(text: str, numbered: Iterator[tuple[int, str]]) -> tuple[str, str]:
    while text.rstrip().endswith("\\"):
        text = text.rstrip()[:-1] + next(numbered, (0, ""))[1]
    found = _DIRECTIVE.match(_without_c_comments(text, numbered))
    assert found
    return found[1], found[2]


def _without_c_comments(text: str, numbered: Iterator[tuple[int, str]]) -> str:
    while "/*" in _C_COMMENT.sub("", text) and (following := next(numbered, None)):
        text += " " + following[1]
    return _C_COMMENT.sub(lambda found: found[1] or ("##" if found[0] == "/**/" else " "), text)


def _open_quote(text: str) -> str:
    last = ["", *(found[0] for found in _IN_CODE.finditer(text))][-1]
    return last[0] if last[:1] in ("'", '"') and last.count(last[0]) == 1 else ""


def _blank_c_comment(found: re.Match[str]) -> str:
    """A format such as `(a/*(i3))` and a string that continues are left alone."""
    line = found.string.lstrip()
    is_comment = found[1] and not found[1].startswith("/*(") and not line.startswith("&")
    return " " * len(found[0]) if is_comment else found[0]


def _macro_name(directive: str, rest: str, location: Location) -> str:
    if found := re.match(r"\s*([A-Za-z_]\w*)", rest):
        return found[1]
    raise SourceError(location, f"#{directive} needs a macro name")


def _line_marker(text: str, location: Location) -> tuple[str, int]:
    if found := re.match(r'\s*(\d+)(?:\s+"(.*)")?', text):
        return re.sub(r'\\([\\"])', r"\1", found[2] or "") or location.file, int(found[1])
    raise SourceError(location, "#line needs a line number")
