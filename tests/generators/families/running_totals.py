"""OpenACC loops that name a variable in a reduction, and do more with it than update it.

A gang has a copy of its own, and takes its trips in order. An inner loop means what it does alone.
"""

from generators.procedures import Procedure, either

_ROUTINES = [
    "subroutine mix(x, by)\n!$acc routine seq\ninteger :: x, by\nx = modulo(2*x + by, 1001)\nend",
    "subroutine add(x, by)\n!$acc routine seq\ninteger :: x, by\nx = x + by\nend",
]
_OVERWRITES = ["{total} = 1", "{total} = {cell}"]
_OF_SUMS = [
    "{total} = {total} + {cell}",
    "call add({total}, {cell})",
    "{total} = {total} + {cell}; {cell} = {total}",
    "{cell} = {cell} + {total}; call add({total}, 1)",
    "if ({cell} > 15) {total} = {index}",
    "if ({total} < 30) {total} = {total} + abs({cell})",
    "{total} = max({total}, {cell})",
]
_OF_MAXIMA = [
    "{total} = max({total}, {cell})",
    "if ({cell} > {total}) then; {total} = {cell}; place = {index}; end if",
    "{total} = max({total}, {cell}); {cell} = {total}",
    "if ({cell} <= {total}) cycle; {total} = {cell}",
]


def _inner_loop(dice):
    operator, forms = dice.pick(("+", _OF_SUMS + _OVERWRITES), ("max", _OF_MAXIMA))
    level = dice.pick("vector", "vector", "worker", "auto", "")
    return [
        "part = 2", "place = 0", f"!$acc loop {level} reduction({operator}: part)", "do i = 1, n",
        dice.choice(forms).format(total="part", cell="a(i, j)", index="i"), "end do",
        "total = total + part + 100*place",
    ]  # fmt: skip


def _gangs(dice, gangs, share):
    is_combined = dice.chance(0.3)  # then only a total that each trip sets tells the gangs apart
    forms = _OVERWRITES if is_combined else [*_OF_SUMS, *_OVERWRITES, "call mix({total}, {cell})"]
    body = [dice.choice(forms).format(total="total", cell="a(1, j)", index="j")]
    if dice.chance(0.3):
        body += ["!$acc loop vector reduction(+: total)", "do i = 2, n"]
        body += ["total = total + a(i, j)", "end do"]
    clauses = f"num_gangs({gangs}) reduction(+: total)"
    loop = [f"do j = 1, {gangs * share}", *body, "end do"]
    if is_combined:
        opening, tested = [], [f"!$acc parallel loop gang {clauses}", *loop]
    else:
        opening = ["total = total + 1"]
        tested = [f"!$acc parallel {clauses}", *opening, "!$acc loop gang reduction(+: total)"]
        tested += [*loop, "!$acc end parallel"]
    meaning = [
        f"do gang = 0, {gangs - 1}", "part = total", "total = 0", *opening,
        f"do j = gang*{share} + 1, (gang + 1)*{share}", *body, "end do", "total = total + part",
        "end do",
    ]  # fmt: skip
    return either(tested, meaning)


def write(dice):
    gangs, share = dice.pick(2, 3, 8), dice.pick(20, 37)
    if dice.chance(0.5):
        region = _gangs(dice, gangs, share)
    else:
        region = ["!$acc parallel loop gang reduction(+: total) private(part, place)"]
        region += [f"do j = 1, {gangs}", *_inner_loop(dice), "end do"]
    lines = [
        "integer, allocatable :: a(:, :)", "integer :: n, total, part, place, gang, i, j",
        f"n = {dice.pick(33, 70, 150)}*one", f"allocate(a(n, {gangs * share}))",
        f"call fill(a, size(a), {dice.randint(1, 99)})", "total = 3", *region, "call put(total)",
        "call put(digest(a, size(a)))",
    ]  # fmt: skip
    return Procedure(lines, on_device=False, siblings=_ROUTINES)
