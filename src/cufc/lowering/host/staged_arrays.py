"""Plain dummy arrays that a kernel takes for managed, as -gpu=managed lets it.

The actual may be a temporary of gfortran's, or a fixed-size array. The launch then gets a copy.

    call step<<<g, b>>>(u(:, j))    →    stage u; if (is_staged) then
                                           view => the copy of u(:, j); launch with it; copy back
                                         else launch as written
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.analysis.roles import Roles
from cufc.ir import host, runtime
from cufc.lowering.host.captured import Captured
from cufc.lowering.host.directives import descriptors
from cufc.lowering.host.directives.spared_clauses import has_nominal_size
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.device_aliases import alias_in
from cufc.semantics.host_queries import is_polymorphic
from cufc.semantics.symbols import Variable

_Array = tuple[typed.VariableRef, bool]  # and whether a copy can take its place


class StagedCaptures(Captured):
    """While arrays are staged, the runtime puts their copies in what it captures."""

    def __init__(self, rewrite: Rewrite, roles: Roles) -> None:
        super().__init__(rewrite)
        places = [each.place for each in (*roles.changed.values(), *roles.others.values())]
        places += [each.place for each in roles.arrays.values()]
        roots = (roles.captures.for_host(each).root for each in places)
        self._arrays = [(each, True) for each in roots if each.variable in roles.captures.trusted]

    @contextmanager
    def available(self, stream: str) -> Iterator[None]:
        is_staged = _stage(self._rewrite, self._arrays, stream)
        yield
        with self._rewrite.when(is_staged):
            self._rewrite.call(runtime.END_STAGING)


def with_copies(rewrite: Rewrite, call: typed.Call, launch: host.KernelLaunch) -> host.Operation:
    """What stands for the launch. Its arguments must be safe to repeat."""
    trusted = {
        at: (dummy, actual)
        for at, (dummy, actual) in enumerate(
            zip(call.procedure.dummies, call.arguments, strict=True)
        )
        if isinstance(dummy, Variable) and isinstance(actual, typed.Designator)
        if _is_trusted(dummy, actual) and not rewrite.stands_in_for(actual)
    }
    if not trusted:
        return launch
    movable = {at: pair for at, pair in trusted.items() if _can_view(rewrite, *pair)}
    arrays = [(actual.root, at in movable) for at, (_, actual) in trusted.items()]
    is_staged = _stage(rewrite, arrays, launch.configuration.stream)
    choice, arguments = (
        host.If(rewrite.location, is_staged, otherwise=[launch]),
        [*launch.arguments],
    )
    with rewrite.inside(choice.body):
        for at, (dummy, actual) in movable.items():
            arguments[at] = _view(rewrite, dummy, actual)
        rewrite.emit(replace(launch, arguments=arguments))
        rewrite.call(runtime.END_STAGING)
    return choice


def _is_trusted(dummy: Variable, actual: typed.Designator) -> bool:
    if dummy.has(Attribute.VALUE) or not actual.root.variable.may_be_managed:
        return False
    return not any(map(typed.holder_of, actual.parts()[1:]))  # that lies elsewhere


def _can_view(rewrite: Rewrite, dummy: Variable, actual: typed.Designator) -> bool:
    is_plain = not (dummy.holder or is_polymorphic(actual)) and _has_end(actual.root)
    is_text = actual.category == "character" and getattr(actual.type, "length", None) is None
    return is_plain and rewrite.can_spell(actual.type) and not is_text


def _stage(rewrite: Rewrite, arrays: list[_Array], stream: str) -> str:
    """Gives the name of a flag that tells whether any lies out of the device's reach."""
    (descriptor,) = descriptors.declare(rewrite, "array")
    for array, can_move in {(each.variable, can): (each, can) for each, can in arrays}.values():
        with rewrite.when(*guards_of(_naming(rewrite, array), array)):
            descriptors.describe(_naming(rewrite, array), descriptor, array)
            with rewrite.when(*_has_no_copy(rewrite, array, descriptor)):
                rewrite.call(runtime.STAGE_ARRAY, descriptor, can_move and _has_end(array))
    is_staged = rewrite.declare("logical(1)", "is_staged")
    given = rewrite.function(runtime.GIVEN_STREAM, stream) if stream else "0"
    rewrite.call(runtime.BEGIN_STAGING, given, host.where(rewrite.location), is_staged)
    return is_staged


def _naming(rewrite: Rewrite, array: typed.VariableRef) -> Rewrite:
    """With edits of its own, since those of the argument may have replaced the array's name."""
    apart = Rewrite(rewrite.unit, rewrite.scope, rewrite.location)
    apart.block, apart.body = rewrite.block, rewrite.body
    if pointer := rewrite.pointers.get(array.variable):
        apart.replace(array.syntax, pointer)
    return apart


def _has_end(array: typed.VariableRef) -> bool:
    declared = alias.original.root if (alias := alias_in(array)) else array
    return not (declared.variable.is_assumed_size or has_nominal_size(declared))


def _has_no_copy(rewrite: Rewrite, array: typed.VariableRef, descriptor: str) -> list[str]:
    """The tests of that, where the launch takes the copy that a directive has made."""
    if not (alias := alias_in(array)):
        return []
    (original,) = descriptors.declare(rewrite, "original")
    descriptors.describe(_naming(rewrite, alias.original.root), original, alias.original)
    return [f"{original}%base == {descriptor}%base"]


def _view(rewrite: Rewrite, dummy: Variable, actual: typed.Designator) -> host.Data:
    """A pointer that is not associated counts as absent."""
    (descriptor,) = descriptors.declare(rewrite, "array")
    starts_sequence = dummy.rank > 0 and not actual.rank
    like = replace(actual, rank=1) if starts_sequence else actual
    view = descriptors.declare_pointer(
        rewrite, rewrite.unit.new_name("view"), like, starts_sequence
    )
    rewrite.emit(host.Nullify(rewrite.location, view))
    with rewrite.when(*guards_of(_naming(rewrite, actual.root), actual.root)):
        if actual.rank:
            descriptors.describe(rewrite, descriptor, actual)
        start = f"{descriptor}%base" if actual.rank else f"cufc_loc({rewrite.text(actual.syntax)})"
        rewrite.assign(f"{descriptor}%base", rewrite.function(runtime.STAGED_ADDRESS, start))
        if starts_sequence:
            address = rewrite.function(runtime.C_PTR, f"{descriptor}%base")
            rewrite.call(runtime.C_F_POINTER, address, view, "[1]")
        else:
            descriptors.point_at(rewrite, view, descriptor, actual)
    return view
