"""In random types, Python finds each component where gfortran has put it."""

import copy
import pickle
import random

import numpy as np

import cufc

NUMBERS = ["integer(1)", "integer(2)", "integer", "integer(8)", "real", "real(8)", "complex(8)"]
UNREADABLE = ["real(10)", "integer(16)", "complex(16)", "character(3, kind=4)", "character(0)"]
SHAPES = [(), (), (3,), (2, 1), (1, 2), (0,)]


def random_component(rng, name, value, earlier):
    """Its declaration, the statements that set it in `x`, and what Python must then read."""
    kind = rng.choice(["number"] * 4 + ["text", "unreadable", "procedure", "object"])
    if kind == "unreadable":
        return f"{rng.choice(UNREADABLE)} :: {name}", [], {}
    if kind == "procedure":
        return f"procedure(real), pointer, nopass :: {name} => null()", [], {(name,): None}
    if kind == "text":
        type = rng.choice(["character(5)", "character(:), allocatable"])
        return f"{type} :: {name}", [f"x%{name} = 't{value}'"], {(name,): f"t{value}"}
    if kind == "object" and earlier:
        inner = rng.choice([*earlier])
        type = rng.choice(["type({})", "type({}), allocatable", "class({}), allocatable"])
        steps = [f"allocate(x%{name})"] * ("," in type) + [f"call set_{inner}(x%{name})"]
        values = {(name, *path): each for path, each in earlier[inner].items()}
        return f"{type.format(inner)} :: {name}", steps, values
    shape, type = rng.choice(SHAPES), rng.choice(NUMBERS)
    holder = rng.choice(["", "", ", allocatable", ", pointer", ", device, allocatable"])
    bounds = f"({', '.join(map(str, shape))})" * bool(shape)
    declared = f"({', '.join(':' * len(shape))})" * bool(shape) if holder else bounds
    steps = [f"allocate(x%{name}{bounds})"] * bool(holder) + [f"x%{name} = {value}"]
    return f"{type}{holder} :: {name}{declared}", steps, {(name,): np.full(shape, value).tolist()}


def random_module(rng, count):
    """Its source, and for each type the values by their paths."""
    types, setters, expected = [], [], {}
    for type in (f"t{number}" for number in range(count)):
        parent = rng.choice([None, *[*expected][-2:]])
        parts = [
            random_component(rng, f"{type}_{at}", rng.randrange(1, 100), expected)
            for at in range(rng.randrange(5))
        ]
        types += [f"type{f', extends({parent})' * bool(parent)} :: {type}"]
        types += [*(part[0] for part in parts), "end type"]
        setters += [f"subroutine set_{type}(x)", f"type({type}), intent(inout) :: x"]
        setters += [f"call set_{parent}(x%{parent})"] * bool(parent)
        setters += [*(step for part in parts for step in part[1]), "end subroutine"]
        own = {path: value for part in parts for path, value in part[2].items()}
        expected[type] = expected.get(parent, {}) | own
    return "\n".join(["module layouts", *types, "contains", *setters, "end module"]), expected


def value_at(value, path):
    for name in path:
        value = getattr(value, name)
    is_array = isinstance(value, np.ndarray | cufc.Array)
    return cufc.asarray(value).to_host().tolist() if is_array else value


def check(seed):
    source, expected = random_module(random.Random(seed), 16)
    module = cufc.compile(source, flags=["-O0"]).layouts
    for type, values in expected.items():
        made = getattr(module, type)()
        getattr(module, f"set_{type}")(made)
        for each in (made, copy.copy(made), pickle.loads(pickle.dumps(made))):
            assert {path: value_at(each, path) for path in values} == values


def test_random_types():
    check(seed=1)
