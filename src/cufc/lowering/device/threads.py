"""Marks what teams and threads do with a loop or a block. `transforms/threads/` acts on that."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cufc.diagnostics import Diagnostics
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import OF_THREADS
from cufc.ir.types import INDEX, INTEGER, LOGICAL, Memory, Pointer, Type, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device.arrays import Array, Holder
from cufc.lowering.device.builder import Builder
from cufc.semantics import resolved, typed
from cufc.semantics.directives.teams import Teams, Teamwork
from cufc.semantics.resolved import Level


def mark(builder: Builder, name: str, *operands: ir.Expr, type: Type | None = None) -> ir.Expr:
    builder.function.has_marks = True
    return ir.Intrinsic(f"threads::{name}", operands, type)


def act(builder: Builder, name: str, *operands: ir.Expr) -> None:
    builder.emit(ir.Evaluate(mark(builder, name, *operands)))


def are_counted(builder: Builder, statement: resolved.Statement) -> bool:
    """A routine cannot know who calls it. In other regions, one thread runs each iteration."""
    return builder.is_numbered or statement.scope.is_in_routine


def barrier(builder: Builder, statement: resolved.Statement) -> None:
    if are_counted(builder, statement):
        act(builder, "barrier")


@contextmanager
def around(builder: Builder, construct: resolved.Construct, work: Teamwork) -> Iterator[None]:
    is_counted = are_counted(builder, construct.header)
    with ExitStack() as stack:
        if work.lock is not None:
            stack.enter_context(_holding(builder, work.lock))
        if is_counted and work.starts_team:
            stack.enter_context(_team(builder, construct, work))
        if is_counted and work.is_for_first_team:
            stack.enter_context(builder.when(mark(builder, "is_in_first_team", type=LOGICAL)))
        if is_counted and work.stands_apart:
            _spare_barrier(builder)
            act(builder, "in_turn")
        if is_counted and work.turn is not None:
            stack.enter_context(builder.when(_is_chosen(builder, work.turn)))
        yield
    if is_counted and work.copied:
        act(builder, "barrier")
        with builder.when(a.negation(_is_chosen(builder, 0))):
            for each in work.copied:
                _copy_from_first(builder, each)
    if is_counted and work.waits:
        act(builder, "barrier")
    elif is_counted and work.stands_apart:
        _spare_barrier(builder)


def _spare_barrier(builder: Builder) -> None:
    """The operand says that the program has none here, so threads that spin must do without."""
    act(builder, "barrier", a.ONE)


def _is_chosen(builder: Builder, turn: int) -> ir.Expr:
    return mark(builder, "is_chosen", a.index(turn), type=LOGICAL)


@contextmanager
def _team(builder: Builder, construct: resolved.Construct, work: Teamwork) -> Iterator[None]:
    """As a loop with one trip. Its limit tells how many are wanted, or has 0 for any number."""
    wanted: ir.Expr = a.ZERO
    if count := work.operands.get("count"):
        wanted = ir.Intrinsic("max", (a.convert(builder.scalar(count), INDEX), a.ONE), INDEX)
    if condition := work.operands.get("condition"):
        wanted = a.choose(builder.scalar(condition), wanted, a.ONE)
    is_seen = builder.file.facts.witnesses.see_threads(construct)
    last = mark(builder, "seen" if is_seen else "unseen", builder.stable(wanted), type=INDEX)
    thread = builder.local("Thread", INDEX)
    loop = ir.For(ir.Target(builder.unique("threads")), thread, a.ZERO, last, a.ONE, [])
    known = len(builder.function.locals)
    builder.emit(loop)
    with builder.into(loop.body):
        yield
    loop.sharing = ir.Sharing(True, False, True, [], builder.function.locals[known:])


def divide(builder: Builder, loop: ir.For, work: Teamwork, before: list[ir.Statement]) -> None:
    assert loop.sharing
    with builder.into(before):
        if work.keeps_order:
            act(builder, "in_turn" if work.is_in_order else "keeps_order")
        chunks = [
            builder.stable(a.convert(builder.scalar(chunk), INDEX), "chunk") if chunk else a.ZERO
            for chunk in map(work.operands.get, ("team_chunk", "thread_chunk"))
        ]
    loop.start = mark(builder, "divided", loop.start, *chunks, type=loop.start.type)
    loop.sharing.division = ir.Division(*(getattr(work, name) for name in ir.Division._fields))


@contextmanager
def _holding(builder: Builder, name: str) -> Iterator[None]:
    """Each name has one lock for the whole device."""
    known, key = builder.file.of_device, f"lock_{name}"
    if key not in known:
        address = ir.Variable(f"Lock_{name}", Pointer(INTEGER), aliased=True)
        argument = ir.Argument(address.name, ir.Passing.ADDRESS, address)
        free = ir.Variable(f"{address.name}_First", INTEGER, initial=0)
        known[key] = ir.ModuleVariable(
            f"cufc_critical_{name}", argument, Memory.DEVICE, size_of(INTEGER), free
        )
    builder.function.module_variables.append(known[key])
    act(builder, "enter", known[key].argument.value)
    yield
    act(builder, "leave", known[key].argument.value)


def _copy_from_first(builder: Builder, named: typed.Designator) -> None:
    def of_first(place: ir.Expr) -> ir.Expr:
        return mark(builder, "of_first", place, type=place.type)

    found = builder.binding(named)
    if isinstance(found, Holder):
        found = found.place if found.is_pointer else found.target
    if isinstance(array := found, Array):
        builder.fill(array, Array(array.type, array.extents, lambda at: of_first(array.at(at))))
    else:
        builder.assign(array, of_first(array))


def numbering_of(region: resolved.Offload, teams: Teams, limit: ir.Variable | None) -> ir.Numbering:
    levels = [bool(each.level & (Level.WORKER | Level.VECTOR)) for each in region.loops]
    has_threads = all(levels) if teams.are_many else any(levels)
    is_counted = teams.count is not None
    return ir.Numbering(region.is_numbered, teams.are_many, has_threads, is_counted, limit)


def check(kernel: ir.Kernel, functions: list[ir.Function], diagnostics: Diagnostics) -> None:
    """For one that has no teams and threads to tell of."""
    for function in (each for each in functions if each.has_marks):
        for s, location in trees.located(function.body, function.location):
            called = (getattr(e, "name", "") for e in trees.parts(*trees.expressions(s)))
            if any(each in OF_THREADS for each in called):
                place = kernel.function.location
                message = (
                    f"this asks about teams or threads, but the device code at {place} has none"
                )
                diagnostics.error(location, message, "pass it the index of the iteration instead")
