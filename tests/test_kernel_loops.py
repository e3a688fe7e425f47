"""What a kernel loop hands back to the host, and so whether its launch must wait."""

import pytest

from cufc.diagnostics import CompileError
from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.ir.device import Passing

TEMPLATE = """
module state
  real :: shared
contains
  subroutine step(a, n, is_3d, dummy, copied)
    real, device :: a(n)
    logical :: is_3d
    real :: dummy, t, pair(2)
    real, value :: copied
    real, save :: saved
    {before}
    !$cuf kernel do
    do i = 1, n
      {body}
    end do
    {after}
  contains
    subroutine show
      print *, other
    end subroutine
  end subroutine
  subroutine report
    print *, n
  end subroutine
end module
"""
AGAIN = {"before": "do k = 1, 9", "after": "end do"}


def kernel_of(folder, body, before="", after=""):
    text = TEMPLATE.format(body=body, before=f"other = 0\n{before}", after=after)
    program = translate(folder.path / folder.write("loop.cuf", text), parse([])).program
    return program.device.kernels[0]


def results_of(kernel):
    arguments = (each for each in kernel.arguments if each.passing is Passing.RESULT)
    return [each.name.removesuffix("_Result") for each in arguments]


@pytest.mark.parametrize(
    ("body", "around"),
    [
        ("t = a(i); a(i) = t", AGAIN),
        ("t = a(i); a(i) = t", {"after": "t = 0; print *, t"}),
        ("t = a(i); a(i) = t", {"after": "call show"}),
        ("t = a(i); a(i) = t", {"after": "block; real :: t; t = 1; print *, t; end block"}),
        ("t = a(i); a(i) = t", {"after": "return; print *, t"}),
        ("t = a(i); a(i) = t", {"after": "print *, kind(t)"}),
        ("copied = a(i); a(i) = copied", {}),
        ("saved = a(i); a(i) = saved", {}),
        ("shared = a(i); a(i) = shared", {"after": "call report"}),
        ("if (a(i) > 0) then; t = 1; else; t = 2; end if; a(i) = t", AGAIN),
        ("if (is_3d) t = a(i); a(i) = 1; if (is_3d) a(i) = t", AGAIN),
        ("x = a(i); if (x > 0) t = 1; if (x <= 0) t = 2; a(i) = t", AGAIN),
        ("do j = 1, 3; t = a(i); end do; a(i) = t", AGAIN),
    ],
)
def test_temporary_costs_nothing(folder, capsys, body, around):
    kernel = kernel_of(folder, body, **around)
    assert (results_of(kernel), kernel.is_serial, capsys.readouterr().err) == ([], False, "")


@pytest.mark.parametrize(
    ("body", "around", "name"),
    [
        ("t = a(i)", {"after": "print *, t"}, "t"),
        ("t = a(i)", {"after": "if (is_3d) t = 0; print *, t"}, "t"),
        ("t = a(i)", {"before": "do k = 1, 9; print *, t", "after": "end do"}, "t"),
        ("t = a(i)", {"before": "1 print *, t", "after": "if (is_3d) go to 1"}, "t"),
        ("t = a(i)", {"after": "read (*, *, end=1) t; t = 0; 1 print *, t"}, "t"),
        ("t = a(i)", {"before": "associate (u => t)", "after": "print *, u; end associate"}, "t"),
        ("t = a(i)", {"after": "block; real :: w(int(t)); w = 0; end block"}, "t"),
        ("t = a(i)", {"after": "\n!$cuf kernel do\ndo i = 1, n; a(i) = t; end do"}, "t"),
        ("other = a(i)", {"after": "call show"}, "other"),
        ("dummy = a(i)", {}, "dummy"),
        ("saved = a(i)", {"before": "print *, saved"}, "saved"),
        ("if (a(i) > 0) shared = 1", {}, "shared"),
        ("shared = a(i)", {"after": "call elsewhere"}, "shared"),
    ],
)
def test_needed_scalar_comes_back(folder, body, around, name):
    kernel = kernel_of(folder, body, **around)
    assert (results_of(kernel), kernel.is_serial) == ([name], False)


@pytest.mark.parametrize(
    ("body", "is_serial"),
    [
        ("if (is_3d) t = a(i); dummy = dummy + t", False),
        ("if (a(i) > dummy) then; dummy = a(i); shared = i; end if", False),
        ("if (a(i) > 0) t = a(i); dummy = dummy + t", True),
        ("if (dummy == 0) dummy = a(i)", True),
        ("if (a(i) > dummy) then; dummy = a(i); a(i) = 0; end if", True),
    ],
)
def test_only_a_carried_result_needs_one_thread(folder, capsys, body, is_serial):
    assert kernel_of(folder, body).is_serial == is_serial
    assert ("runs on one thread" in capsys.readouterr().err) == is_serial


def test_reading_what_the_last_iteration_set_is_pointed_out(folder, capsys):
    kernel_of(folder, "x = a(i); a(i) = t; t = x")
    assert "reads the host's value of 't'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("body", "advice"),
    [("pair(1) = a(i)", "BLOCK"), ("pair(i) = a(i)", "device"), ("a(i) = pair(i)", "device")],
)
def test_advice_for_a_host_array(folder, body, advice):
    with pytest.raises(CompileError) as raised:
        kernel_of(folder, body)
    assert advice in raised.value.diagnostics[0].help
