"""Module variables of derived types."""

import ctypes
from types import FrameType
from typing import Any

from cufc.api.objects import assignment
from cufc.api.objects.components import Component
from cufc.api.objects.roots import Root
from cufc.api.objects.types import catalog_of
from cufc.api.objects.views import Instance, as_read
from cufc.api.variables import Variable

_roots: dict[int, Root] = {}  # by address, since many modules may offer one variable


class ObjectVariable(Variable):
    def __init__(self, described: dict[str, Any], library: ctypes.CDLL, module: str) -> None:
        self._described = described | {"catalog": catalog_of(library)}
        self._library, self._module = library, module

    def _component(self) -> Component:
        field, at = self._described, self._home()
        root = _roots.setdefault(at, Root())
        return Component(field, at, self._module, root, field["memory"], not field["is_protected"])

    def get(self) -> Any:
        component = self._component()
        value = component.get()
        is_record = isinstance(value, Instance) and value._place.type.record is not None
        if is_record and not (component.field["is_polymorphic"] or value._place.is_whole):
            return as_read(value._place)
        return value

    def set(self, value: Any, caller: FrameType) -> None:
        component = self._component()
        is_aimed = component.is_pointer and value is not None
        target = component.place() if is_aimed and not component.field["is_polymorphic"] else None
        # As for every pointer of a module, records are assigned to the target.
        if target is None or target.type.record is None:
            component.set(value, caller)
        elif target.shape:
            component.values().set(value, caller)
        else:
            assignment.assign(target, value, component.field["name"], caller)
