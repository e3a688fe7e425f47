"""Each file in findings/ has one planted fault.

Its line says `! finding: TEXT | TEXT`, and the report must start with that line and hold each text.
It must also name every line that says `! also`.
"""

import re

import pytest
from harness import TESTS

FAULTS = sorted(TESTS.glob("findings/*.cuf"))


def report_of(folder, program, **environment):
    done = folder.call(program, **environment)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stderr


def check_report(report, name, text):
    for number, line in enumerate(text.splitlines(), 1):
        if found := re.search(r"! finding: (.*)", line):
            assert report.startswith(f"{name}:{number}: error: "), report
            assert all(part in report for part in found[1].split(" | ")), report
        elif line.endswith("! also"):
            assert re.search(rf"{re.escape(name)}:{number}\b", report), report


@pytest.mark.parametrize("source", FAULTS, ids=lambda source: source.stem)
def test_planted_fault(folder, source):
    program = folder.build("--sanitize", folder.write(source.name, source.read_text()))
    report = report_of(folder, program)
    check_report(report, source.name, source.read_text())
    assert report_of(folder, program, CUFC_NUM_THREADS=7, CUFC_DEVICE="gpu") == report
