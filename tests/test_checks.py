"""-Mbounds, -Mchkptr and -Ktrap in device code.

A program in checks/ has many faults, and its argument chooses one. Their lines say `! CASE: TEXT`.
"""

import re
from functools import cache

import pytest
from harness import TESTS, Folder, architecture_flags

from cufc.driver.options import parse
from cufc.ir.device import Checks

FLAGS = {"kernels.cuf": [], "directives.f90": ["-acc", "-mp=gpu"]}
TEXTS = {name: (TESTS / "checks" / name).read_text() for name in FLAGS}
CASES = [
    pytest.param(name, number, *found.groups(), id=found[1])
    for name, text in TEXTS.items()
    for number, line in enumerate(text.splitlines(), 1)
    if (found := re.search(r"\S +! (\w+): (.*)", line))
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("checks"))

    @cache
    def program(name):
        flags = ["-O2", "-Mbounds", "-Mchkptr", "-Ktrap=fp", *FLAGS[name]]
        return folder.build(*flags, folder.write(name, TEXTS[name]), output=name + ".out")

    return program


@pytest.mark.parametrize("name", FLAGS)
def test_right_code_is_not_stopped(folder, built, name, device):
    assert folder.output_of(built(name), device).split() == ["PASS"]


@pytest.mark.parametrize(("name", "line", "case", "text"), CASES)
def test_fault(folder, built, device, name, line, case, text):
    done = folder.call(built(name), case, CUFC_DEVICE=device)
    assert done.returncode == 1, done.stdout + done.stderr
    assert re.search(rf"{name}:{line}: .*{re.escape(text)}", done.stderr), done.stderr


def test_host_code_names_a_device_array_as_the_source_does(folder, built):
    done = folder.call(built("kernels.cuf"), "host", CUFC_DEVICE="cpu")
    assert "of array 'c' above upper bound of 40" in done.stderr, done.stderr


def test_only_the_chosen_traps_stop_and_results_keep_their_bits(folder, device):
    source = folder.write("bits.cuf", (TESTS / "checks" / "bits.cuf").read_text())
    plain = folder.build("-O2", "--as-written", source, output="plain")
    trapping = folder.build("-O2", "-Ktrap=inv,ovf", source, output="trapping")
    assert "Infinity" in (expected := folder.output_of(plain, device))
    assert folder.output_of(trapping, device) == expected


@pytest.mark.parametrize(
    ("flags", "checks"),
    [
        ("-C -Ktrap=divz,ovf", Checks.BOUNDS | Checks.ZERO | Checks.OVERFLOW),
        ("-fcheck=all,no-bounds", Checks.POINTERS),
        ("-fbounds-check -ffpe-trap=invalid", Checks.BOUNDS | Checks.INVALID),
        ("-C -Mchkptr -Mnobounds -fcheck=do", Checks.POINTERS),
        ("--sanitize -Mbounds -Ktrap=fp", Checks.TRAPS),
    ],
)
def test_flags(flags, checks):
    assert parse(flags.split()).device_checks == checks


def test_traps_that_only_the_host_has(folder, device):
    """The CPU device works this function out in the x87 unit, which has traps of its own."""
    text = """real, device :: x(1) = 1.5
      !$cuf kernel do
      do i = 1, 1
        k = nint(100*erfc_scaled(x(i)))
      end do
      print *, k
    end"""
    source = folder.write("k.cuf", text)
    done = folder.cufc(*architecture_flags(), "-Ktrap=inexact", source, "-o", "k")
    assert "will not stop at inexact results" in done.stderr
    assert folder.output_of("./k", device).split() == ["32"]


def test_a_loop_is_checked_once_before_it_where_that_is_possible(folder):
    text = """attributes(global) subroutine k(a, b, at, n)
      real :: a(n), b(n)
      integer :: at(n), n, i
      do i = 1, n
        if (i > 1) a(i) = a(i - 1) + b(at(i))
      end do
    end"""
    code = folder.cufc("--emit=device", "-Mbounds", folder.write("k.cuf", text)).stdout
    proved, unproved = code.split("__builtin_expect")[1].split("else {")
    assert "__launch_bounds__(1024) k__General" in code
    assert (proved.count("check::fail"), unproved.count("check::fail")) == (1, 4)


def test_a_launch_of_a_kernel_loop_is_checked_on_the_host(folder):
    text = """subroutine s(a, b, at, n)
      real, device :: a(n), b(n)
      integer, device :: at(n)
      !$cuf kernel do
      do i = 2, n
        a(i) = b(i - 1) + b(at(i))
      end do
    end"""
    code = folder.cufc("--emit=device", "-Mbounds", folder.write("k.cuf", text)).stdout
    testing, unchecked, checked = code.split("_Proved(")[1].split("for_own")[1:]
    assert (testing.count("check::within"), testing.count("check::fail")) == (1, 0)
    assert "check::" not in unchecked
    assert checked.count("check::fail") == 1


def test_a_block_votes_on_a_loop_with_a_barrier(folder):
    text = """attributes(global) subroutine k(a, at, n)
      real :: a(n)
      integer, value :: n
      integer :: at(n), i
      do i = threadIdx%x, n, 32
        a(at(i)) = a(i)
        call syncthreads()
      end do
    end"""
    code = folder.cufc("--emit=device", "-Mbounds", folder.write("k.cuf", text)).stdout
    proved, unproved = code.split("syncthreads_and")[1].split("__global__")[0].split("noinline")
    assert proved.count("check::fail") == 1 < unproved.count("check::fail")
