"""Finds the kernels that may be launched next while one is held, through the calls of a file."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from cufc.analysis.runs.plans import Mark, Plan
from cufc.analysis.runs.steps import Spot, Step
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.lowering.device.region_arguments import Outlined
from cufc.lowering.host.runs import likeness
from cufc.lowering.host.runs.likeness import Keys
from cufc.lowering.host.runs.pieces import Order, order_within
from cufc.semantics import resolved
from cufc.syntax.kinds import Kind

_MOST_FOLLOWERS = 64
_MOST_VISITS = 1000
_DEEPEST_CALL = 8


class _Launch(NamedTuple):
    kernel: ir.Kernel
    keys: Keys
    stream: object  # equal to another's if they may well be the same


class _Visit(NamedTuple):
    step: Step
    keys: Keys  # of the held launch, less those whose variables have changed since
    calls: tuple[Step, ...] = ()  # by which the search has entered procedures
    returns: tuple[Step, ...] = ()  # those to which it has gone back from the launch's own
    in_next_trip: bool = False


class Followers:
    def __init__(self, plans: dict[resolved.Body, Plan]) -> None:
        self._plans = plans
        self._launches: dict[resolved.Offload | Location, list[_Launch]] = defaultdict(list)
        self._guarded = {  # without an address, which cuts a run that owes a directive's wait
            position
            for plan in plans.values()
            for position, marks in plan.marks.items()
            if Mark.BEFORE_ACCESS in marks
        }
        self._callers: dict[Step, list[Step]] = defaultdict(list)  # by the callee's exit
        for step in (each for plan in plans.values() for each in plan.steps.all if each.is_active):
            if (callee := step.conduct.callee) and callee.body:
                self._callers[plans[callee.body].steps.exit].append(step)

    def note(self, region: resolved.Offload, outlined: Outlined) -> None:
        """An array statement's region is made while it is lowered, at that statement's place."""
        launch = _Launch(outlined.kernel, likeness.keys_of(outlined), _stream_of(region))
        is_made = region.is_array_statement and region.loops
        self._launches[region.loops[0].index.location if is_made else region].append(launch)

    def fill_in(self) -> None:
        for plan in self._plans.values():
            for step in (each for each in plan.steps.all if each.is_active):
                self._follow(step)
            for step in plan.deferring:
                for launches in self._groups(step, step.conduct.regions):
                    launches[-1].kernel.results_may_wait = True

    def _follow(self, step: Step) -> None:
        pairs = [
            pair for each in self._groups(step, step.conduct.regions) for pair in pairwise(each)
        ]
        order = order_within(step.own) if step.conduct.regions else Order()
        for one, other in order.pairs:
            pairs += zip(self._launches[one][-1:], self._launches[other], strict=False)
        for earlier, later in pairs:
            _add(earlier.kernel, later.kernel, earlier.keys, later.keys, False)
        for launches in self._groups(step, order.lasts):
            self._search(step, launches[-1])

    def _firsts(self, step: Step) -> list[_Launch]:
        regions = order_within(step.own).firsts if step.conduct.regions else []
        return [launches[0] for launches in self._groups(step, regions)]

    def _groups(self, step: Step, regions: list[resolved.Offload]) -> list[list[_Launch]]:
        """The launches of each of these regions of the step, or else of its array statement."""
        sources: list[resolved.Offload | Location] = [*regions] or [step.location]
        return [self._launches[each] for each in sources if self._launches.get(each)]

    def _search(self, start: Step, held: _Launch) -> None:
        pending, seen = [_Visit(each, held.keys) for each in start.following], set[object]()
        cuts = self._guarded if any(map(_is_awaited, start.conduct.regions)) else set()
        for visit in pending:
            if len(seen) > _MOST_VISITS or len(held.kernel.followers) >= _MOST_FOLLOWERS:
                return
            step, conduct = visit.step, visit.step.conduct
            if (step, visit.calls, visit.returns) in seen or conduct.obstacle or conduct.sends:
                continue
            seen.add((step, visit.calls, visit.returns))
            if (step.node, step.spot) in cuts:
                continue
            if not conduct.launches:
                pending += self._onward(visit)
            for kernel, keys, stream in self._firsts(step) if conduct.launches else []:
                if stream != held.stream:  # a run has only one
                    continue
                for call in reversed(visit.calls):
                    keys = _through(call, keys)
                _add(held.kernel, kernel, visit.keys, keys, visit.in_next_trip)

    def _onward(self, visit: _Visit) -> list[_Visit]:
        step, calls, conduct = visit.step, visit.calls, visit.step.conduct
        if conduct.changed:
            changed = {*conduct.changed}
            kept = {each: key for each, key in visit.keys.items() if changed.isdisjoint(key)}
            visit = visit._replace(keys=kept)
        if conduct.callee:
            if not conduct.callee.body or step in calls or len(calls) == _DEEPEST_CALL:
                return []
            entry = self._plans[conduct.callee.body].steps.entry
            return [visit._replace(step=entry, calls=(*calls, step))]
        if step.following:
            is_back = step.spot is Spot.TRIP_END or step.own.kind is Kind.CYCLE
            return [
                visit._replace(
                    step=each,
                    in_next_trip=visit.in_next_trip or (is_back and each.spot is Spot.TRIP_START),
                )
                for each in step.following
            ]
        if calls:
            return [visit._replace(step=each, calls=calls[:-1]) for each in calls[-1].following]
        return [
            _Visit(each, _through(call, visit.keys), (), (*visit.returns, call), visit.in_next_trip)
            for call in self._callers.get(step, [])
            if call not in visit.returns
            for each in call.following
        ]


def _is_awaited(region: resolved.Offload) -> bool:
    return region.within is not None and not region.within.queueing.is_async


def _stream_of(region: resolved.Offload) -> object:
    if region.within:
        queueing = region.within.queueing
        return ("queue", queueing.queue and queueing.queue.value) if queueing.is_async else 0
    return region.chevrons.stream.value if region.chevrons.stream else 0


def _through(call: Step, keys: Keys) -> Keys:
    assert call.conduct.callee
    return likeness.in_terms_of_caller(keys, call.conduct.callee)


def _add(held: ir.Kernel, kernel: ir.Kernel, earlier: Keys, later: Keys, is_later: bool) -> None:
    alike = likeness.alike(earlier, later)
    if not any(each.kernel is kernel and each.alike == alike for each in held.followers):
        held.followers.append(ir.Follower(kernel, alike, is_later))
