"""Types and memory spaces."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property


class Memory(Enum):
    """Where data lives. The value is the attribute that puts it there."""

    HOST = "host"
    PINNED = "pinned"
    DEVICE = "device"
    MANAGED = "managed"
    UNIFIED = "unified"
    CONSTANT = "constant"
    SHARED = "shared"

    @property
    def host_reaches(self) -> bool:
        return self in (Memory.HOST, Memory.PINNED, Memory.MANAGED, Memory.UNIFIED)

    @property
    def device_reaches(self) -> bool:
        return self not in (Memory.HOST, Memory.PINNED)

    @property
    def allocator(self) -> int:
        """The slot in the runtime's allocator registry."""
        return (Memory.HOST, Memory.PINNED, Memory.DEVICE, Memory.MANAGED, Memory.UNIFIED).index(
            self
        )


@dataclass(frozen=True)
class Scalar:
    """An intrinsic type."""

    category: str  # integer, real, complex, logical or character
    kind: int
    length: int | None = None  # of a character type, when it is constant

    def __str__(self) -> str:
        if self.category == "character":
            return f"character({'*' if self.length is None else self.length})"
        return f"{self.category}({self.kind})"


@dataclass(frozen=True)
class Field:
    name: str
    type: "Type"
    # For a debugger:
    bounds: tuple[tuple[int, int], ...] = field(default=(), compare=False)
    is_pointer: bool = field(default=False, compare=False)


@dataclass(eq=False)
class Record:
    """A derived type, laid out as gfortran lays it out."""

    name: str
    fields: list[Field] = field(default_factory=list)

    def __str__(self) -> str:
        return f"type({self.name})"

    @cached_property
    def alignment(self) -> int:
        return max((alignment_of(member.type) for member in self.fields), default=1)

    @cached_property
    def places(self) -> dict[str, tuple[int, int]]:
        """The offset and the bytes of each field."""
        found, end = {}, 0
        for member in self.fields:
            start, bytes = end + -end % alignment_of(member.type), size_of(member.type)
            found[member.name], end = (start, bytes), start + bytes
        return found

    @cached_property
    def size(self) -> int:
        end = max(map(sum, self.places.values()), default=0)
        return end + -end % self.alignment


@dataclass(frozen=True)
class Pointer:
    target: "Type"

    def __str__(self) -> str:
        return f"*{self.target}"


@dataclass(frozen=True)
class Storage:
    """Room for a fixed number of elements."""

    element: "Type"
    size: int

    def __str__(self) -> str:
        return f"{self.element}[{self.size}]"


@dataclass(frozen=True)
class Descriptor:
    """gfortran's descriptor of an allocatable or pointer array."""

    element: "Type"
    rank: int

    def __str__(self) -> str:
        return f"descriptor<{self.element}, {self.rank}>"


@dataclass(frozen=True)
class Scratch:
    """Room for a number of elements known only at run time, freed when the function returns."""

    element: "Type"

    def __str__(self) -> str:
        return f"{self.element}[]"


Type = Scalar | Record | Pointer | Storage | Descriptor | Scratch

INTEGER = Scalar("integer", 4)
INDEX = Scalar("integer", 8)
REAL = Scalar("real", 4)
HALF = Scalar("real", 2)
LOGICAL = Scalar("logical", 4)
NUMERIC = ("integer", "real", "complex")  # the categories of numbers
# What gfortran's descriptors call each category. That of a derived type is empty.
DESCRIPTOR_CODES = {"integer": 1, "logical": 2, "real": 3, "complex": 4, "": 5, "character": 6}


def as_value(type: Type) -> Type:
    """Used as a value, storage is the address of its first element."""
    return Pointer(type.element) if isinstance(type, Storage) else type


def holds_addresses(type: Type | None) -> bool:
    if isinstance(type, Record):
        return any(holds_addresses(member.type) for member in type.fields)
    if isinstance(type, Storage):
        return holds_addresses(type.element)
    return isinstance(type, Pointer | Descriptor | Scratch)


def size_of(type: Type) -> int:
    match type:
        case Scalar(category="character"):
            return type.kind * (type.length or 0)
        case Scalar():
            return alignment_of(type) * (2 if type.category == "complex" else 1)
        case Storage():
            return type.size * size_of(type.element)
        case Descriptor():
            return 40 + 24 * type.rank
        case Record():
            return type.size
    return 8


def alignment_of(type: Type) -> int:
    match type:
        case Scalar():
            return 16 if type.kind == 10 else type.kind
        case Storage():
            return alignment_of(type.element)
        case Record():
            return type.alignment
    return 8
