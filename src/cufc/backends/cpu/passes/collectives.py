"""The intrinsics in which threads meet: barriers, shuffles and votes."""

from dataclasses import replace

from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import BARRIERS, MASKED_SHUFFLES, SHUFFLES, VOTES
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, LOGICAL, Type

# `any_thread` asks whether its argument holds for some thread that runs it. Only passes make it.
COUNTING = ("syncthreads_count", "any_thread")
OF_WARP = {"syncwarp", *SHUFFLES, *MASKED_SHUFFLES, *VOTES}
_GROUPS = {
    "this_thread_block": "across::group_of_thread_block",
    "this_warp": "across::group_of_warp",
}
# A kernel that needs its threads for anything else runs on fibers.
_SPLITTABLE = {*BARRIERS, *OF_WARP, *COUNTING, *_GROUPS}


def is_collective(e: ir.Expr) -> bool:
    return isinstance(e, ir.Intrinsic) and e.name in _SPLITTABLE


def has_one_answer(call: ir.Intrinsic) -> bool:
    """Whether it is a vote that tells all the lanes of a warp the same."""
    if call.name in ("ballot_sync", "all_sync", "any_sync"):
        return isinstance(call.arguments[0], ir.Literal)
    return call.name in VOTES and call.name != "match_any_sync"


def are_reached_from(function: ir.Function) -> bool:
    bodies = (each.body for each in trees.reachable(function))
    return any(is_collective(e) for body in bodies for e in trees.all_parts(body))


def made_by(s: ir.Statement) -> ir.Intrinsic | None:
    """Once calls are inlined, a collective is the whole value of its statement."""
    e = s.value if isinstance(s, ir.Assign) else s.call if isinstance(s, ir.Evaluate) else None
    return e if isinstance(e, ir.Intrinsic) and is_collective(e) else None


def names_in(body: Body) -> set[str]:
    return {call.name for call in map(made_by, trees.statements(body)) if call}


def separated(code: Code, call: ir.Intrinsic, before: Body) -> ir.Expr:
    """Puts the call in a statement of its own, and gives what stands for its value."""
    if call.type is None:
        return call
    if call.name in _GROUPS:
        return _group(call.name, call.type)
    result = code.variable("met", call.type)
    if call.name not in BARRIERS:
        before.append(ir.Assign(result, call))
        return result
    asks_all, zero = call.name == "syncthreads_and", ir.Literal(0, INTEGER)
    vote = ir.Operation("==" if asks_all else "!=", (call.arguments[0], zero), LOGICAL)
    before.append(ir.Assign(result, replace(call, name="syncthreads_count", arguments=(vote,))))
    if call.name == "syncthreads_count":
        return result
    return ir.Operation("==" if asks_all else "!=", (result, zero), INTEGER)


def _group(name: str, type: Type) -> ir.Expr:
    """A group needs no waiting, only the thread's place in its block."""
    numbers = [
        ir.Convert(ir.Builtin(builtin, axis, INTEGER), INDEX)
        for builtin in ("threadIdx", "blockDim")
        for axis in "xyz"
    ]
    return ir.Intrinsic(_GROUPS[name], tuple(numbers), type, names_result=True)
