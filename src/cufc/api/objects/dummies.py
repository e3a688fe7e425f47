"""Dummy arguments of derived types."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cufc.api.arguments import Data
from cufc.api.arrays import Array
from cufc.api.dummies import Call, Dummy
from cufc.api.objects import pointers
from cufc.api.objects.assignment import listed
from cufc.api.objects.places import (
    ObjectPlace,
    before_fortran,
    declared_type,
    holder_of,
    made,
)
from cufc.api.objects.roots import Owner, end_dropped_objects, require_targets, shared_storage
from cufc.api.objects.types import Type, catalog_of
from cufc.api.objects.views import Instance, follow, owner_at, place_of, view
from cufc.api.streams import DEFAULT

_MANAGED = ("managed", "unified")


@dataclass
class Gathered(ObjectPlace):
    """The bytes of the objects in a list, side by side for one call."""

    items: list[ObjectPlace] = field(default_factory=list)

    def exchange(self, is_back: bool) -> None:
        for address, item in zip(self.addresses(), self.items, strict=True):
            pair = (item.address, address) if is_back else (address, item.address)
            ctypes.memmove(*pair, item.type.size)


class OfDerivedType(Dummy):
    absent = 0

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        self._field = described | {"catalog": catalog_of(library)}
        self.type = declared_type(self._field) if described["class"] else None  # for CLASS(*)
        self.dtype = self.type.record if self.type else None
        self._may_change = described["intent"] != "in"
        self._copies_records = False  # that it cannot change in place, and returns the copy

    def take(self, value: Any) -> Any:
        rank = self.described["rank"]
        if rank and isinstance(value, list | tuple) and not self.described["holder"]:
            if self.position in self.described["targets"]:
                raise TypeError(
                    f"{self.title} is a TARGET, and pointers to it would not reach the objects of "
                    "a list; pass a component, or copy the list with cufc.object_array"
                )
            place: ObjectPlace = self._gathered(list(value))
        else:
            place = self._variable_of(value) or place_of(value, self.type, self.title)
        if len(place.shape) != rank:
            raise TypeError(f"{self.title} has rank {rank}, but this value has {len(place.shape)}")
        self._check(place)
        if rank and not self.described["is_polymorphic"] and place.type is not self.type:
            raise TypeError(f"{self.title} cannot take an array of the extension {place.type.name}")
        if self.described["is_contiguous"] and not place.array.is_contiguous():
            raise ValueError(f"{self.title} must be contiguous; pass a list of its elements")
        return place

    def _variable_of(self, value: Any) -> ObjectPlace | None:
        """A record that was read from one stands for it, unless that has changed since."""
        variable = value._variable if isinstance(value, Instance) else None
        if not variable or variable.array.memory == "device":
            return None
        is_aimed_at = self.position in self.described["targets"]
        is_same = variable.array.to_host().tobytes() == value._place.array.to_host().tobytes()
        is_taken = self.type is None or self.type in variable.type.lineage()
        return variable if is_taken and (is_aimed_at or is_same) else None

    def _check(self, place: ObjectPlace) -> None:
        place.require_alive()
        if place.array.memory == "device":
            raise TypeError(f"{self.title} is host data, but this is on the device")
        if self.described["memory"] in _MANAGED and place.array.memory not in _MANAGED:
            raise TypeError(f"{self.title} is managed data, but this object is in host memory")
        is_changed = self.described["intent"] in ("out", "inout") and not self._copies_records
        if is_changed and not place.array._storage.is_writable:
            raise ValueError(f"{self.title} is not intent(in), but this object is read-only")

    def _gathered(self, values: list[Any]) -> Gathered:
        items, shape = listed(values, self.type, self.title)
        if len({each.table for each in items}) > 1:
            raise TypeError(f"the elements of {self.title} must all have one type")
        if self._may_change and len({each.address for each in items}) < len(items):
            raise ValueError(f"{self.title} may be changed, so no object can be in it twice")
        for item in items:
            self._check(item)
        if not (items or self.type):
            raise TypeError(f"an empty list does not tell the type of {self.title}")
        room = self._made(shape, items[0].type if items else None)
        assert isinstance(room.root, Owner)
        room.root.needs_finalizing = False
        return Gathered(room.array, room.type, room.type.table, room.root, items=items)

    def _made(self, shape: tuple[int, ...] = (), type: Type | None = None) -> ObjectPlace:
        return made(type or declared_type(self._field), shape, self.described["memory"])

    def _adopt(self, place: ObjectPlace, call: Call) -> None:
        """Fortran may have pointed its components at other arguments, or copied their pointers."""
        if not place.type.described["has_pointers"]:
            return
        places = [each for each in call.taken if isinstance(each, ObjectPlace)]
        places += [item for each in places for item in getattr(each, "items", ())]
        keepers = [keeper for each in places for keeper in each.root.keepers]
        roots = [each.root for each in places if each.type.described["has_pointers"]]
        is_new = all(root is not place.root for root in roots)
        pointers.share_targets(place, [root for root in roots if is_new or root.beyond.kept])
        objects = []
        for ready in (call.ready[at] for at in self.described["targets"]):
            taken = ready[0] if type(ready) is tuple else getattr(ready, "array", ready)
            if isinstance(taken, Array):
                keepers.append(pointers.keeper_for(taken, place.root))
            elif isinstance(taken, ObjectPlace) and taken.root is not place.root:
                objects.append(pointers.keeper_for(taken.array, place.root))
                objects[-1].instance = owner_at(taken)
        # An object may be linked in behind pointers, which cannot be followed safely.
        unseen = set(objects).intersection(pointers.adopt(place, keepers + objects))
        if unseen and pointers.points_anywhere(place):
            place.root.beyond.kept |= {-keeper.span.start: keeper for keeper in unseen}

    def _ended(self) -> None:
        shared_storage("device", True).after_use(DEFAULT)
        end_dropped_objects()


class ObjectDummy(OfDerivedType):
    """Fortran works on the object itself. A TYPE scalar with intent(out) is made and returned."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure, library)
        self.is_array = bool(described["rank"])
        is_exact_scalar = not (described["rank"] or described["is_polymorphic"])
        self.is_given = not (is_exact_scalar and described["intent"] == "out")
        self.may_be_given = not self.is_given
        is_record = is_exact_scalar and self.dtype is not None
        self._copies_records = is_record and described["intent"] == "inout"
        self.is_returned = not self.is_given or self._copies_records

    def before(self, taken: Any, call: Call) -> Any:
        place = taken or self._made()
        given = call.values[self.position]
        if self._may_change and getattr(given, "_variable", None) is place:
            follow(given)
        is_exact_record = self.dtype is not None and not self.described["is_polymorphic"]
        is_lent = isinstance(given, Instance) or getattr(given, "shape", None) == ()
        is_lent = is_lent and place.array._storage.is_writable
        if taken and is_exact_record and self._may_change and not is_lent:
            place = self._made()
            place.array._copy_from(taken.as_type(place.type).array)
        before_fortran(place)
        if isinstance(place, Gathered):
            place.exchange(is_back=False)
        if not (self.described["is_polymorphic"] or self.described["is_assumed_shape"]):
            return place, None
        whole = place.part(place.array)
        return place, ctypes.create_string_buffer(holder_of(self._field, whole))

    def slot(self, taken: Any) -> Any:
        place, holder = taken
        return ctypes.addressof(holder) if holder else place.address

    def abandon(self, taken: Any) -> None:
        if isinstance(taken[0], Gathered) and self._may_change:
            taken[0].exchange(is_back=True)

    def after(self, taken: Any, call: Call) -> Any:
        place = taken[0]
        self.abandon(taken)
        for each in getattr(place, "items", [place]) if self._may_change else ():
            self._adopt(each, call)
        self._ended()
        return view(place) if self.is_returned else None


