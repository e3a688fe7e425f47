"""Finds the loops that `!$cuf kernel do(n)` maps to threads, and what each iteration runs.

Scalars that are set between two of the loops are set again by every iteration:

    do j = 1, n                 do j = 1, n
      above = j + 1        →      do i = 1, m
      do i = 1, m                   above = j + 1
"""

from dataclasses import dataclass, field

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.lowering.device.reductions import classify_scalars, names_in, path_of, paths_stored_by
from cufc.semantics import typed
from cufc.semantics.checker import Checker
from cufc.syntax import actions, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node, statements_in

_LOWER_DEPTH = "lower the depth of the kernel loop"
_MOVE_INWARD = f"move this statement into the innermost loop, or {_LOWER_DEPTH}"
_BRANCHES = (
    Kind.IF,
    Kind.ELSE_IF,
    Kind.ELSE,
    Kind.SELECT_CASE,
    Kind.CASE,
    Kind.END,
    Kind.CONTINUE,
    Kind.DIRECTIVE,
)


@dataclass
class Nest:
    loops: list[Construct] = field(default_factory=list)  # from the outside in
    controls: list[tree.LoopControl] = field(default_factory=list)  # from x up
    mask: tree.Expr | None = None
    between: list[Node] = field(default_factory=list)

    @property
    def body(self) -> list[Node]:
        return [*self.between, *self.loops[-1].body]


def find_nest(checker: Checker, directive: actions.KernelDirective, outermost: Construct) -> Nest:
    depth = checker.integer(directive.depth) if directive.depth else 1
    if directive.depth and (depth is None or depth < 1):
        message = f"the depth '{directive.depth.text}' of a kernel loop is not a positive constant"
        raise SourceError(directive.depth.location, message, "give the number of loops to map")
    nest, varying = Nest(), set[str]()
    nodes: list[Node] = [outermost]
    while len(nest.controls) < (depth or 1) and not nest.mask:
        nodes = [node for node in nodes if node.kind not in (Kind.CONTINUE, Kind.DIRECTIVE)]
        found = next((n for n in nodes if isinstance(n, Construct) and n.kind == Kind.DO), None)
        loop = actions.parse_do(found.header) if found else actions.Loop()
        if not (found and loop.controls and found is nodes[-1]):
            raise SourceError(
                (nest.loops[-1] if nest.loops else outermost).header.location,
                f"this kernel loop needs {depth} tightly nested DO loops with counters",
                _LOWER_DEPTH if nest.loops else "write it as DO i = first, last",
            )
        varying |= {left.root.variable.name for left, _ in _assignments(checker, nodes[:-1])}
        for control in loop.controls:
            _check_bounds(control, varying)
        varying |= {control.variable.name for control in loop.controls}
        nest.between += nodes[:-1]
        nest.loops.append(found)
        nest.controls[:0], nest.mask, nodes = loop.controls, loop.condition, found.body
    return nest


def check_repeatable(checker: Checker, nest: Nest) -> None:
    """Each iteration must find between the loops the values that one pass would have left."""
    if not nest.between:
        return
    inner = nest.loops[-1].body
    changed_inside, whole = (
        paths_stored_by(checker, inner),
        classify_scalars(checker, nest.body, []),
    )
    for left, right in _assignments(checker, nest.between):
        path, text = path_of(left.syntax), left.syntax.text
        is_carried = path in changed_inside and not _is_set_first(path[0], inner)
        if is_carried or any(key[0] == path[0] for key in whole.reductions):
            message = f"'{text}' is set between the loops of this nest, and carries a value on"
            raise SourceError(left.location, message, _LOWER_DEPTH)
        for read in right.walk():
            is_shared = isinstance(read, typed.Designator) and read.memory is not Memory.HOST
            if is_shared and path_of(read.syntax) in changed_inside:
                message = f"'{read.syntax.text}' is read between loops that also change it"
                raise SourceError(read.location, message, _LOWER_DEPTH)


def _check_bounds(control: tree.LoopControl, varying: set[str]) -> None:
    for limit in filter(None, (control.start, control.stop, control.step)):
        if names := sorted(varying & names_in(limit)):
            message = (
                f"the bounds of this loop depend on '{names[0]}', so it cannot be mapped to threads"
            )
            raise SourceError(control.variable.location, message, _LOWER_DEPTH)


def _assignments(checker: Checker, nodes: list[Node]) -> list[tuple[typed.Designator, typed.Expr]]:
    """Both sides of each. Nothing else may stand between the loops, but for branches."""
    found = []
    for statement in (each for node in nodes for each in statements_in(node)):
        action = (
            actions.parse_action(statement) if statement.kind == Kind.ONE_LINE_IF else statement
        )
        if action.kind in _BRANCHES:
            continue
        if action.kind == Kind.ASSIGNMENT:
            left, right = map(checker.check, actions.parse_assignment(action))
            if isinstance(left, typed.Designator) and left.memory is Memory.HOST:
                found.append((left, right))
                continue
        message = "the loops of a kernel loop must be tightly nested, but for setting scalars"
        raise SourceError(statement.location, message, _MOVE_INWARD)
    return found


def _is_set_first(name: str, body: list[Node]) -> bool:
    first = next(node for node in body if any(name in s.words for s in statements_in(node)))
    if not isinstance(first, Statement) or first.kind != Kind.ASSIGNMENT:
        return False
    return first.words[first.first] == name and first.words.count(name) == 1
