"""Keeps what a command line built in the cache, for as long as none of its inputs changes."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cufc.driver import cache, toolchain
from cufc.driver.options import Options


@contextmanager
def current(
    kind: str, words: list[str], options: Options, build: Callable[[Path], list[Path]]
) -> Iterator[Path]:
    """The folder that `build` has filled, locked. `build` gives the files that it read."""
    package = Path(__file__).parent.parent
    installed = sorted(path for path in package.rglob("*.*") if path.suffix != ".pyc")
    compilers = [toolchain.tool(name).resolve() for name in ("gfortran", "g++")]
    stamps = [cache.stamp_of(path) for path in installed + compilers]
    name = f"{kind}-" + cache.key_of([Path.cwd(), words, stamps, os.uname().nodename])
    folder = cache.folder() / name
    with cache.locked(name):
        if not _is_current(folder):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            before = _digests([item for item in options.link_line if isinstance(item, Path)])
            record = {
                "inputs": _digests([*build(folder), *_static_libraries(options)]) | before,
                "outputs": os.listdir(folder),
            }
            (folder / "inputs.json").write_text(json.dumps(record))
        yield folder


def _digests(paths: list[Path]) -> dict[str, str]:
    return {str(path): cache.key_of([path.read_bytes()]) for path in paths}


def _is_current(folder: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads((folder / "inputs.json").read_bytes())
        is_whole = all((folder / name).exists() for name in record["outputs"])
        return is_whole and record["inputs"] == _digests([*map(Path, record["inputs"])])
    return False


def _static_libraries(options: Options) -> list[Path]:
    words = [item for item in options.link_line if isinstance(item, str)]
    folders = [Path(word[2:]) for word in words if word.startswith("-L")]
    paths = (
        folder / f"lib{word[2:]}.a" for word in words if word.startswith("-l") for folder in folders
    )
    return [path for path in paths if path.is_file()]
