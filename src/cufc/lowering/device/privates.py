"""The variables of which each iteration has its own, because a directive says so."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cufc.analysis import paths
from cufc.analysis.accesses import Access, Mode
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INDEX, Memory, size_of
from cufc.lowering.device import allocations, arrays, calls, strings, texts, variables
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.lowering.device.region_arguments import Inquiry
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.iterations import Private
from cufc.semantics.symbols import Variable

_MOST_BYTES_ON_A_STACK = 32 * 1024
_MOST_BYTES_IN_REGISTERS = 128


class _Shape(NamedTuple):
    lowers: list[ir.Expr]
    extents: list[ir.Expr]


@contextmanager
def declared(
    builder: ExpressionBuilder, privates: list[Private], body: list[resolved.Node]
) -> Iterator[None]:
    """Statement functions and internal procedures name the hidden variables, and get these."""
    outer = builder.stand_ins
    statements = [*resolved.statements_in(body)] if privates else []
    for private in privates:
        builder.bindings[private] = binding_of(builder, private, statements)
        _warn_of_original(builder, private, statements)
    hidden = {paths.path_of(each.model): builder.bindings[each] for each in privates}
    builder.stand_ins = outer | hidden
    try:
        yield
    finally:
        builder.stand_ins = outer


def binding_of(
    builder: ExpressionBuilder, private: Private, statements: list[resolved.Statement]
) -> Binding:
    """Starts its life."""
    if private.type == texts.VARYING:
        return _letters(builder, private)
    if private.holder and any(_needs_holder(each, private) for each in statements):
        return held(builder, private)
    if private.is_copy and private.rank and not _may_change(builder, statements, private):
        return builder.array(private.model)
    if _is_large_snapshot(builder, private) and _is_only_read(builder, statements, private):
        return builder.value(private.model)
    return _plain(builder, private)


def _plain(builder: ExpressionBuilder, private: Private) -> Binding:
    """One that is a pointer or an allocatable only for the host's sake is not one here."""
    element = builder.file.layouts.element(private)
    found: Value
    if private.rank:
        lowers, extents = _shape(builder, private)
        count = a.product(extents)
        is_large = (trees.integer_in(count) or 0) * size_of(element) > _MOST_BYTES_ON_A_STACK
        room = (builder.reserved if is_large else builder.room)(private.name, element, count)
        found = arrays.packed(room, extents, lowers)
    else:
        found = builder.local(private.name, element)
    with builder.when(_exists(builder, private) if private.is_copy else a.TRUE):
        _start(builder, private, found)
    return found


def _letters(builder: ExpressionBuilder, private: Private) -> Binding:
    model = private.model
    is_outside = builder.is_outside(model.root.variable)
    length = (
        _ask_host(builder, private, "len") if is_outside else strings.letters(builder, model).size
    )
    found = arrays.packed(builder.room(private.name, texts.LETTER, length), [length])
    if private.is_copy:
        builder.fill(found, Array(texts.LETTER, [length], strings.letters(builder, model).at))
    return found


def held(builder: ExpressionBuilder, private: Private) -> Binding:
    model = private.model
    if private.holder is Attribute.POINTER:
        type = builder.file.layouts.storage(private)
        copied = calls.association_with(builder, model, type) if private.is_copy else None
        return Holder(builder.copy(copied or ir.Literal(None, type), private.name), is_pointer=True)
    found = builder.bindings[private] = variables.declare_local(builder, private)
    assert isinstance(found, Holder)
    named = typed.VariableRef(model.syntax, model.type, model.rank, model.memory, private)
    with builder.when(_exists(builder, private)):
        if private.rank:
            allocations.allocate_array(builder, named, *_shape(builder, private))
        else:
            allocations.allocate_scalar(builder, named)
        _start(builder, private, found.target)
    return found


def _start(builder: ExpressionBuilder, private: Private, place: Value) -> None:
    if not private.is_copy:
        variables.initialize(builder, private, place)
        return
    value = builder.value(private.model)
    if isinstance(place, Array) and isinstance(value, Array):
        builder.fill(place, Array(value.type, place.extents, value.at))
    else:
        builder.store(place, value, private.model)


def _ask_host(builder: ExpressionBuilder, private: Private, what: str, axis: int = 0) -> ir.Expr:
    return builder.scalar(Inquiry(private.model.syntax, INDEX, 0, private.model, what, axis))


def _exists(builder: ExpressionBuilder, private: Private) -> ir.Expr:
    """Whether its model is present, and allocated or associated."""
    model = private.model
    root = model.root.variable
    if not (any(map(typed.holder_of, model.parts())) or root.has(Attribute.OPTIONAL)):
        return a.TRUE
    if builder.is_outside(root):
        return a.compare("!=", _ask_host(builder, private, "exists"), a.ZERO)
    found = builder.binding(model)
    if isinstance(found, Holder):
        return a.is_set(found.address)
    return found.exists() if isinstance(found, Array) else a.is_set(a.address_of(found))


