"""The runtime as a program sees it: its settings, its reports and its C interface."""

import re
import shutil

import pytest
from harness import TESTS, Folder, has_gpu

from cufc.driver.tools import cuda, runtime

SOURCES = TESTS / "runtime"
INCLUDE = f"-I{runtime.SOURCES / 'include'}"
REGISTRY = [SOURCES / "registry.cuf", SOURCES / "registry.c", INCLUDE]
THREADS = [SOURCES / "threads.cuf", SOURCES / "threads.cpp", INCLUDE]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("runtime"))
    programs = {}

    def program(name):
        if name not in programs:
            shutil.copy(SOURCES / f"{name}.cuf", folder.path)
            programs[name] = folder.build(f"{name}.cuf", output=name)
        return programs[name]

    return program


@pytest.mark.parametrize("pool", [0, 1])
def test_allocators_and_descriptors_from_c(folder, device, pool):
    program = folder.build(*REGISTRY)
    assert folder.output_of(program, device, CUFC_POOL=pool) == "PASS\n"


def test_threads_share_the_runtime(folder, device):
    assert folder.output_of(folder.build(*THREADS), device) == "PASS\n"


@pytest.mark.parametrize(
    ("which", "message"),
    [
        ("memory", "out of memory: cannot allocate 70368744177664 bytes of device memory"),
        ("overflow", "overflows 64 bits"),
        ("again", "already allocated"),
        ("shape", "cannot assign an array of shape (5) to one of shape (4)"),
        ("unallocated", "not allocated or not associated"),
        ("fault", " failed: an illegal memory access"),
        ("twice", "is freed a second time"),
    ],
)
def test_failure_names_its_line(folder, built, device, which, message):
    lines = (SOURCES / "failures.cuf").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"! {which}"))
    done = folder.call(built("failures"), which, CUFC_DEVICE=device)
    assert done.returncode == 1
    assert re.search(rf"failures\.cuf:{line}\b", done.stderr) and message in done.stderr


def test_lax_shapes_copy_the_common_part(folder, device):
    source = """integer, device :: a_d(2, 3)
integer :: short(2, 2) = 1, long(2, 4) = 2, other(3, 3) = 3
a_d = 0
a_d(:, :size(a_d, 2) + command_argument_count()) = short
long(:, :size(long, 2) + command_argument_count()) = a_d
print '(8i1)', long
a_d(:size(a_d, 1) + command_argument_count(), :) = other
end"""
    program = folder.build(folder.write("lax.cuf", source))
    done = folder.run(program, device, CUFC_LAX_SHAPES=1)
    assert done.stdout == "11110022\n" and "lax.cuf:7: error: cannot assign" in done.stderr
    assert "CUFC_LAX_SHAPES=1 copies" in folder.run(program, device).stderr


def test_guard_catches_the_host_in_device_memory(folder, built):
    def peek(guard):
        return folder.call(built("failures"), "guard", CUFC_DEVICE="cpu", CUFC_GUARD=guard)

    assert peek(0).returncode == 0
    guarded = peek(1)
    assert guarded.returncode != 0 and "host code touched device memory" in guarded.stderr


def test_trace_shows_the_hidden_copy_and_the_leak(folder, built, device):
    report = " ".join(folder.run(built("traced"), device, CUFC_TRACE=1).stderr.split())
    for expected in (
        "traced.cuf:9 allocate device 1 4000",
        "traced.cuf:11 fill 1 4000",
        "traced.cuf:13 launch 7",
        "traced.cuf:17 device to host 7 28",
        "peak: 4100 bytes never freed: 100 bytes 100 bytes from traced.cuf:10",
    ):
        assert expected in report


def test_pool_gives_way_before_memory_runs_out(folder, built, device):
    assert folder.output_of(built("exhaustion"), device) == "PASS\n"


def test_choice_of_device_without_a_gpu(folder, built):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    automatic = folder.run(built("traced"), "auto", **hidden)
    assert automatic.returncode == 0 and float(automatic.stdout) == 7
    assert re.fullmatch(r"cufc: running kernels on the CPU, because .+\n", automatic.stderr)
    demanded = folder.run(built("traced"), "gpu", **hidden)
    assert demanded.returncode == 1 and "no GPU can be used: " in demanded.stderr
    assert folder.run(built("traced"), "cpu", **hidden).stderr == ""


