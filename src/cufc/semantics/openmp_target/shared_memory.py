"""A target region under unified_shared_memory. It copies what it uses, both ways."""

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import Action, Compute, DataClause, Wording
from cufc.semantics.symbols import DerivedType, Type, Variable, same_type


def copy_all(header: Compute, whole: resolved.Offload, used: list[typed.VariableRef]) -> None:
    """In place of its maps. `used` is all that it takes from outside."""
    is_managed = whole.scope.file.manages_targets
    wording = Wording.MANAGED_MEMORY if is_managed else Wording.SHARED_MEMORY
    header.mapping = header.mapping._replace(wording=wording, maps_targets=True)
    # Only its map tells how far an assumed-size array goes.
    endless = (each.place for each in header.data if _is_endless(each))
    header.data = [DataClause(Action.COPY, each) for each in endless]
    if is_managed:
        followed = _pointers_followed_by(whole)
        header.data += [_as_managed(each) for each in used if _may_lie_behind(each, followed)]


def _is_endless(clause: DataClause) -> bool:
    is_section = isinstance(clause.place, typed.Indexed)
    return is_section and clause.place.root.variable.is_assumed_size


def _as_managed(named: typed.VariableRef) -> DataClause:
    """A pointer within managed data would lead to the original, and the name to its copy."""
    if not named.variable.has(Attribute.DUMMY, Attribute.POINTER):
        message = (
            f"cufc cannot share '{named.syntax.text}', which is not managed, "
            "with a region that may also reach it through a pointer component"
        )
        raise SourceError(named.location, message, "make it allocatable, or drop -gpu=managed")
    return DataClause(Action.PRESENT, named)  # as only managed data is, where nothing is mapped


def _pointers_followed_by(whole: resolved.Offload) -> set[Variable]:
    """The components that it names, and all those of the objects that its callees get."""
    found: set[Variable] = set()
    for node in (each for s in resolved.statements_in(whole.body) for each in s.walk()):
        if isinstance(node, typed.ComponentRef):
            found.add(node.component)
        elif isinstance(node, typed.Call):
            types = (each.type for each in node.children() if isinstance(each.type, DerivedType))
            found.update(each for type in types for each in type.reachable_components())
    return {each for each in found if each.has(Attribute.POINTER)}


def _may_lie_behind(named: typed.VariableRef, pointers: set[Variable]) -> bool:
    variable = named.variable
    if variable.memory is not Memory.HOST or not variable.has(Attribute.TARGET, Attribute.POINTER):
        return False
    return any(_may_overlap(each.type, variable.type) for each in pointers)


def _may_overlap(one: Type | None, other: Type | None) -> bool:
    """Objects and complex numbers have parts of other types, and strings of other lengths."""
    categories = {getattr(each, "category", "") for each in (one, other)}
    return same_type(one, other) or not categories.isdisjoint(("", "complex", "character"))
