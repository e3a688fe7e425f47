"""Host data that stands for its copy on the device.

That is so throughout a construct such as `host_data`, and for an array that is given to a device
dummy. The checked expression names a device pointer instead, for which lowering finds the target.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.equality import key_of
from cufc.semantics.symbols import Scope, Variable


@dataclass(eq=False, kw_only=True, repr=False)
class DeviceAlias(Variable):
    original: typed.Designator  # a whole variable or component
    sought: typed.Designator  # the part of it that must be mapped
    pointer: str = ""  # its name in generated code. An argument's has none until it is lowered
    outer: "DeviceAlias | None" = None  # what an enclosing construct made of the same data


def aliases_in(scope: Scope) -> dict[Hashable, DeviceAlias]:
    """By the key of each original."""
    inner: Scope | None = scope
    while inner and not inner.aliases:
        inner = inner.parent
    return inner.aliases if inner else {}


def alias_in(expr: typed.Expr) -> DeviceAlias | None:
    """The one of which `expr` names a part, or all."""
    root = expr.root.variable if isinstance(expr, typed.Designator) else None
    return root if isinstance(root, DeviceAlias) else None


def new_alias(place: typed.Designator, scope: Scope) -> DeviceAlias:
    original = place.base if isinstance(place, typed.Indexed | typed.Substring) else place
    if problem := _obstacle(original):
        message = f"cufc cannot give the device address of '{place.syntax.text}', {problem}"
        help = "point a pointer of a known type and rank to it, and name that"
        raise SourceError(place.location, message, help)
    assert original.whole
    alias = DeviceAlias(
        original.whole.name, scope, place.location, original.type, Memory.DEVICE,
        {Attribute.POINTER, Attribute.TYPED}, original.rank, original=original, sought=place,
    )  # fmt: skip
    alias.outer = aliases_in(scope).get(key_of(original))
    if original.rank and is_contiguous(original.whole):
        alias.attributes.add(Attribute.CONTIGUOUS)
    return alias


def is_contiguous(array: Variable) -> bool:
    is_free = array.is_assumed_shape or array.has(Attribute.POINTER, Attribute.ASSOCIATE)
    return array.has(Attribute.CONTIGUOUS) or not is_free


def reference(alias: DeviceAlias, original: typed.Expr) -> typed.VariableRef:
    return typed.VariableRef(original.syntax, alias.type, alias.rank, Memory.DEVICE, alias)


def on_device(actual: typed.Expr, scope: Scope) -> typed.Expr | None:
    """The device's copy of a host array, or of a part of one, in a file that may map data."""
    if not (isinstance(actual, typed.Designator) and actual.memory is Memory.HOST):
        return None
    array = typed.unindexed(actual)
    if not array.rank or _obstacle(array) or typed.has_vector_subscript(actual):
        return None
    whole = reference(new_alias(actual, scope), array)
    if isinstance(actual, typed.Indexed):
        return replace(actual, base=whole, memory=Memory.DEVICE)
    return whole


def _obstacle(original: typed.Designator) -> str:
    whole = original.whole
    if whole is None:
        return "whose parts lie scattered"
    if whole.has(Attribute.POLYMORPHIC) or original.type is None or original.rank < 0:
        return "whose type or rank may vary"
    return "which is a constant" if original.root.variable.has(Attribute.PARAMETER) else ""
