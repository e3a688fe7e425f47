"""SUM, MAXLOC and their kin over a whole array, as regions that reduce into a temporary."""

from dataclasses import replace

from cufc.analysis import array_syntax
from cufc.analysis.array_syntax import name_of
from cufc.ir.types import INDEX, INTEGER, Scalar
from cufc.scheduling import host_values
from cufc.scheduling.arrays import elements
from cufc.scheduling.building import Builder, rewritten
from cufc.scheduling.plan import Plan
from cufc.semantics import resolved, typed
from cufc.semantics.directives.nodes import StandIn
from cufc.semantics.reals import HUGE_LITERALS
from cufc.semantics.symbols import Scope, Type

_DOUBLE = Scalar("real", 8)
# How each combines its elements, and what it starts from.
_FOLDS = {
    "sum": ("+", "0"), "product": ("*", "1"), "any": (".or.", ".false."),
    "all": (".and.", ".true."), "parity": (".neqv.", ".false."), "iall": ("iand", "-1"),
    "iany": ("ior", "0"), "iparity": ("ieor", "0"),
}  # fmt: skip
_BITS = {
    "maxval": {4: -0x800000, 8: -0x10000000000000},  # -Inf
    "minval": {4: 0x7F800000, 8: 0x7FF0000000000000},
    "nan": {4: 0x7FC00000, 8: 0x7FF8000000000000},
}
_NOWHERE = 2**63 - 1


def _is_wanted(expr: typed.Expr) -> bool:
    if expr.value is not None or not array_syntax.is_total(expr):
        return False
    assert isinstance(expr, typed.IntrinsicCall)
    back, leader = expr.arguments.get("back"), elements.leader_of(*expr.children())
    if not (array_syntax.is_computable(expr) and leader) or (back and back.value is None):
        return False
    if elements.may_lack_operand(expr):
        return False
    return elements.is_large(leader) and all(map(elements.has_elements, expr.children()))


def is_in(expr: typed.Expr) -> bool:
    pending = [expr]
    for node in pending:
        if _is_wanted(node):
            return True
        pending += [] if isinstance(node, typed.ImpliedDo) else node.children()
    return False


def without_totals(
    plan: Plan, scope: Scope, expr: typed.Expr, steps: list[resolved.Node], calls_too: bool = False
) -> typed.Expr:
    """With temporaries, which `steps` compute, in their place. So too for functions, if asked."""

    def substitute(node: typed.Expr) -> typed.Expr | None:
        if isinstance(node, typed.ImpliedDo):
            return node
        is_call = isinstance(node, typed.Call) and not node.rank and array_syntax.is_number(node)
        if not (_is_wanted(node) or (calls_too and is_call)):
            return None

        def operand(each: typed.Expr) -> typed.Expr | None:
            return None if each is node else without_totals(plan, scope, each, steps, not is_call)

        call, build = rewritten(node, operand), Builder(scope, node.location)
        if isinstance(call, typed.IntrinsicCall):
            results = _Total(plan, build, call, steps).results()
        else:
            results = [build.named(plan.temporary("result", node.type))]
            steps.append(host_values.on_one_thread(plan, build, results[0], call))
        if node.rank:
            return typed.ArrayConstructor(node.syntax, node.type, 1, [*results])
        (result,) = results
        return StandIn(result.syntax, result.type, 0, result.memory, result.variable, node.syntax)

    return rewritten(expr, substitute)


