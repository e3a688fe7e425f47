"""Pickles and deep copies of objects. Users' pickles name `blank` and `class_named`: keep them.

An object is stored as `blank(FORMAT, class_named("module.type", origin))` and a state, which
`encoding.py` writes and `decoding.py` reads. It names components, and holds no layout.
"""

import copy
import pickle
from typing import Any

from cufc.api.objects.decoding import decode
from cufc.api.objects.encoding import encode
from cufc.api.objects.places import made
from cufc.api.objects.types import Type, latest_named
from cufc.api.objects.views import attach
from cufc.api.pickling import library_from
from cufc.diagnostics import CompileError

FORMAT = 1


def reduced(instance: Any) -> tuple[Any, ...]:
    state = encode(instance._place, lambda type: type.full_name, is_portable=True)
    state["attributes"] = getattr(instance, "__dict__", {})
    return blank, (FORMAT, instance.__class__), state


def reduced_class(cls: Any) -> Any:
    """A class that was written in Python goes by its name, as usual."""
    if (type := vars(cls).get("_type")) is None:
        return cls.__qualname__
    return class_named, (type.full_name, getattr(type.catalog.library, "_origin", None))


def class_named(name: str, origin: Any) -> Any:
    """In the library with such a type that was loaded last. If there is none, its own is loaded."""
    if origin and not latest_named(name):
        try:
            library_from(origin, may_have_changed=True)
        except (CompileError, ImportError) as problem:
            raise pickle.UnpicklingError(f"first load the library of {name}: {problem}") from None
    return _named(name).cls


def blank(format: int, cls: Any) -> Any:
    if format != FORMAT:
        raise pickle.UnpicklingError(f"only a later cufc reads a {cls.__name__} of format {format}")
    return _new(cls, cls._type)


def _new(cls: Any, type: Type) -> Any:
    instance = object.__new__(cls)
    attach(instance, made(type))
    return instance


def _named(name: str, near: Type | None = None) -> Type:
    keys = near.catalog.described.items() if near else ()
    own = (key for key, each in keys if f"{each.get('module')}.{each['name']}" == name)
    key = next(own, None)
    if found := near.catalog[key] if near and key else latest_named(name):
        return found
    raise pickle.UnpicklingError(f"no library that is loaded has the type {name}")


def restore(instance: Any, state: dict[str, Any]) -> None:
    decode(state, instance._place, lambda name: _named(name, instance._place.type))
    getattr(instance, "__dict__", {}).update(state["attributes"])


def deep_copy(instance: Any, memo: dict[int, Any]) -> Any:
    """Device data stays on the device."""
    fresh = memo[id(instance)] = _new(instance.__class__, instance._place.type)
    state = encode(instance._place, lambda type: type, is_portable=False)
    state["shared"] = [copy.deepcopy(each, memo) for each in state["shared"]]
    decode(state, fresh._place, lambda type: type)
    getattr(fresh, "__dict__", {}).update(copy.deepcopy(getattr(instance, "__dict__", {}), memo))
    return fresh
