"""Constant expressions that cufc folds for device code, against gfortran's folding."""

from generators.procedures import Procedure

_FUNCTIONS = "sqrt exp log sin cos atan tanh log10 abs".split()
_OF_SOME_KIND = ("1", "1.0", "1d0", "(1, 2)", ".true.", "1 + 1_2", "1.0 * 1_8", "1 > 0")


def _quadruple(dice, depth):
    """Positive, of kind 16, and between about 1e-3 and 1e3."""
    digits = f"{dice.randint(1, 3)}.{dice.randrange(10 ** dice.randint(1, 30))}"
    if depth == 0:
        return dice.pick(
            f"{digits}_16", f"{digits}q0", f"real({digits}d0, 16)",
            f"real({dice.randint(2, 5)}, 16)", f"({dice.randint(4, 11)}.0_16 / 3)",
        )  # fmt: skip
    x, y = _quadruple(dice, depth - 1), _quadruple(dice, 0)
    return dice.pick(
        f"({x} + {y})", f"({x} * {y})", f"({x} / {y})", f"({x} + {digits}d0)", f"({digits} * {x})",
        f"({y}**({dice.randint(-3, 3)}))", f"max({x}, {y})", f"(4 * atan(1.0_16) * {x})",
        *[f"(2 + {dice.choice(_FUNCTIONS)}({y}))"] * 3,
    )  # fmt: skip


def _beyond_double(dice, named):
    """What is left of a number when its nearest double is taken away."""
    value = named("real(16)", _quadruple(dice, dice.randint(0, 2)))
    return dice.pick(
        f"real(({value} - real({value}, 8)) / {value} * 2.0_16**53, 8)",
        f"dble(({value} - real({value}, 4)) / {value} * 2.0_16**24)",
        f"real({value}, 8)",
        f"{value} + 1e-25_16 > {value}",
        f"int({value} * 1e15_16, 8)",
    )


def _text(dice):
    start = "'" + dice.pick("", "a", "ab", "ab", "ab ", "ab  ", "aB", "b") + "'"
    return start + dice.pick("", "", *(f" // achar({code})" for code in (0, 9, 31, 32, 33, 126)))


def _comparison(dice, named):
    left = named(f"character({dice.pick('*', '*', 2, 5)})", _text(dice))
    return f"{left} {dice.pick('<', '<=', '==', '/=', '>', '>=')} {_text(dice)}"


def _whole(dice, named):
    left, right = dice.randint(-99, 99), dice.randint(1, 12) * dice.pick(-1, 1)
    p, r = dice.randint(1, 33), dice.pick(9, 38, 308)
    wide = f"{dice.randrange(10**25)}_16"
    return dice.pick(
        f"({left}) / ({right})", f"({right})**({dice.randint(-2, 5)})", f"-2**{abs(right)} / 3",
        f"int(mod({named('integer(16)', wide)}, 1000003_16), 8)", f"int({wide} / 10_16**12, 8)",
        f"len_trim({_text(dice)})", f"len(trim({_text(dice)}))",
        f"selected_int_kind({dice.pick('', 'r=')}{dice.randint(0, 40)})",
        f"selected_real_kind({dice.pick(p, f'r={r}', f'{p}, {r}', f'r={r}, p={p}')})",
        f"kind({dice.choice(_OF_SOME_KIND)})",
    )  # fmt: skip


def _rounded(dice, named):
    """Each operation rounds to its own kind, as a comparison with a wider one shows."""
    x, y = (f"{dice.randint(1, 999) / 100}{dice.pick('', '_4', '_8', 'd0')}" for _ in range(2))
    value = named(dice.pick("real", "real(4)", "real(8)"), f"{x} {dice.choice('+-*/')} {y}")
    return dice.pick(f"real({value}, 8) * 3", f"{value} / {y} + {x}", f"nint({value} * 1e6_8, 8)")


def write(dice):
    parameters = []

    def named(type, value):
        if dice.chance(0.5):
            return f"({value})"
        parameters.append(f"{type}, parameter :: c{len(parameters)} = {value}")
        return f"c{len(parameters) - 1}"

    form = dice.pick(_beyond_double, _beyond_double, _comparison, _whole, _rounded)
    reports = [f"call put({form(dice, named)})" for _ in range(4)]
    is_exact = form is not _beyond_double
    if dice.chance(0.5):
        return Procedure(reports, specification=parameters, is_exact=is_exact)
    return Procedure([*parameters, *reports], is_exact=is_exact)
