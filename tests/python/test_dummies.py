"""Allocatables, pointers, results, strings, addresses, COMMON and Python functions."""

import ctypes
import gc
import weakref
from pathlib import Path

import numpy as np
import pytest

import cufc
from cufc.api import runtime


@pytest.fixture(scope="module")
def dummies():
    return cufc.load(Path(__file__).with_name("dummies.cuf"), flags=["-fcheck=bounds"])


@pytest.fixture
def held(dummies):
    return dummies.held


@pytest.fixture
def calling(dummies):
    return dummies.calling


def reals(*values):
    return np.array(values, "f4")


def is_allocated(address):
    return runtime.library().cufc_allocator_of(address) != 0


def test_allocatables_come_back_and_are_freed_with_their_last_view(held):
    a, d, m, p = held.make(2)
    assert (type(a), d.memory, m.memory, p.memory) == (np.ndarray, "device", "managed", "pinned")
    assert [a.sum(), *(each.to_host().sum() for each in (d, m, p))] == [2, 4, 12, 8]
    address, view = d.address, d[1:]
    del d
    assert is_allocated(address) and view[0] == 2
    del view
    assert not is_allocated(address)
    assert held.make(-1) == (None,) * 4 and held.make(0)[0].shape == (0,)


def test_failed_call_frees_what_it_would_have_returned(held):
    address = held.make(14)[1].address  # the pool gives the same blocks again
    with pytest.raises(cufc.DeviceError, match="unlucky"):
        held.make(13)
    assert not is_allocated(address)


def test_changed_allocatable(held):
    a = held.append(held.append(None, 1), 2)
    assert held.append(a, -1) is a and a.tolist() == [-1, -2]
    assert held.append(a, 0) is None
    del a
    assert held.kept.tolist() == [-1, -2]
    d = cufc.to_device(reals(1))
    assert held.regrow(d).to_host().tolist() == [1, 9]
    assert held.double(d) is d and d[0] == 2
    with pytest.raises(TypeError, match="'a' of append is real"):
        held.append(np.ones(1), 1)


def test_lower_bounds_travel_with_the_array(held):
    assert [held.lower(), held.lower(None), held.lower(reals(1))] == [-2, -1, 1]
    assert held.lower(held.make(2)[0]) == 0
    d = cufc.zeros(3, "f4")
    held.mark_first[1, 1](held.tail(d))
    assert d.to_host().tolist() == [0, -1, 0]


def test_scalar_holders(held):
    x, d, p = held.scalars(None, None)
    assert (x, d[()], p) == (1, 7, True)
    assert held.scalars(x, 3)[0] == 2 and held.scalars(x, d)[1][()] == 7
    assert held.boxed() == 1 + 2j


@pytest.mark.parametrize("is_later", [False, True])
def test_pointer_keeps_an_argument_alive(held, is_later):
    a = reals(1, 2, 3, 4)
    owner, p = weakref.ref(a), held.evens(a[:])
    p = held.recall() if is_later else p
    p[0] = 0
    assert a.tolist() == [1, 0, 3, 4]
    del a
    gc.collect()
    assert owner() is not None and p.tolist() == [0, 4]
    del p
    gc.collect()
    assert owner() is None


def test_pointer_keeps_fortrans_memory_alive(held):
    held.pool = np.arange(100_000)
    p = held.in_pool()
    held.drain()
    assert held.pool is None and p[-1] == 99_999
    d = held.fresh(3)
    address, rest = d.address, held.tail(d)
    del d
    assert is_allocated(address) and rest[1] == 5
    del rest
    assert not is_allocated(address)


def test_deallocating_a_pointer_leaves_pythons_memory(held):
    a = reals(1, 2, 3)
    p = held.renew(a[1:])
    assert held.renew(p).tolist() == p.tolist() == [6, 6] and a.tolist() == [1, 2, 3]


def test_memory_that_fortran_may_have_kept_is_not_freed(dummies):
    aliased, a = dummies.aliased, reals(1, 2, 3)
    aliased.assigned(), aliased.second_name(), aliased.in_block(a)
    a[:] = 0
    assert aliased.last.p.tolist() == [3] * 5 and aliased.first_name().sum() == 4
    assert dummies.thief.loot.tolist() == [1, 2, 3]
    grown = aliased.attach(None, 0)
    assert dummies.held.renew(grown[1:]).tolist() == [6, 6] and grown.tolist() == [1, 1]


def test_allocatable_target_is_not_copied(dummies):
    aliased, a = dummies.aliased, reals(0, 1, 2)[1:]
    assert aliased.attach(a, 0) is a and np.shares_memory(aliased.last.p, a)
    grown = aliased.attach(a, 1)
    assert grown.tolist() == [1, 2, 4] and np.shares_memory(aliased.last.p, grown)
    owner = weakref.ref(a.base)
    assert aliased.attach(a, 2) is None
    del a
    assert owner() is not None and aliased.moved.tolist() == [1, 2]
    aliased.moved = [5]
    d = cufc.zeros(9, "f4")
    assert aliased.resize(d[1:], 2).to_host().tolist() == [7, 7] and not d.to_host().any()


