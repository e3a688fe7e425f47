"""Which arrays a launch is the last to read. A wrong one would lose stores that count."""

import re

from harness import TESTS

from cufc.driver import pipeline
from cufc.driver.options import parse


def test_just_the_marked_uses_are_last():
    source = TESTS / "steps" / "last-uses.cuf"
    kernels = pipeline.translate(source, parse(["-acc", "-O2"])).program.device.kernels
    found = {
        kernel.function.location.line: " ".join(sorted(each.name for each in kernel.last_uses))
        for kernel in kernels
        if kernel.last_uses
    }
    lines = enumerate(source.read_text().splitlines(), 1)
    assert found == {at: m[1] for at, line in lines if (m := re.search(r" ! last: (.*)", line))}
