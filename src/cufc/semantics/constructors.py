"""Array and structure constructors, with their values when they are constant."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cufc.limits import CONSTANT_ELEMENTS
from cufc.semantics import constants, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.intrinsic_calls import Actual, promoted
from cufc.semantics.symbols import Bounds, DerivedType, Scope, ScopeKind, Type, Variable
from cufc.semantics.typed import unknown
from cufc.semantics.values import NOT_CONSTANT, ArrayValue, Value, items_of, vector
from cufc.syntax import tree

_LONGEST_FOLDED_LOOP = 100_000
_MOST_FOLDED_WORDS = 8_000_000  # that a nest of loops may evaluate, over all its trips
_WORDS_PER_TRIP = 10  # what a trip costs besides


def array(syntax: tree.ArrayConstructor, type: Type | None, items: list[typed.Expr]) -> typed.Expr:
    """`type` is the one that the constructor states, if any."""
    if items and not syntax.type:
        type = items[0].type
        for item in items[1:]:
            type = promoted(type, item.type) or type
    node = typed.ArrayConstructor(syntax, type, 1, items)
    with suppress(*NOT_CONSTANT):
        joined = _joined(items, type)
        node.value = joined if type else None
    return node


def implied_do(
    syntax: tree.ImpliedDo,
    scope: Scope,
    checker_for: Callable[[Scope], Callable[[tree.Expr], typed.Expr]],
) -> typed.Expr:
    control = syntax.control
    inner = Scope(ScopeKind.IMPLIED_DO, "", scope, scope.procedure)
    outside, inside = checker_for(scope), checker_for(inner)
    limits = [outside(limit) for limit in (control.start, control.stop, control.step) if limit]
    name = control.variable
    index = inner.symbols[name.name] = Variable(name.name, inner, name.location, outside(name).type)
    items = [inside(item) for item in syntax.items]
    node = typed.ImpliedDo(syntax, items[0].type if items else None, 1, index, limits, items)
    index.attributes.add(Attribute.PARAMETER)
    nest = [each for each in inner.enclosing() if each.kind == ScopeKind.IMPLIED_DO][-1]
    with suppress(*NOT_CONSTANT):
        steps = constants.loop_range(*(limit.value for limit in limits))  # type: ignore[arg-type]
        if len(steps) <= _LONGEST_FOLDED_LOOP:
            found: list[Value] = []
            for index.value in steps:
                nest.folded_words += _WORDS_PER_TRIP + syntax.end - syntax.first
                if nest.folded_words > _MOST_FOLDED_WORDS:
                    raise OverflowError
                found += _joined([inside(item) for item in syntax.items], None).items
                if len(found) > _LONGEST_FOLDED_LOOP:
                    raise OverflowError
            node.value = vector(found)
    index.attributes.clear()
    index.value = None
    return node


def structure(
    syntax: tree.Expr,
    type: DerivedType,
    actuals: list[Actual],
    bounds_of: Callable[[Variable], Bounds | None],
    default_value: Callable[[DerivedType], dict[str, Any]],
) -> typed.Expr:
    order = [
        name
        for owner in reversed(list(type.lineage()))
        for name in list(owner.components)[bool(owner.parent) :]
    ]
    operands = [value for _, value in actuals]
    node = typed.StructureConstructor(syntax, type, 0, [])
    for position, (keyword, value) in enumerate(actuals):
        path = type.path_to(keyword or "".join(order[position : position + 1]))
        if not path:
            return unknown(
                syntax,
                operands,
                f"type '{type.name}' has no component for '{value.syntax.text}'",
                "give at most one value for each component, by position or by its name",
            )
        node.components.append((path, value))
    if all(value.value is not None and not path[-1].holder for path, value in node.components):
        with suppress(*NOT_CONSTANT):
            whole = default_value(type)
            for path, value in node.components:
                owner = whole
                for parent in path[:-1]:
                    owner = owner[parent.name]
                constants.check_size(1, path[-1].type, value.location)
                stored = constants.stored(value, path[-1].type)
                owner[path[-1].name] = constants.broadcast(stored, bounds_of(path[-1]) or [])
            node.value = whole
    return node


def _joined(items: list[typed.Expr], type: Type | None) -> ArrayValue:
    """Without a `type`, each item keeps its own."""
    found: list[Value] = []
    for item in items:
        if item.value is None:
            raise ValueError
        count = len(found) + len(items_of(item.value))
        if count > CONSTANT_ELEMENTS.most or getattr(type, "length", None):
            constants.check_size(count, type, item.location)
        is_ready = type is None or (item.type == type and not isinstance(item, typed.ImpliedDo))
        found += items_of(item.value if is_ready else constants.stored(item, type))
    return vector(found)
