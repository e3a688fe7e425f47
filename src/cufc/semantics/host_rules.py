"""What the statements of host code must obey. Lowering relies on it."""

from cufc.diagnostics import Diagnostics, SourceError
from cufc.ir.types import Memory
from cufc.semantics import launch_rules, resolved, rules, specifications, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import declared_bounds
from cufc.semantics.device_aliases import alias_in
from cufc.semantics.host_expression_rules import check_conformance, check_expression
from cufc.semantics.host_queries import has_own_storage, is_null, is_parenthesized, is_polymorphic
from cufc.semantics.symbols import DerivedType, Scope, Variable, same_type
from cufc.syntax import openmp, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_OPTIONS = {
    Kind.ALLOCATE: {"stat", "errmsg", "source", "mold", "stream", "pinned"},
    Kind.DEALLOCATE: {"stat", "errmsg"},
}
_RENEWED = ("private", "firstprivate")  # the clauses whose copies cufc can make anew
_OPTION_TYPES = {"stream": "integer", "stat": "integer", "pinned": "logical", "errmsg": "character"}


def check_statement(statement: resolved.Statement) -> None:
    launch = None
    match statement:
        case resolved.Call(chevrons=resolved.Chevrons()):
            launch_rules.check_launch(statement)
            launch = statement.call
        case resolved.Offload():
            launch_rules.check_offload(statement)
        case resolved.Allocation():
            _check_allocation(statement)
        case resolved.Assignment(defined=None):
            _check_transfer(statement.target, statement.value)
        case resolved.PointerAssignment():
            _check_pointer_assignment(statement.pointer, statement.target)
        case resolved.OpenMp():
            check_clauses(statement)
        case resolved.Directive():
            return
    for expr in statement.expressions():
        check_expression(expr, is_launch=expr is launch)


def check_specification(scope: Scope, diagnostics: Diagnostics) -> None:
    """What the host evaluates among the declarations."""
    for variable in filter(has_own_storage, scope.variables()):
        with diagnostics.recovering():
            _check_declared_bounds(variable)
    for node in scope.specification:
        if isinstance(node, Statement):
            with diagnostics.recovering():
                for expr in specifications.evaluated_by(node, scope, scope.symbols):
                    check_expression(expr)


def _check_declared_bounds(variable: Variable) -> None:
    for each in variable.shape:
        if isinstance(each, tree.Range) and (each.stride or not (each.lower and each.upper)):
            message = f"'{each.text}' does not give explicit bounds"
            raise SourceError(each.location, message, "write upper, or lower:upper")
        _refuse_assumed_size(each)
    for bounds in declared_bounds(variable, on_device=False):
        for bound in filter(None, bounds):
            check_expression(bound)


def _refuse_assumed_size(dimension: tree.Expr) -> None:
    upper = dimension.upper if isinstance(dimension, tree.Range) else dimension
    if isinstance(upper, tree.Star):
        message = "only a dummy argument can be assumed-size"
        raise SourceError(upper.location, message, "give it an upper bound")


def _check_transfer(target: typed.Expr, value: typed.Expr) -> None:
    while is_parenthesized(value) and isinstance(value.type, DerivedType):
        value = value.children()[0]
    if not (typed.memory_of(target).host_reaches and typed.memory_of(value).host_reaches):
        check_conformance(target, value)
    if isinstance(target, typed.Designator) and target.memory.device_reaches:
        variable = target.root.variable  # gfortran does not see what a kernel stores to
        is_pointed_to = Attribute.POINTER in map(typed.holder_of, target.parts())
        if variable.intent is Intent.IN and not is_pointed_to:
            message = f"'{variable.name}' is intent(in), so it cannot be changed"
            raise SourceError(target.location, message, "give it intent(inout), or change a copy")


def _check_pointer_assignment(pointer: typed.Expr, target: typed.Expr) -> None:
    is_known = isinstance(pointer, typed.Designator) and not isinstance(target, typed.Unknown)
    if not is_known or is_null(target) or alias_in(target):
        return
    wanted, given = typed.memory_of(pointer), typed.memory_of(target)
    is_pinned = wanted is Memory.DEVICE and given is Memory.PINNED
    may_be_managed = wanted.host_reaches and typed.holder_of(target) == Attribute.POINTER
    fits = (given.host_reaches or not wanted.host_reaches) and (
        given.device_reaches or not wanted.device_reaches or may_be_managed
    )
    if not (fits or is_pinned):
        raise SourceError(
            target.location,
            f"'{pointer.syntax.text}' points to {wanted.value} data, "
            f"but '{target.syntax.text}' is {given.value} data",
            "give the pointer the attribute of its target",
        )


def _check_allocation(statement: resolved.Allocation) -> None:
    options, objects = statement.options, statement.objects
    _check_options(statement)
    for each in objects:
        _check_object(statement, each)
    if "pinned" in options and not any(typed.memory_of(each).host_reaches for each in objects):
        name = objects[0].syntax.text.partition("(")[0] if objects else ""
        raise SourceError(
            options["pinned"].location,
            f"pinned= needs pinned data, which '{name}' is not",
            "give it the pinned attribute, or remove pinned=",
        )


