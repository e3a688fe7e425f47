"""Replaces the marks of teams, threads and what they share, once all callees are known.

Until here, device code means what one thread computes. If nothing can tell, the marks just go.
Otherwise a parallel region becomes loops over its threads, which a GPU's lanes may share like any
other, and each procedure that needs to know gets a copy that is told who calls it.
"""

from dataclasses import replace

from cufc.diagnostics import CompileError, Diagnostic, Location
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX
from cufc.transforms.inlining import Inliner
from cufc.transforms.teams import privates
from cufc.transforms.threads import (
    division,
    go_tos,
    holding,
    interleaving,
    kernels,
    locks,
    phases,
    places,
    results,
    turns,
    waits,
)
from cufc.transforms.threads.phases import Unsplittable
from cufc.transforms.threads.places import (
    ONE,
    ZERO,
    Locals,
    Numbers,
    Place,
    Setting,
    compute,
    mark_of,
    operands_of,
)
from cufc.transforms.threads.team import MARKS, Team

Notes = list[tuple[Location, str]]


def numbered(code: ir.DeviceCode, is_checked: bool) -> ir.DeviceCode:
    """It changes the kernels. Other files may yet need the procedures as they are."""
    copies, starter = _Copies(code), kernels.Starter()
    for kernel in (each for each in code.kernels if copies.has_marks(each.function)):
        function, loop = kernel.function, kernel.loop
        names = Locals(loop.private if loop else function.locals)
        place, body = Place(), loop.body if loop else function.body
        privates.narrow(body)
        if not is_checked:
            locks.drop_idle_sections(body)
        marks = places.marks_in(body)
        if loop and loop.numbering and (loop.numbering.is_marked or kernels.can_tell(marks)):
            place, body = starter.start(kernel, marks, names)
        body[:] = _Rewriter(copies, function, names).body(body, place)
        kernel.notes += tuple(copies.take_notes())
    functions = [copies.of(each, Setting()) for each in code.functions]
    return replace(code, functions=[*functions, *copies.told])


class _Copies:
    def __init__(self, code: ir.DeviceCode) -> None:
        self.told: list[ir.Function] = []
        self.notes: Notes = []
        self._made: dict[tuple[ir.Function, Setting], ir.Function] = {}
        self._marked: dict[ir.Function, bool] = {}

    def take_notes(self) -> Notes:
        notes, self.notes = self.notes, []
        return notes

    def has_marks(self, function: ir.Function) -> bool:
        if function not in self._marked:
            self._marked[function] = any(each.has_marks for each in trees.reachable(function))
        return self._marked[function]

    def of(self, function: ir.Function, setting: Setting) -> ir.Function:
        if not self.has_marks(function):
            return function
        if (function, setting) not in self._made:
            copy = self._made[function, setting] = replace(
                function,
                parameters=[*function.parameters],
                locals=[*function.locals],
                body=_copied(function.body),
                module_variables=[*function.module_variables],
            )
            place = Place()
            if setting.is_numbered:
                given = [ir.Variable(f"Own_{name.title()}", INDEX) for name in Numbers._fields]
                copy.name, copy.symbol = f"{function.name}_InTeams{len(self.told) + 1}", ""
                copy.parameters += given
                self.told.append(copy)
                place = Place(setting, Numbers(*given))
            copy.body = _Rewriter(self, copy, Locals(copy.locals)).body(copy.body, place)
        return self._made[function, setting]


def _copied(body: Body) -> Body:
    privates.narrow(copy := trees.copied(body))  # which gives each loop a sharing of its own
    return copy


