"""What an object file keeps for the device link: one line of JSON in a section of its own.

The linker gathers these lines from the objects and archive members that the program takes.
"""

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache as once
from pathlib import Path
from typing import Any, TypedDict

from cufc import ir
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.options.gpu import GpuOptions
from cufc.driver.tools import cuda, toolchain

# Only the device link defines it, so another linker says what is missing.
MARKER = "cufc_must_link_this_program_to_join_its_device_code"
_SECTION = ".cufc_units"
_OF_BACK_ENDS = (
    "optimization", "debug", "processor", "forces_fibers", "sanitizes", "tells_strategies", "flags",
    "launches_as_written",
)  # fmt: skip


class FunctionInC(TypedDict):
    sizes: list[int]  # of its result and its parameters
    needs_thread: bool
    is_volatile: bool
    prints: bool
    uses_dynamic_shared: bool


@dataclass(eq=False)
class Unit:
    """The first four fields never change, so that any cufc can tell which file is too old."""

    source: str
    offered: list[str]  # the symbols of its device procedures
    is_incomplete: bool = False  # its kernels call procedures of other files, and are not compiled
    format: int = 0
    code: str = ""  # of CUDA Fortran: its IR
    settings: dict[str, Any] = field(default_factory=dict)
    # Of CUDA C:
    images: dict[str, str] = field(default_factory=dict)  # LTO-IR, by architecture
    functions: dict[str, FunctionInC] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)  # that its device code may change
    has_kernels: bool = False

    def require_current(self) -> "Unit":
        if self.format != _format():
            raise BuildError(f"another version of cufc compiled '{self.source}'; recompile it")
        return self

    @property
    def options(self) -> Options:
        return replace(Options(**self.settings), gpu=GpuOptions(**self.settings["gpu"]))


def settings_of(options: Options) -> dict[str, Any]:
    """What the back ends need of them, for the GPUs that they mean on this machine."""
    chosen = {"architectures": cuda.architectures_for(options.gpu), "wants_all": False}
    gpu = asdict(options.gpu) | chosen | {"wants_present": False}
    folder = {"compiled_in": str(Path.cwd())} if options.debug else {}
    return {name: getattr(options, name) for name in _OF_BACK_ENDS} | folder | {"gpu": gpu}


def packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


def unpacked(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))


def write(
    unit: Unit, wanted: Iterable[str], defined: Iterable[str], work: Path, more: Iterable[str] = ()
) -> None:
    """Leaves `work/unit.o`. The symbols make the linker take the right members of archives."""
    (work / "unit.json").write_text(json.dumps(asdict(unit) | {"format": _format()}) + "\n")
    lines = [f'.section {_SECTION},"",%progbits', '.incbin "unit.json"', ".section .rodata"]
    lines += [f".globl {symbol}" for symbol in wanted]
    lines += [f".globl {symbol}\n.hidden {symbol}\n{symbol}:" for symbol in defined]
    if unit.is_incomplete:
        lines += [f"cufc_image_sm_{number}:" for number in unit.options.gpu.architectures]
        lines += ['.section .data.cufc_units,"awR"', f".hidden {MARKER}", f".quad {MARKER}"]
    assemble("unit", [*lines, *more], work)


def marker_object(work: Path) -> Path:
    return assemble("marker", [".section .rodata", f".globl {MARKER}", f"{MARKER}: .byte 0"], work)


def assemble(name: str, lines: list[str], work: Path) -> Path:
    text = "\n".join([*lines, '.section .note.GNU-stack,"",%progbits\n'])
    (work / f"{name}.s").write_text(text)
    toolchain.require("g++", ["-c", f"{name}.s"], work)
    return work / f"{name}.o"


def section_of(program: Path, name: str) -> bytes:
    """Empty if it has none."""
    dump = program.with_name(f"{name}.section")
    toolchain.run("objcopy", [f"--dump-section={name}={dump.name}", program.name], program.parent)
    return dump.read_bytes() if dump.exists() else b""


def read(program: Path) -> list[Unit]:
    names = {each.name for each in fields(Unit)}
    found = map(json.loads, section_of(program, _SECTION).replace(b"\0", b"").splitlines())
    return [Unit(**{name: each[name] for name in names & each.keys()}) for each in found]


@once
def _format() -> int:
    """The IR is stored as it is, so any change to its definition makes a new format."""
    files = [*sorted(Path(ir.__file__).parent.glob("*.py")), Path(__file__)]
    return zlib.crc32(b"".join(path.read_bytes() for path in files))
