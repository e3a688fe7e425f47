"""Random types, whose methods `fill` their objects and `show` them, and a model of those.

In the model an object is a dict. Each component has a `Data`, or None if it holds nothing. Pointers
to one target share its `items`.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import random_elements as elements
from random_elements import NUMBERS, PAIR, TEXT, brackets

_FILLED_LENGTH = 5


@dataclass
class Data:
    items: Any  # an array of codes, or of dicts
    lower_bounds: tuple[int, ...]
    length: int = 0  # of strings


@dataclass
class Component:
    name: str
    element: Any  # or a Type
    type: str
    holder: str
    memory: str
    shape: tuple[int, ...]  # that it has, or that `fill` allocates
    lower_bounds: tuple[int, ...]

    @property
    def rank(self):
        return len(self.shape)

    @property
    def has_objects(self):
        return isinstance(self.element, Type)

    @property
    def bounds(self):
        return elements.bounds(self.lower_bounds, self.shape)

    def declaration(self):
        attributes = [self.type, self.holder, self.memory if self.memory != "host" else ""]
        shape = brackets([":"] * self.rank) if self.holder else self.bounds
        start = " => null()" if self.holder == "pointer" else ""
        return f"{', '.join(filter(None, attributes))} :: {self.name}{shape}{start}"

    def _for_each(self, call):
        """`call` has @ for an element."""
        indices, name = [f"i{axis}" for axis in range(1, self.rank + 1)], f"x%{self.name}"
        loops = [f"do {i} = lbound({name}, {i[1]}), ubound({name}, {i[1]})" for i in indices[::-1]]
        return [*loops, call.replace("@", name + brackets(indices)), *["end do"] * self.rank]

    def _on_host(self, *lines):
        if self.memory != "device":
            return [line.replace("@", f"x%{self.name}") for line in lines]
        copy = [f"{self.type}, allocatable :: h{brackets([':'] * self.rank)}", f"h = x%{self.name}"]
        return ["block", *copy, *(line.replace("@", "h") for line in lines), "end block"]

    def _if_held(self, lines, otherwise=()):
        test = "allocated" if self.holder == "allocatable" else "associated"
        wrapped = [f"if ({test}(x%{self.name})) then", *lines, "else", *otherwise, "end if"]
        return wrapped if self.holder else lines

    def showing(self):
        name = f"x%{self.name}"
        if self.has_objects:
            lines = [f"call note([lbound({name}), shape({name})])"] * bool(self.rank)
            lines += self._for_each("call @%show()")
        else:
            lines = [f"call note([len({name})])"] * (self.element is TEXT)
            lines += self._on_host(elements.noting(name, self.rank, "@"))
        return self._if_held(lines, ["call note([-1])"])

    def filling(self):
        """What it holds stays, and gets the code k."""
        lines = []
        if self.holder:
            type = f"character({_FILLED_LENGTH}) :: " * (self.type == "character(:)")
            lines = self._if_held([], [f"allocate({type}x%{self.name}{self.bounds})"])
        if self.has_objects:
            return lines + self._for_each("call @%fill(k)")
        back = [f"x%{self.name}{brackets([':'] * self.rank)} = h"] * (self.memory == "device")
        return lines + self._on_host("call put(@, k)", *back)

    def filled(self, data, code):
        """The model of `filling`."""
        if data is None:
            items = np.zeros(self.shape, object if self.has_objects else int)
            length = {"character(:)": _FILLED_LENGTH, "character(4)": 4}.get(self.type, 0)
            data = Data(items, self.lower_bounds, length)
            for index in np.ndindex(self.shape) if self.has_objects else ():
                items[index] = {"type": self.element}
        for each in data.items.flat if self.has_objects else ():
            fill(each, code)
        if not self.has_objects:
            data.items[...] = code % self.element.count
        return data


@dataclass(eq=False)
class Type:
    name: str
    parent: "Type | None"
    own: list[Component]
    extensions: list["Type"] = field(default_factory=list)

    def __deepcopy__(self, memo):
        return self

    @property
    def components(self):
        return [*(self.parent.components if self.parent else ()), *self.own]

    def definition(self):
        head = f"type{f', extends({self.parent.name})' if self.parent else ''} :: {self.name}"
        bindings = f"procedure :: show => show_{self.name}, fill => fill_{self.name}"
        return [head, *(each.declaration() for each in self.own), "contains", bindings, "end type"]

    def procedures(self):
        name, lines = self.name, []
        for action, rest, own in [
            ("show", "", Component.showing),
            ("fill", ", k", Component.filling),
        ]:
            lines += [f"subroutine {action}_{name}(x{rest})", f"class({name}) :: x"]
            lines += [f"call {action}_{self.parent.name}(x{rest})"] if self.parent else []
            lines += [*(line for each in self.own for line in own(each)), "end subroutine"]
        return lines


def random_component(rng, name, earlier):
    element = rng.choice([rng.choice(NUMBERS)] * 3 + [TEXT, TEXT, PAIR] + earlier[-3:])
    shape = tuple(rng.randint(1, 3) for _ in range(rng.choice([0, 0, 1, 1, 2])))
    holder, memory = rng.choice(["", "allocatable", "allocatable", "pointer"]), "host"
    if isinstance(element, Type):
        shape = tuple(min(n, 2) for n in shape)
        type = f"{rng.choice(['type', 'class']) if holder else 'type'}({element.name})"
    elif element is TEXT:
        type = rng.choice(["character(4)", "character(:)"]) if holder else "character(4)"
        if holder == "allocatable" and not shape:
            type = "character(:)"  # gfortran's ALLOCATE crashes on a type with the other
    else:
        type = element.type
        if holder and shape and element is not PAIR:
            memory = rng.choice(["host", "host", "device", "managed"])
    lower_bounds = tuple(rng.randint(-2, 2) for _ in shape)
    return Component(name, element, type, holder, memory, shape, lower_bounds)


def random_types(rng, count):
    """Each has an allocatable, so that none is a record. None nests deeply."""
    types, shallow = [], []
    for name in (f"t{number}" for number in range(count)):
        parent = rng.choice([None, None, *types[-2:]])
        inner = shallow if len(types) % 3 else []
        own = [random_component(rng, f"{name}_{at}", inner) for at in range(rng.randint(1, 4))]
        own.append(Component(f"{name}_last", NUMBERS[2], "integer", "allocatable", "host", (), ()))
        types.append(type := Type(name, parent, own))
        if _depth(type) < 2:
            shallow.append(type)
        if parent and _depth(type) == _depth(parent) == 0:
            parent.extensions.append(type)
    return types


def _depth(type):
    return max(1 + _depth(each.element) if each.has_objects else 0 for each in type.components)


def source(types):
    lines = ["module random_types", "use elements"]
    lines += [*(line for each in types for line in each.definition()), "contains"]
    return "\n".join(
        [*lines, *(line for each in types for line in each.procedures()), "end module\n"]
    )


def fill(model, code):
    for each in model["type"].components:
        model[each.name] = each.filled(model.get(each.name), code)
