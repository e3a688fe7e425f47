"""What a library offers to Python, as plain data that needs no compiler to read.

A type is a NumPy code such as "f8", or {"name", "fields": [[name, type, shape]]}. A bound is a
number, null, or a list: ["argument", 2], ["module", symbol, type, shape], ["field", record, name],
["element", array, index from 0, ...], ["size", 0, axis], ["len", 0], ["len_trim", 0], or an
operation such as ["+", a, b].
"""

from collections.abc import Iterator
from typing import Any

Description = dict[str, Any]


def procedures_in(described: Any) -> Iterator[Description]:
    """Wherever they lie in a library's description, but not the interfaces of their dummies."""
    if isinstance(described, dict) and described.get("kind") == "procedure":
        yield described
    elif isinstance(described, dict | list):
        for inner in described.values() if isinstance(described, dict) else described:
            yield from procedures_in(inner)
