"""What the GPU's form of a region is. Right answers alone would not show that."""

import re

import pytest
from harness import TESTS

from cufc.driver import pipeline
from cufc.driver.options import parse
from cufc.transforms.teams.form import outcome_of

SOURCE = TESTS / "teams" / "inner-loops.f90"


@pytest.fixture(scope="module")
def program():
    return pipeline.translate(SOURCE, parse(["-acc"])).program


def kernel_text(program, routine):
    text = pipeline.emit(program, parse(["-acc", "--emit=device"]))
    return re.search(rf"void {routine}_Loop\d+\(.*?^}}", text, re.M | re.S)[0]


def test_openacc_loops_that_are_shared(program):
    """`! gpu: TEXT` marks each loop of which -Minfo must say something."""
    outcomes = [outcome_of(kernel, False) for kernel in program.device.kernels]
    told = {location.line: text for each in outcomes for location, text in each.notes}
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    marks = {at: mark[1] for at, line in lines if (mark := re.search("! gpu: (.*)", line))}
    assert told.keys() == marks.keys()
    assert not [(at, told[at]) for at, mark in marks.items() if mark not in told[at]]


def test_openacc_barriers_stand_only_where_threads_meet(program):
    assert "team::sync" not in kernel_text(program, "centre")
    assert kernel_text(program, "mirror").count("team::sync") == 1


def test_openacc_private_arrays_need_no_heap_and_are_interleaved(program):
    text = kernel_text(program, "sweep")
    assert "reserve" not in text
    assert re.search(r"work\w*\[\(long\(k\) - work_Lbound1\) \* 32L\]", text)


def test_openacc_sweep_loads_for_several_trips_at_once(program):
    assert re.findall(r"_Read3_\d = ([a-z]+)", kernel_text(program, "sweep")) == ["a", "work"]


def test_openacc_automatic_array_of_a_routine_gets_room_by_the_hosts_values(program):
    assert re.search(r"team::reserve\(work.*_Spare\)", kernel_text(program, "levels_physics"))
