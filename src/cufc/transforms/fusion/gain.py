"""Whether the last member of a chain finds enough of its data in registers or in the cache."""

from itertools import product

from cufc.transforms.fusion.alignment import Nest, Placed, distinct, seem_to_meet
from cufc.transforms.fusion.boxes import Access
from cufc.transforms.fusion.joining import Chain
from cufc.transforms.fusion.members import Refusal
from cufc.transforms.fusion.parameters import array_name

_MOST_ARRAYS_FOR_ONE_SHARED = 8


def require_gain(chain: Chain) -> None:
    *others, last = chain.nest.members
    own = _sweeps_of(last, chain.nest)
    earlier = [each for placed in others for each in _sweeps_of(placed, chain.nest)]
    shared = set()
    for one, other in product(own, earlier):
        if one.box.base is other.box.base and one.box.base in shared:
            continue
        name = array_name(one.box.base)
        if one.box.layout == other.box.layout and seem_to_meet(chain.nest, one, other):
            shared.add(one.box.base)
        elif one.box.base is not other.box.base and name == array_name(other.box.base):
            # Such sections mostly overlap, and then no launch could use the kernel.
            if (one.writes or other.writes) and len({each.unit for each in chain.members}) == 1:
                raise Refusal(f"it uses another part of '{name}'")
    if not shared:
        raise Refusal("they are not known to sweep the same data")
    fewest = min(len({each.box.base for each in sweeps}) for sweeps in (own, earlier))
    if len(shared) * _MOST_ARRAYS_FOR_ONE_SHARED < fewest:
        raise Refusal("they share few of their arrays")


def _sweeps_of(placed: Placed, nest: Nest) -> list[Access]:
    """The accesses that have other elements at each point. The rest stay in the cache anyway."""

    def sweeps(access: Access) -> bool:
        moving = {variable for each in access.positions if each for variable in each.variables}
        return not all(access.positions) or moving.issuperset(nest.points)

    return [*filter(sweeps, distinct(placed.accesses))]
