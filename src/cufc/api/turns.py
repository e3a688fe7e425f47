"""Keeps threads apart in a library that calls into others."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any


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
