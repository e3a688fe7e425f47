"""What analysis would have asked of a callee, had it known the body.

That comes from the link, or from a caller that passes a procedure or an extended type.
"""

from collections import Counter

from cufc.analysis import paths
from cufc.analysis.roles import Role, Roles
from cufc.diagnostics import Diagnostics, Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import Memory, Pointer, holds_addresses
from cufc.lowering.device import limits
from cufc.semantics import names


def check(code: ir.DeviceCode, joined: list[ir.Function], diagnostics: Diagnostics) -> None:
    """After the link."""
    for kernel in code.kernels:
        limits.check(kernel, diagnostics)
        allow_for_aliases(kernel, joined)
    functions = trees.reachable(*(kernel.function for kernel in code.kernels))
    used = dict.fromkeys(each for function in functions for each in function.module_variables)
    for last in [each for each in used if each.memory is Memory.CONSTANT][-1:]:
        with diagnostics.recovering():
            limits.check_constants(used, last.argument.name, functions[0].location)


def allow_for_aliases(kernel: ir.Kernel, joined: list[ir.Function]) -> None:
    """Takes back the promise that a kernel loop's addresses differ, where it may not hold."""
    if kernel.loop and any(map(_reaches_unnamed_data, _unanalysed(kernel, joined))):
        kernel.has_aliases, kernel.separation = True, None


def _unanalysed(kernel: ir.Kernel, joined: list[ir.Function]) -> list[ir.Function]:
    """Those of `joined` that the kernel reaches, and all that they call."""
    return trees.reachable(*(each for each in trees.reachable(kernel.function) if each in joined))


def _reaches_unnamed_data(function: ir.Function) -> bool:
    if any(each.memory is not Memory.CONSTANT for each in function.module_variables):
        return True
    types = (parameter.type for parameter in function.parameters)
    return any(
        holds_addresses(type.target if isinstance(type, Pointer) else type) for type in types
    )


def held_apart(roles: Roles) -> list[str]:
    """The module data of which a loop's iterations work on copies, by accessor."""
    repointed = (path for path, datum in roles.others.items() if datum.is_repointed)
    return _keys_of([*roles.changed, *roles.arrays, *repointed])


def read_ahead(roles: Roles) -> list[str]:
    """The module data whose values the launch hands over."""
    return _keys_of([path for path, each in roles.others.items() if each.role is not Role.MAPPED])


def _keys_of(data: list[paths.Path]) -> list[str]:
    """A variable in COMMON stands for all of its block."""
    return [
        names.accessor_of(each) if each.common_block is None else names.of_common(each)
        for each in map(paths.root_of, data)
        if each.scope.is_module or each.common_block is not None
    ]


def bypassed_copy(kernel: ir.Kernel, joined: list[ir.Function]) -> str | None:
    """What the loop does to such data, if a callee would use the original."""
    for function in _unanalysed(kernel, joined):
        for each in function.module_variables:
            keys = {each.accessor, each.on_host.symbol} if each.on_host else {each.accessor}
            if not keys.isdisjoint(kernel.held_apart):
                return f"changes '{name_of(each)}'"
            if each in function.changed_variables and not keys.isdisjoint(kernel.read_ahead):
                return f"takes the host's '{name_of(each)}'"
    return None


def name_of(variable: ir.ModuleVariable) -> str:
    return variable.argument.name.rpartition("_MOD_")[2]


def contended_store(kernel: ir.Kernel, joined: list[ir.Function]) -> Location | None:
    """With one, the loop must run in order. Its launch was compiled without knowing that."""
    if not kernel.loop or kernel.is_serial:
        return None
    late = set(trees.reachable(*joined))
    calls = [(kernel.function, frozenset(kernel.function.parameters))]
    for function, given in calls:  # the parameters that have one value in all iterations
        steady = _steady_variables(function, given)
        for s, location in trees.located(function.body, function.location):
            if function in late and isinstance(s, ir.Assign) and _is_contended(s, steady):
                return location
            for call in (e for e in trees.parts(*trees.expressions(s)) if isinstance(e, ir.Call)):
                pairs = zip(call.function.parameters, call.arguments, strict=True)
                passed = frozenset(each for each, actual in pairs if _is_steady(actual, steady))
                if (call.function, passed) not in calls:
                    calls.append((call.function, passed))
    return None


def _steady_variables(function: ir.Function, given: frozenset[ir.Variable]) -> set[ir.Variable]:
    statements = [*trees.statements(function.body)]
    changes = Counter(effects.container(p) for p in map(effects.defined_by, statements) if p)
    changes.update(effects.addressed(function.body))
    hidden = (p for each in function.module_variables for p in each.argument.parameters)
    steady = {each for each in (*given, *hidden) if not changes[each]}
    for s in statements:
        if isinstance(s, ir.Assign) and isinstance(s.place, ir.Variable):
            if changes[s.place] == 1 and _is_steady(s.value, steady):
                steady.add(s.place)
    return steady


def _is_contended(store: ir.Assign, steady: set[ir.Variable]) -> bool:
    is_same_in_all = _is_steady(store.value, steady) and effects.is_pure(store.value)
    is_memory = effects.is_memory(effects.container(store.place))
    return is_memory and _is_steady(store.place, steady) and not is_same_in_all


def _is_steady(e: ir.Expr, steady: set[ir.Variable]) -> bool:
    varies = any(effects.acts(part) or isinstance(part, ir.Builtin) for part in trees.parts(e))
    return not varies and trees.variables_in(e) <= steady
