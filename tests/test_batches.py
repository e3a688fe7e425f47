"""Small loops share launches, and the trace and a fault's message still name each."""

import re

from harness import TESTS

SOURCE = TESTS / "steps" / "batches.cuf"


def lines_marked(mark):
    return [at for at, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(mark)]


def test_marked_loops_share_launches(folder, device):
    program = folder.build("-O2", "-acc", SOURCE)
    done = folder.run(program, device, CUFC_TRACE="1")
    assert "PASS" in done.stdout.split(), done.stderr
    batched = {int(at) for at in re.findall(r"batches.cuf:(\d+) +batched launch", done.stderr)}
    assert batched == {*lines_marked("! batched")}

    first, second = lines_marked("! batched")[-2:]
    done = folder.run(program, device, FAULT=1)
    assert done.returncode
    assert re.search(rf"batch of the loops at \S*batches.cuf:{first}, {second}\b", done.stderr)
