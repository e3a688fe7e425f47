"""Arrays in any of CUDA Fortran's memories."""

import math
import operator
import struct
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cufc.api import exchange, reshaping, runtime
from cufc.api.conversion import converted, has_strings
from cufc.api.exchange import Layout, strides_of
from cufc.api.storage import (
    MEMORIES,
    MOST_DIMENSIONS,
    Owned,
    Storage,
    after_use,
    before_use,
    c_descriptor,
)
from cufc.api.streams import DEFAULT, LEGACY, Stream, as_stream

_DLPACK_DEVICES = {
    "pinned": exchange.CPU, "host": exchange.CPU, "device": exchange.CUDA,
    "managed": exchange.CUDA, "unified": exchange.CUDA,
}  # fmt: skip
_ON_GPU = [*map(np.dtype, ("?", "i1", "i2", "i4", "i8", "f4", "f8", "c8", "c16"))]  # for astype
_CONVERSION = struct.Struct("PPqii")


class Descriptor(NamedTuple):
    """An array as the runtime sees it: the cufc_descriptor of cufc.h."""

    base: int
    element_bytes: int
    allocator: int
    dimensions: tuple[tuple[int, int, int], ...]  # lower bound, extent, and stride in bytes


class Array:
    """An array in device, managed, unified or pinned memory. `a[i, j]` is `a(i+1, j+1)`.

    Slices are views. Assignment to one is a transfer by the runtime, as it is in Fortran.
    """

    __slots__ = ("_layout", "_passed", "_storage")
    __array_ufunc__ = None  # `a += b` would make `a` a NumPy array, and leave this one as it was

    def __init__(self, layout: Layout) -> None:
        if len(layout.shape) > MOST_DIMENSIONS or layout.dtype.hasobject:
            raise TypeError(f"Fortran has no array of {layout.dtype} and rank {len(layout.shape)}")
        self._layout, self._storage = layout, layout.storage
        self._passed: dict[object, tuple[int, object]] = {}  # for each dummy that has taken it

    def __repr__(self) -> str:
        return f"<cufc.Array {self.shape} of {self.dtype} in {self.memory} memory>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        raise TypeError("a cufc.Array has no truth value; call to_host()")

    def __eq__(self, other: object) -> bool:
        raise TypeError("a cufc.Array cannot be compared; call to_host()")

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        """Copying and pickling take the values, not the address."""
        return _restored, (self.to_host(), self.memory)

    @property
    def address(self) -> int:
        return self._layout.address

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self._layout.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout.dtype

    @property
    def memory(self) -> str:
        return self._storage.memory

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def allocator(self) -> int:
        """The slot of the allocator registry that gave its memory, or 0."""
        return int(runtime.library().cufc_allocator_of(self.address))

    @property
    def descriptor(self) -> Descriptor:
        dimensions = tuple((1, *each) for each in zip(self.shape, self.strides, strict=True))
        return Descriptor(self.address, self.dtype.itemsize, self.allocator, dimensions)

    def is_contiguous(self, order: str = "F") -> bool:
        packed = strides_of(self.shape, self.dtype.itemsize, order)
        axes = zip(self.shape, self.strides, packed, strict=True)
        return not self.size or all(n == 1 or stride == dense for n, stride, dense in axes)

    @property
    def T(self) -> "Array":
        """A view with the axes reversed."""
        return self._view(self.address, self.shape[::-1], self.strides[::-1])

    def ravel(self) -> "Array":
        """A view of rank 1, in Fortran's element order."""
        if not self.is_contiguous():
            raise ValueError("only an array that is contiguous in Fortran order has such a view")
        return self._view(self.address, (self.size,), (self.dtype.itemsize,))

    def reshape(self, *shape: Any, order: str | None = None, copy: bool | None = None) -> "Array":
        """As Fortran's RESHAPE: the first index varies fastest. NumPy's default is `order="C"`.

        It is a view if the strides allow, and else a copy. `copy` can insist on either.
        An array that lies in C's order, as other libraries' do, needs `order` if that matters.
        """
        given = shape[0] if len(shape) == 1 and np.iterable(shape[0]) else shape
        extents = reshaping.completed(given, self.size)
        if order == "C":
            return self.T.reshape(extents[::-1], order="F", copy=copy).T
        if order is not None:
            _check_order(order)
        elif self.size and reshaping.may_mean_c_order(self.shape, self.strides, extents):
            raise ValueError(
                'this array lies in C\'s order, so reshape needs order="C" for the result of '
                'NumPy, or order="F" for that of Fortran'
            )
        source = self.copy() if copy else self
        strides: Any = strides_of(extents, self.dtype.itemsize, "F")
        if not source.is_contiguous():
            strides = reshaping.strides_of_view(self.shape, self.strides, extents)
        if strides is not None:
            return source._view(source.address, extents, strides)
        if copy is False:
            raise ValueError(f"this array needs a copy to take the shape {extents}")
        return self.copy().reshape(extents, order="F")

    def copy(self, order: str = "F", *, stream: object = None) -> "Array":
        """In the same kind of memory, with the same indices. `order` is how it lies there."""
        result = self._alike(self.dtype, order)
        transfer(result, self, stream)
        return result

    def astype(self, dtype: DTypeLike, order: str = "F", *, copy: bool = True) -> "Array":
        """A copy that is converted as NumPy would. Without `copy`, itself if it needs none."""
        dtype = np.dtype(dtype)
        _check_order(order)
        if dtype == self.dtype:
            return self.copy(order) if copy or not self.is_contiguous(order) else self
        is_on_gpu = self.memory != "host" and runtime.state().is_gpu
        if is_on_gpu and self.dtype in _ON_GPU and dtype in _ON_GPU:
            np.zeros(1, self.dtype).astype(dtype)  # for its warning about imaginary parts
            return _converted_on_gpu(self, dtype, order)
        values = (np.asarray(self) if self._host_reaches() else self.to_host()).astype(dtype)
        result = self._alike(values.dtype, order)
        result.assign(values)
        return result

    def _alike(self, dtype: np.dtype[Any], order: Any) -> "Array":
        if self.memory != "host":
            return allocated(self.shape, dtype, self.memory, order, None)
        _check_order(order)
        host = view_of(np.empty(self.shape, dtype, order))
        assert host is not None
        return host

    def _view(self, address: int, shape: Any, strides: Any, dtype: Any = None) -> "Array":
        dtype = self.dtype if dtype is None else dtype
        return Array(Layout(address, tuple(shape), tuple(strides), dtype, self._storage))

    def _select(self, key: Any) -> "Array":
        for part in key if isinstance(key, tuple) else (key,):
            if isinstance(part, bool) or not isinstance(part, _INDEX_TYPES):
                raise TypeError(f"an index must be an integer, a slice or a field, not {part!r}")
        # NumPy works out the view, and never touches the memory.
        whole = self._unread()
        parts = key if isinstance(key, tuple) else (key,)
        part = whole[key] if isinstance(key, str) else whole[(*parts, *[...] * (... not in parts))]
        return self._view(part.ctypes.data, part.shape, part.strides, part.dtype)

    def _unread(self) -> NDArray[Any]:
        interface, is_read_only = exchange.interface_of(self._layout), not self._storage.is_writable
        interface |= {
            "typestr": f"|V{self.dtype.itemsize}",
            "data": (self.address or 1, is_read_only),
        }
        del interface["descr"]
        holder = SimpleNamespace(__array_interface__=interface, storage=self._storage)
        return np.asarray(holder).view(self.dtype)

    def __getitem__(self, key: Any) -> Any:
        """A view, or for one element its value."""
        part = self._select(key)
        is_view = part.ndim or key is ... or isinstance(key, str)
        return part if is_view else part._value()

    def _value(self) -> Any:
        """A record is read-only, since a change to this copy would be lost."""
        copy = self.to_host()
        copy.flags.writeable = False
        return copy[()]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._select(key).assign(value)

    def assign(self, value: Any, *, stream: object = None) -> None:
        """Copies in an array of the same shape, or fills it with a scalar."""
        self._copy_from(as_source(value, self.dtype), stream)

    def _copy_from(self, source: "Array", stream: object = None) -> None:
        """It has this dtype."""
        if not self._storage.is_writable:
            raise ValueError("this array is read-only")
        if source.ndim and source.shape != self.shape:
            raise ValueError(f"cannot assign an array of shape {source.shape} to {self.shape}")
        transfer(self, source, stream)

    def to_host(self, *, stream: object = None) -> NDArray[Any]:
        """A NumPy copy, in the same memory order."""
        is_c_order = self.is_contiguous("C") and not self.is_contiguous()
        copy = np.empty(self.shape, self.dtype, "C" if is_c_order else "F")
        host = view_of(copy)
        assert host is not None
        transfer(host, self, stream)
        return copy

    def _host_reaches(self) -> bool:
        return self.memory != "device" or not any(runtime.state())

    def _lend_to_host(self, is_lasting: bool) -> None:
        self._storage.wait()
        if is_lasting and self._storage.watch:
            self._storage.watch.pin()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if not self._host_reaches():
            error = ValueError if copy is False else TypeError
            raise error("NumPy cannot reach device memory; call to_host()")
        if copy is False and dtype is not None and np.dtype(dtype) != self.dtype:
            raise ValueError(f"an array of {self.dtype} needs a copy to become {np.dtype(dtype)}")
        self._lend_to_host(is_lasting=not copy)
        view = self._unread()
        return np.array(view, dtype) if copy else np.asarray(view, dtype)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.__dlpack_device__()[0] != exchange.CUDA:
            raise AttributeError("this array is not on a GPU")
        self._storage.join(DEFAULT)
        self._storage.note_export()
        DEFAULT.synchronize()  # PyTorch ignores the stream, and its own wait for no other
        return exchange.interface_of(self._layout) | {"stream": LEGACY}

    def __dlpack_device__(self) -> tuple[int, int]:
        kind = _DLPACK_DEVICES[self.memory] if runtime.state().is_gpu else exchange.CPU
        return kind, runtime.current_gpu() if kind == exchange.CUDA else 0

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__()
        if copy or tuple(dl_device or device) != device:
            raise BufferError("cufc exports an array only as it lies; call to_host() for a copy")
        if device[0] == exchange.CPU:
            if not self._host_reaches():
                raise BufferError("CUFC_GUARD keeps device memory from the host; call to_host()")
            self._lend_to_host(is_lasting=True)
        elif stream != -1:
            self._storage.join(as_stream(stream))
            self._storage.note_export()
        return exchange.capsule_of(self._layout, device, bool(max_version and max_version[0]))


