"""Neighbouring loops become one kernel where their launches allow it."""

import re

import pytest
from harness import TESTS

from cufc.driver import pipeline
from cufc.driver.options import parse
from cufc.driver.tools.device_code import with_joined_kernels


def marks_in(source, label):
    lines = enumerate(source.read_text().splitlines(), 1)
    return {at: mark[1] for at, line in lines if (mark := re.search(f"! {label}: (.*)", line))}


def fused_launches(trace):
    return {int(at): n for at, n in re.findall(r"\.cuf:(\d+) +fused launch +(\d+)", trace)}


def kernels_of(source):
    program = pipeline.translate(source, parse(["-O2", "-acc"])).program
    return with_joined_kernels(program).device.kernels


@pytest.mark.parametrize("name", ["fused-loops.cuf", "by-chance.cuf"])
def test_launches_are_fused_only_if_their_arguments_allow(folder, device, name):
    source = TESTS / "steps" / name
    done = folder.run(folder.build("-O2", "-acc", source), device, CUFC_TRACE="1")
    assert "PASS" in done.stdout.split(), done.stderr
    assert fused_launches(done.stderr) == marks_in(source, "fused")


def test_a_local_array_is_not_stored():
    kernels = kernels_of(TESTS / "steps" / "fused-loops.cuf")
    assert [name for each in kernels if each.members for name in each.fusion.unstored] == ["work"]


def test_minfo_says_what_is_fused_and_why_not():
    source = TESTS / "steps" / "fusion-notes.cuf"
    told = {}
    for location, text in (note for kernel in kernels_of(source) for note in kernel.notes):
        if "fused" in text:
            told.setdefault(location.line, text)
    wanted = marks_in(source, "info")
    assert told.keys() == wanted.keys()
    assert all(wanted[at] in told[at] for at in wanted), told


def test_loops_whose_test_would_be_huge_stay_apart(tmp_path):
    terms = "".join(f"b(i) = b(i) + a(i + k{number})\n" for number in range(40))
    loop = f"!$cuf kernel do\ndo i = 1, n\n{terms}end do\n"
    source = tmp_path / "shifts.cuf"
    source.write_text(f"real, device :: a(99), b(99)\n{loop}{loop}end\n")
    notes = [text for kernel in kernels_of(source) for _, text in kernel.notes]
    assert any("too many variables shift 'a'" in each for each in notes), notes


HEAVY = """
real, device :: a(2**22 + 1)
do n = 2**22, 2**22 + 1
  top = 0
  !$cuf kernel do
  do i = 1, n
    a(i) = exp(1.0/i)
  end do
  !$cuf kernel do
  do i = 1, n
    top = max(top, a(i))
  end do
  print '(f4.2)', top
end do
end
"""


def test_a_heavy_loop_joins_a_reduction_only_while_it_is_small(folder, device):
    done = folder.run(folder.build("-O2", folder.write("heavy.cuf", HEAVY)), device, CUFC_TRACE="1")
    assert done.stdout.split() == ["2.72", "2.72"], done.stderr
    assert [*fused_launches(done.stderr).values()] == ["1", "1"]


CALLEE = """
attributes(device) integer function twice(x)
  integer, value :: x
  twice = 2*x
end
"""
CALLER = """
interface
  attributes(device) integer function twice(x)
    integer, value :: x
  end
end interface
integer, device :: a(64), b(64)
integer, device, allocatable :: missing(:)
logical :: faults
b = 0
faults = command_argument_count() > 0
!$cuf kernel do <<<*, *>>>
do i = 1, 64
  a(i) = twice(i)
end do
!$cuf kernel do <<<*, *>>>
do i = 1, 64
  b(i) = a(i)
  if (faults) missing(i) = i
end do
print '(i0)', sum(b)
end
"""


def test_loops_that_call_into_another_file_are_fused_at_the_link(folder, device):
    sources = folder.write("caller.cuf", CALLER), folder.write("callee.cuf", CALLEE)
    program = folder.build("-O2", *sources)
    done = folder.run(program, device, CUFC_TRACE="1")
    assert done.stdout == "4160\n"
    assert fused_launches(done.stderr) == {12: "1", 16: "1"}

    done = folder.call(program, "fault", CUFC_DEVICE=device)
    assert done.returncode
    assert "fused with line 17" in done.stderr
    assert device == "gpu" or "caller.cuf:19" in done.stderr
