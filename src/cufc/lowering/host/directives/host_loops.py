"""A loop that the host may run in the device's place. runtime/directives/host_loops.cpp chooses.

reason = ...                             it is small, or the device cannot run it this time
stays = .false.
if (reason /= none) then
  cufc_name_loop_data(...)               for each array
  cufc_choose_host(reason, stays)
if (stays) then; the loop; cufc_end_on_host()
else; the launch
"""

from collections.abc import Iterator
from enum import IntEnum, IntFlag

from cufc.analysis import array_syntax, paths
from cufc.analysis.host_loops import Used, data_of, data_of_callees
from cufc.analysis.mapped_captures import MappedCaptures
from cufc.analysis.overlaps import must_lie_apart
from cufc.ir import host, runtime, trees
from cufc.lowering import components
from cufc.lowering.host import region_checks
from cufc.lowering.host.directives import descriptors, unmanaged_data
from cufc.lowering.host.directives.pieces import LowerNodes
from cufc.lowering.host.directives.touched import touched_section
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import names, resolved, typed
from cufc.semantics.constants import loop_range
from cufc.semantics.directives.nodes import Compute
from cufc.semantics.symbols import ScopeKind, Variable
from cufc.syntax import tree
from cufc.syntax.kinds import Kind


class _Reason(IntEnum):
    """Both are as in the runtime."""

    NONE = -1
    HAS_ONLY_DATA = 0
    IS_SHORT = 1
    HAS_FEW_ITERATIONS = 2
    MUST = 3


class _Trait(IntFlag):
    IS_CHANGED = 1
    IS_OPEN_ENDED = 2
    NEEDS_END = 4


_MOST_ITERATIONS = {_Reason.IS_SHORT: 1024, _Reason.HAS_FEW_ITERATIONS: 32}


def is_always_better(rewrite: Rewrite, header: Compute) -> bool:
    """A device has no fast thread. But only there does the sanitizer see why it needs one."""
    facts = rewrite.unit.facts
    are_serial = (facts.roles[each].is_serial for each in facts.regions_within(header))
    return all(are_serial) and not rewrite.unit.sanitizes


def lower_on_host(rewrite: Rewrite, header: Compute, loop: list[host.Operation]) -> None:
    """For one that has no device form."""
    rewrite.end_run()
    _choose(rewrite, header, f"{_Reason.MUST:d}", rewrite.declare("logical(1)", "stays"), set())
    rewrite.emit(*loop)
    rewrite.call(runtime.END_ON_HOST, host.where(rewrite.location))


def lower_choice(
    rewrite: Rewrite, header: Compute, launch: list[host.Operation], lower: LowerNodes
) -> bool:
    """False, with nothing done, if it is always the launch."""
    regions = rewrite.unit.facts.regions_within(header)
    endless = {path for region in regions for path in _without_end(rewrite, region)}
    reason = rewrite.unit.new_name("reason")
    tests: list[host.Operation] = []
    with rewrite.inside(tests):
        _test_size(rewrite, header, regions, reason)
        for region in regions:
            _test_types(rewrite, region, reason)
            _test_overlaps(rewrite, region, reason)
            must = host.Assign(rewrite.location, reason, f"{_Reason.MUST:d}")
            unmanaged_data.choose_host(rewrite, region, must)
        _test_link(rewrite, launch, reason)
    if not (tests or endless):
        return False
    rewrite.block.declarations.append(f"integer :: {reason}")
    stays = rewrite.declare("logical(1)", "stays")
    rewrite.assign(reason, f"{_Reason.HAS_ONLY_DATA if endless else _Reason.NONE:d}")
    rewrite.assign(stays, ".false.")
    rewrite.emit(*tests)
    with rewrite.when(f"{reason} /= {_Reason.NONE:d}"):
        _choose(rewrite, header, reason, stays, endless)
    choice = host.If(rewrite.location, stays)
    rewrite.emit(choice)
    with rewrite.inside(choice.body):
        rewrite.end_run()
        rewrite.emit(*lower(header.host_form))
        rewrite.call(runtime.END_ON_HOST, host.where(rewrite.location))
    choice.otherwise = launch
    return True


def _test_size(
    rewrite: Rewrite, header: Compute, regions: list[resolved.Offload], reason: str
) -> None:
    """The sanitizer checks only what the device runs."""
    if rewrite.unit.sanitizes or len(regions) != 1 or not regions[0].loops:
        return
    limits = [each.limits.expressions() for each in regions[0].loops]
    named = (
        e
        for each in limits
        for limit in each
        for e in limit.walk()
        if isinstance(e, typed.VariableRef)
    )
    if any(each.variable.scope.kind is ScopeKind.COMPUTE for each in named):
        return
    kind = _Reason.IS_SHORT if _is_light(regions[0]) else _Reason.HAS_FEW_ITERATIONS
    apart, known, counts = Rewrite(rewrite.unit, rewrite.scope, rewrite.location), 1, []
    for each in limits:
        numbers = [limit.value for limit in each if isinstance(limit.value, int)]
        known *= len(loop_range(*numbers)) if len(numbers) == len(each) else 1
        for limit in each:
            References(apart).read(limit)
        counts.append(
            apart.function(runtime.TRIPS, *[*(apart.text(e.syntax) for e in each), "1"][:3])
        )
    if known <= _MOST_ITERATIONS[kind]:
        with apart.when(f"{'*'.join(counts)} <= {_MOST_ITERATIONS[kind]}"):
            may_stay = apart.declare("logical(1)", "may_stay")
            apart.call(runtime.MAY_STAY, str(rewrite.location.line), may_stay)
            with apart.when(may_stay):
                apart.assign(reason, f"{kind:d}")
        rewrite.emit(apart.block)


