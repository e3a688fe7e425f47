"""Times cufc beside CUDA C++ under nvcc -O3, in one run on the GPU, and prints a table.

usage: python benchmarks/run.py [kernels] [loops] [memory]
"""

import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cufc.driver import cuda

HERE = Path(__file__).resolve().parent
SUITES = ("kernels", "loops", "memory")
ROUNDS = 3


def build(suite, folder):
    source = HERE / f"{suite}.cuf"
    subprocess.run(
        [sys.executable, "-m", "cufc", "-O3", HERE / "timing.cuf", source, "-o", "fortran"],
        cwd=folder,
        check=True,
    )
    nvcc = ["nvcc", "-O3", "-arch=native", source.with_suffix(".cu"), "-o", "cxx"]
    subprocess.run(nvcc, cwd=folder, check=True)


def measure(program):
    """The seconds and the checksums that a program prints, by name."""
    environment = os.environ | {"CUFC_DEVICE": "gpu"}
    output = subprocess.check_output([program], env=environment, text=True)
    found = {"seconds": {}, "checksum": {}}
    for what, name, value in map(str.split, output.splitlines()):
        found[what][name] = min(float(value), found[what].get(name, math.inf))
    return found["seconds"], found["checksum"]


def compare(folder):
    """The two programs take turns, so that a change in the machine's speed reaches both."""
    times = defaultdict(list)
    for _ in range(ROUNDS):
        (ours, our_sums), (theirs, their_sums) = (measure(folder / p) for p in ("fortran", "cxx"))
        for name, value in their_sums.items():
            if not math.isclose(our_sums[name], value, rel_tol=1e-5):
                sys.exit(f"{name}: cufc computed {our_sums[name]}, but CUDA C++ computed {value}")
        for name in ours:
            times[name].append((ours[name], theirs[name]))
    for name, rounds in times.items():
        ours, theirs = (1e6 * statistics.median(column) for column in zip(*rounds, strict=True))
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.3f} |", flush=True)


def main():
    suites = sys.argv[1:] or SUITES
    if set(suites) - set(SUITES):
        sys.exit(__doc__)
    if not cuda.gpus() or not shutil.which("nvcc"):
        sys.exit("The benchmarks need an NVIDIA GPU, and nvcc on the PATH.")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in suites]
        list(pool.map(build, suites, folders))
        print(f"{cuda.gpus()[0].name}, NVRTC {cuda.nvrtc_version()}\n")
        print("| Work | cufc, µs | CUDA C++, µs | Ratio |\n|---|--:|--:|--:|")
        for folder in folders:
            compare(folder)


if __name__ == "__main__":
    main()
