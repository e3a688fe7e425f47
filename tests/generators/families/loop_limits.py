"""Loops whose bounds lie within a step of the ends of their kind, or span most of it.

gfortran's own DO may overflow there, so its text counts the trips in a wider kind.
"""

from generators.procedures import Procedure, either, huge

_MOST_TRIPS = 9


def _limits(dice, kind):
    most, trips = huge(kind), dice.randint(0, _MOST_TRIPS)
    widest = 2 * most // _MOST_TRIPS
    step = dice.pick(1, 1, dice.randint(2, 7), dice.randint(widest // 2, widest), most)
    last = most - dice.pick(0, 0, dice.randint(0, step), dice.randint(0, 3))
    first = max(last - step * (trips - 1) - dice.randint(0, step - 1), -most)
    if first > most:
        first, last = most, dice.pick(most - 1, -most)
    sign = dice.pick(1, 1, -1)
    return sign * first, sign * last, sign * step


def write(dice):
    kind = dice.pick(1, 2, 4, 4, 4, 8, 8)
    limits = first, last, step = _limits(dice, kind)
    trips = len(range(first, last + (1 if step > 0 else -1), step))
    lines, texts = [f"integer({kind}) :: i, first, last, step", "integer :: trip, trips"], []
    settings = ["trips = 0"]
    for name, value in zip(("first", "last", "step"), limits, strict=True):
        settings.append(f"{name} = ({value}_{kind}) * int(one, {kind})")
        texts.append(dice.pick(name, name, f"{value}_{kind}"))
    texts = texts[:2] if step == 1 and dice.chance(0.8) else texts
    counted = [f"do trip = 0, {trips - 1}", f"i = int(({first}_16) + trip * ({step}_16), {kind})"]
    form = dice.pick("do", "do", "do", "concurrent", "constructor", "forall", "kernel", "kernel")
    do, triplet = f"do i = {', '.join(texts)}", f"(i = {':'.join(texts)})"
    if form == "kernel":
        header = dice.pick(do, do, f"do concurrent {triplet}")
        shape = dice.pick("", " <<<*, 32>>>", " <<<1, 1>>>", " <<<2, 2>>>")
        lines += ["integer(8) :: mixed", *settings, "mixed = 0"]
        lines += either([f"!$cuf kernel do{shape}", header], counted)
        lines += ["trips = trips + 1", "mixed = ieor(mixed, int(i, 8))", "end do"]
        return Procedure([*lines, "call put(trips)", "call put(mixed)"], on_device=False)
    if form in ("constructor", "forall"):
        place = f"int(i / ({step}_8) - ({first}_8) / ({step}_8)) + 1"
        tested = [f"seen(:{trips}) = [(i, {do[3:]})]"]
        meaning = "seen(trip + 1) = i"
        if form == "forall" and first * last > 0:  # across zero, two quotients could be equal
            tested, meaning = [f"forall {triplet} seen({place}) = i"], f"seen({place}) = i"
        lines += [f"integer({kind}) :: seen({trips + 1})", *settings, "seen = 0"]
        return Procedure([*lines, *either(tested, [*counted, meaning, "end do"]), "call put(seen)"])
    if form == "concurrent" and first * last > 0:
        place = f"int(i / ({step}_8) - ({first}_8) / ({step}_8)) + 1"
        lines += [f"integer({kind}) :: seen({trips + 1})", *settings, "seen = 0"]
        lines += [*either([f"do concurrent {triplet}"], counted), f"seen({place}) = i", "end do"]
        return Procedure([*lines, "call put(seen)"])
    body = ["trips = trips + 1", f"if (trips > {2 * _MOST_TRIPS}) exit"]
    body += [f"if (trips == {dice.randint(1, max(trips, 1))}) cycle"] if dice.chance(0.3) else []
    body += ["last = 0; step = 0"] if dice.chance(0.2) else []
    lines += [*settings, *either([do], counted), *body, "call put(i)", "end do", "call put(trips)"]
    if abs(first + trips * step) <= huge(kind):
        lines += either(["call put(i)"], [f"call put({first + trips * step}_{kind})"])
    return Procedure(lines)
