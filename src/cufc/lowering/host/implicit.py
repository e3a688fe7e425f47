"""Keeps implicitly typed variables in their procedure.

gfortran makes one local to a BLOCK if it is first defined there, and cufc wraps statements in
BLOCKs. So the procedure starts by naming each: `if (.false.) total = total`.
"""

from collections.abc import Iterator
from itertools import pairwise

from cufc.ir import host
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax import actions
from cufc.syntax.kinds import ASSOCIATING, Kind
from cufc.syntax.statement import Statement, is_name
from cufc.syntax.structure import statements_in

_OUTPUT_SPECIFIERS = ("stat", "iostat", "pinned", "newunit", "errmsg", "iomsg")
_DECLARING = ASSOCIATING | {Kind.DECLARATION, Kind.USE, Kind.DIMENSION}


def first_mentions(scope: Scope) -> list[host.Operation]:
    statements = [statement for node in scope.execution for statement in statements_in(node)]
    inner = {name for each in statements if each.kind in _DECLARING for name in _declared_by(each)}
    defined = {name: each for each in reversed(statements) for name in _defined_by(each)}
    return [
        host.line(statement.location, f"if (.false.) {name} = {name}")
        for name, statement in defined.items()
        if is_name(name) and name not in inner and _is_implicit(name, scope)
    ]


def _is_implicit(name: str, scope: Scope) -> bool:
    symbol = scope.lookup(name)
    if symbol is None:
        return scope.implicit_type(name) is not None
    return isinstance(symbol, Variable) and symbol.has(Attribute.IMPLICIT)


def _declared_by(statement: Statement) -> list[str]:
    """A USE without ONLY in a BLOCK is the one way to declare a name that this misses."""
    words = statement.words
    if statement.kind in (Kind.DECLARATION, Kind.USE, Kind.DIMENSION):
        return words
    return [word for word, following in pairwise(words) if following == "=>"]


def _defined_by(statement: Statement) -> Iterator[str]:
    if statement.kind == Kind.ONE_LINE_IF:
        statement = actions.parse_action(statement)
    words, first, kind = [*statement.words, ""], statement.first, statement.kind
    if kind in (Kind.ASSIGNMENT, Kind.DO):
        equals = words.index("=") if "=" in words else 0
        if equals and "(" not in words[first:equals] and "%" not in words[first:equals]:
            yield words[equals - 1]
    elif kind not in (Kind.CALL, Kind.DIRECTIVE, Kind.FORMAT, Kind.KERNEL_DIRECTIVE):
        is_read = words[first] == "read"
        items = statement.closing(first + 1) if words[first + 1] == "(" else first + 1
        for at in range(first + 2, len(words) - 1):
            is_answer = words[at - 1] == "=" and words[at - 2] in _OUTPUT_SPECIFIERS
            is_item = is_read and at > items and words[at - 1] != "%"
            if (is_answer or is_item) and words[at + 1] not in ("(", "%"):
                yield words[at]
