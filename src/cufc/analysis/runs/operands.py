"""The conduct of the expressions that the host evaluates, and of the calls in them."""

from collections.abc import Callable

from cufc.analysis import array_syntax, paths
from cufc.analysis.runs import exposure
from cufc.analysis.runs.callees import Callees
from cufc.analysis.runs.conduct import LONG_WORK, Conduct, Obstacle
from cufc.ir.types import Memory
from cufc.semantics import constants, device_aliases, resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import bounds_of
from cufc.semantics.host_queries import is_polymorphic
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import DerivedType, Scope, Symbol, Variable


class Operands:
    """Adds to one conduct."""

    def __init__(
        self, scope: Scope, callees: Callees, of_call: Callable[[resolved.Body], Conduct]
    ) -> None:
        """`of_call` tells what its caller must know of a procedure."""
        self.conduct = Conduct(work=1)
        self.may_launch = False  # the statement has room for what a callee that launches needs
        self.launches_midway = False  # in a function, after which the statement goes on
        self.is_evaluated = True  # for certain, so the pointers on the way to its data are valid
        self._scope, self._callees, self._of_call = scope, callees, of_call

    def read(self, *exprs: typed.Expr) -> None:
        pending = [*exprs]
        while pending:
            match expr := pending.pop():
                case _ if expr.value is not None:
                    pass
                case typed.Designator():
                    self._use(expr, exposure.may_copy_results(expr))
                case typed.Call() if expr.rank > 0 and array_syntax.device_work(expr):
                    pending += expr.children()
                case typed.Call() | typed.Unknown():
                    self.call(expr)
                case typed.IntrinsicCall():
                    pending += self._intrinsic(expr)
                case typed.StatementFunctionCall():
                    pending += [*expr.arguments, expr.definition]
                case typed.ImpliedDo():
                    raise Obstacle(LONG_WORK)
                case typed.StructureConstructor():
                    self.conduct.work += _words_in(expr)
                    pending += expr.children()
                case typed.Operation() if not all(each.category for each in expr.operands):
                    raise Obstacle("a defined operation")
                case _:
                    self.is_evaluated &= getattr(expr, "operator", "") not in (".and.", ".or.")
                    pending += expr.children()

    def write(self, place: typed.Expr) -> None:
        if not isinstance(place, typed.Designator):
            raise Obstacle("a store through a function")
        if place.category == "character" and typed.holder_of(place):
            raise Obstacle(LONG_WORK)
        path = paths.path_of(place)
        self._use(place, exposure.may_be_shared(path))
        self.conduct.work += _words_in(place)
        self.conduct.changed += paths.variables_in(path)[-1:] if not place.rank else ()

    def repoint(self, holder: typed.Expr) -> None:
        self.name(holder)
        if isinstance(whole := typed.unindexed(holder), typed.Designator):
            self.conduct.exposed += [None] if exposure.may_repoint_operand(whole) else []
            self.conduct.changed += paths.variables_in(paths.path_of(whole))[-1:]

    def name(self, expr: typed.Expr) -> None:
        """The host needs only where it is."""
        if isinstance(expr, typed.Designator) and not typed.has_vector_subscript(expr):
            self.read(*array_syntax.subscripts_of(expr))
        else:
            self.read(expr)

    def glance(self, place: typed.Designator, is_exposed: bool) -> None:
        """Other code may read it, and little of it or only in rare cases."""
        self.name(place)
        if place.memory.host_reaches:
            self._note_access(place, is_exposed)

    def expose(self, place: typed.Designator) -> None:
        self.conduct.exposed.append(exposure.addressable(place, self._scope, self.is_evaluated))

    def leave(self, result: typed.Designator | None) -> None:
        self.conduct.left.append(result and exposure.addressable(result, self._scope, False))

    def call(self, call: typed.Expr, is_statement: bool = False) -> None:
        conduct, callee = self.conduct, self._callees.of(call, self._scope)
        obstacle = Obstacle(_description_of(call))
        if callee is None or call.rank > 0:
            raise obstacle
        inside = self._of_call(callee.body) if callee.body else Conduct(launches=True)
        is_guess = not (callee.body or callee.is_known_to_launch)
        if inside.obstacle or (is_guess and not (is_statement and self.may_launch)):
            raise obstacle
        if inside.launches and self.may_launch and not conduct.callee:
            conduct.callee, self.launches_midway = callee, not is_statement
        elif inside.launches or callee.declared:
            raise obstacle
        conduct.include(inside)
        for dummy, actual in callee.arguments:
            self._pass(dummy, actual)

    def _pass(self, dummy: Symbol | None, actual: typed.Expr) -> None:
        if not isinstance(actual, typed.Designator) or actual.value is not None:
            self.read(actual)
            return
        declared = dummy if isinstance(dummy, Variable) else None
        if declared and declared.has(Attribute.VALUE):
            self.read(actual)
        elif not (actual.rank or (declared and (declared.rank or declared.holder))):
            self.glance(actual, exposure.may_pass_results(actual, declared))
            is_kept = declared is not None and declared.intent not in (Intent.OUT, Intent.INOUT)
            self.conduct.changed += [] if is_kept or not actual.category else [actual.root.variable]
        elif actual.rank and actual.memory.host_reaches and _may_be_packed(declared, actual):
            if not actual.whole and not _has_whole_columns(actual):
                raise Obstacle("a copy of an argument")
            self.glance(actual, exposure.may_read_results(actual))
        else:
            self.name(actual)

    def _use(self, place: typed.Designator, is_exposed: bool) -> None:
        self.read(*array_syntax.subscripts_of(place))
        if not place.memory.host_reaches:
            self.conduct.launches |= place.rank > 0
            self.conduct.sends |= not place.rank
            return
        self._note_access(place, is_exposed)
        self.conduct.work += _elements_of(place) if place.rank else 0

    def _note_access(self, place: typed.Designator, is_exposed: bool) -> None:
        path = paths.path_of(place)
        if any(v.has(Attribute.VOLATILE, Attribute.ASYNCHRONOUS) for v in paths.variables_in(path)):
            raise Obstacle(f"a use of '{place.syntax.text}', which other code may change")
        if place.memory is not Memory.HOST and place.category and exposure.is_declared_shared(path):
            memory = place.memory.value
            raise Obstacle(f"a use of '{place.syntax.text}', which is in {memory} memory")
        if is_exposed:
            self.expose(place)

    def _intrinsic(self, call: typed.IntrinsicCall) -> list[typed.Expr]:
        """Gives the arguments that it reads."""
        name, form, arguments = call.signature.name, call.signature.form, call.children()
        if form is Form.INQUIRY:
            for each in arguments:
                is_subject = each is arguments[0] or each.category != "integer" or each.rank
                self.name(each) if is_subject or name == "associated" else self.read(each)
            return []
        if name == "move_alloc" and not is_finalized(arguments[1]) and not arguments[2:]:
            for each in arguments:
                self.repoint(each)
            return []
        self.is_evaluated &= name != "merge"
        self.conduct.is_awaited |= array_syntax.is_total(call)
        is_bounded = form is Form.ELEMENTAL or (form is Form.ARRAY and not call.rank)
        if not (is_bounded or name == "trim" or array_syntax.device_work(call)):
            raise Obstacle(f"the call of {name}")
        return arguments


