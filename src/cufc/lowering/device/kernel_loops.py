"""Outlines the loop nest under `!$cuf kernel do` as a kernel.

What the body uses from the host becomes the kernel's arguments: host scalars by value, device
data by address, and for `grid%u(i)` the component itself, so the host object stays behind.
"""

from dataclasses import dataclass, replace

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.device import Passing
from cufc.ir.types import INDEX, Memory, Pointer
from cufc.lowering import names
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, limits, nests, variables
from cufc.lowering.device.array_intrinsics import identity
from cufc.lowering.device.arrays import Array, Binding, Holder
from cufc.lowering.device.builder import File
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.lowering.device.lost_values import warn_of_lost_values
from cufc.lowering.device.procedures import DeviceLowering
from cufc.lowering.device.reductions import (
    Key,
    Scalars,
    classify_scalars,
    key_of,
    path_of,
)
from cufc.lowering.device.statements import Enclosing, StatementLowering, concurrent_index
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import Checker, bounds_of
from cufc.semantics.symbols import DerivedType, Scope, ScopeKind, Variable
from cufc.syntax import actions, tree
from cufc.syntax.structure import Construct

_HOST_INQUIRIES = ("present", "allocated", "associated", "size", "lbound", "ubound", "len")


@dataclass
class Outlined:
    """The kernel's arguments are those for `controls`, then one for each of `captures`.

    A loop control gives its count, then its start and its step unless they are constant.
    Between the two come the answers to `inquiries`, which only the host can give.
    """

    kernel: ir.Kernel
    controls: list[tree.LoopControl]
    captures: list[typed.Designator]
    inquiries: list[typed.Expr]


def outline(
    device: DeviceLowering,
    scope: Scope,
    directive: actions.KernelDirective,
    nest: Construct,
    tag: str,
) -> Outlined:
    """`tag` tells this loop from every other in the program."""
    checker, location = Checker(scope), nest.header.location
    found = nests.find_nest(checker, directive, nest)
    loops, controls, mask = found.loops, found.controls, found.mask
    owner = "_".join(
        filter(None, (scope.module.name.replace("@", "_") if scope.module else "", scope.unit.name))
    )
    function = device.new_function(f"{owner}_Loop{location.line}", location)
    kernel = ir.Kernel(function, names.generated("loop", function.name, tag), [])
    inner = Scope(ScopeKind.KERNEL_LOOP, "", scope, scope.procedure)
    headers = {
        c.variable.name: loop.header
        for loop in loops
        for c in actions.parse_do(loop.header).controls
    }
    indices = [
        concurrent_index(checker, inner, c.variable, headers[c.variable.name]) for c in controls
    ]
    declared = directive.reductions + actions.parse_do(nest.header).reductions
    scalars = classify_scalars(Checker(inner, on_device=True), found.body, declared)
    nests.check_repeatable(Checker(inner, on_device=True), found)
    warn_of_lost_values(scope, nest, scalars, device.file.diagnostics)
    builder = _LoopBuilder(device.file, kernel, scalars, inner)
    loop = ir.ParallelLoop(ir.Target(builder.unique("iteration")), [], [], [], [], [])
    with builder.into(loop.body):
        for control, index in zip(controls, indices, strict=True):
            builder.add_loop(
                loop, index, [checker.integer(e) if e else 1 for e in (control.start, control.step)]
            )
    loop.reductions = [
        builder.add_reduction(key, *each) for key, each in scalars.reductions.items()
    ]
    statements = StatementLowering(builder, device.declarer, inner, found.body)
    statements.know_label(loops[-1].end)
    for construct in loops:
        statements.enclosing.append(
            Enclosing(construct.header.name, loop.target, construct is loops[-1], True)
        )
    with builder.into([]) as body:
        statements.body(found.between)
        with builder.when(builder.condition(Checker(inner, True).check(mask)) if mask else a.TRUE):
            statements.body(loops[-1].body)
            statements.label(loops[-1].end)
    loop.body += builder.prologue + body
    partials = [reduction.partial for reduction in loop.reductions]
    loop.private = [v for v in function.locals if v not in partials and v.initial is None]
    function.locals = [v for v in function.locals if v not in loop.private]
    function.body.append(loop)
    function.parameters = [
        parameter for argument in kernel.arguments for parameter in argument.parameters
    ]
    shape = [*directive.chevrons.grid, *directive.chevrons.block]
    if len(loop.counts) == 1 and len(shape) == 2 and not loop.reductions:
        kernel.is_serial = all(
            not isinstance(extent, tree.Star) and checker.integer(extent) == 1 for extent in shape
        )
    limits.check(kernel, device.file.diagnostics)
    device.code.kernels.append(kernel)
    return Outlined(kernel, controls, builder.captures, builder.inquiries)


