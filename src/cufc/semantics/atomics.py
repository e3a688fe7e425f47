"""Recognises the assignments that can be made in one indivisible step.

Each becomes an `Atomic`, which analysis treats as it does CUDA's atomic functions.
"""

from dataclasses import dataclass, replace

from cufc.diagnostics import SourceError
from cufc.ir.types import HALF, NUMERIC
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Intent
from cufc.semantics.equality import key_of
from cufc.semantics.host_queries import unbracketed
from cufc.semantics.intrinsics import Form, Parameter, Signature

_OF_LOGICALS = {".and.": "all", ".or.": "any", ".eqv.": "same", ".neqv.": "differ"}
_OF_INTRINSICS = ("max", "min", "iand", "ior", "ieor")
_NEUTRAL = {"add": 0, "multiply": 1, "all": True, "any": False, "same": True, "differ": False}
_OPERAND = Parameter("value", "*", optional=False, promoted=False)


@dataclass(eq=False, slots=True, repr=False)
class Atomic(typed.IntrinsicCall):
    """Its signature is `atomic::OPERATION(mem, value)`, and it gives the old value of `mem`."""

    gives_new: bool = False


def read(statement: resolved.Assignment) -> resolved.Statement:
    return replace(statement, value=_atomic("read", _shared(statement.value), None))


def write(statement: resolved.Assignment) -> resolved.Statement:
    return _for_effect(statement, exchange(statement.target, statement.value))


def update(statement: resolved.Assignment) -> resolved.Statement:
    return _for_effect(statement, _update(statement))


def capture(first: resolved.Assignment, second: resolved.Assignment) -> resolved.Statement:
    if key_of(first.value) == key_of(second.target) and isinstance(first.value, typed.Designator):
        copy, change = first, second
    elif key_of(second.value) == key_of(first.target):
        copy, change = second, first
    else:
        message = "neither of these two assignments copies what the other changes"
        raise SourceError(first.location, message, "write v = x before or after the update of x")
    for expr in change.expressions():
        if _names(expr, copy.target):
            message = f"an atomic capture cannot both set and use '{copy.target.syntax.text}'"
            raise SourceError(expr.location, message, "capture the value in another variable")
    if _names(change.value, change.target):
        atomic = _update(change)
    else:
        atomic = exchange(change.target, change.value)
    atomic.gives_new = copy is second
    return resolved.Assignment(first.source, first.scope, copy.target, atomic)


def exchange(place: typed.Expr, value: typed.Expr) -> Atomic:
    return _atomic("exchange", _shared(place), value)


def update_by(statement: resolved.Assignment) -> str:
    """The operation that combines its variable with some other value. Empty if it is no update."""
    found = _split(statement.value, statement.target)
    return found[0] if found and not _names(found[1], statement.target) else ""


def _for_effect(statement: resolved.Assignment, atomic: Atomic) -> resolved.Call:
    return resolved.Call(statement.source, statement.scope, atomic.syntax, atomic)


def _atomic(operation: str, place: typed.Designator, value: typed.Expr | None) -> Atomic:
    intent = Intent.INOUT if value else Intent.IN
    parameters = [Parameter("mem", "*", False, False, by_reference=True, intent=intent)]
    arguments: dict[str, typed.Expr] = {"mem": place}
    if value:
        check_operand(place, value)
        parameters.append(_OPERAND)
        arguments["value"] = value
    signature = Signature(f"atomic::{operation}", Form.DEVICE, tuple(parameters), "mem", False)
    return Atomic(place.syntax, place.type, 0, signature, arguments)


def _shared(expr: typed.Expr) -> typed.Designator:
    is_simple = expr.category in (*NUMERIC, "logical") and expr.type != HALF
    if not (isinstance(expr, typed.Designator) and is_simple) or expr.rank:
        message = f"'{expr.syntax.text}' is not a scalar that can be accessed atomically"
        help = "name one logical, integer, or real or complex number of kind 4 or 8"
        raise SourceError(expr.location, message, help)
    return expr


def check_operand(place: typed.Expr, value: typed.Expr) -> None:
    fits = value.category in (NUMERIC if place.category in NUMERIC else ("logical",))
    if value.rank or not fits:
        message = f"'{value.syntax.text}' is not a scalar that fits '{place.syntax.text}'"
        raise SourceError(value.location, message, f"give one value of type {place.type}")


