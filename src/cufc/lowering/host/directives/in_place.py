"""Keeps gfortran from copying an array for a CONTIGUOUS dummy, unless the array has gaps.

It copies every array that the source does not show to be contiguous. The copy of mapped data would
not be present, and that of device data cannot be made.

    call solve(a(:, 1:n))    →    if (is_contiguous(a(:, 1:n))) view => a(:, 1:n), else => a copy
                                  call solve(view)
"""

from cufc.analysis import paths
from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.lowering.host.actuals import copy_back
from cufc.lowering.host.directives import descriptors, view_functions
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import device_aliases, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.host_queries import is_polymorphic, wants_contiguous_descriptor
from cufc.semantics.symbols import Variable


def pass_arrays(rewrite: Rewrite, call: typed.Call) -> None:
    """`references` has been through the call."""
    if "*" in call.procedure.header.dummies:
        return
    if call.procedure.parent.name.startswith("cufc_openacc"):  # cufc describes their data itself
        return
    returns: list[host.Operation] = []
    for dummy, actual in zip(call.procedure.dummies, call.arguments, strict=True):
        if isinstance(dummy, Variable) and isinstance(actual, typed.Designator):
            is_argument = actual is not call.passed and not rewrite.stands_in_for(actual)
            if not (is_argument and _would_be_copied(rewrite, dummy, actual)):
                continue
            if not rewrite.runs_once or rewrite.is_masked:
                _pass_within_expression(rewrite, call, actual)
            else:
                is_changed = dummy.intent != Intent.IN and _may_be_defined(rewrite, actual)
                returns += _pass(rewrite, actual, is_changed)
    copy_back(rewrite, call, returns)


def _pass_within_expression(rewrite: Rewrite, call: typed.Call, actual: typed.Designator) -> None:
    if rewrite.is_replaced(actual.syntax) or typed.has_vector_subscript(actual):
        return
    is_passed = view_functions.pass_result(rewrite, call, actual)
    if not (is_passed or descriptors.is_contiguous(typed.unindexed(actual))):
        rewrite.unit.warn(
            actual.location,
            f"gfortran passes a copy of '{actual.syntax.text}' here, which is not present on the "
            "device, since the dummy is CONTIGUOUS; make the call in a statement of its own",
        )


def _would_be_copied(rewrite: Rewrite, dummy: Variable, actual: typed.Designator) -> bool:
    if not (wants_contiguous_descriptor(dummy) and _can_be_viewed(rewrite, actual)):
        return False
    return not (actual.whole and device_aliases.is_contiguous(actual.whole))


def _can_be_viewed(rewrite: Rewrite, actual: typed.Designator) -> bool:
    if actual.rank <= 0 or not _can_be_declared(rewrite, actual):
        return False
    if not (actual.category or rewrite.may_call_impure):  # pure code may be unable to copy it
        return False
    if is_polymorphic(actual) or rewrite.is_scattered(actual) or not typed.is_variable(actual):
        return False
    return bool(actual.memory.host_reaches or device_aliases.alias_in(actual))


def _may_be_defined(rewrite: Rewrite, place: typed.Designator) -> bool:
    path = paths.path_of(place)
    root = paths.root_of(path)
    is_fixed = root.intent == Intent.IN or (
        root.has(Attribute.PROTECTED) and root.scope not in rewrite.scope.enclosing()
    )
    is_value = isinstance(root, typed.AssociateName)  # a path starts at any other's selector
    return paths.follows_pointer(path) or not (is_fixed or is_value)


def _can_be_declared(rewrite: Rewrite, like: typed.Expr) -> bool:
    try:
        return "*" not in rewrite.spell(like.type)
    except SourceError:
        return False


def _point(rewrite: Rewrite, view: host.Data, actual: typed.Designator) -> None:
    if rewrite.may_call_impure:
        array = rewrite.text(actual.syntax)
        address = rewrite.function(runtime.C_PTR, f"cufc_loc({array})")
        rewrite.call(runtime.C_F_POINTER, address, view, f"cufc_shape({array}, 8)")
    else:
        (descriptor,) = descriptors.declare(rewrite, "array")
        descriptors.describe(rewrite, descriptor, actual)
        descriptors.point_at(rewrite, view, descriptor, actual)


def _pass(rewrite: Rewrite, actual: typed.Designator, is_changed: bool) -> list[host.Operation]:
    """Gives what must follow the call."""
    fix_operand(rewrite, actual, may_change=is_changed)
    location, array = rewrite.location, rewrite.text(actual.syntax)
    view, copy = rewrite.unit.new_name("view"), rewrite.unit.new_name("packed")
    type, shape = rewrite.spell(actual.type), deferred_shape(actual.rank)
    rewrite.block.declarations += [
        f"{type}, pointer, contiguous :: {view}{shape}",
        f"{type}, allocatable, target :: {copy}{shape}",
    ]
    rewrite.emit(host.Nullify(location, host.Data(view, holder=host.Holder.POINTER)))
    with rewrite.when(*guards_of(rewrite, actual)):
        choice = host.If(location, f"cufc_is_contiguous({array})")
        rewrite.emit(choice)
        with rewrite.inside(choice.body):
            _point(
                rewrite,
                host.Data(view, actual.memory, actual.rank, type, host.Holder.POINTER),
                actual,
            )
        with rewrite.inside(choice.otherwise):
            if actual.memory.host_reaches:
                rewrite.assign(copy, array)
                rewrite.emit(host.Assign(location, view, copy, is_pointer=True))
            else:
                problem = f"'{actual.syntax.text}' is a device address, and must be contiguous here"
                rewrite.emit(host.ErrorStop(location, f"{host.where(location)}: {problem}"))
    rewrite.replace(actual.syntax, view)
    if not (is_changed and actual.memory.host_reaches):
        return []
    return [host.If(location, f"cufc_allocated({copy})", [host.Assign(location, array, copy)])]
