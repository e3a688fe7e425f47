"""Reads the constants, variables and types of a `.mod` file that plain gfortran wrote.

The file is gzipped lists in brackets. Its last two are the symbols, six items each, and the
names that the module exports, three items each:

    2 'dp' 'kinds' '' 1 ((PARAMETER ...) () (INTEGER 4 ...) 0 0 () (CONSTANT ... '8') () ...)
    'dp' 0 2
"""

import gzip
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cufc.diagnostics import Location, SourceError
from cufc.ir.types import Scalar
from cufc.limits import EXPRESSION_DEPTH, MODULE_FILE_BYTES, Budget
from cufc.semantics import constants, sizes
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import (
    Binding,
    DerivedType,
    Generic,
    Opaque,
    Scope,
    ScopeKind,
    Symbol,
    Type,
    Variable,
    as_type,
)
from cufc.semantics.values import ArrayValue, Value, convert, items_of, vector

HOST_FILE = "cufc-host.f90"  # gfortran names its source in each module that it writes
FindModule = Callable[[str], Scope | None]
_TOKEN = re.compile(r"'[^']*(?:''[^']*)*'|[()]|[^\s()']+")
_HIGHEST_RANK = 15
_LONGEST_HEADER = 10_000
_DEEPEST_LIST = 2 * EXPRESSION_DEPTH.most
_MALFORMED = (IndexError, ValueError, TypeError, KeyError, AttributeError, OverflowError)
_KINDS = {
    "INTEGER": ("1", "2", "4", "8", "16"), "LOGICAL": ("1", "2", "4", "8", "16"),
    "REAL": ("4", "8", "10", "16"), "COMPLEX": ("4", "8", "10", "16"),
}  # fmt: skip
_VALUES = {"integer": int, "real": float, "complex": complex, "logical": bool, "character": str}
_ATTRIBUTES = {
    "ALLOCATABLE": Attribute.ALLOCATABLE,
    "POINTER": Attribute.POINTER,
    "TARGET": Attribute.TARGET,
    "OPTIONAL": Attribute.OPTIONAL,
}


@dataclass(eq=False)
class SeparateProcedure(Opaque):
    """Its body lies in a submodule, which need not declare its arguments again."""

    dummies: list[Symbol] = field(default_factory=list)
    result: Symbol | None = None


def is_ours(path: Path) -> bool:
    """Whether the module was compiled from CUDA Fortran."""
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as file:
        return file.readline(_LONGEST_HEADER).split()[-1:] == [HOST_FILE.encode()]
    return False


def holds_text(path: Path, text: str, used_at: Location) -> bool:
    with suppress(OSError, EOFError, zlib.error):
        return f"'{text}'" in _unpacked(path, used_at)
    return False


def _unpacked(path: Path, used_at: Location) -> str:
    parts, size = [], Budget(MODULE_FILE_BYTES)
    with gzip.open(path) as file:
        while part := file.read(1 << 20):
            size.spend(len(part), used_at)
            parts.append(part.decode("latin-1"))
    return "".join(parts)


def read_gfortran_module(
    path: Path, used_at: Location, intrinsic_types: Scope, cuda_module: FindModule
) -> Scope:
    """`intrinsic_types` declares c_ptr, which must be one type however it is reached.

    What the module passes on from CUDA Fortran is taken from `cuda_module`, with its attributes.
    """
    scope = Scope(ScopeKind.MODULE, path.stem, origin="gfortran", saves_all=True)
    try:
        sections = _parse(_unpacked(path, used_at).partition("\n")[2])
        reader = _Reader(scope, sections[-2], used_at, intrinsic_types, cuda_module)
        for name, _, number in zip(*[iter(sections[-1])] * 3, strict=True):
            if name[1].isupper() or _text(name) not in scope.symbols:
                scope.symbols[_text(name).lower()] = reader.symbol(number)
        for name, _, *members in sections[2]:
            listed = (each for member in members for each in reader.members(_text(name), member))
            type = as_type(scope.symbols.get(_text(name)))
            scope.symbols[_text(name)] = Generic(_text(name), list(dict.fromkeys(listed)), type)
    except (OSError, EOFError, zlib.error, *_MALFORMED) as problem:
        message = f"'{path}' is not a module file that gfortran wrote"
        raise SourceError(used_at, message, "compile that module again") from problem
    return scope


