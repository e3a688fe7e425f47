"""Splits a kernel into loops over its threads, wherever they must have caught up with each other.

    a; barrier; b               →    threads { a }; threads { b }
    do k { a; barrier }         →    do k { threads { a } }
    if (c(x)) { a; shuffle }    →    if (any c(x)) { threads { if (c(x)) a }; shuffle }

What surrounds the thread loops is run once by the block, on its `scalars`.
"""

from collections import defaultdict

from cufc.backends.cpu.passes import collectives
from cufc.backends.cpu.passes.code import THREADS, Code, NeedsFibers
from cufc.backends.cpu.passes.uniformity import Uniformity
from cufc.ir import device as ir
from cufc.ir import effects, intrinsics, trees
from cufc.ir.trees import TRUE, Body
from cufc.ir.types import INTEGER, LOGICAL


def split(code: Code, uniformity: Uniformity, outer_loops: list[ir.Statement]) -> None:
    code.body = _Splitter(code, uniformity, outer_loops).body(code.body, TRUE, is_last=True)


class _Splitter:
    def __init__(self, code: Code, uniformity: Uniformity, outer_loops: list[ir.Statement]) -> None:
        self._code = code
        self._uniformity = uniformity
        self._outer = {id(s) for s in outer_loops}  # the statements that the block runs
        self._targets: set[ir.Target] = set()
        size = None
        while size != (size := (len(self._outer), len(code.scalars))):
            self._mark(code.body)
        self._add_free_scalars()

    def _mark(self, body: Body) -> bool:
        """Finds the statements that the block must run, and the scalars that they need."""
        for s in body:
            holds_one = sum(map(self._mark, trees.bodies(s)))
            place, call = effects.defined_by(s), collectives.made_by(s)
            sets_scalar = isinstance(place, ir.Variable) and place in self._code.scalars
            leaves_one = isinstance(s, ir.Jump) and s.target in self._targets
            if not (holds_one or call or sets_scalar or leaves_one or id(s) in self._outer):
                continue
            self._outer.add(id(s))
            if isinstance(s, ir.For | ir.Block):
                if s.target in self._uniformity.divergent:
                    reason = "threads wait in a loop or block that they leave at different times"
                    raise NeedsFibers(self._code.location_of(s), reason)
                self._targets.add(s.target)
            if call and isinstance(place, ir.Variable):
                if call.name in collectives.COUNTING or place in self._uniformity.variables:
                    self._code.scalars.add(place)
            elif not call and self._uniformity.holds(*trees.expressions(s)):
                used = trees.variables_in(*trees.expressions(s))
                self._code.scalars |= used & self._uniformity.variables
        return any(id(s) in self._outer for s in body)

    def _add_free_scalars(self) -> None:
        """Other uniform values are the block's too, where that costs no further split."""
        code, sources = self._code, defaultdict(list)
        free = self._uniformity.variables - code.scalars
        outer = [s for s in trees.statements(code.body) if id(s) in self._outer]
        reached = {id(inner) for s in outer for inner in trees.bodies(s)} | {id(code.body)}
        for body in trees.all_bodies(code.body):
            has_stored = False
            for s in body:
                if isinstance(place := effects.defined_by(s), ir.Variable) and place in free:
                    is_simple = isinstance(s, ir.Assign) and id(body) in reached
                    if isinstance(s, ir.Assign) and (effects.is_pure(s.value) or not has_stored):
                        sources[place].append(s)
                        free -= set() if is_simple else {place}
                    else:
                        free.discard(place)
                if id(body) in reached:
                    has_stored = id(s) not in self._outer and (has_stored or effects.stores([s]))
        others = self._uniformity.variables - code.scalars - free
        while lost := {v for v in free if not others.isdisjoint(trees.mentioned([*sources[v]]))}:
            free, others = free - lost, lost
        code.scalars |= free
        self._outer |= {id(s) for variable in free for s in sources[variable]}

    def body(self, body: Body, mask: ir.Expr, is_last: bool) -> Body:
        """`mask` tells the threads that run it. After one that `is_last`, they do nothing more."""
        result: Body = []
        run: Body = []

        def end_run() -> None:
            if trees.actions(run):
                result.append(_for_threads(mask, run[:]))
            run[:] = _last_position(run)
            result.extend(run)

        last = trees.actions(body)[-1:]
        for s in body:
            if id(s) not in self._outer:
                run.append(s)
            elif call := collectives.made_by(s):
                is_counted = call.name in collectives.COUNTING
                offers = [a if is_counted else self._operand(a, run) for a in call.arguments]
                end_run()
                if isinstance(s, ir.Assign):
                    result += self._meeting(call.name, s.place, offers, mask)
                if call.name in intrinsics.BARRIERS and self._code.is_checked:
                    result.append(ir.Evaluate(ir.Intrinsic("sanitize::pass_barrier", (), None)))
            elif isinstance(s, ir.Assign):
                is_read = s.place in trees.mentioned(run)
                if is_read or (not effects.is_pure(s.value) and effects.stores(run)):
                    end_run()
                result += [*_last_position(run), s]
            elif isinstance(s, ir.If) and not self._uniformity.holds(s.condition):
                condition = self._kept_condition(s, run)
                end_run()
                result += self._parted(s, condition, mask, is_last and s is last[0])
            else:
                end_run()
                for inner in trees.bodies(s):
                    is_end = is_last and s is last[0] and not trees.is_loop(s)
                    inner[:] = self.body(inner, mask, is_end)
                if isinstance(s, ir.Block) and s.target in self._code.warps and mask is not TRUE:
                    s.body = self._if_any(mask, s.body)  # an idle warp must not load its scalars
                result.append(s)
        end_run()
        return result

    def _kept_condition(self, branch: ir.If, run: Body) -> ir.Expr:
        """A form of the condition that has the same value throughout the branches."""
        changed = effects.assigned([branch]) | effects.addressed(self._code.body)
        if effects.is_pure(branch.condition):
            if changed.isdisjoint(trees.variables_in(branch.condition)):
                return branch.condition
        taken = self._code.variable("taken", LOGICAL)
        run.append(ir.Assign(taken, ir.Operation("!", (trees.negated(branch.condition),), LOGICAL)))
        return taken

    def _parted(self, branch: ir.If, condition: ir.Expr, mask: ir.Expr, is_last: bool) -> Body:
        """A barrier here means the same as on a GPU only if the other threads have finished."""
        ways = [(condition, branch.then), (trees.negated(condition), branch.otherwise)]
        barriers = {*intrinsics.BARRIERS, "syncwarp"}
        waiting = [collectives.names_in(body) & barriers for _, body in ways]
        if all(waiting) or (any(waiting) and not is_last):
            reason = "only some threads may reach a barrier"
            raise NeedsFibers(self._code.location_of(branch), reason)
        result: Body = []
        for test, body in reversed(ways) if waiting[0] else ways:
            inner = self.body(body, trees.both(mask, test), is_last)
            if all(isinstance(s, ir.ThreadLoop) for s in trees.actions(inner)):
                result += inner
            else:
                result += self._if_any(trees.both(mask, test), inner)
        return result

    def _if_any(self, mask: ir.Expr, body: Body) -> Body:
        is_taken = self._code.variable("is_taken", LOGICAL)
        self._code.scalars.add(is_taken)
        return [*_any_thread(is_taken, mask), ir.If(is_taken, body)]

    def _meeting(self, name: str, result: ir.Expr, offers: list[ir.Expr], mask: ir.Expr) -> Body:
        if name == "any_thread":
            return _any_thread(result, trees.both(mask, offers[0]))
        if name == "syncthreads_count":
            assert isinstance(result, ir.Variable)
            self._code.accumulators[result] = "add"
            counting = ir.Assign(
                result, ir.Operation("+", (result, ir.Literal(1, INTEGER)), INTEGER)
            )
            votes = _for_threads(trees.both(mask, offers[0]), [counting])
            return [ir.Assign(result, ir.Literal(0, INTEGER)), votes]
        if isinstance(result, ir.Variable) and result in self._code.scalars:  # a warp's vote
            each = self._code.twin(result)
            answer = ir.Intrinsic("across::first_of", (each,), result.type)
            return [*self._meeting(name, each, offers, mask), ir.Assign(result, answer)]
        joining: Body = []
        takes_part = self._operand(mask, joining)
        meeting = ir.Intrinsic(f"across::{name}", (result, THREADS, takes_part, *offers), None)
        return [*[_for_threads(TRUE, joining)] * len(joining), ir.Evaluate(meeting)]

    def _operand(self, argument: ir.Expr, run: Body) -> ir.Expr:
        """The block's own value, or a variable that each thread has set."""
        code = self._code
        if effects.is_pure(argument) and self._uniformity.holds(argument):
            if trees.variables_in(argument) <= code.given | code.scalars:
                return argument
        if isinstance(argument, ir.Variable) and not effects.is_memory(argument):
            return argument
        assert argument.type
        offered = code.variable("offered", argument.type)
        run.append(ir.Assign(offered, argument))
        return offered


def _last_position(body: Body) -> Body:
    position = next((s for s in reversed(body) if isinstance(s, ir.Position)), None)
    return [position] if position else []


def _for_threads(mask: ir.Expr, body: Body) -> ir.ThreadLoop:
    return ir.ThreadLoop(body if mask is TRUE else [ir.If(mask, body)])


def _any_thread(result: ir.Expr, condition: ir.Expr) -> Body:
    return [ir.Assign(result, trees.FALSE), _for_threads(condition, [ir.Assign(result, TRUE)])]
