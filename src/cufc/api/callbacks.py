"""Dummy procedures, which take Python functions and compiled procedures."""

import ctypes
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from cufc.api import runtime, thunks
from cufc.api.addresses import C_FUNCTION
from cufc.api.arguments import shown
from cufc.api.dummies import Call, Dummy, running
from cufc.api.extents import PrivateVariable
from cufc.api.strings import ADDRESS_AND_LENGTH

# What two procedures must agree in, for each dummy and the result.
_CHARACTERISTICS = ("passing", "holder", "is_assumed_shape", "rank", "is_deferred")


@dataclass(eq=False)
class _Bound:
    """A Python function, while it has a thunk."""

    function: Callable[..., Any]
    dummy: "Callback"
    outer: Call | None  # that passed it, while that runs
    entry: int = 0


_bound: dict[int, _Bound] = {}  # by the entry of the thunk in its table
_saved: dict[object, _Bound] = {}  # those that Fortran may call at any later time


class Callback(Dummy):
    def __init__(
        self,
        described: dict[str, Any],
        procedure: str,
        library: ctypes.CDLL,
        part_of: Callable[[dict[str, Any], str, ctypes.CDLL], Dummy],
    ) -> None:
        super().__init__(described, procedure)
        self.absent = b"" if described["passing"] == "text" else 0
        self._library, self._refusal = library, described.get("refusal", "")
        self._interface = interface = described.get("interface")
        self._parts: list[Dummy] = []
        try:
            for each in _parts_of(interface) if interface else ():
                each["is_of_function"] = bool(interface and interface["result"])
                self._parts.append(part := part_of(each, f"the function for {self.title}", library))
                part.position = len(self._parts) - 1
                if not part.can_receive:
                    self._refusal = f"cufc cannot give it '{part.name}', by its kind or its bounds"
        except PrivateVariable as variable:
            self._refusal = f"the bounds in its interface depend on {variable}"
        self._given = [part for part in self._parts if part.is_given]
        returned = (part for part in self._parts if part.is_returned)
        self._returned = sorted(returned, key=lambda part: not part.described.get("is_result"))
        # Bounds and lengths may name the numbers, and explicit shapes the assumed ones.
        self._in_order = sorted(self._parts, key=lambda part: _dependence(part.described))

    def take(self, value: Any) -> Any:
        if compiled := getattr(value, "_compiled", None):
            self._check_compiled(compiled[0])
            return compiled[1]
        if isinstance(value, C_FUNCTION):
            return ctypes.cast(value, ctypes.c_void_p).value
        if not callable(value):
            raise TypeError(f"{self.title} must be a function, not {shown(value)}")
        if self._refusal:
            raise TypeError(
                f"{self.title} takes no Python function, because {self._refusal}; "
                "give it an interface with plain data and explicit or assumed shapes"
            )
        return value

    def _check_compiled(self, described: dict[str, Any]) -> None:
        wanted, given = self._interface, _parts_of(described)
        has_interface = bool(wanted and not wanted.get("is_inferred"))
        needs_interface = any(each.get("is_assumed_shape") for each in described["dummies"])
        fits = not described["is_kernel"] and (has_interface or not needs_interface)
        if wanted and fits:
            fits = bool(wanted["result"]) == bool(described["result"])
            fits = fits and len(_parts_of(wanted)) == len(given)
            fits = fits and all(
                _agree(*pair, has_interface) for pair in zip(_parts_of(wanted), given, strict=True)
            )
        if not fits:
            raise TypeError(f"{described['name']} does not have the interface of {self.title}")

    def before(self, taken: Any, call: Call) -> Any:
        if isinstance(taken, int):
            return taken
        assert self._interface
        _start_dispatching()
        table = self._interface["thunks"]
        key = self, _identity(taken)
        if self.described["may_be_saved"] and key in _saved:
            _saved[key].outer = call
            return _saved[key]
        bound = _Bound(taken, self, call, thunks.take(self._library, table))
        _bound[bound.entry] = bound
        if self.described["may_be_saved"]:
            _saved[key] = bound
        return bound

    def slot(self, taken: Any) -> Any:
        address = taken if isinstance(taken, int) else thunks.address_at(taken.entry)
        has_length = self.described["passing"] == "text"
        return ADDRESS_AND_LENGTH.pack(address, self.described["length"]) if has_length else address

    def after(self, taken: Any, call: Call) -> Any:
        self.abandon(taken)

    def abandon(self, taken: Any) -> None:
        if isinstance(taken, _Bound) and self._interface:
            taken.outer = None
            if not self.described["may_be_saved"]:
                del _bound[taken.entry]
                thunks.give_back(self._library, self._interface["thunks"], taken.entry)

    def _run(self, bound: _Bound, slots: int) -> None:
        count = len(self._parts)
        call = Call([None] * count, [None] * count, ready=[None] * count)
        call.outer = bound.outer.taken if bound.outer else []
        values = call.values
        for part in self._in_order:
            values[part.position] = part.receive(slots + part.described["offset"], call)
        answer = bound.function(*[values[part.position] for part in self._given])
        for part, value in zip(self._returned, self._answers(answer), strict=True):
            values[part.position] = value
        for part in self._parts:
            part.reply(values[part.position], slots + part.described["offset"], call)

    def _answers(self, answer: Any) -> tuple[Any, ...]:
        count = len(self._returned)
        if count == 1:
            return (answer,)
        if (isinstance(answer, tuple) and len(answer) == count) or (answer is None and not count):
            return answer or ()
        wanted = f"({', '.join(part.name for part in self._returned)})" if count else "None"
        cure = "; it must assign to its arguments, as in y[...] = 1" * (not count)
        raise TypeError(
            f"the function for {self.title} returned {shown(answer)}, not {wanted}{cure}"
        )


