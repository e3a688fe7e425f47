"""A region updates an array that it reaches through pointers, associate names and dummies.

If a data construct holds the whole array, then its end overwrites what went to the host's copy.
"""

from dataclasses import dataclass, replace

from generators.procedures import Procedure

_EXTENTS = (9, 6)
_TYPES = """type :: holder
integer :: count = 2
integer :: fixed{bounds}
integer, allocatable :: heap{deferred}
integer, pointer :: linked{deferred} => null()
end type
type :: nest; integer :: count; type(holder) :: inner(2); end type"""


@dataclass
class _View:
    name: str
    lowers: list[int]
    extents: list[int]
    is_contiguous: bool = True
    has_size: bool = True

    @property
    def ranges(self):
        return [(n, n + extent - 1) for n, extent in zip(self.lowers, self.extents, strict=True)]

    @property
    def bounds(self):
        return f"({', '.join(f'{lower}:{upper}' for lower, upper in self.ranges)})"

    @property
    def deferred(self):
        return f"({', '.join(':' * len(self.extents))})"


class _Chain:
    """Each step gives the declarations and the statements of the procedure that it is in."""

    def __init__(self, dice, is_present):
        self.dice, self.is_present, self.siblings = dice, is_present, []
        self.is_in_callee = False

    def section(self, view):
        dice = self.dice
        if view.has_size and dice.chance(0.3):
            return view
        extents = [dice.randint(1, extent) for extent in view.extents]
        parts = [dice.triplet(n, *limits) for n, limits in zip(extents, view.ranges, strict=True)]
        is_contiguous = view.is_contiguous and dice.chance(0.5)
        if is_contiguous:
            last = view.ranges[-1][1]
            extents[:-1] = view.extents[:-1]
            parts = [*[":"] * (len(parts) - 1), f"{last - extents[-1] + 1}:{last}"]
        return _View(f"{view.name}({', '.join(parts)})", [1] * len(parts), extents, is_contiguous)

    def pointer(self, view, name, depth):
        lowers = [self.dice.randint(-3, 2) for _ in view.extents]
        declarations, lines = self.step(replace(view, name=name, lowers=lowers), depth)
        pointing = f"{name}({', '.join(f'{lower}:' for lower in lowers)}) => {view.name}"
        return [f"integer, pointer :: {name}{view.deferred}", *declarations], [pointing, *lines]

    def associate(self, view, name, _):
        """It ends the chain, since gfortran 12 may not take its name for a target."""
        declarations, lines = self.region(replace(view, name=name))
        return declarations, [f"associate ({name} => {view.name})", *lines, "end associate"]

    def dummy(self, view, name, depth):
        dice = self.dice
        inner = replace(view, name=name, lowers=[dice.randint(-3, 2) for _ in view.extents])
        shapes = [f"({', '.join(f'{lower}:' for lower in inner.lowers)})"]
        if view.is_contiguous:
            shapes += [inner.bounds, f"{inner.bounds.rpartition(':')[0]}:*)"]
        shape, self.is_in_callee = dice.choice(shapes), True
        declarations, lines = self.step(replace(inner, has_size="*" not in shape), depth)
        self.siblings += [
            f"subroutine with_{name}(one, {name}, absent)", "integer, value :: one",
            f"integer, target{dice.pick('', ', optional')} :: {name}{shape}",
            f"integer, optional :: absent{dice.pick('(:)', '(4)')}", *declarations, *lines,
            "end subroutine",
        ]  # fmt: skip
        return [], [f"call with_{name}(one, {view.name})"]

    def step(self, view, depth):
        if depth == 0:
            return self.region(view)
        way = self.dice.pick(self.dummy, self.dummy, self.pointer, self.associate)
        return way(self.section(view), f"x{depth}", depth - 1)

    def region(self, view):
        dice, name, indices = self.dice, view.name, "ij"[: len(view.extents)]
        named = name + (view.bounds if not view.has_size or dice.chance(0.3) else "")
        clauses = ["", f" copy({named})"] if view.is_contiguous else [""]
        if self.is_present:
            clauses += [" default(present)", f" present({named})"]
        element = f"{name}({', '.join(indices)})"
        inquiry = dice.pick("one", f"lbound({name}, 1)", f"size({name})" if view.has_size else "2")
        body = [f"{element} = 3*{element} + {' + 11*'.join(indices)} + {inquiry}"]
        if self.is_in_callee and dice.chance(0.3):
            body.append("if (present(absent)) absent(2) = 0")
        for index, (lower, upper) in zip(indices, view.ranges, strict=True):
            body = [f"do {index} = {lower}, {dice.hidden(upper)}", *body, "end do"]
        construct = dice.pick("parallel", "parallel", "kernels", "serial")
        return ["integer :: i, j"], [f"!$acc {construct} loop{dice.choice(clauses)}", *body]


