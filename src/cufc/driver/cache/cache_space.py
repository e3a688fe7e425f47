"""Keeps the cache within its size, by removing what has gone unused for longest.

A process that uses an entry shares a lock on one byte of the file `in-use` until it exits. Removal
needs that byte alone. So one descriptor serves any number of entries, and a crash leaves no claim.
"""

import fcntl
import os
import re
import threading
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.interruptions import remove

_DEFAULT_MEGABYTES = 1024
_OURS = re.compile(r"([\w-]+-[0-9a-f]{20})(\.lock|\.partial-.*)?")
# CMake notes the paths of these, and hands them to other linkers without cufc's knowledge.
_LINKED_BY_PATH = ("runtime-", "service-", "sanitizer-")
_GRACE_SECONDS = 90 * 24 * 3600

# The locks on bytes belong to the process, and do not keep its own threads apart.
_claiming = threading.Lock()
_claimed: set[Path] = set()
_descriptors: dict[Path, int] = {}


def megabytes_allowed() -> int:
    given = os.environ.get("CUFC_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not given.isdecimal():
        raise BuildError(f"CUFC_CACHE_MB is '{given}', which is not a whole number of megabytes")
    return int(given)


def claim(entry: Path) -> None:
    """Keeps the entry, made or not, for as long as this process lives."""
    with _claiming, suppress(OSError):  # nothing is removed from a read-only cache
        _claimed.add(entry)
        _lock(entry, fcntl.LOCK_SH)
        os.utime(entry)


def trim(folder: Path, megabytes: int) -> None:
    """Also removes what killed builds have left."""
    files: dict[Path, list[Path]] = defaultdict(list)
    for name in os.listdir(folder):
        if found := _OURS.fullmatch(name):
            files[folder / found[1]].append(folder / name)
    entries = []
    for entry, paths in files.items():
        if unfinished := [path for path in paths if path != entry and path.suffix != ".lock"]:
            _remove_unless_claimed(entry, unfinished)
        try:
            grace = _GRACE_SECONDS * entry.name.startswith(_LINKED_BY_PATH)
            entries.append((entry.lstat().st_mtime + grace, entry, _bytes_in(entry)))
        except OSError:
            _remove_unless_claimed(entry, paths)
    excess = sum(size for *_, size in entries) - megabytes * 2**20
    for _, entry, size in sorted(entries):
        if excess > 0 and _remove_unless_claimed(entry, files[entry]):
            excess -= size


def _bytes_in(entry: Path) -> int:
    names = (f"{parent}/{name}" for parent, _, names in os.walk(entry) for name in names)
    statuses = map(os.lstat, [str(entry), *names])
    return sum(max(status.st_size, 512 * status.st_blocks) for status in statuses)


def _remove_unless_claimed(entry: Path, paths: list[Path]) -> bool:
    with _claiming, suppress(OSError):
        if entry not in _claimed:
            _lock(entry, fcntl.LOCK_EX | fcntl.LOCK_NB)
            try:
                for path in paths:
                    remove(path)
            finally:
                _lock(entry, fcntl.LOCK_UN)
            return True
    return False


def _lock(entry: Path, operation: int) -> None:
    """The file stays open, since closing it would drop every lock."""
    file = entry.with_name("in-use")
    if file not in _descriptors or not os.fstat(_descriptors[file]).st_nlink:
        _descriptors[file] = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.lockf(_descriptors[file], operation, 1, zlib.crc32(entry.name.encode()))
