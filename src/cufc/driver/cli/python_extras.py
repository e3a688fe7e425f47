"""What a library for Python needs besides its sources' objects and its trampolines."""

import hashlib
from pathlib import Path

from cufc.backends.python import places
from cufc.driver.cache import cache_folder
from cufc.driver.cli.build import Compiled
from cufc.driver.options import Options
from cufc.driver.tools import toolchain
from cufc.ir.python import Description
from cufc.lowering.python import reentry


def complete(
    library: Description, options: Options, compiled: Compiled, scratch: Path
) -> list[Path]:
    """Gives the objects that it has added to the link."""
    is_all_seen = all(
        isinstance(item, Path) and item in options.sources and options.is_cuda(item)
        for item in options.link_line
    )
    is_reentrant = not {"-frecursive", "-fopenmp"}.isdisjoint(options.flags)
    reentry.annotate(library, compiled.scopes, is_all_seen, is_reentrant)
    library["digest"] = _digest_of_text(options, compiled)
    if accessors := places.write_accessors(library):
        Path(scratch, "places.f90").write_text(accessors)
        folders = (f"-I{each.absolute()}" for each in options.module_path(options.sources[0]))
        form = ["-ffree-form", "-ffree-line-length-none", "-std=legacy", "-w", "-O0"]
        toolchain.require(
            "gfortran", [*options.flags, *form, *folders, "-c", "places.f90"], scratch
        )
        options.link_line.append(Path(scratch, "places.o"))
    return [Path(scratch, "places.o")] if accessors else []


def _digest_of_text(options: Options, compiled: Compiled) -> str:
    """It is the same on another machine, and with another cufc."""
    read = compiled.inputs.outside(cache_folder.path()).outside(Path(__file__).parents[2]).read
    texts = {*options.sources, *(p for p in read if not p.suffix.endswith("mod") and p.is_file())}
    digests = sorted({hashlib.sha256(path.read_bytes()).digest() for path in texts})
    return hashlib.sha256(b"".join(digests)).hexdigest()
