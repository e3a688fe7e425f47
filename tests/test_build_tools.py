"""cufc as the Fortran compiler of make, CMake and fpm, and its objects among those of others."""

import shutil
import sys
import time
from pathlib import Path

import pytest
from harness import TESTS, architecture_flags, compiler_wrapper

MODULES = ["inner.cuf", "outer.cuf", "kernels.cuf"]


@pytest.fixture
def project(folder):
    shutil.copytree(TESTS / "project", folder.path, dirs_exist_ok=True)
    return folder


def succeed(folder, *command, **environment):
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]}")
    done = folder.call(*command, **environment)
    assert done.returncode == 0, done.stdout + done.stderr


def change_device_body(path):
    time.sleep(0.02)
    path.write_text(path.read_text().replace("factor = 2", "factor = 3"))


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_cmake_rebuilds_the_users_of_a_device_procedure(project, device, generator):
    succeed(project, "make" if "Make" in generator else "ninja", "--version")
    settings = {"FC": compiler_wrapper(project), "FFLAGS": " ".join(architecture_flags())}
    succeed(project, "cmake", "-B", "build", "-G", generator, **settings)
    succeed(project, "cmake", "--build", "build", "-j", "2")
    assert project.output_of("build/program", device) == " 2 4 6\n"
    assert project.output_of("build/mixed", device) == "12\n"
    change_device_body(project.path / "inner.cuf")
    succeed(project, "cmake", "--build", "build", "-j", "2")
    assert project.output_of("build/program", device) == " 3 6 9\n"


def test_fpm(project, device):
    project.write("fpm.toml", 'name = "sample"\n[build]\nexternal-modules = "mpi"\n')
    for name in MODULES:  # fpm looks only at the suffixes of plain Fortran
        project.write(f"src/{Path(name).stem}.f90", (project.path / name).read_text())
    project.write("app/main.F90", (project.path / "main.F90").read_text())
    fpm = [str(Path(sys.executable).with_name("fpm")), "install", "--prefix", "installed"]
    fpm += [
        "--compiler",
        compiler_wrapper(project),
        "--flag",
        " ".join(["-cuda", *architecture_flags()]),
    ]
    succeed(project, *fpm)
    assert project.output_of("installed/bin/main", device) == " 2 4 6\n"
    change_device_body(project.path / "src" / "inner.f90")
    succeed(project, *fpm)
    assert project.output_of("installed/bin/main", device) == " 3 6 9\n"


def test_parallel_make_with_dependency_files(project, device):
    project.write(
        "Makefile",
        """\
program: main.o inner.o outer.o kernels.o ; $(FC) $(FFLAGS) $^ -o $@
%.o: %.cuf ; $(FC) $(FFLAGS) -MMD -module mod -c $<
%.o: %.F90 ; $(FC) $(FFLAGS) -MMD -module mod -Mcuda -c $<
outer.o: | inner.o
kernels.o: | outer.o
main.o: | kernels.o
-include *.d
""",
    )
    (project.path / "mod").mkdir()
    flags = " ".join(["-fast", *architecture_flags()])
    make = ["make", "-j4", f"FC={compiler_wrapper(project)}", f"FFLAGS={flags}"]
    succeed(project, *make)
    change_device_body(project.path / "inner.cuf")
    succeed(project, *make)
    assert project.output_of("./program", device) == " 3 6 9\n"


def test_shared_library_serves_a_cxx_program(project, device):
    sources = [*MODULES, "total.f90", "total_body.f90"]
    project.build("-shared", "-fPIC", "-cuda", *sources, output="libsample.so")
    succeed(project, "g++", "main.cpp", "-L.", "-lsample", "-Wl,-rpath,$ORIGIN")
    assert project.output_of("./a.out", device) == "12\n"


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_object_from_nvcc(folder, device):
    folder.write(
        "twice.cu",
        "__global__ void twice(int *a) { a[threadIdx.x] *= 2; }\n"
        'extern "C" void launch(int *a) { twice<<<1, 2>>>(a); }\n',
    )
    succeed(folder, "nvcc", "-arch=native", "-c", "twice.cu")
    main = """\
interface
  subroutine launch(a) bind(c)
    integer, device :: a(*)
  end subroutine
end interface
integer, device :: a_d(2)
integer :: a(2)
a_d = [1, 2]; call launch(a_d); a = a_d
print '(2i2)', a
end"""
    program = folder.build(folder.write("main.cuf", main), "twice.o", "-lcudart")
    assert folder.output_of(program, device) == " 2 4\n"


def test_module_files_of_different_builds(project):
    project.build("-c", "inner.cuf", output="inner.o")
    older = (project.path / "inner.cufmod").read_bytes()
    change_device_body(project.path / "inner.cuf")
    project.build("-c", "inner.cuf", output="inner.o")
    project.write("inner.cufmod", older)
    done = project.cufc("-fsyntax-only", "outer.cuf")
    assert done.returncode == 1 and "outer.cuf:3:7: error: " in done.stderr
    assert (
        "come from different builds" in done.stderr and "compile that module again" in done.stderr
    )
