"""`private`, `firstprivate` and `reduction`, on a loop or on a compute construct."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cufc.diagnostics import SourceError
from cufc.ir.types import Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker, bounds_of
from cufc.semantics.directives.data_rules import as_variable, no_variable
from cufc.semantics.directives.iterations import Private
from cufc.semantics.symbols import DerivedType, Scope, Variable
from cufc.syntax import tree
from cufc.syntax.clauses import Clause
from cufc.syntax.statement import Statement

CLAUSES = ("private", "firstprivate", "reduction")
SINGLE, NESTED = "single", "nested"  # qualifiers of a clause. `Listed` says what they mean
_INHERITED = {Attribute.ALLOCATABLE, Attribute.POINTER, Attribute.TARGET, Attribute.VOLATILE}


class Own(NamedTuple):
    privates: list[Private]
    reductions: list[tuple[resolved.Operator, typed.Designator]]


def declare_own(outside: Checker, inner: Scope, clauses: Iterable[Clause]) -> Own:
    """Declares the private variables in `inner`, but for those that it has, such as indices."""
    own = Own([], [])
    for clause in clauses:
        for written in clause.values:
            named = _variable(outside, written)
            if clause.name == "reduction":
                for part in _simple_parts(outside, named):
                    add_reduction(own, clause.modifier, part)
                continue
            private = _private(inner, named, clause.name)
            # The region's own copy of a pointer has the device's copy of its target.
            is_lent = SINGLE in clause.qualifiers and private.has(Attribute.POINTER)
            private.is_nested = is_lent or NESTED in clause.qualifiers
            if inner.symbols.setdefault(name_in_scope(private), private) is private:
                own.privates.append(private)
    # On a combined construct, or on loops that became one, the reduction makes the copies.
    reduced = {typed.spelling_of(part) for _, place in own.reductions for part in place.parts()}
    for private in [each for each in own.privates if name_in_scope(each) in reduced]:
        own.privates.remove(private)
        del inner.symbols[name_in_scope(private)]
    return own


def name_in_scope(private: Private) -> str:
    """In its scope, where the checker also looks for components."""
    return typed.spelling_of(private.model) or private.name


def _simple_parts(outside: Checker, place: typed.Designator) -> Iterator[typed.Designator]:
    """An object is reduced component by component."""
    if not isinstance(place.type, DerivedType) or place.rank or place.type.owns_memory:
        yield place
        return
    for name, component in place.type.components.items():
        if component.holder or component.has(Attribute.PROCEDURE):
            yield place  # which no operator takes
        text = Statement.of_one_word(f"{place.syntax.text}%{name}", place.location)
        part = _variable(outside, tree.Member(text, 0, 1, place.syntax, name))
        yield from _simple_parts(outside, part)


def _variable(outside: Checker, written: tree.Expr) -> typed.Designator:
    named = as_variable(outside.check(written))
    if not typed.is_variable(named) or named.rank < 0:
        raise no_variable(named)
    return named


def add_reduction(own: Own, spelled: str, place: typed.Designator) -> None:
    operator = resolved.REDUCING[spelled]
    if place.category not in resolved.CATEGORIES[operator]:
        message = f"cannot reduce '{place.syntax.text}', which is {place.type}, with '{spelled}'"
        raise SourceError(place.location, message, "use an operator that its type has")
    if isinstance(place, typed.Indexed) and place.has_only_colons:
        place = place.base
    text = "".join(place.syntax.text.lower().split())
    for other, reduced in own.reductions:
        if text == "".join(reduced.syntax.text.lower().split()):
            if other is operator:
                return
            message = f"'{place.syntax.text}' is reduced with two operators"
            raise SourceError(place.location, message, "use a variable for each")
    own.reductions.append((operator, place))


def _private(inner: Scope, named: typed.Designator, clause: str) -> Private:
    """For a section it is a copy of the whole array, so that subscripts keep their meaning."""
    whole = typed.unindexed(named)
    model, spelling = whole.whole, typed.spelling_of(whole)
    if not (model and spelling) or any(each.rank for each in whole.parts()[:-1]):
        message = f"'{clause}' cannot take '{named.syntax.text}', which is a part of an element"
        raise SourceError(named.location, message, "use a variable of its own in the loop")
    if obstacle := obstacle_of(model):
        message = f"cufc cannot make a private copy of '{spelling}', which {obstacle}"
        help = "name the components that the loop sets, or use a plain variable there"
        raise SourceError(named.location, message, help)
    private = Private(
        spelling.replace("%", "_"),
        inner,
        named.location,
        model.type,
        rank=model.rank,
        attributes={Attribute.TYPED} | (model.attributes & _INHERITED),
        model=whole,
        is_copy=clause == "firstprivate",
    )
    if bounds := bounds_of(model):
        private.shape, private.bounds = model.shape, bounds
    elif model.is_assumed_size:
        last = named.subscripts[-1] if isinstance(named, typed.Indexed) else None
        private.last = last.upper if isinstance(last, typed.Triplet) else last
        if private.last is None:
            message = f"the size of '{model.name}' is not known"
            raise SourceError(named.location, message, "name a section with its last upper bound")
    return private


def obstacle_of(model: Variable) -> str:
    type = model.type
    if model.has(Attribute.POLYMORPHIC) or type is None:
        return "is polymorphic"
    if isinstance(type, DerivedType) and type.owns_memory and not model.has(Attribute.POINTER):
        return "has allocatable components"
    is_varying = isinstance(type, Scalar) and type.category == "character" and type.length is None
    return "has no constant length" if is_varying and (model.rank or model.holder) else ""
