"""ALLOCATE and DEALLOCATE, and the life of data that has fixed bounds."""

from dataclasses import dataclass, replace

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host import copiers, lifetimes, objects, storage, transfers
from cufc.lowering.host.arguments import Arguments, consuming
from cufc.lowering.host.queries import holds_cuda_data, is_polymorphic
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_integer, fix_operand
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Variable, same_type
from cufc.syntax import actions, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_OPTIONS = {
    "allocate": {"stat", "errmsg", "source", "mold", "stream", "pinned"},
    "deallocate": {"stat", "errmsg"},
}


@dataclass
class _Shared:
    """What all the objects of one statement are allocated or deallocated with."""

    deallocates: bool = False
    type: tree.TypeSpec | None = None
    source: typed.Expr | None = None
    model: typed.Expr | None = None  # the source or the mold
    status: str = ""  # while it is not zero, the remaining objects are left alone
    errmsg: str = ""


def lower_allocation(rewrite: Rewrite, statement: Statement) -> None:
    """Each object gets its own operation, unless gfortran can do them all."""
    parsed = actions.parse_allocation(statement)
    references = References(rewrite)
    options = {name: rewrite.checker.check(value) for name, value in parsed.options.items()}
    targets = [rewrite.checker.check(each) for each in parsed.objects]
    _check_options(statement, options, targets)
    for name, option in options.items():
        if name in ("source", "mold"):
            options[name] = objects.built(rewrite, option)
            references.operand(options[name])
        else:
            references.read(option)
    for each in targets:
        if isinstance(each, typed.Designator):
            references.name(each, inquiry=True)
        else:
            references.read(each)
    source, model = options.get("source"), options.get("source") or options.get("mold")
    if any(map(is_polymorphic, targets)):
        type = rewrite.checker.type(parsed.type) if parsed.type else model.type if model else None
        copiers.require_polymorphic_copy(type, statement.location)
    deallocates = statement.kind == Kind.DEALLOCATE
    if all(_is_left_to_gfortran(each, source) for each in targets):
        # Only gfortran can give an object its dynamic type, and it allocates in host memory.
        for each in targets:
            fix_operand(rewrite, _whole(each), may_change=typed.memory_of(each) is not Memory.HOST)
        rewrite.emit(rewrite.statement(statement))
        for each in targets:
            if typed.memory_of(each) is not Memory.HOST and not deallocates:
                lifetimes.migrate(rewrite, _whole(each))
        return
    with consuming(options, statement.kind.upper()) as given:
        stat = given.take("stat")
        shared = _share(rewrite, given, _Shared(deallocates, parsed.type), stat)
        for each in targets:
            _lower_object(rewrite, each, shared, given)
    if stat:
        text = rewrite.text(stat.syntax)
        rewrite.assign(text, f"cufc_int({shared.status}, cufc_kind({text}))")


def allocate_copy(rewrite: Rewrite, target: typed.Expr, source: typed.Expr) -> None:
    """ALLOCATE with SOURCE=, for designators that cufc made."""
    _lower_object(rewrite, target, _Shared(source=source, model=source), Arguments({}))


def _share(rewrite: Rewrite, given: Arguments, shared: _Shared, stat: typed.Expr | None) -> _Shared:
    """Evaluates the options, which each object will repeat."""
    for name, option in given.left.items():
        if name == "stream":
            fix_integer(rewrite, option)
        elif name in ("errmsg", "pinned"):
            fix_operand(rewrite, option, may_change=True)
    errmsg = given.take("errmsg")  # without stat=, a failure stops the program with its message
    if stat:
        fix_operand(rewrite, stat, may_change=True)
        shared.status = rewrite.unit.new_name("status")
        shared.errmsg = rewrite.text(errmsg.syntax) if errmsg else ""
        rewrite.block.declarations.append(f"integer(4) :: {shared.status}")
        rewrite.assign(shared.status, "0")
    source = given.take("source")
    model = source or given.take("mold")
    if model and not isinstance(model, typed.Designator):
        model = model if is_polymorphic(model) else transfers.evaluated(rewrite, model)
        fix_operand(rewrite, model)
    return replace(shared, source=source and model, model=model)


