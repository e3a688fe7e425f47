"""Finds the module that a USE statement names, and builds the scopes of a file's program units."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.semantics import extensions, liberties, module_files, namesakes, overrides
from cufc.semantics.declare import Declarer
from cufc.semantics.gfortran_modules import Library, digest_in, read_gfortran_module
from cufc.semantics.module_places import Place, places_of
from cufc.semantics.symbols import Procedure, Routine, Scope, ScopeKind, Symbol
from cufc.syntax import declarations, tree
from cufc.syntax.kinds import PROCEDURES, Kind
from cufc.syntax.outlines import OutlineReader
from cufc.syntax.statement import Segment, Statement
from cufc.syntax.structure import Construct, nest

if TYPE_CHECKING:
    from cufc.semantics.stdpar.choices import Choices

# Modules that exist only as descriptions for cufc: gfortran has its own, or never sees them.
_DESCRIPTIONS = Path(__file__).parent / "descriptions"
_OF_GENERATED_CODE = ("cufc_runtime", "cufc_objects")
_OFTEN_THE_USERS = ("accel_lib", "libm", "nvtx", "openacc")


@dataclass
class Modules:
    folders: list[Path]
    runtime_folder: Path  # holds the source of cudafor and the other modules of the runtime
    gfortran_folder: Callable[[], Path]  # holds omp_lib and the IEEE modules
    diagnostics: Diagnostics
    kinds: dict[str, int] = field(default_factory=dict)
    managed_allocatables: bool = False
    saves_locals: bool = False
    # The source of a library's module, and the folders of its parts and of its compiled files.
    find_library: Callable[[str], tuple[Path, list[Path]] | None] = lambda _: None
    has_directives: bool = False  # a flag makes those for offloading count
    concurrent: "Choices | None" = None  # under -stdpar
    offloads_openmp: bool = False
    library_folders: list[Path] = field(default_factory=list)
    files_read: list[Path] = field(default_factory=list)
    sought_in_vain: list[Path] = field(default_factory=list)
    unusable: dict[str, SourceError] = field(default_factory=dict)  # by module
    unchecked: set[str] = field(default_factory=set)  # modules whose files have no checksum
    _externals: dict[str, Procedure] = field(default_factory=dict)
    _scopes: dict[str, Scope | None] = field(default_factory=dict)
    _hidden: dict[tuple[str, str], Scope] = field(default_factory=dict)  # by name and digest
    _all_say_if_cuda: bool = True  # of the .cufmod files read
    _from_gfortran: dict[tuple[str, str], Symbol] = field(default_factory=dict)
    # Of the modules read or made so far, and whether each has device procedures.
    _digests: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def declarer(self) -> Declarer:
        return Declarer(self.find, self.diagnostics, self.managed_allocatables, self.saves_locals)

    @cached_property
    def file_scope(self) -> Scope:
        return self._own_file_scope()

    @cached_property
    def _builtin_sources(self) -> dict[str, Path]:
        folders = (self.runtime_folder, _DESCRIPTIONS)
        sources = (path for folder in folders for path in folder.glob("*.f90"))
        return {path.stem: path for path in sources if path.stem not in _OF_GENERATED_CODE}

    def declare(self, construct: Construct) -> Scope:
        """The scope of one of this file's program units."""
        parent = self._parent_of(construct) if construct.kind == Kind.SUBMODULE else None
        namesakes.rename(construct, self.find, parent.namesakes if parent else set())
        if construct.kind in PROCEDURES:
            # An external procedure has no explicit interface in the rest of its file.
            procedure = self.declarer.procedure(construct, self._own_file_scope())
            scope, self._externals[procedure.name] = procedure.scope, procedure
        else:
            scope = self._unit(construct, self.declarer, self.file_scope)
        if scope.is_module:
            if not self.diagnostics.found and overrides.match_dummies(scope):
                scope = self._unit(construct, self.declarer, self.file_scope)
            self._scopes[scope.name] = scope
        if construct.kind in (Kind.PROGRAM, Kind.SUBROUTINE, Kind.FUNCTION):
            namesakes.avoid_own_name(construct, scope)
        liberties.correct(construct, scope)
        extensions.respell(construct, scope)
        return scope

    def module_file(self, construct: Construct, scope: Scope) -> module_files.ModuleFile:
        statements = list(module_files.statements_to_keep(construct, scope))
        folders = list(dict.fromkeys(path.parent.resolve() for path in self.files_read))
        # Users copy this module's device procedures, with the constants, types and procedures
        # that these take from any other. They also copy those that it only passes on.
        has_bodies = _has_bodies(scope)
        others = [digest for digest, is_copied in self._digests.items() if is_copied or has_bodies]
        kinds = [f"{name}={kind}" for name, kind in self.kinds.items()]
        digest = module_files.digest_of(statements, others + kinds)
        if not scope.name.startswith("cufc_body_"):  # such a file is no concern of its neighbours
            self._digests[digest] = has_bodies
        uses = (declarations.parse_use(each) for each in statements if each.kind is Kind.USE)
        modules = (self._scopes.get(use.module.name) for use in uses)
        used = {module.name: module.digest for module in modules if module and module.digest}
        # To learn it of a file that does not say, every module that this names would be needed.
        involves_cuda = scope.involves_cuda if self._all_say_if_cuda else None
        file = module_files.ModuleFile(
            statements, self.kinds, self.managed_allocatables, folders, digest, used, involves_cuda
        )
        file.routines = [each.name for each in scope.interfaces.values() if _has_routine_body(each)]
        return file

    def find(self, name: tree.Name, *, whole: bool = False) -> Scope:
        """With `whole`, a module from gfortran has its private names too, for a submodule."""
        if name.name not in self._scopes:
            self._scopes[name.name] = None
            try:
                self._scopes[name.name] = self._load(name, whole)
            except SourceError as error:
                del self._scopes[name.name]
                if isinstance(error, module_files.BadFile):
                    self.unusable[name.name] = error
                raise
        if scope := self._scopes[name.name]:
            return scope
        raise SourceError(
            name.location,
            f"module '{name.name}' uses itself",
            "move what these modules share into another, and compile them all again",
        )

    def named(self, name: str, location: Location) -> Scope:
        """A module that no statement of the file names."""
        return self.find(tree.Name(Statement(name, [Segment(0, location)]), 0, 1, name))

    def is_from_cufc(self, name: str) -> bool:
        place = next(self._places(name), None)
        return place is not None and place.is_from_cufc

    def involves_cuda(self, name: str, location: Location) -> bool:
        """For a module from cufc, or the parent of a submodule. Notes it if it is `unusable`."""
        try:
            place = next(self._places(name, "@" in name), None)
            if place and place.is_cufmod:
                if (said := place.read_cufmod(location).involves_cuda) is not None:
                    return said
            scope = self.find(tree.generated(name, location), whole="@" in name)
            return scope.involves_cuda or bool(self.diagnostics.found)  # such as a missing module
        except SourceError as error:
            self.unusable[name] = error
            return False

    def _places(self, name: str, whole: bool = False) -> Iterator[Place]:
        return places_of(name, self.folders, whole, self.sought_in_vain)

    def _find_as_compiled(self, user: Path, used: dict[str, str], name: tree.Name) -> Scope:
        """For a USE in a stored module. A program may have a module of that name too."""
        digest, scope = used.get(name.name), self._scopes.get(name.name)
        if not digest or (scope and scope.digest == digest) or name.name == "omp_lib":
            return self.find(name)
        if (name.name, digest) in self._hidden:
            return self._hidden[name.name, digest]
        others: list[Path] = []
        for place in self._places(name.name):
            if place.digest(name.location) != digest:
                others.append(place.path)
            elif others or scope:
                return self._load_hidden(place, name, user)
            else:
                return self.find(name)
        if not scope and (not others or name.name in self._scopes):  # missing, or uses itself
            return self.find(name)
        other = f"'{others[0]}'" if others else "the one in this file"
        raise module_files.BadFile(
            name.location,
            f"'{user}' was compiled with another module '{name.name}' than {other}",
            f"compile '{user.stem}' again, or install its own '{name.name}' beside it",
        )

    def _load_hidden(self, place: Place, name: tree.Name, user: Path) -> Scope:
        scope = self._load_place(place, name, {})
        if scope.involves_cuda:  # generated host code would have to USE it
            raise module_files.BadFile(
                name.location,
                f"'{user}' needs '{place.path}', but another module '{name.name}' hides that",
                "give one of the two modules another name, or remove the outdated files",
            )
        self._hidden[name.name, scope.digest] = scope
        return scope

    def _file_scope(self, kinds: dict[str, int]) -> Scope:
        builtins = self.named("cufc_builtins", Location("<built-in>", 0))
        return Scope(ScopeKind.FILE, "", builtins=builtins, kinds=kinds)

    def _own_file_scope(self) -> Scope:
        scope = self._file_scope(self.kinds)
        scope.has_directives, scope.externals = self.has_directives, self._externals
        scope.concurrent, scope.offloads_openmp = self.concurrent, self.offloads_openmp
        scope.manages_allocatables = self.managed_allocatables
        scope.manages_targets = self.has_directives and self.managed_allocatables
        return scope

    def _parent_of(self, submodule: Construct) -> Scope:
        return self.find(declarations.parse_submodule_header(submodule.header)[0], whole=True)

    def _unit(self, construct: Construct, declarer: Declarer, parent: Scope) -> Scope:
        header, home = construct.header, parent
        if construct.kind == Kind.SUBMODULE:
            parent, name = (
                self._parent_of(construct),
                declarations.parse_submodule_header(header)[1],
            )
        elif construct.kind == Kind.BLOCK_DATA:
            name = ""
        else:
            name = declarations.parse_unit_header(header).name
        scope = declarer.unit(construct, name, parent, home)
        if construct.kind in (Kind.MODULE, Kind.SUBMODULE):
            scope.namesakes = namesakes.namesakes_in(scope)
        return scope

    def _load(self, name: tree.Name, whole: bool) -> Scope:
        builtin = self._builtin_sources.get(name.name)
        if builtin and name.name not in _OFTEN_THE_USERS:
            return self._load_builtin(builtin)
        if place := next(self._places(name.name, whole), None):
            return self._load_place(place, name, self._from_gfortran)
        if builtin:
            return self._load_builtin(builtin)
        if library := self.find_library(name.name):
            return self._load_library(*library)
        if os.path.isfile(path := self.gfortran_folder() / f"{name.name}.mod"):
            return self._load_gfortran(path, name, self._from_gfortran)
        if name.name in ("cutensor", "cutensor_v2"):
            raise SourceError(
                name.location,
                f"cufc has no module '{name.name}' for cuTENSOR's own API",
                "use cutensorEx, and write the contraction with matmul, transpose and reshape",
            )
        raise SourceError(
            name.location,
            f"cannot find module '{name.name}'",
            "compile the file that defines it first, or name the folder of its .mod file with -I",
        )

    def _load_library(self, source: Path, folders: list[Path]) -> Scope:
        self.library_folders += folders
        scope = self._load_builtin(source, folders)
        scope.origin, scope.involves_cuda = "library", True
        return scope

    def _load_builtin(self, path: Path, folders: Sequence[Path] = ()) -> Scope:
        reader = OutlineReader(self.diagnostics, folders)
        (construct,) = nest(reader.read(path))
        assert isinstance(construct, Construct)
        scope = Declarer(self.find, self.diagnostics).outlined_module(construct, reader)
        scope.origin = "runtime"
        return scope

    def _load_place(
        self, place: Place, name: tree.Name, known: dict[tuple[str, str], Symbol]
    ) -> Scope:
        if place.is_cufmod:
            return self._load_cufmod(place, name)
        place.check_is_whole(name.location)
        return self._load_gfortran(place.path, name, known)

    def _load_cufmod(self, place: Place, name: tree.Name) -> Scope:
        self.files_read += filter(None, [place.path, place.compiled])
        module = place.read_cufmod(name.location)
        if not module.has_checksum:
            self.unchecked.add(name.name)
        # Each file takes omp_lib from the folder of intrinsic modules that its own flags choose.
        folders = (each for each in module.folders if each.name != "finclude")
        self.folders += [folder for folder in folders if folder not in self.folders]
        find = partial(self._find_as_compiled, place.path, module.used)
        declarer = Declarer(find, self.diagnostics, module.managed_allocatables)
        nodes = []
        with suppress(SourceError):
            nodes = nest(module.statements)
        match nodes:
            case [Construct(kind=Kind.MODULE | Kind.SUBMODULE) as construct]:
                file = self._file_scope(module.kinds)
                file.is_stored = True
                scope = self._unit(construct, declarer, file)
                for procedure in scope.interfaces.values():
                    if procedure.name in module.routines and procedure.has_body:
                        procedure.routine = procedure.routine or Routine()
                scope.digest = module.digest
                if module.involves_cuda is None:
                    self._all_say_if_cuda = False
                else:
                    scope.involves_cuda = module.involves_cuda
                self._digests[scope.digest] = _has_bodies(scope)
                if scope.name == name.name:
                    return scope
        raise module_files.damaged(place.path, name.location)

    def _load_gfortran(
        self, path: Path, name: tree.Name, known: dict[tuple[str, str], Symbol]
    ) -> Scope:
        self.files_read.append(path)
        c_types = self.named("iso_c_binding", name.location)

        def cuda_module(home: str) -> Scope | None:
            is_runtimes = home.startswith("cufc_") and home in self._builtin_sources
            if self._scopes.get(home, True) and (is_runtimes or self.is_from_cufc(home)):
                scope = self.named(home, name.location)
                return None if scope.origin == "gfortran" else scope
            return None

        library = Library(c_types, cache(cuda_module), known)
        scope = read_gfortran_module(path, name.location, library)
        self._digests[scope.digest] = False
        if path.suffix == ".smod":  # other modules know it by its .mod
            scope.digest = digest_in(path.with_suffix(".mod"), name.location)
        return scope


def _has_bodies(scope: Scope) -> bool:
    return any(
        (each.on_device and not each.is_kernel)
        or each.routine
        or each.device_form
        or each.is_offered
        for each in scope.interfaces.values()
    )


def _has_routine_body(procedure: Procedure) -> bool:
    return procedure.is_offered or (procedure.has_body and procedure.device_form is not None)
