"""Matches a call with an intrinsic's signature, and gives the call its type, rank and value."""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

from cufc.ir.types import HALF, NUMERIC, Scalar
from cufc.limits import CONSTANT_ELEMENTS
from cufc.semantics import folds, typed
from cufc.semantics.intrinsics import Form, Parameter, Signature
from cufc.semantics.symbols import Bounds, Scope, Type, Variable, as_type, same_type
from cufc.semantics.values import KINDS, NOT_CONSTANT, ArrayValue, Value, convert, vector
from cufc.syntax import tree

Actual = tuple[str, typed.Expr]  # keyword, and value
BoundsOf = Callable[[Variable], Bounds | None]

_LETTERS = {"integer": "i", "real": "r", "complex": "c", "logical": "l", "character": "s"}
_DOUBLES = {"double": "real", "dcomplex": "complex"}
_IEEE_VALUES = {
    "ieee_quiet_nan": math.nan, "ieee_positive_inf": math.inf, "ieee_negative_inf": -math.inf,
    "ieee_positive_zero": 0.0, "ieee_negative_zero": -0.0,
}  # fmt: skip


def promoted(a: Type | None, b: Type | None) -> Type | None:
    """The type of `a + b`. For other categories, the type that both have."""
    if not (isinstance(a, Scalar) and isinstance(b, Scalar)):
        return a if same_type(a, b) else None
    if a.category == b.category:
        return a if a.kind >= b.kind else b
    if a.category not in NUMERIC or b.category not in NUMERIC:
        return None
    if "integer" in (a.category, b.category):
        return a if b.category == "integer" else b
    return Scalar("complex", max(a.kind, b.kind))


def common_type(signature: Signature, arguments: dict[str, typed.Expr]) -> Type | None:
    """The type that the first argument shares with those marked `=`."""
    first = signature.parameters[0]
    if first.name not in arguments or first.by_reference:
        return arguments[first.name].type if first.name in arguments else None
    sharing = [
        arguments[p.name] for p in signature.parameters if p.name in arguments and p.promoted
    ]
    values = [arguments[first.name], *sharing]
    sized = [v for v in values if not (isinstance(v, typed.Constant) and v.is_boz)] or values
    type = reduce(promoted, (value.type for value in sized))
    if isinstance(type, Scalar) and type.category == "character":
        lengths = [value.type.length for value in sized if isinstance(value.type, Scalar)]
        longest = None if None in lengths else max(length or 0 for length in lengths)
        return Scalar("character", type.kind, longest)
    return type


def argument_type(call: typed.IntrinsicCall, name: str) -> Type | None:
    """The type to which an argument is converted."""
    parameters = call.signature.parameters
    sharing = [parameter.name for parameter in parameters if parameter.promoted]
    if sharing and name in (parameters[0].name, *sharing):
        return common_type(call.signature, call.arguments)
    return call.arguments[name].type


def is_vector(call: typed.IntrinsicCall) -> bool:
    """Whether it is a load, a store or an atomic of several elements."""
    signature = call.signature
    return signature.form is Form.DEVICE and any(each.is_array for each in signature.parameters)


def vector_width(call: typed.IntrinsicCall) -> int:
    if call.signature.name == "atomicaddreal4x2" or call.arguments["mem"].type == HALF:
        return 2
    return 16 // getattr(call.arguments["mem"].type, "kind", 4)


def check_intrinsic(
    syntax: tree.Expr,
    name: str,
    signatures: list[Signature],
    actuals: list[Actual],
    scope: Scope,
    bounds_of: BoundsOf,
) -> typed.Expr:
    problems = []
    for signature in signatures:
        arguments = _bind(signature, actuals)
        if isinstance(arguments, str):
            problems.append(arguments)
            continue
        call = typed.IntrinsicCall(syntax, None, 0, signature, arguments)
        call.type = _result_type(call, scope)
        call.rank = _result_rank(call, bounds_of)
        with suppress(*NOT_CONSTANT, struct.error):
            call.value = _fold(call, bounds_of)
        if signature.form is Form.TEXT and isinstance(call.type, Scalar):
            length = len(call.value) if isinstance(call.value, str) else None
            call.type = Scalar("character", call.type.kind, length)
        return call
    names = ", ".join(parameter.name for parameter in signatures[0].parameters[:6])
    operands, help = [value for _, value in actuals], f"call it as {name}({names})"
    return typed.unknown(syntax, operands, f"'{name}' {problems[0]}", help)


