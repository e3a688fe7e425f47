"""Type-bound procedures as methods, and bound operators as Python's.

The class of an object is that of its dynamic type, so Python's own look-up is the dispatch.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from types import MethodType
from typing import Any

from cufc.api.generics import Generic
from cufc.api.objects.types import Type

# With the object first, with the object second, and with one operand.
_OPERATORS = {
    "+": ("add", "radd", "pos"), "-": ("sub", "rsub", "neg"), "*": ("mul", "rmul", ""),
    "/": ("truediv", "rtruediv", ""), "**": ("pow", "rpow", ""), "==": ("eq", "eq", ""),
    "/=": ("ne", "ne", ""), "<": ("lt", "gt", ""), "<=": ("le", "ge", ""), ">": ("gt", "lt", ""),
    ">=": ("ge", "le", ""), ".and.": ("and", "rand", ""), ".or.": ("or", "ror", ""),
    ".neqv.": ("xor", "rxor", ""), ".not.": ("", "", "invert"),
}  # fmt: skip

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
        return self if instance is None else MethodType(self, instance)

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

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        passing, static = self._procedures
        if static and (not passing or takes(static, *arguments[1:], **keywords)):
            return static(*arguments[1:], **keywords)
        return passing(*arguments, **keywords)


def methods_of(type: Type) -> Iterator[tuple[str, Any]]:
    """The inherited ones too, since an override changes what a generic stands for."""
    lineage = list(type.lineage())[::-1]
    hidden: set[str] = set()
    bindings: dict[str, Binding] = {}
    generics: dict[str, list[str]] = {}
    for each in lineage:
        own = each.described
        hidden = (hidden - {*own["bindings"], *own["generics"]}) | {*own["private"]}
        bindings |= {name: (each, described) for name, described in own["bindings"].items()}
        for name, members in own["generics"].items():
            generics[name] = [*generics.get(name, ()), *members]
    named = {name: [name] for name in bindings} | generics
    operators: dict[str, list[Binding]] = {}
    for name, members in named.items():
        specifics = [bindings[member] for member in dict.fromkeys(members)]
        if name in hidden:
            continue
        if name.isidentifier():
            yield name, Method(name, specifics)
        elif name == "assignment(=)":
            if usable := [each for each in specifics if _role_of(each[1]) == 0]:
                yield "_defined_assignment", Method(name, usable)
        elif spellings := _OPERATORS.get(name.removeprefix("operator(")[:-1]):
            for each in specifics:
                if (role := _role_of(each[1])) is not None and spellings[role]:
                    operators.setdefault(f"__{spellings[role]}__", []).append(each)
    for name, specifics in operators.items():
        yield name, _operator(Method(name, specifics))


def _role_of(described: dict[str, Any]) -> int | None:
    if described["kind"] != "procedure" or not described["passed"]:
        return None
    names = [dummy["name"] for dummy in described["dummies"]]
    return 2 if len(names) == 1 else names.index(described["passed"])


def _operator(method: Method) -> Callable[..., Any]:
    def operate(*operands: Any) -> Any:
        return method(*operands) if method.takes(*operands) else NotImplemented

    operate.__doc__ = method.__doc__
    return operate
