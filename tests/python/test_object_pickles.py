"""Pickles and deep copies of objects."""

import copy
import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pytest

import cufc

BOTH = pytest.mark.parametrize(
    "copied",
    [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))],
    ids=["copy", "pickle"],
)


@BOTH
def test_all_components_come_back(models, copied):
    m = models.filled()
    twin, expected = copied(m), models.checksum(m)
    m.double()
    m.cells[1].values[0] = m.points[0].x = 0
    assert models.checksum(twin) == expected and twin.u.memory == "device"
    assert (twin.outline.used(), twin.labels[1], twin.points[0].x) == (3, b"bc", 1)
    assert copied(models.model(title="")).title == ""


@BOTH
def test_pointers_into_the_object_follow_it(models, copied):
    m = models.filled()
    models.point_within(m)
    m.on_device = m.u[1:]
    twin = copied(m)
    twin.host[1, :], twin.parts[1].side, twin.u, twin.q[0] = 10, 2, [1, 2], 5
    assert models.sum_of_targets(twin) == 20 + 24 and twin.on_device[0] == 2
    assert (m.q[0], twin.q.tolist()) == (1, [5, 1, 1])


@BOTH
def test_shared_targets_and_cycles(models, copied):
    shared, a = np.ones(3, "f4"), models.node(id=2)
    a.next = models.node(id=3, next=a)
    one, two, a, b = copied(
        [models.model(p=shared, q=shared[1:]), models.model(p=shared), a, a.next]
    )
    one.q[0] = 7
    assert two.p.tolist() == [1, 7, 1] and shared[1] == 1 and a.next is b and b.next is a


def test_long_list_of_fortrans(models):
    head = models.node()
    models.extend(head, 1100)
    last, count = pickle.loads(pickle.dumps(head)), 0
    while last := last.next:
        count += 1
    assert count == 1100


def test_what_cannot_come_back_is_refused(models):
    shared = np.ones(4, "f4")
    with pytest.raises(pickle.PicklingError, match="'q' of model: its target overlaps"):
        pickle.dumps(models.model(p=shared[:3], q=shared[1:]))
    with pytest.raises(pickle.PicklingError, match="'handle' of model"):
        pickle.dumps(models.model(handle=(8,)))


def test_stored_pickle_opens_after_the_type_has_changed(models):
    """It is of a `model` that had fewer components, in another order and of other kinds."""
    m = pickle.loads(Path(__file__).with_name("model-format-1.pickle").read_bytes())
    assert type(m) is models.model and (m.n, m.tag, m.title, m.cfg.dt) == (11, 7, "old", 0.5)
    assert (m.points[0], m.outline.area(), m.cfg.unit) == ((1, 2), 24, "m")
    m.host[0, 1] = 8
    assert cufc.asarray(m.u).to_host().tolist() == [1, 2] and m.p.tolist() == [1, 8]


def test_another_process_loads_the_library(models):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        twin = pool.apply(copy.copy, [models.filled()])
    assert type(twin) is models.model and models.checksum(twin) == 50
