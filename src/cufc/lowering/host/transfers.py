"""Assignment in host code, where either side involves CUDA data."""

from dataclasses import replace

from cufc.diagnostics import Location, SourceError
from cufc.ir import host
from cufc.ir.types import Memory, Scalar
from cufc.lowering import names
from cufc.lowering.host import storage
from cufc.lowering.host.references import References, has_vector_subscript, is_null, owns_cuda_data
from cufc.lowering.host.rewrite import Rewrite, colons
from cufc.semantics import typed
from cufc.semantics.checker import bounds_of
from cufc.semantics.intrinsic_calls import constant_shape, promoted
from cufc.semantics.symbols import DerivedType, Type, Variable, same_type
from cufc.syntax import actions, tree
from cufc.syntax.statement import Segment, Statement

_CONVERSIONS = {"integer": "cufc_int({}, {})", "real": "cufc_real({}, {})",
                "complex": "cufc_cmplx({}, kind={})", "logical": "cufc_logical({}, {})"}  # fmt: skip


def lower_assignment(rewrite: Rewrite, statement: Statement) -> None:
    left, right = map(rewrite.checker.check, actions.parse_assignment(statement))
    references = References(rewrite)
    both_on_host = typed.memory_of(left).host_reaches and typed.memory_of(right).host_reaches
    defined = rewrite.checker.defined_assignment(left, right)
    if defined and (both_on_host or defined.procedure.involves_cuda) and defined.procedure.on_host:
        references.call(defined)
        rewrite.emit(rewrite.statement(statement))
        return
    references.operand(left)
    _assign(rewrite, left, right)


