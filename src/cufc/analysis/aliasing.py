"""Whether two names may reach the same data, and so whether an assignment needs a temporary."""

from cufc.analysis import paths
from cufc.analysis.accesses import Access, Accesses, Effects, Mode
from cufc.analysis.paths import Path
from cufc.ir.types import Memory, Scalar
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.equality import key_of
from cufc.semantics.symbols import DerivedType, Type, Variable


def may_alias(one: Path, other: Path) -> bool:
    mine, theirs = paths.root_of(one), paths.root_of(other)
    if _are_other_components(one, other):
        return False
    if (is_indirect(one) and _can_be_reached(other)) or (
        is_indirect(other) and _can_be_reached(one)
    ):
        return True
    if mine is theirs:
        return paths.overlap(one, other)
    if mine.has(Attribute.EQUIVALENCE) and theirs.has(Attribute.EQUIVALENCE):
        return True
    if mine.has(Attribute.COMMON) and theirs.has(Attribute.COMMON):
        blocks = {mine.common_block, theirs.common_block} - {None}
        if mine.scope is not theirs.scope and len(blocks) < 2:
            return True
    are_targets = mine.has(Attribute.TARGET) and theirs.has(Attribute.TARGET)
    return are_targets and (mine.has(Attribute.DUMMY) or theirs.has(Attribute.DUMMY))


def _are_other_components(one: Path, other: Path) -> bool:
    """Such as `p%u` and `q(1:n)%v`, which lie apart whichever objects of their type hold them."""
    mine, theirs = paths.variables_in(one), paths.variables_in(other)
    if not (mine[1:] and theirs[1:]):
        return False
    if any(root.has(Attribute.EQUIVALENCE) or root.cray_pointer for root in (mine[0], theirs[0])):
        return False
    if not (isinstance(mine[-1].type, Scalar) and isinstance(theirs[-1].type, Scalar)):
        return False  # one might own the object of which the other is a part
    if mine[-1].holder is theirs[-1].holder is Attribute.ALLOCATABLE:
        if mine[-1].name != theirs[-1].name:
            return True
    for component, counterpart, whole in zip(
        mine[:0:-1], theirs[:0:-1], mine[-2::-1], strict=False
    ):
        if Attribute.POINTER in (component.holder, counterpart.holder):
            break
        if component is not counterpart:
            return {component, counterpart} <= _own_components(whole.type)
    return False


def _own_components(type: Type | None) -> set[Variable]:
    """Without the parent, which is no object of its own."""
    if not isinstance(type, DerivedType):
        return set()
    return {*[*type.components.values()][bool(type.parent) :]}


def is_indirect(path: Path) -> bool:
    """Whether the data is found by an address that the program sets."""
    root = paths.root_of(path)
    is_overlaid = root.memory is Memory.SHARED and root.is_assumed_size
    is_result = isinstance(root, typed.AssociateName) and typed.is_variable(root.selector)
    return paths.follows_pointer(path) or is_overlaid or is_result or root.cray_pointer is not None


def _can_be_reached(path: Path) -> bool:
    """CUDA programs point to arrays that are no targets, through their addresses."""
    root = paths.root_of(path)
    is_number = root.rank == 0 and isinstance(root.type, Scalar)
    return not is_number or root.has(Attribute.TARGET) or is_indirect(path)


def may_share(one: typed.Expr, other: typed.Expr) -> bool:
    if isinstance(one, typed.Designator) and isinstance(other, typed.Designator):
        return may_alias(paths.path_of(one), paths.path_of(other))
    return typed.is_variable(one) and typed.is_variable(other)


def may_read(effects: Effects, path: Path) -> bool:
    reads = (access for access in effects.accesses if access.mode is Mode.READ)
    return bool(effects.calls) or any(may_alias(path, access.path) for access in reads)


def stores_disturb(
    accesses: Accesses, target: typed.Designator, value: typed.Expr, is_in_step: bool = True
) -> bool:
    """Whether storing one element of `target` could change a later element of `value`.

    Scalars, constructors and the results of functions that are not elemental are evaluated first.
    """
    if value.rank == 0 or value.value is not None or isinstance(value, typed.ArrayConstructor):
        return False
    match value:
        case typed.Designator():
            return may_share(target, value) and not (is_in_step and _are_in_step(target, value))
        case typed.Call() if not value.procedure.is_elemental:
            return typed.is_variable(value)
        case typed.Call() if may_read(
            unlisted(accesses.of_expression(value)), paths.path_of(target)
        ):
            return True
        case typed.IntrinsicCall():
            is_in_step &= value.signature.takes_arrays_elementally
    return True in [stores_disturb(accesses, target, each, is_in_step) for each in value.children()]


def unlisted(effects: Effects) -> Effects:
    """What callees do to data other than their arguments."""

    def is_beyond(access: Access) -> bool:
        return access.is_hidden or paths.follows_pointer(
            access.path[len(paths.path_of(access.place)) :]
        )

    return Effects([*filter(is_beyond, effects.accesses)], effects.calls)


def iterations_disturb(effects: Effects, target: typed.Designator) -> bool:
    """Whether one assignment of a FORALL may read what it stores for other indices."""
    own, path = key_of(target), paths.path_of(target)

    def is_own(access: Access) -> bool:
        """An element that starts a sequence is spelled alike, but its path is the array's."""
        is_alike = not access.is_hidden and key_of(access.place) == own
        return is_alike and paths.is_within(access.path, path)

    others = [each for each in effects.accesses if not is_own(each)] + unlisted(effects).accesses
    return may_read(Effects(others, effects.calls), path)


def _are_in_step(left: typed.Designator, right: typed.Designator) -> bool:
    """Whether two sections of one array can meet only at equal positions: a(:, i) and a(:, j)."""
    is_one_name = left.root.variable is right.root.variable
    chains = [each.parts() if is_one_name else paths.chain_of(each) for each in (left, right)]
    if chains[0][0].root.variable is not chains[1][0].root.variable:
        return False
    if len(chains[0]) != len(chains[1]):
        return False
    if not is_one_name and is_indirect(paths.path_of(left)):
        return False  # a pointer may have moved since an ASSOCIATE followed it
    for mine, theirs in zip(*chains, strict=True):
        if mine is theirs:
            continue
        is_current = mine in left.parts() and theirs in right.parts()
        if isinstance(mine, typed.Indexed) and isinstance(theirs, typed.Indexed):
            for x, y in zip(mine.subscripts, theirs.subscripts, strict=True):
                is_same = (
                    isinstance(x, typed.Triplet)
                    and key_of(x) == key_of(y)
                    and not typed.makes_calls(x)
                    and (is_current or all(each.value is not None for each in x.children()))
                )
                if (x.rank or y.rank) and not is_same:
                    return False
        elif key_of(mine) != key_of(theirs):
            is_same_component = mine.whole is not None and mine.whole is theirs.whole
            if not is_same_component or typed.holder_of(mine) is Attribute.POINTER:
                return False
    return True
