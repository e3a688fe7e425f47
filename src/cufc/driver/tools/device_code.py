"""Compiles a file's kernels for the GPU, with NVRTC, and for the CPU, with g++."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cufc.backends.cpu.kernels import CpuPrinter, Cxx
from cufc.backends.gpu.cuda import print_libraries
from cufc.backends.launchers import Image, of_general_variants
from cufc.diagnostics import CompileError, SourceError
from cufc.driver import outputs
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.tools import cuda, debugging, jobs, line_tables, runtime, toolchain
from cufc.ir.host import Program
from cufc.transforms import gangs
from cufc.transforms.parts import parts_of

_FOR_BOTH_COMPILERS = re.compile(
    r"-g.*|-m.*|-f(PIC|pic|PIE|pie|fp-contract=.*|fast-math|debug-prefix-map=.*)"
)
_FOR_KERNELS = [
    "-std=gnu++17", "-w", "-fopenmp-simd", "-fsimd-cost-model=dynamic", "-fno-math-errno",
    "-fno-trapping-math", "-fno-strict-aliasing", "-fno-exceptions",
    "-fno-tree-loop-distribute-patterns", "-Wno-psabi",
]  # fmt: skip
# Many Intel processors decode a branch slowly if it crosses such a boundary.
_FOR_MANY_BRANCHES = ["-Wa,-mbranches-within-32B-boundaries"] * (os.uname().machine == "x86_64")


# Writes the files of the images from a text and NVRTC's flags, into a folder, and gives the log.
MakeImages = Callable[[str, list[Image], list[str], Path], str]


@dataclass
class ForGpu:
    make_images: MakeImages = cuda.compile_images
    has_ptx: bool = True


def compile_for_both(
    source: Path, program: Program, options: Options, work: Path, way: ForGpu | None = None
) -> None:
    """Leaves `work/device.o`, which also holds the GPU's code and the launchers."""
    program = prepared(program, options)
    needs_gpu = bool(program.device.kernels) and not options.sanitizes
    images = cuda.images_for(cuda.architectures_for(options.gpu)) if needs_gpu else []
    way = way or ForGpu()
    images = [image for image in images if way.has_ptx or not image.is_ptx]
    parts = _parts_in_folders(program, options, way, work)
    parts = {folder: with_joined_kernels(part) for folder, part in parts.items()}
    with jobs.pool() as pool:
        for_gpu, for_cpu, printed = [], [], []
        for folder, part in parts.items() if images else ():
            texts = print_libraries(part.device, options.has_device_lines)
            for text, made in zip(texts, (images, of_general_variants(images)), strict=False):
                given = source, part, text, made, options, folder, way
                for_gpu.append(pool.submit(_compile_for_gpu, *given))
        for folder, part in parts.items():
            has_lines = bool(part.device.kernels) and not options.sanitizes  # which has its own
            printed.append(cxx := print_cxx(part, images, options, has_lines))
            for_cpu.append(pool.submit(_compile_for_cpu, source, part, cxx, options, folder))
        _tell_strategies(printed, options)
        for job in for_cpu:
            job.result()
        for log in for_gpu:
            sys.stderr.write(log.result() * options.gpu.tells_resources)
        objects = [*pool.map(partial(_assemble, options), parts)]
    if len(objects) > 1:
        toolchain.require("ld", ["-r", *objects, "-o", "device.o"], work)


def prepared(program: Program, options: Options) -> Program:
    code = gangs.shared_out(program.device, options.sanitizes)
    return replace(program, device=replace(code, keeps_bodies_whole=options.launches_as_written))


def _parts_in_folders(
    program: Program, options: Options, way: ForGpu, work: Path
) -> dict[Path, Program]:
    """A debugger, the sanitizer, a reader of kept files and CUDA C each see a file as one."""
    is_whole = options.is_steppable or options.sanitizes or options.gpu.keeps_files
    if is_whole or way != ForGpu():
        return {work: program}
    if len(codes := parts_of(program.device)) == 1:
        return {work: replace(program, device=codes[0])}
    parts = {}
    for number, code in enumerate(codes):
        (folder := work / f"part{number}").mkdir()
        initializers = [] if number else program.initializers
        parts[folder] = replace(program, device=code, initializers=initializers)
    return parts


def _tell_strategies(printed: list[Cxx], options: Options) -> None:
    if not options.tells_strategies:
        return
    is_narrow = options.tells_only_of_directives and options.offloads
    told = [
        line for cxx in printed for line in (*cxx.notes, *([] if is_narrow else cxx.strategies))
    ]
    if len(printed) > 1:
        told.sort(key=lambda line: line[0])
    for location, strategy in dict.fromkeys(told):
        print(f"{location._replace(column=0)}: info: {strategy}", file=sys.stderr)


def _assemble(options: Options, work: Path) -> Path:
    """This takes in the images."""
    padding = _FOR_MANY_BRANCHES * options.sanitizes
    with jobs.turn():
        toolchain.require("g++", [*padding, "-c", "device.s"], work)
    return work / "device.o"


