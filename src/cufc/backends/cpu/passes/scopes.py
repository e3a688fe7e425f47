"""Finds the variables whose whole life lies within one run of one body."""

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body


def homes(body: Body) -> dict[ir.Variable, int]:
    """The depth of the innermost body that holds all uses of a variable, and sets it first.

    A variable that has none may carry a value from one trip of any loop to the next.
    """
    paths: dict[ir.Variable, list[Body]] = {}

    def visit(path: list[Body]) -> None:
        for s in path[-1]:
            for variable in trees.variables_in(*trees.expressions(s)):
                known = paths.setdefault(variable, path)
                shared = sum(mine is theirs for mine, theirs in zip(known, path, strict=False))
                paths[variable] = known[:shared]
            for inner in trees.bodies(s):
                visit([*path, inner])

    visit([body])
    innermost = {id(path[-1]): path[-1] for path in paths.values()}
    unset = {key: read_first(inner) for key, inner in innermost.items()}
    return {v: len(path) - 1 for v, path in paths.items() if v not in unset[id(path[-1])]}


def read_first(body: Body) -> set[ir.Variable]:
    """The variables that `body` may use before it has set them."""
    found: set[ir.Variable] = set()

    def follow(inner: Body, known: set[ir.Variable]) -> set[ir.Variable]:
        known = set(known)
        for s in inner:
            place = effects.defined_by(s)
            is_whole = isinstance(place, ir.Variable)
            found.update(trees.variables_in(*trees.expressions(s)[is_whole:]) - known)
            if isinstance(place, ir.Variable):
                known.add(place)
            ends = [follow(branch, known) for branch in trees.bodies(s)]
            if isinstance(s, ir.If):
                known = ends[0] & ends[1]
        return known

    follow(body, set())
    return found
