"""What one piece of host code means for the launches that are held while it runs."""

from dataclasses import dataclass, field

from cufc.analysis.runs.callees import Callee
from cufc.semantics import resolved, typed
from cufc.semantics.symbols import Variable

LONG_WORK = "host code that may take long"
MOST_WORK = 500  # statements and elements, which take the host about as long as a launch


@dataclass
class Conduct:
    """Code without an obstacle is quiet: brief, and unable to see the device or the clock."""

    obstacle: str = ""  # in words that follow "before"
    work: int = 0
    # As `exposure.py` says. None is data whose address cannot be taken ahead of the code.
    exposed: list[typed.Designator | None] = field(default_factory=list)
    changed: list[Variable] = field(default_factory=list)
    launches: bool = False
    regions: list[resolved.Offload] = field(default_factory=list)
    is_awaited: bool = False  # the host waits for its launch
    # Its results that the host would read freely. None is any whose address cannot be taken.
    left: list[typed.Designator | None] = field(default_factory=list)
    sends: bool = False  # the runtime lets no launch wait past it
    is_directive: bool = False
    callee: Callee | None = None  # which may launch
    helpers: list[resolved.Body] = field(default_factory=list)  # callees that release as needed
    ignored_wait: typed.Call | None = None  # of cudafor, whose status nothing reads

    @property
    def is_active(self) -> bool:
        return not self.obstacle and (self.launches or self.callee is not None)

    @property
    def may_owe_wait(self) -> bool:
        return self.is_active or self.is_directive or bool(self.helpers or self.ignored_wait)

    def include(self, other: "Conduct", times: int = 1) -> None:
        """For code that neither launches nor waits."""
        self.work += times * other.work
        self.exposed += [None] if other.exposed else []
        self.sends |= other.sends
        self.changed += other.changed
        self.helpers += other.helpers


class Obstacle(Exception):
    """Ends the study of code that is not quiet."""
