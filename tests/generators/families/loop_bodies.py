"""What the body of a kernel loop may do with host scalars. Each piece has scalars of its own."""

from dataclasses import dataclass, field


@dataclass
class Scalar:
    name: str
    type: str
    start: str
    is_conditional: bool = False  # the loop sets it only under a condition
    is_index: bool = False

    @property
    def reports(self):
        if self.type.startswith("character"):
            return [f"call put(iachar({self.name}({n}:{n})))" for n in (1, 2, 3)]
        parts = ["%n", "%x"] if self.type == "type(pair)" else [""]
        return [f"call put({self.name}{part})" for part in parts]


@dataclass
class Piece:
    lines: list[str]
    scalars: list[Scalar] = field(default_factory=list)
    reduction: str = ""  # the operator that the directive may declare for the first scalar


# A type, a first value, and a value made from an integer.
_TYPES = [
    *[("integer", "-77", "{}")] * 4,
    ("integer(2)", "-77", "int({}, 2)"), ("integer(8)", "-77", "3000000000_8 + {}"),
    ("real", "0.5", "{} / 4.0"), ("real(8)", "0.5", "{} / 8d0"),
    ("complex", "(1, 2)", "cmplx({}, 1)"), ("complex(8)", "(1, 2)", "cmplx(2, {}, 8)"),
    ("logical", ".true.", "mod({}, 3) == 0"), ("logical(1)", ".false.", "mod({}, 2) /= 0"),
    ("character(3)", "'abc'", "achar(70 + modulo({}, 20))"),
    ("type(pair)", "pair(-1, 0.5)", "pair({}, 1.5)"),
]  # fmt: skip
CALLEES = {
    "give": """pure attributes(device) subroutine give(s, v)
        integer, intent(out) :: s; integer, value :: v
        s = v + 1
        end subroutine""",
    "give_if": """attributes(device) subroutine give_if(s, v)
        integer, intent(inout) :: s; integer, value :: v
        if (v > 15) s = v
        end subroutine""",
    "give_plainly": """attributes(device) subroutine give_plainly(s, v)
        integer :: s, v
        s = 2 * v
        end subroutine""",
    "add_to": """attributes(device) subroutine add_to(s, v)
        integer :: s; integer, value :: v
        s = s + v
        end subroutine""",
    "twice": """pure attributes(device) integer function twice(s0)
        integer, value :: s0
        twice = 2 * s0
        end function""",
}