def test_swapped_targets_come_back_as_themselves(dummies):
    a, b = reals(1), reals(2, 3)
    first, second = dummies.aliased.swap(a, b)
    assert first is b and second is a
    owner = weakref.ref(a)
    del a, second
    assert owner() is None


def test_scalar_target_is_passed_in_place(dummies):
    x = np.ones((), "f4")
    dummies.aliased.watch(5)
    dummies.aliased.watch(x)
    x *= 2
    assert dummies.aliased.watched == x == 4


def test_hidden_arguments_that_vary_with_gfortran_are_refused(dummies):
    with pytest.raises(AttributeError, match="optional VALUE argument follows one of a derived"):
        dummies.aliased.flagged(k=1)


def test_string_of_unknown_length_is_refused(dummies, held):
    with pytest.raises(TypeError, match="cannot work out the length of 'text'"):
        dummies.aliased.width("ab", 400)
    with pytest.raises(TypeError, match="the length of 'text' of of_integer"):
        dummies.lengths.kind_of(1, "ab")
    assert (dummies.lengths.kind_of(1), dummies.lengths.kind_of(1.0, "ab")) == (1, 2)
    assert held.secretly_or_not(["a"]) == 2
    assert held.secretly_or_not(["ab", "cde"], "f", "gh") == "f  gh"


def test_array_of_one_column_has_its_whole_size(dummies):
    assert dummies.aliased.boxed_sum(np.ones((9, 1), "f4")) == 9


def test_each_pointer_has_its_own_lower_bounds(dummies):
    aliased, a = dummies.aliased, reals(1, 2, 3, 4)
    pointers = [aliased.starting(a, *each) for each in [(0, 1), (5, 1), (1, 1), (7, 2)]]
    assert [aliased.start_of(each) for each in (a, *pointers)] == [1, 0, 5, 1, 7]


def test_generic_chooses_as_fortran_would(dummies):
    pick, get = dummies.choosing.pick, dummies.choosing.get
    assert [pick(1.0, 2.0), pick(1.0, 2), pick(["a"]), pick("a")] == [1, 2, 3, 4]
    assert [pick(np.ones(1, "i4")), pick(cufc.empty(1, "i4"))] == [6, 7]
    assert pick(cufc.empty(1, "i4", memory="managed")) == dummies.choosing.pick_managed()
    assert [get(v=np.float32), get(v=0.0), get(v=int), get(v=[0]).sum()] == [4.5, 8.5, 1, 3]
    with pytest.raises(TypeError, match=r"differ in what they return.*v=float"):
        get()


def test_bounds_of_a_result_by_intrinsics(dummies):
    mask, counts = np.array([1, 0, 1], "i4"), np.array([1, 3, 50], "i4")
    r = dummies.aliased.sized(reals(1, 2), mask, counts, reals(1), Path("abcde  "))
    assert r.shape == (3, 2, 4, 1, 5) and (r == r.size).all()


def test_array_results(held):
    assert held.outer(np.array([1.0, 2]), 2).tolist() == [[0, 1, 2], [0, 2, 4]]
    assert held.outer(np.ones(2), -1).shape == (2, 0)
    assert held.ramp(3).tolist() == [1, 2, 3] and held.ones(2).to_host().tolist() == [1, 1]
    assert held.by_secret().shape == (2,)
    with pytest.raises(AttributeError, match="shape of its result; make it allocatable"):
        held.by_value_of(1)


def test_strings(held):
    assert (held.greet("é "), held.greet(""), held.shout("hé  ")) == ("é é ", "", "hé!")
    assert held.letters(3, "z").tolist() == [b"zzz", b""]
    *scalars, words = held.texts("abc", 5, None)
    assert scalars == ["*bc", "fixed", "trunc", "+ "] and words.tolist() == [b"a", b"bcd"]
    assert held.texts("a", "", "go")[3] == "go+ "
    assert held.longest(["a", "bcd"], 50, "xy") == 23
    with pytest.raises(ValueError, match="'text' of longest holds only 1 bytes"):
        held.longest(["a"], 1, "xy")
    names = np.array(["ab", ""], "S4")
    held.label(names)
    assert names.tolist() == [b"ab", b"abx"]
    with pytest.raises(TypeError, match="'names' of label is changed"):
        held.label(["a", "b"])


def test_assumed_rank_and_bind_c(held):
    assert [held.rank_of(1), held.rank_of(np.ones((2, 3), "f4")[:, ::2])] == [1, 204]
    a = np.zeros((2, 2))
    assert held.for_c(a, "four", "ab", np.ones((2, 3), bool)).tolist() == [3, 6]
    assert a.tolist() == [[0, 0], [4, 0]]


