"""Edits to one host statement, with the temporaries and views that the edits refer to."""

from cufc.diagnostics import Location, SourceError
from cufc.ir import host
from cufc.ir.types import Memory
from cufc.lowering.host import storage
from cufc.lowering.host.queries import is_polymorphic, is_scattered
from cufc.lowering.host.unit import Unit
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker, bounds_of
from cufc.semantics.symbols import DerivedType, Scope, Type, Variable
from cufc.syntax import tree
from cufc.syntax.statement import Segment, Statement


class Rewrite:
    def __init__(self, unit: Unit, scope: Scope, location: Location) -> None:
        self.unit = unit
        self.scope = scope
        self.location = location
        self.checker = Checker(scope, on_device=False)
        self.block = host.Block(location, [])  # its body runs before the statement
        self.runs_once = True  # so work on what is being read may be done ahead of the statement
        self.afterwards: list[host.Operation] = []  # what must follow the statement
        self.built: set[typed.Expr] = set()  # values that temporaries now stand for
        self._edits: dict[int, dict[int, tuple[int, str]]] = {}  # by statement, then first word
        self._spoken: list[Statement] = []  # kept, so that no other takes the id of one
        self._views: dict[tuple[Variable, bool], str] = {}

    @property
    def is_empty(self) -> bool:
        block = self.block
        return not (
            self._edits or self.afterwards or block.body or block.declarations or block.views
        )

    @property
    def is_pure(self) -> bool:
        return self.scope.procedure is not None and self.scope.procedure.is_pure

    def edits(self, statement: Statement) -> bool:
        return id(statement.words) in self._edits

    def changes_nothing(self, statement: Statement) -> bool:
        """Whether all that was emitted is `statement` as it stood."""
        match self.block.body:
            case [host.Text(pieces=[(_, text)])] if not (self._edits or self.block.declarations):
                original = statement.text_of(statement.first, len(statement.words))
                return "".join(text.split()) == "".join(original.split())
        return False

    def emit(self, *operations: host.Operation | str) -> None:
        self.unit.use_runtime()
        self.block.body += [
            host.line(self.location, op) if isinstance(op, str) else op for op in operations
        ]

    def name_operands(self, destination: str, source: str) -> None:
        if self.unit.sanitizes and self.runs_once:
            self.emit(host.naming_operands(destination, source))

    def replace(self, syntax: tree.Expr, text: str) -> None:
        """Call it for inner expressions first: `text` stands for all that is within `syntax`."""
        self.unit.use_runtime()
        self._edits.setdefault(id(syntax.statement.words), {})[syntax.first] = syntax.end, text

    def text(self, syntax: tree.Expr) -> str:
        statement, at = syntax.statement, syntax.first
        edits = self._edits.get(id(statement.words), {})
        text, copied = "", statement.starts[at]
        while at < syntax.end:
            end, replacement = edits.get(at, (0, ""))
            if at < end <= syntax.end:
                text += statement.text[copied : statement.starts[at]] + replacement
                copied = statement.ends[end - 1]
            at = end if at < end <= syntax.end else at + 1
        return text + statement.text[copied : statement.ends[syntax.end - 1]]

    def statement(self, statement: Statement) -> host.Text:
        """The edited statement, without its label."""
        text = self.text(tree.Expr(statement, statement.first, len(statement.words)))
        return host.line(
            statement.location, f"{statement.name}: {text}" if statement.name else text
        )

    def spell(self, type: Type | None) -> str:
        return self.unit.spell(type, self.scope, self.location)

    def temporary(self, type: Type | None, rank: int) -> host.Data:
        """A host variable. An array is allocatable, and starts unallocated."""
        name, spelled = self.unit.new_name("copy"), self.spell(type)
        self.block.declarations.append(
            f"{spelled}, allocatable :: {name}({colons(rank)})" if rank else f"{spelled} :: {name}"
        )
        holder, bounds = ("allocatable", name) if rank else ("", "")
        return host.Data(name, Memory.HOST, rank, spelled, holder, bounds, _has_procedures(type))

    def temporary_variable(self, type: Type | None, rank: int) -> typed.VariableRef:
        data = self.temporary(type, rank)
        variable = Variable(data.text, self.scope, self.location, type, rank=rank)
        variable.attributes |= {Attribute.ALLOCATABLE} if rank else set()
        return typed.VariableRef(self.spoken(data.text), type, rank, Memory.HOST, variable)

    def require_contiguous(self, text: str, role: str) -> None:
        self.emit(f"if (.not. is_contiguous({text})) error stop '{role} must be contiguous'")

    def recast(self, text: str, type: Type | None, rank: int = 0, extent: str = "1") -> str:
        """A pointer of another type or rank to where the contiguous variable `text` starts."""
        name = self.unit.new_name("recast")
        shape = f"({colons(rank)})" * bool(rank)
        attributes = "pointer, contiguous" if rank else "pointer"
        self.block.declarations.append(f"{self.spell(type)}, {attributes} :: {name}{shape}")
        extents = f", [{', '.join([extent] * rank)}]" * bool(rank)
        self.emit(f"call cufc_c_f_pointer(cufc_c_ptr(cufc_loc({text})), {name}{extents})")
        return name

    def spoken(self, text: str) -> tree.Expr:
        """Syntax for text that cufc makes up."""
        statement = Statement(text, [Segment(0, self.location._replace(column=0))])
        self._spoken.append(statement)
        return tree.Expr(statement, 0, len(statement.words))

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
        type = self.spell(expr.type) if spelled else ""
        return host.Data(
            text,
            typed.memory_of(expr),
            expr.rank,
            _as_class(type) if is_polymorphic(expr) else type,
            "" if is_allocated else typed.holder_of(expr) or "",
            text if whole and expr.rank > 0 else "",
            _has_procedures(expr.type),
            spacing=_spacing_of(expr),
        )

    def variable(self, variable: Variable, renamed: str = "") -> host.Data:
        """A whole variable, as the host declares it."""
        name = renamed or variable.name
        holder = "allocatable" if storage.is_made_allocatable(variable) else variable.holder or ""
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
        )


def colons(rank: int) -> str:
    return ",".join(":" * rank)


def _as_class(type: str) -> str:
    return type.replace("type", "class", 1)


def _spacing_of(expr: typed.Expr) -> host.Spacing:
    is_text = isinstance(expr, typed.Designator) and expr.category == "character" and not expr.rank
    if is_scattered(expr) or (is_text and expr.value is None):
        return host.Spacing.PARTS
    array = expr.base if isinstance(expr, typed.Indexed) else expr
    result = array.procedure.result if isinstance(array, typed.Call) else None
    is_pointer = typed.holder_of(array) == Attribute.POINTER or bool(
        result and result.has(Attribute.POINTER)
    )
    return host.Spacing.SPANS if is_pointer else host.Spacing.ELEMENTS


def _has_procedures(type: Type | None) -> bool:
    return isinstance(type, DerivedType) and type.has_procedures
