"""Decides where each procedure tells the runtime to hold launches back, and to let them go.

A procedure that is entered while launches are held may return so. Only callers that know of
this call it in that state, so one that is entered otherwise releases on every way out.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Flag, auto

from cufc.analysis.facts import Facts
from cufc.analysis.runs import results
from cufc.analysis.runs.callees import Callee
from cufc.analysis.runs.procedures import Procedures
from cufc.analysis.runs.steps import Spot, Step, Steps, reached
from cufc.semantics import resolved, typed
from cufc.semantics.directives.nodes import Action, Compute
from cufc.semantics.equality import key_of
from cufc.syntax.kinds import Kind

_MOST_ADDRESSES = 8


class Mark(Flag):
    """In the order of their calls."""

    NONE = 0
    COLLECT = auto()  # the results that were deferred
    RELEASE = auto()
    BEFORE_ACCESS = auto()  # the runtime pays its waits, if the host may see the device's data
    SHARES_MEMORY = auto()  # it may, though the runtime has not allocated that data
    HOLD = auto()
    DEFER = auto()


Position = tuple[resolved.Node, Spot]


@dataclass
class Plan:
    steps: Steps
    may_be_entered: bool  # while launches are held
    marks: dict[Position, Mark] = field(default_factory=lambda: defaultdict(lambda: Mark.NONE))
    # In place of BEFORE_ACCESS, where the runtime can be told which data it is.
    accessed: dict[Position, list[typed.Designator]] = field(default_factory=dict)
    checked: dict[resolved.Node, Callee] = field(default_factory=dict)  # they may not take part
    owed: dict[resolved.Node, typed.Call] = field(default_factory=dict)  # waits of cudafor
    holding: list[Step] = field(default_factory=list)  # those that start or continue a run
    held: dict[Step, None] = field(default_factory=dict)  # those that a run may come to
    deferring: set[Step] = field(default_factory=set)  # no result is needed before the next launch


def plans_for(procedures: Procedures, bodies: list[resolved.Body]) -> dict[resolved.Body, Plan]:
    plans: dict[resolved.Body, Plan] = {}
    pending = [each for each in bodies if each in procedures.callees.launching]
    for body in pending:
        if body not in plans:
            plan = plans[body] = Plan(procedures.steps_of(body), procedures.may_be_entered(body))
            _place_holds(plan)
            _place_releases(plan)
            _place_guards(plan)
            _pace_loops(plan)
            _defer_results(plan, procedures.facts)
            pending += [each for step in plan.held for each in step.conduct.helpers]
    return plans


def after(step: Step) -> list[Step]:
    return step.following


def before(step: Step) -> list[Step]:
    return step.preceding


def is_quiet(step: Step) -> bool:
    return not step.conduct.obstacle


def _place_holds(plan: Plan) -> None:
    """A launch that nothing follows, not even a wait, goes out at once unless a run is open."""
    active = [each for each in plan.steps.all if each.is_active]
    followed = reached(active, before, is_quiet)
    last = reached([plan.steps.exit] if plan.may_be_entered else [], before, is_quiet)
    for step in active:
        if step in followed or _is_run_by_itself(step) or (step in last and _may_be_released(step)):
            plan.holding.append(step)
            plan.marks[step.node, step.spot] |= Mark.HOLD


def _is_run_by_itself(step: Step) -> bool:
    if step.conduct.is_awaited or len(step.conduct.regions) > 1:
        return True
    return any(each.conduct.ignored_wait for each in reached([step], after, is_quiet))


def _may_be_released(step: Step) -> bool:
    return not all(map(is_quiet, reached([step], before, is_quiet)))


def _place_releases(plan: Plan) -> None:
    starts = [*plan.holding, *[plan.steps.entry] * plan.may_be_entered]
    plan.held = reached(starts, after, is_quiet)
    for step in plan.held | dict.fromkeys(plan.holding):
        conduct = step.conduct
        if any(map(_has_device_pointers, conduct.regions)):
            plan.marks[step.node, step.spot] |= Mark.SHARES_MEMORY
        if conduct.obstacle:
            plan.marks[step.node, step.spot] |= Mark.RELEASE
        elif conduct.callee and (conduct.callee.witness or conduct.callee.declared):
            plan.checked[step.node] = conduct.callee
        elif conduct.ignored_wait:
            plan.owed[step.own] = conduct.ignored_wait
        elif conduct.left:
            _guard_results(plan, step)


def _has_device_pointers(region: resolved.Offload) -> bool:
    clauses = region.within.visible if region.within else []
    return any(each.action is Action.DEVICE_POINTER for each in clauses)


def _guard_results(plan: Plan, step: Step) -> None:
    """A wait that is owed only later could not guard them."""
    header = step.own.header if isinstance(step.own, resolved.Construct) else None
    if not isinstance(header, Compute) or header.queueing.is_async:
        plan.marks[step.own, Spot.AFTER] |= Mark.RELEASE
    elif places := _distinct(step.conduct.left):
        plan.accessed[step.own, Spot.AFTER] = places
    else:
        plan.marks[step.own, Spot.AFTER] |= Mark.BEFORE_ACCESS


def _place_guards(plan: Plan) -> None:
    """One that takes no address serves all accesses until the next wait."""
    owing = (each for each in (*plan.held, *plan.holding) if each.conduct.may_owe_wait)
    starts = [*owing, *[plan.steps.entry] * plan.may_be_entered]
    for step in reached(starts, after, lambda s: is_quiet(s) and _addresses_for(s) is not None):
        if (places := _addresses_for(step)) is None:
            plan.marks[step.node, step.spot] |= Mark.BEFORE_ACCESS
        elif places:
            plan.accessed[step.node, step.spot] = places


def _addresses_for(step: Step) -> list[typed.Designator] | None:
    """A subscript comes before the data that it selects."""
    places = _distinct(step.conduct.exposed)
    return None if places and step.own.kind is Kind.CYCLE else places  # that has left their scope


def _distinct(data: list[typed.Designator | None]) -> list[typed.Designator] | None:
    """None unless a few addresses serve for all."""
    places = {key_of(each): each for each in data if each}
    return [*places.values()] if all(data) and len(places) <= _MOST_ADDRESSES else None


def _defer_results(plan: Plan, facts: Facts) -> None:
    for *earlier, last in results.stretches_among(plan.holding, facts):
        plan.marks[earlier[0].node, earlier[0].spot] |= Mark.DEFER
        plan.marks[last.own, Spot.AFTER] |= Mark.COLLECT
        plan.deferring.update(earlier)


def _pace_loops(plan: Plan) -> None:
    """The runtime counts the holds, and so notices a loop that goes on without launching."""
    holding = {*plan.holding}
    for start in (each for each in plan.held if each.spot is Spot.TRIP_START):
        if start in reached([start], after, lambda s: is_quiet(s) and s not in holding):
            plan.marks[start.node, start.spot] |= Mark.HOLD
