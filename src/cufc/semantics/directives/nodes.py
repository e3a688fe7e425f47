"""The resolved forms of directives in host code.

One that encloses statements is the header of a construct: a `DataDirective` that of a DATA_REGION,
and a `Compute` that of a COMPUTE_REGION, whose body is host statements and offload regions.
"""

from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple

from cufc.diagnostics import Location
from cufc.semantics import resolved, typed
from cufc.semantics.device_aliases import DeviceAlias
from cufc.semantics.directives.teams import Teams
from cufc.semantics.directives.written import Written
from cufc.semantics.region_rules import RegionRules
from cufc.syntax import tree


class Action(StrEnum):
    """The value is what messages, and the roles of the data routines, call it."""

    COPY = "copy"
    COPY_IN = "copyin"
    COPY_OUT = "copyout"
    CREATE = "create"
    NO_CREATE = "no_create"
    PRESENT = "present"
    DELETE = "delete"
    DEVICE_POINTER = "deviceptr"
    ATTACH = "attach"
    DETACH = "detach"
    UPDATE_DEVICE = "device"
    UPDATE_HOST = "host"
    USE_DEVICE = "use_device"
    DEVICE_RESIDENT = "device_resident"
    LINK = "link"


class Purpose(Enum):
    """What a directive does with the data of its clauses."""

    HOLD = auto()  # until its construct or its scope ends
    ENTER = auto()
    EXIT = auto()
    UPDATE = auto()


class Default(StrEnum):
    """For arrays and objects that no clause names."""

    UNSPECIFIED = ""
    PRESENT = "present"
    NONE = "none"


@dataclass(eq=False, repr=False)
class DataClause:
    """One variable of a clause."""

    action: Action
    place: typed.Designator
    zeroes: bool = False
    common_block: str = ""  # if the clause names that, and so this member
    extends_previous: bool = False  # any member but the first
    always_copies: bool = False  # not only when the copy starts or ends
    is_required: bool = False  # absent data stops the program, whatever the action
    may_be_absent: bool = False
    finalizes: bool = False
    is_provisional: bool = False  # its copy lasts, but gives way to the clauses that name it later


class Wording(IntEnum):
    """Whose words run-time messages and findings use. As in runtime/directives/wording.h."""

    OPENACC = 0
    OPENMP = 1
    CONCURRENT = 2
    SHARED_MEMORY = 3  # OpenMP's, where it has no maps
    MANAGED_MEMORY = 4  # the same, under -gpu=managed


class MappingRules(NamedTuple):
    """How a model's directives use the present table."""

    wording: Wording = Wording.OPENACC
    # Constructs and standalone directives share one count, which each changes by 1 at most.
    has_one_count: bool = False
    maps_components: bool = False  # an object's allocatable ones go with it
    maps_targets: bool = False  # and, in a region, the pointer components that this names
    keeps_pointers: bool = False  # a component keeps the target that a region gives it


class Use(IntEnum):
    """What a task is said to do with some data. As in runtime/openmp/target_tasks.cpp."""

    READS = 0
    WRITES = 1
    AS_OBJECT_SAYS = 2  # the data holds an address and a use
    WRITES_ALL = 3


@dataclass(repr=False)
class Task:
    """Work that names its device, and is ordered by the data that it names, not by a queue."""

    device: typed.Expr | None = None  # None is the default one
    dependences: list[tuple[Use, typed.Designator | None]] = field(default_factory=list)

    def expressions(self) -> list[typed.Expr]:
        places = (place for _, place in self.dependences)
        return [*filter(None, (self.device, *places))]


@dataclass(repr=False)
class Queueing:
    """Where work goes, and what it waits for first."""

    is_async: bool = False
    queue: typed.Expr | None = None  # None is the default one
    waits: bool = False
    awaited: list[typed.Expr] = field(default_factory=list)  # none is all
    awaited_device: typed.Expr | None = None
    task: Task | None = None

    def expressions(self) -> list[typed.Expr]:
        own = filter(None, (self.queue, *self.awaited, self.awaited_device))
        return [*own, *(self.task.expressions() if self.task else [])]


