"""A kernel loop as one part of a kernel that does the work of several."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.transforms.inlining import end_returns_at, rename_in_sharing


class Refusal(Exception):
    """Why some loops stay apart, as a clause about the last of them."""


def named(kernel: ir.Kernel, seen_from: ir.Kernel) -> str:
    at = kernel.function.location
    is_near = at.file == seen_from.function.location.file
    noun = kernel.origin.name.rpartition(" in ")[0]
    return f"{noun} at line {at.line}" if is_near else f"{noun} at {at.file}:{at.line}"


class Member:
    def __init__(self, kernel: ir.Kernel, number: int) -> None:
        assert kernel.loop
        self.kernel, self.loop, self.number = kernel, kernel.loop, number
        functions = trees.reachable(kernel.function)
        self.hidden = [*dict.fromkeys(used for f in functions for used in f.module_variables)]
        self.arguments = [*kernel.arguments, *(used.argument for used in self.hidden)]
        # Callees know the hidden parameters by name, so those keep it.
        own = [each for argument in kernel.arguments for each in argument.parameters]
        own += [*kernel.function.locals, *self.loop.private, *self.loop.counters]
        self.values: dict[ir.Variable, ir.Expr] = {
            each: replace(each, name=self.name_for(each.name)) for each in own
        }

    @property
    def unit(self) -> str:
        """The procedure that it is from."""
        return self.kernel.origin.name.rpartition(" in ")[2]

    def name_for(self, name: str) -> str:
        """No other member has it, and no name of the source has capitals."""
        return f"{name}_In{self.number + 1}"

    @cached_property
    def renamed(self) -> trees.Change:
        """Gives an expression in the joined kernel's terms. `values` must be final."""
        return trees.substituting(self.values)

    def variable(self, own: ir.Variable) -> ir.Variable:
        found = self.values.get(own, own)
        assert isinstance(found, ir.Variable)
        return found

    @property
    def reductions(self) -> list[ir.Reduction]:
        return [
            replace(each, partial=self.variable(each.partial), result=self.variable(each.result))
            for each in self.loop.reductions
        ]

    def prologue(self) -> Body:
        """What each thread runs before its iterations."""
        return self.finished(
            self.copied([s for s in self.kernel.function.body if s is not self.loop])
        )

    def iteration(self) -> Body:
        return self.finished(self.copied(self.loop.body))

    def copied(self, body: Body) -> Body:
        """With the same expressions, until it is `finished`."""
        return trees.copied(body, self._target_for)

    def finished(self, body: Body) -> Body:
        trees.rewrite(body, self.renamed)
        rename_in_sharing(body, self.values)
        block = ir.Block(self._target_for(self.loop.target), body)
        end_returns_at(block, None)
        jumps = [s for s in trees.statements(body) if isinstance(s, ir.Jump)]
        ends = [jump for jump in jumps if jump.target is block.target]
        for jump in ends:
            jump.kind = "exit"
        return [block] if ends else body

    @cached_property
    def _target_for(self) -> Callable[[ir.Target], ir.Target]:
        return cache(lambda target: ir.Target(self.name_for(target.name)))


class Source(NamedTuple):
    """A parameter of one of the launches that are joined."""

    member: int
    parameter: ir.Variable
