"""The loops and array statements of a step.

Every array has the subscripts -1 to top + 2 in both dimensions. The bounds n and m lie between 0
and top, lo is 0, 1 or 2, depth is 1 or 2, and shift is -1, 0 or 1.
"""

from generators.families.offloading.models.loops import Loop

_RANGES = [
    *["1, {}"] * 6, "0, {} + 1", "0, {} + 1", "lo, {}", "2, {} - 1", "1, {} + 1", "1, {}, 2",
    "{}, 1, -1", "1, top",
]  # fmt: skip
# What a boundary loop sets and reads across its side, which lies at {}. Layers count by k.
_SIDES = [("0", "1"), ("{} + 1", "{}"), ("0", "{}"), ("{} + 1", "1")]
_LAYERS = [("1 - k", "k"), ("{} + k", "{} + 1 - k")]
_REDUCTIONS = [*[("+", "total", "total + {}")] * 2, ("max", "most", "max(most, {})")]
_SHIFTS = (" - 1", " + 1", " + shift")


class Loops:
    """Notes which names must be different data, so that the callers can choose the others."""

    def __init__(self, dice, names, may_share):
        self.dice, self.names, self._may_share = dice, names, may_share
        self.apart = set()
        self._usual = self._box()
        self._latest = dice.choice(names)  # a neighbour likes to read it

    def _box(self):
        return self.dice.choice(_RANGES).format("n"), self.dice.choice(_RANGES).format("m")

    def _nest(self, box):
        controls = [("j", box[1]), ("i", box[0])]
        return Loop(controls[::-1] if self.dice.chance(0.08) else controls)

    def _shifted(self, chance):
        dice = self.dice
        return ", ".join(x + (dice.choice(_SHIFTS) if dice.chance(chance) else "") for x in "ij")

    def _other(self, written):
        """A name that a loop may read anywhere."""
        free = [x for x in self.names if not any(self._may_share(x, each) for each in written)]
        name = self._latest if self._latest in free and self.dice.chance(0.6) else None
        name = name or self.dice.choice(free)
        self.apart |= {(name, each) for each in written}
        return name

    def _operand(self, stores):
        dice = self.dice
        if stores and dice.chance(0.2):
            return dice.choice([*stores.values()])
        if dice.chance(0.1):
            place = dice.pick("j, i", "1, j", "i, m", "2, 2", "top + 1 - i, j", "i/2, j", None)
            place = place or f"modulo({self._other(stores)}(i, j), top), j"
            return f"{self._other(stores)}({place})"
        return f"{self._other(stores)}({self._shifted(0.12)})"

    def _value(self, stores, first=None):
        dice, first = self.dice, first or self._operand(stores)
        second = dice.pick(self._operand(stores), "c", "i - j")
        if dice.chance(0.08):
            return f"mixed({first}, {second})"
        return f"modulo({dice.randint(2, 9)}*{first} + {second}, 1009)"

    def _stores(self, spared):
        first = self.dice.choice([each for each in self.names if each != spared])
        stores = {first: f"{first}({self._shifted(0.08)})"}
        if self.dice.chance(0.2) and (second := self._other(stores)) != spared:
            stores[second] = f"{second}(i, j)"
        return stores

    def sweep(self, box=None, first=None):
        dice, stores = self.dice, self._stores(spared=first and first.partition("(")[0])
        loop = self._nest(box or (self._usual if dice.chance(0.75) else self._box()))
        for store in stores.values():
            value = self._value(stores, first)
            match dice.randrange(12):
                case 0:
                    loop.body.append(f"if (c > 3) {store} = {value}")
                case 1:
                    loop.body.append(
                        f"if (modulo({self._operand(stores)}, 3) > 0) {store} = {value}"
                    )
                case 2:
                    loop.add("temporary", "t")
                    loop.body += [f"t = {value}", "if (t > 500) t = t - c", f"{store} = t"]
                case _:
                    loop.body.append(f"{store} = {value}")
        if dice.chance(0.1):
            self._reduce(loop, store)
        self._latest = dice.choice([*stores])
        return loop

    def fill(self, name):
        return Loop([("j", "-1, top + 2"), ("i", "-1, top + 2")], [f"{name}(i, j) = i + 7*j + c"])

    def columns(self):
        """Each iteration is a recurrence along a line."""
        name = self.dice.choice(self.names)
        value = f"modulo(3*{name}(i, j - 1) + {self._other([name])}(i, j), 1009)"
        loop = Loop([("i", self._usual[0])], ["do j = 1, m", f"{name}(i, j) = {value}", "end do"])
        loop.add("counter", "j")
        self._latest = name
        return loop

    def rows(self):
        """A callee gets a section with gaps, whose copy keeps it apart from the other argument."""
        dice, name = self.dice, self.dice.choice(self.names)
        factor = (
            f"{name if dice.chance(0.7) else self._other([name])}(i, {dice.pick(1, 2, 'depth')})"
        )
        self._latest = name
        return Loop([("i", self._usual[0])], [f"call scale_row({name}(i, 1:4), {factor})"])

    def reduction(self):
        loop = self._nest(self._usual if self.dice.chance(0.8) else self._box())
        self._reduce(loop, self._operand({}))
        return loop

    def _reduce(self, loop, operand):
        operator, name, form = self.dice.choice(_REDUCTIONS)
        loop.add("reduction", f"{operator}: {name}")
        loop.body.append(f"{name} = {form.format(operand)}")

    def through(self, work):
        """One loop sets part of an array that has no values, and the next ones read that part."""
        is_wider = self.dice.chance(0.4)
        box = ("1, n", "1, m") if is_wider else self._usual
        producer = self._nest(("0, n + 1", "0, m + 1") if is_wider else box)
        producer.body = [f"{work}(i, j) = {self._value({work: 'i*j'})}"]
        operands = [
            f"{work}({self._shifted(0.3 * is_wider)})" for _ in range(self.dice.pick(1, 1, 2))
        ]
        return [producer, *(self.sweep(box, each) for each in operands)]

    def partly_through(self, work):
        """Likewise, but what the first two loops skip keeps the value of an earlier pass."""
        dice, box = self.dice, self._usual
        first, second = self._nest(box), self._nest(box)
        store = f"{work}(i, j) = c"
        first.body = dice.pick(
            ["if (pass > 1) go to 8", store, "8 continue"],
            ["if (pass > 1) cycle", store],
            [f"if (pass == 1) {store}"],
        )
        second.body = [f"if (pass == 1) {work}(i, j) = {self._value({work: 'i*j'})}"]
        return [first, second, self.sweep(box, f"{work}(i, j)")]

    def boundary(self, name):
        dice = self.dice
        axis, has_layers = dice.randrange(2), dice.chance(0.4)
        index, along, across = ("j", "m", "n") if axis == 0 else ("i", "n", "m")
        places = [
            ", ".join([each.format(across), index][:: 1 - 2 * axis])
            for each in dice.choice(_LAYERS if has_layers else _SIDES)
        ]
        source = self._other([name]) if dice.chance(0.15) else name
        limits = dice.pick("1, {}", "1, {}", "0, {} + 1", "1 - depth, {} + depth").format(along)
        value = dice.pick("{}", "{}", "-{}", "modulo({} + c, 1009)").format(
            f"{source}({places[1]})"
        )
        controls = dice.shuffled([(index, limits), *[("k", "1, depth")] * has_layers])
        return Loop(controls, [f"{name}({places[0]}) = {value}"])

    def array_statement(self):
        dice, name = self.dice, self.dice.choice(self.names)
        rows = ["1:n, 1:m"] * 6 + ["0:n - 1, 1:m", "1:n, 2:m + 1", "n:1:-1, 1:m"]
        first, second = self._other([name]), dice.pick(name, self._other([name]))
        value = f"3*{first}({dice.choice(rows)}) + {second}({dice.choice(rows)}) + c"
        self._latest = name
        if dice.chance(0.15):
            return f"where ({first}(1:n, 1:m) > 300) {name}(1:n, 1:m) = c"
        return f"{name}(1:n, 1:m) = modulo({value}, 1009)"
