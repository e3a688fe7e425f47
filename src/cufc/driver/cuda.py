"""CUDA's files, the GPUs of this machine, and NVRTC."""

import ctypes
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as once
from pathlib import Path
from typing import Any

from cufc.backends.cpu.launchers import Image
from cufc.driver import cache
from cufc.driver.errors import BuildError

_WITHOUT_A_GPU = [80, 90]
_REINSTALL = "run: pip install 'cuda-toolkit[cudart,nvrtc,crt,cccl]==13.*' cuda-bindings"


@dataclass
class Gpu:
    name: str
    architecture: int


class NvrtcError(Exception):
    """The message is NVRTC's log."""


@once
def headers() -> Path:
    """A folder with all the headers that the CUDA runtime's interface needs."""
    try:
        from cuda.pathfinder import find_nvidia_header_directory
    except ImportError as problem:
        raise BuildError(f"cannot look for CUDA's headers: {problem}; {_REINSTALL}") from problem

    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    for folder in (find_nvidia_header_directory("cudart"), f"{home}/include"):
        if folder and Path(folder, "cuda_runtime_api.h").exists() and Path(folder, "crt").exists():
            return Path(folder)
    raise BuildError(f"cannot find CUDA's headers; {_REINSTALL}")


def static_runtime() -> Path:
    """The library that goes with the headers."""
    for folder in ("lib", "lib64"):
        if (path := headers().parent / folder / "libcudart_static.a").exists():
            return path
    raise BuildError(f"cannot find libcudart_static.a beside '{headers()}'; {_REINSTALL}")


def gpus() -> list[Gpu]:
    """Asks the driver, if there is one."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    found = []
    for device in range(count.value):
        name = ctypes.create_string_buffer(256)
        driver.cuDeviceGetName(name, len(name), device)
        driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), device)
        found.append(Gpu(name.value.decode(errors="replace"), 10 * major.value + minor.value))
    return found


def default_architectures() -> list[int]:
    if not Path("/dev/nvidiactl").exists() and not Path("/dev/dxg").exists():
        return _WITHOUT_A_GPU
    # Starting the driver can take a second, and the GPUs stay the same until the machine restarts.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    key = cache.key_of([boot, os.environ.get("CUDA_VISIBLE_DEVICES")])
    present = cache.remembered(
        f"gpus-{key}", lambda: " ".join(str(gpu.architecture) for gpu in gpus())
    )
    return sorted(set(map(int, present.split()))) or _WITHOUT_A_GPU


@once
def _nvrtc() -> Any:
    try:
        from cuda.bindings import nvrtc

        nvrtc.nvrtcVersion()
    except (ImportError, RuntimeError) as problem:
        raise BuildError(f"cannot load NVRTC: {problem}; {_REINSTALL}") from problem
    return nvrtc


def nvrtc_version() -> str:
    _, major, minor = _nvrtc().nvrtcVersion()
    return f"{major}.{minor}"


def supported_architectures() -> list[int]:
    return list(_nvrtc().nvrtcGetSupportedArchs()[1])


def compile_images(
    source: str, architectures: Sequence[int], flags: Sequence[str], folder: Path
) -> list[Image]:
    """Writes a cubin for each architecture into `folder`, and PTX for GPUs newer than the last."""
    images = []
    for architecture in sorted(set(architectures)):
        cubin, ptx = _compile(source, architecture, flags)
        images.append(Image(architecture, False, f"sm_{architecture}.cubin"))
        (folder / images[-1].file).write_bytes(cubin)
    (folder / "newest.ptx").write_bytes(ptx)
    return [*images, Image(max(architectures), True, "newest.ptx")]


def _compile(source: str, architecture: int, flags: Sequence[str]) -> tuple[bytes, bytes]:
    nvrtc = _nvrtc()
    if architecture not in supported_architectures():
        known = ", ".join(f"cc{number}" for number in supported_architectures())
        raise BuildError(
            f"NVRTC {nvrtc_version()} cannot compile for cc{architecture}; it knows {known}"
        )
    options = [
        f"-arch=sm_{architecture}",
        "-std=c++17",
        "-default-device",
        "-device-int128",
        "-w",
        *flags,
    ]
    _, program = nvrtc.nvrtcCreateProgram(source.encode(errors="replace"), b"kernels.cu", 0, [], [])

    def fetch(what: str) -> bytes:
        content = b" " * getattr(nvrtc, f"nvrtcGet{what}Size")(program)[1]
        getattr(nvrtc, f"nvrtcGet{what}")(program, content)
        return bytes(content)

    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [*map(os.fsencode, options)])
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise NvrtcError(fetch("ProgramLog").decode(errors="replace").rstrip("\0\n"))
        return fetch("CUBIN"), fetch("PTX")
    finally:
        nvrtc.nvrtcDestroyProgram(program)
