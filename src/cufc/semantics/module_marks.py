"""The named constants through which a .mod file tells cufc about its module."""

from collections.abc import Iterable
from pathlib import Path

from cufc.diagnostics import Location
from cufc.semantics import names
from cufc.semantics.gfortran_modules import is_ours, mentions_any, names_starting
from cufc.semantics.symbols import Procedure, Scope
from cufc.syntax.kinds import OFFLOADING, Kind
from cufc.syntax.structure import statements_in

ENTERING = "'cufc_entering_"  # how the mark below starts in a .mod file
_LAUNCHING = "cufc_launches_"


def mark_of_launching(procedure: Procedure) -> str:
    """Tells callers that launches may be held across it. Only its witness proves that."""
    return names.generated("launches", procedure.name, names.witness_of(procedure))


def marks_of_launching(files_read: Iterable[Path]) -> set[str]:
    compiled = (path for path in {*files_read} if path.suffix in (".mod", ".smod"))
    return {mark for path in filter(is_ours, compiled) for mark in names_starting(path, _LAUNCHING)}


def launching_name(mark: str) -> str:
    """Of the procedure, or the start of that."""
    return mark.removeprefix(_LAUNCHING)[:-9].partition("_cufc")[0][:30]


def mark_of_plain(module: str) -> str:
    """A constant in a .mod that tells all about its module. Many builds install only such files."""
    return names.generated("plain", module)


def tells_of_entering(path: Path) -> bool:
    """Whether it is the .mod file of a module whose procedures may leave their arguments mapped."""
    is_compiled = path.suffix in (".mod", ".smod")
    return is_compiled and mentions_any(path, (ENTERING,), Location(str(path), 0))


def marks_of(module: Scope) -> list[str]:
    marks = [mark_of_plain(module.name)] if _is_plain(module) else []
    if module.may_enter_dummies:  # so cufc compiles even the users that have no directive
        marks.append(names.generated("entering", module.name))
    return marks


def _is_plain(module: Scope) -> bool:
    """Whether its users need nothing from its .cufmod."""
    procedures = module.interfaces.values()
    has_routines = any(each.routine or each.device_form for each in procedures)
    if module.involves_cuda or module.namesakes or has_routines:
        return False
    parts = [module.specification, *(each.scope.specification for each in procedures)]
    statements = (each for part in parts for node in part for each in statements_in(node))
    return not any(each.kind in (*OFFLOADING, Kind.IGNORE_TKR) for each in statements)
