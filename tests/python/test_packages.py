"""Fortran that ships in a wheel, and runs where there is no compiler."""

import json
import shutil
import sys

import pytest
from harness import HERE, TESTS, Folder

import cufc

EXAMPLE = TESTS.parent / "examples" / "wheel"
COUNTER = """module filters
  real(8), device, allocatable :: kept(:)
contains
  subroutine report(n)
    integer, value :: n
    if (n < 0) error stop 'negative'
    !$omp parallel
    !$omp single
    write (*, '(i0)') n + size(kept)
    !$omp end single
    !$omp end parallel
  end subroutine
end module"""
# The command, without the seconds that the runtime takes for five generations of GPUs.
FOR_ONE_GPU = """import sys
from cufc.driver.cli import command, python_package
from cufc.driver.tools import cuda
python_package._GPUS[:] = cuda.default_architectures()
sys.exit(command.main())"""
BOTH = """
import numpy as np, cufc
early = cufc.to_device([0.0, 3.0, 0.0, 6.0])
import smoothing
from other import filters
assert smoothing.smooth([0, 3, 0, 6]).tolist() == [0, 1, 3, 6]
filters.kept = np.zeros(4)
smoothing.filters.average.forall(4)(early, filters.kept)
assert smoothing.filters.roughness(filters.kept) == 6 and early.astype("i4")[3] == 6
try:
    filters.report(-1)
except cufc.DeviceError as error:
    assert "negative" in str(error)
    filters.report(1)
loaded = {line.split()[-1] for line in open("/proc/self/maps")}
for name in ("/libgfortran.so", "/libgomp.so", "/libcufc_python.so"):
    (path,) = [path for path in loaded if name in path]
    assert "/site/" in path, path
print(cufc.device())
"""


