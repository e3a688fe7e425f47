"""Brings called procedures into the kernel, and gives each collective a statement of its own.

A procedure that waits must be inlined, whatever its size, so that the kernel can be split in it.
"""

from dataclasses import replace
from functools import cache

from cufc.backends.cpu.passes import collectives
from cufc.backends.cpu.passes.code import Code, NeedsFibers
from cufc.ir import device as ir
from cufc.ir import effects, intrinsics, trees
from cufc.ir.trees import Body
from cufc.ir.types import Scalar
from cufc.transforms.inlining import Inliner

_MOST_ADDED_TO_SPLIT = 100_000  # in statements and nodes of expressions


def inline_calls(code: Code) -> None:
    code.body = _SplittingInliner(code).body(code.body)


class _SplittingInliner(Inliner):
    def __init__(self, code: Code) -> None:
        super().__init__(code, code.given, code.location)
        self._code = code
        self._added_to_split = 0
        self._waits = cache(collectives.are_reached_from)
        self._only_read = cache(_only_read)

    def replaced(self, e: ir.Expr, before: Body, is_certain: bool) -> ir.Expr:
        waits = collectives.is_collective(e) or (isinstance(e, ir.Call) and self._waits(e.function))
        if waits and not is_certain:
            raise NeedsFibers(self.location, "threads wait in an operand that some may skip")
        if isinstance(e, ir.Intrinsic):
            if e.name in intrinsics.PLAIN_LOADS and e.type:
                return trees.with_operands(ir.Dereference(e.arguments[0], e.type), lambda a: a)
            return collectives.separated(self._code, e, before) if waits else e
        if isinstance(e, ir.Call) and waits:
            self._require_inlining(e.function)
            return self.inlined(e, before)
        e = super().replaced(e, before, is_certain)
        if not isinstance(e, ir.Call):
            return e
        pairs = zip(e.function.parameters, e.arguments, strict=True)
        return replace(
            e, arguments=tuple(self._passed(e.function, *pair, before) for pair in pairs)
        )

    def _require_inlining(self, function: ir.Function) -> None:
        if obstacle := self.obstacle(function):
            raise NeedsFibers(self.location, f"threads wait in a procedure that {obstacle}")
        self._added_to_split += len([*trees.statements(function.body)]) + trees.size(function.body)
        if self._added_to_split > _MOST_ADDED_TO_SPLIT:
            raise NeedsFibers(self.location, "threads wait in too many nested calls")

    def _passed(
        self, function: ir.Function, parameter: ir.Variable, argument: ir.Expr, before: Body
    ) -> ir.Expr:
        """A scalar that is only read goes as a copy, so the passes know that it stays as it is."""
        if not (isinstance(argument, ir.Address) and isinstance(argument.place, ir.Variable)):
            return argument
        variable = argument.place
        is_own = isinstance(variable.type, Scalar) and not effects.is_memory(variable)
        if not (is_own and parameter in self._only_read(function)):
            return argument
        copy = self._code.twin(variable)
        before.append(ir.Assign(copy, variable))
        return ir.Address(copy, argument.type)


def _only_read(function: ir.Function) -> set[ir.Variable]:
    """The parameters whose only use is to load from."""
    return effects.only_loaded(function.body, set(function.parameters))
