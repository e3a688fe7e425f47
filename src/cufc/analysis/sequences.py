"""Which array dummies of device procedures count on their elements following each other.

The others can be given a section with its strides, where Fortran would have it copied.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from cufc.analysis import paths
from cufc.analysis.accesses import Accesses, Mode
from cufc.ir.intrinsics import Effect, effects_of
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import declared_bounds
from cufc.semantics.equality import key_of
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import Procedure, Scope, Variable, same_type

Dummy = tuple[Procedure, int]  # by its position

_IN_THE_WAY = Attribute.TARGET, Attribute.VALUE, Attribute.POLYMORPHIC


class Sequences:
    def __init__(self, bodies: Mapping[Procedure, resolved.Body], accesses: Accesses) -> None:
        self._bodies, self._accesses = bodies, accesses
        self._receivers = cache(self._find_receivers)

    def needs_no_copy(self, call: typed.Call, position: int) -> bool:
        """For an argument that has gaps."""
        return self._takes_strides(call.procedure, position) and not self._is_met(call, position)

    def _is_met(self, call: typed.Call, position: int) -> bool:
        """Whether the callee may also reach it by another name, and changes it by either.

        Fortran forbids that, but the copy has always let `call scale(a(i, i), a(i, :))` work.
        """
        actual = call.arguments[position]
        if not isinstance(actual, typed.Designator) or _has_no_gaps_as_written(actual):
            return False
        path, accesses = paths.path_of(actual), self._accesses.of_expression(call).accesses
        others = [
            other
            for dummy, other in zip(call.procedure.dummies, call.arguments, strict=True)
            if isinstance(dummy, Variable) and not dummy.has(Attribute.VALUE)
            if other is not actual and not _differ_in_a_constant(actual, other)
        ]
        meetings = [
            access
            for access in accesses
            if access.is_hidden or any(access.place is other for other in others)
            if access.mode is not Mode.NAME and paths.overlap(access.path, path)
        ]
        own = [access for access in accesses if access.place is actual]
        return bool(meetings) and any(access.changes for access in (*meetings, *own))

    def _takes_strides(self, procedure: Procedure, position: int) -> bool:
        """Then so does each dummy to which it is passed on."""
        reached = [(procedure, position)]
        for dummy in reached:
            receivers = self._receivers(*dummy)
            if receivers is None:
                return False
            reached += [each for each in receivers if each not in reached]
        return True

    def _find_receivers(self, called: Procedure, position: int) -> list[Dummy] | None:
        """None if the procedure itself needs a sequence, or may."""
        body = self._bodies.get(called)
        procedure = body and body.scope.procedure
        if not (body and procedure and position < len(procedure.dummies)):
            return None
        dummy, seen = procedure.dummies[position], called.dummies[position]
        if not (isinstance(dummy, Variable) and isinstance(seen, Variable) and _is_plain(dummy)):
            return None
        if seen is not dummy and (seen.rank, dummy.rank) != (1, 1):
            return None  # the caller would go by the bounds in an interface block
        with_internal = (b for b in self._bodies.values() if body.scope in b.scope.enclosing())
        statements = [s for each in with_internal for s in resolved.statements_in(each.whole)]
        declared = [v for scope in {s.scope for s in statements} for v in _variables_of(scope)]
        if any(v.memory is Memory.SHARED and not v.has(Attribute.DUMMY) for v in declared):
            return None  # a second form of the procedure would have other shared data
        if any(map(self._takes_address, statements, [dummy] * len(statements))):
            return None
        if dummy.rank > 1 and not _has_shape_for_caller(dummy, procedure):
            return None
        used = [*(expr for s in statements for expr in s.expressions()), *_bounds_of(declared)]
        return _passed_on(dummy, used)

    def _takes_address(self, statement: resolved.Statement, dummy: Variable) -> bool:
        accesses = self._accesses.of(statement).accesses
        return any(a.escapes and not a.is_atomic and a.path[0] is dummy for a in accesses)


def _has_no_gaps_as_written(actual: typed.Designator) -> bool:
    """A dummy that was given strides. Its size may be unknown, so it must go on in place."""
    whole = actual.whole
    return bool(
        whole and whole.has(Attribute.DUMMY) and not (whole.is_assumed_shape or whole.holder)
    )


def _differ_in_a_constant(one: typed.Expr, other: typed.Expr | None) -> bool:
    """As `q(i, :, 1)` and `q(j, :, 2)` do."""
    if not (isinstance(one, typed.Indexed) and isinstance(other, typed.Indexed)):
        return False
    return key_of(one.base) == key_of(other.base) and any(
        not (x.rank or y.rank) and None not in (x.value, y.value) and x.value != y.value
        for x, y in zip(one.subscripts, other.subscripts, strict=True)
    )


def _is_plain(dummy: Variable) -> bool:
    is_text = getattr(dummy.type, "category", "") == "character"
    is_special = dummy.holder or dummy.ignored or dummy.has(*_IN_THE_WAY)
    return dummy.rank > 0 and not (is_text or is_special)


def _has_shape_for_caller(dummy: Variable, procedure: Procedure) -> bool:
    """The caller evaluates the bounds of the dummies to find this one's strides."""
    dummies = [each for each in procedure.dummies if isinstance(each, Variable)]
    return not any(
        _is_in(node, dummy) or _is_hosts(node) for node in _nodes_of(_bounds_of(dummies))
    )