class _Rewriter:
    """Of one function."""

    def __init__(self, copies: _Copies, function: ir.Function, names: Locals) -> None:
        self._copies, self._function, self._names = copies, function, names
        self._location = function.location
        self._in_team = False  # of this function's own, whose marks its phases still need

    def body(self, body: Body, place: Place) -> Body:
        if place.setting.is_numbered and place.setting.depth == 0:
            body = self._inlined(body, {"set_default"})
        return [each for s in body for each in self._statement(s, place)]

    def _statement(self, s: ir.Statement, place: Place) -> Body:
        self._location = s.location if isinstance(s, ir.Position) else self._location
        if isinstance(s, ir.For) and mark_of(s.stop) in ("seen", "unseen"):
            return self._parallel(s, place)
        before: Body = []
        trees.change_expressions(s, lambda e: self._expression(e, place, before))
        if isinstance(s, ir.For) and division.division_of(s):
            return before + self.body(division.divided(s, place, self._names), place)
        if mark_of(s):
            return before + self._marked(s, place)
        if isinstance(s, ir.If) and isinstance(s.condition, ir.Literal):
            taken = s.then if s.condition.value else s.otherwise
            if not any(isinstance(each, ir.Label) for each in trees.statements([s])):
                return before + self.body(taken, place)
        for inner in trees.bodies(s):
            inner[:] = self.body(inner, place)
        return [*before, s]

    def _marked(self, s: ir.Statement, place: Place) -> Body:
        is_for_phases = self._in_team and place.setting.has_threads
        match mark_of(s), operands_of(s):
            case "enter" | "lock", (address,):
                return locks.taking(address, self._names)
            case "leave" | "unlock" | "reset_lock", (address,):
                return locks.releasing(address)
            case "set_default", (count,) if place.setting.is_numbered and not place.setting.depth:
                count = places.greatest(places.least(places.wide(count), place.numbers.limit), ONE)
                return [ir.Assign(place.numbers.default, count)]
            case "barrier" | "ready" | "in_turn" | "keeps_order" | "unsplit", _:
                return [s] if is_for_phases else []
            case "order_starts" | "order_ends", _:
                return [s] if is_for_phases else []
            case mark, _ if results.is_mark(mark):
                return [s] if is_for_phases else results.combined(s, place.setting.depth > 0)
        return [ir.Evaluate(e) for e in operands_of(s) if isinstance(e, ir.Call)]

    def _expression(self, e: ir.Expr, place: Place, before: Body) -> ir.Expr:
        if not any(mark_of(part) or isinstance(part, ir.Call) for part in trees.parts(e)):
            return e
        e = trees.with_operands_and_notes(e, lambda each: self._expression(each, place, before))
        if isinstance(e, ir.Call) and self._copies.has_marks(e.function):
            told = place.numbers if place.setting.is_numbered else ()
            return ir.Call(
                self._copies.of(e.function, place.setting), (*e.arguments, *told), e.type
            )
        match mark_of(e):
            case "":
                return e
            case "try_lock":
                return locks.trying(operands_of(e)[0], self._names, before)
            case "of_first" if not (self._in_team and place.setting.has_threads):
                return operands_of(e)[0]
        answer = e.type and place.answer(mark_of(e), operands_of(e))
        return places.narrowed(answer, e.type) if answer else e

    def _inlined(self, body: Body, marks: set[str]) -> Body:
        """The calls of procedures that have one of these."""
        inliner = _Inliner(self._names, self._location, self._copies, marks)
        body = inliner.body(body)
        for function in inliner.inlined_functions:
            self._function.module_variables += function.module_variables
            self._function.changed_variables = [
                *self._function.changed_variables,
                *function.changed_variables,
            ]
        return body

    def _parallel(self, loop: ir.For, place: Place) -> Body:
        setting, numbers, location = place.setting, place.numbers, self._location
        depth, level = min(setting.depth + 1, 2), compute("+", numbers.level, ONE)
        alone = Place(
            setting._replace(depth=depth, has_threads=False), numbers._replace(level=level)
        )
        if not setting.is_numbered:
            return self.body(loop.body, place)
        if depth > 1 or not (setting.asks_thread or mark_of(loop.stop) == "seen"):
            return self.body(loop.body, alone)
        before: Body = []
        wanted = places.wide(self._expression(operands_of(loop.stop)[0], place, before))
        if wanted != ZERO:
            wanted = self._names.held("wanted", wanted, before)
        granted = places.least(wanted, numbers.limit)
        count = places.choice(places.test("==", wanted, ZERO), numbers.default, granted)
        threads = self._names.held("threads", count, before)
        own = alone.numbers._replace(thread=loop.variable, threads=threads)
        self._in_team = True
        try:
            return before + self._team(loop, Place(alone.setting._replace(has_threads=True), own))
        except Unsplittable as reason:
            self._copies.notes.append((location, f"this team has one thread, because {reason}"))
            return self.body(loop.body, alone)
        finally:
            self._in_team = False

    def _team(self, loop: ir.For, place: Place) -> Body:
        location = self._location
        if not (holding.spans_barrier(loop.body) or waits.has_spin(loop.body)):
            return self._in_phases(loop, place)
        try:
            return self._giving_way(loop, place)
        except Unsplittable as reason:
            body = self._in_phases(loop, place)  # threads in order are still better than one
            if not waits.has_sure_spin(loop.body):
                return body
            problem = Diagnostic(
                location,
                f"a thread of this team spins, and cannot let the others run, because {reason}",
                "spin in the region's own code, and declare its local arrays with constant "
                "sizes; or wait with '!$omp barrier'",
            )
            raise CompileError([problem]) from None

    def _in_phases(self, loop: ir.For, place: Place) -> Body:
        team = Team(loop, place, self._names, self._location)
        body = self._inlined(trees.copied(loop.body), MARKS)
        team.admit(body)
        return team.loops(self.body(body, place))

    def _giving_way(self, loop: ir.For, place: Place) -> Body:
        names, location = self._names, self._location
        team = Team(loop, place, names, location)
        body = go_tos.structured(self._inlined(trees.copied(loop.body), MARKS | waits.MARKS), names)
        team.admit(body)
        if any(waits.has_sure_spin(each.body) for each in trees.callees(body)):
            raise Unsplittable("it does so in a recursive procedure, or within a condition")
        if trees.has_go_to(body):
            raise Unsplittable("a GO TO enters a construct")
        spins, holds_locks = waits.spins_in(body), holding.spans_barrier(body)
        frees_locks = holding.is_brief(body)
        opening, body = places.apart_from_opening(self.body(body, place))
        if waits.has_wait(opening) or phases.has_barrier(opening):
            opening, body = [], opening + body
        if holds_locks:
            spins |= locks.loops_in(body)
        brief = locks.loops_in(body) if frees_locks else set()
        if (rounds := turns.between_barriers(body, spins, brief, names)) is not None:
            return team.loops(opening + rounds)
        interleaving.refuse_spin_against_order(body, location)
        found = team.loops(opening + interleaving.interleaved(body, team, place, names))
        text = "the threads of this team run one at a time, so that each can give way as it spins"
        self._copies.notes.append((location, text))
        return found


