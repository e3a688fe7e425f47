"""Each case breaks one rule in the IR of a valid program, which the verifier must then refuse."""

from dataclasses import replace

import pytest

from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.ir import device, host
from cufc.ir.types import INTEGER, Memory
from cufc.ir.verifier import InvalidIR, verify

SOURCE = """
module m
contains
  attributes(global) subroutine fill(a, x)
    real :: a(:)
    real, value :: x
    a(1) = x
  end subroutine

  subroutine work(h, is_short)
    real :: h(4)
    logical :: is_short
    real, device, allocatable :: a(:)
    character(80) :: message
    allocate(a(4), stream=0, stat=i, errmsg=message)
    if (is_short) return
    call fill<<<1, 1>>>(a, 2.)
    !$cuf kernel do
    do i = 1, 4
      a(i) = i
    end do
    h = a
    deallocate(a, stat=i, errmsg=message)
  end subroutine
end module
"""
ON_HOST = host.Data("h", Memory.HOST, 1)
ON_DEVICE = host.Data("a", Memory.DEVICE, 1)


@pytest.fixture
def program(folder):
    return translate(folder.path / folder.write("valid.cuf", SOURCE), parse([])).program


def bodies_in(operations):
    yield operations
    for operation in operations:
        if isinstance(operation, host.Block | host.Region):
            yield from bodies_in(operation.body)


def first(program, kind):
    return next(op for body in bodies_in(program.host) for op in body if isinstance(op, kind))


@pytest.mark.parametrize(
    ("kind", "changes", "problem"),
    [
        (host.Allocate, {"data": ON_HOST}, "no CUDA attribute"),
        (host.Deallocate, {"data": ON_HOST}, "no CUDA attribute"),
        (host.Allocate, {"pinned": "is_locked"}, "pinned is given with stream"),
        (host.Allocate, {"stat": ""}, "errmsg is given without stat"),
        (host.Deallocate, {"stat": ""}, "errmsg is given without stat"),
        (host.Allocate, {"bounds": []}, "bounds do not match the rank"),
        (host.DataTransfer, {"direction": "host_device"}, "operands that go device_host"),
        (host.DataTransfer, {"source": ON_HOST, "direction": "host_host"}, "go host_host"),
        (host.DataTransfer, {"source": replace(ON_DEVICE, rank=2)}, "differ in rank"),
        (host.DataTransfer, {"reallocates": True}, "cannot be reallocated"),
        (host.KernelLaunch, {"arguments": [ON_DEVICE]}, "wrong number of arguments"),
        (host.KernelLaunch, {"arguments": [ON_DEVICE, None]}, "for 'x' disagrees"),
        (host.KernelLaunch, {"arguments": [ON_DEVICE, ON_DEVICE]}, "for 'x' disagrees"),
        (host.KernelLaunch, {"arguments": [ON_HOST, host.Data("2.")]}, "for 'a' disagrees"),
        (
            host.KernelLaunch,
            {"arguments": [replace(ON_DEVICE, rank=2), host.Data("2.")]},
            "for 'a' disagrees",
        ),
        (host.KernelLoop, {"arguments": []}, "wrong number of arguments"),
        (host.KernelLoop, {"arguments": [ON_HOST]}, "disagrees with its kernel loop"),
    ],
)
def test_operation(program, kind, changes, problem):
    vars(first(program, kind)).update(changes)
    with pytest.raises(InvalidIR, match=problem):
        verify(program)


@pytest.mark.parametrize("way_out", [0, 1], ids=["end", "return"])
def test_alloc_without_its_free(program, way_out):
    free = first(program, host.Free)
    [body for body in bodies_in(program.host) if free in body][way_out].remove(free)
    with pytest.raises(InvalidIR, match="'a' has a way out with no"):
        verify(program)


def test_alloc_outside_a_region(program):
    program.host.append(first(program, host.Alloc))
    with pytest.raises(InvalidIR, match="not at the top of a region"):
        verify(program)


def test_device_assignment_of_another_type(program):
    body = program.device.kernels[0].function.body
    next(op for op in body[::-1] if isinstance(op, device.Assign)).value = device.Literal(
        1, INTEGER
    )
    with pytest.raises(InvalidIR, match=r"integer\(4\) is assigned to real\(4\)"):
        verify(program)
