"""Values that the host needs and the device computes: reductions, locations and arrays."""

from dataclasses import replace

from cufc.analysis import array_syntax
from cufc.analysis.array_syntax import name_of
from cufc.ir.types import INDEX, INTEGER, Scalar
from cufc.lowering.host.arrays import kernels, operators
from cufc.lowering.host.arrays.kernels import ArrayKernel, data_of
from cufc.lowering.host.arrays.operands import Operands, Reader, Shaped, in_order
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.host_queries import may_call
from cufc.semantics.reals import HUGE_LITERALS
from cufc.semantics.resolved import Operator
from cufc.semantics.symbols import Type

_DOUBLE = Scalar("real", 8)
_NOWHERE = "9223372036854775807_8"
_TOTALS = {
    "sum": Operator.ADD, "product": Operator.MULTIPLY, "iall": Operator.IAND, "iany": Operator.IOR,
    "iparity": Operator.IEOR, "any": Operator.ANY, "all": Operator.ALL, "parity": Operator.IEOR,
}  # fmt: skip
_NAN = {4: 0x7FC00000, 8: 0x7FF8000000000000}


def compute(reader: Reader, expr: typed.Expr) -> bool:
    """Puts a temporary of the host's in its place. False if the host is to compute it."""
    rewrite, is_total = reader.rewrite, array_syntax.is_total(expr)
    if not (is_total or expr.rank > 0) or expr in rewrite.left_to_host:
        return False
    if not kernels.can_launch(rewrite):
        return False
    work = array_syntax.device_work(expr)
    if not array_syntax.gains_from_device(work):
        chain = array_syntax.chain_of(expr)
        rewrite.left_to_host.update(each for each in chain if not array_syntax.is_total(each))
        return False
    operands = Operands(reader)
    if is_total:
        assert isinstance(expr, typed.IntrinsicCall)
        text = _Reduction(operands, expr).result()
    else:
        copy = rewrite.temporary(expr.type, expr.rank)
        stored = operands.stored(operands.bind(expr))
        kernels.transfer(rewrite, copy, data_of(stored.expr), reallocates=True)
        text = copy.text
    rewrite.stand_in(expr, text)
    return True


def watch_sum(rewrite: Rewrite, array: typed.Expr, stream: str) -> None:
    """The runtime's kernel has no traps, and its order decides the bits. So another goes first."""
    if may_call(array) or not kernels.can_launch(rewrite):
        return
    data = replace(rewrite.data(array), bounds_of="")
    source, total = (
        kernels.operand(rewrite, data, array.type, "summed"),
        kernels.scalar(rewrite, array.type, "0"),
    )
    kernels.variable_of(source).is_users = True
    axes = range(1, array.rank + 1)
    kernel = ArrayKernel(rewrite, [f"cufc_size({data.text}, {axis}, 8)" for axis in axes])
    kernel.reduces(total, Operator.ADD)
    value = operators.applied(kernel, Operator.ADD, total, kernel.element(source))
    kernel.add(kernel.assignment(total, value))
    kernel.launch(stream=stream)


