"""Reads the `.mod` files that plain gfortran writes."""

from cufc.semantics.gfortran_modules.files import (
    HOST_FILE,
    digest_in,
    has_attribute,
    holds_text,
    homes_in,
    is_ours,
)
from cufc.semantics.gfortran_modules.reader import Library, read_gfortran_module

__all__ = [
    "HOST_FILE",
    "Library",
    "digest_in",
    "has_attribute",
    "holds_text",
    "homes_in",
    "is_ours",
    "read_gfortran_module",
]
