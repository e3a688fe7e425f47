"""Tells the runtime of the inner loops that a directive declares independent. nest.h follows them.

    do i: t(i) = s    →    enter_loop(site); t_Lent = lent(t); s_Lent = lent(&s)
                           do i: begin_iteration(i); t_Lent(i) = *s_Lent
                           leave_loop()

A variable of the thread's own has no shadow. One that the iterations share is lent: the loop
reaches it through an address, whose accesses are checked as those to memory are.
"""

from collections.abc import Collection
from dataclasses import replace

from cufc.backends.cpu.passes import scopes
from cufc.backends.cpu.sanitizer.accesses import call
from cufc.backends.cpu.sanitizer.sites import Tables
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.loans import Loan, lent
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Descriptor, Pointer, Scratch, Storage, Type


def mark_promises(function: ir.Function, tables: Tables, is_kernel: bool) -> None:
    if any(isinstance(s, ir.For) and s.sharing for s in trees.statements(function.body)):
        marker = _Marker(function, tables, function.parameters if is_kernel else [])
        function.body = marker.body(function.body, function.location, set())


class _Marker:
    def __init__(self, function: ir.Function, tables: Tables, given: list[ir.Variable]) -> None:
        self._tables, self._given = tables, set(given)
        self._locals = function.locals
        self._count = 0

    def body(self, body: Body, location: Location, reduced: set[ir.Variable]) -> Body:
        """A loop around this one has `reduced` in its reduction clause."""
        result: Body = []
        for s in body:
            location = s.location if isinstance(s, ir.Position) else location
            within = reduced
            before: Body = []
            after: Body = []
            if isinstance(s, ir.ParallelLoop):
                self._locals = s.private
            elif isinstance(s, ir.For) and s.sharing:
                within = reduced | {variable for _, variable in s.sharing.reductions}
                if s.sharing.is_declared and not _may_be_left(s):
                    before, after = self._enter(s, location, within), [call("sanitize::leave_loop")]
            for inner in trees.bodies(s):
                inner[:] = self.body(inner, location, within)
            result += [*before, s, *after]
        return result

    def _enter(self, loop: ir.For, location: Location, reduced: set[ir.Variable]) -> Body:
        assert loop.sharing and loop.start.type
        name, value = _index_of(loop)
        site = self._tables.site(ir.Mention(name, location), location)
        start = self._new(f"{name}_First", loop.start.type)
        entry = [ir.Assign(start, loop.start), call("sanitize::enter_loop", site)]
        loop.start = start
        addresses: dict[ir.Variable, ir.Variable] = {}
        # Gangs have their own variables.
        is_shared = loop.sharing.has_level or not loop.sharing.gang_dimension
        if is_shared and not _may_take_locks(loop):
            own = {*loop.sharing.private, *loop.sharing.kept, *trees.variables_in(loop.variable)}
            shared = _shared(loop, own | reduced | self._given)
            for variable, loan in sorted(shared.items(), key=lambda each: each[0].name):
                address = lent(variable, loan)
                addresses[variable] = self._new(f"{variable.name}_Lent", address.type)
                addresses[variable].mention = variable.mention
                entry.append(ir.Assign(addresses[variable], address))
        trees.rewrite(loop.body, _through(addresses))
        loop.body.insert(0, call("sanitize::begin_iteration", ir.Convert(value, INDEX)))
        return entry

    def _new(self, name: str, type: Type | None) -> ir.Variable:
        assert type
        self._count += 1
        self._locals.append(ir.Variable(f"{name}{self._count}", type))
        return self._locals[-1]


def _index_of(loop: ir.For) -> tuple[str, ir.Expr]:
    assert loop.sharing
    if counted := loop.sharing.counted:
        steps = ir.Operation("*", (loop.variable, counted.step), INDEX)
        return counted.name, ir.Operation("+", (steps, counted.start), INDEX)
    whole = effects.container(loop.variable)
    mention = getattr(whole, "mention", None)
    name = mention.text if mention else getattr(whole, "name", "index")
    return name, loop.variable


def _may_take_locks(loop: ir.For) -> bool:
    """The checks of what is lent know nothing of fences."""
    bodies = [loop.body, *(each.body for each in trees.reachable(*trees.callees(loop.body)))]
    return any(
        effects.has_effect(e, Effect.FENCES) for each in bodies for e in trees.all_parts(each)
    )


def _may_be_left(loop: ir.For) -> bool:
    """Otherwise than at its end."""
    targets = trees.targets_in([loop])
    return any(
        isinstance(s, ir.Return) or (isinstance(s, ir.Jump) and s.target not in targets)
        for s in trees.statements(loop.body)
    )


def _shared(loop: ir.For, exempt: Collection[ir.Variable]) -> dict[ir.Variable, Loan]:
    """What the loop may change, unless it is a scalar that each iteration first sets."""
    body = loop.body
    changed = effects.assigned(body) | effects.addressed(body)
    places = filter(None, map(effects.defined_by, trees.statements(body)))
    touched = [*map(effects.container, places), *effects.exposed(body)]
    calls = (e for e in trees.all_parts(body) if isinstance(e, ir.Call))
    passed = [*(each for e in calls for each in e.arguments), *map(effects.base_of, touched)]
    addresses = {e for e in passed if isinstance(e, ir.Variable) and isinstance(e.type, Pointer)}
    arrays = trees.variables_in(
        *(e.base for e in trees.all_parts(body) if isinstance(e, ir.Element))
    )
    found = {v: Loan.ARRAY if v in arrays else Loan.SCALAR for v in addresses - changed}
    unset = scopes.read_first(body)
    for variable in changed:
        if effects.is_common(variable):
            continue
        if isinstance(variable.type, Storage):
            found[variable] = Loan.ARRAY
        elif variable.mention and variable in unset:
            if not isinstance(variable.type, Pointer | Descriptor | Scratch):
                found[variable] = Loan.SUM if _is_only_updated(variable, body) else Loan.SCALAR
    return {variable: loan for variable, loan in found.items() if variable not in exempt}


def _is_only_updated(variable: ir.Variable, body: Body) -> bool:
    uses = sum(e is variable for e in trees.all_parts(body))
    updates = [
        s for s in trees.statements(body) if isinstance(s, ir.Assign) and s.place is variable
    ]
    return uses == 2 * len(updates) and all(
        variable in trees.variables_in(s.value) for s in updates
    )


def _through(addresses: dict[ir.Variable, ir.Variable]) -> trees.Change:
    """Unlike other rewrites, it keeps the notes that the checks need."""

    def change(e: ir.Expr) -> ir.Expr:
        match e:
            case ir.Variable() if e in addresses:
                is_address = isinstance(e.type, Pointer | Storage)
                return (
                    addresses[e] if is_address else ir.Dereference(addresses[e], e.type, e.mention)
                )
            case ir.Element():
                return replace(e, base=change(e.base), subscripts=tuple(map(change, e.subscripts)))
            case ir.Address(section=(count, last)):
                return replace(e, place=change(e.place), section=(change(count), change(last)))
        return trees.with_operands(e, change)

    return change
