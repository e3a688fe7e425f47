"""Host procedures as Python callables."""

import ctypes
import struct
from contextlib import AbstractContextManager
from typing import Any

from cufc.api import runtime
from cufc.api.dummies import Call, in_progress, running, stack_of_this_thread
from cufc.api.forms import dummy_of
from cufc.api.objects.roots import require_targets
from cufc.api.signatures import Signature

_CALL = struct.Struct("PP")


class Procedure(Signature):
    """A host procedure. It returns its result, then its intent(out) and intent(inout) scalars."""

    _head = _CALL.pack

    def __init__(
        self, described: dict[str, Any], library: ctypes.CDLL, turn: AbstractContextManager[Any]
    ) -> None:
        super().__init__(described, library)
        self._turn = turn
        self._may_call_python = described.get("may_call_python", False)
        self._has_workers = hasattr(library, "omp_get_thread_num")
        self._static_locals = frozenset(described.get("static_locals", ()))
        results = [described["result"]] if described["result"] else []
        self._parts = self._dummies + [dummy_of(each, self.__name__, library) for each in results]
        self._all_slots = struct.Struct("".join(f"{p.described['code']}0q" for p in self._parts))
        returned = [dummy.position for dummy in self._dummies if dummy.is_returned]
        self._returned = [len(self._dummies)] * len(results) + returned

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        values = self._bind(arguments, keywords)
        with self._turn:  # bounds and returned pointers may depend on module variables
            outputs = self._run(Call(values, self._take(values)))
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)

    def _run(self, call: Call) -> list[Any]:
        runtime.state()
        taken = call.ready = [*call.taken, None]
        present = [
            (at, part)
            for at, part in enumerate(self._parts)
            if taken[at] is not None or not part.is_given
        ]
        slots = [part.absent for part in self._parts]
        begun = 0
        try:
            for at, part in present:
                taken[at] = part.before(taken[at], call)
                begun += 1
                slots[at] = part.slot(taken[at])
            buffer = ctypes.create_string_buffer(
                self._head(*self._targets) + self._all_slots.pack(*slots)
            )
            self._enter(buffer, call)
        except BaseException:
            for at, part in present[:begun]:
                part.abandon(taken[at])
            raise
        call.slots = memoryview(buffer)[_CALL.size :]
        outputs = {at: part.after(taken[at], call) for at, part in present}
        return [outputs.get(at) for at in self._returned]

    def _enter(self, buffer: Any, call: Call) -> None:
        require_targets()
        call.request, call.has_workers = ctypes.addressof(buffer), self._has_workers
        if self._may_call_python:
            call.stack = stack_of_this_thread()
        if self._static_locals:
            self._refuse_reentry(call)
        try:
            in_progress[call] = None
            status = runtime.library().cufc_python_call(buffer)
        finally:
            in_progress.pop(call, None)
        try:
            if status:
                runtime.fail(status)
        except Exception:
            if not call.raised:
                raise
        try:
            if call.raised:
                raise call.raised[0]
        finally:
            call.raised.clear()  # a cycle would keep the arguments

    def _refuse_reentry(self, call: Call) -> None:
        call.static_locals = self._static_locals
        for outer in (each for each in running() if each.thread == call.thread):
            if shared := outer.static_locals & self._static_locals:
                raise RuntimeError(
                    f"{self.__name__} would enter {min(shared)} again and overwrite its large "
                    "local arrays; declare that RECURSIVE"
                )
