"""Describes host data to the runtime, also where gfortran's own description is wrong."""

from dataclasses import replace
from functools import lru_cache

from cufc.ir import host, runtime
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.host_queries import is_polymorphic
from cufc.semantics.symbols import DerivedType, Type


def declare(rewrite: Rewrite, *stems: str) -> list[str]:
    names = [*map(rewrite.unit.new_name, stems)]
    rewrite.block.declarations.append(f"type(cufc_descriptor) :: {', '.join(names)}")
    return names


def describe(rewrite: Rewrite, descriptor: str, place: typed.Designator) -> None:
    """`references` has been through `place`."""
    if isinstance(place, typed.Indexed) and _has_unreliable_sections(rewrite, place):
        _capture(rewrite, descriptor, place.base, has_bounds=True)
        rewrite.call(runtime.TAKE_SECTION, descriptor, _triplets(rewrite, place))
    else:
        _capture(rewrite, descriptor, place)


def describe_start(rewrite: Rewrite, descriptor: str, object: typed.Designator) -> None:
    """Only its address is of use."""
    _call_runtime(rewrite, descriptor, _operand(rewrite, object), None)


def may_be_scattered(rewrite: Rewrite, place: typed.Expr) -> bool:
    """Whether it may be an array of parts of objects, as any pointer may."""
    if not (isinstance(place, typed.Designator) and place.rank):
        return False
    array = typed.unindexed(place).whole
    if isinstance(array, typed.AssociateName):
        return may_be_scattered(rewrite, array.selector)
    is_pointer = array is not None and array.has(Attribute.POINTER)
    return rewrite.is_scattered(place) or is_pointer


def _may_be_packed(place: typed.Designator) -> bool:
    """After `box%p => points%x`, gfortran passes a copy of any array in `box`, except to C."""
    is_component = any(isinstance(part, typed.ComponentRef) for part in place.parts())
    return is_component and place.rank > 0 and _leads_to_array_pointer(place.root.type)


def needs_mending(rewrite: Rewrite, place: typed.Designator) -> bool:
    """Whether the capture of this whole array may have a wrong start or wrong strides."""
    if place.whole is None or is_polymorphic(place):
        return False
    if may_be_scattered(rewrite, place):
        return rewrite.data(place).has_procedures
    return _may_be_packed(place)


def mend(rewrite: Rewrite, descriptor: str, place: typed.Designator) -> None:
    """Follows its capture."""
    if needs_mending(rewrite, place):
        data, is_contiguous = rewrite.data(place), not may_be_scattered(rewrite, place)
        with rewrite.when(f"cufc_size({data.text}, kind=8) > 0"):
            rewrite.call(runtime.MEND_SPACING, descriptor, *host.ends_of(data), is_contiguous)


def first_element(rewrite: Rewrite, place: typed.Designator) -> str:
    """Of the whole array, if `place` is a part of one."""
    whole = typed.unindexed(place)
    text = rewrite.text(whole.syntax)
    bounds = ", ".join(f"cufc_lbound({text}, {axis + 1}, 8)" for axis in range(whole.rank))
    return f"{text}({bounds})" if bounds else text


def _has_unreliable_sections(rewrite: Rewrite, section: typed.Indexed) -> bool:
    """gfortran starts these at a wrong address: `p(2:)` after `p => points%x`, or `names(2:)`."""
    array = section.base.whole
    if not (array and section.rank) or array.is_assumed_size or typed.has_vector_subscript(section):
        return False
    has_deferred_length = section.category == "character" and bool(array.holder)
    has_parts = may_be_scattered(rewrite, section.base) or _may_be_packed(section.base)
    return has_deferred_length or (has_parts and not is_polymorphic(section))


@lru_cache(maxsize=256)
def _leads_to_array_pointer(type: Type | None) -> bool:
    components = type.reachable_components() if isinstance(type, DerivedType) else ()
    return any(each.rank and each.has(Attribute.POINTER) for each in components)


def _triplets(rewrite: Rewrite, section: typed.Indexed) -> str:
    array, numbers = rewrite.text(section.base.syntax), []
    for axis, subscript in enumerate(section.subscripts, 1):
        lowest = f"cufc_lbound({array}, {axis}, 8)"
        defaults = lowest, f"{lowest} + cufc_size({array}, {axis}, 8) - 1", "1"
        given: list[typed.Expr | None] = [subscript, subscript, None]
        if isinstance(subscript, typed.Triplet):
            given = [subscript.lower, subscript.upper, subscript.stride]
        for each, default in zip(given, defaults, strict=True):
            numbers.append(rewrite.text(each.syntax) if each else default)
    return f"[integer(8) :: {', '.join(numbers)}]"


def _capture(
    rewrite: Rewrite, descriptor: str, place: typed.Designator, has_bounds: bool = False
) -> None:
    data = _operand(rewrite, place)
    if place.whole and place.whole.is_assumed_size:  # its first element stands for it
        data = replace(data, text=first_element(rewrite, place), rank=0)
    lower = f"cufc_lbound({data.text}, kind=8)" if has_bounds else None
    _call_runtime(rewrite, descriptor, data, lower)
    mend(rewrite, descriptor, place)
    if is_polymorphic(place):  # gfortran describes it by its declared type
        bits = f"cufc_storage_size({first_element(rewrite, place)}, 8)"
        rewrite.call(runtime.SET_ELEMENT_BYTES, descriptor, f"{bits}/8")


def _operand(rewrite: Rewrite, place: typed.Designator) -> host.Data:
    data = rewrite.data(place)
    if may_be_scattered(rewrite, place) or _may_be_packed(place):
        data = replace(data, spacing=host.Spacing.PARTS)
    return replace(data, has_procedures=True) if is_polymorphic(place) else data


def _call_runtime(rewrite: Rewrite, descriptor: str, data: host.Data, lower: str | None) -> None:
    """gfortran packs parts, except for C. After `a = reshape(...)` it gives C wrong strides."""
    if data.has_procedures:
        rewrite.call(runtime.CAPTURE.for_objects, descriptor, data, lower)
    elif data.spacing is host.Spacing.ELEMENTS and data.rank:
        rewrite.call(runtime.DESCRIBE, descriptor, data, lower)
    else:
        rewrite.call(runtime.CAPTURE, descriptor, data, lower)
