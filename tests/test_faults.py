"""A fault names its kernel and that one's launch, and on the CPU the line that faulted."""

import re
import sys

import pytest
from harness import TESTS, Folder, has_gpu
from stand_in import build_with_stand_in

SOURCE = TESTS / "runtime" / "faults.cuf"
ILLEGAL = "failed: an illegal memory access"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("faults")).build("-O2", "-s", SOURCE)


def place(mark):
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    line = next(n for n, text in lines if mark in text.partition("  ! ")[2].split(", "))
    return f"{SOURCE}:{line}"


@pytest.mark.parametrize(
    ("way", "title", "line"),
    [
        *((way, "kernel 'work'", "address") for way in ("queued", "status", "allocates")),
        *((way, "kernel 'work'", "address") for way in ("streams", "graph")),
        ("loop", "the kernel loop in faults", "loop-body"),
        ("array", "the array statement in faults", "array"),
    ],
)
def test_message_starts_at_the_launch(folder, program, device, way, title, line):
    done = folder.call(program, "address", way, CUFC_DEVICE=device)
    assert done.returncode == (3 if way == "status" else 1)
    message = done.stderr.removeprefix("STOP 3\n")
    if way == "streams" and "or else" in message:  # a busy GPU may run both kernels at once
        assert re.search(rf"{re.escape(place(way))}\b", message), message
    else:
        assert message.startswith(f"{place(way)}: error: {title} {ILLEGAL}"), message
        assert "or else" not in message, message
    assert message.count("failed: ") == 1, message
    assert device == "gpu" or re.search(rf"\n  at {re.escape(place(line))}\b", message)


@pytest.mark.parametrize("way", ["queued", "streams", "graph"])
def test_stop_has_both_lines(folder, program, device, way):
    done = folder.call(program, "stop", way, CUFC_DEVICE=device)
    stop = f"{place('stop')}: ERROR STOP negative density\n"
    assert done.stderr.startswith(f"{place(way)}: error: kernel 'work' failed: {stop}")


CAUSES = {
    "in-callee": "an illegal memory access",
    "division": "an integer was divided by zero",
    "recursion": "the stack overflowed",
}


def check_causes(folder, program, threads):
    for kind, cause in CAUSES.items():
        done = folder.call(program, kind, "queued", CUFC_DEVICE="cpu")
        first, second, *_ = done.stderr.splitlines()
        assert done.returncode == 1
        assert first.startswith(f"{place('queued')}: error: kernel 'work' failed: {cause}")
        assert re.fullmatch(rf"  at {re.escape(place(kind))}, in {threads}", second)


def test_cpu_finds_the_line_in_a_stripped_program(folder, program):
    check_causes(folder, program, r"(block \(2, 1, 1\)|one of the blocks \([12], 1, 1\) to .*)")


def test_fibers_tell_the_thread(folder):
    program = folder.build("-O2", "-g", "-cpu=fibers", SOURCE)
    check_causes(folder, program, r"thread \(6, 1, 1\) of block \(2, 1, 1\)")


@pytest.mark.skipif(not has_gpu(), reason="no GPU: its code is compiled, but not run")
@pytest.mark.parametrize("kind", ["misaligned", "recursion"])
def test_other_faults_of_a_gpu(folder, program, kind):
    done = folder.call(program, kind, "queued", CUFC_DEVICE="gpu")
    assert done.stderr.startswith(f"{place('queued')}: error: kernel 'work' failed: ")
    assert ("cudaLimitStackSize" in done.stderr) == (kind == "recursion")


DIRECTIVES = """integer :: a(64), i
integer(8) :: far
character(1) :: which
far = 2_8**36 + command_argument_count()
call get_command_argument(1, which)
if (which == 'a') then
  !$acc parallel loop copy(a)
  do i = 1, 64
    a(i*far) = 1
  end do
else if (which == 'o') then
  !$omp target teams distribute parallel do map(a)
  do i = 1, 64
    a(i*far) = 2
  end do
end if
print *, a(1)
end"""


def test_directives_name_their_construct(folder, device):
    program = folder.build("-acc", "-mp=gpu", folder.write("d.f90", DIRECTIVES))
    for which, line, noun in (("a", 8, "compute construct"), ("o", 13, "target region")):
        done = folder.call(program, which, CUFC_DEVICE=device)
        assert done.stderr.startswith(f"d.f90:{line}: error: the {noun} in main {ILLEGAL}")
        assert device == "gpu" or f"\n  at d.f90:{line + 1}\n" in done.stderr
        assert (done.returncode, done.stdout) == (1, "")


def test_python_names_its_own_line(folder, device):
    script = """import cufc
m = cufc.compile("module m\\ncontains\\nattributes(global) subroutine k()\\nstop\\nend\\nend").m
m.k[1, 1]()
m.k[1, 1]()
cufc.synchronize()"""
    done = folder.call(sys.executable, folder.write("user.py", script), CUFC_DEVICE=device)
    assert re.search(r"DeviceError: \S*user\.py:3: kernel 'k' failed: \S+:4: STOP\n$", done.stderr)


def test_marks_leave_few_suspects(folder):
    """Stream 99 is non-blocking. The likeliest suspect comes first."""
    program = build_with_stand_in(folder, "marks.cpp")
    for steps, suspects in {
        "a0 b0 c0": "a",  # the first after a wait needs no mark
        "a0 b0 c0 +a +b": "b",
        "a0 b0 +a +b w0": "",
        "a0 L0 b0 +a": "aL",
        "a0 L0 b0 L0 c0 +a +b +c": "c",
        "a5 b6 c5 +a +b": "ba",
        "a5 b6 +a +b w6": "a",
        "a5 b0 c6 +a +b": "b",
        "a99 b0 +b +a": "ab",
        "(5 a5 b5 c5 )5 d0 G5 +d +a +b": "b",
        "(5 a5 b5 )5 G0 d0 G0 +a +b +d": "d",
        "(5 a5 )5 (6 b6 )6 G0 G0 +b +a": "a",
        "a0 G0 +a": "aG",
    }.items():
        done = folder.call(program, *steps.split(), GPUS="90")
        assert (done.returncode, done.stdout) == (0, suspects), steps
