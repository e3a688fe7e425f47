"""Proves that each iteration of a loop sets what it reads of an array or an object.

c(1) = 0                           c is set from 1 to 1
do k = 2, n
  c(k) = c(k - 1) + a(i, k)        from 1 to k - 1, and after the loop from 1 to n
end do
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from cufc.analysis import footprints, paths
from cufc.analysis.accesses import Access, Accesses, Mode
from cufc.analysis.definitions import Definitions
from cufc.analysis.footprints import Footprints, Span, Values
from cufc.ir.polynomials import Polynomial, number, symbol
from cufc.semantics import resolved, typed
from cufc.semantics.checker import bounds_of
from cufc.semantics.symbols import DerivedType, Variable
from cufc.syntax.kinds import Kind

_ONE = number(1)


class _Range(NamedTuple):
    low: Polynomial | None = None  # None is the array's own bound
    high: Polynomial | None = None

    @property
    def symbols(self) -> set[Hashable]:
        return {name for end in self if end for name in end.symbols}


_Box = tuple[_Range, ...]


def is_set_first(variable: Variable, loop: resolved.Construct, accesses: Accesses) -> bool:
    counters = footprints.counters_of(loop.header)
    if not counters or _has_go_to(loop.body):
        return False
    if variable.rank:
        return sets_what_it_reads(variable, loop.body, accesses, counters[0][0])
    code = Definitions(loop.body, accesses)
    return not any(map(code.may_start_unset, _leaves((variable,), variable)))


def sets_what_it_reads(
    array: Variable, nodes: list[resolved.Node], accesses: Accesses, index: Variable | None = None
) -> bool:
    """`index` is that of the loop whose body they are."""
    if _has_go_to(nodes):
        return False
    walk = _Walk(array, Footprints(index, nodes, accesses), accesses)
    walk.after(nodes, {}, set())
    return not walk.reads_unset


def _has_go_to(nodes: list[resolved.Node]) -> bool:
    return any(isinstance(each, resolved.GoTo) for each in resolved.statements_in(nodes))


def _leaves(path: paths.Path, variable: Variable) -> Iterator[paths.Path]:
    if variable.rank or variable.holder or not isinstance(variable.type, DerivedType):
        yield path
        return
    for component in variable.type.components.values():
        yield from _leaves((*path, component), component)


class _Walk:
    def __init__(self, array: Variable, known: Footprints, accesses: Accesses) -> None:
        self._array, self._known, self._accesses = array, known, accesses
        self._whole = (_Range(),) * array.rank
        self._counters: dict[Hashable, Span] = {}  # of the loops that it is in
        self.reads_unset = False

    def after(self, nodes: list[resolved.Node], values: Values, boxes: set[_Box]) -> set[_Box]:
        """What is set then, if `boxes` are before."""
        values = {**values}
        for node in nodes:
            node = resolved.unwrapped(node)
            before = {**values}
            self._known.forget(values, node)
            if not isinstance(node, resolved.Construct):
                self._check(node, before if _is_plain_store(node) else values, boxes)
                boxes = _joined(boxes, self._stored(node, before))
                values |= self._assigned(node, before)
            elif _has_one_counter(node):
                boxes = self._loop(node, before, values, boxes)
            elif node.kind is Kind.IF:
                boxes = self._choice(node, values, boxes)
            elif node.kind in (Kind.BLOCK, Kind.ASSOCIATE):
                self._check(node.header, before, boxes)
                within = self.after(node.body, before, boxes)
                boxes = boxes if _has_leave(node) else within
            else:
                for statement in resolved.statements_in([node]):
                    self._check(statement, values, boxes)
        return boxes

    def _assigned(self, statement: resolved.Statement, values: Values) -> Values:
        match statement:
            case resolved.Assignment(target=typed.VariableRef(rank=0) as target, defined=None):
                if target.category == "integer":
                    value = self._known.value(statement.value, values)
                    return {target.variable: value or symbol(statement)}
        return {}

    def _choice(self, choice: resolved.Construct, values: Values, boxes: set[_Box]) -> set[_Box]:
        for part in choice.parts:
            self._check(part.header, values, boxes)
        first, *others = (self.after(part.body, values, boxes) for part in choice.parts)
        if choice.parts[-1].header.expressions() or _has_leave(choice):
            return boxes
        return boxes | first.intersection(*others)

    def _loop(
        self, loop: resolved.Construct, before: Values, values: Values, boxes: set[_Box]
    ) -> set[_Box]:
        header, counters = loop.header, footprints.counters_of(loop.header)
        self._check(header, values, boxes)
        reach = self._known.span_of_limits(counters[0][1], before) if counters else None
        if reach is None:
            self.after(loop.body, values, boxes)
            return boxes
        ((index, limits),), now = counters, symbol(header)
        step = limits.step.value if limits.step else 1
        values, self._counters[header] = values | {index: now}, reach
        swept: set[_Box] = set()
        if step in (1, -1) and not _has_leave(loop):
            reads_unset, swept = self.reads_unset, self.after(loop.body, values, set())
            self.reads_unset = reads_unset
        so_far = Span(reach.least, now - _ONE) if step == 1 else Span(now + _ONE, reach.most)
        self.after(loop.body, values, _joined(boxes, _sweep(swept, loop, so_far)))
        del self._counters[header]
        return _joined(boxes, _sweep(swept, loop, reach))

    def _uses(self, statement: resolved.Statement) -> Iterator[Access]:
        uses = self._accesses.of(statement).accesses
        return (each for each in uses if each.path[0] is self._array)

    def _check(self, statement: resolved.Statement, values: Values, boxes: set[_Box]) -> None:
        for read in (each for each in self._uses(statement) if each.mode is Mode.READ):
            is_as_written = read.path == paths.path_of(read.place)
            ranges = self._ranges(read.place, values) if is_as_written else []
            box = [each or _Range() for each in ranges] or [*self._whole]
            if not any(all(map(self._holds, range(len(box)), each, box)) for each in boxes):
                self.reads_unset = True

    def _stored(self, statement: resolved.Statement, values: Values) -> Iterator[_Box]:
        for store in self._uses(statement):
            if store.sets((self._array,)):
                yield self._whole
            elif store.changes and _is_plain_store(statement) and len(store.path) == 2:
                ranges = self._ranges(store.place, values)
                if store.place is statement.expressions()[0] and ranges and all(ranges):
                    yield tuple(filter(None, ranges))

    def _ranges(self, place: typed.Designator, values: Values) -> list[_Range | None]:
        parts = place.parts()
        if place.root.variable is not self._array or not parts[1:]:
            return []
        given = parts[1].subscripts if isinstance(parts[1], typed.Indexed) else []
        return [self._range(each, values) for each in given]

    def _range(self, subscript: typed.Expr, values: Values) -> _Range | None:
        """None unless it selects all the elements of one."""
        given: list[typed.Expr | None] = [subscript, subscript]
        if isinstance(subscript, typed.Triplet):
            if subscript.stride and subscript.stride.value != 1:
                return None
            given = [subscript.lower, subscript.upper]
        ends = [self._known.value(each, values) if each else None for each in given]
        return _Range(*ends) if ends.count(None) == given.count(None) else None

    def _holds(self, axis: int, whole: _Range, part: _Range) -> bool:
        bounds = bounds_of(self._array)
        own = _Range(*map(number, bounds[axis])) if bounds else _Range()
        low, high = (
            outer in (None, bound)
            or bool(outer and inner and self._is_never_negative(number(sign) * (inner - outer)))
            for sign, outer, inner, bound in zip((1, -1), whole, part, own, strict=True)
        )
        return low and high

    def _is_never_negative(self, value: Polynomial) -> bool:
        span: Span | None = Span(value, value)
        for counter, reach in reversed(self._counters.items()):
            span = span and footprints.widened(span, counter, reach)
        return span is not None and (span.least + _ONE).is_positive


def _is_plain_store(statement: resolved.Statement) -> bool:
    """No call in it changes a subscript."""
    if not isinstance(statement, resolved.Assignment) or statement.defined:
        return False
    return all(each.procedure.is_pure for each in statement.walk() if isinstance(each, typed.Call))


def _has_one_counter(loop: resolved.Construct) -> bool:
    header = loop.header
    if isinstance(header, resolved.Concurrent):
        return loop.kind is Kind.DO and len(header.indices) == 1 and not header.mask
    return isinstance(header, resolved.CountedDo)


def _has_leave(construct: resolved.Construct) -> bool:
    return any(isinstance(each, resolved.Leave) for each in resolved.statements_in([construct]))


def _sweep(boxes: set[_Box], loop: resolved.Construct, reach: Span) -> Iterator[_Box]:
    """What the iterations within `reach` set together, where each sets a box one further on."""
    counter, inside = loop.header, {*resolved.statements_in([loop])}
    for box in boxes:
        moving = [axis for axis, each in enumerate(box) if each.symbols & inside]
        if len(moving) != 1:
            continue
        (axis,) = moving
        low, high = box[axis]
        if low and low == high and not (offset := low - symbol(counter)).symbols & inside:
            yield (*box[:axis], _Range(reach.least + offset, reach.most + offset), *box[axis + 1 :])


def _joined(boxes: set[_Box], more: Iterator[_Box]) -> set[_Box]:
    """With the boxes that two neighbours make up."""
    found = {*boxes}
    for box in more:
        before = {box, *filter(None, (_end_to_end(each, box) for each in found))}
        pairs = ((one, other) for one in before for other in found)
        found |= before | {*filter(None, (_end_to_end(*each) for each in pairs))}
    return found


def _end_to_end(one: _Box, other: _Box) -> _Box | None:
    match [axis for axis in range(len(one)) if one[axis] != other[axis]]:
        case [axis] if (end := one[axis].high) and end + _ONE == other[axis].low:
            return (*one[:axis], _Range(one[axis].low, other[axis].high), *one[axis + 1 :])
    return None
