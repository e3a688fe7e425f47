"""Hands the data clauses of a directive to a scope of the runtime.

copyin(s%v(1:n))    →    cufc_capture(parent, s)
                         data%base = 0
                         if (allocated(s%v)) cufc_capture(data, s%v(1:n))
                         cufc_add_clause(scope, data, flags, 's%v(1:n)', parent, [offset, bytes])
"""

from enum import IntFlag

from cufc.analysis import paths
from cufc.ir import runtime
from cufc.lowering import components
from cufc.lowering.host.directives import descriptors
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import Action, Compute, DataClause, DataDirective, Purpose
from cufc.semantics.host_queries import is_polymorphic


class Flags(IntFlag):
    """As in present_table.h."""

    CREATES = 1
    COPIES_IN = 2
    COPIES_OUT = 4
    ZEROES = 8
    MAY_BE_ABSENT = 16
    ONLY_ATTACHES = 32
    FINALIZES = 64
    JOINS_PREVIOUS = 128
    EXTENDS_PREVIOUS = 512
    ALWAYS = 1024
    IS_REQUIRED = 2048
    HAS_ONE_COUNT = 4096
    WITH_COMPONENTS = 8192
    IS_IMPLIED = 16384
    MAY_BE_CALLERS = 65536
    MAY_BE_UPDATED = 131072


_NEED_FIELDS = Flags.CREATES | Flags.COPIES_IN | Flags.COPIES_OUT | Flags.WITH_COMPONENTS
_FLAGS = {
    Action.COPY: Flags.CREATES | Flags.COPIES_IN | Flags.COPIES_OUT,
    Action.COPY_IN: Flags.CREATES | Flags.COPIES_IN,
    Action.COPY_OUT: Flags.CREATES | Flags.COPIES_OUT,
    Action.CREATE: Flags.CREATES,
    Action.DEVICE_RESIDENT: Flags.CREATES,
    Action.NO_CREATE: Flags.MAY_BE_ABSENT,
    Action.PRESENT: Flags(0),
    Action.DELETE: Flags(0),
    Action.ATTACH: Flags.ONLY_ATTACHES,
    Action.DETACH: Flags.ONLY_ATTACHES,
    Action.UPDATE_DEVICE: Flags.COPIES_IN,
    Action.UPDATE_HOST: Flags.COPIES_OUT,
}


def add_clauses(rewrite: Rewrite, directive: DataDirective, scope: str) -> bool:
    """False if none of them gives the runtime anything to do."""
    clauses = [clause for clause in directive.data if _concerns_runtime(clause)]
    if not clauses:
        return False
    only_copies = directive.purpose is Purpose.UPDATE
    adder = _Adder(rewrite, scope, attaches=not only_copies)
    for group in [clauses] if only_copies else _by_array(clauses):
        for at, clause in enumerate(group):
            flags = _flags_of(clause, directive)
            if clause.extends_previous:
                flags |= Flags.EXTENDS_PREVIOUS
            elif at and not only_copies:
                flags |= Flags.JOINS_PREVIOUS
            adder.add(clause, flags)
    return True


def updates_components(directive: DataDirective) -> bool:
    flags = (_flags_of(each, directive) for each in directive.data)
    return directive.purpose is Purpose.UPDATE and any(e & Flags.WITH_COMPONENTS for e in flags)


def _flags_of(clause: DataClause, directive: DataDirective) -> Flags:
    flags, rules, type = _FLAGS[clause.action], directive.mapping, clause.place.type
    may_own = is_polymorphic(clause.place) or getattr(type, "owns_memory", False)
    wanted = {
        Flags.ZEROES: clause.zeroes,
        Flags.FINALIZES: clause.finalizes or directive.finalizes,
        Flags.MAY_BE_ABSENT: clause.may_be_absent or directive.if_present,
        Flags.ALWAYS: clause.always_copies,
        Flags.IS_REQUIRED: clause.is_required,
        Flags.IS_IMPLIED: clause.is_provisional,
        Flags.MAY_BE_CALLERS: directive.purpose is Purpose.ENTER and _may_be_callers(clause.place),
        Flags.MAY_BE_UPDATED: bool(flags & Flags.COPIES_IN) and _may_be_updated(clause, directive),
        Flags.HAS_ONE_COUNT: rules.has_one_count,
        Flags.WITH_COMPONENTS: rules.maps_components
        and may_own
        and clause.action is not Action.PRESENT,
    }
    for flag in filter(wanted.get, wanted):
        flags |= flag
    return flags & ~Flags.CREATES if clause.is_required else flags


