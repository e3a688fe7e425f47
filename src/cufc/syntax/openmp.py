"""OpenMP directives, as far as cufc must know them to put its own statements among them."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import takewhile

from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement, is_name
from cufc.syntax.structure import Node

_SENTINEL = ["!", "$", "omp"]
_REGIONS = frozenset(
    "parallel single master masked critical task taskgroup ordered scope workshare".split()
)
_LOOPS = frozenset(("do", "paralleldo", "simd", "taskloop", "loop", "distribute"))
_WITHOUT_BLOCK = frozenset("atomic barrier flush section taskwait taskyield cancel".split())
_EVALUATING = frozenset("if num_threads schedule final priority grainsize num_tasks".split())
_INQUIRIES = frozenset("size lbound ubound shape allocated associated present kind len".split())


@dataclass
class Directive:
    lines: list[Statement]
    is_end: bool
    names: list[str]  # what stands before any bracket, such as `parallel` and `do`
    clauses: list[tuple[str, list[str]]]  # each with its list, less any operator or modifier
    after_workshare: str  # the text of that directive's clauses
    words: list[str]  # all after the sentinel

    @property
    def is_loop(self) -> bool:
        return not _LOOPS.isdisjoint(self.names)

    @property
    def loop_depth(self) -> int:
        """How many of the loops that follow belong to it."""
        if self.is_end or not self.is_loop:
            return 0
        depth = "".join(dict(self.clauses).get("collapse", []))
        return int(depth) if depth.isdigit() else 1

    @property
    def is_sections(self) -> bool:
        return "sections" in self.names[:2]

    @property
    def is_workshare(self) -> bool:
        return "workshare" in self.names[:2]

    @property
    def only_shares_work(self) -> bool:
        """Among threads that were there before it."""
        return not self.is_end and self.names[:1] in (["do"], ["single"], ["scope"], ["loop"])

    @property
    def is_parallel(self) -> bool:
        return not self.is_end and "".join(self.names[:1]).startswith("parallel")

    @property
    def shared(self) -> list[str]:
        return [name for clause, names in self.clauses if clause == "shared" for name in names]

    @property
    def is_task(self) -> bool:
        return not self.is_end and not {"task", "taskloop"}.isdisjoint(self.names)

    @property
    def default(self) -> str:
        return "".join(dict(self.clauses).get("default", []))

    @property
    def opens_region(self) -> bool:
        is_special = self.is_end or self.is_loop or self.is_sections
        return "".join(self.names[:1]) in _REGIONS and not is_special

    @property
    def nesting(self) -> int:
        """How it changes the depth of blocks. One that cufc does not know may begin a block."""
        if self.is_loop or "".join(self.names[:1]) in _WITHOUT_BLOCK:
            return 0
        return -1 if self.is_end else 1

    @property
    def statements_taken(self) -> int:
        """At most, by one that needs no END."""
        return 0 if self.is_end else 2 if self.names[:1] == ["atomic"] else int(self.is_loop)


def may_apply_to_next(statement: Statement) -> bool:
    """Whether it is a line for gfortran, of any sentinel, that is no END."""
    is_end = "".join(statement.words[3:4]).startswith("end")
    return statement.kind is Kind.DIRECTIVE and not is_end


def is_directive(node: Node) -> bool:
    return isinstance(node, Statement) and node.words[:3] == _SENTINEL


def take_directive(first: Statement, pending: list[Node]) -> Directive:
    """Takes the continuation lines from the end of `pending`."""
    lines: list[Statement] = []
    words: list[str] = []
    line: Node = first
    while isinstance(line, Statement):
        own = list(takewhile(lambda word: word != "!", line.words[3:]))
        lines.append(line)
        words += [word for word in own if word != "&"]
        if own[-1:] != ["&"] or not (pending and is_directive(pending[-1])):
            break
        line = pending.pop()
    is_end = "".join(words[:1]).startswith("end")
    if is_end:  # the space after END may be left out
        words[:1] = filter(None, [words[0].removeprefix("end")])
    rest = words[words.index("workshare") + 1 :] if "workshare" in words else []
    return Directive(
        lines, is_end, [*takewhile(is_name, words)], _clauses(words), " ".join(rest), words
    )


def evaluated_names(directive: Directive) -> Iterator[tuple[str, str]]:
    """Those whose values its clauses use, each with its clause."""
    clause, depth, words = "", 0, directive.words
    for at, word in enumerate(words):
        depth += (word == "(") - (word == ")")
        if not depth:
            clause = word
        elif clause in _EVALUATING and is_name(word) and words[at - 1] != "%":
            if words[at - 1] != "(" or words[at - 2] not in _INQUIRIES:
                yield clause, word


def dependences(directive: Directive) -> Iterator[tuple[str, str]]:
    """Each item of its `depend` clauses, without blanks, after its kind."""
    clause, kind, item, depth = "", "", "", 0
    for word in directive.words:
        depth -= word == ")"
        if clause == "depend" and item and (not depth or (depth == 1 and word == ",")):
            yield kind, item
            item = ""
        elif not depth:
            clause, item = clause if word == "(" else word, ""
        elif depth == 1 and word == ":":
            kind, item = item, ""
        else:
            item += word
        depth += word == "("


def without_items(directive: Directive, clause: str, items: Container[str]) -> str:
    """The directive on one line. A clause that is left with no items goes too."""
    kept, words = ["!$omp"], iter(directive.words)
    for word in words:
        if word == "(" and kept[-1] == clause:
            listed = takewhile(lambda each: each != ")", words)
            rest = [each for each in listed if each != "," and each not in items]
            kept[-1] = f"{clause}({', '.join(rest)})" if rest else ""
        elif word != "," or kept.count("(") > kept.count(")"):
            kept.append(word)
    return " ".join(kept)


# clause := name '(' [modifier ':'] list ')'
def _clauses(words: list[str]) -> list[tuple[str, list[str]]]:
    clauses = []
    for at, word in enumerate(words[:-1]):
        if words[at + 1] == "(":
            inside = list(takewhile(lambda each: each != ")", words[at + 2 :]))
            listed = inside[inside.index(":") + 1 :] if ":" in inside else inside
            clauses.append((word, [each for each in listed if each != ","]))
    return clauses