def _ragged(dice):
    """Each iteration follows another attached component."""
    part, order = dice.pick("heap", "linked"), dice.pick("k", "5 - k")
    owner, mapped = dice.pick(("boxes({})", "boxes"), ("nests({})%inner(2)", "nests"))
    each, seen = (f"{owner.format(index)}%{part}" for index in ("k", order))
    count = f"{owner.format(order)}%count"
    return [
        "type(holder) :: boxes(4)", "type(nest) :: nests(4)", "integer :: i, k",
        f"!$acc enter data copyin({mapped})", "do k = 1, 4",
        f"allocate({each}({dice.randint(-2, 2)} - k:{dice.pick(3, 40)}*k), source=k)",
        f"!$acc enter data copyin({each})", "end do",
        f"!$acc {dice.pick('parallel', 'kernels')} loop gang present({mapped})", "do k = 1, 4",
        dice.pick("", "!$acc loop vector"), f"do i = lbound({seen}, 1), ubound({seen}, 1)",
        f"{seen}(i) = 3*{seen}(i) + i + {count}", "end do", "end do", "do k = 1, 4",
        f"!$acc exit data copyout({each})", f"call put(digest({each}, size({each})))",
        f"deallocate({each})", "end do", f"!$acc exit data delete({mapped})",
    ]  # fmt: skip


def write(dice):
    rank = dice.pick(1, 2)
    view = _View("", [dice.randint(-3, 2) for _ in range(rank)], [*_EXTENTS[:rank]])
    bounds, deferred = view.bounds, view.deferred
    specification = [_TYPES.format(bounds=bounds, deferred=deferred)]
    if rank == 1 and dice.chance(0.2):
        return Procedure(_ragged(dice), on_device=False, specification=specification)
    parent, declaration = dice.pick(
        ("box", "type(holder), target :: box"),
        ("box", "class(holder), allocatable, target :: box"),
        ("box", "type(holder), pointer :: box"),
        ("deep%inner(one)", "type(nest), target :: deep"),
        ("", f"integer, target :: fixed{bounds}"),
        ("", f"integer, allocatable, target :: heap{deferred}"),
    )
    root = declaration.split(":: ")[1].split("(")[0]
    view.name = f"{parent}%{dice.pick('fixed', 'heap', 'linked')}" if parent else root
    is_apart = not view.name.endswith("fixed")
    allocated = [root] if declaration.startswith(("class", "type(holder), pointer")) else []
    allocated += [view.name + bounds] if is_apart else []
    chain = _Chain(dice, is_present=bool(parent) or dice.chance(0.6))
    declarations, lines = chain.step(view, dice.pick(0, 1, 1, 2, 3))
    if parent and is_apart:
        lines = [f"!$acc data copyin({root})", f"!$acc data copy({view.name})", *lines]
        lines += ["!$acc end data"] * 2
    elif chain.is_present:
        lines = [f"!$acc data copy({root})", *lines, "!$acc end data"]
    is_of_module = dice.chance(0.3)
    lines = [
        *([] if is_of_module else [declaration]), *declarations,
        *(f"allocate({each})" for each in allocated),
        f"call fill({view.name}, size({view.name}), {dice.randint(1, 99)})", *lines,
        f"call put(digest({view.name}, size({view.name})))",
    ]  # fmt: skip
    specification += [declaration] if is_of_module else []
    return Procedure(lines, on_device=False, specification=specification, siblings=chain.siblings)
