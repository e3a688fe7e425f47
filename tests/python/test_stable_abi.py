"""The runtime declares by itself what it uses of Python."""

import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from cufc.driver.tools.runtime import SOURCES

NAME = re.compile(r"\b_?Py[A-Z_]\w+")


def test_declarations_are_those_of_the_stable_abi(tmp_path):
    headers = Path(sysconfig.get_path("include"))
    if not (headers / "Python.h").exists():
        pytest.skip("no Python.h")
    own = re.sub("//.*", "", (SOURCES / "python" / "stable_abi.h").read_text())
    checks = "".join(f"AGREES({name})\n" for name in NAME.findall(own))
    (tmp_path / "renamed.h").write_text(NAME.sub(r"own_\g<0>", own) + checks)
    source = Path(__file__).with_name("stable_abi.cpp")
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{headers}", f"-I{tmp_path}", source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
