"""Builds the runtime on first use. Its `.mod` files depend on the version of gfortran."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache as once
from pathlib import Path

from cufc.backends.cpu.launchers import embed
from cufc.driver import cache, cuda, toolchain

SOURCES = Path(__file__).parent.parent / "runtime"
INCLUDES = [f"-I{SOURCES / name}" for name in ("include", "device")]
# Fibers switch stacks, which these two protections would take for an attack.
FIBER_FLAGS = ["-U_FORTIFY_SOURCE", *["-fcf-protection=none"] * (os.uname().machine == "x86_64")]
# Each comes after those that it uses.
_MODULES = (
    "cufc_types", "cufc_intrinsics", "cufc_runtime", "cufc_constants", "cufc_devices",
    "cufc_memory", "cufc_streams", "cudafor", "cudadevice", "cooperative_groups",
)  # fmt: skip


@dataclass
class Runtime:
    folder: Path  # holds the .mod files and the libraries

    @property
    def link_line(self) -> list[str | Path]:
        libraries = [self.folder / "libcufc.a", self.folder / "libcudart_static.a"]
        wrapping = ["-Wl,--wrap=free", "-Wl,--undefined=__wrap_free"]
        return [*wrapping, *libraries, "-lstdc++", "-ldl", "-lrt", "-pthread"]


@once
def runtime(sanitizers: tuple[str, ...] = ()) -> Runtime:
    """With `-fsanitize=` flags, the runtime is checked along with the program."""
    files = sorted(path for path in SOURCES.rglob("*") if path.is_file())
    compilers = [cache.stamp_of(toolchain.tool(name).resolve()) for name in ("gfortran", "g++")]
    key = cache.key_of([*(path.read_bytes() for path in [*files, Path(__file__)]), *compilers, sanitizers])
    return Runtime(cache.entry(f"runtime-{key}", lambda folder: _build(folder, sanitizers)))


def _build(folder: Path, sanitizers: tuple[str, ...]) -> None:
    toolchain.check_gfortran()
    flags = ["-std=c++20", "-O2", "-fPIC", "-Wall", "-Wextra", "-c", *FIBER_FLAGS, *INCLUDES]
    flags += [f"-I{SOURCES / 'library'}", f"-I{SOURCES / 'fortran'}", "-isystem", str(cuda.headers())]
    flags += [*sanitizers, *["-g"] * bool(sanitizers)]
    shutil.copy(cuda.static_runtime(), folder)
    if sys.stderr.isatty():
        print("cufc: building the runtime library, once for this toolchain", file=sys.stderr)

    def compile_cxx(source: Path) -> str:
        return toolchain.require("g++", [*flags, source], folder)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(lambda: compile_cxx(_service_images(folder))), pool.submit(_build_modules, folder)]
        jobs += [pool.submit(compile_cxx, source) for source in sorted(SOURCES.glob("library/*.cpp"))]
        (folder / "warnings.txt").write_text("".join(job.result() for job in jobs), errors="replace")
    toolchain.require("ar", ["rcs", "libcufc.a", *sorted(path.name for path in folder.glob("*.o"))], folder)
    for path in folder.iterdir():
        if path.suffix not in (".a", ".mod", ".txt"):
            path.unlink()


def _build_modules(folder: Path) -> str:
    sources = [SOURCES / "fortran" / f"{name}.f90" for name in _MODULES]
    return toolchain.require("gfortran", ["-cpp", "-O2", "-fPIC", "-Wall", "-c", *sources], folder)


def _service_images(folder: Path) -> Path:
    """The runtime's own kernels, for the oldest GPU of each generation."""
    oldest = {number // 10: number for number in sorted(cuda.supported_architectures(), reverse=True)}
    source = (SOURCES / "library" / "service.cu").read_text()
    images = cuda.compile_images(source, [*oldest.values()], [*INCLUDES, f"-I{SOURCES / 'library'}"], folder)
    table = embed(images, "const cufc::Image cufc::gpu::kServiceImages")
    (folder / "service_images.cpp").write_text(f'#include "gpu_backend.h"\n{table}\n')
    return folder / "service_images.cpp"
