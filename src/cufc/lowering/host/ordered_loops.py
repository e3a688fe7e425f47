"""Keeps the order of a loop that the program gave one thread, where workers replace its launch.

The workers of a reduction into arrays share the other loops, and each runs all trips of that one.
"""

from cufc.analysis import paths
from cufc.analysis.roles import Roles
from cufc.ir import host, runtime
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed


def tests_of(
    rewrite: Rewrite, region: resolved.Offload, roles: Roles, configuration: host.Configuration
) -> dict[int, str]:
    """By axis, for the loops that may have one thread and could tell: whether they have."""
    axes = [*filter(region.chevrons.may_give_one_thread, range(len(region.loops)))]
    if roles.is_serial or not (axes and _may_show_order(rewrite, region, roles)):
        return {}
    grid, block = (_evaluated(rewrite, each) for each in (configuration.grid, configuration.block))
    places = {axis: min(axis, 2) + 1 for axis in axes}
    return {axis: f"{grid}({at}) == 1 .and. {block}({at}) == 1" for axis, at in places.items()}


def _may_show_order(rewrite: Rewrite, region: resolved.Offload, roles: Roles) -> bool:
    statements = resolved.statements_in(region.body)
    return _stores_to_other_data(rewrite, region, roles) or any(map(_may_print, statements))


def _may_print(statement: resolved.Statement) -> bool:
    calls = any(isinstance(each, typed.Call) for each in statement.walk())
    return calls or isinstance(statement, resolved.InputOutput)


def _stores_to_other_data(rewrite: Rewrite, region: resolved.Offload, roles: Roles) -> bool:
    accesses, own = rewrite.unit.facts.accesses, [*roles.arrays, *roles.changed]
    return any(
        access.changes
        and not roles.captures.is_inside(paths.root_of(access.path))
        and not any(paths.is_within(access.path, each) for each in own)
        for statement in resolved.statements_in(region.body)
        for access in accesses.of(statement).accesses
    )


def _evaluated(rewrite: Rewrite, extents: list[str]) -> str:
    """The name of an array of three, with 0 for `*`."""
    name = rewrite.unit.new_name("extents")
    rewrite.block.declarations.append(f"integer(8) :: {name}(3)")
    if len(extents) == 1:
        rewrite.assign(name, rewrite.function(runtime.EXTENTS, extents[0]))
        return name
    for at, extent in enumerate([*extents, "1"][:3], 1):
        rewrite.assign(f"{name}({at})", "0" if extent == "*" else extent)
    return name
