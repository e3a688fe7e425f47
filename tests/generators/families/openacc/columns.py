"""Sequential loops over levels that hold parallel loops over columns, as weather models have them.

Each parallel loop is independent, but some read what another column left in an earlier loop.
"""

from generators.procedures import Procedure


def _value(dice, own, others):
    """`own` is the array that the loop stores to, so it reads only its own column of that."""
    name = dice.choice([each for each in "abu" if each != own])
    column = dice.pick(*["i"] * 9, "i - 1", "2")
    other = f"{name}({column})" if name == "u" else f"{name}({column}, {dice.pick('k', 'k - 1')})"
    return f"modulo(3*{other} + {dice.pick(*others)}, 97)"


def _column_loop(dice):
    own = dice.choice("abu")
    target = "u(i)" if own == "u" else f"{own}(i, k)"
    earlier = target.replace("k", "k - 1")
    body, clause = [f"{target} = {_value(dice, own, (earlier, 'weight', 'k', 'i'))}"], ""
    if dice.chance(0.4):
        clause = dice.pick("", " private(t)")
        body = [f"t = {_value(dice, own, (earlier, 'weight'))}", f"if (t > 20) {target} = t"]
    elif dice.chance(0.1):
        clause, body = " reduction(+: total)", [*body, f"total = total + {target}"]
    limits = dice.pick(*["1, n"] * 12, "2, n")
    return [f"!$acc loop gang(static: 1) vector{clause}", f"do i = {limits}", *body, "end do"]


def _level(dice, may_nest):
    lines = []
    for _ in range(dice.pick(1, 2, 3)):
        if dice.chance(0.3):
            value = dice.pick("k", "k", "2*k", "weight + 1", "a(1, k - 1)", "fixed(k)")
            lines.append(f"weight = {value}")
        if may_nest and dice.chance(0.25):
            header = f"do pass = 1, {dice.pick('2', 'mod(k, 3)')}"
            lines += ["!$acc loop seq", header, *_level(dice, False), "end do"]
        else:
            lines += _column_loop(dice)
    return lines


def write(dice):
    sweeps = []
    for _ in range(dice.pick(1, 2)):
        opening = ["weight = k + 1"] if dice.chance(0.7) else []
        sweeps += ["!$acc loop seq", "do k = 1, 5", *opening, *_level(dice, True), "end do"]
    lines = [
        "integer :: a(0:40, 0:5), b(0:40, 0:5), u(0:40), fixed(5)",
        "integer :: i, k, n, pass, t, total, weight",
        *(f"call fill({each}, size({each}), {dice.randint(1, 99)})" for each in [*"abu", "fixed"]),
        f"n = {dice.pick(0, 7, 40, 40)}; total = 0; weight = 3",
        "!$acc parallel", *sweeps, "!$acc end parallel",
        "call put([total])",
        *(f"call put(digest({name}, size({name})))" for name in "abu"),
    ]  # fmt: skip
    return Procedure(lines, on_device=False)
