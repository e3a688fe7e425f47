"""Names the routines that copy a type with CUDA components. `copier_routines` builds them."""

from cufc.diagnostics import Location, SourceError
from cufc.ir import runtime
from cufc.ir.types import Memory
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import names, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.host_queries import is_gathered
from cufc.semantics.symbols import DerivedType, Scope, ScopeKind, Type


def name_of(role: str, type: DerivedType) -> str:
    return names.generated(role, type.scope.name, type.name)


def can_hold_routines(scope: Scope) -> bool:
    """A BLOCK or an internal procedure can contain no procedure."""
    if scope.procedure and scope.procedure.scope is scope:
        is_outermost = scope.procedure.parent.kind in (
            ScopeKind.FILE,
            ScopeKind.MODULE,
            ScopeKind.SUBMODULE,
        )
        return is_outermost and not scope.procedure.is_interface
    return scope.kind in (ScopeKind.MODULE, ScopeKind.SUBMODULE, ScopeKind.PROGRAM)


def leave_to_gfortran(rewrite: Rewrite, copy: typed.Expr) -> bool:
    """If cufc cannot make this copy, and only -stdpar has made its components managed."""
    type = copy.type
    if not (isinstance(type, DerivedType) and _may_stay_on_host(rewrite, type)):
        return False
    is_hidden = not can_hold_routines(type.scope) or type.needs_parameters
    is_hidden |= not rewrite.can_spell(type)
    cannot_call = rewrite.is_masked or is_gathered(copy) or (rewrite.is_pure and not is_pure(type))
    if is_hidden or cannot_call:
        rewrite.call(runtime.NOTE_UNMANAGED_DATA)
    return is_hidden or cannot_call


def _may_stay_on_host(rewrite: Rewrite, type: DerivedType) -> bool:
    owned = (each for each in type.nested_components() if each.has(Attribute.ALLOCATABLE))
    is_plain = all(each.memory is Memory.HOST or each.is_managed_by_option for each in owned)
    return is_plain and rewrite.scope.file.concurrent is not None


def routine(rewrite: Rewrite, role: str, type: DerivedType) -> str:
    """The name of one of the routines, which the statement can then call."""
    _refuse_parameters(type, rewrite.location)
    if not can_hold_routines(type.scope):
        raise SourceError(
            rewrite.location,
            f"cufc cannot copy type '{type.name}', which has CUDA components and is defined in "
            "a BLOCK or an internal procedure",
            "move the type into a module",
        )
    if rewrite.is_pure and not is_pure(type):
        raise SourceError(
            rewrite.location,
            f"cufc cannot copy type '{type.name}' in pure code, because it has CUDA components "
            "and also a final procedure, a defined assignment, or polymorphic or pointer parts",
            "remove pure from the procedure",
        )
    if type.scope not in rewrite.scope.enclosing():
        rewrite.unit.use_from(type.scope, name_of(role, type))
    return name_of(role, type)


def require_polymorphic_copy(rewrite: Rewrite, type: Type | None, location: Location) -> None:
    """The linker can replace gfortran's copy only for the type of a module."""
    if isinstance(type, DerivedType) and _may_stay_on_host(rewrite, type):
        if type.owns_cuda_data and (type.needs_parameters or not type.scope.is_module):
            rewrite.call(runtime.NOTE_UNMANAGED_DATA)
        return
    if isinstance(type, DerivedType) and type.owns_cuda_data:
        _refuse_parameters(type, location)
    is_local = isinstance(type, DerivedType) and not type.scope.is_module
    if is_local and isinstance(type, DerivedType) and type.owns_cuda_data:
        raise SourceError(
            location,
            f"a polymorphic object cannot have type '{type.name}' in cufc, because it has CUDA "
            "components and is defined outside a module",
            "move the type into a module",
        )


def _refuse_parameters(type: DerivedType, location: Location) -> None:
    """The routines could not declare their dummies."""
    if type.needs_parameters:
        message = (
            f"cufc cannot copy the parameterized type '{type.name}', which has CUDA components"
        )
        raise SourceError(location, message, "remove the parameters of the type")


def replaced_symbols(type: DerivedType) -> dict[str, str]:
    """The linker's names of gfortran's polymorphic copy of a module's type, and of cufc's."""
    if type.is_abstract or type.is_sequence:
        return {}
    module = type.scope.name.replace("@", ".")
    return {names.made_for_type("copy", type): f"__{module}_MOD_{name_of('clone', type)}"}


def is_pure(type: DerivedType) -> bool:
    owned = [each for each in type.nested_components() if not each.has(Attribute.POINTER)]
    inner = [each.type for each in owned if isinstance(each.type, DerivedType)]
    return not (
        any(each.has(Attribute.POLYMORPHIC) for each in owned)
        or any(each.has_final or "assignment(=)" in each.generics for each in (type, *inner))
        or any(part.has(Attribute.POINTER) for each in inner for part in each.components.values())
    )
