"""Keeps what a command line built in the cache, for as long as none of its inputs changes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cufc.driver import cache
from cufc.driver.cache import cache_folder, input_states
from cufc.driver.inputs import Inputs
from cufc.driver.options import Options
from cufc.driver.tools import toolchain

_RECORD = "inputs.json"


@contextmanager
def current(
    kind: str, words: list[str], options: Options, build: Callable[[Path], Inputs]
) -> Iterator[Path]:
    """The folder that `build` has filled, locked."""
    compilers = [toolchain.tool(name).resolve() for name in ("gfortran", "g++")]
    stamps = [*sorted(_stamps_in(str(Path(__file__).parents[2]))), *map(cache.stamp_of, compilers)]
    settings = [os.environ.get(name) for name in toolchain.VARIABLES]
    name = f"{kind}-" + cache.key_of([Path.cwd(), words, stamps, settings, os.uname().nodename])

    def build_and_record(folder: Path) -> None:
        recorder = input_states.Recorder(folder / _RECORD, options.named_files)
        recorder.write(build(folder).outside(folder), cache_folder.path())

    def is_current(folder: Path) -> bool:
        return input_states.are_unchanged(folder / _RECORD)

    with cache.locked_entry(name, build_and_record, is_current) as folder:
        yield folder


def _stamps_in(folder: str) -> Iterator[tuple[str, int, int]]:
    """Each load from Python does this for a thousand files, which pathlib would make slow."""
    for entry in os.scandir(folder):
        if not entry.is_dir():
            status = entry.stat()
            yield entry.path, status.st_size, status.st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _stamps_in(entry.path)
