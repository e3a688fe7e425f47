"""An exception frees the local data of the procedures that it leaves, and leaves any OpenMP."""

import ctypes
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import HERE

import cufc
from cufc.api import runtime

SOURCE, FLAGS = Path(__file__).with_name("abandoned.cuf"), ["-fopenmp"]
BYTES = 1 << 22
WAYS_OF_OPENMP = [
    "teams", "target", "locks", "local lock", "ordered", "copyprivate", "cancel", "tasks",
    "tasks alone", "maker of tasks", "taskloop", "combiner",
]  # fmt: skip


class MallocInfo(ctypes.Structure):
    _fields_ = [("words", ctypes.c_size_t * 10)]


def bytes_in_use():
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    words = mallinfo().words
    return words[4] + words[7]  # mapped apart, and in the heaps


@pytest.fixture(scope="module")
def library():
    return cufc.load(SOURCE, flags=FLAGS)


@pytest.mark.parametrize(
    "name",
    ["arrays", "objects", "blocks", "results", "threads", "in_finalizer", "by_signal", "deep"],
)
def test_host_memory_is_freed(library, name):
    for size in (1, BYTES):  # the first call may start the device
        before = bytes_in_use()
        with pytest.raises(cufc.FortranError, match=r"abandoned$|abandoned\n|finalizer|by zero"):
            getattr(library.abandoned, name)(size)
    assert bytes_in_use() - before < BYTES // 2


def test_device_components_are_freed(library):
    with pytest.raises(cufc.FortranError, match="STOP abandoned"):
        library.abandoned.device_components(1000)
    slots = [runtime.library().cufc_allocator_of(-a) for a in library.abandoned.negated.tolist()]
    assert slots == [0] * 4


def test_what_is_reached_from_elsewhere_stays(library):
    m = library.abandoned
    given, before = m.leaf(), bytes_in_use()
    with pytest.raises(cufc.FortranError, match="STOP abandoned"):
        m.hand_over(BYTES, given)
    assert bytes_in_use() - before > 7.5 * BYTES
    holders = (given, m.far, m.kept_leaf, m.shelf[0], m.shelf[1])
    for array in (m.kept, m.pointed, *(each.bytes for each in holders)):
        assert (array == 5).all()


@pytest.mark.parametrize("name", ["take_target", "leave_transfer"])
def test_what_may_be_in_use_stays(library, name):
    for size in (1, BYTES):
        before = bytes_in_use()
        with pytest.raises(cufc.FortranError, match="STOP abandoned"):
            getattr(library.abandoned, name)(size)
    assert bytes_in_use() - before > BYTES // 2


@pytest.mark.parametrize("how", ["function", pytest.param("check", marks=pytest.mark.thorough)])
def test_undefined_object_frees_nothing(how):
    library = cufc.load(SOURCE, flags=[*FLAGS, "-Mbounds"] if how == "check" else FLAGS)
    given = library.abandoned.leaf(bytes=np.full(BYTES, 5, "i1"))
    before = bytes_in_use()
    with pytest.raises(cufc.FortranError, match=r"STOP abandoned|bound mismatch"):
        library.abandoned.half_made(how, given)
    assert before - bytes_in_use() < BYTES // 2 and (given.bytes == 5).all()


@pytest.mark.thorough
def test_registered_memory_stays():
    """In a process of its own, since no host memory is freed there afterwards."""
    script = """import cufc
m = cufc.compile('''module m
  use cudafor
  integer(8) :: negated
contains
  subroutine pin()
    real, allocatable :: a(:)
    allocate(a(2**24), source=5.0)
    negated = -loc(a)
    if (cudaHostRegister(a, 1024, 0) == 0) error stop
  end subroutine
end module''').m
try:
    m.pin()
except cufc.FortranError:
    import ctypes
    print(ctypes.c_float.from_address(-int(m.negated)).value)"""
    done = HERE.call(sys.executable, "-c", script, CUFC_DEVICE="cpu")
    assert (done.stdout, done.stderr) == ("5.0\n", "")


def test_view_of_a_callback_outlasts_the_exception(library):
    views = []

    def keep_and_fail(view):
        views.append(view)
        raise KeyError

    for size in (1, BYTES):
        views.clear()
        before = bytes_in_use()
        with pytest.raises(KeyError):
            library.abandoned.arrays(size, keep_and_fail)
    assert views[0][0] == 7 and round((bytes_in_use() - before) / BYTES) == 1


@pytest.mark.parametrize("how", WAYS_OF_OPENMP)
def test_failure_within_openmp(library, how):
    m = library.abandoned_teams
    m.make_locks()
    for culprit in (1, 5, 9):
        with pytest.raises(cufc.FortranError, match="STOP culprit"):
            m.add_up(how, culprit)
        assert m.add_up(how, 0) == 55


def test_task_with_a_large_copy(library):
    assert library.abandoned_teams.in_large_task() == 55


def test_cancellation(library):
    script = f"""import cufc
m = cufc.load({str(SOURCE)!r}, flags={FLAGS}).abandoned_teams
try:
    m.add_up("cancel", 5)
except cufc.FortranError:
    print(m.add_up("cancel", 0), sum(m.past_cancelled_barrier() for _ in range(5)))"""
    done = HERE.call(sys.executable, "-c", script, CUFC_DEVICE="cpu", OMP_CANCELLATION="true")
    assert (done.stdout, done.stderr) == ("55 0\n", "")
