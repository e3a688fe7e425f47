"""Kernels and device procedures. A procedure is translated into each file that calls it."""

from collections.abc import Callable
from typing import NamedTuple

from cufc.analysis.facts import Facts
from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.ir import device as ir
from cufc.ir.types import INDEX
from cufc.lowering.device import calls, limits, receiving, variables
from cufc.lowering.device.arrays import Array, Holder
from cufc.lowering.device.builder import Builder, File
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.lowering.device.statements import StatementLowering
from cufc.semantics import dispatch, names, rules
from cufc.semantics.attributes import Attribute
from cufc.semantics.dispatch import Choice, DummyProcedure
from cufc.semantics.files import CheckedFile
from cufc.semantics.symbols import Procedure, ScopeKind, Variable
from cufc.syntax.structure import statements_in


class Fitting(NamedTuple):
    """What a procedure is translated anew for."""

    choices: tuple[Choice | None, ...]
    strided: tuple[int, ...]  # the positions of the dummies that are given strides


class DeviceLowering:
    def __init__(
        self,
        checked: CheckedFile,
        facts: Facts,
        diagnostics: Diagnostics,
        sanitizes: bool,
        checks: ir.Checks,
    ) -> None:
        self.file = File(diagnostics, facts, self._called, self._inline, sanitizes, checks)
        self.code = ir.DeviceCode(self.file.layouts.records)
        self.sanitizes = sanitizes
        self.functions: dict[tuple[Procedure, Fitting], ir.Function] = {}
        self.left_to_callers: list[Procedure] = []  # which fit each to the procedures they pass
        self._bodies = checked.device_bodies
        self._separate = checked.separate
        self._names: set[str] = set()

    def new_function(self, name: str, location: Location) -> ir.Function:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return ir.Function(name, location, checks=self.file.checks)

    def define(self, procedure: Procedure) -> None:
        """Translates a procedure where it is defined, to report its faults even if unused."""
        if procedure.is_kernel:
            self._kernel(procedure)
        elif dispatch.takes_procedures(procedure):
            self.left_to_callers.append(procedure)
        elif not calls.is_inlined(procedure):
            function = self._called(procedure, (), procedure.header.name.location)
            if procedure in self._separate.defined.values() or procedure.header.binding:
                self.code.offered.append(function)

    @property
    def specialized(self) -> list[ir.Function]:
        """Analysis did not know which procedures these call."""
        return [function for (_, fitting), function in self.functions.items() if fitting.choices]

    def _called(
        self,
        called: Procedure,
        choices: tuple[Choice | None, ...],
        at: Location,
        strided: tuple[int, ...] = (),
    ) -> ir.Function:
        procedure = self._bodies[called].scope.procedure if called in self._bodies else called
        assert procedure
        choices = choices if any(choices) and not isinstance(called, DummyProcedure) else ()
        if choices and procedure.is_interface:
            message = f"this call needs the body of '{procedure.name}', to fit it to its arguments"
            raise SourceError(at, message, "compile the file that defines it first")
        fitting = Fitting(choices, strided)
        if (procedure, fitting) not in self.functions:
            self._lower_function(procedure, fitting)
        return self.functions[procedure, fitting]

    def _kernel(self, procedure: Procedure) -> None:
        builder = self._builder(procedure)
        kernel = ir.Kernel(builder.function, names.launcher_of(procedure), [])
        kernel.origin = ir.Origin(procedure.name)
        kernel.handle = names.handle_of(kernel.launcher)
        for dummy in receiving.dummies_of(procedure):
            passing = variables.passing_of(dummy)
            argument = variables.new_argument(
                self.file, dummy, passing, builder.unique(dummy.name), bool(dummy.holder)
            )
            kernel.arguments.append(argument)
            builder.function.parameters += argument.parameters
            builder.unbound[dummy] = argument
        kernel.launch_bounds = rules.launch_bounds_of(procedure)
        kernel.cluster = (
            [*rules.cluster_of(procedure), 1, 1][:3] if procedure.header.cluster_dims else []
        )
        kernel.cooperative = "grid_global" in procedure.header.cuda_attributes
        self._lower_body(builder, procedure)
        limits.check(kernel, self.file.diagnostics)
        self.code.kernels.append(kernel)

    def _builder(self, procedure: Procedure, suffix: str = "") -> ExpressionBuilder:
        module = None if procedure.is_interface else procedure.parent.module
        name = procedure.header.name
        # gfortran's own form of name, which profilers show.
        prefix = f"{module.name.replace('@', '_')}_MOD_" if module else ""
        suffix = suffix or ("" if module else "_")
        function = self.new_function(prefix + name.name + suffix, name.location)
        return ExpressionBuilder(self.file, function)

    def _lower_function(self, procedure: Procedure, fitting: Fitting) -> None:
        builder = self._builder(procedure, "_Strided" if fitting.strided else "")
        builder.choices = dispatch.within(procedure, fitting.choices, {})
        function, result = builder.function, procedure.result
        received: list[Variable] = receiving.dummies_of(procedure)
        if result and receiving.is_filled_in_place(result):
            received.append(result)
        elif result:
            function.result = self.file.layouts.storage(result)
        for dummy in received:
            first, *shape = receiving.parameter_types(self.file, dummy)
            parts = [builder.variable(dummy.name, first)]
            parts[0].volatile = dummy.has(Attribute.VOLATILE)
            for at, type in enumerate(shape):
                role = f"{('Extent', 'Stride')[at % 2]}{at // 2 + 1}" if dummy.rank else "Length"
                parts.append(builder.variable(f"{dummy.name}_{role}", type))
            if any(procedure.dummies[at] is dummy for at in fitting.strided):
                axes = range(1, dummy.rank + 1)
                parts += [builder.variable(f"{dummy.name}_Stride{axis}", INDEX) for axis in axes]
            function.parameters += parts
            builder.unbound[dummy] = parts
        self.functions[procedure, fitting] = function
        if isinstance(procedure, DummyProcedure):
            builder.stop(function.location, f"the absent argument '{procedure.name}' is called")
        else:
            if self._is_known_outside(procedure) and not any(fitting):
                function.symbol = names.symbol_of(procedure)
            function.is_external = procedure.is_interface
            if not function.is_external:
                self._lower_body(builder, procedure)
        self.code.functions.append(function)

    def _is_known_outside(self, procedure: Procedure) -> bool:
        is_public = procedure.parent.kind in (ScopeKind.FILE, ScopeKind.MODULE)
        is_separate = procedure in self._separate.defined.values()
        return is_public or is_separate or procedure.is_interface or bool(procedure.header.binding)

    def _inline(
        self, builder: Builder, procedure: Procedure, passed: dict[Variable, list[ir.Expr]]
    ) -> ir.Expr | None:
        """Translates an internal procedure at its call, where its host's variables are at hand."""
        assert isinstance(builder, ExpressionBuilder)
        size = sum(statement.size for statement in statements_in(procedure.construct))
        builder.count_copy(size, procedure.header.name.location)
        for variable in procedure.scope.variables():
            if variable.scope is procedure.scope and not variable.is_saved:
                builder.bindings.pop(variable, None)
        for dummy, parts in passed.items():
            first = builder.copy(parts[0], dummy.name)
            builder.unbound[dummy] = [first, *map(builder.stable, parts[1:])]
        block = ir.Block(ir.Target(builder.unique(procedure.name)), [])
        builder.emit(block)
        builder.inlining.append(procedure)
        call = builder.location
        try:
            with builder.into(block.body):
                self._statements(builder, procedure, lambda: ir.Jump("exit", block.target))
        finally:
            builder.inlining.pop()
        builder.mark(call)
        result = _scalar_result(builder, procedure)
        return result and builder.copy(result)

    def _lower_body(self, builder: ExpressionBuilder, procedure: Procedure) -> None:
        def leave() -> ir.Statement:
            return ir.Return(_scalar_result(builder, procedure))

        self._statements(builder, procedure, leave)
        if builder.function.result:
            builder.emit(leave())

    def _statements(
        self, builder: ExpressionBuilder, procedure: Procedure, leave: Callable[[], ir.Statement]
    ) -> None:
        body = self._bodies[procedure]
        statements = StatementLowering(builder, body.whole, leave)
        if not (builder.inlining and self.file.is_steppable):  # `next` would stop there
            builder.mark(procedure.header.name.location)
        # The dummies and the result of a separate module procedure belong to its interface.
        inherited = [*receiving.dummies_of(procedure), procedure.result]
        builder.own_scopes |= {variable.scope for variable in inherited if variable}
        builder.declare(body.scope)
        with builder.names.of_procedure(procedure, body.scope):
            statements.body(body.nodes)
            statements.label(body.end.source)
            builder.names.stop_at(body.end.location)


def _scalar_result(builder: Builder, procedure: Procedure) -> ir.Expr | None:
    value = builder.bindings.get(procedure.result) if procedure.result else None
    if isinstance(value, Array):
        return None
    return value.place if isinstance(value, Holder) else value
