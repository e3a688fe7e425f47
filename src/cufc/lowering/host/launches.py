"""Calls with chevrons, kernel loops, and the stubs that stand for device procedures on the host."""

from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.device import Passing
from cufc.ir.types import Memory
from cufc.lowering import names
from cufc.lowering.device.calls import dummies_of
from cufc.lowering.device.kernel_loops import Outlined
from cufc.lowering.device.variables import passing_of
from cufc.lowering.host.queries import is_polymorphic
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_integer, fix_operand
from cufc.lowering.host.unit import Unit
from cufc.semantics import rules, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import Procedure, ScopeKind, Variable
from cufc.syntax import actions, tree

_KEPT_ATTRIBUTES = (
    Attribute.VALUE,
    Attribute.OPTIONAL,
    Attribute.ALLOCATABLE,
    Attribute.POINTER,
    Attribute.TARGET,
    Attribute.VOLATILE,
)


def lower_launch(rewrite: Rewrite, parsed: actions.Call) -> None:
    assert parsed.chevrons
    call = rewrite.checker.call(parsed.procedure, parsed.procedure, parsed.arguments)
    name = parsed.procedure.text
    if isinstance(call, typed.Unknown) and call.is_certain:
        raise call.error
    if not isinstance(call, typed.Call):
        help = "use its module, give it an interface block, or compile its file first"
        raise SourceError(
            parsed.procedure.location, f"'{name}' has no interface here that fits this launch", help
        )
    if not call.procedure.is_kernel:
        message = f"'{name}' is not a kernel, so it cannot be called with chevrons"
        raise SourceError(
            call.location, message, "give it attributes(global), or remove the chevrons"
        )
    dummies_of(call.procedure)  # refuses those that are not data
    rules.check_argument_types(call)
    call = replace(call, arguments=[*map(_as_launched, _variables(call.procedure), call.arguments)])
    configuration = _configuration(rewrite, parsed.chevrons, is_loop=False)
    opening, start = rewrite.body, len(rewrite.body)
    References(rewrite).call(call, is_launch=True)
    for argument in call.children():  # a function among them may launch a kernel of its own
        fix_operand(rewrite, argument)
    declares = rewrite.scope.kind == ScopeKind.LAUNCH
    dummies = [
        _dummy(variable, rewrite.spell(variable.type) if declares else "")
        for variable in _variables(call.procedure)
    ]
    arguments = [rewrite.data(actual) if actual else None for actual in call.arguments]
    for at, (dummy, data) in enumerate(zip(dummies, arguments, strict=True)):
        if data and dummy.passing is Passing.VALUE:  # device values were fetched
            arguments[at] = host.Data(data.text)
    kernel = rewrite.text(parsed.procedure)
    launch = host.KernelLaunch(
        rewrite.location, kernel, configuration, dummies, arguments, declares
    )
    rewrite.name_operands("", ", ".join(actual.syntax.text for actual in call.children()))
    if rewrite.built and configuration.stream:  # packed copies travel on the default stream
        waiting = host.RuntimeCall(rewrite.location, runtime.WAIT_FOR, [configuration.stream])
        opening.insert(start, waiting)
        rewrite.call(runtime.WAIT)
        rewrite.emit(launch, waiting)
    else:
        rewrite.emit(launch)


def _as_launched(dummy: Variable, actual: typed.Expr | None) -> typed.Expr | None:
    """Under -gpu=managed, a kernel trusts a plain dummy array to be managed."""
    if isinstance(actual, typed.Designator) and actual.root.variable.may_be_managed:
        if actual.memory is Memory.HOST and not dummy.has(Attribute.VALUE):
            return replace(actual, memory=Memory.MANAGED)
    return actual


def lower_loop(rewrite: Rewrite, chevrons: actions.Chevrons, outlined: Outlined) -> None:
    references = References(rewrite)
    numbers: list[str] = []
    for control in outlined.controls:
        limits = [
            limit and rewrite.checker.check(limit)
            for limit in (control.start, control.stop, control.step)
        ]
        texts = []
        for limit in limits:
            if limit:
                references.copied.clear()
                references.read(limit, may_copy=True)
                if limit.type and (limit.category != "integer" or limit.rank):
                    raise SourceError(
                        limit.location,
                        "the bounds of a kernel loop must be integers",
                        "convert them with int()",
                    )
                fix_integer(rewrite, limit)
            texts.append(rewrite.text(limit.syntax) if limit else "1")
        numbers.append(rewrite.function(runtime.TRIPS, *texts))
        for limit, text in ((limits[0], texts[0]), (limits[2], texts[2])):
            if limit and not isinstance(limit.value, int):
                numbers.append(f"cufc_int({text}, 8)")
    for inquiry in outlined.inquiries:
        text = rewrite.text(inquiry.syntax)
        is_truth = inquiry.category == "logical"
        numbers.append(
            f"cufc_cast(cufc_logical({text}, 8), 0_8)" if is_truth else f"cufc_int({text}, 8)"
        )
    arguments, guards = [], []
    for capture in outlined.captures:
        references.name(capture)
        data = rewrite.data(capture)
        arguments.append(replace(data, has_procedures=True) if is_polymorphic(capture) else data)
        guards.append(_guard(rewrite, capture))
    configuration = _configuration(rewrite, chevrons, is_loop=True)
    rewrite.emit(
        host.KernelLoop(
            rewrite.location, outlined.kernel, configuration, numbers, arguments, guards
        )
    )


