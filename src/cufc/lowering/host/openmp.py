"""OpenMP directives around CUDA statements, and the private copies that they make of CUDA data."""

from cufc.ir import host
from cufc.ir.types import Memory
from cufc.lowering.host import storage
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved
from cufc.semantics.attributes import Attribute
from cufc.semantics.host_rules import clause_error, has_cuda_attribute
from cufc.semantics.symbols import Variable
from cufc.syntax.openmp import Directive


def as_single(directive: Directive) -> list[str]:
    """WORKSHARE allows no calls, so one thread does the work instead."""
    clauses = directive.after_workshare
    if directive.names[0] != "parallel":
        return [f"!$omp end single {clauses}" if directive.is_end else f"!$omp single {clauses}"]
    if directive.is_end:
        return ["!$omp end single", "!$omp end parallel"]
    return [f"!$omp parallel {clauses}", "!$omp single"]


def migrate_private_copies(rewrite: Rewrite, statement: resolved.OpenMp) -> None:
    """Emits what each thread must do before it uses its copies, which start in host memory."""
    for clause, named in statement.copied:
        variable = named.variable
        if not _is_allocated_by_cufc(variable):
            continue
        if statement.directive.is_sections and has_cuda_attribute(variable):
            raise clause_error(clause, named, "cufc does not support private CUDA data in SECTIONS")
        data = rewrite.variable(variable, named.syntax.text)
        rewrite.emit(host.Migrate(statement.location, data))


def _is_allocated_by_cufc(variable: Variable) -> bool:
    is_allocatable = variable.has(Attribute.ALLOCATABLE) or storage.is_made_allocatable(variable)
    return is_allocatable and variable.memory is not Memory.HOST
