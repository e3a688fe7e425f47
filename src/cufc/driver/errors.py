"""Failures that have no place in the user's source."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class BuildError(Exception):
    """A build cannot go on. An empty message means that a tool has already said why."""


@contextmanager
def naming_a_full_disk(failure: str, advice: str) -> Iterator[None]:
    """A write that fails does not tell where it was going."""
    try:
        yield
    except OSError as problem:
        if problem.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise BuildError(f"{failure}: {problem.strerror}; {advice}") from problem
