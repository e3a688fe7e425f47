"""Questions about checked host expressions."""

from itertools import pairwise

from cufc.ir.types import Memory
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Variable
from cufc.syntax import tree

# Of the intrinsic functions that only gfortran knows, those that have no effects.
_PURE_INTRINSICS = frozenset("adjustl adjustr index scan verify repeat new_line".split())


def has_vector_subscript(expr: typed.Designator) -> bool:
    indexed = (part for part in expr.parts() if isinstance(part, typed.Indexed))
    subscripts = (subscript for part in indexed for subscript in part.subscripts)
    return any(each.rank > 0 and not isinstance(each, typed.Triplet) for each in subscripts)


def is_scattered(expr: typed.Expr) -> bool:
    """Whether it takes a part of each element of an array. gfortran would pass a copy."""
    parts = expr.parts() if isinstance(expr, typed.Designator) else []
    selections = typed.ComponentRef | typed.ComplexPart | typed.Substring
    is_alias = (
        bool(parts) and expr.rank > 0 and parts[0].root.variable.has(Attribute.POINTS_TO_PARTS)
    )
    return is_alias or any(isinstance(part, selections) and part.base.rank for part in parts)


def is_computed_scalar(expr: typed.Expr) -> bool:
    """Whether it is a scalar that is neither a variable nor a plain literal."""
    is_variable = isinstance(expr, typed.Designator) and not expr.root.variable.has(
        Attribute.PARAMETER
    )
    return expr.rank == 0 and not (is_variable or isinstance(expr.syntax, tree.Literal))


def is_devptr(expr: typed.Expr) -> bool:
    return isinstance(expr.type, DerivedType) and expr.type.name == "c_devptr"


def is_null(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.IntrinsicCall) and expr.signature.name == "null"


def is_parenthesized(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.Operation) and expr.operator == "()"


def is_polymorphic(expr: typed.Expr) -> bool:
    match expr:
        case typed.Indexed():
            return is_polymorphic(expr.base)
        case typed.VariableRef():
            return expr.variable.has(Attribute.POLYMORPHIC)
        case typed.ComponentRef():
            return expr.component.has(Attribute.POLYMORPHIC)
        case typed.Call() if expr.procedure.result:
            return expr.procedure.result.has(Attribute.POLYMORPHIC)
    return is_parenthesized(expr) and is_polymorphic(expr.children()[0])


def lies_in_polymorphic_array(expr: typed.Expr) -> bool:
    """gfortran describes such an array with the strides of its declared type."""
    parts = expr.parts() if isinstance(expr, typed.Designator) and expr.rank else []
    sections = [part for part, following in pairwise(parts) if not _is_element(following)]
    return any(part.rank and is_polymorphic(part) for part in sections + parts[-1:])


def _is_element(part: typed.Designator) -> bool:
    return isinstance(part, typed.Indexed) and part.rank == 0


def may_call(expr: typed.Expr) -> bool:
    """False only if evaluating it provably calls no function that could have an effect."""
    return any(map(_may_be_call, expr.walk()))


def _may_be_call(node: typed.Expr) -> bool:
    if not isinstance(node, typed.Unknown):
        return isinstance(node, typed.Call)
    if isinstance(node.syntax, tree.Apply) and isinstance(node.syntax.base, tree.Name):
        return node.is_call or node.syntax.base.name not in _PURE_INTRINSICS
    return isinstance(node.syntax, tree.Apply | tree.Operation)


def mentions_cuda(expr: typed.Expr) -> bool:
    return any(typed.memory_of(node) is not Memory.HOST for node in expr.walk())


def holds_cuda_data(expr: typed.Expr) -> bool:
    """Whether the value may have allocated CUDA components, which gfortran must not copy."""
    if isinstance(expr, typed.StructureConstructor):
        return any(_fills_with_cuda_data(path[-1], value) for path, value in expr.components)
    if isinstance(expr, typed.ArrayConstructor | typed.ImpliedDo):
        return any(map(holds_cuda_data, expr.items))
    owns = isinstance(expr.type, DerivedType) and expr.type.owns_cuda_data
    return owns and not is_null(expr) and expr.value is None


def holds_device_data(expr: typed.Expr) -> bool:
    """Whether gfortran could not even read the value's components."""
    components = expr.type.nested_components() if isinstance(expr.type, DerivedType) else ()
    is_remote = any(
        each.has(Attribute.ALLOCATABLE) and not each.memory.host_reaches for each in components
    )
    return is_remote and holds_cuda_data(expr)


def _fills_with_cuda_data(component: Variable, value: typed.Expr) -> bool:
    is_cuda = component.memory is not Memory.HOST or holds_cuda_data(value)
    return is_cuda and not is_null(value) and not component.has(Attribute.POINTER)