def _assign(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    references = References(rewrite)
    both_on_host = typed.memory_of(left).host_reaches and typed.memory_of(right).host_reaches
    if not both_on_host:
        _check_conformance(left, right)
    if not typed.memory_of(left).host_reaches:
        _to_device(rewrite, references, left, right)
    elif not both_on_host and _takes_bytes_of(left, right):
        references.operand(right)
        _transfer(rewrite, left, rewrite.data(right), typed.holder_of(left) == "allocatable")
    elif isinstance(right, typed.StructureConstructor) and _fills_cuda_components(right):
        _construct(rewrite, left, right)
    else:
        references.read(right, may_copy=True)
        _on_host(rewrite, left, right)


def initialize_from(rewrite: Rewrite, new: typed.Expr, source: typed.Expr) -> None:
    """SOURCE= for an object that has just been allocated."""
    _check_conformance(new, source)
    data, value = rewrite.data(new), rewrite.data(source)
    if not (data.memory.host_reaches and value.memory.host_reaches):
        _transfer(rewrite, new, _converted(rewrite, source, new.type), reallocates=False)
        return
    if data.memory is not Memory.HOST:
        initialize(rewrite, data, new.type)
    if Memory.MANAGED in (data.memory, value.memory) or Memory.UNIFIED in (
        data.memory,
        value.memory,
    ):
        rewrite.emit("call cufc_wait()")
    if owns_cuda_data(source):
        _deep_copy(rewrite, new, all_of(data), source, value.text)
    else:
        rewrite.emit(f"{all_of(data)} = {value.text}")


def initialize(rewrite: Rewrite, data: host.Data, type: Type | None) -> None:
    """Default initialisation of memory that the runtime allocated."""
    if isinstance(type, DerivedType) and type.needs_initializing:
        name = rewrite.unit.new_name("default")
        rewrite.block.declarations.append(f"{rewrite.spell(type)}, save :: {name}")
        default = host.Data(name, has_procedures=data.has_procedures)
        filled = replace(data, memory=Memory.MANAGED) if data.memory is Memory.PINNED else data
        rewrite.emit(host.DataTransfer(rewrite.location, filled, default, "host_device"))


def deallocation(
    rewrite: Rewrite, data: host.Data, type: Type | None, stat: str = "", errmsg: str = ""
) -> host.Deallocate:
    return host.Deallocate(rewrite.location, released(rewrite, data, type), stat, errmsg)


def released(rewrite: Rewrite, data: host.Data, type: Type | None) -> host.Data:
    """Marks device data whose elements gfortran would visit while deallocating."""
    is_visited = isinstance(type, DerivedType) and (type.owns_memory or type.has_final)
    if is_visited and not data.memory.host_reaches:
        return replace(data, type=rewrite.spell(type), hides_elements=True)
    return data


def all_of(data: host.Data) -> str:
    """The left side of an assignment that cannot reallocate."""
    return f"{data.text}({colons(data.rank)})" if data.rank > 0 else data.text


def evaluated(rewrite: Rewrite, expr: typed.Expr) -> typed.Expr:
    """Makes an expression that is needed twice a variable."""
    if (
        expr.rank < 0
        or expr.type is None
        or expr.value is not None
        or not typed.memory_of(expr).host_reaches
    ):
        return expr
    if (
        isinstance(expr.type, Scalar)
        and expr.type.category == "character"
        and expr.type.length is None
    ):
        return expr
    copy = rewrite.temporary(expr.type, expr.rank)
    rewrite.emit(f"{copy.text} = {rewrite.text(expr.syntax)}")
    rewrite.replace(expr.syntax, copy.text)
    return expr


def _check_conformance(left: typed.Expr, right: typed.Expr) -> None:
    left_text, right_text = left.syntax.text, right.syntax.text
    if left.type and right.type and not promoted(left.type, right.type):
        if not (
            isinstance(left, typed.Designator) and left.whole and left.whole.has("polymorphic")
        ):
            raise SourceError(
                right.location, f"cannot assign {right.type} to '{left_text}', which is {left.type}"
            )
    if left.rank >= 0 and right.rank > 0 and left.rank != right.rank:
        raise SourceError(
            right.location,
            f"'{right_text}' has rank {right.rank}, but '{left_text}' has rank {left.rank}",
        )
    for mine, theirs in zip(
        constant_shape(left, bounds_of), constant_shape(right, bounds_of), strict=False
    ):
        if mine != theirs and None not in (mine, theirs):
            raise SourceError(
                right.location, f"the shapes of '{left_text}' and '{right_text}' do not conform"
            )
    for side in (left, right):
        if isinstance(side, typed.VariableRef) and side.variable.is_assumed_size:
            message = f"the size of assumed-size '{side.syntax.text}' is not known"
            raise SourceError(side.location, message, "name a section of it")


def _takes_bytes_of(left: typed.Expr, right: typed.Expr) -> bool:
    if not isinstance(left, typed.Designator) or has_vector_subscript(left):
        return False
    is_polymorphic = any(part.whole and part.whole.has("polymorphic") for part in left.parts()[-2:])
    return not (is_polymorphic and isinstance(left.type, DerivedType)) and _is_same(
        left.type, right.type
    )


def _is_same(a: Type | None, b: Type | None) -> bool:
    is_text = isinstance(a, Scalar) and a.category == "character"
    return a == b and getattr(a, "length", 1) is not None if is_text else same_type(a, b)


def _to_device(
    rewrite: Rewrite, references: References, left: typed.Expr, right: typed.Expr
) -> None:
    on_device = not typed.memory_of(right).host_reaches
    if on_device and _is_same(left.type, right.type):
        references.operand(right)
        source = rewrite.data(right)
    else:
        references.read(right, may_copy=True)
        if references.copied and not on_device:
            raise SourceError(
                references.copied[0].location,
                f"host code cannot compute with '{references.copied[0].syntax.text}' for a device variable",
                "use a kernel loop",
            )
        source = _converted(rewrite, right, left.type)
        source = replace(source, memory=Memory.HOST) if on_device else source
    _transfer(rewrite, left, source, typed.holder_of(left) == "allocatable")


def _converted(rewrite: Rewrite, value: typed.Expr, type: Type | None) -> host.Data:
    data = rewrite.data(value)
    if _is_same(type, value.type) or not isinstance(type, Scalar):
        return data
    if type.category in _CONVERSIONS:
        if data.memory in (Memory.MANAGED, Memory.UNIFIED):
            rewrite.emit("call cufc_wait()")
        return replace(
            data, text=_CONVERSIONS[type.category].format(data.text, type.kind), memory=Memory.HOST
        )
    copy = rewrite.temporary(type, max(value.rank, 0))
    rewrite.emit(f"{copy.text} = {data.text}")
    return copy


def _transfer(rewrite: Rewrite, left: typed.Expr, source: host.Data, reallocates: bool) -> None:
    if (
        isinstance(left.type, DerivedType)
        and left.type.owns_memory
        and typed.memory_of(left).host_reaches
    ):
        message = f"cufc cannot copy type '{left.type.name}' from the device, because it has allocatable components"
        raise SourceError(left.location, message, "copy the other components one by one")
    reallocates &= source.rank != 0 or left.rank == 0
    destination = rewrite.data(left, spelled=reallocates)
    source = replace(source, has_procedures=destination.has_procedures)
    direction = host.direction_of(source.memory, destination.memory)
    rewrite.emit(host.DataTransfer(rewrite.location, destination, source, direction, reallocates))


def _on_host(rewrite: Rewrite, left: typed.Expr, right: typed.Expr) -> None:
    """gfortran does the work, but must not reallocate CUDA data with its own allocator."""
    nodes = (*left.walk(), *right.walk())
    if any(
        node.rank and typed.memory_of(node) in (Memory.MANAGED, Memory.UNIFIED)
        for node in _outermost(nodes)
    ):
        rewrite.emit("call cufc_wait()")
    data, value = rewrite.data(left), rewrite.data(right)
    is_ours = data.memory is not Memory.HOST and data.holder == "allocatable"
    is_fixed = isinstance(left, typed.VariableRef) and storage.is_made_allocatable(left.variable)
    is_deep = owns_cuda_data(right) and isinstance(right, typed.Designator)
    if is_ours and right.rank < 0 and isinstance(left.type, Scalar) and data.memory.device_reaches:
        _transfer(
            rewrite, left, replace(_converted(rewrite, right, left.type), memory=Memory.HOST), True
        )
        return
    if (is_ours or (is_deep and data.holder == "allocatable")) and not _keeps_shape(left, right):
        if right.rank < 0:
            raise SourceError(
                right.location,
                f"cufc cannot work out the rank of '{right.syntax.text}'",
                "assign it to a host array first",
            )
        if right.rank and not _is_separate(left, right):
            value = _copy_of(rewrite, left, right, value, is_deep)
        _reallocate(rewrite, left, value)
    place = all_of(data) if is_ours or is_fixed or (is_deep and data.holder) else data.text
    if is_deep:
        _deep_copy(rewrite, left, place, right, value.text)
    else:
        rewrite.emit(f"{place} = {value.text}")


def _outermost(nodes: tuple[typed.Expr, ...]) -> list[typed.Expr]:
    """Leaves out the `m` of `m(i)`, and arrays that are only asked about."""
    inner = {node.base for node in nodes if isinstance(node, typed.Selection)}
    asked = {
        node.children()[0]
        for node in nodes
        if isinstance(node, typed.IntrinsicCall)
        and node.signature.form == "inquiry"
        and node.arguments
    }
    return [node for node in nodes if node not in inner and node not in asked]


def _keeps_shape(left: typed.Expr, right: typed.Expr) -> bool:
    if right.rank == 0:
        return left.rank > 0
    is_elemental = isinstance(right, typed.IntrinsicCall) and right.signature.form == "elemental"
    if is_elemental or isinstance(right, typed.Operation):
        return any(child.rank > 0 and _keeps_shape(left, child) for child in right.children())
    return right.syntax.text.lower() == left.syntax.text.lower()


def _is_separate(left: typed.Expr, right: typed.Expr) -> bool:
    if not (isinstance(left, typed.Designator) and isinstance(right, typed.Designator)):
        return False
    variables = [node.variable for node in right.walk() if isinstance(node, typed.VariableRef)]
    is_alias = variables[0].has("associate") or any(
        typed.holder_of(part) == "pointer" for part in right.parts()
    )
    return left.root.variable not in variables and not is_alias


def _copy_of(
    rewrite: Rewrite, left: typed.Expr, right: typed.Expr, value: host.Data, is_deep: bool
) -> host.Data:
    copy = rewrite.temporary(left.type, right.rank)
    if is_deep:
        rewrite.emit(f"allocate({copy.text}, mold={value.text})")
        _deep_copy(rewrite, left, copy.text, right, value.text)
    else:
        rewrite.emit(f"{copy.text} = {value.text}")
    return copy


def _reallocate(rewrite: Rewrite, left: typed.Expr, mold: host.Data) -> None:
    data = rewrite.data(left, spelled=True)
    is_native = data.memory is Memory.HOST
    if data.rank:
        rewrite.emit(
            f"if (cufc_allocated({data.text})) then",
            f"if (cufc_any(cufc_shape({data.text}, 8) /= cufc_shape({mold.text}, 8))) then",
            f"deallocate({data.text})" if is_native else deallocation(rewrite, data, left.type),
            "end if",
            "end if",
        )
    rewrite.emit(f"if (.not. cufc_allocated({data.text})) then")
    if is_native:
        rewrite.emit(f"allocate({data.text}, mold={mold.text})")
    else:
        rewrite.emit(host.Allocate(rewrite.location, data, [], mold if data.rank else None))
        initialize(rewrite, data, left.type)
    rewrite.emit("end if")


def _deep_copy(
    rewrite: Rewrite, left: typed.Expr, place: str, right: typed.Expr, value: str
) -> None:
    type = right.type
    assert isinstance(type, DerivedType)
    for side in (left, right):
        if _is_polymorphic(side) and (side is left or _is_polymorphic(left)):
            message = f"cufc cannot copy polymorphic '{side.syntax.text}', because its type has CUDA components"
            raise SourceError(
                side.location, message, "copy it inside SELECT TYPE, or use move_alloc"
            )
    if type.scope.kind not in ("module", "submodule"):
        message = f"cufc can copy type '{type.name}', which has CUDA components, only if a module defines it"
        raise SourceError(right.location, message, "move the type into a module")
    routine = names.copier_of(type)
    if type.scope not in rewrite.scope.enclosing():
        rewrite.unit.use_from(type.scope, routine)
    rewrite.emit(f"call {routine}({place}, {value})")


def _is_polymorphic(expr: typed.Expr) -> bool:
    whole = expr.base if isinstance(expr, typed.Indexed) else expr
    declared: Variable | None = getattr(whole, "component", None) or getattr(
        whole, "variable", None
    )
    return declared is not None and declared.has("polymorphic")


def _fills_cuda_components(constructor: typed.StructureConstructor) -> bool:
    return any(_is_cuda_component(path[-1], value) for path, value in constructor.components)


def _is_cuda_component(component: Variable, value: typed.Expr) -> bool:
    is_cuda = component.memory is not Memory.HOST or owns_cuda_data(value)
    return is_cuda and not is_null(value) and not component.has("pointer")


def _construct(rewrite: Rewrite, left: typed.Expr, constructor: typed.StructureConstructor) -> None:
    """Builds the value component by component, since gfortran would put them in host memory."""
    name = rewrite.temporary(constructor.type, 0).text
    built = Variable(name, rewrite.scope, rewrite.location, constructor.type)
    whole = typed.VariableRef(spoken(name, rewrite.location), built.type, 0, Memory.HOST, built)
    for (*_, component), value in constructor.components:
        syntax = spoken(f"{name}%{component.name}", rewrite.location)
        place = typed.ComponentRef(
            syntax, component.type, component.rank, component.memory, whole, component
        )
        if component.has("pointer"):
            References(rewrite).hand_over(value, as_target=True)
            rewrite.emit(f"{syntax.text} => {rewrite.text(value.syntax)}")
        elif not is_null(value):
            _assign(rewrite, place, value)
    _on_host(rewrite, left, whole)


def spoken(text: str, location: Location) -> tree.Expr:
    """Syntax for text that cufc makes up."""
    statement = Statement(text, [Segment(0, location._replace(column=0))])
    return tree.Expr(statement, 0, len(statement.words))
