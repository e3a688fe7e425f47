"""What the rewritten statements of one procedure or program need from its head."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cufc.analysis.facts import Facts
from cufc.analysis.roles import Roles
from cufc.diagnostics import Location, SourceError
from cufc.ir import host
from cufc.ir.types import HALF, Scalar
from cufc.lowering.device.array_reductions import ReducedArrays
from cufc.lowering.device.region_arguments import Outlined
from cufc.semantics import names, resolved
from cufc.semantics.halves import spelling
from cufc.semantics.symbols import Scope, ScopeKind, Type, Variable, as_type, same_type
from cufc.syntax.kinds import OFFLOADING
from cufc.syntax.statement import Statement


class OpenCompute(NamedTuple):
    """The variables of the compute construct that is being lowered."""

    scope: str
    stream: str
    required: frozenset[Variable] = frozenset()  # the launch checks that these are present


@dataclass
class Unit:
    facts: Facts
    sanitizes: bool = False
    # If it may have regions:
    outline: Callable[[resolved.Offload, Roles, ReducedArrays], Outlined] | None = None
    notes: list[tuple[Location, str]] = field(default_factory=list)  # for -Minfo
    warn: Callable[[Location, str], None] = lambda location, text: None
    has_traps: bool = False  # in its device code
    is_for_python: bool = False  # so an exception may leave it
    settled_arrays: set[Variable] = field(default_factory=set)  # see lowering/python/
    has_runs: bool = False  # launches may be held while its statements run
    is_restricted: bool = False  # an earlier directive may allow no construct here
    compute: OpenCompute | None = None
    imports: dict[str, None] = field(default_factory=dict)  # USE statements, in order
    view_functions: dict[str, str] = field(default_factory=dict)  # by the result of each
    interfaces: dict[str, list[str]] = field(default_factory=dict)  # that its declarations need
    _numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def note(self, location: Location, text: str) -> None:
        self.notes.append((location, text))

    def use_runtime(self) -> None:
        self.imports["use cufc_runtime"] = None

    def use_from(self, module: Scope, names: str) -> None:
        self.imports[f"use {module.name}, only: {names}"] = None

    def new_name(self, stem: str) -> str:
        return f"cufc_{stem[:40]}_{next(self._numbers)}"

    def spell(self, type: Type | None, scope: Scope, location: Location) -> str:
        """The type as a declaration in `scope` must write it."""
        if type == HALF:
            self.imports[spelling.USE] = None
            return spelling.TYPE
        if isinstance(type, Scalar):
            if type.category != "character":
                return str(type)
            return f"character({'*' if type.length is None else type.length}, {type.kind})"
        if type is None:
            raise SourceError(
                location,
                "cufc cannot work out the type of this data",
                "assign it to a declared variable first",
            )
        if same_type(as_type(scope.lookup(type.name)), type):
            return f"type({type.name})"
        if (
            type.scope.kind != ScopeKind.MODULE
            or type.scope is scope.module
            or not type.scope.exported(type.name)
        ):
            message = f"cufc needs to name type '{type.name}' here, but it is private or hidden"
            raise SourceError(location, message, "make the type public")
        alias = names.generated("type", type.scope.name, type.name)
        self.use_from(type.scope, f"{alias} => {type.name}")
        return f"type({alias})"


def verbatim(statement: Statement, text: str | None = None) -> host.Text:
    """The statement on its own lines and columns. `text` replaces its text, at equal length."""
    if statement.kind in OFFLOADING:  # gfortran has nothing to do for it
        return host.Text([])
    text = statement.text if text is None else text
    if len(statement.segments) == 1 and text:
        return host.Text([(statement.segments[0].location, text)])
    ends = [segment.offset for segment in statement.segments[1:]] + [len(text)]
    pieces = zip(statement.segments, ends, strict=True)
    return host.Text([(at, text[start:end]) for (start, at), end in pieces if end > start])
