"""Matches a call with an intrinsic's signature, and gives the call its type, rank and value."""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

from cufc.ir.types import INTEGER, Scalar, size_of
from cufc.limits import CONSTANT_ELEMENTS
from cufc.semantics import typed
from cufc.semantics.intrinsics import Form, Parameter, Signature
from cufc.semantics.symbols import Bounds, Scope, Type, Variable, as_type, same_type
from cufc.semantics.values import (
    KINDS,
    NOT_CONSTANT,
    ArrayValue,
    Value,
    convert,
    elementwise,
    vector,
)
from cufc.syntax import tree

Actual = tuple[str, typed.Expr]  # keyword, and value
BoundsOf = Callable[[Variable], Bounds | None]

_LETTERS = {"integer": "i", "real": "r", "complex": "c", "logical": "l", "character": "s"}
_NUMERIC = ("integer", "real", "complex")
# kind: digits, precision, range, minexponent, maxexponent
_REAL_MODELS = {4: (24, 6, 37, -125, 128), 8: (53, 15, 307, -1021, 1024)}
_REDUCERS: dict[str, Callable[[list[Any]], Any]] = {
    "maxval": max, "minval": min, "any": any, "all": all, "count": sum,
}  # fmt: skip
_IEEE_VALUES = {
    "ieee_quiet_nan": math.nan, "ieee_positive_inf": math.inf, "ieee_negative_inf": -math.inf,
    "ieee_positive_zero": 0.0, "ieee_negative_zero": -0.0,
}  # fmt: skip


def promoted(a: Type | None, b: Type | None) -> Type | None:
    """The type of `a + b`. For other categories, the type that both have."""
    if not (isinstance(a, Scalar) and isinstance(b, Scalar)):
        return a if same_type(a, b) else None
    if a.category not in _NUMERIC or b.category not in _NUMERIC:
        return max(a, b, key=lambda t: t.kind) if a.category == b.category else None
    category = max(a.category, b.category, key=_NUMERIC.index)
    kinds = [t.kind for t in (a, b) if t.category != "integer" or category == "integer"]
    return Scalar(category, max(kinds))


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
    return reduce(promoted, (value.type for value in sized))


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
        return call
    return typed.unknown(syntax, [value for _, value in actuals], f"'{name}' {problems[0]}")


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
        case typed.IntrinsicCall() if expr.signature.name in ("shape", "lbound", "ubound"):
            return [expr.children()[0].rank] * expr.rank
        case typed.IntrinsicCall() if expr.signature.name == "transpose":
            return constant_shape(expr.children()[0], bounds_of)[::-1]
        case typed.Operation() | typed.IntrinsicCall(signature=Signature(form=Form.ELEMENTAL)):
            for child in expr.children():
                if child.rank > 0 and None not in (shape := constant_shape(child, bounds_of)):
                    return shape
    return [None] * expr.rank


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
        return Scalar("character", 1, 1)
    if result.rstrip("248") not in _LETTERS:
        builtins = next(filter(None, (outer.builtins for outer in scope.enclosing())), None)
        return as_type(builtins.own(result) if builtins else None)
    if result == "real" and not kind:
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
    if call.signature.form != Form.ARRAY:
        return ranks[0] if name in ("null", "ieee_value", "len_trim") and ranks else 0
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
    signature = call.signature
    arguments = {name: value for name, value in call.arguments.items() if name != "kind"}
    if signature.form == Form.INQUIRY:
        return _fold_inquiry(call, bounds_of) if arguments else None
    values: dict[str, Any] = {name: argument.value for name, argument in arguments.items()}
    if signature.name == "transfer":
        return _fold_transfer(arguments["source"], call)
    if signature.name == "ieee_value" and not arguments["x"].rank:
        return _IEEE_VALUES.get(arguments["class"].syntax.text.lower())
    if None in values.values() or call.type is None:
        return None
    if signature.form == Form.ARRAY:
        return _fold_array(call, values)
    fold = signature.fold
    if fold is None:
        return None
    if signature.form == Form.HOST:
        return fold(**values)  # type: ignore[no-any-return]
    if signature.name in ("real", "dble") and getattr(arguments["a"], "is_boz", False):
        size = size_of(call.type) if isinstance(call.type, Scalar) else 0
        bits = (values["a"] % (1 << 8 * size)).to_bytes(size, "little")
        return float(struct.unpack({4: "<f", 8: "<d"}[size], bits)[0])
    if any(parameter.promoted for parameter in signature.parameters):
        shared = common_type(signature, arguments)
        for parameter in signature.parameters[: len(values)]:
            if parameter.promoted or parameter is signature.parameters[0]:
                values[parameter.name] = convert(values[parameter.name], shared)
    return convert(elementwise(fold, list(values.values())), call.type)  # type: ignore[no-any-return]


