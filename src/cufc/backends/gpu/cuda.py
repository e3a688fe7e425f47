"""Prints device code as CUDA C++."""

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx import CxxPrinter
from cufc.backends.variants import Variant
from cufc.ir import device as ir
from cufc.ir.types import Memory, Pointer, Storage, size_of


def print_cuda(code: ir.DeviceCode, line_markers: bool) -> str:
    printer = _CudaPrinter(code, line_markers)
    printer.say('#include "gpu.h"')
    printer.declarations()
    printer.constants()
    printer.functions_and_kernels()
    return "\n".join(printer.lines) + "\n"


class _CudaPrinter(CxxPrinter):
    coordinates = ""
    context = ()
    function_prefix = "static __device__ inline"
    shared_prefix = "__shared__"
    on_gpu = True

    def constants(self) -> None:
        """This file's copies of constant data. The runtime refreshes them before a launch."""
        used = (
            used
            for kernel in self.code.kernels
            for used in self.facts(kernel.function).module_variables
        )
        for constant in dict.fromkeys(used):
            if constant.memory is Memory.CONSTANT:
                variable = constant.argument.value
                assert isinstance(variable.type, Pointer)
                element = variable.type.target
                storage = Storage(element, constant.bytes // max(size_of(element), 1))
                self.say(f"__constant__ {cxx.declarator(storage, cxx.name(variable.name))};")

    def kernel(self, kernel: ir.Kernel, variant: Variant) -> None:
        limits = ", ".join(map(str, kernel.launch_bounds))
        bounds = f" __launch_bounds__({limits})" if limits else ""
        self.define_kernel(f'extern "C" __global__ void{bounds}', kernel, variant)
