# cufc wrote this stub from Fortran. Fortran tells apart some procedures that Python's types cannot.
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, misc"
# ruff: noqa
import builtins as _builtins
import typing as _t

import numpy as _np
import numpy.typing as _npt

import cufc as _cufc

_P = _t.ParamSpec("_P")
_T = _t.TypeVar("_T")

class _WithDLPack(_t.Protocol):
    def __dlpack_device__(self) -> _t.Any: ...

class _WithCudaInterface(_t.Protocol):
    @_builtins.property
    def __cuda_array_interface__(self) -> _t.Any: ...

_Array: _t.TypeAlias = _WithDLPack | _WithCudaInterface
_Bool: _t.TypeAlias = _builtins.bool | _np.bool_
_Int: _t.TypeAlias = _builtins.int | _np.integer[_t.Any]
_Float: _t.TypeAlias = _builtins.float | _np.floating[_t.Any] | _np.integer[_t.Any]
_Complex: _t.TypeAlias = _builtins.complex | _np.number[_t.Any]
_Record: _t.TypeAlias = (
    _builtins.tuple[_t.Any, ...] | _builtins.dict[_builtins.str, _t.Any] | _np.void
)

class _Kernel(_t.Protocol[_P]):
    def __getitem__(self, launch: _builtins.tuple[_t.Any, ...], /) -> _t.Callable[_P, None]: ...
    def forall(self, shape: _t.Any, *, stream: _t.Any = None) -> _t.Callable[_P, None]: ...

def _kernel(arguments: _t.Callable[_P, None]) -> _Kernel[_P]: ...
def _module_kernel(arguments: _t.Callable[_t.Concatenate[_t.Any, _P], None]) -> _Kernel[_P]: ...

class _Objects(_t.Protocol[_T]):
    @_builtins.property
    def shape(self) -> _builtins.tuple[_builtins.int, ...]: ...
    @_builtins.property
    def size(self) -> _builtins.int: ...
    def __len__(self) -> _builtins.int: ...
    def __iter__(self) -> _t.Iterator[_T | _t.Any]: ...
    def __getitem__(self, key: _t.Any, /) -> _T | _t.Any: ...
    def __setitem__(self, key: _t.Any, value: _t.Any, /) -> None: ...
    def tolist(self) -> _builtins.list[_T]: ...
