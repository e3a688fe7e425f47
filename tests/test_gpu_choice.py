"""Machines that we do not have: old GPUs, new ones, and several. CUDA is a recording stand-in."""

import re
import shutil

import pytest
from harness import TESTS, Folder
from stand_in import build_with_stand_in

from cufc.driver.tools import cuda

WAIT_FOR_BOTH = ["0: wait for the device", "1: wait for the device"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("gpus"))
    build_with_stand_in(folder, "several-gpus.cuf")
    return lambda which, gpus, device="auto", **settings: folder.call(
        folder.path / "program", which, GPUS=gpus, CUFC_DEVICE=device, **settings
    )


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        ("whole", ["0: wait in 0", *WAIT_FOR_BOTH[::-1],
                   "1: copy 2097152 from gpu0 to gpu1 as peers", "1: wait in 0"]),
        ("strided", ["0: wait in 0", *WAIT_FOR_BOTH[::-1], "0: launch copy4 in 0",
                     "1: copy 1048576 from gpu0 to gpu1 as peers", "1: launch copy4 in 0",
                     "1: wait for the device", "1: wait in 0"]),
        ("chunks", []),
        ("from-host", ["0: wait in 0", "1: wait for the device", "1: launch copy4 in 0",
                       "1: wait in 0"]),
        ("set", ["0: wait in 11", "1: wait for the device", "1: launch fill16 in 0",
                 "1: wait in 0"]),
        ("sum", ["0: wait in 0", "1: set on gpu1 in 0", "1: launch reduce2 in 0", "1: wait in 0"]),
        ("pool", WAIT_FOR_BOTH),
        ("free-in-stream", ["0: free on gpu0 in 0"]),
        ("non-blocking", ["0: wait in 0", "1: wait in 0"]),
        ("foreign-default", ["0: wait in 99", "0: launch fill16 in 0", "0: wait in 0"]),
        ("first-launch-after-assignment", [*WAIT_FOR_BOTH, "0: copy 16 from gpu0 to gpu0 in 11",
                                           "0: wait in 11", "0: launch get in 11"]),
        ("constant", ["0: copy 4 from host to gpu0 in 11", "0: copy 4 from gpu0 to gpu0 in 11",
                      "0: launch get in 11"]),
        ("first-launch", [*WAIT_FOR_BOTH, "0: copy 16 from gpu0 to gpu0 in 0", "0: wait in 0",
                          "0: launch get in 0"]),
    ],
)  # fmt: skip
def test_order_of_calls_with_two_gpus(run, which, expected):
    done = run(which, "80 80")
    assert done.returncode == 0, done.stderr
    calls = re.sub(r"launch \w*get\w*", "launch get", done.stderr.split("---\n")[1])
    assert [call for call in calls.splitlines() if " load " not in call] == expected


def test_kernel_is_compiled_again_for_a_block_that_it_does_not_fit(run):
    calls = run("wide-block", "80 80", MOST_THREADS=768).stderr.split("---\n")[1]
    assert re.findall(r"load.*|copy|launch", calls) == [
        *["load a cubin", "copy", "launch"],
        *["load PTX for 1024 threads", "copy", "launch", "launch"],  # with its own constants
    ]


def test_each_thread_passes_over_an_old_gpu(run):
    done = run("launch", "61 86")
    assert done.returncode == 0
    assert "running kernels on GPU 1, because GPU 0 is cc61, and CUDA 13 needs cc75" in done.stderr
    assert re.findall(r"(\d): launch", done.stderr) == ["1", "1"]
    assert not re.search("^0: ", done.stderr, re.M)


def test_old_gpus_alone_leave_the_cpu(run):
    done = run("launch", "70 61")
    assert (
        done.returncode == 0
        and "on the CPU, because no GPU can be used: GPU 0 is cc70" in done.stderr
    )
    demanded = run("launch", "70", "gpu")
    assert demanded.returncode == 1 and "GPU 0 is cc70" in demanded.stderr


def test_newer_gpu_takes_the_ptx_on_the_oldest_driver(run):
    done = run("launch", "120")
    assert done.returncode == 0 and "0: load PTX" in done.stderr


def test_gpu_without_code_stops_the_program(run):
    done = run("whole", "75 75")
    assert done.returncode == 0  # it needs no kernel
    done = run("first-launch", "75 75")
    assert done.returncode == 1 and done.stderr.count("---") == 1
    assert re.search(r"several-gpus\.cuf:\d+: error: .*build it with -gpu=cc75", done.stderr)


@pytest.mark.parametrize(
    ("present", "expected"), [([61], [80, 90]), ([70, 86], [86]), ([75, 90], [75, 90])]
)
def test_default_build_leaves_out_old_gpus(monkeypatch, present, expected):
    monkeypatch.setattr(cuda, "present_architectures", lambda: present)
    assert cuda.default_architectures() == expected


def test_gpu_newer_than_nvrtc_gets_the_newest_ptx():
    assert cuda.images_for([990])[-1].architecture == 121


def test_ptx_is_for_a_gpu_that_the_oldest_driver_knows(monkeypatch, tmp_path):
    monkeypatch.setattr(cuda, "_KNOWN_TO_OLDEST_PTX", (80, 100))
    cuda.compile_images("__global__ void k() {}", cuda.images_for([90]), [], tmp_path)
    assert b".version 9.0\n.target sm_80\n" in (tmp_path / "newest.ptx").read_bytes()
    assert (tmp_path / "sm_90.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.skipif(not shutil.which("ptxas"), reason="no ptxas")
@pytest.mark.parametrize("architecture", [75, 90, 120])
def test_ptx_holds_nothing_newer_than_its_version(folder, architecture):
    source = TESTS / "programs/language/threads-cooperate.cuf"
    assert folder.cufc(f"-gpu=cc{architecture},keep", "-c", source).returncode == 0
    ptx = folder.path / "threads-cooperate.gpu.ptx"
    ptx.write_bytes(ptx.read_bytes().rstrip(b"\0"))
    assert ".version 9.0\n" in ptx.read_text()
    done = folder.call("ptxas", "-O0", f"-arch=sm_{architecture}", ptx)
    assert done.returncode == 0, done.stderr
