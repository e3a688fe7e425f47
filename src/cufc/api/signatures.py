"""What host procedures and kernels share: their dummies, and the binding of values to them."""

import ctypes
import struct
from collections.abc import Container, Sequence
from typing import Any

from cufc.api import extents
from cufc.api.forms import dummy_of
from cufc.api.objects.dummies import without_outputs
from cufc.api.pickling import Pickled
from cufc.api.storage import Storage


def address_in(library: ctypes.CDLL, symbol: str) -> int:
    return ctypes.cast(library[symbol], ctypes.c_void_p).value or 0


def fortran_name(given: str, names: Container[str]) -> str:
    """lambda_ stands for lambda, since Fortran reserves no words."""
    return given.lower() if given.lower() in names else given.lower().removesuffix("_")


class Signature(Pickled):
    def __init__(self, described: dict[str, Any], library: ctypes.CDLL) -> None:
        self.__name__: str = described["name"]
        self.__doc__ = described["signature"]
        self._targets = [address_in(library, described[key]) for key in ("trampoline", "symbol")]
        self._compiled = described, self._targets[1]  # for a dummy procedure
        self._dummies = [dummy_of(each, self.__name__, library) for each in described["dummies"]]
        for position, dummy in enumerate(self._dummies):
            dummy.position = position
        self._given = [dummy for dummy in self._dummies if dummy.is_given]
        self._names = [dummy.name for dummy in self._given]
        self._offered = [dummy for dummy in self._dummies if dummy.is_given or dummy.may_be_given]
        self._arrays = [at for at, dummy in enumerate(self._dummies) if dummy.is_array]
        checks = (extents.check_for(at, self._dummies, library) for at in self._arrays)
        self._checks = list(filter(None, checks))
        self._slots = struct.Struct("".join(each["code"] + "0q" for each in described["dummies"]))

    def __repr__(self) -> str:
        return f"<cufc.{type(self).__name__} {self.__name__}>"

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        """The value for each dummy, or None where it is absent or only returned."""
        outputs: dict[str, Any] = {}
        if len(self._offered) > len(self._given):
            arguments, keywords, outputs = without_outputs(self._offered, arguments, keywords)
        if len(arguments) > len(self._given):
            names = ", ".join(self._names)
            raise TypeError(f"{self.__name__} takes ({names}), but got {len(arguments)} arguments")
        given = dict(zip(self._names, arguments, strict=False))
        for keyword, value in keywords.items():
            name = fortran_name(keyword, self._names)
            if name in given or name not in self._names:
                problem = "got two values for" if name in given else "takes no"
                raise TypeError(f"{self.__name__} {problem} argument '{name}'")
            given[name] = value
        for dummy in self._given:
            if dummy.name in given and given[dummy.name] is None:
                given[dummy.name] = dummy.for_none
            if given.get(dummy.name) is None and not dummy.is_optional:
                raise TypeError(f"{dummy.title} is missing")
        given |= outputs
        return [given.get(dummy.name) for dummy in self._dummies]

    def _take(self, values: list[Any]) -> list[Any]:
        taken = [
            None if value is None else dummy.take(value)
            for dummy, value in zip(self._dummies, values, strict=True)
        ]
        for check in self._checks:
            check(taken)
        return taken

    def _pack(self, taken: list[Any]) -> bytes:
        slots = (
            dummy.absent if value is None and dummy.is_given else dummy.slot(value)
            for dummy, value in zip(self._dummies, taken, strict=True)
        )
        return self._slots.pack(*slots)

    def _storages(self, taken: list[Any]) -> list[Storage]:
        return [taken[at]._storage for at in self._arrays if taken[at] is not None]
