"""Writes all that an object owns and points at as a flat list of nodes. This is format 1.

    state      {"nodes": [node, ...], "shared": [Python's own arrays and objects]}
    node       {"values": array, "lower": bounds}
               {"type": name, "shape": extents, "lower": bounds, "items": [{component: entry}]}
               {"shared": index}
    entry      None, the number of a node that it owns, {"procedure": symbol}, or a pointer:
               {"to": node, "first": element, "shape": extents, "steps": elements, "lower": bounds}

The first node is the object. A node that no entry owns is the target of pointers. Items are in
Fortran's order. What is shared is left to pickle, so that its identity holds across objects.
"""

import pickle
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cufc.api.arrays import Array, view_of
from cufc.api.exchange import Layout, strides_of
from cufc.api.objects import procedure_pointers
from cufc.api.objects.components import Component
from cufc.api.objects.places import ObjectPlace, before_fortran, span_of, word_at
from cufc.api.objects.types import Field, Type
from cufc.api.objects.views import owner_at

_HANDLES = ("type(c_ptr)", "type(c_funptr)", "type(c_devptr)", "type(cudaevent)")


class Data(NamedTuple):
    array: Array
    lower_bounds: tuple[int, ...]
    place: ObjectPlace | None  # if it holds objects
    title: str
    shared: Any = None


def data_of(component: Component) -> Data | None:
    field, title = component.field, component.title
    if field["holder"] and not word_at(component.at):
        return None
    if component.has_objects:
        try:
            place = component.place()
        except TypeError as problem:
            raise pickle.PicklingError(f"cannot copy {component.owner}: {problem}") from None
        assert place
        if place.table != place.type.table:
            raise pickle.PicklingError(f"cannot copy {title}: its type is local to a procedure")
        if not (field["rank"] and place.type.record is not None and not field["is_polymorphic"]):
            return Data(place.array, place.lower_bounds, place, title, owner_at(place))
    elif field["type"] is None:
        if field["holder"]:
            raise pickle.PicklingError(f"cannot copy {title}, which is {field['spelled']}")
        shape, element = tuple(field["shape"]), np.dtype(f"V{field['bytes']}")
        strides = strides_of(shape, element.itemsize, "F")
        array = Array(Layout(component.at, shape, strides, element, component.within))
        return Data(array, (), None, title)
    found, lower_bounds = component.array()
    assert found is not None
    value = component.keeper.value if component.keeper else None
    given = None if value is None else view_of(value)
    is_all = given is not None and given._layout[:4] == found._layout[:4] and found.is_contiguous()
    return Data(found, lower_bounds, None, title, value if is_all else None)


def _components_in(place: ObjectPlace) -> Iterator[list[tuple[Field, Component]]]:
    for element in place.elements():
        yield [(field, Component.of(element, field)) for field in place.type.fields.values()]


def _identity(data: Data) -> tuple[Any, ...]:
    return *data.array._layout[:4], data.place and data.place.type


