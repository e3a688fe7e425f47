"""Procedures, kernels and module data, called from Python."""

import pydoc
import threading

import numpy as np
import pytest

import cufc

NUMBERED = [[11, 12, 13], [21, 22, 23]]


@pytest.mark.parametrize(
    "view", [lambda a: a[:2, :3], lambda a: a[3:0:-2, 1::2], lambda a: a.T[:2, 1:4]]
)
@pytest.mark.parametrize("order", ["F", "C"])
def test_indices_keep_their_meaning(sample, order, view):
    whole, expected = cufc.zeros((4, 6), "i4", order=order), np.zeros((4, 6), "i4")
    sample.number[1, (2, 3)](view(whole), 0)
    view(expected)[...] = NUMBERED
    assert whole.to_host().tolist() == expected.tolist()


def test_explicit_shape_optional_and_shared_memory(sample):
    a = cufc.zeros((2, 4), "i4")
    sample.number_fixed[1, (2, 3)](a, n=3, M=2)
    assert a[:, :3].to_host().tolist() == NUMBERED
    sample.number_fixed[1, (2, 3)](a, 2, 3, cufc.full((), 7, "i4"))
    assert a[1, 2] == 7
    line, stream = cufc.to_device([1, 2, 3], "f4"), cufc.Stream(non_blocking=True)
    sample.reverse[1, 3, 12, stream](line)
    assert line.to_host().tolist() == [3, 2, 1]


def test_scalars_in_and_out(library, sample):
    assert sample.mix(1, 2, 3j, True, "é") == 2103 + 3j
    assert sample.MIX(1, np.float32(2), 0, flag=False, text="", more=2**40) == 3 + 2**40
    moved, count, done = sample.advance((1.5, 1), None, 0)
    assert (moved.item(), count, done) == ((1.5, 2), 1, False)
    moved, count, done = sample.advance({"n": 0, "x": 2}, lambda_=3, count=count)
    assert (moved["x"], count, done) == (6, 2, True)
    assert library.outside(4) == 8


def test_derived_types(sample):
    start = np.zeros(2, sample.cell)
    start["phase"] = 1, 1j
    cells = cufc.to_device(start)
    sample.turn[1, 2](cells, sample.origin)
    assert cells["phase"].to_host().tolist() == [1j, -1]
    assert (cells[1]["tag"], cells[1]["weights"].tolist()) == (2, [0.5, 2])


def test_host_arrays_and_generics(sample):
    a = np.ones((2, 2), order="F")
    sample.double_rows(a, np.arange(4.0)[::-2])
    assert a.tolist() == [[5, 1], [3, 1]]
    given = [1.0, 1, cufc.empty(1, "f4"), np.ones(1, "f4")]
    assert [sample.which(each) for each in given] == [1, 2, 3, 4]
    with pytest.raises(TypeError, match="no specific of which"):
        sample.which("text")


def test_parameters_and_variables(sample):
    assert (sample.wide, sample.title, sample.table[1, 0]) == (8, "héllo", 2)
    assert sample.is_ready is True and sample.counter == 5 and sample.field is None
    sample.counter, sample.field = 4, np.zeros((2, 3))
    sample.weights[1] = 10
    sample.use_module[1, 2]()
    assert sample.field[:, 0].to_host().tolist() == [4, 40]
    sample.grid[1, 2] = 9
    assert sample.grid.tolist() == [[1, 1, 1], [1, 1, 9]]
    sample.history = [1]
    sample.history = [1, 2, 3]
    assert sample.total(cufc.full(2, 10, "f4", memory="managed")) == 26
    with pytest.raises(TypeError, match="'rows' of module sample must be a scalar of integer"):
        sample.rows = 1.5
    with pytest.raises(AttributeError, match="protected"):
        sample.version = 4


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("hidden", "has no public 'hidden'"),
        ("on_device_only", "only a kernel can call"),
    ],
)
def test_what_python_cannot_use_says_why(sample, name, reason):
    with pytest.raises(AttributeError, match=reason):
        getattr(sample, name)


