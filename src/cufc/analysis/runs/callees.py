"""Which procedure a call reaches, and whether that may be entered while launches are held."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from cufc.analysis.array_syntax import is_device_array, is_inquiry
from cufc.semantics import dispatch, module_marks, names, resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.abandoned_locals import is_of_library
from cufc.semantics.files import CheckedFile
from cufc.semantics.host_queries import is_polymorphic
from cufc.semantics.symbols import Generic, Opaque, Procedure, Scope, Symbol, Variable
from cufc.syntax import tree
from cufc.syntax.executable import may_be_call
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement as Source

_DECLARING_PROCEDURES = (Kind.ENTRY, Kind.POINTER, Kind.PROCEDURE, Kind.DECLARATION)


class Callee(NamedTuple):
    arguments: list[tuple[Symbol | None, typed.Expr]]  # each with its dummy, if that is known
    body: resolved.Body | None = None  # if this file has it
    witness: str = ""  # or else the symbol that its object defines, if it takes part
    is_known_to_launch: bool = False
    declared: typed.Designator | None = None  # an object that must have its declared type


class Callees:
    def __init__(self, file: CheckedFile) -> None:
        self._bodies = {
            scope.procedure: body for scope, body in file.host_bodies.items() if scope.procedure
        }
        self._marks = file.launch_marks
        self._named: dict[tuple[Scope, str], list[Procedure]] = {}
        self.launching = self._find_launching([*file.host_bodies.values()])

    def may_lead_to_launch(self, statement: resolved.Statement) -> bool:
        """This parses few statements."""
        if _uses_device(statement) or may_be_call(statement.source):
            return True
        return any(map(self._launches, self._candidates(statement)))

    def of(self, call: typed.Expr, scope: Scope) -> Callee | None:
        """None if nothing could tell whether it takes part."""
        if isinstance(call, typed.Unknown):
            return self._without_interface(call, scope)
        if not isinstance(call, typed.Call) or call.name is None:
            return None
        procedure, declared = call.procedure, None
        if isinstance(call.name, tree.Name) and _may_be_any(call.name.name, scope):
            return None
        if call.dispatched and is_polymorphic(call.dispatched[0]):
            passed = call.dispatched[0]
            is_abstract = getattr(passed.type, "is_abstract", True)
            if not isinstance(passed, typed.Designator) or passed.rank or is_abstract:
                return None
            declared = passed
        if procedure.parent.origin or (procedure.is_interface and is_of_library(procedure.name)):
            return None
        body = self._body_of(procedure)
        dummies = body.scope.procedure.dummies if body and body.scope.procedure else []
        pairs = zip(dummies or procedure.dummies, call.arguments, strict=False)
        arguments: list[tuple[Symbol | None, typed.Expr]] = [(d, a) for d, a in pairs if a]
        if not (body or procedure.is_interface or self._launches(procedure)):
            return None
        witness = "" if body else names.witness_of(procedure)
        return Callee(arguments, body, witness, self._launches(procedure), declared)

    def _without_interface(self, call: typed.Unknown, scope: Scope) -> Callee | None:
        named = call.syntax.base if isinstance(call.syntax, tree.Apply) else call.syntax
        if not (call.is_call and isinstance(named, tree.Name)) or call.is_certain:
            return None
        symbol = scope.lookup(named.name)
        name = symbol.name if symbol else named.name
        is_external = symbol is None or isinstance(symbol, Opaque | Variable)
        if not is_external or _may_be_any(named.name, scope) or is_of_library(name):
            return None
        procedure = scope.file.externals.get(name)
        if procedure and not procedure.header.binding and (body := self._bodies.get(procedure)):
            pairs = [*zip(chain(procedure.dummies, repeat(None)), call.operands, strict=False)]
            return Callee(pairs, body, is_known_to_launch=body in self.launching)
        return Callee([(None, each) for each in call.operands], witness=names.witness_named(name))

    def _body_of(self, procedure: Procedure) -> resolved.Body | None:
        if procedure.is_interface:
            defined = procedure.parent.file.externals.get(procedure.name)
            if defined and names.witness_of(defined) == names.witness_of(procedure):
                return self._bodies.get(defined)
        return self._bodies.get(procedure)

    def _launches(self, procedure: Procedure) -> bool:
        body = self._body_of(procedure)
        return body in self.launching if body else self._is_marked(procedure)

    def _is_marked(self, procedure: Procedure) -> bool:
        return bool(self._marks) and module_marks.mark_of_launching(procedure) in self._marks

    def _find_launching(self, bodies: list[resolved.Body]) -> set[resolved.Body]:
        found, callers = set[resolved.Body](), defaultdict[resolved.Body, list[resolved.Body]](list)
        for body in bodies:
            statements = [*resolved.statements_in(body.nodes)]
            if any(map(_uses_device, statements)):
                found.add(body)
                continue
            for procedure in {each for s in statements for each in self._candidates(s)}:
                if callee := self._body_of(procedure):
                    callers[callee].append(body)
                elif self._is_marked(procedure):
                    found.add(body)
        pending = [*found]
        while pending:
            pending += (new := {*callers[pending.pop()]} - found)
            found |= new
        return found

    def _candidates(self, statement: resolved.Statement) -> Iterator[Procedure]:
        """What it may call. Only a binding needs the statement's meaning."""
        source, scope = statement.source, statement.scope
        if isinstance(statement, resolved.Plain) and statement.starts_scope:
            return
        for name in source.names():
            if (scope, name) not in self._named:
                self._named[scope, name] = _procedures_named(name, scope)
            yield from self._named[scope, name]
        if may_be_call(source) and "%" in source.text:
            for action in resolved.statements_in([statement.meaning]):
                call = action.meaning.call if isinstance(action.meaning, resolved.Call) else None
                if isinstance(call, typed.Call):
                    yield call.procedure