def _parts_of(procedure: dict[str, Any]) -> list[dict[str, Any]]:
    return [*procedure["dummies"], *filter(None, [procedure["result"]])]


def _dependence(part: dict[str, Any]) -> int:
    if part["form"] in ("scalar", "address"):
        return 0
    return 1 if part.get("is_assumed_shape") or part.get("is_assumed_length") else 2


def _agree(wanted: dict[str, Any], given: dict[str, Any], is_explicit: bool) -> bool:
    """Without an interface, an element may stand for the array that starts there."""
    if any(wanted.get(key) != given.get(key) for key in ("type", "class", "is_polymorphic")):
        return False
    if (wanted.get("memory") == "device") != (given.get("memory") == "device"):
        return False
    if not is_explicit:
        return given.get("is_result") or not given.get("by_value")
    lengths = [each.get("length") for each in (wanted, given)]
    if all(isinstance(each, int) for each in lengths) and lengths[0] != lengths[1]:
        return False
    keys = [*_CHARACTERISTICS]
    has_descriptor = wanted.get("is_assumed_shape") or wanted.get("is_text")
    keys += ["is_bind_c"] if has_descriptor else []
    writes_input = wanted.get("intent") == "in" and given.get("intent") in ("out", "inout")
    return not writes_input and all(wanted.get(key) == given.get(key) for key in keys)


def _identity(function: Callable[..., Any]) -> object:
    """A bound method is a new object each time it is named."""
    return id(getattr(function, "__self__", None)), id(getattr(function, "__func__", function))


def _callers_of(bound: _Bound | None, request: int | None) -> list[Call]:
    """The calls that are to raise the function's exception."""
    calls, thread = running(), threading.get_ident()
    named = [call for call in calls if call.request == request]
    if own := named or [call for call in calls if call.thread == thread]:
        return own[-1:]
    # The runtime does not know whose workers run tasks, and no call may return a false result.
    if bound and bound.outer and not bound.dummy.described["may_be_saved"]:
        return [bound.outer]
    return [call for call in calls if call.has_workers] or calls


def _dispatch(entry: int, slots: int, request: int | None, has_returned: Any) -> None:
    bound = _bound.get(entry)
    callers = _callers_of(bound, request)
    if callers and all(each.raised for each in callers):
        return
    try:
        if bound is None:
            raise RuntimeError("Fortran called a Python function after the call that passed it")
        bound.dummy._run(bound, slots)
        has_returned[0] = True
    except BaseException as error:
        if not callers:
            raise
        for each in callers:
            each.raised.append(error)


@cache
def _start_dispatching() -> Any:
    arguments = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.POINTER(ctypes.c_bool)
    dispatcher = ctypes.CFUNCTYPE(None, *arguments)(_dispatch)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(dispatcher))  # threads may each make one
    runtime.library().cufc_python_set_dispatcher(dispatcher)
    return dispatcher
