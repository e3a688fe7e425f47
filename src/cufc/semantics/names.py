"""Names that generated code in different files must agree on."""

import hashlib
import re
from collections.abc import Iterator
from itertools import count

from cufc.semantics.symbols import DerivedType, Procedure, Scope, Variable

_LONGEST = 63  # Fortran's limit
_LONGEST_UNHASHED_NAME = 48


def generated(*parts: str) -> str:
    """A Fortran name in cufc's own space. Different parts give different names."""
    name = "cufc_" + "_".join(re.sub(r"\W", "_", part.lower()) for part in parts)
    return f"{name[: _LONGEST - 9]}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:8]}"


def launcher_of(kernel: Procedure) -> str:
    return generated("launch", _owner(kernel), kernel.name)


def body_of(procedure: Procedure) -> str:
    """The module file that holds a device procedure for callers that see only its interface."""
    return generated("body", _owner(procedure), procedure.name)


def symbol_of(procedure: Procedure) -> str:
    """What the device link knows a procedure by."""
    return procedure.header.binding or generated("device", _owner(procedure), procedure.name)


def is_from_c(symbol: str) -> bool:
    return not symbol.startswith("cufc_device_")


def witness_of(procedure: Procedure) -> str:
    """The symbol that an object defines if this may be called while launches are held."""
    if label := procedure.header.binding:
        return generated("joins", label, "c", label.encode().hex())
    owner, home = _owner(procedure), procedure.parent.module
    is_shared = procedure.implements or "module" in procedure.header.prefixes
    # Each submodule may have a procedure of its own by one name.
    return witness_named(procedure.name, home.name if home and owner and not is_shared else owner)


def witness_named(name: str, module: str = "") -> str:
    return generated("joins", name, module)


def external_body(name: str) -> str:
    return generated("body", "", name)


def accessor_of(variable: Variable) -> str:
    return generated("get", variable.scope.name, variable.name)


def linker_name_of(variable: Variable) -> str:
    """As gfortran names a variable of a module."""
    return variable.binding or f"__{variable.scope.name.replace('@', '.')}_MOD_{variable.name}"


def linker_names_of(procedure: Procedure) -> set[str]:
    """gfortran may name one in a submodule after that, or after its module."""
    module, name = procedure.parent.module, procedure.name
    if procedure.header.binding or module is None:
        return {procedure.header.binding or f"{name}_"}
    return {f"__{each}_MOD_{name}" for each in (_owner(procedure), module.name.replace("@", "."))}


def made_for_type(role: str, type: DerivedType) -> str:
    """The linker's name of what gfortran makes for a module's type: its "vtab" or its "copy"."""
    module = type.scope.name.replace("@", ".")
    name = f"{module}_{type.name.capitalize()}"
    if len(name) > _LONGEST_UNHASHED_NAME:
        hashed = 0
        for byte in name.encode():
            hashed = (hashed * 65599 + byte) % 2**32
        name = f"{hashed % 10**8:X}"
    return f"__{module}_MOD___{role}_{name}"


def of_common(member: Variable) -> str:
    """The linker's name of its block."""
    block = member.common_block or ""
    return member.scope.common_labels.get(block) or (f"{block}_" if block else "__BLNK__")


def of_saved(variable: Variable) -> Iterator[str]:
    """For a saved variable of device code. Namesakes in BLOCKs take these names in turn."""
    units = dict.fromkeys(scope.unit for scope in variable.scope.enclosing())
    # Callers find an external procedure in a module of cufc's making.
    path = [unit.name for unit in units if unit.parent and not unit.name.startswith("cufc_body_")]
    return (generated("saved", variable.name, *path, str(number)) for number in count())


def handle_of(launcher: str) -> str:
    """The function that identifies a kernel to cudafor."""
    return launcher.replace("cufc_launch", "cufc_handle", 1)


def alias_of(scope: Scope, specific: str) -> str:
    """The generic whose only member is a specific that gfortran could not tell from its twin."""
    return generated("call", scope.name, specific)


def _owner(procedure: Procedure) -> str:
    is_external = procedure.is_interface and "module" not in procedure.header.prefixes
    module = procedure.parent.module
    return "" if is_external or module is None else module.name.partition("@")[0]
