"""The parts of data: elements, sections, substrings and components."""

from contextlib import suppress
from itertools import takewhile

from cufc.ir.types import Memory, Scalar
from cufc.semantics import constants, typed
from cufc.semantics.calls import Calls
from cufc.semantics.equality import constant_difference
from cufc.semantics.intrinsic_calls import BoundsOf
from cufc.semantics.symbols import DerivedType, Variable
from cufc.semantics.typed import unknown
from cufc.semantics.values import NOT_CONSTANT, ArrayValue, elementwise
from cufc.syntax import tree


def subscripted(
    syntax: tree.Apply,
    base: typed.Expr,
    subscripts: list[typed.Expr],
    on_device: bool,
    bounds_of: BoundsOf,
) -> typed.Expr:
    """An element, a section or a substring."""
    callee = syntax.base
    has_range = any(isinstance(each, typed.Triplet) for each in subscripts)
    if not isinstance(base, typed.Designator):
        return unknown(
            syntax,
            [base, *subscripts],
            f"'{callee.text}' cannot have subscripts",
            "assign it to an array first",
        )
    declared = base.component if isinstance(base, typed.ComponentRef) else base.whole
    if declared is None or declared.rank == 0:
        if base.category != "character" or len(subscripts) != 1 or not has_range:
            return unknown(
                syntax,
                [base, *subscripts],
                f"'{callee.text}' is not an array",
                "remove the subscripts, or declare it with bounds",
            )
        return _substring(syntax, base, subscripts[0], on_device)
    if declared.rank not in (-1, len(subscripts)):
        message = f"'{declared.name}' has rank {declared.rank}, but {len(subscripts)} subscripts"
        return unknown(
            syntax, [base, *subscripts], message, "give one subscript for each dimension"
        )
    ranks = [subscript.rank for subscript in subscripts]
    outer = base.base.rank if isinstance(base, typed.ComponentRef) else 0
    if max(ranks, default=0) > 1:
        message = f"a subscript of '{declared.name}' has a rank above 1"
        return unknown(
            syntax,
            [base, *subscripts],
            message,
            "use a scalar, a section or an array of rank 1",
        )
    rank = -1 if min(outer, *ranks, 0) < 0 else outer + sum(ranks)
    node = typed.Indexed(syntax, base.type, rank, base.memory, base, subscripts)
    if isinstance(base.value, ArrayValue) and not outer:
        with suppress(*NOT_CONSTANT):
            node.value = constants.section(base.value, bounds_of(declared) or [], subscripts)
    return node


def _substring(
    syntax: tree.Expr, base: typed.Designator, range: typed.Expr, on_device: bool
) -> typed.Expr:
    assert isinstance(range, typed.Triplet) and isinstance(base.type, Scalar)
    lower = range.lower.value if range.lower else 1
    upper = range.upper.value if range.upper else base.type.length
    length, value = None, None
    if isinstance(lower, int) and isinstance(upper, int):
        length = max(upper - lower + 1, 0)
        value = base.value[lower - 1 : upper] if isinstance(base.value, str) else None
    elif on_device and (difference := constant_difference(range)) is not None:
        length = max(difference + 1, 0)
    type = Scalar("character", base.type.kind, length)
    return typed.Substring(syntax, type, base.rank, base.memory, base, range, value=value)


def member(calls: Calls, syntax: tree.Member, base: typed.Expr) -> typed.Expr:
    name = syntax.name
    if isinstance(base, typed.Designator):
        if isinstance(base.type, DerivedType) and (path := base.type.path_to(name)):
            for component in path:
                base = _component(syntax, base, component)
            return _private_copy(base, calls) or base
        if isinstance(base.type, Scalar) and base.category == "complex" and name in ("re", "im"):
            type = Scalar("real", base.type.kind)
            return typed.ComplexPart(syntax, type, base.rank, base.memory, base, name)
    if isinstance(base.type, Scalar) and name in ("kind", "len"):
        return calls.intrinsic(syntax, name, [("", base)]) or base
    return unknown(
        syntax,
        [base],
        f"'{syntax.base.text}' has no component '{name}'",
        "check its spelling against the definition of the type",
    )


def _component(syntax: tree.Expr, base: typed.Designator, component: Variable) -> typed.Designator:
    # What a device object's component points to can only be device memory too.
    inherits = not component.holder or (
        component.memory is Memory.HOST and not base.memory.host_reaches
    )
    memory = base.memory if inherits else component.memory
    rank = base.rank or component.rank
    node = typed.ComponentRef(syntax, component.type, rank, memory, base, component)
    if base.value is not None:
        with suppress(*NOT_CONSTANT):
            node.value = elementwise(lambda whole: whole[component.name], [base.value])
    return node


def _private_copy(part: typed.Designator, calls: Calls) -> typed.VariableRef | None:
    """That which a directive has made of a component."""
    if not (calls.on_device and calls.scope.file.has_directives):
        return None
    name, root = typed.spelling_of(part) or "", part.root.variable
    inner = takewhile(lambda scope: scope is not root.scope, calls.scope.enclosing())
    copy = next((scope.symbols[name] for scope in inner if name in scope.symbols), None)
    if not isinstance(copy, Variable):
        return None
    return typed.VariableRef(part.syntax, copy.type, copy.rank, copy.memory, copy)
