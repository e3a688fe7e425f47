"""Writes the routines that copy a derived type with CUDA components.

gfortran's own copy would read device memory, and put those components in host memory. So it is
given an object whose CUDA components are hidden, and cufc then fills them in:

    hide(object, sink)    moves the CUDA components to `sink`
    fill(to, from)        gives them new memory, with the values of those of `from`
    clone(from, to)       SOURCE=; it also takes the place of gfortran's polymorphic copy
    assign(to, from)      intrinsic assignment

The routines are CUDA Fortran, and are lowered like the user's.
"""

from collections.abc import Iterator

from cufc.diagnostics import Location, SourceError
from cufc.ir.types import Memory
from cufc.lowering import names
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Scope, ScopeKind, Type, Variable
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Segment, Statement
from cufc.syntax.structure import Construct, nest

_LONGEST_UNHASHED_NAME = 48
_NATIVE_COPY = "allocate(cufc_copy, source=cufc_bytes)"  # the one statement that is not lowered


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


def routine(rewrite: Rewrite, role: str, type: DerivedType) -> str:
    """The name of one of the routines, which the statement can then call."""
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


def require_polymorphic_copy(type: Type | None, location: Location) -> None:
    """The linker can replace gfortran's copy only for the type of a module."""
    is_local = isinstance(type, DerivedType) and not type.scope.is_module
    if is_local and isinstance(type, DerivedType) and type.owns_cuda_data:
        raise SourceError(
            location,
            f"a polymorphic object cannot have type '{type.name}' in cufc, because it has CUDA "
            "components and is defined outside a module",
            "move the type into a module",
        )


def routines_of(type: DerivedType, location: Location) -> dict[str, Construct]:
    """By name."""
    texts = {"hide": _hide(type), "fill": _fill(type)}
    if not type.is_abstract:
        texts |= {"clone": _clone(type), "assign": _assign(type)}
    at = [Segment(0, location._replace(column=0))]
    lines = (line for text in texts.values() for line in text)
    nodes = nest(
        [
            Statement(line, at, Kind.NATIVE if line == _NATIVE_COPY else Kind.UNCLASSIFIED)
            for line in lines
        ]
    )
    constructs = [node for node in nodes if isinstance(node, Construct)]
    return {name_of(role, type): each for role, each in zip(texts, constructs, strict=True)}


def replaced_symbols(type: DerivedType) -> dict[str, str]:
    """The linker's names of gfortran's polymorphic copy of a module's type, and of cufc's."""
    if type.is_abstract or type.is_sequence:
        return {}
    module = type.scope.name.replace("@", ".")
    name = f"{module}_{type.name.capitalize()}"
    if len(name) > _LONGEST_UNHASHED_NAME:
        hashed = 0
        for byte in name.encode():
            hashed = (hashed * 65599 + byte) % 2**32
        name = f"{hashed % 10**8:X}"
    return {f"__{module}_MOD___copy_{name}": f"__{module}_MOD_{name_of('clone', type)}"}


def is_pure(type: DerivedType) -> bool:
    owned = [each for each in type.nested_components() if not each.has(Attribute.POINTER)]
    inner = [each.type for each in owned if isinstance(each.type, DerivedType)]
    return not (
        any(each.has(Attribute.POLYMORPHIC) for each in owned)
        or any(each.has_final or "assignment(=)" in each.generics for each in (type, *inner))
        or any(part.has(Attribute.POINTER) for each in inner for part in each.components.values())
    )


def _head(role: str, type: DerivedType, dummies: str, parts: list[Variable]) -> Iterator[str]:
    kind = "recursive" if role in ("hide", "fill") else "elemental"
    purity = "pure" if is_pure(type) else "impure"
    yield f"{purity} {kind} subroutine {name_of(role, type)}({dummies})"
    for inner in dict.fromkeys(map(_inner_type, parts)):
        if inner and inner.scope not in type.scope.enclosing():
            yield f"use {inner.scope.name}, only: {name_of(role, inner)}"
    yield "intrinsic :: allocated, move_alloc"


def _inner_type(component: Variable) -> DerivedType | None:
    """The type of a component that lies within the object, and has CUDA components itself."""
    type = component.type
    is_inner = isinstance(type, DerivedType) and type.owns_cuda_data and not component.holder
    return type if is_inner and isinstance(type, DerivedType) else None


def _is_hidden(component: Variable) -> bool:
    """gfortran copies a polymorphic component itself, by calling `clone`."""
    is_cuda = component.memory is not Memory.HOST or (
        isinstance(component.type, DerivedType) and component.type.owns_cuda_data
    )
    return (
        is_cuda
        and component.has(Attribute.ALLOCATABLE)
        and not component.has(Attribute.POLYMORPHIC)
    )


def _has_own_assignment(component: Variable) -> bool:
    type = component.type
    return (
        isinstance(type, DerivedType)
        and not (component.holder or component.rank)
        and any("assignment(=)" in each.generics for each in type.lineage())
    )


