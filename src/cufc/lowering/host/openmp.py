"""OpenMP directives that make private copies of CUDA data, which gfortran puts in host memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from cufc.diagnostics import Location, SourceError
from cufc.ir import host
from cufc.ir.types import Memory
from cufc.lowering.host import storage
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Variable
from cufc.syntax.statement import Statement, is_name
from cufc.syntax.structure import Node

_SENTINEL = ["!", "$", "omp"]
_COPYING_CLAUSES = ("firstprivate", "lastprivate", "reduction", "copyin", "copyprivate")
_REGIONS = frozenset(
    "parallel single master masked critical task taskgroup ordered scope workshare".split()
)
_LOOP_WORDS = {"do", "paralleldo", "simd", "taskloop", "loop", "distribute"}


@dataclass
class Directive:
    lines: list[Statement]
    words: list[str]

    @property
    def location(self) -> Location:
        return self.lines[0].location

    @property
    def loop_depth(self) -> int:
        """How many loops belong to it."""
        if not any(word in _LOOP_WORDS for word in takewhile(is_name, self.words)):
            return 0
        depth = "".join(self.listed_in("collapse"))
        return int(depth) if depth.isdigit() else 1

    @property
    def opens_region(self) -> bool:
        is_special = self.loop_depth or "sections" in self.words[:2]
        return "".join(self.words[:1]) in _REGIONS and not is_special

    @property
    def is_workshare(self) -> bool:
        return "workshare" in self.words[:3]

    def listed_in(self, clause: str) -> Iterator[str]:
        for at, word in enumerate(self.words):
            if word == clause and self.words[at + 1 : at + 2] == ["("]:
                inside = list(takewhile(lambda each: each != ")", self.words[at + 2 :]))
                yield from inside[inside.index(":") + 1 :] if ":" in inside else inside


def is_directive(node: Node) -> bool:
    return isinstance(node, Statement) and node.words[:3] == _SENTINEL


def ends_loop(line: Statement) -> bool:
    is_end = is_directive(line) and "".join(line.words[3:]).startswith("end")
    return is_end and any(word.removeprefix("end") in _LOOP_WORDS for word in line.words[3:])


def take_directive(first: Statement, pending: list[Node]) -> Directive:
    """Takes the continuation lines from the end of `pending`."""
    directive = Directive([], [])
    line: Node = first
    while isinstance(line, Statement):
        words = list(takewhile(lambda word: word != "!", line.words[3:]))
        directive.lines.append(line)
        directive.words += [word for word in words if word != "&"]
        if words[-1:] != ["&"] or not (pending and is_directive(pending[-1])):
            break
        line = pending.pop()
    return directive


def as_single(directive: Directive) -> list[str]:
    """WORKSHARE allows no calls, so one thread does the work instead."""
    words = directive.words
    clauses = " ".join(words[words.index("workshare") + 1 :])
    if words[0] == "parallel":
        return [f"!$omp parallel {clauses}", "!$omp single"]
    if "parallel" in words[:2]:
        return ["!$omp end single", "!$omp end parallel"]
    return [f"!$omp {'end ' * (words[0] == 'end')}single {clauses}"]


def migrate_private_copies(rewrite: Rewrite, directive: Directive) -> None:
    """Emits what each thread must do before it uses its copies."""
    for clause in ("private", *_COPYING_CLAUSES):
        for name in directive.listed_in(clause):
            variable = rewrite.scope.lookup(name)
            if not isinstance(variable, Variable) or variable.has(Attribute.POINTER):
                continue
            if problem := _problem_with(variable, clause, directive):
                raise SourceError(
                    directive.location,
                    f"'{name}' cannot be in this {clause.upper()} clause, because {problem}",
                    "declare it in a BLOCK within the region, and assign it there",
                )
            if _is_allocated_by_cufc(variable):
                rewrite.emit(host.Migrate(directive.location, rewrite.variable(variable, name)))


def _is_allocated_by_cufc(variable: Variable) -> bool:
    is_allocatable = variable.has(Attribute.ALLOCATABLE) or storage.is_made_allocatable(variable)
    return is_allocatable and variable.memory is not Memory.HOST


def _has_cuda_attribute(variable: Variable) -> bool:
    return variable.memory is not Memory.HOST and not variable.is_managed_by_option


def _problem_with(variable: Variable, clause: str, directive: Directive) -> str:
    type, memory = variable.type, variable.memory
    components = type.nested_components() if isinstance(type, DerivedType) else ()
    if any(each.has(Attribute.ALLOCATABLE) and _has_cuda_attribute(each) for each in components):
        return "it has CUDA components"
    if not memory.host_reaches and clause != "private":
        return "it is in device memory"
    if not _has_cuda_attribute(variable):
        return ""
    if not (_is_allocated_by_cufc(variable) or storage.is_shadowed(variable)):
        return "its copies would be in host memory"
    if "sections" in directive.words[:2] and _is_allocated_by_cufc(variable):
        return "cufc does not support private CUDA data in SECTIONS"
    return ""
