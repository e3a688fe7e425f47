"""A script for test_failures.py. Its last steps change the device for the rest of the process."""

import faulthandler

import numpy as np
import pytest
from marked_lines import FAILURES, FINDINGS, FLAGS, at

import cufc

faulthandler.dump_traceback_later(300, exit=True)
m = cufc.load(FAILURES, flags=[*FLAGS, "-Mbounds"]).kernel_failures


def fails(pattern, call, *arguments, kind=cufc.DeviceError):
    with pytest.raises(kind, match=f"(?s){pattern}") as raised:
        call(*arguments)
        cufc.synchronize()
    return str(raised.value)


def numbers(count):
    return cufc.to_device(np.arange(count, dtype="i4"))


def check_device():
    a = numbers(64 * 500)
    m.mirror[500, 64](a, 0)
    assert (a.to_host() == np.arange(a.size).reshape(500, 64)[:, ::-1].ravel()).all()
    assert m.total_of(a, a.size) == a.size * (a.size - 1) // 2


def check_stops():
    stream = cufc.Stream(non_blocking=True)
    for culprit, where in ((1, None), (64 * 300 + 40, None), (2, stream)):
        pattern = rf"failing_kernels.py:\d+: kernel 'mirror' failed: {at('mirror')}.*STOP culprit$"
        fails(pattern, m.mirror[500, 64, 0, where], numbers(64 * 500), culprit)
        check_device()
    fails(f"^{at('go_on_after')}: kernel 'mirror' failed", m.go_on_after, numbers(64))
    check_device()
    for size in (3, 40_000):
        fails(f"^{at('total_of')}.*{at('beyond')}", m.total_of, numbers(size), 2 * size)
        check_device()


def check_threads_that_wait():
    fails(at("relay"), m.relay[4, 1], numbers(1), 2)
    m.relay[4, 1](turn := numbers(1), 0)
    assert turn[0] == 4
    for culprit in (1, 3):
        fails(at("rotate"), m.rotate[4, 1], numbers(4), culprit)
        m.rotate[4, 1](a := numbers(4), 0)
        assert a.to_host().tolist() == [1, 2, 3, 0]


def check_runs_graphs_and_mappings():
    plain, x = cufc.load(FAILURES, flags=FLAGS).kernel_failures, np.array([1, -1], "i4")
    for _ in range(2):
        fails(at("after_steps"), plain.after_steps, numbers(50_000), 30)
        assert plain.after_steps(numbers(50_000), 50) == 50 * 50_000
        fails(at("from_graph"), plain.from_graph, 1)
        assert plain.from_graph(0) == 100_000
    fails(at("double_mapped"), plain.double_mapped, x)
    x[:] = 3, 4
    plain.double_mapped(x)
    assert x.tolist() == [6, 8]


def check_bad_address():
    message = fails("'store' failed: an illegal memory", m.store[1, 1], numbers(1), 2**44)
    assert ("spoiled the GPU" in message) == (cufc.device() == "gpu")
    if cufc.device() == "cpu":
        fails(f"\n  at {at('store')}", m.store[1, 1], numbers(1), 2**44)
        check_device()


def check_sanitizer():
    older = numbers(64)
    checked = cufc.load(FINDINGS, flags=["--sanitize"]).findings
    for pattern, call, *arguments in (
        ("a race on shared memory", checked.mirror[1, 64], older, False),
        (f"^{at('load', FINDINGS)}: a.33", checked.mirror[1, 64], numbers(32), True),
        (f"^{at('early', FINDINGS)}: the host reads", checked.first_of_mirror, False),
    ):
        fails(pattern, call, *arguments, kind=cufc.SanitizerError)
        assert checked.first_of_mirror(True) == 64
    checked.mirror[1, 64, 0, cufc.Stream(non_blocking=True)](a := numbers(64), True)
    assert a.to_host()[0] == 63
    del older, arguments
    check_device()
    check_default_stream(checked)


def check_default_stream(checked):
    """Fortran chooses one that the legacy stream does not wait for."""
    stream, a, firsts = cufc.Stream(non_blocking=True), numbers(64), []
    checked.choose_stream(stream.handle)
    checked.mirror[1, 64](a, True)
    firsts.append(a.to_host()[0])
    checked.mirror_between(a, lambda: firsts.append(a.to_host()[0]))
    assert [*firsts, a.to_host()[0]] == [63, 0, 63]
    checked.choose_stream(0)


check_stops()
check_threads_that_wait()
check_runs_graphs_and_mappings()
if cufc.device() == "gpu":
    check_default_stream(cufc.load(FINDINGS).findings)
    fails("already uses a GPU", lambda: cufc.load(FINDINGS, flags=["--sanitize"]))
check_bad_address()
if cufc.device() == "cpu":
    check_sanitizer()
print("survived")
