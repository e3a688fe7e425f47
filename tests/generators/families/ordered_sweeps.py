"""Kernel loops that give one loop a single thread, and hand values from each trip to the next."""

from generators.procedures import Procedure

_ADVANCE = """attributes(device) subroutine advance(new, old, more)
integer :: new, old, more
new = modulo(3*old + more, 1009)
end subroutine"""
_ONE_FOR_BOTH = "(1, one), (one, 1)"


def _chevrons(dice, is_inner):
    def pair(ordered, other):
        return f"({ordered}, {other})" if is_inner else f"({other}, {ordered})"

    one = dice.pick("1", "1", "one")
    forms = [f"{pair(one, dice.pick('*', 3))}, {pair(one, dice.pick(32, 64))}"] * 3
    return dice.choice(forms + ([_ONE_FOR_BOTH] * 2 if is_inner else ["5, 64"]))


def write(dice):
    is_inner = dice.chance(0.35)
    index, across = ("i", "j") if is_inner else ("j", "i")

    def cell(along, name="a"):
        return f"{name}({along}, j)" if is_inner else f"{name}(i, {along})"

    here, before, more = cell(index), cell(f"{index} - 1"), f"{index} + 2*{across}"
    picked = cell(f"mod({index}, 3)")

    def step(new, old):
        return f"{new} = modulo(3*{old} + {more}, 1009)"

    body = dice.pick(
        [step(here, before)],
        [f"call advance({here}, {before}, {more})"],
        [step(here, cell(f"{index} - 1", "p"))],
        [step(here, before), f"if ({index} == n) {cell(0)} = -1"],
        [step(picked, picked)],
        [f"{picked} = {more}"],
        [f"k = {index} - 1", f"t = {cell('k')}", "k = k + 1", step(cell("k"), "t")],
        [f"if ({index} > 2) {cell(index, 'b')} = {before}", step(here, cell(index, "b"))],
    )
    seen = f"modulo({more if picked in body[0] else here}, 5)"
    body += dice.pick(
        [], [], [f"total = total + {seen}"], [f"counts({seen}) = counts({seen}) + 1"],
        [f"if ({seen} == 1) cycle", f"counts({seen}) = counts({seen}) + 2"],
    )  # fmt: skip
    size, chevrons = dice.pick(9, 70, 600, 900), _chevrons(dice, is_inner)
    if chevrons == _ONE_FOR_BOTH and dice.chance(0.5):
        body.insert(0, step("a(i - 1, j)", "a(mod(i, n) + 1, j - 1)"))
    lines = [
        f"integer, parameter :: n = {size}", "integer, device, target :: a(0:n, 0:n)",
        "integer, device :: b(0:n, 0:n), counts(0:4)", "integer, device, pointer :: p(:, :)",
        "integer, allocatable :: h(:, :)", "integer :: found(5), total, i, j, k, t",
        "allocate(h(0:n, 0:n))", f"h = {dice.randint(1, 99)}", "a = h", "b = 2", "counts = 0",
        "total = 0", "p => a", f"!$cuf kernel do(2) <<<{chevrons}>>>",
        "do j = 1, n", "do i = 1, n", *body, "end do", "end do", "h = a", "found = counts",
        "call put(digest(h, size(h)))", "call put(found)", "call put(total)",
    ]  # fmt: skip
    return Procedure(lines, on_device=False, siblings=[_ADVANCE])
