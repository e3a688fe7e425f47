"""Runs the code around shuffles and votes a warp at a time, so that its values stay in registers.

    a; shuffle; b; barrier; c    →    warps { a; shuffle; b }; barrier; c

The width of the block must be a multiple of a warp's. Then a warp has one threadIdx%y, and one
`(threadIdx%x - 1)/32`, and branches and loops that depend on these are uniform within it.
"""

from collections.abc import Iterator
from itertools import groupby

from cufc.backends.cpu.passes import collectives, interchange, scopes
from cufc.backends.cpu.passes.code import THREAD_X, THREADS, WARP, WARP_SIZE, Code, Y, Z
from cufc.backends.cpu.passes.uniformity import Uniformity
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER

_SIZE = ir.Literal(WARP_SIZE, INTEGER)
_FIRST_X = ir.Operation("*", (ir.Convert(WARP, INTEGER), _SIZE), INTEGER)  # of the warp
_LANE = ir.Operation("-", (THREAD_X, _FIRST_X), INTEGER)
_WIDTH = ir.Builtin("blockDim", "x", INTEGER)
# Of `x + offset`, with these operators and operands: the warp's number, and the lane's.
_TO_WARP = {("/", WARP_SIZE), ("shiftr", 5), ("shifta", 5), ("ishft", -5)}
_TO_LANE = {("mod", WARP_SIZE), ("modulo", WARP_SIZE), ("&", WARP_SIZE - 1)}


def gather_warps(code: Code) -> None:
    """Puts each such stretch into a block, which `code.warps` names."""
    _Gatherer(code).gather(code.body)
    code.given |= {WARP, Y, Z}
    code.small.add(WARP)


def count_by_lanes(code: Code) -> None:
    """Once the kernel is split. The loops over a warp's threads count from its first."""

    def change(e: ir.Expr) -> ir.Expr:
        if e == _LANE:
            return THREAD_X
        if e == THREAD_X:
            return ir.Operation("+", (_FIRST_X, e), INTEGER)
        return _SIZE if e is THREADS else trees.with_operands(e, change)

    for block in code.warp_blocks():
        trees.rewrite(block.body, change)


class _Gatherer:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._uniformity = Uniformity(code)
        self._mentions = effects.mentions(code.body)

    def gather(self, body: Body) -> None:
        apart = {id(s) for s in body if not self._fits_warp(s)}

        def stretches() -> list[tuple[bool, Body]]:
            return [(key, [*group]) for key, group in groupby(body, lambda s: id(s) in apart)]

        while more := {id(s) for key, run in stretches() if not key for s in self._for_block(run)}:
            apart |= more
        result: Body = []
        for is_apart, run in stretches():
            if is_apart:
                for s in run:
                    for inner in trees.bodies(s):
                        self.gather(inner)
            result += run if is_apart or not collectives.names_in(run) else [self._block_of(run)]
        body[:] = result

    def _block_of(self, run: Body) -> ir.Block:
        trees.rewrite(run, _in_warp)
        block = ir.Block(self._code.target("warp"), run)
        self._code.warps[block.target] = scopes.read_first(run)
        return block

    def _fits_warp(self, s: ir.Statement) -> bool:
        inside, own = [*trees.statements([s])], trees.targets_in([s])
        return (
            collectives.names_in([s]) <= collectives.OF_WARP
            and all(each.target in own for each in inside if isinstance(each, ir.Jump))
            and not any(map(self._walks_beside_other_warps, inside))
        )

    def _walks_beside_other_warps(self, s: ir.Statement) -> bool:
        """A warp that ran such a loop alone would use memory in short runs."""
        if not (isinstance(s, ir.For | ir.Block) and trees.is_loop(s)) or interchange.is_short(s):
            return False
        if isinstance(s, ir.For) and _follows_block(_in_warp(s.start)):
            return True
        elements = (e for e in trees.all_parts(s.body) if isinstance(e, ir.Element))
        is_uniform = s.target not in self._uniformity.divergent
        return is_uniform and any(_follows_block(_in_warp(e)) for e in elements)

    def _for_block(self, run: Body) -> Body:
        """The statements that set a value of the whole block's, for code outside the run."""
        inside = effects.mentions(run)
        needed = {v for v in self._uniformity.variables if inside[v] < self._mentions[v]}
        return [s for s in run if not needed.isdisjoint(effects.assigned([s]))]


