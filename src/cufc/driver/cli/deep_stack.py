"""Runs the compiler on a stack that has room for the deepest source that the limits allow.

The stages recurse a few times for each term of an expression. What uses up the stack or the
memory in spite of the limits, or trips cufc up, is reported at the statement being compiled.
"""

import resource
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import TypeVar

from cufc.diagnostics import CompileError, Diagnostic, Location
from cufc.ir.verifier import InvalidIR
from cufc.limits import EXPRESSION_DEPTH
from cufc.semantics import resolved, typed
from cufc.syntax.statement import Statement
from cufc.syntax.tree import Expr

_Result = TypeVar("_Result")

_LOCATED = (Statement, Expr, resolved.Statement, typed.Expr)
_FRAMES = 10 * EXPRESSION_DEPTH.most
_BYTES_PER_FRAME = 1536  # of the C stack; a call through a builtin takes about half of that
_BYTES_TO_REPORT = 4 << 20
# What a fault in cufc would raise. Fuzzing looks for these, but a user still needs the line.
_OWN_FAULTS = (
    ArithmeticError, AssertionError, AttributeError, InvalidIR, LookupError, StopIteration,
    TypeError, ValueError,
)  # fmt: skip


def on_deep_stack(source: Path, work: Callable[[], _Result]) -> _Result:
    """A thread is the one way to get a stack of a chosen size."""
    results: list[_Result] = []
    failures: list[BaseException] = []

    def run(frames: int) -> None:
        sys.setrecursionlimit(frames)
        threading.stack_size(frames * _BYTES_PER_FRAME // 6)  # for NVRTC, which recurses too
        try:
            results.append(_reporting_failure(source, work))
        except BaseException as failure:  # raised again below
            failures.append(failure)

    frames, size = sys.getrecursionlimit(), threading.stack_size()
    threading.stack_size(_frames_that_fit() * _BYTES_PER_FRAME)
    thread = threading.Thread(target=run, args=[_frames_that_fit()], daemon=True)
    thread.start()
    thread.join()
    sys.setrecursionlimit(frames)
    threading.stack_size(size)
    if failures:
        raise failures.pop()
    return results.pop()


def _frames_that_fit() -> int:
    """A stack counts in full against `ulimit -v`, although little of it is ever touched."""
    allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
    if allowed == resource.RLIM_INFINITY:
        return _FRAMES
    return min(_FRAMES, allowed // (6 * _BYTES_PER_FRAME))


def _reporting_failure(source: Path, work: Callable[[], _Result]) -> _Result:
    reserve = bytes(_BYTES_TO_REPORT)
    try:
        return work()
    except (RecursionError, MemoryError) as error:
        del reserve
        location = _place_of(error) or Location(str(source), 1)
        if isinstance(error, RecursionError):
            message = "this depends on a chain of definitions or calls that is too long"
            problem = Diagnostic(location, message, "shorten the chain")
        else:
            problem = Diagnostic(location, "cufc ran out of memory here", "split the file")
    except _OWN_FAULTS as error:
        problem = Diagnostic(
            _place_of(error) or Location(str(source), 1),
            f"cufc failed inside while it compiled this: {error!r}",
            "this is a fault in cufc, but check the statement too",
        )
    raise CompileError([problem])


def _place_of(error: BaseException | None) -> Location | None:
    """The innermost position that any function on the stack was working on."""
    frames: list[FrameType] = []
    while error:  # without memory, even unwinding can fail and start a new exception
        step = error.__traceback__
        while step:
            frames.append(step.tb_frame)
            step = step.tb_next
        error = error.__context__
    for frame in reversed(frames):
        for value in frame.f_locals.values():
            held = value.location if isinstance(value, _LOCATED) else value
            for found in (held, *getattr(value, "__dict__", {}).values()):
                if isinstance(found, Location) and found.line:
                    return found
    return None
