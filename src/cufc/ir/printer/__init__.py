"""The IR as text, for `--emit=ir`."""

from cufc.ir.host import Program
from cufc.ir.printer.device import device_lines
from cufc.ir.printer.host import host_lines


def print_program(program: Program) -> str:
    return "\n".join([*host_lines(program.host), *device_lines(program.device)]) + "\n"
