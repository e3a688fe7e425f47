"""What Fortran points at, and what it sees of strings, bounds and types that Python hands back."""

import copy
import gc
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

import cufc
from cufc.api.objects.roots import Hold, was_released


@pytest.fixture(scope="module")
def module():
    return cufc.load(Path(__file__).with_name("dummies.cuf"), flags=["-fcheck=bounds"]).attaching


def test_pointers_in_an_argument_keep_temporaries(module):
    links, values = module.links(), np.ones(3, "f4")
    owner = weakref.ref(values)
    module.attach(links, values, 2.5, "hello", ["a", "b"])
    del values
    module.attach(module.links(), None, 0, "other", ["c", "d"])  # it would reuse their memory
    assert owner() is not None
    assert (links.x, links.name, links.names.tolist()) == (2.5, "hello", [b"a   ", b"b   "])


def test_target_strings_are_passed_in_place(module):
    names = np.array(["a", "b", "c"], "S4")
    module.attach(module.links(), None, 0, "", names[::2])
    module.saved[1] = "z"
    assert names.tolist() == [b"a   ", b"b", b"z   "]


@pytest.mark.parametrize("is_copied_first", [False, True])
def test_pointer_in_a_shared_target_keeps_its_array_for_copies(module, is_copied_first):
    links, values = module.links(), np.ones(3, "f4")
    module.extend(links)
    twin, owner = copy.copy(links) if is_copied_first else None, weakref.ref(values)
    links.next.p = values
    twin = twin or copy.copy(links)
    del links, values
    gc.collect()
    assert owner() is not None and twin.next.p.sum() == 3
    del twin
    assert owner() is None


def test_list_is_no_target(module):
    items = [module.item(1), module.item(2)]
    with pytest.raises(TypeError, match="'items' of pick is a TARGET"):
        module.pick(items, 2)
    array = cufc.object_array(items)
    module.pick(array, 2).n = 5
    assert (array[1].n, items[1].n) == (5, 2)


def test_assignment_takes_the_bounds_of_what_came_back(module):
    result, allocated, _ = module.from_zero(module.links())
    assert module.from_zero(module.links(u=allocated))[2] == 0
    assert module.from_zero(module.links(u=result))[2] == 1


def test_object_that_gets_another_type_in_place(module):
    assert type(module.retype(module.item(1))) is module.same_size


def test_array_of_objects_with_allocatable_objects_is_freed(module):
    whole = module.hierarchy()
    whole.levels[1].solver = module.item(v=[1, 2])
    module.deepen(whole, 2 * sys.getrecursionlimit())
    addresses = whole.levels[1].solver.v.ctypes.data, whole.next._place.address
    holds = [Hold(each) for each in addresses]
    del whole
    assert all(map(was_released, addresses))
    del holds


def test_elements_of_strings_have_the_length_of_their_array(module):
    assert module.prefix(np.array(["a", "bcd"], "S5")).tolist() == [b"xa", b"xbcd"]


def test_strings_in_records_get_blanks(module):
    atoms = np.array([("H", 1), ("He", 4)], module.atom.dtype)
    assert module.hydrogens(atoms, atoms[0]) == 2 and atoms["name"][0] == b"H"
    assert module.hydrogens(atoms[:0], atoms[0, ...]) == 1
