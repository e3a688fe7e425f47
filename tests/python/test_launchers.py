"""The runtime makes plain launches itself. Each must do what one through Python does."""

import itertools
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cufc
from cufc.api import producers

ROUNDS = 3_000_000  # of slowly_add_one


@pytest.fixture(scope="module")
def kernels():
    return cufc.load(Path(__file__).with_name("launchers.cuf")).launched


def needs_python(launch, *arguments):
    """Launches twice, and says if Python took part in the second."""
    called = []
    for watcher in (None, lambda frame, event, _: called.append(frame.f_code.co_name)):
        sys.setprofile(watcher)
        try:
            launch(*arguments)
        finally:
            sys.setprofile(None)
    return "_launch" in called


class Pointer:
    __slots__ = ("device_id", "ptr")


class LikeCuPy:
    """What cufc reads of a CuPy array. `become` changes it in place."""

    __slots__ = ("data", "dtype", "own", "shape", "strides")
    current_stream = SimpleNamespace(ptr=0)

    def __init__(self, own):
        self.become(own)

    def become(self, own):
        self.own, self.dtype, self.shape, self.strides = own, own.dtype, own.shape, own.strides
        self.data = Pointer()
        self.data.ptr, self.data.device_id = own.address, 0

    def __dlpack_device__(self):
        return self.own.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.own.__dlpack__(**options)


@pytest.fixture(scope="module", autouse=True)
def like_cupy():
    cuda = SimpleNamespace(
        MemoryPointer=Pointer, get_current_stream=lambda device: LikeCuPy.current_stream
    )
    producers.add_cupy(SimpleNamespace(ndarray=LikeCuPy, cuda=cuda))


@pytest.fixture(params=["own", "like CuPy", "cupy", "torch"])
def wrap(request):
    """Gives a view of a cufc.Array, of another library or of cufc's own."""
    if request.param == "cupy" and cufc.device() != "gpu":
        pytest.skip("no GPU")
    if request.param in ("cupy", "torch"):
        return pytest.importorskip(request.param).from_dlpack
    return LikeCuPy if request.param == "like CuPy" else lambda a: a


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    with module.device("cuda" if cufc.device() == "gpu" else "cpu"):
        yield module


SCALARS = (-128, 32767, -(2**31), 2**40, 0.1, 0.1, 1 - 2j, True)


def test_scalars_arrive_as_through_python(kernels):
    seen, launch = cufc.zeros(11), kernels.echo[1, 1]
    numpys = (np.int8(1), np.int16(2), np.int32(3), np.int64(4), np.float32(5), np.float64(6))
    for arguments in [
        SCALARS,
        (*SCALARS, 7, cufc.full(1, 2.5, "f4")),
        (*SCALARS, None, LikeCuPy(cufc.full((), 3.5, "f4"))),
        (*numpys, 0j, False, 0),
        (0, 0, 0, 0, 2**24 + 1, 2**53 + 1, 1j, False),
        (0, 0, 0, 0, float("inf"), -1.0, 1j, False),
    ]:
        launch(
            seen, arguments[0], **dict(zip(kernels.echo._names[2:], arguments[1:], strict=False))
        )
        expected = seen.to_host()
        assert not needs_python(launch, seen, *arguments)
        seen[:] = 99
        launch(seen, *arguments)
        assert seen.to_host().tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("at", "value", "error"),
    [
        (0, 128, ValueError), (1, -32769, ValueError), (2, 2**31, ValueError),
        (3, 2**63, ValueError), (2, 1.0, TypeError), (2, True, TypeError), (2, None, TypeError),
        (4, 1e39, ValueError), (5, 1j, TypeError), (7, 1, TypeError),
    ],
)  # fmt: skip
def test_wrong_scalar_is_refused_after_right_ones(kernels, at, value, error):
    seen, launch = cufc.zeros(11), kernels.echo[1, 1]
    assert not needs_python(launch, seen, *SCALARS)
    with pytest.raises(error, match=f"'{kernels.echo._names[at + 1]}' of echo"):
        launch(seen, *SCALARS[:at], value, *SCALARS[at + 1 :])