def _parse(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for found in _TOKEN.finditer(text):
        if (token := found[0]) == "(":
            stack.append([])
            if len(stack) > _DEEPEST_LIST:
                raise ValueError(token)
        elif token == ")":
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(token)
    return stack[0]


def _text(token: str) -> str:
    return token[1:-1].replace("''", "'")


class _Reader:
    def __init__(
        self,
        scope: Scope,
        table: list[Any],
        location: Location,
        intrinsic_types: Scope,
        cuda_module: FindModule,
    ) -> None:
        self._cuda_module = cuda_module
        self._scope = scope
        self._location = location
        self._intrinsic_types = intrinsic_types
        self._entries = {table[at]: table[at + 1 : at + 6] for at in range(0, len(table), 6)}
        self._symbols: dict[str, Symbol] = {}

    def symbol(self, number: str) -> Symbol:
        if number not in self._symbols:
            name = _text(self._entries[number][0]).lower()
            self._symbols[number] = Opaque(name)
            with suppress(*_MALFORMED):  # what cannot be read stays opaque
                self._read(number, name)
        return self._symbols[number]

    def members(self, generic: str, number: str) -> list[tuple[Scope, str]]:
        """A specific from CUDA Fortran brings its twins for device data, which gfortran lacks."""
        if home := self._home_of(number):
            specific = _text(self._entries[number][0]).lower()
            found = home.own(generic) or home.own(home.generic_listing(specific))
            if isinstance(found, Generic):
                return found.members
        return [(self._scope, f"#{number}")]

    def _home_of(self, number: str) -> Scope | None:
        """The module that declares a symbol, if that is CUDA Fortran."""
        return self._cuda_module(_text(self._entries[number][1]))

    def _read(self, number: str, name: str) -> None:
        _, module, _, _, (attributes, components, *rest) = self._entries[number]
        flavor, home = attributes[0], self._home_of(number)
        if home and (original := home.symbols.get(name)):
            self._symbols[number] = original
        elif flavor == "DERIVED" and _text(module) == "__iso_c_binding":
            self._symbols[number] = self._intrinsic_types.symbols[name]
        elif flavor == "DERIVED":
            type = self._symbols[number] = DerivedType(name, self._scope)
            for _, label, spec, shape, *others in components:
                flags, *_ = (
                    item
                    for item in others
                    if item[:1] and isinstance(item[0], str) and len(item) > 6
                )
                component = self._variable(_text(label), spec, flags, shape)
                if _holds(component, type):
                    raise ValueError(name)
                type.components[component.name] = component
                if others[-1][:1] in (["CONSTANT"], ["ARRAY"], ["STRUCTURE"], ["NULL"]):
                    component.attributes.add(Attribute.INITIALIZED)
                    with suppress(*_MALFORMED):
                        component.value = _fitted(self._value(others[-1]), component)
            sizes.measure_type(type, self._location)
            first = next(iter(type.components.values()), None)
            if attributes[6] != "0" and first and not first.holder:
                type.parent = as_type(first.type) if isinstance(first.type, DerivedType) else None
            if "SPECIFIC" in repr(rest) or "FINAL" in repr(attributes):
                type.bindings["#"] = Binding("#", None)
        elif flavor in ("PARAMETER", "VARIABLE"):
            spec, _, _, _, *rest = rest
            value = rest.pop(0) if flavor == "PARAMETER" else None
            variable = self._symbols[number] = self._variable(name, spec, attributes, rest[0])
            if value:
                variable.attributes.add(Attribute.PARAMETER)
                variable.value = _fitted(self._value(value), variable)
        elif flavor == "PROCEDURE":
            is_scalar = {"DIMENSION", "ELEMENTAL", "GENERIC"}.isdisjoint(attributes)
            spec, _, _, formals, shape, result, *_ = rest
            known = self._type(spec) if "FUNCTION" in attributes and is_scalar else None
            self._symbols[number] = Opaque(name, known)
            if "MODULE_PROCEDURE" in attributes:
                procedure = SeparateProcedure(name, known, None, [*map(self.symbol, formals)])
                if "FUNCTION" in attributes:
                    result_name = _text(self._entries[result][0])
                    procedure.result = self._variable(result_name, spec, attributes, shape)
                self._symbols[number] = procedure

    def _variable(self, name: str, spec: list[Any], flags: list[str], shape: list[Any]) -> Variable:
        variable = Variable(name, self._scope, self._location, self._type(spec))
        variable.attributes = {_ATTRIBUTES[flag] for flag in flags if flag in _ATTRIBUTES}
        if spec[0] == "CLASS":
            variable.rank = -1
            variable.attributes.add(Attribute.POLYMORPHIC)
        elif shape:
            variable.rank = int(shape[0])
            if not -1 <= variable.rank <= _HIGHEST_RANK:
                raise ValueError(shape)
            if shape[2] == "EXPLICIT":
                with suppress(*_MALFORMED):  # a dummy's bounds need not be constant
                    limits: list[Any] = [self._value(limit) for limit in shape[3:]]
                    if [type(limit) for limit in limits] == [int, int] * variable.rank:
                        variable.bounds = list(zip(limits[::2], limits[1::2], strict=True))
        return variable

    def _type(self, spec: list[Any]) -> Type | None:
        if spec[0] == "DERIVED":
            return as_type(self.symbol(spec[1]))
        if spec[0] == "CHARACTER":
            lengths = [item[0] for item in spec if item[:1] and item[0][:1] == ["CONSTANT"]]
            length = max(int(_text(lengths[0][3])), 0) if lengths else None
            return Scalar("character", int(spec[1]), length)
        known = spec[1] in _KINDS.get(spec[0], ())
        return Scalar(spec[0].lower(), int(spec[1])) if known else None

    def _value(self, expression: list[Any]) -> Value:
        form, spec, _, *rest = expression
        if form == "ARRAY":
            items = [self._value(item[0]) for item in rest[0]]
            return ArrayValue(tuple(int(_text(n)) for n in rest[1]) or (len(items),), items)
        type = self._type(spec)
        if form == "STRUCTURE" and isinstance(type, DerivedType):
            return dict(
                zip(type.components, (self._value(item[0]) for item in rest[0]), strict=True)
            )
        match spec[0] if form == "CONSTANT" else "":
            case "INTEGER":
                return int(_text(rest[0]))
            case "REAL":
                return _real(rest[0])
            case "COMPLEX":
                return complex(_real(rest[0]), _real(rest[1]))
            case "LOGICAL":
                return bool(rest[0] != "0")
            case "CHARACTER" if "\\" not in rest[1]:
                return _text(rest[1])
        raise ValueError(form)


def _holds(component: Variable, type: DerivedType) -> bool:
    """Whether `type` would lie within itself, as only a damaged file can say."""
    within, seen = [component], set()
    for each in within:
        if isinstance(each.type, DerivedType) and not each.holder and each.type not in seen:
            seen.add(each.type)
            within += each.type.components.values()
    return type in seen


def _fitted(value: Value, variable: Variable) -> Value:
    """`value` in the type and shape of `variable`. Raises ValueError if it is of another sort."""
    declared, bounds = variable.type, variable.bounds or []
    if variable.rank != len(bounds) or (isinstance(value, ArrayValue) and not bounds):
        raise ValueError(variable.name)
    constants.check_size(1, declared, variable.location)
    items: list[Value] = []
    for item in items_of(value):
        if isinstance(declared, DerivedType) and isinstance(item, dict):
            parts = declared.components.items()
            items.append({name: _fitted(item[name], component) for name, component in parts})
        elif isinstance(declared, Scalar) and type(item) is _VALUES[declared.category]:
            items.append(convert(item, declared))
        else:
            raise ValueError(variable.name)
    return constants.broadcast(vector(items) if isinstance(value, ArrayValue) else items[0], bounds)


def _real(token: str) -> float:
    digits, _, exponent = _text(token).partition("@")
    return float.fromhex(f"{digits}p{4 * int(exponent)}")
