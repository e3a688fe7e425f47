"""Passes the arrays that `packed_objects.py` has found under names that gfortran does not copy.

call solve(box%a(:, j))    →    point view at box%a
                                call solve(view(:, j))
"""

from cufc.diagnostics import SourceError
from cufc.ir import host
from cufc.lowering.host.directives import descriptors, view_functions
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import device_aliases, typed
from cufc.semantics.directives.packed_objects import copied_in
from cufc.semantics.host_queries import is_polymorphic


def pass_views(rewrite: Rewrite, call: typed.Expr) -> None:
    """`references` has been through the call."""
    for actual in copied_in(call, rewrite.scope):
        is_other = rewrite.stands_in_for(actual) or device_aliases.alias_in(actual)
        if is_other or is_polymorphic(actual) or typed.has_vector_subscript(actual):
            continue
        array = typed.unindexed(actual)
        assert isinstance(array, typed.Designator)
        if rewrite.is_replaced(array.syntax) or rewrite.is_replaced(actual.syntax):
            continue
        obstacle = _obstacle_to(rewrite, array)
        if not obstacle and not _has_room(rewrite, array):
            if view_functions.pass_result(rewrite, call, actual):
                continue
            obstacle = "make the call in a statement of its own"
        if obstacle:
            rewrite.unit.warn(
                actual.location,
                f"gfortran passes a copy of '{actual.syntax.text}' here, which is not present on "
                f"the device, since '{array.root.syntax.text}' leads to a pointer to parts of "
                f"objects; {obstacle}",
            )
        else:
            _pass_view(rewrite, array)


def _has_room(rewrite: Rewrite, array: typed.Designator) -> bool:
    """For statements that point a view at it."""
    subscripts = (each for part in array.parts() for each in part.children()[1:])
    is_repeated = not rewrite.runs_once or rewrite.is_masked
    varies = is_repeated and any(each.value is None for each in subscripts)
    return not (rewrite.is_specification or varies)


def _obstacle_to(rewrite: Rewrite, array: typed.Designator) -> str:
    """What the user can do if there can be no view. Otherwise nothing."""
    if array.whole and array.whole.is_assumed_size:
        return "declare it with its bounds"
    # Only a copy can close gaps that are no multiple of an element.
    is_aligned = array.category in ("integer", "real", "logical")
    is_unknown = descriptors.may_be_scattered(rewrite, array) and not descriptors.is_contiguous(
        array
    )
    if is_unknown and not is_aligned:
        return "give the pointer the CONTIGUOUS attribute"
    try:
        rewrite.spell(array.type)
    except SourceError as error:
        return error.diagnostic.help
    return ""


def _pass_view(rewrite: Rewrite, array: typed.Designator) -> None:
    fix_operand(rewrite, array)
    name = rewrite.unit.new_name("view")
    view = descriptors.declare_pointer(rewrite, name, array, descriptors.is_contiguous(array))
    (descriptor,) = descriptors.declare(rewrite, "whole")
    rewrite.emit(host.Nullify(rewrite.location, view))
    with rewrite.when(*guards_of(rewrite, array, in_bounds=True)):
        descriptors.describe_whole(rewrite, descriptor, array)
        descriptors.point_at(rewrite, view, descriptor, array)
    rewrite.replace(array.syntax, name)
