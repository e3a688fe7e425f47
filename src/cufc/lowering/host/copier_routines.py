"""Builds the routines that copy a derived type with CUDA components.

gfortran's own copy would read device memory, and put those components in host memory. So it is
given an object whose CUDA components are hidden, and cufc then fills them in:

    hide(object, sink)    moves the CUDA components to `sink`
    fill(to, from)        gives them new memory, with the values of those of `from`
    clone(from, to)       SOURCE=; it also takes the place of gfortran's polymorphic copy
    assign(to, from)      intrinsic assignment
"""

from contextlib import ExitStack

from cufc.analysis.facts import Facts
from cufc.diagnostics import Location
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host import allocations, lifetimes, statements
from cufc.lowering.host.copiers import is_pure, name_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.resolution import defined_on_host
from cufc.semantics.symbols import DerivedType, Variable
from cufc.syntax import tree

_TO, _FROM, _OLD, _SINK, _BYTES, _COPY = (
    host.Data(f"cufc_{name}") for name in ("to", "from", "old", "sink", "bytes", "copy")
)


def routines_of(
    type: DerivedType, location: Location, facts: Facts, sanitizes: bool, is_for_python: bool
) -> list[host.Subroutine]:
    builders = [_Copier.hide, _Copier.fill]
    if not type.is_abstract:
        builders += [_Copier.clone, _Copier.assign]
    return [
        build(_Copier(type, location, Unit(facts, sanitizes, is_for_python=is_for_python)))
        for build in builders
    ]


