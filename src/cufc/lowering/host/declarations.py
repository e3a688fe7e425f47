"""Rewrites declarations for gfortran: CUDA attributes go, and fixed data may become allocatable.

real, device :: work(n)    →    real :: work
                                allocatable :: work(:)
                                target :: work
"""

from collections.abc import Mapping

from cufc.analysis.facts import Facts
from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host import actuals, fetches, storage
from cufc.lowering.host.arguments import consuming
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite, colons
from cufc.lowering.host.unit import Unit, verbatim
from cufc.semantics import specifications, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.entities import CUDA_ATTRIBUTES
from cufc.semantics.symbols import Scope, ScopeKind, Symbol, Variable
from cufc.semantics.values import ArrayValue
from cufc.syntax import declarations, edits, tree
from cufc.syntax.declarations import AttributeSpec, Declaration, Entity
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_NEED_NO_STATEMENT = (*fetches.ROUTINES, runtime.DESCRIPTION, runtime.SECTION)
_GIVING_ATTRIBUTES = (
    Kind.ATTRIBUTES,
    Kind.DIMENSION,
    Kind.CONTIGUOUS,
    Kind.INTENT,
    Kind.TARGET,
    Kind.VALUE,
)


class DeclarationLowering:
    def __init__(self, scope: Scope, facts: Facts) -> None:
        self._scope = scope
        self.unit = Unit(facts)
        self._completed: set[Variable] = set()

    def lower(self, statement: Statement, table: Mapping[str, Symbol]) -> list[host.Operation]:
        """`table` holds what it declares: the scope's symbols, or a type's components."""
        if statement.kind == Kind.IGNORE_TKR:
            return self._ignore_tkr(statement)
        shared = self.unit
        unit = Unit(shared.facts, warn=shared.warn, view_functions=shared.view_functions)
        rewrite = Rewrite(unit, self._scope, statement.location)
        self._read(rewrite, statement, table)
        self._fold_inquiries(rewrite, statement)
        new = [lines for name, lines in unit.interfaces.items() if name not in shared.interfaces]
        shared.interfaces |= unit.interfaces
        interfaces = [host.line(statement.location, text) for lines in new for text in lines]
        return [*interfaces, *self._declared(rewrite, statement, table)]

    def _declared(
        self, rewrite: Rewrite, statement: Statement, table: Mapping[str, Symbol]
    ) -> list[host.Operation]:
        unchanged = verbatim(statement) if rewrite.is_empty else rewrite.statement(statement)
        symbols = map(table.get, statement.names())
        if not any(isinstance(symbol, Variable) and _is_ours(symbol) for symbol in symbols):
            return [] if statement.kind == Kind.ATTRIBUTES else [unchanged]
        if statement.kind == Kind.DECLARATION:
            declaration = declarations.parse_declaration(statement)
        elif statement.kind in _GIVING_ATTRIBUTES:
            declaration = declarations.parse_attribute_statement(statement)
        else:
            return [unchanged]
        found = [table.get(entity.name.name) for entity in declaration.entities]
        variables = [symbol if isinstance(symbol, Variable) else None for symbol in found]
        operations: list[host.Operation] = []
        if statement.kind == Kind.ATTRIBUTES:
            pass
        elif rewrite.is_empty and not any(
            variable and _changes(variable) for variable in variables
        ):
            ours = [a for a in declaration.attributes if a.name in CUDA_ATTRIBUTES]
            operations.append(verbatim(statement, edits.without_attributes(statement, ours)))
        else:
            for entity, variable in zip(declaration.entities, variables, strict=True):
                text = _alone(rewrite, statement, declaration, entity, variable)
                operations += [host.line(entity.name.location, text)] if text else []
        for variable in filter(None, variables):
            if table is self._scope.symbols and variable not in self._completed:
                self._completed.add(variable)
                operations += [host.line(statement.location, text) for text in _added(variable)]
        return operations

    def _read(self, rewrite: Rewrite, statement: Statement, table: Mapping[str, Symbol]) -> None:
        """Bounds, lengths and statement functions are evaluated by the host."""
        rewrite.runs_once, rewrite.is_specification, block = False, True, rewrite.block
        evaluated = specifications.evaluated_by(statement, self._scope, table)
        for expr in evaluated:
            References(rewrite).read(expr, may_copy=True)
            only_fetches = all(each.routine in _NEED_NO_STATEMENT for each in block.functions)
            if block.views or block.declarations or not only_fetches:
                message = f"cufc cannot evaluate '{expr.syntax.text}' among the declarations"
                raise SourceError(expr.location, message, "use an executable statement")
        if not evaluated and table is self._scope.symbols:
            for expr in specifications.passing_copies(statement, self._scope, table):
                for part in reversed([*expr.walk()]):
                    References(rewrite).avoid_copies(part)
        if rewrite.edits(statement):
            self.unit.imports |= rewrite.unit.imports
            self.unit.notes += rewrite.unit.notes
        block.body.clear()  # nothing can wait here

    def _ignore_tkr(self, statement: Statement) -> list[host.Operation]:
        procedure = self._scope.procedure
        if not (procedure and procedure.is_interface):
            return []  # gfortran's form of it forbids using the dummy
        ignored, _ = declarations.parse_ignore_tkr(statement)
        return [
            host.line(statement.location, f"!GCC$ attributes no_arg_check :: {variable.name}")
            for variable in self._scope.variables()
            if set("tkr") & set(ignored.get(variable.name, ignored.get("", "")))
            and variable.has(Attribute.DUMMY)
            and actuals.can_go_unchecked(variable)
            and not variable.has(
                Attribute.VALUE, Attribute.ALLOCATABLE, Attribute.POINTER, Attribute.ASSUMED_TYPE
            )
            and not (
                variable.is_assumed_shape or variable.rank < 0 or variable.intent == Intent.OUT
            )
        ]

    def _fold_inquiries(self, rewrite: Rewrite, statement: Statement) -> None:
        """An array made allocatable has no shape yet when declarations are evaluated."""
        for call, subject in specifications.shape_inquiries(statement, self._scope):
            if not storage.is_made_allocatable(subject):
                continue
            kind = getattr(call.type, "kind", 4)
            if isinstance(call.value, ArrayValue):
                rewrite.replace(
                    call.syntax, f"[integer({kind}) :: {', '.join(map(str, call.value.items))}]"
                )
            elif call.value is not None:
                rewrite.replace(call.syntax, f"({call.value}_{kind})")
            elif subject.scope is self._scope:
                rewrite.replace(call.syntax, _from_bounds(call, subject))


