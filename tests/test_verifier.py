"""Each case breaks one rule in the IR of a valid program, which the verifier must then refuse."""

import re
from dataclasses import replace
from importlib.resources import files

import pytest

from cufc.diagnostics import Location
from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.ir import device, host, runtime
from cufc.ir.printer.host import host_lines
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
    real, device, pointer :: p(:)
    real, managed :: m(4)
    character(80) :: message
    allocate(a(4), stream=0, stat=i, errmsg=message)
    if (is_short) return
    call fill<<<1, 1>>>(a, 2.)
    !$cuf kernel do
    do i = 1, 4
      a(i) = i
    end do
    h = a
    m = sum(a)
    deallocate(a, stat=i, errmsg=message)
  end subroutine
end module
"""
HERE = Location("valid.cuf", 1)
ON_HOST = host.Data("h", Memory.HOST, 1)
ON_DEVICE = host.Data("a", Memory.DEVICE, 1)


@pytest.fixture
def program(folder):
    return translate(folder.path / folder.write("valid.cuf", SOURCE), parse([])).program


def bodies_in(operations):
    yield operations
    for operation in host.walk(operations):
        yield from host.bodies_of(operation)


def first(program, kind):
    return next(op for op in host.walk(program.host) if isinstance(op, kind))


@pytest.mark.parametrize(
    ("kind", "changes", "problem"),
    [
        (host.Allocate, {"data": ON_HOST}, "no CUDA attribute"),
        (host.Deallocate, {"data": ON_HOST}, "no CUDA attribute"),
        (host.Allocate, {"pinned": "is_locked"}, "pinned is given with stream"),
        (host.Allocate, {"stat": ""}, "errmsg is given without stat"),
        (host.Deallocate, {"stat": ""}, "errmsg is given without stat"),
        (host.Allocate, {"bounds": []}, "bounds do not match the rank"),
        (
            host.DataTransfer,
            {"direction": host.Direction.HOST_DEVICE},
            "operands that go device_host",
        ),
        (
            host.DataTransfer,
            {"source": ON_HOST, "direction": host.Direction.HOST_HOST},
            "go host_host",
        ),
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
        (host.KernelLoop, {"configuration": host.Configuration(["1"] * 4, ["1"])}, "three extents"),
        (host.RuntimeCall, {"arguments": ["1"]}, "too many arguments for 'cufc_wait'"),
        (host.RuntimeCall, {"routine": runtime.REDUCE}, "is not a subroutine"),
        (host.RuntimeCall, {"routine": runtime.WAIT_FOR}, "needs an integer expression"),
        (host.RuntimeCall, {"routine": runtime.FREE_BYTES, "arguments": ["h"]}, "needs data"),
        (host.RuntimeCall, {"routine": runtime.FORGET, "arguments": [ON_HOST]}, "or pointer"),
        (
            host.RuntimeCall,
            {"routine": runtime.CHECKED_OPERAND, "arguments": [ON_HOST, "yes"]},
            "needs a truth value",
        ),
        (host.If, {"condition": ""}, "no condition"),
        (host.If, {"otherwise": [host.Migrate(HERE, ON_HOST)]}, "no CUDA attribute"),
        (host.If, {"otherwise": [host.Do(HERE, "i", "1", "")]}, "lacks its index or a bound"),
        (host.If, {"otherwise": [host.Associate(HERE, "x", "h")]}, "scope of 'x'"),
        (host.Nullify, {"data": ON_DEVICE}, "not a pointer"),
        (host.Block, {"functions": [host.RuntimeCall(HERE, runtime.WAIT, [])]}, "not a function"),
        (host.Block, {"functions": [host.RuntimeCall(HERE, runtime.LOCATE, [])]}, "needs data"),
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
    frees = (op for op in host.walk(program.host) if isinstance(op, host.Free))
    free = next(op for op in frees if op.data.text == "a")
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


def test_runtime_calls_are_printed(program):
    lines = [line.strip() for line in host_lines(program.host)]
    assert {"runtime cufc_wait()", "if is_short {", "nullify p {device}"} <= set(lines)
    assert any(line.startswith("function cufc_reduce(array: a {device}") for line in lines)


def test_routines_agree_with_their_interfaces():
    folder = files("cufc") / "runtime/fortran"
    sources = [folder / "cufc_runtime.f90", folder / "cufc_objects.f90"]
    module = "".join(each.read_text() for each in [*sources, *(folder / "interfaces").iterdir()])
    heads = re.findall(r"(?:subroutine|function) (\w+)\((.*?)\)", module, re.S)
    interfaces = {name: re.findall(r"\w+", dummies) for name, dummies in heads}
    for name, routine in runtime.ROUTINES.items():
        if name in interfaces:
            assert [parameter.name for parameter in routine.parameters] == interfaces[name]
        elif not routine.is_declared_at_call:
            assert f"interface {name}\n" in module or f"{name} => " in module