def constant_shape(expr: typed.Expr, bounds_of: BoundsOf) -> list[int | None]:
    """The extents of `expr`, with None for those that are not constant."""
    if isinstance(expr.value, ArrayValue):
        return list(expr.value.shape)
    match expr:
        case typed.VariableRef() | typed.ComponentRef() if expr.whole:
            if bounds := bounds_of(expr.whole):
                return [max(upper - lower + 1, 0) for lower, upper in bounds]
        case typed.Indexed() if expr.base.whole:
            unknown: list[tuple[int | None, int | None]] = [(None, None)] * len(expr.subscripts)
            declared = bounds_of(expr.base.whole) or unknown
            pairs = zip(expr.subscripts, declared, strict=False)
            return [_extent(s, *bound, bounds_of) for s, bound in pairs if s.rank]
        case typed.Selection():
            return constant_shape(expr.base, bounds_of)
        case typed.ArrayConstructor() if all(item.rank == 0 for item in expr.items):
            return [len(expr.items)]
        case typed.Operation():
            return _shape_of_operands(expr, bounds_of)
        case typed.IntrinsicCall() if expr.rank > 0:
            return _shape_of_result(expr, bounds_of)
        case typed.Call() if expr.rank > 0 and (result := expr.procedure.result):
            if not result.rank:
                return _shape_of_operands(expr, bounds_of)
            if bounds := bounds_of(result):
                return [max(upper - lower + 1, 0) for lower, upper in bounds]
    return [None] * expr.rank


def _shape_of_operands(elemental: typed.Expr, bounds_of: BoundsOf) -> list[int | None]:
    for child in elemental.children():
        if child.rank > 0 and None not in (shape := constant_shape(child, bounds_of)):
            return shape
    return [None] * elemental.rank


def _shape_of_result(call: typed.IntrinsicCall, bounds_of: BoundsOf) -> list[int | None]:
    if call.signature.takes_arrays_elementally:
        return _shape_of_operands(call, bounds_of)
    if is_vector(call):
        return [vector_width(call)]
    name, first = call.signature.name, call.children()[0]
    known = {key: argument.value for key, argument in call.arguments.items()}
    dim = known.get("dim")
    match name:
        case "shape" | "lbound" | "ubound":
            return [first.rank if first.rank >= 0 else None]
        case "maxloc" | "minloc" | "findloc" if "dim" not in known:
            return [first.rank if first.rank >= 0 else None]
        case "transpose":
            return constant_shape(first, bounds_of)[::-1]
        case "cshift" | "eoshift":
            return constant_shape(first, bounds_of)
        case "unpack":
            return constant_shape(call.arguments["mask"], bounds_of)
        case "matmul":
            left, right = (constant_shape(matrix, bounds_of) for matrix in call.children())
            return left[:-1] + right[1:]
        case "reshape" if isinstance(shape := known["shape"], ArrayValue):
            return [_count(extent) for extent in shape.items]
        case "transfer":
            return [_count(known.get("size"))]
        case "spread" if isinstance(dim, int) and 1 <= dim <= call.rank:
            extents = constant_shape(first, bounds_of)
            return [*extents[: dim - 1], _count(known["ncopies"]), *extents[dim - 1 :]]
        case _ if name != "spread" and isinstance(dim, int) and 1 <= dim <= first.rank:
            extents = constant_shape(first, bounds_of)
            return extents[: dim - 1] + extents[dim:]
    return [None] * call.rank


def _count(value: Value | None) -> int | None:
    return max(value, 0) if isinstance(value, int) else None