class _Inliner(Inliner):
    """It keeps the notes that the sanitizer needs."""

    with_operands = staticmethod(trees.with_operands_and_notes)

    def __init__(self, names: Locals, location: Location, copies: _Copies, marks: set[str]) -> None:
        super().__init__(names, set(), location)
        self.inlined_functions: list[ir.Function] = []
        self._copies, self._marks = copies, marks

    def _hoisted(self, e: ir.Expr, before: Body, is_certain: bool) -> ir.Expr:
        calls = (each for each in trees.parts(e) if isinstance(each, ir.Call))
        has_any = any(self._is_wanted(each.function) for each in calls)
        return super()._hoisted(e, before, is_certain) if has_any else e

    def replaced(self, e: ir.Expr, before: Body, is_certain: bool) -> ir.Expr:
        if not (isinstance(e, ir.Call) and is_certain and self._is_wanted(e.function)):
            return e
        self.inlined_functions.append(e.function)
        return self.inlined(
            replace(e, function=replace(e.function, body=_copied(e.function.body))), before
        )

    def _is_wanted(self, function: ir.Function) -> bool:
        marks = places.marks_in(function.body) if self._copies.has_marks(function) else set()
        if waits.WAIT in self._marks and waits.has_wait(function.body):
            marks.add(waits.WAIT)
        if self._marks.isdisjoint(marks):
            return False
        return function not in trees.reachable(*trees.callees(function.body))
