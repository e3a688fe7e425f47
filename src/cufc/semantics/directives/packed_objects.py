"""After `box%p => points%x` anywhere in a file, gfortran passes a copy of any array in `box`.

Such a copy would not be present, so cufc must pass these arrays itself.
"""

from cufc.semantics import resolved, typed
from cufc.syntax.kinds import Kind


def note_packed_objects(statements: list[resolved.Statement]) -> None:
    for statement in statements:
        may_point = statement.kind in (Kind.POINTER_ASSIGNMENT, Kind.ONE_LINE_IF)
        if not (may_point and "=>" in statement.source.text and "%" in statement.source.text):
            continue
        meaning = statement.meaning if isinstance(statement, resolved.Plain) else statement
        for action in resolved.statements_in([meaning]):
            if isinstance(action, resolved.PointerAssignment) and _has_parts(action.target):
                pointer = action.pointer
                if isinstance(pointer, typed.Designator) and pointer.root.category == "":
                    action.scope.file.packed_objects.add(pointer.root.variable.name)


def _has_parts(target: typed.Expr) -> bool:
    parts = target.parts() if isinstance(target, typed.Designator) else []
    selections = typed.ComponentRef | typed.ComplexPart | typed.Substring
    return any(isinstance(part, selections) and part.base.rank for part in parts)
