"""The section of an array that a region may touch, as bounds that the host evaluates.

    do i = 2, n
      ... a(i - 1, pick(i)) + a(i + 1, 3)        →    a(2 - 1:n + 1, :)

Each subscript is followed by interval arithmetic, and one that cannot be gets the whole extent.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from cufc.analysis import paths, races
from cufc.analysis.accesses import Access, Mode
from cufc.analysis.mapped_captures import MappedCaptures
from cufc.ir.lookups import Section
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.equality import key_of
from cufc.semantics.symbols import Variable

_MOST_STEPS = 40  # for one subscript
_SHAPE_INQUIRIES = ("size", "lbound", "ubound")
_TOTAL = ("+", "-", "*", "()", "min", "max", "abs", "int", *_SHAPE_INQUIRIES)  # they cannot fail
_CHOOSING = ("merge", ".and.", ".or.")

# The text of an expression with one value throughout, and whether the kernel evaluates it too.
Spell = Callable[[typed.Expr, bool], str]


class _Bound(NamedTuple):
    text: str  # empty for a constant
    offset: int = 0

    def __str__(self) -> str:
        if not self.text:
            return f"({self.offset}_8)"
        return f"({self.text} {self.offset:+}_8)" if self.offset else f"({self.text})"

    def plus(self, other: "_Bound") -> "_Bound":
        return _Bound(" + ".join(filter(None, (self.text, other.text))), self.offset + other.offset)

    def times(self, factor: int) -> "_Bound":
        return _Bound(self.text and f"({factor}_8)*({self.text})", self.offset * factor)


class _Range(NamedTuple):
    low: _Bound | None = None  # None is the array's own
    high: _Bound | None = None
    is_exact: bool = False  # both ends are reached
    indices: frozenset[Variable] = frozenset()  # with which it varies


_UNKNOWN, _WHOLE = _Range(), _Range(is_exact=True)


def touched_section(
    region: resolved.Offload,
    captures: MappedCaptures,
    array: typed.Designator,
    spell: Spell,
) -> Section | None:
    finder = _Finder(region, captures, spell)
    private = captures.first_private.get(paths.path_of(array))
    if private and private.last:
        last = _Range(None, _Bound(spell(private.last, True)))
        uses = [[*[_WHOLE] * (array.rank - 1), last]]
    else:
        uses = [*finder.uses_of(array)]
    bounds = [
        (_extreme(min, [each.low for each in axis]), _extreme(max, [each.high for each in axis]))
        for axis in zip(*uses, strict=True)
    ]
    is_sure = finder.is_sure and all(each.is_exact for use in uses for each in use)
    if not (uses and (is_sure or any(map(any, bounds)))):
        return None
    texts = [tuple(str(bound) if bound else "" for bound in pair) for pair in bounds]
    return Section(tuple(texts), tuple(finder.conditions) if is_sure else None)


def _extreme(choose: Callable[[list[int]], int], bounds: list[_Bound | None]) -> _Bound | None:
    if None in bounds:
        return None
    offsets: dict[str, list[int]] = {}
    for bound in filter(None, bounds):
        offsets.setdefault(bound.text, []).append(bound.offset)
    first, *others = (_Bound(text, choose(each)) for text, each in offsets.items())
    name = "cufc_lesser" if choose is min else "cufc_greater"
    return _Bound(f"{name}({', '.join(map(str, (first, *others)))})") if others else first


class _Finder:
    def __init__(self, region: resolved.Offload, captures: MappedCaptures, spell: Spell) -> None:
        self._region, self._captures, self._spell = region, captures, spell
        self._code, self._graph = captures.code, captures.code.graph
        self._steps = 0
        jumps = (resolved.Leave, resolved.GoTo, resolved.Stop)
        # Whether each use is made, provided that `conditions` hold.
        self.is_sure = not any(isinstance(each, jumps) for each in self._graph.numbers)
        self.conditions: dict[str, None] = {}

    def uses_of(self, array: typed.Designator) -> Iterator[list[_Range]]:
        path, seen = paths.path_of(array), set()
        for loop in self._region.loops:
            self._require_trips(loop.limits, None)
        for node, access in self._code.touching(path):
            if access.mode is Mode.NAME:
                continue
            self._require_reaching(node)
            subscripts = self._subscripts(node, access, array)
            if subscripts is None:
                yield [_WHOLE if key_of(access.place) == key_of(array) else _UNKNOWN] * array.rank
            elif (key := (self._graph.guards[node], *map(key_of, subscripts))) not in seen:
                seen.add(key)
                yield [self._subscript(each, node) for each in subscripts]

    def _subscripts(
        self, node: int, access: Access, array: typed.Designator
    ) -> list[typed.Expr] | None:
        parts, statement = access.place.parts(), self._graph.statements[node]
        count = len(array.parts())
        if access.is_hidden or len(parts) <= count or key_of(parts[count - 1]) != key_of(array):
            return None
        if access.escapes and not (access.is_atomic or access.place.rank):
            return None
        if statement and access.place in races.sequence_starts(statement):
            return None
        return part.subscripts if isinstance(part := parts[count], typed.Indexed) else None

    def _require_reaching(self, node: int) -> None:
        statement = self._graph.statements[node]
        if not isinstance(statement, resolved.Assignment):
            self.is_sure = False
        elif self.is_sure:
            nodes = statement.walk()
            self.is_sure = not any(
                isinstance(e, typed.Call) or _name(e) in _CHOOSING for e in nodes
            )
        for guard, header in self._around(node):
            if isinstance(header, resolved.CountedDo):
                self._require_trips(header.limits, guard)
            else:
                self.is_sure = False

    def _require_trips(self, limits: resolved.Limits, node: int | None) -> None:
        if self.is_sure:
            self._steps = 0
            found = self._of_loop(limits, node)
            self.is_sure = found.is_exact
            self.conditions[f"{found.low} <= {found.high}"] = None

    def _around(self, node: int | None) -> Iterator[tuple[int, resolved.Statement | None]]:
        while node is not None and (node := self._graph.guards[node]) is not None:
            yield node, self._graph.statements[node]

    def _subscript(self, subscript: typed.Expr, node: int) -> _Range:
        self._steps = 0
        if not isinstance(subscript, typed.Triplet):
            return _UNKNOWN if subscript.rank else self._range(subscript, node)
        step = subscript.stride.value if subscript.stride else 1
        if not isinstance(step, int) or step < 0:
            return _UNKNOWN
        low, high = (
            self._range(each, node) if each else _WHOLE
            for each in (subscript.lower, subscript.upper)
        )
        return _Range(low.low, high.high, not subscript.children())

    def _range(self, expr: typed.Expr, node: int | None) -> _Range:
        """Of an integer, where `node` evaluates it."""
        self._steps += 1
        if self._steps > _MOST_STEPS or expr.category != "integer":
            return _UNKNOWN
        if isinstance(expr.value, int):
            return _Range(_Bound("", expr.value), _Bound("", expr.value), True)
        match expr:
            case typed.Operation(operator="()" | "+", operands=[only]):
                return self._range(only, node)
            case typed.Operation(operator="-", operands=[only]):
                return _scaled(self._range(only, node), -1)
            case typed.Operation(operator="+" | "-", operands=[left, right]):
                sign = 1 if expr.operator == "+" else -1
                return _sum(self._range(left, node), _scaled(self._range(right, node), sign))
            case _ if self._is_steady(expr):
                return _Range(bound := _Bound(self._spell(expr, node is not None)), bound, True)
            case typed.Operation(operator="*", operands=[left, right]):
                return _product(self._range(left, node), self._range(right, node))
            case typed.IntrinsicCall() if _name(expr) == "int":
                return self._range(expr.children()[0], node)
            case typed.VariableRef():
                return self._of_variable(expr, node)
        return _UNKNOWN

    def _of_variable(self, named: typed.VariableRef, node: int | None) -> _Range:
        variable, own = named.variable, frozenset([named.variable])
        for loop in self._region.loops:
            if loop.index is variable:
                return self._of_loop(loop.limits, None)._replace(indices=own)
        for guard, header in self._around(node):
            if isinstance(header, resolved.CountedDo) and key_of(header.variable) == key_of(named):
                return self._of_loop(header.limits, guard)._replace(indices=own)
        stores = [at for at, each in self._code.touching((variable,)) if each.changes]
        if len(stores) != 1 or self._code.may_start_unset((variable,)):
            return _UNKNOWN
        store = self._graph.statements[stores[0]]
        if not (isinstance(store, resolved.Assignment) and key_of(store.target) == key_of(named)):
            return _UNKNOWN
        found = self._range(store.value, stores[0])
        is_in_step = node and self._graph.guards[stores[0]] == self._graph.guards[node]
        return found if is_in_step else found._replace(is_exact=False)

    def _of_loop(self, limits: resolved.Limits, node: int | None) -> _Range:
        first, last = self._range(limits.start, node), self._range(limits.stop, node)
        step = limits.step.value if limits.step else 1
        if not isinstance(step, int):
            lows, highs = [first.low, last.low], [first.high, last.high]
            return _Range(_extreme(min, lows), _extreme(max, highs))
        if step < 0:
            first, last = last, first
        is_exact = all(each.is_exact and not each.indices for each in (first, last))
        return _Range(first.low, last.high, is_exact and abs(step) == 1)

    def _is_steady(self, expr: typed.Expr) -> bool:
        """And safe to evaluate, even if the region would not."""
        if expr.value is not None:
            return True
        if isinstance(expr, typed.Designator):
            is_steady = self._captures.is_steady(paths.path_of(expr)) and not expr.rank
            return is_steady and self._surely_exists(expr) and not typed.holder_of(expr)
        operands = expr.children()
        if _name(expr) in _SHAPE_INQUIRIES:
            subject, *others = operands
            if not isinstance(subject, typed.Designator) or any(e.value is None for e in others):
                return False
            is_repointed = paths.path_of(subject) in self._captures.repointed
            return (
                not is_repointed and self._surely_exists(subject) and not typed.holder_of(subject)
            )
        is_total = _name(expr) in _TOTAL or (_name(expr) == "/" and bool(operands[1].value))
        return is_total and all(map(self._is_steady, operands))

    def _surely_exists(self, place: typed.Designator) -> bool:
        root, parts = place.root.variable, place.parts()
        if self._captures.is_inside(root) or root.has(Attribute.OPTIONAL):
            return False
        if root.is_builtin or not place.memory.host_reaches:
            return False
        subscripts = (each for part in parts for each in part.children()[1:])
        is_held = any(map(typed.holder_of, parts[:-1]))
        return not is_held and all(each.value is not None for each in subscripts)


def _name(expr: typed.Expr) -> str:
    if isinstance(expr, typed.IntrinsicCall):
        return expr.signature.name
    return expr.operator if isinstance(expr, typed.Operation) else ""


def _sum(one: _Range, other: _Range) -> _Range:
    low = one.low and other.low and one.low.plus(other.low)
    high = one.high and other.high and one.high.plus(other.high)
    is_exact = one.is_exact and other.is_exact and one.indices.isdisjoint(other.indices)
    return _Range(low, high, is_exact, one.indices | other.indices)


def _scaled(given: _Range, factor: int) -> _Range:
    if factor == 1:
        return given
    low, high = (bound and bound.times(factor) for bound in (given.low, given.high))
    return given._replace(low=low, high=high) if factor >= 0 else given._replace(low=high, high=low)


def _product(one: _Range, other: _Range) -> _Range:
    for factor, rest in ((one, other), (other, one)):
        if factor.low and factor.low == factor.high and not factor.low.text:
            return _scaled(rest, factor.low.offset)
    if not (one.low and one.high and other.low and other.high):
        return _UNKNOWN
    ends = [(x, y) for x in (one.low, one.high) for y in (other.low, other.high)]
    corners: list[_Bound | None] = [_Bound(f"{x}*{y}") for x, y in ends]
    is_exact = one.is_exact and other.is_exact and one.indices.isdisjoint(other.indices)
    indices = one.indices | other.indices
    return _Range(_extreme(min, corners), _extreme(max, corners), is_exact, indices)
