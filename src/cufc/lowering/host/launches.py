"""Calls with chevrons, and the stubs that stand for device procedures on the host."""

from cufc.ir import host, runtime
from cufc.ir.device import Passing
from cufc.lowering.device.receiving import dummies_of
from cufc.lowering.device.variables import passing_of
from cufc.lowering.host.absent_values import keep_absent
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_integer, fix_operand
from cufc.lowering.host.unit import Unit
from cufc.semantics import names, resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import Procedure, Variable

_KEPT_ATTRIBUTES = (
    Attribute.VALUE,
    Attribute.OPTIONAL,
    Attribute.ALLOCATABLE,
    Attribute.POINTER,
    Attribute.TARGET,
    Attribute.VOLATILE,
)


def lower_launch(rewrite: Rewrite, statement: resolved.Call) -> None:
    call, declares = statement.call, statement.declares_kernel
    assert isinstance(call, typed.Call) and statement.chevrons
    configuration = configuration_of(rewrite, statement.chevrons)
    opening, start = rewrite.body, len(rewrite.body)
    References(rewrite).call(call)
    keep_absent(rewrite, call)
    for argument in call.children():  # a function among them may launch a kernel of its own
        fix_operand(rewrite, argument)
    dummies = [
        _dummy(variable, rewrite.spell(variable.type) if declares else "", of_kernel=True)
        for variable in dummies_of(call.procedure)
    ]
    arguments = [rewrite.data(actual) if actual else None for actual in call.arguments]
    for at, (dummy, data) in enumerate(zip(dummies, arguments, strict=True)):
        if data and dummy.passing is Passing.VALUE:  # device values were fetched
            arguments[at] = host.Data(data.text)
    kernel, name = rewrite.text(statement.callee), call.procedure.name
    if not declares and statement.callee.text.lower() == name and not rewrite.scope.lookup(name):
        rewrite.unit.use_from(call.procedure.parent, name)  # an ONLY list left it out
    launch = host.KernelLaunch(
        rewrite.location, kernel, configuration, dummies, arguments, declares
    )
    rewrite.name_operands("", ", ".join(actual.syntax.text for actual in call.children()))
    if rewrite.built and configuration.stream:  # packed copies travel on the default stream
        waiting = host.RuntimeCall(rewrite.location, runtime.WAIT_FOR, [configuration.stream])
        opening.insert(start, waiting)
        rewrite.call(runtime.WAIT)
        rewrite.emit(_with_copies(rewrite, call, launch), waiting)
    else:
        rewrite.emit(_with_copies(rewrite, call, launch))
    if call.procedure.is_interface:
        rewrite.call(runtime.CHECK_LAUNCHED, statement.callee.text, host.where(rewrite.location))


def _with_copies(rewrite: Rewrite, call: typed.Call, launch: host.KernelLaunch) -> host.Operation:
    named = (each for each in call.arguments if isinstance(each, typed.Designator))
    if not any(each.root.variable.may_be_managed for each in named):
        return launch
    from cufc.lowering.host.staged_arrays import with_copies  # few files need it

    return with_copies(rewrite, call, launch)


def configuration_of(rewrite: Rewrite, chevrons: resolved.Chevrons) -> host.Configuration:
    references = References(rewrite)

    def number(value: typed.Expr) -> str:
        references.read(value, may_copy=True)
        if value is chevrons.stream:
            fix_integer(rewrite, value)
        else:  # a function in it may launch a kernel of its own
            fix_operand(rewrite, value)
        is_narrow = value.category == "integer" and getattr(value.type, "kind", 4) < 4
        text = rewrite.text(value.syntax)
        return f"cufc_int({text})" if is_narrow else text

    def shape(extents: list[typed.Expr | None]) -> list[str]:
        return [number(extent) if extent else "*" for extent in extents[:3]] or ["*"]

    return host.Configuration(
        shape(chevrons.grid),
        shape(chevrons.block),
        number(chevrons.shared_bytes) if chevrons.shared_bytes else "",
        number(chevrons.stream) if chevrons.stream else "",
    )


def stub(procedure: Procedure, unit: Unit) -> host.Stub:
    def declared(variable: Variable) -> host.Dummy:
        type = unit.spell(variable.type, procedure.scope, variable.location)
        is_class = variable.has(Attribute.POLYMORPHIC)
        type = "class" + type.removeprefix("type") if is_class else type
        if variable is procedure.result:  # gfortran refuses a module function of assumed length
            type = type.replace("character(*", "character(1")
        return _dummy(variable, type, procedure.is_kernel)

    result = procedure.result
    return host.Stub(
        procedure.header.name.location,
        [
            declared(dummy) if isinstance(dummy, Variable) else _placeholder(dummy.name)
            for dummy in procedure.dummies
        ],
        declared(result) if result else None,
        names.launcher_of(procedure) if procedure.is_kernel else "",
        has_body=not procedure.is_interface,
    )


def _placeholder(name: str) -> host.Dummy:
    """For a dummy procedure. Host code never calls a stub that has one."""
    return host.Dummy(name, "integer", 0, Passing.ADDRESS, ("intent(in)",))


def _dummy(variable: Variable, type: str, of_kernel: bool) -> host.Dummy:
    attributes = [name.value for name in _KEPT_ATTRIBUTES if variable.has(name)]
    if of_kernel and variable.has(Attribute.VALUE) and variable.has(Attribute.OPTIONAL):
        attributes.remove("value")  # gfortran can leave out a value of only some types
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
