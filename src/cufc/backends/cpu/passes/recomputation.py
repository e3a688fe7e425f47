"""Puts the formula of an index wherever the index is used.

It then needs no room across a barrier, and later passes see how it depends on the thread.
"""

from collections import Counter

from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body

_LARGEST_FORMULA = 60  # in nodes
_CHEAP = ("min", "max", "mod", "modulo", "abs", "ishft", "shiftl", "shiftr", "shifta")


def recompute_indices(code: Code) -> None:
    registers, changeable = code.registers(), effects.addressed(code.body)
    definitions = Counter(
        place
        for place in map(effects.defined_by, trees.statements(code.body))
        if isinstance(place, ir.Variable)
    )
    for body in trees.all_bodies(code.body):
        for s in list(body):
            if not (isinstance(s, ir.Assign) and isinstance(s.place, ir.Variable)):
                continue
            if s.place in registers and definitions[s.place] == 1 and _is_index(s.value):
                if changeable.isdisjoint(trees.variables_in(s.value)):
                    _substitute(code, body, s, s.place)


def _is_index(value: ir.Expr) -> bool:
    parts = list(trees.parts(value))
    return (
        len(parts) <= _LARGEST_FORMULA
        and all(getattr(e.type, "category", "") in ("integer", "logical") for e in parts)
        and any(isinstance(e, ir.Builtin) for e in parts)
        and effects.is_pure(value)
        and not any(isinstance(e, ir.Intrinsic) and e.name not in _CHEAP for e in parts)
    )


def _substitute(code: Code, body: Body, definition: ir.Assign, variable: ir.Variable) -> None:
    at = next(at for at, s in enumerate(body) if s is definition)
    rest = body[at + 1 :]
    uses = [sum(e is variable for e in trees.all_parts([s])) for s in rest]
    if sum(uses) + 1 < sum(e is variable for e in trees.all_parts(code.body)):
        return
    span = rest[: max((end for end, count in enumerate(uses, 1) if count), default=0)]
    # A last statement that is simple reads its operands before it changes one.
    earlier = span[:-1] if span and not trees.bodies(span[-1]) else span
    if effects.assigned(earlier).isdisjoint(trees.variables_in(definition.value)):
        trees.rewrite(span, trees.substituting({variable: definition.value}))
        del body[at]
