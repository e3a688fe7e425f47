"""Times cufc beside CUDA C++ under nvcc -O3, in one run on the GPU, and prints a table.

usage: python benchmarks/gpu.py [kernels] [loops] [launches] [memory] [calls]
"""

import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import CUFC, HERE, measure, print_row, require_agreement

from cufc.driver.tools import cuda

# The time of a launch differs by a microsecond from one process to the next.
ROUNDS = {"kernels": 3, "loops": 3, "launches": 15, "memory": 3, "calls": 3}
TWIN = "_as_loop"  # ends the name of a kernel loop that is the peer of an array statement


def build(suite, folder):
    source = HERE / "gpu" / f"{suite}.cuf"
    parts = sorted(HERE.glob(f"gpu/{suite}/*"))
    subprocess.run(
        [*CUFC, "-O3", HERE / "timing.cuf", source, *parts, "-o", "fortran"],
        cwd=folder,
        check=True,
    )
    nvcc = ["nvcc", "-O3", "-arch=native", source.with_suffix(".cu"), "-o", "cxx"]
    subprocess.run(nvcc, cwd=folder, check=True)


def compare(folder, rounds):
    """The two programs take turns, so that a change in the machine's speed reaches both."""
    times = defaultdict(list)
    for _ in range(rounds):
        ours, our_sums = measure([folder / "fortran"], CUFC_DEVICE="gpu")
        theirs, their_sums = measure([folder / "cxx"])
        for twin in [name for name in ours if name.endswith(TWIN)]:
            name = twin.removesuffix(TWIN)
            theirs[name], their_sums[name] = ours.pop(twin), our_sums[twin]
        for name, value in their_sums.items():
            require_agreement(name, our_sums[name], value, "its peer", 1e-5)
        for name in ours:
            times[name].append((ours[name], theirs[name]))
    for name, pairs in times.items():
        print_row(name, pairs, decimals=2)


def main():
    suites = sys.argv[1:] or [*ROUNDS]
    if set(suites) - set(ROUNDS):
        sys.exit(__doc__)
    if not cuda.gpus() or not shutil.which("nvcc"):
        sys.exit("The benchmarks need an NVIDIA GPU, and nvcc on the PATH.")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in suites]
        list(pool.map(build, suites, folders))
        print(f"{cuda.gpus()[0].name}, NVRTC {cuda.nvrtc_version()}\n")
        print("The peer is CUDA C++, but for array statements a kernel loop.\n")
        print("| Work | cufc, µs | Peer, µs | Ratio |\n|---|--:|--:|--:|")
        for suite, folder in zip(suites, folders, strict=True):
            compare(folder, ROUNDS[suite])


if __name__ == "__main__":
    main()
