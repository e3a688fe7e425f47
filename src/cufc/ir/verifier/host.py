"""Checks host operations."""

from cufc.diagnostics import Location
from cufc.ir import host
from cufc.ir.device import Passing
from cufc.ir.runtime import Takes
from cufc.ir.types import Memory
from cufc.ir.verifier.errors import InvalidIR

_Live = dict[host.Region, list[host.Alloc]]


def verify_host(operations: list[host.Operation]) -> None:
    _verify_lifetimes(operations, {})
    for operation in host.walk(operations):
        _verify_operation(operation)


def _verify_lifetimes(operations: list[host.Operation], live: _Live) -> None:
    for index, operation in enumerate(operations):
        match operation:
            case host.Region():
                allocs = _allocs_at_top(operation.body)
                _verify_lifetimes(operation.body, live | {operation: allocs})
                _require_frees(allocs, operation.body)
            case host.Leave():
                for region in operation.regions:
                    _require_frees(live[region], operations[:index])
            case host.Alloc():
                if not any(alloc is operation for allocs in live.values() for alloc in allocs):
                    raise InvalidIR(operation.location, "cuf.alloc is not at the top of a region")
            case _:
                for body in host.bodies_of(operation):
                    _verify_lifetimes(body, live)


def _allocs_at_top(body: list[host.Operation]) -> list[host.Alloc]:
    """A block around one declares what its bounds need."""
    inner = (op for each in body for op in (each.body if isinstance(each, host.Block) else [each]))
    return [op for op in inner if isinstance(op, host.Alloc)]


def _verify_operation(operation: host.Operation) -> None:
    match operation:
        case host.RuntimeCall():
            _verify_call(operation, in_expression=False)
        case host.Block():
            for call in operation.functions:
                _verify_call(call, in_expression=True)
        case host.If() if not operation.condition:
            raise InvalidIR(operation.location, "an if has no condition")
        case host.Do() if not (operation.index and operation.first and operation.last):
            raise InvalidIR(operation.location, "a do lacks its index or a bound")
        case host.Associate() if not operation.body:
            raise InvalidIR(operation.location, f"nothing lies in the scope of '{operation.name}'")
        case host.Nullify() if operation.data.holder is not host.Holder.POINTER:
            raise InvalidIR(operation.location, f"'{operation.data.text}' is not a pointer")
        case host.Alloc() | host.Migrate():
            _require_attribute(operation.location, operation.data)
        case host.Allocate() | host.Deallocate():
            _verify_allocation(operation)
        case host.DataTransfer():
            _verify_transfer(operation)
        case host.KernelLaunch():
            _verify_launch(operation)
        case host.KernelLoop():
            _verify_loop(operation)


def _verify_call(call: host.RuntimeCall, in_expression: bool) -> None:
    routine = call.routine
    if routine.is_function != in_expression:
        use = "function" if in_expression else "subroutine"
        raise InvalidIR(call.location, f"'{routine.name}' is not a {use}")
    if len(call.arguments) > len(routine.parameters):
        raise InvalidIR(call.location, f"too many arguments for '{routine.name}'")
    for at, parameter in enumerate(routine.parameters):
        argument = call.arguments[at] if at < len(call.arguments) else None
        if not (parameter.is_optional if argument is None else _fits(parameter.takes, argument)):
            problem = f"'{routine.name}' needs {parameter.takes.value} for '{parameter.name}'"
            raise InvalidIR(call.location, problem)


def _fits(takes: Takes, argument: host.Argument) -> bool:
    match takes:
        case Takes.FLAG:
            return isinstance(argument, bool)
        case Takes.TEXT:
            return isinstance(argument, str)
        case Takes.DATA:
            return isinstance(argument, host.Data)
        case Takes.STORAGE:
            return isinstance(argument, host.Data) and bool(argument.type) and not argument.holder
        case Takes.HOLDER:
            return isinstance(argument, host.Data) and bool(argument.holder and argument.type)
    return isinstance(argument, str) and argument != ""


