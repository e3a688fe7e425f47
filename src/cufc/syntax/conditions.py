"""The integer expressions of `#if` and `#elif`, in C's syntax or Fortran's."""

import operator
import re
from collections.abc import Callable

from cufc import limits
from cufc.diagnostics import Location, SourceError
from cufc.syntax.macros import Macros

_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_TOKEN = re.compile(r"\.[a-z]+\.|\w+|&&|\|\||[<>=!/]=|<<|>>|\S")
_FORTRAN_SPELLINGS = {
    ".and.": "&&", ".or.": "||", ".not.": "!", ".eq.": "==", ".ne.": "!=", "/=": "!=",
    ".lt.": "<", ".le.": "<=", ".gt.": ">", ".ge.": ">=", ".true.": "1", ".false.": "0",
}  # fmt: skip


def _divide(a: int, b: int) -> int:
    # The unevaluated side of && or || may divide by zero.
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


def _wrapped(value: int) -> int:
    """Keeps every signed or unsigned value of 64 bits, and stops products from growing."""
    return (value + (1 << 65)) % (1 << 66) - (1 << 65)


_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda a, b: bool(a or b)),
    "&&": (2, lambda a, b: bool(a and b)),
    "|": (3, operator.or_),
    "^": (4, operator.xor),
    "&": (5, operator.and_),
    "==": (6, operator.eq),
    "!=": (6, operator.ne),
    "<": (7, operator.lt),
    "<=": (7, operator.le),
    ">": (7, operator.gt),
    ">=": (7, operator.ge),
    "<<": (8, lambda a, b: a << b % 64),
    ">>": (8, lambda a, b: a >> b % 64),
    "+": (9, operator.add),
    "-": (9, operator.sub),
    "*": (10, operator.mul),
    "/": (10, _divide),
    "%": (10, lambda a, b: a - b * _divide(a, b)),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": lambda a: -a - 1,
}


def holds(text: str, macros: Macros, location: Location) -> bool:
    text = _DEFINED.sub(lambda found: str(int((found[1] or found[2]) in macros)), text)
    words = _TOKEN.findall(macros.expand(text, location, comments=False).lower())
    limits.EXPRESSION_DEPTH.check(len(words) // 2, location)
    pending = ["", *(_FORTRAN_SPELLINGS.get(word, word) for word in reversed(words))]
    malformed = SourceError(
        location,
        "the condition of this directive is not a valid expression",
        "write it with integers, macros, defined() and the operators of C",
    )

    def expect(word: str) -> None:
        if pending.pop() != word:
            raise malformed

    # operand := unary-op operand | '(' conditional ')' | number | name
    def operand() -> int:
        word = pending.pop()
        if word in _UNARY:
            return _UNARY[word](operand())
        if word == "(":
            value = conditional()
            expect(")")
            return value
        if found := re.fullmatch(r"(?:0x([\da-f]+)|(0[0-7]*)|(\d{1,40}))[ul]*", word):
            return int(found[found.lastindex or 0], (16, 8, 10)[(found.lastindex or 0) - 1])
        if word.isidentifier():
            return 0
        raise malformed

    # binary := operand (binary-op operand)*
    def binary(weakest: int) -> int:
        value = operand()
        while pending[-1] in _BINARY and _BINARY[pending[-1]][0] >= weakest:
            strength, apply = _BINARY[pending.pop()]
            value = _wrapped(apply(value, binary(strength + 1)))
        return value

    # conditional := binary ['?' conditional ':' conditional]
    def conditional() -> int:
        value = binary(1)
        if pending[-1] != "?":
            return value
        pending.pop()
        chosen = conditional()
        expect(":")
        other = conditional()
        return chosen if value else other

    result = conditional()
    # What follows a complete condition and starts with '!' is a Fortran comment.
    if pending[-1] not in ("", "!"):
        raise malformed
    return bool(result)