def test_addresses(dummies, held):
    h, d = reals(1, 2), cufc.zeros(2, "f4")
    assert held.fill(h, d, 1) == h.ctypes.data and d.to_host().tolist() == [1, 0]
    held.fill(h.ctypes.data_as(ctypes.c_void_p), d.address, 2)
    assert d[1] == 2 and held.fill(None, 0, 0) == 0
    returned = dummies.aliased.handle = held.fill(h, d, 0)
    assert dummies.aliased.handle["address"] == returned["address"] == h.ctypes.data


def test_elemental(held):
    assert held.axpy(2, 3) == (6, None, True)
    counts = np.zeros((2, 3), "i4")
    y, same, is_big = held.axpy(np.array([[1.0], [2]]), np.arange(1.0, 4), counts)
    assert y.tolist() == [[1, 2, 3], [2, 4, 6]] and (is_big == (y > 4)).all()
    assert same is counts and counts.all()
    many = np.arange(70_000.0)
    assert (held.axpy(2, many)[0] == 2 * many).all()
    assert held.width(np.array(["a", "bc"])).tolist() == [1, 2]
    with pytest.raises(TypeError, match="'x' of axpy needs a plain array of float64"):
        held.axpy(1, reals(1))


def test_common_equivalence_and_entry(dummies):
    module = dummies.overlaid
    module.x, module.part = 2.5, [7, 8]
    dummies.restart(3)
    dummies.advance(2)
    assert module.y.tolist() == dummies.shared.v.tolist() == [0, 2.5, 0]
    assert (dummies.blank_common.time, dummies.blank_common.title) == (3.5, "run")
    assert module.whole.tolist() == [0, 0, 7, 8]


def test_python_and_compiled_functions(calling, held):
    assert calling.total(lambda x: 2 * x, 3) == 12 and calling.total(calling.square, 3) == 14
    assert calling.total(lambda x: calling.total(lambda y: x * y, 2), 2) == 9
    assert sum(calling.total(lambda x, k=k: k, 1) for k in range(600)) == sum(range(600))
    with pytest.raises(TypeError, match="greet does not have the interface of 'f' of total"):
        calling.total(held.greet, 1)
    with pytest.raises(TypeError, match="the function for 'f' of total must be a scalar"):
        calling.total(lambda x: None, 1)


@pytest.mark.parametrize(("name", "reason"), [("curve", "abstract"), ("saved", "pointer")])
def test_what_is_no_procedure_says_so(calling, name, reason):
    with pytest.raises(AttributeError, match=f"cannot be used from Python.*{reason}"):
        getattr(calling, name)


def test_saved_function(calling):
    calling.keep(lambda x: x + 1)
    gc.collect()
    assert calling.total(abs, 1) == 1 and calling.use_saved() == 4
    calling.keep(lambda x: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        calling.use_saved()
    calling.keep()


def test_function_saved_for_two_interfaces(dummies, calling):
    calling.keep(abs)
    assert dummies.calling_single.keep(abs) == calling.use_saved() == 3


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), SystemExit()])
def test_exception_comes_out_as_itself(calling, error):
    seen = []

    def fail(x):
        seen.append(x)
        raise error

    with pytest.raises(type(error)) as raised:
        calling.total(lambda x: calling.total(fail, 3), 3)
    assert raised.value is error and seen == [1] and calling.total(abs, 2) == 3


def test_function_gets_views(calling, held):
    h, d, history = np.arange(6, dtype="f4").reshape(3, 2), cufc.to_device(reals(1, 2)), []

    def visitor(n, local, rows, on_device, name, count):
        assert (n, name, rows.tolist()) == (2, "step", [[0, 1], [4, 5]])
        assert np.shares_memory(rows, h) and not rows.flags.writeable
        held.twice[1, n](on_device)
        local += 10
        history.append(local)
        return count + 1, count == 1

    assert calling.visit(visitor, h, d) == 22 and d.to_host().tolist() == [4, 8]
    assert history[-1].tolist() == [20, 20]
    assert calling.derived(lambda x: history.append(x) or x[::-1] * 1, lambda: "ab") == "ab  ..."
    assert history[-1].sum() == 3


def test_procedure_with_static_locals_is_not_entered_twice(calling):
    assert calling.with_large_local(lambda x: calling.total(abs, 1)) == 2
    with pytest.raises(RuntimeError, match="declare that RECURSIVE"):
        calling.with_large_local(lambda x: calling.with_large_local(abs))


def test_external_is_known_by_its_calls(dummies):
    def fcn(n, x, r, flag):
        r[:], flag[...] = n * x, 5

    r = np.zeros(2)
    assert dummies.residual(fcn, 2, np.array([1.0, 2]), r) == 5 and r.tolist() == [2, 4]
    dummies.drive(fcn, r)
    assert r.tolist() == [4, 8]
    assert dummies.bare(lambda a, k: a[k], reals(1, 2, 3)) == 3
    with pytest.raises(TypeError, match="the shape of its argument 'a' is unknown"):
        dummies.unseen(print, reals(1))
