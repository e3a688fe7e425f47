"""Questions about the variables and checked expressions of host code."""

from itertools import pairwise

from cufc.ir.types import Memory
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.device_aliases import alias_in
from cufc.semantics.symbols import DerivedType, Procedure, Symbol, Variable
from cufc.syntax import tree

# Of the intrinsic functions that only gfortran knows, those that have no effects.
_PURE_INTRINSICS = frozenset("adjustl adjustr index scan verify repeat new_line".split())


def has_own_storage(variable: Variable) -> bool:
    """CUDA data with declared bounds, for which cufc must find memory."""
    is_borrowed = (
        variable.has(Attribute.DUMMY, Attribute.ASSOCIATE, Attribute.PARAMETER)
        or variable.cray_pointer
    )
    return variable.memory.device_reaches and not (variable.holder or is_borrowed)


def is_computed_scalar(expr: typed.Expr) -> bool:
    """Whether it is a scalar that is neither a variable nor a plain literal."""
    is_variable = isinstance(expr, typed.Designator) and not expr.root.variable.has(
        Attribute.PARAMETER
    )
    return expr.rank == 0 and not (is_variable or isinstance(expr.syntax, tree.Literal))


def is_devptr(expr: typed.Expr) -> bool:
    type = expr.type
    return isinstance(type, DerivedType) and type.name == "c_devptr" and bool(type.scope.origin)


def is_c_pointer(expr: typed.Expr) -> bool:
    is_plain = isinstance(expr.type, DerivedType) and expr.type.name == "c_ptr"
    return is_plain or is_devptr(expr)


def is_gathered(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.Designator) and typed.has_vector_subscript(expr)


def is_null(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.IntrinsicCall) and expr.signature.name == "null"


def is_parenthesized(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.Operation) and expr.operator == "()"


def unbracketed(expr: typed.Expr) -> typed.Expr:
    while is_parenthesized(expr):
        (expr,) = expr.children()
    return expr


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
        return isinstance(node, typed.Call | typed.StatementFunctionCall)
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


def is_computed(expr: typed.Expr) -> bool:
    """Whether it is a value that host code works out, and so no variable."""
    if isinstance(expr, typed.Call):
        result = expr.procedure.result
        return bool(result and not result.holder and result.memory is Memory.HOST)
    return isinstance(expr, typed.Operation | typed.IntrinsicCall | typed.ArrayConstructor)


def only_reads(procedure: Procedure, dummy: Symbol, actual: typed.Expr) -> bool:
    """Whether a host procedure needs just the value of an argument that involves device data."""
    if not isinstance(dummy, Variable) or dummy.memory is not Memory.HOST or dummy.holder:
        return False
    takes_address = dummy.ignored and not dummy.has(Attribute.VALUE)
    if procedure.parent.origin == "runtime" or takes_address or dummy.has(Attribute.ASSUMED_TYPE):
        return False
    if is_computed(actual):
        return bool(actual.category)
    if alias_in(actual) and not (dummy.has(Attribute.VALUE) or procedure.is_elemental):
        return False
    is_input = dummy.intent == Intent.IN or dummy.has(Attribute.VALUE)
    is_elementwise = dummy.rank == 0 and not may_be_absent(dummy, actual) and bool(actual.category)
    return is_input and is_elementwise and not typed.memory_of(actual).host_reaches


def wants_contiguous_descriptor(dummy: Symbol) -> bool:
    """Whether gfortran passes it a copy of any array that may have gaps."""
    if not (isinstance(dummy, Variable) and dummy.has(Attribute.CONTIGUOUS)):
        return False
    return dummy.memory.host_reaches and not dummy.holder


def may_be_absent(dummy: Symbol, actual: typed.Expr) -> bool:
    """Data that is not allocated or associated counts as absent too."""
    whole = actual.whole if isinstance(actual, typed.Designator) else None
    is_optional = isinstance(dummy, Variable) and dummy.has(Attribute.OPTIONAL)
    return is_optional and bool(whole and (whole.holder or whole.has(Attribute.OPTIONAL)))


def is_computed_for_managed(dummy: Variable, actual: typed.Expr) -> bool:
    is_array = isinstance(actual, typed.Operation | typed.IntrinsicCall) and actual.rank > 0
    is_wanted = dummy.memory in (Memory.MANAGED, Memory.UNIFIED) and not dummy.holder
    return is_array and is_wanted and actual.category not in ("", "character")


def may_get_temporary(procedure: Procedure, dummy: Variable, actual: typed.Expr) -> bool:
    """Whether a copy in the dummy's memory can stand in, where the statement has room for one."""
    is_fetched = not procedure.is_kernel and only_reads(procedure, dummy, actual)
    return is_fetched or is_computed_for_managed(dummy, actual)


def is_allocating_call(call: typed.Call) -> bool:
    """cudaMalloc, cudaFree or one of their forms, of a Fortran array."""
    procedure = call.procedure
    if not procedure.roles.keys() & {"allocates", "frees"}:
        return False
    array = call.children()[0]
    if {"stream", "pitch"}.intersection(procedure.header.dummies):  # these take no other data
        return not is_devptr(array)
    return typed.holder_of(array) is not None and array.rank > 0


def acts_as_directive(call: typed.Call) -> bool:
    """A data routine that is given no count of bytes."""
    roles = call.procedure.roles
    return "acts_as" in roles and len(call.children()) == 1 + ("async" in roles)