def test_wrong_count_is_refused(kernels):
    a = cufc.zeros((2, 3), "f4")
    assert not needs_python(kernels.number[1, 1], a)
    for arguments in [(), (a, a)]:
        with pytest.raises(TypeError, match="number"):
            kernels.number[1, 1](*arguments)


@pytest.mark.parametrize("order", "FC")
def test_sections_are_described(kernels, wrap, order):
    for key in [np.s_[:, :], np.s_[1::2, 2:], np.s_[3:4, ::3], np.s_[:2, 4:5]]:
        whole, expected = cufc.zeros((5, 6), "f4", order=order), np.zeros((5, 6))
        view = wrap(whole[key])
        assert not needs_python(kernels.number[1, 1], view)
        whole[...] = 0
        kernels.number[1, 1](view)
        i, j = np.indices(expected[key].shape)
        expected[key] = 10 * i + j + 11
        assert np.array_equal(whole.to_host(), expected)


def test_kernel_bound_to_c_gets_its_own_descriptor(kernels, wrap):
    a = cufc.zeros(6, "f4")
    for part in (a[:2], a[::2], a):
        kernels.count_in_c[1, 1](wrap(part))
    assert a.to_host().tolist() == [0, 2, 0, 0, 3, 6]


def test_wrong_array_is_refused_after_a_right_one(kernels, wrap):
    launch = kernels.rotate[1, 2]
    assert not needs_python(launch, wrap(cufc.zeros(2, "c8")), 2)
    for wrong, error, words in [
        (cufc.zeros(2, "f8"), TypeError, "needs dtype complex64"),
        (cufc.zeros((2, 1), "c8"), TypeError, "has rank 1"),
        (cufc.zeros(4, "c8")[::2], ValueError, "must be contiguous"),
        (cufc.zeros(1, "c8"), ValueError, "needs at least 2"),
    ]:
        for view in [wrap(wrong)] * 2:
            with pytest.raises(error, match=words):
                launch(view, 2)


def test_bounds_are_judged_as_by_python(kernels, wrap):
    a, launch, taken = wrap(cufc.zeros((2, 3), "f4")), kernels.bounded[1, 1], 0
    for shape in [(4, 7), (5, 6), (5, 22)]:
        b = wrap(cufc.zeros(shape, "f4"))
        for m, n in itertools.product([-3, 2, 5], [-3, -2, 0, 1, 2, 2**31 - 1]):
            try:
                launch(a=a, b=b, m=m, n=n)
            except ValueError as error:
                with pytest.raises(ValueError, match=re.escape(str(error))):
                    launch(a, b, m, n)
            else:
                assert not needs_python(launch, a, b, m, n)
                taken += 1
    assert taken == 9


def test_random_views_fare_as_through_python(kernels, wrap):
    draw = random.Random(1)
    steps = [1, 1, 2] + [-1, -2] * (wrap is LikeCuPy)

    def outcome(whole, launch, *arguments, **keywords):
        whole[...] = 1
        try:
            launch(*arguments, **keywords)
        except (TypeError, ValueError) as error:
            return repr(error)
        return whole.to_host().tolist()

    for _ in range(100):
        kernel, dtype, rank = draw.choice([(kernels.number, "f4", 2), (kernels.rotate, "c8", 1)])
        shape = [draw.randint(2, 5) for _ in range(draw.choice([rank] * 6 + [1, 2, 3]))]
        whole = cufc.zeros(shape, draw.choice([dtype] * 8 + ["f8", "i4"]), order=draw.choice("FC"))
        key = tuple(slice(draw.randrange(n), None, draw.choice(steps)) for n in shape)
        arguments = [wrap(whole[key]), draw.randint(1, 3)][: len(kernel._names)]
        by_name = dict(zip(kernel._names, arguments, strict=True))
        expected = outcome(whole, kernel[1, 1], **by_name)
        assert outcome(whole, kernel[1, 1], *arguments) == expected


