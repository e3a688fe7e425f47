"""Finds the loops whose results the host does not need until after the loops that follow.

!$cuf kernel do ...       call cufc_defer_results()
  norm = norm + ...       the launch, which may now wait to be fused
top = 0                   top = 0
!$cuf kernel do ...       the launch
  top = max(top, ...)     call cufc_collect_results()
"""

from cufc.analysis import aliasing, paths
from cufc.analysis.accesses import Effects
from cufc.analysis.facts import Facts
from cufc.analysis.paths import Path
from cufc.analysis.roles import Role
from cufc.analysis.runs.steps import Spot, Step
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import Compute
from cufc.syntax.kinds import Kind


def stretches_among(steps: list[Step], facts: Facts) -> list[list[Step]]:
    """Of launches, the first with a result. No way leads into one, or out before its end."""
    found: list[list[Step]] = []
    taken: set[Step] = set()
    for step in steps:
        if step not in taken and (results := _results_of(step, facts)):
            stretch = [step, *_untouching(step, results, facts)]
            taken.update(stretch)
            found += [stretch] if stretch[1:] else []
    return found


def _untouching(step: Step, results: list[Path], facts: Facts) -> list[Step]:
    launches = []
    while len(step.following) == 1 and (step := step.following[0]).spot is Spot.BEFORE:
        if len(step.preceding) > 1 or step.conduct.obstacle or step.conduct.helpers:
            break
        own = _results_of(step, facts)
        if own is None and not _is_host_assignment(step):
            break
        if _touches(step.own, results, facts):
            break
        if own is not None:
            launches.append(step)
            results = results + own
    return launches


def _is_host_assignment(step: Step) -> bool:
    is_assignment = isinstance(step.own, resolved.Statement) and isinstance(
        step.own.meaning, resolved.Assignment
    )
    return is_assignment and not step.is_active


def _results_of(step: Step, facts: Facts) -> list[Path] | None:
    """None unless it is one launch, after which its own host code does nothing with them."""
    if not step.is_active or step.conduct.callee or len(step.conduct.regions) != 1:
        return None
    (region,) = step.conduct.regions
    roles, construct = facts.roles[region], step.own
    if _last_in(construct) is not region:
        return None
    kept = Role.REDUCED | Role.LAST_PRIVATE
    places = [each.place for each in roles.changed.values() if each.role & kept]
    places = [each for each in places if not each.memory.device_reaches]
    if roles.arrays or roles.kept_indices or not all(_is_plain(p, construct) for p in places):
        return None
    return [*map(paths.path_of, places)]


def _last_in(node: resolved.Node) -> resolved.Node:
    while isinstance(node, resolved.Construct) and node.body:
        if not (node.kind is Kind.BLOCK or isinstance(node.header, Compute)):
            break
        node = node.body[-1]
    return node


def _is_plain(place: typed.Designator, node: resolved.Node) -> bool:
    """The user's own scalar, which the launch is given as it is."""
    if not isinstance(place, typed.VariableRef) or not place.category:
        return False
    variable, first = place.variable, node.header if isinstance(node, resolved.Construct) else node
    is_outside = variable.scope in first.scope.enclosing() and not variable.scope.runs_on_device
    is_number = place.category != "character" and getattr(place.type, "kind", 0) != 2
    return is_outside and is_number and not (variable.holder or variable.has(Attribute.VOLATILE))


def _touches(node: resolved.Node, results: list[Path], facts: Facts) -> bool:
    effects = Effects()
    for statement in resolved.statements_in([node]):
        effects.add(facts.accesses.of(statement.meaning))
        places = (e for outer in statement.meaning.expressions() for e in outer.walk())
        for each in places:
            if isinstance(each, typed.Call):
                return True
            if isinstance(each, typed.Designator) and _meets(paths.path_of(each), results):
                return True
    return bool(effects.calls) or any(_meets(each.path, results) for each in effects.accesses)


def _meets(path: Path, results: list[Path]) -> bool:
    return any(aliasing.may_alias(path, each) for each in results)
