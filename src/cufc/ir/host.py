"""Host code: the user's Fortran as text, and an operation wherever CUDA is involved.

The `cuf.` operations carry the names that LLVM Flang gives them. Their operands are Fortran
expressions, which gfortran compiles.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING

from cufc.diagnostics import Location
from cufc.ir.device import DeviceCode, Kernel, Passing
from cufc.ir.runtime import Routine, Takes
from cufc.ir.types import Memory

if TYPE_CHECKING:
    from cufc.ir.lookups import Lookup


class Spacing(IntEnum):
    """What the strides in gfortran's descriptor of an array count.

    Its span cannot be trusted otherwise: `a = reshape(...)` allocates `a` and leaves that unset.
    """

    ELEMENTS = 0
    SPANS = 1  # behind a pointer
    PARTS = 2  # `a%x` or `s(2:3)`, which gfortran describes rightly only to C


class Describing(IntEnum):
    """How the runtime learns where the elements of host data lie."""

    FOR_C = 0  # gfortran packs parts for any other callee
    NATIVE = 1  # after `a = reshape(...)` it gives C wrong strides
    # From the first and the last element, where it may be wrong either way:
    MEASURED = 2
    MEASURED_WITH_GAPS = 3


class Holder(StrEnum):
    ALLOCATABLE = "allocatable"
    POINTER = "pointer"


class Direction(StrEnum):
    HOST_HOST = "host_host"  # never that of a valid transfer
    HOST_DEVICE = "host_device"
    DEVICE_HOST = "device_host"
    DEVICE_DEVICE = "device_device"


@dataclass(frozen=True, slots=True, repr=False)
class Data:
    """A variable or an expression."""

    text: str
    memory: Memory = Memory.HOST
    rank: int = 0
    type: str = ""  # as a declaration in this scope spells it
    holder: Holder | None = None  # when it is a whole allocatable or pointer
    bounds_of: str = ""  # the whole array whose lower bounds it has; without one they are 1
    has_procedures: bool = False  # gfortran cannot pass such a type as type(*)
    hides_elements: bool = False  # gfortran must not visit its elements to deallocate it
    spacing: Spacing = Spacing.ELEMENTS
    describing: Describing = Describing.FOR_C
    spelling: str = ""  # what a message calls it: the user's words, with no stand-in among them
    lookup: "Lookup | None" = None  # only in the arguments of a `KernelLoop`

    @property
    def presence(self) -> str:
        """The condition that an allocatable or pointer has memory."""
        test = "associated" if self.holder is Holder.POINTER else "allocated"
        return f"cufc_{test}({self.text})"


Argument = Data | str | bool | None  # as `runtime.Takes` says; None is absent


@dataclass(slots=True, repr=False)
class Text:
    """Fortran for gfortran: one statement, as a piece for each of its lines."""

    pieces: list[tuple[Location, str]]


@dataclass(repr=False)
class RuntimeCall:
    """An operation if the routine is a subroutine. A function is listed by its `Block`."""

    location: Location
    routine: Routine
    arguments: list[Argument]


@dataclass(repr=False)
class Call:
    """A call of the user's subroutine, or of one that cufc writes."""

    location: Location
    reference: str  # its name and arguments


@dataclass(repr=False)
class Assign:
    """An assignment that gfortran does."""

    location: Location
    target: str
    value: str
    is_pointer: bool = False


@dataclass(repr=False)
class HostAllocation:
    """An ALLOCATE or DEALLOCATE statement that gfortran does, in host memory."""

    location: Location
    object: str
    options: dict[str, str] = field(default_factory=dict)
    type: str = ""
    deallocates: bool = False


@dataclass(repr=False)
class Nullify:
    location: Location
    data: Data


@dataclass(repr=False)
class ErrorStop:
    location: Location
    message: str


@dataclass(repr=False)
class If:
    location: Location
    condition: str
    body: list["Operation"] = field(default_factory=list)
    otherwise: list["Operation"] = field(default_factory=list)


