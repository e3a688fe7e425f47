"""Translates executable statements and constructs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial, reduce

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import INDEX, LOGICAL, Pointer, Scalar
from cufc.lowering.device import allocations, assignments, calls, designators, intrinsics, output
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device.arrays import Array, element_at
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.semantics import declare, rules, typed
from cufc.semantics.checker import Checker
from cufc.semantics.declare import Declarer
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import Scope, ScopeKind, Variable
from cufc.syntax import actions, tree
from cufc.syntax.classify import after_keyword
from cufc.syntax.expressions import Cursor
from cufc.syntax.kinds import SPECIFICATIONS, Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node, Part, statements_in

_LONGEST_CHAIN = 64  # of ELSE IF, or of alternatives


@dataclass
class Enclosing:
    """A construct that EXIT or CYCLE can name."""

    name: str
    target: ir.Target
    is_loop: bool
    is_parallel: bool = False


class StatementLowering:
    def __init__(
        self, builder: ExpressionBuilder, declarer: Declarer, scope: Scope, nodes: list[Node]
    ) -> None:
        self.builder = builder
        self.enclosing: list[Enclosing] = []
        self.leave: Callable[[], ir.Statement] | None = None  # what RETURN does
        self._declarer = declarer
        self._checker = Checker(scope, on_device=True)
        self._labels: dict[str, ir.Target] = {}
        for node in nodes:
            for statement in statements_in(node):
                self.know_label(statement)

    def body(self, nodes: list[Node]) -> None:
        for node in nodes:
            first = node if isinstance(node, Statement) else node.header
            self.builder.scope = self._checker.scope
            self.label(first)
            self.builder.emit(ir.Position(first.location))
            with self.builder.file.diagnostics.recovering():
                self._statement(node) if isinstance(node, Statement) else self._construct(node)

    def label(self, statement: Statement | None) -> None:
        if statement and statement.label:
            self.builder.emit(ir.Label(self._labels[statement.label]))

    def know_label(self, statement: Statement | None) -> None:
        """Lets GO TO name the statement that closes the body."""
        if statement and statement.label:
            name = self.builder.unique(f"label_{statement.label}")
            self._labels[statement.label] = ir.Target(name)

    def _check(self, syntax: tree.Expr) -> typed.Expr:
        return self._checker.check(syntax)

    def _condition(self, statement: Statement) -> ir.Expr:
        return self.builder.condition(self._check(actions.parse_condition(statement)))

    def _statement(self, statement: Statement) -> None:
        builder = self.builder
        match statement.kind:
            case Kind.ASSIGNMENT:
                self._assignment(statement, None)
            case Kind.POINTER_ASSIGNMENT:
                assignments.point(builder, *map(self._check, actions.parse_assignment(statement)))
            case Kind.NULLIFY:
                for pointer in actions.parse_allocation(statement).objects:
                    holder = calls.holder_of(builder, self._check(pointer))
                    builder.assign(holder.place, ir.Literal(None, a.type_of(holder.place)))
            case Kind.ALLOCATE | Kind.DEALLOCATE:
                allocations.lower_allocation(builder, self._checker, statement)
            case Kind.CALL:
                self._call(statement)
            case Kind.ONE_LINE_IF:
                with builder.when(self._condition(statement)):
                    self._statement(actions.parse_action(statement))
            case Kind.ONE_LINE_WHERE:
                self._where([Part(statement, [actions.parse_action(statement)])], None)
            case Kind.ONE_LINE_FORALL:
                self._forall(statement, [actions.parse_action(statement)])
            case Kind.EXIT | Kind.CYCLE:
                self._leave(statement)
            case Kind.GO_TO | Kind.ARITHMETIC_IF:
                self._go_to(statement)
            case Kind.RETURN if self.leave:
                builder.emit(self.leave())
            case Kind.RETURN:
                raise SourceError(
                    statement.location,
                    "RETURN cannot leave a kernel loop",
                    "use CYCLE to end one iteration",
                )
            case Kind.PRINT | Kind.WRITE:
                output.print_items(builder, self._checker, statement)
            case Kind.STOP | Kind.ERROR_STOP:
                output.stop(builder, self._checker, statement)
            case Kind.CONTINUE | Kind.DIRECTIVE | Kind.FORMAT:
                pass
            case Kind.KERNEL_DIRECTIVE:
                raise SourceError(
                    statement.location,
                    "a kernel loop cannot be inside device code",
                    "remove the directive",
                )
            case kind if kind in SPECIFICATIONS:
                raise SourceError(
                    statement.location,
                    "this declaration follows an executable statement",
                    "move it up among the declarations",
                )
            case _:
                word = statement.words[statement.first].upper()
                raise SourceError(
                    statement.location,
                    f"device code does not support the statement '{word}'",
                    "do this in host code",
                )

    def _assignment(self, statement: Statement, mask: Array | None) -> None:
        left, right = map(self._check, actions.parse_assignment(statement))
        defined = self._checker.defined_assignment(left, right)
        if defined and mask is None:
            assignments.assign_defined(self.builder, defined)
        elif defined:
            raise SourceError(
                statement.location,
                "device code does not support defined assignment in WHERE",
                "use a DO loop",
            )
        elif (
            not mask
            and right.rank == left.rank
            and allocations.is_own_allocatable(self.builder, left)
        ):
            allocations.assign_whole(self.builder, left, right)
        else:
            assignments.assign(self.builder, left, right, mask)

    def _call(self, statement: Statement) -> None:
        parsed = actions.parse_call(statement)
        if parsed.chevrons:
            raise SourceError(
                statement.location,
                "cufc does not support launching a kernel from device code",
                "launch it from the host, or make it a device procedure",
            )
        call = self._checker.call(parsed.procedure, parsed.procedure, parsed.arguments)
        if isinstance(call, typed.Unknown):
            raise call.error
        if isinstance(call, typed.Call) and not call.procedure.result:
            calls.lower_call(self.builder, call)
        elif not isinstance(call, typed.IntrinsicCall) or (
            call.signature.result and call.signature.form != Form.DEVICE
        ):
            raise SourceError(call.location, f"'{parsed.procedure.text}' is not a subroutine")
        elif call.signature.form == Form.DEVICE:
            self.builder.emit(ir.Evaluate(intrinsics.device_only(self.builder, call)))
        elif call.signature.name == "c_f_pointer":
            assignments.c_f_pointer(self.builder, call)
        elif call.signature.name == "mvbits":
            intrinsics.move_bits(self.builder, call, partial(assignments.place_of, self.builder))
        else:
            raise SourceError(
                call.location,
                f"device code does not support '{call.signature.name}'",
                "compute it in host code, and pass the result",
            )

    def _leave(self, statement: Statement) -> None:
        name = "".join(statement.words[statement.first + 1 :])
        for construct in reversed(self.enclosing):
            if construct.name == name if name else construct.is_loop:
                if construct.is_parallel and (statement.kind == Kind.EXIT or not construct.is_loop):
                    raise SourceError(
                        statement.location,
                        f"{statement.kind.upper()} cannot leave a kernel loop",
                        "use CYCLE to end one iteration",
                    )
                if statement.kind == Kind.CYCLE and not construct.is_loop:
                    break
                self.builder.emit(ir.Jump(statement.kind, construct.target))
                return
        raise SourceError(
            statement.location,
            f"this {statement.kind.upper()} is not inside a construct that it can name",
        )

    def _go_to(self, statement: Statement) -> None:
        builder = self.builder
        cursor = Cursor(statement, after_keyword(statement))

        def jump() -> ir.Jump:
            if cursor.peek().lstrip("0") not in self._labels:
                raise cursor.expected("the label of a statement in this device code")
            return ir.Jump("goto", self._labels[cursor.take().lstrip("0")])

        if statement.kind == Kind.ARITHMETIC_IF:
            tested = self._check(cursor.condition())
            value = builder.copy(
                builder.scalar(tested, "" if tested.category == "real" else "integer")
            )
            for operator, target in zip(("<", "==", ">"), cursor.list_of(jump), strict=False):
                builder.emit(ir.If(a.compare(operator, value, a.number(0, value.type)), [target]))
        elif cursor.peek() == "(":
            targets = cursor.bracketed(jump)
            cursor.accept(",")
            value = builder.copy(builder.index(self._check(cursor.expression())))
            for number, target in enumerate(targets, 1):
                builder.emit(ir.If(a.compare("==", value, a.index(number)), [target]))
        else:
            builder.emit(jump())

    def _construct(self, construct: Construct) -> None:
        if construct.kind == Kind.DO:
            self._do(construct)
            return
        block = ir.Block(ir.Target(self.builder.unique(construct.header.name or "block")), [])
        with (
            self._inside(Enclosing(construct.header.name, block.target, False)),
            self.builder.into(block.body),
        ):
            match construct.kind:
                case Kind.IF:
                    self._if(construct.parts)
                case Kind.SELECT_CASE:
                    self._select_case(construct)
                case Kind.BLOCK:
                    scope = self._declarer.unit(construct, "", self._checker.scope)
                    rules.check_declarations(scope, self.builder.file.diagnostics)
                    self.builder.declare(scope)
                    with self._in_scope(scope):
                        self.body(scope.execution)
                case Kind.ASSOCIATE:
                    self._associate(construct)
                case Kind.WHERE:
                    self._where(construct.parts, None)
                case Kind.FORALL:
                    self._forall(construct.header, construct.body)
                case kind:
                    raise SourceError(
                        construct.header.location,
                        f"device code does not support {kind.upper()}",
                        "make the choice in host code",
                    )
            self.label(construct.end)
        self.builder.emit(*([block] if construct.header.name else block.body))

    @contextmanager
    def _inside(self, construct: Enclosing) -> Iterator[None]:
        self.enclosing.append(construct)
        try:
            yield
        finally:
            self.enclosing.pop()

    @contextmanager
    def _in_scope(self, scope: Scope) -> Iterator[None]:
        outer, self._checker = self._checker, Checker(scope, on_device=True)
        self.builder.own_scopes.add(scope)
        try:
            yield
        finally:
            self._checker = outer

    def _new_scope(self, kind: ScopeKind) -> Scope:
        return Scope(kind, "", self._checker.scope, self._checker.scope.procedure)

    def _if(self, parts: list[Part]) -> None:
        self._branches(
            [
                (
                    None
                    if part.header.kind == Kind.ELSE
                    else partial(self._condition, part.header),
                    part,
                )
                for part in parts
            ]
        )

    def _branches(self, branches: list[tuple[Callable[[], ir.Expr] | None, Part]]) -> None:
        """Runs the first whose test holds. Each lies within the last, so a long chain is cut."""
        builder = self.builder
        is_open = builder.copy(a.TRUE, "undecided") if len(branches) > _LONGEST_CHAIN else None
        for first in range(0, len(branches), _LONGEST_CHAIN):
            with ExitStack() as chain:
                if is_open:
                    chain.enter_context(builder.when(is_open))
                    builder.assign(is_open, a.FALSE)
                for test, part in branches[first : first + _LONGEST_CHAIN]:
                    if test is None:
                        self.body(part.body)
                        continue
                    if builder.file.sanitizes:
                        builder.emit(ir.Position(part.header.location))
                    branch = ir.If(test(), [])
                    builder.emit(branch)
                    with builder.into(branch.then):
                        self.body(part.body)
                    chain.enter_context(builder.into(branch.otherwise))
                if is_open:
                    builder.assign(is_open, a.TRUE)

    def _select_case(self, construct: Construct) -> None:
        builder = self.builder
        selector = self._check(actions.parse_condition(construct.header))
        value = builder.copy(builder.scalar(selector), "selector")

        def test(operator: str, syntax: tree.Expr | None) -> ir.Expr:
            if syntax is None:
                return a.TRUE
            limit = builder.scalar(self._check(syntax), selector.category)
            if selector.category == "character":
                return a.compare(
                    operator, ir.Intrinsic("compare_text", (value, limit), a.ZERO.type), a.ZERO
                )
            return a.compare(operator, value, limit)

        def matches(case: tree.Expr) -> ir.Expr:
            if isinstance(case, tree.Range):
                return a.both(test(">=", case.lower), test("<=", case.upper))
            return test("==", case)

        def matches_any(cases: list[tree.Expr]) -> ir.Expr:
            if len(cases) <= _LONGEST_CHAIN:
                return reduce(a.either, map(matches, cases))
            return a.either(*(matches_any(cases[half::2]) for half in (0, 1)))

        cases = [(actions.parse_case(part.header), part) for part in construct.parts[1:]]
        cases.sort(key=lambda case: not case[0])
        self._branches([(partial(matches_any, v) if v else None, part) for v, part in cases])

    def _do(self, construct: Construct) -> None:
        builder, loop = self.builder, actions.parse_do(construct.header)
        with ExitStack() as nest:
            if loop.concurrent:
                target = nest.enter_context(self._concurrent(construct.header))
            elif loop.controls:
                control = loop.controls[0]
                variable = self._check(control.variable)
                place = assignments.place_of(builder, variable)
                if isinstance(place, Array) or variable.category != "integer":
                    raise SourceError(
                        variable.location,
                        f"the DO variable '{control.variable.name}' must be an integer",
                        "declare it as an integer",
                    )
                target = nest.enter_context(builder.loop(place, *self._limits(control)))
            else:
                target = ir.Target(builder.unique("loop"))
                block = ir.Block(target, [], repeats=True)
                builder.emit(block)
                nest.enter_context(builder.into(block.body))
                if loop.condition:
                    ended = a.negation(builder.condition(self._check(loop.condition)))
                    builder.emit(ir.If(ended, [ir.Jump("exit", target)]))
            nest.enter_context(self._inside(Enclosing(construct.header.name, target, True)))
            self.body(construct.body)
            self.label(construct.end)

    def _limits(self, control: tree.LoopControl) -> tuple[ir.Expr, ir.Expr, ir.Expr]:
        start, stop, step = (
            self.builder.scalar(self._check(limit), "integer") if limit else a.ONE
            for limit in (control.start, control.stop, control.step)
        )
        if a.constant(step) == 0:
            raise SourceError(control.variable.location, "the step of a DO loop cannot be zero")
        return start, stop, step

    @contextmanager
    def _concurrent(self, header: Statement) -> Iterator[ir.Target]:
        scope, loop = self._new_scope(ScopeKind.CONCURRENT), actions.parse_do(header)
        limits = [self._limits(control) for control in loop.controls]
        with ExitStack() as nest:
            for control, (start, stop, step) in reversed(
                list(zip(loop.controls, limits, strict=True))
            ):
                index = concurrent_index(self._checker, scope, control.variable, header)
                counter = self.builder.local(index.name, self.builder.file.layouts.element(index))
                self.builder.bindings[index] = counter
                target = nest.enter_context(self.builder.loop(counter, start, stop, step))
            self._declare_locality(header, scope)
            nest.enter_context(self._in_scope(scope))
            if loop.condition:
                nest.enter_context(
                    self.builder.when(self.builder.condition(self._check(loop.condition)))
                )
            yield target

    def _declare_locality(self, header: Statement, scope: Scope) -> None:
        """Gives each iteration its own copies of the names in LOCAL and LOCAL_INIT."""
        words = header.words
        clauses = (at for at in range(len(words) - 1) if words[at - 1 : at + 2 : 2] == [")", "("])
        for at in (at for at in clauses if words[at] in ("local", "local_init")):
            cursor = Cursor(header, at + 1)
            for name in cursor.bracketed(cursor.name):
                outside = self._check(name)
                copy = self.builder.value(outside)
                if isinstance(copy, Array):
                    lowers = [dimension.lower for dimension in copy.dimensions]
                    copy = self.builder.stored(Array(copy.type, copy.extents, copy.at)).with_lowers(
                        lowers
                    )
                else:
                    copy = self.builder.copy(copy, name.name)
                self.builder.bindings[declare.associate(scope, name, outside)] = copy

    def _forall(self, header: Statement, body: list[Node]) -> None:
        for node in body:
            if not isinstance(node, Statement) or node.kind != Kind.ASSIGNMENT:
                message = "device code supports only assignments in FORALL"
                raise SourceError(header.location, message, "use DO loops")
            name, left = node.words[node.first], actions.parse_assignment(node)[0]
            same = node.words[left.first : left.end]
            uses = [at for at in range(node.first, len(node.words)) if node.words[at] == name]
            in_header = name in header.words[: header.closing(header.first + 1)]
            if in_header and node is not body[-1]:
                message = f"device code does not support a FORALL whose control reads '{name}'"
                raise SourceError(node.location, message, "keep the mask in a logical array")
            if in_header or any(node.words[at : at + len(same)] != same for at in uses):
                self._forall_in_two_passes(header, node)
            else:
                with self._concurrent(header):
                    self._statement(node)

    def _forall_in_two_passes(self, header: Statement, assignment: Statement) -> None:
        """Finds every value and where it goes, and only then stores them."""
        builder = self.builder

        def each_element(visit: Callable[[ir.Expr, ir.Expr], None]) -> None:
            builder.assign(count, a.ZERO)
            with self._concurrent(header):
                left, right = map(self._check, actions.parse_assignment(assignment))
                place, value = assignments.place_of(builder, left), builder.value(right)
                with builder.over(place.extents if isinstance(place, Array) else []) as positions:
                    visit(element_at(place, positions), element_at(value, positions))
                    builder.assign(count, a.add(count, a.ONE))

        def keep(place: ir.Expr, value: ir.Expr) -> None:
            builder.assign(places.at([count]), a.address_of(place))
            builder.assign(values.at([count]), value)

        count, types = builder.local("count", INDEX), []
        each_element(lambda place, _: types.append(a.type_of(place)))
        values, places = (builder.new_array(t, [count]) for t in (types[0], Pointer(types[0])))
        each_element(keep)
        with builder.over([count]) as positions:
            builder.assign(a.dereference(places.at(positions)), values.at(positions))

    def _associate(self, construct: Construct) -> None:
        scope = self._new_scope(ScopeKind.ASSOCIATE)
        for name, syntax in actions.parse_associations(construct.header):
            if name is None:
                raise SourceError(syntax.location, "expected a name and '=>' before this selector")
            selector = self._check(syntax)
            value = designators.frozen(self.builder, self.builder.value(selector), name.name)
            self.builder.bindings[declare.associate(scope, name, selector)] = value
        with self._in_scope(scope):
            self.body(construct.body)

    def _where(self, parts: list[Part], outer: Array | None) -> None:
        """`pending` holds the elements that no earlier branch took."""
        builder = self.builder
        if outer is None and len(parts) == 1:
            test = self._mask(parts[0].header)
            assert test
            kept = builder.new_array(Scalar("logical", 1), test.extents)
            builder.fill(kept, test)
            self._masked(parts[0], kept)
            return
        pending: Array | None = None
        for part in parts:
            test = self._mask(part.header)
            if pending is None:
                assert test
                pending = builder.new_array(Scalar("logical", 1), test.extents)
                builder.fill(pending, outer or a.TRUE)
            mask = builder.new_array(pending.type, pending.extents)
            with builder.over(mask.extents) as positions:
                builder.assign(mask.at(positions), pending.at(positions))
                with builder.when(mask.at(positions)):
                    builder.assign(
                        mask.at(positions),
                        a.convert(test.at(positions), LOGICAL) if test else a.TRUE,
                    )
                    builder.assign(pending.at(positions), a.negation(mask.at(positions)))
            self._masked(part, mask)

    def _mask(self, header: Statement) -> Array | None:
        if header.kind == Kind.ELSE_WHERE and "(" not in header.words[header.first :]:
            return None
        condition = self._check(actions.parse_condition(header))
        mask = self.builder.array(condition)
        if condition.category != "logical":
            raise SourceError(condition.location, "the mask of WHERE must be logical")
        return mask

    def _masked(self, part: Part, mask: Array) -> None:
        for node in part.body:
            if isinstance(node, Construct) and node.kind == Kind.WHERE:
                self._where(node.parts, mask)
            elif isinstance(node, Statement) and node.kind == Kind.ONE_LINE_WHERE:
                self._where([Part(node, [actions.parse_action(node)])], mask)
            elif isinstance(node, Statement) and node.kind == Kind.ASSIGNMENT:
                self._assignment(node, mask)
            else:
                message = "WHERE may hold only assignments and other WHEREs"
                raise SourceError(part.header.location, message)


def concurrent_index(
    checker: Checker, scope: Scope, name: tree.Name, header: Statement
) -> Variable:
    """Declares a loop's own index in `scope`, with the type that it has in `header` or outside."""
    outside = checker.scope.lookup(name.name)
    type = outside.type if isinstance(outside, Variable) else scope.implicit_type(name.name)
    type = type or Scalar("integer", 4)
    if "::" in header.words:
        spec = Cursor(header, header.words.index("(") + 1).type_before_colons()
        type = checker.type(spec) if spec else type
    if getattr(type, "category", "") != "integer":
        raise SourceError(
            name.location, f"the index '{name.name}' must be an integer", "declare it as an integer"
        )
    index = scope.symbols[name.name] = Variable(name.name, scope, name.location, type)
    return index
