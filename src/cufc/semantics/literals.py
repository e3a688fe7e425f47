"""The types and values of literal constants."""

from collections.abc import Callable

from cufc.ir.types import Scalar
from cufc.semantics import constants, typed
from cufc.semantics.symbols import Scope
from cufc.semantics.typed import unknown
from cufc.semantics.values import KINDS, NOT_CONSTANT, complex_of
from cufc.syntax import tree


def literal(
    syntax: tree.Literal, scope: Scope, integer: Callable[[tree.Expr], int | None]
) -> typed.Expr:
    suffix = "" if syntax.word[-1] in "'\"" else syntax.word.partition("_")[2]
    kind = int(suffix[-9:]) if suffix.isdecimal() else None
    if suffix and not kind:
        kind = integer(tree.Name(syntax.statement, syntax.first, syntax.end, suffix))
        if kind is None:
            return unknown(
                syntax,
                [],
                f"the kind '{suffix}' is not an integer constant",
                f"declare '{suffix}' as an integer parameter",
            )
    if kind and kind not in KINDS:
        return unknown(syntax, [], f"no type has the kind {kind}", "use kind 4 or 8")
    try:
        return constants.literal(syntax, kind, scope.default_kinds)
    except NOT_CONSTANT:
        return unknown(
            syntax,
            [],
            f"{syntax.text} does not fit its type",
            "give it a larger kind, or a smaller value",
        )


def complex_literal(
    syntax: tree.ComplexLiteral, parts: list[typed.Expr], scope: Scope
) -> typed.Expr:
    if all(p.category in ("integer", "real") and p.value is not None and not p.rank for p in parts):
        types = [part.type for part in parts if isinstance(part.type, Scalar)]
        kinds = [type.kind for type in types if type.category == "real"]
        kind = max(kinds, default=scope.default_kinds.get("complex", 4))
        value = complex_of(parts[0].value, parts[1].value, kind)
        return typed.Constant(syntax, Scalar("complex", kind), 0, value=value)
    return unknown(syntax, parts, "both parts of a complex literal must be constant", "use cmplx")
