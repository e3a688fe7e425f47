"""The lines that declare a procedure, a generic or a variable, in a class or outside any."""

import keyword
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cufc.backends.stubs.annotations import ANY, Annotations, is_given, kind_of
from cufc.ir.python import Description

PROPERTY = "@_builtins.property"


class Overload(NamedTuple):
    parameters: tuple[str, ...]
    returned: str
    text: str = ""


def python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines or ["..."]]


def docstring(text: str) -> list[str]:
    escaped = text.encode(errors="replace").decode().replace("\\", "\\\\").replace('"', '\\"')
    return f'"""{escaped}"""'.splitlines()


def function(name: str, overloads: Sequence[Overload], has_self: bool) -> Iterator[str]:
    """Where overloads take the same, only a call can tell which result they give."""
    distinct: dict[tuple[str, ...], Overload] = {}
    for each in overloads:
        first = distinct.setdefault(each.parameters, each)
        if first != each:
            returned = each.returned if each.returned == first.returned else ANY
            distinct[each.parameters] = Overload(first[0], returned, f"{first.text}\n{each.text}")
    for parameters, returned, text in distinct.values():
        if len(distinct) > 1:
            yield "@_t.overload"
        listed = ", ".join(["_self", "/", *parameters] if has_self else parameters)
        yield f"def {python_name(name)}({listed}) -> {returned}:"
        yield from indented(docstring(text) if text else [])


def overloads_of(specifics: Sequence[Description], types: Annotations) -> list[Overload]:
    """A method's object is left out. Narrow types come first, since an int suits a float too."""
    overloads = []
    for each in sorted(specifics, key=_breadth):
        dummies = [dummy for dummy in each["dummies"] if dummy["name"] != each.get("passed")]
        needed, text = list(filter(is_given, dummies)), each["signature"]
        # An object that is returned may be passed too.
        offered = [dummy for dummy in dummies if is_given(dummy) or dummy["form"] == "object"]
        for given in (needed, offered):
            annotations = [types.argument(dummy) for dummy in given]
            overloads.append(Overload(_parameters(given, annotations), types.returned(each), text))
        if each["is_elemental"]:
            broadcast = [f"{annotation} | _npt.NDArray[{ANY}]" for annotation in annotations]
            overloads.append(Overload(_parameters(given, broadcast), ANY, text))
    return list(dict.fromkeys(overloads))


def _breadth(procedure: Description) -> list[int]:
    return ["bifc".find(kind_of(dummy)) for dummy in procedure["dummies"]]


def _parameters(dummies: list[Description], annotations: list[str]) -> tuple[str, ...]:
    """Python lets no parameter without a default follow one that has it."""
    parameters, default = [], ""
    for dummy, annotation in zip(dummies, annotations, strict=True):
        default = " = ..." if dummy.get("is_optional") else default
        parameters.append(f"{python_name(dummy['name'])}: {annotation}{default}")
    return tuple(parameters)


def procedure(name: str, member: Description, types: Annotations, has_self: bool) -> list[str]:
    specifics = member.get("specifics", [member])
    overloads = overloads_of(specifics, types)
    if not any(each["is_kernel"] for each in specifics):
        return list(function(name, overloads, has_self))
    if len(overloads) > 1:
        return [f"{python_name(name)}: _Kernel[...]"]
    return ["@_module_kernel" if has_self else "@_kernel", *function(name, overloads, has_self)]


def variable(name: str, data: Description, types: Annotations) -> list[str]:
    name = python_name(name)
    read = types.callback(data["interface"]) if "interface" in data else types.read(data)
    lines = [PROPERTY, f"def {name}(_self) -> {read}: ..."]
    if data.get("is_protected"):
        return lines
    setter = f"def {name}(_self, value: {types.assigned(data)}) -> None: ..."
    return [*lines, f"@{name}.setter", setter]