def _may_be_callers(place: typed.Designator) -> bool:
    path = paths.path_of(place)
    return paths.root_of(path).has(Attribute.DUMMY) or paths.follows_pointer(path)


def _may_be_updated(clause: DataClause, directive: DataDirective) -> bool:
    """With its object, while this directive holds it."""
    holder = _last_holder(clause.place)
    if isinstance(directive, Compute) or directive.purpose is Purpose.UPDATE or not holder:
        return False
    return directive.mapping.maps_components and components.is_allocatable(holder.component)


def _concerns_runtime(clause: DataClause) -> bool:
    """Device code has its own copy of a named constant, and reaches CUDA memory as it is."""
    place = clause.place
    if clause.action not in _FLAGS or place.root.variable.has(Attribute.PARAMETER):
        return False
    return not place.root.memory.device_reaches or (
        place.root.memory.host_reaches and _last_holder(place) is not None
    )


def _by_array(clauses: list[DataClause]) -> list[list[DataClause]]:
    """Brings together those that name parts of one array or object, or one COMMON block."""
    groups: dict[object, list[DataClause]] = {}
    key: object = None
    for at, clause in enumerate(clauses):
        if clause.common_block:
            key = key if clause.extends_previous else at
        else:
            key = "".join((_last_holder(clause.place) or clause.place.root).syntax.text.split())
            key = key.lower()
        groups.setdefault(key, []).append(clause)
    return [*groups.values()]


def _last_holder(place: typed.Designator) -> typed.ComponentRef | None:
    parts = (each for each in reversed(place.parts()) if isinstance(each, typed.ComponentRef))
    return next((each for each in parts if each.component.holder), None)


class _Adder:
    def __init__(self, rewrite: Rewrite, scope: str, attaches: bool) -> None:
        self._rewrite, self._scope, self._attaches = rewrite, scope, attaches
        self._data, self._parent = descriptors.declare(rewrite, "data", "parent")

    def add(self, clause: DataClause, flags: Flags) -> None:
        """Each has a block of its own, since its subscripts are evaluated only if it exists."""
        outer, place = self._rewrite, clause.place
        rewrite = Rewrite(outer.unit, outer.scope, outer.location)
        References(rewrite).name(place)
        holder = _last_holder(place)
        fix_operand(rewrite, holder or place.root)
        holder = holder if self._attaches else None
        room = holder and components.place_of(holder.component, holder.base.type)
        parent = typed.object_of(holder) if holder and room else None
        follows = components.is_allocatable if flags & Flags.WITH_COMPONENTS else None
        tests = guards_of(rewrite, place)
        needed = len(guards_of(rewrite, parent)) if parent else len(tests)
        with rewrite.when(*tests[:needed]):
            if parent:
                descriptors.describe_start(rewrite, self._parent, parent)
                rewrite.assign(f"{self._data}%base", "0")
            with rewrite.when(*tests[needed:]):
                descriptors.describe(rewrite, self._data, place)
                if flags & Flags.CREATES:
                    descriptors.name_mapped(rewrite, place)
            rewrite.call(
                runtime.ADD_CLAUSE,
                self._scope,
                self._data,
                f"{flags:d}_4",
                f"/{clause.common_block}/" if clause.common_block else place.syntax.text,
                components.pointers_in(place.type, follows) if flags & _NEED_FIELDS else None,
                f"{self._parent}%base" if parent else None,
                f"[{room[0]}_8, {room[1]}_8]" if room else None,
            )
            if flags & _NEED_FIELDS and is_polymorphic(place):
                self._use_dynamic_type(rewrite, place, tests[needed:])
        outer.emit(rewrite.block)

    def _use_dynamic_type(
        self, rewrite: Rewrite, place: typed.Designator, guards: list[str]
    ) -> None:
        has_element = [f"cufc_size({rewrite.text(place.syntax)}, kind=8) > 0"] if place.rank else []
        with rewrite.when(*guards, *has_element):
            element = descriptors.first_element(rewrite, place)
            declared = components.bytes_of(place.type)
            rewrite.call(runtime.USE_DYNAMIC_TYPE, self._scope, element, f"{declared}_8")
