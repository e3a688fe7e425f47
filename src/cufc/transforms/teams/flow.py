"""How values move through the variables of structured code."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import Scalar
from cufc.transforms.teams.memory import Memory, Object

Objects = frozenset[Object]


class Liveness:
    """The objects whose values may yet be read."""

    def __init__(self, memory: Memory, body: Body, at_end: Iterable[Object] = ()) -> None:
        """A jump out of `body` goes to its end."""
        self._memory, self._at_end = memory, frozenset(at_end)
        self._after: dict[int, Objects] = {}
        self._at: dict[tuple[str, ir.Target], Objects] = defaultdict(frozenset)
        self._inner = trees.targets_in(body)
        known = None
        while known != (known := dict(self._at)):
            self.at_start = self._before(body, self._at_end)

    def after(self, s: ir.Statement) -> Objects:
        return self._after[id(s)]

    def _before(self, body: Body, live: Objects) -> Objects:
        for s in reversed(body):
            self._after[id(s)] = live
            live = self._through(s, live)
            live |= {each.object for each in self._memory.of(s) if not each.writes}
        return live

    def _through(self, s: ir.Statement, live: Objects) -> Objects:
        match s:
            case ir.Assign(place=ir.Variable() as variable):
                return live - {variable}
            case ir.Jump():
                return self._at[s.kind, s.target] if s.target in self._inner else self._at_end
            case ir.Label():
                self._at["goto", s.target] |= live
            case ir.If():
                return self._before(s.then, live) | self._before(s.otherwise, live)
            case ir.For() | ir.Block():
                self._at["exit", s.target] |= live
                if not trees.is_loop(s):
                    return self._before(s.body, live)
                self._at["cycle", s.target] |= live if isinstance(s, ir.For) else set()
                inside = self._before(s.body, self._at["cycle", s.target])
                if isinstance(s, ir.For):
                    inside -= {s.variable, *(s.sharing.private if s.sharing else ())}
                self._at["cycle", s.target] |= inside
                return self._at["cycle", s.target] - {getattr(s, "variable", None)}
        return live


def jumps_out_of(body: Body) -> list[ir.Jump]:
    inner = trees.targets_in(body)
    return [s for s in trees.statements(body) if isinstance(s, ir.Jump) and s.target not in inner]


def dependents(
    memory: Memory, body: Body, sources: set[Object], by_tests: bool, into_memory: bool = False
) -> set[Object]:
    """With the objects that get values from them, or `by_tests` under their control.

    Those are only the code's own, unless it follows them `into_memory`.
    """
    found = set(sources)

    def visit(statements: Body, is_controlled: bool) -> None:
        for s in statements:
            accesses = memory.of(s)
            read = {each.object for each in accesses if not each.writes}
            if isinstance(s, ir.For) and not by_tests:
                read = memory.read_by(s.start, s.step)
            depends = is_controlled or not read.isdisjoint(found)
            if depends:
                written = (each.object for each in accesses if each.writes)
                found.update(written if into_memory else filter(memory.is_own, written))
            for inner in trees.bodies(s):
                visit(inner, by_tests and depends)
            # What follows a jump runs only where that is not taken.
            is_controlled |= by_tests and depends and bool(jumps_out_of([s]))

    size = None
    while size != (size := len(found)):
        visit(body, False)
    return found


def sole_values(memory: Memory, body: Body) -> dict[ir.Variable, ir.Expr]:
    """Of the variables that just one assignment sets."""
    writes = Counter(each.object for each in memory.within(body) if each.writes)
    assignments = (s for s in trees.statements(body) if isinstance(s, ir.Assign))
    return {
        s.place: s.value
        for s in assignments
        if isinstance(s.place, ir.Variable) and writes[s.place] == 1
    }


class LaunchValues:
    """Finds the integers that follow from a kernel's parameters, so that its launcher has them."""

    def __init__(
        self,
        memory: Memory,
        body: Body,
        parameters: Iterable[ir.Variable],
        addresses: Collection[ir.Variable] = (),
    ) -> None:
        """`addresses` are those of copies whose originals the launcher can read."""
        self._values, self._addresses = sole_values(memory, body), addresses
        self._known: dict[ir.Variable, ir.Expr | None] = {each: each for each in parameters}

    def of(self, e: ir.Expr) -> ir.Expr | None:
        if not (isinstance(e.type, Scalar) and e.type.category in ("integer", "logical")):
            return None
        match e:
            case ir.Literal():
                return e
            case ir.Variable():
                if e not in self._known:
                    self._known[e] = None  # while it is being found
                    self._known[e] = self.of(self._values[e]) if e in self._values else None
                return self._known[e]
            case ir.Dereference() | ir.Member():
                whole = effects.container(e)
                is_at_hand = isinstance(whole, ir.Dereference) and whole.address in self._addresses
                is_plain = not any(isinstance(part, ir.Element) for part in trees.parts(e))
                return e if is_at_hand and is_plain else None
            case ir.Operation("/" | "%", (_, divisor)) if not _is_positive(self.of(divisor)):
                return None
            case ir.Operation() | ir.Convert() | ir.Intrinsic("max" | "min"):
                found = [self.of(operand) for operand in trees.operands(e)]
                if None not in found:
                    return trees.with_operands(e, lambda operand: self.of(operand) or operand)
        return None

    def implied_by(self, test: ir.Expr) -> list[ir.Expr]:
        """What the launch can know to hold wherever it does."""
        if known := self.of(test):
            return [known]
        if isinstance(test, ir.Variable):
            test = self._values.get(test, test)
        if isinstance(test, ir.Operation) and test.operator == "&&":
            return [known for known in map(self.of, test.operands) if known]
        return []


def _is_positive(e: ir.Expr | None) -> bool:
    return isinstance(e, ir.Literal) and isinstance(e.value, int) and e.value > 0
