"""Writes the routine that copies a derived type with CUDA components.

gfortran's own copy would put those components in host memory. The routine is CUDA Fortran, and is
lowered like the user's.
"""

from cufc.diagnostics import Location
from cufc.ir.types import Memory
from cufc.lowering import names
from cufc.semantics.symbols import DerivedType, Variable
from cufc.syntax.statement import Segment, Statement
from cufc.syntax.structure import Construct, nest


def copier(type: DerivedType, location: Location) -> Construct:
    lines = [
        f"impure elemental subroutine {names.copier_of(type)}(cufc_to, cufc_from)",
        f"type({type.name}), intent(inout), target :: cufc_to",
        f"type({type.name}), intent(in), target :: cufc_from",
        "intrinsic :: allocated, loc",
        "if (loc(cufc_to) == loc(cufc_from)) return",
        *(line for component in type.components.values() for line in _copy(component)),
        "end subroutine",
    ]
    (construct,) = nest(
        [Statement(line, [Segment(0, location._replace(column=0))]) for line in lines]
    )
    assert isinstance(construct, Construct)
    return construct


def _copy(component: Variable) -> list[str]:
    to, source = f"cufc_to%{component.name}", f"cufc_from%{component.name}"
    if component.has("pointer"):
        return [f"{to} => {source}"]
    if not component.has("allocatable"):
        return [f"{to} = {source}"]
    is_plain = component.memory is Memory.HOST and not getattr(
        component.type, "owns_cuda_data", False
    )
    return [
        f"if (allocated({to})) deallocate({to})",
        f"if (allocated({source})) "
        + (f"{to} = {source}" if is_plain else f"allocate({to}, source={source})"),
    ]
