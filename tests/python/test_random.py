"""Random calls and objects. Fortran tells what it sees, and a plain model says what it should."""

import random

import pytest
import random_calls
import random_elements
import random_histories
import random_types

import cufc


@pytest.fixture(scope="module", params=[5, pytest.param(6, marks=pytest.mark.thorough)])
def built(request):
    rng = random.Random(request.param)
    types = random_types.random_types(rng, 20)
    procedures = [random_calls.Procedure(rng, f"p{number}") for number in range(60)]
    parts = random_types.source(types), random_calls.source(procedures)
    library = cufc.compile("".join([random_elements.source(), *parts]), flags=["-O0"])
    return library, procedures, types


def test_arguments_and_results(built):
    library, procedures, _ = built
    for procedure in procedures:
        rng, earlier = random.Random(procedure.name), {}
        for turn in range(9):
            earlier = procedure.check(rng, library.random_calls, earlier if turn % 3 else {})


def test_components_copies_and_pickles(built):
    library, _, types = built
    for type in types:
        history = random_histories.History(random.Random(type.name), library.random_types, type)
        for _ in range(25):
            history.step()
