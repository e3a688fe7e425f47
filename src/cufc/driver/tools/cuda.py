"""CUDA's files, the GPUs of this machine, and NVRTC."""

import ctypes
import os
import re
import site
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache as once
from pathlib import Path

from cufc.backends.launchers import Image
from cufc.driver import cache
from cufc.driver.errors import BuildError
from cufc.driver.options.gpu import GpuOptions
from cufc.driver.tools import jobs

OLDEST_ARCHITECTURE = 75
CUDA_C = (
    "-D__CUFC_CUDA_C__"  # marks a user's file, where a function with no attribute is the host's
)
# The second spares NVRTC its declarations of textures and of the runtime on the device.
_FOR_OUR_OWN_CODE = ["-default-device", "-minimal"]
_WITHOUT_A_GPU = [80, 90]
# CUDA 13.0, whose driver is the oldest that programs run on, knows this PTX and these GPUs.
_OLDEST_PTX = b".version 9.0"
_KNOWN_TO_OLDEST_PTX = (75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121)
_NVRTC_OF_WHEEL = "nvidia/cu13/lib/libnvrtc.so.13"
_REINSTALL = "run: pip install 'cuda-toolkit[cudart,nvrtc,nvjitlink,crt,cccl,nvtx]==13.*'"


@dataclass
class Gpu:
    name: str
    architecture: int


@dataclass
class Compiled:
    """With -dlto there is only LTO-IR, and without it there is none."""

    log: str
    cubin: bytes
    ptx: bytes
    lto: bytes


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


def present_architectures() -> list[int]:
    if not Path("/dev/nvidiactl").exists() and not Path("/dev/dxg").exists():
        return []
    # Starting the driver can take a second, and the GPUs stay the same until the machine restarts.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    key = cache.key_of([boot, os.environ.get("CUDA_VISIBLE_DEVICES")])
    present = cache.remembered(
        f"gpus-{key}", lambda: " ".join(str(gpu.architecture) for gpu in gpus())
    )
    return [*map(int, present.split())]


def default_architectures() -> list[int]:
    usable = {number for number in present_architectures() if number >= OLDEST_ARCHITECTURE}
    return sorted(usable) or _WITHOUT_A_GPU


@once
def library(name: str) -> ctypes.CDLL:
    """Not through cuda.bindings, whose import would slow each compilation."""
    try:
        from cuda.pathfinder import load_nvidia_dynamic_lib

        return ctypes.CDLL(load_nvidia_dynamic_lib(name).abs_path)
    except (ImportError, RuntimeError, OSError) as problem:
        raise BuildError(f"cannot load {name}: {problem}; {_REINSTALL}") from problem


@once
def _nvrtc() -> ctypes.CDLL:
    """cuda.pathfinder looks among the wheels first too, but its import is slow."""
    folders = {*site.getsitepackages(), site.getusersitepackages() if site.ENABLE_USER_SITE else ""}
    paths = (Path(folder, _NVRTC_OF_WHEEL) for folder in folders if folder)
    installed = list(filter(os.path.isfile, paths))
    if len(installed) == 1:
        with suppress(OSError):
            for builtins in installed[0].parent.glob("libnvrtc-builtins.so.*"):
                ctypes.CDLL(str(builtins))  # NVRTC asks for it by name alone
            return ctypes.CDLL(str(installed[0]))
    return library("nvrtc")


def fetched(library: ctypes.CDLL, getter: str, handle: ctypes.c_void_p) -> bytes:
    """NVRTC and nvJitLink give each result by two routines, of which one tells its size."""
    size = ctypes.c_size_t()
    library[f"{getter}Size"](handle, ctypes.byref(size))
    content = ctypes.create_string_buffer(size.value)
    library[getter](handle, content)
    return content.raw


def nvrtc_file() -> Path:
    return Path(_nvrtc()._name)


def nvrtc_version() -> str:
    major, minor = ctypes.c_int(), ctypes.c_int()
    _nvrtc().nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return f"{major.value}.{minor.value}"


