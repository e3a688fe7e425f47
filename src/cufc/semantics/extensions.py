"""Spells nvfortran's extensions in standard Fortran, for gfortran.

    if (count) ...        →    if ((count)/=0) ...
    done == .true.        →    done .eqv. .true.
    [0.5d0, 1]            →    [real(8) :: 0.5d0, 1]
    ['no', 'yes']         →    [character(3) :: 'no', 'yes']
    [z'ff', z'0f']        →    [int(z'ff',4), int(z'0f',4)]
    [(i, i = 1, x)]       →    [(i, i = 1, int(x,4))]
    int_ptr_kind()        →    8
    open(1, name='f')     →    open(1, file='f')
    c_loc(x)              →    c_loc(x), and x becomes a target; or, if it cannot, its loc

Only the text changes. The words stay, so cufc itself still reads what the user wrote.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory, Scalar
from cufc.semantics import constants, sizes, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker
from cufc.semantics.intrinsic_calls import promoted
from cufc.semantics.symbols import Intrinsic, Scope, ScopeKind, Variable, same_type
from cufc.syntax import extensions, tree
from cufc.syntax.extensions import Address, Condition, Equality, Respelling
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Segment, Statement
from cufc.syntax.structure import Construct

_EQUIVALENCES = {"==": " .eqv. ", "/=": " .neqv. "}
_BY_LOC = ("loc", "transfer")
_NULL = "null_ptr_cufc"
_USE_NULL = f"use, intrinsic :: iso_c_binding, only: {_NULL} => c_null_ptr"
_CANNOT_BECOME_TARGET = (
    Attribute.TARGET,
    Attribute.POINTER,
    Attribute.PARAMETER,
    Attribute.EQUIVALENCE,
    Attribute.IMPLICIT,
)


def respell(construct: Construct, scope: Scope) -> None:
    """Goes through a program unit and the procedures in it."""
    for statement, hidden in extensions.suspects(construct.body, extensions.is_suspect):
        respelling = Respelling(statement)
        for call in extensions.pointer_kinds(statement):
            if scope.lookup("int_ptr_kind") is None:
                respelling.replace(call, "8")
        for keyword in extensions.name_specifiers(statement):
            respelling.replace(keyword, "file")
        is_known = not statement.mentions(hidden)
        if is_known:
            sizes.check_reshapes(statement, scope)
        for candidate in extensions.candidates(statement):
            if is_known or _is_known_address(candidate, hidden):
                with suppress(SourceError):  # gfortran judges what cufc cannot check
                    _respell_by_type(candidate, scope, respelling)
        respelling.apply()
    for inner, procedure in list(scope.interfaces.items()):
        respell(inner, procedure.scope)


def _is_known_address(candidate: extensions.Candidate, hidden: frozenset[str]) -> bool:
    names = {*candidate.call.names(), *_BY_LOC} if isinstance(candidate, Address) else set()
    return bool(names) and names.isdisjoint(hidden)


def _respell_by_type(candidate: extensions.Candidate, scope: Scope, respelling: Respelling) -> None:
    match candidate:
        case Condition():
            if _is_certainly(_checker(scope).check(candidate.value), "integer"):
                respelling.compare_with_zero(candidate)
        case Equality():
            _equality(candidate, scope, respelling)
        case tree.ArrayConstructor():
            _real_bounds(candidate.items, scope, respelling)
            _constructor(candidate, scope, respelling)
        case Address():
            _take_address(candidate, scope, respelling)


def _checker(scope: Scope) -> Checker:
    """Checking declares implicit variables, which must not outlive it."""
    return Checker(Scope(ScopeKind.FILE, "", scope, scope.procedure))


def _equality(equality: Equality, scope: Scope, respelling: Respelling) -> None:
    right = _checker(scope).check(equality.right)
    if not (_is_certainly(right, "logical") and (whole := equality.whole())):
        return
    left, generic = _checker(scope).check(whole.operands[0]), f"operator({whole.operator})"
    is_defined = scope.lookup(generic) and Checker(scope).calls.defined(
        whole, generic, [left, right]
    )
    if _is_certainly(left, "logical") and not is_defined:
        respelling.replace(equality.operator, _EQUIVALENCES[whole.operator])
        respelling.wrap(whole, "(", ")")


def _real_bounds(items: list[tree.Expr], scope: Scope, respelling: Respelling) -> None:
    checker = _checker(scope)
    for loop in (item for item in items if isinstance(item, tree.ImpliedDo)):
        control = loop.control
        for bound in filter(None, (control.start, control.stop, control.step)):
            if _is_certainly(checker.check(bound), "real"):
                index = checker.check(control.variable).type
                if isinstance(index, Scalar) and isinstance(scope.lookup("int"), Intrinsic | None):
                    respelling.wrap(bound, "int(", f",{index.kind})")
        _real_bounds(loop.items, scope, respelling)


def _constructor(syntax: tree.ArrayConstructor, scope: Scope, respelling: Respelling) -> None:
    checker, leaves = _checker(scope), list(_leaves(syntax.items))
    if syntax.type and syntax.type.length:
        constants.check_size(len(leaves), checker.type(syntax.type), syntax.location)
    bit_patterns = list(filter(extensions.is_bit_pattern, leaves))
    stated = checker.type(syntax.type) if syntax.type and bit_patterns else None
    for item in map(checker.check, bit_patterns):
        if isinstance(item, typed.Constant):
            kind = 4 if 0 <= int(str(item.value)) < 1 << 32 else 8
            type = stated if isinstance(stated, Scalar) else Scalar("integer", kind)
            convert = "real" if type.category == "real" else "int"
            respelling.wrap(item.syntax, f"{convert}(", f",{type.kind})")
    if syntax.type or len(leaves) < 2:
        return
    items = [checker.check(leaf) for leaf in leaves]
    is_mixed = not all(same_type(item.type, items[0].type) for item in items)
    if is_mixed and all(_is_certainly(item, "integer", "real", "complex") for item in items):
        respelling.state_type(syntax, str(reduce(promoted, (item.type for item in items))))
    elif not is_mixed and all(map(_is_plain_string, items)):
        if len(lengths := {len(str(item.value)) for item in items}) > 1:
            respelling.state_type(syntax, f"character({max(lengths)})")


def _take_address(address: Address, scope: Scope, respelling: Respelling) -> None:
    variable = scope.lookup(address.variable_name)
    if not (isinstance(scope.lookup("c_loc"), Intrinsic) and isinstance(variable, Variable)):
        return
    is_ours = variable.scope in scope.enclosing() and variable.memory is Memory.HOST
    if not is_ours or variable.has(*_CANNOT_BECOME_TARGET) or variable.cray_pointer:
        return
    place = _checker(scope).check(address.place)
    parts = place.parts() if isinstance(place, typed.Designator) else []
    if not parts or any(
        isinstance(part, typed.ComponentRef) and part.component.has(Attribute.POINTER)
        for part in parts
    ):
        return
    has_intrinsics = all(isinstance(scope.lookup(name), Intrinsic | None) for name in _BY_LOC)
    is_pure = scope.procedure is not None and scope.procedure.is_pure  # and LOC is not
    if has_intrinsics and not is_pure and _must_stay_as_declared(variable):
        call = address.call
        respelling.replace(tree.Expr(call.statement, call.first, call.first + 1), "loc")
        respelling.wrap(call, "transfer(", f", {_NULL})")
        if all(getattr(node, "text", "") != _USE_NULL for node in scope.specification):
            scope.specification.insert(0, _statement_near(variable, _USE_NULL, Kind.USE))
        return
    variable.attributes.add(Attribute.TARGET)
    added = _statement_near(variable, f"target :: {variable.name}", Kind.TARGET)
    specification = variable.scope.specification
    kinds = [node.kind for node in specification] + [Kind.ASSIGNMENT]
    specification.insert(kinds.index(Kind.ASSIGNMENT), added)  # before statement functions


def _must_stay_as_declared(variable: Variable) -> bool:
    """Overriding procedures must agree, and gfortran misplaces a TARGET statement for a CLASS."""
    owner = variable.scope.procedure if variable.has(Attribute.DUMMY) else None
    types = owner.parent.types.values() if owner else ()
    bound = {binding.procedure for type in types for binding in type.bindings.values()}
    return variable.has(Attribute.POLYMORPHIC) or (owner is not None and owner.name in bound)


def _statement_near(variable: Variable, text: str, kind: Kind) -> Statement:
    return Statement(text, [Segment(0, variable.location._replace(column=0))], kind)


def _leaves(items: list[tree.Expr]) -> Iterator[tree.Expr]:
    """Only their types matter, so implied loops are not unrolled."""
    for item in items:
        yield from _leaves(item.items) if isinstance(item, tree.ImpliedDo) else [item]


def _is_plain_string(expr: typed.Expr) -> bool:
    """One whose length no flag or encoding changes."""
    is_literal = isinstance(expr.syntax, tree.Literal) and expr.syntax.text[0] in "'\""
    return is_literal and expr.syntax.text.isascii() and "\\" not in expr.syntax.text


def _is_certainly(expr: typed.Expr, *categories: str) -> bool:
    """Standard code must never be respelled, so a guess at a type is not enough."""
    for node in expr.walk():
        is_guess = isinstance(node, typed.VariableRef) and node.variable.has(Attribute.IMPLICIT)
        if is_guess or isinstance(node, typed.Unknown):
            return False
    return expr.category in categories