def _procedures_named(name: str, scope: Scope) -> list[Procedure]:
    symbol = scope.lookup(name)
    if isinstance(symbol, Generic):
        return [each for *_, each in symbol.specifics if isinstance(each, Procedure)]
    found = symbol if isinstance(symbol, Procedure) else scope.file.externals.get(name)
    return [found] if found and found is not scope.procedure else []


def _uses_device(statement: resolved.Statement) -> bool:
    if isinstance(statement, resolved.Assignment):
        operands = (each for outer in statement.expressions() for each in _operands_of(outer))
        return any(map(is_device_array, operands))
    is_launch = isinstance(statement, resolved.Call) and statement.chevrons is not None
    return is_launch or isinstance(statement, resolved.Offload | resolved.Directive)


def _operands_of(outermost: typed.Expr) -> list[typed.Expr]:
    found = [outermost]
    for expr in found:
        is_opened = isinstance(expr, typed.Operation | typed.IntrinsicCall) or expr.rank > 0
        if is_opened and not (isinstance(expr, typed.Designator) or is_inquiry(expr)):
            found += expr.children()
    return found


def _may_be_any(name: str, scope: Scope) -> bool:
    """Whether it may be a dummy procedure or a procedure pointer."""
    symbol = scope.lookup(name)
    if isinstance(symbol, Generic) or (isinstance(symbol, Procedure) and symbol.has_body):
        return False
    if dispatch.owner_of(symbol, scope) or (isinstance(symbol, Opaque) and symbol.interface):
        return True
    if isinstance(symbol, Variable) and symbol.has(Attribute.DUMMY, Attribute.POINTER):
        return True
    homes = [*scope.enclosing()]
    if isinstance(symbol, Procedure):
        homes.append(symbol.parent)
    elif symbol and not any(each.symbols.get(name) is symbol for each in homes):
        return True  # a module's
    own = {name, symbol.name if symbol else name}
    return any(each.mentions(own) for home in homes for each in _pointers_and_entries(home))


@lru_cache(maxsize=64)
def _pointers_and_entries(scope: Scope) -> list[Source]:
    """No symbol tells what these statements make of a procedure."""
    nodes = (*scope.specification, *scope.execution)
    statements = (e for e in nodes if isinstance(e, Source) and e.kind in _DECLARING_PROCEDURES)
    return [each for each in statements if each.kind is Kind.ENTRY or each.mentions({"pointer"})]
