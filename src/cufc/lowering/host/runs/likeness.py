"""Names the arguments of a launch so that those which the source spells alike are equal.

A key lists the parts of an expression, each before its operands. So a dummy argument can be
replaced by the key of its actual.
"""

from collections.abc import Hashable, Iterator

from cufc.analysis.runs.callees import Callee
from cufc.ir import device as ir
from cufc.lowering.device.region_arguments import Inquiry, Outlined, Trips
from cufc.lowering.host.arrays.kernels import Operand
from cufc.semantics import typed

Key = tuple[Hashable, ...]
Keys = dict[ir.Argument, Key]


def keys_of(outlined: Outlined) -> Keys:
    sources = [*outlined.numbers, *outlined.captures]
    return {
        argument: (argument.passing is ir.Passing.COPY, *_parts_of_source(source))
        for argument, source in zip(outlined.kernel.arguments, sources, strict=True)
    }


def in_terms_of_caller(keys: Keys, callee: Callee) -> Keys:
    actuals: dict[Hashable, Key] = {d: (*_parts_of(actual),) for d, actual in callee.arguments}
    return {
        argument: tuple(each for part in key for each in actuals.get(part, (part,)))
        for argument, key in keys.items()
    }


def alike(earlier: Keys, later: Keys) -> tuple[tuple[ir.Argument, ir.Argument], ...]:
    """A key that both have several times, as equal bounds are, pairs in order."""
    by_key: dict[Key, list[ir.Argument]] = {}
    for argument, key in earlier.items():
        by_key.setdefault(key, []).append(argument)
    pairs = []
    for argument, key in later.items():
        if found := by_key.get(key):
            pairs.append((found.pop(0) if found[1:] else found[0], argument))
    return tuple(pairs)


def _parts_of_source(source: Trips | typed.Expr) -> list[Hashable]:
    if isinstance(source, Trips):
        limits = source.loop.limits.expressions() if source.loop else []
        return [("trips", source.least), *(part for each in limits for part in _parts_of(each))]
    if isinstance(source, Inquiry):
        return [(source.question, source.axis), *_parts_of(source.subject)]
    return [*_parts_of(source)]


def _parts_of(outermost: typed.Expr) -> Iterator[Hashable]:
    pending = [outermost]
    while pending:
        match expr := pending.pop():
            case _ if isinstance(expr.value, int | float):
                yield expr.value
                continue
            case typed.VariableRef(variable=Operand(place=typed.Designator() as place)):
                pending.append(place)
            case typed.VariableRef(variable=typed.AssociateName(selector=selector)):
                pending.append(selector)
            case typed.VariableRef():
                yield expr.variable
            case typed.Indexed() if expr.has_only_colons:
                pending.append(expr.base)
                continue
            case typed.Indexed() | typed.Triplet():
                yield type(expr).__name__, len(expr.children())
            case typed.ComponentRef():
                yield expr.component
            case typed.Operation():
                yield expr.operator
            case typed.IntrinsicCall():
                yield expr.signature.name
            case _:
                yield expr
        pending += reversed(expr.children())
