"""The settings that -gpu= takes."""

import re
from dataclasses import dataclass, field

from cufc.driver.errors import BuildError

_FOR_NVRTC = {
    "fastmath": "-use_fast_math", "fma": "-fmad=true", "nofma": "-fmad=false",
    "flushz": "-ftz=true", "noflushz": "-ftz=false",
}  # fmt: skip
# Device code never needs a link of its own, the version of CUDA is NVRTC's, and the rest is tuning.
_IGNORED = re.compile(
    r"(no)?(rdc|lto|unroll|pinned|charstring|autocompare)|nodebug|nolineinfo|(cuda)?\d+\.\d+"
    r"|mul24|time|llvm|loadcache:\w+|mem:separate:(no)?pinnedalloc"
)


@dataclass
class GpuOptions:
    architectures: list[int] = field(default_factory=list)
    wants_all: bool = False
    wants_present: bool = False
    managed: bool = False
    has_lines: bool = False
    tells_resources: bool = False
    keeps_files: bool = False
    nvrtc_flags: dict[str, str] = field(default_factory=dict)  # by name, so that the last one wins

    def set(self, setting: str) -> None:
        if found := re.fullmatch(r"(?:cc|sm_)(\d{2,3})", setting):
            self.architectures.append(int(found[1]))
        elif setting in ("ccall", "ccall-major"):
            self.wants_all = True
        elif setting == "ccnative":
            self.wants_present = True
        elif setting in ("managed", "mem:managed", "nomanaged", "mem:separate"):
            self.managed = setting in ("managed", "mem:managed")
        elif setting in ("lineinfo", "debug"):
            self.has_lines = True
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
