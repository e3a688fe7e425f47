"""What an Array shares with NumPy's, against NumPy; and the launch shapes of forall."""

import itertools
import random

import numpy as np
import pytest

import cufc
from cufc.api.covering import covering

NUMBERS = ["?", "i1", "i2", "i4", "i8", "f4", "f8", "c8", "c16", "u2", "f2"]


def test_reshape_agrees_with_numpy():
    chance = random.Random(1)
    for _ in range(300):
        order, lying = chance.choice("FC"), chance.choice("FC")
        values = np.arange(96).reshape(4, 6, 4).copy(lying)
        steps = [slice(None), slice(None), slice(None, None, 2), slice(None, None, -1), slice(1)]
        key = tuple(chance.choices(steps, k=3))
        expected, a = values[key], cufc.to_device(values, order=lying)[key]
        shape = [-1]
        for _ in range(chance.randrange(4)):
            left = expected.size // -np.prod(shape)
            shape.append(chance.choice([n for n in range(1, left + 1) if left % n == 0]))
        chance.shuffle(shape)
        got, wanted = a.reshape(shape, order=order), expected.reshape(shape, order=order)
        assert np.array_equal(got.to_host(), wanted)
        assert (got.address == a.address) == np.shares_memory(wanted, expected)


def test_reshape_follows_fortran_and_refuses():
    a = cufc.to_device(np.arange(6))
    assert a.reshape(2, -1)[0, 1] == 2 and a[:1].reshape(()).shape == ()
    assert a[:0].reshape(0, 5).shape == (0, 5) and a.reshape(6, copy=True).address != a.address
    for wrong in [(4,), (-1, -1), (-2, -3), (0, -1)]:
        with pytest.raises(ValueError, match="cannot reshape 6 elements"):
            a.reshape(wrong)
    with pytest.raises(ValueError, match="needs a copy"):
        a.reshape(2, 3).T.reshape(6, order="F", copy=False)
    as_numpy_has_it = cufc.asarray(np.eye(4))[::2]
    with pytest.raises(ValueError, match='needs order="C"'):
        as_numpy_has_it.reshape(-1)
    assert as_numpy_has_it.reshape(2, 1, 4)[1, 0, 2] == 1
    with pytest.raises(ValueError, match="order is F or C"):
        a.reshape(6, order="K")


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_astype_agrees_with_numpy():
    given = np.array([[0, 1.75, 100, 3j], [-2.5 + 1j, 0.25, -7, 2]])
    for first, second in itertools.product(NUMBERS, repeat=2):
        values = (abs(given) if "u2" in (first, second) else given).astype(first)
        for part, order in [(np.s_[:], "F"), (np.s_[:, ::-2], "C")]:
            got = cufc.to_device(values)[part].astype(second, order)
            assert got.dtype == second and got.is_contiguous(order)
            assert np.array_equal(got.to_host(), values[part].astype(second)), (first, second)
    wide = np.arange(100_000) * (2**40 + 2**16) + 1
    for dtype in ("i2", "f4"):
        assert np.array_equal(cufc.to_device(wide).astype(dtype).to_host(), wide.astype(dtype))
    a = cufc.zeros(0)
    assert a.astype("f8", copy=False) is a and a.astype("i4").shape == (0,)


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_chains_of_methods_agree_with_numpy():
    """A store at the end shows whether both made views, or both copies."""
    chance = random.Random(2)
    for _ in range(250):
        shape = chance.choices([0, 1, 1, 2, 2, 3, 4, 4, 6], k=chance.randrange(5))
        order, memory = chance.choice("FC"), chance.choice(["device", "managed", "pinned"])
        values = (np.arange(np.prod(shape)) % 99).reshape(shape)
        first = theirs = np.array(values, chance.choice(NUMBERS), order=order)
        start = ours = cufc.to_device(first, order=order, memory=memory)
        for _ in range(4):
            step = _random_step(chance, theirs)
            ours, theirs = step(ours), step(theirs)
            assert ours.dtype == theirs.dtype and np.array_equal(ours.to_host(), theirs)
            assert ours.is_contiguous() == theirs.flags.f_contiguous
        ours[...] = theirs[...] = np.ones((), theirs.dtype)
        assert np.array_equal(start.to_host(), first)


def _random_step(chance, model):
    order, dtype = chance.choice("FC"), chance.choice(NUMBERS)
    slices = [slice(None), slice(None, None, 2), slice(None, None, -1), slice(1, None)]
    key, shape = (*chance.choices(slices, k=model.ndim), ...), [*model.shape, 1]
    chance.shuffle(shape)
    shape[:2] = [np.prod(shape[:2])]
    like = {cufc.Array: cufc.zeros_like, np.ndarray: np.zeros_like}
    steps = [
        lambda a: a.T,
        lambda a: a[key] if a.ndim else a,
        lambda a: a.copy(order),
        lambda a: a.astype(dtype, order),
        lambda a: a.astype(a.dtype, order, copy=False),
        lambda a: a.reshape(shape, order=order),
        lambda a: like[type(a)](a, order=order),
    ]
    return chance.choices(steps, [3, 4, 1, 2, 1, 4, 0.3])[0]


@pytest.mark.parametrize("memory", ["device", "managed", "pinned"])
def test_copies_and_likenesses(memory):
    a = cufc.to_device([[1, 2, 3], [4, 5, 6]], "i2", memory=memory)
    copy, real, zeros = a.T.copy(), a.astype("f4"), cufc.zeros_like(a.T)
    a[:] = 0
    assert copy.to_host().tolist() == real.T.to_host().tolist() == [[1, 4], [2, 5], [3, 6]]
    assert zeros.to_host().tolist() == [[0, 0]] * 3 and zeros.dtype == "i2"
    for made in (copy, real, zeros, cufc.empty_like(a)):
        assert made.memory == memory and made.is_contiguous()


def test_likeness_of_host_arrays():
    host = np.ones((2, 3), "f4")
    like = cufc.empty_like(host)
    assert (like.shape, like.dtype, like.memory, like.strides) == ((2, 3), "f4", "device", (4, 8))
    assert cufc.zeros_like([1, 2], "f4", shape=3).to_host().tolist() == [0, 0, 0]
    copy = cufc.asarray(host).copy()
    host[:] = 0
    assert copy.memory == "host" and copy.astype("i4").to_host().sum() == 6


@pytest.mark.parametrize("shape", [1, 1000, 0, (3, 50), (70, 3, 5), (1, 1, 70000), (4, 0)])
def test_forall_visits_each_element_once(sample, shape):
    stream = cufc.Stream(non_blocking=True)
    a = cufc.zeros((*np.atleast_1d(shape), 1, 1)[:3], "i4", stream=stream)
    sample.count_visits.forall(shape, stream=stream)(a)
    assert (a.to_host() == 1).all()


def test_forall_keeps_to_limits(sample):
    assert covering((1000, 1, 1), 1024, (3, 1, 1)) == ((6, 1, 1), (256, 1, 1))
    assert covering((1000, 10**6, 1), 1024, (1, 1, 1)) == ((63, 62500, 1), (16, 16, 1))
    for wrong in [-1, (), (1, 1, 1, 1), (1, 10**8)]:
        with pytest.raises(ValueError, match=r"forall takes|no launch"):
            sample.count_visits.forall(wrong)
    with pytest.raises(TypeError, match="an integer or a shape"):
        sample.count_visits.forall(2.5)
    with pytest.raises(TypeError, match="positional"):  # Numba's second argument is the block
        sample.count_visits.forall(1000, 256)
