"""Expressions whose names are resolved, each with its type, rank and, if constant, value."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from cufc.diagnostics import Location, SourceError
from cufc.ir.intrinsics import UNREPEATABLE, effects_of
from cufc.ir.types import Memory, Scalar
from cufc.semantics.attributes import Attribute
from cufc.semantics.intrinsics import Form, Signature
from cufc.semantics.symbols import Opaque, Procedure, Scope, Symbol, Type, Variable
from cufc.semantics.values import Value
from cufc.syntax import tree
from cufc.syntax.statement import Statement


@dataclass(eq=False, slots=True, repr=False)
class Expr:
    syntax: tree.Expr
    type: Type | None
    rank: int  # -1 when it cannot be known
    value: Value | None = field(default=None, kw_only=True)

    @property
    def location(self) -> Location:
        return self.syntax.location

    @property
    def category(self) -> str:
        return self.type.category if isinstance(self.type, Scalar) else ""

    def children(self) -> list["Expr"]:
        return []

    def walk(self) -> Iterator["Expr"]:
        pending: list[Expr] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children()))


@dataclass(eq=False, kw_only=True, repr=False)
class AssociateName(Variable):
    selector: Expr


@dataclass(eq=False, kw_only=True, repr=False)
class StatementFunction(Opaque):
    scope: Scope
    definition: Statement
    # Its dummies and its value, in host code and in device code. None while that is being checked.
    meanings: dict[bool, tuple[list[Variable], Expr] | None] = field(default_factory=dict)


@dataclass(eq=False, slots=True, repr=False)
class Constant(Expr):
    is_boz: bool = False


@dataclass(eq=False, slots=True, repr=False)
class Unknown(Expr):
    """What cufc cannot give a meaning. Host code leaves it to gfortran; device code reports it."""

    operands: list[Expr]
    error: SourceError
    is_call: bool = False  # the operands are actual arguments
    is_certain: bool = False  # the error is a fault in the program, not a gap in what cufc knows

    def children(self) -> list[Expr]:
        return self.operands


@dataclass(eq=False, slots=True, repr=False)
class ProcedureName(Expr):
    procedure: Symbol


@dataclass(eq=False, slots=True, repr=False)
class Triplet(Expr):
    lower: Expr | None
    upper: Expr | None
    stride: Expr | None

    def children(self) -> list[Expr]:
        return [part for part in (self.lower, self.upper, self.stride) if part]


@dataclass(eq=False, slots=True, repr=False)
class Designator(Expr):
    """A variable, or a part of one."""

    memory: Memory

    @property
    def root(self) -> "VariableRef":
        raise NotImplementedError

    @property
    def whole(self) -> Variable | None:
        """The variable or component, when this names all of it."""
        return None

    def parts(self) -> list["Designator"]:
        """This designator's prefixes, from the variable to itself."""
        return [self]


@dataclass(eq=False, slots=True, repr=False)
class VariableRef(Designator):
    variable: Variable

    @property
    def root(self) -> "VariableRef":
        return self

    @property
    def whole(self) -> Variable:
        return self.variable


@dataclass(eq=False, slots=True, repr=False)
class Selection(Designator):
    base: Designator

    @property
    def root(self) -> VariableRef:
        return self.base.root

    def parts(self) -> list[Designator]:
        return [*self.base.parts(), self]

    def children(self) -> list[Expr]:
        return [self.base]


@dataclass(eq=False, slots=True, repr=False)
class Indexed(Selection):
    subscripts: list[Expr]

    def children(self) -> list[Expr]:
        return [self.base, *self.subscripts]

    @property
    def has_only_colons(self) -> bool:
        """As in `a(:, :)`."""
        return all(isinstance(each, Triplet) and not each.children() for each in self.subscripts)


@dataclass(eq=False, slots=True, repr=False)
class Substring(Selection):
    range: Expr

    def children(self) -> list[Expr]:
        return [self.base, self.range]


@dataclass(eq=False, slots=True, repr=False)
class ComponentRef(Selection):
    component: Variable

    @property
    def whole(self) -> Variable | None:
        return self.component if self.base.rank == 0 else None


@dataclass(eq=False, slots=True, repr=False)
class ComplexPart(Selection):
    name: str  # re or im


@dataclass(eq=False, slots=True, repr=False)
class Operation(Expr):
    operator: str
    operands: list[Expr]

    def children(self) -> list[Expr]:
        return self.operands


@dataclass(eq=False, slots=True, repr=False)
class Call(Expr):
    procedure: Procedure
    arguments: list[Expr | None]  # in the order of the dummies
    name: tree.Expr | None = None  # as written; None for an operator
    listed: tuple[Scope, str, str] | None = None  # by a generic: where, as what, and by which
    passed: Expr | None = None  # the object of a type-bound call
    binding: str = ""  # the specific binding that a generic binding resolved to
    dispatched: tuple[Expr, str] | None = None  # the object and the binding, also of an operator

    def children(self) -> list[Expr]:
        return [argument for argument in self.arguments if argument]


