"""What -Minfo says of runs."""

from collections.abc import Iterator

from cufc.analysis.runs.plans import Plan, after, before, is_quiet
from cufc.analysis.runs.steps import Step, reached
from cufc.diagnostics import Location

_MOST_LISTED = 8


def notes_on(plan: Plan) -> Iterator[tuple[Location, str]]:
    holding = [each for each in plan.holding if _surely_launches(each)]
    held = reached(holding, after, is_quiet)
    members = [each for each in (*holding, *held) if _surely_launches(each)]
    within = {*members, *(held.keys() & reached(members, before, is_quiet).keys())}
    seen: set[Step] = set()
    for first in (each for each in holding if each not in seen):
        joined = reached([first], lambda step: _neighbours(step, within, held), is_quiet)
        seen |= {first, *joined}
        lines = sorted({each.location.line for each in (first, *joined) if _surely_launches(each)})
        if len(lines) > _MOST_LISTED:
            yield first.location, f"the launches of lines {lines[0]} to {lines[-1]} form a run"
        elif lines[1:]:
            listed = f"{', '.join(map(str, lines[:-1]))} and {lines[-1]}"
            yield first.location, f"the launches of lines {listed} form a run"
        elif first in joined:
            yield first.location, "the launches of this loop's trips form a run"
    for step in held:
        if step.conduct.obstacle:
            yield step.location, f"a run ends before {step.conduct.obstacle}"


def _neighbours(step: Step, within: set[Step], held: dict[Step, None]) -> list[Step]:
    earlier = step.preceding if step in held else []
    return [each for each in (*step.following, *earlier) if each in within and is_quiet(each)]


def _surely_launches(step: Step) -> bool:
    """A reduction in a condition starts no run, but joins one."""
    callee = step.conduct.callee
    return step.conduct.is_active and (callee is None or callee.is_known_to_launch)
