"""Whatever would end a Fortran program is an exception, and later calls work."""

import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import HERE
from marked_lines import FAILURES, FINDINGS, FLAGS, at

import cufc
from cufc.api import runtime


@pytest.fixture(scope="module")
def failures():
    return cufc.load(FAILURES, flags=FLAGS)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("open", "Cannot open file '.*absent': No such file or directory"),
        ("value", "Bad integer for item 1 in list input$"),
        ("end", "End of file\n  on unit 12"),
        ("end but err", "End of file"),
        ("format", r"Unexpected element '\?' in format"),
        ("rewind", "Cannot REWIND a file opened for DIRECT access"),
        ("unit", "Unit number in I/O statement too large"),
        ("defined", "STOP shy\n  called from"),
        ("defined in namelist", "STOP shy\n  called from"),
        ("matmul", "Incorrect extent in argument B in MATMUL"),
        ("reshape", "Incorrect size in SOURCE argument to RESHAPE"),
        ("within print", ""),
        ("seed", "Array size of PUT is too small"),
        ("allocate", "Error allocating"),
        ("division", "an integer was divided by zero"),
        ("address", "host code used a bad address"),
        ("recursion", "host code used a bad address, or its stack overflowed"),
        ("stop", "ERROR STOP 3$"),
    ],
)
def test_failure_of_host_code(failures, tmp_path, monkeypatch, capfd, how, message):
    monkeypatch.chdir(tmp_path)
    cufc.device(), capfd.readouterr()  # the choice may have a message
    kind = MemoryError if how == "allocate" else cufc.FortranError
    for _ in range(2):
        with pytest.raises(kind, match=f"^{at(how.removesuffix(' in namelist'))}: {message}"):
            failures.host_failures.fail(how, "data")
        assert failures.host_failures.round_trip("data") == 42
    assert capfd.readouterr().err == ""


def test_stop_restores_the_rounding_mode(failures):
    with pytest.raises(cufc.FortranError, match="upwards"):
        failures.host_failures.stop_in_other_mode()
    assert np.float64(1) + 1e-30 == 1


def test_function_within_a_print_may_call_fortran(failures, capfd):
    total_of, a = failures.kernel_failures.total_of, cufc.full(3, 2, "i4")
    failures.host_failures.print_result(lambda: total_of(a, 3))
    assert capfd.readouterr().out == "6.0\n"


@pytest.mark.parametrize("culprit", [0, 2])
def test_failure_in_an_openmp_team(failures, culprit):
    for step, message in enumerate((f"{at('in team')}: STOP first", "critical", "by zero"), 1):
        with pytest.raises(cufc.FortranError, match=message):
            failures.host_failures.in_team(culprit, step)
        assert failures.host_failures.in_team(culprit, 0) == 55


def test_stop_ends_the_capture_that_the_call_began(failures):
    stream = cufc.Stream()
    with pytest.raises(cufc.FortranError, match="captured"):
        failures.kernel_failures.stop_in_capture(stream.handle)
    failures.kernel_failures.tick[1, 1, 0, stream]()
    stream.synchronize()
    assert failures.kernel_failures.ticks == 1


def test_stop_frees_local_device_arrays(failures):
    m = failures.kernel_failures
    m.stop_with_locals(1)
    with pytest.raises(cufc.FortranError, match="locals"):
        m.stop_with_locals(123_456)
    slots = [runtime.library().cufc_allocator_of(-each) for each in m.addresses.tolist()]
    assert slots == [0, 0, m.kept.allocator]


@pytest.fixture
def handle():
    before = signal.getsignal(signal.SIGINT)
    yield lambda handler: signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("how", ["launches", "waits", "regions"])
def test_ctrl_c_ends_a_loop(failures, handle, how):
    m, flag = failures.kernel_failures, np.zeros(1, "i4")
    handle(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        m.spin(signal.SIGINT, how, flag)
    assert m.launches >= 10 and m.total_of(cufc.full(5, 2, "i4"), 5) == 10


def test_own_handler_of_ctrl_c_lets_the_loop_go_on(failures, handle):
    flag = np.zeros(1, "i4")
    handle(lambda *_: flag.fill(1))
    failures.kernel_failures.spin(signal.SIGINT, "launches", flag)
    assert flag[0] == 1


def test_failures_of_kernels(device):
    script = Path(__file__).with_name("failing_kernels.py")
    done = HERE.call(sys.executable, script, CUFC_DEVICE=device, CUFC_NUM_THREADS="3")
    assert not done.stderr, done.stderr
    assert (done.returncode, done.stdout) == (0, "survived\n")


def test_signals_of_other_code_reach_faulthandler(failures):
    script = f"""import ctypes, cufc, faulthandler
faulthandler.enable()
m = cufc.load({str(FAILURES)!r}, flags={FLAGS}).host_failures
try:
    m.fail("address", "")
except cufc.FortranError:
    ctypes.string_at(8)"""
    done = HERE.call(sys.executable, "-c", script, CUFC_DEVICE="cpu")
    assert done.returncode == -signal.SIGSEGV and "in string_at" in done.stderr


def test_sanitized_library_chooses_the_device():
    script = f"""import cufc
cufc.load({str(FINDINGS)!r}, flags=["--sanitize"])
print(cufc.device())"""
    done = HERE.call(sys.executable, "-c", script, CUFC_DEVICE="gpu")
    assert (done.stdout, done.stderr) == ("cpu\n", "")
