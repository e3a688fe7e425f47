"""Chooses how the CPU runs each kernel: as loops over its threads if it can, or else on fibers."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from cufc.backends import ordering
from cufc.backends.cpu import polling
from cufc.backends.cpu.passes import collectives, pipeline
from cufc.backends.cpu.passes.code import NeedsFibers
from cufc.backends.cpu.passes.pipeline import BlockCode
from cufc.backends.facts import Facts
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import NEEDS_THREAD
from cufc.transforms.effort import is_too_large_to_vectorise

_LARGEST_CHECKED = 1000  # in nodes of expressions


@dataclass
class Strategy:
    tuned: BlockCode | None  # for arrays of unit stride and wide blocks; None on fibers
    general: BlockCode | None = None
    reason: str = ""  # for fibers, or for leaving a kernel untuned
    polls: bool = False  # so a block may wait for one that has not started
    by_warps: BlockCode | None = None  # in place of `tuned`, for rows that are whole warps
    may_carry_values: bool = False  # then `general` keeps the order of the iterations

    def __str__(self) -> str:
        if self.by_warps is None:
            return self._for_any_block()
        warps = "a warp at a time where blockDim%x is a multiple of 32"
        if self.tuned is None:
            return f"loops over threads, {warps}; otherwise {self._for_any_block()}"
        return f"{self._for_any_block()}; {warps}"

    def _for_any_block(self) -> str:
        if self.tuned is None:
            return f"fibers, because {self.reason}"
        if self.reason:
            return f"one plain loop over threads, because {self.reason}"
        return "; ".join(["loops over threads", *self.tuned.code.notes])


class CheckedPlan(NamedTuple):
    waits: bool  # so its threads cannot simply run one after another
    may_split: bool
    polls: bool


def plan_checked(kernel: ir.Kernel, facts: Facts) -> CheckedPlan:
    """For --sanitize, which needs each thread's accesses in order, and each syncwarp's lanes."""
    functions = trees.reachable(kernel.function)
    polls = kernel.cooperative or any(polling.polling_in(f).location for f in functions)
    if kernel.loop or not (facts.waits or polls or _in_step(functions)):
        is_small = trees.size(kernel.function.body) <= _LARGEST_CHECKED
        return CheckedPlan(False, is_small and not polls, polls)
    parts = (e for function in functions for e in trees.all_parts(function.body))
    syncs_warps = any(isinstance(e, ir.Intrinsic) and e.name == "syncwarp" for e in parts)
    try:
        _require_splittable(kernel, functions)
    except NeedsFibers:
        return CheckedPlan(True, False, polls)
    return CheckedPlan(True, not (polls or syncs_warps), polls)


def choose(
    kernel: ir.Kernel, facts: Facts, given: list[ir.Variable], force_fibers: bool
) -> Strategy:
    strategy = _fastest(kernel, facts, given, force_fibers)
    strategy.may_carry_values = ordering.may_carry_values(kernel, facts)
    if strategy.may_carry_values and not strategy.reason:
        strategy.general = _untuned(kernel, given, facts.waits)
    return strategy


def _fastest(
    kernel: ir.Kernel, facts: Facts, given: list[ir.Variable], force_fibers: bool
) -> Strategy:
    functions = trees.reachable(kernel.function)
    places = [found for f in functions if (found := polling.polling_in(f).location)]
    polls = bool(places) or kernel.cooperative
    meets = facts.waits or (polls and not kernel.loop)
    try:
        if force_fibers:
            raise NeedsFibers(kernel.function.location, "-cpu=fibers is given")
        if kernel.is_serial:
            raise NeedsFibers(kernel.function.location, "it is launched with one thread")
        if places:
            raise NeedsFibers(places[0], "a loop may wait for another thread")
        _require_splittable(kernel, functions)
        if not meets and is_too_large_to_vectorise(kernel.function.body):
            raise NeedsFibers(kernel.function.location, "it is very large")
        with suppress(NeedsFibers):
            tuned = pipeline.thread_loops(kernel, given, interchanges=True)
            if not tuned.is_interchanged:
                return Strategy(tuned, tuned)
            return Strategy(tuned, _untuned(kernel, given, meets))
        split = pipeline.thread_loops(kernel, given, interchanges=False)
        return Strategy(split, split)
    except NeedsFibers as obstacle:
        takes_turns = force_fibers or _in_step(functions) is not None
        if meets or (takes_turns and not kernel.loop):
            return Strategy(None, reason=str(obstacle), polls=polls)
        plain = pipeline.one_loop(kernel, given)
        return Strategy(plain, plain, str(obstacle), polls)


def add_form_by_warps(strategy: Strategy, kernel: ir.Kernel, given: list[ir.Variable]) -> None:
    """It may exist even where other blocks need fibers, since warps may go their own ways in it."""
    if strategy.polls or kernel.loop or kernel.function.checks:  # checks count threads by rows
        return
    functions = trees.reachable(kernel.function)
    parts = (e for function in functions for e in trees.all_parts(function.body))
    if not any(isinstance(e, ir.Intrinsic) and e.name in collectives.OF_WARP for e in parts):
        return
    with suppress(NeedsFibers):
        _require_splittable(kernel, functions)
        block = pipeline.thread_loops(kernel, given, interchanges=True, by_warps=True)
        strategy.by_warps = block if block.code.warps else None
    if strategy.tuned and strategy.by_warps and strategy.by_warps.likely_width:
        strategy.tuned.likely_width = 0  # such blocks no longer reach it


def _untuned(kernel: ir.Kernel, given: list[ir.Variable], meets: bool) -> BlockCode:
    if meets:
        return pipeline.thread_loops(kernel, given, interchanges=False)
    return pipeline.one_loop(kernel, given)


def _in_step(functions: list[ir.Function]) -> ir.Function | None:
    """A function that may count on the threads of a warp moving in step."""
    stores = (f for f in functions if any(map(polling.is_volatile_store, trees.statements(f.body))))
    return next(stores, None)


def _require_splittable(kernel: ir.Kernel, functions: list[ir.Function]) -> None:
    if kernel.cooperative:
        raise NeedsFibers(kernel.function.location, "it is grid_global")
    if function := _in_step(functions):
        raise NeedsFibers(function.location, "it stores to a volatile array")
    for function in functions:
        for e in trees.all_parts(function.body):
            if isinstance(e, ir.Intrinsic) and e.effects & NEEDS_THREAD:
                if not collectives.is_collective(e):
                    raise NeedsFibers(function.location, f"it calls {e.name}")
