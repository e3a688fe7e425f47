"""Makes symbols of the entries of a `.mod` file. What cannot be read stays opaque."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cufc.diagnostics import Location, SourceError
from cufc.ir.types import Scalar
from cufc.semantics import sizes
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.gfortran_modules.files import (
    MALFORMED,
    UNREADABLE,
    Contents,
    Entry,
    read_contents,
    text_of,
)
from cufc.semantics.gfortran_modules.values import fitted, value_of
from cufc.semantics.symbols import (
    Assumed,
    Binding,
    DerivedType,
    Generic,
    Opaque,
    Procedure,
    Scope,
    ScopeKind,
    Symbol,
    Type,
    Variable,
    as_type,
)
from cufc.syntax import tree
from cufc.syntax.declarations import AttributeSpec, Header
from cufc.syntax.kinds import Kind
from cufc.syntax.structure import Construct, Part

_HIGHEST_RANK = 15
_KINDS = {
    "INTEGER": ("1", "2", "4", "8", "16"), "LOGICAL": ("1", "2", "4", "8", "16"),
    "REAL": ("4", "8", "10", "16"), "COMPLEX": ("4", "8", "10", "16"),
}  # fmt: skip
_ATTRIBUTES = {
    "ALLOCATABLE": Attribute.ALLOCATABLE,
    "ASYNCHRONOUS": Attribute.ASYNCHRONOUS,
    "CONTIGUOUS": Attribute.CONTIGUOUS,
    "DUMMY": Attribute.DUMMY,
    "IN_COMMON": Attribute.COMMON,
    "IN_NAMELIST": Attribute.NAMELIST,
    "OPTIONAL": Attribute.OPTIONAL,
    "PARAMETER": Attribute.PARAMETER,
    "POINTER": Attribute.POINTER,
    "PROTECTED": Attribute.PROTECTED,
    "TARGET": Attribute.TARGET,
    "VALUE": Attribute.VALUE,
    "VOLATILE": Attribute.VOLATILE,
}
_INTENTS = {"IN": Intent.IN, "OUT": Intent.OUT, "INOUT": Intent.INOUT}
_ASSUMED = {"ASSUMED_SHAPE": Assumed.SHAPE, "ASSUMED_SIZE": Assumed.SIZE}
_PREFIXES = {
    "PURE": "pure", "ELEMENTAL": "elemental", "RECURSIVE": "recursive", "MODULE_PROCEDURE": "module"
}  # fmt: skip
_RELATIONS = ("==", "/=", ">", ">=", "<", "<=")  # listed twice: .eq. has a number of its own
_OPERATORS = [
    f"operator({operator})"
    for operator in (
        *("+", "-", "+", "-", "*", "/", "**", "//", ".and.", ".or.", ".eqv.", ".neqv."),
        *(*_RELATIONS, *_RELATIONS, ".not."),
    )
]
_ASSIGNMENT = "assignment(=)"  # follows the operators
_NO_ARG_CHECK = 1 << 5  # among the bits of !GCC$ ATTRIBUTES
# Standard procedures that ask only for the type of an argument, wherever that lives.
_INQUIRIES = ("mpi_sizeof", "pmpi_sizeof", "ieee_support_")


@dataclass
class Library:
    """What the reader of one module needs to know of the others."""

    intrinsic_types: Scope  # declares c_ptr, which must be one type however it is reached
    cuda_module: Callable[[str], Scope | None]  # has the attributes that gfortran never saw
    known: dict[tuple[str, str], Symbol]  # by module and name: two modules may pass on one entity


def read_gfortran_module(path: Path, used_at: Location, library: Library) -> Scope:
    scope = Scope(ScopeKind.MODULE, path.stem, origin="gfortran", saves_all=True)
    try:
        contents = read_contents(path, used_at)
        scope.digest = contents.digest
        _Reader(scope, contents, used_at, library).fill()
    except (*UNREADABLE, *MALFORMED) as problem:
        message = f"'{path}' is not a module file that gfortran wrote"
        raise SourceError(used_at, message, "compile that module again") from problem
    return scope


class _Reader:
    def __init__(
        self, scope: Scope, contents: Contents, location: Location, library: Library
    ) -> None:
        self._scope = scope
        self._contents = contents
        self._entries = contents.entries
        self._location = location
        self._library = library
        self._symbols: dict[str, Symbol] = {}

    def fill(self) -> None:
        contents, symbols = self._contents, self._scope.symbols
        for name, number in contents.exports:
            is_gfortrans = name.startswith("__")
            if not is_gfortrans and (name[0].isupper() or name not in symbols):
                symbols[name.lower()] = self._symbol(number)
        for name, _, *members in contents.generics:
            self._add_generic(text_of(name), members)
        for name, _, *members in contents.defined_operators:
            self._add_generic(f"operator(.{text_of(name)}.)", members)
        operators = zip([*_OPERATORS, _ASSIGNMENT], contents.intrinsic_operators, strict=False)
        for name, members in operators:
            if members:
                self._add_generic(name, members)
        for group in contents.equivalences:
            for member in group[1::2]:
                if isinstance(variable := self._symbol(member[3]), Variable):
                    variable.attributes.add(Attribute.EQUIVALENCE)

    def _add_generic(self, name: str, numbers: list[str]) -> None:
        present = self._scope.symbols.get(name)
        members = present.members if isinstance(present, Generic) else []
        members += [each for number in numbers for each in self._members(name, number)]
        if isinstance(present, Procedure):
            self._scope.shadowed[name] = present
        self._scope.symbols[name] = Generic(name, list(dict.fromkeys(members)), as_type(present))

    def _members(self, generic: str, number: str) -> list[tuple[Scope, str]]:
        """A specific from CUDA Fortran brings its twins for device data, which gfortran lacks."""
        entry = self._entries[number]
        if home := self._library.cuda_module(entry.module):
            found = home.own(generic) or home.own(home.generic_listing(entry.name.lower()))
            if isinstance(found, Generic):
                return found.members
        is_type = entry.name[0].isupper()
        return [] if is_type else [(self._scope, self._specific(number))]

    def _specific(self, number: str) -> str:
        """A name by which the module's scope knows a procedure that may be private or renamed."""
        self._scope.shadowed[f"#{number}"] = self._symbol(number)
        return f"#{number}"

    def _symbol(self, number: str) -> Symbol:
        if number not in self._symbols:
            entry, known = self._entries[number], self._library.known
            key = entry.module, entry.identity
            self._symbols[number] = known.get(key) or Opaque(entry.name.lower())
            if key not in known:
                try:
                    self._read(number)
                except MALFORMED:
                    if isinstance(self._symbols[number], DerivedType):  # its layout would be wrong
                        self._symbols[number] = Opaque(entry.name.lower())
                if entry.module and not isinstance(self._symbols[number], Opaque):
                    known[key] = self._symbols[number]
        return self._symbols[number]

    def _read(self, number: str) -> None:
        entry = self._entries[number]
        name, flavor = entry.name.lower(), entry.flags[0]
        home = self._library.cuda_module(entry.module)
        original = home.symbols.get(name) if home else None
        if home and original and (flavor != "PARAMETER" or home.origin == "runtime"):
            self._symbols[number] = original
        elif original:  # the host sees the value in this file, whatever that module says now
            self._symbols[number], constant = original, self._data(entry, self._scope)
            constant.value = fitted(value_of(entry.value, self._type), constant)
            self._symbols[number] = constant
        elif flavor == "DERIVED" and entry.module == "__iso_c_binding":
            self._symbols[number] = self._library.intrinsic_types.symbols[name]
        elif flavor == "DERIVED":
            type = self._symbols[number] = DerivedType(name, self._scope)
            self._read_components(type, entry)
            self._read_bindings(type, entry)
        elif flavor in ("PARAMETER", "VARIABLE"):
            variable = self._symbols[number] = self._data(entry, self._scope)
            if "IS_BIND_C" in entry.flags and not variable.has(Attribute.COMMON):
                variable.binding = entry.label
            elif flavor == "VARIABLE":  # this module may only pass it on
                variable.binding = f"__{entry.module}_MOD_{name}"
            if entry.value:
                variable.value = fitted(value_of(entry.value, self._type), variable)
        elif flavor == "PROCEDURE":
            self._symbols[number] = self._callable(entry)

    def _read_components(self, type: DerivedType, entry: Entry) -> None:
        for _, label, spec, shape, *others in entry.components:
            flags, *_ = (
                item for item in others if item[:1] and isinstance(item[0], str) and len(item) > 6
            )
            component = self._variable(text_of(label), self._scope, spec, flags, shape)
            if "PROC_POINTER" in flags:
                component = Variable(component.name, self._scope, self._location)
                component.attributes |= {Attribute.PROCEDURE, Attribute.POINTER}
            if _holds(component, type):
                raise ValueError(type.name)
            type.components[component.name] = component
            initial = others[-2 if "PROC_POINTER" in flags else -1]
            if initial[:1] in (["CONSTANT"], ["ARRAY"], ["STRUCTURE"], ["NULL"]):
                component.attributes.add(Attribute.INITIALIZED)
                with suppress(*MALFORMED):
                    component.value = fitted(value_of(initial, self._type), component)
        sizes.measure_type(type, self._location)
        first = next(iter(type.components.values()), None)
        is_extension = entry.flags[6] != "0"
        if is_extension and first and not first.holder and isinstance(first.type, DerivedType):
            type.parent = first.type
        type.is_abstract = "ABSTRACT" in entry.flags
        type.is_sequence = "SEQUENCE" in entry.flags or "IS_BIND_C" in entry.flags

    def _read_bindings(self, type: DerivedType, entry: Entry) -> None:
        finals, named, defined, intrinsic = entry.bound_procedures
        type.has_final = bool(finals)
        bindings = [(text_of(name), binding) for name, binding in named]
        bindings += [(f"operator(.{text_of(name)}.)", binding) for name, binding in defined]
        for number, binding in intrinsic:
            is_operator = int(number) < len(_OPERATORS)
            bindings.append((_OPERATORS[int(number)] if is_operator else _ASSIGNMENT, binding))
        for name, (_, _, passing, form, _, dummy, _, target) in bindings:
            if form == "GENERIC":
                listed = type.generics.setdefault(name, [])
                listed += [each for each in map(text_of, target[1::2]) if each not in listed]
            else:
                passed = text_of(dummy) if passing == "PASS" else None
                type.bindings[name] = Binding(self._specific(target), passed)

    def _callable(self, entry: Entry) -> Procedure | Opaque:
        """A procedure, a procedure pointer or a dummy procedure."""
        flags, interface = entry.flags, entry.type[2]
        is_scalar_function = "FUNCTION" in flags and not {"DIMENSION", "GENERIC"} & set(flags)
        has_interface = flags[3] != "UNKNOWN" and {"FUNCTION", "SUBROUTINE"} & set(flags)
        if not has_interface or "INTRINSIC" in flags:
            is_known = is_scalar_function and "ELEMENTAL" not in flags
            return Opaque(entry.name, self._type(entry.type) if is_known else None)
        declared = entry
        for _ in self._entries:  # a damaged file may name interfaces in a circle
            if interface == "0":
                break
            declared = self._entries[interface]
            interface = declared.type[2]
        if declared.flags[3] == "UNKNOWN" or "INTRINSIC" in declared.flags:
            return Opaque(entry.name)
        procedure = self._procedure(declared)
        if declared is entry and not {"DUMMY", "PROC_POINTER"} & set(flags):
            return procedure
        return Opaque(entry.name, interface=procedure)

    def _procedure(self, entry: Entry) -> Procedure:
        """Its dummies are read when they are first asked for."""
        flags = entry.flags
        is_function = "FUNCTION" in flags
        header = Header(tree.generated(entry.name, self._location), binding=entry.label or None)
        prefixes = [prefix for flag, prefix in _PREFIXES.items() if flag in flags]
        if "ELEMENTAL" in flags and "PURE" not in flags:
            prefixes.append("impure")
        header.prefixes = {prefix: AttributeSpec(prefix, 0, 0) for prefix in prefixes}
        dummies = [self._entries[number] if number != "0" else None for number in entry.dummies]
        header.dummies = [dummy.name if dummy else "*" for dummy in dummies]
        result = self._entries.get(entry.result, entry) if is_function else None
        header.result = result.name if result else ""

        def build() -> Scope:
            scope = Scope(ScopeKind(kind.value), entry.name, self._scope, procedure)
            for dummy in filter(None, dummies):
                with suppress(*MALFORMED):
                    scope.symbols[dummy.name] = self._dummy(dummy, scope)
            with suppress(*MALFORMED):
                if result and (result is entry or result.flags[0] != "PROCEDURE"):
                    variable = scope.symbols[result.name] = self._data(result, scope)
                    variable.attributes -= {Attribute.DUMMY, Attribute.OPTIONAL}
                    variable.attributes.add(Attribute.RESULT)
            return scope

        kind = Kind.FUNCTION if is_function else Kind.SUBROUTINE
        construct = Construct(kind, [Part(header.name.statement)], None)
        procedure = Procedure(entry.name, self._scope, header, construct, build, is_interface=True)
        return procedure

    def _dummy(self, entry: Entry, scope: Scope) -> Symbol:
        if entry.flags[0] == "PROCEDURE":
            return self._callable(entry)
        dummy = self._data(entry, scope)
        if int(entry.flags[5]) & _NO_ARG_CHECK:
            dummy.ignored = "tkrd"
        elif scope.name.startswith(_INQUIRIES) and dummy.name == "x":
            dummy.ignored = "d"
        return dummy

    def _data(self, entry: Entry, scope: Scope) -> Variable:
        return self._variable(entry.name, scope, entry.type, entry.flags, entry.shape)

    def _variable(
        self, name: str, scope: Scope, spec: list[Any], flags: list[str], shape: list[Any]
    ) -> Variable:
        attributes = {_ATTRIBUTES[flag] for flag in flags if flag in _ATTRIBUTES}
        if spec[0] == "CLASS":
            # gfortran wraps the object in a type of its own, whose first component describes it.
            _, _, spec, shape, _, _, inner, *_ = self._entries[spec[1]].components[0]
            attributes.add(Attribute.POLYMORPHIC)
            if "ALLOCATABLE" in inner:
                attributes.add(Attribute.ALLOCATABLE)
            if "CLASS_POINTER" in inner:
                attributes.add(Attribute.POINTER)
        elif spec[0] == "ASSUMED":
            attributes.add(Attribute.ASSUMED_TYPE)
        variable = Variable(name, scope, self._location, self._type(spec))
        variable.attributes = attributes | {Attribute.TYPED}
        variable.intent = _INTENTS.get(flags[1], Intent.UNSPECIFIED)
        if shape:
            self._give_shape(variable, *shape)
        return variable

    def _give_shape(self, variable: Variable, rank: str, _: str, form: str, *limits: Any) -> None:
        variable.rank = -1 if form == "ASSUMED_RANK" else int(rank)
        if not -1 <= variable.rank <= _HIGHEST_RANK:
            raise ValueError(rank)
        variable.assumes = _ASSUMED.get(form) if variable.rank > 0 else None
        if form == "EXPLICIT":
            with suppress(*MALFORMED):  # a dummy's bounds need not be constant
                values: list[Any] = [value_of(limit, self._type) for limit in limits]
                if [type(value) for value in values] == [int, int] * variable.rank:
                    variable.bounds = list(zip(values[::2], values[1::2], strict=True))

    def _type(self, spec: list[Any]) -> Type | None:
        if spec[0] == "DERIVED":
            is_unlimited = self._entries[spec[1]].name == "STAR"
            return None if is_unlimited else as_type(self._symbol(spec[1]))
        if spec[0] == "CHARACTER":
            lengths = [item[0] for item in spec if item[:1] and item[0][:1] == ["CONSTANT"]]
            length = max(int(text_of(lengths[0][3])), 0) if lengths else None
            return Scalar("character", int(spec[1]), length)
        known = spec[1] in _KINDS.get(spec[0], ())
        return Scalar(spec[0].lower(), int(spec[1])) if known else None


def _holds(component: Variable, type: DerivedType) -> bool:
    """Whether `type` would lie within itself, as only a damaged file can say."""
    within, seen = [component], set()
    for each in within:
        if isinstance(each.type, DerivedType) and not each.holder and each.type not in seen:
            seen.add(each.type)
            within += each.type.components.values()
    return type in seen
