"""What every kind of dummy argument and function result does around a call."""

import ctypes
import threading
from dataclasses import dataclass, field
from typing import Any

from cufc.api import runtime


@dataclass(eq=False, slots=True)
class Call:
    """One call of a host procedure, or of a Python function. The lists follow the dummies."""

    values: list[Any]  # as Python has them
    taken: list[Any]
    slots: Any = None  # the buffer, once it is packed
    ready: list[Any] = field(default_factory=list)  # what `before` gave
    holders: list[Any] = field(default_factory=list)  # which may exchange their memory
    outer: list[Any] = field(default_factory=list)  # taken by the call that passed this function
    raised: list[BaseException] = field(default_factory=list)  # by Python functions within it
    static_locals: frozenset[str] = frozenset()  # the procedures with such that it may enter
    stack: range = range(0)  # of its thread, if it may call Python
    request: int = 0  # the address of its buffer, by which the runtime names it
    has_workers: bool = False  # its library uses OpenMP
    thread: int = field(default_factory=threading.get_ident)


in_progress: dict[Call, None] = {}


def running() -> list[Call]:
    """In all threads, from the oldest."""
    return list(in_progress)


def stack_of_this_thread() -> range:
    span = (ctypes.c_long * 2)()
    runtime.library().cufc_python_stack(span)
    return range(*span)


def is_on_a_stack(address: int) -> bool:
    """An OpenMP worker also sees that of the thread which made the call."""
    stacks = [stack_of_this_thread(), *(call.stack for call in running())]
    return any(address in stack for stack in stacks)


class Dummy:
    """A call runs `take`, `before` and `slot`, and then `after`, or `abandon` if it fails.

    A launch runs only `take` and `slot`. An absent argument gets none of them. One that is not
    given, such as a result, starts at `before` with None.

    When Fortran calls a Python function, its dummies run `receive`, and then `reply`.
    """

    is_array = False  # `take` gives an Array
    is_given = True  # by the caller
    may_be_given = False  # although it need not be
    is_returned = False  # the caller gets what `after` gives
    absent: Any = b""  # its slot then
    for_none: Any = None  # what `take` gets for None, unless that means absent
    can_receive = False
    position = -1  # among the dummies

    def __init__(self, described: dict[str, Any], procedure: str) -> None:
        self.name: str = described["name"]
        self.is_optional: bool = described.get("is_optional", False)
        self.described = described
        self.title = f"'{self.name}' of {procedure}"

    def take(self, value: Any) -> Any:
        """Checks a value, and gives it as bounds need it. No effects: a generic tries it too."""
        raise NotImplementedError

    def before(self, taken: Any, call: Call) -> Any:
        """Gives what the later steps get as `taken`. That lives until the call has ended."""
        return taken

    def slot(self, taken: Any) -> Any:
        """For the struct code that backends/python/trampolines.py chose."""
        raise NotImplementedError

    def after(self, taken: Any, call: Call) -> Any:
        return None

    def abandon(self, taken: Any) -> None:
        pass

    def given_in(self, call: Call) -> Any:
        is_given = self.is_given and call.values[self.position] is not self.for_none
        return call.values[self.position] if is_given else None

    def receive(self, slot: int, call: Call) -> Any:
        """The argument for Python. `slot` is the address of what Fortran passed."""
        raise NotImplementedError

    def reply(self, value: Any, slot: int, call: Call) -> None:
        """`value` is what the function returned for it, or else what `receive` gave."""
