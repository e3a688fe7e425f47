"""Puts the bodies of small procedures in place of their calls, so that passes see through them.

    y = 2 * f(x)    →    block { a = x; result = ...; exit }; y = 2 * result

The new variables are in no list of locals. Whoever prints the code declares those that it mentions.
"""

from dataclasses import replace
from functools import cache

from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import Memory, Storage
from cufc.transforms.names import Names

_LARGEST_SMALL_FUNCTION, _MOST_ADDED = 500, 5000  # in nodes of expressions


class Inliner:
    """A device with more reasons to inline overrides `replaced`."""

    with_operands = staticmethod(trees.with_operands)

    def __init__(self, names: Names, given: set[ir.Variable], location: Location) -> None:
        """Nothing changes the variables that are `given`."""
        self.location = location
        self.obstacle = cache(_obstacle)
        self._names = names
        self._given = given
        self._added = 0
        self._common = cache(names.twin)  # each copy of a procedure has the same shared data

    def body(self, body: Body) -> Body:
        result: Body = []
        for s in body:
            if isinstance(s, ir.Position):
                self.location = s.location
            trees.change_expressions(s, lambda e: self._hoisted(e, result, is_certain=True))
            for inner in trees.bodies(s):
                inner[:] = self.body(inner)
            if not isinstance(s, ir.Evaluate) or isinstance(s.call, ir.Call | ir.Intrinsic):
                result.append(s)
        return result

    def replaced(self, e: ir.Expr, before: Body, is_certain: bool) -> ir.Expr:
        """Sees each node after its operands. If `is_certain`, the statement always evaluates it."""
        if isinstance(e, ir.Call) and is_certain and not self.obstacle(e.function):
            if self._is_worth_it(e.function):
                return self.inlined(e, before)
        return e

    def _hoisted(self, e: ir.Expr, before: Body, is_certain: bool) -> ir.Expr:
        if isinstance(e, ir.Operation) and e.operator in ("&&", "||", "?:"):
            first = self._hoisted(e.operands[0], before, is_certain)
            others = [self._hoisted(other, before, False) for other in e.operands[1:]]
            return ir.Operation(e.operator, (first, *others), e.type)
        e = self.with_operands(e, lambda operand: self._hoisted(operand, before, is_certain))
        return self.replaced(e, before, is_certain)

    def _is_worth_it(self, function: ir.Function) -> bool:
        size = trees.size(function.body)
        if size > _LARGEST_SMALL_FUNCTION or self._added + size > _MOST_ADDED:
            return False
        self._added += size
        return not any(variable.memory is Memory.SHARED for variable in function.locals)

    def inlined(self, call: ir.Call, before: Body) -> ir.Expr:
        """Adds the procedure's body to `before`, and gives what stands for its result."""
        names, function, location = self._names, call.function, self.location
        block = ir.Block(names.target("call"), [])
        block.body = trees.copied(function.body, cache(lambda target: names.target(target.name)))
        values: dict[ir.Variable, ir.Expr] = {
            v: self._common(v) if effects.is_common(v) else names.twin(v) for v in function.locals
        }
        changed = effects.assigned(block.body) | effects.addressed(block.body)
        for parameter, argument in zip(function.parameters, call.arguments, strict=True):
            if parameter in changed or parameter.volatile or not self._is_fixed(argument):
                values[parameter] = names.twin(parameter)
                before.append(ir.Assign(values[parameter], argument))
            else:
                values[parameter] = argument
        trees.rewrite(block.body, trees.substituting(values, self.with_operands))
        rename_in_sharing(block.body, values)
        result = names.variable("result", call.type) if call.type else None
        end_returns_at(block, result)
        before += [*self.body([block]), ir.Position(location)]
        self.location = location
        return result or trees.TRUE

    def _is_fixed(self, argument: ir.Expr) -> bool:
        """Whether it has one value throughout the call, whatever the procedure does."""
        if isinstance(argument, ir.Address):
            place = argument.place
            while isinstance(place, ir.Member):
                place = place.base
            return isinstance(place, ir.Variable)
        if isinstance(argument, ir.Variable):
            return argument in self._given or isinstance(argument.type, Storage)
        return isinstance(argument, ir.Literal)


def rename_in_sharing(body: Body, values: dict[ir.Variable, ir.Expr]) -> None:
    def renamed(variable: ir.Variable) -> ir.Variable:
        found = values.get(variable)
        return found if isinstance(found, ir.Variable) else variable

    for s in trees.statements(body):
        if isinstance(s, ir.For) and s.sharing:
            reductions = [(operator, renamed(total)) for operator, total in s.sharing.reductions]
            private = [*map(renamed, s.sharing.private)]
            kept = tuple(map(renamed, s.sharing.kept))
            s.sharing = replace(s.sharing, reductions=reductions, private=private, kept=kept)


def end_returns_at(block: ir.Block, result: ir.Variable | None) -> None:
    def as_exit(s: ir.Statement) -> Body:
        if not isinstance(s, ir.Return):
            return [s]
        given = [ir.Assign(result, s.value)] if result and s.value else []
        return [*given, ir.Jump("exit", block.target)]

    trees.replace_statements(block.body, as_exit)


def _obstacle(function: ir.Function) -> str:
    """Why it cannot be inlined, if it cannot."""
    if function in trees.reachable(*trees.callees(function.body)):
        return "is recursive"
    return "has a GO TO" if trees.has_go_to(function.body) else ""
