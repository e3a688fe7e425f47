"""Makes the statements and expressions that the source does not have."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from cufc.diagnostics import Location
from cufc.ir.types import INDEX, LOGICAL
from cufc.semantics import resolved, typed
from cufc.semantics.checker import Checker
from cufc.semantics.symbols import Scope, Type, Variable
from cufc.semantics.values import Value
from cufc.syntax import tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement


class Builder:
    """The host evaluates an expression by its text, which is composed of those of its operands."""

    def __init__(self, scope: Scope, location: Location) -> None:
        self.scope = scope
        self.location = location

    def source(self, kind: Kind) -> Statement:
        source = Statement.of_one_word(kind, self.location)
        source.kind = kind
        return source

    def syntax(self, text: str) -> tree.Expr:
        return tree.generated(text, self.location)

    def constant(self, type: Type | None, text: str, value: Value | None = None) -> typed.Expr:
        """Without a value it serves only the host."""
        return typed.Constant(self.syntax(text), type, 0, value=value)

    def number(self, value: int) -> typed.Expr:
        return self.constant(INDEX, f"({value}_8)" if value < 0 else f"{value}_8", value)

    def truth(self, value: bool) -> typed.Expr:
        return self.constant(LOGICAL, ".true." if value else ".false.", value)

    def named(self, variable: Variable) -> typed.VariableRef:
        syntax = self.syntax(variable.name)
        return typed.VariableRef(syntax, variable.type, variable.rank, variable.memory, variable)

    def operation(self, type: Type | None, operator: str, *operands: typed.Expr) -> typed.Expr:
        *first, last = (each.syntax.text for each in operands)
        syntax = self.syntax(f"({''.join(first)} {operator} {last})")
        return typed.Operation(syntax, type, 0, operator, [*operands])

    def test(self, operator: str, *operands: typed.Expr) -> typed.Expr:
        return self.operation(LOGICAL, operator, *operands)

    def sum(self, x: typed.Expr, operator: str, y: typed.Expr) -> typed.Expr:
        """Or difference, of subscripts."""
        if isinstance(x.value, int) and isinstance(y.value, int):
            return self.number(x.value + y.value if operator == "+" else x.value - y.value)
        return x if y.value == 0 else self.operation(INDEX, operator, x, y)

    def intrinsic(self, name: str, *arguments: typed.Expr) -> typed.Expr:
        syntax = self.syntax(f"cufc_{name}({', '.join(each.syntax.text for each in arguments)})")
        actuals = [("", each) for each in arguments]
        found = Checker(self.scope, on_device=True).calls.intrinsic(syntax, name, actuals)
        assert found
        return found

    def assignment(self, target: typed.Expr, value: typed.Expr) -> resolved.Assignment:
        return resolved.Assignment(self.source(Kind.ASSIGNMENT), self.scope, target, value)

    def choice(
        self, *branches: tuple[typed.Expr | None, Sequence[resolved.Node]]
    ) -> resolved.Construct:
        construct = resolved.Construct(Kind.IF, "", None)
        for condition, body in branches:
            source = self.source(Kind.IF if condition else Kind.ELSE)
            test = resolved.Test(source, self.scope, condition)
            construct.parts.append(resolved.Part(test, self.scope, [*body]))
        return construct

    def guarded(
        self, conditions: Sequence[typed.Expr], *body: resolved.Node
    ) -> list[resolved.Node]:
        """Each condition is tested only if those before it hold."""
        nodes = [*body]
        for condition in reversed(conditions):
            nodes = [self.choice((condition, nodes))]
        return nodes

    def loop(
        self, index: Variable, limits: resolved.Limits, body: list[resolved.Node]
    ) -> resolved.Construct:
        header = resolved.CountedDo(self.source(Kind.DO), self.scope, self.named(index), limits)
        return resolved.Construct(
            Kind.DO, "", None, parts=[resolved.Part(header, self.scope, body)]
        )


def rewritten(
    expr: typed.Expr, substitute: Callable[[typed.Expr], typed.Expr | None]
) -> typed.Expr:
    """A copy with other parts. `substitute` sees the outer ones first, and gives None to go in."""

    done: dict[typed.Expr, typed.Expr] = {}  # a call names its object twice

    def visit(held: Any) -> Any:
        if isinstance(held, typed.Expr):
            done[held] = done.get(held) or rewritten(held, substitute)
            return done[held]
        if isinstance(held, list | tuple):
            return type(held)([visit(each) for each in held])
        return {key: visit(each) for key, each in held.items()} if isinstance(held, dict) else held

    if found := substitute(expr):
        return found
    if expr.value is not None or not expr.children():
        return expr
    names = [each.name for each in fields(expr) if each.name != "definition"]
    return replace(expr, **{name: visit(getattr(expr, name)) for name in names})