def with_joined_kernels(program: Program) -> Program:
    """Once all callees are known, and gangs are shared out."""
    code = program.device
    if not (code.optimizes_steps and any(kernel.followers for kernel in code.kernels)):
        return program
    from cufc.backends import fusions  # few files need it

    return replace(program, device=fusions.with_joined_kernels(code))


def print_cxx(
    program: Program, images: list[Image], options: Options, has_lines: bool = False
) -> Cxx:
    printer = _printer_for(options)
    try:
        return printer(program.device, has_lines or options.debug, options.forces_fibers).file(
            program, images
        )
    except SourceError as error:
        raise CompileError([error.diagnostic]) from None


def _printer_for(options: Options) -> type[CpuPrinter]:
    """A compiler starts once for each file, and few need the others."""
    if options.sanitizes and options.is_steppable:
        from cufc.backends.cpu.debugging.sanitized import CheckedSteppablePrinter

        return CheckedSteppablePrinter
    if options.sanitizes:
        from cufc.backends.cpu.sanitizer.kernels import CheckedPrinter

        return CheckedPrinter
    if options.is_steppable:
        from cufc.backends.cpu.debugging.printer import SteppablePrinter

        return SteppablePrinter
    return CpuPrinter


def _compile_for_cpu(
    source: Path, program: Program, cxx: Cxx, options: Options, work: Path
) -> None:
    (work / "device.cpp").write_text(cxx.text, "utf-8", "replace")
    # A GPU always runs optimised code, and so does the CPU, unless it is for a debugger.
    level = "-O2" if cxx.is_slow_to_optimise else "-O3"
    level = "-Og" if options.debug and options.optimization in ("-O0", "-Og") else level
    flags = [level, *_processor_flags(options), *cpu_flags(options)]
    flags = debugging.for_device(flags, source, options, work)
    if program.device.kernels and not options.sanitizes:
        flags += line_tables.flags(options.debug)
    with jobs.turn():
        toolchain.require("g++", [*flags, "-S", "device.cpp"], work)
    if program.device.kernels:
        line_tables.add_to(work / "device.s", keeps_debugging=options.debug)
    if options.is_steppable:
        debugging.describe_as_fortran(work / "device.s", cxx, source, options)


def cpu_flags(options: Options) -> list[str]:
    shared = [flag for flag in options.flags if _FOR_BOTH_COMPILERS.fullmatch(flag)]
    return [*_FOR_KERNELS, *runtime.FIBER_FLAGS, *shared, *runtime.INCLUDES]


def gpu_flags(options: Options) -> list[str]:
    gpu, flags = options.gpu, [*runtime.INCLUDES]
    if options.has_device_lines:
        flags.append("-lineinfo")
    if gpu.tells_resources:
        flags.append("--ptxas-options=-v")
    if "-ffp-contract=off" in options.flags and "fma" not in gpu.nvrtc_flags:
        flags.append("-fmad=false")
    flags += gpu.nvrtc_flags.values()
    if gpu.has_inexact_singles:
        flags.append("-DCUFC_INEXACT_SINGLES")
    return flags


def _processor_flags(options: Options) -> list[str]:
    if os.uname().machine != "x86_64":  # a launch could not tell what the processor lacks
        return []
    if any(flag.startswith("-march=") for flag in options.flags):
        return ["-mprefer-vector-width=512"]
    return [f"-march={options.processor}", "-mprefer-vector-width=512"]


def _compile_for_gpu(
    source: Path,
    program: Program,
    text: str,
    images: list[Image],
    options: Options,
    work: Path,
    way: ForGpu,
) -> str:
    """Gives NVRTC's log."""
    try:
        log = way.make_images(text, images, gpu_flags(options), work)
    except cuda.NvrtcError as problem:
        raise _explain(source, program, str(problem)) from None
    if options.gpu.keeps_files:
        (work / "cu").write_text(text, "utf-8", "replace")
        for name in ("cu", *(image.file for image in images)):
            outputs.publish(work / name, Path(f"{source.stem}.gpu.{name.removeprefix('newest.')}"))
    return log


def _explain(source: Path, program: Program, log: str) -> Exception:
    """The GPU's limits show only when its code is assembled."""
    limits = {
        "too much shared data": (
            "needs more than 48 KiB of fixed-size shared memory",
            "use automatic or assumed-size shared arrays",
        ),
        "too much global constant data": (
            "needs more than the GPU's 64 KiB of constant memory",
            "make some of it device data",
        ),
        "parameter space": (
            "has more arguments than a launch can carry",
            "pass large values as device data",
        ),
    }
    for sign, (problem, help) in limits.items():
        if sign in log:
            functions = [kernel.function for kernel in program.device.kernels]
            culprit = next(
                (function for function in functions if f"'{function.name}" in log), functions[0]
            )
            return CompileError(
                [SourceError(culprit.location, f"this kernel {problem}", help).diagnostic]
            )
    return BuildError(
        f"NVRTC refused the code that cufc made for '{source}', which is a fault in cufc:\n{log}"
    )
