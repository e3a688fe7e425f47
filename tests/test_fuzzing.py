"""A short, seeded run of each target of `make fuzz`. An exception would be a user's traceback."""

import random

import pytest
from fuzz.targets import TARGETS

RUNS = {"preprocessor": 200, "parser": 30, "cufmod": 15, "mod": 20}


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_input_compiles_or_gets_a_message(tmp_path, name):
    target, chance = TARGETS[name](tmp_path), random.Random(1)
    inputs = (target.mutated(chance.choice(target.seeds), chance) for _ in range(RUNS[name]))
    assert set(map(target.is_accepted, inputs)) == {True, False}
