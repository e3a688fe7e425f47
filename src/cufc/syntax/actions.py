"""The grammar of executable statements and of the kernel loop directive."""

from dataclasses import dataclass, field

from cufc.diagnostics import SourceError
from cufc.limits import CONSTRUCT_DEPTH
from cufc.syntax import tree
from cufc.syntax.classify import after_keyword, classify
from cufc.syntax.expressions import Cursor
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement


@dataclass
class Chevrons:
    """`<<<grid, block, bytes, stream>>>`. A shape is one expression, or a list in brackets."""

    grid: list[tree.Expr]
    block: list[tree.Expr]
    shared_bytes: tree.Expr | None = None
    stream: tree.Expr | None = None
    first: int = 0
    end: int = 0


@dataclass
class Call:
    procedure: tree.Expr
    chevrons: Chevrons | None
    arguments: list[tree.Argument]


@dataclass
class Allocation:
    """An ALLOCATE or DEALLOCATE statement."""

    type: tree.TypeSpec | None
    objects: list[tree.Expr]
    options: dict[str, tree.Expr]


@dataclass
class Loop:
    """A DO statement: counted, concurrent, WHILE (only a condition) or endless."""

    controls: list[tree.LoopControl] = field(default_factory=list)
    condition: tree.Expr | None = None
    concurrent: bool = False
    reductions: list[tuple[str, tree.Name]] = field(default_factory=list)


@dataclass
class KernelDirective:
    depth: tree.Expr | None
    chevrons: Chevrons
    reductions: list[tuple[str, tree.Name]]


# assignment := designator ('=' | '=>') expression
def parse_assignment(statement: Statement) -> tuple[tree.Expr, tree.Expr]:
    cursor = Cursor(statement)
    target = cursor.primary()
    cursor.expect("=" if statement.kind == Kind.ASSIGNMENT else "=>")
    value = cursor.expression()
    cursor.expect_end()
    return target, value


# call := 'call' designator [chevrons] ['(' arguments ')']
def parse_call(statement: Statement) -> Call:
    cursor = Cursor(statement, statement.first + 1)
    call = Call(cursor.primary(), None, [])
    if cursor.peek() == "<<<":
        call.chevrons = _chevrons(cursor)
        call.arguments = cursor.bracketed(cursor.argument) if cursor.peek() else []
    elif isinstance(call.procedure, tree.Apply):
        call = Call(call.procedure.base, None, call.procedure.arguments)
    cursor.expect_end()
    return call


# allocation := keyword '(' [type-spec '::'] list of argument ')'
def parse_allocation(statement: Statement) -> Allocation:
    cursor = Cursor(statement, statement.first + 1)
    cursor.expect("(")
    allocation = Allocation(cursor.type_before_colons(), [], {})
    for argument in cursor.list_of(cursor.argument):
        if argument.keyword:
            allocation.options[argument.keyword] = argument.value
        else:
            allocation.objects.append(argument.value)
    cursor.expect(")")
    cursor.expect_end()
    return allocation


# The bracketed expression of IF, ELSE IF, SELECT CASE, WHERE and ELSE WHERE
def parse_condition(statement: Statement) -> tree.Expr:
    return Cursor(statement, after_keyword(statement)).condition()


# one-line := ('if' | 'where' | 'forall') '(' ... ')' action
def parse_action(statement: Statement) -> Statement:
    first = statement.closing(statement.first + 1) + 1
    if first >= len(statement.words):
        raise Cursor(statement, first).expected("THEN or a statement")
    action = statement.tail(first)
    classify(action)
    if action.kind == Kind.ONE_LINE_IF:
        CONSTRUCT_DEPTH.check(action.words.count("if"), action.location)
    return action


# case := 'case' ('default' | '(' list of subscript ')')
def parse_case(statement: Statement) -> list[tree.Expr]:
    cursor = Cursor(statement, statement.first + 1)
    return [] if cursor.accept("default") else cursor.bracketed(cursor.subscript)


# associations := keyword '(' list of ([name '=>'] expression) ')'
def parse_associations(statement: Statement) -> list[tuple[tree.Name | None, tree.Expr]]:
    cursor = Cursor(statement, after_keyword(statement))

    def association() -> tuple[tree.Name | None, tree.Expr]:
        name = cursor.name() if cursor.peek(1) == "=>" else None
        cursor.accept("=>")
        return name, cursor.expression()

    return cursor.bracketed(association)


