"""Turns nvfortran's flags into cufc's and gfortran's. docs/nvfortran.md lists them."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.libraries import catalogue

_SPELLINGS = {
    "-fopenacc": "-acc",
    "-Mpreprocess": "-cpp",
    "-Mcpp": "-cpp",
    "-fast": "-O3",
    "-fastsse": "-O3",
    "-O4": "-O3",
    "-gopt": "-g",
    "-Kpic": "-fpic",
    "-KPIC": "-fPIC",
    "-Mpic": "-fPIC",
    "-nofma": "-ffp-contract=off",
    "-Mi8": "-fdefault-integer-8",
    "-Mnofixed": "-ffree-form",
    "-Msyntax-only": "-fsyntax-only",
    "-r8": "-fdefault-real-8 -fdefault-double-8",
    "-Mr8": "-fdefault-real-8 -fdefault-double-8",
    "-i8": "-fdefault-integer-8",
    "-Mbounds": "-fcheck=bounds",
    "-Mchkptr": "-fcheck=pointer",
    "-Mbackslash": "-fno-backslash",
    "-Mstandard": "-fno-backslash",
    "-Mfree": "-ffree-form",
    "-Mfreeform": "-ffree-form",
    "-Mfixed": "-ffixed-form",
    "-Mnofreeform": "-ffixed-form",
    "-Mnofree": "-ffixed-form",
    "-Mextend": "-ffixed-line-length-132",
    "-Mdclchk": "-fimplicit-none",
    "-Msave": "-fno-automatic",
    "-Mrecursive": "-frecursive",
    "-Mreentrant": "-frecursive",
    "-Mnofma": "-ffp-contract=off",
    "-byteswapio": "-fconvert=swap",
    "-Mbyteswapio": "-fconvert=swap",
    "-Minform=severe": "-w",
    "-Minform=fatal": "-w",
}
# Each takes back the earlier flags that are listed for it, whatever their settings.
_CANCELLING = {
    "-r4": "-r8 -Mr8", "-Mnor8": "-r8 -Mr8", "-i4": "-i8 -Mi8", "-nomp": "-mp",
    "-noacc": "-acc -ta -fopenacc", "-Mnobounds": "-Mbounds -C", "-Mnosave": "-Msave",
    "-Mnodclchk": "-Mdclchk", "-Ktrap=none": "-Ktrap", "-Mnoopenmp": "-mp",
    "-Mnorecursive": "-Mrecursive", "-Mnoreentrant": "-Mreentrant", "-fma": "-nofma -Mnofma",
    "-Mnobyteswapio": "-Mbyteswapio -byteswapio", "-Mnochkptr": "-Mchkptr", "-Mnoinfo": "-Minfo",
    "-Mfma": "-Mnofma", "-fno-openacc": "-fopenacc", "-nostdpar": "-stdpar",
    "-fno-openmp": "-fopenmp -mp",
}  # fmt: skip
# These ask for what cufc does anyway, or only tune, check or list. Each has a form with `no`.
_HARMLESS = """
    align anno asmkeyword autoinline builtin cache_align chkfpstk chkstk coff concur daz
    depchk dse dwarf1 dwarf2 dwarf3 dwarf eh_frame elf extract fcon flushz fpapprox fpmisalign
    fprelaxed frame func32 hugetlb i4 idiom inline instrument iomutex ipa keepasm large_arrays
    list llalign llvm loop32 lre m128 main movnt names neginfo nontemporal openmp pfi pfo pre
    prefetch prof propcond recip-div ref_externals refloc rpath safe_lastval safeptr scalarsse
    sgimp signextend smart smartalloc stack_arrays standard stride0 target_temps traceback
    unixlogical unroll unsafe_par_align varargs vect vintr zerotrip
