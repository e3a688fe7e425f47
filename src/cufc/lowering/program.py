"""Lowers a whole source file: program units, their specification parts, and their procedures."""

from dataclasses import dataclass, field, replace

from cufc.diagnostics import Diagnostics, Location
from cufc.ir import host
from cufc.lowering import names
from cufc.lowering.bodies import Bodies
from cufc.lowering.device.builder import Reassociated
from cufc.lowering.device.procedures import DeviceLowering
from cufc.lowering.host import (
    allocations,
    copier_routines,
    copiers,
    generics,
    implicit,
    launches,
    storage,
)
from cufc.lowering.host.declarations import DeclarationLowering
from cufc.lowering.host.execution import Context, ExecutionLowering
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit, blanked, verbatim
from cufc.semantics import module_files, rules
from cufc.semantics.modules import Modules
from cufc.semantics.symbols import Procedure, Scope, ScopeKind, Variable
from cufc.syntax.classify import CUDA_PREFIXES
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node, statements_in


@dataclass
class Lowered:
    program: host.Program
    module_files: dict[str, str]  # the text of each NAME.cufmod
    scopes: list[Scope] = field(default_factory=list)  # of the file's program units


def lower_file(
    nodes: list[Node],
    modules: Modules,
    tag: str,
    diagnostics: Diagnostics,
    has_openmp: bool = False,
    sanitizes: bool = False,
) -> Lowered:
    """`tag` tells this file from every other in a program."""
    scopes: dict[Construct, Scope] = {}
    for node in nodes:
        if isinstance(node, Construct):
            with diagnostics.recovering():
                scopes[node] = modules.declare(node)
    if diagnostics.found:  # with declarations missing, most later messages would mislead
        for scope in scopes.values():
            rules.check_declarations(scope, diagnostics)
        diagnostics.raise_if_any()
    bodies = Bodies(modules)
    for scope in scopes.values():
        bodies.add_unit(scope)
    reassociated: set[tuple[str, Location]] = set()
    while True:
        device = DeviceLowering(modules.declarer, bodies.find, reassociated, diagnostics, sanitizes)
        try:
            lowered = _FileLowering(bodies, device, tag, diagnostics, has_openmp).lower(
                nodes, scopes
            )
        except Reassociated as discovery:
            reassociated.add(discovery.key)
        else:
            diagnostics.raise_if_any()
            lowered.module_files |= bodies.files()
            lowered.program.host += bodies.link_checks(tag, scopes.values(), device.functions)
            lowered.scopes = list(scopes.values())
            return lowered