def is_finalized(data: Variable | typed.Expr) -> bool:
    """Whether the end of its life may run the user's code."""
    if _is_class(data):
        return True
    if not isinstance(data.type, DerivedType):
        return False
    owned = [each for each in data.type.nested_components() if not each.has(Attribute.POINTER)]
    types = [data.type, *(each.type for each in owned)]
    return any(map(_is_class, owned)) or any(getattr(each, "has_final", False) for each in types)


def _is_class(data: Variable | typed.Expr) -> bool:
    return data.has(Attribute.POLYMORPHIC) if isinstance(data, Variable) else is_polymorphic(data)


def _words_in(value: typed.Expr) -> int:
    """Of an object that is copied, which must need nothing more than that."""
    type = value.type
    if not isinstance(type, DerivedType):
        if type is None:
            raise Obstacle("a statement that only gfortran understands")
        return 0
    inner = [*type.nested_components()]
    types = [type, *(each.type for each in inner if isinstance(each.type, DerivedType))]
    if type.needs_destroying or is_polymorphic(value) or any(each.generics for each in types):
        raise Obstacle(f"a copy of '{value.syntax.text}'")
    sizes = (constants.count_of(bounds_of(each) or []) for each in inner)
    return type.component_count * max(sizes, default=1)


def _elements_of(array: typed.Designator) -> int:
    """At most."""
    base = typed.unindexed(array)
    bounds = bounds_of(base.whole) if base.whole else None
    if isinstance(array, typed.Indexed) and base.whole:
        ranges = [each.children()[:2] for each in array.subscripts if each.rank]
        ends = [(each[0].value, each[-1].value) for each in ranges if len(each) == 2]
        known = [(min(a, b), max(a, b)) for a, b in ends if type(a) is int and type(b) is int]
        triplets = [each for each in array.subscripts if isinstance(each, typed.Triplet)]
        if len(known) == array.rank == sum(bool(each.lower and each.upper) for each in triplets):
            bounds = known
    if not bounds:
        raise Obstacle(LONG_WORK)
    return constants.count_of(bounds)


def _may_be_packed(dummy: Variable | None, actual: typed.Designator) -> bool:
    if dummy and (dummy.holder or dummy.is_assumed_shape) and not dummy.has(Attribute.CONTIGUOUS):
        return typed.unindexed(actual).whole is None
    array = typed.unindexed(actual).whole
    is_dense = array is not None and device_aliases.is_contiguous(array)
    return not (is_dense and (actual.whole or _has_whole_columns(actual)))


def _has_whole_columns(section: typed.Designator) -> bool:
    """As `a(:, :, k)` and `a(:, 1:n)` have."""
    if not (isinstance(section, typed.Indexed) and section.base.whole):
        return False
    leading = section.subscripts[: section.rank]
    triplets = [each for each in leading if isinstance(each, typed.Triplet) and not each.stride]
    return len(triplets) == section.rank and not any(each.children() for each in triplets[:-1])


def _description_of(call: typed.Expr) -> str:
    if isinstance(call, typed.Call) and call.name is None:
        return "a defined operation"
    name = call.name.text if isinstance(call, typed.Call) and call.name else call.syntax.text
    return f"the call of {name.partition('(')[0].strip()}"