class _Encoder:
    def __init__(self, name_of: Callable[[Type], Any], is_portable: bool) -> None:
        self._name_of, self._is_portable = name_of, is_portable
        self.nodes: list[dict[str, Any]] = []
        self.shared: list[Any] = []
        self._data: list[Data] = []  # for each node
        self._pointers: list[tuple[dict[str, Any], str, Data]] = []

    def add(self, data: Data) -> None:
        """With all that it owns."""
        first = self._add_node(data)
        while first < len(self.nodes):
            if place := self._data[first].place:
                self.nodes[first]["items"] = list(map(self._item, _components_in(place)))
            first += 1

    def add_shared(self, data: Data) -> None:
        self.nodes.append({"shared": len(self.shared)})
        self._data.append(data)
        self.shared.append(data.shared)

    def _add_node(self, data: Data) -> int:
        node: dict[str, Any] = {"lower": data.lower_bounds}
        if data.place:
            node |= {"type": self._name_of(data.place.type), "shape": data.place.shape}
        elif not data.array.dtype.itemsize:
            node |= {"values": np.zeros(data.array.shape, "S1"), "is_empty": True}
        else:
            node["values"] = data.array.to_host() if self._is_portable else data.array
        self.nodes.append(node)
        self._data.append(data)
        return len(self.nodes) - 1

    def _item(self, components: list[tuple[Field, Component]]) -> dict[str, Any]:
        item: dict[str, Any] = {}
        for field, component in components:
            name, item[field["name"]] = field["name"], None
            if "interface" in field:
                item[name] = self._procedure(component)
            elif data := data_of(component):
                if field["spelled"] in _HANDLES and any(data.array.to_host().tobytes()):
                    message = f"cannot copy {data.title}: what it refers to is unknown"
                    raise pickle.PicklingError(message)
                if component.is_pointer:
                    self._pointers.append((item, name, data))
                else:
                    item[name] = self._add_node(data)
        return item

    def _procedure(self, component: Component) -> dict[str, Any] | None:
        if not (address := word_at(component.at)):
            return None
        found = procedure_pointers.symbol_at(address) if self._is_portable else address
        if not found:
            raise pickle.PicklingError(f"cannot pickle {component.title}: it has no public name")
        return {"procedure": found}

    def link(self) -> None:
        """Makes each pointer name the node that its target lies in."""
        exact = {_identity(data): number for number, data in enumerate(self._data)}
        for item, name, target in self._pointers:
            array, number = target.array, exact.get(_identity(target))
            entry = {"to": number, "lower": target.lower_bounds}
            if number is None:
                entry |= self._section(target)
            item[name] = entry | {"shape": array.shape}

    def _section(self, target: Data) -> dict[str, Any]:
        span, array = span_of(target.array), target.array
        for number, data in enumerate(self._data):
            whole, size = data.array, data.array.dtype.itemsize
            if target.place and data.place:
                fits = target.place.type in data.place.type.lineage()
                fits &= not array.ndim or target.place.type is data.place.type
            else:
                fits = not data.place and whole.dtype == array.dtype
            first = array.address - whole.address
            if fits and size and whole.is_contiguous() and _holds(span_of(whole), span):
                if not any(each % size for each in (first, *array.strides)):
                    steps = tuple(each // size for each in array.strides)
                    return {"to": number, "first": first // size, "steps": steps}
        raise pickle.PicklingError(
            f"cannot copy {target.title}: it points into a part of other data"
        )


def _holds(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def _reached_from(start: Data, enters_shared: bool) -> tuple[list[Data], list[Data]]:
    """The allocations that are owned, and the targets of pointers."""
    owned, targets = [start], {}
    pending, seen = [start], {_identity(start)}
    while pending:
        place = pending.pop().place
        for components in _components_in(place) if place else ():
            for field, component in components:
                is_relevant = (field["holder"] or field["class"]) and "interface" not in field
                if not (is_relevant and (data := data_of(component))):
                    continue
                if component.is_pointer:
                    targets[_identity(data)] = data
                elif field["holder"]:
                    owned.append(data)
                is_left = component.is_pointer and data.shared is not None and not enters_shared
                if _identity(data) not in seen and not is_left:
                    seen.add(_identity(data))
                    pending.append(data)
    return owned, list(targets.values())


def _apart(owned: list[Data], targets: list[Data]) -> list[Data]:
    """The targets that lie in no allocation, and in no other target."""
    spans = sorted((span_of(each.array) for each in owned), key=lambda span: span.start)
    starts, found, last = [span.start for span in spans], [], range(0)
    for data in sorted(targets, key=lambda d: (span_of(d.array).start, -len(span_of(d.array)))):
        span = span_of(data.array)
        at = bisect_right(starts, span.start) - 1
        if (at >= 0 and _holds(spans[at], span)) or _holds(last, span):
            continue
        if span.start < last.stop or (at + 1 < len(starts) and starts[at + 1] < span.stop):
            raise pickle.PicklingError(f"cannot copy {data.title}: its target overlaps other data")
        found.append(data)
        last = span
    return found


def encode(place: ObjectPlace, name_of: Callable[[Type], Any], is_portable: bool) -> dict[str, Any]:
    place.require_alive()
    if place.table != place.type.table:
        raise pickle.PicklingError(
            f"this {place.type.name} has a type that is local to a procedure"
        )
    before_fortran(place)
    encoder, start = _Encoder(name_of, is_portable), Data(place.array, (), place, place.type.name)
    targets = []
    if place.type.described["has_pointers"]:
        targets = _apart(*_reached_from(start, enters_shared=False))
    own = [each for each in targets if each.shared is None]
    if own and any(each.place and each.shared is not None for each in targets):
        # A target within another of Python's objects is not a node here, so `link` refuses it.
        apart = {_identity(each) for each in _apart(*_reached_from(start, enters_shared=True))}
        own = [each for each in own if _identity(each) in apart]
    for data in (start, *own):
        encoder.add(data)
    for data in targets:
        if data.shared is not None:
            encoder.add_shared(data)
    encoder.link()
    return {"nodes": encoder.nodes, "shared": encoder.shared}
