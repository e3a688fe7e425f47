"""Builds the loops over the threads of a parallel region, from the code of one of them."""

from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX
from cufc.transforms.threads import division, phases, places, results
from cufc.transforms.threads.keeping import Keeper
from cufc.transforms.threads.phases import Unsplittable
from cufc.transforms.threads.places import ONE, ZERO, Locals, Place, compute, mark_of

# The marks that a team must see in its own code, and not in a callee's.
MARKS = {"barrier", "divided", "in_turn", "keeps_order", "unsplit"}


class Team:
    def __init__(self, loop: ir.For, place: Place, names: Locals, location: Location) -> None:
        """All that `names` makes from now on is private to a thread."""
        assert loop.sharing
        self._thread, self._threads = place.own
        self._names, self._known, self._location = names, len(names.declared), location
        self._private = {*loop.sharing.private}
        self._counters: list[ir.Variable] = []

    def counter(self, name: str) -> ir.Variable:
        """One that its threads share, and that starts at zero."""
        self._counters.append(self._names.variable(name, INDEX))
        return self._counters[-1]

    def admit(self, body: Body) -> None:
        """While its loops have their marks."""
        if any(MARKS & places.marks_in(each.body) for each in trees.callees(body)):
            raise Unsplittable("it shares work in a recursive procedure, or within a condition")
        statements = [*trees.statements(body)]
        if any(division.needs_one(s, of_teams=False) for s in statements):
            raise Unsplittable("a loop needs both its schedule and its order")
        if any(isinstance(s, ir.Return) for s in statements):
            raise Unsplittable("a RETURN leaves it")
        loops = [s for s in statements if isinstance(s, ir.For)]
        ordered = (s for s in loops if (found := division.division_of(s)) and found.keeps_order)
        counters = {s.variable for s in loops if isinstance(s.variable, ir.Variable)}
        self._private |= counters - trees.variables_in(*(s.variable for s in ordered))

    def loops(self, body: Body) -> Body:
        names = self._names
        body = phases.as_blocks(phases.without_last_barriers(body), names)
        phases.refuse_large_reduction(body)
        lasting = self._own - _own_in_loops(body)
        keeper, split = Keeper(body), phases.Splitter(body, names)
        own = self._own - {*split.flags}
        totals = [results.combine_in(phase.body, own) for phase in split.phases]
        kept = keeper.kept(lasting, split.phases) | {*filter(None, [split.goal])}
        before = keeper.make_room(kept, self._thread, self._threads, names)
        last = names.held("last", compute("-", self._threads, ONE), before)
        loops: dict[int, Body] = {}
        for phase, reduced in zip(split.phases, totals, strict=True):
            reduced += [("any", e) for e in split.flags if e in trees.mentioned(phase.body)]
            trees.rewrite(phase.body, keeper.redirecting(self._thread))
            sharing = _sharing_of(phase.body, reduced, own - kept)
            trees.replace_statements(phase.body, lambda s: [] if mark_of(s) else [s])
            loop = ir.For(
                names.target("threads"), self._thread, ZERO, last, ONE, phase.body, sharing
            )
            is_empty = not trees.actions(phase.body)
            loops[id(phase.body)] = [] if is_empty else [ir.Position(self._location), loop]
        trees.replace_statements(split.outline, lambda s: loops.get(id(getattr(s, "body", s)), [s]))
        return [*(ir.Assign(each, ZERO) for each in self._counters), *before, *split.outline]

    @property
    def _own(self) -> set[ir.Variable]:
        return {*self._private, *self._names.declared[self._known :]} - {*self._counters}


def _sharing_of(
    phase: Body, totals: list[tuple[str, ir.Variable]], own: set[ir.Variable]
) -> ir.Sharing:
    marks = places.marks_in(phase)
    is_free = marks.isdisjoint(("in_turn", "unsplit"))
    private = sorted(own & trees.mentioned(phase), key=lambda each: each.name)
    sharing = ir.Sharing(is_free, not is_free, True, totals, private)
    sharing.counted = ir.LoopIndex("thread", ZERO, ONE)
    # Last values and DO variables may lie in memory, where only order keeps threads apart.
    counters = (s.variable for s in trees.statements(phase) if isinstance(s, ir.For))
    is_tidy = not any(isinstance(each, ir.Dereference) for each in counters)
    sharing.is_of_threads = is_tidy and "keeps_order" not in marks
    return sharing


def _own_in_loops(body: Body) -> set[ir.Variable]:
    """No barrier lies within their lives."""
    loops = (s for s in trees.statements(body) if isinstance(s, ir.For))
    return {each for s in loops if s.sharing for each in s.sharing.private}
