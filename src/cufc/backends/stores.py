"""What a kernel may store where the host could read it, in the terms of `ir/data_sorts.py`."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from cufc.ir import data_sorts, effects, trees
from cufc.ir import device as ir
from cufc.ir.types import Memory, Pointer, Record, Scalar, Storage

# By the address through which they go, if that is a variable.
_Stores = dict[ir.Variable | None, int]


def stored_by(kernel: ir.Kernel) -> int:
    """Without the results that its launch waits for. Directives have their own rules of order."""
    if kernel.members or kernel.origin.model != "cuda_fortran":
        return 0
    awaited = {each.value for each in kernel.arguments if each.passing is ir.Passing.RESULT}
    found = _stores_of(kernel.function, {})
    return reduce(or_, (sorts for address, sorts in found.items() if address not in awaited), 0)


def _stores_of(function: ir.Function, known: dict[ir.Function, _Stores]) -> _Stores:
    if function not in known:
        known[function] = {
            None: data_sorts.ANYTHING
        }  # which stays if it is unseen, or for a recursion
        if not function.is_external:
            found: _Stores = {}
            for place, sorts in _stores_in(function.body, known):
                whole = effects.container(place) if place else None
                if not isinstance(whole, ir.Variable):
                    base = effects.base_of(whole) if whole else None
                    address = base if isinstance(base, ir.Variable) else None
                    found[address] = found.get(address, 0) | sorts
            for used in function.module_variables:  # such as a flag of errors
                if used.memory is Memory.DEVICE and used.argument.passing is ir.Passing.ADDRESS:
                    found.pop(used.argument.value, None)
            known[function] = found
    return known[function]


def _stores_in(
    body: trees.Body, known: dict[ir.Function, _Stores]
) -> Iterator[tuple[ir.Expr | None, int]]:
    for s in trees.statements(body):
        places = [effects.defined_by(s)]
        if isinstance(s, ir.ParallelLoop):
            places += (_target_of(each.result) for each in s.reductions)
        yield from ((each, _sorts_at(each)) for each in places if each)
    for e in trees.all_parts(body):
        if isinstance(e, ir.Intrinsic) and effects.acts(e):
            yield from ((each, _sorts_at(each)) for each in map(_target_of, e.arguments) if each)
        elif isinstance(e, ir.Call):
            actuals = dict(zip(e.function.parameters, e.arguments, strict=False))
            for address, sorts in _stores_of(e.function, known).items():
                place = _target_of(actuals[address]) if address in actuals else None
                yield place, _sorts_at(place) if place and _is_scalar(sorts, place) else sorts


def _is_scalar(sorts: int, actual: ir.Expr) -> bool:
    """Whether a callee stores in just that, and takes it for no start of an array."""
    return isinstance(actual.type, Scalar) and sorts == data_sorts.scalar(actual.type.category)


def _target_of(address: ir.Expr) -> ir.Expr | None:
    if isinstance(address, ir.Address):
        return address.place
    if isinstance(address.type, Pointer):
        return ir.Dereference(address, address.type.target)
    return address if isinstance(address.type, Storage) else None


def _sorts_at(place: ir.Expr) -> int:
    if isinstance(place, ir.Member) and isinstance(place.base.type, Record):
        return data_sorts.within(place.type, place.name)
    if isinstance(place, ir.Member):  # of a complex number or a descriptor
        return _sorts_at(place.base)
    if not isinstance(place.type, Scalar):
        return data_sorts.within(place.type, "") if place.type else 0
    category = place.type.category
    is_element = isinstance(place, ir.Element) and category != "character"
    return data_sorts.element(category) if is_element else data_sorts.scalar(category)
