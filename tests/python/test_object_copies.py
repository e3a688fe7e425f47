"""Copies of objects own their parts, whatever the type."""

import copy
import gc
import weakref
from pathlib import Path

import numpy as np
import pytest

import cufc


@pytest.fixture(scope="module")
def owners():
    return cufc.load(Path(__file__).with_name("object_copies.cuf"))


@pytest.fixture
def m(owners):
    """Each test must free all that it has made, once."""
    owners.owners.live = 0
    yield owners.owners
    gc.collect()
    assert owners.owners.live == 0


def filled(m, buffer, value):
    m.fill(buffer, value)
    return buffer


def test_defined_assignment_of_parts(m):
    named = filled(m, m.named_buffer(names=["a", "bcd"]), 2)
    one = m.box(a=filled(m, m.buffer(), 1), any=named)
    two = copy.copy(one)
    one.a.p[0] = one.any.p[0] = 9
    assert (two.a.p[0], two.any.p[0], named.p[0], m.live) == (1, 2, 2, 5)
    assert two.any.names.tolist() == [b"a  ", b"bcd"]


def test_defined_assignment_reads_its_right_side_first(m):
    box = m.box(a=filled(m, m.buffer(), 1), b=filled(m, m.buffer(), 2))
    box.a, box.b = box.b, box.a
    box.a = box.a
    assert (box.a.p[0], box.b.p[0]) == (2, 1)


def test_records_with_a_finalizer(m):
    first, m.live = m.handle(7), 1
    m.handles = [first, copy.copy(first)]
    assert m.live == 3 and m.handles.number.tolist() == [7, 7]
    m.handles[0] = m.handle()
    assert m.live == 2
    m.handles = None


def test_recursive_allocatables(m):
    tree = m.tree(1, m.tree(2, m.tree(3, m.tree(4))))
    twin = copy.copy(tree)
    twin.left.left.left.value = 9
    tree.left = tree.left.left
    assert (tree.left.value, tree.left.left.value, twin.left.value) == (3, 4, 2)


def test_array_whose_last_extent_is_one(m):
    column = np.arange(300).reshape(300, 1)
    assert np.array_equal(copy.copy(m.box(table=column)).table, column)


def test_generic_prefers_the_exact_type(m):
    assert (m.depth(m.buffer()), m.depth(m.named_buffer())) == (1, 2)


def test_allocatable_dummy_changes_what_it_is_given(m):
    trees, box = m.count_up(None), m.box(trees=[m.tree(5)])
    m.count_up(trees), m.count_up(box.trees)
    assert (trees[0].value, trees[0].left, box.trees[0].value) == (2, None, 6)
    trees[0].value = 3
    assert m.prune(box.trees) is box.trees is None


def test_targets_outlive_an_exchange_of_pointers(m):
    m.main.p, m.main.q = (ones := np.ones(3, "f4")), np.zeros(3, "f4")
    ones = weakref.ref(ones)
    m.exchange()
    m.main.p = None
    assert ones() is not None and m.main.q.sum() == 3


def test_a_module_offers_what_it_uses_from_another_library(owners, m):
    source = "module user\nuse owners\ntype, extends(buffer) :: longer\nend type\nend"
    user = cufc.compile(source, uses=[owners]).user
    one = filled(user, user.longer(), 3)
    two = copy.copy(one)
    assert user.buffer is m.buffer and (two.p[0], user.live, m.live) == (3, 2, 2)
