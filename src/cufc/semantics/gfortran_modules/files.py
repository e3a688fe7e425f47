"""The text of a `.mod` file: gzipped lists in brackets.

The first lists hold the operators, generics, COMMON blocks and equivalences. The last two are the
symbols, each of which starts a line, and the names that the module exports:

    2 'dp' 'kinds' '' 1 ((PARAMETER ...) () (INTEGER 4 ...) 0 0 () (CONSTANT ... '8') () ...)
    'dp' 0 2
"""

import gzip
import hashlib
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cufc.diagnostics import Location, SourceError
from cufc.limits import EXPRESSION_DEPTH, MODULE_FILE_BYTES, Budget

HOST_FILE = "cufc-host.f90"  # gfortran names its source in each module that it writes
_ENTRY = re.compile(r"'(\w+)'\s+'\w*'\s+'\w*'\s+\d+\s+\(\s*\(([^()]*)")  # and its attributes
UNREADABLE = (OSError, EOFError, zlib.error)
MALFORMED = (IndexError, ValueError, TypeError, KeyError, AttributeError, OverflowError)
_TOKEN = re.compile(r"'[^']*(?:''[^']*)*'|[()]|[^\s()']+")
# No string holds a line break, so none can be taken for the start of a symbol.
_SYMBOL = re.compile(r"\n\(?(\d+)\s'([^'\n]*)'\s'([^'\n]*)'\s'([^'\n]*)'\s\d+\s(?=\()")
_HOME = re.compile(r"\n\(?\d+\s'\w+'\s'(\w+)'")  # the start of the same, which is quicker to find
_LONGEST_HEADER = 10_000
_DEEPEST_LIST = 2 * EXPRESSION_DEPTH.most


@dataclass
class Entry:
    """A symbol, which is parsed when it is first asked for. Most are never."""

    name: str  # that of a derived type starts with a capital
    module: str
    label: str  # the linker name that BIND(C) gives
    text: str

    @cached_property
    def _items(self) -> list[Any]:
        items: list[Any] = _parse(self.text)[0]
        if items[1]:
            del items[2]  # whether the components are private
        return items

    @property
    def identity(self) -> str:
        """Within its module. Two modules of one name may each have a constant of this name."""
        if self.text[:20].lstrip("(\n").startswith("PARAMETER"):
            return self.name + "".join(self.text.split())
        return self.name

    @property
    def flags(self) -> list[str]:
        """Flavour, intent, kind of procedure, source of the interface, and then attributes."""
        flags: list[str] = self._items[0]
        return flags

    @property
    def components(self) -> Any:
        return self._items[1]

    @property
    def type(self) -> Any:
        return self._items[2]

    @property
    def dummies(self) -> Any:
        return self._items[5]

    @property
    def value(self) -> Any:
        """Only a named constant has one, which moves its shape one place on."""
        return self._items[6] if self.flags[0] == "PARAMETER" else None

    @property
    def shape(self) -> Any:
        return self._items[7 if self.flags[0] == "PARAMETER" else 6]

    @property
    def result(self) -> Any:
        return self._items[7]

    @property
    def bound_procedures(self) -> Any:
        """Of a type: finals, bindings, defined operators and intrinsic operators."""
        return self._items[8] or [[], [], [], []]


@dataclass
class Contents:
    intrinsic_operators: list[Any]
    defined_operators: list[Any]
    generics: list[Any]
    equivalences: list[Any]
    entries: dict[str, Entry]  # by number
    exports: list[tuple[str, str]]  # each name, and its number
    digest: str  # of all but the first line, which names the source


def read_contents(path: Path, used_at: Location) -> Contents:
    text = _unpacked(path, used_at).partition("\n")[2]
    head, *table = _SYMBOL.split(text)
    sections = _parse(head)
    entries = {table[at]: Entry(*table[at + 1 : at + 5]) for at in range(0, len(table), 5)}
    if table:
        table_end, _, last_section = table[-1].partition("\n\n")
        entries[table[-5]].text = table_end.rstrip().removesuffix(")")
        sections += _parse(last_section)
        if not last_section.rstrip().endswith(")"):
            raise ValueError(path)
    listed = zip(*[iter(sections[-1])] * 3, strict=True)
    exports = [(text_of(name), number) for name, _, number in listed]
    digest = _digest(text)
    return Contents(sections[0], sections[1], sections[2], sections[4], entries, exports, digest)


def digest_in(path: Path, used_at: Location) -> str:
    """That of its `Contents`, which are not parsed."""
    with suppress(*UNREADABLE):
        return _digest(_unpacked(path, used_at).partition("\n")[2])
    return ""


def homes_in(path: Path, used_at: Location) -> set[str]:
    """The modules that its symbols come from."""
    with suppress(*UNREADABLE):
        return set(_HOME.findall(_unpacked(path, used_at)))
    return set()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_ours(path: Path) -> bool:
    """Whether the module was compiled from CUDA Fortran."""
    with suppress(*UNREADABLE), gzip.open(path) as file:
        return file.readline(_LONGEST_HEADER).split()[-1:] == [HOST_FILE.encode()]
    return False


def holds_text(path: Path, text: str, used_at: Location) -> bool:
    with suppress(*UNREADABLE):
        return f"'{text}'" in _unpacked(path, used_at)
    return False


def mentions_any(path: Path, texts: tuple[str, ...], used_at: Location) -> bool:
    """Attributes are in upper case there, and names in lower case."""
    with suppress(*UNREADABLE):
        content = _unpacked(path, used_at)
        return any(text in content for text in texts)
    return False


def names_starting(path: Path, prefix: str) -> list[str]:
    with suppress(*UNREADABLE, SourceError):
        return re.findall(f"'({prefix}\\w+)'", _unpacked(path, Location(str(path), 0)))
    return []


def not_external_in(path: Path, names: set[str]) -> set[str]:
    """Those of the names that it has, but for what may lead to an external procedure."""
    with suppress(*UNREADABLE):
        content = _unpacked(path, Location(str(path), 0))
        found = {name for name in names if f"'{name}'" in content}
        if found and "EXTERNAL" in content:
            entries = _ENTRY.findall(content)
            found -= {name for name, said in entries if "EXTERNAL" in said or "GENERIC" in said}
        return found
    return set()


def text_of(token: str) -> str:
    return token[1:-1].replace("''", "'")


def _unpacked(path: Path, used_at: Location) -> str:
    parts, size = [], Budget(MODULE_FILE_BYTES)
    with gzip.open(path) as file:
        while part := file.read(1 << 20):
            size.spend(len(part), used_at)
            parts.append(part.decode("latin-1"))
    return "".join(parts)


def _parse(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for found in _TOKEN.finditer(text):
        if (token := found[0]) == "(":
            stack.append([])
            if len(stack) > _DEEPEST_LIST:
                raise ValueError(token)
        elif token == ")":
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(token)
    return stack[0]
