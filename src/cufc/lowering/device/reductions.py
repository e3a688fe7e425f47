"""Finds what a kernel loop does with its scalars: which it changes, and which it reduces."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cufc.diagnostics import SourceError
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import Checker
from cufc.semantics.symbols import Generic, Procedure, Variable
from cufc.syntax import actions, declarations, tree
from cufc.syntax.expressions import Cursor
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement, is_name
from cufc.syntax.structure import Construct, Node, statements_in

_OPERATORS = {
    "+": "add", "-": "add", "*": "multiply", "/": "multiply", ".and.": "all", ".or.": "any",
    ".eqv.": "same", ".neqv.": "ieor", "iand": "iand", "and": "iand", "ior": "ior", "or": "ior",
    "ieor": "ieor", "xor": "ieor", "max": "max", "max0": "max", "amax1": "max", "dmax1": "max",
    "min": "min", "min0": "min", "amin1": "min", "dmin1": "min",
}  # fmt: skip
_CATEGORIES = {
    "add": "integer real complex", "multiply": "integer real complex", "max": "integer real",
    "min": "integer real", "iand": "integer", "ior": "integer", "ieor": "integer logical",
    "all": "logical", "any": "logical", "same": "logical",
}  # fmt: skip
_INQUIRIES = ("present", "allocated", "associated", "kind", "size", "lbound", "ubound", "huge")
# What an assignment can be, besides one of the operators.
_SETS, _CARRIES = "sets", "carries"

Key = tuple[str, ...]  # the words of a designator


def key_of(syntax: tree.Expr) -> Key:
    return tuple(syntax.statement.words[syntax.first : syntax.end])


def path_of(syntax: tree.Expr) -> Key:
    """The names of a designator, without its subscripts."""
    if isinstance(syntax, tree.Apply):
        return path_of(syntax.base)
    if isinstance(syntax, tree.Member):
        return (*path_of(syntax.base), syntax.name)
    return key_of(syntax)


def names_in(syntax: tree.Expr) -> set[str]:
    """The variables and procedures that an expression names, without its components."""
    words = syntax.statement.words
    places = range(syntax.first, syntax.end)
    return {words[at] for at in places if is_name(words[at]) and words[at - 1] != "%"}


@dataclass
class Scalars:
    stored: set[Key] = field(default_factory=set)  # the paths that the loop defines
    changed: set[str] = field(default_factory=set)  # names of variables
    repointed: set[Key] = field(default_factory=set)  # the paths of pointers
    reductions: dict[Key, tuple[str, typed.Designator]] = field(default_factory=dict)


def classify_scalars(
    checker: Checker, body: list[Node], declared: list[tuple[str, tree.Name]]
) -> Scalars:
    survey = _Survey(checker, body)
    found = survey.found
    for key, (place, operators) in survey.updates().items():
        if key in {(name.name,) for _, name in declared}:
            continue
        if survey.is_reduction(key, place):
            found.reductions[key] = operators[0], place
        elif "(" not in key and not survey.is_set(key, place):
            raise SourceError(
                place.location,
                f"'{place.syntax.text}' carries a value from one iteration of the kernel loop "
                "to the next",
                "set it before it is updated, or use it only in a reduction with one operator",
            )
    for operator, name in declared:
        named = checker.check(name)
        if operator not in _OPERATORS or not isinstance(named, typed.Designator) or named.rank:
            message = f"cannot reduce '{name.text}' with '{operator}'"
            raise SourceError(name.location, message, "name a scalar variable")
        found.reductions[name.name,] = _OPERATORS[operator], named
    for operator, place in found.reductions.values():
        if not place.category or place.category not in _CATEGORIES[operator]:
            message = f"a kernel loop cannot reduce '{place.syntax.text}', which is {place.type}"
            raise SourceError(place.location, message, "reduce numbers and logicals one by one")
    return found


def paths_stored_by(checker: Checker, body: list[Node]) -> set[Key]:
    return _Survey(checker, body).found.stored


class _Survey:
    """Every way in which the body of a loop defines the variables around it."""

    def __init__(self, checker: Checker, body: list[Node]) -> None:
        self.found = Scalars()
        self._checker = checker
        self._statements = [statement for node in body for statement in statements_in(node)]
        self._assignments: dict[Key, list[tuple[tree.Expr, str]]] = defaultdict(list)
        self._defined: set[Key] = set()  # paths that calls and DO loops set
        self._inner = set(checker.scope.symbols)  # the indices, and names declared in the body
        self._visit(body, None)

    def updates(self) -> dict[Key, tuple[typed.Designator, list[str]]]:
        """The scalars, the same in all iterations, whose every assignment reads them too."""
        found = {}
        varying = self._inner | self.found.changed
        for key, uses in self._assignments.items():
            left, operators = uses[0][0], [operator for _, operator in uses]
            if _SETS in operators or key[0] in self._inner or (names_in(left) - {key[0]}) & varying:
                continue
            place = self._checker.check(left)
            if isinstance(place, typed.Designator) and not place.rank and _is_fixed(place):
                if not any(path_of(left)[: len(p)] == p for p in self.found.repointed):
                    found[key] = place, operators
        return found

    def is_reduction(self, key: Key, place: typed.Designator) -> bool:
        operators = {operator for _, operator in self._assignments[key]}
        if len(operators) > 1 or _CARRIES in operators or self.is_set(key, place):
            return False
        if "(" not in key:
            return self._mentions(key) == 2 * len(self._assignments[key])
        # An element, when the loop does nothing with its array but update known elements.
        array = key[: key.index("(")]
        siblings = {k: found for k, found in self.updates().items() if k[: len(array)] == array}
        uses = sum(len(operators) for _, operators in siblings.values())
        elements = Counter(_element(sibling) for sibling, _ in siblings.values())
        are_distinct = len(siblings) == 1 or (None not in elements and max(elements.values()) == 1)
        return are_distinct and bool(place.category) and self._mentions(array) == 2 * uses

    def is_set(self, key: Key, place: typed.Designator) -> bool:
        """Whether a call, a DO loop or an assignment to the whole object may set it."""
        path = path_of(place.syntax)
        if any(path[: len(defined)] == defined for defined in self._defined):
            return True
        return any(key[:end] in self._assignments for end in range(1, len(key)))

    def _mentions(self, key: Key) -> int:
        count = 0
        for words in (statement.words for statement in self._statements):
            for at in range(len(words)):
                if tuple(words[at : at + len(key)]) == key and words[at - 1 : at] != ["%"]:
                    count += not _is_inquiry(words, at)
        return count

    def _visit(self, nodes: list[Node], guard: Statement | None) -> None:
        for node in nodes:
            if isinstance(node, Construct):
                for part in node.parts:
                    self._statement(part.header, None)
                    is_test = part.header.kind in (Kind.IF, Kind.ELSE_IF)
                    self._visit(part.body, part.header if is_test else None)
            else:
                self._statement(node, guard)

    def _statement(self, statement: Statement, guard: Statement | None) -> None:
        for actual in self._changed_arguments(statement):
            self._define(actual)
        if statement.kind in (Kind.ONE_LINE_IF, Kind.ONE_LINE_WHERE, Kind.ONE_LINE_FORALL):
            guard = statement if statement.kind == Kind.ONE_LINE_IF else None
            statement = actions.parse_action(statement)
        match statement.kind:
            case Kind.DO | Kind.FORALL:
                for control in actions.parse_do(statement).controls:
                    self._define(control.variable)
            case Kind.DECLARATION:
                entities = declarations.parse_declaration(statement).entities
                self._inner |= {entity.name.name for entity in entities}
            case Kind.ASSOCIATE:
                self._associate(statement)
            case Kind.POINTER_ASSIGNMENT:
                self._repoint(actions.parse_assignment(statement)[0])
            case Kind.NULLIFY:
                for pointer in actions.parse_allocation(statement).objects:
                    self._repoint(pointer)
            case Kind.ASSIGNMENT:
                self._assignment(*actions.parse_assignment(statement), guard)

    def _assignment(self, left: tree.Expr, right: tree.Expr, guard: Statement | None) -> None:
        key, read = key_of(left), key_of(right)
        self.found.changed.add(key[0])
        self.found.stored.add(path_of(left))
        starts = (at for at in range(len(read)) if read[at - 1 : at] != ("%",))
        if any(read[at : at + len(key)] == key and not _is_inquiry(read, at) for at in starts):
            divides = "/" not in read or self._checker.check(left).category != "integer"
            operator = _update(key, right, divides) or _CARRIES
        else:
            operator = (guard and _running_extreme(guard, left, right)) or _SETS
        self._assignments[key].append((left, operator))

    def _associate(self, statement: Statement) -> None:
        """A host object that has another name must be one copy under both."""
        for name, selector in actions.parse_associations(statement):
            if name:
                self._inner.add(name.name)
                if any(_assigns(other, name.name) for other in self._statements):
                    self.found.changed.add(key_of(selector)[0])

    def _define(self, variable: tree.Expr) -> None:
        self.found.changed.add(key_of(variable)[0])
        self.found.stored.add(path_of(variable))
        self._defined.add(path_of(variable))

    def _repoint(self, pointer: tree.Expr) -> None:
        self.found.changed.add(key_of(pointer)[0])
        self.found.repointed.add(path_of(pointer))

    def _changed_arguments(self, statement: Statement) -> Iterator[tree.Expr]:
        action = (
            actions.parse_action(statement) if statement.kind == Kind.ONE_LINE_IF else statement
        )
        calls = []
        if action.kind == Kind.CALL:
            parsed = actions.parse_call(action)
            calls.append(self._checker.call(parsed.procedure, parsed.procedure, parsed.arguments))
        words = statement.words
        for at, word in enumerate(words[:-1]):
            if words[at + 1] == "(" and words[at - 1] not in ("%", "call"):
                if isinstance(self._checker.lookup(word), Procedure | Generic):
                    calls.append(self._checker.check(Cursor(statement, at).primary()))
        for call in calls:
            if isinstance(call, typed.IntrinsicCall) and call.signature.name == "c_f_pointer":
                self._repoint(call.arguments["fptr"].syntax)
            for actual, is_pointer in _outputs(call):
                if is_pointer:
                    self._repoint(actual.syntax)
                elif isinstance(actual, typed.Designator) and actual.value is None:
                    yield actual.syntax


def _outputs(call: typed.Expr) -> Iterator[tuple[typed.Expr, bool]]:
    """The arguments that a call may change, and whether it is their association that changes."""
    if isinstance(call, typed.IntrinsicCall):
        for parameter in call.signature.parameters:
            if parameter.by_reference and parameter.name in call.arguments:
                yield call.arguments[parameter.name], False
    elif isinstance(call, typed.Call):
        for dummy, actual in zip(call.procedure.dummies, call.arguments, strict=True):
            if actual and isinstance(dummy, Variable):
                if dummy.intent != Intent.IN and not dummy.has(Attribute.VALUE):
                    # Without an intent, a host element is most likely only read.
                    if dummy.intent or "(" not in key_of(actual.syntax):
                        yield actual, dummy.has(Attribute.POINTER)


def _assigns(statement: Statement, name: str) -> bool:
    action = actions.parse_action(statement) if statement.kind == Kind.ONE_LINE_IF else statement
    if action.kind == Kind.CALL:
        return name in action.words[action.first :]
    return action.kind == Kind.ASSIGNMENT and action.words[action.first] == name


def _is_inquiry(words: Sequence[str], at: int) -> bool:
    return at > 1 and words[at - 1] == "(" and words[at - 2] in _INQUIRIES


def _subscripts(place: typed.Designator) -> list[typed.Expr]:
    return [s for part in place.parts() if isinstance(part, typed.Indexed) for s in part.subscripts]


def _is_fixed(place: typed.Designator) -> bool:
    """Whether the host can find it before the launch."""
    if any(not part.memory.host_reaches for part in place.parts()[:-1] if part.rank == 0):
        return "(" not in key_of(place.syntax) and not any(map(typed.holder_of, place.parts()[1:]))
    nodes = [node for subscript in _subscripts(place) for node in subscript.walk()]
    if any(isinstance(node, typed.Call | typed.Unknown) for node in nodes):
        return False
    return all(node.memory.host_reaches for node in nodes if isinstance(node, typed.Designator))


def _element(place: typed.Designator) -> tuple[object, ...] | None:
    values = [subscript.value for subscript in _subscripts(place)]
    return None if None in values else (*path_of(place.syntax), *values)


def _update(key: Key, value: tree.Expr, divides: bool) -> str:
    """The operator of `s = s + ...` and its like. `divides` counts `/` as a product."""

    def operator_of(node: tree.Expr) -> str:
        if isinstance(node, tree.Operation) and len(node.operands) == 2:
            return _OPERATORS.get(node.operator, "") if divides or node.operator != "/" else ""
        if isinstance(node, tree.Apply) and isinstance(node.base, tree.Name):
            return _OPERATORS.get(node.base.name, "")
        return ""

    def terms(node: tree.Expr) -> list[tree.Expr]:
        if isinstance(node, tree.Operation) and node.operator == "()":
            return terms(node.operands[0])
        if operator_of(node) != operator:
            return [node]
        if isinstance(node, tree.Apply):
            return [term for argument in node.arguments for term in terms(argument.value)]
        assert isinstance(node, tree.Operation)
        operands = node.operands[: 1 if node.operator in "-/" else 2]
        return [term for operand in operands for term in terms(operand)]

    while isinstance(value, tree.Operation) and value.operator == "()":
        value = value.operands[0]
    operator = operator_of(value)
    return operator if operator and [key_of(term) for term in terms(value)].count(key) == 1 else ""


def _running_extreme(guard: Statement, left: tree.Expr, right: tree.Expr) -> str:
    """The operator of `if (x > s) s = x` and its like."""
    tests = [actions.parse_condition(guard)]
    for test in tests:
        if not isinstance(test, tree.Operation):
            continue
        sides = [key_of(operand) for operand in test.operands]
        if test.operator in (".and.", "()"):
            tests += test.operands
        elif test.operator[0] in "<>" and sorted(sides) == sorted([key_of(left), key_of(right)]):
            return "max" if (test.operator[0] == ">") == (sides[0] == key_of(right)) else "min"
    return ""
