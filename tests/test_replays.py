"""What a GPU gets from runs of launches. CUDA is a recording stand-in."""

import re
from collections import defaultdict

import pytest
from harness import Folder
from stand_in import build_with_stand_in

PLAIN = ["launch", "launch"]


@pytest.fixture(scope="module")
def calls_with(tmp_path_factory):
    """Gives, by a run's name, the calls of CUDA that each of its executions made."""
    folder = Folder(tmp_path_factory.mktemp("replays"))
    build_with_stand_in(folder, "replays.cuf", "-acc", "-O2")

    def calls(**environment):
        done = folder.call(folder.path / "program", GPUS=80, CUFC_DEVICE="gpu", **environment)
        assert done.returncode == 0, done.stderr
        found = defaultdict(list)
        for part in done.stderr.split("--- ")[1:]:
            name = part.partition("\n")[0]
            found[name].append(re.findall(r": (launch|make|update|replay|wait) ", part))
        return found

    return calls


def test_launches_that_recur_become_a_graph(calls_with):
    calls = calls_with()
    assert calls["same"] == [PLAIN] * 10 + [["make", "replay"], ["replay"]]
    assert calls["changing"] == [["update", "replay"]] * 40
    assert calls["swapped"][-4:] == [["replay"]] * 4, "each order has a graph of its own"


def test_a_long_run_goes_out_in_pieces_that_recur(calls_with):
    (calls,) = calls_with()["long"]
    assert calls.count("make") == 1
    assert calls.count("replay") > 20
    assert calls.count("launch") < 400


def test_sequences_that_barely_repeat_spend_little_of_earlier_gains(calls_with):
    (calls,) = calls_with()["seldom"]
    assert 0 < calls.count("make") < 30


def test_directives_share_one_wait(calls_with):
    assert calls_with()["owed"] == [["launch", "wait"]], "these small loops also share a launch"


def test_a_lone_region_gets_no_graph(calls_with):
    assert calls_with()["lone"] == [["launch", "wait"]] * 30


def test_small_transfers_add_no_wait(calls_with):
    calls = calls_with()
    assert calls["transfers"] == [["launch"] * 4], "the host polls for the last"
    assert calls["sent"] == [["launch", "launch", "wait"]]


def test_a_stream_that_any_thread_may_make_changes_no_owed_wait(calls_with):
    (calls,) = calls_with()["unordered"]
    assert calls[-3:] == ["launch", "launch", "wait"]


def test_another_stream_or_a_large_launch_cuts_a_run_short(calls_with):
    calls = calls_with()
    assert calls["two streams"] == [PLAIN]
    assert calls["large"] == [["launch"] * 4 + ["replay"]]


@pytest.mark.parametrize(
    "environment", [{"CUFC_GRAPHS": 0}, {"CUDA_LAUNCH_BLOCKING": 1}, {"REFUSE_GRAPHS": 1}], ids=str
)
def test_without_graphs_each_launch_goes_alone(calls_with, environment):
    assert calls_with(**environment)["changing"] == [PLAIN] * 40
