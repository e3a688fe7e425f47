"""Whether a launch is the last to read the values that a local array has.

do step = 1, steps
  work(1:n) = a(1:n) + b(1:n)
  c(1:n) = work(1:n)**2           the last: the next step sets all that it reads
end do

Transfers only move values, so a read of either copy of mapped data counts, and they do not.
"""

from collections.abc import Collection, Iterator
from functools import cache

from cufc.analysis.accesses import Access, Accesses, Mode
from cufc.analysis.flow import ENTRY, Marks
from cufc.analysis.fresh_values import Lists, lists_of, start_of_fresh_values
from cufc.analysis.liveness import Liveness
from cufc.analysis.paths import Subscripts, path_of, root_of
from cufc.ir.types import Memory, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.device_aliases import DeviceAlias, alias_in
from cufc.semantics.directives.control import DeviceAddresses
from cufc.semantics.directives.nodes import Action, DataDirective
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax.kinds import Kind

_KEEPING_ADDRESSES = (Action.USE_DEVICE, Action.DEVICE_POINTER, Action.ATTACH)


def _is_passed(access: Access) -> bool:
    """As an array, to a procedure whose accesses are known."""
    return len(access.path) > 1 and access.path[-1] == Subscripts(None, is_section=True)


class LastUses:
    def __init__(self, liveness: Liveness, accesses: Accesses) -> None:
        self._liveness, self._accesses = liveness, accesses
        self._readers = cache(self._readers_of)
        self._needing = cache(self._nodes_needing)
        self._aliased = cache(self._aliased_in)
        self._lists = cache(self._lists_of)
        self._has_threads = cache(self._has_host_threads)

    def is_last(self, region: resolved.Offload, array: typed.Designator) -> bool:
        """`array` is what the launch hands over."""
        path = path_of(array)
        return len(path) == 1 and self._is_dead_after({region}, root_of(path))

    def are_last(self, array: typed.Designator, places: Collection[typed.Designator]) -> bool:
        """Of array syntax, whose last kernel ends the reading of `places`."""
        root, own = root_of(path_of(array)), set()
        for statement in self._readers(root) or ():
            reads = (a for a in self._accesses.of(statement).accesses if a.reads((root,)))
            match {each.place in places for each in reads}:
                case found if found == {True}:
                    own.add(statement)
                case found if True in found:
                    return False
        return bool(own) and self._is_dead_after(own, root)

    def _is_dead_after(self, statements: set[resolved.Statement], root: Variable) -> bool:
        home, readers = next(iter(statements)).scope.unit, self._readers(root)
        if readers is None or not statements <= {*readers}:
            return False
        graph = self._liveness.graph_of(home)
        own = {graph.numbers[each] for each in statements}
        following = {edge.target for node in own for edge in graph.edges[node]} - own
        outlives_call = root.scope.unit is not home or (root.is_saved and home.is_procedure)
        for reader in readers:
            unit, needing = reader.scope.unit, self._needing(reader, root)
            if self._has_threads(unit) or (unit is home and any(needing[n] for n in following)):
                return False
            if (outlives_call or unit is not home) and self._is_open(unit, needing):
                return False
        return True

    def _is_open(self, unit: Scope, needing: Marks) -> bool:
        """Whether a value that another call left may get there."""
        statements = self._liveness.graph_of(unit).numbers.items()
        calls = (self._accesses.of(each).calls for each, node in statements if needing[node])
        return bool(needing[ENTRY]) or any(calls)

    def _has_host_threads(self, unit: Scope) -> bool:
        """The flow graph does not have the order in which those run."""
        return any(isinstance(e, resolved.OpenMp) for e in self._liveness.graph_of(unit).numbers)

    def _lists_of(self, unit: Scope) -> Lists:
        return lists_of(self._liveness.body_of(unit).nodes)

    def _readers_of(self, root: Variable) -> list[resolved.Statement] | None:
        """None if code that does not name the array may read it too."""
        is_own_memory = not root.has(Attribute.POINTER, Attribute.ASSOCIATE)
        if not (root.rank and is_own_memory and isinstance(root.type, Scalar)):
            return None
        readers = self._liveness.readers_of(root)
        if readers is None or self._liveness.is_given_data(root):
            return None
        if any(root in self._aliased(unit) for unit in self._liveness.seeing(root)):
            return None
        if any(self._may_keep_address(each, root) for each in self._liveness.namers_of(root)):
            return None
        return [each for each in readers if not self._only_moves(each, root)]

    def _may_keep_address(self, statement: resolved.Statement, root: Variable) -> bool:
        """As a library's descriptor, a graph or a table of pointers does."""
        if isinstance(statement, DataDirective):
            places = (each.place for each in statement.data if each.action in _KEEPING_ADDRESSES)
            return any(path_of(each)[0] is root for each in places)
        own = statement.iteration if isinstance(statement, resolved.Offload) else [statement]
        for each in resolved.statements_in(own):
            effects = self._accesses.of(each)
            if any(
                a.path[0] is root and (effects.calls or _is_passed(a)) for a in effects.accesses
            ):
                return True
        return False

    def _aliased_in(self, unit: Scope) -> set[Variable]:
        """The data whose copies have other names there, as in `host_data` or for a device dummy."""
        aliases: list[DeviceAlias | None] = []
        for statement in self._liveness.graph_of(unit).numbers:
            if isinstance(statement, DataDirective | DeviceAddresses):
                aliases += statement.aliases
            elif not isinstance(statement, resolved.Plain):
                aliases += map(alias_in, statement.walk())
        return {root_of(path_of(each.original)) for each in aliases if each}

    def _only_moves(self, statement: resolved.Statement, root: Variable) -> bool:
        if not isinstance(statement, DataDirective):
            return False
        reads = (each for each in self._accesses.of(statement).accesses if each.reads((root,)))
        return {each.place for each in reads} <= {each.place for each in statement.data}

    def _nodes_needing(self, reader: resolved.Statement, root: Variable) -> Marks:
        """Those before which it may still read a value that the array has."""
        unit = reader.scope.unit
        graph = self._liveness.graph_of(unit)
        walls = [*self._discarding(root)]
        walls += filter(
            None, [start_of_fresh_values(reader, root, self._lists(unit), self._accesses)]
        )
        numbers = {graph.numbers[each] for each in walls if each in graph.numbers}
        return graph.reaching({graph.numbers[reader]}, numbers)

    def _discarding(self, root: Variable) -> Iterator[resolved.Statement]:
        """The statements that leave none of its values in any copy."""
        for statement in self._liveness.namers_of(root):
            own = [each for each in self._accesses.of(statement).accesses if each.path == (root,)]
            if statement.kind is Kind.DEALLOCATE and any(each.mode is Mode.POINT for each in own):
                yield statement
            elif root.memory is Memory.DEVICE and isinstance(statement, resolved.Assignment):
                if [each.mode for each in own] == [Mode.WRITE] and not self._reads(statement, root):
                    yield statement

    def _reads(self, statement: resolved.Statement, root: Variable) -> bool:
        return any(each.reads((root,)) for each in self._accesses.of(statement).accesses)
