"""DO CONCURRENT and FORALL in device code, where one thread runs all their iterations."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from cufc.analysis import aliasing, paths
from cufc.analysis.accesses import Effects
from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import INDEX, Pointer
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import assignments, variables
from cufc.lowering.device.arrays import Array, element_at
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.lowering.device.where import MASK
from cufc.semantics import resolved, typed

_Chosen = Callable[[], AbstractContextManager[None]]  # loops over the indices that the mask takes
_Limits = list[tuple[ir.Expr, ...]]  # the start, stop and step of each index


@contextmanager
def iterations(builder: ExpressionBuilder, header: resolved.Concurrent) -> Iterator[ir.Target]:
    with (
        _nest(builder, header, _limits_of(builder, header)) as target,
        builder.when(_mask_of(builder, header)),
    ):
        declare_locals(builder, header.locals)
        yield target


def declare_locals(builder: ExpressionBuilder, locals: list[resolved.Local]) -> None:
    for local in locals:
        variable = local.variable
        if local.copy_of is None:
            builder.bindings[variable] = variables.declare_local(builder, variable)
        elif isinstance(value := builder.value(local.copy_of), Array):
            copy = builder.stored(Array(value.type, value.extents, value.at))
            builder.bindings[variable] = copy.with_lowers([each.lower for each in value.dimensions])
        else:
            builder.bindings[variable] = builder.copy(value, variable.name)


def lower_forall(builder: ExpressionBuilder, construct: resolved.Construct) -> None:
    """The limits and the mask are evaluated first. Then each assignment is made for all indices."""
    header, accesses = construct.header, builder.file.facts.accesses
    assert isinstance(header, resolved.Concurrent)
    statements = [each for each in construct.body if isinstance(each, resolved.Assignment)]
    targets = [each.target for each in statements if isinstance(each.target, typed.Designator)]
    limits = _limits_of(builder, header)
    of_mask = accesses.of_expression(header.mask) if header.mask else Effects()

    @contextmanager
    def under_mask() -> Iterator[None]:
        with _nest(builder, header, limits), builder.when(_mask_of(builder, header)):
            yield

    chosen: _Chosen = under_mask
    if any(aliasing.may_read(of_mask, paths.path_of(each)) for each in targets[:-1]):
        chosen, of_mask = _under_kept_mask(builder, header, limits), Effects()
    for statement, target in zip(statements, targets, strict=True):
        effects = Effects()
        for each in (
            of_mask,
            accesses.of_expression(target),
            accesses.of_expression(statement.value),
        ):
            effects.add(each)
        if aliasing.iterations_disturb(effects, target):
            _in_two_passes(builder, statement, chosen)
        else:
            with chosen():
                assignments.assign(builder, statement)


def _limits_of(builder: ExpressionBuilder, header: resolved.Concurrent) -> _Limits:
    return [tuple(map(builder.stable, builder.limits(limits))) for _, limits in header.indices]


def _mask_of(builder: ExpressionBuilder, header: resolved.Concurrent) -> ir.Expr:
    return builder.condition(header.mask) if header.mask else a.TRUE


@contextmanager
def _nest(
    builder: ExpressionBuilder, header: resolved.Concurrent, limits: _Limits
) -> Iterator[ir.Target]:
    """Gives the innermost loop, which is that of the first index."""
    builder.own_scopes.add(header.inner)
    with ExitStack() as nest:
        for (index, _), (start, stop, step) in reversed(
            list(zip(header.indices, limits, strict=True))
        ):
            counter = builder.local(index.name, builder.file.layouts.element(index))
            builder.bindings[index] = counter
            target = nest.enter_context(builder.loop(counter, start, stop, step))
        yield target


def _under_kept_mask(
    builder: ExpressionBuilder, header: resolved.Concurrent, limits: _Limits
) -> _Chosen:
    size = a.product([a.trip_count(*map(a.to_index, each)) for each in limits])
    kept, position = builder.new_array(MASK, [size]), builder.local("position", INDEX)

    @contextmanager
    def each_index() -> Iterator[ir.Expr]:
        builder.assign(position, a.ZERO)
        with _nest(builder, header, limits):
            yield kept.at([position])
            builder.assign(position, a.add(position, a.ONE))

    @contextmanager
    def chosen() -> Iterator[None]:
        with each_index() as holds, builder.when(holds):
            yield

    with each_index() as holds:
        builder.assign(holds, _mask_of(builder, header))
    return chosen


def _in_two_passes(
    builder: ExpressionBuilder,
    statement: resolved.Assignment,
    chosen: _Chosen,
) -> None:
    """Finds every value and where it goes, and only then stores them."""
    if statement.defined and statement.target.rank and not statement.defined.procedure.is_elemental:
        message = "device code cannot keep the arrays of a defined assignment for a whole FORALL"
        raise SourceError(statement.location, message, "assign from a copy of the right side")
    count = builder.copy(a.ZERO, "count")
    with chosen():
        place = assignments.place_of(builder, statement.target)
        builder.assign(count, a.add(count, place.size if isinstance(place, Array) else a.ONE))
    values = builder.new_array(builder.type(statement.value), [count])
    places = builder.new_array(Pointer(builder.type(statement.target)), [count])
    builder.assign(count, a.ZERO)
    with chosen():
        place, value = (
            assignments.place_of(builder, statement.target),
            builder.value(statement.value),
        )
        value = value if isinstance(value, Array) else builder.stable(value)
        with builder.over(place.extents if isinstance(place, Array) else []) as positions:
            builder.assign(places.at([count]), a.address_of(element_at(place, positions)))
            builder.assign(values.at([count]), element_at(value, positions))
            builder.assign(count, a.add(count, a.ONE))
    with builder.over([count]) as positions:
        stored = a.dereference(places.at(positions))
        assignments.store_element(builder, statement, stored, values.at(positions))
