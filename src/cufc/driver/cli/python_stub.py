"""`cufc stub`: writes a .pyi stub of the library that `cufc.load` would make of the same files."""

from cufc.backends.stubs.library import write_stub
from cufc.driver import interruptions, outputs
from cufc.driver.cli import python_library
from cufc.driver.errors import BuildError


def stub(arguments: list[str]) -> None:
    options = python_library.options_of(["-O2", *arguments])
    target, options.output = options.output, None
    if not options.sources:
        raise BuildError("cufc stub needs source files")
    if target and target.suffix != ".pyi":
        raise BuildError(f"the name of a stub ends in .pyi, but -o is given '{target}'")
    with interruptions.scratch_folder() as scratch:
        library = python_library.build_into(scratch, options)
    outputs.publish_text(write_stub(library), target)