def stub(procedure: Procedure, unit: Unit) -> host.Stub:
    def declared(variable: Variable) -> host.Dummy:
        type = unit.spell(variable.type, procedure.scope, variable.location)
        is_class = variable.has(Attribute.POLYMORPHIC)
        return _dummy(variable, "class" + type.removeprefix("type") if is_class else type)

    result = procedure.result
    return host.Stub(
        procedure.header.name.location,
        [declared(variable) for variable in _variables(procedure)],
        declared(result) if result else None,
        names.launcher_of(procedure) if procedure.is_kernel else "",
        has_body=not procedure.is_interface,
    )


def _variables(procedure: Procedure) -> list[Variable]:
    return [dummy for dummy in procedure.dummies if isinstance(dummy, Variable)]


def _dummy(variable: Variable, type: str) -> host.Dummy:
    attributes = [name.value for name in _KEPT_ATTRIBUTES if variable.has(name)]
    if variable.intent:  # intent(out) would make the host initialise or deallocate device data
        attributes.append("intent(in)" if variable.intent == Intent.IN else "intent(inout)")
    has_descriptor = bool(variable.holder) or variable.is_assumed_shape
    unchecked = (
        bool(set("tkr") & set(variable.ignored))
        and not has_descriptor
        and not variable.has(Attribute.VALUE)
    )
    return host.Dummy(
        variable.name,
        type,
        variable.rank,
        passing_of(variable),
        tuple(attributes),
        has_descriptor,
        unchecked,
        takes_any_memory="d" in variable.ignored,
    )


def _guard(rewrite: Rewrite, capture: typed.Designator) -> list[str]:
    """A loop may name data that is absent, in a branch that it does not take."""
    tests = []
    for part in capture.parts():
        text, holder = rewrite.text(part.syntax), typed.holder_of(part)
        if isinstance(part, typed.VariableRef) and part.variable.has(Attribute.OPTIONAL):
            tests.append(f"cufc_present({text})")
        if holder:
            test = "allocated" if holder == Attribute.ALLOCATABLE else "associated"
            tests.append(f"cufc_{test}({text})")
    return tests


def _configuration(
    rewrite: Rewrite, chevrons: actions.Chevrons, is_loop: bool
) -> host.Configuration:
    references = References(rewrite)

    def number(syntax: tree.Expr | None, what: str, may_be_dim3: bool = False) -> str:
        if syntax is None:
            return ""
        if isinstance(syntax, tree.Star):
            if not is_loop and what != "grid":
                raise SourceError(
                    syntax.location,
                    f"only a kernel loop can leave its {what} to the compiler",
                    "give a number",
                )
            return "*"
        value = rewrite.checker.check(syntax)
        references.read(value)
        is_dim3 = may_be_dim3 and getattr(value.type, "name", "") == "dim3"
        is_number = value.category == "integer" or (value.category == "real" and "size" in what)
        if value.type and (value.rank > 0 or not (is_number or is_dim3)):
            kinds = "an integer or a dim3" if may_be_dim3 else "an integer"
            raise SourceError(
                syntax.location,
                f"the {what} must be {kinds}, but '{syntax.text}' is not",
                "convert it with int()",
            )
        if what == "stream":
            fix_integer(rewrite, value)
        is_narrow = value.category == "integer" and getattr(value.type, "kind", 4) < 4
        return f"cufc_int({rewrite.text(syntax)})" if is_narrow else rewrite.text(syntax)

    def shape(extents: list[tree.Expr], what: str) -> list[str]:
        if not is_loop and len(extents) > 1:
            raise SourceError(
                extents[0].location,
                f"the {what} of a kernel must be an integer or a dim3",
                "write dim3(x, y, z)",
            )
        for extent in extents[3:]:
            if not isinstance(extent, tree.Star) and rewrite.checker.integer(extent) != 1:
                raise SourceError(
                    extent.location,
                    f"a {what} has three extents, so cufc cannot honour '{extent.text}'",
                    "remove it, or write 1 or *",
                )
        return [number(extent, what, len(extents) == 1) for extent in extents[:3]] or ["*"]

    return host.Configuration(
        shape(chevrons.grid, "grid"),
        shape(chevrons.block, "block"),
        number(chevrons.shared_bytes, "size of shared memory"),
        number(chevrons.stream, "stream"),
    )
