"""The %%cufc cell magic. Each cell is a library, linked to those that it takes something from."""

import re
import shlex
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from cufc.api import loading, outdated
from cufc.api.modules import Library
from cufc.diagnostics import CompileError, Diagnostic, Location
from cufc.driver.tools import toolchain

# A USE that these miss is a compile error, since the cell is then given no such module.
_NOT_CODE = re.compile(r"""'[^'\n]*'|"[^"\n]*"|&\s*(?:!.*\s*)*&?|![^$@\n].*""")
_USE = re.compile(r"\b(?:use\b\s*(?:,\s*non_intrinsic\s*)?:*|submodule\s*\()\s*(\w+)")
_MODULE = re.compile(r"(?:^|;)\s*module\s+(\w+)\s*(?:$|;)", re.M)
_DEFINING = re.compile(r"(?:module|subroutine|function)[ \t]+\w+|^\s*\w+\s*=", re.M)
_UNDEFINED = re.compile(r"undefined reference to `(\w+)'")
_SOURCE = re.compile(r"(?<!\S)/.*?/source-\w+/source\.cuf(?=:)")


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext cufc` calls this."""
    notebook = _Notebook()

    def cufc(line: str, cell: str) -> None:
        """Compiles the cell with the flags on its first line, and defines its modules."""
        try:
            library = notebook.run(cell, _flags_in(line))
        except CompileError as error:
            error.args = (_SOURCE.sub("cell", str(error)),)
            raise
        shell.push(
            {name: getattr(library, name) for name in dir(library) if hasattr(library, name)}
        )

    shell.register_magic_function(cufc, "cell")


def _flags_in(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as problem:
        raise _error(f"cannot read the flags after %%cufc: {problem}") from None


class _Notebook:
    def __init__(self) -> None:
        self._homes: dict[str, Library] = {}  # of each global name, the last to define it
        self._working: dict[Library, set[str]] = {}  # earlier runs too, with what they mention
        self._retired: dict[Library, str] = {}  # with the name whose change did that

    def run(self, cell: str, flags: list[str]) -> Library:
        text = _NOT_CODE.sub("", cell.lower())
        taken = (set(_USE.findall(text)) - set(_MODULE.findall(text))) & self._homes.keys()
        library = self._compile(cell, flags, taken)
        if blocks := set(self._blocks_to_share(library)):
            # If it enlarges a block or gives it values, it keeps its own, and the others follow.
            with suppress(CompileError):
                library = self._compile(cell, flags, taken | blocks)
        self._homes |= dict.fromkeys(_defined_in(library), library)
        self._working[library] = set(re.findall(r"\w+", _DEFINING.sub("", text)))
        for other in list(self._working):
            if cause := next(self._changes_under(other), None):
                self._retire(other, cause)
        return library

    def _compile(self, cell: str, flags: list[str], taken: set[str]) -> Library:
        """Adds to `taken` the external procedures that it calls, which only the linker knows."""
        while True:
            used = [self._usable_home_of(name) for name in sorted(taken)]
            try:  # The magic has the cell's first line.
                library = loading.compile("\n" + cell, flags=flags, uses=used)
            except CompileError as error:
                if not (more := self._procedures_for(_UNDEFINED.findall(str(error))) - taken):
                    raise
            else:  # a library of the system may have stood in for one
                if not (more := self._procedures_for(_imported_by(library)) - taken):
                    return library
            taken |= more

    def _procedures_for(self, symbols: Collection[str]) -> set[str]:
        return {
            name
            for name, home in self._homes.items()
            if (described := home._described["procedures"].get(name))
            and described.get("symbol", f"{name}_") in symbols
        }

    def _blocks_to_share(self, library: Library) -> Iterator[str]:
        """Its COMMON blocks that another cell has, unless that cell is old or now becomes so."""
        own = library._described["own_commons"]
        redefined = set(_defined_in(library)) - set(own)
        for name in own:
            home = self._homes.get(name, library)
            if home is not library and home in self._working and not self._replaced_in([home]):
                if all(redefined.isdisjoint(_defined_in(each)) for each in (home, *home._uses)):
                    yield name

    def _replaced_in(self, libraries: Iterable[Library]) -> list[str]:
        return [n for each in libraries for n in _defined_in(each) if self._homes[n] is not each]

    def _changes_under(self, library: Library) -> Iterator[str]:
        """The names of which it would use an old version, while Python sees the new."""
        yield from self._replaced_in(library._uses)
        if library in self._homes.values():  # another cell may have taken only some of its names
            needed = {*self._working[library], *library._described["own_commons"]}
            yield from (name for name in self._replaced_in([library]) if name in needed)

    def _usable_home_of(self, name: str) -> Library:
        home = self._homes[name]
        if cause := self._retired.get(home) or next(iter(self._replaced_in([home])), None):
            raise _error(_out_of_date([name], cause))
        return home

    def _retire(self, library: Library, replaced: str) -> None:
        current = [name for name in _defined_in(library) if self._homes[name] is library]
        message = _out_of_date(current or dir(library), replaced)
        if current:
            print(f"cufc: {message}", file=sys.stderr)
        del self._working[library]
        self._retired[library] = replaced
        loading.forget(library)
        outdated.refuse_all_use(library, message)


def _imported_by(library: Library) -> set[str]:
    listed = toolchain.require("nm", ["-DP", "--undefined-only", library._code._name])
    return set(re.findall(r"^\w+", listed, re.M))


def _defined_in(library: Library) -> list[str]:
    return [
        name
        for kind in ("modules", "procedures", "own_commons")
        for name in library._described[kind]
    ]


def _error(message: str) -> CompileError:
    return CompileError([Diagnostic(Location("cufc", 0), message)])


def _out_of_date(names: list[str], replaced: str) -> str:
    return (
        f"the cell of {', '.join(names)} was compiled with an earlier version of {replaced}; "
        "run that cell again"
    )
