"""Proves that the iterations of a loop may run in any order, or says why they may not.

They may if each element that one of them changes is touched by no other, and each scalar is set
before it is read, or only reduced. What cannot be proven counts as a dependence.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from cufc.analysis import aliasing, footprints, paths, reductions
from cufc.analysis.accesses import Access, Accesses, Mode
from cufc.analysis.captures import Captures
from cufc.analysis.definitions import Definitions
from cufc.analysis.footprints import Footprint, Footprints, Span, Subscripts
from cufc.analysis.outlines import outline_of
from cufc.analysis.paths import Path
from cufc.analysis.standard_aliasing import may_alias
from cufc.ir.polynomials import Polynomial, number
from cufc.ir.types import HALF, Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.resolved import Level
from cufc.semantics.symbols import Scope, ScopeKind, Variable


@dataclass
class Loop:
    header: resolved.Statement
    index: Variable
    limits: resolved.Limits
    body: list[resolved.Node]
    is_exempt: Callable[[Variable], bool]  # each iteration has its own, or the program reduces it
    has_distinct_stores: bool = False  # no statement stores to one element twice, as in FORALL


class Iterations:
    def __init__(self, loop: Loop, accesses: Accesses) -> None:
        self._loop = loop
        self._accesses = accesses
        self.code = Definitions(loop.body, accesses)
        self.changes = [
            each
            for _, each in self.code.all()
            if (each.changes or each.mode is Mode.POINT)
            and not (loop.is_exempt(paths.root_of(each.path)) and not _leaves_root(each))
        ]

    @cached_property
    def dependence(self) -> str:
        """Empty if there is none."""
        for statement in self.code.graph.numbers:
            if isinstance(statement, resolved.InputOutput):
                return "its output must stay in order"
        if self._calls_unseen_code():
            return "it calls a procedure whose effects cufc cannot see"
        for change in self.changes:
            if change.mode is Mode.POINT:
                return f"it changes what '{_name_of(change)}' stands for"
            if is_plain_scalar(change) and self._carries(change.path):
                return f"'{_name_of(change)}' carries a value from one iteration to the next"
        return self._of_elements()

    @cached_property
    def reduced(self) -> dict[Path, reductions.Updated]:
        loop = self._loop
        inner = Scope(ScopeKind.KERNEL_LOOP, "", loop.header.scope, loop.header.scope.procedure)
        source, chevrons = loop.header.source, resolved.Chevrons([], [], None, None)
        region = resolved.Offload(source, loop.header.scope, inner, source, chevrons)
        region.loops = [resolved.OffloadedLoop(loop.index, loop.limits, Level.GANG, None)]
        elements = {each.path for each in self.fixed_stores}
        arrays = {paths.root_of(path) for path in elements}
        found = reductions.find_updated(self.code, Captures(region, self.code), arrays)
        return {
            path: each
            for path, each in found.items()
            if each.operator
            and not each.obstacle
            and (path in elements or not paths.has_subscripts(path))
        }

    @cached_property
    def fixed_stores(self) -> list[Access]:
        """Those to arrays that have the same subscripts in all iterations."""
        found = []
        for access, _, steps in self._stores:
            spans = [s for step in steps if isinstance(step, Subscripts) for s in step.spans]
            is_fixed = all(s and self._loop.index not in s.least.symbols for s in spans)
            if spans and is_fixed and not (access.escapes or is_plain_scalar(access)):
                found.append(access)
        return found

    def reads_back_fixed_store(self) -> bool:
        """Whether every iteration may make one, and another statement reads that array."""
        code = self.code
        for node, store in code.all():
            if any(store is each for each in self.fixed_stores) and not self._is_chosen(node):
                uses = code.touching(store.path)
                storing = {at for at, each in uses if each.changes}
                if any(each.mode is Mode.READ and at not in storing for at, each in uses):
                    return True
        return False

    def _is_chosen(self, node: int) -> bool:
        """Whether a test of the index decides if it runs."""
        guard = self.code.graph.guards[node]
        if guard is None:
            return False
        reads = self.code.at[guard].accesses
        return any(each.path[0] is self._loop.index for each in reads) or self._is_chosen(guard)

    def _calls_unseen_code(self) -> bool:
        called = {callee for effects in self.code.at.values() for callee in effects.calls}
        if not all(callee and callee.is_pure for callee in called):
            return True
        return bool(called) and any(_may_be_read_unnamed(each.path) for each in self.changes)

    def _carries(self, path: Path) -> bool:
        if any(each.escapes or each.is_hidden for _, each in self.code.touching(path)):
            return True
        return self.code.reads_earlier_value(path) and path not in self.reduced

    @cached_property
    def _footprints(self) -> Footprints:
        return Footprints(self._loop.index, self._loop.body, self._accesses)

    @cached_property
    def _stores(self) -> list[Footprint]:
        shared = set(map(id, self.changes))
        return [each for each in self._footprints.all if id(each.access) in shared]

    def _of_elements(self) -> str:
        """Outlines spare most stores a comparison with every other footprint."""
        index, everything = self._loop.index, self._footprints.all
        outlines = dict(outline_of(each, index) for each in everything)
        is_clear: dict[Hashable, bool] = {}
        for store in self._stores:
            key, outline = outline_of(store, index)
            if key not in is_clear:
                is_clear[key] = not self._conflict(outline, outlines.values())
            if not is_clear[key] and (conflict := self._conflict(store, everything)):
                return conflict
        return ""

    def _conflict(self, store: Footprint, others: Iterable[Footprint]) -> str:
        name = _name_of(store.access)
        for other in others:
            if not may_alias(store.path, other.path):
                continue
            is_scalar = is_plain_scalar(store.access) or store.path in self.reduced
            if other.path == store.path and is_scalar:
                continue
            if other is store and self._loop.has_distinct_stores:
                continue
            if _name_of(other.access) != name and store.steps[0] is not other.steps[0]:
                return f"'{name}' may share memory with '{_name_of(other.access)}'"
            if not self._lie_apart(store, other):
                verb = "change" if other.access.changes else "read"
                return f"one iteration may {verb} a part of '{name}' that another changes"
        return ""

    def _lie_apart(self, one: Footprint, other: Footprint) -> bool:
        """In any two different iterations."""
        root = paths.root_of(one.path)
        if self._loop.is_exempt(root) or root.cray_pointer:  # each may point it elsewhere
            return False
        is_one_object = True  # or else their pointers may lead to the same data, at any offset
        for depth, (mine, theirs) in enumerate(zip(one.steps, other.steps, strict=False)):
            if not (isinstance(mine, Subscripts) and isinstance(theirs, Subscripts)):
                if mine != theirs or (footprints.is_pointer(mine) and not is_one_object):
                    return False
                continue
            pairs = zip(mine.spans, theirs.spans, strict=False)
            if any(x and y and self._never_meet(x, y) for x, y in pairs):
                return not any(_points_after(each, depth) for each in (one, other))
            if mine.is_section or theirs.is_section:
                return False
            is_one_object &= mine == theirs and all(map(self._is_fixed, mine.spans))
        return False

    def _is_fixed(self, span: Span | None) -> bool:
        """Whether it is one subscript, which all iterations share."""
        return bool(span and span.least == span.most and self._loop.index not in span.least.symbols)

    def _never_meet(self, one: Span, other: Span) -> bool:
        index = self._loop.index
        if reach := self._reach:
            x, y = (footprints.widened(each, index, reach) for each in (one, other))
            between = (x.least - y.most, y.least - x.most) if x and y else ()
            width = reach.most - reach.least  # which is not negative, if the loop runs at all
            if any(each.is_positive or (each - width).is_positive for each in between):
                return True
        ends = [end.linear_in(index) for end in (*one, *other)]
        slopes = {end[0] if end else None for end in ends}
        if len(slopes) > 1 or (slope := slopes.pop()) is None:
            return False
        gaps = one.most - other.least, other.most - one.least
        # From one iteration to the next, both move by this much, or by a multiple of it.
        stride = slope * number(self._step or 1)
        if any(all((each - gap).is_positive for gap in gaps) for each in (stride, -stride)):
            return True
        distance = gaps[0].constant if one.least == one.most and other.least == other.most else None
        if distance and stride.constant is not None:
            return not stride.constant or distance % stride.constant != 0
        return False

    @cached_property
    def _step(self) -> int | None:
        step = self._loop.limits.step
        return 1 if step is None else step.value if isinstance(step.value, int) else None

    @cached_property
    def _reach(self) -> Span | None:
        limits = self._loop.limits
        first, last = map(self._footprints.invariant, (limits.start, limits.stop))
        if not (first and last and self._step):
            return None
        ends: list[Polynomial] = [first, last]
        return Span(*ends[:: 1 if self._step > 0 else -1])


def is_plain_scalar(access: Access) -> bool:
    """Whether a region gives each iteration a copy of it."""
    steps = [each for each in access.path if isinstance(each, Variable)]
    is_direct = len(steps) == len(access.path) and not any(
        each.rank or each.holder or each.cray_pointer or each.memory is not Memory.HOST
        for each in steps
    )
    return is_direct and is_number(steps[-1])


def is_number(variable: Variable) -> bool:
    """Or a logical."""
    category = getattr(variable.type, "category", "character")
    is_simple = not (variable.rank or variable.holder or variable.cray_pointer)
    return is_simple and category != "character" and variable.type != HALF


def _leaves_root(access: Access) -> bool:
    """Whether a pointer leads it out of its variable."""
    return access.changes and aliasing.is_indirect(access.path)


def _points_after(footprint: Footprint, depth: int) -> bool:
    """Different elements may hold pointers to the same data."""
    beyond = footprint.access.path[len(paths.path_of(footprint.access.place)) :]
    return any(map(footprints.is_pointer, (*footprint.steps[depth:], *beyond)))


def _may_be_read_unnamed(path: Path) -> bool:
    root = paths.root_of(path)
    return root.is_global or root.has(Attribute.TARGET) or paths.follows_pointer(path)


def _name_of(access: Access) -> str:
    return "%".join(typed.names_in(access.place))
