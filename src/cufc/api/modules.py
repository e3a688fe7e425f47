"""A loaded library and its Fortran modules. Their members are made when they are first named."""

import ctypes
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from cufc.api.elementals import Elemental
from cufc.api.extents import PrivateVariable
from cufc.api.fortran_data import dtype_of, python_scalar, value_of
from cufc.api.generics import Generic
from cufc.api.kernels import Kernel
from cufc.api.objects.classes import class_of
from cufc.api.objects.types import Catalog, catalog_of
from cufc.api.objects.variables import ObjectVariable
from cufc.api.objects.views import constant
from cufc.api.pickling import Pickled
from cufc.api.procedures import Procedure
from cufc.api.signatures import fortran_name
from cufc.api.streams import Stream
from cufc.api.turns import JointTurn, own_turn
from cufc.api.variables import Variable
from cufc.api.views import module_streams


class Module(Pickled):
    """The public names of a Fortran module, in any letter case."""

    def __init__(
        self,
        name: str,
        members: dict[str, Any],
        code: ctypes.CDLL,
        turn: AbstractContextManager[Any],
        streams: set[Stream],
    ) -> None:
        """`streams` may have kernels that use the variables of the library."""
        procedures = (each for m in members.values() for each in m.get("specifics", [m]))
        signatures = (each["signature"] for each in procedures if "signature" in each)
        text = "\n\n".join([f"Fortran {name}: {', '.join(members)}", *dict.fromkeys(signatures)])
        vars(self).update(
            _name=name,
            _members=members,
            _code=code,
            _turn=turn,
            _streams=streams,
            _made={},
            __doc__=text,
        )

    def __repr__(self) -> str:
        return f"<cufc.{type(self).__name__}: {self._name}>"

    def __dir__(self) -> list[str]:
        return list(self._members)

    def __getattr__(self, name: str) -> Any:
        member = self._member(name)
        if isinstance(member, Variable):
            return member.get()
        vars(self)[name] = member  # a launch then finds it at once
        return member

    def __setattr__(self, name: str, value: Any) -> None:
        member = self._member(name)
        if not isinstance(member, Variable):
            raise AttributeError(f"'{name}' of {self._name} is not a variable")
        member.set(value, sys._getframe(1))

    def _member(self, given: str) -> Any:
        if given.startswith("_"):  # Python's own, since no Fortran name starts so
            raise AttributeError(given)
        name = fortran_name(given, self._members)
        if name not in self._members:
            raise AttributeError(f"{self._name} has no public '{given}'", name=given, obj=self)
        if name not in self._made:
            made = self._make(name, self._members[name])
            if isinstance(made, Pickled):
                vars(made).update(_library=self._library, _path=(*self._path, name))
            self._made.setdefault(name, made)
        return self._made[name]

    def _make(self, name: str, described: dict[str, Any]) -> Any:
        match described["kind"]:
            case "module" | "common" as kind:
                members = described["members"]
                return Module(f"{kind} {name}", members, self._code, self._turn, self._streams)
            case "procedure" if described["is_kernel"]:
                return Kernel(described, self._code, self._streams)
            case "procedure":
                form = Elemental if described["is_elemental"] else Procedure
                try:
                    return form(described, self._code, self._turn)
                except PrivateVariable as variable:
                    reason = f"the size of its result depends on {variable}"
                    return self._make(name, {"kind": "unsupported", "reason": reason})
            case "generic":
                return self._generic(name, described["specifics"])
            case "variable" if described.get("class"):
                return ObjectVariable(described, self._code, self._name)
            case "variable":
                return Variable(described, self._code, self._name, self._streams)
            case "type":
                return catalog_of(self._code)[described["class"]].cls
            case "text":
                return described["value"]
            case "parameter":
                value = value_of(described["value"], dtype_of(described["type"]))
                value.flags.writeable = False
                if key := described.get("class"):
                    return constant(value, catalog_of(self._code)[key])
                return value if value.ndim else python_scalar(value[()], described["is_logical"])
        raise AttributeError(f"'{name}' cannot be used from Python: {described['reason']}")

    def _generic(self, name: str, specifics: list[dict[str, Any]]) -> Generic:
        """Of those that Python can call."""
        usable = []
        for each in specifics:
            with suppress(AttributeError):
                usable.append(self._make(name, each))
        return Generic(name, usable or [self._make(name, specifics[0])])


class Library(Module):
    """Compiled Fortran. Its attributes are its modules, COMMON blocks and external procedures."""

    def __init__(
        self, described: dict[str, Any], code: ctypes.CDLL, uses: Sequence["Library"] = ()
    ) -> None:
        """`uses` are all that it is linked to, even through others."""
        modules = {
            name: {"kind": "module", "members": members}
            for name, members in described["modules"].items()
        }
        # Without -frecursive, all the threads in a procedure would share its large local arrays.
        turn = own_turn(code, described["is_reentrant"])
        vars(self).update(_described=described, _uses=tuple(uses), _own_turn=turn, _library=self)
        joint = JointTurn([each._own_turn for each in (*uses, self)]) if uses else turn
        members = described["commons"] | described["procedures"] | modules
        super().__init__("library", members, code, joint, module_streams)
        Catalog(described["classes"], self, class_of)
