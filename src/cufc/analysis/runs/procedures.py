"""The conduct of constructs and of whole procedures, from that of their statements."""

from collections.abc import Callable

from cufc.analysis.facts import Facts
from cufc.analysis.runs import statements
from cufc.analysis.runs.callees import Callees
from cufc.analysis.runs.conduct import LONG_WORK, MOST_WORK, Conduct, Obstacle
from cufc.analysis.runs.exposure import addressable_ahead_of_loop
from cufc.analysis.runs.operands import Operands, is_finalized
from cufc.analysis.runs.steps import Steps, reached
from cufc.semantics import constants, resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import declared_length
from cufc.semantics.directives.nodes import HostLoop
from cufc.semantics.files import CheckedFile
from cufc.semantics.symbols import DerivedType, Scope, Variable
from cufc.syntax import executable
from cufc.syntax.kinds import Kind

_LONGEST_HELPER = 100  # statements


class Procedures:
    def __init__(self, file: CheckedFile, facts: Facts) -> None:
        self.facts = facts
        self.callees = Callees(file)
        self._launching = {each.scope for each in self.callees.launching}
        self._steps: dict[resolved.Body, Steps] = {}
        self._calls: dict[resolved.Body, Conduct] = {}
        self._known: dict[tuple[resolved.Node, ...], Conduct] = {}

    def steps_of(self, body: resolved.Body) -> Steps:
        if body not in self._steps:
            self._steps[body] = Steps(body, self)
        return self._steps[body]

    def may_be_entered(self, body: resolved.Body) -> bool:
        """While launches are held. Nothing can guard what runs before or after its statements."""
        procedure = body.scope.procedure
        if not procedure or (procedure.is_elemental and body in self.callees.launching):
            return False
        has_entries = any(each.kind is Kind.ENTRY for each in procedure.construct.body)
        return not (has_entries or self._has_own_work(body.entry, body.scope))

    def of(self, *nodes: resolved.Node) -> Conduct:
        if nodes not in self._known:
            self._known[nodes] = self._studied(nodes[0], lambda each: self._study(each, nodes))
        return self._known[nodes]

    def of_next_trip(self, loop: resolved.Construct) -> Conduct:
        if isinstance(header := loop.header.meaning, resolved.CountedDo):
            variable = header.variable
            return self._studied(loop, lambda operands: operands.write(variable))
        return self.of(loop.header)

    def is_followed(self, construct: resolved.Construct) -> bool:
        """Whether launches may be held within it, so that its statements are steps."""
        header = construct.header
        if construct.kind is Kind.BLOCK:
            return not self._has_own_work(header, construct.parts[0].scope)
        if construct.kind is not Kind.DO:
            is_whole = construct.kind in (Kind.WHERE, Kind.FORALL, Kind.COMPUTE_REGION)
            return not (is_whole or construct.kind is Kind.CRITICAL or isinstance(header, HostLoop))
        if executable.is_concurrent(header.source) or header.scope.unit not in self._launching:
            return False
        return any(map(self._makes_loop_launch, resolved.statements_in(construct.body)))

    def may_launch(self, node: resolved.Node) -> bool:
        if isinstance(node, resolved.Construct):
            return node.kind in (Kind.WHERE, Kind.COMPUTE_REGION)
        if node.scope.unit not in self._launching:
            return False
        return any(map(self.callees.may_lead_to_launch, resolved.statements_in([node])))

    def _makes_loop_launch(self, statement: resolved.Statement) -> bool:
        """An unknown subroutine that gets elements does the host's work, and often very little."""
        if not self.may_launch(statement):
            return False
        meaning = statement.meaning
        conduct = self.of(meaning.action if isinstance(meaning, resolved.OneLine) else statement)
        callee = conduct.callee
        if callee and not callee.is_known_to_launch:
            return not any(isinstance(a, typed.Indexed) and not a.rank for _, a in callee.arguments)
        return conduct.is_active

    def _studied(self, node: resolved.Node, study: Callable[[Operands], None]) -> Conduct:
        scope = (node.header if isinstance(node, resolved.Construct) else node).scope
        operands = Operands(scope, self.callees, self._of_call)
        is_action = node.kind in (Kind.CALL, Kind.ASSIGNMENT)
        operands.may_launch = is_action and scope.unit in self._launching
        try:
            study(operands)
        except Obstacle as obstacle:
            return Conduct(str(obstacle))
        return operands.conduct if operands.conduct.work <= MOST_WORK else Conduct(LONG_WORK)

    def _study(self, operands: Operands, nodes: tuple[resolved.Node, ...]) -> None:
        for node in nodes:
            if isinstance(node, resolved.Statement):
                if node.kind is Kind.ENTRY or (_is_line(node) and _jumps(node)):
                    raise Obstacle("this statement")
                statements.study(operands, node, self.facts)
            elif node.kind is Kind.COMPUTE_REGION:
                statements.study_compute(operands, node, self.facts)
            elif node.kind is Kind.WHERE:
                self._study(operands, (*resolved.statements_in([node]),))
            elif node.kind is Kind.DO:
                self._short_loop(operands.conduct, node)
            else:
                raise Obstacle(LONG_WORK)
        conduct = operands.conduct
        if operands.launches_midway and (conduct.exposed or conduct.launches):
            raise Obstacle("this statement")  # a guard would come too early
        if conduct.ignored_wait and nodes[0].kind is not Kind.ASSIGNMENT:
            raise Obstacle("this statement")

    def _short_loop(self, conduct: Conduct, loop: resolved.Construct) -> None:
        header = loop.header.meaning
        limits = header.limits.expressions() if isinstance(header, resolved.CountedDo) else []
        numbers = [each.value for each in limits if isinstance(each.value, int)]
        if not limits or len(numbers) < len(limits) or 0 in numbers[2:]:
            raise Obstacle(LONG_WORK)
        trips = len(constants.loop_range(*numbers)[: MOST_WORK + 1])
        pending: list[resolved.Node] = [loop.header, *loop.body]
        earlier, exposed = [*conduct.exposed], []
        for node in pending:
            if isinstance(node, resolved.Construct) and node.kind in (Kind.IF, Kind.SELECT_CASE):
                pending += [each for part in node.parts for each in (part.header, *part.body)]
                continue
            is_jump = isinstance(node, resolved.Statement) and _jumps(node)
            inside = self.of(node)
            if inside.obstacle or is_jump or inside.is_active or inside.is_directive:
                raise Obstacle(inside.obstacle or LONG_WORK)
            conduct.include(inside, trips)
            exposed += inside.exposed
            if conduct.work > MOST_WORK:
                raise Obstacle(LONG_WORK)
        scope, changed = loop.header.scope, conduct.changed
        conduct.exposed = earlier + [addressable_ahead_of_loop(e, scope, changed) for e in exposed]

    def _has_own_work(self, entry: resolved.Statement, scope: Scope) -> bool:
        """Whether the declarations of a procedure or a BLOCK are not quiet."""
        variables = [each for each in scope.variables() if each.scope is scope]
        if any(_ends_here(each) and (is_finalized(each) or _is_reset(each)) for each in variables):
            return True
        lengths = [each for each in map(declared_length, variables) if each]
        bounds = entry.meaning.expressions()
        conduct = self._studied(entry, lambda operands: operands.read(*bounds, *lengths))
        return bool(conduct.obstacle or conduct.exposed or conduct.helpers)

    def _of_call(self, body: resolved.Body) -> Conduct:
        if body not in self._calls:
            self._calls[body] = Conduct("recursion")
            if not self.may_be_entered(body):
                self._calls[body] = Conduct("its declarations")
            elif body in self.callees.launching:
                self._calls[body] = Conduct(launches=True)
            else:
                self._calls[body] = self._of_helper(body)
        return self._calls[body]

    def _of_helper(self, body: resolved.Body) -> Conduct:
        """A subroutine that is quiet on some path releases for itself on the others."""
        if sum(1 for _ in resolved.statements_in(body.nodes)) > _LONGEST_HELPER:
            return Conduct(LONG_WORK)
        steps, total = self.steps_of(body), Conduct()
        met = reached([steps.entry], lambda s: s.following, lambda s: not s.conduct.obstacle)
        for step in met:
            total.include(step.conduct)
        total.changed = [each for each in total.changed if each.scope.unit is not body.scope]
        if not any(each.conduct.obstacle or each.conduct.may_owe_wait for each in met):
            return total
        procedure = body.scope.procedure
        assert procedure
        if steps.exit not in met or procedure.is_pure or procedure.result:
            return Conduct(LONG_WORK)
        return Conduct(work=total.work, helpers=[body])


def _is_line(statement: resolved.Statement) -> bool:
    return statement.kind is Kind.ONE_LINE_IF and isinstance(statement.meaning, resolved.OneLine)


def _jumps(statement: resolved.Statement) -> bool:
    actions = resolved.statements_in([statement.meaning])
    return any(each.kind in (Kind.RETURN, Kind.EXIT, Kind.CYCLE) for each in actions)


def _ends_here(variable: Variable) -> bool:
    if variable.has(Attribute.DUMMY) and not variable.has(Attribute.VALUE):
        return variable.intent is Intent.OUT and not variable.has(Attribute.POINTER)
    return not (variable.is_saved or variable.has(Attribute.POINTER, Attribute.PARAMETER))


def _is_reset(variable: Variable) -> bool:
    """Whether the caller's object gets its default values before the first statement."""
    type = variable.type
    return (
        variable.intent is Intent.OUT and isinstance(type, DerivedType) and type.needs_initializing
    )
