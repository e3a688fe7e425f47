"""Keeps what a command line built in the cache, for as long as none of its inputs changes."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cufc.driver import cache
from cufc.driver.options import Options
from cufc.driver.tools import toolchain


@contextmanager
def current(
    kind: str, words: list[str], options: Options, build: Callable[[Path], list[Path]]
) -> Iterator[Path]:
    """The folder that `build` has filled, locked. `build` gives the files that it read."""
    package = Path(__file__).parents[2]
    installed = sorted(path for path in package.rglob("*.*") if path.suffix != ".pyc")
    compilers = [toolchain.tool(name).resolve() for name in ("gfortran", "g++")]
    stamps = [cache.stamp_of(path) for path in installed + compilers]
    name = f"{kind}-" + cache.key_of([Path.cwd(), words, stamps, os.uname().nodename])

    def build_and_record(folder: Path) -> None:
        before = _digests([item for item in options.link_line if isinstance(item, Path)])
        read = [path for path in build(folder) if not path.parent.samefile(folder)]
        inputs = _digests([*read, *_static_libraries(options)]) | before
        (folder / "inputs.json").write_text(json.dumps(inputs))

    with cache.locked_entry(name, build_and_record, _is_current) as folder:
        yield folder


def _digests(paths: list[Path]) -> dict[str, str]:
    return {str(path): cache.key_of([path.read_bytes()]) for path in paths}


def _is_current(folder: Path) -> bool:
    with suppress(OSError):
        inputs: dict[str, str] = json.loads((folder / "inputs.json").read_bytes())
        return inputs == _digests([*map(Path, inputs)])
    return False


def _static_libraries(options: Options) -> list[Path]:
    words = [item for item in options.link_line if isinstance(item, str)]
    folders = [Path(word[2:]) for word in words if word.startswith("-L")]
    paths = (
        folder / f"lib{word[2:]}.a" for word in words if word.startswith("-l") for folder in folders
    )
    return [path for path in paths if path.is_file()]
