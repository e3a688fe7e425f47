"""Regions whose loops may or may not depend on themselves, and whose statements on each other.

Nothing is declared independent, so any order but the serial one must be proven to give its result.
"""

from generators.procedures import Procedure

_INDICES = "ijk"
_LOOP_CLAUSES = {
    "kernels": ("", "auto", "seq", "auto gang", "auto vector"),
    "serial": ("auto", "seq"),
    "parallel": ("auto", "auto", "seq"),
    # One team, thread or lane runs its iterations in order.
    "target": ("simd safelen(1)", "parallel do num_threads(1) schedule(static)"),
    "target teams": ("distribute",),
    "target parallel": ("do schedule(static)", "do simd safelen(1) schedule(static, 2)"),
}
_ONE_THREAD = {
    "parallel": " num_gangs(1)", "target teams": " num_teams(1)",
    "target parallel": " num_threads(1)",
}  # fmt: skip


class _Region:
    """Indices, `n`, `place` and the elements of `sizes` and `order` stay from 0 to `size`."""

    def __init__(self, dice, model, construct):
        self.dice, self.model, self.construct = dice, model, construct
        self.size = dice.pick(5, 12, 24)
        self.names = dice.pick("uv", "uvw", "ab", "uva", "uab", "uvwab", "uvp", "up", "vq")
        self.aliases = ["one_of_u"] * 2 if "p" in self.names else []
        self.usual = {}  # subscripts by array, from which most references differ little or not

    def subscript(self, indices, is_wide):
        dice = self.dice
        i, j = dice.choice(indices), dice.choice(indices)
        forms = [
            f"2*{i}", f"{self.size} - {i}", f"{i} + {j}", f"{i} - {j}", f"{i}/2", f"order({i})",
            f"{i} + n", f"{i}*one", "place", "3", f"mod({i}, 4)",
        ]  # fmt: skip
        if is_wide and len(indices) > 1:
            forms += [f"{i} + {dice.pick('n', self.size, self.size + 1)}*{j}"] * 6
        return dice.choice(forms)

    def subscripts(self, name, indices):
        rank = 2 if name in "ab" else 1
        plain = self.dice.shuffled(indices * (1 if len(indices) >= rank else 2))[:rank]
        return [i if self.dice.chance(0.7) else self.subscript(indices, rank == 1) for i in plain]

    def element(self, indices, name=None):
        dice = self.dice
        name = name or dice.choice(self.names)
        array = f"views({dice.pick(1, 1, 2, 'one')})%q" if name == "q" else name
        if not indices:
            fixed = (dice.pick("n", "1", "3") for _ in range(1 + (name in "ab")))
            return f"{array}({', '.join(fixed)})"
        found = self.subscripts(name, indices)
        if dice.chance(0.9):
            found = [*self.usual.setdefault((name, indices), found)]
        if dice.chance(0.2):
            found[dice.randrange(len(found))] += dice.pick(" + 1", " - 1", " + 2", " - one")
        return f"{array}({', '.join(found)})"

    def value(self, indices):
        other = self.dice.pick(*[self.element(indices)] * 4, *indices, "n", "t", "s", *self.aliases)
        return f"modulo(3*{self.element(indices)} + {other}, 97)"

    def condition(self, indices):
        element = self.element(indices)
        return self.dice.pick(
            f"{element} > 9", f"mod({element}, 2) == 0", "mod(s, 3) /= 0", "n > 2"
        )

    def in_loop(self, indices):
        store = f"{self.element(indices)} = {self.value(indices)}"
        temporary = [f"t = {self.value(indices)}", f"{self.element(indices)} = t"]
        return self.dice.pick(
            *[[store]] * 8, temporary, temporary, self.dice.shuffled(temporary),
            [f"if ({self.condition(indices)}) {store}"],
            [f"if ({self.condition(indices)}) {temporary[0]}", temporary[1]],
            [f"s = s + {self.element(indices)}"], [f"s = max(s, {self.element(indices)})"],
            [f"place = mod(place + 1, {self.size})", f"u(place) = {self.value(indices)}"],
            [f"if ({self.element(indices)} == 7) cycle"], [self.row(indices[-1])],
            *[self.with_work_space(indices)] * 3,
            [f"sums(1) = sums({self.dice.pick(1, 1, 2)}) + {self.element(indices)}"],
            [f"if ({self.condition(indices)}) box%last = {self.element(indices)}"],
        )  # fmt: skip

    def with_work_space(self, indices):
        """Its stores may or may not cover its reads."""
        dice = self.dice
        first, last = dice.pick(1, 2, 2, 2, 3), dice.pick(4, 4, "3 + one")
        term = dice.pick("m", "work(1)", "work(m)", *["work(m - 1)"] * 2 * (first > 1))
        store = f"work(m) = modulo({term} + {self.element(indices)}, 97)"
        store = dice.pick(*[store] * 6, f"if ({self.condition(indices)}) {store}")
        limits = dice.pick(*[f"{first}, {last}"] * 4, f"{last}, {first}, -1", f"{first}, {last}, 2")
        start = dice.pick(*["work(1)"] * 3, "work", "work(:2)", "work(3:)", "work(4)")
        read = dice.pick("sum(work)", "work(2)", f"sum(work(2:{last}))", f"work({last})")
        return [
            f"{start} = {self.value(indices)}", f"do m = {limits}", store, "end do",
            f"{self.element(indices)} = modulo({read}, 97)",
        ]  # fmt: skip

    def row(self, index):
        dice = self.dice
        other = dice.pick(index, index, f"{index} - 1", "2")
        target, source = (f"{dice.triplet(4, 0, self.size)}, {each}" for each in (index, other))
        return f"a({target}) = modulo({dice.choice('ab')}({source}) + {index}, 97)"

    def limits(self, outer):
        dice, size = self.dice, self.size
        last = dice.pick(size, size, f"{size}*one", "n", "sizes(2)", *outer)
        first = dice.pick(1, 1, 1, 0, 2, *outer)
        return dice.pick(*[f"{first}, {last}"] * 4, f"{last}, {first}, -1", f"{first}, {last}, 2")

    def loop(self, outer=""):
        dice, indices = self.dice, _INDICES[: len(outer) + 1]
        body = []
        if len(indices) < len(_INDICES) and dice.chance(0.2 if outer else 0.5):
            parts = [self.loop(indices)]
            parts += [self.in_loop(indices)] if dice.chance(0.25) else []
            parts += [self.loop(indices)] if dice.chance(0.2) else []
            body = [line for part in dice.shuffled(parts) for line in part]
        for _ in range(0 if body else dice.pick(1, 1, 2, 3)):
            body += self.in_loop(indices)
        directive = self.loop_directive(is_inner=bool(outer)) if dice.chance(0.25) else []
        if not directive and dice.chance(0.05):
            body.append(f"if ({self.element(indices)} == 11) exit")
        return [*directive, f"do {indices[-1]} = {self.limits(outer)}", *body, "end do"]

    def loop_directive(self, is_inner):
        words = self.dice.choice(_LOOP_CLAUSES[self.construct])
        if self.construct.startswith("target"):
            return [] if is_inner else self.model.directive(words)
        # A level may not be named twice in a nest.
        return self.model.directive(f"loop {words.split(' ')[0] if is_inner else words}")

    def statement(self, may_nest=True):
        dice = self.dice
        if dice.chance(0.55):
            self.usual.clear()
            return self.loop()
        if may_nest and dice.chance(0.35):
            one, other = self.statement(may_nest=False), self.statement(may_nest=False)
            return dice.pick(
                [f"if ({self.condition('')}) then", *one, "else", *other, "end if"],
                ["do sweep = 1, 2", *one, *other, "end do"],
                [
                    "turn = 0",
                    "do while (turn < 1 + modulo(s, 3))",
                    *one,
                    "turn = turn + 1",
                    "end do",
                ],
            )
        x, y, z = (f"{dice.choice('uv')}({dice.triplet(5, 0, 2 * self.size)})" for _ in range(3))
        small = f"modulo({self.value('')}, {self.size + 1})"
        return [dice.pick(
            f"{x} = modulo({y} + {z} + n, 97)", f"where ({x} > 5) {x} = w(1:5) + t",
            f"s = sum({x})", f"t = maxval({x} - {y})", f"n = count({x} > 0)", f"n = {small}",
            f"sizes(2) = {small}", f"{self.element('')} = {self.value('')}",
            f"t = {self.value('')}",
            "forall (i = 1:n) u(i) = u(i - 1) + 1", "u(1:n) = v(1:n) + sum(u(1:n))/100",
        )]  # fmt: skip