@pytest.mark.parametrize("name", ["CUFC_DEVICE", "CUFC_GUARD", "CUFC_POOL", "CUFC_TRACE"])
def test_bad_setting_is_named(folder, built, name):
    done = folder.run(built("traced"), "cpu", **{name: "maybe"})
    assert done.returncode == 1 and f"{name} is 'maybe'" in done.stderr


def test_library_builds_without_warnings():
    assert (runtime.folder(()) / "warnings.txt").read_text() == ""
    for library in (runtime.sanitizer_library(), runtime.for_python()):
        assert library.with_name("warnings.txt").read_text() == ""


def test_constants_are_cudas_own(folder):
    text = (runtime.SOURCES / "fortran" / "cufc_constants.f90").read_text()
    constants = re.findall(r"\b(cuda[A-Z]\w+|CUDA_\w+) = (-?\d+)", text)
    assert len(constants) > 200
    checks = "".join(f"static_assert({name} == {value});\n" for name, value in constants)
    folder.write("constants.cpp", f"#include <cuda_runtime.h>\n{checks}")
    done = folder.call("g++", "-fsyntax-only", "-w", f"-I{cuda.headers()}", "constants.cpp")
    assert done.returncode == 0, done.stderr


def test_example_checks_itself(folder, device):
    program = folder.build("-O2", TESTS.parent / "examples" / "heat.cuf")
    assert re.search(r"bandwidth: \S+ GB/s.*PASS", folder.output_of(program, device), re.S)


@pytest.mark.parametrize("name", ["cuda.cuf", "openacc.f90", "openmp.f90", "concurrent.f90"])
def test_example_of_each_model_runs_as_its_comment_says(folder, device, name):
    source = TESTS.parent / "examples" / "jacobi" / name
    *flags, named = source.read_text().splitlines()[1].split("cufc run ")[1].split()
    assert TESTS.parent / named == source
    assert "PASS" in folder.output_of(folder.build(*flags, source), device).split()


def test_example_of_the_libraries(folder, device):
    program = folder.build("-O2", TESTS.parent / "examples" / "spectral.cuf")
    assert "PASS" in folder.output_of(program, device).split()


@pytest.mark.parametrize(
    "suite",
    ["gpu/kernels", "gpu/loops", "gpu/launches", "gpu/memory", "cpu/kernels", "profiler/work"],
)
def test_benchmark_is_valid_cuda_fortran(folder, suite):
    sources = [TESTS.parent / "benchmarks" / f"{name}.cuf" for name in ("timing", suite)]
    assert folder.cufc("-fsyntax-only", "-DKIND=4", *sources).returncode == 0


@pytest.mark.sanitizers
@pytest.mark.parametrize("checker", ["address", "thread", "compute-sanitizer"])
@pytest.mark.parametrize(
    "sources",
    [REGISTRY, THREADS, *([path] for path in sorted(TESTS.glob("programs/cudafor/*.cuf")))],
    ids=lambda sources: sources[0].stem,
)
def test_clean_under_sanitizer(folder, checker, sources):
    if checker != "compute-sanitizer":
        program = folder.build("-g", "-O1", f"-fsanitize={checker}", *sources)
        done = folder.run(program, "cpu", CUFC_GUARD=0, ASAN_OPTIONS="detect_leaks=0")
    elif has_gpu() and shutil.which(checker):
        flags = ["--error-exitcode=1", "--report-api-errors=no"]
        program = folder.build("-g", "-fopenmp", *sources)
        done = folder.call(checker, *flags, program, CUFC_DEVICE="gpu", CUFC_POOL=0)
    else:
        pytest.skip("no GPU, or no compute-sanitizer")
    assert done.returncode == 0 and "PASS" in done.stdout, done.stdout + done.stderr


def test_array_that_shrinks_a_little_keeps_its_room(folder, device):
    source = """use cudafor
real, device, allocatable :: padded(:)
real :: signal(16) = 1, back(18)
allocate(padded(18), source=2.)
padded = signal
if (cudaMemcpy(back, padded, 18) /= 0) error stop 'no room'
print '(2i3)', size(padded), nint(sum(back))
end"""
    program = folder.build(folder.write("shrinks.cuf", source))
    assert folder.output_of(program, device) == " 16 20\n"
