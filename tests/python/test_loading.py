"""Building, caching and reloading; notebooks, the example and the manual."""

import re
import sys

import numpy as np
import pytest
from harness import HERE, TESTS, thorough

import cufc
from cufc.api import runtime

ROOT = TESTS.parent
COUNTER = """module m
  include 'step.inc'
  integer :: calls = 0
contains
  integer function next()
    calls = calls + step
    next = calls
  end function
end module"""


def test_library_needs_the_runtime_only_for_its_openmp():
    source = """integer function total(n)
      total = 0
      !$omp parallel do reduction(+:total)
      do i = 1, n
        total = total + i
      end do
    end"""
    assert cufc.compile(source, flags=["-fopenmp"]).total(10) == 55


def test_changed_source_is_loaded_beside_the_old(folder):
    path = folder.path / folder.write("é dir/m.cuf", COUNTER)
    folder.write("é dir/step.inc", "integer, parameter :: step = 1")
    old = cufc.load(path).m
    assert (old.next(), cufc.load(path).m.next()) == (1, 2)
    folder.write("é dir/step.inc", "integer, parameter :: step = 10")
    assert (cufc.load(path).m.next(), old.next()) == (10, 3)


def test_libraries_share_one_runtime(sample):
    other = cufc.compile("module m\nreal, device, allocatable :: a(:)\nend", flags=["-O0"]).m
    other.a = [1, 2]
    sample.reverse[1, 2, 8](other.a)
    assert (other.a[0], other.a.allocator) == (2, 2)


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("module m\nreal, shared :: s\nend", 2, "shared"),
        ("module m\nimplicit none\ncontains\nsubroutine s\nx = 1\nend\nend", 5, "IMPLICIT"),
        ("subroutine s\ncall absent\nend", 0, "absent_"),
    ],
)
def test_compile_error(source, line, message):
    with pytest.raises(cufc.CompileError, match=message) as caught:
        cufc.compile(source)
    assert caught.value.diagnostics[0].location.line == line


def test_missing_file():
    with pytest.raises(cufc.CompileError, match=r"cannot find '.*absent\.cuf'"):
        cufc.load("absent.cuf")


def python(folder, device, *arguments):
    done = folder.call(sys.executable, *arguments, CUFC_DEVICE=device)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_compiler_starts_without_numpy(folder):
    script = "import sys, cufc.driver.cli.build, cufc.driver.cli.run; print('numpy' in sys.modules)"
    assert python(folder, "cpu", "-c", script) == "False\n"


@pytest.mark.parametrize("made", ["cufc.Event()", "cufc.zeros(4, stream=cufc.Stream())"])
def test_finalizer_does_not_excuse_a_fault(device, made):
    script = f"""import cufc
m = cufc.compile("module m\\ncontains\\nattributes(global) subroutine k()\\nstop\\nend\\nend").m
made = {made}
getattr(made, "to_host", int)()
m.k[1, 1]()
del made"""
    done = HERE.call(sys.executable, "-c", script, CUFC_DEVICE=device)
    assert done.returncode == 1 and "source.cuf:4: STOP" in done.stderr, done.stderr


def test_fault_in_a_kernel_and_bad_setting(device):
    script = """import cufc
m = cufc.compile("module m\\ncontains\\nattributes(global) subroutine k()\\nstop\\nend\\nend").m
try:
    m.k[1, 1]()
    cufc.synchronize()
except cufc.DeviceError as error:
    print("alive:", error)"""
    assert re.fullmatch(r"alive: .*:4: STOP\n", python(HERE, device, "-c", script))
    assert "alive: CUFC_DEVICE is 'fast'" in python(HERE, "fast", "-c", script)


@pytest.mark.parametrize("name", [thorough("heat"), "gas"])
def test_example_saves_its_picture(folder, device, name):
    pytest.importorskip("matplotlib")
    python(folder, device, ROOT / "examples" / f"{name}.py")
    assert (folder.path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/python{of}.md" for of in ("", "-calls", "-errors", "-objects"))]
)
def test_snippets_of_the_manual(folder, device, page):
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    (folder.path / "examples").symlink_to(ROOT / "examples")
    script = folder.write("snippets.py", "\n".join([*snippets, "print(cufc.device())"]))
    assert snippets and python(folder, device, script) == f"{device}\n"


def test_every_routine_that_python_calls_is_in_the_runtime():
    text = "".join(path.read_text() for path in (ROOT / "src/cufc/api").rglob("*.py"))
    names = set(re.findall(r'"(cufc_\w+)"[,)]|\.(cufc_\w+)\(', text))
    assert len(names) > 20
    assert not [name for name in map("".join, names) if not hasattr(runtime.library(), name)]


def test_stream_waits_for_another(sample):
    first, second = cufc.Stream(non_blocking=True), cufc.Stream(non_blocking=True)
    a = cufc.zeros(4, "f4")
    sample.slowly_add_one[1, 4, 0, first](a, 1000)
    second.wait(first)
    sample.slowly_add_one[1, 4, 0, second](a, 1)
    assert a.to_host().tolist() == [2] * 4


def test_openacc_data_stays_mapped_between_calls():
    source = """module m
  real :: kept(3) = 1
contains
  subroutine add(x)
    real, intent(inout) :: x(3)
    !$acc enter data copyin(kept)
    !$acc parallel loop async
    do i = 1, 3
      kept(i) = kept(i) + 1
      x(i) = x(i) + kept(i)
    end do
    !$acc wait
  end subroutine
  subroutine give_up(x)
    real, intent(inout) :: x(3)
    real, allocatable :: work(:)
    !$acc declare create(work)
    allocate(work(3))
    !$acc data copy(x)
    call look_at(1)
    error stop 'within a data region'
    !$acc end data
  end subroutine
  subroutine look_at(constant)
    integer :: constant
    !$acc data copy(constant)
    !$acc end data
  end subroutine
end module"""
    m, x = cufc.compile(source, flags=["-acc"]).m, np.zeros(3, "float32")
    with pytest.raises(cufc.DeviceError, match="within a data region"):
        m.give_up(x)
    m.add(x), m.add(x)
    assert list(x) == [5, 5, 5] and list(m.kept) == [1, 1, 1]
