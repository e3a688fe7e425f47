"""Builds a program of runtime/ against the recording stand-in for CUDA."""

import re

from harness import TESTS

from cufc.driver.tools import cuda, runtime

STAND_IN = TESTS / "runtime/recording_cuda.cpp"


def build_with_stand_in(folder, name, *flags):
    wrapped = re.findall(r"^CUDA\((\w+)\)", STAND_IN.read_text(), re.M)
    done = folder.cufc(
        "-gpu=cc80", "-fopenmp", *flags, TESTS / "runtime" / name, STAND_IN, "-o", "program",
        *runtime.INCLUDES, f"-I{runtime.SOURCES / 'library'}", f"-I{cuda.headers()}",
        *(f"-Wl,--wrap=cuda{name}" for name in wrapped),
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    return folder.path / "program"
