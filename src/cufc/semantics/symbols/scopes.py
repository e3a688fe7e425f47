"""Scopes, and how a name is found in one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from cufc.ir.types import Memory, Scalar
from cufc.semantics.symbols.procedures import Generic, Opaque, Procedure, Symbol, as_type
from cufc.semantics.symbols.scope_kinds import ScopeKind
from cufc.semantics.symbols.types import DerivedType, Type, has_halves
from cufc.semantics.symbols.variables import Variable
from cufc.syntax.structure import Construct, Node

if TYPE_CHECKING:
    from cufc.semantics.device_aliases import DeviceAlias
    from cufc.semantics.directives.nodes import DataDirective
    from cufc.semantics.stdpar.choices import Choices


_PROCEDURES = (ScopeKind.SUBROUTINE, ScopeKind.FUNCTION, ScopeKind.MODULE_PROCEDURE)
_MODULES = (ScopeKind.MODULE, ScopeKind.SUBMODULE)
_UNITS = {*_PROCEDURES, *_MODULES, ScopeKind.PROGRAM, ScopeKind.BLOCK_DATA, ScopeKind.FILE}


@dataclass(repr=False)
class Import:
    module: "Scope"
    only: bool
    names: list[tuple[str, str]]  # local name, and name in the module


@dataclass(eq=False, repr=False)
class Scope:
    kind: ScopeKind
    name: str
    parent: "Scope | None" = None
    procedure: Procedure | None = None  # the one that this scope belongs to or lies within
    symbols: dict[str, Symbol] = field(default_factory=dict)
    imports: list[Import] = field(default_factory=list)
    implicit: dict[str, Type | None] = field(default_factory=dict)
    access: dict[str, bool] = field(default_factory=dict)  # whether public; "" is the default
    saves_all: bool = False
    needs_save_statement: bool = False  # -Msave made it save all, and gfortran must be told
    digest: str = ""  # of a module's .cufmod, or else of its .mod
    specification: list[Node] = field(default_factory=list)
    execution: list[Node] = field(default_factory=list)
    interfaces: dict[Construct, Procedure] = field(default_factory=dict)  # and contained ones
    types: dict[Construct, DerivedType] = field(default_factory=dict)
    shadowed: dict[str, Symbol] = field(default_factory=dict)  # specifics named like a generic
    builtins: "Scope | None" = None  # what device code sees without a USE
    origin: str = ""  # "runtime", "library" or "gfortran", unless the user wrote it in CUF
    is_exclusive: bool = False  # threads run its statements one at a time
    in_specification: bool = False  # its declarations are still being read
    home: "Scope | None" = None  # the file of a submodule, whose parent may lie in another
    declared: "DataDirective | None" = None  # all that directives among its declarations map
    aliases: "dict[Hashable, DeviceAlias]" = field(default_factory=dict)  # with the outer ones
    common_blocks: dict[str, list[Variable]] = field(default_factory=dict)
    common_labels: dict[str, str] = field(default_factory=dict)  # which BIND(C) gives
    namesakes: set[str] = field(default_factory=set)  # entities renamed to differ from a module
    entered: list[Variable] = field(default_factory=list)  # locals that it may leave mapped
    may_enter_dummies: bool = False  # of a module: its procedures may leave their callers' mapped
    folded_words: int = 0  # of an implied DO: the work spent on its value, and on those within it
    _imported: dict[str, Symbol | None] = field(default_factory=dict)
    # Only a file has these.
    kinds: dict[str, int] = field(default_factory=dict)  # the defaults that flags changed
    externals: dict[str, Procedure] = field(default_factory=dict)
    has_directives: bool = False  # it is being compiled with those for offloading
    offloads_openmp: bool = False  # those of OpenMP among them
    concurrent: "Choices | None" = None  # under -stdpar
    manages_allocatables: bool = False  # as -gpu=managed asks
    may_lend_locals: bool = False  # to a callee that leaves them mapped
    manages_targets: bool = False  # ALLOCATE gives a plain pointer managed memory
    is_stored: bool = False  # it is a .cufmod, whose source has passed the rules
    requirements: set[str] = field(default_factory=set)  # what its directives ask of the device
    packed_objects: set[str] = field(default_factory=set)  # see directives/packed_objects.py
    pointers_to_parts: set[Variable] = field(default_factory=set)  # likewise

    def enclosing(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def unit(self) -> "Scope":
        """The innermost program unit or procedure."""
        return next(scope for scope in self.enclosing() if scope.kind in _UNITS)

    @cached_property
    def file(self) -> "Scope":
        return self.home or (self.parent.file if self.parent else self)

    @property
    def is_module(self) -> bool:
        return self.kind in _MODULES

    @property
    def is_procedure(self) -> bool:
        return self.kind in _PROCEDURES

    @property
    def module(self) -> "Scope | None":
        return next((s for s in self.enclosing() if s.is_module), None)

    @property
    def default_kinds(self) -> dict[str, int]:
        return self.parent.default_kinds if self.parent else self.kinds

    @property
    def in_device_code(self) -> bool:
        return self.procedure is not None and not self.procedure.on_host

    @property
    def is_concurrent(self) -> bool:
        """Whether it lies in DO CONCURRENT or FORALL."""
        return any(each.kind is ScopeKind.CONCURRENT for each in self.enclosing())

    @property
    def is_locked(self) -> bool:
        return self.is_exclusive or (self.parent is not None and self.parent.is_locked)

    @property
    def must_be_pure(self) -> bool:
        return self.is_concurrent or (self.procedure is not None and self.procedure.is_pure)

    @property
    def is_in_routine(self) -> bool:
        """Whether it lies in the device form of a host procedure."""
        return any(each.procedure and each.procedure.host_form for each in self.enclosing())

    @property
    def runs_on_device(self) -> bool:
        """Whether device code declares its variables: it lies in a device procedure or a region."""
        in_region = any(scope.kind is ScopeKind.KERNEL_LOOP for scope in self.enclosing())
        return in_region or (self.procedure is not None and self.procedure.on_device)

    def lookup(self, name: str) -> Symbol | None:
        found: Symbol | None = None
        scope: Scope | None = self
        while scope:
            if own := scope.own(name):
                found = _merged(found, own) if found else own
                if not isinstance(found, Generic):
                    break
            scope = scope.parent
        return found

    def own(self, name: str) -> Symbol | None:
        """What `name` means by this scope's declarations and USE statements."""
        local = self.symbols.get(name)
        if not self.imports or (local and not isinstance(local, Generic)):
            return local
        if name not in self._imported:
            self._imported[name] = self._import(name)
        return _merged(local, self._imported[name])

    def add_import(self, used: Import) -> None:
        self.imports.append(used)
        self._imported.clear()

    def exported(self, name: str) -> Symbol | None:
        return self.own(name) if self.access.get(name, self.access.get("", True)) else None

    def specific(self, name: str) -> Symbol:
        found = self.shadowed.get(name) or self.lookup(name)
        if isinstance(found, Generic):
            named = (scope.shadowed.get(name) for scope, _ in found.members)
            found = next(filter(None, named), None)
        return found or Opaque(name)

    def generic_listing(self, specific: str) -> str:
        """The name, in this scope, of a generic that lists `specific` here."""
        self.symbols.get(specific)  # a built-in module declares them only now
        generics = (symbol for symbol in self.symbols.values() if isinstance(symbol, Generic))
        listing = (g.name for g in generics if (self, specific) in g.members)
        return next((name for name in listing if "(" not in name), "")

    def implicit_type(self, name: str) -> Type | None:
        for scope in self.enclosing():
            if name[0] in scope.implicit:
                return scope.implicit[name[0]]
        category = "integer" if "i" <= name[0] <= "n" else "real"
        return Scalar(category, self.default_kinds.get(category, 4))

    @cached_property
    def involves_cuda(self) -> bool:
        """Whether gfortran alone would misread something in this module, or in one that it uses."""
        used = [each.module for each in self.imports if each.module.origin != "runtime"]
        used += [self.parent] if self.parent and self.kind is ScopeKind.SUBMODULE else []
        return any(map(_involves_cuda, [*self.symbols.values(), *self.shadowed.values()])) or any(
            module.involves_cuda for module in used
        )

    def variables(self) -> list[Variable]:
        return [symbol for symbol in self.symbols.values() if isinstance(symbol, Variable)]

    def _import(self, name: str) -> Symbol | None:
        found: Symbol | None = None
        for used in self.imports:
            remotes = [remote for local, remote in used.names if local == name]
            if not used.only and not self._is_renamed(used.module, name):
                remotes.append(name)
            for remote in remotes:
                found = _merged(found, used.module.exported(remote))
        return found

    def _is_renamed(self, module: "Scope", name: str) -> bool:
        pairs = (pair for used in self.imports if used.module is module for pair in used.names)
        return any(remote == name != local for local, remote in pairs)


def _involves_cuda(symbol: Symbol) -> bool:
    if isinstance(symbol, Variable):
        is_cudas = symbol.memory is not Memory.HOST or has_halves(symbol.type)
        return is_cudas or symbol.is_mapped_when_allocated
    if isinstance(symbol, Procedure):
        result = None if symbol.is_from_gfortran else symbol.result
        return symbol.involves_cuda or (result is not None and has_halves(result.type))
    type = as_type(symbol)
    return type is not None and (type.reaches_cuda_data or has_halves(type))


def _merged(near: Symbol | None, far: Symbol | None) -> Symbol | None:
    if near is far:
        return near
    if isinstance(near, Generic) and isinstance(far, DerivedType):
        return Generic(near.name, near.members, near.type or far)
    if isinstance(near, Generic) and isinstance(far, Generic):
        members = near.members + [member for member in far.members if member not in near.members]
        return Generic(near.name, members, near.type or far.type)
    return near or far
