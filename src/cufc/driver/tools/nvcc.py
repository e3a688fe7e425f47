"""Runs nvcc, for CUDA C that has host code, and for the objects that it made."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.inputs import Inputs
from cufc.driver.interruptions import run_tool
from cufc.driver.options import Options
from cufc.driver.tools import cuda, reports

_FATBIN_HEADER_BYTES = 16


def find() -> str | None:
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    return shutil.which("nvcc") or shutil.which(f"{home}/bin/nvcc")


def _run(arguments: Sequence[str | Path], options: Options) -> None:
    program = find()
    if not program:
        raise BuildError("an object was compiled with nvcc -rdc=true, so its link needs nvcc")
    images = cuda.images_for(cuda.architectures_for(options.gpu))
    targets = [
        f"-gencode=arch=compute_{each.architecture},"
        f"code={'compute' if each.is_ptx else 'sm'}_{each.architecture}"
        for each in images
    ]
    done = run_tool([program, *targets, "-Xcompiler=-fPIC", *arguments])
    sys.stderr.write(done.stdout)
    if done.returncode:
        raise BuildError


def compile_object(source: Path, flags: Sequence[str], options: Options, work: Path) -> Inputs:
    """Leaves `work/object.o`."""
    level = options.optimization if options.optimization[2:].isdigit() else "-O2"
    flags = [*flags, level]
    if options.gpu.is_relocatable:
        flags.append("-rdc=true")
    if options.debug:
        flags.append("-g")
    flags += [flag for flag in options.c_standards if "++" in flag]
    report = work / "nvcc.d"
    _run([*flags, *reports.asking_for(report), "-c", source, "-o", work / "object.o"], options)
    read = [Path(name) for name in reports.rule_in(report)[1] if name != ":"]
    return reports.with_places_searched([*filter(Path.is_file, read)], options.include_folders)


def link_for_host_code(line: Sequence[str | Path], options: Options, work: Path) -> Path:
    """An object that registers the kernels of nvcc's relocatable objects."""
    is_input = (str(x).endswith((".o", ".a")) or str(x).startswith(("-l", "-L")) for x in line)
    inputs = [item for item, is_taken in zip(line, is_input, strict=True) if is_taken]
    _run(["-dlink", *inputs, "-o", work / "registered.o"], options)
    return work / "registered.o"


def fatbins_in(section: bytes) -> list[bytes]:
    found = []
    while section := section.lstrip(b"\0"):
        size = _FATBIN_HEADER_BYTES + int.from_bytes(section[8:16], "little")
        found.append(section[:size])
        section = section[size:]
    return found
