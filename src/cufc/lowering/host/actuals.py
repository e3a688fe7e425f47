"""Stand-ins for actual arguments that gfortran would pass wrongly, or not at all.

Each function takes an argument that `references` has been through.
"""

from contextlib import nullcontext
from dataclasses import replace

from cufc.ir import host, runtime
from cufc.ir.host import Direction
from cufc.ir.types import HALF, Memory, Scalar
from cufc.lowering.host import long_expressions
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand, require_repeatable
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.equality import key_of
from cufc.semantics.host_queries import is_polymorphic
from cufc.semantics.symbols import Procedure, Type, Variable, same_type

_CONVERSIONS = {
    "integer": "cufc_int", "real": "cufc_real", "complex": "cufc_cmplx", "logical": "cufc_logical",
}  # fmt: skip


def fit_kind(rewrite: Rewrite, procedure: Procedure, dummy: Variable, actual: typed.Expr) -> None:
    """A VALUE dummy that ignores the kind takes any. And under -i8, the status in
    `call check(cudaFree(a))` must widen to a default integer."""
    takes_any = "k" in dummy.ignored and dummy.has(Attribute.VALUE) and not procedure.is_kernel
    origin = actual.procedure.parent.origin if isinstance(actual, typed.Call) else ""
    is_status = origin in ("runtime", "library") and actual.type == Scalar("integer", 4)
    if takes_any or (is_status and not dummy.ignored):
        convert_kind(rewrite, actual, dummy.type)
    if stands_for_devptr(actual, dummy.type):
        make_devptr(rewrite, actual)


def stands_for_devptr(value: typed.Expr, wanted: Type | None) -> bool:
    """acc_malloc gives a c_ptr by the standard, and a c_devptr under nvfortran. Both work."""
    is_address = isinstance(value, typed.Call) and "address" in value.procedure.roles
    return is_address and getattr(wanted, "name", "") == "c_devptr"


def make_devptr(rewrite: Rewrite, address: typed.Expr) -> None:
    number = f"cufc_cast({rewrite.text(address.syntax)}, 0_8)"
    rewrite.replace(address.syntax, rewrite.function(runtime.C_DEVPTR, number))


def convert_kind(rewrite: Rewrite, value: typed.Expr, wanted: Type | None) -> bool:
    """If it differs only in kind."""
    if not isinstance(wanted, Scalar) or value.type == wanted or value.category != wanted.category:
        return False
    if function := _CONVERSIONS.get(wanted.category):
        rewrite.replace(
            value.syntax, f"{function}({rewrite.text(value.syntax)}, kind={wanted.kind})"
        )
    return bool(function)


def start_sequence(rewrite: Rewrite, element: typed.Expr) -> None:
    if not rewrite.is_pure:
        start = rewrite.recast(rewrite.text(element.syntax), element.type, rank=1)
        rewrite.replace(element.syntax, start)


def can_go_unchecked(dummy: Variable) -> bool:
    """gfortran has NO_ARG_CHECK for no derived type and no characters."""
    if not isinstance(dummy.type, Scalar):
        return dummy.type is None
    return dummy.type != HALF and dummy.type.category != "character"


def why_not_packed(call: typed.Call, dummy: Variable, actual: typed.Expr) -> str:
    """What the array is, if a library would go wrong with a packed copy of it."""
    if call.procedure.parent.origin != "library" or not actual.rank:
        return ""
    if dummy.has(Attribute.TARGET):
        return "an array whose address a library keeps"
    # It would get two copies, and a transform in place has another layout.
    pairs = zip(call.procedure.dummies, call.arguments, strict=True)
    takers = [each for each, given in pairs if given and key_of(given) == key_of(actual)]
    is_recast = any(isinstance(each, Variable) and each.type != actual.type for each in takers)
    return "an array that a library changes in place" if len(takers) > 1 and is_recast else ""


def require_no_gaps(rewrite: Rewrite, array: typed.Expr, what: str) -> None:
    if not (isinstance(array, typed.Designator) and array.rank and rewrite.runs_once):
        return
    if array.whole and not _may_be_strided(array.whole):
        return
    fix_operand(rewrite, array)
    root = array.root
    role = f"{what}, here {root.variable.name},"
    may_be_absent = root.variable.has(Attribute.OPTIONAL)
    with rewrite.when(f"cufc_present({root.syntax.text})") if may_be_absent else nullcontext():
        rewrite.require_contiguous(rewrite.text(array.syntax), role)


def cast_to_dummy(
    rewrite: Rewrite, procedure: Procedure, dummy: Variable, actual: typed.Expr
) -> None:
    """IGNORE_TKR, which gfortran offers only to the dummies of an interface block."""
    if same_type(dummy.type, actual.type) and dummy.rank == actual.rank:
        return
    by_address = not (dummy.holder or dummy.is_assumed_shape or dummy.has(Attribute.VALUE))
    is_unchecked = procedure.is_interface and can_go_unchecked(dummy)
    if is_unchecked or not (by_address and isinstance(actual, typed.Designator)):
        return
    takes_any_type = dummy.has(Attribute.POLYMORPHIC) and not dummy.type
    if takes_any_type and dummy.rank in (-1, actual.rank):
        return
    if takes_any_type and is_polymorphic(actual):
        if actual.whole and not dummy.rank:
            _pass_first_element(rewrite, actual)
        return
    type = actual.type if takes_any_type else dummy.type
    if not (type and dummy.rank >= 0 and rewrite.runs_once):
        return
    fix_operand(rewrite, actual)
    text = rewrite.text(actual.syntax)
    if actual.rank:
        rewrite.require_contiguous(text, "an argument that ignores its type or rank")
    rewrite.replace(actual.syntax, rewrite.recast(text, type, dummy.rank))


