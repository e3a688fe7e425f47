"""Describes what lies in COMMON or EQUIVALENCE. Only gfortran knows where, so each such variable
gets an accessor, which backends/python/places.py writes from its "place".
"""

from collections.abc import Iterator
from dataclasses import replace

from cufc.ir.python import Description
from cufc.ir.types import Memory, Scalar
from cufc.lowering.python.types import Unsupported, fixed_extents
from cufc.lowering.python.variables import describe_variable
from cufc.semantics import names
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax.statement import Statement

OVERLAID = (Attribute.COMMON, Attribute.EQUIVALENCE)
_BLANK = "blank_common"


def describe_overlaid(variable: Variable) -> Description:
    """Of a module."""
    place = {"module": variable.scope.name, "name": variable.name}
    return _at(place, variable)


def _at(place: Description, variable: Variable) -> Description:
    if variable.holder:
        raise Unsupported("it is a pointer in COMMON")
    plain = replace(variable, attributes=variable.attributes - {*OVERLAID}, memory=Memory.HOST)
    accessor = names.generated("place", repr(place))
    return describe_variable(plain) | {"accessor": accessor, "place": place}


def describe_commons(units: list[Scope]) -> Description:
    """Each block has the names of all the units that declare it."""
    blocks: dict[str, Description] = {}
    for scope in all_scopes(units):
        for block, members in scope.common_blocks.items():
            known = blocks.setdefault(block or _BLANK, {})
            for at, member in enumerate(members):
                new = _member(block, members, at)
                known[member.name] = _merged(known.get(member.name, new), new)
    return {name: {"kind": "common", "members": members} for name, members in blocks.items()}


def all_scopes(units: list[Scope]) -> Iterator[Scope]:
    """With those of the host procedures that they contain."""
    for scope in units:
        yield scope
        inner = (each for each in scope.interfaces.values() if each.has_body and each.on_host)
        yield from all_scopes([each.scope for each in inner])


def _member(block: str, members: list[Variable], at: int) -> Description:
    scope = members[at].scope
    try:
        lines = (node.text.lower() for node in scope.specification if isinstance(node, Statement))
        if any("threadprivate" in line and f"/{block}/" in line.replace(" ", "") for line in lines):
            raise Unsupported("its block is threadprivate")
        layout = [_storage(each) for each in members[: at + 1]]
        place = {"block": block, "label": scope.common_labels.get(block), "members": layout}
        return _at(place, members[at])
    except Unsupported as reason:
        return {"kind": "unsupported", "reason": str(reason)}


def _storage(member: Variable) -> tuple[str, list[int]]:
    type = member.type
    if member.holder or not isinstance(type, Scalar):
        raise Unsupported(f"'{member.name}' in its block is a pointer, or has a derived type")
    is_text = type.category == "character"
    spelled = f"character({type.length}, {type.kind})" if is_text else str(type)
    return spelled, fixed_extents(member)


def _merged(old: Description, new: Description) -> Description:
    """One unit may declare a(1) for another's a(100)."""
    if "place" not in old or "place" not in new:
        return new if "place" in old else old
    starts = [(e["place"]["members"][:-1], e["type"], e["shape"][:-1]) for e in (old, new)]
    if starts[0] != starts[1]:
        return {"kind": "unsupported", "reason": "its block is divided in more than one way"}
    return max(old, new, key=lambda each: each["shape"])
