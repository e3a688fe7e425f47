"""How host code finds the device's copy of mapped data, for a launch or for its own use."""

from dataclasses import dataclass
from enum import IntFlag


class Use(IntFlag):
    """What a launch does about host data that may have a copy. As in directives/launches.cpp."""

    NONE = 0
    # If it has none:
    MAPS = 1  # it gets one until the data scope closes
    REQUIRED = 2
    MAY_LACK_COPY = 4  # it keeps the host's address
    IF_PRESENT = 8  # a scalar, whose address is then null. The argument before it is its value
    RESULT = 16  # a scalar, which then comes back to the host
    SNAPSHOT = 32  # it gets the host's values in new memory, even if it has a copy
    WRITES = 64
    WRITES_BEYOND = 128  # integers or logicals may change behind its components
    IS_NAMED = 256  # by a clause, so the program answers for a copy that lacks some of it
    HAS_NO_END = 512  # it is assumed-size
    MAPS_ALL = 1024  # since later launches may touch other parts
    HAS_PARTS = 2048  # an object that goes by value, which a copy of one part cannot stand for
    MAY_BE_IN_USE = 4096  # by an earlier launch, so a scalar in managed memory stays there
    MAPS_COMPONENTS = 8192  # those that its fields describe go with it
    WRITES_COMPONENTS = 16384  # anything may change behind them


class Doubt(IntFlag):
    """Why the device may have a newer value, though no mapping says so: see current_values.cpp."""

    NONE = 0
    IF_WRITTEN_BEYOND = 1  # as IF_ATTACHED, once some launch has had WRITES_BEYOND
    IN_ANY_CASE = 2
    IF_MANAGED = 4
    IF_ATTACHED = 8  # to a component, through which kernels find it by themselves


@dataclass(frozen=True, repr=False)
class Section:
    """It holds all that a region touches of an array. An empty bound is the array's own."""

    bounds: tuple[tuple[str, ...], ...]
    conditions: tuple[str, ...] | None  # under which each bound is surely reached


@dataclass(frozen=True, repr=False)
class Lookup:
    """How a launch finds the device's copy of an argument."""

    scope: str
    use: Use
    section: Section | None = None
    fields: str = ""  # where each element has pointers, as the runtime's pointers.h reads it
