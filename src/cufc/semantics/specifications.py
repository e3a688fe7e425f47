"""The expressions among host declarations that involve CUDA data, with their meanings."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from cufc.diagnostics import SourceError
from cufc.semantics import typed
from cufc.semantics.checker import Checker
from cufc.semantics.host_queries import has_own_storage
from cufc.semantics.relevance import may_get_copies
from cufc.semantics.symbols import Scope, Symbol, Variable
from cufc.syntax import declarations, executable, nodes, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_EVALUATING = (Kind.ASSIGNMENT, Kind.DECLARATION, Kind.DIMENSION)
_SHAPE_INQUIRIES = ("size", "shape", "lbound", "ubound", "sizeof", "c_sizeof")


def evaluated_by(
    statement: Statement, scope: Scope, table: Mapping[str, Symbol]
) -> list[typed.Expr]:
    """The bounds in a statement that names device data, or such a statement function's value.

    `table` holds what it declares: the scope's symbols, or a type's components.
    """
    if statement.kind not in _EVALUATING:
        return []
    named = map(scope.lookup, statement.names())
    if not any(isinstance(each, Variable) and not each.memory.host_reaches for each in named):
        return []
    return _expressions_of(statement, scope, table)


def passing_copies(
    statement: Statement, scope: Scope, table: Mapping[str, Symbol]
) -> list[typed.Expr]:
    """The same, of one in which gfortran may give a function a copy of a mapped array."""
    if statement.kind not in _EVALUATING or not scope.file.has_directives:
        return []
    for symbol in map(scope.lookup, statement.names()):
        is_packed = isinstance(symbol, Variable) and symbol.name in scope.file.packed_objects
        if is_packed or may_get_copies(symbol):
            with suppress(SourceError):  # gfortran judges it
                return _expressions_of(statement, scope, table)
    return []


def _expressions_of(
    statement: Statement, scope: Scope, table: Mapping[str, Symbol]
) -> list[typed.Expr]:
    written: list[tree.Expr] = []
    if statement.kind is Kind.ASSIGNMENT:
        definition = executable.parse(statement)
        assert isinstance(definition, nodes.Assignment)
        written.append(definition.value)
    else:
        for variable in map(table.get, statement.names()):
            shape = variable.shape if isinstance(variable, Variable) else []
            written += [dimension for dimension in shape if dimension.statement is statement]
        if statement.kind is Kind.DECLARATION:
            declaration = declarations.parse_declaration(statement)
            lengths = (each.length for each in (declaration.type, *declaration.entities) if each)
            written += [each for each in lengths if each and each.names()]
    return [*map(Checker(scope, on_device=False).check, dict.fromkeys(written))]


def shape_inquiries(
    statement: Statement, scope: Scope
) -> Iterator[tuple[typed.IntrinsicCall, Variable]]:
    """Each inquiry about a CUDA array with declared bounds, and the variable that holds it."""
    for function, argument in declarations.references_to(statement, _SHAPE_INQUIRIES):
        subject = scope.lookup(argument)
        if isinstance(subject, Variable) and has_own_storage(subject):
            call = Checker(scope, on_device=False).check(declarations.parse_reference(function))
            if isinstance(call, typed.IntrinsicCall) and call.children()[0].rank != 0:
                yield call, subject
