"""A DO loop in C++, in a form that runs its trip count even if a step past its end would overflow.

Each form is one that its compiler unrolls and vectorises as it does the plain one. For that, a
32-bit variable must not wrap while the loop runs, or subscripts would not be linear in 64 bits.
"""

from typing import NamedTuple

from cufc.backends import cxx_expressions as cxx
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INTEGER, Scalar

_LONG_STEP = 1 << 16  # NVRTC 13.0 takes a trip off a loop that few such steps would overflow


class LoopText(NamedTuple):
    header: str
    before: str = ""
    first: str = ""  # starts each trip
    last: str = ""  # ends each trip, so `continue` would skip it
    guard: str = ""  # an `if` whose statement is the loop


def loop_text(
    loop: ir.For, previous: ir.Statement | None, expr: cxx.Expressions, on_gpu: bool
) -> LoopText:
    """`previous` is the statement just before, which may say where the loop stops."""
    i, start, step = expr(loop.variable), expr(loop.start), expr(loop.step)
    stop, name = expr(loop.stop, 10), cxx.name(loop.target.name)
    at, left, is_default_kind = f"{name}_At", f"{name}_Left", loop.variable.type == INTEGER
    if stride := trees.integer_in(loop.step):
        within = "<=" if stride > 0 else ">="
        if _has_room(loop, previous, stride):
            return LoopText(f"for ({i} = {start}; {i} {within} {stop}; {i} += {step})")
        if is_default_kind and on_gpu and abs(stride) < _LONG_STEP:
            return _tested_before_step(loop, expr, stride)
        if is_default_kind and not on_gpu:
            header = f"for (long {at} = {i}; {at} {within} {stop}; {i} = {at} += {step})"
            return LoopText(header, f"{i} = {start};", f"{i} = {at};")
    type = cxx.type_name(loop.variable.type)
    counting = f"{left} = cufc::trips<{type}>({i}, {stop}, {step})"
    if is_default_kind and not on_gpu:
        header = f"for (long {counting}, {at} = {i}; {left}; --{left}, {i} = {at} += {step})"
        return LoopText(header, f"{i} = {start};", f"{i} = cufc::narrowed({at});")
    header = f"for (auto {counting}; {left}; --{left}, {i} = cufc::stepped({i}, {step}))"
    return LoopText(header, f"{i} = {start};")


def _tested_before_step(loop: ir.For, expr: cxx.Expressions, stride: int) -> LoopText:
    """NVRTC itself moves the test there.

    Any bound may turn out to be `huge` once calls are inlined, so each is veiled. The start is
    veiled alike, which leaves the trip count of `j - 2, j + 2` a constant.
    """
    i, step, stop = expr(loop.variable), expr(loop.step), expr(loop.stop, 10)
    name = cxx.name(loop.target.name)
    veil, end = f"{name}_Veil", f"{name}_Stop"
    start = (
        expr(loop.start)
        if trees.integer_in(loop.start) is not None
        else f"{expr(loop.start, 12)} + {veil}"
    )
    declared = f"const int {veil} = cufc::veil<{step}>({stop}), {end} = {stop} + {veil}"
    limit = end if abs(stride) == 1 else f"cufc::last_trip_from<{step}>({end})"
    within, reached = ("<=", ">=") if stride > 0 else (">=", "<=")
    return LoopText(
        f"for (;; {i} += {step})",
        guard=f"if ({declared}; ({i} = {start}) {within} {end})",
        last=f"if ({i} {reached} {limit}) {{ {i} = cufc::stepped({i}, {step}); break; }}",
    )


def _has_room(loop: ir.For, previous: ir.Statement | None, stride: int) -> bool:
    """Whether a step beyond the stop is sure to fit in the variable."""
    stop = loop.stop
    if isinstance(previous, ir.Assign) and previous.place is stop:
        stop = previous.value
    (least, most), (lowest, highest) = _range_of(stop), _range_of(loop.variable)
    return most + stride <= highest if stride > 0 else least + stride >= lowest


def _range_of(e: ir.Expr) -> tuple[int, int]:
    """Of an integer. A program whose own arithmetic overflows has no meaning."""
    assert isinstance(e.type, Scalar)
    highest = (1 << (8 * e.type.kind - 1)) - 1
    least, most = -highest - 1, highest
    match e:
        case ir.Literal(int(value)):
            least, most = value, value
        case ir.Convert(value) if getattr(value.type, "category", "") == "integer":
            inner = _range_of(value)
            return inner if least <= inner[0] and inner[1] <= most else (least, most)
        case ir.Operation("+" | "-" as sign, (first, ir.Literal(int(value)))):
            shift = value if sign == "+" else -value
            least, most = (limit + shift for limit in _range_of(first))
    return max(least, -highest - 1), min(most, highest)
