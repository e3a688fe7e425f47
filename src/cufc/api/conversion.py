"""Turns Python's values into an array's type, and refuses to lose more than precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ADDRESSES = ("address",), ("cptr",)  # the fields of c_ptr and c_funptr, and of c_devptr


def converted(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Records come as tuples, dicts, or arrays with the same fields. Strings get blanks."""
    if dtype.names:
        return _records(value, dtype)
    given = np.asarray(value)
    if dtype.kind == "S" and given.dtype.kind in "SU":
        return _strings(given, dtype)
    is_lossless = dtype.kind != "S" and np.can_cast(given.dtype, dtype, "same_kind")
    if given.size and not (is_lossless or {given.dtype.kind, dtype.kind} == {"i", "u"}):
        raise TypeError(f"cannot assign {given.dtype} to {dtype}; convert it first")
    result = given.astype(dtype)
    if dtype.kind in "iu" and not np.array_equal(result, given):
        raise ValueError(f"a value is too large for {dtype}")
    return result


def has_strings(dtype: np.dtype[Any]) -> bool:
    """That NumPy pads with zeros, and Fortran with blanks. Single characters have no padding."""
    if dtype.names:
        return any(has_strings(dtype[name].base) for name in dtype.names)
    return dtype.kind == "S" and dtype.itemsize > 1


def lacks_blanks(values: NDArray[Any]) -> bool:
    """Whether one of its strings ends in NumPy's padding."""
    if values.dtype.names:
        return any(lacks_blanks(values[name]) for name in values.dtype.names)
    return has_strings(values.dtype) and bool((np.char.str_len(values) < values.itemsize).any())


def fill_blanks(values: NDArray[Any]) -> None:
    """In place of NumPy's padding."""
    for name in values.dtype.names or ():
        fill_blanks(values[name])
    if not values.dtype.names and lacks_blanks(values):
        values[...] = np.char.ljust(values, values.itemsize)


class PaddedView(np.ndarray[Any, Any]):
    """A view of Fortran's strings, or of records with strings, that keeps them padded."""

    def __setitem__(self, key: Any, value: Any) -> None:
        dtype = self.dtype[key].base if isinstance(key, str) else self.dtype
        super().__setitem__(key, converted(value, dtype) if has_strings(dtype) else value)


def _strings(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if given.dtype == dtype and dtype.itemsize == 1:  # C's strings are such arrays
        return given
    encoded = [text if isinstance(text, bytes) else text.encode() for text in given.flat]
    if any(len(text) > dtype.itemsize for text in encoded):
        raise ValueError(f"a string is longer than {dtype.itemsize} bytes")
    return np.array([text.ljust(dtype.itemsize) for text in encoded], dtype).reshape(given.shape)


def _records(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    names = dtype.names or ()
    if hasattr(type(value), "_as_record"):  # an object
        value = value._as_record()
    if isinstance(value, int | np.integer) and names in _ADDRESSES:
        value = (value,)
    if isinstance(value, dict) and set(value) == set(names):
        value = tuple(value[name] for name in names)
    if isinstance(value, tuple) and len(value) == len(names):
        record = np.zeros((), dtype)
        for name, item in zip(names, value, strict=True):
            record[name] = converted(item, dtype[name].base)
        return record
    if isinstance(value, list):
        return np.array([_records(item, dtype) for item in value], dtype)
    if getattr(getattr(value, "dtype", None), "names", None) != names:
        raise TypeError(f"cannot assign {value!r} to a record of ({', '.join(names)})")
    records = np.zeros(value.shape, dtype)
    for name in names:
        records[name] = converted(value[name], dtype[name].base)
    return records
