"""Kernel loops against their serial selves.

Each host scalar that is read afterwards must have the value that the serial loop leaves.
"""

import re

from generators.families.loop_bodies import CALLEES, Body, Scalar
from generators.procedures import Procedure


class Nest:
    keeps_indices = True  # DO variables end with their serial values

    def __init__(self, dice):
        self.dice, depth = dice, dice.pick(1, 1, 1, 2, 2, 3)
        self.indices, self.is_concurrent = list("ijk"[:depth]), dice.chance(0.12)
        self.on_one_thread = not self.is_concurrent and dice.chance(0.15)
        self.limits, self.bounds = [], []
        for _ in self.indices:
            most = dice.pick(*[(5, 40, 700, 9000), (4, 12, 90), (3, 7, 20)][depth - 1])
            trips = 0 if dice.chance(0.07) else dice.randint(1, most)
            first, step = dice.pick(1, 1, 0, -3, 5), dice.pick(1, 1, 1, 2, 3, -1, -2)
            last = first + step * (trips - 1)
            self.bounds.append(f"{min(first, last)}:{max(first, last)}")
            last += dice.randrange(abs(step)) * (1 if step > 0 else -1)
            self.limits.append(
                [dice.hidden(n) for n in (first, last, step)][: 2 if step == 1 else 3]
            )

    def makers(self, body):
        if self.is_concurrent:
            return body.unordered
        return body.parallel + ([body.carried] * 12 if self.on_one_thread else [])

    def offloaded(self, clauses, body):
        dice, depth = self.dice, len(self.indices)
        mapped = depth if self.is_concurrent or dice.chance(0.85) else dice.randint(1, depth)

        def shape(*options):
            extents = [str(dice.choice(options)) for _ in range(mapped)]
            return f"({', '.join(extents)})" if mapped > 1 else extents[0]

        chevrons = dice.pick(
            "", "", " <<<*, *>>>", f" <<<*, {shape(2, 4, 8)}>>>", " <<<*, 64, stream=0>>>",
            f" <<<{shape(2, 3, '*')}, {shape(1, 5, 8)}>>>", " <<<one, 32>>>",
        )  # fmt: skip
        count = f"({mapped})" if mapped > 1 or dice.chance(0.2) else ""
        chevrons = " <<<1, 1>>>" if self.on_one_thread else chevrons
        return [f"!$cuf kernel do{count}{chevrons}{clauses}", *body]

    def around(self, body, opening=()):
        controls = list(zip(self.indices, self.limits, strict=True))[::-1]
        if self.is_concurrent:
            listed = ", ".join(f"{index} = {':'.join(limits)}" for index, limits in controls)
            return [f"do concurrent ({listed})", *body, "end do"]
        headers = [f"do {index} = {', '.join(limits)}" for index, limits in controls]
        return [headers[0], *opening, *headers[1:], *body, *["end do"] * len(headers)]


def _respelled(scalar, name, lines):
    return [re.sub(rf"\b{scalar.name}\b(?!=)", name, line) for line in lines]


def _renamed(scalar, name, lines):
    return [
        f"associate ({name} => {scalar.name})",
        *_respelled(scalar, name, lines),
        "end associate",
    ]


def _loop(dice, nest):
    """Its lines, and its scalars."""
    body = Body(dice, nest.indices)
    makers = nest.makers(body)
    pieces = [dice.choice(makers)() for _ in range(dice.pick(1, 2, 2, 3))]
    lines, clauses = [], ""
    for piece in pieces:
        if dice.chance(0.12):
            lines.append(f"if ({body.condition()}) cycle")
        if piece.scalars and dice.chance(0.15):
            piece.lines = _renamed(dice.choice(piece.scalars), "alias", piece.lines)
        elif piece.reduction and dice.chance(0.25):
            clauses += f" reduce({piece.reduction}:{piece.scalars[0].name})"
        lines += piece.lines
    scalars = [scalar for piece in pieces for scalar in piece.scalars]
    opening = []
    if len(nest.indices) > 1 and not nest.is_concurrent and dice.chance(0.15):
        scalars.append(reset := body.scalar())
        opening = [f"{reset.name} = 0"]
        lines += body.guarded(body.condition(), f"{reset.name} = {body.term()}")
    # A DO variable under another name.
    if nest.keeps_indices and not nest.is_concurrent and dice.chance(0.1):
        index = dice.choice(nest.indices)
        loop = nest.offloaded(clauses, nest.around([*lines, body.stored("int(counter)")], opening))
        loop = [f"associate (counter => {index})", *loop, "end associate"]
    else:
        loop = nest.offloaded(clauses, nest.around(lines, opening))
    if scalars and dice.chance(0.1):
        loop = _renamed(dice.choice(scalars), "outer_alias", loop)
    return loop, scalars


