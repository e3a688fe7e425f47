"""How much of what a region names the host evaluates before the launch.

Host scalars go by value and device data by address. For `grid%u(i)` that is the component itself,
so the host object stays behind.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from cufc.analysis import paths
from cufc.analysis.accesses import Mode
from cufc.analysis.definitions import Definitions
from cufc.analysis.paths import Path
from cufc.analysis.summaries import lies_in
from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import ScopeKind, Variable
from cufc.syntax import tree

_HOST_INQUIRIES = ("present", "allocated", "associated", "size", "lbound", "ubound", "len")
_OF_ONE_EXPRESSION = (ScopeKind.IMPLIED_DO, ScopeKind.STATEMENT_FUNCTION)


class Captures:
    def __init__(self, region: resolved.Offload, code: Definitions) -> None:
        self.region = region
        self._code = code
        pointing = (
            each for _, each in code.all() if each.mode is Mode.POINT and not each.is_hidden
        )
        self.repointed = {access.path for access in pointing}
        # The dummy arrays that are taken for managed.
        self.trusted = {
            paths.root_of(access.path)
            for _, access in code.all()
            if paths.root_of(access.path).may_be_managed
            and access.mode is not Mode.NAME
            and (access.changes or access.place.rank or any(map(self.varies, access.place.parts())))
        }
        self._without_host_text: set[typed.Expr] = set()  # or each part would be searched anew

    def is_inside(self, variable: Variable) -> bool:
        """Whether each iteration declares it."""
        return variable.scope.kind in _OF_ONE_EXPRESSION or lies_in(variable, self.region.inner)

    def is_index(self, expr: typed.Expr) -> bool:
        variable = expr.variable if isinstance(expr, typed.VariableRef) else None
        return any(loop.index is variable for loop in self.region.loops)

    def is_host_data(self, place: typed.Designator) -> bool:
        """Whether the region gets a copy of it."""
        path = paths.path_of(place)
        root = paths.root_of(path)
        is_outside = not (self.is_inside(root) or root.is_builtin)
        if not is_outside or root in self.trusted:
            return False
        steps = (step for step in path if isinstance(step, Variable))
        moved = [step for step in steps if step.memory is not Memory.HOST]
        if place.memory is Memory.HOST:
            return not moved
        is_by_option = bool(moved) and all(step.is_managed_by_option for step in moved)
        return is_by_option and not place.rank and self._is_assigned_by_name(path)

    def is_mapped(self, place: typed.Designator) -> bool:
        """Whether it is host data whose device copy the kernel reaches: see mapped_captures.py."""
        return False

    def is_reached_in_place(self, place: typed.Designator) -> bool:
        return place.memory is not Memory.HOST or self.is_mapped(place)

    def as_launched(self, place: typed.Designator) -> typed.Designator:
        """For data that the launch hands over whole."""
        return place

    def may_have_copy(self, place: typed.Designator) -> bool:
        """Whether a host scalar means its device copy, if the launch finds one."""
        return False

    def is_left_alone(self, path: Path) -> bool:
        """Whether no iteration may count on what unseen callees store in this host scalar."""
        return False

    def is_always_needed(self, path: Path) -> bool:
        """Whether its last value matters, whatever the host does next."""
        return False

    def hides_aliases(self, handed: list[typed.Designator]) -> bool:
        """Whether the kernel may also find some of these by itself, and change them."""
        return False

    def is_own(self, place: typed.Designator) -> bool:
        """Whether each iteration has its own, or finds it by a pointer of its own."""
        path = paths.path_of(place)
        root = paths.root_of(path)
        if root.is_saved and root.scope.runs_on_device and not root.holder:
            return False
        is_pointed = any(paths.is_within(path, each) for each in self.repointed)
        return is_pointed or self.is_inside(root) or self.is_host_data(place)

    def _is_assigned_by_name(self, path: Path) -> bool:
        """Such a scalar keeps the host's rules where -gpu=managed has moved it."""
        if paths.has_subscripts(path) or not self._code.is_changed(path):
            return False
        for _, each in self._code.touching(path):
            fills_array = each.changes and paths.has_subscripts(each.path)
            if paths.is_part_of(each.path, path) and (
                each.is_hidden or each.escapes or fills_array
            ):
                return False
            named = paths.path_of(each.place)
            if named in paths.containing(path) and not self._is_assigned_by_name(named):
                return False
        return True

    def is_steady(self, path: Path) -> bool:
        """Whether it has one value in all iterations."""
        return not (self.is_inside(paths.root_of(path)) or self._code.is_changed(path))

    def varies(self, part: typed.Designator) -> bool:
        """Whether this last selection picks other data in each iteration, or many elements."""
        if isinstance(part, typed.Substring) or (isinstance(part, typed.Indexed) and part.rank):
            return True
        for subscript in part.subscripts if isinstance(part, typed.Indexed) else []:
            if typed.makes_calls(subscript):
                return True
            for node in subscript.walk():
                if isinstance(node, typed.Designator) and node.value is None:
                    is_outside = (
                        not self.is_inside(node.root.variable) and not node.root.variable.is_builtin
                    )
                    if not (
                        is_outside
                        and node.memory.host_reaches
                        and self._is_unchanged(node, subscript)
                    ):
                        return True
        return False

    def _is_unchanged(self, node: typed.Designator, within: typed.Expr) -> bool:
        """Of `mesh%n`, the object may change in its other parts."""
        is_base = any(
            isinstance(each, typed.Selection) and each.base is node for each in within.walk()
        )
        return is_base or not self._code.is_changed(paths.path_of(node))

    def is_fixed(self, place: typed.Designator) -> bool:
        """Whether the host can find it before the launch, and all iterations mean that."""
        path, parts = paths.path_of(place), self.for_host(place).parts()
        if self.is_inside(paths.root_of(path)) or any(map(self.varies, parts)):
            return False
        if any(paths.is_within(path, pointer) for pointer in self.repointed):
            return False
        if all(part.memory.host_reaches for part in parts[:-1] if part.rank == 0):
            return True
        return not (paths.has_subscripts(path) or any(map(typed.holder_of, parts[1:])))

    def for_host(self, place: typed.Designator) -> typed.Designator:
        """`place` without the associate names that only the region knows."""
        return without_associate_names(place, self.is_inside)

    def captured(self, place: typed.Designator) -> typed.Designator:
        """The start of `place` that the launch hands over."""
        parts = place.parts()
        if place.root.variable in self.trusted:
            return replace(parts[0], memory=Memory.MANAGED)
        fixed = next((at for at, part in enumerate(parts) if self.varies(part)), len(parts))
        for part in parts[:fixed]:
            if part.memory is not Memory.HOST:
                return part
        for count in reversed(range(1, fixed + 1)):
            if is_copyable(parts, count):
                return parts[count - 1]
        raise self.refusal(place)

    def refusal(self, place: typed.Designator) -> SourceError:
        """For an array in host memory."""
        array = next(part for part in place.parts() if part.rank or typed.holder_of(part))
        text, path = array.syntax.text, paths.path_of(array)
        if place.memory is not Memory.HOST:
            message = (
                f"a {self.region.noun} cannot choose among the elements of '{text}', "
                "which is in host memory"
            )
            return SourceError(
                array.location,
                message,
                "make that array managed, or choose the element before the loop",
            )
        message = f"a {self.region.noun} cannot use the array '{text}', which is in host memory"
        help = "give it the device or managed attribute"
        changes = [access.place for _, access in self._code.touching(path) if access.changes]
        if not all(map(self._has_own_elements, changes)):
            help = (
                "if it is work space, declare it in a BLOCK inside the loop, "
                "so that each iteration has its own"
            )
        return SourceError(array.location, message, help)

    def _has_own_elements(self, place: typed.Designator) -> bool:
        """Whether its subscripts use every index of the region, as those of a result do."""
        named = {node.variable for node in place.walk() if isinstance(node, typed.VariableRef)}
        return all(loop.index in named for loop in self.region.loops)

    def evaluated_on_device(self, outermost: typed.Expr) -> Iterator[typed.Designator]:
        """The whole designators in it, less those in questions that the host answers."""
        pending, definitions = [outermost], set()
        while pending:
            expr = pending.pop()
            if expr.value is not None or self.is_answered_by_host(expr):
                continue
            if isinstance(expr, typed.Designator):
                yield expr
                pending += [each for part in expr.parts() for each in part.children()[1:]]
                continue
            pending += reversed(expr.children())
            if isinstance(expr, typed.StatementFunctionCall) and expr.definition not in definitions:
                definitions.add(expr.definition)
                pending.append(expr.definition)

    def is_answered_by_host(self, expr: typed.Expr) -> bool:
        if isinstance(expr, typed.IntrinsicCall):
            return self._is_host_inquiry(expr)
        return isinstance(expr, typed.Operation) and self._compares_host_text(expr)

    def _is_host_inquiry(self, call: typed.IntrinsicCall) -> bool:
        """Whether the kernel gets too little of the subject to answer."""
        name = call.signature.name
        if name not in _HOST_INQUIRIES or call.rank or call.value is not None:
            return False
        subject, *others = call.children()
        if not isinstance(subject, typed.Designator) or any(o.value is None for o in others):
            return False
        if self.is_inside(subject.root.variable) or any(map(self.varies, subject.parts())):
            return False
        if paths.path_of(subject) in self.repointed:
            return False
        return name == "present" or subject.memory is Memory.HOST or subject.rank == 0

    def _compares_host_text(self, expr: typed.Operation) -> bool:
        """Such as `side == 'left'`, for a string whose length only the host knows."""
        if expr.category != "logical" or expr.rank or expr in self._without_host_text:
            return False
        texts = (node for node in expr.walk() if node.category == "character")
        if all(getattr(text.type, "length", None) is not None for text in texts):
            self._without_host_text = set(expr.walk())
            return False
        for node in expr.walk():
            if isinstance(node, typed.VariableRef):
                variable = node.variable
                may_be_absent = variable.has(Attribute.OPTIONAL) or variable.holder
                is_steady = not self.is_inside(variable) and self._is_unchanged(node, expr)
                if may_be_absent or variable.memory is not Memory.HOST or not is_steady:
                    return False
            elif isinstance(node, typed.Designator) and not self._is_unchanged(node, expr):
                return False
        return not typed.makes_calls(expr)


def without_associate_names(
    place: typed.Designator, is_replaced: Callable[[Variable], bool]
) -> typed.Designator:
    variable = place.root.variable
    selector = paths.selector_of(variable) if is_replaced(variable) else None
    if selector is None:
        return place
    whole = without_associate_names(selector, is_replaced)
    for part in place.parts()[1:]:
        assert isinstance(part, typed.Selection)
        ending = part.syntax.text[len(part.base.syntax.text) :]
        syntax = (
            tree.generated(whole.syntax.text + ending, part.location) if ending else whole.syntax
        )
        whole = replace(part, base=whole, syntax=syntax)
    return whole


def is_copyable(parts: list[typed.Designator], count: int) -> bool:
    """Whether a copy of the first `count` parts of a designator holds the rest."""
    is_inherited = count < len(parts) and parts[count].syntax is parts[count - 1].syntax
    return parts[count - 1].rank == 0 and not (
        is_inherited or any(map(typed.holder_of, parts[count:]))
    )
