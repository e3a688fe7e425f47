"""What the code of a kernel and its launcher must agree on: variants, teams and parameters."""

from typing import TYPE_CHECKING

from cufc.backends.facts import Facts, facts_of, hidden_arguments
from cufc.backends.variants import Variant, has_many_streams, variants_of
from cufc.ir import device as ir
from cufc.ir.types import Memory, Pointer, Scalar

if TYPE_CHECKING:
    from cufc.transforms.teams.form import Form, Outcome

ITERATIONS_AT_ONCE = 4  # in each thread of a light kernel loop
_SCRATCH = ir.Variable("Scratch", Pointer(Scalar("integer", 1)), aliased=True)


class KernelForms:
    on_gpu: bool
    forms_teams = True
    runs_teams = True  # of threads; or else only of workers

    def __init__(self, code: ir.DeviceCode) -> None:
        self.code = code
        self._facts: dict[ir.Function, Facts] = {}
        self.batched: list[ir.Kernel] = []  # the small loops that may share a launch
        if code.optimizes_steps and any(kernel.followers for kernel in code.kernels):
            from cufc.transforms.fusion.batches import choose_members

            self.batched = choose_members(code)

    def facts(self, function: ir.Function) -> Facts:
        if function not in self._facts:
            self._facts[function] = facts_of(function, self.code.optimizes_steps)
        return self._facts[function]

    def teams(self, kernel: ir.Kernel) -> "Outcome | None":
        if kernel.members or not (self.forms_teams and kernel.loop and kernel.loop.has_levels):
            return None
        from cufc.transforms.teams.form import outcome_of  # few files need it

        return outcome_of(kernel, self.facts(kernel.function).stores_addresses)

    def team_form(self, kernel: ir.Kernel) -> "Form | None":
        outcome = self.teams(kernel)
        return outcome.form if outcome else None

    def gpu_variants(self, kernel: ir.Kernel) -> list[Variant]:
        form = self.team_form(kernel)
        may_cover = not (form and form.of_thread.starts)  # memory for all would be too much
        return variants_of(kernel, self.facts(kernel.function), True, may_cover)

    def most_at_once(self, kernel: ir.Kernel) -> int:
        """Iterations of a GPU's thread, where the launch may choose one instead. Otherwise 0."""
        loop, is_light = kernel.loop, self.facts(kernel.function).is_light
        if not (self.code.optimizes_steps and loop and is_light) or loop.reductions:
            return 0
        return 1 if has_many_streams(loop) else ITERATIONS_AT_ONCE

    def has_general_apart(self, kernel: ir.Kernel) -> bool:
        """Not if it needs what belongs to its library: constants, locks, or a report of a stop."""
        facts = self.facts(kernel.function)
        is_bound = facts.stops or facts.communicates
        is_bound |= any(used.memory is Memory.CONSTANT for used in facts.module_variables)
        return self.code.has_variants_apart and not is_bound and len(self.gpu_variants(kernel)) > 1

    def kernel_parameters(self, kernel: ir.Kernel) -> list[ir.Variable]:
        hidden = hidden_arguments(self.facts(kernel.function), with_constants=not self.on_gpu)
        form = self.team_form(kernel)
        own = [
            *kernel.function.parameters,
            *[_SCRATCH] * bool(kernel.loop and kernel.loop.reductions),
            *(form.parameters if form else ()),
        ]
        return own + [parameter for used in hidden for parameter in used.argument.parameters]

    def parameters_of(self, function: ir.Function) -> list[ir.Variable]:
        hidden = hidden_arguments(self.facts(function), with_constants=not self.on_gpu)
        return [*function.parameters, *(p for used in hidden for p in used.argument.parameters)]

    def is_restricted(self, parameter: ir.Variable, kernel: ir.Kernel, variant: Variant) -> bool:
        facts = self.facts(kernel.function)
        form = self.team_form(kernel) if self.runs_teams or variant.is_for_workers else None
        if form and parameter in form.meeting_places:
            return False
        # NVRTC takes a store through a restricted address that it has loaded for one to other data.
        is_sole_writer = not (facts.communicates or (self.on_gpu and facts.stores_addresses))
        if is_sole_writer and parameter in variant.unshared:
            return True
        is_sole_writer &= not kernel.has_aliases
        return not parameter.aliased and (parameter.read_only or is_sole_writer)
