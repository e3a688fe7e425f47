"""Times whole steps beside CUDA C++ on a GPU, or beside OpenMP on the CPU, and prints a table."""

import argparse
import statistics
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import CUFC, HERE, measure, require_agreement

FORTRAN = [HERE / "timing.cuf", HERE / "steps" / "steps.F90"]
FORMS = {
    "kernel loops": [*CUFC, "-cuda", *FORTRAN],
    "OpenACC": [*CUFC, "-acc", *FORTRAN],
    "--as-written": [*CUFC, "-cuda", "--as-written", *FORTRAN],
}
PEERS = {
    "gpu": ["nvcc", "-arch=native", HERE / "steps" / "steps.cu"],
    "cpu": [
        "gfortran",
        "-march=native",
        "-fopenmp",
        "-ffree-form",
        "-x",
        "f95-cpp-input",
        *FORTRAN,
    ],
}


def build(command, scratch):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    subprocess.run([*command, "-O3", "-o", "steps"], cwd=folder, check=True)
    return folder / "steps"


def compare(peer, forms, device, rounds):
    """The programs take turns, so that a change in the machine's speed reaches all."""
    times = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        theirs, their_sums = measure([peer])
        for work, seconds in theirs.items():
            times[work]["peer"].append(seconds)
        for form, program in forms.items():
            ours, our_sums = measure([program], CUFC_DEVICE=device)
            for work, value in their_sums.items():
                require_agreement(work, our_sums[work], value, "its peer", 1e-9)
            for work, seconds in ours.items():
                times[work][form].append(seconds)
    print(f"| Work | Peer, µs | {' | '.join(forms)} |\n|---|--:|{'--:|' * len(forms)}")
    for work, row in times.items():
        seconds = statistics.median(row["peer"])
        ratios = (f"{statistics.median(row[form]) / seconds:.3f}" for form in forms)
        print(f"| {work} | {1e6 * seconds:.1f} | {' | '.join(ratios)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="+", choices=PEERS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        commands = FORMS | {device: PEERS[device] for device in options.devices}
        with ThreadPoolExecutor() as pool:
            built = {name: pool.submit(build, each, scratch) for name, each in commands.items()}
        forms = {name: built[name].result() for name in FORMS}
        for device in options.devices:
            print(f"\nOn the {device.upper()}, over the peer\n")
            compare(built[device].result(), forms, device, options.rounds)


if __name__ == "__main__":
    main()
