"""Under --sanitize, a variable of the thread's own that the iterations of a loop share."""

from enum import IntEnum

from cufc.ir import device as ir
from cufc.ir.types import INTEGER, Pointer, as_value


class Loan(IntEnum):
    """As in shadow.h."""

    ARRAY = 0  # or a scalar that only a clause could make private
    SCALAR = 1  # which is private wherever an iteration sets it first
    SUM = 2  # a scalar that is only updated, as in a reduction


def lent(variable: ir.Variable, loan: Loan) -> ir.Intrinsic:
    """The address through which the loop must reach it, or what it points to."""
    type = as_value(variable.type)
    address = variable if isinstance(type, Pointer) else ir.Address(variable, Pointer(type))
    type = type if isinstance(type, Pointer) else Pointer(type)
    return ir.Intrinsic("checked::lent", (address, ir.Literal(int(loan), INTEGER)), type)