class Body:
    """`source` and `result` are this iteration's elements of two device arrays."""

    def __init__(self, dice, indices):
        self.dice, self.indices = dice, indices
        self.source, self.result = (f"{name}({', '.join(indices)})" for name in "ab")
        self.count = 0
        self.element = dice.pick("latests(1)", "latests(2 * one)")

    @property
    def unordered(self):
        """Pieces that DO CONCURRENT may have."""
        return [self.store, self.reduction, self.reduction, self.block]

    @property
    def parallel(self):
        return [
            *self.unordered, self.temporary, self.flag, self.last_match, self.last_match,
            self.first_match, self.located_extreme, self.parts, self.inner_loop, self.call,
            self.doubtful_temporary, self.carried_result, self.shared_element,
            self.shared_element, self.last_on_device,
        ]  # fmt: skip

    def scalar(self, type="integer", start="-77", is_conditional=False):
        self.count += 1
        return Scalar(f"s{self.count - 1}", type, start, is_conditional)

    def term(self):
        index = f"int({self.dice.choice(self.indices)})"
        return self.dice.pick(
            self.source, self.source, f"({self.source} + {index})", f"({index} * one)"
        )

    def condition(self):
        dice, index = self.dice, self.dice.choice(self.indices)
        return dice.pick(
            f"{self.source} > {dice.pick(-30, 0, 15, 19, 30)}",
            f"{self.source} == {dice.randint(-20, 20)}",
            f"mod({index} + {self.source}, {dice.randint(2, 9)}) == 0",
            f"{index} < {dice.randint(-2, 6)}",
        )

    def guarded(self, condition, *lines):
        if len(lines) == 1 and self.dice.chance(0.6):
            return [f"if ({condition}) {lines[0]}"]
        return [f"if ({condition}) then", *lines, "end if"]

    def stored(self, value):
        return f"{self.result} = {self.result} + {value}"

    def store(self):
        return Piece([self.stored(self.term())])

    def shared_element(self):
        """Many iterations update it, in a way that is no reduction of one scalar."""
        dice, term = self.dice, self.term()
        chosen = f"1 + modulo(int({self.indices[-1]}), 3)" if len(self.indices) > 1 else "one"
        update = dice.pick(
            f"tally(one) = modulo(3 * tally(one) + {term}, 1000)",
            f"tally(1:2) = tally(1:2) + {term}",
            f"do slot = 1, 3; tally(slot) = tally(slot) + {term}; end do",
            f"if ({self.condition()}) then; do slot = 1, 3; tally(slot) = tally(slot) + {term}; "
            "end do; end if",
            f"tally(one) = tally(one) + tally(2 * one) - {term}",
            f"tally({chosen}) = tally({chosen}) + {term}; tally(3) = max(tally(3), {term})",
            f"if ({self.condition()}) tally({chosen}) = tally({chosen}) + {term}",
            f"if ({term} > tally({chosen})) tally({chosen}) = {term}",
            f"if ({self.condition()}) then; tally(3) = {term}; {self.stored('tally(3)')}; end if",
            f"do slot = 1, modulo({term}, 4); tally(slot) = tally(slot) + {term}; end do",
            f"call add_to(tally({chosen}), {term})",
            "tally(1:3) = modulo(tally(3:1:-1) + [1, 2, 4], 1000)",
        )
        return Piece([update])

    def last_on_device(self):
        """The latest iteration that stores to it decides."""
        place = self.dice.pick("latest", self.element)
        stores = [f"{place} = {self.dice.pick(self.term(), self.term(), n)}" for n in (1, 2)]
        first, second = (self.guarded(self.condition(), each) for each in stores)
        return Piece(self.dice.pick(first, first + second, stores[:1] + second))

    def block(self):
        """Its variable is spelled like the first scalar."""
        lines = [f"s0 = {self.term()}", "s0 = s0 + 1", self.stored("int(s0)")]
        return Piece(
            ["block", f"{self.dice.pick('integer', 'real(8)')} :: s0", *lines, "end block"]
        )

    def temporary(self):
        type, start, value = self.dice.choice(_TYPES)
        scalar = self.scalar(type, start)
        first, second = (f"{scalar.name} = {value.format(self.term())}" for _ in range(2))
        lines = self.dice.pick(
            [first],
            [first, *self.guarded(self.condition(), second)],
            [f"if ({self.condition()}) then", first, "else", second, "end if"],
        )
        if type == "integer":
            lines += [f"{scalar.name} = {scalar.name} + 1"] if self.dice.chance(0.3) else []
            lines.append(self.stored(scalar.name))
        return Piece(lines, [scalar])

    def doubtful_temporary(self):
        """It is set before it is read, but the two tests do not show that."""
        scalar, least = self.scalar(is_conditional=True), self.dice.randint(-15, 15)
        name = scalar.name
        reading = [*[f"{name} = 2 * {name}"] * self.dice.chance(0.5), self.stored(name)]
        lines = self.guarded(f"{self.source} > {least}", f"{name} = {self.term()}")
        return Piece(lines + self.guarded(f"{self.source} > {least + 3}", *reading), [scalar])

    def carried_result(self):
        """A sum of what earlier iterations left."""
        held, total = self.scalar(is_conditional=True), self.scalar()
        setting = self.guarded(self.condition(), f"{held.name} = {self.term()}")
        adding = [f"{total.name} = {total.name} + {held.name}"]
        return Piece(self.dice.pick(setting + adding, adding + setting), [held, total])

    def reduction(self):
        dice, x = self.dice, self.dice.pick(self.source, f"twice(s0={self.source})")
        number = dice.pick("integer", "integer(8)", "real", "real(8)")
        like = f"{'int' if number[0] == 'i' else 'real'}({x}, kind({{0}}))"
        type, start, operator, update = dice.pick(
            (number, "3", "+", dice.pick(f"{{0}} + {x}", f"{x} + {{0}}", f"{{0}} - {x} + 1")),
            (number, "3", "+", f"{{0}} + {x}"),
            ("complex(8)", "(1, 2)", "+", f"{{0}} + cmplx({x}, 0.5, 8)"),
            (number, "2", "*", f"{{0}} * merge(-1, 1, {x} > 0)"),
            (number, "-5", "max", f"max({{0}}, {like})"),
            (number, "5", "min", f"min({like}, {{0}})"),
            ("integer", "77", (name := dice.pick("iand", "ior", "ieor")), f"{name}({{0}}, {x})"),
            ("logical", ".true.", ".and.", f"{{0}} .and. {self.condition()}"),
            ("logical", ".false.", ".or.", f"{self.condition()} .or. {{0}}"),
            ("type(pair)", "pair(-1, 0.5)", "", f"{{0}} + {x}"),
        )
        scalar = self.scalar(type, start)
        name = scalar.name + (dice.pick("%n", "%x") if "pair" in type else "")
        line = f"{name} = {update.format(name)}"
        return Piece(
            self.guarded(self.condition(), line) if dice.chance(0.3) else [line], [scalar], operator
        )

    def flag(self):
        type, start, value = self.dice.pick(
            ("logical", ".true.", ".false."), ("logical", ".false.", ".true."),
            ("integer", "0", "one"), ("character(3)", "'no'", "'yes'"),
        )  # fmt: skip
        scalar = self.scalar(type, start, True)
        return Piece(self.guarded(self.condition(), f"{scalar.name} = {value}"), [scalar])

    def last_match(self):
        type, start, value = self.dice.choice(_TYPES)
        scalar = self.scalar(type, start, True)
        first, second = (f"{scalar.name} = {value.format(self.term())}" for _ in range(2))
        lines = self.dice.pick(
            self.guarded(self.condition(), first),
            self.guarded(self.condition(), first) + self.guarded(self.condition(), second),
            [
                f"select case ({self.source})",
                "case (3, 7)",
                first,
                "case (:-18)",
                second,
                "end select",
            ],
        )
        return Piece(lines, [scalar])

    def first_match(self):
        place, condition = self.scalar(is_conditional=True), self.condition()
        found = f"{place.name} = {self.dice.choice(self.indices)}"
        if self.dice.chance(0.5):
            return Piece(self.guarded(f"{place.name} == -77 .and. {condition}", found), [place])
        flag = self.scalar("logical", ".false.", True)
        lines = self.guarded(f"{condition} .and. .not. {flag.name}", found, f"{flag.name} = .true.")
        return Piece(lines, [place, flag])

    def located_extreme(self):
        best = self.scalar(self.dice.pick("integer", "real", "real(8)"), "0", True)
        places = [self.scalar(is_conditional=True) for _ in self.indices[:2]]
        lines = [
            f"{place.name} = {index}" for place, index in zip(places, self.indices, strict=False)
        ]
        value = self.source
        if best.type != "integer":  # a real(4) may hold only a rounded copy
            value = self.dice.pick(value, value, f"{value} * 0.7d0")
        lines = self.dice.shuffled([*lines, f"{best.name} = {value}"])
        relation = self.dice.pick(">", ">=", "<", "<=")
        lines = self.guarded(f"{value} {relation} {best.name}", *lines)
        return Piece(lines, [best, *places], "max" if ">" in relation else "min")

    def parts(self):
        """Each part of one scalar has its own last store."""
        type, start, parts, value = self.dice.pick(
            ("type(pair)", "pair(-1, 0.5)", ("%n", "%x"), "{}"),
            ("complex", "(1, 2)", ("%re", "%im"), "{}"),
            ("character(3)", "'abc'", ("(1:1)", "(3:3)"), "achar(70 + modulo({}, 20))"),
        )
        scalar, lines = self.scalar(type, start, True), []
        for part in self.dice.sample(parts, self.dice.randint(1, 2)):
            lines += self.guarded(
                self.condition(), f"{scalar.name}{part} = {value.format(self.term())}"
            )
        return Piece(lines, [scalar])

    def inner_loop(self):
        counter, total = self.scalar(), self.scalar()
        counter.is_index = True
        header = f"do {counter.name} = 1, {self.dice.pick('3', f'mod({self.source}, 4)')}"
        leave = [f"if ({self.source} > 5 * {counter.name}) exit"] if self.dice.chance(0.3) else []
        update = f"{total.name} = {total.name} + {counter.name} * {self.source}"
        if self.dice.chance(0.3):
            return Piece([header, *leave, update, "end do"], [counter, total])
        lines = [f"{total.name} = 0", header, *leave, update, "end do", self.stored(total.name)]
        return Piece(lines, [counter, total])

    def call(self):
        scalar, name = self.scalar(), self.dice.pick("give", "give_if", "give_plainly")
        line = f"call {name}({scalar.name}, {self.dice.pick('', 'v=')}{self.term()})"
        if name == "give_if":
            return Piece([line], [scalar])
        if self.dice.chance(0.5):
            return Piece([line, self.stored(scalar.name)], [scalar])
        scalar.is_conditional = True
        return Piece(self.guarded(self.condition(), line), [scalar])

    def carried(self):
        """Only for one thread."""
        scalar = self.scalar()
        name = scalar.name
        update = self.dice.pick(
            f"{name} = {self.source}", f"{name} = {name} + {self.source}",
            f"{name} = mod(3 * {name} + {self.result}, 101)",
            f"{name} = max({name}, {self.source})",
            f"if ({self.condition()}) {name} = {self.term()}",
        )  # fmt: skip
        return Piece(self.dice.shuffled([self.stored(name), update]), [scalar])
