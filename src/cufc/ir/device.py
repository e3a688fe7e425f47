"""Device code: functions made of structured statements over scalar expressions.

Array syntax is already loops here, and an array is a base address with its dimensions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, Flag
from typing import TYPE_CHECKING, NamedTuple

from cufc.diagnostics import Location
from cufc.ir.intrinsics import Effect, effects_of
from cufc.ir.types import Memory, Record, Type, size_of

if TYPE_CHECKING:
    from cufc.ir.source_names import SourceScope

# A list holds the elements of an array, or the fields of a record. None is a null address.
Constant = int | float | complex | bool | str | None | list["Constant"]


class Checks(Flag):
    """What device code tests as it runs. checks.h has the numbers of the traps."""

    NONE = 0
    INVALID = 1
    ZERO = 2
    OVERFLOW = 4
    BOUNDS = 8
    POINTERS = 16
    TRAPS = INVALID | ZERO | OVERFLOW
    ACCESSES = BOUNDS | POINTERS


class Mention(NamedTuple):
    """Data as the source names it. It is kept only for checks, and is no operand."""

    text: str
    location: Location
    lack: str = ""  # what to say of it if its address is null


@dataclass(eq=False, slots=True, repr=False)
class Variable:
    name: str  # unique in its function
    type: Type
    memory: Memory = Memory.DEVICE
    initial: Constant = None  # a variable that has one is a static constant
    volatile: bool = False
    aliased: bool = False  # an address whose data other names may reach too
    read_only: bool = False
    mention: Mention | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True, repr=False)
class Literal:
    value: Constant
    type: Type


@dataclass(frozen=True, slots=True, repr=False)
class Builtin:
    """One coordinate of threadIdx, blockIdx, blockDim or gridDim. Indices count from 0."""

    name: str
    axis: str
    type: Type


@dataclass(frozen=True, slots=True, repr=False)
class Dimension:
    lower: "Expr"
    extent: "Expr | None"  # None in the last dimension of an assumed-size array
    stride: "Expr"  # in elements


@dataclass(frozen=True, slots=True, repr=False)
class Element:
    base: "Expr"
    dimensions: tuple[Dimension, ...]
    subscripts: tuple["Expr", ...]
    type: Type
    mention: Mention | None = field(default=None, compare=False)  # of the array


@dataclass(frozen=True, slots=True, repr=False)
class Member:
    base: "Expr"
    name: str
    type: Type


@dataclass(frozen=True, slots=True, repr=False)
class Dereference:
    address: "Expr"
    type: Type
    mention: Mention | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True, repr=False)
class Address:
    place: "Expr"
    type: Type
    # Of a section that starts there: its size, and its last element.
    section: tuple["Expr", "Expr"] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True, repr=False)
class Operation:
    """An operator with C's spelling and meaning. `?:` has three operands."""

    operator: str
    operands: tuple["Expr", ...]
    type: Type


@dataclass(frozen=True, slots=True, repr=False)
class Convert:
    value: "Expr"
    type: Type


@dataclass(frozen=True, slots=True, repr=False)
class Intrinsic:
    """A call of a function in the device headers. intrinsics.py has a row for each."""

    name: str
    arguments: tuple["Expr", ...]
    type: Type | None
    names_result: bool = False  # the arguments do not determine the result's type

    @property
    def effects(self) -> Effect:
        return effects_of(self.name)


@dataclass(frozen=True, slots=True, repr=False)
class ForeignCall(Intrinsic):
    """A call of a function in CUDA C, whose effects only the link finds out."""

    known_effects: Effect = Effect.NONE

    @property
    def effects(self) -> Effect:
        return self.known_effects


@dataclass(frozen=True, slots=True, repr=False)
class Check(Intrinsic):
    """Stops the kernel unless its first argument holds. The others replace each # of `message`."""

    message: str = ""
    location: Location | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Call:
    function: "Function"
    arguments: tuple["Expr", ...]
    type: Type | None


