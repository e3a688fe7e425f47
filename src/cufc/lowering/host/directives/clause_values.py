"""The scalars that clauses give, such as conditions and the numbers of queues."""

from contextlib import AbstractContextManager

from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed


def value_of(rewrite: Rewrite, expr: typed.Expr) -> str:
    """Its text. It may be in device memory."""
    References(rewrite).read(expr, may_copy=True)
    return rewrite.text(expr.syntax)


def only_if(rewrite: Rewrite, condition: typed.Expr | None) -> AbstractContextManager[None]:
    return rewrite.when(value_of(rewrite, condition)) if condition else rewrite.when()