@dataclass(repr=False)
class Do:
    location: Location
    index: str
    first: str
    last: str
    body: list["Operation"] = field(default_factory=list)
    step: str = ""

    @property
    def control(self) -> str:
        return f"{self.index} = {', '.join(filter(None, (self.first, self.last, self.step)))}"


@dataclass(repr=False)
class Associate:
    location: Location
    name: str
    selector: str
    body: list["Operation"] = field(default_factory=list)


@dataclass(repr=False)
class Subroutine:
    """One that cufc writes."""

    location: Location
    prefixes: list[str]
    name: str
    dummies: list[str]
    specification: list[str]
    body: list["Operation"]


@dataclass(repr=False)
class View:
    """Names the device's copy of fixed-size data, of which the host declares only a shadow."""

    name: str
    shadow: Data
    bounds: list[tuple[int, int]]
    initialized: bool  # the shadow holds an initial value
    as_pointer: bool  # else a Cray pointee, which allows sequence association but is no target


@dataclass(repr=False)
class Block:
    """Gives temporaries and views to the operations that stand for one statement."""

    location: Location
    body: list["Operation"]
    declarations: list[str] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    functions: list[RuntimeCall] = field(default_factory=list)  # within its expressions


@dataclass(eq=False, repr=False)
class Region:
    """The executable part of a procedure or BLOCK that has local CUDA data."""

    name: str
    body: list["Operation"] = field(default_factory=list)


@dataclass(repr=False)
class Leave:
    """A RETURN, EXIT, CYCLE or GO TO that leaves regions."""

    statement: Text
    regions: list[Region]


@dataclass(repr=False)
class Alloc:
    """`cuf.alloc`: local data comes to life. An allocatable has no bounds, only its descriptor."""

    location: Location
    data: Data
    bounds: list[tuple[str, str]] | None


@dataclass(repr=False)
class Free:
    """`cuf.free`: the end of local data."""

    location: Location
    data: Data
    is_borrowed: bool = False  # its memory has another owner, and stays


@dataclass(repr=False)
class Allocate:
    """`cuf.allocate`: one object of an ALLOCATE statement."""

    location: Location
    data: Data
    bounds: list[tuple[str, str]]
    mold: Data | None = None  # gives the bounds instead
    stream: str = ""
    pinned: str = ""
    stat: str = ""  # a default integer; nothing is done unless it is zero
    errmsg: str = ""


@dataclass(repr=False)
class Deallocate:
    """`cuf.deallocate`: one object of a DEALLOCATE statement."""

    location: Location
    data: Data
    stat: str = ""
    errmsg: str = ""


@dataclass(repr=False)
class DataTransfer:
    """`cuf.data_transfer`: an assignment done by the runtime."""

    location: Location
    destination: Data
    source: Data
    direction: Direction
    reallocates: bool = False


@dataclass(repr=False)
class Migrate:
    """Moves an allocatable into the memory of its attribute, if gfortran allocated it."""

    location: Location
    data: Data


@dataclass(repr=False)
class Configuration:
    """A shape is one integer or dim3, or a list of integers. `*` leaves the choice to cufc."""

    grid: list[str]
    block: list[str]
    shared_bytes: str = ""
    stream: str = ""


@dataclass(frozen=True, repr=False)
class Dummy:
    name: str
    type: str
    rank: int
    passing: Passing
    attributes: tuple[str, ...] = ()
    has_descriptor: bool = False
    unchecked: bool = False  # takes any type, kind and rank
    takes_any_memory: bool = False


@dataclass(repr=False)
class KernelLaunch:
    """`cuf.kernel_launch`: a call with chevrons."""

    location: Location
    kernel: str
    configuration: Configuration
    dummies: list[Dummy]
    arguments: list[Data | None]  # in the order of the dummies
    declares_kernel: bool = False  # the user gave it no interface


@dataclass(repr=False)
class KernelLoop:
    """`cuf.kernel`: a loop nest that was outlined as a kernel, and what it captures."""

    location: Location
    kernel: Kernel
    configuration: Configuration
    numbers: list[str]  # the kernel's first arguments, which give the loops' bounds
    arguments: list[Data]
    guards: list[list[str]]  # for each argument, what must hold for it to exist
    is_pure: bool = False  # it stands in a pure procedure