def stands_for_another_type(value: Any, dummy: Any) -> bool:
    """Whether Fortran would refuse this object: it is an extension, or has only similar fields."""
    if not isinstance(value, Instance) or dummy.described.get("is_polymorphic"):
        return False
    type = value._place.type
    if isinstance(dummy, OfDerivedType):
        return dummy.type is not type
    return bool(getattr(dummy, "dtype", None) != type.element)


def without_outputs(
    dummies: list[Dummy], arguments: Sequence[Any], keywords: dict[str, Any]
) -> tuple[list[Any], dict[str, Any], dict[str, Any]]:
    """Sets apart the objects that are passed for intent(out) dummies, which may be left out."""
    rest, outputs = list(arguments), {}
    names = {dummy.name for dummy in dummies if dummy.may_be_given}
    given = [dummy for dummy in dummies if dummy.is_given]
    at = 0
    for dummy in dummies:
        if dummy.is_given:
            at += 1
        elif at < len(rest) and isinstance(rest[at], Instance):
            is_next_ones = at < len(given) and "class" in given[at].described
            if len(rest) > len(given) or not is_next_ones:
                outputs[dummy.name] = rest.pop(at)
    outputs |= {key.lower(): value for key, value in keywords.items() if key.lower() in names}
    return (
        rest,
        {key: value for key, value in keywords.items() if key.lower() not in names},
        outputs,
    )


class KernelObject(Data):
    """An object that has allocatables or pointers. A kernel reaches it only in managed memory."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        self._type = catalog_of(library)[described["class"]]
        as_bytes = {"type": self._type.element.str, "memory": "managed"}
        super().__init__(described | as_bytes, procedure)

    def take(self, value: Any) -> Any:
        place = place_of(value, self._type, self.title)
        place.require_alive()
        require_targets()
        if place.array.memory not in _MANAGED:
            raise TypeError(f"{self.title} must be a variable or a component that is managed")
        return super().take(place.as_type(self._type).array)