def _is_light(region: resolved.Offload) -> bool:
    """Whether an iteration has no loops, calls or array values."""
    statements = [*resolved.statements_in(region.iteration)]
    values = (each for statement in statements for each in statement.expressions())
    calls = (e for each in statements for e in each.walk() if isinstance(e, typed.IntrinsicCall))
    return not (
        any(
            each.kind is Kind.DO or isinstance(each, resolved.GoTo | resolved.Concurrent)
            for each in statements
        )
        or any(each.rank or typed.makes_calls(each) for each in values)
        or any(not array_syntax.is_inquiry(e) and any(a.rank for a in e.children()) for e in calls)
    )


def _test_types(rewrite: Rewrite, region: resolved.Offload, reason: str) -> None:
    """Device code knows only the declared type of CLASS data."""
    for place in region_checks.taken_as_declared(rewrite, region, rewrite.unit.facts.roles[region]):
        apart = Rewrite(rewrite.unit, rewrite.scope, rewrite.location)
        References(apart).name(place)
        is_extended = region_checks.has_extended_type(apart, place, apart.text(place.syntax))
        with apart.when(*guards_of(apart, place, in_bounds=True), is_extended):
            apart.assign(reason, f"{_Reason.MUST:d}")
        rewrite.emit(apart.block)
        rewrite.unit.note(
            rewrite.location,
            f"the host runs this loop if '{place.syntax.text}' has an extended type",
        )


def _test_overlaps(rewrite: Rewrite, region: resolved.Offload, reason: str) -> None:
    """A launch would take two names of one scalar for two scalars."""
    for pair in must_lie_apart(region, rewrite.unit.facts.roles[region]):
        apart = Rewrite(rewrite.unit, rewrite.scope, rewrite.location)
        for place in pair:
            References(apart).name(place)
        with apart.when(*region_checks.share_memory(apart, *pair)):
            apart.assign(reason, f"{_Reason.MUST:d}")
        rewrite.emit(apart.block)


def _test_link(rewrite: Rewrite, launch: list[host.Operation], reason: str) -> None:
    """The link may find no device form of a procedure that it calls."""
    for kernel in (each.kernel for each in host.walk(launch) if isinstance(each, host.KernelLoop)):
        if any(each.is_external for each in trees.reachable(kernel.function)):
            kernel.has_host_form = True
            with rewrite.when(
                rewrite.function(runtime.IS_UNLINKED, host.where(kernel.function.location))
            ):
                rewrite.assign(reason, f"{_Reason.MUST:d}")


def _without_end(rewrite: Rewrite, region: resolved.Offload) -> Iterator[paths.Path]:
    """The assumed-size arrays of which a launch cannot tell how much it uses."""
    roles = rewrite.unit.facts.roles[region]
    assert isinstance(roles.captures, MappedCaptures)
    for place in (each.place for each in roles.others.values()):
        if place.whole and place.whole.is_assumed_size and roles.captures.is_translated(place):
            section = touched_section(region, roles.captures, place, lambda *_: "bound")
            if not (roles.captures.is_only_named(place) or (section and section.bounds[-1][1])):
                note = f"the host runs this loop unless '{place.syntax.text}' is managed or present"
                rewrite.unit.note(rewrite.location, note)
                yield paths.path_of(place)


def _choose(
    rewrite: Rewrite, header: Compute, reason: str, stays: str, endless: set[paths.Path]
) -> None:
    accesses = rewrite.unit.facts.accesses
    variables, is_complete = data_of_callees(header, accesses)
    reached = [_reference(rewrite, each) for each in variables]
    if not (is_complete and all(reached)):
        rewrite.call(runtime.USE_UNNAMED_DATA)
    used = [*data_of(header, accesses), *(Used(each, False) for each in reached if each)]
    for place, is_changed in used:
        traits = _Trait.IS_CHANGED if is_changed else _Trait(0)
        traits |= _Trait.IS_OPEN_ENDED if place.whole and place.whole.is_assumed_size else 0
        traits |= _Trait.NEEDS_END if paths.path_of(place) in endless else 0
        apart = Rewrite(rewrite.unit, rewrite.scope, rewrite.location)
        (descriptor,) = descriptors.declare(apart, "data")
        References(apart).name(place)
        with apart.when(*guards_of(apart, place, in_bounds=True)):
            descriptors.describe(apart, descriptor, place)
            apart.call(
                runtime.NAME_LOOP_DATA,
                descriptor,
                f"{traits:d}",
                components.pointers_in(place.type),
            )
        rewrite.emit(apart.block)
    where = rewrite.location
    rewrite.call(runtime.CHOOSE_HOST, reason, str(where.line), host.where(where), stays)


def _reference(rewrite: Rewrite, variable: Variable) -> typed.VariableRef | None:
    """None if it is private to its module, or in another procedure's COMMON statement."""
    name, module = variable.name, variable.scope
    if rewrite.scope.lookup(name) is not variable:
        is_usable = module.kind is ScopeKind.MODULE and module not in rewrite.scope.enclosing()
        if not (is_usable and module.exported(name)):
            return None
        name = names.generated("data", module.name, name)
        rewrite.unit.use_from(module, f"{name} => {variable.name}")
    syntax = tree.generated(name, rewrite.location)
    return typed.VariableRef(syntax, variable.type, variable.rank, variable.memory, variable)
