"""Whether a run through some code reads a value from before it, and whether it always sets one.

Tests that ask the same are followed together, so the second line here reads no earlier value:

    if (is_3d) w = velocity(i, 3)
    if (is_3d) energy = energy + w**2
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from cufc.analysis import aliasing, paths
from cufc.analysis.accesses import Access, Accesses, Mode
from cufc.analysis.flow import ENTRY, EXIT, Graph, Question
from cufc.analysis.paths import Path
from cufc.semantics import resolved, typed
from cufc.semantics.symbols import Variable

_MOST_STATES = 20_000  # of one search. Beyond them, nothing is known of the tests
Answers = frozenset[tuple[Hashable, bool]]  # to the questions asked on the way to a node


class Definitions:
    def __init__(self, nodes: list[resolved.Node], accesses: Accesses) -> None:
        self.graph = Graph(nodes)
        self._accesses = accesses
        self.at = {node: accesses.of(each) for each, node in self.graph.numbers.items()}
        self._by_root: dict[Variable, list[tuple[int, Access]]] = defaultdict(list)
        for node, effects in self.at.items():
            for access in effects.accesses:
                self._by_root[paths.root_of(access.path)].append((node, access))

    def all(self) -> Iterator[tuple[int, Access]]:
        return (pair for pairs in self._by_root.values() for pair in pairs)

    def touching(self, path: Path) -> list[tuple[int, Access]]:
        found = self._by_root.get(paths.root_of(path), [])
        return [(node, each) for node, each in found if paths.overlap(path, each.path)]

    def is_changed(self, path: Path) -> bool:
        return any(each.changes or each.mode is Mode.POINT for _, each in self.touching(path))

    def is_always_set(self, path: Path) -> bool:
        return EXIT not in self.graph.reached_from([ENTRY], self._setting(path))

    def may_start_unset(self, path: Path) -> bool:
        """Like `reads_earlier_value`, but it trusts no two tests to agree."""
        reached = self.graph.reached_from([ENTRY], self._setting(path))
        return not reached.isdisjoint(self._reading(path))

    def reads_earlier_value(self, path: Path) -> bool:
        if not self.may_start_unset(path):
            return False
        return bool(self._answers_at(path, self._reading(path), self._setting(path)))

    def carries(self, path: Path, is_steady: Callable[[Access], bool]) -> bool:
        """Whether one run may read what another wrote. A steady read gives the same in each."""
        if not self.may_start_unset(path):
            return False
        writing = {node for node, access in self.touching(path) if access.changes}
        steady = {
            question.key
            for question in self._questions(path).values()
            if all(map(is_steady, self._read_by(question)))
        }
        return any(
            not any((key, not holds) in at_write for key, holds in at_read if key in steady)
            for at_read in self._answers_at(path, self._reading(path), self._setting(path))
            for at_write in self._answers_at(path, writing, set())
        )

    def is_read_before_any_write(self, path: Path) -> bool:
        """Whether some read can see nothing but a value from before."""
        writing = {node for node, access in self.touching(path) if access.changes}
        following = (edge.target for node in writing for edge in self.graph.edges[node])
        return not self._reading(path) <= self.graph.reached_from(following, set())

    def _reading(self, path: Path) -> set[int]:
        return {node for node, access in self.touching(path) if access.mode is Mode.READ}

    def _setting(self, path: Path) -> set[int]:
        return {node for node, access in self.touching(path) if access.sets(path)}

    def _questions(self, path: Path) -> dict[int, Question]:
        """Those of the tests that decide whether `path` is used."""
        tests: set[int] = set()
        for node, _ in self.touching(path):
            guard = self.graph.guards[node]
            while guard is not None and guard not in tests:
                tests.add(guard)
                guard = self.graph.guards[guard]
        asked = {test: self.graph.question_at(test) for test in tests}
        return {test: q for test, q in asked.items() if q and not typed.makes_calls(q.subject)}

    def _read_by(self, question: Question) -> list[Access]:
        return self._accesses.of_expression(question.subject).accesses

    @cached_property
    def _changes(self) -> dict[int, list[Path]]:
        changing = (Mode.WRITE, Mode.MAY_WRITE, Mode.POINT)
        return {
            node: [each.path for each in effects.accesses if each.mode in changing]
            for node, effects in self.at.items()
        }

    def _answers_at(self, path: Path, ends: set[int], walls: set[int]) -> set[Answers]:
        """For each way from the start to one of `ends` that passes no wall."""
        questions = self._questions(path)
        operands = {each.key: self._read_by(each) for each in questions.values()}
        start: tuple[int, Answers] = (ENTRY, frozenset())
        seen, pending = {start}, [start]
        while pending:
            node, answers = pending.pop()
            if node in walls:
                continue
            for changed in self._changes.get(node, []):
                answers = frozenset(
                    (key, holds)
                    for key, holds in answers
                    if not any(aliasing.may_alias(changed, read.path) for read in operands[key])
                )
            for target, holds in self.graph.edges[node]:
                state = target, answers
                if holds is not None and (question := questions.get(node)):
                    answer = holds != question.is_negated
                    if (question.key, not answer) in answers:
                        continue
                    state = target, answers | {(question.key, answer)}
                if state not in seen:
                    seen.add(state)
                    pending.append(state)
            if len(seen) > _MOST_STATES:
                return {frozenset()}
        return {answers for node, answers in seen if node in ends}
