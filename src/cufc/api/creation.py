"""The ways to make an Array."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from cufc.api.arrays import Array, allocated, view_of
from cufc.api.conversion import converted
from cufc.api.streams import as_stream

Memory = Literal["device", "managed", "unified", "pinned"]
Order = Literal["F", "C"]
Shape = int | Sequence[int]


def empty(
    shape: Shape,
    dtype: DTypeLike = "f8",
    *,
    memory: Memory = "device",
    order: Order = "F",
    stream: object = None,
) -> Array:
    """With `stream`, device memory is allocated and later freed in that stream's order."""
    return allocated(shape, dtype, memory, order, None if stream is None else as_stream(stream))


def full(
    shape: Shape,
    value: Any,
    dtype: DTypeLike | None = None,
    *,
    memory: Memory = "device",
    order: Order = "F",
    stream: object = None,
) -> Array:
    """A new array that is assigned `value`, a scalar or an array."""
    dtype = np.asarray(value).dtype if dtype is None else dtype
    ordered_in = stream if memory == "device" else None
    array = empty(shape, dtype, memory=memory, order=order, stream=ordered_in)
    array.assign(value, stream=stream)
    return array


def zeros(
    shape: Shape,
    dtype: DTypeLike = "f8",
    *,
    memory: Memory = "device",
    order: Order = "F",
    stream: object = None,
) -> Array:
    ordered_in = stream if memory == "device" else None
    array = empty(shape, dtype, memory=memory, order=order, stream=ordered_in)
    array._copy_from(asarray(np.zeros((), dtype)), stream)  # strings too
    return array


def empty_like(
    model: Any,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    memory: Memory | None = None,
    order: Order = "F",
    stream: object = None,
) -> Array:
    """With the shape, dtype and memory of `model`. For a host array, the memory is the device's."""
    return empty(**_like(model, dtype, shape, memory), order=order, stream=stream)


def zeros_like(
    model: Any,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    memory: Memory | None = None,
    order: Order = "F",
    stream: object = None,
) -> Array:
    """As `empty_like`, filled with zeros."""
    return zeros(**_like(model, dtype, shape, memory), order=order, stream=stream)


def _like(model: Any, dtype: Any, shape: Shape | None, memory: Memory | None) -> dict[str, Any]:
    view = view_of(model)
    if view is None:
        view = asarray(np.asarray(model))
    return {
        "shape": view.shape if shape is None else shape,
        "dtype": view.dtype.newbyteorder("=") if dtype is None else dtype,
        "memory": memory or ("device" if view.memory == "host" else view.memory),
    }


def to_device(
    values: Any,
    dtype: DTypeLike | None = None,
    *,
    memory: Memory = "device",
    order: Order = "F",
    stream: object = None,
) -> Array:
    """A copy with the same indices. It lies in Fortran order unless `order` says otherwise."""
    source: Any = view_of(values)
    if source is None:
        source = np.asarray(values) if dtype is None else converted(values, np.dtype(dtype))
    dtype = source.dtype.newbyteorder("=") if dtype is None else dtype
    return full(source.shape, source, dtype, memory=memory, order=order, stream=stream)


def asarray(array: object) -> Array:
    """A view of an array of NumPy, CuPy, PyTorch or any library with DLPack. It never copies."""
    view = view_of(array)
    if view is None:
        raise TypeError(f"a {type(array).__name__} is not an array; cufc.to_device copies one")
    view._storage.note_lasting_view()
    return view
