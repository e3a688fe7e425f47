"""The CPU device's pool of workers, built alone under ThreadSanitizer."""

import pytest
from harness import TESTS

from cufc.driver.tools import cuda, runtime


@pytest.mark.sanitizers
def test_phases_follow_each_other_without_a_race(folder):
    sources = TESTS / "runtime/phases.cpp", runtime.SOURCES / "library/workers.cpp"
    headers = [*(runtime.SOURCES / name for name in ("library", "profile", "runs")), cuda.headers()]
    includes = [*runtime.INCLUDES, *(f"-I{each}" for each in headers)]
    built = folder.call("g++", "-std=c++17", "-O1", "-g", "-fsanitize=thread", *includes, *sources)
    assert built.returncode == 0, built.stderr
    for workers in (1, 2, 9):
        done = folder.call(folder.path / "a.out", CUFC_NUM_THREADS=workers)
        assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr
