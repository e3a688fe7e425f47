"""Host procedures as Python callables."""

import ctypes
import struct
from contextlib import AbstractContextManager
from typing import Any

from cufc.api import runtime
from cufc.api.dummies import Call
from cufc.api.forms import dummy_of
from cufc.api.signatures import Signature

_CALL = struct.Struct("PP")


class Procedure(Signature):
    """A host procedure. It returns its result, then its intent(out) and intent(inout) scalars."""

    def __init__(
        self, described: dict[str, Any], library: ctypes.CDLL, turn: AbstractContextManager[Any]
    ) -> None:
        super().__init__(described, library)
        self._turn = turn
        results = [described["result"]] if described["result"] else []
        self._parts = self._dummies + [dummy_of(each, self.__name__, library) for each in results]
        self._all_slots = struct.Struct("".join(f"{p.described['code']}0q" for p in self._parts))
        returned = [dummy.position for dummy in self._dummies if dummy.is_returned]
        self._returned = [len(self._dummies)] * len(results) + returned

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        values = self._bind(arguments, keywords)
        outputs = self._run(Call(values, self._take(values)))
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)

    def _run(self, call: Call) -> list[Any]:
        runtime.state()
        taken = [*call.taken, None]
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
            packed = _CALL.pack(*self._targets) + self._all_slots.pack(*slots)
            buffer = ctypes.create_string_buffer(packed)
            with self._turn:
                status = runtime.library().cufc_python_call(buffer)
            if status:
                runtime.fail(status)
        except BaseException:
            for at, part in present[:begun]:
                part.abandon(taken[at])
            raise
        call = Call(call.values, call.taken, memoryview(buffer)[_CALL.size :])
        outputs = {at: part.after(taken[at], call) for at, part in present}
        return [outputs.get(at) for at in self._returned]