def _is_hosts(expr: typed.Expr) -> bool:
    """A region may have its own copy of such a variable, which its callees do not see."""
    if not isinstance(expr, typed.VariableRef) or expr.variable.has(Attribute.PARAMETER):
        return False
    return expr.variable.is_global and expr.variable.memory is Memory.HOST


def _variables_of(scope: Scope) -> list[Variable]:
    return [v for v in scope.variables() if v.scope is scope and not v.has(Attribute.ASSOCIATE)]


def _bounds_of(variables: list[Variable]) -> list[typed.Expr]:
    pairs = (pair for each in variables for pair in declared_bounds(each, True))
    return [bound for pair in pairs for bound in pair if bound]


def _nodes_of(exprs: list[typed.Expr]) -> Iterator[typed.Expr]:
    roots = [*exprs]
    for root in roots:
        for node in root.walk():
            yield node
            if isinstance(node, typed.StatementFunctionCall) and node.definition not in roots:
                roots.append(node.definition)


def _is_in(expr: typed.Expr | None, dummy: Variable) -> bool:
    return isinstance(expr, typed.Designator) and paths.path_of(expr)[0] is dummy


def _passed_on(dummy: Variable, exprs: list[typed.Expr]) -> list[Dummy] | None:
    found = []
    for node in _nodes_of(exprs):
        if isinstance(node, typed.IntrinsicCall):
            if any(_is_in(each, dummy) for each in node.children()) and _sees_layout(node):
                return None
        elif isinstance(node, typed.Call):
            for position, actual in enumerate(node.arguments):
                if not (actual and _is_in(actual, dummy)):
                    continue
                receiver = node.procedure.dummies[position]
                if not isinstance(receiver, Variable) or _needs_sequence(node, receiver, actual):
                    return None
                if receiver.rank != 0:
                    found.append((node.procedure, position))
    return found


def _sees_layout(call: typed.IntrinsicCall) -> bool:
    """As a load of a tile or of a vector does."""
    if call.signature.form is not Form.DEVICE:
        return call.signature.name == "is_contiguous"
    effects = effects_of(call.signature.name)
    is_of_one_element = Effect.ATOMIC in effects and not any(e.rank for e in call.children())
    return bool(effects & (Effect.READS | Effect.WRITES)) and not is_of_one_element


def _needs_sequence(call: typed.Call, receiver: Variable, actual: typed.Expr) -> bool:
    if not receiver.rank:  # a function in C may look beyond a scalar
        is_foreign = call.procedure.is_interface and call.procedure.header.binding
        return bool(receiver.ignored or is_foreign) and not receiver.has(Attribute.VALUE)
    whole = actual.whole if isinstance(actual, typed.Designator) else None
    has_no_size = whole is not None and whole.is_assumed_size and whole.rank > 1
    is_certain = not call.dispatched and same_type(receiver.type, actual.type)
    return not (actual.rank and is_certain) or has_no_size
