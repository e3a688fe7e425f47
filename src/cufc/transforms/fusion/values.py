"""What an iteration's integers and logicals hold, in terms of its parameters and indices."""

from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import LOGICAL, Scalar
from cufc.transforms.fusion import polynomials
from cufc.transforms.fusion.polynomials import ZERO, IndexPolynomial

Ends = tuple[IndexPolynomial, IndexPolynomial]
_LARGEST_VALUE = 120  # in nodes


class Values:
    def __init__(self) -> None:
        self.known: dict[ir.Variable, ir.Expr] = {}
        self.targets: dict[ir.Variable, ir.Expr] = {}  # of addresses that are only loaded through
        self.indices: dict[ir.Variable, Ends] = {}  # all else in a value is a parameter

    def of(self, e: ir.Expr) -> ir.Expr | None:
        """The host can compute it too, and gets the same."""
        if not (isinstance(e.type, Scalar) and e.type.category in ("integer", "logical")):
            return None
        match e:
            case ir.Variable():
                return self.known.get(e)
            case ir.Literal():
                return e
            case ir.Dereference(ir.Variable() as address):
                return self.targets.get(address)
            case ir.Intrinsic("min" | "max" as name, (x, y)):
                test = ir.Operation("<" if name == "min" else ">", (x, y), LOGICAL)
                return self.of(ir.Operation("?:", (test, x, y), e.type))
            case ir.Operation("/" | "%", (_, divisor)) if (trees.integer_in(divisor) or 0) <= 0:
                return None
            case ir.Operation() | ir.Convert():
                known = [*filter(None, map(self.of, trees.operands(e)))]
                if len(known) < len(trees.operands(e)):
                    return None
                if isinstance(e, ir.Convert):
                    return replace(e, value=known[0])
                found = replace(e, operands=tuple(known))
                return found if sum(1 for _ in trees.parts(found)) <= _LARGEST_VALUE else None
        return None

    def set(self, variable: ir.Variable, value: ir.Expr | None) -> None:
        if value is None or effects.is_memory(variable):
            self.known.pop(variable, None)
        else:
            is_same = value.type == variable.type
            self.known[variable] = value if is_same else ir.Convert(value, variable.type)

    def polynomial(self, e: ir.Expr | None) -> IndexPolynomial | None:
        value = e and self.of(e)
        return polynomials.of(value) if value else None

    def steady(self, e: ir.Expr | None) -> IndexPolynomial | None:
        """If it is the same throughout the launch."""
        found = self.polynomial(e)
        return found if found and found.variables.isdisjoint(self.indices) else None

    def varying_in(self, value: IndexPolynomial) -> list[ir.Variable]:
        variables = value.variables
        return [index for index in self.indices if index in variables]

    def ends(self, value: IndexPolynomial | None) -> Ends | None:
        """The least and the greatest that it has in any iteration, if it is linear."""
        if value is None:
            return None
        low = high = ZERO
        for index in self.varying_in(value):
            factor, value = value.split(index)
            if self.varying_in(factor):
                return None
            both = [factor * end for end in self.indices[index]]
            if (sign := factor.constant) is None:
                both = [polynomials.least(both), polynomials.greatest(both)]
            elif sign < 0:
                both.reverse()
            low, high = low + both[0], high + both[1]
        return None if self.varying_in(value) else (value + low, value + high)

    def index_of(self, loop: ir.For) -> ir.Expr | None:
        """A new index, which stands for the loop's variable in any of its trips."""
        first, last = (self.ends(self.polynomial(each)) for each in (loop.start, loop.stop))
        step = self.polynomial(loop.step)
        if not (first and last and step and step.constant):
            return None
        assert loop.variable.type
        index = ir.Variable(f"Index{len(self.indices)}", loop.variable.type)
        self.indices[index] = (first[0], last[1]) if step.constant > 0 else (last[0], first[1])
        return index
