"""Finds the module that a USE statement names, and builds the scopes of a file's program units."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cufc.diagnostics import Diagnostics, SourceError
from cufc.semantics import module_files
from cufc.semantics.declare import Declarer
from cufc.semantics.gfortran_modules import read_gfortran_module
from cufc.semantics.symbols import Scope
from cufc.syntax import tree
from cufc.syntax.expressions import Cursor
from cufc.syntax.free_form import FreeFormReader
from cufc.syntax.preprocessor import Preprocessor
from cufc.syntax.structure import PROCEDURES, Construct, nest

# Modules that exist only as descriptions for cufc: gfortran has its own, or never sees them.
_DESCRIPTIONS = Path(__file__).parent / "descriptions"


@dataclass
class Modules:
    folders: list[Path]
    runtime_folder: Path  # holds the source of cudafor and the other modules of the runtime
    gfortran_folder: Callable[[], Path]  # holds omp_lib and the IEEE modules
    diagnostics: Diagnostics
    kinds: dict[str, int] = field(default_factory=dict)
    managed_allocatables: bool = False
    files_read: list[Path] = field(default_factory=list)
    _scopes: dict[str, Scope | None] = field(default_factory=dict)

    @cached_property
    def declarer(self) -> Declarer:
        return Declarer(self.find, self.diagnostics, self.managed_allocatables)

    @cached_property
    def file_scope(self) -> Scope:
        return self._file_scope(self.kinds)

    def declare(self, construct: Construct) -> Scope:
        """The scope of one of this file's program units."""
        if construct.kind in PROCEDURES:
            # An external procedure has no explicit interface in the rest of its file.
            return self.declarer.procedure(construct, self._file_scope(self.kinds)).scope
        return self._unit(construct, self.declarer, self.file_scope)

    def module_file(self, construct: Construct, scope: Scope) -> str:
        statements = list(module_files.statements_to_keep(construct, scope))
        folders = list(dict.fromkeys(path.parent.resolve() for path in self.files_read))
        module = module_files.ModuleFile(statements, self.kinds, self.managed_allocatables, folders)
        return module_files.encode(module)

    def find(self, name: tree.Name) -> Scope:
        if name.name not in self._scopes:
            self._scopes[name.name] = None
            try:
                self._scopes[name.name] = self._load(name)
            except SourceError:
                del self._scopes[name.name]
                raise
        if scope := self._scopes[name.name]:
            return scope
        raise SourceError(name.location, f"module '{name.name}' uses itself")

    def _file_scope(self, kinds: dict[str, int]) -> Scope:
        name = tree.Name(None, 0, 0, "cufc_builtins")  # type: ignore[arg-type]
        return Scope("file", "", builtins=self.find(name), kinds=kinds)

    def _unit(self, construct: Construct, declarer: Declarer, parent: Scope) -> Scope:
        cursor = Cursor(construct.header, construct.header.first + 1)
        if construct.kind == "submodule":
            cursor.expect("(")
            ancestor = cursor.name()
            family = ancestor.name
            if cursor.accept(":"):
                ancestor.name += f"@{cursor.name().name}"
            cursor.expect(")")
            parent, name = self.find(ancestor), f"{family}@{cursor.name().name}"
        else:
            name = cursor.name().name if construct.kind != "block data" else ""
        scope = declarer.unit(construct, name, parent)
        if construct.kind in ("module", "submodule"):
            self._scopes[name] = scope
        return scope

    def _load(self, name: tree.Name) -> Scope:
        for folder in (_DESCRIPTIONS, self.runtime_folder):
            if (path := folder / f"{name.name}.f90").is_file():
                return self._load_builtin(path)
        for folder in self.folders:
            if (path := folder / f"{name.name}.cufmod").is_file():
                return self._load_cufmod(path, name)
            if (path := folder / f"{name.name}.mod").is_file():
                return self._load_gfortran(path, name)
        if (path := self.gfortran_folder() / f"{name.name}.mod").is_file():
            return self._load_gfortran(path, name)
        raise SourceError(
            name.location,
            f"cannot find module '{name.name}'",
            "compile the file that defines it first, or name the folder of its .mod file with -I",
        )

    def _load_builtin(self, path: Path) -> Scope:
        preprocessor = Preprocessor([], [], self.diagnostics)
        (construct,) = nest(FreeFormReader(preprocessor, False, self.diagnostics).read(path))
        assert isinstance(construct, Construct)
        scope = self._unit(construct, Declarer(self.find, self.diagnostics), Scope("file", ""))
        scope.origin = "runtime"
        return scope

    def _load_cufmod(self, path: Path, name: tree.Name) -> Scope:
        self.files_read.append(path)
        module = module_files.read(path, name.location)
        self.folders += [folder for folder in module.folders if folder not in self.folders]
        declarer = Declarer(self.find, self.diagnostics, module.managed_allocatables)
        match nest(module.statements):
            case [Construct(kind="module" | "submodule") as construct]:
                return self._unit(construct, declarer, self._file_scope(module.kinds))
        raise SourceError(name.location, f"the module file '{path}' is damaged")

    def _load_gfortran(self, path: Path, name: tree.Name) -> Scope:
        self.files_read.append(path)
        c_types = self.find(tree.Name(name.statement, name.first, name.end, "iso_c_binding"))
        return read_gfortran_module(path, name.location, c_types)
