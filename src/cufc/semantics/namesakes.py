"""Renames a procedure or generic that is named like its module, which only nvfortran allows.

    module scale                 module scale
      interface scale      →       interface scale_cufc

Every scope that uses the module gets the new name too. The module keeps its own.
A program or an external procedure may also use a module that exports its own name.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from cufc.diagnostics import SourceError
from cufc.semantics.symbols import Scope
from cufc.syntax import declarations, tree
from cufc.syntax.kinds import MODULES, Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct

_SUFFIX = "_cufc"


def rename(unit: Construct, find: Callable[[tree.Name], Scope], inherited: set[str]) -> None:
    """`inherited` holds the names that the enclosing scope replaces."""
    names = inherited | _own_namesake(unit)
    for node in unit.body:
        if isinstance(node, Statement) and node.kind == Kind.USE:
            with suppress(SourceError):  # declaring the unit reports it
                module = find(declarations.parse_use(node).module)
                names |= {name for name in module.namesakes if module.exported(name + _SUFFIX)}
    for node in _nodes_of(unit):
        if isinstance(node, Construct):
            rename(node, find, names)
        elif names and not (unit.kind in MODULES and node in (unit.header, unit.end)):
            _rename_in(node, names, unit.kind == Kind.TYPE)


def avoid_own_name(unit: Construct, scope: Scope) -> None:
    """A program takes another name. A procedure must keep its own, and does without the import."""
    name, new = scope.name, scope.name[:50] + _SUFFIX
    for used in scope.imports:
        is_listed = any(name in pair for pair in used.names)
        is_imported = (name, name) in used.names or not (used.only or is_listed)
        if not (is_imported and used.module.exported(name)):
            continue
        if unit.kind == Kind.PROGRAM:
            for statement in filter(None, (unit.header, unit.end)):
                if statement.words[-1] == name and len(statement.words) > statement.first + 1:
                    statement.respell({len(statement.words) - 1: new})
        elif not is_listed:
            for node in unit.body:
                if isinstance(node, Statement) and node.kind == Kind.USE:
                    use = declarations.parse_use(node)
                    if use.module.name == used.module.name and not use.only:
                        last = len(node.words) - 1
                        node.respell({last: f"{node.text_of(last, last + 1)}, {new} => {name}"})


def namesakes_in(scope: Scope) -> set[str]:
    """The original names of the renamed entities that a module may pass on."""
    found = {name for used in scope.imports for name in used.module.namesakes}
    found |= scope.parent.namesakes if scope.parent else set()
    return found | {scope.name} if scope.name + _SUFFIX in scope.symbols else found


def _nodes_of(construct: Construct) -> Iterator[Construct | Statement]:
    for part in construct.parts:
        yield part.header
        yield from part.body
    if construct.end:
        yield construct.end


def _own_namesake(unit: Construct) -> set[str]:
    name = unit.header.words[-1]
    for node in unit.body + unit.contained if unit.kind == Kind.MODULE else []:
        if isinstance(node, Construct) and node.kind in (
            Kind.INTERFACE,
            Kind.SUBROUTINE,
            Kind.FUNCTION,
        ):
            words = node.header.words
            if (node.kind.value, name) in pairwise(words):
                return {name}
    return set()


def _rename_in(statement: Statement, names: set[str], in_type: bool) -> None:
    words = statement.words
    first = 0
    if statement.kind == Kind.USE:
        with suppress(SourceError):
            first = declarations.parse_use(statement).module.end
    elif statement.kind in (Kind.DIRECTIVE, Kind.FORMAT):
        return
    renamed = {}
    depth = 0
    for at, word in enumerate(words):
        depth += (word == "(") - (word == ")")
        if word not in names or at < first:
            continue
        before, after = words[at - 1] if at else "", "".join(words[at + 1 : at + 2])
        is_keyword = depth > 0 and after == "=" and before in ("(", ",")
        # Components and bindings belong to their type, and keep their names.
        if before != "%" and not is_keyword and (not in_type or before == "=>"):
            renamed[at] = word + _SUFFIX
    statement.respell(renamed)
    for at, word in renamed.items():
        words[at], statement.parsed = word, None
