"""What a library offers to Python, as plain data that needs no compiler to read.

A type is a NumPy code such as "f8", or {"name", "fields": [[name, type, shape]]}. A bound is a
number, null, or a list: ["argument", 2], ["module", symbol, type, shape], ["field", record, name],
["element", array, index from 0, ...], ["size", 0, axis], ["len", 0], ["len_trim", 0], or an
operation such as ["+", a, b].
"""

from typing import Any

Description = dict[str, Any]
