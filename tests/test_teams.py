"""What the GPU's form of a region is. Right answers alone would not show that."""

import re

import pytest
from harness import TESTS

from cufc.driver import pipeline
from cufc.driver.options import parse
from cufc.transforms import gangs
from cufc.transforms.teams.form import outcome_of

SOURCE = TESTS / "teams" / "inner-loops.f90"


@pytest.fixture(scope="module")
def program():
    return pipeline.translate(SOURCE, parse(["-acc"])).program


def kernel_text(program, routine):
    text = pipeline.emit(program, parse(["-acc", "--emit=device"]))
    return re.search(rf"void {routine}_Loop\d+\(.*?^}}", text, re.M | re.S)[0]


def check_notes(source, kernels):
    """`! gpu: TEXT` marks each loop of which -Minfo must say something."""
    notes = (note for each in kernels for note in (*each.notes, *outcome_of(each, False).notes))
    told = {location.line: text for location, text in notes}
    lines = enumerate(source.read_text().splitlines(), 1)
    marks = {at: mark[1] for at, line in lines if (mark := re.search("! gpu: (.*)", line))}
    assert told.keys() == marks.keys()
    assert not [(at, told[at]) for at, mark in marks.items() if mark not in told[at]]


def test_openacc_loops_that_are_shared(program):
    check_notes(SOURCE, program.device.kernels)


def test_openmp_threads_run_at_once():
    source = TESTS / "teams" / "threads.f90"
    code = pipeline.translate(source, parse(["-mp=gpu"])).program.device
    kernels = gangs.shared_out(code, is_checked=False).kernels
    assert not any(each.is_serial for each in kernels[:2])
    check_notes(source, kernels)


def test_openmp_loops_that_end_by_themselves_take_no_turns():
    options = parse(["-mp=gpu", "--emit=device"])
    program = pipeline.translate(TESTS / "teams" / "loops-that-end.f90", options).program
    text = pipeline.emit(program, options)
    assert "waits_in" not in text
    assert re.search(r"void walks_Loop\d+\(long i_Count", text)


def test_openacc_barriers_stand_only_where_threads_meet(program):
    assert "team::sync" not in kernel_text(program, "centre")
    assert kernel_text(program, "mirror").count("team::sync") == 1


def test_openacc_private_arrays_need_no_heap_and_are_interleaved(program):
    text = kernel_text(program, "sweep")
    assert "reserve" not in text
    assert re.search(r"work\w*\[\(long\(k\) - work_Lbound1\) \* 32L\]", text)


def test_openacc_block_prefetches_a_column_once(program):
    assert re.findall(r"prefetch\(&(\w+)", kernel_text(program, "centre")) == ["a"]


def test_openacc_sweeps_are_launched_as_one_row_but_stencils_as_tiles(program):
    assert "team::for_own(0, " in kernel_text(program, "accumulate")
    assert "team::" not in kernel_text(program, "smooth")


GANG_LOOP = """
subroutine {name}(a, n, total)
  integer :: n, a(n), total, i
  !$acc parallel loop gang num_gangs(8) reduction(+: total)
  do i = 1, n
    {body}
  end do
end
"""


def test_threads_do_not_add_up_a_gangs_total_that_the_loop_overwrites_or_reads(tmp_path):
    bodies = {
        "overwrites": "total = 1",
        "walks": "total = a(i)",
        "reads": "total = total + 1; a(i) = total",
    }
    source = tmp_path / "gangs.f90"
    source.write_text("".join(GANG_LOOP.format(name=n, body=b) for n, b in bodies.items()))
    program = pipeline.translate(source, parse(["-O2", "-acc"])).program
    split = [name for name in bodies if "total<cufc::op::add>" in kernel_text(program, name)]
    assert not split
