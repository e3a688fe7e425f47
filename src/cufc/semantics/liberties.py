"""Corrects what nvfortran lets pass, before the statements are resolved.

allocated(p)                     →    associated(p), for a pointer
i = cudaDeviceSynchronize        →    i = cudaDeviceSynchronize()
not(flag)                        →    (.not. (flag)), for a logical
sizeof(t)                        →    the bytes of an object, where t is a derived type
write(unit=6, '(a)')             →    write(unit=6, fmt='(a)')
print *, c_devloc(a)             →    print *, transfer(c_devloc(a), 0_8)
if (.false.) call k<<<1, 1>>>    →    if (.false.) continue, unless k is declared
integer function f()             →    function f(), if its body declares f alike
use m                            →    use m, n_cufc => n, where n is a dummy argument
integer :: acc_get_device_num    →    another name, if the openacc module has that function
character(*) :: text             →    character(1) :: text, in a binding to NVTX
"""

from collections.abc import Iterator
from contextlib import suppress

from cufc.diagnostics import SourceError
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker
from cufc.semantics.host_queries import is_devptr
from cufc.semantics.symbols import (
    DerivedType,
    Generic,
    Intrinsic,
    Opaque,
    Procedure,
    Scope,
    ScopeKind,
    Symbol,
    Variable,
)
from cufc.syntax import declarations, executable, extensions, liberties, nodes, tree
from cufc.syntax.declarations import Declaration
from cufc.syntax.kinds import Kind
from cufc.syntax.liberties import Correction
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node, statements_in

_Names = frozenset[str]  # that a construct around the statement may have declared anew


def correct(construct: Construct, scope: Scope) -> None:
    """Goes through a program unit and the procedures in it."""
    if scope.procedure:
        for step in (_hide_imports_behind_dummies, _type_result_once, _pass_plain_strings):
            with suppress(SourceError):  # gfortran judges what cufc cannot parse
                step(scope.procedure)
    with suppress(SourceError):
        _hide_redeclared_functions(scope)
    for statement, hidden in extensions.suspects(construct.body, liberties.is_suspect):
        for each in (
            _name_format, _ask_pointers, _measure_types, _call_bare_functions, _print_addresses,
            _negate_logicals,
        ):  # fmt: skip
            with suppress(SourceError):
                correction = Correction(statement)
                each(statement, scope, hidden, correction)
                correction.apply()
    _drop_dead_launches(scope.execution, scope, frozenset())
    for inner, procedure in list(scope.interfaces.items()):
        correct(inner, procedure.scope)


def _checked(syntax: tree.Expr, scope: Scope) -> typed.Expr:
    """Checking declares implicit variables, which must not outlive it."""
    return Checker(Scope(ScopeKind.FILE, "", scope, scope.procedure)).check(syntax)


def _are_intrinsic(scope: Scope, *names: str) -> bool:
    return all(isinstance(scope.lookup(name), Intrinsic | None) for name in names)


def _name_format(
    statement: Statement, scope: Scope, hidden: _Names, correction: Correction
) -> None:
    if "unit" in statement.names():
        if format := liberties.format_after_keyword(liberties.action_of(statement)):
            is_group = isinstance(format, tree.Name) and isinstance(
                scope.lookup(format.name), Opaque
            )
            correction.wrap(format, "nml=" if is_group else "fmt=", "")


def _ask_pointers(
    statement: Statement, scope: Scope, hidden: _Names, correction: Correction
) -> None:
    for opening, subject in liberties.calls_of(statement, "allocated"):
        if not hidden.isdisjoint({"allocated", "associated", *subject.names()}):
            continue
        is_pointer = typed.holder_of(_checked(subject, scope)) == Attribute.POINTER
        if is_pointer and _are_intrinsic(scope, "allocated", "associated"):
            correction.replace(opening, "associated(")


def _negate_logicals(
    statement: Statement, scope: Scope, hidden: _Names, correction: Correction
) -> None:
    for opening, subject in liberties.calls_of(statement, "not"):
        if not hidden.isdisjoint({"not", *subject.names()}) or not _are_intrinsic(scope, "not"):
            continue
        if _checked(subject, scope).category == "logical":
            correction.replace(opening, "(.not. (")
            correction.wrap(subject, "", ")")


