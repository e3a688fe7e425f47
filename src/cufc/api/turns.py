"""Keeps threads apart in a library, and in those that it calls into."""

import ctypes
import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

_OMP_PAUSE_SOFT = 1


def own_turn(code: ctypes.CDLL, is_reentrant: bool) -> AbstractContextManager[Any]:
    """A Python function that the library calls may call it in turn, and so may a child of fork."""
    if pause := getattr(code, "omp_pause_resource_all", None):
        # The child would wait for OpenMP's threads, which it does not have.
        os.register_at_fork(before=lambda: pause(_OMP_PAUSE_SOFT))
    if is_reentrant:
        return nullcontext()
    lock = threading.RLock()

    def free_if_anothers() -> None:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]

    os.register_at_fork(after_in_child=free_if_anothers)
    return lock


class JointTurn:
    """Takes the turns of several libraries. All take them in one order, so none deadlock."""

    refusal = ""  # why the library must no longer be called

    def __init__(self, turns: Sequence[AbstractContextManager[Any]]) -> None:
        self._turns = sorted(turns, key=id)
        self._taken = threading.local()

    def __enter__(self) -> None:
        if self.refusal:
            raise RuntimeError(self.refusal)
        with ExitStack() as taken:
            for turn in self._turns:
                taken.enter_context(turn)
            vars(self._taken).setdefault("stacks", []).append(taken.pop_all())

    def __exit__(self, *_: object) -> None:
        self._taken.stacks.pop().close()
