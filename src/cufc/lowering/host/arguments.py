"""Refuses by default: an argument or option that no lowering took would be dropped in silence."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from cufc.diagnostics import SourceError
from cufc.semantics import typed


class Arguments:
    def __init__(self, given: Mapping[str, typed.Expr]) -> None:
        self._given = given
        self.left = dict(given)

    def take(self, name: str) -> typed.Expr | None:
        """The caller gives the argument its effect."""
        self.left.pop(name, None)
        return self._given.get(name)

    def take_required(self, name: str) -> typed.Expr:
        self.take(name)
        return self._given[name]


@contextmanager
def consuming(given: Mapping[str, typed.Expr], what: str) -> Iterator[Arguments]:
    """For any lowering that takes a list apart, rather than leave its text to gfortran."""
    arguments = Arguments(given)
    yield arguments
    for name, value in arguments.left.items():
        message = f"cufc cannot honour {name}={value.syntax.text} in this {what}"
        raise SourceError(value.location, message, "remove it, or give it another value")
