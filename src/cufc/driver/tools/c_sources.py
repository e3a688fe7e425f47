"""Compiles C, C++ and assembly with g++, since a gfortran may come without those languages."""

import re
import sys
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.options import C_LANGUAGES, Options
from cufc.driver.tools import runtime, toolchain

_SUITS_C = re.compile(
    r"-[Ogm].*|-w|-W(all|extra|error)|-pthread|-B.*|--sysroot=.*|--coverage|-pg"
    r"|-f(no-)?(PIC|pic|PIE|pie|openmp.*|sanitize.*|fast-math|fp-contract=.*|omit-frame-pointer"
    r"|unroll-loops|strict-aliasing|stack-protector.*|visibility=.*|profile-.*|test-coverage"
    r"|(debug|file)-prefix-map=.*)"
)


def compile_c(source: Path, options: Options, work: Path) -> None:
    """Leaves `work/object.o`, unless only syntax is checked."""
    language = C_LANGUAGES[source.suffix]
    flags = [flag for flag in options.flags if _SUITS_C.fullmatch(flag)]
    flags += [flag for flag in options.c_standards if ("++" in flag) == (language == "c++")]
    folders = [*options.include_folders, runtime.SOURCES / "include"]
    goal = ["-fsyntax-only"] if options.syntax_only else ["-c", "-o", str(work / "object.o")]
    arguments = [
        *flags, *options.definition_flags, *(f"-I{folder}" for folder in folders),
        *goal, "-x", language, str(source.absolute()),
    ]  # fmt: skip
    done = toolchain.run("g++", arguments)
    sys.stderr.write(done.stdout.replace(str(source.absolute()), str(source)))
    if done.returncode:
        raise BuildError