def _for_each_element(type: DerivedType, component: Variable, call: str) -> Iterator[str]:
    """Repeats a call in which `{}` stands for the selection of one element."""
    if type.parent and component.name == type.parent.name:
        yield call.format(*[""] * 3)  # the parent may be abstract, so the whole object is passed
        return
    indices = [f"cufc_i{axis}" for axis in range(1, component.rank + 1)]
    whole = f"cufc_to%{component.name}"
    if indices:
        yield from ("block", "intrinsic :: lbound, ubound", f"integer :: {', '.join(indices)}")
    for axis, index in enumerate(indices, 1):
        yield f"do {index} = lbound({whole}, {axis}), ubound({whole}, {axis})"
    yield call.format(*[f"%{component.name}" + (f"({', '.join(indices)})" if indices else "")] * 3)
    yield from ["end do"] * len(indices) + ["end block"] * bool(indices)


def _any_extension(type: DerivedType) -> str:
    return f"{'type' if type.is_sequence else 'class'}({type.name})"


def _hide(type: DerivedType) -> Iterator[str]:
    components = list(type.components.values())
    yield from _head("hide", type, "cufc_to, cufc_sink", components)
    yield f"{_any_extension(type)}, intent(inout), target :: cufc_to, cufc_sink"
    for component in components:
        if inner := _inner_type(component):
            call = f"call {name_of('hide', inner)}(cufc_to{{}}, cufc_sink{{}})"
            yield from _for_each_element(type, component, call)
        elif _is_hidden(component):
            yield f"call move_alloc(cufc_to%{component.name}, cufc_sink%{component.name})"
    yield "end subroutine"


def _fill(type: DerivedType) -> Iterator[str]:
    """In an assignment, `cufc_old` is the value that the left side had."""
    components = list(type.components.values())
    yield from _head("fill", type, "cufc_to, cufc_from, cufc_old, cufc_assigns", components)
    yield f"{_any_extension(type)}, intent(inout), target :: cufc_to, cufc_old"
    yield f"{_any_extension(type)}, intent(in), target :: cufc_from"
    yield "logical, intent(in) :: cufc_assigns"
    for component in components:
        to, source, old = (f"cufc_{each}%{component.name}" for each in ("to", "from", "old"))
        is_parent = type.parent is not None and component.name == type.parent.name
        is_defined = _has_own_assignment(component) and not is_parent
        if is_defined:
            yield from ("if (cufc_assigns) then", f"call cufc_swap_bytes({to}, {old})")
            yield from (f"{to} = {source}", "else")
        if inner := _inner_type(component):
            arguments = "cufc_to{}, cufc_from{}, cufc_old{}, cufc_assigns"
            call = f"call {name_of('fill', inner)}({arguments})"
            yield from _for_each_element(type, component, call)
        elif _is_hidden(component):
            if not getattr(component.type, "has_procedures", False):
                # A device object that was assigned from the left side still refers to this memory.
                yield f"if (cufc_assigns .and. allocated({old}) .and. allocated({source})) then"
                same = f"cufc_address_of({old}) == cufc_address_of({source})"
                yield from (f"if ({same}) call move_alloc({old}, {to})", "end if")
            is_due = f"allocated({source}) .and. .not. allocated({to})"
            yield f"if ({is_due}) allocate({to}, source={source})"
        yield from ["end if"] * is_defined
    yield "end subroutine"


def _copy_host_parts(type: DerivedType) -> Iterator[str]:
    """Declares the dummies, and makes `cufc_copy` a copy that lacks the CUDA components."""
    yield f"type({type.name}), intent(in), target :: cufc_from"
    yield f"type({type.name}), intent(inout), target :: cufc_to"
    yield f"type({type.name}), pointer :: cufc_bytes, cufc_sink, cufc_copy"
    yield "allocate(cufc_bytes, cufc_sink)"
    yield "call cufc_copy_bytes(cufc_bytes, cufc_from)"
    yield f"call {name_of('hide', type)}(cufc_bytes, cufc_sink)"
    yield _NATIVE_COPY
    yield "call cufc_free_bytes(cufc_bytes)"


def _clone(type: DerivedType) -> Iterator[str]:
    """`cufc_to` holds nothing yet, and may not even be initialised."""
    yield from _head("clone", type, "cufc_from, cufc_to", [])
    yield from _copy_host_parts(type)
    yield f"call {name_of('fill', type)}(cufc_copy, cufc_from, cufc_sink, .false.)"
    yield "call cufc_copy_bytes(cufc_to, cufc_copy)"
    yield from ("call cufc_free_bytes(cufc_copy)", "call cufc_free_bytes(cufc_sink)")
    yield "end subroutine"


def _assign(type: DerivedType) -> Iterator[str]:
    """The old value goes last, since it may own the right side."""
    yield from _head("assign", type, "cufc_to, cufc_from", [])
    yield from _copy_host_parts(type)
    yield f"call {name_of('fill', type)}(cufc_copy, cufc_from, cufc_to, .true.)"
    yield "call cufc_swap_bytes(cufc_to, cufc_copy)"
    yield from ("deallocate(cufc_copy)", "call cufc_free_bytes(cufc_sink)")
    yield "end subroutine"