@dataclass(eq=False, repr=False)
class DataDirective(resolved.Directive):
    purpose: Purpose = Purpose.HOLD
    data: list[DataClause] = field(default_factory=list)
    condition: typed.Expr | None = None
    queueing: Queueing = field(default_factory=Queueing)
    default: Default = Default.UNSPECIFIED
    finalizes: bool = False
    if_present: bool = False
    end: Location | None = None  # of a data construct
    mapping: MappingRules = field(default_factory=MappingRules)
    # In the body of a data construct, these mean the device's copies, or lead to those.
    aliases: list[DeviceAlias] = field(default_factory=list)
    translated: list[typed.VariableRef] = field(default_factory=list)  # C pointers

    def expressions(self) -> list[typed.Expr]:
        places = [each.place for each in self.data]
        places += [*(each.sought for each in self.aliases), *self.translated]
        return [*places, *filter(None, [self.condition]), *self.queueing.expressions()]


@dataclass(eq=False, repr=False)
class Compute(DataDirective):
    name: str = ""  # for the front end, which finds it again as that of each region's scope
    rules: RegionRules = field(default_factory=RegionRules)
    around: list[DataDirective] = field(default_factory=list)  # data constructs, innermost first
    implied: list[DataClause] = field(default_factory=list)  # shared scalars, which need no copy
    gangs: list[typed.Expr] = field(default_factory=list)
    workers: typed.Expr | None = None
    teams: Teams | None = None
    vector_length: typed.Expr | None = None
    on_host: typed.Expr | None = None  # if it holds, the host runs the construct's second part
    written: Written | None = None
    host_limits: list[resolved.Assignment] = field(default_factory=list)  # run before the body
    is_one_launch: bool = True
    # The runtime chooses whether the host runs it. `scheduling/` then moves the second part to
    # `host_form`, where no analysis takes its reads for those of later code.
    chooses_place: bool = False
    host_form: list[resolved.Node] = field(default_factory=list)
    notes: list[tuple[Location, str]] = field(default_factory=list)  # for -Minfo

    def expressions(self) -> list[typed.Expr]:
        sizes = filter(None, (*self.gangs, self.workers, self.vector_length, self.on_host))
        return [*super().expressions(), *sizes, *(each.value for each in self.host_limits)]

    @property
    def visible(self) -> list[DataClause]:
        """Its own clauses, and those of the data constructs and the procedures around it."""
        declared = (each.declared for each in self.scope.enclosing() if not each.is_module)
        directives = (self, *self.around, *filter(None, declared))
        return [*self.implied, *(clause for each in directives for clause in each.data)]


@dataclass(eq=False, repr=False)
class HostLoop(resolved.Directive):
    """The header of a DATA_REGION whose loop the host runs, on the data that a device would use."""

    instead_of: Compute


@dataclass(eq=False, repr=False)
class Copying(resolved.Assignment):
    """Starts a private variable from the host's own value, if that has one."""

    is_current: bool = False  # or from the device's, if that has a copy


@dataclass(eq=False, repr=False)
class Scratch(resolved.Statement):
    """Allocates a temporary array on the device, with an element for each iteration of a nest."""

    array: typed.VariableRef
    limits: list[resolved.Limits]

    def expressions(self) -> list[typed.Expr]:
        return [each for limits in self.limits for each in limits.expressions()]


@dataclass(eq=False, repr=False)
class Reshaping(resolved.Statement):
    """Gives the allocatable left side of an assignment the shape of the right side."""

    array: typed.Designator
    limits: list[resolved.Limits]  # of a nest over that shape
    keeps_bounds: bool  # otherwise they start from 1
    may_move: bool  # otherwise another shape stops the program

    def expressions(self) -> list[typed.Expr]:
        return [each for limits in self.limits for each in limits.expressions()]


@dataclass(eq=False, repr=False)
class StandIn(typed.VariableRef):
    """A temporary that holds the value of a part of an expression."""

    original: tree.Expr


@dataclass(eq=False, repr=False)
class IsMapped(typed.Expr):
    """Whether one of these scalars has a copy on the device."""

    places: list[typed.Designator]