def _lower_object(rewrite: Rewrite, each: typed.Expr, shared: _Shared, given: Arguments) -> None:
    whole, status, stream = _whole(each), shared.status, ""
    is_native = _is_left_to_gfortran(each, shared.source)
    fix_operand(rewrite, whole, may_change=True)
    if typed.memory_of(each) is Memory.HOST or is_polymorphic(each):
        _on_host(rewrite, each, shared)
    elif shared.deallocates:
        data = rewrite.data(whole)
        rewrite.emit(lifetimes.deallocation(rewrite, data, whole.type, status, shared.errmsg))
    else:
        _check_type(rewrite, shared.type, whole)
        stream, pinned = (
            rewrite.text(option.syntax) if option else ""
            for option in (given.take("stream"), given.take("pinned"))
        )
        allocate = _allocate(rewrite, each, shared.model)
        rewrite.emit(
            replace(allocate, stream=stream, pinned=pinned, stat=status, errmsg=shared.errmsg)
        )
    if not (shared.deallocates or is_native):
        _give_value(rewrite, whole, shared.source, status, stream)


def _on_host(rewrite: Rewrite, each: typed.Expr, shared: _Shared) -> None:
    text, model, options = rewrite.text(each.syntax), shared.model, {}
    if model and _is_left_to_gfortran(each, shared.source):
        options = {"source" if shared.source else "mold": rewrite.text(model.syntax)}
    elif model and (is_polymorphic(each) or each.category == "character" or model.rank < 0):
        options = {"mold": rewrite.text(model.syntax)}
    elif model and not isinstance(each, typed.Indexed):
        text = lifetimes.shaped_like(text, rewrite.data(model))
    options |= {"stat": shared.status, "errmsg": shared.errmsg}
    type = shared.type.text if shared.type else ""
    with rewrite.when(*_succeeded(shared.status)):
        rewrite.emit(host.HostAllocation(rewrite.location, text, options, type, shared.deallocates))
    if typed.memory_of(each) is not Memory.HOST and not shared.deallocates:
        lifetimes.migrate(rewrite, _whole(each))


def _whole(target: typed.Expr) -> typed.Expr:
    return target.base if isinstance(target, typed.Indexed) else target


def _succeeded(status: str) -> list[str]:
    return [f"{status} == 0"] if status else []


def _check_type(rewrite: Rewrite, spec: tree.TypeSpec | None, whole: typed.Expr) -> None:
    """The runtime allocates the declared type."""
    type = rewrite.checker.type(spec) if spec else None
    lengths = {getattr(each, "length", None) for each in (type, whole.type)} - {None}
    if spec and type and (not same_type(type, whole.type) or len(lengths) > 1):
        message = f"cannot allocate '{whole.syntax.text}' as {spec.text}, which is not its type"
        raise SourceError(spec.location, message, "remove the type, or declare it so")


def _is_left_to_gfortran(target: typed.Expr, source: typed.Expr | None) -> bool:
    if typed.memory_of(target) is not Memory.HOST and not is_polymorphic(target):
        return False
    if source is None:
        return True
    is_deep = holds_cuda_data(source) and not is_polymorphic(target)
    return typed.memory_of(source).host_reaches and not is_deep


def _check_options(
    statement: Statement, options: dict[str, typed.Expr], targets: list[typed.Expr]
) -> None:
    for name, value in options.items():
        if name not in _OPTIONS[statement.kind]:
            raise SourceError(
                value.location,
                f"{statement.kind.upper()} has no option '{name}'",
                f"its options are {', '.join(sorted(_OPTIONS[statement.kind]))}",
            )
        category = {
            "stream": "integer",
            "stat": "integer",
            "pinned": "logical",
            "errmsg": "character",
        }.get(name)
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
    for each in targets:
        whole = _whole(each)
        memory, text = typed.memory_of(each), whole.syntax.text
        if (
            isinstance(each, typed.Unknown)
            and each.operands
            and typed.memory_of(each.operands[0]) is not Memory.HOST
        ):
            raise each.error
        if memory is not Memory.HOST and not typed.holder_of(whole):
            raise SourceError(
                each.location,
                f"'{text}' is neither allocatable nor a pointer",
                "give it the allocatable attribute",
            )
        if "stream" in options and memory is not Memory.DEVICE:
            raise SourceError(
                each.location,
                f"stream= needs device data, but '{text}' is {memory.value} data",
                "remove stream=, or allocate it in a statement of its own",
            )
    if "pinned" in options and not any(typed.memory_of(each) is Memory.PINNED for each in targets):
        raise SourceError(
            options["pinned"].location,
            f"pinned= needs pinned data, which '{targets[0].syntax.text.partition('(')[0]}' is not",
            "give it the pinned attribute, or remove pinned=",
        )


