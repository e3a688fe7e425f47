"""Brings called procedures into the kernel, and gives each collective a statement of its own.

A procedure that waits must be inlined, so that the kernel can be split inside it. A small one is
inlined so that the other passes see through its arguments.
"""

from dataclasses import replace
from functools import cache

from cufc.backends.cpu.passes import collectives, effects, jumps, trees
from cufc.backends.cpu.passes.code import Code, NeedsFibers
from cufc.backends.cpu.passes.trees import Body
from cufc.ir import device as ir
from cufc.ir import intrinsics
from cufc.ir.types import Memory, Scalar, Storage

_LARGEST_SMALL_FUNCTION, _MOST_ADDED = 500, 5000  # in nodes of expressions
_MOST_ADDED_TO_SPLIT = 100_000  # likewise, and a statement counts as one


def inline_calls(code: Code) -> None:
    code.body = _Inliner(code).body(code.body)


class _Inliner:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._location = code.location
        self._added = self._added_to_split = 0
        self._common = cache(code.twin)  # each copy of a procedure has the same shared data
        self._waits = cache(collectives.are_reached_from)
        self._obstacle = cache(_obstacle)
        self._only_read = cache(_only_read)

    def body(self, body: Body) -> Body:
        result: Body = []
        for s in body:
            if isinstance(s, ir.Position):
                self._location = s.location
            trees.change_expressions(s, lambda e: self._hoisted(e, result, is_certain=True))
            for inner in trees.bodies(s):
                inner[:] = self.body(inner)
            if not isinstance(s, ir.Evaluate) or isinstance(s.call, ir.Call | ir.Intrinsic):
                result.append(s)
        return result

    def _hoisted(self, e: ir.Expr, before: Body, is_certain: bool) -> ir.Expr:
        """`is_certain` says that the statement always evaluates `e`."""
        if isinstance(e, ir.Operation) and e.operator in ("&&", "||", "?:"):
            first = self._hoisted(e.operands[0], before, is_certain)
            others = [self._hoisted(other, before, False) for other in e.operands[1:]]
            return ir.Operation(e.operator, (first, *others), e.type)
        e = trees.with_operands(e, lambda operand: self._hoisted(operand, before, is_certain))
        waits = collectives.is_collective(e) or (isinstance(e, ir.Call) and self._waits(e.function))
        if waits and not is_certain:
            raise NeedsFibers(self._location, "threads wait in an operand that some may skip")
        if isinstance(e, ir.Intrinsic):
            if e.name in intrinsics.PLAIN_LOADS and e.type:
                return trees.with_operands(ir.Dereference(e.arguments[0], e.type), lambda a: a)
            return collectives.separated(self._code, e, before) if waits else e
        if not isinstance(e, ir.Call):
            return e
        obstacle = self._obstacle(e.function)
        if waits and obstacle:
            raise NeedsFibers(self._location, f"threads wait in a procedure that {obstacle}")
        if waits:
            body = e.function.body
            self._added_to_split += len([*trees.statements(body), *trees.all_parts(body)])
            if self._added_to_split > _MOST_ADDED_TO_SPLIT:
                raise NeedsFibers(self._location, "threads wait in too many nested calls")
        if waits or (is_certain and not obstacle and self._is_worth_it(e.function)):
            return self._inlined(e, before)
        pairs = zip(e.function.parameters, e.arguments, strict=True)
        return replace(
            e, arguments=tuple(self._passed(e.function, *pair, before) for pair in pairs)
        )

    def _passed(
        self, function: ir.Function, parameter: ir.Variable, argument: ir.Expr, before: Body
    ) -> ir.Expr:
        """A scalar that is only read goes as a copy, so the passes know that it stays as it is."""
        if not (isinstance(argument, ir.Address) and isinstance(argument.place, ir.Variable)):
            return argument
        variable = argument.place
        is_own = isinstance(variable.type, Scalar) and not effects.is_memory(variable)
        if not (is_own and parameter in self._only_read(function)):
            return argument
        copy = self._code.twin(variable)
        before.append(ir.Assign(copy, variable))
        return ir.Address(copy, argument.type)

    def _is_worth_it(self, function: ir.Function) -> bool:
        size = sum(1 for _ in trees.all_parts(function.body))
        if size > _LARGEST_SMALL_FUNCTION or self._added + size > _MOST_ADDED:
            return False
        self._added += size
        return not any(variable.memory is Memory.SHARED for variable in function.locals)

    def _inlined(self, call: ir.Call, before: Body) -> ir.Expr:
        code, function, location = self._code, call.function, self._location
        block = ir.Block(code.target("call"), [])
        block.body = trees.copied(function.body, cache(lambda target: code.target(target.name)))
        values: dict[ir.Variable, ir.Expr] = {
            v: self._common(v) if effects.is_common(v) else code.twin(v) for v in function.locals
        }
        changed = effects.assigned(block.body) | effects.addressed(block.body)
        for parameter, argument in zip(function.parameters, call.arguments, strict=True):
            if parameter in changed or parameter.volatile or not self._is_fixed(argument):
                values[parameter] = code.twin(parameter)
                before.append(ir.Assign(values[parameter], argument))
            else:
                values[parameter] = argument
        trees.rewrite(block.body, trees.substituting(values))
        result = code.variable("result", call.type) if call.type else None
        jumps.end_returns_at(block, result)
        before += [*self.body([block]), ir.Position(location)]
        return result or trees.TRUE

    def _is_fixed(self, argument: ir.Expr) -> bool:
        """Whether it has one value throughout the call, whatever the procedure does."""
        if isinstance(argument, ir.Address):
            place = argument.place
            while isinstance(place, ir.Member):
                place = place.base
            return isinstance(place, ir.Variable)
        if isinstance(argument, ir.Variable):
            return argument in self._code.given or isinstance(argument.type, Storage)
        return isinstance(argument, ir.Literal)


def _only_read(function: ir.Function) -> set[ir.Variable]:
    """The parameters whose only use is to load from."""
    return effects.only_loaded(function.body, set(function.parameters))


def _obstacle(function: ir.Function) -> str:
    callees = (e.function for e in trees.all_parts(function.body) if isinstance(e, ir.Call))
    if any(function in ir.reachable(callee) for callee in set(callees)):
        return "is recursive"
    if any(v.initial is not None and not v.read_only for v in function.locals):
        return "has saved variables"
    return "has a GO TO" if jumps.has_go_to(function.body) else ""