def succeeding(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package_quickly(folder, *arguments):
    succeeding(folder.call(sys.executable, "-c", FOR_ONE_GPU, "package", *arguments))


def install_example(folder, command="-m cufc"):
    """Gives the folder that its wheel is installed in."""
    pytest.importorskip("scikit_build_core")
    rules = shutil.copytree(EXAMPLE, folder.path / "project") / "CMakeLists.txt"
    rules.write_text(rules.read_text().replace("-m cufc", command))
    build = ["-m", "build", "--wheel", "--no-isolation", "-x", "--outdir", "dist", "project"]
    succeeding(folder.call(sys.executable, *build))
    (wheel,) = (folder.path / "dist").iterdir()
    assert wheel.name.startswith("smoothing-1.0-py3-none-linux_")
    install = ["-m", "pip", "install", "--no-index", "--no-deps", "--target", "site", wheel]
    succeeding(folder.call(sys.executable, *install))
    return Folder(folder.path / "site")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Holds the example's wheel, installed, and a second package with a module of the same name."""
    folder = Folder(tmp_path_factory.mktemp("wheel") / "é dir")
    script = folder.path / folder.write("for_one_gpu.py", FOR_ONE_GPU)
    site = install_example(folder, f'"{script}"')
    package_quickly(folder, folder.write("other.cuf", COUNTER), "-fopenmp", "-o", "site/other")
    return site


def test_wheels_run_without_compilers(site, folder, device):
    bare = {"PATH": folder.path, "CUFC_CACHE": folder.path / "cache", "CUFC_FC": "", "CUFC_CXX": ""}
    done = site.call(sys.executable, "-c", BOTH, CUFC_DEVICE=device, **bare)
    assert succeeding(done) == f"5\n{device}\n"
    assert not list(folder.path.rglob("*.so"))


def test_wheel_serves_what_is_loaded_later(site, device):
    script = f"""import other, cufc
m = cufc.load({str(TESTS / "python/sample.cuf")!r}, flags=["-fcheck=bounds"]).sample
other.filters.kept = [1.0, 5.0]
a = other.filters.kept.astype("f4")
m.reverse[1, 2, 8](a)
print(a[0])"""
    path = f"import sys; sys.path.append({str(site.path)!r})\n"
    done = HERE.call(sys.executable, "-c", path + script, CUFC_DEVICE=device)
    assert succeeding(done) == "5.0\n"


def test_package_joins_what_was_loaded_earlier(site, sample):
    filters = cufc.load_package(site.path / "smoothing/_fortran/__init__.py").filters
    assert filters.roughness(cufc.to_device([1.0, 3.0])) == 2


@pytest.mark.thorough
def test_wheel_is_built_for_any_machine(folder, device):
    site = install_example(folder)
    script = "import smoothing; print(smoothing.smooth([0, 3, 0, 6])[1])"
    assert succeeding(site.call(sys.executable, "-c", script, CUFC_DEVICE=device)) == "1.0\n"
    package = site.path / "smoothing" / "_fortran"
    library = package / json.loads((package / "cufc-package.json").read_text())["file"]
    code = succeeding(site.call("objdump", "-d", library))
    assert "%xmm" in code and "%ymm" not in code and "%zmm" not in code
    for file in (library, package / "libcufc_python.so"):
        assert all(b"cufc_image_sm_%d" % n in file.read_bytes() for n in (75, 80, 90, 100, 120))


@pytest.mark.thorough
def test_package_finds_the_libraries_of_its_new_home(folder):
    source = (
        "real function dot(x)\nuse cublas\nreal, device :: x(4)\ndot = sdot(4, x, 1, x, 1)\nend"
    )
    succeeding(folder.cufc("package", folder.write("dot.cuf", source), "-o", "dot"))
    script = "import dot; print('libscipy_openblas' in open('/proc/self/maps').read())"
    assert succeeding(folder.call(sys.executable, "-c", script)) == "True\n"


def test_wheel_holds_its_stub(site):
    stub = (site.path / "smoothing/_fortran/__init__.pyi").read_text()
    assert "def roughness(_self, /, a: _Array) -> float:" in stub


def test_package_of_another_cufc_says_what_to_do(folder):
    folder.write("old/cufc-package.json", json.dumps({"cufc": "0.0.9", "interface": "0"}))
    with pytest.raises(ImportError, match=r"built with cufc 0\.0\.9.*pip install cufc==0\.0\.9"):
        cufc.load_package(folder.path / "old/__init__.py")
    with pytest.raises(ImportError, match="cannot load the Fortran"):
        cufc.load_package(folder.path / "absent/__init__.py")


def test_package_replaces_only_its_own_files(site, folder):
    source = folder.write("m.cuf", "module m\nend")
    folder.write("mine/__init__.py", "precious")
    assert "did not write" in folder.cufc("package", source, "-o", "mine").stderr
    assert "is a file" in folder.cufc("package", source, "-o", source).stderr
    assert "needs source files, and -o" in folder.cufc("package", source).stderr
    again = shutil.copytree(site.path / "other", folder.path / "again")
    folder.write("again/notes.txt", "precious")
    before = {*again.iterdir()}
    broken = folder.write("broken.cuf", "module m\nreal, shared :: s\nend")
    for target in (again, "new"):
        assert folder.cufc("package", broken, "-o", target).returncode == 1
    assert before == {*again.iterdir()} and not (folder.path / "new").exists()
    package_quickly(folder, source, "-o", again)
    changed = sorted(path.suffix for path in before ^ {*again.iterdir()})
    assert changed == [".1", ".so", ".so"]  # libgomp, and the library


@pytest.mark.parametrize("asked", ['"cufc>=0.1"', '"cufc==0.0.9"', '"numpy"'])
def test_project_must_pin_its_cufc(folder, asked):
    pinned = f'dependencies = ["cufc=={cufc.__version__}"]'
    text = (EXAMPLE / "pyproject.toml").read_text().replace(pinned, f"dependencies = [{asked}]")
    folder.write("pyproject.toml", text)
    done = folder.cufc("package", folder.write("fortran/m.cuf", "module m\nend"), "-o", "m")
    assert done.returncode and f'put "cufc=={cufc.__version__}" in its dependencies' in done.stderr


@pytest.mark.parametrize("file", ["examples/wheel/pyproject.toml", "docs/python-wheels.md"])
def test_example_asks_for_this_cufc(file):
    assert (TESTS.parent / file).read_text().count(f'"cufc=={cufc.__version__}"') == 2