def _allocate(rewrite: Rewrite, each: typed.Expr, model: typed.Expr | None) -> host.Allocate:
    whole = _whole(each)
    allocate = host.Allocate(rewrite.location, rewrite.data(whole, spelled=True), [])
    if isinstance(each, typed.Indexed):
        allocate.bounds = [_bounds(rewrite, subscript.syntax) for subscript in each.subscripts]
    elif whole.rank and model and model.rank in (whole.rank, -1):
        allocate.mold = replace(rewrite.data(model), rank=whole.rank)
    elif whole.rank:
        message = f"'{each.syntax.text}' needs bounds, or a source or mold of rank {whole.rank}"
        raise SourceError(each.location, message, "write its bounds after its name")
    return allocate


def _give_value(
    rewrite: Rewrite, whole: typed.Expr, source: typed.Expr | None, status: str, stream: str
) -> None:
    giving: list[host.Operation] = []
    with rewrite.inside(giving):
        if source:
            transfers.initialize_from(rewrite, whole, source)
        else:
            lifetimes.initialize(rewrite, rewrite.data(whole), whole.type)
    if giving:
        with rewrite.when(*_succeeded(status)):
            if stream:  # the value travels on the default stream, which may not see the memory yet
                rewrite.call(runtime.WAIT_FOR, stream)
            rewrite.emit(*giving)


def _bounds(rewrite: Rewrite, dimension: tree.Expr) -> tuple[str, str]:
    if not isinstance(dimension, tree.Range):
        lower, upper = None, dimension
    elif dimension.lower and dimension.upper and not dimension.stride:
        lower, upper = dimension.lower, dimension.upper
    else:
        raise SourceError(
            dimension.location,
            f"'{dimension.text}' does not give explicit bounds",
            "write upper, or lower:upper",
        )
    if isinstance(upper, tree.Star):
        raise SourceError(
            upper.location, "only a dummy argument can be assumed-size", "give it an upper bound"
        )
    return rewrite.text(lower) if lower else "1", rewrite.text(upper)


def declared_bounds(rewrite: Rewrite, variable: Variable) -> list[tuple[str, str]]:
    for dimension in variable.shape:
        References(rewrite).read(rewrite.checker.check(dimension))
    return [_bounds(rewrite, dimension) for dimension in variable.shape]


def clear_on_entry(rewrite: Rewrite, dummy: Variable) -> None:
    """Does for device data what INTENT(OUT) would have done."""
    data = rewrite.variable(dummy)
    tests = [f"cufc_present({data.text})"] if dummy.has(Attribute.OPTIONAL) else []
    if dummy.holder:
        with rewrite.when(*tests, data.presence):
            rewrite.emit(lifetimes.deallocation(rewrite, data, dummy.type))
    elif not dummy.is_assumed_size:
        with rewrite.when(*tests):
            lifetimes.initialize(rewrite, data, dummy.type)


def allocate_saved(rewrite: Rewrite, variable: Variable) -> None:
    """Gives saved managed data its memory and initial value, once."""
    assert storage.is_made_allocatable(variable)
    if variable.has(Attribute.DATA) or isinstance(variable.initial, tree.Star):
        message = f"cufc cannot initialise managed data '{variable.name}' with DATA"
        raise SourceError(
            variable.location, message, "give the value in its declaration, after '='"
        )
    data = rewrite.variable(variable)
    with rewrite.when(f".not. {data.presence}"):
        rewrite.emit(host.Allocate(variable.location, data, declared_bounds(rewrite, variable)))
        lifetimes.initialize(rewrite, data, variable.type)
        if variable.initial:
            rewrite.assign(lifetimes.all_of(data), variable.initial.text)
