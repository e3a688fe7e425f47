"""What analysis would have asked of a callee, had it known the body.

That comes from the link, or from a caller that passes a procedure or an extended type.
"""

from collections import Counter

from cufc.analysis import paths
from cufc.analysis.roles import Roles
from cufc.diagnostics import Diagnostics, Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import Descriptor, Memory, Pointer, Record, Storage, Type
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
    return any(_holds_address(type.target if isinstance(type, Pointer) else type) for type in types)


def _holds_address(type: Type) -> bool:
    if isinstance(type, Record):
        return any(_holds_address(field.type) for field in type.fields)
    if isinstance(type, Storage):
        return _holds_address(type.element)
    return isinstance(type, Pointer | Descriptor)


def held_apart(roles: Roles) -> list[str]:
    """The module data of which a loop's iterations work on copies, by accessor."""
    repointed = (path for path, datum in roles.others.items() if datum.is_repointed)
    roots = map(paths.root_of, (*roles.changed, *roles.arrays, *repointed))
    return [names.accessor_of(each) for each in roots if each.scope.is_module]


def bypassed_copy(kernel: ir.Kernel, joined: list[ir.Function]) -> str | None:
    """The name of such data, if a callee would use the original."""
    used = (each for function in _unanalysed(kernel, joined) for each in function.module_variables)
    return next((name_of(each) for each in used if each.accessor in kernel.held_apart), None)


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
