"""Times the CPU device beside OpenMP loops and PoCL, in one run, and prints a table."""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from measuring import CUFC, HERE, measure, require_agreement

SOURCES = HERE / "cpu"
# Where a peer has one program for several of cufc's.
SAME_WORK = {
    "loop_triad": "triad", "loop_stencil": "stencil_3d", "stencil_2d_shaped": "stencil_2d",
    "stencil_3d_shaped": "stencil_3d",
}  # fmt: skip
PEERS = {
    "OpenMP": SAME_WORK
    | dict.fromkeys(("grid_stride", "grid_stride_120_blocks"), "triad")
    | dict.fromkeys(("loop_reduction", "tree_reduction", "shuffle_reduction"), "sum"),
    "PoCL": SAME_WORK | {"loop_reduction": "tree_reduction"},
}


def build(kind, folder, with_pocl):
    """The command of each contender."""
    timing, flags = HERE / "timing.cuf", ["-O3", f"-DKIND={kind}", f"-I{SOURCES}"]
    openmp = ["-march=native", "-fopenmp", "-ffree-form", "-x", "f95-cpp-input"]
    builds = {
        "cufc": [*CUFC, *flags, timing, SOURCES / "kernels.cuf"],
        "OpenMP": ["gfortran", *flags, *openmp, timing, SOURCES / "openmp.F90"],
    }
    if with_pocl:
        builds["PoCL"] = ["g++", *flags, "-Wall", "-Wextra", SOURCES / "opencl.cpp", "-lOpenCL"]
    for name, command in builds.items():
        subprocess.run([*command, "-o", name], cwd=folder, check=True)
    return {name: [folder / name, SOURCES / "opencl.cl"] for name in builds}


def compare(commands, threads, rounds):
    """The programs take turns, so that a change in the machine's speed reaches all."""
    counts = ("CUFC_NUM_THREADS", "OMP_NUM_THREADS", "POCL_MAX_PTHREAD_COUNT")
    settings = dict.fromkeys(counts, str(threads)) | {"CUFC_DEVICE": "cpu"}
    times = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        results = {name: measure(command, **settings) for name, command in commands.items()}
        ours, our_sums = results.pop("cufc")
        for work, seconds in ours.items():
            times[work]["cufc"].append(seconds)
            for peer, (theirs, their_sums) in results.items() if work in our_sums else ():
                name = PEERS[peer].get(work, work)
                require_agreement(work, our_sums[work], their_sums[name], peer, 1e-2)
                times[work][peer].append(theirs[name])
    return {work: {n: statistics.median(t) for n, t in row.items()} for work, row in times.items()}


def print_table(times, peers):
    print(f"| Kernel | cufc, ms | {' | '.join(f'Over {peer}' for peer in peers)} |")
    print("|---|" + "--:|" * (1 + len(peers)))
    launch = times.pop("empty_launch")["cufc"]
    for work, row in times.items():
        ratios = " | ".join(f"{row['cufc'] / row[peer]:.2f}" for peer in peers)
        print(f"| {work} | {1e3 * row['cufc']:.2f} | {ratios} |")
    means = (statistics.geometric_mean(r["cufc"] / r[p] for r in times.values()) for p in peers)
    print(f"| geometric mean | | {' | '.join(f'{mean:.2f}' for mean in means)} |")
    print(f"\nAn empty launch takes {1e6 * launch:.2f} µs.\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[len(os.sched_getaffinity(0))])
    parser.add_argument("--kinds", type=int, nargs="+", choices=(4, 8), default=[4, 8])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-pocl", action="store_true", help="leave out OpenCL")
    options = parser.parse_args()
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            commands = build(kind, Path(folder), not options.no_pocl)
            for threads in options.threads:
                print(f"real({kind}), {threads} threads\n")
                print_table(compare(commands, threads, options.rounds), list(commands)[1:])


if __name__ == "__main__":
    main()
