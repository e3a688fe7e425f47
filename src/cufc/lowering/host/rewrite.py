"""Edits to one host statement, with the temporaries and views that the edits refer to."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cufc.analysis import array_syntax
from cufc.diagnostics import Location, SourceError
from cufc.ir import host, runtime
from cufc.ir.host import Holder
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host import storage
from cufc.lowering.host.unit import Unit
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.host_queries import is_polymorphic, may_call
from cufc.semantics.symbols import DerivedType, Scope, Type, Variable
from cufc.syntax import tree
from cufc.syntax.edits import Edits
from cufc.syntax.statement import Statement


class Rewrite:
    def __init__(self, unit: Unit, scope: Scope, location: Location) -> None:
        self.unit = unit
        self.scope = scope
        self.location = location
        self.block = host.Block(location, [])  # its body runs before the statement
        self.body = self.block.body  # where the next operation goes: that, or a list within it
        self.is_pure = scope.procedure is not None and scope.procedure.is_pure
        self.runs_once = True  # so work on what is being read may be done ahead of the statement
        self.is_masked = False  # it holds all the statements of a WHERE or FORALL
        self.is_specification = False  # so nothing can be declared for it either
        self.takes_line = True  # calls that give the profiler its line may stand around it
        self.has_line = False  # the profiler has been told of it
        self.afterwards: list[host.Operation] = []  # what must follow the statement
        self.built: set[typed.Expr] = set()  # values that temporaries now stand for
        self.fetched: set[typed.Expr] = set()  # device values, for which the host now has its own
        self.left_to_host: set[typed.Expr] = set()  # arrays that no kernel will compute
        self.pointers: dict[Variable, str] = {}  # to the copies of arguments, by their aliases
        self._edits = Edits()
        self._is_changed = False  # by more than evaluating some parts ahead
        self._ahead: dict[typed.Expr, host.Operation] = {}  # those parts, and what evaluates each
        self._temporaries: set[Variable] = set()
        self._views: dict[tuple[Variable, bool], str] = {}

    @classmethod
    def of(cls, unit: Unit, statement: resolved.Statement) -> "Rewrite":
        return cls(unit, statement.scope, statement.location)

    @property
    def may_call_impure(self) -> bool:
        return not (self.scope.must_be_pure or self.is_specification)

    @property
    def operations(self) -> list[host.Operation]:
        """What was emitted, within its block only if that is needed."""
        block = self.block
        return [block] if block.declarations or block.views or block.functions else block.body

    @property
    def is_empty(self) -> bool:
        block = self.block
        return not (
            self._edits or self.afterwards or block.body or block.declarations or block.views
        )

    def edits(self, statement: Statement) -> bool:
        return self._edits.touch(statement)

    def is_replaced(self, syntax: tree.Expr) -> bool:
        return self._edits.is_replaced(syntax)

    def is_scattered(self, expr: typed.Expr) -> bool:
        return self.unit.facts.is_scattered(expr)

    def stands_in_for(self, expr: typed.Expr) -> bool:
        """Whether the text of `expr` has become the name of a temporary that holds its value."""
        return expr in self.built or expr in self.fetched or expr in self._ahead

    def changes_nothing(self, statement: Statement) -> bool:
        """Whether `statement` as it stood does all that was emitted, and so repeats no text."""
        ahead = set(map(id, self._ahead.values()))
        match [op for op in host.walk(self.block.body) if id(op) not in ahead]:
            case [host.Text(pieces=[(_, text)])] if not any(map(may_call, self._ahead)):
                pass  # with calls it would not: gfortran repeats those in MOVE_ALLOC and ALLOCATE
            case [host.Assign(target=target, value=value, is_pointer=False)]:
                text = f"{target} = {value}"
            case _:
                return False
        whole = self._edits.whole(statement)
        return not self._is_changed and "".join(text.split()) == "".join(whole.split())

    def emit(self, *operations: host.Operation) -> None:
        self.unit.use_runtime()
        self.body += operations

    def call(self, routine: runtime.Routine, *arguments: host.Argument) -> None:
        self.emit(host.RuntimeCall(self.location, routine, list(arguments)))

    def end_run(self) -> None:
        """Before the host does a region's work itself."""
        if self.unit.has_runs:
            self.call(runtime.RELEASE_RUN)

    def function(self, routine: runtime.Routine, *arguments: host.Argument) -> str:
        """A reference to a function of the runtime, for use in an expression."""
        self.block.functions.append(host.RuntimeCall(self.location, routine, list(arguments)))
        return host.reference(routine, *arguments)

    def declare(self, type: str, stem: str) -> str:
        """Gives the name of a new scalar."""
        name = self.unit.new_name(stem)
        self.block.declarations.append(f"{type} :: {name}")
        return name

    def assign(self, target: str, value: str) -> None:
        self.emit(host.Assign(self.location, target, value))

    @contextmanager
    def inside(self, body: list[host.Operation]) -> Iterator[None]:
        outer, self.body = self.body, body
        try:
            yield
        finally:
            self.body = outer

    @contextmanager
    def when(self, *conditions: str) -> Iterator[None]:
        """Each condition is tested only if those before it hold."""
        with ExitStack() as nest:
            for condition in conditions:
                choice = host.If(self.location, condition)
                self.emit(choice)
                nest.enter_context(self.inside(choice.body))
            yield

    @contextmanager
    def for_each_element(self, array: host.Data) -> Iterator[str]:
        """Gives the subscripts of the element, in their brackets."""
        indices = [self.unit.new_name("i") for _ in range(array.rank)]
        self.block.declarations += [f"integer(8) :: {index}" for index in indices]
        with ExitStack() as nest:
            for axis, index in enumerate(indices, 1):
                first = f"cufc_lbound({array.text}, {axis}, 8)"
                last = f"{first} + cufc_size({array.text}, {axis}, 8) - 1"
                loop = host.Do(self.location, index, first, last)
                self.emit(loop)
                nest.enter_context(self.inside(loop.body))
            yield f"({', '.join(indices)})" if indices else ""

    def associate(self, name: str, selector: str) -> host.Associate:
        """The name lasts to the end of the current body."""
        construct = host.Associate(self.location, name, selector)
        self.emit(construct)
        self.body = construct.body
        return construct

    def open_block(self) -> host.Block:
        """Its declarations can use what was computed so far. It lasts to the end of the body."""
        inner = host.Block(self.location, [])
        self.emit(inner)
        self.body = inner.body
        return inner

    def evaluate_ahead(
        self, expr: typed.Expr, declaration: str | None, is_pointer: bool = False
    ) -> None:
        """`{}` in `declaration` stands for the temporary. With none, it is an associate name."""
        name, text = self.unit.new_name("once"), self.text(expr.syntax)
        if declaration:
            self.block.declarations.append(declaration.format(name))
            self.emit(host.Assign(self.location, name, text, is_pointer))
            self._ahead[expr] = self.body[-1]
        else:
            self._ahead[expr] = self.associate(name, text)
        self._edits.replace(expr.syntax, name)

    def name_operands(self, destination: str, source: str) -> None:
        """Tells the sanitizer how the source spells the next operation's data."""
        if self.unit.sanitizes and self.runs_once:
            self.call(runtime.NAME_OPERANDS, destination, source)

    def replace(self, syntax: tree.Expr, text: str) -> None:
        """Call it for inner expressions first: `text` stands for all that is within `syntax`."""
        self.unit.use_runtime()
        self._is_changed = True
        self._edits.replace(syntax, text)

    def stand_in(self, expr: typed.Expr, text: str) -> None:
        """`text` is the host's copy of a device value."""
        self.replace(expr.syntax, text)
        self.fetched.add(expr)

    def note_fetch(self, expr: typed.Expr) -> None:
        self.unit.note(expr.location, f"'{expr.syntax.text}' is copied to the host")

    def text(self, syntax: tree.Expr) -> str:
        return self._edits.text(syntax)

    def right_side(self, value: typed.Expr) -> str:
        """gfortran 12 gives an allocatable the wrong shape from some intrinsics of sections."""
        text, is_call = self.text(value.syntax), isinstance(value, typed.IntrinsicCall)
        if not (is_call and value.rank and array_syntax.is_number(value)):
            return text
        is_at_risk = not array_syntax.is_elemental(value) and any(
            array_syntax.name_of(node) == "transpose"
            or (isinstance(node, typed.Triplet) and node.stride)
            for node in value.walk()
        )
        return f"({text})" if is_at_risk else text

    def statement(self, statement: Statement) -> host.Text:
        """The edited statement, without its label."""
        text = self._edits.whole(statement)
        return host.line(
            statement.location, f"{statement.name}: {text}" if statement.name else text
        )

    def spell(self, type: Type | None) -> str:
        return self.unit.spell(type, self.scope, self.location)

    def can_spell(self, type: Type | None) -> bool:
        try:
            return bool(self.spell(type))
        except SourceError:
            return False

    def temporary(self, type: Type | None, rank: int) -> host.Data:
        """A host variable. An array is allocatable, and starts unallocated."""
        return self._declared(self.block, self.spell(type), rank, type)

    def _declared(self, block: host.Block, spelled: str, rank: int, type: Type | None) -> host.Data:
        name = self.unit.new_name("copy")
        block.declarations.append(
            f"{spelled}, allocatable :: {name}({colons(rank)})" if rank else f"{spelled} :: {name}"
        )
        holder, bounds = (Holder.ALLOCATABLE, name) if rank else (None, "")
        return host.Data(
            name, Memory.HOST, rank, spelled, holder, bounds, _has_procedures(type), spelling="copy"
        )

    def temporary_like(self, expr: typed.Expr, rank: int) -> host.Data:
        """Of the type of `expr`, whose text must be safe to repeat. It may have any length."""
        type = expr.type
        if not (isinstance(type, Scalar) and expr.category == "character" and type.length is None):
            return self.temporary(type, rank)
        length, bits = self.declare("integer(8)", "length"), 8 * type.kind
        self.assign(length, f"cufc_storage_size({self.text(expr.syntax)}, 8)/{bits}")
        return self._declared(self.open_block(), f"character({length}, {type.kind})", rank, type)

    def temporary_variable(self, type: Type | None, rank: int) -> typed.VariableRef:
        name = self.temporary(type, rank).text
        attributes = {Attribute.ALLOCATABLE} if rank else set()
        variable = Variable(name, self.scope, self.location, type, attributes=attributes, rank=rank)
        self._temporaries.add(variable)
        syntax = tree.generated(name, self.location)
        return typed.VariableRef(syntax, type, rank, Memory.HOST, variable)

    def require_contiguous(self, text: str, role: str) -> None:
        with self.when(f".not. is_contiguous({text})"):
            self.emit(host.ErrorStop(self.location, f"{role} must be contiguous"))

    def recast(self, text: str, type: Type | None, rank: int = 0, extent: str = "1") -> str:
        """A pointer of another type or rank to where the contiguous variable `text` starts."""
        name = self.unit.new_name("recast")
        attributes = "pointer, contiguous" if rank else "pointer"
        self.block.declarations.append(
            f"{self.spell(type)}, {attributes} :: {name}{deferred_shape(rank)}"
        )
        extents = f"[{', '.join([extent] * rank)}]" if rank else None
        address = self.function(runtime.C_PTR, f"cufc_loc({text})")
        self.call(runtime.C_F_POINTER, address, host.Data(name, rank=rank), extents)
        return name

    def view(self, variable: Variable, name: str, as_pointer: bool = False) -> str:
        """The name of the device data behind a shadow that this scope calls `name`."""
        type = variable.type
        as_pointer |= isinstance(type, DerivedType) and (type.needs_initializing or type.has_final)
        if (variable, as_pointer) not in self._views:
            bounds = bounds_of(variable) if variable.rank else []
            if bounds is None:
                raise SourceError(
                    variable.location,
                    f"cufc cannot work out the bounds of '{variable.name}'",
                    "write them with literals and parameters, or make it allocatable",
                )
            shadow = host.Data(
                name,
                variable.memory,
                variable.rank,
                self.spell(type),
                has_procedures=_has_procedures(type),
                spelling=name,
            )
            initialized = bool(variable.initial) or variable.has(Attribute.DATA) or as_pointer
            view = host.View(self.unit.new_name(name), shadow, bounds, initialized, as_pointer)
            self.block.views.append(view)
            self.unit.use_runtime()
            self._views[variable, as_pointer] = view.name
        return self._views[variable, as_pointer]

    def data(self, expr: typed.Expr, *, spelled: bool = False) -> host.Data:
        """An operand, once `references` has been through it."""
        text = self.text(expr.syntax)
        whole = expr.whole if isinstance(expr, typed.Designator) else None
        for part in expr.parts()[1:] if isinstance(expr, typed.Designator) else []:
            assert isinstance(part, typed.Selection)
            if part.base.whole and part.base.rank > 0 and not isinstance(part, typed.Indexed):
                # gfortran passes the wrong address for x%y, and the right one for x(:)%y.
                array = self.text(part.base.syntax)
                if text.startswith(array) and text[len(array) :].lstrip().startswith("%"):
                    text = f"{array}({colons(part.base.rank)}){text[len(array) :]}"
        is_allocated = (
            whole is not None and storage.is_made_allocatable(whole) and len(expr.children()) == 0
        )
        is_temporary = (
            isinstance(expr, typed.Designator) and expr.root.variable in self._temporaries
        )
        type = self.spell(expr.type) if spelled else ""
        return host.Data(
            text,
            typed.memory_of(expr),
            expr.rank,
            _as_class(type) if is_polymorphic(expr) else type,
            None if is_allocated else _holder(typed.holder_of(expr)),
            text if whole and expr.rank > 0 else "",
            _has_procedures(expr.type),
            spacing=_spacing_of(expr, self.is_scattered(expr)),
            spelling="copy" if is_temporary else expr.syntax.text,
        )

    def variable(self, variable: Variable, renamed: str = "") -> host.Data:
        """A whole variable, as the host declares it."""
        name = renamed or variable.name
        is_made = storage.is_made_allocatable(variable)
        holder = Holder.ALLOCATABLE if is_made else _holder(variable.holder)
        type = self.unit.spell(variable.type, self.scope, variable.location)
        bounds = name if variable.rank else ""
        return host.Data(
            name,
            variable.memory,
            variable.rank,
            _as_class(type) if variable.has(Attribute.POLYMORPHIC) else type,
            holder,
            bounds,
            _has_procedures(variable.type),
            spelling=name,
        )


def colons(rank: int) -> str:
    return ",".join(":" * rank)


def deferred_shape(rank: int) -> str:
    return f"({colons(rank)})" if rank else ""


def _holder(attribute: Attribute | None) -> Holder | None:
    return Holder(attribute.value) if attribute else None


def _as_class(type: str) -> str:
    return type.replace("type", "class", 1)


def _spacing_of(expr: typed.Expr, is_scattered: bool) -> host.Spacing:
    is_text = isinstance(expr, typed.Designator) and expr.category == "character" and not expr.rank
    if is_scattered or (is_text and expr.value is None):
        return host.Spacing.PARTS
    array = typed.unindexed(expr)
    result = array.procedure.result if isinstance(array, typed.Call) else None
    is_pointer = typed.holder_of(array) == Attribute.POINTER or bool(
        result and result.has(Attribute.POINTER)
    )
    return host.Spacing.SPANS if is_pointer else host.Spacing.ELEMENTS


def _has_procedures(type: Type | None) -> bool:
    """Or type parameters, which bar it from type(*) too."""
    if not isinstance(type, DerivedType):
        return False
    return type.has_procedures or any(each.is_parameterized for each in type.lineage())
