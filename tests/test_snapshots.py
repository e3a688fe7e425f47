"""What each stage of the compiler makes of the small inputs in snapshots/.

A line `! stages: a b` in `NAME.cuf` compares it with `NAME.a.txt` and `NAME.b.txt`. After a change
that is meant, run with CUFC_UPDATE_SNAPSHOTS=1 and read the difference in git.
"""

import os
import re
from pathlib import Path

import pytest
from stages import STAGES

FOLDER = Path(__file__).parent / "snapshots"
DIGEST = re.compile(r"(?<=[_'])[0-9a-f]{8,}(?![0-9a-z])")  # some follow the file's path
CASES = [
    (source.stem, stage)
    for source in sorted(FOLDER.glob("*.cuf"))
    for stage in re.search(r"^! stages: (.*)", source.read_text(), re.M)[1].split()
]


@pytest.mark.parametrize(("name", "stage"), CASES)
def test_snapshot(name, stage, monkeypatch):
    monkeypatch.chdir(FOLDER)
    source, stored = Path(f"{name}.cuf"), Path(f"{name}.{stage}.txt")
    text = DIGEST.sub("DIGEST", STAGES[stage](source))
    if os.environ.get("CUFC_UPDATE_SNAPSHOTS"):
        stored.write_text(text)
    assert text == stored.read_text()


def test_each_stage_has_an_input():
    assert {stage for _, stage in CASES} == STAGES.keys()


def test_no_snapshot_has_lost_its_input():
    stored = {path.name for path in FOLDER.glob("*.txt")}
    assert stored == {f"{name}.{stage}.txt" for name, stage in CASES}
