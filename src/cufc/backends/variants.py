"""A kernel is compiled twice where the usual case allows faster code. Each launch picks one.

The plain variant assumes that every array with a descriptor has a first stride of 1, and that
pointers do not overlap where the launch can compare them. On a GPU it also assumes that their
offsets fit in 32 bits, and that a loop's grid covers its iterations.
"""

from dataclasses import dataclass, replace

from cufc.backends import cxx_expressions as cxx
from cufc.backends.facts import Facts
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import size_of

_BYTES_OF_MANY_STREAMS = 32


@dataclass(frozen=True)
class Variant:
    name: str
    unit_strides: tuple[ir.Variable, ...] = ()
    small: frozenset[ir.Variable] = frozenset()  # bases and lower bounds
    covers_loop: bool = False
    merges_blocks: bool = False
    fits_any_block: bool = False  # whatever registers its checks would like
    is_for_workers: bool = False  # the CPU's, as one team
    unshared: frozenset[ir.Variable] = frozenset()  # addresses that turned out to have no alias


def described_arrays(kernel: ir.Kernel, facts: Facts) -> list[ir.Argument]:
    arguments = [*kernel.arguments, *(used.argument for used in facts.module_variables)]
    return [argument for argument in arguments if argument.extents]


def variants_of(
    kernel: ir.Kernel, facts: Facts, on_gpu: bool, may_cover: bool = True
) -> list[Variant]:
    """The plain variant comes first, if there is one."""
    name, loop = cxx.name(kernel.function.name), kernel.loop
    arrays = described_arrays(kernel, facts)
    plain = Variant(name, tuple(array.strides[0] for array in arrays if array.strides[0]))
    if on_gpu:
        small = frozenset(variable for array in arrays for variable in (array.value, *array.lowers))
        covers = may_cover and loop is not None and not loop.reductions and len(loop.counts) <= 3
        plain = Variant(name, plain.unit_strides, small, covers)
    if kernel.separation:
        plain = replace(plain, unshared=frozenset(kernel.separation.addresses))
    if kernel.members:  # which run themselves in any other case
        return [plain]
    if on_gpu and kernel.function.checks and not kernel.launch_bounds:
        return [plain, Variant(f"{name}_General", fits_any_block=True)]
    if plain == Variant(name):
        return [Variant(name)]
    return [plain, Variant(f"{name}_General")]


def idle_threads_of(loop: ir.ParallelLoop) -> int:
    """At the start of each long row on a GPU.

    In `do i = 2, n - 1` one idle thread keeps each warp within whole lines of an array's memory.
    """
    if not (loop.has_levels and len(loop.counts) in (2, 3) and loop.indices) or loop.reductions:
        return 0
    innermost = loop.indices[0]
    start, step = (getattr(each, "value", None) for each in (innermost.start, innermost.step))
    return (start - 1) % 16 if isinstance(start, int) and start > 1 and step == 1 else 0


def has_many_streams(loop: ir.ParallelLoop) -> bool:
    """Then one iteration has enough loads in flight, and a GPU's memory prefers fewer rows."""
    rank = len(loop.counts)
    elements = (e for e in trees.all_parts(loop.body) if isinstance(e, ir.Element))
    streams = {
        (e.base, *map(trees.integer_in, e.subscripts)): size_of(e.type)
        for e in elements
        if isinstance(e.base, ir.Variable) and len(e.subscripts) >= rank
    }
    return rank > 1 and sum(streams.values()) >= _BYTES_OF_MANY_STREAMS


def proved_variant(plain: Variant) -> Variant:
    """Of a kernel loop on a GPU, without the checks that its launcher has made."""
    return replace(plain, name=f"{plain.name}_Proved")


def merged_variant(kernel: ir.Kernel, facts: Facts) -> Variant | None:
    """A GPU starts only about one block a cycle, which is too few for a light kernel's.

    In this form of the plain variant, each of the GPU's blocks does the work of several.
    """
    is_bound = kernel.loop or kernel.cooperative or kernel.cluster
    if is_bound or facts.communicates or facts.prints or facts.shared_bytes or not facts.is_light:
        return None
    plain = variants_of(kernel, facts, on_gpu=True)[0]
    return replace(plain, name=f"{plain.name}_Merged", merges_blocks=True)
