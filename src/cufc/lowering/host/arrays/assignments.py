"""Assignment to a device array, by a kernel. The right side counts as complete beforehand."""

from collections.abc import Sequence
from dataclasses import replace

from cufc.analysis import aliasing, array_syntax
from cufc.ir import host, runtime
from cufc.ir.types import LOGICAL, Memory
from cufc.lowering.host.arrays import kernels, products
from cufc.lowering.host.arrays.kernels import ArrayKernel, data_of
from cufc.lowering.host.arrays.operands import Operands, Reader, Shaped, Use, is_packed_first
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.equality import key_of
from cufc.semantics.host_queries import may_call
from cufc.semantics.symbols import same_type


def is_for_device(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> bool:
    """Plain transfers and fills are the runtime's."""
    if not (array_syntax.can_assign(left, right) and kernels.can_launch(rewrite)):
        return False
    assert isinstance(left, typed.Designator)
    if typed.has_vector_subscript(left):
        return not left.memory.host_reaches and can_store_in(rewrite, left)
    if isinstance(right, typed.Designator) and not typed.has_vector_subscript(right):
        return array_syntax.is_device_array(right) and not same_type(left.type, right.type)
    is_array = right.rank > 0 and not array_syntax.is_total(right)
    return is_array and (
        bool(array_syntax.device_work(right)) or _is_managed_product(rewrite, left, right)
    )


def _is_managed_product(rewrite: Rewrite, left: typed.Designator, right: typed.Expr) -> bool:
    update = products.update_of(rewrite, left, right)
    factors = products.factors_of(update.call) if update else []
    return any(array_syntax.is_mappable(factor.array) for factor in factors)


def can_store_in(rewrite: Rewrite, place: typed.Designator) -> bool:
    """Only a transfer reaches every copy of constant data."""
    return place.memory is not Memory.CONSTANT and not is_packed_first(rewrite, place)


def assign(reader: Reader, left: typed.Expr, right: typed.Expr) -> None:
    assert isinstance(left, typed.Designator)
    if typed.has_vector_subscript(left):
        assign_in_part(reader, left, right)
        return
    rewrite, operands = reader.rewrite, Operands(reader, [left])
    if can_store_in(rewrite, left) and (update := products.update_of(rewrite, left, right)):
        _multiply_into(operands, left, update)
        return
    value = operands.bind(right)
    value.extents = kernels.pinned(rewrite, value.extents)
    suspects = _disturbed(rewrite, left, operands.uses)
    reallocates = typed.holder_of(left) is Attribute.ALLOCATABLE
    keeps_shape = any(u.is_in_step and key_of(u.place) == key_of(left) for u in operands.uses)
    is_own_operand = keeps_shape and not suspects and can_store_in(rewrite, left)
    if reallocates and not is_own_operand:
        target = _whole_allocatable(operands, left)
    else:
        section = (operands if is_own_operand else Operands(reader)).section(left)
        if not reallocates:
            operands.conform(left, section.extents, value.extents)
        assert isinstance(section.expr, typed.VariableRef)
        target = section.expr
    data = rewrite.data(left, spelled=True) if reallocates and not is_own_operand else None
    lowers = _lower_bounds(rewrite, right) if data else []
    kernel = ArrayKernel(rewrite, value.extents)
    kernel.has_aliases = any(
        use.data is not data_of(target) and aliasing.may_share(left, use.place)
        for use in operands.uses
    )
    kernel.store(target, value.expr)
    operands.finish()

    def prepare() -> None:
        if data:
            _reallocate(rewrite, data, lowers, value.extents)

    def through_temporary() -> None:
        copy = kernels.new_array(rewrite, left.type, value.extents)
        kernel.launch({target.variable: copy.variable})
        prepare()
        kernels.transfer(rewrite, data_of(target), data_of(copy), reallocates=False)
        if left.memory.host_reaches:
            rewrite.call(runtime.WAIT)

    if not can_store_in(rewrite, left) or any(
        typed.has_vector_subscript(u.place) for u in suspects
    ):
        through_temporary()
        return
    directly = rewrite.body
    if suspects:
        choice = host.If(rewrite.location, _overlaps(rewrite, data_of(target), suspects))
        rewrite.emit(choice)
        with rewrite.inside(choice.body):
            through_temporary()
        directly = choice.otherwise
    with rewrite.inside(directly):
        prepare()
        kernel.launch()


def _whole_allocatable(operands: Operands, left: typed.Designator) -> typed.VariableRef:
    """It may have no memory yet."""
    operands.reader.operand(left)
    fix_operand(operands.rewrite, left, may_change=True)
    return operands.named(left, replace(operands.rewrite.data(left), bounds_of=""))


def _multiply_into(operands: Operands, left: typed.Designator, update: products.Update) -> None:
    rewrite = operands.rewrite

    def scale_of(term: products.Term) -> str:
        text = operands.on_host(term.scale) if term.scale else "1"
        value = data_of(kernels.scalar(rewrite, left.type, text)).text
        return f"-{value}" if term.is_negated else value

    factors, extents = operands.factors(update.call)
    alpha, beta = scale_of(update.product), scale_of(update.kept) if update.kept else "0"
    target: typed.Expr
    if typed.holder_of(left) is Attribute.ALLOCATABLE and not update.kept:
        target = _whole_allocatable(operands, left)
        _reallocate(rewrite, rewrite.data(left, spelled=True), ["1"] * left.rank, extents)
    else:
        section = operands.section(left)
        operands.conform(left, section.extents, extents)
        target = section.expr
    products.multiply(rewrite, target, factors, alpha, beta)


def assign_in_part(
    reader: Reader, left: typed.Designator, right: typed.Expr, masks: Sequence[Shaped] = ()
) -> None:
    """To the elements that masks or vector subscripts choose."""
    rewrite, operands = reader.rewrite, Operands(reader, [left], is_masked=bool(masks))
    value, tests = operands.bind(right), [mask.expr for mask in masks]
    is_disturbed = bool(_disturbed(rewrite, left, operands.uses))
    earlier = len(operands.uses)
    target = target_of(operands, left)
    operands.conform(left, target.extents, value.extents, *(mask.extents for mask in masks))
    if is_disturbed:
        value = operands.stored(value, tests)
    if any(aliasing.may_share(left, use.place) for use in operands.uses[earlier:]):
        target = _with_stored_subscripts(operands, target)
    kernel = ArrayKernel(rewrite, target.extents)
    kernel.has_aliases = any(aliasing.may_share(left, use.place) for use in operands.uses)
    kernel.store(target.expr, value.expr, tests)
    operands.finish()
    kernel.launch()


def target_of(operands: Operands, place: typed.Designator) -> Shaped:
    if typed.has_vector_subscript(place):
        return operands.gathered(place, is_in_step=False)
    return operands.section(place)


def _with_stored_subscripts(operands: Operands, target: Shaped) -> Shaped:
    assert isinstance(target.expr, typed.Indexed)
    extents, subscripts = iter(target.extents), []
    for each in target.expr.subscripts:
        extent = next(extents) if each.rank else ""
        is_vector = each.rank and not isinstance(each, typed.Triplet)
        subscripts.append(operands.stored(Shaped(each, [extent])).expr if is_vector else each)
    return Shaped(replace(target.expr, subscripts=subscripts), target.extents)


def _disturbed(rewrite: Rewrite, left: typed.Designator, uses: list[Use]) -> list[Use]:
    """The operands of which a store may change an element that is yet to be read."""
    if may_call(left):  # the same subscripts may then choose other elements
        return [use for use in uses if aliasing.may_share(left, use.place)]
    accesses = rewrite.unit.facts.accesses
    return [
        use
        for use in uses
        if aliasing.stores_disturb(accesses, left, use.place, use.is_in_step)
        and not (use.is_in_step and key_of(use.place) == key_of(left))
    ]


def _overlaps(rewrite: Rewrite, target: host.Data, suspects: list[Use]) -> str:
    """Gives a variable that says whether they really do."""
    answer = data_of(kernels.scalar(rewrite, LOGICAL, ".false.")).text
    with rewrite.when(*[target.presence] if target.holder else []):
        for use in suspects:
            test = rewrite.function(runtime.STORES_DISTURB, target, use.data, use.is_in_step)
            with rewrite.when(test):
                rewrite.assign(answer, ".true.")
    return answer


def _lower_bounds(rewrite: Rewrite, value: typed.Expr) -> list[str]:
    if not (isinstance(value, typed.Designator) and value.whole):
        return ["1"] * value.rank
    text = rewrite.text(value.syntax)
    axes = range(1, value.rank + 1)
    return kernels.pinned(rewrite, [f"cufc_lbound({text}, {axis}, 8)" for axis in axes])


def _reallocate(rewrite: Rewrite, data: host.Data, lowers: list[str], extents: list[str]) -> None:
    differs = f"cufc_any(cufc_shape({data.text}, 8) /= [{', '.join(extents)}])"
    with rewrite.when(data.presence, differs):
        rewrite.emit(host.Deallocate(rewrite.location, data))
    bounds = [(low, f"{low} + {count} - 1") for low, count in zip(lowers, extents, strict=True)]
    with rewrite.when(f".not. {data.presence}"):
        rewrite.emit(host.Allocate(rewrite.location, data, bounds))