def _shape(builder: ExpressionBuilder, private: Private) -> _Shape:
    """The host's data is not needed for it, so none is mapped."""
    if private.bounds is not None:
        return _Shape(
            [a.index(lower) for lower, _ in private.bounds],
            [a.index(max(upper - lower + 1, 0)) for lower, upper in private.bounds],
        )
    known = private.rank - bool(private.last)
    if builder.is_outside(private.model.root.variable):
        lowers = [_ask_host(builder, private, "lbound", axis + 1) for axis in range(private.rank)]
        extents = [_ask_host(builder, private, "size", axis + 1) for axis in range(known)]
    else:
        model, exists = builder.array(private.model), _exists(builder, private)
        lowers = [builder.stable(each.lower, "lower") for each in model.dimensions]
        extents = [a.choose(exists, each, a.ZERO) for each in model.extents[:known]]
        extents = [builder.stable(each, "extent") for each in extents]
    if private.last:
        last = a.trip_count(lowers[-1], builder.index(private.last))
        extents.append(builder.stable(last, "extent"))
    return _Shape(lowers, extents)


def _may_change(
    builder: ExpressionBuilder, statements: list[resolved.Statement], private: Private
) -> bool:
    changed = (each.path for each in accesses_in(builder, statements) if each.changes)
    original = paths.path_of(private.model)
    return any(path[0] is private or paths.overlap(path, original) for path in changed)


def _is_large_snapshot(builder: ExpressionBuilder, private: Private) -> bool:
    """Whether it starts from an object that the launch has copied for it."""
    model = private.model
    if not private.is_copy or private.rank or model.category or model.memory is not Memory.HOST:
        return False
    root = model.root.variable
    if any(map(typed.holder_of, model.parts())) or root.has(Attribute.OPTIONAL):
        return False
    is_large = size_of(builder.file.layouts.element(private)) > _MOST_BYTES_IN_REGISTERS
    return is_large and builder.is_outside(root) and not private.is_nested


def _is_only_read(
    builder: ExpressionBuilder, statements: list[resolved.Statement], private: Private
) -> bool:
    own = (each for each in accesses_in(builder, statements) if each.path[0] is private)
    is_lent = any(each.escapes or each.mode is Mode.POINT for each in own)
    return not (is_lent or _may_change(builder, statements, private))


def accesses_in(
    builder: ExpressionBuilder, statements: list[resolved.Statement]
) -> Iterator[Access]:
    return (each for s in statements for each in builder.file.facts.accesses.of(s).accesses)


def _warn_of_original(
    builder: ExpressionBuilder, private: Private, statements: list[resolved.Statement]
) -> None:
    """A callee that names the variable itself, or is given its whole object, gets no copy."""
    original = paths.path_of(private.model)
    for access in accesses_in(builder, statements):
        is_same = paths.is_within(access.path, original) or _is_same_member(access.path, original)
        if access.leaves_unnamed(original) and is_same:
            text = private.model.syntax.text
            message = (
                f"a procedure that this loop calls uses the original '{text}', "
                "and not the private copy, unless that is passed as an argument"
            )
            builder.file.diagnostics.warn(private.location, message)
            return


def _is_same_member(one: paths.Path, other: paths.Path) -> bool:
    """Each procedure has its own symbols for a COMMON block."""
    x, y = paths.root_of(one), paths.root_of(other)
    return x.common_block is not None and (x.common_block, x.name) == (y.common_block, y.name)


def _needs_holder(statement: resolved.Statement, private: Private) -> bool:
    """Whether it changes the association or the allocation, or may, or asks about it."""

    def is_it(expr: typed.Expr | None) -> bool:
        return isinstance(expr, typed.VariableRef) and expr.variable is private

    match statement:
        case resolved.Allocation(objects=named) | resolved.Nullify(pointers=named):
            pass
        case resolved.PointerAssignment():
            named = [statement.pointer]
        case resolved.Assignment() if private.holder is Attribute.ALLOCATABLE:
            may_reallocate = is_it(statement.target) and statement.value.rank == private.rank
            named = [statement.target] if may_reallocate else []
        case _:
            named = []
    if any(is_it(typed.unindexed(each)) for each in named):
        return True
    for node in statement.walk():
        if isinstance(node, typed.IntrinsicCall):
            if node.signature.name in ("allocated", "associated", "c_f_pointer", "null"):
                if any(map(is_it, node.children())):
                    return True
        elif isinstance(node, typed.Call):
            pairs = zip(node.procedure.dummies, node.arguments, strict=True)
            if any(is_it(actual) and isinstance(d, Variable) and d.holder for d, actual in pairs):
                return True
    return False