def _require_frees(allocs: list[host.Alloc], before: list[host.Operation]) -> None:
    freed = set()
    for operation in reversed(before):
        if isinstance(operation, host.Free):
            freed.add(operation.data)
        elif not isinstance(operation, host.RuntimeCall | host.Block | host.If):
            break  # those are what the regions around it need at their ends
    for alloc in allocs:
        if alloc.data not in freed:
            problem = f"cuf.alloc of '{alloc.data.text}' has a way out with no cuf.free"
            raise InvalidIR(alloc.location, problem)


def _require_attribute(location: Location, data: host.Data) -> None:
    if data.memory in (Memory.HOST, Memory.CONSTANT, Memory.SHARED):
        raise InvalidIR(location, f"'{data.text}' has no CUDA attribute that allocates")


def _verify_allocation(operation: host.Allocate | host.Deallocate) -> None:
    location, data = operation.location, operation.data
    _require_attribute(location, data)
    if operation.errmsg and not operation.stat:
        raise InvalidIR(location, "errmsg is given without stat")
    if isinstance(operation, host.Allocate):
        if operation.pinned and operation.stream:
            raise InvalidIR(location, "pinned is given with stream")
        if (operation.mold.rank if operation.mold else len(operation.bounds)) != data.rank:
            raise InvalidIR(location, f"the bounds do not match the rank of '{data.text}'")


def _verify_transfer(transfer: host.DataTransfer) -> None:
    source, destination = transfer.source, transfer.destination
    actual = host.direction_of(source.memory, destination.memory)
    if transfer.direction != actual or actual is host.Direction.HOST_HOST:
        problem = f"a {transfer.direction} transfer has operands that go {actual}"
        raise InvalidIR(transfer.location, problem)
    if source.rank not in (-1, 0, destination.rank) and destination.rank >= 0:
        raise InvalidIR(transfer.location, "the operands of a transfer differ in rank")
    if transfer.reallocates and destination.holder is not host.Holder.ALLOCATABLE:
        raise InvalidIR(transfer.location, f"'{destination.text}' cannot be reallocated")


def _verify_configuration(location: Location, configuration: host.Configuration) -> None:
    if not all(1 <= len(shape) <= 3 for shape in (configuration.grid, configuration.block)):
        raise InvalidIR(location, "a launch shape must have one to three extents")


def _verify_launch(launch: host.KernelLaunch) -> None:
    _verify_configuration(launch.location, launch.configuration)
    if len(launch.arguments) != len(launch.dummies):
        raise InvalidIR(launch.location, f"wrong number of arguments for '{launch.kernel}'")
    for dummy, argument in zip(launch.dummies, launch.arguments, strict=True):
        if argument is None:
            fits = "optional" in dummy.attributes
        elif dummy.passing is Passing.VALUE:
            fits = argument.rank == 0 and argument.memory.host_reaches
        else:
            fits = argument.memory.device_reaches or argument.memory is Memory.PINNED
            fits |= dummy.takes_any_memory
            fits &= argument.rank == dummy.rank or not dummy.has_descriptor
        if not fits:
            problem = f"the argument for '{dummy.name}' disagrees with kernel '{launch.kernel}'"
            raise InvalidIR(launch.location, problem)


def _verify_loop(loop: host.KernelLoop) -> None:
    _verify_configuration(loop.location, loop.configuration)
    captured = loop.kernel.arguments[len(loop.numbers) :]
    if len(loop.arguments) != len(captured):
        raise InvalidIR(loop.location, "wrong number of arguments for a kernel loop")
    for expected, data in zip(captured, loop.arguments, strict=True):
        on_host = expected.passing in (Passing.COPY, Passing.RESULT)
        reachable = data.memory.host_reaches if on_host else data.memory is not Memory.HOST
        if not (reachable or data.lookup) or (
            expected.extents and data.rank != len(expected.extents)
        ):
            raise InvalidIR(loop.location, f"'{data.text}' disagrees with its kernel loop")
