"""Lowers a whole source file: program units, their specification parts, and their procedures."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cufc.analysis.facts import Facts
from cufc.analysis.roles import Roles
from cufc.diagnostics import Diagnostics, Location
from cufc.ir import host
from cufc.ir.device import Checks
from cufc.lowering.device import late_callees
from cufc.lowering.device.array_reductions import ReducedArrays
from cufc.lowering.device.procedures import DeviceLowering
from cufc.lowering.device.region_arguments import Outlined
from cufc.lowering.device.regions import outline
from cufc.lowering.host import (
    allocations,
    copier_routines,
    copiers,
    generics,
    implicit,
    launches,
    narrowed_dummies,
    storage,
)
from cufc.lowering.host.arrays import kernels
from cufc.lowering.host.declarations import DeclarationLowering
from cufc.lowering.host.execution import Context, ExecutionLowering
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit, verbatim
from cufc.semantics import module_marks, names, resolved, typed
from cufc.semantics.files import CheckedFile
from cufc.semantics.symbols import Procedure, Scope, ScopeKind, Variable
from cufc.syntax import edits
from cufc.syntax.kinds import OFFLOADING, Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, statements_in

if TYPE_CHECKING:
    from cufc.lowering.host.runs.files import FileRuns


def lower_file(
    checked: CheckedFile,
    facts: Facts,
    tag: str,
    diagnostics: Diagnostics,
    sanitizes: bool,
    checks: Checks = Checks.NONE,
    is_steppable: bool = False,
    optimizes_steps: bool = False,
    is_for_python: bool = False,
) -> host.Program:
    """`tag` tells this file from every other in a program."""
    device = DeviceLowering(checked, facts, diagnostics, sanitizes, checks)
    device.file.is_steppable = is_steppable
    device.code.optimizes_steps = device.file.optimizes = optimizes_steps
    program = _FileLowering(checked, facts, device, tag, diagnostics, is_for_python).lower()
    for kernel in device.code.kernels if device.specialized else ():
        late_callees.allow_for_aliases(kernel, device.specialized)
        if location := late_callees.contended_store(kernel, device.specialized):
            loop = kernel.function.location
            message = f"all iterations of the {kernel.noun} at {loop} may store to this element"
            is_directed = kernel.loop and kernel.loop.has_levels
            in_order = "run the loop in order" if is_directed else "give the loop <<<1, 1>>>"
            diagnostics.error(location, message, f"use an atomic, or {in_order}")
        if use := late_callees.bypassed_copy(kernel, device.specialized):
            message = f"this {kernel.noun} {use}, which a procedure uses by its own name"
            diagnostics.error(kernel.function.location, message, "pass it as an argument")
    diagnostics.raise_if_any()
    translated = [procedure for procedure, _ in device.functions if procedure.has_body]
    translated += device.left_to_callers
    offered, needed = checked.separate.witnesses(checked.units.values(), translated)
    for node in checked.nodes[:1]:
        program.host += _link_checks(offered, needed, tag, next(statements_in(node)).location)
    for node in checked.nodes if is_steppable else ():
        program.continued += [each.lines for each in statements_in(node) if each.segments[1:]]
    return program


def _link_checks(
    offered: dict[str, Procedure], needed: dict[str, Procedure], tag: str, here: Location
) -> list[host.Operation]:
    """Defines each symbol that is offered, and refers to each that is needed."""
    lines: list[str] = []
    for witness in offered:
        lines += [f"subroutine {witness}", "end"]
    for witness in needed:
        head = names.generated("needs", witness, tag)
        lines += [f"subroutine {head}", f"external {witness}", f"call {witness}", "end"]
    return [host.line(here, text) for text in lines]


class _FileLowering:
    def __init__(
        self,
        checked: CheckedFile,
        facts: Facts,
        device: DeviceLowering,
        tag: str,
        diagnostics: Diagnostics,
        is_for_python: bool,
    ) -> None:
        self._checked = checked
        self._facts = facts
        self._device = device
        self._diagnostics = diagnostics
        self._context = Context(diagnostics, self._specification)
        self._tag = tag
        self._is_for_python = is_for_python
        self._program = host.Program([], device.code, [])
        self._program.is_sanitized = device.sanitizes
        self._program.needs_io_counters = facts.needs_io_counters
        self._aliases: set[tuple[object, str]] = set()
        self._runs: FileRuns | None = None
        if device.code.optimizes_steps and (checked.cuda_statements or checked.launch_marks):
            from cufc.lowering.host.runs import files

            self._runs = files.FileRuns(checked, facts)

    def lower(self) -> host.Program:
        operations, scopes = self._program.host, self._checked.units
        for node in self._checked.nodes:
            if isinstance(node, Statement):
                operations.append(verbatim(node))
            elif procedure := scopes[node].procedure:
                operations += self._procedure(procedure)
            elif node.kind in (Kind.MODULE, Kind.SUBMODULE):
                operations += self._module(node, scopes[node])
            else:
                operations += self._unit(node, scopes[node], verbatim(node.header))
        if self._runs:
            self._runs.complete(self._program)
        return self._program

    def _outline(self, region: resolved.Offload, roles: Roles, arrays: ReducedArrays) -> Outlined:
        outlined = outline(self._device, self._tag, region, roles, arrays)
        outlined.kernel.held_apart = late_callees.held_apart(roles)
        outlined.kernel.read_ahead = late_callees.read_ahead(roles)
        if self._device.code.optimizes_steps:
            outlined.note_last_uses(lambda each: self._is_last_use(region, each))
        if self._runs:
            self._runs.followers.note(region, outlined)
        return outlined

    def _is_last_use(self, region: resolved.Offload, capture: typed.Designator) -> bool:
        if region.is_array_statement:
            return kernels.is_spent(capture, self._facts)
        return self._facts.last_uses.is_last(region, capture)

    def _unit(self, construct: Construct, scope: Scope, header: host.Text) -> list[host.Operation]:
        unit = Unit(self._facts, self._device.sanitizes, self._outline, self._program.notes)
        unit.has_traps = bool(self._device.file.checks & Checks.TRAPS)
        unit.warn, unit.is_for_python = self._diagnostics.warn, self._is_for_python
        specification = self._specification(scope)
        written = self._checked.host_bodies[scope]
        runs = self._runs.calls_for(written, unit) if self._runs else None
        body, end = ExecutionLowering(self._context, unit, runs).body(written)
        body = narrowed_dummies.enclose(body, narrowed_dummies.of(scope), unit)
        if unit.imports:  # so some statement was rewritten
            body[:0] = implicit.first_mentions(scope)
        contained = [*self._contained(construct, scope), *self._copiers(scope)]
        contains = [verbatim(part.header) for part in construct.parts[1:]]
        if contained and not contains:
            contains = [host.line(construct.header.location, "contains")]
        imports = [host.line(construct.header.location, text) for text in unit.imports]
        specification = _with_imports(scope, specification, imports)
        return [header, *specification, *body, *contains, *contained, end]

    def _copiers(self, scope: Scope) -> list[host.Subroutine]:
        """The routines that copy this scope's types."""
        routines, program = [], self._program
        for definition, type in scope.types.items():
            if (
                type.owns_cuda_data
                and copiers.can_hold_routines(scope)
                and not type.needs_parameters
            ):
                location = definition.header.location
                with self._diagnostics.recovering():
                    routines += copier_routines.routines_of(
                        type, location, self._facts, program.is_sanitized, self._is_for_python
                    )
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
        for starter in self._starters(scope, location):
            contained.append(starter)
            generated.append(starter.name)
            self._program.initializers.append(starter.name)
        if scope.kind == ScopeKind.MODULE:
            specification += [host.line(location, f"public :: {name}") for name in generated]
            # Build tools rebuild a module's users only when its .mod file changes.
            digest = f"{names.generated('digest', scope.name)} = '{scope.digest}'"
            specification.append(
                host.line(location, f"character(16), parameter, public :: {digest}")
            )
            launching = self._runs.marks_of(scope) if self._runs else []
            for mark in module_marks.marks_of(scope) + launching:
                specification.append(
                    host.line(location, f"logical, parameter, public :: {mark} = .true.")
                )
        contains = [host.line(location, "contains")] if contained else []
        return [
            verbatim(construct.header),
            *specification,
            *contains,
            *contained,
            verbatim(construct.end),
        ]

    def _starters(self, module: Scope, location: Location) -> list[host.Accessor]:
        if module.declared or (module.file.has_directives and module.types):
            from cufc.lowering.host.directives import declared

            with self._diagnostics.recovering():
                starter = declared.module_starter(Unit(self._facts), module, location)
                return [starter] if starter else []
        return []

    def _accessor(self, variable: Variable) -> host.Accessor:
        unit, name = Unit(self._facts), names.accessor_of(variable)
        unit.use_runtime()
        rewrite = Rewrite(unit, variable.scope, variable.location)
        data = rewrite.variable(variable)
        if storage.is_shadowed(variable):
            data = host.Data(rewrite.view(variable, variable.name), variable.memory)
        elif storage.is_made_allocatable(variable):
            allocations.allocate_saved(rewrite, variable)
            self._program.initializers.append(name)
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
        ours = procedure.header.cuda_prefixes if construct.kind != Kind.MODULE_PROCEDURE else []
        header = verbatim(construct.header, edits.without_prefixes(construct.header, ours))
        for_device = procedure.device_form or procedure
        if for_device.has_body and for_device in self._checked.device_bodies:
            with self._diagnostics.recovering():
                self._device.define(for_device)
        if procedure.on_host and not procedure.is_interface:
            return self._unit(construct, scope, header)
        assert construct.end
        if procedure.on_host:
            return [header, *self._specification(scope), verbatim(construct.end)]
        end = verbatim(construct.end, edits.without_label(construct.end))
        self._program.stubs |= names.linker_names_of(procedure)
        return [header, *self._stub(procedure), end]

    def _stub(self, procedure: Procedure) -> list[host.Operation]:
        unit, location = Unit(self._facts), procedure.header.name.location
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
        declarations = DeclarationLowering(scope, self._facts)
        declarations.unit.warn = self._diagnostics.warn
        narrowed = narrowed_dummies.of(scope)
        operations: list[host.Operation] = []
        for node in scope.specification:
            with self._diagnostics.recovering():
                if node.kind in OFFLOADING:
                    continue
                if isinstance(node, Statement):
                    if widened := narrowed_dummies.declare(node, narrowed, declarations.unit):
                        operations += widened
                    elif not (node.kind == Kind.SAVE and scope.needs_save_statement):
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
        self._program.notes += declarations.unit.notes
        first = next(iter(scope.specification), None)
        if first and declarations.unit.imports:
            location = (first if isinstance(first, Statement) else first.header).location
            imports = [host.line(location, text) for text in declarations.unit.imports]
            return _with_imports(scope, operations, imports)
        return operations


def _with_imports(
    scope: Scope, specification: list[host.Operation], imports: list[host.Text]
) -> list[host.Operation]:
    """gfortran may call c_ptr ambiguous if a leading USE of iso_c_binding follows the runtime's."""
    first = next(iter(scope.specification), None)
    used = first.names() if isinstance(first, Statement) and first.kind is Kind.USE else []
    at = 1 if "iso_c_binding" in used else 0
    return [*specification[:at], *imports, *specification[at:]]