_INDEX_TYPES = (int, np.integer, slice, str, type(...), type(None))


def view_of(given: Any) -> Array | None:
    """`given` where it lies, or None if it is no array."""
    if isinstance(given, Array):
        return given
    layout = exchange.layout_of(given)
    return Array(layout) if layout else None


def as_source(value: Any, dtype: np.dtype[Any]) -> Array:
    """`value` as an array of `dtype`: where it lies, or else converted on the host."""
    source = view_of(value)
    if source is not None and source.memory != "host" and source.dtype != dtype:
        raise TypeError(f"cannot assign {source.dtype} on the device to {dtype}")
    if source is None or source.dtype != dtype or (source.memory == "host" and has_strings(dtype)):
        if source is not None:
            source._storage.require_memory()
        source = view_of(converted(value if source is None else source._unread(), dtype))
    assert source is not None
    return source


def allocated(shape: Any, dtype: Any, memory: str, order: str, stream: Stream | None) -> Array:
    extents = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    dtype = np.dtype(dtype)
    size = math.prod(extents) * dtype.itemsize
    if memory not in MEMORIES[1:] or order not in ("F", "C"):
        raise ValueError(f"memory is one of {', '.join(MEMORIES[1:])}, and order is F or C")
    if min(extents, default=0) < 0 or size >= 1 << 63:
        raise ValueError(f"no array can have the shape {extents}")
    if stream and memory != "device":
        raise ValueError("only device memory can be allocated in a stream")
    if dtype.shape or not (dtype.isnative and dtype.itemsize):
        raise TypeError(f"Fortran has no type like {dtype}")
    storage = Owned(size, memory, stream)
    strides = strides_of(extents, dtype.itemsize, order)
    return Array(Layout(storage.address, extents, strides, dtype, storage))


