"""Random types, random histories of their objects, and a model of those.

In the model an object is a dict. Each component has a `Data`, or None if it holds nothing. Pointers
to one target share its `items`.
"""

import copy
import pickle
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import random_elements as elements
from random_elements import CODES, NUMBERS, PAIR, TEXT, brackets

import cufc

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


def copied(model):
    """As by Fortran's assignment."""
    twin = dict(model)
    for each in model["type"].components:
        if data := model[each.name]:
            twin[each.name] = replace(data) if each.holder == "pointer" else _copied(each, data)
    return twin


def _copied(component, data):
    items = data.items.copy()
    for index in np.ndindex(items.shape) if component.has_objects else ():
        items[index] = copied(items[index])
    return replace(data, items=items)


def notes_of(model):
    """What `show` tells."""
    notes = []
    for each in model["type"].components:
        if (data := model[each.name]) is None:
            notes.append(-1)
        elif each.has_objects:
            notes += elements.notes_of(data.items, data.lower_bounds)[: 2 * each.rank]
            notes += [note for item in data.items.ravel("F") for note in notes_of(item)]
        else:
            notes += [data.length] * (each.element is TEXT)
            notes += elements.notes_of(data.items, data.lower_bounds)
    return notes


def check_reading(found, model):
    assert type(found).__name__ == model["type"].name
    for each in model["type"].components:
        value, data = getattr(found, each.name), model[each.name]
        assert (value is None) == (data is None), each.name
        if data and each.has_objects:
            assert not each.rank or value.shape == data.items.shape
            for index in np.ndindex(data.items.shape):
                check_reading(value[index] if index else value, data.items[index])
        elif data:
            codes = elements.codes_in(each.element, value, each.rank)
            assert np.array_equal(codes, data.items), each.name


class History:
    """Each step changes some objects, and their models alike."""

    def __init__(self, rng, module, type):
        self._rng, self._module = rng, module
        self.pairs = [self._new(type), self._new(type)]
        self.steps = []

    def step(self):
        steps = [self._fill, self._empty, self._copy, *[self._set, self._assign] * 2]
        self._rng.choice(steps)()
        for found, model in self.pairs:
            self._module.notes = np.zeros(0, int)
            found.show()
            assert self._module.notes.tolist() == notes_of(model), self.steps
        check_reading(*self._rng.choice(self.pairs))

    def _new(self, type):
        found, model = getattr(self._module, type.name)(), {"type": type}
        found.fill(code := self._rng.randrange(CODES))
        fill(model, code)
        return found, model

    def _part(self, depth=2):
        """One of the objects, or one that it reaches."""
        found, model = self._rng.choice(self.pairs)
        for _ in range(depth):
            each = self._rng.choice(model["type"].components)
            if each.has_objects and (data := model[each.name]):
                index = tuple(map(self._rng.randrange, data.items.shape))
                found, model = getattr(found, each.name), data.items[index]
                found = found[index] if index else found
        return found, model

    def _component(self, what):
        found, model = self._part()
        component = self._rng.choice(model["type"].components)
        self.steps.append(f"{what} {component.declaration()}")
        return found, model, component

    def _fill(self):
        found, model = self._part()
        self.steps.append(f"fill {model['type'].name}")
        found.fill(code := self._rng.randrange(CODES))
        fill(model, code)

    def _empty(self):
        found, model, component = self._component("empty")
        if component.holder:
            setattr(found, component.name, None)
            model[component.name] = None

    def _copy(self):
        at, (found, model) = self._rng.randrange(2), self._rng.choice(self.pairs)
        self.steps.append(way := self._rng.choice(["copy", "deepcopy", "pickle"]))
        if way == "copy":
            self.pairs[at] = copy.copy(found), copied(model)
        else:
            twin = copy.deepcopy(found) if way == "deepcopy" else pickle.loads(pickle.dumps(found))
            self.pairs[at] = twin, copy.deepcopy(model)

    def _set(self):
        """To new values."""
        found, model, component = self._component("set")
        rng, element, shape = self._rng, component.element, component.shape
        if component.holder:
            shape = tuple(rng.randint(1, 2) for _ in shape)
        if component.has_objects:
            if component.holder == "pointer" and shape:
                return
            is_class = component.type.startswith("class")
            type = rng.choice([element, *element.extensions * is_class])
            objects, items = np.empty(shape, object), np.empty(shape, object)
            for index in np.ndindex(shape):
                objects[index], items[index] = self._new(type)
            value, data = objects.tolist(), Data(items, (1,) * len(shape))
        else:
            value, data = self._random_values(component, shape)
        setattr(found, component.name, value)
        _assigned(model, component, data)

    def _random_values(self, component, shape):
        element, rng = component.element, self._rng
        codes = elements.random_codes(rng, element, shape)
        length = 4 * (element is TEXT)
        if component.type == "character(:)":
            length = rng.randint(3, 6)
        value = elements.array_of(element, codes, length)
        if component.type == "character(:)":
            value = np.char.ljust(np.char.decode(value), length).tolist()
        elif not shape:
            value = element.value_of(int(codes))
        elif element is not TEXT:
            value = elements.scattered(rng, value, component.memory)
            is_own = component.holder == "pointer"
            value = (
                value if is_own or rng.random() < 0.7 else cufc.asarray(value).to_host().tolist()
            )
        elif component.holder != "pointer" or rng.random() < 0.5:
            value = np.char.decode(value).tolist()
        return value, Data(codes, (1,) * len(shape), length)

    def _assign(self):
        """From the same component of an object, which may be the same one."""
        found, model, component = self._component("assign")
        parts = (self._part() for _ in range(8))
        origin, its_model = next((p for p in parts if component.name in p[1]), (found, model))
        data, value = its_model[component.name], getattr(origin, component.name)
        is_value = not (component.rank or component.has_objects or component.element is PAIR)
        if component.holder == "pointer" and is_value:
            return  # reading does not give its target
        if data and (component.holder != "pointer" or component.type == "character(:)"):
            data = _copied(component, data)
        setattr(found, component.name, value)
        _assigned(model, component, data and replace(data))


def _assigned(model, component, new):
    """The model of an assignment, or of pointing. What is assigned in place keeps its bounds."""
    old, is_pointer = model[component.name], component.holder == "pointer"
    is_number_or_text = not (component.has_objects or component.element is PAIR)
    is_scalar_target = is_number_or_text and not component.rank and component.type != "character(:)"
    is_alike = old and new and old.items.shape == new.items.shape
    if is_alike and component.has_objects:
        is_alike = old.items.flat[0]["type"] is new.items.flat[0]["type"]
    if is_alike and (is_scalar_target or not is_pointer):
        old.items[...], old.length = new.items, new.length
    else:
        model[component.name] = new
