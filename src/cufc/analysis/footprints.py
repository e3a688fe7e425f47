"""Which elements one iteration of a loop touches, as ranges of subscripts.

do j = 1, m
  first = (j - 1)*n
  do i = 1, n
    a(first + i) = 0        a from n*j - n + 1 to n*j
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cufc.analysis import aliasing, paths, races
from cufc.analysis.accesses import Access, Accesses, Mode
from cufc.analysis.standard_aliasing import may_alias
from cufc.ir.polynomials import Polynomial, number, symbol
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.equality import key_of
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax.kinds import Kind

_MOST_TERMS = 40


class Span(NamedTuple):
    least: Polynomial
    most: Polynomial


@dataclass
class Subscripts:
    spans: list[Span | None]  # None where nothing is known
    is_section: bool  # so any further subscripts count from its start


Step = Variable | Subscripts | str
Values = dict[Variable, Polynomial]  # of the integers that the iteration has set


class Footprint(NamedTuple):
    access: Access
    path: paths.Path
    steps: list[Step]  # it lies within what these select


class Footprints:
    def __init__(
        self, index: Variable | None, body: list[resolved.Node], accesses: Accesses
    ) -> None:
        self._index = index
        self._accesses = accesses
        self._changed = {each.path for each in self._changes_in(body)}
        self._verdicts: dict[paths.Path, bool] = {}  # of `_may_change`
        self._inner_scopes: set[Scope] = set()
        self._has_jumps = any(isinstance(s, resolved.GoTo) for s in resolved.statements_in(body))
        self._counters: dict[Hashable, Span] = {}  # of the loops being visited, outer ones first
        self._selectors: dict[Variable, list[Step]] = {}
        self.all: list[Footprint] = []
        self._visit(body, {})

    def invariant(self, expr: typed.Expr) -> Polynomial | None:
        """Its value, if that is the same before and throughout the loop."""
        found = self.value(expr, {})
        return None if found is None or self._index in found.symbols else found

    def _changes_in(self, nodes: list[resolved.Node]) -> Iterator[Access]:
        for statement in resolved.statements_in(nodes):
            for each in self._accesses.of(statement).accesses:
                if each.changes or each.mode is Mode.POINT:
                    yield each

    def forget(self, values: Values, node: resolved.Node) -> None:
        for change in self._changes_in([node]):
            for variable in [v for v in values if aliasing.may_alias(change.path, (v,))]:
                del values[variable]

    def _visit(self, nodes: list[resolved.Node], values: Values) -> None:
        for node in nodes:
            node = resolved.unwrapped(node)
            if isinstance(node, resolved.Construct):
                self._construct(node, values)
                continue
            assigned = self._assigned(node, values)
            others = {**values}
            self.forget(others, node)
            self._note(node, values if assigned else others)
            values.clear()
            values |= others | assigned

    def _assigned(self, statement: resolved.Statement, values: Values) -> Values:
        match statement:
            case resolved.Assignment(target=typed.VariableRef(rank=0) as target, defined=None):
                value = None if self._has_jumps else self.value(statement.value, values)
                if value and target.category == "integer":
                    return {target.variable: value}
        return {}

    def _construct(self, construct: resolved.Construct, values: Values) -> None:
        before = {**values}
        self.forget(values, construct)
        is_repeated = construct.kind in (Kind.DO, Kind.FORALL)
        for part in construct.parts:
            header = part.header
            start = values if is_repeated or any(self._changes_in([header])) else before
            self._note(header, start)
            inside = {**start}
            if part.scope is not header.scope or construct.kind is Kind.BLOCK:
                self._inner_scopes.add(part.scope)
                if isinstance(header, resolved.Concurrent):
                    self._inner_scopes.add(header.inner)
            outer_counters = {**self._counters}
            for variable, limits in counters_of(header):
                if span := self.span_of_limits(limits, before):
                    self._counters[header, variable] = span
                    inside[variable] = symbol((header, variable))
            for name in part.scope.variables() if construct.kind is Kind.ASSOCIATE else ():
                if selector := paths.selector_of(name):
                    self._selectors[name] = self._steps(selector, start)
            self._visit(part.body, inside)
            self._counters = outer_counters
            if any(self._changes_in([header])):
                before = values

    def _note(self, statement: resolved.Statement, values: Values) -> None:
        sequences = races.sequence_starts(statement)
        for access in self._accesses.of(statement).accesses:
            if access.mode is Mode.NAME:
                continue
            steps: list[Step] = [access.path[0]] if isinstance(access.path[0], Variable) else []
            path = access.path
            if not access.is_hidden:
                steps = self._steps(access.place, values)
                if isinstance(access.place, typed.Indexed) and access.place in sequences:
                    steps, path = steps[:1], (*paths.path_of(access.place)[:-1], paths.ANY_ELEMENT)
            self.all.append(Footprint(access, path, steps))

    def _steps(self, place: typed.Designator, values: Values) -> list[Step]:
        root, *selections = place.parts()
        steps = [*self._selectors.get(root.root.variable, [root.root.variable])]
        for part in selections:
            if isinstance(part, typed.ComponentRef):
                steps.append(part.component)
            elif isinstance(part, typed.ComplexPart):
                steps.append(part.name)
            else:
                given = part.children()[1:]
                spans = [self._span(each, values) for each in given]
                is_section = isinstance(part, typed.Substring) or any(each.rank for each in given)
                steps.append(Subscripts(spans, is_section))
        return steps

    def span_of_limits(self, limits: resolved.Limits, values: Values) -> Span | None:
        first, last = (self.value(each, values) for each in (limits.start, limits.stop))
        step = limits.step.value if limits.step else 1
        if not (first and last and isinstance(step, int)):
            return None
        return Span(first, last) if step > 0 else Span(last, first)

    def _span(self, subscript: typed.Expr, values: Values) -> Span | None:
        """Over all iterations of the inner loops."""
        span = None
        if not isinstance(subscript, typed.Triplet):
            span = Span(value, value) if (value := self.value(subscript, values)) else None
        elif subscript.lower and subscript.upper:
            limits = resolved.Limits(subscript.lower, subscript.upper, subscript.stride)
            span = self.span_of_limits(limits, values)
        for counter, reach in reversed(self._counters.items()):
            span = span and widened(span, counter, reach)
        return span

    def value(self, expr: typed.Expr, values: Values) -> Polynomial | None:
        if expr.category != "integer" or expr.rank:
            return None
        match expr:
            case typed.Expr(value=int(value)):
                return number(value)
            case typed.VariableRef() if expr.variable is self._index:
                return symbol(self._index)
            case typed.VariableRef() if expr.variable in values:
                return values[expr.variable]
            case typed.Operation(operator="()" | "+" | "-", operands=[only]):
                found = self.value(only, values)
                return -found if found and expr.operator == "-" else found
            case typed.Operation(operator="+" | "-" | "*", operands=[left, right]):
                x, y = self.value(left, values), self.value(right, values)
                if not (x and y) or len(x.terms) * len(y.terms) > _MOST_TERMS:
                    return None
                return x * y if expr.operator == "*" else x + y if expr.operator == "+" else x - y
        return symbol(("value of", key_of(expr))) if self._is_steady(expr) else None

    def _is_steady(self, expr: typed.Expr) -> bool:
        if typed.makes_calls(expr):
            return False
        for read in self._accesses.of_expression(expr).accesses:
            named = {paths.root_of(read.path), read.place.root.variable}
            if self._index in named or any(each.scope in self._inner_scopes for each in named):
                return False
            if read.mode is Mode.READ and self._may_change(read.path):
                return False
        return True

    def _may_change(self, path: paths.Path) -> bool:
        if path not in self._verdicts:
            self._verdicts[path] = any(may_alias(path, each) for each in self._changed)
        return self._verdicts[path]


def is_pointer(step: Step | paths.Step) -> bool:
    return isinstance(step, Variable) and step.has(Attribute.POINTER)


def counters_of(header: resolved.Statement) -> list[tuple[Variable, resolved.Limits]]:
    """From the outside in. The first index of DO CONCURRENT varies fastest."""
    if isinstance(header, resolved.CountedDo) and isinstance(header.variable, typed.VariableRef):
        return [(header.variable.variable, header.limits)]
    return header.indices[::-1] if isinstance(header, resolved.Concurrent) else []


def widened(span: Span, counter: Hashable, reach: Span) -> Span | None:
    """Over all the values that `counter` takes."""
    ends = []
    for end, (near, far) in zip(span, (reach, reach[::-1]), strict=True):
        slope, rest = end.linear_in(counter) or (None, end)
        if slope is None or slope.constant is None:
            return None
        ends.append(rest + slope * (near if slope.is_positive else far))
    return Span(*ends)
