"""Gives a new variable to each set of assignments whose values can meet.

Programs use one `i` for a thread's index here and for a loop of the whole block there. Apart,
each can be judged for what it is.
"""

from collections import defaultdict

from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body

# For each variable, the ids of the statements whose value it may hold.
_Reaching = dict[ir.Variable, frozenset[int]]


def separate_uses(code: Code) -> None:
    webs = _Webs(code.registers())
    webs.follow(code.body, {})
    names: dict[int, ir.Variable] = {}
    taken: set[ir.Variable] = set()

    def name_of(variable: ir.Variable, definition: int) -> ir.Variable:
        if (web := webs.leader(definition)) not in names:
            names[web] = code.twin(variable) if variable in taken else variable
            taken.add(variable)
        return names[web]

    for s in trees.statements(code.body):
        place = effects.defined_by(s)
        read = sorted(webs.reads[id(s)].items(), key=lambda pair: pair[0].name)
        trees.change_expressions(s, trees.substituting({v: name_of(v, at) for v, at in read}))
        if isinstance(place, ir.Variable) and place in webs.variables:
            if isinstance(s, ir.For):
                s.variable = name_of(place, id(s))
            elif isinstance(s, ir.Assign):
                s.place = name_of(place, id(s))


class _Webs:
    def __init__(self, variables: set[ir.Variable]) -> None:
        self.variables = variables
        self.reads: dict[int, dict[ir.Variable, int]] = defaultdict(dict)  # one definition of each
        self._leaders: dict[int, int] = {}
        self._jumps: dict[tuple[ir.Target, str], _Reaching] = defaultdict(dict)
        self._heads: dict[ir.Target, _Reaching] = defaultdict(dict)

    def leader(self, definition: int) -> int:
        while self._leaders.get(definition, definition) != definition:
            definition = self._leaders[definition]
        return definition

    def follow(self, body: Body, state: _Reaching) -> _Reaching:
        """What reaches the end of `body`."""
        state = dict(state)
        for s in body:
            place = effects.defined_by(s)
            is_whole = isinstance(place, ir.Variable)
            self._read(s, trees.variables_in(*trees.expressions(s)[is_whole:]), state)
            if isinstance(place, ir.Variable) and place in self.variables:
                state[place] = frozenset([id(s)])
            if isinstance(s, ir.If):
                state = _merged(self.follow(s.then, state), self.follow(s.otherwise, state))
            elif isinstance(s, ir.For | ir.Block):
                state = self._construct(s, state)
            elif isinstance(s, ir.Jump):
                self._jumps[s.target, s.kind] = _merged(self._jumps[s.target, s.kind], state)
                state = {}
        return state

    def _construct(self, s: ir.For | ir.Block, state: _Reaching) -> _Reaching:
        if not trees.is_loop(s):
            return _merged(self.follow(s.body, state), self._jumps[s.target, "exit"])
        # Starting from the last visit keeps nested loops from taking exponential time.
        head = _merged(self._heads[s.target], state)
        while True:
            end = _merged(self.follow(s.body, head), self._jumps[s.target, "cycle"])
            if (grown := _merged(head, end)) == head:
                break
            head = grown
        self._heads[s.target] = head
        if isinstance(s, ir.For):  # each trip reads its counter and its limits again
            self._read(s, trees.variables_in(s.variable, s.stop, s.step), head, is_again=True)
        return _merged(head if isinstance(s, ir.For) else {}, self._jumps[s.target, "exit"])

    def _read(
        self, s: ir.Statement, variables: set[ir.Variable], state: _Reaching, is_again: bool = False
    ) -> None:
        for variable in variables & state.keys():
            first, *others = state[variable]
            for other in others:
                self._leaders[self.leader(other)] = self.leader(first)
            if not is_again:
                self.reads[id(s)][variable] = first


def _merged(one: _Reaching, other: _Reaching) -> _Reaching:
    return one | other | {v: one[v] | other[v] for v in one.keys() & other.keys()}
