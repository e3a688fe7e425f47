"""Builds the runtime on first use. Its `.mod` files depend on the version of gfortran."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache as once
from graphlib import TopologicalSorter
from pathlib import Path

from cufc.backends.launchers import embed
from cufc.driver import cache
from cufc.driver.tools import cuda, cuda_versions, toolchain

SOURCES = Path(__file__).parents[2] / "runtime"
INCLUDES = [f"-I{SOURCES / name}" for name in ("include", "device")]
# Fibers switch stacks, which these two protections would take for an attack.
FIBER_FLAGS = ["-U_FORTIFY_SOURCE", *["-fcf-protection=none"] * (os.uname().machine == "x86_64")]
_MPI_LIBRARY = re.compile(r"(^-l|\blib)mpi(_mpifh|fort|chfort)(\.so[.\d]*)?$")
_OPTIONAL = "libcufc_optional.a"
_FLAGS_OF_GROUPS = {"reports_group": ["-Os"]}  # every program holds it, and few run it
_SYSTEM_LIBRARIES = ["-lstdc++", "-ldl", "-lrt", "-pthread"]
_USE = re.compile(r"^ *use +(\w+)", re.M)


def folder(sanitizers: tuple[str, ...]) -> Path:
    """Holds the .mod files and the libraries. With sanitizers, they check the runtime too."""
    return cache.entry(
        f"runtime-{cache.key_of([key(), sanitizers])}", lambda target: _build(target, sanitizers)
    )


def link_line(
    sanitizers: tuple[str, ...], architectures: list[int], users: list[str | Path]
) -> list[str | Path]:
    """What follows the user's own objects and libraries."""
    built = folder(sanitizers)  # each call checks all of its files
    core, cudart = built / "libcufc.a", built / "libcudart_static.a"
    # With all of the runtime in each shared library, the first one loaded serves the whole program.
    whole: list[str | Path] = ["-Wl,--whole-archive", core, "-Wl,--no-whole-archive"]
    has_mpi = any(_MPI_LIBRARY.search(str(item)) for item in users)
    return [
        "-Wl,--wrap=free", "-Wl,--undefined=__wrap_free",
        "-Wl,--wrap=__cudaPushCallConfiguration,--wrap=__cudaPopCallConfiguration",
        *["-Wl,--undefined=cufc_before_mpi_call"] * has_mpi,
        built / _OPTIONAL, *(whole if "-shared" in users else [core]),
        _service(architectures), cudart, *_SYSTEM_LIBRARIES,
    ]  # fmt: skip


def optional_library(sanitizers: tuple[str, ...]) -> Path:
    return folder(sanitizers) / _OPTIONAL


def openmp_library(sanitizers: tuple[str, ...]) -> Path:
    """For -mp=gpu. It takes the place of some of libgomp, so no other program may link it."""
    return folder(sanitizers) / "libcufc_openmp.a"


def sanitizer_library() -> Path:
    """For --sanitize. It goes before the rest of the runtime."""

    def build(target: Path) -> None:
        compiled = _compile_together("sanitizer", target)
        toolchain.require("ar", ["rcs", "libcufc_sanitizer.a", compiled.name], target)
        compiled.unlink()

    return cache.entry(f"sanitizer-{key()}", build) / "libcufc_sanitizer.a"


def for_python(gpus: Sequence[int] = ()) -> Path:
    """The runtime as one shared library, which every library that Python loads is linked to."""
    architectures = list(gpus) or cuda.default_architectures()

    def build(target: Path) -> None:
        compiled = _compile_together("python", target)
        arguments: list[str | Path] = [
            "-shared", "-o", target / "libcufc_python.so", compiled, optional_library(()),
            "-Wl,--whole-archive", folder(()) / "libcufc.a", "-Wl,--no-whole-archive",
            _service(architectures), folder(()) / "libcudart_static.a", *_SYSTEM_LIBRARIES,
            "-Wl,-Bsymbolic,--exclude-libs=libcudart_static.a,-soname=libcufc_python.so",
            "-Wl,-rpath,$ORIGIN",  # a package has gfortran's libraries beside it
        ]  # fmt: skip
        toolchain.require("gfortran", arguments)
        compiled.unlink()

    key = _service_key(architectures)
    return cache.entry(f"python-{key}", build) / "libcufc_python.so"


def sanitizer_for_python(shared: Path) -> Path:
    """A library that Python loads with --sanitize is linked to this, beside the runtime."""

    def build(target: Path) -> None:
        whole: list[str | Path] = ["-Wl,--whole-archive", sanitizer_library()]
        rest: list[str | Path] = ["-Wl,--no-whole-archive", shared, *_SYSTEM_LIBRARIES]
        named = f"-Wl,-Bsymbolic,-z,defs,-soname={name}"
        toolchain.require("gfortran", ["-shared", "-o", target / name, *whole, *rest, named])

    name = "libcufc_sanitizer.so"
    return cache.entry(f"sanitizer-for-{shared.parent.name}", build) / name


