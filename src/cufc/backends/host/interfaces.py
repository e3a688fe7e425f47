"""Interface blocks and dummies: of kernels, and of runtime routines that take any type."""

from cufc.backends.host.spelling import deferred_shape
from cufc.ir import host
from cufc.ir.runtime import WATCH_ALLOCATABLE, WATCH_OBJECTS, Routine, Takes

_BESIDE_HOLDERS = {
    Takes.INTEGER: "integer(8), value",
    Takes.VALUE: "type(cufc_descriptor), intent(in)",
    Takes.TEXT: "character, dimension(*), intent(in)",
}


def of_holder(
    routine: Routine, data: host.Data, other: str = "", intent: str = "inout"
) -> list[str]:
    """For a subroutine that gets a variable's own descriptor. `other` declares its second dummy."""
    dummies = [_holder("variable", data, intent), *([other] if other else [])]
    return _interface("pure subroutine", routine.name, _names(routine), dummies)


def of_call(call: host.RuntimeCall) -> list[str]:
    """Nothing, if the runtime's module declares the routine. It changes only the first argument."""
    routine = call.routine
    if not routine.is_declared_at_call:
        return []
    dummies = [
        _holder(each.name, argument, "in" if at else "inout")
        if isinstance(argument, host.Data)
        else f"{_BESIDE_HOLDERS[each.takes]} :: {each.name}"
        for at, (each, argument) in enumerate(zip(routine.parameters, call.arguments, strict=True))
    ]
    if routine in (WATCH_ALLOCATABLE, WATCH_OBJECTS):  # so it is up to date at every later call
        dummies[0] = dummies[0].replace(" :: ", ", target :: ")
    kind = "integer(4) function" if routine.is_function else "pure subroutine"
    return _interface(kind, routine.name, _names(routine), dummies)


def of_kernel(name: str, dummies: list[host.Dummy], keep_value: bool) -> list[str]:
    lines = [line for dummy in dummies for line in of_dummy(dummy, keep_value)]
    return _interface("subroutine", name, [dummy.name for dummy in dummies], lines)


def of_loop(launcher: str, is_pure: bool) -> list[str]:
    if not is_pure:
        return [f"external :: {launcher}"]
    dummies = [
        "integer(8), intent(in) :: numbers(*)",
        "type(cufc_descriptor), intent(inout) :: captured(*)",
    ]
    return _interface("pure subroutine", launcher, ["numbers", "captured"], dummies)


def of_dummy(dummy: host.Dummy, keep_value: bool) -> list[str]:
    """Explicit bounds are erased: the kernel evaluates them, perhaps from device data."""
    if dummy.has_descriptor or not dummy.rank:
        shape = deferred_shape(dummy.rank)
    else:
        shape = f"({'1,' * (dummy.rank - 1)}*)"
    attributes = [name for name in dummy.attributes if keep_value or name != "value"]
    unchecked = [f"!GCC$ attributes no_arg_check :: {dummy.name}"] if dummy.unchecked else []
    return [f"{', '.join([dummy.type, *attributes])} :: {dummy.name}{shape}", *unchecked]


def of_result(result: host.Dummy) -> list[str]:
    lines = [f"{result.type} :: {result.name}"] if result.type else []
    if "pointer" in result.attributes:
        lines.append(f"pointer :: {result.name}{deferred_shape(result.rank)}")
    elif result.rank:
        lines.append(f"dimension :: {result.name}({','.join('1' * result.rank)})")
    return lines


def _names(routine: Routine) -> list[str]:
    return [parameter.name for parameter in routine.parameters]


def _holder(name: str, data: host.Data, intent: str) -> str:
    if not data.holder:
        return f"{data.type}, intent({intent}) :: {name}{'(*)' if data.rank else ''}"
    return f"{data.type}, {data.holder}, intent({intent}) :: {name}{deferred_shape(data.rank)}"


def _interface(kind: str, name: str, dummies: list[str], declarations: list[str]) -> list[str]:
    return [
        "interface",
        f"  {kind} {name}({', '.join(dummies)})",
        "    import",
        *(f"    {line}" for line in declarations),
        f"  end {kind.split()[-1]}",
        "end interface",
    ]
