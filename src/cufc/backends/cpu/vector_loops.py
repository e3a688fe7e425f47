"""Finds the loops that a directive lets g++ vectorise, where it could not prove that it may."""

from collections import Counter

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cpu.passes import interchange, scopes
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import Scalar, Storage
from cufc.transforms import updates

_OPENMP_OPERATORS = {
    "add": "+", "multiply": "*", "max": "max", "min": "min", "iand": "&", "ior": "|", "ieor": "^",
    "all": "&&", "any": "||",
}  # fmt: skip


def reductions_of(loop: ir.For, mentions: Counter[ir.Variable]) -> dict[ir.Variable, str] | None:
    """None if it is no such loop. `mentions` are those in all of the code around it."""
    if not (loop.sharing and loop.sharing.is_declared and _is_simple(loop)):
        return None
    if loop.sharing.gang_dimension and not loop.sharing.has_level:  # a gang's trips are in order
        return None
    if any(isinstance(total.type, Storage) for _, total in loop.sharing.reductions):
        return None
    assert isinstance(loop.variable, ir.Variable)
    inside, varying = effects.mentions(loop.body), {loop.variable}
    for s in trees.statements(loop.body):
        if not isinstance(s, ir.Assign):
            continue
        if isinstance(s.place, ir.Variable):
            is_varying = not varying.isdisjoint(trees.variables_in(s.value))
            varying = varying | {s.place} if is_varying else varying - {s.place}
            continue
        holder = effects.container(s.place)
        is_reused = isinstance(holder, ir.Variable) and inside[holder] == mentions[holder]
        if is_reused or varying.isdisjoint(trees.variables_in(s.place)):
            return None
    assigned = effects.assigned(loop.body)
    carried = (
        v for v in assigned & scopes.read_first(loop.body) if not isinstance(v.type, Storage)
    )
    found = {each: updates.operator_of(each, loop.body) or "" for each in carried}
    return found if can_reduce(found) else None


def can_reduce(reductions: dict[ir.Variable, str]) -> bool:
    return all(
        operator in _OPENMP_OPERATORS and getattr(total.type, "category", "complex") != "complex"
        for total, operator in reductions.items()
    )


def pragma(reductions: dict[ir.Variable, str]) -> str:
    spelled = ((_OPENMP_OPERATORS[each], cxx.name(v.name)) for v, each in reductions.items())
    return "#pragma omp simd" + "".join(sorted(f" reduction({op}: {v})" for op, v in spelled))


def _is_simple(loop: ir.For) -> bool:
    if not (isinstance(loop.variable, ir.Variable) and isinstance(loop.step, ir.Literal)):
        return False
    if getattr(loop.variable.type, "kind", 0) < 4 or trees.constant_trips(loop) in range(8):
        return False
    inner = {s.target for s in trees.statements(loop.body) if isinstance(s, ir.For | ir.Block)}
    for s in trees.statements(loop.body):
        if isinstance(s, ir.Print | ir.Label | ir.Return | ir.ThreadLoop):
            return False
        if isinstance(s, ir.Jump) and s.target not in inner:
            if s.kind != "cycle" or s.target is not loop.target:
                return False
        if trees.is_loop(s) and not interchange.is_short(s):
            return False
    if any(isinstance(v.type, Scalar) for v in effects.addressed(loop.body)):
        return False
    return not any(map(effects.acts, trees.all_parts(loop.body)))
