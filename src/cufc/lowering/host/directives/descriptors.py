"""Describes host data to the runtime, also where gfortran's own description is wrong."""

from dataclasses import replace

from cufc.ir import host, runtime
from cufc.ir.descriptions import description_of
from cufc.ir.host import Describing
from cufc.ir.types import DESCRIPTOR_CODES, Scalar
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.semantics import device_aliases, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.packed_objects import lies_in_packed_object
from cufc.semantics.host_queries import is_polymorphic, may_call

_IS_ASSUMED_SIZE = "6"  # and so contiguous: the flags of cufc_mend_description


def declare(rewrite: Rewrite, *stems: str) -> list[str]:
    names = [*map(rewrite.unit.new_name, stems)]
    rewrite.block.declarations.append(f"type(cufc_descriptor) :: {', '.join(names)}")
    return names


def describe(rewrite: Rewrite, descriptor: str, place: typed.Designator) -> None:
    """`references` has been through `place`."""
    if isinstance(place, typed.Indexed) and _has_unreliable_sections(rewrite, place):
        _capture(rewrite, descriptor, place.base, has_bounds=True)
        rewrite.call(runtime.TAKE_SECTION, descriptor, triplets_of(rewrite, place))
    else:
        _capture(rewrite, descriptor, place)


def describe_whole(rewrite: Rewrite, descriptor: str, whole: typed.Designator) -> None:
    """With its bounds. An assumed-size array gets a last extent that no subscript exceeds."""
    data = _operand(rewrite, whole)
    lower = f"cufc_lbound({data.text}, kind=8)" if data.rank else None
    is_endless = whole.whole is not None and whole.whole.is_assumed_size
    data = replace(data, describing=Describing.FOR_C) if is_endless else data
    rewrite.emit(*description_of(data, descriptor, rewrite.location, lower))
    if is_endless:
        rewrite.call(runtime.MEND_DESCRIPTION, descriptor, _IS_ASSUMED_SIZE)


def describe_start(rewrite: Rewrite, descriptor: str, object: typed.Designator) -> None:
    """Only its address is of use."""
    rewrite.emit(*description_of(_operand(rewrite, object), descriptor, rewrite.location))


def name_mapped(rewrite: Rewrite, place: typed.Designator) -> None:
    """So that findings give elements with the program's own subscripts. It must exist."""
    array = typed.unindexed(place)
    whole = array.whole
    if not (rewrite.unit.sanitizes and whole and whole.rank) or may_call(array):
        return
    if isinstance(array, typed.ComponentRef) and array.base.rank:
        return
    if _may_be_packed(rewrite, array):  # gfortran would read it all, to pass a copy
        return
    if array.category != "character" and not (whole.is_assumed_size or is_polymorphic(array)):
        data = rewrite.data(array)
        lower = f"cufc_lbound({data.text}, kind=8)"
        if not data.has_procedures:
            rewrite.call(runtime.NAME_MAPPED, data, lower, array.syntax.text)


def declare_pointer(
    rewrite: Rewrite, name: str, like: typed.Designator, is_contiguous: bool
) -> host.Data:
    """With the type, the length and the rank of `like`."""
    type = declared = rewrite.spell(like.type)
    if isinstance(like.type, Scalar) and type.startswith("character(*"):
        bits, text = 8 * like.type.kind, rewrite.text(like.syntax)
        declared = type.replace("*", f"cufc_storage_size({text})/{bits}")
    attributes = "pointer, contiguous" if is_contiguous else "pointer"
    entity = name + deferred_shape(like.rank)
    rewrite.block.declarations.append(f"{declared}, {attributes} :: {entity}")
    return host.Data(name, like.memory, like.rank, type, host.Holder.POINTER)


def point_at(rewrite: Rewrite, pointer: host.Data, descriptor: str, like: typed.Expr) -> None:
    if pointer.rank:
        rewrite.call(runtime.POINT_AT, pointer, descriptor, str(DESCRIPTOR_CODES[like.category]))
    else:
        rewrite.call(runtime.START_AT, pointer, f"{descriptor}%base")


def describing(rewrite: Rewrite, place: typed.Designator) -> Describing:
    """The way that gives the right start and strides for it."""
    is_scattered = may_be_scattered(rewrite, place)
    if not (is_scattered or _may_be_packed(rewrite, place)):
        is_plain = place.rank and rewrite.data(place).spacing is host.Spacing.ELEMENTS
        return Describing.NATIVE if is_plain else Describing.FOR_C
    if place.whole is None or is_polymorphic(place):
        return Describing.FOR_C
    if is_scattered and not rewrite.data(place).has_procedures:
        return Describing.FOR_C
    is_dense = is_contiguous(place) and not is_scattered
    return Describing.MEASURED if is_dense else Describing.MEASURED_WITH_GAPS


def is_contiguous(array: typed.Expr) -> bool:
    """Whether it is a whole array that its declaration shows to be."""
    whole = array.whole if isinstance(array, typed.Designator) else None
    if isinstance(whole, typed.AssociateName):
        return is_contiguous(whole.selector)
    return whole is not None and device_aliases.is_contiguous(whole)


def may_be_scattered(rewrite: Rewrite, place: typed.Expr) -> bool:
    """Whether it may be an array of parts of objects, as any pointer may."""
    if not (isinstance(place, typed.Designator) and place.rank):
        return False
    array = typed.unindexed(place).whole
    if isinstance(array, typed.AssociateName):
        return may_be_scattered(rewrite, array.selector)
    is_pointer = array is not None and array.has(Attribute.POINTER)
    return rewrite.is_scattered(place) or is_pointer


def _may_be_packed(rewrite: Rewrite, place: typed.Designator) -> bool:
    """As `packed_objects.py` explains."""
    return place.rank > 0 and lies_in_packed_object(place, rewrite.scope)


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
    has_parts = may_be_scattered(rewrite, section.base) or _may_be_packed(rewrite, section.base)
    return has_deferred_length or (has_parts and not is_polymorphic(section))


def triplets_of(rewrite: Rewrite, section: typed.Indexed) -> str:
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
        data = replace(data, describing=Describing.FOR_C)
    lower = f"cufc_lbound({data.text}, kind=8)" if has_bounds else None
    rewrite.emit(*description_of(data, descriptor, rewrite.location, lower))
    if is_polymorphic(place):  # gfortran describes it by its declared type
        bits = f"cufc_storage_size({first_element(rewrite, place)}, 8)"
        rewrite.call(runtime.SET_ELEMENT_BYTES, descriptor, f"{bits}/8")


def _operand(rewrite: Rewrite, place: typed.Designator) -> host.Data:
    data = replace(rewrite.data(place), describing=describing(rewrite, place))
    return replace(data, has_procedures=True) if is_polymorphic(place) else data
