"""Times programs that are already built, in turns, and prints a table.

Each table of the TOML file is one case:

    ["Solver, small"]
    folder = "solver/small"              # to run in, from that of the file
    seconds = 'Time: +(\\S+)'             # the matches in its output are added up
    result = 'Energy: +(\\S+)'            # every build must print the same, within `tolerance`
    tolerance = 1e-9
    commands.cufc = ["../optimised"]
    commands.as-written = ["../as-written"]
    commands."CUDA C++" = ["../peer"]    # any others
"""

import argparse
import re
import statistics
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

from measuring import require_agreement

OURS, BASELINE = "cufc", "as-written"


def numbers(pattern, output):
    found = [float(each.lower().replace("d", "e")) for each in re.findall(pattern, output)]
    if not found:
        sys.exit(f"{pattern} is not in this output:\n{output}")
    return found


def time_case(name, case, folder, rounds):
    """The median seconds of each build."""
    times, results = defaultdict(list), {}
    for _ in range(rounds):
        for build, command in case["commands"].items():
            output = subprocess.check_output(
                command, cwd=folder / case["folder"], stderr=subprocess.STDOUT, text=True
            )
            times[build].append(sum(numbers(case["seconds"], output)))
            results[build] = numbers(case["result"], output)[-1]
        for build, result in results.items():
            require_agreement(name, results[OURS], result, build, case["tolerance"])
    return {build: statistics.median(each) for build, each in times.items()}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Case | Seconds | Speed-up over --as-written | Over others |\n|---|--:|--:|---|")
    gains = []
    for name, case in tomllib.loads(options.cases.read_text()).items():
        times = time_case(name, case, options.cases.parent, options.rounds)
        ours = times.pop(OURS)
        gains.append(times.pop(BASELINE) / ours)
        others = ", ".join(f"{seconds / ours:.2f} over {build}" for build, seconds in times.items())
        print(f"| {name} | {ours:.4g} | {gains[-1]:.3f} | {others} |", flush=True)
    print(f"| geometric mean | | {statistics.geometric_mean(gains):.3f} | |")


if __name__ == "__main__":
    main()
