"""Lowers one executable host statement that involves CUDA."""

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.lowering.host import allocations, launches, transfers
from cufc.lowering.host.references import References, is_null
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.syntax import actions
from cufc.syntax.classify import after_keyword
from cufc.syntax.expressions import Cursor
from cufc.syntax.statement import Statement, is_name

_INNER_KEYWORDS = ("then", "while", "concurrent", "default", "is", "local", "local_init", "shared")


def lower_action(rewrite: Rewrite, statement: Statement) -> None:
    match statement.kind:
        case "assignment":
            transfers.lower_assignment(rewrite, statement)
        case "allocate" | "deallocate":
            allocations.lower_allocation(rewrite, statement)
        case "call" if "<<<" in statement.words:
            launches.lower_launch(rewrite, actions.parse_call(statement))
        case _:
            _check_references(rewrite, statement)
            rewrite.emit(rewrite.statement(statement))


def _check_references(rewrite: Rewrite, statement: Statement) -> None:
    references = References(rewrite)
    match statement.kind:
        case "call":
            parsed = actions.parse_call(statement)
            references.read(
                rewrite.checker.call(parsed.procedure, parsed.procedure, parsed.arguments)
            )
        case "pointer assignment":
            _pointer_assignment(
                references, *map(rewrite.checker.check, actions.parse_assignment(statement))
            )
        case "nullify":
            for pointer in actions.parse_allocation(statement).objects:
                references.operand(rewrite.checker.check(pointer))
        case _:
            read_every_name(rewrite, statement)


def read_every_name(rewrite: Rewrite, statement: Statement, end: int | None = None) -> None:
    """For statements that read, or write, all the data that they name."""
    words = statement.words
    at = statement.first if statement.kind == "assignment" else after_keyword(statement)
    while at < (end or len(words)):
        word = words[at]
        is_keyword = word in _INNER_KEYWORDS and rewrite.scope.lookup(word) is None
        is_specifier = words[at + 1 : at + 2] == ["="] and words[at - 1] in ("(", ",")
        if is_name(word) and not is_keyword and not is_specifier:
            cursor = Cursor(statement, at)
            References(rewrite).read(rewrite.checker.check(cursor.primary()))
            at = cursor.at
        else:
            at += 1


def _pointer_assignment(references: References, pointer: typed.Expr, target: typed.Expr) -> None:
    references.operand(pointer)
    if isinstance(target, typed.Designator):
        references.name(target, as_target=True)
    else:
        references.operand(target)
    if (
        isinstance(pointer, typed.Designator)
        and not isinstance(target, typed.Unknown)
        and not is_null(target)
    ):
        wanted, given = pointer.memory, typed.memory_of(target)
        is_pinned = wanted is Memory.DEVICE and given is Memory.PINNED
        fits = (given.host_reaches or not wanted.host_reaches) and (
            given.device_reaches or not wanted.device_reaches
        )
        if not (fits or is_pinned):
            raise SourceError(
                target.location,
                f"'{pointer.syntax.text}' points to {wanted.value} data, but '{target.syntax.text}' is {given.value} data",
                "give the pointer the attribute of its target",
            )
