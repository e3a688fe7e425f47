"""The conduct of each kind of host statement, launches among them."""

from itertools import takewhile

from cufc.analysis import array_syntax, paths
from cufc.analysis.accesses import Access, Effects, Mode
from cufc.analysis.facts import Facts
from cufc.analysis.runs import exposure
from cufc.analysis.runs.conduct import LONG_WORK, Obstacle
from cufc.analysis.runs.operands import Operands
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.directives.control import DeviceAddresses, Wait
from cufc.semantics.directives.nodes import Compute, DataDirective, Purpose, Reshaping, Scratch
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax.kinds import Kind

_PASSIVE = (Kind.CONTINUE, Kind.DIRECTIVE, Kind.FORMAT, Kind.DATA, Kind.GUARD, Kind.RANK)
_WAITS = ("cudadevicesynchronize", "cudathreadsynchronize", "cudastreamsynchronize")
_OBSTACLES: dict[type, str] = {
    resolved.InputOutput: "input or output",
    resolved.Stop: "STOP",
    resolved.GoTo: "GO TO",
    resolved.Concurrent: LONG_WORK,
    resolved.Allocation: "ALLOCATE or DEALLOCATE",
    Reshaping: "an assignment that may allocate",
}


def study(operands: Operands, statement: resolved.Statement, facts: Facts) -> None:
    """For a header, without its body."""
    if statement.kind in _PASSIVE:
        return
    operands.is_evaluated &= statement.kind is not Kind.ELSE_IF
    match statement := statement.meaning:
        case resolved.Assignment() if wait := _ignored_wait(statement, facts):
            operands.read(*wait.children())
            operands.conduct.ignored_wait = wait
        case resolved.Assignment(defined=None):
            _assignment(operands, statement)
        case resolved.PointerAssignment():
            operands.repoint(statement.pointer)
            operands.name(statement.target)
        case resolved.Nullify():
            for pointer in statement.pointers:
                operands.repoint(pointer)
        case resolved.Call(call=typed.Call() as call, chevrons=resolved.Chevrons() as chevrons):
            operands.read(*chevrons.expressions())
            _kernel(operands, call)
            if _changes_unpassed(statement, facts):
                operands.leave(None)
        case resolved.Call(call=typed.IntrinsicCall() as intrinsic):
            operands.read(intrinsic)
        case resolved.Call(labels=[]):
            operands.call(statement.call, is_statement=True)
        case resolved.Offload():
            _region(operands, statement, facts)
        case resolved.CountedDo():
            operands.read(*statement.limits.expressions())
            operands.write(statement.variable)
        case resolved.Associations():
            for selector in statement.expressions():
                operands.name(selector)
        case DataDirective() | DeviceAddresses() | Wait():
            _directive(operands, statement)
        case resolved.Test() | resolved.Case() | resolved.DoWhile() | resolved.Entry():
            operands.read(*statement.expressions())
        case resolved.Return() | resolved.Leave() | Scratch():
            operands.read(*statement.expressions())
        case resolved.OneLine():
            study(operands, statement.construct.header, facts)
            operands.is_evaluated = False
            study(operands, statement.action, facts)
        case _ if type(statement) is not resolved.Statement:
            raise Obstacle(_OBSTACLES.get(type(statement), "this statement"))


def study_compute(operands: Operands, construct: resolved.Construct, facts: Facts) -> None:
    """Its pieces never wait for each other, so it counts as one statement."""
    for each in resolved.constructs_in(construct.body):
        inside = resolved.statements_in(each.body)
        if each.kind is Kind.DO and not any(isinstance(s, resolved.Offload) for s in inside):
            raise Obstacle(LONG_WORK)
    for statement in (construct.header, *resolved.statements_in(construct.body)):
        study(operands, statement, facts)
    is_one_piece = isinstance(construct.header, Compute) and construct.header.is_one_launch
    if (
        operands.conduct.exposed and not is_one_piece
    ):  # a piece may change the subscripts of another
        operands.conduct.exposed = [None]


def _assignment(operands: Operands, statement: resolved.Assignment) -> None:
    target, value = statement.target, statement.value
    if bool(target.category) != bool(value.category):
        raise Obstacle("a defined assignment")
    operands.write(target)
    operands.read(value)


def _ignored_wait(statement: resolved.Assignment, facts: Facts) -> typed.Call | None:
    call, status = statement.value, statement.target
    if not (isinstance(call, typed.Call) and call.name and isinstance(status, typed.VariableRef)):
        return None
    is_wait = call.procedure.parent.origin == "runtime" and call.name.text.lower() in _WAITS
    is_own = status.variable.scope.unit is statement.scope.unit and not status.variable.is_global
    is_plain = status.category == "integer" and status.memory is Memory.HOST
    are_plain = all(
        typed.memory_of(each) is Memory.HOST and not array_syntax.is_optional(each)
        for outer in call.children()
        for each in outer.walk()
    )
    if not (is_wait and is_own and is_plain and are_plain):
        return None
    return None if facts.is_needed_after(statement, paths.path_of(status)) else call


