"""Fills an object from the nodes that `encoding.py` describes.

A component that the nodes lack keeps its default. One that is gone, or no longer fits, is refused.
"""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cufc.api.arrays import Array, as_source, view_of
from cufc.api.conversion import converted
from cufc.api.objects import pointers
from cufc.api.objects.components import Component
from cufc.api.objects.encoding import data_of
from cufc.api.objects.places import WORD, ObjectPlace, declared_type, holder_of, made
from cufc.api.objects.roots import Owner
from cufc.api.objects.types import Type
from cufc.api.objects.views import Instance


class _Decoder:
    def __init__(self, state: dict[str, Any], type_of: Callable[[Any], Type]) -> None:
        self._nodes, self._shared, self._type_of = state["nodes"], state["shared"], type_of
        self._made: dict[int, ObjectPlace | Array] = {}
        self._unfilled: list[tuple[int, ObjectPlace]] = []
        self._pointers: list[tuple[Component, dict[str, Any]]] = []
        entries = (
            entry
            for node in self._nodes
            for item in node.get("items", ())
            for entry in item.values()
        )
        self._owned = {0, *(entry for entry in entries if isinstance(entry, int))}

    def run(self, place: ObjectPlace) -> None:
        self._place(0, place)
        for number, node in enumerate(self._nodes):
            if number not in self._owned and "type" in node:
                self._place(number, made(self._type_of(node["type"]), tuple(node["shape"])))
        for number, each in self._unfilled:
            for element, item in zip(each.elements(), self._nodes[number]["items"], strict=True):
                self._fill(element, item)
        for component, entry in self._pointers:
            self._explained(self._point, component, entry)

    def _place(self, number: int, place: ObjectPlace) -> None:
        self._made[number] = place
        self._unfilled.append((number, place))

    def _explained(self, step: Callable[[Component, Any], None], to: Component, entry: Any) -> None:
        try:
            step(to, entry)
        except (TypeError, ValueError, AttributeError) as problem:
            raise pickle.UnpicklingError(f"cannot restore {to.title}: {problem}") from None

    def _fill(self, element: ObjectPlace, item: dict[str, Any]) -> None:
        for name, entry in item.items():
            if name not in element.type.fields:
                raise pickle.UnpicklingError(f"{element.type.name} no longer has '{name}'")
            self._explained(self._set, Component.of(element, element.type.fields[name]), entry)

    def _set(self, component: Component, entry: Any) -> None:
        field = component.field
        if entry is None:
            if component.is_pointer:
                component.write(WORD.pack(0))
        elif component.is_pointer == isinstance(entry, int):
            raise TypeError("it has become a pointer, or has ceased to be one")
        elif isinstance(entry, int):
            is_objects = "type" in self._nodes[entry]
            (self._set_objects if is_objects else self._set_values)(component, entry)
        elif "procedure" in entry:
            address = entry["procedure"]
            if isinstance(address, str):
                address = field["catalog"].address_of(address)
            if not address or "interface" not in field:
                raise ValueError(f"the library has no procedure {entry['procedure']} for it")
            component.write(WORD.pack(address))
        else:
            self._pointers.append((component, entry))

    def _set_objects(self, component: Component, number: int) -> None:
        node, field = self._nodes[number], component.field
        type, shape = self._type_of(node["type"]), tuple(node["shape"])
        _require_type(component, type)
        if len(shape) != field["rank"] or not (field["holder"] or list(shape) == field["shape"]):
            raise ValueError(f"it cannot have the shape {shape}")
        if field["holder"]:
            fresh = replace(made(type, shape, field["memory"]), lower_bounds=tuple(node["lower"]))
            component.write(holder_of(field, fresh))
            fresh.root.give_up()
        place = component.place()
        assert place
        self._place(number, place)

    def _source(self, component: Component, node: dict[str, Any]) -> Array:
        field, values = component.field, node["values"]
        if component.has_objects:
            values = _with_fields_of(declared_type(field), values)
        is_as_it_lies = field["type"] in (None, "S") or values.dtype == component.values()._dtype
        source = view_of(values) if is_as_it_lies else as_source(values, component.values()._dtype)
        if source is None or source.ndim != field["rank"]:
            raise ValueError(f"it cannot have the shape {values.shape}")
        return source

    def _set_values(self, component: Component, number: int) -> None:
        node = self._nodes[number]
        source = self._source(component, node)
        if component.field["holder"]:
            component.take(source, tuple(node["lower"]))
            if node.get("is_empty"):
                component.set_length(0)
        data = data_of(component)
        assert data
        if not component.field["holder"] and not node.get("is_empty"):
            if data.array.dtype != source.dtype:
                raise TypeError("its type has changed")
            data.array._copy_from(source)
        self._made[number] = data.array

    def _point(self, component: Component, entry: dict[str, Any]) -> None:
        number, lower_bounds = entry["to"], tuple(entry["lower"])
        node = self._nodes[number]
        shared = self._shared[node["shared"]] if "shared" in node else None
        if isinstance(shared, Instance):
            self._made[number] = shared._place
        elif shared is not None:
            if isinstance(shared, np.ndarray) and not shared.flags.writeable:
                shared = shared.copy("F")
            if "first" not in entry:
                return component.point_at(shared, lower_bounds)
            self._made[number] = view_of(shared)  # type: ignore[assignment]
        elif number not in self._made:
            self._made[number] = _target_like(component, node, self._source)
        whole = self._made[number]
        array = whole.array if isinstance(whole, ObjectPlace) else whole
        if "first" in entry:
            size = array.dtype.itemsize
            strides = [step * size for step in entry["steps"]]
            array = array._view(array.address + entry["first"] * size, entry["shape"], strides)
        if isinstance(whole, ObjectPlace):
            _require_type(component, whole.type, may_extend=True)
            return component.point_at_place(replace(whole, array=array, lower_bounds=lower_bounds))
        if component.has_objects and not component.field["rank"]:
            type = declared_type(component.field)
            return component.point_at_place(
                ObjectPlace(array, type, type.table, component.within.root)
            )
        component.within.root.kept[component.at] = pointers.keeper_for(array, component.within.root)
        component.hold(array, lower_bounds)
        if node.get("is_empty"):
            component.set_length(0)
        return None


