"""How a statement uses a name, as far as its words show. This parses nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from cufc.syntax import tree
from cufc.syntax.statement import Statement, is_name

# These may follow a closing bracket, and open one.
_KEYWORDS = {
    "allocate", "backspace", "close", "deallocate", "default", "endfile", "flush", "forall", "goto",
    "if", "inquire", "local", "local_init", "nullify", "open", "print", "read", "reduce", "return",
    "rewind", "shared", "stop", "wait", "where", "write",
}  # fmt: skip


class Mention(NamedTuple):
    name: tree.Name
    follows_call: bool
    has_brackets: bool  # it is called or subscripted
    is_assigned: bool  # as a whole


def mentions_of(name: str, statement: Statement) -> Iterator[Mention]:
    """In an executable statement, and neither as a component nor as a keyword before a bracket."""
    words = statement.words
    for at in range(statement.first, len(words)):
        if words[at] != name:
            continue
        before = words[at - 1] if at > statement.first else ""
        after = "".join(words[at + 1 : at + 2])
        may_be_keyword = not before or is_name(before) or (before == ")" and name in _KEYWORDS)
        if before != "%":
            yield Mention(
                tree.Name(statement, at, at + 1, name),
                before == "call",
                after == "(" and (before == "call" or not may_be_keyword),
                after == "=" and before in ("", ")"),
            )