def _measure_types(
    statement: Statement, scope: Scope, hidden: _Names, correction: Correction
) -> None:
    for call, name in liberties.sizes_of_names(statement):
        if not hidden.isdisjoint({"sizeof", "storage_size", name.name}):
            continue
        is_type = isinstance(scope.lookup(name.name), DerivedType)
        if is_type and _are_intrinsic(scope, "sizeof", "storage_size"):
            correction.replace(call, f"(storage_size([{name.text} ::], kind=8)/8)")


def _call_bare_functions(
    statement: Statement, scope: Scope, hidden: _Names, correction: Correction
) -> None:
    for name, callee in liberties.bare_names(statement):
        if name.name in hidden or callee in hidden:
            continue
        is_value = not callee or _takes_only_data(scope.lookup(callee))
        if is_value and any(map(_needs_no_arguments, _specifics(scope.lookup(name.name)))):
            correction.wrap(name, "", "()")


def _specifics(symbol: Symbol | None) -> list[Symbol | None]:
    return [each for *_, each in symbol.specifics] if isinstance(symbol, Generic) else [symbol]


def _takes_only_data(symbol: Symbol | None) -> bool:
    return all(
        isinstance(each, Procedure) and all(isinstance(d, Variable) for d in each.dummies)
        for each in _specifics(symbol)
    )


def _needs_no_arguments(symbol: Symbol | None) -> bool:
    if not (
        isinstance(symbol, Procedure)
        and symbol.parent.origin in ("runtime", "library")
        and symbol.result
    ):
        return False
    return all(isinstance(d, Variable) and d.has(Attribute.OPTIONAL) for d in symbol.dummies)


def _print_addresses(
    statement: Statement, scope: Scope, hidden: _Names, correction: Correction
) -> None:
    if not any(name == "c_devloc" or _is_object(scope.lookup(name)) for name in statement.names()):
        return
    for item in liberties.output_items(liberties.action_of(statement)):
        if not hidden.isdisjoint({"transfer", *item.names()}):
            continue
        value = _checked(item, scope)
        if is_devptr(value) and _are_intrinsic(scope, "transfer"):
            correction.wrap(item, "transfer(", ", [0_8])" if value.rank else ", 0_8)")


def _is_object(symbol: Symbol | None) -> bool:
    variable = symbol.result if isinstance(symbol, Procedure) else symbol
    return isinstance(variable, Variable) and isinstance(variable.type, DerivedType)


def _drop_dead_launches(body: list[Node], scope: Scope, hidden: _Names) -> None:
    for node in body:
        if isinstance(node, Statement):
            if node.has_chevrons and _outcome(node, scope, hidden) is False:
                _drop_if_undeclared(node, scope)
            continue
        if not _has_launch(node):
            continue
        inner, is_decided = hidden | extensions.declared_by(node), False
        for part in node.parts:
            is_live = not is_decided
            if node.kind is Kind.IF and is_live:
                outcome = _outcome(part.header, scope, hidden)
                is_live, is_decided = outcome is not False, outcome is True
            if is_live:
                _drop_dead_launches(part.body, scope, inner)
                continue
            for statement in (each for dead in part.body for each in statements_in(dead)):
                if statement.has_chevrons:
                    _drop_if_undeclared(statement, scope)


def _has_launch(construct: Construct) -> bool:
    return any(statement.has_chevrons for statement in statements_in(construct))


def _outcome(statement: Statement, scope: Scope, hidden: _Names) -> bool | None:
    """Of the test of an IF, if that is constant."""
    if statement.kind not in (Kind.IF, Kind.ELSE_IF, Kind.ONE_LINE_IF):
        return None
    with suppress(SourceError):
        parsed = executable.parse(statement)
        test = parsed.header if isinstance(parsed, nodes.OneLine) else parsed
        if isinstance(test, nodes.Test) and test.value and hidden.isdisjoint(test.value.names()):
            return _truth(_checked(test.value, scope))
    return None


def _truth(condition: typed.Expr) -> bool | None:
    if isinstance(condition.value, int):
        return bool(condition.value)
    if not isinstance(condition, typed.Operation):
        return None
    operands = [*map(_truth, condition.operands)]
    match condition.operator:
        case "()":
            return operands[0]
        case ".not." if operands[0] is not None:
            return not operands[0]
        case ".and." if False in operands:
            return False
        case ".or." if True in operands:
            return True
    return None


