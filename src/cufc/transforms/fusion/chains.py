"""Chooses the chains of kernel loops that are worth a kernel of their own, and says why not.

Each such kernel costs as much to compile as its members, so few of them may have one member.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import Scratch
from cufc.transforms.fusion import joining
from cufc.transforms.fusion.accesses import describe
from cufc.transforms.fusion.batches import fills_halo
from cufc.transforms.fusion.gain import require_gain
from cufc.transforms.fusion.joining import Chain, FusedKernel
from cufc.transforms.fusion.members import Refusal, named

_MOST_MEMBERS, _MOST_COPIES, _MOST_FOLLOWERS = 8, 2, 4
_LARGEST_MEMBER, _LARGEST_CHAIN = 2000, 4000  # in nodes of expressions

Obstacle = Callable[[ir.Kernel], str]


def fusions_in(code: ir.DeviceCode, obstacle: Obstacle) -> list[FusedKernel]:
    """`obstacle` tells what a kernel does that the back ends cannot join, if anything."""
    chooser = _Chooser(code, obstacle)
    chooser.choose()
    fused = [
        joining.fuse(chain, f"{chain.members[0].kernel.function.name}_Fused{number}")
        for number, chain in enumerate(chooser.chosen, 1)
    ]
    for kernel in fused:
        _note_fusion(kernel)
    for later, (earlier, reason) in chooser.refusals.items():
        if later not in chooser.later_members:
            _note(later, f"not fused with the {named(earlier, later)}, because {reason}")
    return fused


class _Chooser:
    def __init__(self, code: ir.DeviceCode, obstacle: Obstacle) -> None:
        self.chosen: list[Chain] = []
        self.refusals: dict[ir.Kernel, tuple[ir.Kernel, str]] = {}  # by the later of two
        self.later_members: set[ir.Kernel] = set()
        self._kernels = dict.fromkeys(each for each in code.kernels if each.loop)
        self._obstacle = cache(lambda kernel: _obstacle_in(kernel) or obstacle(kernel))
        self._tried: dict[tuple[ir.Kernel, tuple[ir.Follower, ...]], Chain | None] = {}
        self._copies: Counter[ir.Kernel] = Counter()

    def choose(self) -> None:
        """A chain begins where none can lead on, and then where one need not."""
        fits: dict[ir.Kernel, list[bool]] = {each: [] for each in self._kernels}
        for kernel in self._kernels:
            for link in self._followers(kernel):
                fits[link.kernel].append(self._chain(kernel, (link,)) is not None)
        for kernel in sorted(self._kernels, key=lambda each: any(fits[each])):
            if kernel not in self.later_members or not all(fits[kernel]):
                self._grow(kernel, ())

    def _followers(self, kernel: ir.Kernel) -> list[ir.Follower]:
        """One that has others seems to follow itself mostly by a way that no step takes."""
        found = [e for e in kernel.followers if e.kernel in self._kernels and not e.in_next_trip]
        return ([each for each in found if each.kernel is not kernel] or found)[:_MOST_FOLLOWERS]

    def _grow(self, first: ir.Kernel, links: tuple[ir.Follower, ...]) -> None:
        """A chain also ends where the program may go on with something else."""
        members = [first, *(link.kernel for link in links)]
        followers, before = self._followers(members[-1]), len(self.chosen)
        for link in followers:
            if (links and link.kernel in members) or not self._has_room([*members, link.kernel]):
                continue
            # Calls with other actuals lead to one kernel. A longer chain must suit them all.
            ways = (
                [e for e in members[-1].followers if e.kernel is link.kernel] if links else [link]
            )
            if all(self._chain(first, (*links, each)) for each in ways):
                self._grow(first, (*links, link))
        if links and (len(followers) > 1 or len(self.chosen) == before):
            if self._has_room(members) and (chain := self._chain(first, links)):
                self.chosen.append(chain)
                self._copies.update({*members})
                self.later_members.update(members[1:])

    def _chain(self, first: ir.Kernel, links: tuple[ir.Follower, ...]) -> Chain | None:
        if (first, links) not in self._tried:
            members = [first, *(link.kernel for link in links)]
            self._tried[first, links] = None
            try:
                self._require_fit(members)
                require_gain(chain := joining.chain_of(first, links))
                self._tried[first, links] = chain
            except Refusal as reason:
                self._note_refusal(members, str(reason))
        return self._tried[first, links]

    def _note_refusal(self, members: list[ir.Kernel], reason: str) -> None:
        """Of all that a loop may follow, the one above it in the source is of most interest."""
        *_, earlier, later = members
        if earlier.function.location <= later.function.location or later not in self.refusals:
            self.refusals[later] = earlier, reason

    def _has_room(self, members: list[ir.Kernel]) -> bool:
        return all(self._copies[each] < _MOST_COPIES for each in members)

    def _require_fit(self, members: list[ir.Kernel]) -> None:
        *_, earlier, later = members
        if reason := self._obstacle(later):
            raise Refusal(f"it {reason}")
        if reason := self._obstacle(earlier):
            raise Refusal(f"that {reason}")
        if fills_halo(earlier) and fills_halo(later):
            raise Refusal("both fill halos, and may share a launch instead")
        arguments = (argument for each in members[:-1] for argument in each.arguments)
        has_results = any(argument.passing is ir.Passing.RESULT for argument in arguments)
        if has_results and not earlier.results_may_wait:
            raise Refusal("the host may need a result before it")
        if len(members) > _MOST_MEMBERS or sum(map(_size_of, members)) > _LARGEST_CHAIN:
            raise Refusal("together they would be too large")


@cache
def _size_of(kernel: ir.Kernel) -> int:
    return sum(trees.size(each.body) for each in trees.reachable(kernel.function))


def _obstacle_in(kernel: ir.Kernel) -> str:
    assert kernel.loop
    functions = trees.reachable(kernel.function)
    if kernel.is_serial:
        return "runs on one thread"
    if _size_of(kernel) > _LARGEST_MEMBER:
        return "is large"
    parts = (e for function in functions for e in trees.all_parts(function.body))
    numbering = kernel.loop.numbering
    if (numbering and numbering.is_marked) or any(isinstance(e, ir.Builtin) for e in parts):
        return "can tell its threads apart"
    variables = [*kernel.loop.private, *(v for function in functions for v in function.locals)]
    if any(isinstance(each.type, Scratch) for each in variables):
        return "has private arrays whose size varies"
    return describe(kernel).obstacle


def _note(kernel: ir.Kernel, text: str) -> None:
    kernel.notes += ((kernel.function.location, text),)


def _note_fusion(kernel: FusedKernel) -> None:
    (first, *others), fusion = kernel.members, kernel.fusion
    for each in others:
        _note(each, f"fused with the {named(first, each)}")
    if fusion.unstored:
        names = ", ".join(f"'{name}'" for name in fusion.unstored)
        _note(first, f"the fused kernel does not store {names}")
