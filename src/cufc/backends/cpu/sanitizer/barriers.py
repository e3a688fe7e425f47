"""Lets the runtime tell a thread that skips a barrier from one that has simply finished.

    if (c) barrier; work    →    enter(1); if (c) { arrive(site); barrier }; leave(1); work

Only code that runs on fibers needs this. A kernel that can be split has no such barrier.
"""

import itertools
from functools import cache

from cufc.backends.cpu.passes import collectives, trees
from cufc.backends.cpu.passes.trees import Body
from cufc.backends.cpu.sanitizer.accesses import call
from cufc.backends.cpu.sanitizer.sites import Tables
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir.types import INTEGER

_BARRIERS = (*collectives.BARRIERS, "syncgrid")


class BarrierMarker:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._numbers = itertools.count(1)
        self._waits = cache(_waits)

    def mark(self, function: ir.Function) -> None:
        if self._waits(function):
            function.body = self._body(function.body, function.location, is_last=True)

    def _body(self, body: Body, location: Location, is_last: bool) -> Body:
        """After a body that `is_last`, its function does nothing more."""
        result: Body = []
        for at, s in enumerate(body):
            location = s.location if isinstance(s, ir.Position) else location
            own = [e for e in trees.parts(*trees.expressions(s)) if self._may_wait(e)]
            holds_one = any(map(self._may_wait, trees.all_parts([s])))
            ends = holds_one and _ends(body[at + 1 :], is_last)
            for inner in trees.bodies(s) if holds_one else []:
                inner[:] = self._body(inner, location, ends and not trees.is_loop(s))
            for barrier in [e for e in own if isinstance(e, ir.Intrinsic)][:1]:
                name = barrier.name.replace("syncgrid", "syncthreads")
                site = self._tables.site(ir.Mention(name, location), location)
                result.append(call("sanitize::arrive", site))
            is_plain = isinstance(s, ir.Evaluate) and isinstance(s.call, ir.Intrinsic)
            if holds_one and not (ends or is_plain):
                number = ir.Literal(next(self._numbers), INTEGER)
                result += [call("sanitize::enter", number), s, call("sanitize::leave", number)]
            else:
                result.append(s)
        return result

    def _may_wait(self, e: ir.Expr) -> bool:
        return _is_barrier(e) or (isinstance(e, ir.Call) and self._waits(e.function))


def _is_barrier(e: ir.Expr) -> bool:
    return isinstance(e, ir.Intrinsic) and e.name in _BARRIERS


def _waits(function: ir.Function) -> bool:
    return any(_is_barrier(e) for f in ir.reachable(function) for e in trees.all_parts(f.body))


def _ends(rest: Body, is_last: bool) -> bool:
    following = next((s for s in rest if not isinstance(s, ir.Position | ir.Label)), None)
    return is_last if following is None else isinstance(following, ir.Return)
