"""The whole stub. A Fortran module is an instance of a class, as it is when it is loaded:

class _filters:
    def roughness(_self, /, a: _Array) -> float: ...
filters: _filters
"""

import re
from collections.abc import Iterator
from pathlib import Path

from cufc.backends.stubs import classes, members
from cufc.backends.stubs.annotations import Annotations
from cufc.backends.stubs.members import indented, python_name
from cufc.ir.python import Description

_PRELUDE = Path(__file__).with_name("prelude.pyi")
_DECLARED = re.compile(r"^ *(?:def )?(\w+)[(:]", re.M)


def write_stub(library: Description) -> str:
    text = "\n".join([_PRELUDE.read_text(), *_Writer(library).lines()]) + "\n"
    # A name such as `int` needs its module only if Fortran declares one like it.
    hidden = set(_DECLARED.findall(text))
    return re.sub(r"\b_builtins\.(\w+)", lambda m: m[0] if m[1] in hidden else m[1], text)


class _Writer:
    def __init__(self, library: Description) -> None:
        self._library, self._taken = library, {"_builtins", "_t", "_np", "_npt", "_cufc", "_self"}
        self._taken |= {"_kernel", "_module_kernel"}
        described = library["classes"]
        self._classes = {key: each for key, each in described.items() if "reason" not in each}
        self._names = {
            key: self._new_name(f"{each['module']}_{each['name']}")
            for key, each in self._classes.items()
        }
        self._types = Annotations(self._names, self._classes)

    def _new_name(self, wanted: str) -> str:
        name = f"_{wanted}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def lines(self) -> Iterator[str]:
        for key in self._classes:
            yield from classes.lines_of(key, self._classes, self._names, self._types)
            yield ""
        modules = self._library["modules"].items()
        groups = {name: {"kind": "module", "members": each} for name, each in modules}
        outside = self._library["commons"] | self._library["procedures"] | groups
        for name, member in outside.items():
            yield from self._member(name, member, has_self=False)
            yield ""

    def _member(self, name: str, member: Description, has_self: bool = True) -> list[str]:
        if not name.isidentifier():
            return []
        match member["kind"]:
            case "module" | "common":
                own, inner = self._new_name(name), member["members"].items()
                body = [line for each in inner for line in self._member(*each)]
                return [f"class {own}:", *indented(body), "", f"{python_name(name)}: {own}"]
            case "procedure" | "generic":
                return members.procedure(name, member, self._types, has_self)
            case "variable":
                return members.variable(name, member, self._types)
            case "parameter":
                constant = self._types.read(member | {"memory": "host"})
            case "text":
                constant = "_builtins.str"
            case "type" if member["class"] in self._names:
                constant = f"_builtins.type[{self._names[member['class']]}]"
            case _:
                return []
        return [f"{python_name(name)}: _t.Final[{constant}]"]
