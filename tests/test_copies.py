"""Sections and assignments that need no temporary in device code, and those that do."""

import pytest

from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.ir.types import Scratch, Storage

SOURCE = """
module m
  type :: body
    real :: x, v, p(3), q(3)
    real, pointer :: r(:), s(:)
  end type
  real, device :: table(4, 4)
contains
  attributes(device) subroutine both(w, factor)
    real :: w(*), factor
    w(:2) = w(:2)*factor
  end subroutine
  attributes(device) subroutine inner(w)
    real :: w(*)
    w(2) = w(1)
  end subroutine
  attributes(device) subroutine callee(v)
    {callee}
  end subroutine
  attributes(global) subroutine kernel(a, b, c, i, n)
    integer, value :: i, n
    real :: a(n, n, n)
    type(body), target :: b(n)
    type(body), pointer :: c
    {kernel}
  end subroutine
end module
"""
ROW = "call callee(a(i, :, 1))"


def temporaries(tmp_path, kernel, callee="real :: v(*)", flags=("-O2",)):
    source = tmp_path / "copies.cuf"
    source.write_text(SOURCE.format(kernel=kernel, callee=callee))
    (found,) = translate(source, parse(flags)).program.device.kernels
    return sum(isinstance(each.type, Scratch | Storage) for each in found.function.locals)


@pytest.mark.parametrize(
    ("kernel", "callee", "expected"),
    [
        (ROW, "real :: v(*); call inner(v)", 0),
        (ROW, "real :: v(2, *); call inner(v(1, 1:2))", 0),
        (ROW, "real, contiguous :: v(:); old = atomicAdd(v(2), 1.0)", 0),
        ("call callee(a(i, 1:2, :))", "real :: v(2, 2); v = 0", 0),
        (ROW, "real :: v(*); call both(v, v(1))", 0),
        ("call both(a(i, :, 1), a(i, i, 2))", "real :: v(*)", 0),
        ("call both(a(i, :, 1), 1/a(i, i, 1))", "real :: v(*)", 0),
        ("call both(a(i, :, 1), a(n, i, 1))", "real :: v(*)", 1),
        ("call callee(table(i, :))", "real :: v(*); v(2) = table(1, 1)", 1),
        ("call callee(table(i, :))", "real :: v(*); print *, v(2), table(1, 1)", 0),
        (ROW, "real :: v(4); call inner(v(2))", 1),
        (ROW, "real :: v(2, *); call inner(v)", 1),
        (ROW, "real :: v(4); associate (u => v); call inner(u(2)); end associate", 1),
        (ROW, "real :: v(4); call own; contains; subroutine own; call inner(v(2)); end", 1),
        (ROW, "real :: v(4); v(1) = loc(v(2)) - loc(v(1))", 1),
        (ROW, "real :: v(4); real, shared :: kept; kept = v(1)", 1),
    ],
)
def test_section_as_argument(tmp_path, kernel, callee, expected):
    assert temporaries(tmp_path, kernel, callee) == expected


def test_section_is_copied_as_written(tmp_path):
    assert temporaries(tmp_path, ROW, flags=("-O2", "--as-written")) == 1


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ("x => b(2:n)%x, y => b(1:n - 1)%v", 0),
        ("x => c%p, y => b(i)%q", 0),
        ("x => a(:, 1, i), y => a(:, 1, n)", 0),
        ("x => b(2:n)%x, y => b(1:n - 1)%x", 1),
        ("x => c%r, y => c%s", 1),
        ("x => c%r, y => c%q", 1),
        ("x => a(:, 1, i), y => a(1, :, i)", 1),
        ("x => a(i:n, 1, 1)); i = i - 1; n = n - 1; associate (y => a(i:n, 1, 1)", 1),
    ],
)
def test_assignment_between_associate_names(tmp_path, selectors, expected):
    ends = "; end associate" * (1 + selectors.count("associate"))
    assert temporaries(tmp_path, f"associate ({selectors}); x = x + y{ends}") == expected