Expr = (
    Variable
    | Literal
    | Builtin
    | Element
    | Member
    | Dereference
    | Address
    | Operation
    | Convert
    | Intrinsic
    | Call
)


@dataclass(eq=False, repr=False)
class Target:
    """Identifies a loop or block to the jumps that leave or continue it."""

    name: str


@dataclass(slots=True, repr=False)
class Assign:
    place: Expr
    value: Expr


@dataclass(repr=False)
class Evaluate:
    call: Expr


@dataclass(repr=False)
class If:
    condition: Expr
    then: list["Statement"]
    otherwise: list["Statement"] = field(default_factory=list)


MOST_BYTES_IN_EACH_LANE = 128  # of an array that each thread of a team may have a copy of


class Division(NamedTuple):
    """Among teams and threads that a program can tell apart. A mark on its start has the chunks."""

    depth: int  # of the nest
    among_teams: bool
    among_threads: bool
    is_in_blocks: bool  # one for each thread
    keeps_order: bool  # its results count on earlier iterations going to earlier threads
    is_in_order: bool  # and on those running first


class Numbering(NamedTuple):
    """Of a region whose code may ask for its teams and threads."""

    is_marked: bool  # it was known to. Otherwise its loops stand for the next two
    has_teams: bool
    has_threads: bool
    is_counted: bool  # the program names the number of teams
    limit: Variable | None  # of the threads in each


@dataclass(repr=False)
class Sharing:
    """What a directive says of a loop. It permits, and the loop still means what it does alone."""

    is_declared: bool  # the program promises that the iterations are independent
    is_ordered: bool  # it wants them in order
    has_level: bool  # it names worker or vector
    reductions: list[tuple[str, Variable]]  # those declared, each after its operator
    private: list[Variable]  # all that were made for its body
    gang_dimension: int = 0  # of the gangs that share it out
    counted: "LoopIndex | None" = None  # for findings, where the loop has only a counter
    division: Division | None = None
    is_of_threads: bool = False  # its iterations are those of a team, which meet where they like
    # For the sanitizer: each thread has its own of these, which outlives the loop.
    kept: tuple[Variable, ...] = ()


@dataclass(repr=False)
class For:
    """A DO loop. Its body cannot change `variable`, `stop` or `step`.

    It runs its trip count, whatever the bounds. Only the value that it leaves in `variable` wraps.
    """

    target: Target
    variable: Expr
    start: Expr
    stop: Expr
    step: Expr
    body: list["Statement"]
    sharing: Sharing | None = None


@dataclass(repr=False)
class Block:
    """Statements that a jump can leave. With `repeats`, they run until one does."""

    target: Target
    body: list["Statement"]
    repeats: bool = False


@dataclass(repr=False)
class Jump:
    kind: str  # exit, cycle or goto
    target: Target


@dataclass(repr=False)
class Label:
    target: Target


@dataclass(repr=False)
class Return:
    value: Expr | None = None


@dataclass(repr=False)
class Print:
    items: list[Expr]  # scalars, or the address of formatted text that a null character ends
    ends_line: bool


@dataclass(repr=False)
class Position:
    """The statements that follow come from this line."""

    location: Location
    opens: "SourceScope | None" = None  # for a debugger, which has those names from here on
    closes: "SourceScope | None" = None
    is_continuation: bool = False  # of the next statement, so it has no code of its own


