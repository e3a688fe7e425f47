"""Host procedures as Python callables."""

import ctypes
import struct
from contextlib import AbstractContextManager
from typing import Any

from cufc.api import runtime
from cufc.api.arguments import Data, Scalar
from cufc.api.signatures import Signature
from cufc.api.storage import after_use
from cufc.api.streams import DEFAULT

_CALL = struct.Struct("PP")


class Procedure(Signature):
    """A host procedure. It returns its result, then its intent(out) and intent(inout) scalars."""

    def __init__(
        self, described: dict[str, Any], library: ctypes.CDLL, turn: AbstractContextManager[Any]
    ) -> None:
        super().__init__(described, library)
        self._turn = turn
        result = [Scalar(described["result"], self.__name__)] if described["result"] else []
        scalars = (dummy for dummy in self._dummies if isinstance(dummy, Scalar))
        self._returned = result + [dummy for dummy in scalars if dummy.is_returned]
        self._room = bytes(sum(each.dtype.itemsize for each in result))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        values = self._bind(arguments, keywords)
        taken = self._take(values)
        runtime.state()
        for dummy, value in zip(self._dummies, taken, strict=True):
            if isinstance(dummy, Data) and value is not None:
                # A host procedure may read managed data itself, and uses the default stream.
                is_read_here = dummy.described["memory"] != "device"
                value._storage.wait() if is_read_here else value._storage.join(DEFAULT)
        call = ctypes.create_string_buffer(
            _CALL.pack(*self._targets) + self._pack(taken) + self._room
        )
        with self._turn:
            status = runtime.library().cufc_python_call(call)
        if status:
            runtime.fail(status)
        after_use(self._storages(taken), DEFAULT)
        for dummy, value in zip(self._dummies, values, strict=True):
            if isinstance(dummy, Scalar) and dummy.may_change and dummy.is_holder(value):
                if value.flags.writeable:
                    value[()] = dummy.element(call, _CALL.size)
        outputs = [
            None if each.is_given and each.is_optional and taken[self._dummies.index(each)] is None
            else each.read(call, _CALL.size)
            for each in self._returned
        ]  # fmt: skip
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)