# do := 'do' [label] [','] [loop-control | 'while' condition | 'concurrent' concurrent-header]
def parse_do(statement: Statement) -> Loop:
    cursor = Cursor(statement, statement.first + 1)
    cursor.at += cursor.peek().isdigit()
    cursor.accept(",")
    loop = Loop()
    if cursor.peek(1) == "=":
        loop.controls = [cursor.loop_control(",")]
    elif cursor.accept("while"):
        loop.condition = cursor.condition()
    elif cursor.accept("concurrent") or statement.kind in (Kind.FORALL, Kind.ONE_LINE_FORALL):
        _concurrent_header(cursor, loop)
    if statement.kind != Kind.ONE_LINE_FORALL:
        cursor.expect_end()
    return loop


# concurrent-header := '(' [type-spec '::'] list of loop-control [',' mask] ')' locality*
def _concurrent_header(cursor: Cursor, loop: Loop) -> None:
    loop.concurrent = True
    cursor.expect("(")
    cursor.type_before_colons()
    while cursor.peek(1) == "=":
        loop.controls.append(cursor.loop_control(":"))
        cursor.accept(",")
    if not loop.controls:
        raise cursor.expected("an index and its range")
    if cursor.peek() != ")":
        loop.condition = cursor.expression()
    cursor.expect(")")
    while cursor.statement.kind == Kind.DO and cursor.peek():
        if cursor.accept("reduce"):
            loop.reductions += _reduction(cursor)
        else:
            cursor.name()
            cursor.skip_brackets()


# output := 'print' format (',' item)* | 'write' '(' arguments ')' [list of item]
def parse_output(statement: Statement) -> tuple[dict[str, tree.Expr], list[tree.Expr]]:
    cursor = Cursor(statement, statement.first + 1)
    if statement.kind == Kind.PRINT:
        control = {"fmt": cursor.star_or_expression()}
    else:
        positional = iter(("unit", "fmt"))
        arguments = cursor.bracketed(cursor.argument)
        control = {given.keyword or next(positional, ""): given.value for given in arguments}
    cursor.accept(",")
    items = cursor.list_of(cursor.item) if cursor.peek() else []
    cursor.expect_end()
    return control, items


# directive := 'kernel' 'do' ['(' expression ')'] [chevrons] (('reduce' | 'reduction') ...)*
def parse_kernel_directive(statement: Statement) -> KernelDirective:
    cursor = Cursor(statement)
    if not cursor.accept("kernel", "do"):
        raise cursor.expected("'kernel do' after !$cuf")
    depth = cursor.condition() if cursor.peek() == "(" else None
    chevrons = _chevrons(cursor) if cursor.peek() == "<<<" else Chevrons([], [])
    reductions = []
    cursor.accept(",")
    while cursor.accept("reduce") or cursor.accept("reduction"):
        reductions += _reduction(cursor)
        cursor.accept(",")
    cursor.expect_end()
    return KernelDirective(depth, chevrons, reductions)


# reduction := '(' operator ':' list of name ')'
def _reduction(cursor: Cursor) -> list[tuple[str, tree.Name]]:
    cursor.expect("(")
    operator = cursor.take()
    cursor.expect(":")
    names = cursor.list_of(cursor.name)
    cursor.expect(")")
    return [(operator, name) for name in names]


# chevrons := '<<<' shape ',' shape [',' expression] [',' ['stream' '='] expression] '>>>'
def _chevrons(cursor: Cursor) -> Chevrons:
    first = cursor.at
    cursor.expect("<<<")
    grid = _launch_shape(cursor)
    if cursor.peek() == ">>>":
        raise SourceError(cursor.location, "a launch needs both a grid and a block shape")
    cursor.expect(",")
    chevrons = Chevrons(grid, _launch_shape(cursor), first=first)
    while chevrons.stream is None and cursor.accept(","):
        if cursor.accept("stream", "=") or chevrons.shared_bytes:
            chevrons.stream = cursor.expression()
        else:
            chevrons.shared_bytes = cursor.expression()
    cursor.expect(">>>")
    chevrons.end = cursor.at
    return chevrons


# shape := '*' | expression | '(' list of ('*' | expression) ')'
def _launch_shape(cursor: Cursor) -> list[tree.Expr]:
    if cursor.peek() == "(":
        following = cursor.peek(cursor.statement.closing(cursor.at) + 1 - cursor.at)
        if following in (",", ">>>"):
            return cursor.bracketed(cursor.star_or_expression)
    return [cursor.star_or_expression()]
