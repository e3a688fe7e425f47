"""ALLOCATE and DEALLOCATE, and the life of data that has fixed bounds."""

from dataclasses import dataclass, replace

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host import copiers, lifetimes, objects, storage, transfers
from cufc.lowering.host.arguments import Arguments, consuming
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_integer, fix_operand
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import declared_bounds
from cufc.semantics.host_queries import holds_cuda_data, is_computed, is_gathered, is_polymorphic
from cufc.semantics.symbols import Variable
from cufc.syntax import edits, tree
from cufc.syntax.kinds import Kind


@dataclass
class _Shared:
    """What all the objects of one statement are allocated or deallocated with."""

    deallocates: bool = False
    type: tree.TypeSpec | None = None
    source: typed.Expr | None = None
    model: typed.Expr | None = None  # the source or the mold
    status: str = ""  # while it is not zero, the remaining objects are left alone
    errmsg: str = ""


def lower_allocation(rewrite: Rewrite, statement: resolved.Allocation) -> None:
    """Each object gets its own operation, unless gfortran can do them all."""
    references = References(rewrite)
    options, targets = dict(statement.options), statement.objects
    for name, option in options.items():
        if name in ("source", "mold"):
            options[name] = _model(references, objects.built(rewrite, option))
        else:
            references.read(option)
    for each in targets:
        if isinstance(each, typed.Designator):
            references.name(each, inquiry=True)
        else:
            references.read(each)
    if "pinned" in options and Memory.PINNED not in map(typed.memory_of, targets):
        _report_unpinned(rewrite, options.pop("pinned"))
    source, model = options.get("source"), options.get("source") or options.get("mold")
    if any(map(is_polymorphic, targets)):
        type = statement.type if statement.type_spec else model.type if model else None
        copiers.require_polymorphic_copy(rewrite, type, statement.location)
    deallocates = statement.kind == Kind.DEALLOCATE
    if all(_is_left_to_gfortran(each, source) for each in targets):
        # Only gfortran can give an object its dynamic type, and it allocates in host memory.
        for each in targets:
            fix_operand(
                rewrite, typed.unindexed(each), may_change=typed.memory_of(each) is not Memory.HOST
            )
        rewrite.emit(rewrite.statement(statement.source))
        for each in targets:
            if typed.memory_of(each) is not Memory.HOST and not deallocates:
                lifetimes.migrate(rewrite, typed.unindexed(each))
            elif not deallocates:
                _manage_target(rewrite, typed.unindexed(each))
        return
    with consuming(options, statement.kind.upper()) as given:
        stat = given.take("stat")
        shared = _share(rewrite, given, _Shared(deallocates, statement.type_spec), stat)
        for each in targets:
            _lower_object(rewrite, each, shared, given)
    if stat:
        text = rewrite.text(stat.syntax)
        rewrite.assign(text, f"cufc_int({shared.status}, cufc_kind({text}))")


def _model(references: References, model: typed.Expr) -> typed.Expr:
    """Of SOURCE= or MOLD=, as the runtime is to see it."""
    if is_gathered(model) and not typed.memory_of(model).host_reaches:
        assert isinstance(model, typed.Designator)
        references.read(model, may_copy=True)
        return replace(model, memory=Memory.HOST)
    if is_computed(model) and model.category:
        references.read(model, may_copy=True)
    else:
        references.operand(model)
    return model


def _report_unpinned(rewrite: Rewrite, flag: typed.Expr) -> None:
    rewrite.afterwards.append(host.Assign(rewrite.location, rewrite.text(flag.syntax), ".false."))
    rewrite.replace(edits.whole_option(flag.syntax), "")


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
    whole, status, stream = typed.unindexed(each), shared.status, ""
    is_native = _is_left_to_gfortran(each, shared.source)
    fix_operand(rewrite, whole, may_change=True)
    if typed.memory_of(each) is Memory.HOST or is_polymorphic(each):
        _on_host(rewrite, each, shared)
    elif shared.deallocates:
        data = rewrite.data(whole)
        rewrite.emit(lifetimes.deallocation(rewrite, data, whole.type, status, shared.errmsg))
    else:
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
    allocation = host.HostAllocation(rewrite.location, text, options, type, shared.deallocates)
    is_as_written = shared.deallocates or type or options.keys() & {"source", "mold"}
    with rewrite.when(*_succeeded(shared.status)):
        if is_as_written:
            rewrite.emit(allocation)
        else:
            lifetimes.allocate_on_host(rewrite, allocation, each.type)
    if typed.memory_of(each) is not Memory.HOST and not shared.deallocates:
        lifetimes.migrate(rewrite, typed.unindexed(each))
    elif not shared.deallocates:
        _manage_target(rewrite, typed.unindexed(each))


def _manage_target(rewrite: Rewrite, pointer: typed.Expr) -> None:
    """The pointer itself stays plain, since it may come to point to any data."""
    is_pointer = typed.holder_of(pointer) is Attribute.POINTER
    has_size = pointer.type and pointer.category != "character" and not is_polymorphic(pointer)
    if rewrite.scope.file.manages_targets and is_pointer and has_size:
        data = replace(rewrite.data(pointer, spelled=True), memory=Memory.MANAGED)
        rewrite.emit(host.Migrate(rewrite.location, data))


def _succeeded(status: str) -> list[str]:
    return [f"{status} == 0"] if status else []


def _is_left_to_gfortran(target: typed.Expr, source: typed.Expr | None) -> bool:
    if typed.memory_of(target) is not Memory.HOST and not is_polymorphic(target):
        return False
    if source is None:
        return True
    is_deep = holds_cuda_data(source) and not is_polymorphic(target)
    return typed.memory_of(source).host_reaches and not is_deep


def _allocate(rewrite: Rewrite, each: typed.Expr, model: typed.Expr | None) -> host.Allocate:
    whole = typed.unindexed(each)
    allocate = host.Allocate(rewrite.location, rewrite.data(whole, spelled=True), [])
    if isinstance(each, typed.Indexed):
        allocate.bounds = [
            _bounds(rewrite, bound.lower, bound.upper)
            if isinstance(bound, typed.Triplet)
            else _bounds(rewrite, None, bound)
            for bound in each.subscripts
        ]
    elif whole.rank and model:
        allocate.mold = replace(rewrite.data(model), rank=whole.rank)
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


def _bounds(
    rewrite: Rewrite, lower: typed.Expr | None, upper: typed.Expr | None
) -> tuple[str, str]:
    assert upper
    return rewrite.text(lower.syntax) if lower else "1", rewrite.text(upper.syntax)


def bounds_on_entry(rewrite: Rewrite, variable: Variable) -> list[tuple[str, str]]:
    dimensions = declared_bounds(variable, on_device=False)
    for bounds in dimensions:
        for bound in filter(None, bounds):
            References(rewrite).read(bound, may_copy=True)
    return [_bounds(rewrite, *bounds) for bounds in dimensions]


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
        rewrite.emit(host.Allocate(variable.location, data, bounds_on_entry(rewrite, variable)))
        lifetimes.initialize(rewrite, data, variable.type)
        if variable.initial:
            rewrite.assign(lifetimes.all_of(data), variable.initial.text)