def _kernel(operands: Operands, call: typed.Call) -> None:
    operands.conduct.launches = True
    for dummy, actual in zip(call.procedure.dummies, call.arguments, strict=True):
        if actual is None or not isinstance(dummy, Variable):
            continue
        if dummy.has(Attribute.VALUE) or not isinstance(actual, typed.Designator):
            operands.read(actual)
            continue
        operands.name(actual)
        path = paths.path_of(actual)
        is_free = dummy.intent is not Intent.IN and exposure.is_read_freely(path, actual)
        is_hosts = actual.memory is Memory.HOST  # as ignore_tkr allows
        if is_hosts or (is_free and not (actual.category and _is_declared(actual))):
            operands.leave(None)


def _changes_unpassed(launch: resolved.Call, facts: Facts) -> bool:
    """Whether a kernel may change a module's data that the host reads freely."""
    effects = facts.accesses.of(launch)
    hidden = (each for each in effects.accesses if each.is_hidden)
    return _may_change_unseen(effects, launch.scope) or any(map(_leaves_result, hidden))


def _leaves_result(access: Access) -> bool:
    """Where the host would read it freely."""
    if access.mode is Mode.POINT:
        return exposure.may_be_shared(access.path)
    place = access.place
    is_free = access.changes and exposure.is_read_freely(access.path, place)
    return is_free and not (place.category and _is_declared(place))


def _names_number(access: Access) -> bool:
    """Whether it is to one scalar, which the host can spell as the region does."""
    is_scalar = not (access.place.rank or paths.has_subscripts(access.path))
    return is_scalar and bool(access.place.category) and not access.leaves_unnamed(access.path)


def _may_change_unseen(effects: Effects, scope: Scope) -> bool:
    """A module's allocatable scalar is managed only by that option, and so is read freely."""
    is_unseen = any(each is None or not each.parent.origin for each in effects.calls)
    return is_unseen and scope.file.manages_allocatables


def _is_declared(place: typed.Designator) -> bool:
    """The host never uses such numbers while launches are held."""
    return exposure.is_declared_shared(paths.path_of(place))


def _region(operands: Operands, region: resolved.Offload, facts: Facts) -> None:
    conduct, captures = operands.conduct, facts.roles[region].captures
    conduct.launches = True
    conduct.regions.append(region)
    is_synchronous = region.within is not None and not region.within.queueing.is_async
    conduct.is_awaited |= is_synchronous or bool(facts.roles[region].changed)
    operands.is_evaluated &= region.within is None
    operands.read(*region.expressions())
    operands.is_evaluated = False
    for model in region.copied:
        if isinstance(model, typed.Designator):
            operands.glance(model, exposure.may_copy_results(model))
    has_copies = region.scope.file.has_directives
    effects = facts.accesses.of(region)
    if _may_change_unseen(effects, region.scope):
        operands.leave(None)
    for access in effects.accesses:
        is_pointed = access.mode is Mode.POINT
        may_be_in_place = is_pointed or has_copies or access.place.memory is not Memory.HOST
        if may_be_in_place and _leaves_result(access):
            operands.leave(access.place if not is_pointed and _names_number(access) else None)
    for statement in resolved.statements_in(region.iteration):
        for expr in statement.expressions():
            for place in captures.evaluated_on_device(expr):
                if not captures.is_inside(paths.root_of(paths.path_of(place))):
                    _handed_over(operands, place, region, facts)


def _handed_over(
    operands: Operands, place: typed.Designator, region: resolved.Offload, facts: Facts
) -> None:
    """The host finds where it starts, and reads the scalars that may go by value or be bounds."""
    captures = facts.roles[region].captures
    parts = captures.for_host(place).parts()
    fixed = [*takewhile(lambda part: not captures.varies(part), parts)]
    for subscript in array_syntax.subscripts_of(fixed[-1]):
        for each in subscript.walk():
            if isinstance(each, typed.Designator) and not each.rank:
                operands.glance(each, exposure.may_read_results(each))
    if len(fixed) == len(parts) and not place.rank and place.memory.host_reaches:
        is_by_value = place.category == "integer" or not isinstance(place, typed.Indexed)
        if is_by_value and exposure.may_read_results(place):
            operands.expose(parts[-1])
    if region.within is None and _is_copied(fixed[-1]) and exposure.may_copy_results(fixed[-1]):
        operands.expose(fixed[-1])


def _is_copied(part: typed.Designator) -> bool:
    """By the launch of a kernel loop. An array goes with the object around it."""
    is_member = isinstance(part, typed.ComponentRef) and not typed.holder_of(part)
    return part.memory is Memory.HOST and (is_member or not part.rank)


def _directive(operands: Operands, directive: DataDirective | DeviceAddresses | Wait) -> None:
    conduct = operands.conduct
    conduct.is_directive, operands.is_evaluated = True, False
    named: list[typed.Expr] = []
    if isinstance(directive, DataDirective):
        conduct.sends |= directive.purpose is not Purpose.HOLD
        named += (each.place for each in directive.data)
    for expr in directive.expressions():
        is_value = not expr.rank and expr.category in ("integer", "logical") and expr not in named
        operands.read(expr) if is_value else operands.name(expr)
