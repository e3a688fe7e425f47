"""How kernels run on the CPU: their strategies, their waits, and the processor that they need.

CUFC_TEST_SEEDS=200 tries that many random kernels instead of the first few.
"""

import os
import platform
import re
import shutil

import pytest
from generators import barrier_kernels, warp_kernels
from harness import TESTS, Folder, thorough

from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.driver.tools.device_code import print_cxx

PER_PROGRAM = 6  # as in test_sanitizer.py, so that the two share their oracle's kernels
SEEDS = int(os.environ.get("CUFC_TEST_SEEDS", PER_PROGRAM))
FIRSTS = range(0, SEEDS, PER_PROGRAM)


@pytest.mark.parametrize("first", [*FIRSTS, thorough(FIRSTS[-1] + PER_PROGRAM)])
def test_random_kernels_agree_with_fibers(folder, device, first):
    text = barrier_kernels.program(range(first, first + PER_PROGRAM))
    compare_with_fibers(folder, device, text, "-O1")


@pytest.mark.parametrize("first", [thorough(first) for first in FIRSTS])
def test_random_warps_agree_with_fibers(folder, device, first):
    text = barrier_kernels.program(range(first, first + PER_PROGRAM), warp_kernels.Generator)
    compare_with_fibers(folder, device, text, "-O2")


def compare_with_fibers(folder, device, text, level):
    source = folder.write("random.cuf", text)
    expected = folder.output_of(folder.build("-cpu=fibers", source, output="oracle"), "cpu")
    assert {line.split()[-1] for line in expected.splitlines()} == {"0"}
    assert (
        folder.output_of(folder.build(level, source), device).splitlines() == expected.splitlines()
    )


def test_minfo_gives_each_kernels_strategy(folder):
    source = TESTS / "cpu" / "strategies.cuf"
    done = folder.cufc("-Minfo", "-gpu=cc90", "-c", source)
    assert done.returncode == 0, done.stderr
    said = dict(re.findall(r"strategies\.cuf:(\d+): info: (.*)", done.stderr))
    lines = enumerate(source.read_text().splitlines(), 1)
    expected = {str(n): line.partition(" ! info: ")[2] for n, line in lines if " ! info: " in line}
    assert said.keys() == expected.keys()
    assert all(expected[line] in text for line, text in said.items()), done.stderr


def test_run_gives_the_same_bits_on_any_workers(folder):
    source = TESTS / "cpu" / "shared-run.cuf"
    program = folder.build("-O2", source)
    outputs = {folder.output_of(program, "cpu", CUFC_NUM_THREADS=count) for count in (1, 2, 5)}
    assert len(outputs) == 1 and outputs.pop().endswith("PASS\n")
    lines = enumerate(source.read_text().splitlines(), 1)
    line = next(n for n, text in lines if text.endswith("! faults"))
    done = folder.call(program, "fault", CUFC_DEVICE="cpu", CUFC_NUM_THREADS=5)
    assert done.returncode and f"shared-run.cuf:{line}" in done.stderr and not done.stdout


def printed(path, *flags):
    options = parse(flags)
    return print_cxx(translate(TESTS / path, options).program, [], options, False)


def test_only_rows_that_are_filled_and_not_read_are_streamed():
    text = printed("cpu/shared-run.cuf", "-O2").text
    assert set(re.findall(r"streaming::copy\(&(\w+)", text)) == {"turned", "large"}


def test_kernels_with_shuffles_run_by_warps_when_optimised():
    def strategies(*flags):
        return [text for _, text in printed("programs/steps/warps-in-turn.cuf", *flags).strategies]

    summing, draining = strategies("-O2")
    assert summing.endswith("a warp at a time where blockDim%x is a multiple of 32")
    assert "a warp at a time where blockDim%x is a multiple of 32; otherwise fibers" in draining
    assert not any("a warp at a time" in text for text in strategies("-O2", "--as-written"))


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("waiting"))
    return folder.build(shutil.copy(TESTS / "cpu" / "waiting.cuf", folder.path))


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("which", ["lock", "meeting"])
def test_blocks_can_wait_for_each_other(folder, waiting, which, workers):
    done = folder.call(waiting, which, CUFC_DEVICE="cpu", CUFC_NUM_THREADS=workers)
    assert (done.returncode, done.stdout) == (0, "400\n"), done.stderr


@pytest.mark.parametrize("which", ["flag", "warp", "grid"])
def test_wait_that_can_never_end_is_reported(folder, waiting, which):
    lines = (TESTS / "cpu" / "waiting.cuf").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"! {which}"))
    done = folder.call(waiting, which, CUFC_DEVICE="cpu")
    assert done.returncode == 3
    assert f"waiting.cuf:{line}: error: this kernel can never finish" in done.stderr


def test_workers_follow_the_affinity_and_sleep_when_idle(folder):
    source = """use cudafor
type(cudaDeviceProp) :: properties
real, device :: a(1000000)
!$cuf kernel do
do i = 1, size(a)
  a(i) = i
end do
i = cudaGetDeviceProperties(properties, 0)
call cpu_time(before)
call sleep(1)
call cpu_time(after)
print '(i0, l2)', properties%multiProcessorCount, after - before < 0.25
end"""
    program = folder.build(folder.write("idle.cuf", source))
    assert folder.output_of(program, "cpu", CUFC_NUM_THREADS=5) == "5 T\n"
    one = str(min(os.sched_getaffinity(0)))
    assert folder.call("taskset", "-c", one, program, CUFC_DEVICE="cpu").stdout == "1 T\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 kernels use extensions")
def test_kernels_for_another_processor_say_so(folder, device):
    # No processor made since 2016 has Piledriver's extensions.
    program = folder.build("-tp=piledriver", TESTS / "programs/basics/tiled-matmul.cuf")
    done = folder.run(program, device)
    if device == "gpu":
        assert "PASS" in done.stdout
    else:
        assert done.returncode == 1 and "which this one lacks" in done.stderr
