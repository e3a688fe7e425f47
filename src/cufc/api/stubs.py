"""Stubs, from which editors and type checkers learn a library's names."""

from cufc.api.modules import Library


def stub(library: Library) -> str:
    """The text of a .pyi file, for a Python module whose attributes are the library's."""
    from cufc.backends.stubs.library import write_stub

    if not isinstance(library, Library):
        raise TypeError("stub takes a library, as load and compile give it")
    return write_stub(library._described)
