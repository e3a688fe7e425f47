"""Spells real(2) for gfortran, with the names of the module cufc_halves. The words stay."""

import math
import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.ir.types import HALF, REAL, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker
from cufc.semantics.halves import conversions
from cufc.semantics.halves.conversions import involves_halves, is_conversion, is_folded
from cufc.semantics.halves.mentions import Mentions
from cufc.semantics.host_queries import is_null
from cufc.semantics.symbols import Scope, ScopeKind, Symbol, Type, Variable, has_halves
from cufc.semantics.values import ArrayValue, convert
from cufc.syntax import declarations, executable, nodes, tree
from cufc.syntax.extensions import Respelling
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Segment, Statement
from cufc.syntax.structure import statements_in

USE, TYPE = "use cufc_halves", "type(cufc_half)"
# The codes of the struct module for a real, and for its bits.
_PACKED = {2: ("e", "h"), 4: ("f", "i"), 8: ("d", "q")}
_WHEN_ABSENT = {"max": -math.inf, "min": math.inf, "eoshift": 0.0, "cmplx": 0.0, "dcmplx": 0.0}
_PARSERS = {
    Kind.DECLARATION: declarations.parse_declaration,
    Kind.PARAMETER: declarations.parse_parameters,
    Kind.DIMENSION: declarations.parse_attribute_statement,
}


def respell_statement(whole: resolved.Statement) -> None:
    source, statements = whole.source, [*resolved.statements_in([whole])]
    respelling = Respelling(source)
    for statement in statements:
        for expr in statement.expressions():
            _expression(respelling, expr)
        if isinstance(statement, resolved.Allocation) and statement.type == HALF:
            assert statement.type_spec
            respelling.replace(statement.type_spec, "cufc_half")
    respelling.apply()
    for action in (each.source for each in statements):
        action.text, action.segments = source.text, source.segments
    use_module(whole.scope.unit, source.location)


def respell_declarations(scope: Scope, mentions: Mentions, diagnostics: Diagnostics) -> None:
    procedure = scope.procedure if scope.is_procedure else None
    if procedure and procedure.header.type and procedure.result:
        if procedure.result.type == HALF and procedure.construct.kind is Kind.FUNCTION:
            respelling = Respelling(procedure.construct.header)
            respelling.replace(procedure.header.type, TYPE)
            respelling.apply()
            use_module(scope, procedure.header.name.location)
    if procedure and not procedure.on_host:  # the host sees only a stub
        return
    for node in [*scope.specification]:
        if node.kind is Kind.INTERFACE:
            continue
        type = None if isinstance(node, Statement) else scope.types.get(node)
        table = type.components if type else scope.symbols
        for statement in statements_in(node):
            named = map(table.get, statement.names() if type else ())
            has_component = any(isinstance(each, Variable) and each.type == HALF for each in named)
            if has_component or mentions.are_possible(statement, scope):
                with diagnostics.recovering():
                    _declaration(statement, scope, table)


def _declaration(statement: Statement, scope: Scope, table: Mapping[str, Symbol]) -> None:
    respelling, before = Respelling(statement), statement.text
    # Checking declares implicit variables, which must not outlive it.
    checker = Checker(Scope(ScopeKind.FILE, "", scope, scope.procedure), on_device=False)
    _refuse_groups(statement, scope)
    types: list[tree.TypeSpec | None] = []
    values: list[tuple[tree.Expr, Type | None]] = []
    with suppress(SourceError):  # gfortran judges what cufc cannot parse
        if statement.kind is Kind.IMPLICIT:
            types += dict.fromkeys(declarations.parse_implicit(statement).values())
        elif statement.kind is Kind.ASSIGNMENT:
            parsed = executable.parse(statement)
            assert isinstance(parsed, nodes.Assignment)
            if isinstance(call := checker.check(parsed.target), typed.StatementFunctionCall):
                _computed(respelling, call.definition, call.type)
        elif statement.kind in _PARSERS:
            declaration = _PARSERS[statement.kind](statement)
            types.append(declaration.type)
            shapes = [each.shape for each in declaration.attributes]
            shapes += (each.shape for each in declaration.entities)
            values += ((each.length, None) for each in declaration.entities if each.length)
            values += ((bound, None) for shape in shapes for bound in shape or ())
            for entity in declaration.entities:
                wanted = getattr(table.get(entity.name.name), "type", None)
                values += [(entity.initial, wanted)] if entity.initial else []
    for spec in filter(None, types):
        if checker.type(spec) == HALF:
            respelling.replace(spec, TYPE)
        else:
            values += (
                (each, None) for each in (spec.kind, spec.length) if isinstance(each, tree.Expr)
            )
    for syntax, wanted in values:
        if wanted:
            _stored(respelling, checker.check(syntax), wanted)
        else:
            _computed(respelling, checker.check(syntax), None)
    respelling.apply()
    if statement.text != before:
        use_module(scope, statement.location)


