"""Warns where a library is told one type, by CUDA_R_64F or the like, and given data of another.

It is no error, since a program may test its kinds and never make the call.
"""

from cufc.diagnostics import Diagnostics
from cufc.ir.types import Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.symbols import Variable

# By the values of cudaDataType, and of cusparseIndexType_t.
_NUMBERS = {
    0: Scalar("real", 4),
    1: Scalar("real", 8),
    4: Scalar("complex", 4),
    5: Scalar("complex", 8),
}
_INDICES = {2: Scalar("integer", 4), 3: Scalar("integer", 8)}


def check_statement(statement: resolved.Statement, diagnostics: Diagnostics) -> None:
    for call in statement.walk():
        if not (isinstance(call, typed.Call) and call.procedure.parent.origin == "library"):
            continue
        actuals = dict(zip(call.procedure.header.dummies, call.arguments, strict=True))
        for dummy, actual in zip(call.procedure.dummies, call.arguments, strict=True):
            if actual and isinstance(dummy, Variable) and (code := actuals.get(dummy.typed_by)):
                _check_argument(dummy, actual, code, diagnostics)


def _check_argument(
    dummy: Variable, actual: typed.Expr, code: typed.Expr, diagnostics: Diagnostics
) -> None:
    """A dummy for indices is declared as integer(4), and one for other data as bytes."""
    types = _INDICES if dummy.type in _INDICES.values() else _NUMBERS
    number = code.children()[0] if isinstance(code, typed.StructureConstructor) else code
    wanted = types.get(number.value) if isinstance(number.value, int) else None
    if wanted and isinstance(actual.type, Scalar) and not _may_hold(actual.type, wanted):
        message = f"'{actual.syntax.text}' is {actual.type}, but {code.syntax.text} means {wanted}"
        diagnostics.warn(actual.location, message)


def _may_hold(given: Scalar, wanted: Scalar) -> bool:
    """Bytes hold anything, and pairs of reals hold complex numbers."""
    are_alike = (given.category == "integer") == (wanted.category == "integer")
    return given.kind == 1 or (are_alike and given.kind == wanted.kind)
