"""DLPack and the CUDA Array Interface, in both directions."""

import ctypes
import math
import sys
from ctypes import (
    POINTER,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
)
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from cufc.api import runtime
from cufc.api.storage import MEMORIES, Foreign, Storage
from cufc.api.streams import LEGACY, as_stream
from cufc.api.tensors import is_tensor

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_VERSION = (1, 0)
_IS_READ_ONLY, _IS_COPY = 1, 2
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


class Layout(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    dtype: np.dtype[Any]
    storage: Storage


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p), ("device_type", c_int32), ("device", c_int32), ("rank", c_int32),
        ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)), ("offset", c_uint64),
    )  # fmt: skip


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32), ("minor", c_uint32), ("owner", c_void_p), ("deleter", c_void_p),
        ("flags", c_uint64), ("tensor", _Tensor),
    )  # fmt: skip


@lru_cache
def strides_of(shape: tuple[int, ...], item_bytes: int, order: str) -> tuple[int, ...]:
    before = (shape[:axis] if order == "F" else shape[axis + 1 :] for axis in range(len(shape)))
    return tuple(item_bytes * math.prod(max(n, 1) for n in extents) for extents in before)


def layout_of(given: Any) -> Layout | None:
    """None if it is no array."""
    if isinstance(given, np.ndarray):
        if np.ma.isMaskedArray(given):
            raise TypeError("Fortran would not see the mask of a masked array; pass its .filled()")
        storage = Storage("host", given, given.flags.writeable)
        return Layout(given.ctypes.data, given.shape, given.strides, given.dtype, storage)
    if getattr(given, "is_conj", bool)() or getattr(given, "is_neg", bool)():
        raise ValueError("this tensor is a lazy view; pass its .resolve_conj().resolve_neg()")
    if not is_tensor(given) or given.requires_grad:
        return _exported_layout(given)
    tensor = given.detach()  # which keeps the memory, should set_ give the tensor another
    if layout := _exported_layout(tensor):
        layout.storage.tensor = tensor
    return layout


def _exported_layout(given: Any) -> Layout | None:
    if interface := getattr(given, "__cuda_array_interface__", None):
        return _from_interface(given, interface)
    return _from_dlpack(given) if hasattr(given, "__dlpack__") else None


def _require_gpu(number: int | None) -> None:
    if not runtime.state().is_gpu:
        raise ValueError("this array is on a GPU, but cufc's kernels run on the CPU")
    if number not in (None, -1) and number != runtime.current_gpu():
        raise ValueError(f"this array is on GPU {number}, but cufc uses {runtime.current_gpu()}")


def _from_interface(owner: Any, interface: dict[str, Any]) -> Layout:
    if interface.get("mask"):
        raise TypeError("Fortran would not see the mask of a masked array")
    place, stream = getattr(owner, "device", None), interface.get("stream")
    _require_gpu(getattr(place, "id", getattr(place, "index", None)))
    # PyTorch names no stream, though its work is in the current one.
    if is_tensor(owner):
        stream = sys.modules["torch"].cuda.current_stream(place)
    is_record = interface["typestr"][1] == "V" and "descr" in interface
    dtype = np.dtype(interface["typestr"])
    dtype = getattr(owner, "dtype", dtype) if is_record else dtype
    shape, (address, is_read_only) = tuple(interface["shape"]), interface["data"]
    strides = tuple(interface.get("strides") or strides_of(shape, dtype.itemsize, "C"))
    home = None if stream is None else as_stream(stream)
    slot = runtime.library().cufc_allocator_of(address)
    memory = MEMORIES[slot] if 0 < slot < len(MEMORIES) else "device"
    return Layout(address, shape, strides, dtype, Foreign(memory, owner, not is_read_only, home))


def _from_dlpack(owner: Any) -> Layout:
    kind, number = owner.__dlpack_device__()
    if kind not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise ValueError(f"cufc cannot use memory of DLPack's device type {kind}")
    # While the capsule lives unconsumed, its own destructor answers for the memory.
    if kind in (CPU, CUDA_HOST):
        capsule, tensor, is_writable = _exported_by(owner)
        storage = Storage("host", capsule, is_writable)
    else:
        _require_gpu(number)
        capsule, tensor, is_writable = _exported_by(owner, stream=LEGACY)
        storage = Foreign("device" if kind == CUDA else "managed", capsule, is_writable, None)
    letters = [letter for letter, code in TYPE_CODES.items() if code == tensor.code]
    if not letters or tensor.lanes != 1:
        raise TypeError(f"Fortran has no type for the elements of this {type(owner).__name__}")
    dtype = np.dtype(f"{letters[0]}{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.rank])
    strides = strides_of(shape, dtype.itemsize, "C")
    if tensor.strides:
        strides = tuple(dtype.itemsize * step for step in tensor.strides[: tensor.rank])
    return Layout((tensor.data or 0) + tensor.offset, shape, strides, dtype, storage)


def _exported_by(owner: Any, **options: int) -> tuple[object, _Tensor, bool]:
    """The capsule, its tensor, and whether that may be written."""
    try:
        capsule = owner.__dlpack__(max_version=_VERSION, **options)
    except TypeError:  # as the protocol asks, for producers from before DLPack 1.0
        capsule = owner.__dlpack__(**options)
    name = _capsule_name()(capsule)
    address = _capsule_pointer()(capsule, name)
    if name == b"dltensor":
        return capsule, _Tensor.from_address(address), True
    versioned = _VersionedTensor.from_address(address)
    if name != b"dltensor_versioned" or versioned.major != _VERSION[0]:
        raise ValueError(f"this {type(owner).__name__} gives no tensor of DLPack 1 or earlier")
    # What is written to a copy would be lost.
    return capsule, versioned.tensor, not versioned.flags & (_IS_READ_ONLY | _IS_COPY)


@cache
def _capsule_name() -> Any:
    return ctypes.PYFUNCTYPE(ctypes.c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))


@cache
def _capsule_pointer() -> Any:
    prototype = ctypes.PYFUNCTYPE(c_void_p, py_object, ctypes.c_char_p)
    return prototype(("PyCapsule_GetPointer", ctypes.pythonapi))


@cache
def _new_capsule() -> Any:
    prototype = ctypes.PYFUNCTYPE(py_object, POINTER(_Tensor), py_object, c_int32, c_int32)
    return prototype(("cufc_python_capsule", runtime.library()))


def capsule_of(layout: Layout, device: tuple[int, int], is_versioned: bool) -> object:
    dtype, rank = layout.dtype, len(layout.shape)
    if dtype.kind not in TYPE_CODES or any(step % dtype.itemsize for step in layout.strides):
        raise BufferError(f"DLPack cannot describe this array of {dtype}")
    if not (is_versioned or layout.storage.is_writable):
        raise BufferError("only DLPack 1.0 and later can describe a read-only array")
    steps = (stride // dtype.itemsize for stride in layout.strides)
    tensor = _Tensor(
        layout.address, *device, rank, TYPE_CODES[dtype.kind], 8 * dtype.itemsize, 1,
        (c_int64 * rank)(*layout.shape), (c_int64 * rank)(*steps), 0,
    )  # fmt: skip
    return _new_capsule()(tensor, layout.storage, is_versioned, not layout.storage.is_writable)


def interface_of(layout: Layout) -> dict[str, Any]:
    """What NumPy's array interface and CUDA's have in common."""
    return {
        "version": 3,
        "shape": layout.shape,
        "strides": layout.strides,
        "typestr": layout.dtype.str,
        "descr": layout.dtype.descr,
        "data": (layout.address, not layout.storage.is_writable),
    }
