"""Type-bound procedures as methods, and bound operators as Python's.

The class of an object is that of its dynamic type, so Python's own look-up is the dispatch.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from types import MethodType
from typing import Any

from cufc.api.generics import Generic
from cufc.api.objects.dummies import stands_for_another_type
from cufc.api.objects.types import Type
from cufc.api.objects.views import follow
from cufc.ir.python_methods import methods_in

Binding = tuple[Type, dict[str, Any]]  # with the type that declares it


def with_object_first(procedure: Any, passed: str) -> Any:
    for dummies in (procedure._given, procedure._offered):
        dummies.sort(key=lambda dummy: dummy.name != passed)
    procedure._names = [dummy.name for dummy in procedure._given]
    return procedure


def takes(procedure: Any, *arguments: Any, **keywords: Any) -> bool:
    try:
        if isinstance(procedure, Generic):
            procedure._resolve(arguments, keywords)
        else:
            procedure._take(procedure._bind(arguments, keywords))
    except (TypeError, ValueError):
        return False
    return True


class Method:
    """One binding, or the specifics of a generic one. They are made at the first call."""

    def __init__(self, name: str, bindings: list[Binding]) -> None:
        self.__name__, self._bindings = name, bindings
        self.__doc__ = "\n\n".join(each.get("signature", "") for _, each in bindings)
        self._is_static = all(each.get("passed", "") is None for _, each in bindings)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if self._is_static:
            return self._procedures[1]
        return self if instance is None else MethodType(self, follow(instance))

    @cached_property
    def _procedures(self) -> list[Any]:
        """What takes the object, and what does not. Either may be None."""
        groups: tuple[list[Any], list[Any]] = [], []
        for type, described in self._bindings:
            if described["kind"] == "procedure":
                procedure = type.catalog.library._make(self.__name__, described)
                passed = described["passed"]
                groups[not passed].append(with_object_first(procedure, passed))
        if not any(groups):
            type, described = self._bindings[0]
            if described["kind"] == "deferred":
                raise NotImplementedError(f"'{self.__name__}' of {type.name} is deferred")
            reason = described["reason"]
            raise AttributeError(f"'{self.__name__}' cannot be used from Python: {reason}")
        return [
            Generic(self.__name__, each) if len(each) > 1 else next(iter(each), None)
            for each in groups
        ]

    def takes(self, *arguments: Any) -> bool:
        return takes(self._procedures[0], *arguments)

    def for_exactly(self, *operands: Any) -> Any:
        """The specifics that take them, without letting an extension stand for its parent."""
        passing = self._procedures[0]
        found = [
            each
            for each in (passing._specifics if isinstance(passing, Generic) else [passing])
            if not any(map(stands_for_another_type, operands, each._dummies))
            if takes(each, *operands)
        ]
        return Generic(self.__name__, found) if found else None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        passing, static = self._procedures
        if static and (not passing or takes(static, *arguments[1:], **keywords)):
            return static(*arguments[1:], **keywords)
        return passing(*arguments, **keywords)


def methods_of(type: Type) -> Iterator[tuple[str, Any]]:
    lineage = list(type.lineage())[::-1]
    for name, specifics in methods_in([each.described for each in lineage]).items():
        method = Method(name, [(lineage[level], described) for level, described in specifics])
        yield name, _operator(method) if name.startswith("__") else method


def _operator(method: Method) -> Callable[..., Any]:
    def operate(*operands: Any) -> Any:
        return method(*operands) if method.takes(*operands) else NotImplemented

    operate.__doc__ = method.__doc__
    return operate
