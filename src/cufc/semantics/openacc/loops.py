"""`loop` and `cache` within one iteration of a region, and in routines."""

from dataclasses import dataclass, replace

from cufc.diagnostics import SourceError
from cufc.semantics import resolved, typed
from cufc.semantics.device_expression_rules import is_hosts_global
from cufc.semantics.directives.iterations import Private, Sharing
from cufc.semantics.openacc import privates
from cufc.semantics.openacc.clauses import Clauses
from cufc.semantics.openacc.site import Site
from cufc.semantics.resolved import Level
from cufc.semantics.symbols import Scope, ScopeKind
from cufc.syntax import structure, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.openacc.blocks import take_loop
from cufc.syntax.openacc.parser import Clause, directive_of

_LEVELS = {"gang": Level.GANG, "worker": Level.WORKER, "vector": Level.VECTOR}


@dataclass
class Schedule:
    """As the clauses of a `loop` say it."""

    level: Level = Level.SEQUENTIAL
    order: str = ""  # seq, auto or independent
    depth: int = 1
    gang_dimension: int = 1


def schedule_of(clauses: Clauses) -> Schedule:
    """Sizes of gangs, vectors and tiles are only hints, since any shape runs every iteration."""
    schedule = Schedule()
    for clause in clauses.all(*_LEVELS):
        schedule.level |= _LEVELS[clause.name]
        _check_sizes(clauses, [*clause.values, *clause.keyed.values()])
        if dimension := clause.keyed.get("dim"):
            schedule.gang_dimension = _constant(clauses, dimension, most=3)
    for clause in clauses.all("seq", "auto", "independent"):
        other = schedule.order or (schedule.level.name if clause.name == "seq" else "")
        if other and other.lower() not in (clause.name, "sequential"):
            message = (
                f"a loop cannot be both '{other.lower().partition('|')[0]}' and '{clause.name}'"
            )
            raise SourceError(clause.location, message, "keep one of them")
        schedule.order = clause.name
    if collapse := clauses.one("collapse"):
        schedule.depth = _constant(clauses, collapse.values[0])
    if tile := clauses.one("tile"):
        _check_sizes(clauses, tile.values)
        schedule.depth = max(schedule.depth, len(tile.values))
    return schedule


def _check_sizes(clauses: Clauses, sizes: list[tree.Expr]) -> None:
    for size in sizes:
        if not isinstance(size, tree.Star):
            clauses.scalar(size, "integer")


def _constant(clauses: Clauses, written: tree.Expr, most: int | None = None) -> int:
    value = None if isinstance(written, tree.Star) else clauses.checker.integer(written)
    if value is None or not 1 <= value <= (most or value):
        wanted = f"a constant from 1 to {most}" if most else "a positive constant"
        raise SourceError(written.location, f"'{written.text}' must be {wanted}", "write one")
    return value


def loop(clauses: Clauses, site: Site) -> list[resolved.Node]:
    """The host runs it as it stands."""
    written = take_loop(clauses.directive, site.pending)
    schedule, own = schedule_of(clauses), clauses.spelled_out(*privates.CLAUSES)
    if not site.checker.on_device:
        return site.on_host([written], site.scope, site.outer)
    sharing = _sharing(schedule, site, written)
    return [_nest(site, written, schedule.depth, sharing, own)]


def cache(clauses: Clauses, site: Site) -> list[resolved.Node]:
    """A GPU's own cache, which is the same memory as its shared one, does this unasked."""
    for written in clauses.directive.own.values:
        if isinstance(named := site.checker.check(written), typed.Unknown):
            raise named.error
    return []


