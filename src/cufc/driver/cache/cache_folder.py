"""Where the cache is. cufc runs code from it, so it must belong to its user alone.

The folder that CUFC_CACHE names may be shared, mounted or full of other things. So cufc leaves it
as it is, and keeps to a folder inside it, one for each user.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from cufc.driver.errors import BuildError

ADVICE = "set CUFC_CACHE to a folder that you can write, and that has room"


class Unusable(BuildError):
    """The cache cannot be read or written."""


def path() -> Path:
    chosen, caches = os.environ.get("CUFC_CACHE"), os.environ.get("XDG_CACHE_HOME")
    try:
        parent = Path(chosen or Path(caches or Path.home() / ".cache", "cufc"))
    except RuntimeError:
        raise Unusable(f"there is no home folder to hold the cache; {ADVICE}") from None
    return parent.absolute() / f"cufc_user_{os.geteuid()}"


@contextmanager
def explaining_failure() -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        reason = problem.strerror or problem
        raise Unusable(f"cannot use the cache in '{path()}': {reason}; {ADVICE}") from problem


def trusted() -> Path:
    """Makes the folder, or checks that nobody else can have put anything in it."""
    folder = path()
    with explaining_failure():
        missing = takewhile(lambda each: not os.path.lexists(each), [folder, *folder.parents])
        for each in reversed(list(missing)):
            with suppress(FileExistsError):
                each.mkdir(0o700)
                each.chmod(0o700)
        status = folder.lstat()
    if status.st_uid != os.geteuid():
        fault = "another user owns it"
    elif not stat.S_ISDIR(status.st_mode):
        fault = "it is a link or a file"
    elif status.st_mode & 0o022:
        fault = "other users can write to it"
    else:
        if status.st_mode & 0o077:  # as when it is restored from an archive
            with suppress(OSError):
                folder.chmod(status.st_mode & 0o700)
        return folder
    advice = "remove it, or set CUFC_CACHE to another folder"
    raise BuildError(f"cannot trust the cache in '{folder}': {fault}; {advice}")
