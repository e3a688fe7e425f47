"""Runs the passes over a kernel."""

from dataclasses import dataclass

from cufc.backends.cpu.passes import (
    arguments,
    bounds,
    calls,
    collectives,
    grid_strides,
    interchange,
    jumps,
    keeping,
    merging,
    recomputation,
    renaming,
    splitting,
    unrolling,
    warps,
)
from cufc.backends.cpu.passes.code import (
    FIRST,
    MOST_THREADS,
    THREAD_X,
    WARP_SIZE,
    Code,
    NeedsFibers,
    Y,
    Z,
)
from cufc.backends.cpu.passes.uniformity import Uniformity
from cufc.ir import device as ir
from cufc.ir import intrinsics, trees
from cufc.ir.types import INDEX, Memory, Storage
from cufc.transforms.inlining import end_returns_at
from cufc.transforms.unused_results import drop_unused_results

_USUAL_WIDTH = 256


@dataclass
class BlockCode:
    code: Code
    is_interchanged: bool = False  # so it is slow on blocks that are narrow along x
    has_rounds: bool = False  # of a grid-stride loop
    span: grid_strides.Span | None = None  # of that, if any grid would give the same results
    merging_width: ir.Expr | None = None
    likely_width: int = 0  # of blocks, if the kernel is worth compiling for one
    is_one_row: bool = False  # nothing in it suggests blocks with rows along y or z


def one_loop(kernel: ir.Kernel, given: list[ir.Variable]) -> BlockCode:
    """A kernel whose threads never meet, as it stands, inside one thread loop."""
    code = _code_of(kernel, given)
    code.body = [ir.ThreadLoop(code.body)]
    bounds.name_coordinates(code)
    keeping.place_variables(code)
    return BlockCode(code)


def thread_loops(
    kernel: ir.Kernel,
    given: list[ir.Variable],
    interchanges: bool,
    is_checked: bool = False,
    by_warps: bool = False,
) -> BlockCode:
    """Raises NeedsFibers if the kernel cannot be split."""
    code = _code_of(kernel, given)
    code.is_checked = is_checked
    if trees.has_go_to(code.body):
        raise NeedsFibers(code.location, "it has a GO TO")
    calls.inline_calls(code)
    jumps.drop_labels(code.body)
    jumps.remove_forward_jumps(code)
    arguments.read_scalars_once(code)
    if by_warps:
        unrolling.unroll_shuffles(code)
    interchange.count_while_loops(code)
    renaming.separate_uses(code)
    drop_unused_results(code.body)
    arguments.simplify_atomics(code)
    recomputation.recompute_indices(code)
    if by_warps:
        warps.gather_warps(code)
    span = grid_strides.span_of_only_loop(code) if interchanges and not kernel.loop else None
    has_rounds = interchange.take_rounds_together(code, interchanges)
    if has_rounds:
        recomputation.recompute_indices(code)

    uniformity = Uniformity(code)
    outer_loops = interchange.outer_loops(code, uniformity) if interchanges else []
    result = BlockCode(code, interchanges and bool(has_rounds or outer_loops), has_rounds)
    result.merging_width = None if kernel.loop or is_checked else merging.merging_width(code)
    result.span = span if has_rounds and result.merging_width else None
    builtins = (e for e in trees.all_parts(code.body) if isinstance(e, ir.Builtin))
    result.is_one_row = all(builtin.axis == "x" for builtin in builtins)
    result.is_one_row &= not by_warps or trees.mentioned(code.body).isdisjoint((Y, Z))
    if collectives.names_in(code.body) - {"any_thread"}:
        result.likely_width = _likely_width(code, result.is_one_row)
    if by_warps and result.likely_width % WARP_SIZE:
        result.likely_width = 0
    _take_notes(result)

    splitting.split(code, uniformity, outer_loops)
    warps.count_by_lanes(code)
    bounds.name_coordinates(code)
    bounds.guards_to_bounds(code)
    keeping.place_variables(code)
    bounds.spare_whole_warps_their_guards(code)
    return result


def _code_of(kernel: ir.Kernel, given: list[ir.Variable]) -> Code:
    """A copy of the kernel's body. In a kernel loop, each iteration of a row is a thread."""
    function, loop = kernel.function, kernel.loop
    block = ir.Block(loop.target if loop else ir.Target("Kernel"), [])
    block.body = trees.copied([*kernel.body_for_cpu] or (loop.body if loop else function.body))
    code = Code(function.location, [block], set(given), has_aliases=kernel.has_aliases)
    code.has_traps = bool(function.checks & ir.Checks.TRAPS)
    end_returns_at(block, None)
    if loop:
        for s in trees.statements(block.body):
            if isinstance(s, ir.Jump) and s.target is loop.target:
                s.kind = "exit"
        trees.rewrite(block.body, _as_first_thread)
        position = ir.Operation("+", (FIRST, ir.Convert(THREAD_X, INDEX)), INDEX)
        block.body.insert(0, ir.Assign(loop.counters[0], position))
        code.before = [s for s in function.body if s is not loop]
        code.accumulators = {each.partial: each.operator for each in loop.reductions}
        code.given |= {FIRST, *loop.counters[1:]}
    arguments.copy_changed_values(code)
    return code


def _as_first_thread(e: ir.Expr) -> ir.Expr:
    if isinstance(e, ir.Builtin) and e.name == "threadIdx":
        return ir.Literal(0, e.type)
    return trees.with_operands(e, _as_first_thread)


def _likely_width(code: Code, is_one_row: bool) -> int:
    """A tile is as wide as its block, give or take a halo or some padding."""
    widths = []
    for e in trees.all_parts(code.body):
        match e:
            case ir.Element(ir.Variable(_, Storage(_, size), Memory.SHARED), shape, (first, *_)):
                extent = getattr(shape[1].stride, "value", 0) if len(shape) > 1 else size
                is_tiled = is_one_row or len(shape) > 1
                is_direct = not any(isinstance(part, ir.Intrinsic) for part in trees.parts(first))
                if is_tiled and is_direct and THREAD_X in trees.parts(first) and extent > 1:
                    widths.append(1 << (extent.bit_length() - 1))
    likely = [width for width in widths if not is_one_row or 32 < width <= MOST_THREADS]
    return min(likely, default=_USUAL_WIDTH if is_one_row else 0)


def _take_notes(result: BlockCode) -> None:
    names = collectives.names_in(result.code.body) - {"any_thread"}
    notes = {
        "split at its barriers": names & {*intrinsics.BARRIERS, "syncwarp"},
        "split at its shuffles and votes": names - {*intrinsics.BARRIERS, "syncwarp"},
        "serial loops moved outside": result.is_interchanged,
        "blocks merged along x": result.merging_width,
        "atomic sums added once for many blocks": result.code.after,
    }
    result.code.notes = [note for note, applies in notes.items() if applies]
