"""The Fortran of the tests of failures, and the lines that its comments mark."""

import re
from pathlib import Path

FAILURES, FINDINGS = (Path(__file__).with_name(f"{name}.cuf") for name in ("failures", "findings"))
FLAGS = ["-fopenmp", "-acc"]


def at(mark, source=FAILURES):
    """A pattern for its file and line."""
    lines = source.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f" ! {mark}"))
    return rf"\S*{re.escape(source.name)}:{number}\b"
