"""Builds, in temporaries, the values with CUDA components that gfortran would build wrongly.

    call show(mesh(n, cells))    →    temporary%n = n
                                      temporary%cells = cells
                                      call show(temporary)

The others are array constructors, parenthesized objects, and arguments passed by value.
"""

from cufc.diagnostics import SourceError
from cufc.ir import host
from cufc.ir.types import Memory
from cufc.lowering.host import lifetimes, storage, transfers
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.scattered import refuse_as_component
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.host_queries import holds_cuda_data, is_null, is_parenthesized, is_polymorphic
from cufc.semantics.symbols import Variable
from cufc.syntax import tree


def built(rewrite: Rewrite, expr: typed.Expr) -> typed.Expr:
    """Builds what `expr` needs. Gives the temporary if that is all of it, and else `expr`."""
    if holds_cuda_data(expr):
        if isinstance(expr, typed.StructureConstructor):
            return _standing_for(rewrite, expr, _structure(rewrite, expr))
        if isinstance(expr, typed.ArrayConstructor) and all(map(_has_known_size, expr.items)):
            return _standing_for(rewrite, expr, _array(rewrite, expr))
        if is_parenthesized(expr) and not is_polymorphic(expr):
            return _standing_for(rewrite, expr, _copy(rewrite, expr.children()[0]))
    if isinstance(expr, typed.Call):
        for dummy, actual in zip(expr.procedure.dummies, expr.arguments, strict=True):
            if actual and isinstance(dummy, Variable) and storage.is_copied_by_caller(dummy):
                _standing_for(rewrite, actual, _copy(rewrite, actual))
            elif actual:
                built(rewrite, actual)
    elif not isinstance(expr, typed.ImpliedDo):
        for child in expr.children():
            built(rewrite, child)
    return expr


def assign(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    while is_parenthesized(right) and holds_cuda_data(right):
        right = right.children()[0]
    transfers.assign(rewrite, left, built(rewrite, right))


def _standing_for(rewrite: Rewrite, expr: typed.Expr, temporary: typed.Expr) -> typed.Expr:
    rewrite.replace(expr.syntax, temporary.syntax.text)
    rewrite.built.add(expr)
    return temporary


def _copy(rewrite: Rewrite, value: typed.Expr) -> typed.Expr:
    if isinstance(value, typed.VariableRef) and value.variable.has(Attribute.OPTIONAL):
        message = f"cufc cannot copy optional '{value.syntax.text}' here: it has CUDA components"
        raise SourceError(value.location, message, "assign it to a variable first")
    copy = rewrite.temporary_variable(value.type, value.rank)
    assign(rewrite, copy, value)
    return copy


def _structure(rewrite: Rewrite, constructor: typed.StructureConstructor) -> typed.Expr:
    whole = rewrite.temporary_variable(constructor.type, 0)
    for (*_, component), value in constructor.components:
        syntax = tree.generated(f"{whole.syntax.text}%{component.name}", rewrite.location)
        place = typed.ComponentRef(
            syntax, component.type, component.rank, component.memory, whole, component
        )
        if component.has(Attribute.POINTER):
            refuse_as_component(rewrite, value)
            References(rewrite).hand_over(value, as_target=True)
            target = rewrite.text(value.syntax)
            rewrite.emit(host.Assign(rewrite.location, syntax.text, target, is_pointer=True))
        elif (
            component.has(Attribute.ALLOCATABLE) and typed.holder_of(value) == Attribute.ALLOCATABLE
        ):
            References(rewrite).operand(value)
            with rewrite.when(rewrite.data(value).presence):
                assign(rewrite, place, value)
        elif not is_null(value):
            assign(rewrite, place, value)
    return whole


def _has_known_size(item: typed.Expr) -> bool:
    return item.rank == 0 or (item.rank == 1 and isinstance(item, typed.Designator))


def _array(rewrite: Rewrite, constructor: typed.ArrayConstructor) -> typed.Expr:
    whole = rewrite.temporary_variable(constructor.type, 1)
    name = whole.syntax.text
    sizes = []
    for item in constructor.items:
        if item.rank:
            References(rewrite).operand(item)
        sizes.append(f"cufc_size({rewrite.text(item.syntax)})" if item.rank else "1")
    allocation = host.HostAllocation(rewrite.location, f"{name}({' + '.join(sizes)})")
    lifetimes.allocate_on_host(rewrite, allocation, constructor.type)
    for count, item in enumerate(constructor.items):
        first, last = (" + ".join(each) for each in (["1", *sizes[:count]], sizes[: count + 1]))
        subscript = f"{first}:{last}" if item.rank else first
        syntax = tree.generated(f"{name}({subscript})", rewrite.location)
        assign(rewrite, typed.Indexed(syntax, whole.type, item.rank, Memory.HOST, whole, []), item)
    return whole
