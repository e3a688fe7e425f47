"""Gives each variable of the thread a home: its thread loop, or a slot in an array of the block."""

from collections import defaultdict
from dataclasses import replace

from cufc.backends.cpu.passes import scopes
from cufc.backends.cpu.passes.code import MOST_THREADS, SLOT, THREADS, Code, NeedsFibers, X, Y, Z
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Pointer, Scalar, Scratch, Storage, size_of

_MOST_KEPT_BYTES = 1024  # for each thread, on its worker's stack
_PITCH = MOST_THREADS + 16  # arrays a power of two apart would compete for cache sets


def place_variables(code: Code) -> None:
    common = code.given | code.scalars | {X, Y, Z, THREADS, *code.accumulators}
    users: dict[ir.Variable, list[ir.ThreadLoop]] = defaultdict(list)
    kept: set[ir.Variable] = set()
    outside: Body = []

    def visit(body: Body, repeats: bool) -> None:
        for s in body:
            if isinstance(s, ir.ThreadLoop):
                for variable in trees.mentioned(s.body):
                    users[variable].append(s)
                kept.update(scopes.read_first(s.body) if repeats else ())
                continue
            outside.append(s)
            kept.update(trees.variables_in(*trees.expressions(s)))
            for inner in trees.bodies(s):
                visit(inner, repeats or trees.is_loop(s))

    visit(code.body, False)
    own = {v for v in (*users, *kept) if v not in common and not effects.is_common(v)}
    kept = {variable for variable in own if variable in kept or len(users[variable]) > 1}
    if any(not isinstance(v.type, Scalar) or v.type == INDEX for v in kept):  # it may be an address
        kept |= own & effects.addressed(code.body)
    _check_size(code, kept)
    arrays = {v: _array_for(v) for v in sorted(kept, key=lambda variable: variable.name)}
    code.kept = list(arrays.values())
    for s in outside:
        trees.change_expressions(s, trees.substituting(arrays))
    addressed = effects.addressed(code.body)

    def slots(e: ir.Expr) -> ir.Expr:
        if isinstance(e, ir.Variable):
            return _slot_of(e, arrays[e]) if e in arrays else e
        if isinstance(e, ir.Element) and isinstance(base := e.base, ir.Variable):
            if base in arrays and isinstance(base.type, Storage) and base not in addressed:
                inner = trees.with_operands(replace(e, base=arrays[base]), slots)
                assert isinstance(inner, ir.Element)
                return _across_threads(inner)
        return trees.with_operands(e, slots)

    for s in trees.statements(code.body):
        if isinstance(s, ir.ThreadLoop):
            private = (own - kept) & trees.mentioned(s.body)
            s.private = sorted(private, key=lambda variable: variable.name)
            trees.rewrite(s.body, slots)


def _check_size(code: Code, kept: set[ir.Variable]) -> None:
    is_unbounded = any(isinstance(variable.type, Scratch) for variable in kept)
    if is_unbounded or sum(size_of(variable.type) for variable in kept) > _MOST_KEPT_BYTES:
        reason = f"each thread may keep more than {_MOST_KEPT_BYTES} bytes across a barrier"
        raise NeedsFibers(code.location, reason)


def _array_for(variable: ir.Variable) -> ir.Variable:
    type = variable.type if isinstance(variable.type, Storage) else Storage(variable.type, 1)
    all_threads = Storage(type.element, max(type.size, 1) * _PITCH)
    return ir.Variable(f"{variable.name}_Kept", all_threads, volatile=variable.volatile)


def _across_threads(e: ir.Element) -> ir.Element:
    """The threads' copies of one element lie side by side, as a vector needs them."""
    zero, one, pitch = (ir.Literal(number, INDEX) for number in (0, 1, _PITCH))
    spread = [replace(d, stride=ir.Operation("*", (d.stride, pitch), INDEX)) for d in e.dimensions]
    dimensions = (ir.Dimension(zero, None, one), *spread)
    return ir.Element(e.base, dimensions, (SLOT, *e.subscripts), e.type)


def _slot_of(variable: ir.Variable, array: ir.Variable) -> ir.Expr:
    type = variable.type if isinstance(variable.type, Storage) else Storage(variable.type, 1)
    dimension = ir.Dimension(ir.Literal(0, INDEX), None, ir.Literal(type.size, INDEX))
    first = ir.Element(array, (dimension,), (SLOT,), type.element)
    return ir.Address(first, Pointer(type.element)) if type is variable.type else first
