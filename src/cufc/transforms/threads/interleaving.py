"""Runs all the code of a team in rounds, one thread at a time, where no single stretch can be.

    barrier              →    arrived += 1; due += threads; do; if (arrived >= due) exit
    a loop in order      →    do; if (served == due + thread) exit; the loop; served += 1

Each of these loops gives way as the program's own waits do.
"""

from cufc.diagnostics import CompileError, Diagnostic, Location
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Pointer
from cufc.transforms.teams.memory import Memory
from cufc.transforms.threads import locks, phases, places, results, turns, waits
from cufc.transforms.threads.places import (
    ONE,
    ZERO,
    Locals,
    Place,
    compute,
    mark_of,
    operands_of,
    test,
)
from cufc.transforms.threads.team import Team


def interleaved(body: Body, team: Team, place: Place, names: Locals) -> Body:
    thread, threads = place.own
    body = phases.without_last_barriers(body)
    phases.refuse_large_reduction(body)
    arrived, served = team.counter("arrived"), team.counter("served")
    all_met, all_served = (names.variable(name, INDEX) for name in ("all_met", "all_served"))

    def replacement(s: ir.Statement) -> Body:
        match mark_of(s):
            case "barrier" if not operands_of(s):
                wait = _until(test(">=", arrived, all_met), names)
                return [_raised(arrived, ONE), _raised(all_met, threads), wait]
            case "order_starts":
                return [_until(test("==", served, compute("+", all_served, thread)), names)]
            case "order_ends":
                return [_raised(served, ONE), _raised(all_served, threads)]
            case "barrier" | "unsplit":
                return []
            case mark if results.is_mark(mark):
                return results.combined(s, may_meet=True)
        return [s]

    trees.replace_statements(body, replacement)
    start = [ir.Assign(all_met, ZERO), ir.Assign(all_served, ZERO)]
    return [*start, *turns.in_rounds(body, names, places.marking("in_turn"))]


def refuse_spin_against_order(body: Body, location: Location) -> None:
    """A spin for a store that its thread may hold up, by being late for a loop that keeps order."""
    pointers = {each for each in trees.mentioned(body) if isinstance(each.type, Pointer)}
    assigned = {s.place for s in trees.statements(body) if isinstance(s, ir.Assign)}
    memory = Memory(body, {each: each for each in pointers if each not in assigned})
    spins: Body = []
    exposed: Body = []  # those with the start or the end of such a loop after them
    for s in trees.statements(body):
        if mark_of(s) == "barrier" and not operands_of(s):
            spins, exposed = [], []
        elif mark_of(s) in ("order_starts", "order_ends"):
            exposed = [*spins]
        elif waits.only_spins(s):
            spins.append(s)
        elif posted := {each.object for each in memory.of(s) if each.writes and each.is_atomic}:
            if any(each.object in posted and not each.writes for each in memory.within(exposed)):
                problem = Diagnostic(
                    location,
                    "a thread of this team spins for a store that another makes in or after an "
                    "'ordered', 'lastprivate' or 'linear' loop, which threads run one at a time",
                    "drop that clause: store the last value under an IF in the last iteration, "
                    "and compute a linear one from the index",
                )
                raise CompileError([problem])


def _raised(counter: ir.Variable, amount: ir.Expr) -> ir.Statement:
    return ir.Assign(counter, compute("+", counter, amount))


def _until(condition: ir.Expr, names: Locals) -> ir.Statement:
    """The fence makes it a wait."""
    target = names.target("until")
    return ir.Block(target, [ir.If(condition, [ir.Jump("exit", target)]), locks.fence()], True)
