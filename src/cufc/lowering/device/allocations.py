"""ALLOCATE and DEALLOCATE of a thread's own arrays. Each has room that lasts until its return."""

from collections.abc import Sequence
from functools import reduce

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import Descriptor, Pointer
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, variables
from cufc.lowering.device.arrays import Array, Holder
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.semantics import typed
from cufc.semantics.checker import Checker
from cufc.syntax import actions
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement


def lower_allocation(builder: ExpressionBuilder, checker: Checker, statement: Statement) -> None:
    parsed = actions.parse_allocation(statement)
    options = {name: checker.check(value) for name, value in parsed.options.items()}
    for name in options.keys() - {"stat"}:
        message = f"device code does not support {name}= in {statement.kind.upper()}"
        raise SourceError(options[name].location, message, "give bounds, and then assign")
    for each in map(checker.check, parsed.objects):
        whole = each.base if isinstance(each, typed.Indexed) else each
        if not is_own_allocatable(builder, whole):
            message = f"device code cannot {statement.kind} '{whole.syntax.text}'"
            help = "do this in host code: a thread can allocate only its local allocatable arrays"
            raise SourceError(each.location, message, help)
        if statement.kind == Kind.DEALLOCATE:
            place = _holder(builder, whole).place
            builder.assign(place, ir.Literal(None, a.type_of(place)))
        elif isinstance(each, typed.Indexed):
            lowers, extents = zip(*(_bounds(builder, s) for s in each.subscripts), strict=True)
            _allocate(builder, whole, lowers, extents)
            variables.initialize(builder, each.root.variable, builder.value(whole))
        else:
            raise SourceError(each.location, f"'{each.syntax.text}' needs bounds", "write them")
    if "stat" in options:  # a thread that runs out of memory stops
        builder.assign(builder.scalar(options["stat"], "integer"), a.ZERO)


def is_own_allocatable(builder: ExpressionBuilder, expr: typed.Expr) -> bool:
    if not (isinstance(expr, typed.VariableRef) and expr.variable.scope in builder.own_scopes):
        return False
    builder.binding(expr)
    return expr.variable in builder.rooms


def assign_whole(builder: ExpressionBuilder, left: typed.Expr, right: typed.Expr) -> None:
    """An assignment of an array, which gives the left side its shape."""
    given = builder.array(right)
    is_whole = isinstance(right, typed.Designator) and right.whole is not None
    lowers = [builder.stable(dimension.lower) for dimension in given.dimensions if is_whole]
    value, old = builder.evaluated(given), builder.array(left)
    assert isinstance(value, Array)
    pairs = zip(old.extents, value.extents, strict=True)
    fits = reduce(a.both, (a.compare("==", *pair) for pair in pairs))
    with builder.when(a.negation(a.both(a.is_set(_holder(builder, left).address), fits))):
        _allocate(builder, left, lowers, value.extents)
    builder.store(builder.array(left), value, right)


def _holder(builder: ExpressionBuilder, array: typed.Expr) -> Holder:
    holder = builder.binding(array)
    assert isinstance(holder, Holder)
    return holder


def _bounds(builder: ExpressionBuilder, subscript: typed.Expr) -> tuple[ir.Expr, ir.Expr]:
    """The lower bound and the extent."""
    if isinstance(subscript, typed.Triplet):
        if not (subscript.lower and subscript.upper) or subscript.stride:
            message = f"'{subscript.syntax.text}' does not give explicit bounds"
            raise SourceError(subscript.location, message, "write upper, or lower:upper")
        first = builder.stable(builder.index(subscript.lower))
        return first, builder.stable(a.trip_count(first, builder.index(subscript.upper)), "extent")
    return a.ONE, builder.stable(a.trip_count(a.ONE, builder.index(subscript)), "extent")


def _allocate(
    builder: ExpressionBuilder,
    array: typed.Expr,
    lowers: Sequence[ir.Expr],
    extents: Sequence[ir.Expr],
) -> None:
    place = _holder(builder, array).place
    assert isinstance(array, typed.VariableRef) and isinstance(place.type, Descriptor)
    arguments = builder.rooms[array.variable], a.product([*extents])
    base = builder.copy(ir.Intrinsic("reserve", arguments, Pointer(place.type.element)))
    builder.assign(place, arrays.descriptor_of(arrays.packed(base, extents, lowers)))
