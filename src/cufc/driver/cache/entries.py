"""Makes, locks and checks the entries of the cache. Many builds may use them at once."""

import fcntl
import hashlib
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cufc.driver import interruptions
from cufc.driver.cache import cache_folder, cache_space
from cufc.driver.errors import naming_a_full_disk

_SEAL = "checksum"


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


def entry(name: str, build: Callable[[Path], None]) -> Path:
    """A folder as `build` filled it, which lasts while this process does. `name` is KIND-KEY."""
    with locked_entry(name, build, lambda _: True) as finished:
        return finished


@contextmanager
def locked_entry(
    name: str, build: Callable[[Path], None], is_current: Callable[[Path], bool]
) -> Iterator[Path]:
    """An entry that can go out of date. Nobody builds it again during the `with`."""
    finished = cache_folder.trusted() / name
    cache_space.claim(finished)
    with ExitStack() as held:
        try:
            with cache_folder.explaining_failure():
                fcntl.flock(held.enter_context(open(f"{finished}.lock", "a")), fcntl.LOCK_EX)
        except cache_folder.Unusable:
            if not (_is_whole(finished) and is_current(finished)):
                raise
        else:
            if not (_is_whole(finished) and is_current(finished)):
                _make(finished, build)
        yield finished


def remembered(name: str, compute: Callable[[], str]) -> str:
    def build(target: Path) -> None:
        value = os.fsencode(compute())
        with cache_folder.explaining_failure():
            (target / "value").write_bytes(value)

    try:
        return os.fsdecode((entry(name, build) / "value").read_bytes())
    except cache_folder.Unusable:  # these are quick enough to work out each time
        return compute()


def _make(finished: Path, build: Callable[[Path], None]) -> None:
    """The tools of a killed build may still be writing, so each build has a folder of its own."""
    megabytes = cache_space.megabytes_allowed()
    failure = f"cannot write to the cache in '{finished.parent}'"
    with interruptions.temporary(interruptions.unique(Path(f"{finished}.partial-"))) as unfinished:
        with cache_folder.explaining_failure():
            for abandoned in finished.parent.glob(f"{finished.name}.partial-*"):
                with suppress(OSError):
                    interruptions.remove(abandoned)
            unfinished.mkdir(0o700)
        with naming_a_full_disk(failure, cache_folder.ADVICE):
            build(unfinished)
        with cache_folder.explaining_failure():
            (unfinished / _SEAL).write_bytes(_checksum(unfinished))
            interruptions.remove(finished)
            unfinished.rename(finished)
    cache_space.trim(finished.parent, megabytes)


def _is_whole(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / _SEAL).read_bytes() == _checksum(folder)
    return False


def _checksum(folder: Path) -> bytes:
    """Of contents, since a copy of the cache has other times. It guards against accidents only."""
    files = sorted(path for path in folder.rglob("*") if path.name != _SEAL and path.is_file())
    return key_of(
        (
            str(path.relative_to(folder)),
            path.stat().st_mode & stat.S_IXUSR,
            zlib.crc32(path.read_bytes()),
        )
        for path in files
    ).encode()
