"""Source positions, and messages about them.

heat.cuf:19:41: error: 'n' is in host memory, but kernel 'step' takes it by reference
   19 |   call step<<<blocks, 256>>>(u_d, n)
      |                                   ^
  help: declare the dummy argument 'n' with the value attribute
"""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_MOST_SHOWN = 200  # errors of one file
_WIDEST_MESSAGE, _WIDEST_EXCERPT = 1000, 240
_LARGEST_QUOTED_FILE = 16 << 20


class Location(NamedTuple):
    file: str
    line: int
    column: int = 0  # 0 when only the line is known

    def __str__(self) -> str:
        return ":".join([self.file, *(str(number) for number in self[1:] if number)])


class Diagnostic(NamedTuple):
    location: Location
    message: str
    help: str = ""
    severity: str = "error"

    def __str__(self) -> str:
        # What is named like its module has this suffix only within cufc.
        message, half = self.message.replace("_cufc'", "'"), _WIDEST_MESSAGE // 2
        if len(message) > _WIDEST_MESSAGE:  # it quotes a long expression
            message = f"{message[:half]} ... {message[-half:]}"
        text = f"{self.location}: {self.severity}: {message}{_excerpt(self.location)}"
        return f"{text}\n  help: {self.help}" if self.help else text


class SourceError(Exception):
    """One fault in the user's source. It abandons the statement that holds it."""

    def __init__(self, location: Location, message: str, help: str = "") -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(location, message, help)


class CompileError(Exception):
    """Every fault found in a file."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        texts = [*map(str, diagnostics[:_MOST_SHOWN])]
        if hidden := diagnostics[_MOST_SHOWN:]:
            texts.append(f"{hidden[0].location}: note: {len(hidden)} more errors are not shown")
        super().__init__("\n".join(texts))
        self.diagnostics = diagnostics

    def __reduce__(self) -> tuple[object, ...]:
        """A pool of processes hangs if it cannot read an exception."""
        return CompileError, (self.diagnostics,), {"args": self.args}

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in the place of a traceback."""
        return str(self).splitlines()


class Diagnostics:
    """Collects faults, so that one run reports several."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    def error(self, location: Location, message: str, help: str = "") -> None:
        self.found.append(Diagnostic(location, message, help))

    def warn(self, location: Location, message: str) -> None:
        self.warnings.append(Diagnostic(location, message, severity="warning"))

    def recovering(self) -> "Diagnostics":
        """In a `with`, notes a SourceError and goes on. A generator would cost more, and often."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, SourceError):
            self.found.append(error.diagnostic)
        return isinstance(error, SourceError)

    def raise_if_any(self) -> None:
        if self.found:
            raise CompileError(sorted(set(self.found)))


def read_text(path: str | Path, most: int = -1) -> str:
    """At most `most` characters of a source. Bytes that are not UTF-8 survive unchanged."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read(most)


def read_lines(path: str | Path) -> list[str]:
    return read_text(path).split("\n")


def lines_of(file: str) -> list[str]:
    """Of the file that a location names. None, if that cannot be read."""
    with suppress(OSError, ValueError):
        if os.path.isfile(file):
            status = os.stat(file)
            return _lines_to_quote(file, status.st_size, status.st_mtime_ns)
    return []


def _excerpt(location: Location) -> str:
    if not location.line:
        return ""
    with suppress(IndexError):
        line = lines_of(location.file)[location.line - 1].replace("\t", " ").rstrip()
        has_mark = 0 < location.column <= len(line) + 1
        is_far = has_mark and location.column > _WIDEST_EXCERPT
        start = location.column - _WIDEST_EXCERPT // 2 if is_far else 0
        text = f"\n{location.line:5} | {line[start : start + _WIDEST_EXCERPT]}"
        return f"{text}\n      | {'^':>{location.column - start}}" if has_mark else text
    return ""


@lru_cache(1)
def _lines_to_quote(file: str, size: int, _changed_at: int) -> list[str]:
    """A line marker can name any file."""
    return read_lines(file) if 0 < size <= _LARGEST_QUOTED_FILE else []