def _follows_block(e: ir.Expr) -> bool:
    """Whether it depends on the thread's place in its block, and not only on its warp and lane."""
    parts = [*trees.parts(e)]
    return parts.count(THREAD_X) > parts.count(_LANE)


def _in_warp(e: ir.Expr) -> ir.Expr:
    if isinstance(e, ir.Builtin) and e.name == "threadIdx" and e.axis != "x":
        return ir.Convert(Y if e.axis == "y" else Z, INTEGER)
    if isinstance(e, ir.Operation | ir.Intrinsic) and len(trees.operands(e)) == 2:
        name = e.operator if isinstance(e, ir.Operation) else e.name
        first, second = trees.operands(e)
        number, offset = _number_in(second), _offset_from_x(first)
        if number is not None and offset is not None and e.type:
            is_aligned = offset >= 0 and offset % WARP_SIZE == 0
            if is_aligned and (name, number) in _TO_LANE:
                return _LANE if e.type == INTEGER else ir.Convert(_LANE, e.type)
            edge = {"<": number, ">=": number, "<=": number + 1, ">": number + 1}.get(name)
            lies_between_warps = edge is not None and (edge - offset) % WARP_SIZE == 0
            if lies_between_warps or (is_aligned and (name, number) in _TO_WARP):
                e = _of_first_lane(e)
    return trees.with_operands(e, _in_warp)


def _of_first_lane(e: ir.Expr) -> ir.Expr:
    return _FIRST_X if e == THREAD_X else trees.with_operands(e, _of_first_lane)


def _number_in(e: ir.Expr) -> int | None:
    if e.type not in (INTEGER, INDEX):
        return None
    if isinstance(e, ir.Convert) and e.type == INDEX:
        return _number_in(e.value)
    if isinstance(e, ir.Operation) and e.operator == "-" and len(e.operands) == 1:
        number = _number_in(e.operands[0])
        return number and -number
    return trees.integer_in(e)


def _offset_from_x(e: ir.Expr) -> int | None:
    """The constant, if `e` is that plus threadIdx.x plus a number of whole warps."""
    terms = [*_terms(e, 1)]
    others = [(sign, term) for sign, term in terms if _number_in(term) is None]
    if others.count((1, THREAD_X)) != 1:
        return None
    if not all(sign > 0 and (term == THREAD_X or _is_whole_warps(term)) for sign, term in others):
        return None
    return sum(sign * (_number_in(term) or 0) for sign, term in terms)


def _terms(e: ir.Expr, sign: int) -> Iterator[tuple[int, ir.Expr]]:
    match e:
        case ir.Operation("+" | "-" as name, (first, second)) if e.type in (INTEGER, INDEX):
            yield from _terms(first, sign)
            yield from _terms(second, sign if name == "+" else -sign)
        case ir.Convert(value) if e.type == INDEX and value.type == INTEGER:
            yield from _terms(value, sign)
        case _:
            yield sign, e


def _is_whole_warps(e: ir.Expr) -> bool:
    """Whether it is a multiple of a warp's size that no lane changes, and is not negative."""
    if isinstance(e, ir.Operation) and e.operator == "*":
        return any(map(_is_whole_warps, e.operands)) and all(map(_is_count, e.operands))
    if isinstance(e, ir.Convert) and e.type == INDEX:
        return _is_whole_warps(e.value)
    number = _number_in(e)
    return e == _WIDTH or (number is not None and number >= 0 and number % WARP_SIZE == 0)


def _is_count(e: ir.Expr) -> bool:
    if isinstance(e, ir.Convert) or (isinstance(e, ir.Operation) and e.operator in ("+", "*")):
        return e.type in (INTEGER, INDEX) and all(map(_is_count, trees.operands(e)))
    number = _number_in(e)
    return e != THREAD_X if isinstance(e, ir.Builtin) else number is not None and number >= 0
