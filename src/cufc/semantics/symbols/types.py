"""Derived types, and what their components imply."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from cufc.ir.types import HALF, Memory, Scalar
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols.variables import Variable

if TYPE_CHECKING:
    from cufc.semantics.symbols.scopes import Scope


@dataclass(eq=False, repr=False)
class Binding:
    procedure: str
    passed: str | None  # the dummy that takes the object: "" for the first, None for none
    is_final: bool = False  # no extension overrides it


@dataclass(eq=False, repr=False)
class DerivedType:
    name: str
    scope: "Scope"
    parent: "DerivedType | None" = None
    components: dict[str, Variable] = field(default_factory=dict)  # the parent is the first
    bindings: dict[str, Binding] = field(default_factory=dict)
    generics: dict[str, list[str]] = field(default_factory=dict)
    pointed: dict[str, Binding] = field(default_factory=dict)  # of procedure components
    has_final: bool = False
    is_parameterized: bool = False
    needs_parameters: bool = False  # it has a length parameter, or a kind with no default
    is_abstract: bool = False
    is_sequence: bool = False  # another definition may declare the same type
    depth: int = 1  # of the types within it, and itself
    component_count: int = 0  # with those of the types within it

    def __str__(self) -> str:
        return f"type({self.name})"

    def lineage(self) -> Iterator["DerivedType"]:
        type: DerivedType | None = self
        while type:
            yield type
            type = type.parent

    def path_to(self, name: str) -> list[Variable]:
        """The component `name`, after the parent components that lead to it."""
        if name in self.components:
            return [self.components[name]]
        inherited = self.parent.path_to(name) if self.parent else []
        return [next(iter(self.components.values())), *inherited] if inherited else []

    def nested_components(self) -> Iterator[Variable]:
        """Its components, and those of everything that it owns."""
        types, seen = [self], {self}
        for type in types:
            for component in type.components.values():
                yield component
                inner = component.type
                is_owned = not component.has(Attribute.POINTER)
                if is_owned and isinstance(inner, DerivedType) and inner not in seen:
                    types.append(inner)
                    seen.add(inner)

    @cached_property
    def owns_cuda_data(self) -> bool:
        components = self.nested_components()
        return any(c.has(Attribute.ALLOCATABLE) and c.memory is not Memory.HOST for c in components)

    def reachable_components(self) -> Iterator[Variable]:
        """Those to which some chain of components leads, through pointers too."""
        types = [self]
        for type in types:
            for component in type.components.values():
                yield component
                if isinstance(component.type, DerivedType) and component.type not in types:
                    types.append(component.type)

    @cached_property
    def reaches_cuda_data(self) -> bool:
        return any(each.memory is not Memory.HOST for each in self.reachable_components())

    @cached_property
    def has_halves(self) -> bool:
        return any(component.type == HALF for component in self.nested_components())

    @cached_property
    def owns_memory(self) -> bool:
        return any(component.has(Attribute.ALLOCATABLE) for component in self.nested_components())

    @cached_property
    def needs_destroying(self) -> bool:
        """Whether gfortran visits an object when it deallocates it."""
        types = [self, *(c.type for c in self.nested_components() if not c.has(Attribute.POINTER))]
        return self.owns_memory or any(getattr(type, "has_final", False) for type in types)

    @cached_property
    def needs_initializing(self) -> bool:
        return any(
            c.initial or c.has(Attribute.ALLOCATABLE, Attribute.INITIALIZED)
            for c in self.nested_components()
        )

    @property
    def has_procedures(self) -> bool:
        return any(type.bindings or type.has_final for type in self.lineage())


Type = Scalar | DerivedType


def has_halves(type: Type | None) -> bool:
    return type.has_halves if isinstance(type, DerivedType) else type == HALF


def same_type(a: Type | None, b: Type | None) -> bool:
    """Whether two types agree, whatever their character lengths."""
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return (a.category, a.kind) == (b.category, b.kind)
    if isinstance(a, DerivedType) and isinstance(b, DerivedType):
        twins = (a.is_sequence and b.is_sequence) or "gfortran" in (a.scope.origin, b.scope.origin)
        return a is b or (twins and a.name == b.name)
    return False
