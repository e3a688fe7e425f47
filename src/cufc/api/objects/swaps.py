"""Lets `a.x, a.y = a.y, a.x` swap objects, although its right side reads only views.

The value that an assignment replaces is set aside before it ends. A view of it gives that value to
the later assignments of the statement, and to those that directly follow it.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from types import CodeType, FrameType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cufc.api.bytecode import Store, stores_after
from cufc.api.objects.places import ObjectPlace, span_of


class _Earlier(NamedTuple):
    caller: tuple[int, CodeType]
    later: dict[int, Store]
    value: ObjectPlace

    def serves(self, caller: FrameType) -> bool:
        return self.caller == (id(caller), caller.f_code) and caller.f_lasti in self.later


class _Thread(threading.local):
    def __init__(self) -> None:
        self.views: WeakKeyDictionary[ObjectPlace, _Earlier | None] = WeakKeyDictionary()


_thread = _Thread()


def note_view(place: ObjectPlace) -> None:
    _thread.views[place] = None


def keep(old: ObjectPlace, set_aside: Callable[[], ObjectPlace], caller: FrameType | None) -> None:
    """`set_aside` gives the value that `old` has had. It is called only if a view may need that."""
    if caller is None:
        return
    moved = None
    code, at = caller.f_code, caller.f_lasti
    later = stores_after(code, at) or stores_after(code, at, "STORE_SUBSCR")
    for place, earlier in list(_thread.views.items()) if later else ():
        is_inside = span_of(place.array)[0] in span_of(old.array)
        is_inside = is_inside and span_of(place.array)[-1] in span_of(old.array)
        if is_inside and not (earlier and earlier.serves(caller)):
            moved = moved or set_aside()
            address = moved.address + place.address - old.address
            array = moved.array._view(address, *place.array._layout[1:4])
            value = replace(place, array=array, root=moved.root, allocatable=None)
            _thread.views[place] = _Earlier((id(caller), code), later, value)


def as_it_was_read(place: ObjectPlace, caller: FrameType | None) -> ObjectPlace:
    earlier = _thread.views.get(place)
    if not (caller and earlier and earlier.serves(caller)):
        return place
    _thread.views[place] = None
    return earlier.value
