"""The derived types of the loaded libraries.

gfortran gives each type a table, which holds its size, its default values, and routines that copy
and finalize it. The table's address is the dynamic type in every polymorphic value.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cufc.api.fortran_data import dtype_of

Field = dict[str, Any]  # as lowering/python/objects.py describes it


class Table(NamedTuple):
    hash: int
    size: int
    parent: int
    defaults: int
    copy: int
    end: int


_TABLE = struct.Struct("iqPPPP")


def table_at(address: int) -> Table:
    return Table(*_TABLE.unpack(ctypes.string_at(address, _TABLE.size)))


def table_in(field: Field, at: int) -> int:
    """Of the polymorphic value there. It follows the address or the descriptor."""
    words = 5 + 3 * field["rank"] if field["rank"] else 1
    return ctypes.c_void_p.from_address(at + 8 * words).value or 0


class Type:
    def __init__(self, key: str, catalog: "Catalog") -> None:
        self.catalog, self.described = catalog, catalog.described[key]
        self.name: str = self.described["name"]
        if reason := self.described.get("reason"):
            raise AttributeError(f"'{self.name}' cannot be used from Python: {reason}")
        self.full_name = f"{self.described['module']}.{self.name}"
        self.table, self.size = catalog.table_of(key), int(self.described["size"])
        if self.table and table_at(self.table).size != self.size:
            raise AttributeError(
                f"'{self.name}' cannot be used from Python: gfortran lays it out in an unusual way"
            )
        record = self.described["record"]
        self.record = dtype_of(record) if record else None
        self.element = (
            self.record if self.record is not None and self.size else np.dtype(f"V{self.size or 1}")
        )

    @cached_property
    def parent(self) -> "Type | None":
        return self.catalog[self.described["parent"]] if self.described["parent"] else None

    def lineage(self) -> Iterator["Type"]:
        yield self
        yield from self.parent.lineage() if self.parent else ()

    @cached_property
    def fields(self) -> dict[str, Field]:
        """With the inherited and the private ones, but without the parent as a whole."""
        own = self.described["components"][bool(self.parent) :]
        placed = {each["name"]: each | {"catalog": self.catalog} for each in own}
        return (self.parent.fields if self.parent else {}) | placed

    @cached_property
    def public_fields(self) -> dict[str, Field]:
        hidden = {name for each in self.lineage() for name in each.described["private"]}
        parents = {
            whole["name"]: whole | {"catalog": each.catalog}
            for each in self.lineage()
            if each.parent and not each.parent.described["is_abstract"]
            for whole in each.described["components"][:1]
        }
        return parents | {name: each for name, each in self.fields.items() if name not in hidden}

    @cached_property
    def constructor(self) -> Any:
        """The generic of its name, if Python can call that."""
        described = self.described["constructor"]
        is_usable = described and described["kind"] == "generic"
        return self.catalog.library._make(self.name, described) if is_usable else None

    @cached_property
    def cls(self) -> Any:
        return self.catalog.make_class(self)


class Catalog:
    """The types of one library, by their keys. It shares those of the libraries that it uses."""

    def __init__(
        self,
        described: dict[str, Any],
        library: Any,
        make_class: Callable[[Type], Any],
    ) -> None:
        self.described, self.library, self.make_class = described, library, make_class
        self._types: dict[str, Type] = {}
        _catalogs[library._code._handle] = self
        self.note_loaded()

    def note_loaded(self) -> None:
        """A pickle opens in the library that was loaded last."""
        handle = self.library._code._handle
        _catalogs[handle] = _catalogs.pop(handle)

    def table_of(self, key: str) -> int:
        """0 if it has none, which only a private type may."""
        return self.address_of(key) if key in self.described else 0

    def address_of(self, symbol: str) -> int:
        """0 if the library does not export it."""
        found = getattr(self.library._code, symbol, 0)
        return ctypes.cast(found, ctypes.c_void_p).value or 0

    def __getitem__(self, key: str) -> Type:
        if key not in self._types:
            table = self.table_of(key)
            used = (catalog_of(each._code) for each in self.library._uses)
            home = next((each for each in used if table and each.table_of(key) == table), None)
            self._types.setdefault(key, home[key] if home else Type(key, self))
        return self._types[key]


_catalogs: dict[int, Catalog] = {}
_by_table: dict[int, Type] = {}


def catalog_of(code: ctypes.CDLL) -> Catalog:
    return _catalogs[code._handle]


def type_with(table: int, may_be_undefined: bool = False) -> Type | None:
    """For a type that is local to a procedure, its nearest ancestor."""
    if table and table not in _by_table:
        pairs = ((each, key) for each in list(_catalogs.values()) for key in each.described)
        found = next((each[key] for each, key in pairs if each.table_of(key) == table), None)
        if not (found or may_be_undefined):
            found = type_with(table_at(table).parent)
        if found:
            _by_table[table] = found
    return _by_table.get(table)


def latest_named(full_name: str) -> Type | None:
    for catalog in reversed(list(_catalogs.values())):
        for key, each in catalog.described.items():
            if f"{each.get('module')}.{each['name']}" == full_name:
                return catalog[key]
    return None