def _sharing(schedule: Schedule, site: Site, written: structure.Construct) -> Sharing:
    regions = (each for each in site.scope.enclosing() if each.kind is ScopeKind.KERNEL_LOOP)
    construct = next((each.name for each in regions), "routine")
    if schedule.order == "seq" or construct == "serial":
        return Sharing(Level.SEQUENTIAL, is_ordered=True)
    enclosing = site.outer.enclosing() if site.outer else ()
    around = [each.sharing for each in enclosing if each.sharing and not each.sharing.is_ordered]
    routine = site.scope.procedure.routine if site.scope.procedure else None
    highest = "gang" if construct != "routine" else routine.level if routine else "seq"
    # nvfortran runs a bare `loop` in order where no level is left for it. Programs count on that.
    is_spent = highest == "seq" or any(Level.VECTOR in each.level for each in around)
    is_implied = construct in ("parallel", "routine") and bool(schedule.level or not is_spent)
    is_declared = schedule.order == "independent" or (is_implied and not schedule.order)
    level = schedule.level
    if construct == "routine" and is_declared and not (level or around):
        if highest in ("worker", "vector"):
            level = Level.WORKER
        elif highest == "gang" and not _holds_gang_loop(written):
            level = Level.GANG
    return Sharing(level, is_declared, gang_dimension=schedule.gang_dimension)


def _holds_gang_loop(written: structure.Construct) -> bool:
    directives = filter(None, map(directive_of, structure.statements_in(written)))
    return any(clause.name == "gang" for each in directives for clause in each.clauses)


def _nest(
    site: Site,
    written: structure.Construct,
    depth: int,
    sharing: Sharing,
    own: list[Clause],
) -> resolved.Construct:
    """The private variables belong to the innermost of its tightly nested loops."""
    scope, outer = site.scope, site.outer
    loops: list[resolved.Construct] = []
    indices: list[list[Private]] = []
    while True:
        construct = _header(site, written, scope, outer)
        indices.append([])
        if index := _global_index(construct.header):
            scope = Scope(ScopeKind.CONCURRENT, "", scope, scope.procedure)
            clause = Clause("private", index.location, values=[index.syntax])
            indices[-1] = privates.declare_own(site.checker, scope, [clause]).privates
            construct = _header(site, written, scope, outer)
        if loops:
            loops[-1].body.append(construct)
        loops.append(construct)
        scope, outer = construct.parts[0].scope, construct
        inner = written.body[0] if written.body else None
        if len(loops) == depth or not (
            isinstance(inner, structure.Construct) and inner.kind is Kind.DO
        ):
            break
        if any(node.kind is not Kind.CONTINUE for node in written.body[1:]):
            break
        written = inner
    part = loops[-1].parts[0]
    part.scope = Scope(ScopeKind.CONCURRENT, "", scope, scope.procedure)
    found = privates.declare_own(site.checker, part.scope, own)
    for name in {name for each in loops for name in _indices_of(each.header)}:
        part.scope.symbols.pop(name, None)
    kept = [each for each in found.privates if privates.name_in_scope(each) in part.scope.symbols]
    part.body = site.on_device(written.body, part.scope, outer)
    for each, index_copies in zip(loops, indices, strict=True):
        level = sharing.level if each is loops[0] else sharing.level & ~Level.GANG
        each.sharing = replace(
            sharing, level=level, indices=index_copies, reductions=found.reductions
        )
    assert loops[-1].sharing
    loops[-1].sharing.privates = kept
    return loops[0]


def _header(
    site: Site, written: structure.Construct, scope: Scope, outer: resolved.Construct | None
) -> resolved.Construct:
    """The loop without its body."""
    bare = replace(written, parts=[structure.Part(written.header)])
    (construct,) = site.on_device([bare], scope, outer)
    assert isinstance(construct, resolved.Construct)
    return construct


def _global_index(header: resolved.Statement) -> typed.VariableRef | None:
    """A region makes its own copy of one in a module or in COMMON. A routine does not."""
    if not (isinstance(header, resolved.CountedDo) and header.scope.is_in_routine):
        return None
    index = header.variable
    if isinstance(index, typed.VariableRef) and is_hosts_global(index.variable):
        return index
    return None


def _indices_of(header: resolved.Statement) -> list[str]:
    if isinstance(header, resolved.Concurrent):
        return [index.name for index, _ in header.indices]
    return [header.variable.syntax.text.lower()] if isinstance(header, resolved.CountedDo) else []
