"""A kernel on its way from the code of one thread to the code of a block."""

from dataclasses import dataclass, field

from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, Pointer, Scalar
from cufc.transforms.names import Names

MOST_THREADS, WARP_SIZE = 1024, 32
THREAD_X = ir.Builtin("threadIdx", "x", INTEGER)
# The printer declares these: a thread's place in its row and in its block, and the block's size.
X, Y, Z, SLOT, THREADS = (ir.Variable(name, INDEX) for name in ("X", "Y", "Z", "Slot", "Threads"))
# Where the block runs a warp at a time: its number in its row, and the slot of its first thread.
WARP, WARP_SLOT = ir.Variable("Warp", INDEX), ir.Variable("WarpSlot", INDEX)
FIRST = ir.Variable("First", INDEX)  # of a kernel loop: the iteration that X counts from
WIDE = Scalar("integer", 16)  # for sums of integer(8) values that the source does not make itself


class NeedsFibers(Exception):
    """The message says why the kernel cannot be made of thread loops."""

    def __init__(self, location: Location, reason: str) -> None:
        super().__init__(f"{reason} (line {location.line})")


@dataclass
class Code(Names):
    location: Location
    body: Body
    given: set[ir.Variable]  # the same for all threads, and never changed
    before: Body = field(default_factory=list)  # once for a run of blocks
    after: Body = field(default_factory=list)
    is_checked: bool = False  # by the sanitizer
    has_traps: bool = False  # so real arithmetic may stop it
    has_aliases: bool = False  # as the kernel has
    accumulators: dict[ir.Variable, str] = field(default_factory=dict)  # and their operators
    scalars: set[ir.Variable] = field(default_factory=set)  # one for the block, not each thread
    kept: list[ir.Variable] = field(default_factory=list)  # arrays with a slot for each thread
    small: set[ir.Variable] = field(default_factory=lambda: {Y, Z, FIRST})  # far from overflow
    notes: list[str] = field(default_factory=list)  # for -Minfo
    # The blocks that each warp runs in turn, with the variables that may bring a value into each.
    warps: dict[ir.Target, set[ir.Variable]] = field(default_factory=dict)

    def warp_blocks(self) -> list[ir.Block]:
        blocks = (s for s in trees.statements(self.body) if isinstance(s, ir.Block))
        return [block for block in blocks if block.target in self.warps] if self.warps else []

    def registers(self) -> set[ir.Variable]:
        """The thread's variables that only whole assignments change."""
        places = filter(None, map(effects.defined_by, trees.statements(self.body)))
        whole: set[ir.Variable] = set()
        partial: set[ir.Variable] = set()
        for place in places:
            if isinstance(found := effects.container(place), ir.Variable):
                (whole if found is place else partial).add(found)
        simple = {v for v in whole if isinstance(v.type, Scalar | Pointer)}
        excluded = partial | effects.addressed(self.body) | set(self.accumulators)
        return {variable for variable in simple - excluded if not effects.is_memory(variable)}

    def location_of(self, wanted: ir.Statement) -> Location:
        located = trees.located(self.body, self.location)
        return next((location for s, location in located if s is wanted), self.location)