@dataclass(eq=False, slots=True, repr=False)
class IntrinsicCall(Expr):
    signature: Signature
    arguments: dict[str, Expr]

    def children(self) -> list[Expr]:
        return list(self.arguments.values())


@dataclass(eq=False, slots=True, repr=False)
class StatementFunctionCall(Expr):
    dummies: list[Variable]
    arguments: list[Expr]
    definition: Expr  # in terms of the dummies. All calls share it

    def children(self) -> list[Expr]:
        return self.arguments


@dataclass(eq=False, slots=True, repr=False)
class ImpliedDo(Expr):
    variable: Variable
    limits: list[Expr]  # start, stop and perhaps step
    items: list[Expr]
    counter: Designator | None = None  # in input or output, the variable that it leaves set

    def children(self) -> list[Expr]:
        return [*self.limits, *self.items]


@dataclass(eq=False, slots=True, repr=False)
class ArrayConstructor(Expr):
    items: list[Expr]

    def children(self) -> list[Expr]:
        return self.items


@dataclass(eq=False, slots=True, repr=False)
class StructureConstructor(Expr):
    components: list[tuple[list[Variable], Expr]]  # the path to each component, and its value

    def children(self) -> list[Expr]:
        return [value for _, value in self.components]


@dataclass(eq=False, repr=False)
class ElementOf(Expr):
    """One element of an array expression, which a region computes without the others."""

    array: Expr
    subscripts: list[Expr]  # which count from 1

    def children(self) -> list[Expr]:
        return [self.array, *self.subscripts]


_E = TypeVar("_E", bound=Expr)


def unindexed(expr: _E) -> _E | Designator:
    """The array of an element or a section. Anything else is itself."""
    return expr.base if isinstance(expr, Indexed) else expr


def memory_of(expr: Expr) -> Memory:
    if isinstance(expr, Call) and (result := expr.procedure.result):
        return result.memory if result.holder or not expr.procedure.on_device else Memory.HOST
    return expr.memory if isinstance(expr, Designator) else Memory.HOST


def has_vector_subscript(expr: Designator) -> bool:
    indexed = (part for part in expr.parts() if isinstance(part, Indexed))
    subscripts = (subscript for part in indexed for subscript in part.subscripts)
    return any(each.rank > 0 and not isinstance(each, Triplet) for each in subscripts)


def acts(call: IntrinsicCall) -> bool:
    """Whether it matters how many times the call is made."""
    signature = call.signature
    return signature.form is Form.DEVICE and bool(effects_of(signature.name) & UNREPEATABLE)


def makes_calls(expr: Expr) -> bool:
    """Whether evaluating it may run code that has effects, or that reads more than it names."""
    for node in expr.walk():
        if isinstance(node, Call | StatementFunctionCall | Unknown):
            return True
        if isinstance(node, IntrinsicCall) and acts(node):
            return True
    return False


def is_variable(expr: Expr) -> bool:
    """Whether a dummy argument or an associate name stands for the data itself, not a value."""
    if isinstance(expr, Call):
        return expr.procedure.result is not None and expr.procedure.result.has(Attribute.POINTER)
    if not isinstance(expr, Designator) or expr.root.variable.has(Attribute.PARAMETER):
        return False
    return not has_vector_subscript(expr)


def object_of(member: ComponentRef) -> Designator:
    """As the source names it, without the parent components that lead to an inherited one."""
    return next(each for each in reversed(member.parts()) if each.syntax is not member.syntax)


def holder_of(expr: Expr) -> Attribute | None:
    whole = expr.whole if isinstance(expr, Designator) else None
    return whole.holder if whole else None


def unknown(syntax: tree.Expr, operands: list[Expr], message: str, help: str = "") -> Unknown:
    """An Unknown that reports the first problem among its operands, or else `message`."""
    errors = (node.error for node in operands if isinstance(node, Unknown))
    error = next(errors, None) or SourceError(syntax.location, message, help)
    return Unknown(syntax, None, -1, operands, error)


def names_in(place: Designator) -> list[str]:
    """Of its variable and its components."""
    components = (part.component for part in place.parts() if isinstance(part, ComponentRef))
    return [each.name for each in (place.root.variable, *components)]


def spelling_of(place: Designator) -> str | None:
    """Such as `grid%u`. None unless it is a variable, or a component with no subscripts."""
    root, *others = place.parts()
    components = [each.component.name for each in others if isinstance(each, ComponentRef)]
    if len(components) < len(others):
        return None
    return "%".join([*root.syntax.names(), *components])


def all_parts(exprs: Iterable[Expr]) -> Iterator[Expr]:
    """With those of the statement functions that they call."""
    pending, followed = [*exprs], set[Expr]()
    for outermost in pending:
        for expr in outermost.walk():
            yield expr
            if isinstance(expr, StatementFunctionCall) and expr.definition not in followed:
                followed.add(expr.definition)
                pending.append(expr.definition)
