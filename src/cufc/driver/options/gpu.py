"""The settings that -gpu= takes."""

import re
from dataclasses import dataclass, field

from cufc.driver.errors import BuildError

_FOR_NVRTC = {
    "fastmath": "-use_fast_math", "fma": "-fmad=true", "nofma": "-fmad=false",
    "flushz": "-ftz=true", "noflushz": "-ftz=false",
}  # fmt: skip
# The version of CUDA is NVRTC's, and the rest is tuning.
_IGNORED = re.compile(
    r"(no)?(lto|unroll|pinned|charstring|autocompare|llvm|L1|L2|beta|madconst|safecache|wait"
    r"|redundant|implicitsections|required|nvlamath|defaultnone|emu|mul24|time)"
    r"|nodebug|nolineinfo|noptxinfo|nokeep|nounified|nozeroinit|(cuda)?\d+\.\d+(\.\d+)?|cuda\d+"
    r"|O\d|(loadcache|stacklimit|tripcount):\w+"
)
_GENERATIONS = {
    "tesla": 10, "fermi": 20, "kepler": 30, "maxwell": 50, "pascal": 60, "volta": 70,
    "turing": 75, "ampere": 80, "hopper": 90,
}  # fmt: skip


@dataclass
class GpuOptions:
    architectures: list[int] = field(default_factory=list)
    wants_all: bool = False
    wants_present: bool = False
    managed: bool = False
    names_memory: bool = False  # so `managed` is the user's choice
    wants_deep_copies: bool = False  # it means nothing to CUDA Fortran
    is_relocatable: bool = True  # of the .cu files that go to nvcc
    has_lines: bool = False
    tells_resources: bool = False
    keeps_files: bool = False
    nvrtc_flags: dict[str, str] = field(default_factory=dict)  # by name, so that the last one wins

    @property
    def has_inexact_singles(self) -> bool:
        flags = self.nvrtc_flags.values()
        return _FOR_NVRTC["fastmath"] in flags or _FOR_NVRTC["flushz"] in flags

    def set(self, setting: str) -> None:
        if found := re.fullmatch(r"(?:cc|sm_)(\d{2,3})", setting):
            self.architectures.append(int(found[1]))
        elif found := re.fullmatch(r"cc(\d{1,2})[x+]", setting):  # a whole generation
            self.architectures.append(10 * int(found[1]))
        elif setting.removesuffix("+") in _GENERATIONS:
            self.architectures.append(_GENERATIONS[setting.removesuffix("+")])
        elif setting in ("ccall", "ccall-major"):
            self.wants_all = True
        elif setting == "ccnative":
            self.wants_present = True
        elif re.fullmatch(
            r"(mem:)?managed(:\w+)?|nomanaged|mem:separate(:(no)?pinnedalloc)?", setting
        ):
            self.managed, self.names_memory = "managed" in setting.split(":"), True
        elif setting in ("lineinfo", "debug"):
            self.has_lines = True
        elif setting in ("rdc", "nordc"):
            self.is_relocatable = setting == "rdc"
        elif setting in ("deepcopy", "nodeepcopy"):
            self.wants_deep_copies = setting == "deepcopy"
        elif setting == "ptxinfo":
            self.tells_resources = True
        elif re.fullmatch(r"keep(gpu|ptx|bin)?", setting):
            self.keeps_files = True
        elif found := re.fullmatch(r"maxregcount[:=](\d+)", setting):
            self.nvrtc_flags["registers"] = f"-maxrregcount={found[1]}"
        elif setting == "nofastmath":
            self.nvrtc_flags.pop("fastmath", None)
        elif setting in _FOR_NVRTC:
            self.nvrtc_flags[setting.removeprefix("no")] = _FOR_NVRTC[setting]
        elif not _IGNORED.fullmatch(setting):
            raise BuildError(f"cufc does not support -gpu={setting}")