def _check_options(statement: resolved.Allocation) -> None:
    options, known = statement.options, _OPTIONS[statement.kind]
    for name, value in options.items():
        if name not in known:
            raise SourceError(
                value.location,
                f"{statement.kind.upper()} has no option '{name}'",
                f"its options are {', '.join(sorted(known))}",
            )
        category = _OPTION_TYPES.get(name)
        if category and value.type and (value.category != category or value.rank):
            raise SourceError(
                value.location,
                f"{name}= needs a scalar of type {category}",
                "declare a variable of that type for it",
            )
    if "stream" in options and "pinned" in options:
        raise SourceError(
            options["pinned"].location,
            "pinned= and stream= cannot be given together",
            "allocate the pinned data and the device data in two statements",
        )


def _check_object(statement: resolved.Allocation, each: typed.Expr) -> None:
    whole = typed.unindexed(each)
    memory, text = typed.memory_of(each), whole.syntax.text
    if isinstance(each, typed.Unknown) and each.operands:
        if typed.memory_of(each.operands[0]) is not Memory.HOST:
            raise each.error
    if memory is not Memory.HOST and not typed.holder_of(whole):
        raise SourceError(
            each.location,
            f"'{text}' is neither allocatable nor a pointer",
            "give it the allocatable attribute",
        )
    if "stream" in statement.options and memory is not Memory.DEVICE:
        raise SourceError(
            each.location,
            f"stream= needs device data, but '{text}' is {memory.value} data",
            "remove stream=, or allocate it in a statement of its own",
        )
    if statement.kind is Kind.DEALLOCATE:
        return
    source = statement.options.get("source")
    if memory is not Memory.HOST and not is_polymorphic(each):  # so gfortran will not see it
        _check_allocated_type(statement, whole)
        rules.check_allocated_bounds(each, source or statement.options.get("mold"))
        for subscript in each.subscripts if isinstance(each, typed.Indexed) else ():
            _refuse_assumed_size(subscript.syntax)
    if source and (_is_cuda_data(whole) or _is_cuda_data(source)):
        check_conformance(whole, source)


def _is_cuda_data(expr: typed.Expr) -> bool:
    has_cuda_components = isinstance(expr.type, DerivedType) and expr.type.owns_cuda_data
    return has_cuda_components or typed.memory_of(expr) is not Memory.HOST


def _check_allocated_type(statement: resolved.Allocation, whole: typed.Expr) -> None:
    """The runtime allocates the declared type."""
    spec, type = statement.type_spec, statement.type
    lengths = {getattr(each, "length", None) for each in (type, whole.type)} - {None}
    if spec and type and (not same_type(type, whole.type) or len(lengths) > 1):
        message = f"cannot allocate '{whole.syntax.text}' as {spec.text}, which is not its type"
        raise SourceError(spec.location, message, "remove the type, or declare it so")


def check_clauses(statement: resolved.OpenMp) -> None:
    for clause, name in openmp.evaluated_names(statement.directive):
        found = statement.scope.lookup(name)
        if isinstance(found, Variable) and not found.memory.host_reaches:
            message = f"this {clause.upper()} clause cannot read '{name}', which is device data"
            raise SourceError(statement.location, message, "assign it to a host variable first")
    for clause, named in statement.copied:
        if problem := _why_not_copied(named.variable, clause):
            raise clause_error(clause, named, problem)


def clause_error(clause: str, named: typed.Expr, problem: str) -> SourceError:
    return SourceError(
        named.location,
        f"'{named.syntax.text}' cannot be in this {clause.upper()} clause, because {problem}",
        "declare it in a BLOCK within the region, and assign it there",
    )


def _why_not_copied(variable: Variable, clause: str) -> str:
    """gfortran makes each thread's copy, in host memory."""
    if variable.has(Attribute.POINTER):
        return ""
    if has_cuda_components(variable):
        is_plain = variable.memory is Memory.HOST and not variable.has(Attribute.POLYMORPHIC)
        return "" if is_plain and clause in _RENEWED else "it has CUDA components"
    owns_memory = isinstance(variable.type, DerivedType) and variable.type.owns_memory
    if not variable.memory.host_reaches and clause not in (
        ("private",) if owns_memory else _RENEWED
    ):
        return "it is in device memory"
    can_migrate = variable.has(Attribute.ALLOCATABLE) or has_own_storage(variable)
    if has_cuda_attribute(variable) and not can_migrate:
        return "its copies would be in host memory"
    return ""


def has_cuda_attribute(variable: Variable) -> bool:
    return variable.memory is not Memory.HOST and not variable.is_managed_by_option


def has_cuda_components(variable: Variable) -> bool:
    components = variable.type.nested_components() if isinstance(variable.type, DerivedType) else ()
    return any(each.has(Attribute.ALLOCATABLE) and has_cuda_attribute(each) for each in components)