class _Copier:
    """Builds one of the routines."""

    def __init__(self, type: DerivedType, location: Location, unit: Unit) -> None:
        self._type = type
        self._location = location._replace(column=0)
        self._unit = unit
        self._unit.use_runtime()
        self._rewrite = self._new_rewrite()
        self._exact = f"type({type.name})"
        self._any_extension = self._exact if type.is_sequence else f"class({type.name})"

    def hide(self) -> host.Subroutine:
        for component in self._type.components.values():
            if inner := _inner_type(component):
                self._call_for_each_element("hide", inner, component, [_TO, _SINK])
            elif _is_hidden(component):
                self._move(self._part(_TO, component), self._part(_SINK, component))
        declared = [f"{self._any_extension}, intent(inout), target :: cufc_to, cufc_sink"]
        return self._subroutine("hide", "recursive", ["cufc_to", "cufc_sink"], declared)

    def fill(self) -> host.Subroutine:
        """In an assignment, `cufc_old` is the value that the left side had."""
        rewrite = self._rewrite
        for component in self._type.components.values():
            if self._is_parent(component) or not _has_own_assignment(component):
                self._fill_component(component)
                continue
            to, source, old = (self._part(each, component) for each in (_TO, _FROM, _OLD))
            choice = host.If(self._location, "cufc_assigns")
            rewrite.emit(choice)
            with rewrite.inside(choice.body):
                rewrite.call(runtime.SWAP_BYTES, rewrite.data(to), rewrite.data(old))
                assignment = self._new_rewrite()
                defined = defined_on_host(self._type.scope, to, source)
                statements.lower_assignment(assignment, to, source, defined)
                rewrite.emit(assignment.block, *assignment.afterwards)
            with rewrite.inside(choice.otherwise):
                self._fill_component(component)
        declared = [
            f"{self._any_extension}, intent(inout), target :: cufc_to, cufc_old",
            f"{self._any_extension}, intent(in), target :: cufc_from",
            "logical, intent(in) :: cufc_assigns",
        ]
        dummies = ["cufc_to", "cufc_from", "cufc_old", "cufc_assigns"]
        return self._subroutine("fill", "recursive", dummies, declared)

    def clone(self) -> host.Subroutine:
        """`cufc_to` holds nothing yet, and may not even be initialised."""
        if self._unit.is_for_python:
            self._rewrite.call(runtime.WATCH_COPY)
        declared = self._copy_host_parts()
        self._call("fill", self._type, "cufc_copy", "cufc_from", "cufc_sink", ".false.")
        self._rewrite.call(runtime.COPY_BYTES, _TO, _COPY)
        self._rewrite.call(runtime.FREE_BYTES, _COPY)
        self._rewrite.call(runtime.FREE_BYTES, _SINK)
        if self._unit.is_for_python:
            self._rewrite.call(runtime.UNWATCH, "1")
        return self._subroutine("clone", "elemental", ["cufc_from", "cufc_to"], declared)

    def assign(self) -> host.Subroutine:
        """The old value goes last, since it may own the right side."""
        declared = self._copy_host_parts()
        self._call("fill", self._type, "cufc_copy", "cufc_from", "cufc_to", ".true.")
        self._rewrite.call(runtime.SWAP_BYTES, _TO, _COPY)
        self._rewrite.emit(host.HostAllocation(self._location, _COPY.text, deallocates=True))
        self._rewrite.call(runtime.FREE_BYTES, _SINK)
        return self._subroutine("assign", "elemental", ["cufc_to", "cufc_from"], declared)

    def _copy_host_parts(self) -> list[str]:
        """Makes `cufc_copy` a copy that lacks the CUDA components. Gives the declarations."""
        rewrite, location = self._rewrite, self._location
        for each in (_BYTES, _SINK):
            lifetimes.point_to_new(rewrite, each.text, self._type)
        rewrite.call(runtime.COPY_BYTES, _BYTES, _FROM)
        self._call("hide", self._type, _BYTES.text, _SINK.text)
        rewrite.emit(host.HostAllocation(location, _COPY.text, {"source": _BYTES.text}))
        rewrite.call(runtime.FREE_BYTES, _BYTES)
        return [
            f"{self._exact}, intent(in), target :: cufc_from",
            f"{self._exact}, intent(inout), target :: cufc_to",
            f"{self._exact}, pointer :: cufc_bytes, cufc_sink, cufc_copy",
        ]

    def _fill_component(self, component: Variable) -> None:
        if inner := _inner_type(component):
            objects = [_TO, _FROM, _OLD]
            self._call_for_each_element("fill", inner, component, objects, "cufc_assigns")
        if not _is_hidden(component):
            return
        rewrite = self._rewrite
        to, source, old = (self._part(each, component) for each in (_TO, _FROM, _OLD))
        has_to, has_source, has_old = (rewrite.data(each).presence for each in (to, source, old))
        if not getattr(component.type, "has_procedures", False):
            # A device object that was assigned from the left side still refers to this memory.
            addresses = (
                rewrite.function(runtime.ADDRESS_OF, rewrite.data(each)) for each in (old, source)
            )
            are_there = f"cufc_assigns .and. {has_old} .and. {has_source}"
            with rewrite.when(are_there, " == ".join(addresses)):
                self._move(old, to)
        allocation = self._new_rewrite()
        allocations.allocate_copy(allocation, to, source)
        with rewrite.when(f"{has_source} .and. .not. {has_to}"):
            rewrite.emit(allocation.block)

    def _move(self, source: typed.Expr, destination: typed.Expr) -> None:
        rewrite = self._rewrite
        lifetimes.release_before_move(rewrite, destination)
        rewrite.call(runtime.MOVE_ALLOC, rewrite.data(source), rewrite.data(destination))

    def _call_for_each_element(
        self,
        role: str,
        inner: DerivedType,
        component: Variable,
        objects: list[host.Data],
        *others: str,
    ) -> None:
        rewrite = self._rewrite
        # The parent may be abstract, so the whole object is passed.
        selection = "" if self._is_parent(component) else f"%{component.name}"
        with ExitStack() as loops:
            if component.rank:
                array = host.Data(_TO.text + selection, rank=component.rank)
                selection += loops.enter_context(rewrite.for_each_element(array))
            self._call(role, inner, *(each.text + selection for each in objects), *others)

    def _call(self, role: str, type: DerivedType, *arguments: str) -> None:
        if type.scope not in self._type.scope.enclosing():
            self._unit.use_from(type.scope, name_of(role, type))
        reference = f"{name_of(role, type)}({', '.join(arguments)})"
        self._rewrite.emit(host.Call(self._location, reference))

    def _part(self, whole: host.Data, component: Variable) -> typed.Designator:
        type, location = self._type, self._location
        attributes = {Attribute.DUMMY, Attribute.TARGET}
        dummy = Variable(whole.text, type.scope, location, type, attributes=attributes)
        base = typed.VariableRef(tree.generated(whole.text, location), type, 0, Memory.HOST, dummy)
        syntax = tree.generated(f"{whole.text}%{component.name}", location)
        return typed.ComponentRef(
            syntax, component.type, component.rank, component.memory, base, component
        )

    def _is_parent(self, component: Variable) -> bool:
        return self._type.parent is not None and component.name == self._type.parent.name

    def _new_rewrite(self) -> Rewrite:
        rewrite = Rewrite(self._unit, self._type.scope, self._location)
        rewrite.is_pure = is_pure(self._type)
        return rewrite

    def _subroutine(
        self, role: str, prefix: str, dummies: list[str], declarations: list[str]
    ) -> host.Subroutine:
        prefixes = ["pure" if self._rewrite.is_pure else "impure", prefix]
        name, specification = name_of(role, self._type), [*self._unit.imports, *declarations]
        body: list[host.Operation] = [self._rewrite.block]
        return host.Subroutine(self._location, prefixes, name, dummies, specification, body)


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