def test_array_that_changes_in_place_is_read_again(kernels):
    first, second = cufc.zeros((2, 3), "f4"), cufc.zeros((3, 2), "f4")
    array, launch = LikeCuPy(first), kernels.number[1, 1]
    assert not needs_python(launch, array)
    array.become(second[::-1])
    launch(array)
    assert second.to_host().tolist() == [[31, 32], [21, 22], [11, 12]]
    array.become(second)
    array.data.device_id = 1
    assert needs_python(launch, array)


def test_cupy_array_with_a_new_shape_is_read_again(kernels):
    if cufc.device() != "gpu":
        pytest.skip("no GPU")
    array = pytest.importorskip("cupy").zeros((2, 3), "f4")
    assert not needs_python(kernels.number[1, 1], array)
    array.shape = (3, 2)
    kernels.number[1, 1](array)
    assert array.tolist() == [[11, 12], [21, 22], [31, 32]]


def test_new_threads_launch(kernels, wrap):
    arrays = [cufc.to_device(np.ones(2, "c8")) for _ in range(3)]

    def turn_often(z):
        for _ in range(101):
            kernels.rotate[1, 2](z, 2)

    with ThreadPoolExecutor(len(arrays)) as pool:
        list(pool.map(turn_often, [wrap(each) for each in arrays]))
    assert [each.to_host().tolist() for each in arrays] == [[1j, 1j]] * 3


def test_tensor_that_changes_in_place_is_read_again(kernels, torch):
    tensor, launch = torch.zeros(2, 3), kernels.number[1, 1]
    assert not needs_python(launch, tensor)
    launch(tensor.resize_(300, 4))
    assert tensor[299, 3] == 3004
    launch(tensor.set_(torch.zeros(2, 2)).t_())
    assert tensor.tolist() == [[11, 12], [21, 22]]
    with pytest.raises((RuntimeError, BufferError), match="grad"):
        launch(tensor.requires_grad_())


def test_view_of_a_tensor_keeps_its_memory(torch):
    tensor = torch.full((1 << 16,), 2.0)
    view = cufc.asarray(tensor)
    tensor.set_(torch.zeros(2))
    others = [torch.zeros(1 << 16) for _ in range(4)]
    assert view.address not in [each.data_ptr() for each in others] and view[0] == 2


@pytest.mark.parametrize("use", [
    lambda view, launch: launch(view),
    lambda view, launch: launch(view[::2]),
    lambda view, launch: view[0, 0],
    lambda view, launch: view.assign(1),
    lambda view, launch: view.astype("f8"),
    lambda view, launch: view.__dlpack__(),
    lambda view, launch: cufc.to_device(view),
])  # fmt: skip
def test_view_of_a_tensor_that_has_grown_is_refused(kernels, torch, use):
    tensor, launch = torch.zeros(4, 3), kernels.number[1, 1]
    view = cufc.asarray(tensor)
    tensor.resize_(2, 3)  # which keeps the memory
    launch(view)
    launch(view)
    assert view[3, 2] == 43
    tensor.resize_(3000, 4)
    with pytest.raises(ValueError, match="PyTorch has freed the memory of this array"):
        use(view, launch)
    assert not needs_python(launch, tensor)


def test_pointer_at_a_tensor_that_has_grown_is_refused(models, torch):
    tensor, model = torch.ones(4), models.model()
    name = "on_device" if cufc.device() == "gpu" else "p"
    setattr(model, name, tensor)
    tensor.resize_(3000)
    with pytest.raises(ValueError, match="freed the memory of this array"):
        getattr(model, name)[0]
    with pytest.raises(ValueError, match="freed the memory of the target of a pointer"):
        model.weigh(np.ones(3, "f4"))
    setattr(model, name, tensor)
    assert model.weigh(np.ones(3, "f4")) == 3 and getattr(model, name)[3] == 1


def test_tensor_that_numpy_has_seen_cannot_grow():
    tensor = pytest.importorskip("torch").ones(4)
    values = np.asarray(cufc.asarray(tensor))
    with pytest.raises(RuntimeError, match="not resizable"):
        tensor.resize_(3000)
    assert values.sum() == 4


