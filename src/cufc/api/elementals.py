"""Elemental procedures, which take NumPy arrays in place of their scalars."""

import ctypes
import struct
from typing import Any

import numpy as np

from cufc.api import runtime
from cufc.api.arguments import Scalar
from cufc.api.arrays import Array
from cufc.api.conversion import converted
from cufc.api.dummies import Call
from cufc.api.procedures import Procedure
from cufc.api.signatures import address_in
from cufc.api.strings import Text, padded_array

_EACH = struct.Struct("PPqq")
_MOST_AT_ONCE = 1 << 16


class Elemental(Procedure):
    """Arrays are broadcast as in NumPy. What it would return as scalars, it returns as arrays."""

    def _take(self, values: list[Any]) -> list[Any]:
        samples = list(values)
        for dummy, value in zip(self._dummies, values, strict=True):
            if isinstance(dummy, Scalar) and isinstance(value, Array) and value.ndim:
                raise TypeError(f"{dummy.title} is host data; pass the array's to_host()")
            if _is_array(value) and isinstance(dummy, Scalar):
                is_bool = dummy.described["is_logical"] and value.dtype == bool
                if (value.dtype != dummy.dtype and not is_bool) or np.ma.isMaskedArray(value):
                    raise TypeError(f"{dummy.title} needs a plain array of {dummy.dtype}")
                samples[dummy.position] = np.zeros((), dummy.dtype)
            elif _is_array(value):
                samples[dummy.position] = value.flat[0] if value.size else None
        return super()._take(samples)

    def _run(self, call: Call) -> list[Any]:
        arrays = {at: value for at, value in enumerate(call.values) if _is_array(value)}
        if not arrays:
            return super()._run(call)
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        changed = [dummy for dummy in self._given if dummy.is_returned]
        for dummy in (dummy for dummy in changed if call.values[dummy.position] is not None):
            array = arrays.get(dummy.position)
            if array is None or array.shape != shape or not array.flags.writeable:
                raise ValueError(
                    f"{dummy.title} is changed, so it needs a writable array of {shape}"
                )
        inputs = {
            at: np.broadcast_to(self._of_one_length(at, array), shape).ravel("F")
            for at, array in arrays.items()
        }
        is_plain = all(isinstance(part, Scalar) for part in self._parts)
        run = self._run_together if is_plain else self._run_in_turn
        outputs = run(call, inputs, int(np.prod(shape)))
        results: list[Any] = []
        for at, output in zip(self._returned, outputs, strict=True):
            is_absent = self._parts[at].is_given and at not in arrays
            results.append(None if is_absent else output.reshape(shape, order="F"))
            if at in arrays:
                arrays[at][...] = results[-1]
                results[-1] = arrays[at]
        return results

    def _of_one_length(self, at: int, array: Any) -> Any:
        """An element of NumPy's strings is only as long as its text."""
        dummy = self._dummies[at]
        if isinstance(dummy, Text) and dummy.described["is_assumed_length"]:
            return padded_array(array, None, dummy.title)
        return array

    def _run_in_turn(self, call: Call, inputs: dict[int, Any], count: int) -> list[Any]:
        rows = []
        for index in range(count):
            values = [inputs[at][index] if at in inputs else v for at, v in enumerate(call.values)]
            rows.append(super()._run(Call(values, super()._take(values))))
        dtypes = (getattr(self._parts[at], "dtype", None) for at in self._returned)
        return [_stacked([row[at] for row in rows], dtype) for at, dtype in enumerate(dtypes)]

    def _run_together(self, call: Call, inputs: dict[int, Any], count: int) -> list[Any]:
        """The runtime loops over a row of slots for each element."""
        parts: list[Any] = self._parts
        taken = [*call.taken, None]
        model = self._all_slots.pack(*(
            part.absent if value is None and part.is_given else part.slot(value)
            for part, value in zip(parts, taken, strict=False)
        ))  # fmt: skip
        row = np.dtype({
            "names": [str(at) for at in range(len(parts))],
            "formats": [part.dtype for part in parts],
            "offsets": [part.value_offset for part in parts],
            "itemsize": len(model),
        })  # fmt: skip
        outputs = [np.empty(count, parts[at].dtype) for at in self._returned]
        loop = address_in(runtime.library(), "cufc_python_for_each")
        trampoline, procedure = self._targets
        for start in range(0, count, _MOST_AT_ONCE):
            some = slice(start, min(start + _MOST_AT_ONCE, count))
            rows = np.frombuffer(bytearray(model * (some.stop - start)), row)
            for at, array in inputs.items():
                rows[str(at)] = array[some]
            each = _EACH.pack(trampoline, rows.ctypes.data, len(rows), len(model))
            self._enter(ctypes.create_string_buffer(self._head(loop, procedure) + each), call)
            for at, output in zip(self._returned, outputs, strict=True):
                output[some] = rows[str(at)]
        return outputs


def _stacked(items: list[Any], dtype: Any) -> Any:
    return converted(items, dtype) if getattr(dtype, "names", None) else np.array(items, dtype)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0
