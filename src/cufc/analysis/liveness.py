"""Whether host code may read a value that a statement leaves.

It gives a meaning only to the plain statements that name the variable, unless other procedures
can see that too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import compress, count

from cufc.analysis import paths
from cufc.analysis.accesses import Access, Accesses, Mode
from cufc.analysis.definitions import Definitions
from cufc.analysis.flow import ENTRY, Graph, Marks
from cufc.analysis.paths import Path
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import DerivedType, Procedure, Scope, Symbol, Variable
from cufc.syntax import openmp
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement as Source

# Such data can be read without its name.
_EXPOSED = (
    Attribute.TARGET, Attribute.VOLATILE, Attribute.ASYNCHRONOUS, Attribute.EQUIVALENCE,
    Attribute.COMMON, Attribute.NAMELIST,
)  # fmt: skip


Doubt = Callable[[resolved.Statement, Path], bool]  # whether a read is not to count


class _Unit:
    """One program or procedure, by its own statements."""

    def __init__(self, body: resolved.Body, accesses: Accesses) -> None:
        self.graph = Graph(body.whole)
        self._accesses = accesses
        self._naming: dict[object, set[int]] = defaultdict(set)
        self.given_data: set[Symbol | None] = set()  # and so saved, even if nothing declares it
        self._by_root: dict[resolved.Statement, dict[object, list[Access]]] = {}
        self._exposed: dict[Variable, bool] = {}
        self._reading_all: set[int] = set()
        self._reading_in_text: dict[object, set[int]] = defaultdict(set)
        for statement, node in self.graph.numbers.items():
            for root in self._roots_in(statement):
                self._naming[root].add(node)
            for source in _unresolved_text(statement):
                for name in source.names():
                    self._reading_in_text[_root_of(statement.scope.lookup(name))].add(node)
            if isinstance(statement, resolved.OpenMp) and _hides_all(statement.directive):
                self._reading_all.add(node)
            for source in _sources_of(statement):
                if source.kind is Kind.DATA:
                    self.given_data |= {*map(statement.scope.lookup, source.names())}

    def _roots_in(self, statement: resolved.Statement) -> Iterator[object]:
        is_listed = isinstance(statement, resolved.Plain) and not statement.starts_scope
        named = [*map(statement.scope.lookup, statement.source.names())] if is_listed else []
        if not is_listed or any(isinstance(each, typed.StatementFunction) for each in named):
            yield from (access.path[0] for access in self._accesses.of(statement).accesses)
        yield from map(_root_of, named)

    def calls_at(self, node: int) -> set[Procedure | None]:
        statement = self.graph.statements[node]
        return self._accesses.of(statement).calls if statement else set()

    @cached_property
    def callers(self) -> dict[Procedure | None, set[int]]:
        found = defaultdict(set)
        for node in self.graph.numbers.values():
            for callee in self.calls_at(node):
                found[callee].add(node)
        return found

    def namers_of(self, root: Variable) -> Iterator[resolved.Statement]:
        return (statement for _, statement in self._statements_naming(root))

    def _statements_naming(self, root: object) -> Iterator[tuple[int, resolved.Statement]]:
        for node in self._naming.get(root, ()):
            if statement := self.graph.statements[node]:
                yield node, statement

    def _accesses_to(self, root: object, statement: resolved.Statement) -> list[Access]:
        """A region has those of all its statements, so they are sorted once."""
        if statement not in self._by_root:
            self._by_root[statement] = {}
            for access in self._accesses.of(statement).accesses:
                self._by_root[statement].setdefault(access.path[0], []).append(access)
        return self._by_root[statement].get(root, [])

    def exposes(self, root: Variable) -> bool:
        """Whether it takes the address, or an ENTRY makes it an argument or a result."""
        if root not in self._exposed:
            self._exposed[root] = any(
                statement.kind is Kind.ENTRY
                or any(access.escapes for access in self._accesses_to(root, statement))
                for _, statement in self._statements_naming(root)
            )
        return self._exposed[root]

    def readers_of(self, root: Variable) -> Iterator[resolved.Statement]:
        unresolved = self._reading_all | self._reading_in_text.get(root, set())
        yield from filter(None, (self.graph.statements[node] for node in unresolved))
        for _, statement in self._statements_naming(root):
            if any(each.reads((root,)) for each in self._accesses_to(root, statement)):
                yield statement

    def live_nodes(self, path: Path, also_reading: set[int], is_doubtful: Doubt) -> Marks:
        """Those before which the value may still be read."""
        reading = also_reading | self._reading_all | self._reading_in_text.get(path[0], set())
        setting = set()
        for node, statement in self._statements_naming(path[0]):
            for access in self._accesses_to(path[0], statement):
                if access.reads(path) and not is_doubtful(statement, path):
                    reading.add(node)
                elif access.sets(path):
                    setting.add(node)
        return self.graph.reaching(reading, setting)

    def nodes_needing_association(self, pointer: Path) -> Marks:
        """Those before which it may still be used. A region that points it has its own."""
        using, pointing = set(), set()
        for node, statement in self._statements_naming(pointer[0]):
            named = self._accesses_to(pointer[0], statement)
            own = [access for access in named if paths.overlap(access.path, pointer)]
            points = [a.mode is Mode.POINT and a.path == pointer for a in own]
            if isinstance(statement, resolved.Offload) and any(points):
                iteration = Definitions(statement.iteration, self._accesses)
                using |= {node} if iteration.uses_earlier_association(pointer) else set()
                continue
            if not all(points) or (own and statement.kind is Kind.DEALLOCATE):
                using.add(node)
            elif own and not isinstance(statement.meaning, resolved.OneLine):
                pointing.add(node)
        return self.graph.reaching(using, pointing)


def _root_of(symbol: Symbol | None) -> object:
    return paths.named_by(symbol)[0] if isinstance(symbol, Variable) else None


def _unresolved_text(statement: resolved.Statement) -> list[Source]:
    """What may read more than its meaning shows: OpenMP's clauses, and the lengths of strings."""
    if isinstance(statement, resolved.OpenMp):
        return statement.directive.lines
    return [each for each in _sources_of(statement) if each.mentions({"character"})]