def _refuse_groups(statement: Statement, scope: Scope) -> None:
    if statement.kind in (Kind.DATA, Kind.NAMELIST, Kind.EQUIVALENCE):
        for symbol in map(scope.lookup, statement.names()[1:]):
            if isinstance(symbol, Variable) and has_halves(symbol.type):
                if not symbol.has(Attribute.PARAMETER):
                    place = statement.kind.upper()
                    message = f"'{symbol.name}' cannot be in {place}, because of its real(2)"
                    help = "give it an initial value in its declaration, or assign one"
                    help = "use TRANSFER" if statement.kind is Kind.EQUIVALENCE else help
                    raise SourceError(statement.location, message, help)


def use_module(scope: Scope, location: Location) -> None:
    if not any(getattr(node, "text", "") == USE for node in scope.specification[:1]):
        origin = Segment(0, location._replace(column=0))
        scope.specification.insert(0, Statement(USE, [origin], Kind.USE))


def _stored(respelling: Respelling, value: typed.Expr, wanted: Type | None) -> None:
    """Among the declarations no conversion is explicit, but what they store is constant."""
    if wanted == HALF and value.value is None and not is_null(value):
        message = f"cufc cannot work out the real(2) value of '{value.syntax.text}'"
        raise SourceError(value.location, message, "assign it in an executable statement")
    if wanted == HALF and value.value is not None:
        respelling.replace(value.syntax, _constant(convert(value.value, HALF), HALF))
    elif value.type == HALF and value.value is not None and isinstance(wanted, Scalar):
        respelling.replace(value.syntax, _constant(value.value, REAL))
    else:
        _expression(respelling, value)


def _computed(respelling: Respelling, value: typed.Expr, wanted: Type | None) -> None:
    """Both steps at once, for a bound, a length or a statement function."""

    def convert(syntax: tree.Expr, type: Scalar) -> None:
        respelling.wrap(syntax, "cufc_narrow(" if type == HALF else "cufc_widen(", ")")

    _expression(respelling, value)
    conversions.compute(convert, value)
    conversions.store(convert, value, wanted)


def _expression(respelling: Respelling, expr: typed.Expr) -> None:
    is_named = isinstance(expr, typed.Designator | typed.ImpliedDo)
    if is_folded(expr) and not is_named:
        if expr.type == HALF and expr.rank:  # gfortran would store each structure on its own
            respelling.replace(expr.syntax, f"cufc_narrow({_constant(expr.value, REAL)})")
        elif involves_halves(expr):
            assert isinstance(expr.type, Scalar)
            respelling.replace(expr.syntax, _constant(expr.value, expr.type))
    elif is_conversion(expr):
        _conversion(respelling, expr)
    elif isinstance(expr, typed.StructureConstructor) and expr.value is not None:
        for path, value in expr.components:
            _stored(respelling, value, path[-1].type)
    else:
        if expr.type == HALF and isinstance(expr.syntax, tree.ArrayConstructor):
            if expr.syntax.type:
                respelling.replace(expr.syntax.type, "cufc_half")
        absent = (
            _WHEN_ABSENT.get(expr.signature.name) if isinstance(expr, typed.IntrinsicCall) else None
        )
        for child in expr.children():
            if absent is not None and _widens_optional(child):
                _conversion(respelling, child, f", {_constant(absent, REAL)}")
            else:
                _expression(respelling, child)


def _widens_optional(expr: typed.Expr) -> bool:
    given = expr.children()[0] if is_conversion(expr) and expr.type == REAL else None
    return isinstance(given, typed.VariableRef) and given.variable.has(Attribute.OPTIONAL)


def _conversion(respelling: Respelling, call: typed.Expr, when_absent: str = "") -> None:
    assert isinstance(call, typed.IntrinsicCall)
    whole, operand = call.syntax, call.arguments["a"]
    name = "cufc_narrow" if call.type == HALF else "cufc_widen"
    name += "_or" if when_absent else ""
    if isinstance(operand, typed.IntrinsicCall) and operand.signature.name in ("maxval", "minval"):
        if call.type == HALF and is_conversion(operand.arguments["array"]):
            name += "_extreme"
    respelling.replace(tree.Expr(whole.statement, whole.first, operand.syntax.first), f"{name}(")
    respelling.replace(tree.Expr(whole.statement, operand.syntax.end, whole.end), f"{when_absent})")
    _expression(respelling, operand)


def _constant(value: Any, type: Scalar) -> str:
    if isinstance(value, ArrayValue):
        items = ", ".join(_constant(item, type) for item in value.items)
        flat = f"[{'cufc_half' if type == HALF else type} :: {items}]"
        return f"reshape({flat}, {list(value.shape)})" if len(value.shape) > 1 else flat
    if type.category == "logical":
        return f".{str(bool(value)).lower()}._{type.kind}"
    if type.category == "integer":
        return _integer(value, type.kind)
    if type != HALF and math.isfinite(value):
        return f"({value!r}_{type.kind})"
    real, whole = _PACKED[type.kind]
    bits = _integer(struct.unpack(whole, struct.pack(real, value))[0], type.kind)
    return f"cufc_half({bits})" if type == HALF else f"transfer({bits}, 0._{type.kind})"


def _integer(value: int, kind: int) -> str:
    """The least of a kind has no literal."""
    return f"{value}_{kind}" if value >= 0 else f"not({~value}_{kind})"
