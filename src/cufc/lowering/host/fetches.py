"""Reads a device scalar by a function, each time that gfortran evaluates the expression.

do while (left_d > 0)    →    do while (cufc_cast(cufc_fetch(address, 4, where), 0_4) > 0)
"""

from cufc.ir import host, runtime
from cufc.ir.types import HALF, Memory, Scalar, size_of
from cufc.lowering.host import storage
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute

ROUTINES = (runtime.FETCH, runtime.ADDRESS_OF, runtime.STATIC_ADDRESS)
_MOLDS = {
    "integer": "0_{0}",
    "real": "0.0_{0}",
    "complex": "(0.0_{0}, 0.0_{0})",
    "logical": ".false._{0}",
}


def can_fetch(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.Designator) and not expr.rank and expr.category in _MOLDS


def fetch(rewrite: Rewrite, place: typed.Designator) -> None:
    """`references` has been through `place`."""
    assert isinstance(place.type, Scalar)
    address = rewrite.function(runtime.ADDRESS_OF, rewrite.data(place))
    if rewrite.is_specification and storage.is_shadowed(place.root.variable):
        address = f"{address} + {_distance_to_device(rewrite, place.root)}"
    size, where = str(size_of(place.type)), host.where(rewrite.location)
    answer = rewrite.function(runtime.FETCH, address, size, where)
    rewrite.stand_in(place, f"cufc_cast({answer}, {mold_of(place.type)})")
    rewrite.note_fetch(place)


def mold_of(type: Scalar) -> str:
    return "cufc_half(0)" if type == HALF else _MOLDS[type.category].format(type.kind)


def _distance_to_device(rewrite: Rewrite, shadow: typed.VariableRef) -> str:
    """Among declarations there is no room for a view."""
    variable, data = shadow.variable, rewrite.data(shadow)
    start = rewrite.function(runtime.ADDRESS_OF, data)
    size = f"cufc_storage_size({data.text}, 8)/8"
    size += f"*cufc_size({data.text}, kind=8)" if shadow.rank else ""
    is_initialized = bool(variable.initial) or variable.has(Attribute.DATA)
    is_initialized |= getattr(variable.type, "needs_initializing", False)
    is_constant = variable.memory is Memory.CONSTANT
    copy = rewrite.function(runtime.STATIC_ADDRESS, start, size, is_constant, is_initialized)
    return f"({copy} - {start})"
