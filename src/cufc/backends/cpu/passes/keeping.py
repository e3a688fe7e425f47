"""Gives each variable of the thread a home: its thread loop, or a slot in an array of the block."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from cufc.backends.cpu.passes import scopes
from cufc.backends.cpu.passes.code import (
    MOST_THREADS,
    SLOT,
    THREADS,
    WARP_SIZE,
    WARP_SLOT,
    Code,
    NeedsFibers,
    X,
    Y,
    Z,
)
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Pointer, Scalar, Scratch, Storage, size_of

_MOST_KEPT_BYTES = 1024  # for each thread, on its worker's stack
_PITCH = MOST_THREADS + 16  # arrays a power of two apart would compete for cache sets


def place_variables(code: Code) -> None:
    common = code.given | code.scalars | {X, Y, Z, THREADS, *code.accumulators}
    users: dict[ir.Variable, list[ir.ThreadLoop]] = defaultdict(list)
    kept: set[ir.Variable] = set()
    outside: Body = []

    def visit(body: Body, repeats: bool) -> None:
        for s in body:
            if isinstance(s, ir.ThreadLoop):
                for variable in trees.mentioned(s.body):
                    users[variable].append(s)
                kept.update(scopes.read_first(s.body) if repeats else ())
                continue
            outside.append(s)
            kept.update(trees.variables_in(*trees.expressions(s)))
            for inner in trees.bodies(s):
                visit(inner, repeats or trees.is_loop(s))

    visit(code.body, False)
    own = {v for v in (*users, *kept) if v not in common and not effects.is_common(v)}
    kept = {variable for variable in own if variable in kept or len(users[variable]) > 1}
    if any(not isinstance(v.type, Scalar) or v.type == INDEX for v in kept):  # it may be an address
        kept |= own & effects.addressed(code.body)
    of_warp = kept & _within_one_warp(code)
    _check_size(code, kept, of_warp)
    ordered = sorted(kept, key=lambda variable: variable.name)
    homes = {v: _Home(v, v in of_warp) for v in ordered}
    code.kept = [home.array for home in homes.values()]
    in_warps = {id(s) for s in trees.statements([*code.warp_blocks()])}
    whole = [{v: home.start(in_warp) for v, home in homes.items()} for in_warp in (False, True)]
    for s in outside:
        trees.change_expressions(s, trees.substituting(whole[id(s) in in_warps]))
    addressed = effects.addressed(code.body)

    def slots(e: ir.Expr, in_warp: bool) -> ir.Expr:
        def descend(operand: ir.Expr) -> ir.Expr:
            return slots(operand, in_warp)

        if isinstance(e, ir.Variable):
            return homes[e].slot(in_warp) if e in homes else e
        if isinstance(e, ir.Element) and isinstance(base := e.base, ir.Variable):
            if base in homes and isinstance(base.type, Storage) and base not in addressed:
                inner = trees.with_operands(replace(e, base=homes[base].array), descend)
                assert isinstance(inner, ir.Element)
                return homes[base].across_threads(inner, in_warp)
        return trees.with_operands(e, descend)

    for s in trees.statements(code.body):
        if isinstance(s, ir.ThreadLoop):
            private = (own - kept) & trees.mentioned(s.body)
            s.private = sorted(private, key=lambda variable: variable.name)
            trees.rewrite(s.body, partial(slots, in_warp=id(s) in in_warps))


def _within_one_warp(code: Code) -> set[ir.Variable]:
    """The variables that a warp leaves to the next."""
    if not code.warps:
        return set()
    mentions, found = effects.mentions(code.body), set()
    for block in code.warp_blocks():
        only_here = {v for v, count in effects.mentions(block.body).items() if count == mentions[v]}
        found |= only_here - code.warps[block.target]
    loops = (s for s in trees.statements(code.body) if isinstance(s, ir.ThreadLoop))
    return found.difference(*(effects.addressed(loop.body) for loop in loops))


def _check_size(code: Code, kept: set[ir.Variable], of_warp: set[ir.Variable]) -> None:
    is_unbounded = any(isinstance(variable.type, Scratch) for variable in kept)
    shares = (size_of(v.type) * (WARP_SIZE / MOST_THREADS if v in of_warp else 1) for v in kept)
    if is_unbounded or sum(shares) > _MOST_KEPT_BYTES:
        reason = f"each thread may keep more than {_MOST_KEPT_BYTES} bytes across a barrier"
        raise NeedsFibers(code.location, reason)


class _Home:
    """An array with a slot for each thread of the block, or of just one warp."""

    def __init__(self, variable: ir.Variable, is_of_warp: bool) -> None:
        self._is_array = isinstance(variable.type, Storage)
        self._type = (
            variable.type if isinstance(variable.type, Storage) else Storage(variable.type, 1)
        )
        self._is_of_warp, self._pitch = is_of_warp, WARP_SIZE if is_of_warp else _PITCH
        all_threads = Storage(self._type.element, max(self._type.size, 1) * self._pitch)
        self.array = ir.Variable(f"{variable.name}_Kept", all_threads, volatile=variable.volatile)

    def start(self, in_warp: bool) -> ir.Expr:
        """The slots of the threads that meet."""
        if not in_warp or self._is_of_warp:
            return self.array
        return ir.Address(self._element(WARP_SLOT), Pointer(self._type.element))

    def slot(self, in_warp: bool) -> ir.Expr:
        first = self._element(self._number(in_warp))
        return ir.Address(first, Pointer(self._type.element)) if self._is_array else first

    def across_threads(self, e: ir.Element, in_warp: bool) -> ir.Element:
        """The threads' copies of one element lie side by side, as a vector needs them."""
        zero, one, pitch = (ir.Literal(number, INDEX) for number in (0, 1, self._pitch))
        spread = [
            replace(d, stride=ir.Operation("*", (d.stride, pitch), INDEX)) for d in e.dimensions
        ]
        dimensions = (ir.Dimension(zero, None, one), *spread)
        return ir.Element(e.base, dimensions, (self._number(in_warp), *e.subscripts), e.type)

    def _number(self, in_warp: bool) -> ir.Expr:
        if not in_warp:
            return SLOT
        return X if self._is_of_warp else ir.Operation("+", (WARP_SLOT, X), INDEX)

    def _element(self, number: ir.Expr) -> ir.Element:
        dimension = ir.Dimension(ir.Literal(0, INDEX), None, ir.Literal(self._type.size, INDEX))
        return ir.Element(self.array, (dimension,), (number,), self._type.element)
