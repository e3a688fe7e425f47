"""Expressions and intrinsics that device code works out letter by letter."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import INTEGER, Type
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import texts
from cufc.lowering.device.arrays import Array, Value
from cufc.lowering.device.builder import Builder
from cufc.lowering.device.intrinsic_arguments import Arguments, arguments_of
from cufc.semantics import typed

ORDERS = {"lge": ">=", "lgt": ">", "lle": "<=", "llt": "<"}
_ADJUSTMENTS = ("adjustl", "adjustr")
_TRANSFORMATIONS = ("trim", "repeat", "merge", "max", "min", *_ADJUSTMENTS)
_SEARCHES = ("index", "scan", "verify")


def is_varying(expr: typed.Expr) -> bool:
    """Whether it is a string whose length is not constant."""
    return expr.type == texts.VARYING


def needs_constant_length(expr: typed.Expr) -> SourceError:
    message = f"device code needs a constant length for '{expr.syntax.text}' here"
    return SourceError(expr.location, message, "assign it to a string of constant length first")


def letters(builder: Builder, expr: typed.Expr) -> Array:
    """Of a scalar of any length. Those of a variable lie where it does."""
    if not is_varying(expr):
        return builder.anchored(texts.letters_of(builder, builder.scalar(expr)))
    match expr:
        case _ if expr.rank:
            pass
        case typed.Designator():
            return builder.variable_letters(expr)
        case typed.Call():
            return builder.result_letters(expr)
        case typed.Operation(operator="()"):
            return letters(builder, expr.operands[0])
        case typed.Operation(operator="//"):
            return texts.chained(builder, *(letters(builder, each) for each in expr.operands))
        case typed.IntrinsicCall() if expr.signature.name in _TRANSFORMATIONS:
            with arguments_of(builder, expr) as arguments:
                return _transformed(builder, arguments)
    raise needs_constant_length(expr)


def own_letters(builder: Builder, expr: typed.Expr) -> Array:
    """The letters of a variable, or a copy of those of a value."""
    found = letters(builder, expr)
    own = builder.anchored(found) if typed.is_variable(expr) else builder.evaluated(found)
    assert isinstance(own, Array)
    return own


def part(builder: Builder, whole: Array, substring: typed.Substring) -> Array:
    range = substring.range
    assert isinstance(range, typed.Triplet)
    start = builder.stable(builder.index(range.lower), "from") if range.lower else a.ONE
    stop = builder.index(range.upper) if range.upper else whole.size
    length = builder.stable(a.trip_count(start, stop), "length")
    builder.require_substring(substring, start, length, whole.size)
    return texts.part_of(builder, whole, a.subtract(start, a.ONE), length)


def value_for(builder: Builder, expr: typed.Expr, type: Type) -> Value:
    """Any value that is about to be stored in data of that type."""
    if is_varying(expr) and getattr(type, "category", "") == "character":
        return texts.fitted(builder, letters(builder, expr), type)
    return builder.value(expr)


def comparison(builder: Builder, operator: str, sides: Sequence[typed.Expr], type: Type) -> Value:
    def compare(x: Array, y: Array) -> ir.Expr:
        return a.compare(operator, texts.order(builder, x, y), a.number(0, INTEGER))

    return _elementwise(builder, type, sides, compare)


def is_by_letters(call: typed.IntrinsicCall) -> bool:
    name = call.signature.name
    if name in (*ORDERS, "ichar"):
        return any(map(is_varying, call.children()))
    return name in ("len", "len_trim", *_SEARCHES, *_ADJUSTMENTS)


def function(builder: Builder, arguments: Arguments) -> Value:
    name, type = arguments.name, arguments.result_type()
    back = [arguments.optional("back", a.FALSE)] if name in _SEARCHES else []
    operands = [arguments.take(key) for key in arguments.left()]
    if name in ORDERS:
        return comparison(builder, ORDERS[name], operands, type)

    def apply(string: Array, *others: Any) -> ir.Expr:
        match name:
            case "len":
                return string.size
            case "len_trim":
                return texts.trimmed_length(builder, string)
            case "ichar":
                return texts.code_at(string, a.ZERO)
            case "index":
                return texts.index(builder, string, others[0], others[1])
            case "scan" | "verify":
                return texts.scan(builder, string, others[0], others[1], name == "scan")
        return texts.fitted(builder, texts.adjusted(builder, string, name == "adjustl"), type)

    return _elementwise(builder, type, operands, apply, back)


def _transformed(builder: Builder, arguments: Arguments) -> Array:
    if arguments.name == "merge":
        mask = builder.stable(builder.scalar(arguments.take("mask")), "mask")
        x, y = (letters(builder, arguments.take(key)) for key in ("tsource", "fsource"))
        return texts.chosen(builder, mask, x, y)
    if arguments.name in ("max", "min"):
        given = [letters(builder, arguments.take(key)) for key in arguments.left()]
        return reduce(partial(texts.extreme, builder, arguments.name == "max"), given)
    string = letters(builder, arguments.take("string"))
    if arguments.name == "trim":
        return texts.part_of(builder, string, a.ZERO, texts.trimmed_length(builder, string))
    if arguments.name == "repeat":
        return texts.repeated(builder, string, builder.index(arguments.take("ncopies")))
    return texts.adjusted(builder, string, arguments.name == "adjustl")


def _elementwise(
    builder: Builder,
    type: Type,
    strings: Sequence[typed.Expr],
    apply: Callable[..., ir.Expr],
    others: Sequence[Value] = (),
) -> Value:
    """`apply` gets the letters of each string, and then the other operands."""
    scalars = [None if each.rank else letters(builder, each) for each in strings]
    arrays = [builder.value(each) for each in strings if each.rank]

    def one(*elements: ir.Expr) -> ir.Expr:
        rest = iter(elements)
        given = [
            each or builder.anchored(texts.letters_of(builder, next(rest))) for each in scalars
        ]
        return a.convert(apply(*given, *map(builder.stable, rest)), type)

    return builder.elementwise(type, [*arrays, *others], one)
