"""Joins one file's kernels with the functions in CUDA C that they call."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from cufc.backends import cuda_c
from cufc.backends.launchers import Image
from cufc.driver.errors import BuildError
from cufc.driver.tools import cuda, link_units, nvjitlink, toolchain
from cufc.driver.tools.device_code import ForGpu
from cufc.driver.tools.link_units import Unit
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import Record, Type, size_of
from cufc.transforms import linking

_FOR_NVJITLINK = {"-fmad=false": "-fma=0", "-ftz=true": "-ftz=1"}  # it spells these otherwise
_KERNEL = re.compile(r'^extern "C" __global__ void (?:\w+\([\d, ]*\) )*(\w+)', re.M)
_SET_BY_THE_HOST = re.compile(r"^__constant__ .*?(\w+)\[", re.M)
# Those of cufc, of nvcc and its headers, of one function, and the tables of classes.
_OWN_VARIABLE = re.compile(
    r"\$|\.nv\.|__nv_(?!static)|cufc_|.*_MOD_|__unnamed|__cudart|_Z[ZT]"
    r"|.*_ZN\w*(4cufc|4cuda|6thrust|3cub|3std)"
)
_ONE_COPY = "pass that data as an argument"


@dataclass
class ForeignLink:
    caller: Unit
    homes: dict[str, Unit]  # by symbol
    fatbins: list[bytes]  # of the objects that nvcc made
    users: dict[Unit, Unit]  # of each CUDA C file, in the whole program
    _units: list[Unit] = field(default_factory=list)
    _homeless: list[str] = field(default_factory=list)  # nvcc's, or of CUDA's math library

    @property
    def source(self) -> str:
        return self.caller.source

    def add_all(self, code: ir.DeviceCode) -> None:
        # On the CPU, the dynamic shared memory of CUDA C is not that of Fortran.
        bodies = (kernel.function for kernel in code.kernels if _has_dynamic_shared(kernel))
        beside_dynamic = trees.reachable(*bodies)
        for function in linking.externals_of(code):
            if home := self.homes.get(function.symbol):
                self._add(function, home, function in beside_dynamic)
            else:
                linking.forward_to_c(function, needs_thread=False)
                function.is_for_gpu_only = bool(self.fatbins)
                self._homeless.append(function.symbol)

    def _add(self, function: ir.Function, home: Unit, is_beside_dynamic: bool) -> None:
        in_c = home.functions[function.symbol]
        linking.forward_to_c(function, in_c["needs_thread"])
        is_split = in_c["uses_dynamic_shared"] and is_beside_dynamic
        function.is_for_gpu_only = in_c["is_volatile"] or is_split
        function.prints_in_c = in_c["prints"]
        types = [function.result, *(parameter.type for parameter in function.parameters)]
        if not _fit(types, in_c["sizes"]):
            raise BuildError(
                f"the interface at {function.location} disagrees with '{function.symbol}' in "
                f"'{home.source}'; check the kinds, and give VALUE to what C takes by value"
            )
        other = home if home.has_kernels else self.users.setdefault(home, self.caller)
        if home.variables and other is not self.caller:
            raise BuildError(
                f"the kernels of '{self.source}' and of '{other.source}' would each have their own "
                f"copy of '{home.variables[0]}' in '{home.source}'; {_ONE_COPY}"
            )
        if home not in self._units:
            self._units.append(home)

    def bind_on_cpu(self, object_file: Path) -> None:
        """The plain name of a function is that of its form for the host."""
        if names := [name for unit in self._units for name in unit.offered]:
            toolchain.rename({name: cuda_c.symbol_on_cpu(name) for name in names}, object_file)

    def way(self) -> ForGpu:
        if not (self._units or self._homeless):
            return ForGpu()
        return ForGpu(self._make_images, has_ptx=not (self._homeless and self.fatbins))

    def _make_images(self, text: str, images: list[Image], flags: list[str], work: Path) -> str:
        ours = cuda.compile_for(text, [image.architecture for image in images], [*flags, "-dlto"])
        theirs = self.fatbins if self._homeless else []
        settings = [f"-kernels-used={name}" for name in _KERNEL.findall(text)]
        # Or nvJitLink would take their first values for their only ones.
        kept = ["cufc_stop_report", *_SET_BY_THE_HOST.findall(text)]
        if theirs:
            kept.append("*")
        settings += [f"-variables-used={name}" for name in kept]
        settings += [each for each in flags if each.startswith(("-maxrregcount", "-lineinfo"))]
        settings += [word for flag, word in _FOR_NVJITLINK.items() if flag in flags]
        for image in images:
            number = image.architecture
            inputs = [ours[number].lto, *(_code_for(unit, number) for unit in self._units), *theirs]
            try:
                made = nvjitlink.link(inputs, [f"-arch=sm_{number}", *settings], image.is_ptx)
            except nvjitlink.LinkError as problem:
                raise BuildError(
                    f"cannot link the device code of '{self.source}' with its CUDA C; give the "
                    f".cu files to cufc, or compile them with nvcc -rdc=true:\n{problem}"
                ) from None
            (work / image.file).write_bytes(cuda.for_every_driver(made) if image.is_ptx else made)
        if theirs:
            self._refuse_variables(work / images[0].file)
        return ""

    def _refuse_variables(self, cubin: Path) -> None:
        """The host code of nvcc's objects knows only the copy in its own GPU code."""
        symbols = re.findall(r" [BbDdRr] (\S+)$", toolchain.run("nm", [cubin]).stdout, re.M)
        for name in (each for each in symbols if not _OWN_VARIABLE.match(each)):
            raise BuildError(
                f"the kernels of '{self.source}' would have their own copy of '{name}', "
                f"a device variable in an object from nvcc; {_ONE_COPY}"
            )


def _has_dynamic_shared(kernel: ir.Kernel) -> bool:
    parts = (e for each in trees.reachable(kernel.function) for e in trees.all_parts(each.body))
    return any(isinstance(e, ir.Intrinsic) and e.name == "dynamic_shared" for e in parts)


def _fit(types: list[Type | None], sizes: list[int]) -> bool:
    """PTX widens a narrow number to four bytes."""
    mine = [
        0 if t is None else size_of(t) if isinstance(t, Record) else max(size_of(t), 4)
        for t in types
    ]
    return mine == sizes


def _code_for(unit: Unit, architecture: int) -> bytes:
    fitting = [int(number) for number in unit.images if int(number) <= architecture]
    if not fitting:
        raise BuildError(
            f"'{unit.source}' has no code for cc{architecture}; give it the same -gpu="
        )
    return link_units.unpacked(unit.images[str(max(fitting))])
