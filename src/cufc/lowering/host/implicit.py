"""Keeps implicitly typed variables in their procedure.

gfortran makes one local to a BLOCK if it is first named there, and cufc wraps statements in
BLOCKs. So the procedure starts by naming each, in an inquiry that neither reads nor defines it.
"""

from cufc.ir import host
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Scope
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement


def first_mentions(scope: Scope) -> list[host.Operation]:
    declared = {name for entry in entries_of(scope) for name in entry.names()}
    return [
        host.line(variable.location, f"if (cufc_storage_size({variable.name}) < 0) continue")
        for variable in scope.variables()
        if variable.has(Attribute.IMPLICIT) and variable.name not in declared
    ]


def entries_of(scope: Scope) -> list[Statement]:
    """Its ENTRY statements, which stand in no construct."""
    nodes = (*scope.specification, *scope.execution)
    return [node for node in nodes if isinstance(node, Statement) and node.kind is Kind.ENTRY]
