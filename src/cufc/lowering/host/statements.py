"""Lowers one executable host statement that involves CUDA."""

from collections.abc import Iterator

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host import (
    allocations,
    borrowing,
    generics,
    launches,
    lifetimes,
    long_expressions,
    objects,
    storage,
)
from cufc.lowering.host.queries import is_null, is_scattered
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import ScopeKind, as_type
from cufc.syntax import actions
from cufc.syntax.classify import after_keyword
from cufc.syntax.expressions import Cursor
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement, is_name

_INNER_KEYWORDS = ("then", "while", "concurrent", "default", "is", "local", "local_init", "shared")


def lower_action(rewrite: Rewrite, statement: Statement) -> None:
    match statement.kind:
        case Kind.ASSIGNMENT:
            sides = map(rewrite.checker.check, actions.parse_assignment(statement))
            lower_assignment(rewrite, *sides)
        case Kind.ALLOCATE | Kind.DEALLOCATE:
            allocations.lower_allocation(rewrite, statement)
        case Kind.CALL if borrowing.borrower_in(statement, rewrite.scope):
            borrowing.lower_c_f_pointer(rewrite, actions.parse_call(statement))
        case Kind.CALL if "<<<" in statement.words:
            launches.lower_launch(rewrite, actions.parse_call(statement))
        case _:
            _check_references(rewrite, statement)
            long_expressions.cut_statement(rewrite, statement)
            rewrite.emit(rewrite.statement(statement))
    rewrite.emit(*rewrite.afterwards)


