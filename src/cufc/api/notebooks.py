"""The %%cufc cell magic."""

import shlex
from typing import Any

from cufc.api.loading import compile


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext cufc` calls this."""

    def cufc(line: str, cell: str) -> None:
        """Compiles the cell with the flags on its first line, and defines its modules."""
        library = compile(cell, flags=shlex.split(line))
        shell.push(
            {name: getattr(library, name) for name in dir(library) if hasattr(library, name)}
        )

    shell.register_magic_function(cufc, "cell")