def _from_bounds(call: typed.IntrinsicCall, array: Variable) -> str:
    with consuming(call.arguments, "declaration") as arguments:
        arguments.take(call.signature.parameters[0].name)
        bound = _bound_of(call, array, arguments.take("dim"))
        if isinstance(call.type, Scalar) and arguments.take("kind"):
            return f"({bound} + 0_{call.type.kind})"
    return bound


def _bound_of(call: typed.IntrinsicCall, array: Variable, dim: typed.Expr | None) -> str:
    name = call.signature.name
    answers = []
    for dimension in array.shape:
        lower, _, upper = (getattr(dimension, part, None) for part in ("lower", "stride", "upper"))
        first, last = f"({lower.text})" if lower else "1", f"({(upper or dimension).text})"
        answers.append({"lbound": first, "ubound": last}.get(name, f"max({last} - {first} + 1, 0)"))
    names = (array.scope.lookup(name) for each in array.shape for name in each.names())
    reads_device = any(isinstance(v, Variable) and not v.memory.host_reaches for v in names)
    if isinstance(call.children()[0], typed.VariableRef) and not reads_device:
        if dim and isinstance(dim.value, int) and 0 < dim.value <= len(answers):
            return answers[dim.value - 1]
        if name == "size" and not dim:
            return f"({'*'.join(answers)})"
    message = (
        f"cufc cannot use '{call.syntax.text}' in a declaration, "
        f"because '{array.name}' is automatic CUDA data"
    )
    raise SourceError(call.location, message, "repeat the expression of its bounds")


def _is_ours(variable: Variable) -> bool:
    return variable.memory is not Memory.HOST or storage.is_copied_by_caller(variable)


def _changes(variable: Variable) -> bool:
    return (
        storage.is_made_allocatable(variable)
        or storage.loses_contiguous(variable)
        or storage.loses_intent_out(variable)
        or storage.is_copied_by_caller(variable)
    )


def _alone(
    rewrite: Rewrite,
    statement: Statement,
    declaration: Declaration,
    entity: Entity,
    variable: Variable | None,
) -> str:
    """The declaration of one entity of the statement."""
    made_allocatable = variable is not None and storage.is_made_allocatable(variable)

    def text(first: int, end: int) -> str:
        return rewrite.text(tree.Expr(statement, first, end))

    def kept(attribute: AttributeSpec) -> str:
        is_dropped = attribute.name in CUDA_ATTRIBUTES or (
            made_allocatable and attribute.name == "dimension"
        )
        if is_dropped or (
            attribute.name == "contiguous" and variable and storage.loses_contiguous(variable)
        ):
            return ""
        if attribute.name == "value" and variable and storage.is_copied_by_caller(variable):
            return ""
        if attribute.name == "intent" and variable and storage.loses_intent_out(variable):
            return "intent(inout)"
        return text(attribute.first, attribute.end)

    head = [rewrite.text(declaration.type)] if declaration.type else []
    head += filter(None, map(kept, declaration.attributes))
    declared = text(entity.name.first, entity.end)
    if made_allocatable:
        declared = entity.name.text + (f"*({entity.length.text})" if entity.length else "")
    return f"{', '.join(head)} :: {declared}" if head else ""


def _is_static_anyway(variable: Variable) -> bool:
    """gfortran may keep a main program's data on the stack, where gdb finds no device copy."""
    scope = variable.scope
    if scope.kind is not ScopeKind.PROGRAM or variable.has(Attribute.COMMON, Attribute.EQUIVALENCE):
        return scope.saves_all
    saves = (n for n in scope.specification if isinstance(n, Statement) and n.kind is Kind.SAVE)
    return any(scope.symbols.keys().isdisjoint(each.names()) for each in saves)


def _added(variable: Variable) -> list[str]:
    name, lines = variable.name, []
    if storage.is_made_allocatable(variable):
        lines.append(
            f"allocatable :: {name}" + (f"({colons(variable.rank)})" if variable.rank else "")
        )
    is_static = storage.is_shadowed(variable) or (
        variable.initial and storage.is_made_allocatable(variable)
    )
    if is_static and not variable.has(Attribute.SAVE) and not _is_static_anyway(variable):
        lines.append(f"save :: {name}")
    if storage.is_made_target(variable):
        lines.append(f"target :: {name}")
    return lines
