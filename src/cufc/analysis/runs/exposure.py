"""The host's accesses that could tell that it has not yet waited for a kernel.

Only managed and pinned memory shows that, and a dummy, a pointer or an allocatable may lie there.
Every launch reads scalars, so reading a plain one never counts. Instead the caller answers for an
element or a managed object that it passes as a plain scalar, and a launch for a scalar that it may
change in place. A copy of a whole object reads the arrays in it.
"""

from cufc.analysis import paths
from cufc.analysis.array_syntax import subscripts_of
from cufc.analysis.paths import Path
from cufc.ir.types import Memory
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.device_aliases import is_contiguous
from cufc.semantics.host_queries import is_polymorphic, may_call
from cufc.semantics.symbols import DerivedType, Scope, Variable


def may_be_shared(path: Path) -> bool:
    """Whether kernels may use this very memory."""
    root = paths.root_of(path)
    is_borrowed = root.has(Attribute.DUMMY) and not root.has(Attribute.VALUE)
    is_borrowed |= root.has(Attribute.RESULT) and root.rank != 0
    return is_borrowed or any(
        each.holder or each.memory is not Memory.HOST or _has_other_names(each)
        for each in paths.variables_in(path)
    )


def is_declared_shared(path: Path) -> bool:
    variables = (each for each in paths.variables_in(path) if not each.is_managed_by_option)
    return any(each.memory is not Memory.HOST for each in variables)


def may_read_results(place: typed.Designator) -> bool:
    path = paths.path_of(place)
    is_element = place.rank != 0 or paths.has_subscripts(path)
    is_indirect = any(map(_has_other_names, paths.variables_in(path)))
    return (is_element or is_indirect) and may_be_shared(path)


def may_copy_results(place: typed.Designator) -> bool:
    """As `may_read_results`, where all of its value is read."""
    path, type = paths.path_of(place), place.type
    parts = type.nested_components() if isinstance(type, DerivedType) else ()
    has_arrays = any(each.rank and not each.holder for each in parts)
    return (
        may_read_results(place) or is_declared_shared(path) or (has_arrays and may_be_shared(path))
    )


def may_pass_results(actual: typed.Designator, dummy: Variable | None) -> bool:
    """To a scalar dummy, which the callee reads freely unless it is declared shared."""
    is_known = dummy is not None and is_declared_shared((dummy,))
    return may_read_results(actual) or (is_declared_shared(paths.path_of(actual)) and not is_known)


def addressable(place: typed.Designator, scope: Scope, is_used: bool) -> typed.Designator | None:
    """Data in the same allocation, whose address the host can take ahead of the statement.

    Unless the statement surely uses `place`, that must follow no pointer but the last.
    """
    while isinstance(place, typed.Selection) and not isinstance(place, typed.ComponentRef):
        if isinstance(place, typed.Indexed) and not place.rank:
            break
        place = place.base
    whole, root = place.whole, place.root.variable
    is_packed = place.rank and not (whole and is_contiguous(whole) and not whole.is_assumed_size)
    if is_packed or place.memory is not Memory.HOST or scope.must_be_pure or may_call(place):
        return None
    for each in place.walk():
        if isinstance(each, typed.VariableRef) and each.value is None:
            if scope.lookup(each.syntax.text.lower()) is not each.variable:
                return None
        if not typed.memory_of(each).host_reaches or (each.rank and is_polymorphic(each)):
            return None
    if is_used and isinstance(place, typed.Selection):
        return place
    is_deep = sum(bool(typed.holder_of(part)) for part in place.parts()) > 1
    are_simple = all(_is_always_readable(each) for each in subscripts_of(place))
    is_bare = whole is root and not (root.holder or root.has(Attribute.POLYMORPHIC))
    may_fault = root.has(Attribute.OPTIONAL) and not (is_bare and not root.is_assumed_shape)
    if not are_simple and isinstance(place, typed.Indexed):
        return addressable(place.base, scope, False)
    return place if are_simple and not (is_deep or may_fault) else None


def addressable_ahead_of_loop(
    place: typed.Designator | None, scope: Scope, changed: list[Variable]
) -> typed.Designator | None:
    """For what is addressable within the loop, whose trips may use other subscripts."""
    whole = place.base if isinstance(place, typed.Indexed) else place
    if whole is None or subscripts_of(whole):
        return None
    if any(each.holder and each in changed for each in paths.variables_in(paths.path_of(whole))):
        return None
    return addressable(whole, scope, False)


def _is_always_readable(subscript: typed.Expr) -> bool:
    variable = subscript.variable if isinstance(subscript, typed.VariableRef) else None
    is_plain = variable is not None and not (variable.holder or variable.has(Attribute.OPTIONAL))
    return is_plain or subscript.value is not None


def may_repoint_operand(holder: typed.Designator) -> bool:
    """A kernel may find the descriptor of a pointer or an allocatable in the object around it."""
    path = paths.path_of(holder)
    return may_be_shared(path[:-1]) if path[1:] else paths.root_of(path).has(Attribute.DUMMY)


def is_read_freely(path: Path, place: typed.Designator) -> bool:
    """Whether the host would read this data, or the descriptors in it, and take no care."""
    if not (place.memory.host_reaches and may_be_shared(path)):
        return False
    is_array = paths.has_subscripts(path) or any(each.rank for each in paths.variables_in(path))
    return not is_array or _has_descriptors(place)


def _has_descriptors(place: typed.Designator) -> bool:
    type = place.type
    return isinstance(type, DerivedType) and any(each.holder for each in type.nested_components())


def _has_other_names(variable: Variable) -> bool:
    if isinstance(variable, typed.AssociateName):  # one that is left in a path stands for a value
        return typed.is_variable(variable.selector)
    return variable.has(Attribute.POINTER, Attribute.TARGET) or bool(variable.cray_pointer)
