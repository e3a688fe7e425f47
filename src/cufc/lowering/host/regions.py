"""Launches an offload region: evaluates its bounds, and hands over what it uses."""

from dataclasses import replace

from cufc.analysis.array_syntax import subscripts_of
from cufc.analysis.overlaps import must_lie_apart
from cufc.analysis.roles import Roles
from cufc.ir import host, runtime
from cufc.lowering.device import promises
from cufc.lowering.device.array_reductions import ReducedArrays
from cufc.lowering.device.region_arguments import Inquiry, Outlined, Trips
from cufc.lowering.host import (
    array_copies,
    launches,
    managed_operands,
    ordered_loops,
    region_checks,
)
from cufc.lowering.host.array_copies import ArrayCopies
from cufc.lowering.host.captured import Captured
from cufc.lowering.host.existence import guards_of, integer_or_zero
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_integer
from cufc.semantics import resolved, typed


def lower_region(rewrite: Rewrite, region: resolved.Offload) -> None:
    roles = rewrite.unit.facts.roles[region]
    captured, kept_indices = _captured_by(rewrite, region, roles), roles.kept_indices
    limits = (each for loop in region.loops for each in loop.limits.expressions())
    managed_operands.await_values(rewrite, limits)
    for loop in region.loops:
        for limit in loop.limits.expressions():
            if captured.read(limit):
                rewrite.evaluate_ahead(limit, "integer(8) :: {}")
            fix_integer(rewrite, limit, may_change=bool(kept_indices or roles.arrays))
    for each in region_checks.taken_as_declared(rewrite, region, roles):
        region_checks.require_declared_type(rewrite, each, *captured.argument(each))
    configuration = launches.configuration_of(rewrite, region.chevrons)
    if region.within and rewrite.unit.compute:
        configuration = replace(configuration, stream=rewrite.unit.compute.stream)
    launch = _Launch(rewrite, region, captured, configuration)
    with captured.available(configuration.stream):
        if launch.reduced:
            launch.with_reduced_arrays()
        else:
            launch.run(ReducedArrays())
    for depth, loop in enumerate(region.loops):
        if loop in kept_indices:
            _end_index(rewrite, loop, region.loops[:depth])


def _captured_by(rewrite: Rewrite, region: resolved.Offload, roles: Roles) -> Captured:
    if region.scope.file.has_directives:
        from cufc.lowering.host.directives.mapped_data import MappedData

        return MappedData(rewrite, region, roles)
    if roles.captures.trusted:
        from cufc.lowering.host.staged_arrays import StagedCaptures

        return StagedCaptures(rewrite, roles)
    return Captured(rewrite)