def _check_order(order: str) -> None:
    if order not in ("F", "C"):
        raise ValueError(f"order is F or C, not {order!r}")


def _converted_on_gpu(source: Array, dtype: np.dtype[Any], order: str) -> Array:
    result = source._alike(dtype, order)
    if source.address % source.dtype.itemsize or not source.is_contiguous(order):
        source = source.copy(order)
    types = _ON_GPU.index(dtype), _ON_GPU.index(source.dtype)
    job = _CONVERSION.pack(result.address, source.address, source.size, *types)
    storages = [result._storage, source._storage]
    source._storage.join(DEFAULT)
    before_use(storages, DEFAULT)
    runtime.call("cufc_python_convert", job, DEFAULT.handle)
    after_use(storages, DEFAULT)
    return result


def _restored(values: NDArray[Any], memory: str) -> Array | None:
    """Users' pickles name this function, so it must keep its name, module and arguments."""
    source = view_of(values)
    if source is None or memory == "host":
        return source
    order = "F" if values.flags.f_contiguous else "C"
    array = allocated(values.shape, values.dtype, memory, order, None)
    array._copy_from(source)
    return array


def transfer(to: Array, source: Array, given_stream: object = None) -> None:
    """In the default stream, it follows all that cufc has queued on either array."""
    if not to.size:
        return
    stream = as_stream(given_stream)
    storages: list[Storage] = [to._storage, source._storage]
    for storage in storages if given_stream is None else ():
        storage.join(DEFAULT)
    # Changing the order of memory is far faster on the GPU than on the way to it.
    is_crossing = source.memory == "host" and to.memory != "host" and runtime.state().is_gpu
    if is_crossing and source.is_contiguous("C") and not source.is_contiguous():
        if not to.is_contiguous("C"):
            as_it_lies = allocated(source.shape, source.dtype, "device", "C", None)
            transfer(as_it_lies, source, stream)
            source = as_it_lies
    axes = sorted(range(to.ndim), key=lambda axis: abs(to.strides[axis]))
    sides = (
        c_descriptor(
            side.address, side.dtype.itemsize, 0,
            [(side.shape[axis], side.strides[axis]) for axis in axes if side.ndim],
        )
        for side in (to, source)
    )  # fmt: skip
    before_use(storages, stream)
    runtime.call("cufc_python_copy", *sides, stream.handle)
    after_use(storages, stream)
