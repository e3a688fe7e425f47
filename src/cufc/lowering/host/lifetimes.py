"""The start and the end of CUDA data: its shape, default value, memory and release."""

from dataclasses import replace
from typing import TypeGuard

from cufc.ir import host, runtime
from cufc.ir.host import Direction
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host.rewrite import Rewrite, colons
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Type


def initialize(rewrite: Rewrite, data: host.Data, type: Type | None) -> None:
    """Default initialisation of memory that the runtime allocated."""
    if isinstance(type, DerivedType) and type.needs_initializing:
        name = rewrite.unit.new_name("default")
        saved = "" if rewrite.is_pure else ", save"  # so that it is not finalized
        rewrite.block.declarations.append(f"{rewrite.spell(type)}{saved} :: {name}")
        default = host.Data(name, has_procedures=data.has_procedures, spelling="default")
        filled = replace(data, memory=Memory.MANAGED) if data.memory is Memory.PINNED else data
        rewrite.emit(host.DataTransfer(rewrite.location, filled, default, Direction.HOST_DEVICE))
        if data.memory.host_reaches:
            rewrite.call(runtime.WAIT)


def point_to_new(rewrite: Rewrite, name: str, type: DerivedType) -> None:
    """Gives a pointer an object with default values. FREE_BYTES ends it without finalizing it."""
    pointer = host.Data(name, type=rewrite.spell(type), holder=host.Holder.POINTER)
    rewrite.call(runtime.ALLOCATE_BYTES, pointer, f"cufc_storage_size({name}, 8)/8")
    rewrite.call(runtime.SET_DEFAULTS, pointer)


def _is_initialized_wrongly(type: Type | None) -> TypeGuard[DerivedType]:
    """In ALLOCATE, gfortran 12 stores blanks through an unallocated string of fixed length."""
    return isinstance(type, DerivedType) and any(
        each.holder is Attribute.ALLOCATABLE and not each.rank
        for each in type.nested_components()
        if isinstance(each.type, Scalar) and each.type.length is not None
    )


def allocate_on_host(rewrite: Rewrite, allocation: host.HostAllocation, type: Type | None) -> None:
    """For an ALLOCATE that gives objects of `type` their default values."""
    if not _is_initialized_wrongly(type):
        rewrite.emit(allocation)
        return
    default = rewrite.unit.new_name("default")
    rewrite.block.declarations.append(f"{rewrite.spell(type)}, pointer :: {default}")
    point_to_new(rewrite, default, type)
    rewrite.emit(replace(allocation, options=allocation.options | {"source": default}))
    rewrite.call(runtime.FREE_BYTES, host.Data(default))


def deallocation(
    rewrite: Rewrite, data: host.Data, type: Type | None, stat: str = "", errmsg: str = ""
) -> host.Deallocate:
    return host.Deallocate(rewrite.location, released(rewrite, data, type), stat, errmsg)


def release_before_move(rewrite: Rewrite, destination: typed.Expr) -> None:
    release = deallocation(rewrite, rewrite.data(destination), destination.type)
    if release.data.hides_elements:
        with rewrite.when(release.data.presence):
            rewrite.emit(release)


def released(rewrite: Rewrite, data: host.Data, type: Type | None) -> host.Data:
    """Marks device data whose elements gfortran would visit while deallocating."""
    if not data.memory.host_reaches and isinstance(type, DerivedType) and type.needs_destroying:
        return replace(data, type=rewrite.spell(type), hides_elements=True)
    return data


def all_of(data: host.Data) -> str:
    """The left side of an assignment that cannot reallocate."""
    return f"{data.text}({colons(data.rank)})" if data.rank > 0 else data.text


def shaped_like(name: str, mold: host.Data) -> str:
    """An object for ALLOCATE. gfortran 12 refuses MOLD= for some types with default values."""
    bounds = []
    for axis in range(1, mold.rank + 1):
        lower = f"cufc_lbound({mold.bounds_of}, {axis}, 8)" if mold.bounds_of else "1"
        bounds.append(f"{lower}:{lower} + cufc_size({mold.text}, {axis}, 8) - 1")
    return f"{name}({', '.join(bounds)})" if bounds else name


def migrate(rewrite: Rewrite, allocatable: typed.Expr) -> None:
    rewrite.emit(host.Migrate(rewrite.location, rewrite.data(allocatable, spelled=True)))
