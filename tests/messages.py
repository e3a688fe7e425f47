"""Lists the places in the compiler that make a message about the user's source, and sees which do.

The limits on size are not among them: test_limits.py keeps a case for each.
"""

import ast
import sys
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from package import PACKAGE, nodes_by_file

from cufc.diagnostics import Diagnostic, SourceError

# Where a message is returned rather than reported, the function's callers are places too.
CARRIERS = ("SourceError", "Unknown")


class Place(NamedTuple):
    """A call that makes a message."""

    file: str
    lines: range

    def __str__(self):
        return f"{self.file}:{self.lines[0]}"


def places():
    makers = {"SourceError"} | {
        node.name for nodes in nodes_by_file().values() for node in nodes if makes_messages(node)
    }
    return [
        Place(str(PACKAGE / path), range(node.lineno, node.end_lineno + 1))
        for path, nodes in nodes_by_file().items()
        if path.name != "limits.py"
        for node in nodes
        if isinstance(node, ast.Call) and is_place(node, makers)
    ]


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def makes_messages(definition):
    if isinstance(definition, ast.ClassDef):
        return "SourceError" in map(last_name, definition.bases)
    return isinstance(definition, ast.FunctionDef) and last_name(definition.returns) in CARRIERS


def is_place(call, makers):
    name, owner = last_name(call.func), last_name(getattr(call.func, "value", None))
    if name in ("error", "warn"):
        return owner.endswith("diagnostics")
    return name in makers and not owner.isupper()  # a limit's refusal


@contextmanager
def origins():
    """Gives a function from a message made meanwhile to the files and lines that were running."""
    made, make = {}, Diagnostic.__new__

    def recording(cls, *fields, **named):
        message, frame, stack = make(cls, *fields, **named), sys._getframe(1), set()
        while frame:
            stack.add((frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        cause = sys.exception()
        if isinstance(cause, SourceError) and str(cause) in message.message:  # it is quoted
            stack |= made[id(cause.diagnostic)][1]
        made[id(message)] = message, stack  # kept, so that no other takes its id
        return message

    with patch.object(Diagnostic, "__new__", recording):
        yield lambda message: made[id(message)][1]
