"""Writes random programs that allocate, move and assign sections of arrays in every memory.

A program prints the bounds and values of each array after every change. Without its CUDA
attributes it is plain Fortran, which must print the same.
"""

import random
from dataclasses import dataclass

_TYPES = ("integer(1)", "integer(2)", "integer(4)", "integer(8)", "real(4)", "real(8)")
_MEMORIES = ("device", "device", "device", "managed", "pinned", "")
_ARRAYS_OF_EACH_RANK = 4
_RANKS = (1, 2, 3, 5)


@dataclass
class Array:
    name: str
    rank: int
    type: str
    memory: str
    storage: str  # allocatable, component, saved or local
    bounds: list[range] | None = None

    @property
    def text(self):
        return f"box%{self.name}" if self.storage == "component" else self.name

    @property
    def is_allocatable(self):
        return self.storage in ("allocatable", "component")

    @property
    def shape(self):
        return [len(axis) for axis in self.bounds]


class Writer:
    def __init__(self, seed, steps):
        self.random = random.Random(seed)
        usual = {rank: self.random.choice(_TYPES) for rank in _RANKS}
        self.arrays = [
            self._array(f"a{rank}_{number}", rank, usual[rank])
            for rank in _RANKS
            for number in range(_ARRAYS_OF_EACH_RANK)
        ]
        self.fixed = {array.name: array.bounds for array in self.arrays if array.bounds}
        self.lines = [self._numbered(array) for array in self.arrays if array.bounds]
        changes = [self._allocate, self._assign_whole, self._move, self._fill, self._compute]
        changes += [self._copy_section] * 4
        for _ in range(steps):
            array = self.random.choice(self.arrays)
            change = self.random.choice(changes) if array.bounds else self._allocate
            if statements := change(array):
                self.lines += [*statements, *self._shown(array)]

    def source(self, with_attributes):
        def declared(*storages):
            for array in self.arrays:
                if array.storage in storages:
                    attributes = [array.memory] * (with_attributes and bool(array.memory))
                    attributes += ["allocatable"] * array.is_allocatable
                    bounds = self.fixed.get(array.name)
                    shape = _bounds_text(bounds) if bounds else _colons(array.rank)
                    yield f"{', '.join([array.type, *attributes])} :: {array.name}({shape})"

        return "\n".join([
            "module state", "type :: holder", *declared("component"), "end type",
            *declared("saved"), "contains", "subroutine run()", "type(holder) :: box",
            *declared("allocatable", "local"), "integer :: i",
            *(f"integer, allocatable :: seen{rank}({_colons(rank)})" for rank in _RANKS),
            *self.lines, "end subroutine", "end module", "use state", "call run()", "end", "",
        ])  # fmt: skip

    def _array(self, name, rank, usual_type):
        choice = self.random.choice
        memory = choice(_MEMORIES)
        storages = ["allocatable", "allocatable", "component"]
        storages += ["saved", "local"] * (memory != "pinned")
        array = Array(name, rank, choice([*[usual_type] * 20, *_TYPES]), memory, choice(storages))
        array.bounds = None if array.is_allocatable else self._bounds(rank)
        return array

    def _bounds(self, rank):
        most = {1: 40, 2: 9, 3: 5}.get(rank, 3)
        extents = [self.random.randint(self.random.random() > 0.1, most) for _ in range(rank)]
        lowers = [self.random.choice((1, 0, -3, 7)) if extent else 1 for extent in extents]
        return [range(lower, lower + extent) for lower, extent in zip(lowers, extents, strict=True)]

    def _numbered(self, array):
        values = f"[(mod({self.random.randint(1, 99)}*i, 101), i = 1, size({array.text}))]"
        return f"{array.text} = reshape({values}, shape({array.text}))"

    def _shown(self, array):
        seen, text = f"seen{array.rank}", array.text
        bounds = f"lbound({text}), ubound({text})"
        return [f"{seen} = {text}", f"print '(a, *(1x, i0))', '{text}', {bounds}, {seen}"]

    def _other(self, is_wanted):
        found = [each for each in self.arrays if each.bounds and is_wanted(each)]
        return self.random.choice(found) if found else None

    def _twin(self, array):
        return self._other(lambda each: each is not array and each.rank == array.rank)

    def _allocate(self, array):
        if not array.is_allocatable:
            return []
        lines = [f"deallocate({array.text})"] * bool(array.bounds)
        model = self._twin(array)
        if model and model.type == array.type and self.random.random() < 0.5:
            keyword, array.bounds = self.random.choice(("source", "mold")), model.bounds
            lines.append(f"allocate({array.text}, {keyword}={model.text})")
            return lines + [f"{array.text} = 3"] * (keyword == "mold")
        array.bounds = self._bounds(array.rank)
        bounds = _bounds_text(array.bounds)
        return [*lines, f"allocate({array.text}({bounds}))", self._numbered(array)]

    def _assign_whole(self, array):
        other = self._twin(array) if self.random.random() < 0.7 else array
        if not (array.is_allocatable and other):
            return []
        # gfortran 12 loses the lower bounds of an array that it converts.
        if other.type == array.type and self.random.random() < 0.5:
            text, bounds = other.text, other.bounds
        else:
            shape = [self.random.randint(min(extent, 1), extent) for extent in other.shape]
            text, bounds = self._section(other, shape), [range(1, extent + 1) for extent in shape]
        if array.shape != [len(axis) for axis in bounds]:
            array.bounds = bounds
        return [f"{array.text} = {text}"]

    def _move(self, array):
        other = self._twin(array)
        if not (other and array.is_allocatable and other.is_allocatable):
            return []
        if other.type != array.type or (other.memory == "device") != (array.memory == "device"):
            return []
        array.bounds, other.bounds = other.bounds, None
        return [f"call move_alloc({other.text}, {array.text})"]

    def _fill(self, array):
        section = self._section(array, self._shape_within(array, array))
        return section and [f"{section} = {self.random.randint(0, 99)}"]

    def _copy_section(self, array, expression="{}"):
        other = array if self.random.random() < 0.25 else self._other(lambda _: True)
        if expression != "{}" and array.memory == other.memory == "device":
            return []
        shape = self._shape_within(array, other)
        left, right = self._section(array, shape), self._section(other, shape)
        return [f"{left} = {expression.format(right)}"] if left and right else []

    def _compute(self, array):
        return self._copy_section(array, self.random.choice(("100 - {}", "abs({0} - 50)")))

    def _shape_within(self, one, other):
        rank = self.random.randint(0, min(one.rank, other.rank))
        limits = [min(pair) for pair in zip(one.shape, other.shape, strict=False)]
        return [self.random.choice((most, self.random.randint(0, most))) for most in limits[:rank]]

    def _section(self, array, shape):
        """Empty if the array has no such section. Dimensions beyond `shape` get one subscript."""
        subscripts, pending = [], list(shape)
        for at, axis in enumerate(array.bounds):
            rest = array.shape[at + 1 :]
            may_skip = len(rest) >= len(pending) and all(map(int.__le__, pending, rest))
            if (
                pending
                and pending[0] <= len(axis)
                and not (may_skip and self.random.random() < 0.4)
            ):
                subscripts.append(self._triplet(axis, pending.pop(0)))
            elif axis and may_skip:
                subscripts.append(str(self.random.choice(axis)))
            else:
                return ""
        return f"{array.text}({', '.join(subscripts)})"

    def _triplet(self, axis, count):
        if count == 0:
            return f"{axis.start}:{axis.start - 1}"
        step = self.random.randint(1, min(3, (len(axis) - 1) // max(count - 1, 1)) or 1)
        first = axis.start + self.random.randint(0, len(axis) - 1 - step * (count - 1))
        last = first + step * (count - 1)
        if self.random.random() < 0.3:
            return f"{last}:{first}:{-step}"
        return ":" if count == len(axis) else f"{first}:{last}:{step}"


def _colons(rank):
    return ",".join(":" * rank)


def _bounds_text(bounds):
    return ", ".join(f"{axis.start}:{axis.stop - 1}" for axis in bounds)