@dataclass(repr=False)
class Stub:
    """The body of a device procedure on the host. A kernel's stub launches it."""

    location: Location
    dummies: list[Dummy]
    result: Dummy | None
    launcher: str  # empty for a device procedure, which host code cannot call
    has_body: bool  # false in an interface block
    inherits: bool = False  # its dummies are declared by the interface of a module procedure


@dataclass(repr=False)
class Accessor:
    """A host function that gives a module variable's address to the launchers of any file."""

    location: Location
    name: str
    data: Data | None  # without one, it only sets something up
    setup: Block
    imports: list[str]


Operation = (
    Text
    | RuntimeCall
    | Call
    | Assign
    | HostAllocation
    | Nullify
    | ErrorStop
    | If
    | Do
    | Associate
    | Subroutine
    | Block
    | Region
    | Leave
    | Alloc
    | Free
    | Allocate
    | Deallocate
    | DataTransfer
    | Migrate
    | KernelLaunch
    | KernelLoop
    | Stub
    | Accessor
)


@dataclass(repr=False)
class Program:
    """One source file."""

    host: list[Operation]
    device: DeviceCode
    initializers: list[str]  # accessors that must run before the main program starts
    replaced_symbols: dict[str, str] = field(default_factory=dict)  # gfortran's, by cufc's
    # The symbols that stand in, weakly, for those that another object may define.
    fallbacks: dict[str, str] = field(default_factory=dict)
    has_runs: bool = False
    is_sanitized: bool = False
    needs_io_counters: bool = False  # the variable of an implied DO is read after its statement
    notes: list[tuple[Location, str]] = field(default_factory=list)  # for -Minfo
    stubs: set[str] = field(default_factory=set)  # the linker's names that they may have
    continued: list[list[Location]] = field(default_factory=list)  # statements' lines, for gdb


def line(location: Location, text: str) -> Text:
    return Text([(location._replace(column=0), text)])


def bodies_of(operation: Operation) -> list[list[Operation]]:
    """The lists of operations directly within one."""
    match operation:
        case If():
            return [operation.body, operation.otherwise]
        case Block() | Region() | Do() | Associate() | Subroutine():
            return [operation.body]
        case Accessor():
            return [[operation.setup]]
    return []


def walk(operations: list[Operation]) -> Iterator[Operation]:
    """Each operation, before those within it."""
    pending = operations[::-1]
    while pending:
        operation = pending.pop()
        yield operation
        for body in reversed(bodies_of(operation)):
            pending += reversed(body)


def where(location: Location) -> str:
    """Names the user's line to the runtime."""
    return f"{location.file}:{location.line}"


def reference(routine: Routine, *arguments: Argument) -> str:
    """The routine's name and arguments in Fortran."""
    texts, needs_keyword = [], False
    for parameter, argument in zip(routine.parameters, arguments, strict=False):
        if argument is None:
            needs_keyword = True
            continue
        text = argument.text if isinstance(argument, Data) else str(argument)
        match parameter.takes:
            case Takes.INTEGER:
                text = f"{text}_8" if text.isdecimal() else f"cufc_int({text}, 8)"
            case Takes.FLAG:
                text = f".{text.lower()}._1"
            case Takes.TEXT:
                text = _c_string(text)
        texts.append(f"{parameter.name}={text}" if needs_keyword else text)
    return f"{routine.name}({', '.join(texts)})"


def quoted(text: str) -> str:
    text = "".join(c if c.isprintable() else "?" for c in text)
    # Under -fbackslash, one would start an escape, unless nothing follows it.
    return "'" + text.replace("'", "''").replace("\\", "\\'//'") + "'"


def _c_string(text: str) -> str:
    return f"{quoted(text)}//cufc_end"


def direction_of(source: Memory, destination: Memory) -> Direction:
    sides = ("device" if memory.device_reaches else "host" for memory in (source, destination))
    return Direction("_".join(sides))