class _FileLowering:
    def __init__(
        self,
        bodies: Bodies,
        device: DeviceLowering,
        tag: str,
        diagnostics: Diagnostics,
        has_openmp: bool,
    ) -> None:
        self._modules = bodies.modules
        self._device = device
        self._diagnostics = diagnostics
        self._context = Context(
            device, diagnostics, tag, self._specification, has_openmp, bodies.external
        )
        self._lowered = Lowered(host.Program([], device.code, []), {})
        self._lowered.program.is_sanitized = device.file.sanitizes
        self._aliases: set[tuple[object, str]] = set()

    def lower(self, nodes: list[Node], scopes: dict[Construct, Scope]) -> Lowered:
        operations = self._lowered.program.host
        for node in nodes:
            if isinstance(node, Statement):
                operations.append(verbatim(node))
            elif procedure := scopes[node].procedure:
                operations += self._procedure(procedure)
            elif node.kind in (Kind.MODULE, Kind.SUBMODULE):
                operations += self._module(node, scopes[node])
            else:
                operations += self._unit(node, scopes[node], verbatim(node.header))
        return self._lowered

    def _unit(self, construct: Construct, scope: Scope, header: host.Text) -> list[host.Operation]:
        unit = Unit(self._device.file.sanitizes)
        specification = self._specification(scope)
        body, end = ExecutionLowering(self._context, unit).scope_body(construct, scope)
        if unit.imports:  # so some statement was rewritten
            body[:0] = implicit.first_mentions(scope)
        contained = [*self._contained(construct, scope), *self._copiers(scope)]
        contains = [verbatim(part.header) for part in construct.parts[1:]]
        if contained and not contains:
            contains = [host.line(construct.header.location, "contains")]
        imports = [host.line(construct.header.location, text) for text in unit.imports]
        return [header, *imports, *specification, *body, *contains, *contained, end]

    def _copiers(self, scope: Scope) -> list[host.Subroutine]:
        """The routines that copy this scope's types."""
        routines, program = [], self._lowered.program
        for definition, type in scope.types.items():
            if type.owns_cuda_data and copiers.can_hold_routines(scope):
                location = definition.header.location
                with self._diagnostics.recovering():
                    routines += copier_routines.routines_of(type, location, program.is_sanitized)
                if scope.module is scope:
                    program.replaced_symbols |= copiers.replaced_symbols(type)
        return routines

    def _module(self, construct: Construct, scope: Scope) -> list[host.Operation]:
        assert construct.end
        location = construct.header.location
        specification = self._specification(scope)
        contained = self._contained(construct, scope)
        routines = self._copiers(scope)
        generated = [routine.name for routine in routines]
        contained += routines
        for variable in scope.variables():
            if variable.memory.device_reaches and not variable.cray_pointer:
                with self._diagnostics.recovering():
                    contained.append(self._accessor(variable))
                    generated.append(names.accessor_of(variable))
        module = self._modules.module_file(construct, scope)
        scope.digest = module.digest
        self._lowered.module_files[scope.name] = module_files.encode(module)
        if scope.kind == ScopeKind.MODULE:
            specification += [host.line(location, f"public :: {name}") for name in generated]
            # Build tools rebuild a module's users only when its .mod file changes.
            digest = f"{names.generated('digest', scope.name)} = '{module.digest}'"
            specification.append(
                host.line(location, f"character(16), parameter, public :: {digest}")
            )
        contains = [host.line(location, "contains")] if contained else []
        return [
            verbatim(construct.header),
            *specification,
            *contains,
            *contained,
            verbatim(construct.end),
        ]

    def _accessor(self, variable: Variable) -> host.Accessor:
        unit, name = Unit(), names.accessor_of(variable)
        unit.use_runtime()
        rewrite = Rewrite(unit, variable.scope, variable.location)
        data = rewrite.variable(variable)
        if storage.is_shadowed(variable):
            data = host.Data(rewrite.view(variable, variable.name), variable.memory)
        elif storage.is_made_allocatable(variable):
            allocations.allocate_saved(rewrite, variable)
            self._lowered.program.initializers.append(name)
            data = host.Data(variable.name, variable.memory)
        return host.Accessor(variable.location, name, data, rewrite.block, list(unit.imports))

    def _contained(self, construct: Construct, scope: Scope) -> list[host.Operation]:
        operations: list[host.Operation] = []
        for node in construct.contained:
            if isinstance(node, Statement):
                operations.append(verbatim(node))
            elif node in scope.interfaces:
                operations += self._procedure(scope.interfaces[node])
        return operations

    def _procedure(self, procedure: Procedure) -> list[host.Operation]:
        construct, scope = procedure.construct, procedure.scope
        prefixes = (
            procedure.header.prefixes.values() if construct.kind != Kind.MODULE_PROCEDURE else []
        )
        header = blanked(
            construct.header, [(p.first, p.end) for p in prefixes if p.name in CUDA_PREFIXES]
        )
        if procedure.on_device:
            known = len(self._diagnostics.found)
            rules.check_declarations(scope, self._diagnostics)
            with self._diagnostics.recovering():
                if procedure.is_interface or len(self._diagnostics.found) > known:
                    pass
                elif procedure.is_kernel:
                    self._device.kernel(procedure)
                else:
                    self._device.function_of(procedure, procedure.header.name.location)
        if procedure.on_host and not procedure.is_interface:
            return self._unit(construct, scope, header)
        assert construct.end
        if procedure.on_host:
            return [header, *self._specification(scope), verbatim(construct.end)]
        return [
            header,
            *self._stub(procedure),
            blanked(construct.end, [(0, 1)] if construct.end.label else []),
        ]

    def _stub(self, procedure: Procedure) -> list[host.Operation]:
        unit, location = Unit(), procedure.header.name.location
        with self._diagnostics.recovering():
            stub = launches.stub(procedure, unit)
            if procedure.construct.kind == Kind.MODULE_PROCEDURE:
                stub.inherits = True
            if procedure.header.type and stub.result:
                stub.result = replace(stub.result, type="")
            statements = (
                node for node in procedure.scope.specification if isinstance(node, Statement)
            )
            kept = [
                verbatim(statement)
                for statement in statements
                if statement.kind in (Kind.USE, Kind.IMPORT)
            ]
            return [*(host.line(location, text) for text in unit.imports), *kept, stub]
        return []

    def _specification(self, scope: Scope) -> list[host.Operation]:
        rules.check_declarations(scope, self._diagnostics)
        declarations = DeclarationLowering(scope)
        operations: list[host.Operation] = []
        for node in scope.specification:
            with self._diagnostics.recovering():
                if isinstance(node, Statement):
                    if not (node.kind == Kind.SAVE and scope.needs_save_statement):
                        operations += declarations.lower(node, scope.symbols)
                elif node.kind == Kind.INTERFACE:
                    operations += generics.lower_interface(
                        node, scope, self._procedure, self._aliases
                    )
                elif type := scope.types.get(node):
                    for statement in statements_in(node):
                        if statement.kind == Kind.GENERIC:
                            operations += generics.lower_generic_binding(
                                statement, type, self._aliases
                            )
                        else:
                            operations += declarations.lower(statement, type.components)
                else:
                    operations += map(verbatim, statements_in(node))
        if scope.procedure and scope.needs_save_statement:
            operations.append(host.line(scope.procedure.header.name.location, "save"))
        return operations