def _drop_if_undeclared(statement: Statement, scope: Scope) -> None:
    with suppress(SourceError):
        launch = executable.parse(liberties.action_of(statement))
        if isinstance(launch, nodes.Call) and isinstance(launch.procedure, tree.Name):
            if isinstance(scope.lookup(launch.procedure.name), Opaque | None):
                liberties.remove_action(statement)


def _statements(scope: Scope, kind: Kind) -> Iterator[Statement]:
    return (n for n in scope.specification if isinstance(n, Statement) and n.kind is kind)


def _declarations(scope: Scope) -> Iterator[tuple[Statement, Declaration]]:
    for statement in _statements(scope, Kind.DECLARATION):
        yield statement, declarations.parse_declaration(statement)


def _hide_imports_behind_dummies(procedure: Procedure) -> None:
    """cufc's own scopes prefer the dummy already."""
    scope = procedure.scope
    own = dict.fromkeys([*procedure.header.dummies, procedure.header.result])
    names = [name for name in own if name not in ("", "*", procedure.name)]
    modules = {used.module.name: used.module for used in scope.imports}
    for statement in _statements(scope, Kind.USE):
        use, correction = declarations.parse_use(statement), Correction(statement)
        for local, renames in liberties.listed_names(statement):
            if local.name in names:
                new = _hidden(local.name)
                correction.replace(local, new if renames else f"{new} => {local.name}")
        if not use.only and (module := modules.get(use.module.name)):
            clashing = (name for name in names if _is_the_users(module.exported(name)))
            if renamings := "".join(f", {_hidden(name)} => {name}" for name in clashing):
                correction.wrap(tree.Expr(statement, 0, statement.size), "", renamings)
        correction.apply()


def _hide_redeclared_functions(scope: Scope) -> None:
    modules = [u.module for u in scope.imports if u.module.name == "openacc" and not u.only]
    for statement, declaration in _declarations(scope) if modules else ():
        correction = Correction(statement)
        for name in (entity.name for entity in declaration.entities):
            function, own = modules[0].exported(name.name), scope.symbols.get(name.name)
            if not (isinstance(function, Procedure) and function.result) or _is_the_users(function):
                continue
            is_bare = isinstance(own, Opaque) or (isinstance(own, Variable) and not own.rank)
            is_dummy = scope.procedure and name.name in scope.procedure.header.dummies
            if is_bare and not is_dummy and getattr(own, "type", None) == function.result.type:
                correction.replace(name, _hidden(name.name))
                del scope.symbols[name.name]
        correction.apply()


def _hidden(name: str) -> str:
    return f"{name[:50]}_hidden_cufc"


def _is_the_users(symbol: Symbol | None) -> bool:
    """gfortran may not know a name from cufc's description of a built-in module."""
    match symbol:
        case Variable() | DerivedType():
            return symbol.scope.origin != "runtime"
        case Procedure():
            return symbol.parent.origin != "runtime"
        case Generic():
            return any(scope.origin != "runtime" for scope, _ in symbol.members)
    return False


def _type_result_once(procedure: Procedure) -> None:
    header, heading = procedure.header, procedure.construct.header
    if not (header.type and header.type.statement is heading and procedure.result):
        return
    for _, declaration in _declarations(procedure.scope):
        for entity in declaration.entities:
            if entity.name.name == header.result and declaration.type:
                type = Checker(procedure.scope).type(declaration.type, entity.length)
                if type and type == procedure.result.type:
                    respelling = extensions.Respelling(heading)
                    respelling.replace(header.type, "")
                    respelling.apply()
                    header.type = None
                    return


def _pass_plain_strings(procedure: Procedure) -> None:
    """gfortran would pass a descriptor, which NVTX would take for the text."""
    if not (procedure.is_interface and (procedure.header.binding or "").startswith("nvtx")):
        return
    for statement, declaration in _declarations(procedure.scope):
        respelling = extensions.Respelling(statement)
        for part in (declaration.type, *declaration.entities):
            if part and isinstance(part.length, tree.Star):
                respelling.replace(part.length, "1")
        respelling.apply()
