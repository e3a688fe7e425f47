"""Makes the text of an operand safe to repeat, as the code for one statement often must.

    allocate(o(next())%d(3))    →    cufc_index_1 = next()
                                     cuf.allocate o(cufc_index_1)%d

Each function here takes an expression that `references` has been through. Where the statement
does not run once, nothing can go ahead of it, and `require_repeatable` stands guard instead.
"""

from cufc.diagnostics import SourceError
from cufc.ir import runtime
from cufc.ir.types import Scalar
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.host_queries import is_polymorphic, may_call, mentions_cuda


def fix_operand(rewrite: Rewrite, expr: typed.Expr, may_change: bool = False) -> None:
    """Its text will then name the same data each time.

    `may_change` says that the statement could change what the subscripts are computed from.
    """
    if not rewrite.runs_once or rewrite.is_replaced(expr.syntax):
        return
    if isinstance(expr, typed.Designator):
        for part in expr.parts():
            for subscript in part.children()[1:]:
                _fix_subscript(rewrite, subscript, may_change)
    elif may_call(expr):
        _fix_value(rewrite, expr)


def fix_integer(rewrite: Rewrite, expr: typed.Expr, may_change: bool = False) -> None:
    """For a scalar: a bound, a stream, a subscript."""
    if _is_due(rewrite, expr, may_change):
        rewrite.evaluate_ahead(expr, "integer(8) :: {}")


def require_repeatable(rewrite: Rewrite, expr: typed.Expr) -> None:
    if not rewrite.runs_once and may_call(expr):
        raise SourceError(
            expr.location,
            f"cufc would evaluate '{expr.syntax.text}' more than once here",
            "assign its subscripts to variables first",
        )


def _is_due(rewrite: Rewrite, expr: typed.Expr, may_change: bool) -> bool:
    if expr.value is not None or not rewrite.runs_once or rewrite.stands_in_for(expr):
        return False
    return may_change or may_call(expr)


def _fix_subscript(rewrite: Rewrite, subscript: typed.Expr, may_change: bool) -> None:
    if isinstance(subscript, typed.Triplet):
        for bound in subscript.children():
            fix_integer(rewrite, bound, may_change)
    elif subscript.rank == 0:
        fix_integer(rewrite, subscript, may_change)
    elif isinstance(subscript, typed.Designator):
        fix_operand(rewrite, subscript, may_change)
    elif _is_due(rewrite, subscript, may_change):
        if mentions_cuda(subscript):
            rewrite.call(runtime.WAIT)
        is_vector = subscript.rank == 1
        rewrite.evaluate_ahead(subscript, "integer(8), allocatable :: {}(:)" if is_vector else None)


def _fix_value(rewrite: Rewrite, expr: typed.Expr) -> None:
    """An associate name serves for any type and rank, but gfortran does not let it be defined."""
    result = expr.procedure.result if isinstance(expr, typed.Call) else None
    is_pointer = result is not None and result.has(Attribute.POINTER) and not is_polymorphic(expr)
    declaration, entity = None, "{}" + deferred_shape(expr.rank)
    if isinstance(expr.type, Scalar) and expr.category == "character" and expr.rank >= 0:
        # gfortran also loses the length of computed text in ASSOCIATE.
        holder = "pointer" if is_pointer else "allocatable"
        declaration = f"character(:, {expr.type.kind}), {holder} :: {entity}"
    elif is_pointer and expr.type:
        declaration = f"{rewrite.spell(expr.type)}, pointer :: {entity}"
    elif expr.category and expr.rank == 0:
        declaration = f"{rewrite.spell(expr.type)} :: {entity}"
    rewrite.evaluate_ahead(expr, declaration, is_pointer)
