"""Checks a whole source file: declares its scopes, resolves its statements, applies the rules."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase

from cufc.diagnostics import Diagnostics, Location
from cufc.semantics import (
    device_forms,
    device_rules,
    dispatch,
    host_association,
    host_rules,
    module_files,
    module_marks,
    resolved,
    rules,
    type_codes,
    typed,
)
from cufc.semantics.attributes import Attribute
from cufc.semantics.module_marks import tells_of_entering
from cufc.semantics.modules import Modules
from cufc.semantics.resolution import Context, resolve_body
from cufc.semantics.separate_bodies import SeparateBodies
from cufc.semantics.symbols import Procedure, Scope, ScopeKind, Variable
from cufc.syntax.kinds import MODULES, OFFLOADING, Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node


@dataclass
class CheckedFile:
    nodes: list[Node]
    units: dict[Construct, Scope]  # the outermost ones
    separate: SeparateBodies
    host_bodies: dict[Scope, resolved.Body] = field(default_factory=dict)
    # With those of other files that it calls, under their interfaces too.
    device_bodies: dict[Procedure, resolved.Body] = field(default_factory=dict)
    cuda_statements: list[resolved.Statement] = field(default_factory=list)  # of its host code
    module_files: dict[str, str] = field(default_factory=dict)  # the text of each NAME.cufmod

    @cached_property
    def launch_marks(self) -> set[str]:
        """Of the procedures that launch in the modules of other files."""
        return module_marks.marks_of_launching(self.separate.modules.files_read)

    @property
    def certain_bodies(self) -> dict[Procedure, resolved.Body]:
        """Without the bindings for which an extended type may stand in."""
        if not self.may_dispatch:
            return self.device_bodies
        overridden = dispatch.overridden_in(self.device_expressions())
        return {each: body for each, body in self.device_bodies.items() if each not in overridden}

    @property
    def may_dispatch(self) -> bool:
        dummies = (dummy for procedure in self.device_bodies for dummy in procedure.dummies)
        return any(isinstance(d, Variable) and d.has(Attribute.POLYMORPHIC) for d in dummies)

    def device_expressions(self) -> list[typed.Expr]:
        regions = (each for each in self.cuda_statements if isinstance(each, resolved.Offload))
        code = [*(b.whole for b in self.device_bodies.values()), *(r.iteration for r in regions)]
        statements = resolved.statements_in(node for nodes in code for node in nodes)
        return [expr for each in statements for expr in each.expressions()]


def check_file(
    nodes: list[Node],
    modules: Modules,
    diagnostics: Diagnostics,
    has_openmp: bool,
    later_sources: list[Path],
) -> CheckedFile:
    units: dict[Construct, Scope] = {}
    for node in nodes:
        if isinstance(node, Construct):
            with diagnostics.recovering():
                units[node] = modules.declare(node)
    _apply_directives_between_units(nodes, modules, diagnostics)
    if diagnostics.found:  # with declarations missing, most later messages would mislead
        for scope in units.values():
            rules.check_declarations(scope, diagnostics)
        diagnostics.raise_if_any()
    file = CheckedFile(nodes, units, SeparateBodies(modules, later_sources))
    for scope in units.values():
        file.separate.add_unit(scope)
    context = Context(modules.declarer, diagnostics, has_openmp, file.separate.external)
    lends_locals = modules.has_directives or any(map(tells_of_entering, modules.files_read))
    modules.file_scope.may_lend_locals = lends_locals
    checking = _Checking(file, context)
    for construct, scope in units.items():
        checking.unit(construct, scope)
    checking.overrides()
    if modules.has_directives:
        from cufc.semantics.directives.packed_objects import note_packed_objects

        note_packed_objects(modules.file_scope, file.host_bodies.values())
    if lends_locals:
        from cufc.semantics.directives.abandoned_locals import pass_marks_on

        pass_marks_on(units.values(), modules.files_read)
    # Only now is it known which host procedures device code calls.
    modules_procedures = (p for s in units.values() if s.is_module for p in s.interfaces.values())
    has_users = bool(file.separate.defined) or any(p.device_form for p in modules_procedures)
    for construct, scope in units.items():
        if has_users:  # whose copies of this file's routines may call it
            file.separate.add_unit(scope)
        if construct.kind in MODULES:
            module = modules.module_file(construct, scope)
            scope.digest = module.digest
            file.module_files[scope.name] = module_files.encode(module)
    file.module_files |= file.separate.files()
    context.halves.respell(units.values(), file.host_bodies.values(), diagnostics)
    return file


def _apply_directives_between_units(
    nodes: list[Node], modules: Modules, diagnostics: Diagnostics
) -> None:
    statements = (node for node in nodes if isinstance(node, Statement))
    if between := [each for each in statements if each.kind in OFFLOADING]:
        from cufc.semantics import declarative

        file = modules.file_scope
        outside = Scope(ScopeKind.FILE, "", file, symbols={**file.externals})
        declarative.apply(between, outside, diagnostics)


class _Checking:
    def __init__(self, file: CheckedFile, context: Context) -> None:
        self._file = file
        self._context = context
        self._diagnostics = context.diagnostics
        self._unchecked: list[resolved.Body] = []  # of device procedures
        self._association = host_association.HostAssociation(self._resolved_for_device)

    def unit(self, construct: Construct, scope: Scope) -> None:
        """With the procedures and interfaces in it."""
        known, procedure = len(self._diagnostics.found), scope.procedure
        rules.check_declarations(scope, self._diagnostics)
        for_device = procedure and self._form_to_check(procedure)
        if for_device and for_device.has_body and for_device.on_device:
            if len(self._diagnostics.found) == known:
                with self._diagnostics.recovering():
                    self._device_body(for_device, for_device.header.name.location)
        if not procedure or procedure.on_host:
            host_rules.check_specification(scope, self._diagnostics)
        if not scope.is_module and (not procedure or (procedure.has_body and procedure.on_host)):
            self._host_body(construct, scope)
        self._check_callees()
        self._interfaces_of(scope)

    def _form_to_check(self, procedure: Procedure) -> Procedure:
        choices, form = procedure.parent.file.concurrent, device_forms.declared_form(procedure)
        if choices and device_forms.offered_form(procedure):
            if not (device_forms.routine_of(procedure) or choices.may_offer(procedure)):
                return procedure
        return form or procedure.device_form or procedure

    def overrides(self) -> None:
        """Of host procedures, only the bindings that device code names get a device form."""
        file, tried = self._file, set[Procedure]()
        while file.may_dispatch and not self._diagnostics.found:
            needed = dispatch.overrides_needed(file.device_expressions())
            if tried.issuperset(needed):
                break
            tried.update(needed)
            for form in needed:
                self._device_body(form, form.header.name.location)
            self._check_callees()

    def _check_callees(self) -> None:
        while self._unchecked:
            body, found = self._unchecked.pop(), self._diagnostics.found
            known, procedure = len(found), body.scope.procedure
            device_rules.check_procedure(body, self._device_body, self._diagnostics)
            if (
                procedure
                and procedure.host_form
                and not device_forms.routine_of(procedure.host_form)
            ):
                reason = f". Device code calls '{procedure.name}'"
                found[known:] = [each._replace(help=each.help + reason) for each in found[known:]]

    def _interfaces_of(self, scope: Scope) -> None:
        if scope.file.has_directives:  # one procedure's may speak of another
            _ = [procedure.scope for procedure in scope.interfaces.values()]
        for inner, procedure in list(scope.interfaces.items()):
            self.unit(inner, procedure.scope)

    def _device_body(self, procedure: Procedure, called_at: Location) -> resolved.Body | None:
        bodies = self._file.device_bodies
        if choices := self._file.separate.modules.concurrent:
            choices.calls.append((procedure, called_at))
        if procedure not in bodies and procedure.is_interface:
            definition = self._file.separate.find(procedure, called_at)
            if definition is None:
                return None
            rules.check_interface(procedure, definition, called_at)
            self._device_body(definition, called_at)
            bodies[procedure] = bodies[definition]
        elif procedure not in bodies:
            if procedure.host_form and host_association.is_internal(procedure):
                self._association.settle(procedure)
            body = bodies[procedure] = self._resolved_for_device(procedure)
            if self._complete_calls(body.whole, body.scope):
                self._unchecked.append(body)
        return bodies[procedure]

    def _resolved_for_device(self, procedure: Procedure) -> resolved.Body:
        return resolve_body(self._context, procedure.construct, procedure.scope, True)

    def _complete_calls(self, nodes: list[resolved.Node], scope: Scope) -> bool:
        """False if that fails, and so leaves calls that the rules could not take."""
        with self._diagnostics.recovering():
            if scope.file.has_directives:
                self._association.complete_calls(nodes)
            return True
        return False

    def _host_body(self, construct: Construct, scope: Scope) -> None:
        body = self._file.host_bodies[scope] = resolve_body(self._context, construct, scope, False)
        statements = list(resolved.statements_in(body.nodes))
        ours = [each for each in statements if not isinstance(each, resolved.Plain)]
        self._file.cuda_statements += ours
        if scope.file.may_lend_locals:
            from cufc.semantics.directives.abandoned_locals import note_arguments

            note_arguments(statements)
        is_rewritten = ours or scope.entered or any(each.source.is_long for each in statements)
        if is_rewritten or construct.contained:
            _declare_implicit_variables(statements, scope)
        for block in resolved.blocks_in(body.nodes):
            rules.check_declarations(block, self._diagnostics)
            host_rules.check_specification(block, self._diagnostics)
            self._interfaces_of(block)
        for statement in ours:
            with self._diagnostics.recovering():
                host_rules.check_statement(statement)
            type_codes.check_statement(statement, self._diagnostics)
            if isinstance(statement, resolved.Offload):
                if self._complete_calls(statement.iteration, scope):
                    device_rules.check_region(statement, self._device_body, self._diagnostics)


def _declare_implicit_variables(statements: list[resolved.Statement], scope: Scope) -> None:
    """Resolving a statement declares them. Internal procedures and lowering must know them all."""
    if not any(map(scope.implicit_type, ascii_lowercase)):
        return
    for statement in statements:
        if isinstance(statement, resolved.Plain):
            names = statement.source.names()[statement.kind is not Kind.ASSIGNMENT :]
            if not all(map(statement.scope.lookup, names)):
                _ = statement.meaning
