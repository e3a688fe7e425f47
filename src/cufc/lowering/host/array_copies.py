"""The copies of an array that a kernel loop reduces into: one for each of its workers.

They start from the operator's identity. Afterwards their second half is folded into the first
until one is left, and that goes into the array.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.analysis.array_reductions import ReducedArray
from cufc.ir import host, runtime
from cufc.ir.types import INDEX, Memory, Scalar, size_of
from cufc.lowering.device.array_elements import Reshaped
from cufc.lowering.device.array_reductions import Copies, ReducedArrays, Sharing
from cufc.lowering.host.arrays import kernels, operators
from cufc.lowering.host.arrays.kernels import ArrayKernel, data_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.resolved import Operator
from cufc.syntax import tree

_MOST_ELEMENTS_OF_A_SMALL_ARRAY = 4096


class ArrayCopies:
    def __init__(
        self, rewrite: Rewrite, array: ReducedArray, data: host.Data, guards: list[str]
    ) -> None:
        """An array that does not exist, as `guards` say, counts as empty."""
        self.array, self._rewrite, self._data = array, rewrite, data
        self._lowers, self._extents = (kernels.pinned(rewrite, [n] * data.rank) for n in "10")
        with rewrite.when(*guards):
            for axis, (lower, extent) in enumerate(
                zip(self._lowers, self._extents, strict=True), 1
            ):
                rewrite.assign(lower, f"cufc_lbound({data.text}, {axis}, 8)")
                rewrite.assign(extent, f"cufc_size({data.text}, {axis}, 8)")
        self._size = "*".join(self._extents)
        assert isinstance(array.place.type, Scalar)
        self._type = array.place.type
        self.bytes = f"{self._size}*{size_of(self._type)}"
        self._identity = kernels.scalar(
            rewrite, self._type, operators.identity(array.operator, self._type), "identity"
        )

    def are_worthwhile(self, iterations: str) -> str:
        """With an element for each iteration it may be an ordinary loop, which must not wait."""
        return f"{self._size} <= cufc_lesser({_MOST_ELEMENTS_OF_A_SMALL_ARRAY}_8, {iterations} - 1)"

    def start(self, workers: str, stream: str) -> Copies:
        rewrite, count = self._rewrite, f"{self._size}*{workers}"
        memory = replace(rewrite.temporary_variable(self._type, 1), memory=Memory.DEVICE)
        rewrite.emit(
            host.Allocate(rewrite.location, rewrite.data(memory, spelled=True), [("1", count)])
        )
        kernel = self._kernel([count])
        kernel.store(self._part(memory, "1", count), self._identity)
        kernel.launch(stream=stream)
        lowers, extents = (
            [_number(rewrite, n) for n in each] for each in (self._lowers, self._extents)
        )
        return Copies(memory, lowers, extents)

    def finish(self, memory: typed.Designator, workers: str, stream: str) -> None:
        rewrite = self._rewrite
        (half,), level = (
            kernels.pinned(rewrite, [f"{self._size}*{workers}"]),
            rewrite.temporary(INDEX, 0),
        )
        folding = host.Do(rewrite.location, level.text, "1", f"cufc_trailz({workers})")
        with rewrite.when(f"{half} > 0"):
            rewrite.emit(folding)
            with rewrite.inside(folding.body):
                rewrite.assign(half, f"{half}/2")
                first, second = (
                    self._part(memory, "1", half),
                    self._part(memory, f"{half} + 1", f"2*{half}"),
                )
                kernel = self._kernel([half])
                self._combine(kernel, first, kernel.element(second))
                kernel.launch(stream=stream)
            total = self._part(memory, "1", half)
            if self._data.memory.device_reaches:
                self._deliver_on_device(total, stream)
            else:
                self._deliver_on_host(total, stream)

    def _kernel(self, extents: list[str]) -> ArrayKernel:
        note = f"'{self.array.place.syntax.text}' is reduced through copies"
        return ArrayKernel(self._rewrite, extents, note)

    def _part(self, memory: typed.Designator, first: str, last: str) -> typed.VariableRef:
        data = self._rewrite.data(memory)
        part = replace(data, text=f"{data.text}({first}:{last})", holder=None, bounds_of="")
        return kernels.operand(self._rewrite, part, self._type, "copies")

    @property
    def _comparison(self) -> str:
        """Elements that no iteration updated stay untouched, since others may be using them."""
        if self.array.keeps_nan:
            return ">" if self.array.operator is Operator.MAX else "<"
        return ".neqv." if self._type.category == "logical" else "/="

    def _combine(self, kernel: ArrayKernel, array: typed.Expr, new: typed.Expr) -> None:
        place = kernel.place(array)
        other = place if self.array.keeps_nan else self._identity
        value = operators.applied(kernel, self.array.operator, place, new)
        kernel.add(kernel.assignment(place, value), [kernel.test(self._comparison, new, other)])

    def _deliver_on_device(self, total: typed.Expr, stream: str) -> None:
        rewrite, place = self._rewrite, self.array.place
        array = kernels.operand(rewrite, replace(self._data, bounds_of=""), self._type, "array")
        extents = [kernels.scalar(rewrite, INDEX, each) for each in self._extents]
        shaped = Reshaped(place.syntax, self._type, place.rank, total, extents)
        kernel = self._kernel(self._extents)
        self._combine(kernel, array, kernel.element(shaped))
        kernel.launch(stream=stream)

    def _deliver_on_host(self, total: typed.Expr, stream: str) -> None:
        rewrite, array, category = self._rewrite, self._data.text, self._type.category
        if stream:
            rewrite.call(runtime.WAIT_FOR, stream)
        flat, new = (
            rewrite.temporary(self._type, 1),
            rewrite.temporary(self._type, self._data.rank).text,
        )
        kernels.transfer(rewrite, flat, data_of(total), reallocates=True)
        rewrite.assign(new, f"cufc_reshape({flat.text}, [{', '.join(self._extents)}])")
        other = array if self.array.keeps_nan else data_of(self._identity).text
        value = operators.applied_on_host(self.array.operator, category, array, new)
        masked = f"where ({new} {self._comparison} {other}) {array} = {value}"
        rewrite.emit(host.line(rewrite.location, masked))


@contextmanager
def during_launch(
    rewrite: Rewrite,
    copied: list[ArrayCopies],
    iterations: str,
    own_trips: dict[int, str],
    stream: str,
    arrays: ReducedArrays,
) -> Iterator[None]:
    """Tells `arrays` where the copies lie, and how the workers share the iterations."""
    plan = rewrite.unit.new_name("sharing")
    rewrite.block.declarations.append(f"integer(8) :: {plan}(4)")
    rewrite.call(runtime.SHARE_OUT, iterations, " + ".join(each.bytes for each in copied), plan)
    workers = f"{plan}(1)"
    arrays.sharing = Sharing(*(_number(rewrite, f"{plan}({at})") for at in (1, 2, 3, 4)))
    arrays.own_trips = {axis: _number(rewrite, text) for axis, text in own_trips.items()}
    arrays.copies = {each.array: each.start(workers, stream) for each in copied}
    yield
    for each in copied:
        each.finish(arrays.copies[each.array].memory, workers, stream)


def _number(rewrite: Rewrite, text: str) -> typed.Expr:
    return typed.Constant(tree.generated(text, rewrite.location), INDEX, 0)