class _Total:
    def __init__(
        self, plan: Plan, build: Builder, call: typed.IntrinsicCall, steps: list[resolved.Node]
    ) -> None:
        self._plan, self._host, self._call, self._steps = plan, build, call, steps
        self._name = name_of(call)
        leader = elements.leader_of(*call.children())
        assert leader
        self._space = elements.Space(plan, build.scope, build.location).span(leader, steps)
        self._build = self._space.build
        first = call.signature.parameters[0].name
        given = {key: self._space.element(each) for key, each in call.arguments.items()}
        self._element = given.pop(first)
        self._masks = [given["mask"]] if "mask" in given else []
        self._given = given
        self._kind = getattr(self._element.type, "kind", 4)
        plan.note(build.location, f"{self._name.upper()} runs in parallel")

    def results(self) -> list[typed.VariableRef]:
        build, element = self._build, self._element
        match self._name:
            case "maxloc" | "minloc" | "findloc":
                return self._location()
            case "maxval" | "minval":
                return [self._extreme(self._name)]
            case "norm2":
                return [self._norm()]
            case "count":
                self._masks = [element]
                return [self._fold("sum", build.constant(INTEGER, "1", 1))]
            case "dot_product":
                name, times = ("any", ".and.") if element.category == "logical" else ("sum", "*")
                element = (
                    build.intrinsic("conjg", element) if element.category == "complex" else element
                )
                other = self._given["vector_b"]
                return [self._fold(name, build.operation(self._call.type, times, element, other))]
        return [self._fold(self._name, element)]

    def _variable(self, type: Type | None, start: str) -> typed.VariableRef:
        variable = self._host.named(self._plan.temporary(self._name, type))
        self._steps.append(self._set(variable, start))
        return variable

    def _set(self, variable: typed.Expr, text: str) -> resolved.Node:
        return self._host.assignment(variable, self._host.constant(variable.type, text))

    def _region(self, *body: resolved.Node) -> resolved.Offload:
        return self._space.region(self._build.guarded(self._masks, *body))

    def _update(self, total: typed.Expr, how: str, term: typed.Expr) -> resolved.Node:
        build = self._build
        if how.isalpha():
            return build.assignment(total, build.intrinsic(how, total, term))
        return build.assignment(total, build.operation(total.type, how, total, term))

    def _fold(self, name: str, term: typed.Expr) -> typed.VariableRef:
        how, start = _FOLDS[name]
        total = self._variable(self._call.type, start)
        self._steps.append(self._region(self._update(total, how, term)))
        return total

    def _real(self, name: str) -> str:
        return f"cufc_cast({_BITS[name][self._kind]}_{self._kind}, 0.0_{self._kind})"

    def _extreme(self, name: str) -> typed.VariableRef:
        """That of no reals is finite, and that of NaNs alone is NaN."""
        build, element, is_max = self._build, self._element, name == "maxval"
        if element.category == "integer":
            huge = f"{2 ** (8 * self._kind - 1) - 1}_{self._kind}"
            best = self._variable(element.type, f"-{huge} - 1_{self._kind}" if is_max else huge)
            self._steps.append(self._region(self._update(best, name[:3], element)))
            return best
        best, seen = self._variable(element.type, self._real(name)), self._variable(INTEGER, "0")
        is_better = build.test(">" if is_max else "<", element, best)
        none, nans, numbers = (build.constant(INTEGER, str(each), each) for each in range(3))
        grade = build.intrinsic("merge", numbers, nans, build.test("==", element, element))
        choice = build.guarded([is_better], build.assignment(best, element))
        self._steps.append(self._region(*choice, self._update(seen, "max", grade)))
        limit = ("-" if is_max else "") + HUGE_LITERALS[self._kind]
        for case, text in (none, limit), (nans, self._real("nan")):
            self._steps += self._host.guarded([build.test("==", seen, case)], self._set(best, text))
        return best

    def _norm(self) -> typed.VariableRef:
        """Squares that overflow or vanish in kind 8 are summed again, with a scale."""
        build, host = self._build, self._host
        squares, scale = self._variable(_DOUBLE, "0"), self._variable(_DOUBLE, "1")
        scaled = build.operation(_DOUBLE, "*", self._element, scale)
        square = build.operation(_DOUBLE, "*", scaled, scaled)
        first_try = self._region(self._update(squares, "+", square))
        self._steps.append(replace(first_try, may_overflow=self._kind == 8))
        if self._kind == 8:
            is_tiny = host.test("<", squares, host.constant(_DOUBLE, "1e-280_8"))
            is_huge = host.test(">", squares, host.constant(_DOUBLE, HUGE_LITERALS[8]))
            scales = [self._set(scale, f"2.0_8**({power})") for power in (600, -600)]
            self._steps += host.guarded(
                [host.test(".or.", is_tiny, is_huge)],
                host.choice((is_tiny, scales[:1]), (None, scales[1:])),
                self._set(squares, "0"),
                self._region(self._update(squares, "+", square)),
            )
        result = host.named(self._plan.temporary(self._name, self._call.type))
        root = host.operation(_DOUBLE, "/", host.intrinsic("sqrt", squares), scale)
        self._steps.append(host.assignment(result, root))
        return result

    def _location(self) -> list[typed.VariableRef]:
        """One subscript after the other, from the last. Among NaNs alone, each is as good."""
        build, host, element = self._build, self._host, self._element
        sought = self._given.get("value") or self._extreme(f"{self._name[:3]}val")
        matches = build.test(".eqv." if element.category == "logical" else "==", element, sought)
        if self._name != "findloc" and element.category == "real":
            matches = build.test(".or.", matches, build.test("/=", sought, sought))
        self._masks.append(matches)
        is_back = "back" in self._given and self._given["back"].value is True
        results: list[typed.VariableRef] = []
        for position in reversed(self._space.positions()):
            found = self._variable(INDEX, "0" if is_back else f"{_NOWHERE}_8")
            self._steps.append(
                self._region(self._update(found, "max" if is_back else "min", position))
            )
            self._masks.append(build.test("==", position, found))
            results.insert(0, self._variable(self._call.type, "0"))
            is_found = host.test("/=", found, host.number(_NOWHERE))
            self._steps += host.guarded([is_found], host.assignment(results[0], found))
        return results
