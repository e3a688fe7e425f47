"""Puts finished files in place, so that a failed build leaves nothing half made."""

import filecmp
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.options import is_source


def refuse_to_overwrite(output: Path, inputs: Iterable[Path], is_fortran: bool = False) -> None:
    if output.exists() and any(output.samefile(path) for path in inputs if path.exists()):
        raise BuildError(f"the output '{output}' is also an input")
    if is_source(output) and output.exists() and not is_fortran:
        raise BuildError(f"the output '{output}' would replace a source file")
    if output.is_dir():
        raise BuildError(f"the output '{output}' is a folder")
    if not output.parent.is_dir():
        raise BuildError(f"the folder of the output '{output}' does not exist")


def publish(finished: Path, output: Path) -> None:
    if output.exists() and not output.is_file():  # such as /dev/null
        output.write_bytes(finished.read_bytes())
        return
    beside = output.with_name(f".cufc-{os.getpid()}")
    try:
        shutil.copy(finished, beside)
        beside.replace(output)
    finally:
        beside.unlink(missing_ok=True)


def publish_if_changed(finished: Path, output: Path) -> None:
    """Build tools take a module file's age as the sign that its users need rebuilding."""
    if not (output.is_file() and filecmp.cmp(finished, output, shallow=False)):
        publish(finished, output)
