"""Libraries and their members in pickles and in other processes; callbacks from OpenMP."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cufc
from cufc.api import pickling

STORED = Path(__file__).with_name("format1.pickle")
POOLS = f"""
import multiprocessing, pickle, cufc

def work(module, total, kernel):
    a = cufc.zeros(3, "i4")
    kernel[1, 3](a)
    return module.level, total(abs, 4), a.to_host().tolist()

def run(method, *arguments):
    with multiprocessing.get_context(method).Pool(1) as pool:
        print(pool.apply(work, arguments))

if __name__ == "__main__":
    _, module, total, generic, kernel = pickle.load(open({str(STORED)!r}, "rb"))
    run("fork", module, generic, kernel)
    module.level = work(module, total, kernel)[1]
    run("spawn", module, total, kernel)
    if cufc.device() == "cpu":  # CUDA does not survive a fork
        run("fork", module, total, kernel)
"""


@pytest.fixture(scope="module")
def stored():
    return pickle.loads(STORED.read_bytes())


def test_stored_pickle_opens(stored):
    library, module, *members = stored
    assert library.pooled is module and members == [module.total, module.any_total, module.mark]
    assert pickle.loads(pickle.dumps(stored)) == stored


def test_pools_of_processes(stored, folder):
    script = folder.write("pools.py", f"import os; os.chdir({str(Path.cwd())!r})\n{POOLS}")
    done = folder.call(sys.executable, folder.path / script, CUFC_DEVICE=cufc.device())
    levels = [1, 1, 10] if cufc.device() == "cpu" else [1, 1]
    assert done.stdout.splitlines() == [f"({n}, 10, [1, 2, 3])" for n in levels], done.stderr


def test_changed_source_raises_on_use(library, monkeypatch):
    restore, (reference,) = library.outside.__reduce__()
    assert restore(reference) is library.outside
    earlier = reference | {"origin": reference["origin"] | {"digest": "of another text"}}
    with pytest.raises(pickle.UnpicklingError, match=r"source has changed.*sample\.cuf"):
        restore(earlier)(1)
    monkeypatch.setattr(pickling, "_loaded", {})
    assert restore(reference)(2) == 4
    with pytest.raises(pickle.UnpicklingError, match="format 2"):
        restore(reference | {"format": 2})


def test_function_is_called_from_openmp_threads(stored):
    total, threads = stored[2], set()

    def nested(i):
        threads.add(threading.get_ident())
        return total(abs, i)

    assert total(nested, 3) == 1 + 3 + 6 and len(threads) == 3
    for failing in (1, 3):
        with pytest.raises(ZeroDivisionError):
            total(lambda i, failing=failing: 1 // (i - failing), 3)
    assert total(abs, 3) == 6


SAVED = """
module saving
  procedure(), pointer :: saved
  abstract interface
    subroutine action(k)
      integer, intent(in) :: k
    end subroutine
  end interface
contains
  subroutine keep(f)
    procedure(action) :: f
    saved => f
  end subroutine

  subroutine on_worker(k)
    use omp_lib
    integer, intent(in) :: k
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) call saved(k)
    !$omp end parallel
  end subroutine
end module
"""


def test_exception_on_a_worker_comes_out_of_its_own_call():
    saving = cufc.compile(SAVED, flags=["-fopenmp"]).saving
    has_begun, has_failed, others = threading.Event(), threading.Event(), []

    def action(k):
        if k == 1:
            others.append(pool.submit(saving.on_worker, 2))
            has_begun.wait()
            raise KeyError(k)
        has_begun.set()
        has_failed.wait()

    saving.keep(action)
    with ThreadPoolExecutor(1) as pool:
        try:
            with pytest.raises(KeyError):
                saving.on_worker(1)
        finally:
            has_failed.set()
    assert others[0].result() is None