def _sources_of(statement: resolved.Statement) -> list[Source]:
    """The start of a scope stands for its declarations too."""
    is_start = isinstance(statement, resolved.Plain) and statement.starts_scope
    declarations = statement.scope.specification if is_start else []
    return [statement.source, *(each for each in declarations if isinstance(each, Source))]


def _hides_all(directive: openmp.Directive) -> bool:
    """Whether the stores after it go to copies."""
    return any(dict(directive.clauses).get("default") == [w] for w in ("private", "firstprivate"))


def _is_finalized(path: Path) -> bool:
    types = (step.type for step in path if isinstance(step, Variable))
    derived = (type for type in types if isinstance(type, DerivedType))
    return any(each.has_final for type in derived for each in type.lineage())


class Liveness:
    def __init__(
        self, bodies: Mapping[Scope, resolved.Body], accesses: Accesses, modules: set[Scope]
    ) -> None:
        """`modules` are those that this file defines."""
        self._bodies = bodies
        self._accesses = accesses
        self._modules = modules
        self._units: dict[Scope, _Unit] = {}
        self._callees: dict[Procedure | None, set[Procedure | None]] = {}
        self._live: dict[tuple[Scope, Path], Marks] = {}
        self._is_doubtful: Doubt = lambda statement, path: False

    def without(self, is_doubtful: Doubt) -> "Liveness":
        """Of the same code, were some of its reads not there."""
        other = copy(self)
        other._live, other._is_doubtful = {}, is_doubtful
        return other

    def statements_of(self, body: resolved.Body) -> list[resolved.Statement]:
        """As the questions here know them: one that may jump has given way to its meaning."""
        return [*self._unit(body.scope).graph.numbers]

    def is_needed_after(
        self, statement: resolved.Statement, path: Path, is_always_set: bool
    ) -> bool:
        """A variable of a module or of a host that is always set is a temporary to other files."""
        root, home = paths.root_of(path), statement.scope.unit
        if root.intent is Intent.IN and not paths.follows_pointer(path):
            return False
        if root.has(*_EXPOSED) or root.cray_pointer or paths.follows_pointer(path):
            return True
        if root.has(Attribute.DUMMY, Attribute.RESULT) and not root.has(Attribute.VALUE):
            return True
        owners = {home, root.scope.unit} & self._bodies.keys()
        if any(self._unit(each).exposes(root) for each in owners):
            return True
        is_own = root.scope.unit is home
        if _is_finalized(path) and not root.scope.is_module:
            return True
        if not is_own and (not is_always_set or self._is_read_elsewhere(path, home)):
            return True
        graph, live = self._unit(home).graph, self._live_nodes(home, path)
        is_saved = root.is_saved or root in self._unit(home).given_data
        if live[ENTRY] and home.is_procedure and (is_saved or not is_own):
            return True
        return any(live[edge.target] for edge in graph.edges[graph.numbers[statement]])

    def readers_of(self, root: Variable) -> list[resolved.Statement] | None:
        """None if code that does not name it may read it too."""
        is_lent = root.has(Attribute.DUMMY, Attribute.RESULT, *_EXPOSED)
        if (
            is_lent
            or root.cray_pointer
            or root.scope.unit.is_module
            or root.scope.unit not in self._bodies
        ):
            return None
        units = [*map(self._unit, self.seeing(root))]
        if any(each.exposes(root) for each in units):
            return None
        return [statement for each in units for statement in each.readers_of(root)]

    def namers_of(self, root: Variable) -> list[resolved.Statement]:
        return [each for scope in self.seeing(root) for each in self._unit(scope).namers_of(root)]

    def is_given_data(self, local: Variable) -> bool:
        return local in self._unit(local.scope.unit).given_data

    def body_of(self, unit: Scope) -> resolved.Body:
        return self._bodies[unit]

    def graph_of(self, unit: Scope) -> Graph:
        return self._unit(unit).graph

    def is_association_needed_after(self, statement: resolved.Statement, pointer: Path) -> bool:
        root, home = paths.root_of(pointer), statement.scope.unit
        if root.has(Attribute.DUMMY, Attribute.RESULT) or paths.follows_pointer(pointer[:-1]):
            return True
        for scope in self.seeing(root):
            unit = self._unit(scope)
            needing = unit.nodes_needing_association(pointer)
            if scope is home:
                following = unit.graph.edges[unit.graph.numbers[statement]]
                if any(needing[edge.target] for edge in following):
                    return True
            elif 1 in needing and scope is root.scope.unit:
                return True
            if needing[ENTRY] and scope.is_procedure and (scope is not home or root.is_saved):
                return True
        return False

    def _unit(self, scope: Scope) -> _Unit:
        if scope not in self._units:
            self._units[scope] = _Unit(self._bodies[scope], self._accesses)
        return self._units[scope]

    @cached_property
    def _units_within(self) -> dict[Scope, list[Scope]]:
        found = defaultdict(list)
        for unit in self._bodies:
            for scope in unit.enclosing():
                found[scope].append(unit)
        return found

    def seeing(self, root: Variable) -> Iterable[Scope]:
        """The units of this file that can name it."""
        owner = root.scope.unit
        return self._bodies if owner.is_module else self._units_within[owner]

    def _live_nodes(self, home: Scope, path: Path) -> Marks:
        if (home, path) not in self._live:
            root, unit = paths.root_of(path), self._unit(home)
            others = (scope for scope in self.seeing(root) if scope is not root.scope.unit)
            readers = {s.procedure for s in others if self._read_by(s, path)[ENTRY]}
            calling: set[int] = set()
            for callee, nodes in unit.callers.items() if readers or root.scope.is_module else ():
                if any(
                    each in readers or self._may_read_unseen(each, root, bool(readers))
                    for each in self._reached_from({callee})
                ):
                    calling |= nodes
            self._live[home, path] = unit.live_nodes(path, calling, self._is_doubtful)
        return self._live[home, path]

    def _read_by(self, scope: Scope, path: Path) -> Marks:
        """The live nodes of a unit, by its own statements."""
        return self._unit(scope).live_nodes(path, set(), self._is_doubtful)

    def _is_read_elsewhere(self, path: Path, home: Scope) -> bool:
        """Whether another unit of this file may read what `home` leaves."""
        for scope in self.seeing(paths.root_of(path)):
            unit = self._unit(scope)
            if scope is home or 1 not in (live := self._read_by(scope, path)):
                continue
            nodes = {*compress(count(), live)}
            before = nodes | {each for node in nodes for each in unit.graph.predecessors[node]}
            reached = self._reached_from({call for node in before for call in unit.calls_at(node)})
            # An interface, a dummy or a pointer may stand for `home`.
            unseen = (self._may_read_unseen(each, paths.root_of(path), True) for each in reached)
            if live[ENTRY] or home.procedure in reached or any(unseen):
                return True
        return False

    def _reached_from(self, called: set[Procedure | None]) -> set[Procedure | None]:
        reached, pending = set(called), [*called]
        while pending:
            pending += (new := self._called_by(pending.pop()) - reached)
            reached |= new
        return reached

    def _called_by(self, caller: Procedure | None) -> set[Procedure | None]:
        if caller not in self._callees:
            self._callees[caller] = set()
            if caller and caller.scope in self._bodies:
                self._callees[caller] = {*self._unit(caller.scope).callers}
        return self._callees[caller]

    def _may_read_unseen(self, callee: Procedure | None, root: Variable, has_readers: bool) -> bool:
        """Whether code that is not in this file may read it, or call back what does."""
        if callee and (
            callee.scope in self._bodies or not callee.on_host or callee.parent.origin == "runtime"
        ):
            return False
        if callee and root.scope in self._modules and callee.parent.module not in self._modules:
            if callee.has_body or callee.is_from_gfortran:  # it was compiled before that module
                return False
        is_public = root.scope.is_module and root.scope.exported(root.name) is not None
        return (
            has_readers
            or is_public
            or bool(callee and root.scope.is_module and callee.parent is root.scope)
        )