def _extent(
    subscript: typed.Expr, lower: int | None, upper: int | None, bounds_of: BoundsOf
) -> int | None:
    if not isinstance(subscript, typed.Triplet):
        return next(iter(constant_shape(subscript, bounds_of)), None)
    parts = zip(
        (subscript.lower, subscript.upper, subscript.stride), (lower, upper, 1), strict=True
    )
    start, stop, step = (part.value if part else default for part, default in parts)
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int) and step:
        return max((stop - start + step) // step, 0)
    return None


def _bind(signature: Signature, actuals: list[Actual]) -> dict[str, typed.Expr] | str:
    """The arguments by name, or what is wrong with them."""
    if len(actuals) > len(signature.parameters):
        return "is given too many arguments"
    given = {
        keyword or parameter.name: value
        for (keyword, value), parameter in zip(actuals, signature.parameters, strict=False)
    }
    if len(given) < len(actuals):
        return "is given one argument twice"
    arguments = {}
    for parameter in signature.parameters:
        if value := given.pop(parameter.name, None):
            if problem := _misfit(parameter, value):
                return f"needs {problem} for its argument '{parameter.name}'"
            arguments[parameter.name] = value
        elif not parameter.optional:
            return f"needs its argument '{parameter.name}'"
    if given:
        return f"has no argument '{next(iter(given))}'"
    is_known = all(value.type for value in arguments.values())
    if arguments and is_known and any(p.promoted for p in signature.parameters):
        if common_type(signature, arguments) is None:
            return "needs arguments of one type"
    return arguments if _ranks_agree(signature, arguments) else "is given arrays of the wrong ranks"


def _ranks_agree(signature: Signature, arguments: dict[str, typed.Expr]) -> bool:
    ranks = {name: value.rank for name, value in arguments.items() if value.rank > 0}
    if signature.takes_arrays_elementally:
        return len(set(ranks.values())) <= 1
    leading = "mask" if signature.name == "unpack" else next(iter(arguments), "")
    if signature.form != Form.ARRAY or leading not in ranks:
        return True
    rank = ranks[leading]
    wanted = {"mask": rank, "field": rank, "shift": rank - 1, "boundary": rank - 1}
    wanted |= {"vector": 1, "shape": 1, "order": 1, "value": 0, "back": 0}
    return all(wanted.get(name, given) == given for name, given in ranks.items())


def _misfit(parameter: Parameter, value: typed.Expr) -> str:
    if isinstance(value, typed.Triplet):
        return "a value"
    if parameter.is_array and value.rank == 0:
        return "an array"
    if parameter.by_reference and not isinstance(value, typed.Designator | typed.Unknown):
        return "a variable"
    accepted = "irc" if parameter.promoted and "*" not in parameter.categories else ""
    accepted = accepted if "c" in parameter.categories else accepted[:2]
    accepted += parameter.categories
    if value.type is None or "*" in accepted or _LETTERS.get(value.category, "-") in accepted:
        return ""
    if "a" in accepted and getattr(value.type, "name", "") == "c_devptr":
        return ""
    names = [name for name, letter in _LETTERS.items() if letter in parameter.categories]
    return "type " + " or ".join(names)


def _result_type(call: typed.IntrinsicCall, scope: Scope) -> Type | None:
    signature, arguments = call.signature, call.arguments
    result, kind = signature.result, arguments["kind"].value if "kind" in arguments else 0
    if not result or not isinstance(kind, int) or (kind and kind not in KINDS):
        return None
    if any(result.strip("|") == parameter.name for parameter in signature.parameters):
        named = arguments.get(result.strip("|"))
        is_first = result == signature.parameters[0].name
        type = common_type(signature, arguments) if is_first else named.type if named else None
        if isinstance(type, Scalar) and (kind or (result[0] == "|" and type.category == "complex")):
            return Scalar("real", kind or type.kind)
        return type
    if result == "character":
        return Scalar("character", kind or 1, 1)
    if result in _DOUBLES:
        return Scalar(_DOUBLES[result], scope.default_kinds.get("double", 8))
    if result.rstrip("248") not in _LETTERS:
        builtins = next(filter(None, (outer.builtins for outer in scope.enclosing())), None)
        return as_type(builtins.own(result) if builtins else None)
    if result == "real" and "a" in arguments and not kind:
        source = arguments["a"].type
        if source is None:
            return None
        kind = source.kind if isinstance(source, Scalar) and source.category == "complex" else 0
    if result[-1].isdigit():
        return Scalar(result[:-1], int(result[-1]))
    default = scope.default_kinds.get(result, 4)
    return Scalar(result, kind or default)


def _result_rank(call: typed.IntrinsicCall, bounds_of: BoundsOf) -> int:
    name, arguments = call.signature.name, call.arguments
    ranks = [value.rank for value in arguments.values()]
    if call.signature.takes_arrays_elementally:
        return max(ranks) if max(ranks) > 0 else min(ranks)
    if name in ("shape", "lbound", "ubound"):
        return int("dim" not in arguments)
    if is_vector(call):
        return 1
    if call.signature.form != Form.ARRAY:
        return ranks[0] if name in ("null", "ieee_value") and ranks else 0
    match name:
        case "matmul":
            return ranks[0] + ranks[1] - 2 if min(ranks) > 0 else -1
        case "transpose" | "cshift" | "eoshift":
            return ranks[0]
        case "pack":
            return 1
        case "unpack":
            return ranks[1]
        case "spread":
            return ranks[0] + 1 if ranks[0] >= 0 else -1
        case "reshape":
            return next(iter(constant_shape(arguments["shape"], bounds_of)), None) or -1
        case "transfer":
            return 1 if "size" in arguments else min(ranks[1], 1)
    if "dim" in arguments:
        return max(ranks[0] - 1, -1)
    return int(name.endswith("loc"))


def _fold(call: typed.IntrinsicCall, bounds_of: BoundsOf) -> Value | None:
    name = call.signature.name
    arguments = {key: value for key, value in call.arguments.items() if key != "kind"}
    values: dict[str, Any] = {key: argument.value for key, argument in arguments.items()}
    if call.type is None:
        return None
    if call.signature.form == Form.INQUIRY:
        answer = _fold_inquiry(call, bounds_of) if arguments else None
        return None if answer is None else convert(answer, call.type)
    if name == "transfer":
        source = arguments["source"]
        is_scalar = not (call.rank or source.rank)
        return folds.reinterpreted(source.value, source.type, call.type) if is_scalar else None
    if name == "ieee_value" and not arguments["x"].rank:
        return convert(_IEEE_VALUES[arguments["class"].syntax.text.lower()], call.type)  # type: ignore[no-any-return]
    if None in values.values() or call.signature.form == Form.DEVICE:
        return None
    if name == "reshape":
        CONSTANT_ELEMENTS.check(math.prod(values["shape"].items), call.location)
    if call.signature.form != Form.ELEMENTAL:
        return folds.transformational(name, values, call.type)
    types = {key: argument_type(call, key) for key in arguments}
    operands = []
    for key, argument in arguments.items():
        is_boz = isinstance(argument, typed.Constant) and argument.is_boz
        if is_boz and name in ("real", "dble", "cmplx", "dcmplx") and isinstance(call.type, Scalar):
            bits, real = (Scalar(category, call.type.kind) for category in ("integer", "real"))
            operands.append(folds.reinterpreted(convert(argument.value, bits), bits, real))
        else:
            operands.append(convert(argument.value, types[key]))
    if None in operands:
        return None
    return folds.elemental(name, operands, next(iter(types.values())), call.type)


def _fold_inquiry(call: typed.IntrinsicCall, bounds_of: BoundsOf) -> Any:
    name, subject = call.signature.name, call.children()[0]
    if name == "rank":
        return subject.rank if subject.rank >= 0 else None
    if name in ("size", "shape", "lbound", "ubound"):
        return _fold_shape_inquiry(call, subject, bounds_of)
    if not isinstance(subject.type, Scalar):
        return None
    if name == "sizeof" and subject.rank >= 0:
        extents: list[Any] = constant_shape(subject, bounds_of)
        return folds.property_of("storage_size", subject.type) // 8 * math.prod(extents)
    return folds.property_of(name, subject.type)


def _fold_shape_inquiry(
    call: typed.IntrinsicCall, subject: typed.Expr, bounds_of: BoundsOf
) -> Value | None:
    name = call.signature.name
    whole = subject.whole if isinstance(subject, typed.Designator) else None
    answers: list[Any] = constant_shape(subject, bounds_of)
    if subject.rank < 0:
        return None
    if name in ("lbound", "ubound") and whole:
        bounds = [(low, up) if up >= low else (1, 0) for low, up in bounds_of(whole) or []]
        answers = [pair[name == "ubound"] for pair in bounds] or [None] * subject.rank
    elif name == "lbound":
        answers = [1] * subject.rank
    if "dim" in call.arguments:
        dim: Any = call.arguments["dim"].value
        return answers[dim - 1] if dim > 0 else None
    if None in answers:
        return None
    return math.prod(answers) if name == "size" else vector(answers)