class _Reduction:
    def __init__(self, operands: Operands, call: typed.IntrinsicCall) -> None:
        self._rewrite, self._call, self._name = operands.rewrite, call, name_of(call)
        self._operands = operands
        bound: dict[str, Shaped] = {}
        for key, _ in in_order(call):
            if key not in ("back", "dim", "kind"):
                bound[key] = operands.argument(call, key, bound)
        extents = operands.conform(call, *(each.extents for each in bound.values()))
        self._extents = kernels.pinned(self._rewrite, extents)
        self._array = bound.pop(call.signature.parameters[0].name).expr
        self._others = bound

    def result(self) -> str:
        match self._name:
            case "maxloc" | "minloc" | "findloc":
                return self._location()
            case "maxval" | "minval":
                total = self._extreme()
                if self._array.category == "real":
                    self._mend_infinite_extreme(total)
            case "norm2":
                total = self._norm()
            case "count":
                total, (kernel, element, _) = self._variable("0"), self._kernel()
                self._accumulate(kernel, total, "sum", kernel.number(1), [element])
                kernel.launch()
            case _:
                total = self._total()
        return data_of(total).text

    def _variable(self, start: str, type: Type | None = None) -> typed.Expr:
        return kernels.scalar(self._rewrite, type or self._call.type, start, self._name)

    def _kernel(self) -> tuple[ArrayKernel, typed.Expr, list[typed.Expr]]:
        """With its element, and what must hold for that to count."""
        kernel, mask = ArrayKernel(self._rewrite, self._extents), self._others.get("mask")
        return kernel, kernel.element(self._array), [kernel.element(mask.expr)] if mask else []

    def _accumulate(
        self,
        kernel: ArrayKernel,
        total: typed.Expr,
        name: str,
        term: typed.Expr,
        conditions: list[typed.Expr],
    ) -> None:
        operator = _TOTALS[name]
        value = operators.applied(kernel, operator, total, term)
        kernel.reduces(total, operator)
        kernel.add(kernel.assignment(total, value), conditions)

    def _choose(
        self,
        kernel: ArrayKernel,
        best: typed.Expr,
        operator: Operator,
        candidate: typed.Expr,
        conditions: list[typed.Expr],
    ) -> None:
        """A NaN passes no comparison, and so is never chosen."""
        is_better = kernel.test(">" if operator is Operator.MAX else "<", candidate, best)
        kernel.reduces(best, operator)
        kernel.add(kernel.assignment(best, candidate), [*conditions, is_better])

    def _total(self) -> typed.Expr:
        name, (kernel, term, masks) = self._name, self._kernel()
        if name == "dot_product":
            name, times = ("any", ".and.") if term.category == "logical" else ("sum", "*")
            term = kernel.intrinsic("conjg", term) if term.category == "complex" else term
            other = kernel.element(self._others["vector_b"].expr)
            term = kernel.operation(self._call.type, times, term, other)
        total = self._variable(operators.identity(_TOTALS[name], self._call.type))
        self._accumulate(kernel, total, name, term, masks)
        self._operands.finish()
        kernel.launch()
        return total

    @property
    def _kind(self) -> int:
        assert isinstance(self._array.type, Scalar)
        return self._array.type.kind

    def _extreme(self) -> typed.Expr:
        """Of real numbers it is infinite if there are none."""
        operator = Operator.MAX if self._name.startswith("max") else Operator.MIN
        start = operators.identity(operator, self._array.type)
        best, (kernel, element, masks) = self._variable(start, self._array.type), self._kernel()
        self._choose(kernel, best, operator, element, masks)
        kernel.launch()
        return best

    def _mend_infinite_extreme(self, best: typed.Expr) -> None:
        """That of no elements is finite, and that of NaNs alone is NaN."""
        rewrite, text = self._rewrite, data_of(best).text
        sign, beyond = ("-", "<") if self._name == "maxval" else ("", ">")
        limit = sign + HUGE_LITERALS[self._kind]
        with rewrite.when(f"{text} {beyond} {limit}"):
            seen, (kernel, element, masks) = self._variable("0", INTEGER), self._kernel()
            is_number = kernel.test("==", element, element)
            grade = kernel.intrinsic("merge", kernel.number(2), kernel.number(1), is_number)
            self._choose(kernel, seen, Operator.MAX, grade, masks)
            kernel.launch()
            for number, value in enumerate((limit, operators.real(_NAN, self._kind))):
                with rewrite.when(f"{data_of(seen).text} == {number}"):
                    rewrite.assign(text, value)

    def _norm(self) -> typed.Expr:
        """Squares that overflow or vanish in kind 8 are summed again, with a scale."""
        rewrite, (kernel, element, _) = self._rewrite, self._kernel()
        if self._kind == 8:
            kernel.allow_overflow()
        squares, scale = self._variable("0", _DOUBLE), self._variable("1", _DOUBLE)
        scaled = kernel.operation(_DOUBLE, "*", element, scale)
        square = kernel.operation(_DOUBLE, "**", scaled, kernel.number(2))
        self._accumulate(kernel, squares, "sum", square, [])
        kernel.launch()
        total, factor = data_of(squares).text, data_of(scale).text
        if self._kind == 8:
            with rewrite.when(f"{total} < 1e-280_8 .or. {total} > {HUGE_LITERALS[8]}"):
                rewrite.assign(factor, "2.0_8**600")
                with rewrite.when(f"{total} > 1"):
                    rewrite.assign(factor, "2.0_8**(-600)")
                rewrite.assign(total, "0")
                kernel.launch()
        return self._variable(f"cufc_real(cufc_sqrt({total})/{factor}, {self._kind})")

    def _location(self) -> str:
        """The least position that matches. Going backwards, positions count as negative."""
        rewrite, is_find = self._rewrite, self._name == "findloc"
        sought = self._others["value"].expr if is_find else self._extreme()
        direction = self._variable("1", INDEX)
        if back := self._call.arguments.get("back"):
            with rewrite.when(self._operands.on_host(back)):
                rewrite.assign(data_of(direction).text, "-1")
        kernel, element, masks = self._kernel()
        position = kernel.operation(INDEX, "*", self._position(kernel), direction)
        matches = kernel.test(".eqv." if element.category == "logical" else "==", element, sought)
        found, first = self._variable(_NOWHERE, INDEX), self._variable(_NOWHERE, INDEX)
        self._choose(kernel, found, Operator.MIN, position, [*masks, matches])
        if not is_find and element.category == "real":  # among NaNs alone, each is as good
            self._choose(kernel, first, Operator.MIN, position, masks)
        kernel.launch()
        text = data_of(found).text
        with rewrite.when(f"{text} == {_NOWHERE}"):
            rewrite.assign(text, data_of(first).text)
        return self._subscripts(text, data_of(direction).text)

    def _position(self, kernel: ArrayKernel) -> typed.Expr:
        """In array element order, from 0."""
        position = kernel.number(0)
        for index, extent in zip(kernel.indices[::-1], self._extents[::-1], strict=True):
            before = kernel.operation(INDEX, "*", position, self._variable(extent, INDEX))
            own = kernel.operation(INDEX, "-", index, kernel.number(1))
            position = kernel.operation(INDEX, "+", before, own)
        return position

    def _subscripts(self, position: str, direction: str) -> str:
        rewrite, call = self._rewrite, self._call
        result, kind = rewrite.temporary(call.type, call.rank).text, getattr(call.type, "kind", 4)
        zeros = ", ".join([f"0_{kind}"] * len(self._extents))
        rewrite.assign(result, f"[{zeros}]" if call.rank else zeros)
        with rewrite.when(f"{position} /= {_NOWHERE}"):
            rewrite.assign(position, f"{position}*{direction}")
            for axis, extent in enumerate(self._extents, 1):
                subscript = f"cufc_int({position} - {position}/{extent}*{extent} + 1, {kind})"
                rewrite.assign(f"{result}({axis})" if call.rank else result, subscript)
                rewrite.assign(position, f"{position}/{extent}")
        return result
