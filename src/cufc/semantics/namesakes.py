"""Renames a procedure or generic that is named like its module, which only nvfortran allows.

    module scale                 module scale
      interface scale      →       interface scale_cufc

Every scope that uses the module gets the new name too. The module keeps its own.
A program or an external procedure may also use a module that exports its own name.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from cufc.diagnostics import SourceError
from cufc.semantics.symbols import Scope
from cufc.syntax import declarations, renaming, tree
from cufc.syntax.kinds import MODULES, Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct

_SUFFIX = "_cufc"


def rename(unit: Construct, find: Callable[[tree.Name], Scope], inherited: set[str]) -> None:
    """`inherited` holds the names that the enclosing scope replaces."""
    names = set(inherited)
    if unit.kind == Kind.MODULE and (own := renaming.namesake_of(unit)):
        names.add(own)
    for node in unit.body:
        if isinstance(node, Statement) and node.kind == Kind.USE:
            with suppress(SourceError):  # declaring the unit reports it
                module = find(declarations.parse_use(node).module)
                names |= {name for name in module.namesakes if module.exported(name + _SUFFIX)}
    new_names = {name: name + _SUFFIX for name in names}
    for node in _nodes_of(unit):
        if isinstance(node, Construct):
            rename(node, find, names)
        elif names and not (unit.kind in MODULES and node in (unit.header, unit.end)):
            renaming.rename(node, new_names, unit.kind == Kind.TYPE)


def avoid_own_name(unit: Construct, scope: Scope) -> None:
    """A program takes another name. A procedure must keep its own, and does without the import."""
    name, new = scope.name, scope.name[:50] + _SUFFIX
    for used in scope.imports:
        is_listed = any(name in pair for pair in used.names)
        is_imported = (name, name) in used.names or not (used.only or is_listed)
        if not (is_imported and used.module.exported(name)):
            continue
        if unit.kind == Kind.PROGRAM:
            renaming.respell_program(unit, name, new)
        elif not is_listed:
            for node in unit.body:
                if isinstance(node, Statement) and node.kind == Kind.USE:
                    use = declarations.parse_use(node)
                    if use.module.name == used.module.name and not use.only:
                        renaming.import_as(node, name, new)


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
