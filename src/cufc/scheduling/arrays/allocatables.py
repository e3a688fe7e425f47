"""Has the host give an allocatable the shape of what a region assigns to it."""

from cufc.analysis import paths
from cufc.scheduling import host_values
from cufc.scheduling.arrays import elements
from cufc.scheduling.plan import Plan, nodes_in
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import Reshaping
from cufc.semantics.symbols import Scope
from cufc.syntax.kinds import Kind


def reshape(
    plan: Plan, scope: Scope, array: typed.Expr, value: typed.Expr, steps: list[resolved.Node]
) -> None:
    """Adds to the `steps` before the regions of one assignment."""
    if isinstance(array, typed.Designator) and _may_change_shape(array, value):
        path, uses = paths.path_of(array), plan.accesses.of_expression(value).accesses
        is_read = any(paths.overlap(each.path, path) for each in uses)
        # A declared array would get its new copy only at the next directive.
        may_move = not (is_read or paths.root_of(path).has_device_copy)
        steps.append(
            _reshaping(plan, scope, array, value, elements.leader_of(value), steps, may_move)
        )


def checked(plan: Plan, regions: list[resolved.Offload]) -> list[resolved.Node]:
    """Regions for one thread, which cannot allocate, after the tests that they need not."""
    steps: list[resolved.Node] = []
    for region in regions:
        for node in region.body:
            if any(isinstance(each, resolved.GoTo | resolved.Stop) for each in nodes_in([node])):
                break
            if isinstance(node, resolved.Assignment) and not node.defined:
                array, leader = node.target, elements.leader_of(node.value)
                if not (isinstance(array, typed.Designator) and _is_fixed(region, array)):
                    continue
                if _may_change_shape(array, node.value):
                    leader = leader if leader and _is_fixed(region, leader) else None
                    steps.append(
                        _reshaping(plan, region.scope, array, node.value, leader, steps, False)
                    )
        steps.append(region)
    return steps


def _is_fixed(region: resolved.Offload, array: typed.Designator) -> bool:
    """Whether the host knows the shape that it has throughout."""
    path = paths.path_of(array)
    is_own = region.inner in array.root.variable.scope.enclosing()
    return not (is_own or paths.has_subscripts(path) or paths.follows_pointer(path))


def _may_change_shape(array: typed.Designator, value: typed.Expr) -> bool:
    if not value.rank or typed.holder_of(array) is not Attribute.ALLOCATABLE:
        return False
    return host_values.can_be_associated(array) and not elements.is_operand(array, value)


def _reshaping(
    plan: Plan,
    scope: Scope,
    array: typed.Designator,
    value: typed.Expr,
    leader: typed.Designator | None,
    steps: list[resolved.Node],
    may_move: bool,
) -> Reshaping:
    space = elements.Space(plan, scope, array.location)
    if leader:
        space.span(leader, steps)
    limits = [each for _, each in space.axes] or elements.constant_limits(space.build, value)
    keeps_bounds = leader is value and bool(leader.whole)
    return Reshaping(
        space.build.source(Kind.ALLOCATE), scope, array, limits, keeps_bounds, may_move
    )