def supported_architectures() -> list[int]:
    count = ctypes.c_int()
    _nvrtc().nvrtcGetNumSupportedArchs(ctypes.byref(count))
    numbers = (ctypes.c_int * count.value)()
    _nvrtc().nvrtcGetSupportedArchs(numbers)
    return list(numbers)


def architectures_for(wanted: GpuOptions) -> list[int]:
    """Those that NVRTC no longer knows are left out, since old build files still list them."""
    if not (wanted.architectures or wanted.wants_all):
        return default_architectures()
    known = supported_architectures()
    chosen = [number for number in wanted.architectures if number >= min(known)]
    for number in sorted(set(wanted.architectures) - set(chosen)):
        print(f"cufc: warning: CUDA 13 cannot build for cc{number}", file=sys.stderr)
    if unknown := set(chosen) - set(known):
        listed = ", ".join(f"cc{number}" for number in known)
        raise BuildError(
            f"NVRTC {nvrtc_version()} cannot compile for cc{min(unknown)}; it knows {listed}"
        )
    if wanted.wants_all:  # a cubin runs on the later GPUs of its major version
        chosen += {number // 10: number for number in sorted(known, reverse=True)}.values()
    return sorted({*chosen, *default_architectures() * (wanted.wants_present or not chosen)})


def images_for(architectures: Sequence[int]) -> list[Image]:
    """A cubin for each, and PTX for GPUs newer than the last or than NVRTC."""
    known = supported_architectures()
    ordered = sorted({max(k for k in known if k <= number) for number in architectures})
    cubins = (Image(number, False, f"sm_{number}.cubin") for number in ordered)
    portable = max(number for number in _KNOWN_TO_OLDEST_PTX if number <= ordered[-1])
    return [*cubins, Image(portable, True, "newest.ptx")]


def compile_images(source: str, images: list[Image], flags: Sequence[str], folder: Path) -> str:
    """Writes their files into `folder`, and gives NVRTC's log."""
    results = compile_for(source, [image.architecture for image in images], flags)
    for image in images:
        made = results[image.architecture]
        (folder / image.file).write_bytes(
            for_every_driver(made.ptx) if image.is_ptx else made.cubin
        )
    return "".join(made.log for made in results.values())


def compile_for(source: str, architectures: list[int], flags: Sequence[str]) -> dict[int, Compiled]:
    numbers = list(dict.fromkeys(architectures))
    _nvrtc()

    def in_turn(number: int) -> Compiled:
        with jobs.turn():
            return _compile(source, number, flags)

    with jobs.pool() as pool:
        return dict(zip(numbers, pool.map(in_turn, numbers), strict=True))


def for_every_driver(ptx: bytes) -> bytes:
    """NVRTC marks PTX with its own version, which an older driver refuses whatever it holds."""
    return re.sub(rb"(?m)^\.version [\d.]+", _OLDEST_PTX, ptx, count=1)


def _compile(source: str, architecture: int, flags: Sequence[str]) -> Compiled:
    nvrtc = _nvrtc()
    options = [
        f"-arch=sm_{architecture}",
        "-std=c++17",
        *_FOR_OUR_OWN_CODE * (CUDA_C not in flags),
        "-device-int128",
        "-w",
        "--no-cache",  # NVRTC's own cache starts the driver, which takes longer than a small file
        *flags,
    ]
    program, text = ctypes.c_void_p(), source.encode(errors="replace")
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), text, b"kernels.cu", 0, None, None)
    try:
        encoded = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
        has_failed = nvrtc.nvrtcCompileProgram(program, len(options), encoded)
        log = fetched(nvrtc, "nvrtcGetProgramLog", program).decode(errors="replace").rstrip("\0")
        if has_failed:
            raise NvrtcError(log.rstrip())
        made = (fetched(nvrtc, f"nvrtcGet{what}", program) for what in ("CUBIN", "PTX", "LTOIR"))
        return Compiled(log, *made)
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
