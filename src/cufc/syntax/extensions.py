"""Finds the places that may use an extension of nvfortran, and rewrites their text.

Types decide whether a place does, so `semantics.extensions` has the last word. Most statements
are ruled out by their words alone, and of the others only the places themselves are parsed.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from cufc.diagnostics import SourceError
from cufc.syntax import tree
from cufc.syntax.classify import after_keyword
from cufc.syntax.expressions import OPERATOR_SPELLINGS, Cursor
from cufc.syntax.kinds import ASSOCIATING, SPECIFICATIONS, Kind
from cufc.syntax.statement import Statement, is_name
from cufc.syntax.structure import Construct, Node, statements_in

_CONDITIONAL = (Kind.IF, Kind.ONE_LINE_IF, Kind.ELSE_IF)
_WITH_OWN_NAMES = ASSOCIATING | {Kind.BLOCK}
_BEFORE_AN_OPERAND = frozenset("( [ , = .and. .or. .not. .eqv. .neqv.".split())
_BIT_PATTERN = re.compile(r"[boz]['\"]")
_EQUALITIES = frozenset(("==", "/=", ".eq.", ".ne."))
_SIGNS_OF_EXTENSIONS = _EQUALITIES | set("if elseif while [ c_loc int_ptr_kind open".split())
_COMPARISONS = frozenset(("==", "/=", "<", "<=", ">", ">=", *OPERATOR_SPELLINGS))


@dataclass
class Condition:
    """Of IF or DO WHILE, with no comparison in it."""

    value: tree.Expr


@dataclass
class Address:
    """The argument of `c_loc`."""

    variable_name: str
    place: tree.Expr
    call: tree.Expr


@dataclass
class Equality:
    """`==` or `/=`. Its right side rules most out, so its left side is read on demand."""

    operator: tree.Name  # in its modern spelling
    right: tree.Expr

    def whole(self) -> tree.Operation | None:
        """None unless the left side is a primary."""
        statement, first, depth = self.right.statement, self.operator.first, 0
        words = statement.words
        while first and (depth or words[first - 1] not in _BEFORE_AN_OPERAND):
            first -= 1
            depth += (words[first] in ")]") - (words[first] in "([")
        left = Cursor(statement, first).primary()
        if left.end != self.operator.first:
            return None
        operands = [left, self.right]
        return tree.Operation(statement, first, self.right.end, self.operator.name, operands)


Candidate = Condition | Address | Equality | tree.ArrayConstructor


def is_suspect(statement: Statement) -> bool:
    words = statement.words
    has_sign = not _SIGNS_OF_EXTENSIONS.isdisjoint(words) or "(/" in "".join(words)
    return has_sign and statement.kind not in (Kind.DIRECTIVE, Kind.FORMAT)


def suspects(
    nodes: list[Node], test: Callable[[Statement], bool], hidden: frozenset[str] = frozenset()
) -> Iterator[tuple[Statement, frozenset[str]]]:
    """Each statement that passes `test`, and the names that a construct around it may declare."""
    for node in nodes:
        if isinstance(node, Statement):
            if test(node):
                yield node, hidden
        elif node.kind != Kind.INTERFACE:
            inner = hidden | declared_by(node)
            for part in node.parts:
                yield from suspects([part.header, *part.body], test, inner)


def declared_by(construct: Construct) -> set[str]:
    if construct.kind not in _WITH_OWN_NAMES:
        return set()
    if construct.kind != Kind.BLOCK:
        return set(filter(is_name, construct.header.words[after_keyword(construct.header) :]))
    inside = list(statements_in(construct))
    if not any(statement.kind == Kind.USE for statement in inside):
        inside = [statement for statement in inside if statement.kind in SPECIFICATIONS]
    return {word for statement in inside for word in statement.words if is_name(word)}


def pointer_kinds(statement: Statement) -> list[tree.Expr]:
    """Each `int_ptr_kind()`."""
    words = statement.words
    return [
        tree.Expr(statement, at, at + 3)
        for at, word in enumerate(words if "int_ptr_kind" in words else ())
        if word == "int_ptr_kind" and words[at + 1 : at + 3] == ["(", ")"] and words[at - 1] != "%"
    ]


def name_specifiers(statement: Statement) -> Iterator[tree.Expr]:
    """The keyword of each `name=` in an OPEN, which may be the action of a one-line IF."""
    words = statement.words
    if "open" not in words or statement.kind not in (Kind.OPEN, Kind.ONE_LINE_IF):
        return
    first = statement.first
    if statement.kind is Kind.ONE_LINE_IF:
        first = statement.closing(first + 1) + 1
        if statement.closing(first + 1) != len(words) - 1:
            return  # an assignment to an array named `open`
    at = first + 2 if words[first : first + 2] == ["open", "("] else len(words)
    while at < len(words):
        if words[at : at + 2] == ["name", "="]:
            yield tree.Expr(statement, at, at + 1)
        at = (statement.closing(at) if words[at] == "(" else at) + 1


def candidates(statement: Statement) -> Iterator[Candidate]:
    """Equalities come last, since their new brackets go around all else that is respelled."""
    words = statement.words
    places = []
    for at, word in enumerate(words[:-2]):
        if word == "(" and _opens_condition(statement, at):
            places.append((_condition, at))
        elif word == "[" or (word == "(" and words[at + 1] == "/"):
            places.append((_constructor, at))
        elif word == "c_loc" and words[at + 1] == "(":
            places.append((_address, at))
    places += [(_equality, at) for at, word in enumerate(words[:-1]) if word in _EQUALITIES]
    for parse, at in places:
        with suppress(SourceError):  # gfortran judges what cufc cannot parse
            if found := parse(statement, at):
                yield found


def _opens_condition(statement: Statement, at: int) -> bool:
    if statement.kind == Kind.DO:
        return statement.words[at - 1] == "while"
    return statement.kind in _CONDITIONAL and at == after_keyword(statement)


def _condition(statement: Statement, at: int) -> Candidate | None:
    if not _COMPARISONS.isdisjoint(statement.words[at : statement.closing(at)]):
        return None
    return Condition(Cursor(statement, at).condition())


def _constructor(statement: Statement, at: int) -> Candidate | None:
    before = statement.words[at - 1]
    if statement.words[at] == "[" and (is_name(before) or before == ")"):
        return None  # cosubscripts
    found = Cursor(statement, at).primary()
    return found if isinstance(found, tree.ArrayConstructor) else None


def _address(statement: Statement, at: int) -> Candidate | None:
    call = tree.Expr(statement, at, statement.closing(at + 1) + 1)
    return Address(statement.words[at + 2], Cursor(statement, at + 2).primary(), call)


def _equality(statement: Statement, at: int) -> Candidate | None:
    right = Cursor(statement, at + 1).primary()
    if isinstance(right, tree.Literal) and right.word[:2] not in (".t", ".f"):
        return None
    word = statement.words[at]
    return Equality(tree.Name(statement, at, at + 1, OPERATOR_SPELLINGS.get(word, word)), right)


def is_bit_pattern(expr: tree.Expr) -> bool:
    return bool(_BIT_PATTERN.match(expr.statement.words[expr.first]))


class Respelling:
    """New text for parts of a statement. Its words stay, so cufc reads what the user wrote."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._texts: dict[int, str] = {}  # by the index of the word

    def replace(self, expr: tree.Expr, text: str) -> None:
        """Blanks fill the rest of its place, so that what follows keeps its columns."""
        for at in range(expr.first, expr.end):
            width = len(self._statement.words[at])
            self._texts[at] = (text if at == expr.first else "").ljust(width)

    def wrap(self, expr: tree.Expr, before: str, after: str) -> None:
        self._add(expr.first, before, "")
        self._add(expr.end - 1, "", after)

    def compare_with_zero(self, condition: Condition) -> None:
        self._texts |= {condition.value.first - 1: "((", condition.value.end: ")/=0)"}

    def state_type(self, constructor: tree.ArrayConstructor, type: str) -> None:
        is_square = self._statement.words[constructor.first] == "["
        self._add(constructor.first if is_square else constructor.first + 1, "", f"{type} :: ")

    def apply(self) -> None:
        self._statement.respell(self._texts)

    def _add(self, at: int, before: str, after: str) -> None:
        self._texts[at] = before + self._texts.get(at, self._statement.text_of(at, at + 1)) + after
