"""Refuses directives that a flag sends to the GPU, since gfortran would run them on the host."""

import re
from collections.abc import Iterable

from cufc.diagnostics import Diagnostics
from cufc.driver.options import Options
from cufc.syntax.statement import Statement

_OPENMP_TARGET = re.compile(r"\s*!\$omp\s+target\b", re.I)


def check(statements: Iterable[Statement], options: Options, diagnostics: Diagnostics) -> None:
    packs_commons = options.has_openacc and "-fno-align-commons" in options.flags
    for statement in statements:
        if packs_commons and statement.keyword == "common":
            message = "with -acc, a COMMON block must be aligned"
            diagnostics.error(statement.location, message, "remove -fno-align-commons")
        if options.offloads_openmp and _OPENMP_TARGET.match(statement.text):
            help = "write the loop as !$cuf kernel do, or give -mp alone to run it on the host"
            diagnostics.error(statement.location, "cufc does not support OpenMP offloading", help)
            diagnostics.raise_if_any()
