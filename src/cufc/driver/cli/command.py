"""The `cufc` command."""

import gc
import io
import sys
from collections.abc import Callable
from itertools import takewhile

from cufc import __version__
from cufc.diagnostics import CompileError
from cufc.driver import interruptions
from cufc.driver.errors import BuildError

USAGE = """\
usage: cufc FILES [OPTIONS]                 compile and link
       cufc run FILES [OPTIONS] [-- ARGS]   build into the cache, and run
       cufc package FILES [OPTIONS] -o DIR  build a Python package that needs no compiler
       cufc stub FILES [OPTIONS] [-o FILE]  write a .pyi stub of what Python sees
       cufc doctor                          show the toolchain and the devices

Files ending in .cuf or .CUF are CUDA Fortran.

  -c              compile, but do not link
  -o FILE         name the output
  -O0 ... -O3     optimise host code, and from -O2 on whole steps; kernels always are
  -g              add debug information; with -O0, gdb can step through kernels
  -I DIR, -J DIR  look for includes and modules in DIR; write modules to DIR
  -D NAME[=TEXT]  define a macro; -U NAME removes one
  -l LIB, -L DIR  link a library; look for libraries in DIR
  -cuda           take every Fortran file as CUDA Fortran
  -acc            compile OpenACC directives for the GPU; -acc=multicore, for the host's cores
  -mp=gpu         compile OpenMP's target directives for the GPU, and the rest for the host
  -stdpar         run DO CONCURRENT on the GPU; -stdpar=multicore, on the host's cores
  -gpu=ccNN       build for this GPU architecture; give several with commas
  -shared         make a shared library
  -gpu=managed    make plain allocatables managed
  -tp=CPU         build CPU kernels for this processor (px: any), not for this machine
  --sanitize      run on the CPU, and stop at the first fault in device code or stream order
  --as-written    from -O2 on, still launch each loop alone and at once
  -Mbounds        check subscripts, in device code too; -Mchkptr checks pointers
  -Ktrap=fp       stop at the first NaN, infinity or division by zero
  -Minfo          say how loops are scheduled and fused, and name hidden transfers
  -cpu=fibers     run each thread of a CPU kernel as a fiber, which is slow
  -fsyntax-only   check the source, and write only module files
  -E              print the preprocessed source
  -MD, -M         write a rule for make beside the object, or print it (-MF, -MT, -MP)
  --emit=STAGE    print the ir, the host Fortran, the device CUDA C++, or the cpu C++
  --version

nvfortran's flags work too, and other options go to gfortran.
At run time, CUFC_DEVICE=auto|gpu|cpu chooses the device, and CUFC_PROFILE=1 prints a profile.
"""
# Nearly everything that a compiler makes lives until it exits.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def main() -> int:
    return reporting_errors(_dispatch)


def reporting_errors(command: Callable[[list[str]], int]) -> int:
    """Runs `command` on this process's arguments, and gives the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="surrogateescape")
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    interruptions.handle_signals()
    try:
        status = command(sys.argv[1:])
        print(end="", flush=True)
        return status
    except CompileError as error:
        print(error, file=sys.stderr)
    except BuildError as error:
        if str(error):
            print(f"cufc: error: {error}", file=sys.stderr)
    except BrokenPipeError:
        pass
    except OSError as error:
        print(
            f"cufc: error: {error.strerror}" + (f": '{error.filename}'" if error.filename else ""),
            file=sys.stderr,
        )
    finally:
        gc.freeze()
    sys.stdout = io.StringIO()  # or Python would try a write that failed once more, and complain
    return 1


def _dispatch(arguments: list[str]) -> int:
    """Each command imports only what it needs, since a compiler starts once for each file."""
    ours = list(takewhile(lambda argument: argument != "--", arguments))
    if "--help" in ours or "-h" in ours:
        print(USAGE, end="")
    elif "--version" in ours or ours == ["-v"]:
        print(f"cufc {__version__}")
    elif arguments == ["doctor"]:
        from cufc.driver.cli.doctor import doctor

        return doctor()
    elif arguments[:1] == ["run"]:
        from cufc.driver.cli.run import run

        run(arguments[1:])
    elif arguments[:1] == ["package"]:
        from cufc.driver.cli.python_package import package

        package(arguments[1:])
    elif arguments[:1] == ["stub"]:
        from cufc.driver.cli.python_stub import stub

        stub(arguments[1:])
    else:
        from cufc.driver.cli.build import build
        from cufc.driver.options import parse

        options = parse(arguments)
        if "-V" in arguments:  # unlike --version, it goes on to build any files
            print(f"cufc {__version__}")
        if options.linked_files or "-V" not in arguments:
            build(options)
    return 0