def _fold_array(call: typed.IntrinsicCall, values: dict[str, Any]) -> Value | None:
    name, first = call.signature.name, next(iter(values.values()))
    result: Any = None
    if name == "reshape":
        CONSTANT_ELEMENTS.check(math.prod(values["shape"].items), call.location)
    if name == "reshape" and len(values) == 2:
        shape = tuple(values["shape"].items)
        if len(first.items) >= math.prod(shape):
            result = ArrayValue(shape, first.items[: math.prod(shape)])
    elif name == "transpose":
        rows, columns = first.shape
        result = ArrayValue(
            (columns, rows), [x for row in range(rows) for x in first.items[row::rows]]
        )
    elif len(values) == 1 and name in _REDUCERS:
        result = _REDUCERS[name](first.items)
    elif len(values) == 1 and name in ("sum", "product"):
        result = int(name == "product")
        for item in first.items:
            result = convert(result + item if name == "sum" else result * item, call.type)
    return None if result is None else convert(result, call.type)


def _fold_transfer(source: typed.Expr, call: typed.IntrinsicCall) -> Value | None:
    codes = {"integer(4)": "i", "integer(8)": "q", "real(4)": "f", "real(8)": "d"}
    if call.rank or source.rank:
        return None
    bits = struct.pack(codes[str(source.type)], source.value)
    value: float = struct.unpack(codes[str(call.type)], bits)[0]
    return None if math.isnan(value) else value  # a NaN's payload would not survive


def _fold_inquiry(call: typed.IntrinsicCall, bounds_of: BoundsOf) -> Value | None:
    name, subject = call.signature.name, call.children()[0]
    if name == "rank":
        return subject.rank if subject.rank >= 0 else None
    if name in ("size", "shape", "lbound", "ubound"):
        return _fold_shape_inquiry(call, subject, bounds_of)
    type = subject.type
    if not isinstance(type, Scalar) or (type.category == "character" and type.length is None):
        return None
    if name == "sizeof" and subject.rank >= 0:
        extents: list[Any] = constant_shape(subject, bounds_of)
        return int(size_of(type) * math.prod(extents))
    bits = 8 * type.kind
    known: dict[str, Value | None] = {
        "kind": type.kind, "len": type.length, "storage_size": 8 * size_of(type),
        "bit_size": bits, "radix": 2,
    }  # fmt: skip
    if type.category == "integer":
        huge = (1 << (bits - 1)) - 1
        known |= {"huge": huge, "digits": bits - 1, "range": len(str(huge)) - 1}
    elif type.kind in _REAL_MODELS:
        digits, precision, range, least, most = _REAL_MODELS[type.kind]
        known |= {
            "digits": digits, "precision": precision, "range": range, "minexponent": least,
            "maxexponent": most, "epsilon": 2.0 ** (1 - digits), "tiny": 2.0 ** (least - 1),
            "huge": math.ldexp(1 - 2.0**-digits, most),
        }  # fmt: skip
    return known.get(name)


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
    return convert(math.prod(answers), call.type or INTEGER) if name == "size" else vector(answers)
