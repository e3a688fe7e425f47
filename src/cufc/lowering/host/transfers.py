"""Gives a variable a value in host code, where either side involves CUDA data."""

from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.host import Direction, Holder
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host import copiers, lifetimes, long_expressions, storage
from cufc.lowering.host.lifetimes import all_of, shaped_like
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.host_queries import (
    holds_cuda_data,
    is_gathered,
    is_polymorphic,
    lies_in_polymorphic_array,
    may_call,
)
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import DerivedType, Type, same_type

_CONVERSIONS = {
    "integer": "cufc_int({}, {})",
    "real": "cufc_real({}, {})",
    "complex": "cufc_cmplx({}, kind={})",
    "logical": "cufc_logical({}, {})",
}


def assign(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    """Intrinsic assignment. `references` has been through the left side only."""
    references = References(rewrite)
    both_on_host = typed.memory_of(left).host_reaches and typed.memory_of(right).host_reaches
    if not typed.memory_of(left).host_reaches:
        _to_device(rewrite, references, left, right)
    elif not both_on_host and getattr(right.type, "owns_memory", False):
        references.operand(right)
        _fetch_objects(rewrite, left, right)
    elif not both_on_host and _takes_bytes_of(rewrite, left, right) and not is_gathered(right):
        references.operand(right)
        _transfer(
            rewrite,
            left,
            _as_declared(rewrite, right),
            typed.holder_of(left) == Attribute.ALLOCATABLE,
        )
    else:
        _read_value(references, right)
        _on_host(rewrite, left, right)


def _read_value(references: References, value: typed.Expr) -> None:
    is_variable = isinstance(value, typed.Designator) and value.memory.host_reaches
    if is_variable and not references.rewrite.stands_in_for(value):
        references.operand(value)
    else:
        references.read(value, may_copy=True)


def initialize_from(rewrite: Rewrite, new: typed.Expr, source: typed.Expr) -> None:
    """SOURCE= for an object that has just been allocated."""
    data, value = rewrite.data(new), rewrite.data(source)
    is_flat = isinstance(new.type, DerivedType) and not new.type.owns_memory
    if not (data.memory.host_reaches and value.memory.host_reaches):
        _transfer(rewrite, new, _converted(rewrite, source, new), reallocates=False)
        return
    if is_flat and data.memory.device_reaches:  # its type may have a defined assignment
        _transfer(rewrite, new, value, reallocates=False)
        rewrite.call(runtime.WAIT)
        return
    if data.memory is not Memory.HOST:
        lifetimes.initialize(rewrite, data, new.type)
    if data.memory.device_reaches or value.memory.device_reaches:
        rewrite.call(runtime.WAIT)
    type = new.type
    if (
        isinstance(type, DerivedType)
        and type.owns_cuda_data
        and not copiers.leave_to_gfortran(rewrite, new)
    ):
        clone = copiers.routine(rewrite, "clone", type)
        rewrite.emit(host.Call(rewrite.location, f"{clone}({value.text}, {data.text})"))
    else:
        rewrite.assign(all_of(data), value.text)


def evaluated(rewrite: Rewrite, expr: typed.Expr) -> typed.Expr:
    """Makes an expression that is needed twice a variable."""
    if (
        expr.rank < 0
        or expr.type is None
        or expr.value is not None
        or not typed.memory_of(expr).host_reaches
    ):
        return expr
    if (
        isinstance(expr.type, Scalar)
        and expr.type.category == "character"
        and expr.type.length is None
    ):
        return expr
    copy = rewrite.temporary_variable(expr.type, expr.rank)
    _on_host(rewrite, copy, expr)
    return copy


def _takes_bytes_of(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> bool:
    if not isinstance(left, typed.Designator) or _is_gathered_on_host(rewrite, left):
        return False
    is_plain = not (is_polymorphic(left) or lies_in_polymorphic_array(left))
    return is_plain and _is_same(left.type, right.type)


def _is_gathered_on_host(rewrite: Rewrite, array: typed.Designator) -> bool:
    """gfortran 16 describes `a%x` by the span of `a`, which it may never have set."""
    owns_memory = isinstance(array.type, DerivedType) and array.type.owns_memory
    in_parts = rewrite.is_scattered(array) and array.memory is Memory.HOST and not owns_memory
    return in_parts or typed.has_vector_subscript(array)


def _is_same(a: Type | None, b: Type | None) -> bool:
    is_text = isinstance(a, Scalar) and a.category == "character"
    return a == b and getattr(a, "length", 1) is not None if is_text else same_type(a, b)


def _to_device(
    rewrite: Rewrite, references: References, left: typed.Expr, right: typed.Expr
) -> None:
    on_device = not typed.memory_of(right).host_reaches
    if on_device and _is_same(left.type, right.type) and not is_gathered(right):
        references.operand(right)
        source = _as_declared(rewrite, right)
    else:
        _read_value(references, right)
        if left.rank > 0 and right.rank < 0 and _is_transformation(right):
            right = replace(right, rank=left.rank)
        source = _converted(rewrite, right, left)
        source = replace(source, memory=Memory.HOST) if on_device else source
    _transfer(rewrite, left, source, typed.holder_of(left) == Attribute.ALLOCATABLE)


def _is_transformation(expr: typed.Expr) -> bool:
    """An intrinsic whose result is an array, though cufc does not know of what rank."""
    callee = getattr(expr.syntax, "base", None)
    is_intrinsic = not (isinstance(expr, typed.Unknown) and expr.is_call)
    return is_intrinsic and getattr(callee, "name", "") in ("pack", "unpack", "reshape")


def _as_declared(rewrite: Rewrite, value: typed.Expr) -> host.Data:
    """The runtime takes of a polymorphic scalar only the part that is of its declared type."""
    data = rewrite.data(value)
    if isinstance(value, typed.Designator) and is_polymorphic(value) and value.rank == 0:
        return replace(data, text=rewrite.recast(data.text, value.type), holder=None)
    return data


def _converted(rewrite: Rewrite, value: typed.Expr, left: typed.Expr) -> host.Data:
    data, type = _as_declared(rewrite, value), left.type
    is_same = _is_same(type, value.type) or not isinstance(type, Scalar)
    # gfortran may give an empty expression a null address, and then describes no shape.
    is_stored = isinstance(value, typed.Designator | typed.Call) and value.value is None
    is_stored &= not (isinstance(value, typed.Designator) and _is_gathered_on_host(rewrite, value))
    is_stored &= not lies_in_polymorphic_array(value)
    is_shallow = isinstance(type, DerivedType) and type.owns_memory
    if is_shallow and lies_in_polymorphic_array(value):
        message = f"cufc cannot copy the polymorphic array '{value.syntax.text}' to the device"
        raise SourceError(value.location, message, "assign it within SELECT TYPE, or by element")
    # gfortran describes a character constant with the wrong length.
    is_plain_scalar = value.rank <= 0 and not isinstance(value.value, str)
    if is_same and (is_stored or is_shallow or is_plain_scalar or type is None):
        return data
    wait_for_managed(rewrite, value)
    if isinstance(type, Scalar) and type.category in _CONVERSIONS and value.rank <= 0:
        text = _CONVERSIONS[type.category].format(data.text, type.kind)
        return replace(data, text=text, memory=Memory.HOST, spacing=host.Spacing.ELEMENTS)
    copy = rewrite.temporary_like(left, max(value.rank, 0))
    if lies_in_polymorphic_array(value):  # or gfortran 12 gives the copy the dynamic type's stride
        rewrite.emit(host.HostAllocation(rewrite.location, shaped_like(copy.text, data)))
        rewrite.assign(all_of(copy), data.text)
    elif isinstance(value, typed.Designator):
        rewrite.assign(copy.text, data.text)
    else:
        long_expressions.cut(rewrite, value.syntax)
        rewrite.assign(copy.text, rewrite.right_side(value))
    return copy


def _fetch_objects(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    """Their components stay on the device. A temporary borrows them, and is then emptied."""
    type, location = right.type, rewrite.location
    assert isinstance(type, DerivedType)
    owned = (each for each in type.nested_components() if each.has(Attribute.ALLOCATABLE))
    if not (copiers.is_pure(type) and all(each.memory.device_reaches for each in owned)):
        raise _cannot_fetch(left, type)
    borrower = rewrite.temporary_variable(type, right.rank)
    data, empty = rewrite.data(borrower, spelled=True), rewrite.temporary(type, 0)
    rewrite.emit(
        host.DataTransfer(
            location, data, rewrite.data(right), Direction.DEVICE_HOST, right.rank > 0
        )
    )
    _on_host(rewrite, left, borrower)
    with rewrite.for_each_element(data) as subscripts:
        rewrite.call(runtime.COPY_BYTES, host.Data(data.text + subscripts), empty)


def _cannot_fetch(left: typed.Expr, type: DerivedType) -> SourceError:
    message = (
        f"cufc cannot copy type '{type.name}' from the device here, "
        "because it has allocatable components"
    )
    help = "give them the device attribute and use an assignment, or copy the others one by one"
    return SourceError(left.location, message, help)


def _transfer(rewrite: Rewrite, left: typed.Expr, source: host.Data, reallocates: bool) -> None:
    if (
        isinstance(left.type, DerivedType)
        and left.type.owns_memory
        and typed.memory_of(left).host_reaches
    ):
        raise _cannot_fetch(left, left.type)
    reallocates &= source.rank != 0 or left.rank == 0
    destination = rewrite.data(left, spelled=reallocates)
    source = replace(source, has_procedures=destination.has_procedures)
    direction = host.direction_of(source.memory, destination.memory)
    rewrite.emit(host.DataTransfer(rewrite.location, destination, source, direction, reallocates))


def _on_host(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    """gfortran does the work, but must leave CUDA data in the memory of its attribute."""
    wait_for_managed(rewrite, left, right)
    long_expressions.cut(rewrite, right.syntax)
    data, value = rewrite.data(left), rewrite.data(right)
    is_ours = data.memory is not Memory.HOST and data.holder is Holder.ALLOCATABLE
    is_fixed = isinstance(left, typed.VariableRef) and storage.is_made_allocatable(left.variable)
    if is_polymorphic(left) and data.holder is Holder.ALLOCATABLE and left.rank == right.rank:
        _polymorphic(rewrite, left, right)
        if is_ours:
            lifetimes.migrate(rewrite, left)
    elif _needs_deep_copy(left, right) and not copiers.leave_to_gfortran(rewrite, left):
        _deep_copy(rewrite, left, right)
    elif is_fixed or (is_ours and _keeps_shape(left, right)):
        rewrite.assign(all_of(data), value.text)
    else:
        is_computed = isinstance(right, typed.IntrinsicCall)
        rewrite.assign(data.text, rewrite.right_side(right) if is_computed else value.text)
        if is_ours:
            lifetimes.migrate(rewrite, left)


def wait_for_managed(rewrite: Rewrite, *operands: typed.Expr) -> None:
    """An assignment of managed arrays waits for earlier kernels, as a transfer would."""
    nodes = tuple(node for operand in operands for node in operand.walk())
    memories = {typed.memory_of(node) for node in _outermost(nodes) if node.rank}
    if memories & {Memory.MANAGED, Memory.UNIFIED}:
        rewrite.call(runtime.WAIT)


def _outermost(nodes: tuple[typed.Expr, ...]) -> list[typed.Expr]:
    """Leaves out the `m` of `m(i)`, and arrays that are only asked about."""
    inner = {node.base for node in nodes if isinstance(node, typed.Selection)}
    asked = {
        node.children()[0]
        for node in nodes
        if isinstance(node, typed.IntrinsicCall)
        and node.signature.form == Form.INQUIRY
        and node.arguments
    }
    return [node for node in nodes if node not in inner and node not in asked]


def _keeps_shape(left: typed.Expr, right: typed.Expr) -> bool:
    if right.rank == 0:
        return left.rank > 0
    is_elemental = isinstance(right, typed.IntrinsicCall) and right.signature.form == Form.ELEMENTAL
    if is_elemental or isinstance(right, typed.Operation):
        return True in [child.rank > 0 and _keeps_shape(left, child) for child in right.children()]
    return right.syntax.text.lower() == left.syntax.text.lower() and not may_call(left)


def _may_overlap(left: typed.Expr, right: typed.Expr) -> bool:
    if not (isinstance(left, typed.Designator) and isinstance(right, typed.Designator)):
        return True
    parts = (*left.parts(), *right.parts())
    has_alias = any(
        part.whole and part.whole.has(Attribute.POINTER, Attribute.ASSOCIATE, Attribute.TARGET)
        for part in parts
    )
    variables = [node.variable for node in right.walk() if isinstance(node, typed.VariableRef)]
    return has_alias or left.root.variable in variables


def _needs_deep_copy(left: typed.Expr, right: typed.Expr) -> bool:
    """gfortran moves the components of a function's scalar result, and copies all others."""
    if not (isinstance(left.type, DerivedType) and left.type.owns_cuda_data):
        return False
    is_moved = (
        not (left.rank or is_polymorphic(right) or typed.holder_of(left) == Attribute.ALLOCATABLE)
        and isinstance(right, typed.Call)
        and not (right.procedure.result and right.procedure.result.holder)
        and copiers.is_pure(left.type)
    )
    return not (is_moved or is_polymorphic(left)) and (right.type is None or holds_cuda_data(right))


def _deep_copy(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    assert isinstance(left.type, DerivedType)
    data, value = rewrite.data(left, spelled=True), rewrite.data(right)
    rank = left.rank if right.rank < 0 else right.rank  # or else gfortran reports it
    value = replace(value, rank=rank)
    if left.rank and right.rank == 0 and right.type and isinstance(right, typed.Call):
        value = rewrite.data(evaluated(rewrite, right))  # gfortran 12 cannot ASSOCIATE with it
    elif left.rank and _may_overlap(left, right):
        copy = rewrite.temporary(left.type, rank)
        clone = copiers.routine(rewrite, "clone", left.type)
        mold = replace(value, text="cufc_value")
        with rewrite.inside(rewrite.body):
            rewrite.associate(mold.text, value.text)
            if rank:
                allocation = host.HostAllocation(rewrite.location, shaped_like(copy.text, mold))
                lifetimes.allocate_on_host(rewrite, allocation, left.type)
            rewrite.emit(host.Call(rewrite.location, f"{clone}({mold.text}, {copy.text})"))
        value = copy
    if data.holder is Holder.ALLOCATABLE and rank == left.rank:
        _reallocate(rewrite, data, left.type, value)
    routine = copiers.routine(rewrite, "assign", left.type)
    rewrite.emit(host.Call(rewrite.location, f"{routine}({data.text}, {value.text})"))


def _reallocate(rewrite: Rewrite, data: host.Data, type: Type, mold: host.Data) -> None:
    location, is_native = rewrite.location, data.memory is Memory.HOST
    if data.rank:
        differs = f"cufc_any(cufc_shape({data.text}, 8) /= cufc_shape({mold.text}, 8))"
        with rewrite.when(data.presence, differs):
            if is_native:
                rewrite.emit(host.HostAllocation(location, data.text, deallocates=True))
            else:
                rewrite.emit(lifetimes.deallocation(rewrite, data, type))
    with rewrite.when(f".not. {data.presence}"):
        if is_native:
            allocation = host.HostAllocation(location, shaped_like(data.text, mold))
            lifetimes.allocate_on_host(rewrite, allocation, type)
        else:
            rewrite.emit(host.Allocate(location, data, [], mold if data.rank else None))
            lifetimes.initialize(rewrite, data, type)


def _polymorphic(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    """gfortran 12's own assignment would leak the left side's components."""
    copiers.require_polymorphic_copy(rewrite, right.type, right.location)
    name = rewrite.unit.new_name("copy")
    type = "class" + (rewrite.spell(left.type).removeprefix("type") if left.type else "(*)")
    rewrite.block.declarations.append(f"{type}, allocatable :: {name}{deferred_shape(left.rank)}")
    rewrite.emit(
        host.HostAllocation(rewrite.location, name, {"source": rewrite.text(right.syntax)})
    )
    rewrite.call(runtime.MOVE_ALLOC, host.Data(name, rank=left.rank), rewrite.data(left))
