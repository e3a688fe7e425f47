"""The CPU device's pool of workers, called from C++."""

import pytest
from harness import TESTS

from cufc.driver.tools import cuda, runtime


def includes():
    own = (runtime.SOURCES / name for name in ("library", "profile", "runs", "directives"))
    return [*runtime.INCLUDES, *(f"-I{each}" for each in (*own, cuda.headers()))]


@pytest.mark.sanitizers
def test_phases_follow_each_other_without_a_race(folder):
    sources = TESTS / "runtime/phases.cpp", runtime.SOURCES / "library/workers.cpp"
    flags = "-std=c++17", "-O1", "-g", "-fsanitize=thread"
    built = folder.call("g++", *flags, *includes(), *sources)
    assert built.returncode == 0, built.stderr
    for workers in (1, 2, 9):
        done = folder.call(folder.path / "a.out", CUFC_NUM_THREADS=workers)
        assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr


def test_free_does_not_wait_for_a_data_clause(folder):
    program = folder.build("-acc", TESTS / "runtime/frees.cpp", *includes())
    assert folder.output_of(program, "cpu") == "PASS\n"
