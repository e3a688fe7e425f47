"""Gives a team, and a thread in it, their own iterations of a loop or of a collapsed nest.

    do j = 1, m                       do at = first of the team + thread, its last, threads
      do i = 1, n              →        j = 1 + at / n;  i = 1 + mod(at, n)

Teams take blocks. On a GPU threads take turns, so that neighbours touch neighbouring data. On the
CPU they run one after another, and so take blocks too.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL
from cufc.transforms.teams import flow
from cufc.transforms.threads import places
from cufc.transforms.threads.places import ONE, ZERO, Locals, Place, compute, least, wide

Run = Callable[[ir.Expr, ir.Expr, ir.Expr], Body]  # from a first position to an end, by a step


class _Axis(NamedTuple):
    variable: ir.Expr
    start: ir.Expr
    step: ir.Expr
    trips: ir.Expr


def division_of(s: ir.Statement) -> ir.Division | None:
    return s.sharing.division if isinstance(s, ir.For) and s.sharing else None


def needs_one(loop: ir.Statement, of_teams: bool) -> bool:
    """Whether only a single team, or thread, can follow both its schedule and its order."""
    division = division_of(loop)
    if not (division and (division.among_teams if of_teams else division.among_threads)):
        return False
    assert isinstance(loop, ir.For)
    chunk = places.operands_of(loop.start)[1 if of_teams else 2]
    return (division.keeps_order and chunk != ZERO) or (of_teams and division.is_in_order)


def divided(loop: ir.For, place: Place, names: Locals) -> Body:
    division = division_of(loop)
    assert loop.sharing and division
    loop.start, team_chunk, thread_chunk = places.operands_of(loop.start)
    setting, nest = place.setting, _nest_of(loop, division.depth)
    by_teams = division.among_teams and setting.has_teams
    by_threads = division.among_threads and setting.has_threads
    # What a program keeps for one team or thread, lanes would share.
    is_for_team = by_teams and not division.among_threads
    is_bound = by_threads or setting.asks_thread or (is_for_team and setting.asks_team)
    before: Body = []
    if is_bound or (is_for_team and not loop.sharing.has_level):
        before = places.opening_of(nest[-1].body)
        del nest[-1].body[: len(before)]
        is_bound = is_bound or bool(before)
    for each in nest:
        assert each.sharing
        each.sharing = replace(each.sharing, division=None)
        each.sharing.gang_dimension *= not setting.has_teams
        # A team takes its iterations in order, so they may meet in its own data.
        each.sharing.is_declared &= each.sharing.has_level or not is_for_team
        if is_bound:
            each.sharing = ir.Sharing(False, True, False, [], each.sharing.private)
    if not (by_teams or by_threads):
        return [*before, loop]
    axes, innermost = _flattened(nest, names, before)
    total = names.held("trips", places.product(axis.trips for axis in axes), before)

    def run(first: ir.Expr, end: ir.Expr, step: ir.Expr) -> Body:
        return _iterations(axes, innermost, (first, end, step), names)

    def in_team(first: ir.Expr, end: ir.Expr, _: ir.Expr) -> Body:
        if not by_threads:
            return run(first, end, ONE)
        if thread_chunk == ZERO and not (division.is_in_blocks or division.keeps_order):
            return _share_as_suits_device(first, end, *place.own, run, names)
        return _share(first, end, *place.own, thread_chunk, run, names)

    if by_teams:
        team, teams = place.numbers.team, place.numbers.teams
        before += _share(ZERO, total, team, teams, team_chunk, in_team, names, may_step=False)
    else:
        before += in_team(ZERO, total, ONE)
    before += (ir.Assign(axis.variable, _value_at(axis, axis.trips)) for axis in axes)
    if by_threads and division.keeps_order:
        return [places.marking("order_starts"), *before, places.marking("order_ends")]
    return before


def _nest_of(loop: ir.For, depth: int) -> list[ir.For]:
    nest = [loop]
    while len(nest) < depth:
        inner = [s for s in nest[-1].body if isinstance(s, ir.For) and s.sharing]
        if len(inner) != 1:
            break
        nest += inner
    return nest


def _flattened(nest: list[ir.For], names: Locals, before: Body) -> tuple[list[_Axis], ir.For]:
    """As many of its loops as have the same limits in each iteration, and the last of those."""
    axes: list[_Axis] = []
    for loop, inner in zip(nest, [*nest[1:], None], strict=True):
        limits = loop.start, loop.stop, loop.step
        start, stop, step = (names.held("limit", wide(each), before) for each in limits)
        trips = places.trips(start, stop, step)
        axes.append(_Axis(loop.variable, start, step, names.held("trips", trips, before)))
        indices = [axis.variable for axis in axes]
        opening = _steady_opening(loop, inner, indices) if inner else None
        if opening is None:
            break
        before += opening
    return axes, loop


def _steady_opening(outer: ir.For, inner: ir.For, indices: list[ir.Expr]) -> Body | None:
    """What computes the limits of the inner loop, if it can stand before the outer one."""
    at = next(at for at, s in enumerate(outer.body) if s is inner)
    opening, rest = trees.actions(outer.body[:at]), outer.body[at + 1 :]
    if flow.jumps_out_of([inner]) or not all(isinstance(s, ir.Position | ir.Label) for s in rest):
        return None
    if not all(isinstance(s, ir.Assign) for s in opening) or effects.stores(opening):
        return None
    read = [*trees.all_parts(opening), *trees.parts(inner.start, inner.stop, inner.step)]
    return None if any(e in indices or effects.acts(e) for e in read) else opening


def _share(
    first: ir.Expr,
    end: ir.Expr,
    number: ir.Expr,
    count: ir.Expr,
    chunk: ir.Expr,
    run: Run,
    names: Locals,
    may_step: bool = True,
) -> Body:
    """What one of `count` takes. With a chunk of zero, that is one block."""
    if chunk == ONE and may_step:
        return run(compute("+", first, number), end, count)
    body: Body = []
    if chunk == ZERO:
        bounds = _block(first, end, number, count, names, body)
        return [*body, *run(*bounds, ONE)]
    size, start = (
        names.held("chunk", places.greatest(chunk, ONE), body),
        names.variable("start", INDEX),
    )
    step = names.held("step", compute("*", size, count), body)
    last = names.held("last", compute("-", end, ONE), body)
    own = compute("+", first, compute("*", number, size))
    chunks = ir.For(names.target("chunks"), start, own, last, step, [])
    chunks.body += run(
        start, names.held("end", least(compute("+", start, size), end), chunks.body), ONE
    )
    chunks.sharing = ir.Sharing(False, True, False, [], [])
    return [*body, chunks]


def _share_as_suits_device(
    first: ir.Expr, end: ir.Expr, number: ir.Expr, count: ir.Expr, run: Run, names: Locals
) -> Body:
    body: Body = []
    in_turn = compute("+", first, number), end, count
    in_block = *_block(first, end, number, count, names, body), ONE
    takes_turns = ir.Intrinsic("threads_take_turns", (), LOGICAL)
    chosen = (places.choice(takes_turns, *each) for each in zip(in_turn, in_block, strict=True))
    limits = [names.held("limit", each, body) for each in chosen]
    return [*body, *run(*limits)]


def _block(
    first: ir.Expr, end: ir.Expr, number: ir.Expr, count: ir.Expr, names: Locals, before: Body
) -> tuple[ir.Expr, ir.Expr]:
    """Where that of one of `count` starts and ends."""
    size = names.held("size", compute("-", end, first), before)
    share, extra = (names.held("share", compute(each, size, count), before) for each in "/%")

    def start_of(part: ir.Expr) -> ir.Expr:
        offset = compute("+", compute("*", part, share), least(part, extra))
        return names.held("start", compute("+", first, offset), before)

    return start_of(number), start_of(compute("+", number, ONE))


def _iterations(
    axes: list[_Axis], innermost: ir.For, limits: tuple[ir.Expr, ir.Expr, ir.Expr], names: Locals
) -> Body:
    first, end, step = limits
    before: Body = []
    last, at = names.held("last", compute("-", end, ONE), before), names.variable("at", INDEX)
    known = len(names.declared)
    body: Body = []
    rest: ir.Expr = at
    for axis in axes[:0:-1]:
        body.append(ir.Assign(axis.variable, _value_at(axis, compute("%", rest, axis.trips))))
        rest = names.held("rest", compute("/", rest, axis.trips), body)
    body += [ir.Assign(axes[0].variable, _value_at(axes[0], rest)), *innermost.body]
    assert innermost.sharing
    sharing = replace(innermost.sharing, private=innermost.sharing.private + names.declared[known:])
    if len(axes) == 1 and isinstance(index := axes[0].variable, ir.Variable):
        name = index.mention.text if index.mention else index.name
        sharing.counted = ir.LoopIndex(name, axes[0].start, axes[0].step)
    return [*before, ir.For(innermost.target, at, first, last, step, body, sharing)]


def _value_at(axis: _Axis, trip: ir.Expr) -> ir.Expr:
    value = compute("+", axis.start, compute("*", trip, axis.step))
    return places.narrowed(value, axis.variable.type)
