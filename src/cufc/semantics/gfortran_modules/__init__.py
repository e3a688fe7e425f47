"""Reads the `.mod` files that plain gfortran writes."""

from cufc.semantics.gfortran_modules.files import (
    HOST_FILE,
    digest_in,
    holds_text,
    homes_in,
    is_ours,
    mentions_any,
    names_starting,
    not_external_in,
)
from cufc.semantics.gfortran_modules.reader import Library, read_gfortran_module

__all__ = [
    "HOST_FILE",
    "Library",
    "digest_in",
    "holds_text",
    "homes_in",
    "is_ours",
    "mentions_any",
    "names_starting",
    "not_external_in",
    "read_gfortran_module",
]