def _homes(dice, nest, scalars):
    """Where each lives. One that outlives the procedure is read only by the caller."""
    homes = {name: [] for name in ("local", "unread", "dummy", "result", "module", "host")}
    for scalar in scalars:
        options = ["local"] * 5 + ["unread", "dummy", "dummy"]
        options += [] if homes["result"] else ["result"]
        options += ["module", "module", "host", "host"] if scalar.is_conditional else []
        options = ["unread"] if scalar.is_index and not nest.keeps_indices else options
        homes[dice.choice(options)].append(scalar)
    return homes


def _declared(scalars):
    return [f"{scalar.type} :: {scalar.name}" for scalar in scalars]


def _reports(scalars):
    return [line for scalar in scalars for line in scalar.reports]


def _read_later(dice, loop, reports, may_contain):
    """The loop and what reads its scalars, which need not stand below it."""
    forms = [
        *[[*loop, *reports]] * 4,
        ["do sweep = 1, 2", *reports, *loop, "end do"],
        [
            "go to 20",
            "10 continue",
            *reports,
            "go to 30",
            "20 continue",
            *loop,
            "go to 10",
            "30 continue",
        ],
        [*loop, "if (one == 1) then", *reports, "end if"],
    ]
    if may_contain and dice.chance(0.15):
        return [*loop, "call report()"], [
            "contains",
            "subroutine report()",
            *reports,
            "end subroutine",
        ]
    return dice.choice(forms), []


def _hidden_reader(dice, scalar):
    """Declarations, and reports that do not plainly read the scalar."""
    name, type = scalar.name, scalar.type
    by_other = _respelled(scalar, "other", scalar.reports)
    forms = [([f"target :: {name}", f"{type}, pointer :: other", f"other => {name}"], by_other)] * 2
    forms.append(
        (
            [f"allocatable :: {name}", f"{type}, allocatable :: other", f"allocate({name})"],
            [
                f"call move_alloc({name}, other)",
                f"allocate({name})",
                f"{name} = {scalar.start}",
                *by_other,
            ],
        )
    )
    if type == "integer":
        length = f"character(modulo({name}, 50))"
        allocating = [f"allocate({length} :: other)", "call put(len(other))", "deallocate(other)"]
        forms += [
            ([], ["block", f"{length} :: other", "call put(len(other))", "end block"]),
            (["character(:), allocatable :: other"], allocating),
        ]
    return dice.choice(forms)


def write(dice, nest_type=Nest):
    nest = nest_type(dice)
    loop, scalars = _loop(dice, nest)
    homes = _homes(dice, nest, scalars)
    for index in nest.indices:
        is_read = nest.keeps_indices and not nest.is_concurrent and dice.chance(0.4)
        homes["local" if is_read else "unread"].append(
            Scalar(index, dice.pick("integer", "integer", "integer(8)"), "-9")
        )
    own = homes["local"] + homes["unread"] + homes["result"]
    outer = homes["dummy"] + homes["host"] + homes["module"]
    reports, extras = _reports(homes["local"]), []
    if homes["local"] and dice.chance(0.2):
        scalar, *others = dice.shuffled(homes["local"])
        extras, reports = _hidden_reader(dice, scalar)
        reports = reports + _reports(others)
    statements, internal = _read_later(dice, loop, reports, not homes["host"])
    bounds, dummies = ", ".join(nest.bounds), ", ".join(["one", *(s.name for s in homes["dummy"])])
    header, use, caller = f"subroutine work({dummies})", [f"call work({dummies})"], []
    for result in homes["result"]:
        header = f"function work({dummies}) result({result.name})"
        caller = [Scalar("answer", result.type, "")]
        use = [f"answer = work({dummies})"]
    work = [
        header, "integer :: one, sweep, slot, counts(3)",
        "integer, device :: tally(3), latest, latests(3)",
        f"integer, device :: a({bounds}), b({bounds})",
        f"integer :: h({bounds})", *_declared(own + homes["dummy"]), *extras,
        f"call fill(h, size(h), {dice.randint(1, 99)})", "a = h", "b = 1", "tally = 2",
        "latest = 3", "latests = 4",
        *(f"{scalar.name} = {scalar.start}" for scalar in own), *statements, "h = b",
        "counts = latests", "counts(3) = latest", "call put(counts)",
        "counts = tally", "call put(counts)", "call put(digest(h, size(h)))", *internal,
        f"end {header.split()[0]}",
    ]  # fmt: skip
    lines = [
        *_declared(homes["dummy"] + homes["host"] + caller),
        *(f"{scalar.name} = {scalar.start}" for scalar in outer), *use, *_reports(outer + caller),
    ]  # fmt: skip
    siblings = [text for name, text in CALLEES.items() if f"{name}(" in "".join(loop)]
    return Procedure(
        [*lines, "contains", *work] if homes["host"] else lines,
        on_device=False,
        specification=[
            "type :: pair; integer :: n; real :: x; end type",
            *_declared(homes["module"]),
        ],
        siblings=siblings if homes["host"] else [*siblings, *work],
    )
