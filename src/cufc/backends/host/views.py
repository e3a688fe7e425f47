"""Declares a view of fixed-size device data, and points it to the device's copy."""

from cufc.backends.host.spelling import deferred_shape, numbers
from cufc.ir import host, runtime
from cufc.ir.host import reference
from cufc.ir.types import Memory


def declarations(view: host.View) -> list[str]:
    type, rank = view.shadow.type, len(view.bounds)
    if view.as_pointer:
        attributes = "pointer, contiguous" if rank else "pointer"
        return [f"{type}, {attributes} :: {view.name}{deferred_shape(rank)}"]
    shape = f"({', '.join(f'{lower}_8:{upper}_8' for lower, upper in view.bounds)})" if rank else ""
    return [
        f"{type} :: {view.name}{shape}",
        f"integer(8) :: {view.name}_at",
        f"pointer ({view.name}_at, {view.name})",
    ]


def setup(view: host.View) -> list[str]:
    if not view.as_pointer:
        return [f"{view.name}_at = {_address(view)}"]
    address = reference(runtime.C_PTR, _address(view))
    if not view.bounds:
        return [f"call {reference(runtime.C_F_POINTER, address, view.name)}"]
    extents = numbers([f"{upper - lower + 1}_8" for lower, upper in view.bounds])
    lowers = ", ".join(f"{lower}_8:" for lower, _ in view.bounds)
    return [
        f"call {reference(runtime.C_F_POINTER, address, view.name, extents)}",
        f"{view.name}({lowers}) => {view.name}",
    ]


def description(view: host.View) -> list[str]:
    """The arguments that name it to the sanitizer."""
    bounds = [f"{n}_8" for lower, upper in view.bounds for n in (lower, upper - lower + 1, 0)]
    size, rank = f"cufc_storage_size({view.name}, 8)/8", f"{len(view.bounds)}_4"
    return [_address(view), size, rank, numbers(bounds or ["0"]), view.shadow.spelling]


def _address(view: host.View) -> str:
    shadow = view.shadow
    if shadow.has_procedures:
        start = f"cufc_loc({shadow.text})"
    else:
        start = reference(runtime.ADDRESS_OF, shadow)
    size, is_constant = f"cufc_sizeof({shadow.text})", shadow.memory is Memory.CONSTANT
    return reference(runtime.STATIC_ADDRESS, start, size, is_constant, view.initialized)
