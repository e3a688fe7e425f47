"""Keeps an object out of programs when it is stale through a USE that a build tool cannot see.

CMake's Makefiles and fpm find USE statements in the raw text, and so miss `!@cuf use m` and a USE
under `#ifdef _CUDA`. An object records each such module with its digest. When one is found stale,
it is dated back, so that make compiles it again.

cufc's link checks the records. CMake may link with g++, so in its tree the compilation that changes
a module also marks the stale objects with a symbol that no linker finds.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cufc.diagnostics import Location
from cufc.driver import cache, destinations, interruptions, outputs
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.tools import plain_sources, toolchain
from cufc.semantics.gfortran_modules import digest_in

_MARK = "cufc_stale_object_recompile_"
_START = b"cufc hidden use: "
_ADVICE = "make does so when you build again"
_Stamps = dict[Path, object]


class _Use(NamedTuple):
    source: str
    object_file: str
    module: str  # its .mod file
    digest: str

    @property
    def record(self) -> bytes:
        return _START + json.dumps(self).encode() + b"\n"

    def is_stale(self) -> bool:
        """A copy, as in an installed library, is free once the original has been built again."""
        with suppress(OSError):
            if os.path.isfile(self.module) and _digest_of(Path(self.module)) != self.digest:
                return self.record in Path(self.object_file).read_bytes()
        return False


def is_built_by_a_scanner(output: Path) -> bool:
    """Rules written by hand may build several variants of a module, one after the other."""
    return bool(_folder_of_users(output)) or os.path.isfile("fpm.toml")


def stamps_before(source: Path, options: Options) -> _Stamps:
    """Of the modules that it may read, which a parallel make may change meanwhile."""
    files = plain_sources.files_named_in(source, options.module_path(source))
    modules = (path.resolve() for path in files if path.suffix == ".mod")
    return {path: cache.stamp_of(path) for path in modules}


def record(source: Path, used: list[Path], before: _Stamps, options: Options, work: Path) -> bool:
    """Of the modules that it has `used`, adds the hidden ones to `work/object.o`, if any."""
    plain = plain_sources.modules_in_plain_sight(source) if used else set()
    hidden = (path for path in used if path.stem not in plain and path.parent.name != "finclude")
    output, records = destinations.object_of(source, options).absolute(), []
    for path in dict.fromkeys(path.resolve() for path in hidden):
        digest, stamp = _digest_of(path), cache.stamp_of(path)
        digest = digest if before.get(path, stamp) == stamp else "unknown"
        records.append(_Use(str(source), str(output), str(path), digest).record)
    if records:
        (work / "uses").write_bytes(b"".join(records))
        toolchain.require("objcopy", ["--add-section=.cufc_uses=uses", "object.o"], work)
    return bool(records)


def tell_cmake_tree(output: Path, has_records: bool, modules_made: list[Path]) -> None:
    """Call it once `output` and the modules are in place. Then no parallel job is missed."""
    if not (users := _folder_of_users(output)):
        return
    due = [link for module in modules_made for link in (users / module.name).glob("*")]
    for use in _uses_in([output] if has_records else []):
        link = users / Path(use.module).name / cache.key_of([use.object_file])
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(use.object_file)
        due.append(link)
    for use in filter(_Use.is_stale, _uses_in(dict.fromkeys(link.resolve() for link in due))):
        _mark(use)


def check_link(files: Iterable[Path]) -> None:
    """`files` are a program, and the objects that it was linked from."""
    stale = [use for use in dict.fromkeys(_uses_in(files)) if use.is_stale()]
    for use in stale:
        with suppress(OSError):
            os.utime(use.object_file, (1, 1))
    if stale:
        sources = ", ".join(dict.fromkeys(f"'{use.source}'" for use in stale))
        modules = ", ".join(dict.fromkeys(f"'{Path(use.module).stem}'" for use in stale))
        raise BuildError(f"recompile {sources}, since module {modules} has changed; {_ADVICE}")


def explain(complaints: str) -> BuildError | None:
    """For a link that failed on a marked object."""
    if names := dict.fromkeys(re.findall(rf"{_MARK}([^'`\s]+)", complaints)):
        sources = ", ".join(f"'{name}'" for name in names)
        return BuildError(f"recompile {sources}, since a module has changed; {_ADVICE}")
    return None


def _digest_of(module: Path) -> str:
    return digest_in(module, Location(str(module), 0))


def _uses_in(files: Iterable[Path]) -> Iterator[_Use]:
    for path in filter(os.path.isfile, files):
        for text in re.findall(_START + rb"(\[.*\])\n", path.read_bytes()):
            with suppress(ValueError, TypeError):  # a program may hold any text
                yield _Use(*map(str, json.loads(text)))


def _folder_of_users(output: Path) -> Path | None:
    """It has a folder for each module, with links to the objects that record it."""
    if "CMakeFiles" not in output.parts:
        return None
    folders = (folder / "CMakeFiles" for folder in output.absolute().parents)
    top = next((folder for folder in folders if (folder / "Makefile.cmake").is_file()), None)
    return top / "cufc-hidden-uses" if top else None


def _mark(use: _Use) -> None:
    from cufc.driver.tools import link_units

    stale = Path(use.object_file)
    symbol = _MARK + re.sub(r"[^\w.]", "_", Path(use.source).name, flags=re.A)
    lines = ['.section .data.cufc_stale,"awR"', f".hidden {symbol}", f".quad {symbol}"]
    with interruptions.scratch_folder() as scratch:
        mark = link_units.assemble("mark", lines, scratch)
        toolchain.require("ld", ["-r", stale, mark, "-o", scratch / "marked.o"])
        outputs.publish(scratch / "marked.o", stale)
    os.utime(stale, (1, 1))
