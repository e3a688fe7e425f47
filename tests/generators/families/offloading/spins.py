"""Ways for an OpenMP thread to wait until `baton(team)` is its number `t`, and to hand that on.

Only the thread whose turn it is changes the baton. `seen` and `tries` are private.
"""

_BATON = "baton(team)"


def _atomic(kind, *statements):
    closing = ["!$omp end atomic"] * ("capture" in kind)
    return [f"!$omp atomic {kind} seq_cst", *statements, *closing]


def _critical(*statements):
    return ["!$omp critical (baton)", *statements, "!$omp end critical (baton)"]


def _look_and_store(dice):
    reading, storing = f"seen = {_BATON}", f"{_BATON} = t - 1"
    if dice.chance(0.3):
        return _critical(reading, *dice.pick([], [f"{_BATON} = seen"])), _critical(storing)
    look = dice.pick(
        _atomic("read", reading),
        _atomic("read", "seen = baton(team + min(tries, 0))"),
        _atomic("capture", reading, f"{_BATON} = {_BATON} + 0"),
        _atomic("capture", reading, f"{_BATON} = max({_BATON}, -1 - tries)"),
        _atomic("compare capture", reading, f"if ({_BATON} == t) {_BATON} = t"),
    )
    return look, dice.pick(_atomic("write", storing), _atomic("update", f"{_BATON} = {_BATON} - 1"))


def hand_over(dice):
    """The spin, and the store that ends the next thread's."""
    look, store = _look_and_store(dice)
    tally = ["!$omp atomic", "polls(1) = polls(1) + 1"]
    trip = [*dice.pick([], ["tries = tries + 1"], tally), *look]
    label = dice.randint(100, 99999)
    spin = dice.pick(
        ["do", *trip, "if (seen == t) exit", "end do"],
        ["do", *trip, "if (seen /= t) cycle", "exit", "end do"],
        ["do while (seen /= t)", *trip, "end do"],
        ["do while (seen /= t .and. tries < 10**8)", *trip, "end do"],
        ["do again = 1, 10**8", *trip, "if (seen == t) exit", "end do"],
        [f"{label} continue", *trip, f"if (seen /= t) go to {label}"],
    )
    return ["seen = -2; tries = 0", *spin], store