""".split()
_ACCELERATORS = ("tesla", "nvidia", "multicore", "host")
_IN_OUR_MODULES = ("nvtx", "nvtx3", "cufftmp", "cutensor")
_IGNORED = re.compile(
    rf"-M(no)?({'|'.join(_HARMLESS)})([=:].*)?"
    r"|-M(allocatable=(03|95)|dalign|inform=(inform|warn)|cray(=pointer)?|noextend)"
    r"|-K(no)?ieee(=.*)?|-Ktrap=align|-V\d[\d.]*|-V|-W[0chi],.*|-alias=.*|-B(static.*|dynamic)"
    r"|-(no)?(traceback|switcherror|nvmalloc)|-silent|-static-nvidia|-nomain"
    r"|-((pg)?c\+\+|fortran|pgf90|pgf77|g77|acc|cudafor)libs"
    r"|-l(cudart(_static)?|nvToolsExt|nvhpcwrapnvtx|nvtx3interop)"
)
# A program would mean something else without these. Their forms with `no` are the default.
_CHANGE_MEANING = "defaultunit|dlines|onetrip|r8intrinsics|second_underscore|upcase"
_REFUSED = re.compile(
    rf"-M({_CHANGE_MEANING}|noi4|nodalign|(dollar|init[\w-]*|mpi)[=,].*|scalapack)"
    r"|-(pc(=?\d+)?|i2|Ktrap(?!=align$).*|Mcpp=.*)"
)
_DEFAULTS = re.compile(rf"-Mno({_CHANGE_MEANING})")
_OF_NVFORTRAN = re.compile(r"-M(?!info|nobackslash$)[a-z].*|-K.+")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*=.*")  # of nvfortran's configuration, such as CUDA_HOME
_TRAPS = {
    "fp": "invalid,zero,overflow", "inv": "invalid", "divz": "zero", "ovf": "overflow",
    "unf": "underflow", "inexact": "inexact", "denorm": "denormal",
}  # fmt: skip

# CMake learns a compiler's dialect of flags, and projects whether to give -cuda, from this file.
_CMAKE_PROBE = "CMakeFortranCompilerId"
_ANSWER_TO_CMAKE = [
    "-U__GNUC__", "-D__NVCOMPILER", "-D__NVCOMPILER_MAJOR__=24", "-D__NVCOMPILER_MINOR__=1",
    "-D__NVCOMPILER_PATCHLEVEL__=0",
]  # fmt: skip


def translated(arguments: Sequence[str], take_a_value: Sequence[str]) -> Iterator[str]:
    """The word after one of `take_a_value` is no flag, whatever it looks like."""
    cancelled_at = {
        name: at for at, each in enumerate(arguments) for name in _CANCELLING.get(each, "").split()
    }
    for at, argument in enumerate(arguments):
        if at and arguments[at - 1] in take_a_value:
            yield argument
        elif Path(argument).stem == _CMAKE_PROBE:
            yield from (*_ANSWER_TO_CMAKE, argument)
        elif argument == "-C" and "-E" not in arguments:  # with -E, it keeps comments
            if at > cancelled_at.get("-C", -1):
                yield "-fcheck=bounds"
        elif argument.startswith("-target="):  # of the models whose own flags name none
            for model in ("-acc", "-mp", "-stdpar"):
                if model in arguments[cancelled_at.get(model, -1) + 1 :]:
                    yield from _words_for(argument.replace("-target", model))
        elif argument.startswith("-foffload") and _asks_for_offloading(arguments, cancelled_at):
            yield "-mp=gpu"
        elif argument not in _CANCELLING and at > cancelled_at.get(argument.split("=")[0], -1):
            yield from _words_for(argument)


def _asks_for_offloading(arguments: Sequence[str], cancelled_at: dict[str, int]) -> bool:
    """Of OpenMP, in gfortran's words."""
    targets = [each for each in arguments if each.startswith("-foffload=")]
    models = ("-fopenmp", "-mp")
    has_openmp = any(each in arguments[cancelled_at.get(each, -1) + 1 :] for each in models)
    return has_openmp and targets[-1:] != ["-foffload=disable"]


def _words_for(flag: str) -> list[str]:
    name, _, value = flag.partition("=")
    settings = value.split(",") if value else []
    if flag in _SPELLINGS:
        return _SPELLINGS[flag].split()
    match name:
        case "-module":
            return ["-module", "-J" + value]
        case "-Mcuda" | "-cuda":
            return ["-cuda", *(f"-gpu={each}" for each in settings)]
        case "-mp":
            return ["-fopenmp", "-mp=gpu"] if "gpu" in settings else ["-fopenmp"]
        case "-ta":
            return _accelerators(value)
        case "-Ktrap" if settings and all(each in _TRAPS for each in settings):
            return ["-ffpe-trap=" + ",".join(_TRAPS[each] for each in settings)]
        case "-cudalib" | "-Mcudalib":
            return _libraries(name, settings)
    if _REFUSED.fullmatch(flag):
        raise BuildError(f"cufc does not support {flag}")
    is_variable = _VARIABLE.fullmatch(flag) and not os.path.exists(flag)
    if is_variable or _IGNORED.fullmatch(flag) or _DEFAULTS.fullmatch(flag):
        return []
    if _OF_NVFORTRAN.fullmatch(flag):
        print(f"cufc: warning: unknown option {flag} is ignored", file=sys.stderr)
        return []
    if flag.startswith("-R/"):
        return ["-rpath", flag[2:]]
    return [flag]


def _accelerators(value: str) -> list[str]:
    """Of `-ta=tesla:cc80,managed,host`: targets, and settings of the GPU."""
    words = re.sub(r"\b(tesla|nvidia):", r"\1,", value).split(",")
    targets = [each for each in words if each in _ACCELERATORS] or words[:1]
    return [f"-acc={','.join(targets)}", *(f"-gpu={each}" for each in words if each not in targets)]


def _libraries(flag: str, settings: list[str]) -> list[str]:
    """A link finds by itself which of them it needs."""
    names = [each.partition(":")[0].lower() for each in settings]
    for name in names:
        if name not in (*catalogue.names(), *_IN_OUR_MODULES):
            raise BuildError(
                f"cufc does not support {flag}={name}, since it has no module for that "
                "library; declare bind(c) interfaces, and link the library with -l"
            )
    return []
