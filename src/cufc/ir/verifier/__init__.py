"""Checks what the back ends rely on. A failure here is a fault in cufc, not in the user's code."""

from cufc.ir.host import Program
from cufc.ir.verifier.device import verify_device
from cufc.ir.verifier.errors import InvalidIR
from cufc.ir.verifier.host import verify_host

__all__ = ["InvalidIR", "verify"]


def verify(program: Program) -> None:
    verify_host(program.host)
    verify_device(program.device)
