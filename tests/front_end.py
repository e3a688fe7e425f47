"""The checked tree, and what analysis finds in it, as lines for snapshots."""

from cufc.analysis.flow import Graph
from cufc.analysis.paths import Subscripts
from cufc.ir.printer.layout import nested
from cufc.semantics import resolved, typed


def bodies_of(checked):
    return [*checked.device_bodies.values(), *checked.host_bodies.values()]


def named(variable):
    """With the line that declares it, which tells apart those of one spelling."""
    return f"{variable.name}@{variable.location.line}"


def expression(expr):
    if isinstance(expr, typed.VariableRef):
        return named(expr.variable)
    if not expr.children():
        return expr.syntax.text
    label = getattr(expr, "operator", type(expr).__name__)
    return f"{label}({', '.join(map(expression, expr.children()))})"


def node_lines(nodes):
    for node in nodes:
        if isinstance(node, resolved.OneLine):
            yield from node_lines([node.construct])
        elif isinstance(node, resolved.Construct):
            for part in node.parts:
                yield from nested(next(node_lines([part.header])), node_lines(part.body))
        elif isinstance(node, resolved.Plain):
            yield f"text: {node.source.text.strip()}"
        elif isinstance(node, resolved.Offload):
            loops = ", ".join(f"{named(each.index)} {each.level.name}" for each in node.loops)
            yield from nested(f"Offload {loops}", node_lines(node.iteration))
        else:
            yield " ".join([type(node).__name__, *map(expression, node.expressions())])


def resolved_lines(checked, facts):
    for body in bodies_of(checked):
        yield from nested(body.scope.name, node_lines(body.nodes))


def path_text(path):
    steps = ("()" if isinstance(step, Subscripts) else f"%{step.name}" for step in path[1:])
    return named(path[0]) + "".join(steps)


def access_lines(checked, facts):
    for body in bodies_of(checked):
        for statement in resolved.statements_in(body.nodes):
            effects = facts.accesses.of(statement)
            found = [
                f"{each.mode.name.lower()} {path_text(each.path)}" for each in effects.accesses
            ]
            found += sorted(f"call {each.name if each else '?'}" for each in effects.calls)
            yield f"{statement.location.line}: {', '.join(found)}".rstrip()


def flow_lines(checked, facts):
    for body in bodies_of(checked):
        graph = Graph(body.nodes)
        names = ["entry", "exit"]
        names += [f"line {each.location.line}" if each else "end" for each in graph.statements[2:]]
        for node, edges in enumerate(graph.edges):
            targets = (
                f"{to}" + {True: " if so", False: " if not", None: ""}[holds] for to, holds in edges
            )
            yield f"{node} ({names[node]}) -> {', '.join(targets)}".rstrip()


def role_lines(checked, facts):
    for region, roles in facts.roles.items():
        data = (roles.changed | roles.others).items()
        lines = [
            f"{path_text(path)}: {each.role.name} {each.operator or ''}".rstrip()
            for path, each in data
        ]
        lines += [f"{each.index.name}: set by the host" for each in roles.kept_indices]
        yield from nested(f"line {region.location.line}, serial: {roles.is_serial}", lines)
