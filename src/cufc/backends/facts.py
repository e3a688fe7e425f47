"""What a kernel does, with everything that it calls, as far as the back ends need to know."""

from dataclasses import dataclass

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import HAVE_LOOPS, NEEDS_THREAD, Effect
from cufc.ir.types import INDEX, Memory, Pointer, Storage, holds_addresses, size_of

_MOST_ACCESSES_IN_A_LIGHT_LOOP, _MOST_CALLS_IN_A_LIGHT_LOOP = 16, 6
_MOST_NODES_IN_A_LIGHT_LOOP = 3200
_MOST_NODES_TO_INLINE = 16_000


@dataclass
class Facts:
    module_variables: list[ir.ModuleVariable]
    changed_variables: set[ir.ModuleVariable]  # those that are copies of the host's
    waits: bool  # a thread can wait for others, or ask for its place among them
    communicates: bool  # a thread may see what another wrote
    prints: bool
    formats: bool
    stops: bool
    recurses: bool
    stores_addresses: bool  # in memory or in integers, from which they are taken again
    repoints: bool  # it may give a pointer outside its own variables another target
    shared_bytes: int
    is_light: bool  # so little work that a thread should do several iterations at once


def facts_of(function: ir.Function, optimizes: bool = False) -> Facts:
    functions = trees.reachable(function)
    body = [s for each in functions for s in each.body]
    statements, nodes = [*trees.statements(body)], [*trees.all_parts(body)]
    effects = Effect.NONE
    for each in {node.effects for node in nodes if isinstance(node, ir.Intrinsic)}:
        effects |= each
    waits = bool(effects & NEEDS_THREAD)
    is_volatile = any(isinstance(node, ir.Variable) and node.volatile for node in nodes)
    has_loops = any(isinstance(s, ir.For | ir.Block) for s in statements)
    has_loops |= any(isinstance(node, ir.Intrinsic) and node.name in HAVE_LOOPS for node in nodes)
    work = nodes
    if function.checks:
        unchecked = (s for s in statements if not trees.is_check(s))
        work = [*trees.parts(*(e for s in unchecked for e in trees.expressions(s)))]
    sees_calls = optimizes and not any(each.is_external for each in functions)
    if sees_calls and len(functions) > 1:
        work = _with_callees(function)
    accesses = sum(isinstance(node, ir.Element) for node in work)
    # A bound or an extent is an intrinsic too, but of integers.
    calls = sum(isinstance(node, ir.Call | ir.Intrinsic) and node.type != INDEX for node in work)
    is_light = accesses <= _MOST_ACCESSES_IN_A_LIGHT_LOOP and calls <= _MOST_CALLS_IN_A_LIGHT_LOOP
    is_light &= len(work) <= _MOST_NODES_IN_A_LIGHT_LOOP
    prints = [s for s in statements if isinstance(s, ir.Print)]
    return Facts(
        list(dict.fromkeys(used for each in functions for used in each.module_variables)),
        {used for each in functions for used in each.changed_variables},
        waits,
        waits or is_volatile or bool(effects & (Effect.COHERENT | Effect.ORDERS)),
        bool(prints) or any(each.prints_in_c for each in functions),
        any(isinstance(item.type, Pointer) for s in prints for item in s.items),
        bool(effects & Effect.STOPS or function.checks),
        len(functions) > 1 and trees.has_recursion(function),
        bool(effects & Effect.KEEPS_ADDRESS)
        or any(map(_stores_address, statements))
        or any(map(_hides_address, nodes)),
        any(map(_repoints, statements)),
        sum(
            size_of(v.type) for each in functions for v in each.locals if v.memory is Memory.SHARED
        ),
        is_light and not has_loops and (sees_calls or len(functions) == 1),
    )


def _with_callees(function: ir.Function) -> list[ir.Expr]:
    """Its nodes once each call is inlined, or enough of them to show that it is not light."""
    nodes, calls = [*trees.all_parts(function.body)], 0
    for node in nodes:
        if isinstance(node, ir.Call) and (calls := calls + 1) <= _MOST_CALLS_IN_A_LIGHT_LOOP:
            nodes += trees.all_parts(node.function.body)
    return nodes


def _stores_address(s: ir.Statement) -> bool:
    if not isinstance(s, ir.Assign) or isinstance(s.place, ir.Variable):
        return False
    return isinstance(s.place.type, Pointer)


def _repoints(s: ir.Statement) -> bool:
    if not (isinstance(s, ir.Assign) and holds_addresses(s.place.type)):
        return False
    place = s.place
    while isinstance(place, ir.Member):
        place = place.base
    return not isinstance(place, ir.Variable)


def _hides_address(node: ir.Expr) -> bool:
    """As LOC does, or a pointer that a callee gets."""
    if isinstance(node, ir.Convert):
        return isinstance(node.value.type, Pointer | Storage) and node.type == INDEX
    return isinstance(node, ir.Address) and isinstance(node.place.type, Pointer)


def too_large_to_inline(functions: list[ir.Function]) -> set[ir.Function]:
    """NVRTC inlines every call, so a chain of procedures that each call twice would never end."""
    sizes: dict[ir.Function, int] = {}  # with what is inlined into them
    found = set()

    def size_of_call(function: ir.Function) -> int:
        if function not in sizes:
            sizes[function] = 1  # while it is measured, in case it is recursive
            inlined = sum(map(size_of_call, trees.callees(function.body)))
            if inlined > _MOST_NODES_TO_INLINE:
                found.add(function)
            else:
                sizes[function] = 1 + trees.size(function.body) + inlined
        return sizes[function]

    for function in functions:
        size_of_call(function)
    return found


def hidden_arguments(facts: Facts, with_constants: bool) -> list[ir.ModuleVariable]:
    """Constants come last: the GPU keeps them in constant memory, and takes no parameter."""
    constants = [used for used in facts.module_variables if used.memory is Memory.CONSTANT]
    others = [used for used in facts.module_variables if used.memory is not Memory.CONSTANT]
    return others + constants if with_constants else others
