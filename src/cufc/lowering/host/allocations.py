"""ALLOCATE and DEALLOCATE, and the life of data that has fixed bounds."""

from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import host
from cufc.ir.types import Memory
from cufc.lowering.host import copiers, objects, storage, transfers
from cufc.lowering.host.queries import holds_cuda_data, is_polymorphic
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Variable
from cufc.syntax import actions, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_OPTIONS = {
    "allocate": {"stat", "errmsg", "source", "mold", "stream", "pinned"},
    "deallocate": {"stat", "errmsg"},
}


def lower_allocation(rewrite: Rewrite, statement: Statement) -> None:
    """Each object gets its own operation. After one fails, `stat` makes the rest do nothing."""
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
    if all(_is_left_to_gfortran(each, source) for each in targets):
        rewrite.emit(rewrite.statement(statement))
        if statement.kind == Kind.ALLOCATE:
            rewrite.emit(*_moved_home(rewrite, targets))
        return
    texts = {name: rewrite.text(option.syntax) for name, option in options.items()}
    status = rewrite.unit.new_name("status") if "stat" in options else ""
    errmsg, stream = texts.get("errmsg", "") if status else "", texts.get("stream", "")
    if status:
        rewrite.block.declarations.append(f"integer(4) :: {status}")
        rewrite.emit(f"{status} = 0")
    if model and not (isinstance(model, typed.Designator) or is_polymorphic(model)):
        model = transfers.evaluated(rewrite, model)
        source = source and model
    for each in targets:
        whole = each.base if isinstance(each, typed.Indexed) else each
        if typed.memory_of(each) is Memory.HOST or is_polymorphic(each):
            text, given = rewrite.text(each.syntax), {}
            if model and _is_left_to_gfortran(each, source):
                given = {"source" if source else "mold": rewrite.text(model.syntax)}
            elif model and (is_polymorphic(each) or each.category == "character" or model.rank < 0):
                given = {"mold": rewrite.text(model.syntax)}
            elif model and each is whole:
                text = transfers.shaped_like(text, rewrite.data(model))
            given |= {"stat": status, "errmsg": errmsg}
            tail = "".join(f", {name}={value}" for name, value in given.items() if value)
            prefix = f"{parsed.type.text} :: " if parsed.type else ""
            guard = f"if ({status} == 0) " if status else ""
            rewrite.emit(f"{guard}{statement.kind}({prefix}{text}{tail})")
            rewrite.emit(*_moved_home(rewrite, [each]) if statement.kind == Kind.ALLOCATE else [])
        elif statement.kind == Kind.DEALLOCATE:
            data = rewrite.data(whole)
            rewrite.emit(transfers.deallocation(rewrite, data, whole.type, status, errmsg))
        else:
            allocate, pinned = _allocate(rewrite, each, model), texts.get("pinned", "")
            rewrite.emit(
                replace(allocate, stream=stream, pinned=pinned, stat=status, errmsg=errmsg)
            )
        if statement.kind == Kind.ALLOCATE and not _is_left_to_gfortran(each, source):
            _give_value(rewrite, whole, source, status, stream)
    if status:
        rewrite.emit(f"{texts['stat']} = cufc_int({status}, cufc_kind({texts['stat']}))")


def _moved_home(rewrite: Rewrite, targets: list[typed.Expr]) -> list[host.Rehome]:
    """Only gfortran can give an object its dynamic type, and it allocates in host memory."""
    wholes = [each.base if isinstance(each, typed.Indexed) else each for each in targets]
    ours = [each for each in wholes if typed.memory_of(each) is not Memory.HOST]
    return [transfers.rehome(rewrite, each) for each in ours]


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
        whole = each.base if isinstance(each, typed.Indexed) else each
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
    whole = each.base if isinstance(each, typed.Indexed) else each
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
    start = len(rewrite.block.body)
    if source:
        transfers.initialize_from(rewrite, whole, source)
    else:
        transfers.initialize(rewrite, rewrite.data(whole), whole.type)
    if len(rewrite.block.body) > start:
        # The value arrives on the default stream, which may not have seen the allocation yet.
        opening = [f"call cufc_wait_for(cufc_int({stream}, 8))"] if stream else []
        opening[:0] = [f"if ({status} == 0) then"] if status else []
        rewrite.block.body[start:start] = [host.line(rewrite.location, text) for text in opening]
        rewrite.emit(*["end if"] * bool(status))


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
    tests = [f"cufc_present({data.text})"] * dummy.has(Attribute.OPTIONAL)
    tests += [f"cufc_allocated({data.text})"] * bool(dummy.holder)
    rewrite.emit(*(f"if ({test}) then" for test in tests))
    if dummy.holder:
        rewrite.emit(transfers.deallocation(rewrite, data, dummy.type))
    elif not dummy.is_assumed_size:
        transfers.initialize(rewrite, data, dummy.type)
    rewrite.emit(*["end if"] * len(tests))


def allocate_saved(rewrite: Rewrite, variable: Variable) -> None:
    """Gives saved managed data its memory and initial value, once."""
    assert storage.is_made_allocatable(variable)
    if variable.has(Attribute.DATA) or isinstance(variable.initial, tree.Star):
        message = f"cufc cannot initialise managed data '{variable.name}' with DATA"
        raise SourceError(
            variable.location, message, "give the value in its declaration, after '='"
        )
    data = rewrite.variable(variable)
    rewrite.emit(f"if (.not. cufc_allocated({data.text})) then")
    rewrite.emit(host.Allocate(variable.location, data, declared_bounds(rewrite, variable)))
    transfers.initialize(rewrite, data, variable.type)
    if variable.initial:
        rewrite.emit(f"{transfers.all_of(data)} = {variable.initial.text}")
    rewrite.emit("end if")