def _target_like(component: Component, node: dict[str, Any], source_of: Any) -> Array:
    """New memory of the pointer's kind, for a target of which it may see only a part."""
    whole = Component(
        component.field | {"rank": node["values"].ndim}, component.at, component.owner,
        component.within.root, "host", True,
    )  # fmt: skip
    return whole.copy_of(source_of(whole, node))


def _require_type(component: Component, type: Type, may_extend: bool = False) -> None:
    field = component.field
    if field["is_polymorphic"] and not field["class"]:
        return
    allowed = type.lineage() if field["is_polymorphic"] or may_extend else [type]
    if not field["class"] or declared_type(field) not in allowed:
        raise TypeError(f"it is {field['spelled']}, and cannot hold a {type.name}")


def _with_fields_of(type: Type, values: Any) -> Any:
    """Records by the names of their fields, where the type has changed."""
    if values.dtype == type.record:
        return values
    if type.record is None:
        raise TypeError(f"{type.name} has gained allocatables or pointers")
    defaults = made(type)
    assert isinstance(defaults.root, Owner)
    defaults.root.needs_finalizing = False
    records = np.full(values.shape, defaults.array.to_host(), order="F")
    _copy_fields(records, values)
    return records


def _copy_fields(to: Any, source: Any) -> None:
    if not (to.dtype.names and source.dtype.names):
        if to.shape != source.shape:
            raise ValueError("the shape of a component has changed")
        to[...] = converted(source, to.dtype)
        return
    for name in source.dtype.names:
        if name not in to.dtype.names:
            raise ValueError(f"its type no longer has '{name}'")
        _copy_fields(to[name], source[name])


def decode(state: dict[str, Any], place: ObjectPlace, type_of: Callable[[Any], Type]) -> None:
    _Decoder(state, type_of).run(place)
