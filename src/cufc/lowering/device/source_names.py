"""Notes for a debugger which of the user's names mean what, and where."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, takewhile

from cufc.analysis.roles import Datum
from cufc.diagnostics import Location, SourceError
from cufc.ir import device as ir
from cufc.ir.source_names import SourceName, SourceScope
from cufc.ir.types import Scalar
from cufc.lowering.device.arrays import Array, Binding, Holder
from cufc.lowering.device.builder import Builder, NoNames
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import initial_value
from cufc.semantics.symbols import Procedure, Scope, Variable
from cufc.syntax.kinds import Kind

_Path = tuple[str, ...]
_Named = Iterator[tuple[_Path, Variable | None, Binding]]


class SourceNames(NoNames):
    """A scope's names are taken as it ends, since many are bound only where they are used."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._shown: set[Scope] = set()
        self._captured: Mapping[Datum, Binding] = {}
        self._region: resolved.Offload | None = None

    def stop_at(self, location: Location) -> None:
        self._builder.mark(location)

    def continuations(self, statement: resolved.Statement) -> None:
        lines = statement.source.lines
        if isinstance(statement, resolved.OneLine) and _has_action_apart(statement):
            lines = [each for each in lines if each.line < statement.action.location.line]
        for each in lines:
            if each.line > statement.location.line:
                self._builder.emit(ir.Position(each, is_continuation=True))

    def action_of(self, statement: resolved.OneLine) -> None:
        if _has_action_apart(statement):
            self.continuations(statement.action)
            self.stop_at(statement.action.location)

    @contextmanager
    def of_procedure(self, procedure: Procedure, scope: Scope) -> Iterator[None]:
        dummies = [each.name for each in procedure.dummies]
        with self._routine(procedure.header.name.name, scope, dummies):
            yield

    @contextmanager
    def of_region(self, region: resolved.Offload, data: Mapping[Datum, Binding]) -> Iterator[None]:
        self._captured, self._region = data, region
        unit = region.scope.unit.name.removeprefix("cufc_")  # of a program that has no name
        with self._routine(f"{unit}_loop{region.nest.location.line}", region.inner, []):
            yield

    @contextmanager
    def of_body(self, nodes: list[resolved.Node]) -> Iterator[None]:
        first = [n.header if isinstance(n, resolved.Construct) else n for n in nodes[:1]]
        new = [s for each in first for s in _local_scopes(each.scope) if s not in self._shown]
        if not new:
            yield
            return
        with self._opened(SourceScope(), new) as notes:
            yield
            notes.names = _described(self._declared_in(new), [])

    @contextmanager
    def _routine(self, name: str, scope: Scope, dummies: list[str]) -> Iterator[None]:
        """A debugger does not look outside an inlined procedure, so each lists all that it sees."""
        used = (each.module for outer in scope.enclosing() for each in outer.imports)
        imports = [*dict.fromkeys(module.name for module in used if module.origin != "runtime")]
        home = scope.module.name.partition("@")[0] if scope.module else ""
        # Another file's external procedure comes in a module that cufc made up.
        notes = SourceScope(name, "" if home.startswith("cufc_") else home)
        notes.imports = imports
        if not self._builder.inlining:
            self._builder.function.source = notes
        scopes = _local_scopes(scope)
        with self._opened(notes, scopes):
            yield
            named = (*self._declared_in(scopes), *self._captures(), *self._globals(scope))
            notes.names = _described(iter(named), dummies)

    @contextmanager
    def _opened(self, notes: SourceScope, scopes: list[Scope]) -> Iterator[SourceScope]:
        builder, outer = self._builder, self._shown
        self._shown = outer | {*scopes}
        builder.emit(ir.Position(builder.location, opens=notes))
        try:
            yield notes
        finally:
            self._shown = outer
        builder.emit(ir.Position(builder.location, closes=notes))

    def _declared_in(self, scopes: list[Scope]) -> _Named:
        for scope in scopes:
            for name, variable in [*scope.symbols.items()]:
                if isinstance(variable, Variable):
                    binding = self._builder.bindings.get(variable) or _constant(variable)
                    if binding:
                        yield (name,), variable, binding

    def _captures(self) -> _Named:
        """An operand's subscripts are not those of the array that it is named after."""
        taken: set[str] = set()
        has_operands = self._region is not None and self._region.is_array_statement
        for loop in self._region.loops if self._region and has_operands else ():
            yield (loop.index.name,), loop.index, self._builder.bindings[loop.index]
        for datum, binding in self._captured.items():
            place = datum.place
            if has_operands:
                stem = f"{place.root.variable.name}_operand"
                name = next(n for at in count(1) if (n := stem + str(at) * (at > 1)) not in taken)
                taken.add(name)
                yield (name,), place.whole, binding
            elif spelling := typed.spelling_of(place):
                yield tuple(spelling.split("%")), place.whole, binding

    def _globals(self, scope: Scope) -> _Named:
        listed = (each for outer in scope.enclosing() for each in outer.imports)
        renamed = [local for each in listed for local, _ in each.names]
        for variable, binding in [*self._builder.bindings.items()]:
            if variable.scope.is_module:
                known = [name for name in renamed if scope.lookup(name) is variable]
                is_hidden = scope.lookup(variable.name) not in (variable, None)
                if not (known or is_hidden):
                    known = [variable.name]
                for name in known:
                    yield (name,), variable, binding


def _has_action_apart(statement: resolved.OneLine) -> bool:
    """Whether it is an IF whose action starts on a later line."""
    is_later = statement.action.location.line > statement.location.line
    return statement.construct.kind is Kind.IF and is_later


def _local_scopes(scope: Scope) -> list[Scope]:
    return [*takewhile(lambda each: each.parent and not each.is_module, scope.enclosing())]


def _constant(variable: Variable) -> ir.Expr | None:
    if variable.has(Attribute.PARAMETER) and not variable.rank:
        with suppress(SourceError):
            value = initial_value(variable)
            if isinstance(variable.type, Scalar) and isinstance(value, int | float | complex | str):
                return ir.Literal(value, variable.type)
    return None


def _described(named: _Named, dummies: list[str]) -> list[SourceName]:
    """The first meaning of a name hides the others. Dummies come first, in their order."""
    found: dict[_Path, SourceName] = {}
    for path, variable, binding in named:
        value = binding.target if isinstance(binding, Holder) else binding
        if not isinstance(value, Array):
            found.setdefault(path, SourceName(path, value))
        elif value.base:
            is_string = bool(variable and not variable.rank)
            may_lack = bool(variable and variable.holder)
            shape = (value.dimensions, value.contiguous, is_string, may_lack)
            found.setdefault(path, SourceName(path, value.base, *shape))
    first = [found.pop((name,))._replace(is_dummy=True) for name in dummies if (name,) in found]
    return [*first, *found.values()]
