"""How the host holds each CUDA variable.

Allocatables, pointers and dummies stay as they are: gfortran only passes their addresses around.
Data of fixed size has no address of its own to set, so it takes one of the two forms here.
"""

from cufc.ir.types import Memory
from cufc.semantics.symbols import Variable


def _has_own_storage(variable: Variable) -> bool:
    is_borrowed = variable.has("dummy", "associate", "parameter", "result") or variable.cray_pointer
    return variable.memory.device_reaches and not (variable.holder or is_borrowed)


def is_shadowed(variable: Variable) -> bool:
    """Saved device data. Its declaration stays as a shadow, and each use looks up the real one."""
    is_static = variable.is_saved or variable.memory is Memory.CONSTANT
    return _has_own_storage(variable) and is_static and not variable.memory.host_reaches


def is_made_allocatable(variable: Variable) -> bool:
    """Local or managed data. It is declared allocatable, and allocated before its first use."""
    return _has_own_storage(variable) and not is_shadowed(variable)


def lives_in_region(variable: Variable) -> bool:
    """Whether it gets `cuf.alloc` on entry to its scope and `cuf.free` on the way out."""
    is_allocatable = variable.has("allocatable") and variable.memory is not Memory.HOST
    is_local = not (variable.is_saved or variable.has("dummy", "result"))
    return is_local and (is_allocatable or is_made_allocatable(variable))
