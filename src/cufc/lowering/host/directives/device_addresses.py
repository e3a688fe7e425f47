"""Points a pointer to the device's copy of host data, with the bounds and strides of that data."""

from cufc.ir import host, runtime
from cufc.ir.types import DESCRIPTOR_CODES, Memory, Scalar
from cufc.lowering.host.directives import descriptors
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.semantics.attributes import Attribute
from cufc.semantics.device_aliases import DeviceAlias

# As in runtime/directives/device_addresses.cpp.
_MAY_BE_ABSENT, _IS_CONTIGUOUS, _IS_ASSUMED_SIZE = 1, 2, 4


def point(
    rewrite: Rewrite, alias: DeviceAlias, name: str, condition: str = "", if_present: bool = False
) -> None:
    """Declares `name`. `references` has been through the data, whose text is safe to repeat.

    Unless `condition` holds, it gets the address that the variable has already.
    """
    pointer = _declare(rewrite, alias, name)
    original, sought = rewrite.data(alias.original), rewrite.data(alias.sought)
    whole, part = descriptors.declare(rewrite, "whole", "part")
    rewrite.emit(host.Nullify(rewrite.location, pointer))
    with rewrite.when(*guards_of(rewrite, alias.original)):
        capture = runtime.CAPTURE.for_objects if original.has_procedures else runtime.CAPTURE
        lower = f"cufc_lbound({original.text}, kind=8)" if original.rank else None
        rewrite.call(capture, whole, original, lower)
        descriptors.mend(rewrite, whole, alias.original)
        flags = _flags_of(alias)
        rewrite.call(runtime.MEND_DESCRIPTION, whole, str(flags))
        with rewrite.when(*filter(None, [condition])):
            if alias.sought is not alias.original:
                descriptors.describe(rewrite, part, alias.sought)
            rewrite.call(
                runtime.FIND_ON_DEVICE, whole, str(flags + _MAY_BE_ABSENT * if_present),
                sought.spelling, host.where(rewrite.location),
                None if alias.sought is alias.original else part,
            )  # fmt: skip
        if pointer.rank:
            code = DESCRIPTOR_CODES[alias.original.category]
            rewrite.call(runtime.POINT_AT, pointer, whole, str(code))
        else:
            rewrite.call(runtime.START_AT, pointer, f"{whole}%base")
    if condition and alias.outer:
        with rewrite.when(f".not. {condition}"):
            rewrite.emit(host.Assign(rewrite.location, name, alias.outer.pointer, is_pointer=True))


def _declare(rewrite: Rewrite, alias: DeviceAlias, name: str) -> host.Data:
    type = declared = rewrite.spell(alias.type)
    if isinstance(alias.type, Scalar) and type.startswith("character(*"):
        bits, text = 8 * alias.type.kind, rewrite.text(alias.original.syntax)
        declared = type.replace("*", f"cufc_storage_size({text})/{bits}")
    attributes = "pointer, contiguous" if alias.has(Attribute.CONTIGUOUS) else "pointer"
    rewrite.block.declarations.append(
        f"{declared}, {attributes} :: {name}{deferred_shape(alias.rank)}"
    )
    return host.Data(name, Memory.DEVICE, alias.rank, type, host.Holder.POINTER)


def _flags_of(alias: DeviceAlias) -> int:
    whole = alias.original.whole
    assert whole
    return (
        _IS_CONTIGUOUS * alias.has(Attribute.CONTIGUOUS) + _IS_ASSUMED_SIZE * whole.is_assumed_size
    )
