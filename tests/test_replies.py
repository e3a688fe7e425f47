"""How the host waits for a reduction on a GPU. CUDA is a recording stand-in."""

import re

import pytest
from harness import Folder
from stand_in import build_with_stand_in

REPLIES = {"REPLIES": 1}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("replies"))
    build_with_stand_in(folder, "replies.cuf", "-acc", "-O2")
    return folder


@pytest.mark.parametrize(
    ("environment", "each", "total"),
    [
        (REPLIES, ["launch"], 3),
        (REPLIES | {"BLOCKING_SYNC": 1}, ["launch", "wait"], 3),
        ({}, ["launch", "wait"], 0),  # as after a fault
    ],
    ids=["polled", "blocking", "unanswered"],
)
def test_cuda_waits_only_where_polling_would_not_do(built, environment, each, total):
    done = built.call(built.path / "program", GPUS=80, CUFC_DEVICE="gpu", **environment)
    assert (done.returncode, done.stdout) == (0, f"{total}\n"), done.stderr
    _, reductions, later, _ = done.stderr.split("---\n")
    assert re.findall(r": (launch|wait) ", reductions) == each * 3
    assert "wait" in later, "other libraries may have given work since the reply"


def test_thread_leaves_its_pinned_memory_to_the_next(built):
    def pins(*threads):
        program = built.path / "program"
        done = built.call(program, *threads, GPUS=80, CUFC_DEVICE="gpu", SAY_PINS=1, **REPLIES)
        assert done.returncode == 0, done.stderr
        return done.stderr.count(": pin")

    assert pins() + 1 == pins("one") == pins("one", "two", "three")


def test_as_written_never_polls(folder):
    program = build_with_stand_in(folder, "replies.cuf", "-acc", "-O2", "--as-written")
    done = folder.call(program, GPUS=80, CUFC_DEVICE="gpu", **REPLIES)
    assert (done.returncode, done.stdout) == (0, "3\n"), done.stderr
    assert re.findall(r": (launch|wait) ", done.stderr.split("---\n")[1]) == ["launch", "wait"] * 3
