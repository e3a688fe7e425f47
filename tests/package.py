"""The compiler's own source, for the tests that hold it to a rule."""

import ast
from functools import cache
from pathlib import Path

import cufc

PACKAGE = Path(cufc.__file__).parent


@cache
def nodes_by_file():
    """Every node of each Python file, by its path within the package."""
    return {
        path.relative_to(PACKAGE): list(ast.walk(ast.parse(path.read_text())))
        for path in sorted(PACKAGE.rglob("*.py"))
    }