def _update(statement: resolved.Assignment) -> Atomic:
    place = _shared(statement.target)
    found = _split(statement.value, place)
    if found is None or _names(found[1], place):
        text = place.syntax.text
        raise SourceError(
            statement.value.location,
            f"this is not an update of '{text}' that can be atomic",
            f"write {text} = {text} OP value with one of + - * / .and. .or. .eqv. .neqv., "
            "or use max, min, iand, ior or ieor",
        )
    operation, operand = found
    return _atomic(operation, place, operand)


def _split(value: typed.Expr, place: typed.Expr) -> tuple[str, typed.Expr] | None:
    """The operation, and its other operand."""
    value = unbracketed(value)
    if isinstance(value, typed.IntrinsicCall) and value.signature.name in _OF_INTRINSICS:
        return _split_call(value, place)
    if not (isinstance(value, typed.Operation) and len(value.operands) == 2):
        return None
    left, right = value.operands
    if value.operator == "/" and _is(left, place):
        return "divide", right
    if value.operator == "/" and _is(right, place):
        return "divide_into", left
    operation = _family(value)
    path = _path_to(place, value, operation) if operation else None
    if not (operation and path):
        return None
    inversions = sum(node.operator in ("-", "/") and at == 1 for node, at in path)
    if inversions % 2:
        operation = "subtract_from" if operation == "add" else "divide_into"
    return operation, _without(path, _family(value) or "")


def _split_call(call: typed.IntrinsicCall, place: typed.Expr) -> tuple[str, typed.Expr] | None:
    others = [each for each in call.children() if not _is(each, place)]
    if len(others) != len(call.arguments) - 1:
        return None
    arguments = dict(zip(call.arguments, others, strict=False))
    return call.signature.name, replace(call, arguments=arguments) if others[1:] else others[0]


def _family(node: typed.Operation) -> str | None:
    """Operators of one family may be regrouped. A division of integers may not."""
    if node.operator in ("+", "-"):
        return "add"
    if node.operator == "*" or (node.operator == "/" and node.category != "integer"):
        return "multiply"
    return _OF_LOGICALS.get(node.operator)


def _path_to(
    place: typed.Expr, node: typed.Expr, family: str
) -> list[tuple[typed.Operation, int]] | None:
    """The operations that lead to `place`, each with the position of the next."""
    path = []
    while not _is(node, place):
        node = unbracketed(node)
        if not (isinstance(node, typed.Operation) and len(node.operands) == 2):
            return None
        at = int(_names(node.operands[1], place))
        if _family(node) != family:
            return None
        path.append((node, at))
        node = node.operands[at]
    return path


def _without(path: list[tuple[typed.Operation, int]], family: str) -> typed.Expr:
    """The whole expression, with the neutral value in the place that `path` leads to."""
    (node, at), outer = path[-1], path[:-1]
    if node.operator == "-" and at == 0:
        rest: typed.Expr = replace(node, operands=node.operands[1:])
        if node.operands[1].type != node.type:  # it is negated in the wider type
            rest = replace(node, operands=[_neutral(node, family), node.operands[1]])
    elif (node.operator == "/" and at == 0) or outer:
        operands = [*node.operands]
        operands[at] = _neutral(node, family)
        rest = replace(node, operands=operands)
    else:
        rest = node.operands[1 - at]
    for node, at in reversed(outer):
        operands = [*node.operands]
        operands[at] = rest
        rest = replace(node, operands=operands)
    return rest


def _neutral(like: typed.Expr, family: str) -> typed.Expr:
    number = _NEUTRAL[family]
    value = {"real": float(number), "complex": complex(number)}.get(like.category, number)
    return typed.Constant(like.syntax, like.type, 0, value=value)


def _is(expr: typed.Expr, place: typed.Expr) -> bool:
    return isinstance(unbracketed(expr), typed.Designator) and key_of(expr) == key_of(place)


def _names(expr: typed.Expr, place: typed.Expr) -> bool:
    return any(_is(node, place) for node in expr.walk())
