"""The CLASS objects of the host's for which a region needs more than the declared type.

Device code takes each as its declared type. That is right for any extension, unless a procedure
calls a binding of the object, or treats it as a whole.
"""

from collections.abc import Iterator, Mapping

from cufc.analysis import paths
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.host_queries import is_polymorphic
from cufc.semantics.symbols import Procedure, Symbol, Variable


class DynamicTypes:
    def __init__(self, device_bodies: Mapping[Procedure, resolved.Body]) -> None:
        self._bodies = device_bodies
        self._matters: dict[Symbol, bool] = {}

    def needed_by(self, region: resolved.Offload) -> list[typed.Designator]:
        return [
            actual
            for call in _nodes_in(region.iteration)
            if isinstance(call, typed.Call)
            for actual in self._needed_for(call)
            if isinstance(actual, typed.Designator) and is_polymorphic(actual)
            if not paths.root_of(paths.path_of(actual)).scope.runs_on_device
        ]

    def _needed_for(self, call: typed.Call) -> Iterator[typed.Expr | None]:
        yield from call.dispatched[:1] if call.dispatched else ()
        yield from (each for at, each in enumerate(call.arguments) if self._is_needed(call, at))

    def _is_needed(self, call: typed.Call, position: int) -> bool:
        body = self._bodies.get(call.procedure)
        callee = (body and body.scope.procedure) or call.procedure
        dummy = callee.dummies[position]
        if not (isinstance(dummy, Variable) and dummy.has(Attribute.POLYMORPHIC)):
            return False
        if body is None or dummy.intent is Intent.OUT or dummy.has(Attribute.VALUE):
            return True
        if dummy not in self._matters:
            self._matters[dummy] = False  # for a call that closes a circle
            self._matters[dummy] = self._is_used_whole(dummy, body)
        return self._matters[dummy]

    def _is_used_whole(self, dummy: Variable, body: resolved.Body) -> bool:
        nodes = [*_nodes_in(body.whole)]
        uses = {n for n in nodes if isinstance(n, typed.VariableRef) and n.variable is dummy}
        harmless: set[typed.Expr | None] = set()
        for node in nodes:
            if isinstance(node, typed.ComponentRef):
                harmless.add(node.base)
            elif isinstance(node, typed.Call):
                if node.dispatched and node.dispatched[0] in uses:
                    return True
                passed = ((at, each) for at, each in enumerate(node.arguments) if each in uses)
                harmless |= {each for at, each in passed if not self._is_needed(node, at)}
        return not uses <= harmless


def _nodes_in(code: list[resolved.Node]) -> Iterator[typed.Expr]:
    return (node for statement in resolved.statements_in(code) for node in statement.walk())
