"""Random assignments, copies and pickles of the objects of `random_types.py`, and their model."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import random_elements as elements
from random_elements import CODES, PAIR, TEXT
from random_types import Data, fill

import cufc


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
