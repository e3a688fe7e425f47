"""The tables that a file's checks refer to by number or by name. shadow.h describes them."""

from dataclasses import dataclass, field
from enum import IntFlag
from typing import NamedTuple

from cufc.diagnostics import Location, SourceError
from cufc.ir import device as ir
from cufc.ir.types import INDEX, INTEGER, Field, Record, Scalar, Type, size_of

VIEW = Record("View", [Field(name, INDEX) for name in ("begin", "bytes", "cells", "limits")])
AXIS = Record("Axis", [Field(name, INDEX) for name in ("at", "lower", "extent", "stride")])
_AREA = Record("Area")
_MOST_SITES = 1 << 18


class Trait(IntFlag):
    NONE = 0
    READS = 1
    WRITES = 2
    ATOMIC = 4
    VOLATILE = 8
    COPIES = 16
    ACQUIRES = 32
    IS_REAL = 64
    UPDATES = 128


class Site(NamedTuple):
    file: str
    line: int
    statement_line: int
    text: str
    holder: str
    traits: int
    part_bytes: int


@dataclass
class Tables:
    # The first stands for the launch itself.
    sites: dict[Site, int] = field(default_factory=lambda: {Site("", 0, 0, "", "", 0, 1): 0})
    areas: dict[ir.Variable, ir.Variable] = field(default_factory=dict)  # by shared variable
    views: dict[ir.Variable, ir.Variable] = field(default_factory=dict)  # by address

    def site(
        self,
        mention: ir.Mention,
        statement: Location,
        traits: Trait = Trait.NONE,
        type: Type = INTEGER,
        holder: str = "",
    ) -> ir.Literal:
        category, at = getattr(type, "category", ""), mention.location
        traits |= Trait.IS_REAL if category in ("real", "complex") else Trait.NONE
        start = statement.line if statement.file == at.file else at.line
        site = Site(at.file, at.line, start, mention.text, holder, int(traits), _part_bytes(type))
        if len(self.sites) == _MOST_SITES:
            message = f"--sanitize checks at most {_MOST_SITES:,} references in one file"
            raise SourceError(at, message, "split the file")
        return ir.Literal(self.sites.setdefault(site, len(self.sites)), INTEGER)

    def area_of(self, shared: ir.Variable) -> ir.Variable:
        name = f"{shared.name}_Area{len(self.areas)}"
        return self.areas.setdefault(shared, ir.Variable(name, _AREA))

    def view_of(self, address: ir.Variable) -> ir.Variable:
        return self.views.setdefault(address, ir.Variable(f"{address.name}_View", VIEW))


def _part_bytes(type: Type) -> int:
    """A derived type is only ever copied, and any word of it may be undefined."""
    if not isinstance(type, Scalar):
        return min(max(size_of(type), 1), 4)
    return type.kind if type.category == "complex" else max(size_of(type), 1)
