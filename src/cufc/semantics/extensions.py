"""Spells nvfortran's extensions in standard Fortran, for gfortran.

    if (count) ...        →    if ((count)/=0) ...
    done == .true.        →    done .eqv. .true.
    [0.5d0, 1]            →    [real(8) :: 0.5d0, 1]
    ['no', 'yes']         →    [character(3) :: 'no', 'yes']
    [z'ff', z'0f']        →    [int(z'ff',4), int(z'0f',4)]
    int_ptr_kind()        →    8
    open(1, name='f')     →    open(1, file='f')
    c_loc(x)              →    c_loc(x), and x becomes a target

Only the text changes. The words stay, so cufc itself still reads what the user wrote.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory, Scalar
from cufc.semantics import constants, sizes, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker
from cufc.semantics.intrinsic_calls import promoted
from cufc.semantics.symbols import Intrinsic, Scope, ScopeKind, Variable, same_type
from cufc.syntax import tree
from cufc.syntax.classify import after_keyword
from cufc.syntax.expressions import OPERATOR_SPELLINGS, Cursor
from cufc.syntax.kinds import ASSOCIATING, SPECIFICATIONS, Kind
from cufc.syntax.statement import Segment, Statement, is_name
from cufc.syntax.structure import Construct, Node, statements_in

_EQUIVALENCES = {"==": " .eqv. ", "/=": " .neqv. "}
_CONDITIONAL = (Kind.IF, Kind.ONE_LINE_IF, Kind.ELSE_IF)
_WITH_OWN_NAMES = ASSOCIATING | {Kind.BLOCK}
_CANNOT_BECOME_TARGET = (
    Attribute.TARGET,
    Attribute.POINTER,
    Attribute.PARAMETER,
    Attribute.EQUIVALENCE,
    Attribute.IMPLICIT,
)
_BEFORE_AN_OPERAND = frozenset("( [ , = .and. .or. .not. .eqv. .neqv.".split())
_BIT_PATTERN = re.compile(r"[boz]['\"]")
_SIGNS_OF_EXTENSIONS = frozenset(
    "if elseif while [ c_loc int_ptr_kind open == /= .eq. .ne.".split()
)
_COMPARISONS = frozenset(("==", "/=", "<", "<=", ">", ">=", *OPERATOR_SPELLINGS))


def respell(construct: Construct, scope: Scope) -> None:
    """Goes through a program unit and the procedures in it."""
    for statement, hidden in _statements(construct.body, scope, frozenset()):
        if _SIGNS_OF_EXTENSIONS.isdisjoint(statement.words) and "(/" not in "".join(
            statement.words
        ):
            continue
        respelling = _Respelling(statement, scope)
        respelling.by_words()
        if hidden.isdisjoint(statement.words):
            sizes.check_reshapes(statement, scope)
            respelling.by_types()
        statement.respell(respelling.texts)
    for inner, procedure in list(scope.interfaces.items()):
        respell(inner, procedure.scope)


def _statements(
    nodes: list[Node], scope: Scope, hidden: frozenset[str]
) -> Iterator[tuple[Statement, frozenset[str]]]:
    """Each statement, with the names that a construct around it may have declared anew."""
    for node in nodes:
        if isinstance(node, Statement):
            if node.kind not in (Kind.DIRECTIVE, Kind.FORMAT):
                yield node, hidden
        elif node.kind != Kind.INTERFACE:
            inner = hidden | _declared_by(node) if node.kind in _WITH_OWN_NAMES else hidden
            for part in node.parts:
                yield from _statements([part.header, *part.body], scope, inner)


def _declared_by(construct: Construct) -> set[str]:
    if construct.kind != Kind.BLOCK:
        return set(filter(is_name, construct.header.words[after_keyword(construct.header) :]))
    inside = list(statements_in(construct))
    if not any(statement.kind == Kind.USE for statement in inside):
        inside = [statement for statement in inside if statement.kind in SPECIFICATIONS]
    return {word for statement in inside for word in statement.words if is_name(word)}


class _Respelling:
    def __init__(self, statement: Statement, scope: Scope) -> None:
        self.texts: dict[int, str] = {}  # by the index of the word
        self._statement = statement
        self._words = statement.words
        self._scope = scope

    def by_words(self) -> None:
        words = self._words
        for at, word in enumerate(words):
            if word == "int_ptr_kind" and words[at + 1 : at + 3] == ["(", ")"]:
                if self._scope.lookup(word) is None and words[at - 1] != "%":
                    self.texts |= {at: "8".ljust(len(word)), at + 1: " ", at + 2: " "}
            elif word == "open" and words[at + 1 : at + 2] == ["("] and self._starts_action(at):
                self._open(at + 1)

    def by_types(self) -> None:
        words = self._words
        for at, word in enumerate(words[:-2]):
            if word == "(" and self._opens_condition(at):
                check = self._condition
            elif word == "[" or (word == "(" and words[at + 1] == "/"):
                check = self._constructor
            elif word == "c_loc" and words[at + 1] == "(":
                check = self._address
            else:
                continue
            with suppress(SourceError):  # gfortran judges what cufc cannot parse
                check(at)
        for at, word in enumerate(words[:-1]):
            if OPERATOR_SPELLINGS.get(word, word) in _EQUIVALENCES:
                with suppress(SourceError):
                    self._comparison(at)

    def _check(self, syntax: tree.Expr) -> typed.Expr:
        return self._checker().check(syntax)

    def _checker(self) -> Checker:
        """Checking declares implicit variables, which must not outlive it."""
        return Checker(Scope(ScopeKind.FILE, "", self._scope, self._scope.procedure))

    def _wrap(self, first: int, last: int, before: str, after: str) -> None:
        self.texts[first] = before + self._text(first)
        self.texts[last] = self._text(last) + after

    def _text(self, at: int) -> str:
        return self.texts.get(at, self._statement.text_of(at, at + 1))

    def _starts_action(self, at: int) -> bool:
        statement = self._statement
        if statement.kind != Kind.ONE_LINE_IF:
            return statement.kind == Kind.OPEN and at == statement.first
        is_whole = statement.closing(at + 1) == len(self._words) - 1
        return is_whole and at == statement.closing(statement.first + 1) + 1

    def _open(self, bracket: int) -> None:
        at = bracket + 1
        while at < len(self._words):
            if self._words[at : at + 2] == ["name", "="]:
                self.texts[at] = "file"
            at = (self._statement.closing(at) if self._words[at] == "(" else at) + 1

    def _opens_condition(self, at: int) -> bool:
        if self._statement.kind == Kind.DO:
            return self._words[at - 1] == "while"
        return self._statement.kind in _CONDITIONAL and at == after_keyword(self._statement)

    def _condition(self, at: int) -> None:
        closing = self._statement.closing(at)
        if _COMPARISONS.isdisjoint(self._words[at:closing]):
            if _is_certainly(self._check(Cursor(self._statement, at).condition()), "integer"):
                self.texts |= {at: "((", closing: ")/=0)"}

    def _comparison(self, at: int) -> None:
        cursor = Cursor(self._statement, at + 1)
        right = cursor.primary()
        if isinstance(right, tree.Literal) and right.word[:2] not in (".t", ".f"):
            return
        if not _is_certainly(self._check(right), "logical"):
            return
        first, depth = at, 0
        while first and (depth or self._words[first - 1] not in _BEFORE_AN_OPERAND):
            first -= 1
            depth += (self._words[first] in ")]") - (self._words[first] in "([")
        left = Cursor(self._statement, first).primary()
        operator = OPERATOR_SPELLINGS.get(self._words[at], self._words[at])
        is_overloaded = self._scope.lookup(f"operator({operator})") is not None
        if is_overloaded:
            whole = tree.Operation(self._statement, first, right.end, operator, [left, right])
            is_overloaded = self._is_defined(whole)
        if left.end == at and _is_certainly(self._check(left), "logical") and not is_overloaded:
            self.texts[at] = _EQUIVALENCES[operator]
            self._wrap(first, right.end - 1, "(", ")")

    def _is_defined(self, comparison: tree.Operation) -> bool:
        operands = [self._check(operand) for operand in comparison.operands]
        calls = Checker(self._scope).calls
        return bool(calls.defined(comparison, f"operator({comparison.operator})", operands))

    def _constructor(self, at: int) -> None:
        is_square = self._words[at] == "["
        if is_square and (is_name(self._words[at - 1]) or self._words[at - 1] == ")"):
            return  # cosubscripts
        syntax = Cursor(self._statement, at).primary()
        if not isinstance(syntax, tree.ArrayConstructor):
            return
        leaves = list(_leaves(syntax.items))
        if syntax.type and syntax.type.length:
            constants.check_size(len(leaves), self._checker().type(syntax.type), syntax.location)
        bit_patterns = [leaf for leaf in leaves if _BIT_PATTERN.match(self._words[leaf.first])]
        stated = Checker(self._scope).type(syntax.type) if syntax.type and bit_patterns else None
        for item in map(self._check, bit_patterns):
            if isinstance(item, typed.Constant):
                kind = 4 if 0 <= int(str(item.value)) < 1 << 32 else 8
                type = stated if isinstance(stated, Scalar) else Scalar("integer", kind)
                convert = "real" if type.category == "real" else "int"
                self._wrap(item.syntax.first, item.syntax.first, f"{convert}(", f",{type.kind})")
        if syntax.type or len(leaves) < 2:
            return
        checker = self._checker()
        items = [checker.check(leaf) for leaf in leaves]
        is_mixed = not all(same_type(item.type, items[0].type) for item in items)
        opening = at if is_square else at + 1
        if is_mixed and all(_is_certainly(item, "integer", "real", "complex") for item in items):
            self._wrap(opening, opening, "", f"{reduce(promoted, (i.type for i in items))} :: ")
        elif not is_mixed and all(map(_is_plain_string, items)):
            if len(lengths := {len(str(item.value)) for item in items}) > 1:
                self._wrap(opening, opening, "", f"character({max(lengths)}) :: ")

    def _address(self, at: int) -> None:
        variable = self._scope.lookup(self._words[at + 2])
        if not (
            isinstance(self._scope.lookup("c_loc"), Intrinsic) and isinstance(variable, Variable)
        ):
            return
        is_ours = variable.scope in self._scope.enclosing() and variable.memory is Memory.HOST
        if not is_ours or variable.has(*_CANNOT_BECOME_TARGET) or variable.cray_pointer:
            return
        place = self._check(Cursor(self._statement, at + 2).primary())
        parts = place.parts() if isinstance(place, typed.Designator) else []
        if parts and not any(
            isinstance(part, typed.ComponentRef) and part.component.has(Attribute.POINTER)
            for part in parts
        ):
            variable.attributes.add(Attribute.TARGET)
            origin = Segment(0, variable.location._replace(column=0))
            added = Statement(f"target :: {variable.name}", [origin], Kind.TARGET)
            specification = variable.scope.specification
            kinds = [node.kind for node in specification] + [Kind.ASSIGNMENT]
            specification.insert(kinds.index(Kind.ASSIGNMENT), added)  # before statement functions


def _leaves(items: list[tree.Expr]) -> Iterator[tree.Expr]:
    """Only their types matter, so implied loops are not unrolled."""
    for item in items:
        yield from _leaves(item.items) if isinstance(item, tree.ImpliedDo) else [item]


def _is_plain_string(expr: typed.Expr) -> bool:
    """One whose length no flag or encoding changes."""
    is_literal = isinstance(expr.syntax, tree.Literal) and expr.syntax.text[0] in "'\""
    return is_literal and expr.syntax.text.isascii() and "\\" not in expr.syntax.text


def _is_certainly(expr: typed.Expr, *categories: str) -> bool:
    """Standard code must never be respelled, so a guess at a type is not enough."""
    for node in expr.walk():
        is_guess = isinstance(node, typed.VariableRef) and node.variable.has(Attribute.IMPLICIT)
        if is_guess or isinstance(node, typed.Unknown):
            return False
    return expr.category in categories