def write_in_openacc(dice, model):
    return _write(dice, model, dice.pick(*["kernels"] * 6, "serial", "parallel"))


def write_in_openmp(dice, model):
    return _write(dice, model, dice.pick(*["target"] * 4, "target teams", "target parallel"))


def _write(dice, model, construct):
    region = _Region(dice, model, construct)
    size, clauses = region.size, _ONE_THREAD.get(construct, "")
    scalars, arrays = "s, t, n, place", ["u", "v", "w", "a", "b", "sizes", "sums"]
    is_within_data = dice.chance(0.5)
    mapped = ", ".join([*arrays, *([scalars] if dice.chance(0.5) else [])])
    if construct.startswith("target") and dice.chance(0.3):
        clauses += " defaultmap(tofrom: scalar)"
    elif construct != "kernels":
        clauses += model.clause("copy", scalars)
    body = [line for _ in range(dice.pick(1, 2, 3, 4)) for line in region.statement()]
    body = [*model.directive(construct + clauses), *body, *model.directive(f"end {construct}")]
    if is_within_data or {*"pq"} & {*region.names}:
        body = model.data(model.clause("copy", mapped), body)
    line, side = f"{-size - 4}:{size * (size + 2) + 4}", f"{-size - 4}:{2 * size + 4}"
    filled = [*"uvwab", "order"]
    lines = [
        f"integer, target :: u({line})", "integer, pointer :: p(:), one_of_u",
        "type :: record; integer :: last; end type", "type(record) :: box",
        "type :: view; integer, pointer :: q(:); end type", "type(view) :: views(2)",
        "integer :: work(4), sums(2), m",
        f"integer :: v({line}), w({line}), a({side}, {side}), b({side}, {side})",
        f"integer :: order(0:{size}), sizes(2), i, j, k, sweep, turn, {scalars}",
        *(f"call fill({name}, size({name}), {dice.randint(1, 99)})" for name in filled),
        f"order = modulo(order, {size + 1}); sizes = {size - 1}",
        f"s = 4; t = 5; n = {dice.randint(3, size)}; place = 1",
        "work = 6; sums = 0; box%last = 0; one_of_u => u(3)",
        f"p({-size - 4 + dice.pick(-1, 0, 1)}:) => u",
        f"views(1)%q => u; views(2)%q({-size - 4 + dice.pick(-1, 1)}:) => u", *body,
        f"call put([{scalars}, sizes, sums, box%last])",
        *(["call put(work)"] if dice.chance(0.15) else []),
        *(f"call put(digest({name}, size({name})))" for name in "uvwab"),
    ]  # fmt: skip
    return Procedure(lines, on_device=False)
