"""Source positions, and messages about them.

heat.cuf:19:41: error: 'n' is in host memory, but kernel 'step' takes it by reference
   19 |   call step<<<blocks, 256>>>(u_d, n)
      |                                   ^
  help: declare the dummy argument 'n' with the value attribute
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple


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
        text = f"{self.location}: {self.severity}: {self.message}{_excerpt(self.location)}"
        return f"{text}\n  help: {self.help}" if self.help else text


class SourceError(Exception):
    """One fault in the user's source. It abandons the statement that holds it."""

    def __init__(self, location: Location, message: str, help: str = "") -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(location, message, help)


class CompileError(Exception):
    """Every fault found in a file."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__("\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics


class Diagnostics:
    """Collects faults, so that one run reports several."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    def error(self, location: Location, message: str, help: str = "") -> None:
        self.found.append(Diagnostic(location, message, help))

    def warn(self, location: Location, message: str) -> None:
        self.warnings.append(Diagnostic(location, message, severity="warning"))

    @contextmanager
    def recovering(self) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            self.found.append(error.diagnostic)

    def raise_if_any(self) -> None:
        if self.found:
            raise CompileError(sorted(set(self.found)))


def read_lines(path: str | Path) -> list[str]:
    """A source file's lines. Bytes that are not UTF-8 survive to the output unchanged."""
    return Path(path).read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")


def _excerpt(location: Location) -> str:
    if not (location.line and os.path.isfile(location.file)):
        return ""
    with suppress(OSError, IndexError, ValueError):
        line = read_lines(location.file)[location.line - 1].replace("\t", " ").rstrip()
        text = f"\n{location.line:5} | {line}"
        if 0 < location.column <= len(line) + 1:
            text += f"\n      | {'^':>{location.column}}"
        return text
    return ""
