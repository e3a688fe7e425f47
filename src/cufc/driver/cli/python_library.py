"""Builds a library for Python: `python -m cufc.driver.cli.python_library FOLDER ARGS`.

It is a process of its own, so the interpreter that asks keeps its settings and loads no compiler.
It leaves `library.json`, which describes the library and names its file and the runtime's.
It gives up when its standard input is closed, which is how it learns that the caller has gone.
"""

import json
import os
import signal
import sys
import threading
import uuid
from collections.abc import Sequence
from pathlib import Path

from cufc.backends.python import trampolines
from cufc.driver import interruptions
from cufc.driver.cache import cache_folder
from cufc.driver.cli import build, command, python_extras
from cufc.driver.cli.used_libraries import MPI_COMMONS, UsedLibraries
from cufc.driver.errors import BuildError
from cufc.driver.options import Options, parse
from cufc.driver.tools import runtime, survival, toolchain
from cufc.ir.python import Description
from cufc.lowering.python.library import describe
from cufc.lowering.python.owned_parts import plans_by_table


def _build(arguments: list[str]) -> int:
    folder = Path(arguments[0])
    options = options_of(arguments[1:])
    interruptions.abandon_at_a_signal(folder)
    threading.Thread(target=_end_with_the_caller, daemon=True).start()
    library = build_into(folder, options)
    with cache_folder.explaining_failure():
        (folder / "library.json").write_text(json.dumps(library))
    return 0


def options_of(arguments: list[str]) -> Options:
    # A procedure that an exception has left would seem to call itself the next time.
    return parse([*arguments, "-cuda", "-fPIC", "-fcheck=no-recursion"])


def build_into(folder: Path, options: Options, gpus: Sequence[int] = ()) -> Description:
    """`gpus` are the architectures of the runtime, by default this machine's."""
    if options.output or options.stops_early or options.sanitizers:
        raise BuildError(
            "a library for Python takes no -o, -c, -E, -M, -fsyntax-only or -fsanitize"
        )
    survival.prepare(options)
    options.include_folders.append(options.module_folder)
    options.module_folder, options.is_cached = folder, True
    with interruptions.scratch_folder() as scratch:
        used = UsedLibraries(options)
        compiled = build.compile_sources(options, scratch)
        library = describe(compiled.scopes)
        extras = python_extras.complete(library, options, compiled, scratch)
        used.share_with(library, [*compiled.objects.values(), *extras])
        plans = trampolines.write_plans(plans_by_table(compiled.scopes))
        Path(scratch, "calls.cpp").write_text(trampolines.write_trampolines(library) + plans)
        toolchain.require("g++", ["-O1", "-fPIC", "-c", "calls.cpp"], scratch)
        # The loader would take a rebuilt file of the same name for the one that it has.
        options.output = folder / f"{uuid.uuid4().hex}.so"
        shared, objects = runtime.for_python(gpus), build.contents_of_objects(options, compiled)
        is_checked = options.sanitizes or any(b"cufc_checked_start" in each for each in objects)
        sanitizer = [runtime.sanitizer_for_python(shared)] if is_checked else []
        wrapped = ["free", "realloc", *survival.wrapped_for(objects)]
        libraries: list[str | Path] = [
            Path(scratch, "calls.o"), *sanitizer, shared, runtime.optional_library(()),
            shared,  # again: the linker drops it above if only the optional parts need it
            "-lstdc++", "-shared",
            f"-Wl,-Bsymbolic,-z,defs,-soname={options.output.name}",
            *(f"-Wl,--wrap={name}" for name in wrapped),
            *(f"-Wl,--export-dynamic-symbol={pattern}" for pattern in MPI_COMMONS),
        ]  # fmt: skip
        inputs = build.link(options, compiled, scratch, libraries)
    library |= {
        "file": options.output.name,
        "runtime": str(shared),
        "sanitizer": str(sanitizer[0]) if sanitizer else None,
        "is_reentrant": not {"-frecursive", "-fopenmp"}.isdisjoint(options.flags),
        "read": [str(path) for path in (*inputs.read, shared, *sanitizer)],
        "sought_in_vain": [str(path) for path in inputs.sought_in_vain],
    }
    return library


def _end_with_the_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    interruptions.end(signal.SIGHUP)


if __name__ == "__main__":
    sys.exit(command.reporting_errors(_build))
