"""Takes traffic off the kernel's arguments: scalars are read once, and atomic sums added once."""

from collections import Counter

from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.types import LOGICAL, Memory, Pointer, Scalar, size_of

_LARGEST_COPIED_BYTES = 1024
_SUMS = ("atomicadd", "atomic::accumulate")


def copy_changed_values(code: Code) -> None:
    """Each thread has its own copy of a VALUE argument that it changes."""
    changed = code.given & (effects.assigned(code.body) | effects.addressed(code.body))
    copies = {v: code.twin(v) for v in sorted(changed, key=lambda variable: variable.name)}
    trees.rewrite(code.body, trees.substituting(copies))
    code.body[:0] = [ir.Assign(copy, variable) for variable, copy in copies.items()]


def read_scalars_once(code: Code) -> None:
    """So that a guard such as `i <= n` is free of loads, wherever `n` lives."""
    values: dict[ir.Variable, ir.Expr] = {}
    loaded = effects.only_loaded(code.body, unshared(code) & trees.mentioned(code.body))
    for address in sorted(loaded, key=lambda variable: variable.name):
        assert isinstance(address.type, Pointer)
        if 0 < size_of(type := address.type.target) <= _LARGEST_COPIED_BYTES:
            value = code.variable(address.name, type)
            code.before.append(ir.Assign(value, ir.Intrinsic("value_at", (address,), type)))
            code.given.add(value)
            code.scalars.add(value)
            values[address] = ir.Address(value, address.type)
    trees.rewrite(code.body, trees.substituting(values))


def simplify_atomics(code: Code) -> None:
    """A sum whose running total no thread reads is added up apart, and reaches memory once."""
    calls = [e for e in trees.all_parts(code.body) if isinstance(e, ir.Intrinsic | ir.Call)]
    is_ordered = any(isinstance(e, ir.Call) or Effect.FENCES in e.effects for e in calls)
    sums = [
        (body, at, s.call)
        for body in trees.all_bodies(code.body)
        for at, s in enumerate(body)
        if isinstance(s, ir.Evaluate) and isinstance(s.call, ir.Intrinsic)
        if s.call.name in _SUMS and _has_fixed_target(code, s.call)
    ]
    bases = [_base_of(call.arguments[0]) for *_, call in sums]
    uses = Counter(id(e) for e in trees.all_parts(code.body))
    free = {id(v) for v in unshared(code) if uses[id(v)] == sum(base is v for base in bases)}
    for (body, at, call), base in zip(sums, bases, strict=True):
        if id(base) in free and not is_ordered:
            body[at] = _deferred(code, call)
    trees.rewrite(code.body, _without_locks)


def _deferred(code: Code, call: ir.Intrinsic) -> ir.Statement:
    address, value = call.arguments
    assert call.type
    total, zero = code.variable("total", call.type), ir.Literal(0, call.type)
    code.accumulators[total] = "add"
    code.before.append(ir.Assign(total, zero))
    flush = ir.Evaluate(ir.Intrinsic(call.name, (address, total), call.type))
    code.after.append(ir.If(ir.Operation("!=", (total, zero), LOGICAL), [flush]))
    return ir.Assign(total, ir.Operation("+", (total, value), call.type))


def _without_locks(e: ir.Expr) -> ir.Expr:
    """One worker runs a whole block, so nothing else can reach its shared memory."""
    if isinstance(e, ir.Intrinsic) and e.name == "atomicadd":
        base = _base_of(e.arguments[0])
        if isinstance(base, ir.Variable) and base.memory is Memory.SHARED:
            e = ir.Intrinsic("alone::atomicadd", e.arguments, e.type)
    return trees.with_operands(e, _without_locks)


def _base_of(address: ir.Expr) -> ir.Expr:
    if not isinstance(address, ir.Address):
        return address
    place = effects.container(address.place)
    return place.base if isinstance(place, ir.Element) else place


def _has_fixed_target(code: Code, call: ir.Intrinsic) -> bool:
    address = call.arguments[0]
    inner = trees.operands(address.place) if isinstance(address, ir.Address) else (address,)
    is_number = isinstance(call.type, Scalar) and call.type.category != "complex"
    return is_number and all(
        isinstance(e, ir.Literal | ir.Convert) or (isinstance(e, ir.Variable) and e in code.given)
        for e in trees.parts(*inner)
    )


def unshared(code: Code) -> set[ir.Variable]:
    """The addresses among the arguments whose data the kernel reaches by no other name."""
    if code.has_aliases:
        return set()
    addresses = (v for v in code.given - used_by_callees(code) if isinstance(v.type, Pointer))
    return {address for address in addresses if not (address.aliased or address.volatile)}


def used_by_callees(code: Code) -> set[ir.Variable]:
    """The addresses of module variables that calls pass on, though no expression shows it."""
    callees = trees.reachable(*trees.callees(code.body))
    return {used.argument.value for function in callees for used in function.module_variables}
