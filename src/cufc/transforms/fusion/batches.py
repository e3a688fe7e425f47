"""Chooses the small loops of a file that may share a launch. The runtime decides which do."""

from functools import cache

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.types import Memory, Scratch, Storage
from cufc.transforms.fusion import boxes
from cufc.transforms.fusion.accesses import describe
from cufc.transforms.fusion.boxes import Access, Box
from cufc.transforms.fusion.parameters import words_of

_MOST_WORDS = 32  # of a member's arguments. runs/batch_launches.cpp has this too
_MOST_BOXES, _MOST_NODES = 12, 1200  # each member is compiled once more
_PLAIN = ir.Assign | ir.If | ir.For | ir.Block | ir.Jump | ir.Position | ir.ParallelLoop
Conditional = tuple[Box, ir.Expr]


def choose_members(code: ir.DeviceCode) -> list[ir.Kernel]:
    """Gives them the parameters that their boxes need."""
    paired = {
        each
        for kernel in code.kernels
        for follower in kernel.followers
        if _is_small(kernel) and _is_small(follower.kernel) and _may_gain(kernel, follower)
        for each in (kernel, follower.kernel)
    }
    members = [each for each in code.kernels if each in paired]
    for kernel in members:
        boxes.pass_to(kernel, needed_by_boxes(kernel))
        note = f"this {kernel.noun} may share a launch with its neighbours, where all are small"
        kernel.notes = tuple(dict.fromkeys([*kernel.notes, (kernel.function.location, note)]))
    return members


def fills_halo(kernel: ir.Kernel) -> bool:
    """From other elements of its only array. A batch serves that better than fusion does."""
    if not _is_small(kernel):
        return False
    accesses = [each for each in describe(kernel).accesses if each.positions]
    stored, read = ({e.positions for e in accesses if e.writes is how} for how in (True, False))
    return len({each.box.base for each in accesses}) == 1 and bool(read) and stored.isdisjoint(read)


def boxes_of(kernel: ir.Kernel) -> tuple[list[Conditional], list[Conditional]]:
    """The written ones, and the others."""
    accesses = describe(kernel).accesses
    written = dict.fromkeys((each.box, each.condition) for each in accesses if each.writes)
    reached = dict.fromkeys((each.box, each.condition) for each in accesses)
    return [*written], [each for each in reached if each not in written]


def needed_by_boxes(kernel: ir.Kernel) -> set[ir.Variable]:
    described = describe(kernel)
    return {*described.absent}.union(
        *(each.box.variables | trees.variables_in(each.condition) for each in described.accesses)
    )


@cache
def _is_small(kernel: ir.Kernel) -> bool:
    """And so plain that any thread of any block can run an iteration."""
    function, loop = kernel.function, kernel.loop
    if not loop or loop.reductions or loop.numbering or trees.size(function.body) > _MOST_NODES:
        return False
    if any(each.passing is ir.Passing.RESULT for each in kernel.arguments):
        return False
    if any(each.memory is Memory.CONSTANT for each in function.module_variables):
        return False
    statements = [*trees.statements(function.body)]
    if kernel.is_serial and any(map(trees.is_loop, statements)):
        return False
    has_teams = loop.has_levels and any(isinstance(s, ir.For) and s.sharing for s in statements)
    if has_teams or not all(isinstance(each, _PLAIN) for each in statements):
        return False
    if not all(map(_is_plain, trees.all_parts(function.body))) or describe(kernel).obstacle:
        return False
    hidden = (each for used in function.module_variables for each in used.argument.parameters)
    parameters = {*function.parameters, *hidden, *needed_by_boxes(kernel)}
    return sum(map(words_of, parameters)) <= _MOST_WORDS and (
        sum(map(len, boxes_of(kernel))) <= _MOST_BOXES
    )


def _is_plain(e: ir.Expr) -> bool:
    match e:
        case ir.Variable():
            return not (e.volatile or effects.is_common(e) or isinstance(e.type, Scratch | Storage))
        case ir.Intrinsic():
            return not (e.effects & ~Effect.DIVIDES or isinstance(e, ir.ForeignCall))
    return not isinstance(e, ir.Call | ir.Builtin)


def _may_gain(kernel: ir.Kernel, follower: ir.Follower) -> bool:
    """A sweep over an array conflicts with each neighbour that uses it, and fills many blocks."""
    if _is_at_edge(kernel) and _is_at_edge(follower.kernel):
        return True
    mine, theirs = (describe(each).accesses for each in (kernel, follower.kernel))
    same = {(own.value, other.value) for own, other in follower.alike}
    return follower.kernel is not kernel and not any(
        (one.writes or other.writes) and (one.box.base, other.box.base) in same
        for one in mine
        for other in theirs
    )


def _is_at_edge(kernel: ir.Kernel) -> bool:
    """Whether it stores to a face of an array, or copies within one."""
    accesses = describe(kernel).accesses
    assert kernel.loop
    counters = kernel.loop.counters

    def is_flat(store: Access) -> bool:
        return any(each and each.variables.isdisjoint(counters) for each in store.positions)

    def is_from_elsewhere(store: Access) -> bool:
        own = (each for each in accesses if each.box.base is store.box.base and not each.writes)
        return any(each.positions != store.positions for each in own)

    return any(each.writes and (is_flat(each) or is_from_elsewhere(each)) for each in accesses)
