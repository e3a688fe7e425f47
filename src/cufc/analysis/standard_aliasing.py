"""Whether two names may reach the same data in standard Fortran, whose pointers need targets.

`aliasing.py` allows for more, since CUDA programs point to any array through its address.
"""

from cufc.analysis import aliasing, paths
from cufc.analysis.paths import Path
from cufc.ir.types import Memory, Scalar
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Variable


def may_alias(one: Path, other: Path) -> bool:
    if paths.overlap(one, other):
        return True
    mine, theirs = paths.root_of(one), paths.root_of(other)
    if mine.scope is not theirs.scope and mine.has(Attribute.COMMON):
        return theirs.has(Attribute.COMMON) or aliasing.may_alias(one, other)
    if _are_other_fields(one, other):
        return False
    return aliasing.may_alias(one, other) and _is_exposed(one) and _is_exposed(other)


def _are_other_fields(one: Path, other: Path) -> bool:
    """Such as `grid%u` and `grid%v`, which lie apart whatever pointers lead to them."""
    names = set()
    for path in one, other:
        root, *components = (step for step in path if isinstance(step, Variable))
        if not components or root.has(Attribute.EQUIVALENCE) or root.cray_pointer:
            return False
        if components[-1].has(Attribute.POINTER) or not isinstance(components[-1].type, Scalar):
            return False
        names.add(components[-1].name)
    return len(names) > 1


def _is_exposed(path: Path) -> bool:
    root = paths.root_of(path)
    is_marked = root.has(Attribute.TARGET, Attribute.EQUIVALENCE)
    return is_marked or aliasing.is_indirect(path) or root.memory is Memory.DEVICE
