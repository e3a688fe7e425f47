"""Times OpenACC kernels under cufc beside their peers, in one run, and prints a table.

On the GPU the peers are CUDA C++ and gfortran's offloading, both with its own launch shape and with
2048 gangs of 128 threads. On the CPU the peer is OpenMP. A program that fails, or whose checksum is
not that of the first peer, is reported, and the others go on.
"""

import argparse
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

from measuring import CUFC, HERE, measure

SOURCES = HERE / "openacc"
PROGRAMS = (
    "overhead", "stencil_2d", "stencil_3d", "lattice", "columns", "tridiagonal", "reductions",
    "components", "routine", "sparse", "array_syntax",
)  # fmt: skip
OFFLOADING = [
    "-no-pie", "-fopenacc", "-foffload=nvptx-none", "-foffload-options=nvptx-none=-lm -misa=sm_80",
    "-DMAPS_TABLES",
]  # fmt: skip
OFFLOADERS = {"gfortran": OFFLOADING, "gfortran-128": [*OFFLOADING, "-fopenacc-dim=2048::128"]}
GFORTRAN_FLAGS = OFFLOADERS | {"OpenMP": ["-march=native", "-fopenmp"]}
PEERS = {"gpu": ["CUDA", *OFFLOADERS], "cpu": ["OpenMP"]}
BATCHES = {"gpu": 5, "cpu": 1}
TOLERANCE = 1e-9
SECONDS_TO_RUN = 60


def is_sequential(contender, program):
    """gfortran gives a kernels region one thread. That ratio would swamp a mean."""
    return contender in OFFLOADERS and program == "array_syntax"


def build_command(contender, program, device):
    flags = ["-O3", f"-DBATCH={BATCHES[device]}"]
    if is_sequential(contender, program):
        flags = ["-O3", "-DBATCH=1", "-DSAMPLES=1"]
    if contender == "CUDA":
        return ["nvcc", *flags, "-arch=native", SOURCES / f"{program}.cu"]
    sources = [HERE / "timing.cuf", SOURCES / "fields.F90", SOURCES / f"{program}.F90"]
    if contender == "cufc":
        return [*CUFC, *flags, "-acc", *sources]
    language = ["-ffree-form", "-x", "f95-cpp-input"]
    return ["gfortran", *flags, *GFORTRAN_FLAGS[contender], *language, *sources]


def build(contender, program, options, folder):
    """Leaves no executable if it fails, and then the compiler has said why."""
    executable = folder / f"{program}.{contender}"
    if options.prebuilt and (options.prebuilt / executable.name).exists():
        shutil.copy(options.prebuilt / executable.name, executable)
        return
    command = [*build_command(contender, program, options.device), "-o", executable]
    with tempfile.TemporaryDirectory() as for_modules:
        subprocess.run(command, cwd=for_modules, check=False)


def build_all(contenders, options, folder):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        pairs = [(contender, program) for contender in contenders for program in options.programs]
        list(pool.map(lambda pair: build(*pair, options, folder), pairs))


def run(contender, executable, options):
    settings = dict.fromkeys(("CUFC_NUM_THREADS", "OMP_NUM_THREADS"), str(options.threads))
    settings["CUFC_DEVICE"] = options.device
    if contender in OFFLOADERS:
        settings["ACC_DEVICE_TYPE"] = "nvidia"  # or libgomp may silently run on the host
        if options.prebuilt:
            inherited = os.environ.get("LD_LIBRARY_PATH")
            settings["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(options.prebuilt), inherited]))
    return measure([executable], SECONDS_TO_RUN, **settings)


def disagreement(found, expected):
    for name, value in expected.items():
        if not math.isclose(found.get(name, math.nan), value, rel_tol=TOLERANCE):
            return f"its checksum of {name} is {found.get(name)}, and not {value}"
    return None


def compare(program, options, folder):
    """The seconds by work and contender, and what went wrong by contender.

    The contenders take turns, so that a change in the machine's speed reaches all.
    """
    contenders = [*options.peers, "cufc"]
    executables = {each: folder / f"{program}.{each}" for each in contenders}
    faults = {each: "it did not build" for each in contenders if not executables[each].exists()}
    times, expected = defaultdict(lambda: defaultdict(list)), {}
    for _ in range(options.rounds):
        for contender in [each for each in contenders if each not in faults]:
            try:
                seconds, sums = run(contender, executables[contender], options)
            except (subprocess.SubprocessError, ValueError) as problem:
                faults[contender] = str(problem)
                continue
            expected = expected or sums
            if fault := disagreement(sums, expected):
                faults[contender] = fault
            for work, value in seconds.items():
                times[work][contender].append(value)
    medians = {
        work: {
            each: statistics.median(values) for each, values in row.items() if each not in faults
        }
        for work, row in times.items()
    }
    return medians, faults


def print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_row(work, row, peers):
    ours = row.get("cufc")
    cells = [f"{1e6 * ours:.2f}" if ours else "failed"]
    for theirs in map(row.get, peers):
        cells.append(f"{1e6 * theirs:.2f}" if theirs else "failed")
        cells.append(f"{ours / theirs:.3g}" if ours and theirs else "")
    print_cells(work, *cells)


def print_table(options, folder):
    """Tells whether all went well."""
    peers, ratios, is_sound = options.peers, defaultdict(list), True
    print_cells("Work", "cufc, µs", *(f"{peer}, µs | Ratio" for peer in peers))
    print("|---|" + "--:|" * (1 + 2 * len(peers)))
    for program in options.programs:
        rows, faults = compare(program, options, folder)
        for contender, fault in faults.items():
            print(f"{program} under {contender}: {fault}", file=sys.stderr)
            is_sound = False
        for work, row in rows.items():
            print_row(work, row, peers)
            for peer in row if "cufc" in row and program != "overhead" else ():
                if not is_sequential(peer, program):
                    ratios[peer].append(row["cufc"] / row[peer])
    means = [
        f"of {len(found)} | {statistics.geometric_mean(found):.3g}" if found else " | "
        for found in map(ratios.get, peers)
    ]
    print_cells("geometric mean", "", *means)
    print("\nThe means leave out the two small regions, and array syntax under gfortran.")
    return is_sound


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("device", choices=PEERS)
    add("--programs", nargs="+", choices=PROGRAMS, default=PROGRAMS, metavar="NAME")
    add("--peers", nargs="+", choices=[*PEERS["gpu"], *PEERS["cpu"]])
    add("--rounds", type=int, default=3)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    folder = {"type": lambda text: Path(text).resolve(), "metavar": "FOLDER"}
    add("--build-peers", **folder, help="only build them, for a machine that lacks their compiler")
    add("--prebuilt", **folder, help="has such peers, and perhaps libgomp with its nvptx plugin")
    options = parser.parse_args()
    options.peers = options.peers or PEERS[options.device]
    if "CUDA" in options.peers and not shutil.which("nvcc"):
        parser.error("the peers in CUDA C++ need nvcc on the PATH")
    return options


def main():
    options = arguments()
    if options.build_peers:
        options.build_peers.mkdir(parents=True, exist_ok=True)
        build_all(options.peers, options, options.build_peers)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        build_all([*options.peers, "cufc"], options, Path(folder))
        return 0 if print_table(options, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