def integers(*shape, **options):
    return cufc.zeros(shape, "i4", **options)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.number[1, 1](cufc.zeros((1, 1)), 0), TypeError, "'a' of number is integer"),
        (lambda m: m.number[1, 1](integers(1), 0), TypeError, "'a' of number has rank 2"),
        (lambda m: m.number[1, 1]([[1]], 0), TypeError, "'a' of number must be an array"),
        (lambda m: m.number[1, 1](integers(1, 1, memory="pinned"), 0), TypeError, "'a'.*pinned"),
        (lambda m: m.number[1, 1](integers(1, 1), 0.5), TypeError, "'base' of number"),
        (lambda m: m.number[1, 1](integers(1, 1), 2**31), ValueError, "'base' of number"),
        (lambda m: m.number[1, 1](integers(1, 1)), TypeError, "'base' of number is missing"),
        (lambda m: m.number[1, 1](1, 2, 3), TypeError, r"takes \(a, base\)"),
        (lambda m: m.number[1, 1](integers(1, 1), a=1), TypeError, "two values for argument 'a'"),
        (lambda m: m.number(integers(1, 1), 0), TypeError, r"number\[grid, block\]"),
        (lambda m: m.number[1.5, 1], TypeError, "grid"),
        (lambda m: m.number_fixed[1, 1](integers(2, 2), 2, 3), ValueError, "'a'.*at least 3"),
        (lambda m: m.number_fixed[1, 1](integers(3, 3), 2, 3), ValueError, "'a'.*needs 2"),
        (lambda m: m.number_fixed[1, 1](integers(2, 3, order="C"), 2, 3), ValueError, "C order"),
        (lambda m: m.double_rows(np.ones((3, 1)), np.ones(2)), ValueError, "'a'.*needs 2"),
        (lambda m: m.double_rows(cufc.zeros((2, 1)), np.ones(2)), TypeError, "'a'.*to_host"),
        (lambda m: m.double_rows(np.ones((2, 1)), np.broadcast_to(1.0, 2)), ValueError, "'b'"),
        (
            lambda m: m.double_rows(np.broadcast_to(1.0, (2, 1)), np.ones(2)),
            ValueError,
            "read-only",
        ),
        (lambda m: m.total(cufc.zeros(2, "f4")), TypeError, "'a' of total is managed"),
        (lambda m: m.advance((1, 2, 3), count=1), TypeError, "'p' of advance"),
    ],
)
def test_wrong_argument_is_named(sample, call, error, message):
    with pytest.raises(error, match=message):
        call(sample)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (1, "ERROR STOP gave up"),
        (2, r"sample.cuf:\d+: out of memory"),
        (3, r"sample.cuf:\d+: invalid configuration"),
        (4, r"sample.cuf:\d+: cannot assign an array of shape \(3\)"),
        (5, "above upper bound of 2"),
    ],
)
def test_failure_leaves_the_interpreter_alive(sample, how, message):
    with pytest.raises(cufc.DeviceError, match=message):
        sample.fail(how)
    assert sample.fail(0) is None


def test_failed_launch_raises_once(sample):
    with pytest.raises(
        cufc.DeviceError, match=r"calls\.py:\d+: invalid configuration.*\(2000, 1, 1\)"
    ):
        sample.number[1, 2000](integers(1, 1), 0)
    sample.number[1, 1](integers(1, 1), 0)


def test_call_releases_the_gil(sample):
    flag = np.zeros(2, "i4")
    waiter = threading.Thread(target=sample.wait_for, args=[flag])
    waiter.start()
    while not flag[0]:
        pass
    flag[1] = 1
    waiter.join()
    assert flag.all()


def test_help_shows_the_fortran(sample):
    assert "integer, value :: base" in pydoc.render_doc(sample.number)
    assert "subroutine double_rows(a, b)" in pydoc.render_doc(sample)
    assert "number" in dir(sample) and "cudamalloc" not in dir(sample)