@dataclass(repr=False)
class Reduction:
    operator: str  # one of `cufc::op` in the device header
    partial: Variable
    result: Variable  # the address of the initial value, which the total replaces
    members: tuple[str, ...] = ()  # that lead from there to the value
    keeps_nan: bool = False  # if that is the initial value

    @property
    def slots(self) -> int:
        """Of the scratch memory, in which each block has 16 bytes for each."""
        return -(-size_of(self.partial.type) // 16)


class LoopIndex(NamedTuple):
    """How a variable of the source follows from a counter."""

    name: str
    start: Expr
    step: Expr
    is_declared: bool = False  # the program promises that its iterations are independent
    told: str | None = None  # its name in a check's message. One over an array's elements has ""
    trips: int | None = None  # if its limits are constants


@dataclass(repr=False)
class ParallelLoop:
    """The loop nest of a `cuf.kernel`. Each counter runs from 0, and the first is innermost."""

    target: Target
    counters: list[Variable]
    counts: list[Variable]
    private: list[Variable]
    reductions: list[Reduction]
    body: list["Statement"]
    indices: list[LoopIndex] = field(default_factory=list, compare=False)
    has_levels: bool = False  # several threads may share one iteration
    may_split_totals: bool = False  # among threads, where no directive asks for that
    is_vector: bool = False  # the program wants a thread for each
    # Where its iterations are gangs: for each dimension, this one's number from 0, and their count.
    gangs: Sequence[tuple[Variable, Variable]] = ()
    numbering: Numbering | None = None
    noun: str = "kernel loop"  # what messages call the construct that it is from
    ordered: Sequence[Variable] = ()  # the counters to which a launch may give just one thread


@dataclass(repr=False)
class ThreadLoop:
    """Runs its body for the threads of a block, a row at a time. Only the CPU's passes make it."""

    body: list["Statement"]
    row_tests: tuple[Expr, ...] = ()  # a row that fails one is skipped
    firsts: tuple[Expr, ...] = ()  # x is at least each of these,
    ends: tuple[Expr, ...] = ()  # less than each of these,
    step: int = 1
    residue: int = 0  # and this much more than a multiple of the step
    private: list[Variable] = field(default_factory=list)


Statement = (
    Assign
    | Evaluate
    | If
    | For
    | Block
    | Jump
    | Label
    | Return
    | Print
    | Position
    | ParallelLoop
    | ThreadLoop
)


class Passing(Enum):
    """What the host hands to a launch, and so which parameters the kernel gets for it."""

    VALUE = "value"  # the value itself
    COPY = "copy"  # the address of a host scalar; the kernel gets its value
    ADDRESS = "address"  # an address that the device reaches
    RESULT = "result"  # the address of a host scalar that the kernel changes
    INDIRECT = "indirect"  # the address of an allocatable or pointer scalar
    ARRAY = "array"  # a descriptor; the kernel gets its base, bounds and strides apart


@dataclass(eq=False, repr=False)
class Argument:
    name: str
    passing: Passing
    value: Variable
    lowers: list[Variable] = field(default_factory=list)
    extents: list[Variable] = field(default_factory=list)
    strides: list[Variable | None] = field(default_factory=list)  # None where it is always 1
    is_pointer: bool = False  # its descriptor's strides count in spans, not elements
    presence: Variable | None = None  # of an optional value
    length: Variable | None = None  # of a string, if that is not constant
    # Under -Mbounds: the offset of the first element that the device has, and their number.
    part: list[Variable] = field(default_factory=list)

    @property
    def parameters(self) -> list[Variable]:
        others = filter(None, (*self.strides, self.presence, self.length))
        return [self.value, *self.lowers, *self.extents, *others, *self.part]


class HostPlace(NamedTuple):
    """Where the host has a variable of a module or of a COMMON block."""

    symbol: str
    offset: int
    name: str
    fields: str = ""  # if targets of its components go with it, as pointers.h reads them


@dataclass(eq=False, repr=False)
class ModuleVariable:
    """Device data of a module, or saved data of device code. It is a kernel's hidden argument."""

    accessor: str  # linker name of the host function that gives its address
    argument: Argument
    memory: Memory
    bytes: int = 0  # of fixed-size data
    saved: Variable | None = None  # its type and first value, if no host code declares it
    on_host: HostPlace | None = None  # if it is the copy of host data, whose accessor is only a key


@dataclass(eq=False, repr=False)
class Function:
    name: str  # unique in the file
    location: Location
    parameters: list[Variable] = field(default_factory=list)
    result: Type | None = None
    locals: list[Variable] = field(default_factory=list)
    body: list[Statement] = field(default_factory=list)
    module_variables: list[ModuleVariable] = field(default_factory=list)  # those it names itself
    changed_variables: list[ModuleVariable] = field(default_factory=list)  # those with `on_host`
    symbol: str = ""  # unique in the program, if other files can call it
    is_external: bool = False  # the file has only its interface, and the link finds its body
    is_for_gpu_only: bool = False  # it is in CUDA C that has no code for the CPU
    prints_in_c: bool = False  # it is in CUDA C that calls printf
    has_marks: bool = False  # intrinsics that `transforms/threads/` replaces
    source: "SourceScope | None" = None  # for a debugger
    checks: Checks = Checks.NONE


class Separation(NamedTuple):
    """If the data of each pair lie apart, nothing else reaches what one of `addresses` does."""

    pairs: list[tuple[Argument, Argument]]
    addresses: list[Variable]


class Origin(NamedTuple):
    """What the user wrote that became a kernel, in the words of runtime/device/origin.h."""

    name: str = ""
    form: str = "subroutine"
    model: str = "cuda_fortran"
    where: str = ""  # as a region's launch names its line


class Follower(NamedTuple):
    """A kernel that may be launched next, while another is still held back."""

    kernel: "Kernel"
    # Arguments of the earlier and of this one that the source suggests are the same. Only a test
    # of the launches proves it.
    alike: tuple[tuple[Argument, Argument], ...]
    in_next_trip: bool = False  # of a loop in host code


@dataclass(eq=False, repr=False)
class Kernel:
    function: Function
    launcher: str  # linker name of the host function that launches it
    arguments: list[Argument]
    launch_bounds: list[int] = field(default_factory=list)
    cluster: list[int] = field(default_factory=list)  # its three extents, in blocks
    cooperative: bool = False
    numbers: int = 0  # of a kernel loop: how many of its first arguments give the loops' bounds
    is_serial: bool = False  # a kernel loop that is one iteration, within which its loops run
    has_host_form: bool = False  # which can run instead, if a callee is missing at the link
    has_aliases: bool = False  # what it changes through one argument, it may reach through another
    separation: Separation | None = None  # how a launch can tell that it has none after all
    handle: str = ""  # linker name of the function that identifies it to cudafor
    held_apart: list[str] = field(default_factory=list)  # accessors of what a loop has copies of
    read_ahead: list[str] = field(default_factory=list)  # likewise, of what it only reads
    notes: tuple[tuple[Location, str], ...] = ()  # for -Minfo
    origin: Origin = field(default_factory=Origin)
    followers: list[Follower] = field(default_factory=list)
    last_uses: list[Argument] = field(default_factory=list)  # arrays that nothing reads afterwards
    results_may_wait: bool = False  # the host needs none before it has launched the follower
    # Those whose launches the runtime may replace by one of this. Then it has no launcher.
    members: Sequence["Kernel"] = ()
    # An iteration with the same meaning, whose parts can take turns on a short piece of a row.
    body_for_cpu: Sequence[Statement] = ()

    @property
    def source_name(self) -> str:
        return self.function.name.rpartition("_MOD_")[2].removesuffix("_")

    @property
    def noun(self) -> str:
        """What messages call one that has a `loop`."""
        return self.loop.noun if self.loop else "kernel loop"

    @property
    def loop(self) -> ParallelLoop | None:
        return next((s for s in self.function.body if isinstance(s, ParallelLoop)), None)


@dataclass(repr=False)
class DeviceCode:
    records: list[Record] = field(default_factory=list)  # each after those that it contains
    functions: list[Function] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    offered: list[Function] = field(default_factory=list)  # to files that see only an interface
    optimizes_steps: bool = False
    has_variants_apart: bool = False  # the GPU's general ones have images of their own
    keeps_bodies_whole: bool = False  # however long the compilers then take
