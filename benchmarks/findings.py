"""Runs the planted faults of tests/findings under compute-sanitizer, and says what finds each."""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import CUFC, HERE

TOOLS = {
    "memcheck": ["--track-stream-ordered-races=all"],
    "initcheck": [],
    "racecheck": [],
    "synccheck": [],
}
# Not its count of errors, which includes the status that a failed kernel gives to the next call.
FINDING = re.compile(r"^=+ +(at |.*Race reported)", re.M)
# The pool would hide a freed block, and the end of a small one.
SETTINGS = {"CUFC_DEVICE": "gpu", "CUFC_POOL": "0"}


def outcome(command):
    try:
        return subprocess.run(
            command, env=os.environ | SETTINGS, capture_output=True, text=True, timeout=60
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, None, "", "")


def row_for(source):
    with tempfile.TemporaryDirectory() as folder:
        programs = {flag: Path(folder, flag.strip("-")) for flag in ("-g", "--sanitize")}
        for flag, program in programs.items():
            subprocess.run([*CUFC, flag, source, "-o", program], cwd=folder, check=True)
        is_found = ": error: " in outcome([programs["--sanitize"]]).stderr
        status = outcome([programs["-g"]]).returncode
        reports = {
            tool: outcome(["compute-sanitizer", f"--tool={tool}", *flags, programs["-g"]]).stdout
            for tool, flags in TOOLS.items()
        }
    finders = [tool for tool, text in reports.items() if FINDING.search(text)]
    plain = {0: "passes", None: "hangs"}.get(status, "fails")
    return f"| {source.stem} | {'yes' * is_found} | {', '.join(finders)} | {plain} |"


def main():
    print("| Fault | --sanitize | compute-sanitizer | Plain run on the GPU |\n|---|---|---|---|")
    with ThreadPoolExecutor(8) as pool:
        for row in pool.map(row_for, sorted(HERE.parent.glob("tests/findings/*.cuf"))):
            print(row, flush=True)


if __name__ == "__main__":
    main()
