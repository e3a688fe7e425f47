"""Moves a load above stores to other elements of its array, so that loads are in flight together.

NVRTC cannot tell those elements apart, since it takes a stride that it does not know for 0.

    f(i, 1) = f(i, 1) + x    →    early = f(i, 2); f(i, 1) = f(i, 1) + x
    f(i, 2) = f(i, 2) + y         f(i, 2) = early + y
"""

from collections import defaultdict
from dataclasses import replace

from cufc.backends.addressing import split
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import Pointer, Scalar
from cufc.transforms.names import Names

_FARTHEST = 24  # statements and their positions
_MOST_AT_ONE_PLACE = 8  # each takes registers


def with_early_loads(
    body: Body, names: Names, addressed: set[ir.Variable]
) -> tuple[list[ir.Variable], Body]:
    """With the variables that hold them. `addressed` are those that a pointer may reach."""
    loads: dict[int, list[ir.Assign]] = defaultdict(list)  # by the store that they precede
    stored: set[ir.Expr] = set()  # the bases of arrays
    result, held = [*body], []

    def early(e: ir.Expr, at: int) -> ir.Expr:
        if isinstance(e, ir.Address) or getattr(e, "operator", "") in ("&&", "||", "?:"):
            return e
        if not (isinstance(e, ir.Element) and _is_plain(e) and e.base in stored):
            return trees.with_operands(e, lambda operand: early(operand, at))
        place = _earliest_place(e, body, at, addressed)
        if place == at or len(loads[place]) == _MOST_AT_ONE_PLACE:
            return e
        held.append(names.variable("Early", e.type))
        loads[place].append(ir.Assign(held[-1], e))
        return held[-1]

    for at, s in enumerate(body):
        if isinstance(s, ir.Assign):
            if stored and _only_assigns(s):
                result[at] = replace(s, value=early(s.value, at))
            if isinstance(s.place, ir.Element) and _is_plain(s.place):
                stored.add(s.place.base)
    if not held:
        return [], body
    return held, [each for at, s in enumerate(result) for each in (*loads[at], s)]


def _is_plain(element: ir.Element) -> bool:
    base, numbers = element.base, trees.operands(element)[1:]
    is_array = isinstance(base, ir.Variable) and isinstance(base.type, Pointer)
    is_number = isinstance(element.type, Scalar) and element.type.category != "character"
    return is_array and is_number and all(map(effects.is_pure, (base, *numbers)))


def _only_assigns(s: ir.Assign) -> bool:
    parts = trees.parts(s.place, s.value)
    return not any(effects.acts(e) or (isinstance(e, ir.Variable) and e.volatile) for e in parts)


def _earliest_place(load: ir.Element, body: Body, at: int, addressed: set[ir.Variable]) -> int:
    found, used = at, trees.variables_in(load)
    for earlier in range(at - 1, max(at - _FARTHEST, -1), -1):
        s = body[earlier]
        if isinstance(s, ir.Position):
            continue
        if not (isinstance(s, ir.Assign) and _only_assigns(s)):
            break
        changed = effects.container(s.place)
        if isinstance(changed, ir.Variable) and not effects.is_memory(changed):
            if changed in used or changed in addressed:
                break
        elif isinstance(s.place, ir.Element) and _lie_apart(s.place, load):
            found = earlier
        else:
            break
    return found


def _lie_apart(one: ir.Element, other: ir.Element) -> bool:
    """Whether they are in one array, and differ by a constant in just one subscript."""
    shapes = [[(d.lower, d.stride) for d in each.dimensions] for each in (one, other)]
    if one.base is not other.base or shapes[0] != shapes[1]:
        return False
    pairs = zip(one.subscripts, other.subscripts, strict=True)
    match [(x, y) for x, y in pairs if x != y]:
        case [(ir.Literal(x), ir.Literal(y))]:
            return x != y
        case [(first, second)]:
            (variable, step), (other_variable, other_step) = split(first), split(second)
            return variable == other_variable and step != other_step
    return False
