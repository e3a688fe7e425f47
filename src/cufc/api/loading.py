"""Builds CUDA Fortran into the cache, and loads it."""

import ctypes
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cufc.api import runtime
from cufc.api.modules import Library
from cufc.diagnostics import CompileError, Diagnostic, Location
from cufc.driver import cache, rebuilding
from cufc.driver.errors import BuildError
from cufc.driver.options import expanded, parse

_ERROR = re.compile(
    r"^(.+?)(?::(\d+))?(?::(\d+))?: error: (.*)(?:\n +\d* *\|.*)*(?:\n  help: (.*))?", re.M
)


def load(*files: str | os.PathLike[str], flags: Sequence[str] = ()) -> Library:
    """Compiles the files, in order, unless the cache has them as they are now.

    `flags` are those of the command, and follow `-O2 -cuda`. Raises CompileError.
    """
    if isinstance(flags, str) or not files:
        raise TypeError("load takes at least one file, and flags as a list of words")
    try:
        words = expanded(["-O2", *(str(Path(file).absolute()) for file in files), *flags])
        with rebuilding.current("library", words, parse(words), partial(_build, words)) as folder:
            described = json.loads((folder / "library.json").read_bytes())
            runtime.library(described["runtime"])
            return Library(described, ctypes.CDLL(str(folder / described["file"])))
    except BuildError as problem:
        raise CompileError([Diagnostic(Location("cufc", 0), str(problem))]) from None


def compile(source: str, *, flags: Sequence[str] = ()) -> Library:
    """As `load`, for the text of one file."""

    def write(folder: Path) -> None:
        (folder / "source.cuf").write_text(source, "utf-8", "surrogateescape")

    return load(cache.entry(f"source-{cache.key_of([source])}", write) / "source.cuf", flags=flags)


def _build(words: list[str], folder: Path) -> list[Path]:
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    done = subprocess.run(
        [sys.executable, "-P", "-m", "cufc.driver.python_library", folder, *words],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        found = [
            Diagnostic(Location(file, int(line or 0), int(column or 0)), message, help)
            for file, line, column, message, help in _ERROR.findall(done.stderr)
        ]
        error = CompileError(found or [Diagnostic(Location("cufc", 0), done.stderr.strip())])
        error.args = (done.stderr.strip(),)
        raise error
    sys.stderr.write(done.stderr)
    return [Path(path) for path in json.loads((folder / "library.json").read_bytes())["inputs"]]
