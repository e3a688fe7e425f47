"""The user's cache of things that are slow to make. Many builds may use it at once."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cufc.driver.errors import BuildError


def folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CUFC_CACHE") or home / "cufc").absolute()


def key_of(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest()
        )
    return digest.hexdigest()[:20]


def stamp_of(path: Path) -> tuple[str, int, int]:
    """Changes when a large file is replaced, without reading it."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


@contextmanager
def locked(name: str) -> Iterator[None]:
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder() / f"{name}.lock").open("w")
    except OSError as problem:
        advice = "set CUFC_CACHE to a folder that you can write"
        raise BuildError(
            f"cannot use the cache in '{folder()}': {problem.strerror}; {advice}"
        ) from problem
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str, build: Callable[[Path], None]) -> Path:
    """A folder that `build` has filled. It appears whole or not at all."""
    finished = folder() / name
    if finished.is_dir():
        return finished
    with locked(name):
        if not finished.is_dir():
            unfinished = folder() / f"{name}.partial"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            try:
                build(unfinished)
                unfinished.rename(finished)
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
    return finished


def remembered(name: str, compute: Callable[[], str]) -> str:
    def build(target: Path) -> None:
        (target / "value").write_bytes(os.fsencode(compute()))

    return os.fsdecode((entry(name, build) / "value").read_bytes())
