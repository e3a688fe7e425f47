"""Finds and runs gfortran, g++ and binutils."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import IO

from cufc.driver.errors import BuildError
from cufc.driver.interruptions import run_tool

# For each tool: the variable that may name it, and its Debian package.
TOOLS = {
    "gfortran": ("CUFC_FC", "gfortran"),
    "g++": ("CUFC_CXX", "g++"),
    "objcopy": ("", "binutils"),
    "ld": ("", "binutils"),
    "ar": ("", "binutils"),
    "nm": ("", "binutils"),
}
OLDEST_GFORTRAN = 12
_SEARCH_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH")
CUDA_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH")  # steer its search
# All that changes what GCC, binutils and cufc make of one command line.
VARIABLES = (
    *_SEARCH_PATHS, *CUDA_VARIABLES, "LIBRARY_PATH", "LPATH", "LD_RUN_PATH", "GCC_EXEC_PREFIX",
    "GNUTARGET", "LDEMULATION", "SOURCE_DATE_EPOCH", "CUDA_VISIBLE_DEVICES",
)  # fmt: skip


@cache
def tool(name: str) -> Path:
    variable = TOOLS[name][0]
    chosen = os.environ.get(variable)
    if path := shutil.which(chosen or name):
        return Path(path).absolute()
    if chosen:
        raise BuildError(f"{variable} is '{chosen}', which is not a program")
    packages = (each for other, (_, each) in TOOLS.items() if other == name or _is_absent(other))
    command = f"sudo apt install {' '.join(dict.fromkeys(packages))}"
    raise BuildError(f"{name} is not installed; on Debian or Ubuntu, run: {command}")


def _is_absent(name: str) -> bool:
    return not (os.environ.get(TOOLS[name][0]) or shutil.which(name))


def folders_in(variable: str) -> list[Path]:
    """To GCC, an empty item is the working folder."""
    value = os.environ.get(variable)
    return [Path(item) for item in value.split(":")] if value else []


def run(
    name: str,
    arguments: Sequence[str | Path],
    folder: Path | None = None,
    errors: IO[bytes] | int = subprocess.STDOUT,
) -> subprocess.CompletedProcess[str]:
    """Its messages are in English and in plain quotes, and by default come back in `stdout`."""
    settings = os.environ | {"LC_ALL": "C"}
    for variable in filter(os.environ.get, _SEARCH_PATHS):  # `folder` must not change their meaning
        settings[variable] = ":".join(str(each.absolute()) for each in folders_in(variable))
    return run_tool([tool(name), *arguments], cwd=folder, env=settings, stderr=errors)


def require(name: str, arguments: Sequence[str | Path], folder: Path | None = None) -> str:
    """Runs a tool on input that cufc made, and gives what it printed."""
    done = run(name, arguments, folder)
    if done.returncode:
        raise BuildError(f"{name} failed:\n{done.stdout.rstrip()}")
    return done.stdout


def output_of(name: str, arguments: Sequence[str | Path]) -> str:
    """Runs a tool on the user's input. Its messages go straight to the user."""
    done = run_tool([tool(name), *arguments])
    if done.returncode:
        raise BuildError
    return done.stdout


@cache
def version(name: str) -> str:
    return require(name, ["-dumpfullversion"]).strip()


def check_gfortran() -> None:
    found = version("gfortran")
    if int(found.partition(".")[0]) < OLDEST_GFORTRAN:
        oldest = f"gfortran-{OLDEST_GFORTRAN}"
        raise BuildError(
            f"cufc needs gfortran {OLDEST_GFORTRAN} or later, but this is {found}; "
            f"run: sudo apt install {oldest}, and set CUFC_FC={oldest}"
        )


@cache
def intrinsic_modules() -> Path:
    return Path(require("gfortran", ["-print-file-name=finclude"]).strip())


def rename(symbols: dict[str, str], object_file: Path, weak: Iterable[str] = ()) -> None:
    renames = [f"--redefine-sym={old}={new}" for old, new in symbols.items()]
    renames += [f"--weaken-symbol={name}" for name in weak]
    require("objcopy", [*renames, object_file.name], object_file.parent)
