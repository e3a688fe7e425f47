"""Runs benchmark programs, which print `seconds NAME VALUE` and `checksum NAME VALUE`."""

import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CUFC = [sys.executable, "-m", "cufc"]


def measure(command, timeout=None, **settings):
    """The seconds and the checksums, by name. Of several times under one name, the best counts."""
    output = subprocess.check_output(command, env=os.environ | settings, text=True, timeout=timeout)
    found = {"seconds": {}, "checksum": {}}
    for what, name, value in map(str.split, output.splitlines()):
        found[what][name] = min(float(value), found[what].get(name, math.inf))
    return found["seconds"], found["checksum"]


def require_agreement(name, ours, theirs, peer, tolerance):
    if not math.isclose(ours, theirs, rel_tol=tolerance):
        sys.exit(f"{name}: cufc computed {ours}, but {peer} computed {theirs}")


def print_row(name, pairs, decimals):
    """`pairs` has cufc's seconds and its peer's, for each round."""
    ours, peer = (1e6 * statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"| {name} | {ours:.{decimals}f} | {peer:.{decimals}f} | {ours / peer:.3f} |", flush=True)