def _compile_together(part: str, target: Path) -> Path:
    """Gives one object for a folder that only some programs need."""
    sources = sorted(SOURCES.glob(f"{part}/*.cpp"))
    (target / "all.cpp").write_text("".join(f'#include "{each.name}"\n' for each in sources))
    flags = [*library_flags(), f"-I{SOURCES / part}"]
    warnings = toolchain.require("g++", [*flags, "all.cpp"], target)
    (target / "warnings.txt").write_text(warnings, errors="replace")
    return target / "all.o"


def _service(architectures: list[int]) -> Path:
    name = f"service-{_service_key(architectures)}"
    made = cache.entry(name, lambda target: _build_service(target, architectures))
    return made / "libcufc_service.a"


def _service_key(architectures: list[int]) -> str:
    return cache.key_of([key(), architectures, cuda_versions.of_nvrtc()])


@once
def key() -> str:
    files = [*sorted(path for path in SOURCES.rglob("*") if path.is_file()), Path(__file__)]
    compilers = [cache.stamp_of(toolchain.tool(name).resolve()) for name in ("gfortran", "g++")]
    contents = (path.read_bytes() for path in files)
    return cache.key_of([*contents, *compilers, cuda_versions.of_runtime()])


def library_flags() -> list[str]:
    own = ("library", "runs", "profile", "reports", "directives", "openmp", "fortran")
    folders = [*INCLUDES, *(f"-I{SOURCES / name}" for name in own)]
    flags = ["-std=c++17", "-O2", "-fPIC", "-Wall", "-Wextra", "-c", *FIBER_FLAGS]
    flags.append("-fno-semantic-interposition")  # or -fPIC would forbid most inlining
    return [*flags, *folders, "-isystem", str(cuda.headers())]


def _build(target: Path, sanitizers: tuple[str, ...]) -> None:
    toolchain.check_gfortran()
    flags = [*library_flags(), *sanitizers, *["-g"] * bool(sanitizers)]
    shutil.copy(cuda.static_runtime(), target)
    if sys.stderr.isatty():
        print("cufc: building the runtime library, once for this toolchain", file=sys.stderr)
    # Most of the time goes into the standard headers, so files are compiled in a few groups.
    parts = ("library", "runs", "profile", "reports", "directives", "openmp")
    for source in sorted(each for part in parts for each in SOURCES.glob(f"{part}/*.cpp")):
        with (target / f"{_group_of(source)}_group.cpp").open("a") as together:
            together.write(f'#include "{source.name}"\n')
    modules: list[str | Path] = ["-cpp", "-O2", "-fPIC", "-c", *_modules_in_order()]
    commands: list[tuple[str, list[str | Path]]] = [
        ("g++", [*flags, *_FLAGS_OF_GROUPS.get(group.stem, []), group.name])
        for group in sorted(target.glob("*_group.cpp"))
    ]
    for source in sorted(SOURCES.glob("optional/*.cpp")):
        commands.append(("g++", [*flags, source, "-o", f"{source.stem}_optional.o"]))
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(toolchain.require, *command, target)
            for command in [*commands, ("gfortran", modules)]
        ]
        (target / "warnings.txt").write_text(
            "".join(job.result() for job in jobs), errors="replace"
        )
    # A program may define the names in these itself, so they are linked only when they are needed.
    optional = {*target.glob("*_optional.o"), target / "nvtx.o"}
    openmp = {target / "openmp_group.o"}
    core = {*target.glob("*.o")} - optional - openmp
    for name, objects in (("cufc_optional", optional), ("cufc_openmp", openmp), ("cufc", core)):
        toolchain.require("ar", ["rcs", f"lib{name}.a", *sorted(objects)], target)
    for path in target.iterdir():
        if path.suffix not in (".a", ".mod", ".txt"):
            path.unlink()


def _group_of(source: Path) -> str:
    if source.parent.name != "library":
        return source.parent.name
    prefixes = ("cpu", "gpu", "cudafor")
    return next((prefix for prefix in prefixes if source.name.startswith(prefix)), "core")


def _modules_in_order() -> list[Path]:
    """Each comes after those that it uses."""
    sources = {path.stem: path for path in sorted(SOURCES.glob("fortran/*.f90"))}
    uses = {name: _USE.findall(path.read_text()) for name, path in sources.items()}
    return [sources[name] for name in TopologicalSorter(uses).static_order() if name in sources]


def _build_service(target: Path, architectures: list[int]) -> None:
    """The runtime's own kernels, for the GPUs that a program is built for."""
    source = (SOURCES / "library" / "service.cu").read_text()
    images = cuda.images_for(architectures)
    cuda.compile_images(source, images, [*INCLUDES, f"-I{SOURCES / 'library'}"], target)
    table = embed(images, 'extern "C" const cufc::Image cufc_service_images')
    (target / "service.cpp").write_text(f'#include "launch.h"\n{table}\n')
    toolchain.require("g++", ["-fPIC", "-c", *INCLUDES, "service.cpp"], target)
    # When CMake links with another compiler, it repeats cufc's libraries but not its objects.
    toolchain.require("ar", ["rcs", "libcufc_service.a", "service.o"], target)
