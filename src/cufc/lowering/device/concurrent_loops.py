"""DO CONCURRENT in device code, where one thread runs all its iterations."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cufc.ir import device as ir
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import calls, variables
from cufc.lowering.device.arrays import Array, Holder
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute


@contextmanager
def iterations(builder: ExpressionBuilder, header: resolved.Concurrent) -> Iterator[ir.Target]:
    """Runs for the indices that the mask takes. Gives the innermost loop, that of the first."""
    limits = [tuple(map(builder.stable, builder.limits(each))) for _, each in header.indices]
    builder.own_scopes.add(header.inner)
    with ExitStack() as nest:
        for (index, _), (start, stop, step) in reversed(
            list(zip(header.indices, limits, strict=True))
        ):
            counter = builder.local(index.name, builder.file.layouts.element(index))
            builder.bindings[index] = counter
            target = nest.enter_context(builder.loop(counter, start, stop, step))
        with builder.when(builder.condition(header.mask) if header.mask else a.TRUE):
            declare_locals(builder, header.locals)
            yield target


def declare_locals(builder: ExpressionBuilder, locals: list[resolved.Local]) -> None:
    for local in locals:
        variable = local.variable
        if local.copy_of is None:
            builder.bindings[variable] = variables.declare_local(builder, variable)
        elif typed.holder_of(local.copy_of) is Attribute.POINTER:
            type = builder.file.layouts.storage(variable)
            held = calls.association_with(builder, local.copy_of, type)
            builder.bindings[variable] = Holder(builder.copy(held, variable.name), is_pointer=True)
        elif isinstance(value := builder.value(local.copy_of), Array):
            copy = builder.stored(Array(value.type, value.extents, value.at))
            builder.bindings[variable] = copy.with_lowers([each.lower for each in value.dimensions])
        else:
            builder.bindings[variable] = builder.copy(value, variable.name)
