"""Picks out the host statements that involve CUDA. All others go to gfortran unread."""

from collections.abc import Callable
from functools import cache

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.semantics.device_aliases import aliases_in
from cufc.semantics.host_queries import wants_contiguous_descriptor
from cufc.semantics.symbols import (
    DerivedType,
    Generic,
    Intrinsic,
    Opaque,
    Procedure,
    Scope,
    Symbol,
    Variable,
)
from cufc.syntax.executable import functions_named, is_elaborate_concurrent
from cufc.syntax.kinds import Kind
from cufc.syntax.liberties import needs_lowering
from cufc.syntax.statement import Statement

_PASSIVE = (Kind.DIRECTIVE, Kind.FORMAT, Kind.DATA, Kind.ENTRY)
_TAKE_DEVICE_ADDRESSES = ("c_f_pointer", "c_associated", "c_devloc")


class Relevance:
    def __init__(self) -> None:
        self._known: dict[Scope, dict[str, bool]] = {}

    def involves_cuda(self, statement: Statement, scope: Scope) -> bool:
        if statement.kind in _PASSIVE:
            return False
        if scope.file.manages_targets and statement.mentions({"allocate"}):
            return True
        if (known := self._known.get(scope)) is None:
            originals = (each.original.root for each in aliases_in(scope).values())
            known = self._known[scope] = {each.syntax.text.lower(): True for each in originals}
        for name in statement.names():
            if name not in known:
                symbol = scope.lookup(name)
                known[name] = _symbol_does(symbol) or (
                    scope.file.has_directives and may_get_copies(symbol)
                )
            if known[name]:
                return True
        return (
            statement.has_chevrons
            or needs_lowering(statement)
            or is_elaborate_concurrent(statement)
        )


def refuse_missing_cudafor(statement: Statement, scope: Scope) -> None:
    """An undeclared function with a name like cudafor's would fail only at the link."""
    for name in functions_named(statement, "cuda"):
        if name.name.isalnum() and scope.lookup(name.name) is None and scope.lookup("cudasuccess"):
            message = f"cufc's cudafor has no function '{name.text}'"
            help = "check its spelling, or declare a bind(c) interface to CUDA's own"
            raise SourceError(name.location, message, help)


def _symbol_does(symbol: Symbol | None) -> bool:
    match symbol:
        case Variable():
            is_ours = symbol.memory is not Memory.HOST or symbol.is_mapped_when_allocated
            return is_ours or _type_does(symbol.type)
        case DerivedType():
            return _type_does(symbol)
        case Procedure() if symbol.is_from_gfortran:
            return bool(symbol.header.result) and _symbol_does(symbol.result)
        case Procedure():
            takes_addresses = symbol.parent.origin in ("runtime", "library") or any(
                isinstance(dummy, Variable) and dummy.ignored for dummy in symbol.dummies
            )
            return takes_addresses or symbol.involves_cuda or _symbol_does(symbol.result)
        case Generic():
            return _type_does(symbol.type) or any(_symbol_does(s) for *_, s in symbol.specifics)
        case Opaque():
            return _symbol_does(symbol.interface)
        case Intrinsic():
            return symbol.name in _TAKE_DEVICE_ADDRESSES
    return False


def _takes_contiguous(procedure: Procedure) -> bool:
    return any(map(wants_contiguous_descriptor, procedure.dummies))


def may_get_copies(symbol: Symbol | None) -> bool:
    """A procedure, or an object that binds one, for which gfortran would copy mapped arrays."""
    match symbol:
        case Procedure():
            return _takes_contiguous(symbol)
        case Generic():
            return any(may_get_copies(each) for *_, each in symbol.specifics)
        case Opaque():
            return may_get_copies(symbol.interface)
        case Variable(type=DerivedType() as type):
            return _binds(type, _takes_contiguous)
    return False


def _type_does(type: object) -> bool:
    return isinstance(type, DerivedType) and (type.reaches_cuda_data or _binds(type, _is_for_cuda))


@cache
def _binds(outermost: DerivedType, holds: Callable[[Procedure], bool]) -> bool:
    """Whether some chain of components leads to such a binding."""
    types = [outermost]
    for type in types:
        for binding in type.bindings.values():
            bound = type.scope.specific(binding.procedure)
            if isinstance(bound, Procedure) and holds(bound):
                return True
        inner = dict.fromkeys(component.type for component in type.components.values())
        types += [each for each in inner if isinstance(each, DerivedType) and each not in types]
    return False


def _is_for_cuda(procedure: Procedure) -> bool:
    """Whether it takes or gives CUDA data."""
    result = procedure.result
    return procedure.involves_cuda or (result is not None and result.memory is not Memory.HOST)