class _LoopBuilder(ExpressionBuilder):
    def __init__(self, file: File, kernel: ir.Kernel, scalars: Scalars, scope: Scope) -> None:
        super().__init__(file, kernel.function)
        self.own_scopes.add(scope)
        self.captures: list[typed.Designator] = []
        self.inquiries: list[typed.Expr] = []
        self.prologue: list[ir.Statement] = []  # starts each iteration
        self._kernel = kernel
        self._scalars = scalars
        self._without_host_text: set[typed.Expr] = set()  # or each part would be searched anew
        self._captured: dict[Key, Binding] = {}

    def add_loop(self, loop: ir.ParallelLoop, index: Variable, constants: list[int | None]) -> None:
        counter = self.variable(f"{index.name}_Counter", INDEX)
        loop.counters.append(counter)
        loop.counts.append(self._number(f"{index.name}_Count"))
        start, step = (
            self._number(f"{index.name}_{name}") if value is None else a.index(value)
            for name, value in zip(("Start", "Step"), constants, strict=True)
        )
        wide = self.copy(a.add(a.multiply(counter, step), start), index.name)
        wide.read_only = True
        loop.indices.append(ir.LoopIndex(index.name, start, step))
        self.bindings[index] = ir.Convert(wide, self.file.layouts.element(index))

    def add_reduction(self, key: Key, operator: str, place: typed.Designator) -> ir.Reduction:
        type = self.type(place)
        name = path_of(place.syntax)[-1]
        partial = self.local(name, type)
        self.assign(partial, identity(operator, type))
        result = self.variable(f"{name}_Result", Pointer(type))
        result.aliased = True
        passing = Passing.ADDRESS if place.memory.device_reaches else Passing.RESULT
        self._kernel.arguments.append(ir.Argument(result.name, passing, result))
        self.captures.append(place)
        self._captured[key] = partial
        return ir.Reduction(operator, partial, result)

    def binding(self, expr: typed.Expr) -> Binding:
        is_inquiry = isinstance(expr, typed.IntrinsicCall) and self._is_host_inquiry(expr)
        if not (is_inquiry or self._compares_host_text(expr)):
            return super().binding(expr)
        self.inquiries.append(expr)
        name = expr.signature.name if isinstance(expr, typed.IntrinsicCall) else "comparison"
        return a.convert(self._number(f"{name}_Answer"), self.type(expr))

    def _compares_host_text(self, expr: typed.Expr) -> bool:
        """Such as `side == 'left'`, for a string whose length only the host knows."""
        if not (isinstance(expr, typed.Operation) and expr.category == "logical") or expr.rank:
            return False
        if expr in self._without_host_text:
            return False
        texts = (node for node in expr.walk() if node.category == "character")
        if all(getattr(text.type, "length", None) is not None for text in texts):
            self._without_host_text = set(expr.walk())
            return False
        for node in expr.walk():
            if isinstance(node, typed.Call | typed.Unknown):
                return False
            if isinstance(node, typed.VariableRef):
                variable = node.variable
                is_own = variable.scope in self.own_scopes or variable.name in self._scalars.changed
                may_be_absent = variable.has(Attribute.OPTIONAL) or variable.holder
                if is_own or may_be_absent or variable.memory is not Memory.HOST:
                    return False
        return True

    def _is_host_inquiry(self, call: typed.IntrinsicCall) -> bool:
        """Whether the kernel gets too little of the subject to answer."""
        name = call.signature.name
        if name not in _HOST_INQUIRIES or call.rank or call.value is not None:
            return False
        subject, *others = call.children()
        if not isinstance(subject, typed.Designator) or any(o.value is None for o in others):
            return False
        if any(scope in self.own_scopes for scope in subject.root.variable.scope.enclosing()):
            return False
        if (
            any(map(self._varies, subject.parts()))
            or path_of(subject.syntax) in self._scalars.repointed
        ):
            return False
        is_reduced = key_of(subject.syntax) in self._scalars.reductions
        return name == "present" or subject.memory is Memory.HOST or is_reduced

    def root(self, parts: list[typed.Designator]) -> tuple[Binding, int]:
        variable = parts[0].root.variable
        is_modules = variable.scope.is_module
        if variable in self.bindings and not is_modules:
            return self.bindings[variable], 1
        if key_of(parts[-1].syntax) in self._scalars.reductions:
            return self._captured[key_of(parts[-1].syntax)], len(parts)
        is_module_data = is_modules and variable.memory.device_reaches
        is_module_data &= (variable.name,) not in self._scalars.repointed
        if variable.has(Attribute.PARAMETER) or variable.scope in self.own_scopes or is_module_data:
            return super().root(parts)
        count = self._captured_parts(parts)
        key = (*key_of(parts[count - 1].syntax), *[getattr(parts[count - 1].whole, "name", "")])
        if key not in self._captured:
            with self.into(self.prologue):
                self._captured[key] = self._capture(parts[count - 1])
        return self._captured[key], count

    def _number(self, name: str) -> ir.Variable:
        value = self.variable(name, INDEX)
        self._kernel.arguments.insert(
            self._kernel.numbers, ir.Argument(value.name, Passing.COPY, value)
        )
        self._kernel.numbers += 1
        return value

    def _captured_parts(self, parts: list[typed.Designator]) -> int:
        """How much of a designator the host evaluates before the launch."""
        fixed = next((at for at, part in enumerate(parts) if self._varies(part)), len(parts))
        for count, part in enumerate(parts[:fixed], 1):
            if part.memory is not Memory.HOST:
                return count
        if self._is_private_object(parts[0].root.variable):
            return 1
        for count in reversed(range(1, fixed + 1)):
            if parts[count - 1].rank == 0 and not any(
                typed.holder_of(part) for part in parts[count:]
            ):
                return count
        if parts[0].root.variable.may_be_managed:
            parts[0].memory = Memory.MANAGED
            return 1
        array = next(part for part in parts if part.rank or typed.holder_of(part))
        if parts[-1].memory is not Memory.HOST:
            message = (
                f"a kernel loop cannot choose among the elements of '{array.syntax.text}', "
                "which is in host memory"
            )
            raise SourceError(
                array.location,
                message,
                "make that array managed, or choose the element before the loop",
            )
        raise SourceError(
            array.location,
            f"a kernel loop cannot use the array '{array.syntax.text}', which is in host memory",
            "give it the device or managed attribute",
        )

    def _is_private_object(self, variable: Variable) -> bool:
        """Whether the loop changes a host scalar, so that all uses of its parts need one copy."""
        type = variable.type
        if (
            variable.rank
            or variable.has(Attribute.POLYMORPHIC)
            or variable.name not in self._scalars.changed
        ):
            return False
        is_reduced = any(key[0] == variable.name for key in self._scalars.reductions)
        has_holders = isinstance(type, DerivedType) and any(
            c.holder for c in type.nested_components()
        )
        return not (is_reduced or has_holders)

    def _varies(self, part: typed.Designator) -> bool:
        if isinstance(part, typed.Substring) or (isinstance(part, typed.Indexed) and part.rank):
            return True
        for subscript in part.subscripts if isinstance(part, typed.Indexed) else []:
            for node in subscript.walk():
                if isinstance(node, typed.Call | typed.Unknown):
                    return True
                if isinstance(node, typed.Designator):
                    variable = node.root.variable
                    is_inside = (
                        variable.scope in self.own_scopes
                        or variable.scope.kind == ScopeKind.IMPLIED_DO
                    )
                    if (
                        is_inside
                        or variable.name in self._scalars.changed
                        or not node.memory.host_reaches
                    ):
                        return True
        return False

    def _capture(self, part: typed.Designator) -> Binding:
        whole, root = part.whole, part.root.variable
        name = self.unique("_".join(word for word in key_of(part.syntax) if word.isidentifier()))
        # Described as its own variable, which the kernel neither reassociates nor reallocates.
        seen = Variable(name, root.scope, part.location, part.type, part.memory, rank=part.rank)
        if whole and whole.rank and whole.has(Attribute.POLYMORPHIC):
            message = f"a kernel loop cannot use the polymorphic array '{part.syntax.text}'"
            raise SourceError(part.location, message, "put the loop within SELECT TYPE")
        if whole:
            seen = replace(
                whole,
                name=name,
                intent=Intent.UNSPECIFIED,
                attributes=whole.attributes - {Attribute.POLYMORPHIC},
            )
        if part.memory is Memory.HOST and path_of(part.syntax) in self._scalars.repointed:
            message = f"a kernel loop cannot change the host pointer '{part.syntax.text}'"
            raise SourceError(part.location, message, "give it the device attribute")
        if part.memory is Memory.HOST:
            passing = Passing.COPY
            is_element = any(isinstance(prefix, typed.Indexed) for prefix in part.parts())
            if is_element and path_of(part.syntax) in self._scalars.stored:
                message = (
                    f"a kernel loop cannot change '{part.syntax.text}', which is in host memory"
                )
                raise SourceError(part.location, message, "give it the device or managed attribute")
        else:
            passing = Passing.ARRAY if part.rank and not bounds_of(seen) else Passing.ADDRESS
        argument = variables.new_argument(self.file, seen, passing, name, lowers=True)
        argument.value.aliased |= len(part.parts()) > 1 and not seen.has(Attribute.ALLOCATABLE)
        self._kernel.arguments.append(argument)
        self.captures.append(part)
        if passing is Passing.COPY:
            argument.value.name = self.unique(f"{name}_Host")
            private = self.local(name, argument.value.type)
            private.name = name
            self.assign(private, argument.value)
            return private
        found = variables.bind_argument(self, seen, argument)
        if path_of(part.syntax) in self._scalars.repointed and not isinstance(found, Holder):
            held = arrays.descriptor_of(found) if isinstance(found, Array) else a.address_of(found)
            return Holder(self.copy(held, name), is_pointer=True)  # each iteration has its own
        if isinstance(found, Array) and seen.is_assumed_size:
            assert found.base
            last = replace(found.dimensions[-1], extent=None)
            return arrays.in_memory(found.base, [*found.dimensions[:-1], last], True)
        return found
