"""WHERE on device arrays: one kernel, or else one for each mask and assignment in turn."""

from cufc.analysis import array_syntax
from cufc.ir.types import Scalar
from cufc.lowering.host.arrays import assignments, kernels
from cufc.lowering.host.arrays.kernels import ArrayKernel
from cufc.lowering.host.arrays.operands import Operands, Reader, Shaped
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed
from cufc.syntax.kinds import Kind

_MASK = Scalar("logical", 1)


def is_for_device(rewrite: Rewrite, node: resolved.Node) -> bool:
    statements = _statements_in(node)
    if not (kernels.can_launch(rewrite) and all(_fits(rewrite, each) for each in statements)):
        return False
    exprs = [expr for each in statements for expr in each.expressions()]
    ranks = {expr.rank for expr in exprs} - {0}
    has_work = any(array_syntax.device_work(expr) for expr in exprs)
    return has_work and len(ranks) == 1 and all(map(array_syntax.can_mask, exprs))


def _fits(rewrite: Rewrite, statement: resolved.Statement) -> bool:
    match statement:
        case resolved.Test(value=mask):
            return mask is None or (mask.category == "logical" and mask.rank > 0)
        case resolved.Assignment(target=typed.Designator() as target, defined=None):
            can_assign = array_syntax.can_assign(target, statement.value)
            return can_assign and assignments.can_store_in(rewrite, target)
    return False


def _statements_in(node: resolved.Node) -> list[resolved.Statement]:
    """With the meanings of those that involve no CUDA."""
    found: list[resolved.Statement] = []
    for each in resolved.statements_in([node]):
        if each.kind is not Kind.DIRECTIVE:
            found += resolved.statements_in([each.meaning])
    return found


def lower(reader: Reader, node: resolved.Node) -> None:
    statements = _statements_in(node)
    if not array_syntax.can_fuse(statements):
        _in_turn(reader, node, [])
        return
    targets = [each.target for each in statements if isinstance(each, resolved.Assignment)]
    operands = Operands(reader, targets, is_masked=True)
    bound: dict[typed.Expr, Shaped] = {}
    for expr in (expr for each in statements for expr in each.expressions()):
        if expr in targets and isinstance(expr, typed.Designator):
            bound[expr] = assignments.target_of(operands, expr)
        else:
            bound[expr] = operands.bind(expr)
        extents = operands.conform(expr, next(iter(bound.values())).extents, bound[expr].extents)
    kernel = ArrayKernel(reader.rewrite, extents)
    for each in _fused(kernel, [node], bound):
        kernel.add(each)
    operands.finish()
    kernel.launch()


def _parts_of(node: resolved.Node) -> list[tuple[typed.Expr | None, list[resolved.Node]]]:
    """The mask and the body of each branch. A statement that is no WHERE has none."""
    if isinstance(node, resolved.Statement):
        meaning = node.meaning
        return _parts_of(meaning.construct) if isinstance(meaning, resolved.OneLine) else []
    return [(next(iter(part.header.meaning.expressions()), None), part.body) for part in node.parts]


def _fused(
    kernel: ArrayKernel, nodes: list[resolved.Node], bound: dict[typed.Expr, Shaped]
) -> list[resolved.Node]:
    found = []
    for node in nodes:
        if isinstance(node, resolved.Assignment):
            place, value = bound[node.target].expr, bound[node.value].expr
            found.append(kernel.assignment(kernel.place(place), kernel.element(value)))
        elif parts := _parts_of(node):
            branches = [
                (kernel.element(bound[mask].expr) if mask else None, _fused(kernel, body, bound))
                for mask, body in parts
            ]
            found.append(kernel.choice(branches))
    return found


def _in_turn(reader: Reader, node: resolved.Node, masks: list[Shaped]) -> None:
    """A mask has values only where those before it hold."""
    if isinstance(node, resolved.Assignment):
        assert isinstance(node.target, typed.Designator)
        assignments.assign_in_part(reader, node.target, node.value, masks)
    for test, body in _parts_of(node):
        chosen = masks
        if test:
            mask = _stored_mask(reader, test, masks)
            negation = typed.Operation(test.syntax, _MASK, test.rank, ".not.", [mask.expr])
            chosen, masks = [*masks, mask], [*masks, Shaped(negation, mask.extents)]
        for inner in body:
            _in_turn(reader, inner, chosen)


def _stored_mask(reader: Reader, test: typed.Expr, masks: list[Shaped]) -> Shaped:
    operands = Operands(reader, is_masked=bool(masks))
    mask = operands.bind(test)
    operands.conform(test, mask.extents, *(each.extents for each in masks[:1]))
    narrow = typed.Operation(test.syntax, _MASK, test.rank, "()", [mask.expr])
    return operands.stored(Shaped(narrow, mask.extents), [each.expr for each in masks])
