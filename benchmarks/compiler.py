"""Times the compiler: beside nvcc, on large files and kernels, and for a cached `cufc run`.

Arguments choose among the functions at the end, by name.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from long_bodies import SHAPES, STYLES, long_kernel, long_loop
from measuring import CUFC, HERE

ROUNDS = 5
UNIT = """\
module part{n}
  use cudafor
  implicit none
  real(8), device, allocatable :: field{n}(:,:)
contains
  attributes(global) subroutine smooth{n}(a, b, m)
    integer, value :: m
    real(8) :: a(m, m), b(m, m)
    integer :: i, j
    i = (blockIdx%x - 1)*blockDim%x + threadIdx%x
    j = (blockIdx%y - 1)*blockDim%y + threadIdx%y
    if (i > 1 .and. i < m) a(i, j) = 0.5d0*b(i, j) + 0.25d0*(b(i - 1, j) + b(i + 1, j))
  end subroutine
  subroutine advance{n}(h, m)
    integer, intent(in) :: m
    real(8), intent(inout) :: h(m, m)
    real(8), device :: old(m, m)
    real(8) :: total
    integer :: i, j
    old = h
    allocate(field{n}(m, m))
    call smooth{n}<<<dim3(m/16, m/16, 1), dim3(16, 16, 1)>>>(field{n}, old, m)
    h = field{n}
    total = 0
{host}  end subroutine
end module
"""
HOST = """\
    do j = 2, m
      do i = 2, m
        if (h(i, j) > total) total = total + sqrt(h(i - 1, j)**2 + h(i, j - 1)**2)
      end do
    end do
    print '(a, es12.4)', 'the total so far is ', total
"""


def cost(command, folder):
    """Seconds, and the most memory in bytes."""
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, 1024 * usage.ru_maxrss


def medians(folder, *commands, rounds=ROUNDS):
    """The commands take turns, after a round that fills the caches."""
    seconds = [[cost(command, folder)[0] for command in commands] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*seconds[1:], strict=True)]


def beside_nvcc(folder):
    ours = [*CUFC, "-O2", "-gpu=cc90", "-c", HERE.parent / "examples" / "heat.cuf"]
    theirs = ["nvcc", "-O2", "-arch=sm_90", "-c", HERE / "compiler" / "heat.cu"]
    if not shutil.which("nvcc"):
        return print("nvcc is not on the PATH, so it is not compared.")
    mine, peer = medians(folder, ours, theirs)
    return print(f"cufc -c: {mine:.2f} s; nvcc -c: {peer:.2f} s; ratio {mine / peer:.2f}")


def large_files(folder):
    def translating(lines, lines_per_kernel):
        host = HOST * ((lines_per_kernel - UNIT.count("\n")) // HOST.count("\n"))
        units = (UNIT.format(n=n, host=host) for n in range(lines // lines_per_kernel))
        name = f"{lines}-{lines_per_kernel}.cuf"
        (folder / name).write_text("".join(units))
        return [*CUFC, "--emit=host", name]

    for spacing in (50, 500):
        commands = translating(10_000, spacing), translating(100_000, spacing)
        small, large = medians(folder, *commands, rounds=3)
        megabytes = cost(commands[1], folder)[1] / 1e6
        print(
            f"a kernel every {spacing} lines: 10,000 lines in {small:.2f} s; "
            f"100,000 in {large:.2f} s, {large / small:.1f} times as long, and {megabytes:.0f} MB"
        )


def growth(folder, subject, text_of, *flags):
    """One run of each length, after one that fills the caches."""
    seconds = {}
    for lines in (100, 100, 1000, 3000):
        (folder / "long.cuf").write_text(text_of(lines))
        seconds[lines] = cost([*CUFC, "-O2", "-gpu=cc90", *flags, "-c", "long.cuf"], folder)[0]
    print(
        f"{subject}: 100 lines in {seconds[100]:.2f} s; "
        f"1,000 in {seconds[1000]:.2f} s, {seconds[1000] / seconds[100]:.1f} times as long; "
        f"3,000 in {seconds[3000]:.2f} s, {seconds[3000] / seconds[1000]:.1f} times that"
    )


def long_loops(folder):
    for style in STYLES:
        growth(folder, f"a kernel loop of {style}", partial(long_loop, style))


def long_kernels(folder):
    for shape in SHAPES:
        growth(folder, shape, partial(long_kernel, shape), "-acc")


def many_kernels(folder):
    loops = (long_loop(style, 40, f"loop{n}") for n, style in enumerate([*STYLES] * 6))
    (folder / "many.cuf").write_text("".join(loops))
    command = [*CUFC, "-O2", "-gpu=cc90", "-c", "many.cuf"]
    one, every = medians(folder, ["env", "CUFC_JOBS=1", *command], command, rounds=1)
    print(
        f"{6 * len(STYLES)} kernel loops of 40 lines: {one:.1f} s with one job, "
        f"and {every:.1f} s on {len(os.sched_getaffinity(0))} processors"
    )


def cached_run(folder):
    (folder / "empty.cuf").write_text("end\n")
    cost([*CUFC, "empty.cuf"], folder)
    cached, direct = medians(folder, [*CUFC, "run", "empty.cuf"], ["./a.out"])
    print(f"a cached cufc run adds {cached - direct:.3f} s")


BENCHMARKS = beside_nvcc, large_files, long_loops, long_kernels, many_kernels, cached_run


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as folder:
        for benchmark in BENCHMARKS:
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark(Path(folder))


if __name__ == "__main__":
    main()