def lower_assignment(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    references = References(rewrite)
    both_on_host = typed.memory_of(left).host_reaches and typed.memory_of(right).host_reaches
    defined = rewrite.checker.defined_assignment(left, right)
    if defined and (both_on_host or defined.procedure.involves_cuda) and defined.procedure.on_host:
        objects.built(rewrite, defined)
        references.call(defined)
        long_expressions.cut(rewrite, right.syntax)
        if reference := generics.as_call(rewrite, defined, "assignment(=)"):
            rewrite.emit(host.Call(rewrite.location, reference))
        else:
            rewrite.assign(rewrite.text(left.syntax), rewrite.text(right.syntax))
    else:
        references.operand(left)
        objects.assign(rewrite, left, right)


def _check_references(rewrite: Rewrite, statement: Statement) -> None:
    references = References(rewrite)
    match statement.kind:
        case Kind.CALL:
            parsed = actions.parse_call(statement)
            call = rewrite.checker.call(parsed.procedure, parsed.procedure, parsed.arguments)
            references.read(objects.built(rewrite, call))
            _announce_mpi_call(rewrite, parsed.procedure.text.lower(), call)
            if parsed.procedure.text.lower() == "random_number" and not isinstance(
                call, typed.Call
            ):
                for harvest in call.children():
                    references.announce(harvest, is_written=True)
            if isinstance(call, typed.IntrinsicCall) and call.signature.name == "move_alloc":
                lifetimes.release_before_move(rewrite, call.arguments["to"])
        case Kind.POINTER_ASSIGNMENT:
            _pointer_assignment(
                references, *map(rewrite.checker.check, actions.parse_assignment(statement))
            )
        case Kind.NULLIFY:
            for pointer in actions.parse_allocation(statement).objects:
                references.operand(rewrite.checker.check(pointer))
        case _:
            # What a READ evaluates may depend on the items before it.
            runs_once = statement.kind != Kind.READ and not _has_implied_do(statement)
            read_every_name(rewrite, statement, runs_once=runs_once)


def _announce_mpi_call(rewrite: Rewrite, name: str, call: typed.Expr) -> None:
    """An MPI that is not CUDA-aware would crash on a device buffer that the runtime did not see."""
    is_plain = isinstance(call, typed.Call) and call.procedure.is_from_gfortran
    is_the_librarys = (is_plain or isinstance(call, typed.Unknown)) and name.startswith("mpi_")
    if is_the_librarys and not all(typed.memory_of(a).host_reaches for a in call.children()):
        is_f08 = as_type(rewrite.scope.lookup("mpi_comm")) is not None
        rewrite.call(runtime.BEFORE_MPI, name, is_f08, host.where(rewrite.location))


def read_every_name(
    rewrite: Rewrite, statement: Statement, end: int | None = None, *, runs_once: bool = False
) -> None:
    """For statements that read, or write, all the data that they name."""
    rewrite.runs_once = runs_once
    for expr in named_in(rewrite, statement, end):
        References(rewrite).read(objects.built(rewrite, expr) if runs_once else expr)


def named_in(
    rewrite: Rewrite, statement: Statement, end: int | None = None
) -> Iterator[typed.Expr]:
    """The outermost expressions."""
    words = statement.words
    at = statement.first if statement.kind == Kind.ASSIGNMENT else after_keyword(statement)
    while at < (end or len(words)):
        word = words[at]
        is_keyword = word in _INNER_KEYWORDS and rewrite.scope.lookup(word) is None
        is_specifier = words[at + 1 : at + 2] == ["="] and words[at - 1] in ("(", ",")
        cursor = Cursor(statement, at)
        if is_keyword or is_specifier or not (is_name(word) or word[0] in "(."):
            at += 1
            continue
        try:
            syntax = cursor.expression()
        except SourceError:  # a control list or an implied DO, whose parts follow
            at += 1
            continue
        yield rewrite.checker.check(syntax)
        at = cursor.at


def _has_implied_do(statement: Statement) -> bool:
    first = statement.first + 1
    has_control_list = statement.kind != Kind.PRINT and statement.words[first : first + 1] == ["("]
    return "=" in statement.words[statement.closing(first) if has_control_list else first :]


def _remaps(pointer: typed.Expr) -> bool:
    subscripts = pointer.subscripts if isinstance(pointer, typed.Indexed) else []
    return any(isinstance(each, typed.Triplet) and each.upper for each in subscripts)


def _point_to_parts(rewrite: Rewrite, pointer: typed.Expr, target: typed.Expr) -> None:
    """Where gfortran cannot see this statement, it passes the pointer on with the wrong stride."""
    variable = pointer.variable if isinstance(pointer, typed.VariableRef) else None
    owner = variable and variable.scope.procedure
    is_passed = owner and (variable in owner.dummies or variable is owner.result)
    if not variable or is_passed or variable.scope.kind == ScopeKind.MODULE:
        raise SourceError(
            target.location,
            f"only a local pointer can point to '{target.syntax.text}', "
            "whose elements lie scattered in CUDA memory",
            "point to the whole array, and select the part where it is used",
        )
    variable.attributes.add(Attribute.POINTS_TO_PARTS)


def _pointer_assignment(references: References, pointer: typed.Expr, target: typed.Expr) -> None:
    references.operand(pointer)
    if isinstance(target, typed.Designator):
        references.name(target, as_target=True)
        named = pointer.base if isinstance(pointer, typed.Indexed) else pointer
        if is_scattered(target) and typed.memory_of(pointer) is not Memory.HOST:
            _point_to_parts(references.rewrite, named, target)
        if _remaps(pointer) and target.rank > 1 and storage.loses_contiguous(target.root.variable):
            rewrite = references.rewrite
            fix_operand(rewrite, target)
            text = rewrite.text(target.syntax)
            rewrite.require_contiguous(text, "a device array that a pointer remaps")
            flat = rewrite.recast(text, target.type, 1, f"cufc_size({text}, kind=8)")
            rewrite.replace(target.syntax, flat)
    else:
        references.operand(target)
    if (
        isinstance(pointer, typed.Designator)
        and not isinstance(target, typed.Unknown)
        and not is_null(target)
    ):
        wanted, given = pointer.memory, typed.memory_of(target)
        is_pinned = wanted is Memory.DEVICE and given is Memory.PINNED
        may_be_managed = wanted.host_reaches and typed.holder_of(target) == Attribute.POINTER
        fits = (given.host_reaches or not wanted.host_reaches) and (
            given.device_reaches or not wanted.device_reaches or may_be_managed
        )
        if not (fits or is_pinned):
            raise SourceError(
                target.location,
                f"'{pointer.syntax.text}' points to {wanted.value} data, "
                f"but '{target.syntax.text}' is {given.value} data",
                "give the pointer the attribute of its target",
            )
