"""Prints the C++ around a CUDA C file that gives its kernels to the runtime, and to the CPU.

g++ takes it as a whole program, so only what is marked here is seen by other files. Two files may
then have their own helpers of one name, and the host its own form of a `__host__ __device__` one.
"""

from dataclasses import dataclass

from cufc.backends.launchers import Image, embed

Macros = dict[str, str | None]  # of the command line, where None undefines one


@dataclass
class Kernel:
    name: str
    shared_bytes: int
    most_threads: int
    runs_on_cpu: bool
    prints: bool


def symbol_on_cpu(function: str) -> str:
    return f"cufc_in_c_{function}"


def print_for_device(
    source: str,
    macros: Macros,
    kernels: list[Kernel],
    functions: list[str],
    dynamic_arrays: list[str],
    images: list[Image],
) -> str:
    """The name of a kernel goes to the routine that launches it, as with nvcc."""
    renamed = {each.name: f"cufc_cpu_{each.name}" for each in kernels}
    lines = _included(source, {"__CUDA_ARCH__": "750", **macros, **renamed})
    lines += [f"#undef {name.partition('(')[0]}" for name in (*macros, *renamed)]
    lines += [f"CUFC_DEVICE_FUNCTION({name}, {symbol_on_cpu(name)})" for name in functions]
    lines += [f"CUFC_DYNAMIC_SHARED({name})" for name in dynamic_arrays]
    if kernels:
        lines.append(embed(images, "static const cufc::Image cufc_images"))
        lines.append(
            "static cufc::Library cufc_library = {cufc_images, cufc::missing_instructions};"
        )
    for each in kernels:
        numbers = f"{each.shared_bytes}, {each.most_threads}"
        traits = f"{each.runs_on_cpu}, {each.prints}".lower()
        lines.append(f"CUFC_KERNEL({each.name}, {numbers}, {traits})")
    return "\n".join(lines) + "\n"


def print_for_host(source: str, macros: Macros) -> str:
    return "\n".join(_included(source, {"__host__": "CUFC_EXPORTED", **macros})) + "\n"


def _included(source: str, macros: Macros) -> list[str]:
    """Our headers come before the user's macros, which may have any names."""
    lines = ['#include "cuda_c_builtins.h"', "#define __CUDACC__ 1"]
    for name, text in macros.items():
        lines.append(f"#undef {name.partition('(')[0]}")
        if text is not None:
            lines.append(f"#define {name} {text}")
    return [*lines, "#include <assert.h>", f"#include <{source}>"]