class _Launch:
    def __init__(
        self,
        rewrite: Rewrite,
        region: resolved.Offload,
        captured: Captured,
        configuration: host.Configuration,
    ) -> None:
        self._rewrite, self._region, self._roles = rewrite, region, rewrite.unit.facts.roles[region]
        self._captured, self._configuration = captured, configuration
        self.reduced = promises.reduced_arrays(region, self._roles, rewrite.unit.sanitizes)

    def run(self, arrays: ReducedArrays) -> None:
        rewrite, configuration = self._rewrite, self._configuration
        assert rewrite.unit.outline
        outlined = rewrite.unit.outline(self._region, self._roles, arrays)
        managed_operands.await_values(rewrite, _read_by_host(outlined))
        numbers = [*map(self._number, outlined.numbers)]
        handed = [
            self._captured.argument(capture, outlined.copies.get(at))
            for at, capture in enumerate(outlined.captures)
        ]
        arguments, guards = [data for data, _ in handed], [tests for _, tests in handed]
        for changed, other in must_lie_apart(self._region, self._roles):
            region_checks.require_apart(rewrite, self._region, changed, other)
        if arrays.sharing:  # its threads are the workers
            configuration = replace(configuration, grid=["*"], block=["*"])
        rewrite.emit(
            host.KernelLoop(
                rewrite.location,
                outlined.kernel,
                configuration,
                numbers,
                arguments,
                guards,
                rewrite.is_pure,
            )
        )

    def with_reduced_arrays(self) -> None:
        rewrite = self._rewrite
        copied = [
            ArrayCopies(rewrite, each, *self._captured.reduced(each.place))
            for each in self.reduced
            if each.may_be_copied
        ]
        optional = [each for each in copied if each.array.may_be_atomic]
        if not optional:
            self._with_copies(copied)
            return
        tests = (each.are_worthwhile(self._iterations()) for each in optional)
        choice = host.If(rewrite.location, " .and. ".join(tests))
        rewrite.emit(choice)
        with rewrite.inside(choice.body):
            self._with_copies(copied)
        with rewrite.inside(choice.otherwise):
            self._with_copies([each for each in copied if each not in optional])

    def _with_copies(self, copied: list[ArrayCopies]) -> None:
        """The other arrays get atomic updates."""
        rewrite, stream = self._rewrite, self._configuration.stream
        arrays = ReducedArrays()
        for array in self.reduced:
            if not any(each.array is array for each in copied):
                arrays.make_atomic(array)
                note = f"'{array.place.syntax.text}' may be reduced by atomic updates"
                rewrite.unit.note(rewrite.location, note)
        if not copied:
            self.run(arrays)
            return
        tests = ordered_loops.tests_of(rewrite, self._region, self._roles, self._configuration)
        own_trips = {axis: rewrite.declare("integer(8)", "trips") for axis in tests}
        for axis, trips in own_trips.items():
            rewrite.assign(trips, "1")
            with rewrite.when(tests[axis]):
                rewrite.assign(trips, f"cufc_greater({self._counts()[-1 - axis]}, 1_8)")
        shared = "/".join([self._iterations(), *own_trips.values()])
        with array_copies.during_launch(rewrite, copied, shared, own_trips, stream, arrays):
            self.run(arrays)

    def _number(self, source: Trips | typed.Expr) -> str:
        if isinstance(source, Inquiry):
            return _answer(self._rewrite, source)
        if not isinstance(source, Trips):
            return self._captured.answer(source)
        if source.loop is None:
            return f"{source.least}_8"
        trips = _trips(self._rewrite, source.loop)
        return f"cufc_greater({trips}, {source.least}_8)" if source.least else trips

    def _counts(self) -> list[str]:
        return [
            self._number(Trips(each, int(self._roles.runs_empty_loops and depth > 0)))
            for depth, each in enumerate(self._region.loops)
        ]

    def _iterations(self) -> str:
        return "1" if self._roles.is_serial else "*".join(self._counts())


def _read_by_host(outlined: Outlined) -> list[typed.Expr]:
    """Besides the limits of its loops."""
    questions = (each for each in outlined.numbers if not isinstance(each, Trips | Inquiry))
    return [*questions, *(each for place in outlined.captures for each in subscripts_of(place))]


def _texts_of(rewrite: Rewrite, limits: resolved.Limits) -> list[str]:
    return [
        rewrite.text(each.syntax) if each else "1"
        for each in (limits.start, limits.stop, limits.step)
    ]


def _trips(rewrite: Rewrite, loop: resolved.OffloadedLoop) -> str:
    return rewrite.function(runtime.TRIPS, *_texts_of(rewrite, loop.limits))


def _answer(rewrite: Rewrite, inquiry: Inquiry) -> str:
    text = rewrite.text(inquiry.subject.syntax)
    asked = f"cufc_{inquiry.question}({text}, {inquiry.axis}, 8)"
    whole = {"exists": "1", "len": f"cufc_storage_size({text}, 8)/8"}
    answer = asked if inquiry.axis else whole[inquiry.question]
    return integer_or_zero(rewrite, answer, guards_of(rewrite, inquiry.subject))


def _end_index(
    rewrite: Rewrite, loop: resolved.OffloadedLoop, around: list[resolved.OffloadedLoop]
) -> None:
    """A DO variable ends one step past its last value, if its loop started at all."""
    assert loop.variable
    variable, (start, _, step) = rewrite.text(loop.variable.syntax), _texts_of(rewrite, loop.limits)
    with rewrite.when(*(f"{_trips(rewrite, outer)} > 0" for outer in around)):
        value = f"({start}) + {_trips(rewrite, loop)}*({step})"
        rewrite.assign(variable, f"cufc_int({value}, cufc_kind({variable}))")
