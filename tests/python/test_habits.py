"""What users of NumPy and of older Fortran do without thinking about it."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cufc


@pytest.fixture(scope="module")
def habits():
    return cufc.load(Path(__file__).with_name("habits.cuf"), flags=["-fcheck=all"]).habits


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
def test_copy_has_memory_of_its_own(clone):
    a = cufc.to_device(np.eye(2), memory="managed", order="C")
    b = clone(a)
    b[0, 0] = 9
    assert (a[0, 0], b[1, 1], b.memory, b.strides) == (1, 1, "managed", a.strides)
    with pytest.raises(TypeError, match="cannot be copied"):
        clone(cufc.Stream())


@pytest.mark.parametrize(
    "statement",
    ["a += np.ones(2)", "a == 0", "bool(a)", "a.shape = 1, 2", "cufc.to_device([1.5], 'i4')"],
)
def test_what_would_silently_do_something_else_is_refused(statement):
    with pytest.raises((TypeError, AttributeError)):
        exec(statement, globals(), {"a": cufc.zeros(2, memory="pinned")})


def test_generic_prefers_the_natural_kind(habits):
    given = [1, 2**40, np.int8(1), np.int64(1), 1.0, np.float32(1)]
    assert [habits.kind_of(each) for each in given] == [4, 8, 1, 8, -8, -4]


@pytest.mark.parametrize(
    "call",
    [
        lambda m, a: m.by_component((2, 2), a),
        lambda m, a: m.by_value[1, 1]((2, 2), cufc.to_device(a)),
        lambda m, a: m.by_module(a),
        lambda m, a: m.by_element(np.array([2, 2], "i4"), a),
        lambda m, a: m.by_nested(("", [[7, 2], [2, 7]]), a),
        lambda m, a: m.by_function(-2, np.ones((2, 1)), a),
    ],
)
def test_bounds_from_other_data_are_checked(habits, call):
    call(habits, np.ones((2, 2), order="F"))
    with pytest.raises(ValueError, match=r"'a'.*needs 2 elements along axis 0"):
        call(habits, np.ones((4, 4), order="F"))


def test_records_and_strings(habits):
    habits.names = ["ab", "é"]
    assert habits.is_ab(("ab", 0)) and habits.is_ab({"text": b"ab", "counts": 1})
    for wrong in [("abcde", 0), ("ab", 1.5), ("ab", 2**40)]:
        with pytest.raises(TypeError, match="'l' of is_ab"):
            habits.is_ab(wrong)
    with pytest.raises(ValueError, match="read-only"):
        cufc.to_device([(1, 2)], habits.grid)[0]["nx"] = 7


def test_scalar_without_intent_comes_back_in_an_array(habits):
    total = np.zeros(())
    habits.sum_of(3, np.ones(3), lambda_=total)
    assert total == 3


def test_variables_with_other_names_in_the_library(habits):
    assert (habits.plain, copy.copy(habits).named) == (11, 12)
    habits.shared = 1
    assert habits.shared == 1


def test_view_outlives_its_allocation(habits):
    habits.resize(100_000)
    host, on_device = habits.host, habits.on_device
    address = on_device.address
    habits.resize(3)
    other = cufc.zeros(100_000)
    assert host[-1] == on_device[-1] == 100_000 and other.address != address
    habits.host, habits.on_device = [1], [2, 2]
    del on_device
    assert cufc.empty(100_000).address == address


def test_stop_within_a_print_leaves_the_unit_free(habits, capfd):
    for how, message in ((-1, "ERROR STOP negative"), (-2, "EXIT 3")):
        with pytest.raises(cufc.DeviceError, match=message):
            habits.show(how)
    habits.show(5)
    assert capfd.readouterr().out.split() == ["5"]


def test_threads_do_not_share_local_arrays(habits):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(habits.accumulate, range(8))) == list(range(8))
