"""Builds CUDA Fortran into the cache, and loads it."""

import ctypes
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from cufc.api import pickling, runtime
from cufc.api.modules import Library
from cufc.api.objects.types import catalog_of
from cufc.diagnostics import CompileError, Diagnostic, Location
from cufc.driver import cache
from cufc.driver.cache import cache_space
from cufc.driver.cli import rebuilding
from cufc.driver.errors import BuildError
from cufc.driver.inputs import Inputs
from cufc.driver.options import expanded, parse

_ERROR = re.compile(
    r"^(.+?)(?::(\d+))?(?::(\d+))?: error: (.*)(?:\n +\d* *\|.*)*(?:\n  help: (.*))?", re.M
)
_opened: dict[str, Library] = {}  # by file, so that threads take turns however they came by one


def load(
    *files: str | os.PathLike[str], flags: Sequence[str] = (), uses: Sequence[Library] = ()
) -> Library:
    """Compiles the files, in order, unless the cache has them as they are now.

    `flags` are those of the command, and follow `-O2 -cuda`. The files may use the modules of the
    libraries in `uses`, and share their variables. Raises CompileError.
    """
    if isinstance(flags, str) or not files:
        raise TypeError("load takes at least one file, and flags as a list of words")
    used = _with_all_they_use(uses)
    with _Briefly(), _as_compile_error():
        named = [str(Path(file).absolute()) for file in files]
        words = expanded(["-O2", *named, *_words_to_link(used), *flags])
        with rebuilding.current("library", words, parse(words), partial(_build, words)) as folder:
            described = _description_in(folder)
            runtime.library(described["runtime"])
            library = opened(folder, described, used)
    pickling.note_origin(library, {"files": named}, flags, uses)
    return library


def compile(source: str, *, flags: Sequence[str] = (), uses: Sequence[Library] = ()) -> Library:
    """As `load`, for the text of one file."""

    def write(folder: Path) -> None:
        (folder / "source.cuf").write_text(source, "utf-8", "surrogateescape")

    with _Briefly(), _as_compile_error():
        folder = cache.entry(f"source-{cache.key_of([source])}", write)
        library = load(folder / "source.cuf", flags=flags, uses=uses)
    pickling.note_origin(library, {"source": source}, flags, uses)
    return library


def opened(folder: Path, described: Any, used: Sequence[Library] = ()) -> Library:
    """The runtime is loaded."""
    if (known := _opened.get(described["file"])) is not None:
        catalog_of(known._code).note_loaded()
        return known
    _share_mpi(described["read"])
    if sanitizer := described.get("sanitizer"):
        cache_space.claim(Path(sanitizer).parent)
        runtime.sanitize(sanitizer)
    library = Library(described, ctypes.CDLL(str(folder / described["file"])), used)
    return _opened.setdefault(described["file"], library)


def forget(library: Library) -> None:
    """Loading it again then gives another object."""
    _opened.pop(library._described["file"], None)


def _with_all_they_use(uses: Sequence[Library]) -> list[Library]:
    if not isinstance(uses, Sequence) or not all(isinstance(each, Library) for each in uses):
        raise TypeError("uses is a list of libraries, as load and compile give them")
    return list(dict.fromkeys(each for library in uses for each in (*library._uses, library)))


def _words_to_link(used: Sequence[Library]) -> list[str]:
    """Each build has a file name of its own, so a change in one builds its users again."""
    for library in used:
        if not os.path.exists(library._code._name):
            modules = ", ".join(library._described["modules"])
            raise BuildError(f"the library of {modules} has changed since; load it again")
    files = [library._code._name for library in used]
    return ["-Wl,--push-state,--no-as-needed", *files, "-Wl,--pop-state"] if files else []


def _share_mpi(linked: list[str]) -> None:
    """Then every library finds MPI's own MPI_IN_PLACE, whichever of them is loaded first."""
    for path in linked:
        if re.fullmatch(r"libmpi(_mpifh|fort|chfort)\.so[.\d]*", Path(path).name):
            ctypes.CDLL(path, ctypes.RTLD_GLOBAL)


class _Briefly:
    """Takes the frames within it from the traceback of a CompileError."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, CompileError):
            error.__traceback__, error.__suppress_context__ = None, True


@contextmanager
def _as_compile_error() -> Iterator[None]:
    try:
        yield
    except BuildError as problem:
        raise CompileError([Diagnostic(Location("cufc", 0), str(problem))]) from None


def _run_builder(words: list[str], folder: Path) -> tuple[int, str]:
    """Gives its status and messages. Leaving the `with` closes its input, which ends it."""
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "cufc.driver.cli.python_library", folder, *words],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as builder:
        assert builder.stderr
        messages = builder.stderr.read()
        return builder.wait(), messages


def _build(words: list[str], folder: Path) -> Inputs:
    status, messages = _run_builder(words, folder)
    if status:
        found = [
            Diagnostic(Location(file, int(line or 0), int(column or 0)), message, help)
            for file, line, column, message, help in _ERROR.findall(messages)
        ]
        text = messages.strip() or f"the build was interrupted, with status {status}"
        error = CompileError(found or [Diagnostic(Location("cufc", 0), text)])
        error.args = (text,)
        raise error
    sys.stderr.write(messages)
    described = _description_in(folder)
    return Inputs([*map(Path, described["read"])], [*map(Path, described["sought_in_vain"])])


def _description_in(folder: Path) -> Any:
    """The runtime that it names then stays in the cache."""
    described = json.loads((folder / "library.json").read_bytes())
    cache_space.claim(Path(described["runtime"]).parent)
    return described
