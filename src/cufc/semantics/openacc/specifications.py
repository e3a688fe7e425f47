"""Hands each directive among a scope's declarations to the code that applies it."""

from cufc.diagnostics import Diagnostics, SourceError
from cufc.semantics.checker import Checker
from cufc.semantics.openacc import routines
from cufc.semantics.openacc.clauses import Clauses
from cufc.semantics.symbols import Scope
from cufc.syntax.openacc.parser import parse
from cufc.syntax.statement import Statement

_DECLARATIVE = {"routine": routines.declare_routine}


def apply(directives: list[Statement], scope: Scope, diagnostics: Diagnostics) -> None:
    """After all other declarations, since a directive may precede those of its names."""
    for source in directives:
        with diagnostics.recovering():
            directive = parse(source)
            declare = None if directive.is_end else _DECLARATIVE.get(directive.name)
            if declare is None:
                message = f"'{directive.name}' is executable, but stands among declarations"
                help = "move it below the last declaration of a procedure or a program"
                raise SourceError(source.location, message, help)
            clauses = Clauses(directive, Checker(scope))
            declare(clauses, scope)
            clauses.finish()
