"""Prints device code as C++ for the CPU, followed by what launches each kernel on either device.

A block of threads is one call. It is a loop over its threads, unless they wait for each other:
then each thread is a fiber.
"""

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cpu import launchers
from cufc.backends.cxx import CxxPrinter
from cufc.backends.facts import is_volatile_store, polls
from cufc.backends.variants import Variant
from cufc.ir import device as ir
from cufc.ir.host import Program


def print_cxx(program: Program, images: list[launchers.Image], line_markers: bool) -> str:
    printer = _CpuPrinter(program.device, line_markers)
    printer.say('#include "cpu.h"')
    printer.say("namespace {")
    printer.declarations()
    printer.functions_and_kernels()
    printer.say("}  // namespace")
    launchers.print_launchers(printer, program, images)
    return "\n".join(printer.lines) + "\n"


class _CpuPrinter(CxxPrinter):
    coordinates = "Self."
    context = ("const cufc::Thread &Self", "Self")
    function_prefix = "inline"
    shared_prefix = "static thread_local"  # a worker runs one block at a time
    on_gpu = False

    def assignment(self, assign: ir.Assign) -> None:
        if not is_volatile_store(assign):
            super().assignment(assign)
            return
        with self.braces(""):  # all threads read before any writes, and write before any goes on
            self.say(f"const auto Stored = {self.expr.exact(assign.value)};")
            self.say("cufc::cpu::take_turns();")
            self.say(f"{self.expr(assign.place)} = Stored;")
            self.say("cufc::cpu::take_turns();")

    def while_polling(self, start: ir.Block | ir.Label) -> list[ir.Statement]:
        assert self._function
        turn = ir.Evaluate(ir.Intrinsic("cpu::take_turns", (), None))
        return (
            [turn] if polls(start if isinstance(start, ir.Block) else self._function.body) else []
        )

    def kernel(self, kernel: ir.Kernel, variant: Variant) -> None:
        name = variant.name
        self.define_kernel("inline void", kernel, variant)
        parameters = self.kernel_parameters(kernel)
        call = f"{name}({', '.join(['Self', *(f'A{at}' for at in range(len(parameters)))])});"
        self.say()
        with self.braces(f"void {name}_Block(void **Arguments, const cufc::Thread &Self)"):
            for at, parameter in enumerate(parameters):
                type = cxx.type_name(parameter.type)
                self.say(f"auto A{at} = cufc::argument<{type}>(Arguments[{at}]);")
            if kernel.loop:
                self.say(call)
            else:
                each = "each_fiber" if self.facts(kernel.function).waits else "each_thread"
                self.say(f"cufc::{each}(Self, [=](const cufc::Thread &Self) {{ {call} }});")
