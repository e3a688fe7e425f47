"""Random procedures give the same results in a kernel as under gfortran.

CUFC_TEST_SEEDS=200 tries that many seeds instead of the first few.
"""

import os

import pytest
import random_procedures
from harness import TESTS

PER_PROGRAM = 2
SEEDS = int(os.environ.get("CUFC_TEST_SEEDS", 2 * PER_PROGRAM))


@pytest.mark.parametrize("first", range(0, SEEDS, PER_PROGRAM))
def test_device_agrees_with_gfortran(folder, device, first):
    checks = random_procedures.module(range(first, first + PER_PROGRAM))
    text = f"include 'oracle.inc'\n{checks}\ninclude 'oracle_main.inc'\n"
    program = folder.build("-O0", f"-I{TESTS}", folder.write("random.cuf", text))
    assert "PASS" in folder.output_of(program, device)