def _pass_first_element(rewrite: Rewrite, array: typed.Expr) -> None:
    """A pointer of a declared type would lose the dynamic one."""
    text = rewrite.text(array.syntax)
    bounds = ", ".join(f"lbound({text}, {axis + 1}, 8)" for axis in range(array.rank))
    rewrite.replace(array.syntax, f"{text}({bounds})")


def evaluate_in(rewrite: Rewrite, memory: Memory, value: typed.Expr) -> None:
    copy = replace(rewrite.temporary(value.type, value.rank), memory=memory)
    rewrite.call(runtime.WAIT)
    long_expressions.cut(rewrite, value.syntax)
    rewrite.assign(copy.text, rewrite.right_side(value))
    rewrite.emit(host.Migrate(rewrite.location, copy))
    rewrite.replace(value.syntax, copy.text)


def gather(
    rewrite: Rewrite, procedure: Procedure, dummy: Variable, actual: typed.Expr
) -> list[host.Operation]:
    """Passes a packed copy of an array such as `points%x`, in memory that the device reaches.

    Gives what must follow the call.
    """
    location, is_copied_back = rewrite.location, dummy.intent != Intent.IN
    fix_operand(rewrite, actual, may_change=is_copied_back)
    scattered = rewrite.data(actual)
    is_for_host = not procedure.is_kernel and dummy.memory.host_reaches
    memory = dummy.memory if is_for_host else Memory.DEVICE
    packed = replace(rewrite.temporary(actual.type, actual.rank), memory=memory)
    # A launch names its stream, and waits for that. Any other callee may work in any.
    waits = [] if procedure.is_kernel else [host.RuntimeCall(location, runtime.WAIT_FOR_DEVICE, [])]
    packing = host.DataTransfer(location, packed, scattered, Direction.DEVICE_DEVICE, True)
    rewrite.emit(*waits, packing, *waits)
    rewrite.replace(actual.syntax, packed.text)
    rewrite.built.add(actual)
    if not is_copied_back:
        return [*waits]
    unpacking = host.DataTransfer(location, scattered, packed, Direction.DEVICE_DEVICE)
    return [*waits, unpacking, *(waits if is_for_host else [])]


def copy_back(rewrite: Rewrite, call: typed.Call, returns: list[host.Operation]) -> None:
    """The rest of a function's statement may read or change the array too."""
    if returns and call.procedure.result:
        fix_operand(rewrite, call)
        rewrite.emit(*returns)
    else:
        rewrite.afterwards += returns


def reveal_stride(rewrite: Rewrite, actual: typed.Designator) -> None:
    """gfortran takes any associate name for contiguous, and so would not pack it for a dummy.

    A step of 1 that it cannot fold makes it look.
    """
    name, *selections = actual.parts()
    if not (actual.rank and name.rank and _may_have_gaps(name.root.variable)):
        return
    if rewrite.is_replaced(actual.syntax):
        return
    one = rewrite.function(runtime.TRIPS, "1", "1", "1")
    match selections:
        case []:
            steps = ", ".join([f"::{one}"] * actual.rank)
            rewrite.replace(actual.syntax, f"{rewrite.text(actual.syntax)}({steps})")
        case [typed.Indexed(subscripts=subscripts)] if not typed.has_vector_subscript(actual):
            first = next(each for each in subscripts if isinstance(each, typed.Triplet))
            lower, upper, step = (
                rewrite.text(each.syntax) if each else ""
                for each in (first.lower, first.upper, first.stride)
            )
            rewrite.replace(first.syntax, f"{lower}:{upper}:({step or 1})*{one}")


def _may_have_gaps(variable: Variable) -> bool:
    selector = variable.selector if isinstance(variable, typed.AssociateName) else None
    if selector is None or not typed.is_variable(selector):
        return False
    whole = selector.whole if isinstance(selector, typed.Designator) else None
    if whole is None or not whole.rank:
        return True
    return _may_be_strided(whole)


def _may_be_strided(array: Variable) -> bool:
    return array.is_assumed_shape or array.has(Attribute.POINTER) or _may_have_gaps(array)


def refresh_afterwards(
    rewrite: Rewrite, procedure: Procedure, dummy: Variable, constant: typed.Expr
) -> None:
    """A kernel may write constant data through a device dummy, and miss the constant bank."""
    may_change = rewrite.unit.facts.may_change(procedure, procedure.dummies.index(dummy))
    if may_change and rewrite.runs_once and isinstance(constant, typed.Designator):
        address = rewrite.function(runtime.ADDRESS_OF, rewrite.data(constant.root))
        rewrite.afterwards.append(
            host.RuntimeCall(rewrite.location, runtime.REFRESH_CONSTANT, [address])
        )


def note_unmanaged(rewrite: Rewrite) -> None:
    """For an allocatable in the host's memory, which its callee takes for managed."""
    if rewrite.runs_once:
        rewrite.call(runtime.NOTE_UNMANAGED_DATA)


def migrate_afterwards(rewrite: Rewrite, variable: typed.Expr, given: Memory) -> None:
    """The statement may leave an allocatable holding memory of the kind `given`."""
    memory = typed.memory_of(variable)
    if memory in (Memory.HOST, given) or not isinstance(variable, typed.Designator):
        return
    require_repeatable(rewrite, variable)
    fix_operand(rewrite, variable, may_change=True)
    moved: host.Operation = host.Migrate(rewrite.location, rewrite.data(variable, spelled=True))
    if isinstance(variable, typed.VariableRef) and variable.variable.has(Attribute.OPTIONAL):
        moved = host.If(rewrite.location, f"cufc_present({variable.syntax.text})", [moved])
    rewrite.afterwards.append(moved)