def test_tensor_that_is_not_plain_is_refused(kernels, torch):
    z = torch.ones(2, 2, dtype=torch.complex64)
    assert not needs_python(kernels.rotate[1, 2], z[0], 2)
    with pytest.raises(ValueError, match="lazy view"):
        kernels.rotate[1, 2](z[0].conj(), 2)
    with pytest.raises(ValueError, match="lazy view"):
        kernels.number[1, 1](z.conj().imag)
    with pytest.raises(ValueError, match="broadcast"):
        kernels.number[1, 1](torch.zeros(2).expand(2, 2))
    with pytest.raises((BufferError, TypeError)):
        kernels.number[1, 1](torch.ones(2, 2).to_sparse())


@pytest.mark.parametrize("is_default", [True, False], ids=["default", "another"])
@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_launch_takes_its_turn_in_the_current_stream(sample, name, is_default):
    if cufc.device() != "gpu":
        pytest.skip("no GPU")
    other = pytest.importorskip(name)
    theirs = other.cuda.Stream(non_blocking=True) if name == "cupy" else other.cuda.Stream()
    mine = None if is_default else cufc.Stream(non_blocking=True)
    in_theirs, in_mine = (sample.slowly_add_one[1, 4, 0, each] for each in (theirs, mine))
    with theirs if name == "cupy" else other.cuda.stream(theirs):
        a = other.from_dlpack(cufc.zeros(4, "f4"))
        assert not needs_python(in_theirs, a, 1) and not needs_python(in_mine, a, 1)
        for _ in range(2):
            in_theirs(a, ROUNDS)
            a *= 10
            in_mine(a, 1)
            a *= 2
            in_mine(a, ROUNDS)
            a *= 10
        assert a.tolist() == [206230] * 4


def test_exported_array_is_left_to_python(kernels):
    stream, a = cufc.Stream(non_blocking=True), cufc.zeros((2, 3), "f4")
    assert not needs_python(kernels.number[1, 1, 0, stream], a)
    a._storage.note_export()
    assert needs_python(kernels.number[1, 1, 0, stream], a)
    assert needs_python(kernels.number[1, 1], a)


def test_array_is_waited_for_after_each_run_of_launches(sample):
    stream, a = cufc.Stream(non_blocking=True), cufc.zeros(4, "f4")
    rounds = ROUNDS if cufc.device() == "gpu" else 1
    for total in (2, 4):
        assert not needs_python(sample.slowly_add_one[1, 4, 0, stream], a, rounds)
        assert stream in a._storage.streams
        assert a.to_host().tolist() == [total] * 4


def test_failure_names_the_line_of_each_launch(kernels):
    a = cufc.zeros((2, 3), "f4")
    for _ in range(2):
        for launch in (lambda: kernels.number[1, 2048](a),
                       lambda: kernels.number[1, 2048](a)):  # fmt: skip
            line = f"{__file__}:{launch.__code__.co_firstlineno}: "
            with pytest.raises(cufc.DeviceError, match=re.escape(line)):
                launch()


def test_launches_keep_no_references(kernels):
    own = cufc.zeros((2, 3), "f4")
    foreign, launch = LikeCuPy(own), kernels.bounded[1, 1]
    b = cufc.zeros((3, 1), "f4")
    watched = [own, own._storage, own._passed, foreign.data, foreign.shape, foreign.strides, b]

    def counts_after(launches):
        for _ in range(launches):
            launch(own, b, 2, 0), launch(foreign, b, 2, 0), launch(own, b, 2, n=0)
        return [sys.getrefcount(each) for each in watched]

    assert counts_after(2) == counts_after(20)


def test_interrupt_while_an_array_is_read_is_not_lost(kernels, monkeypatch):
    class Interrupting:
        @property
        def ptr(self):
            raise KeyboardInterrupt

    monkeypatch.setattr(LikeCuPy, "current_stream", Interrupting())
    with pytest.raises(KeyboardInterrupt):
        kernels.number[1, 1](LikeCuPy(cufc.zeros((2, 3), "f4")))
