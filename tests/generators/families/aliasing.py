"""Array assignment, WHERE and FORALL whose right sides reach their left sides by other names.

gfortran misses some of these dependences, so its text spells out each temporary.
"""

from typing import NamedTuple

from generators.procedures import Procedure, either, listed

SIZE = 12


class View(NamedTuple):
    """Another name for some elements of the array."""

    template: str
    lower: int
    size: int
    is_associate: bool = False

    @property
    def upper(self):
        return self.lower + self.size - 1


class Writer:
    def __init__(self, dice):
        self.dice = dice
        self.type = dice.pick("integer", "integer", "real", "real(8)", "integer(8)")
        self.home = dice.pick("local", "local", "module", "component")
        self.array = "whole%a" if self.home == "component" else "a"
        self.views = [View(self.array + "({})", 1, SIZE)]
        self.is_target = False
        self.scalars, self.readers, self.elemental_readers, self.array_readers = [], [], [], []
        self.declarations, self.opening, self.closing, self.functions = [], [], [], []

    @property
    def temporaries(self):
        return either([], [f"{self.type} :: t(6)", "logical :: m0(6), m1(6), m2(6)"])

    def start(self, array):
        return f"{array} = {listed(self.dice.sample(range(-20, 40), SIZE))} * one"

    def procedure(self):
        dice = self.dice
        ways = [self.pointer, self.pointer, self.component_pointer, self.remapped_pointer]
        ways += [self.associate, self.associate, self.scalar_alias, self.reader, self.reader]
        for number in range(dice.randint(1, 3)):
            dice.choice(ways)(f"v{number}")
        forms = [self.assignment, self.where, self.forall, self.forall, self.permutation]
        tested, meaning = dice.choices(forms, [4, 3, 3, 3, 1])[0]()
        target = ", target" if self.is_target else ""
        specification = ["type :: box", f"{self.type}, pointer :: p(:)", "end type"]
        if self.home == "module":
            specification.append(f"{self.type}, device{target} :: a({SIZE})")
        elif self.home == "component":
            specification += ["type :: holder", f"{self.type} :: pad, a({SIZE})", "end type"]
            self.declarations.append(f"type(holder){target} :: whole")
        else:
            self.declarations.append(f"{self.type}{target} :: a({SIZE})")
        lines = [
            *self.declarations, "integer :: i, j", *self.temporaries, self.start(self.array),
            *self.opening, *either(tested, meaning), *self.closing, f"call put({self.array})",
        ]  # fmt: skip
        if self.home == "module" and dice.chance(0.7):
            return Procedure(lines, specification=specification, siblings=self.functions)
        internal = [line.replace("attributes(device) ", "") for line in self.functions]
        return Procedure([*lines, "contains", *internal], specification=specification)

    def _part(self, views):
        view = self.dice.choice(views)
        count = self.dice.randint(6, view.size)
        return view.template.format(self.dice.triplet(count, view.lower, view.upper)), count

    @property
    def _targets(self):
        """gfortran 12 refuses to point at an associate name for part of a pointer."""
        return [view for view in self.views if not view.is_associate]

    def pointer(self, name):
        self.declarations.append(f"{self.type}, pointer :: {name}(:)")
        self._point(name)

    def component_pointer(self, name):
        self.declarations.append(f"type(box) :: {name}")
        self._point(f"{name}%p")

    def _point(self, pointer):
        (target, count), lower = self._part(self._targets), self.dice.pick(1, 1, 0, -4)
        self.is_target = True
        self.opening.append(f"{pointer}{f'({lower}:)' if lower != 1 else ''} => {target}")
        self.views.append(View(pointer + "({})", lower, count))

    def remapped_pointer(self, name):
        self.is_target = True
        self.declarations.append(f"{self.type}, pointer :: {name}(:, :)")
        bounds, subscripts = self.dice.pick(("1:2, 0:5", "2, {}"), ("0:5, 1:2", "{}, 1"))
        self.opening.append(f"{name}({bounds}) => {self.array}")
        self.views.append(View(f"{name}({subscripts})", 0, 6))

    def associate(self, name):
        selector, count = self.dice.pick(self._part(self.views), (self.array, SIZE))
        self.opening.append(f"associate ({name} => {selector})")
        self.closing.append("end associate")
        self.views.append(View(name + "({})", 1, count, is_associate=True))

    def scalar_alias(self, name):
        element = self.element("1", 1, self._targets)
        if self.dice.chance(0.5):
            self.is_target = True
            self.declarations.append(f"{self.type}, pointer :: {name}")
            self.opening.append(f"{name} => {element}")
        else:
            self.opening.append(f"associate ({name} => {element})")
            self.closing.append("end associate")
        self.scalars.append(name)

    def reader(self, name):
        """A function that reads the array without being given it, perhaps through another."""
        prefix, shape, group = self.dice.pick(
            ("pure", "", self.readers),
            ("elemental", "", self.elemental_readers),
            ("pure", "(6)", self.array_readers),
        )
        value = f"{self.array}(k:k + 5)" if shape else f"{self.array}(k)"
        if not shape and (others := self.readers + self.elemental_readers):
            value = f"{self.dice.choice(others)}(k)"
        self.functions += [
            f"{prefix} attributes(device) function {name}(k)", "integer, intent(in) :: k",
            f"{self.type} :: {name}{shape}", f"{name} = {value}", "end function",
        ]  # fmt: skip
        group.append(name)

    def section(self, count):
        view = self.dice.choice(self.views)
        return view.template.format(self.dice.triplet(count, view.lower, view.upper))

    def scattered(self, count):
        view = self.dice.choice(self.views)
        subscripts = self.dice.sample(range(view.lower, view.upper + 1), count)
        return view.template.format(listed(subscripts))

    def element(self, index, count, views=None):
        """A different one for each value of `index` from 1 to `count`."""
        view = self.dice.choice(views or self.views)
        slack = self.dice.randint(0, view.size - count)
        forwards = f"{index} + ({view.lower + slack - 1})"
        return view.template.format(self.dice.pick(forwards, f"{view.upper - slack + 1} - {index}"))

    def scalar_term(self, index, count):
        functions = [View(name + "({})", 1, SIZE) for name in self.readers + self.elemental_readers]
        terms = [self.element(index, count), self.element(index, count), *self.scalars]
        terms += [f"sum({self.section(3)})"] if self.dice.chance(0.3) else []
        terms += [f"maxval({name}({index}))" for name in self.array_readers]
        terms += [self.element(index, count, functions)] * 4 if functions else []
        return self.dice.choice(terms)

    def array_term(self, count):
        dice, section = self.dice, self.section(count)
        if dice.chance(0.5) and not (self.elemental_readers or self.array_readers):
            return section
        subscripts = listed(dice.choices(range(1, SIZE + 1), k=count))
        shift = dice.hidden(dice.randint(-2, 2))
        terms = [
            section, self.scattered(count), f"cshift({section}, {shift})",
            f"eoshift({section}, {dice.pick(-1, 1)})", f"[{section}]", f"abs({section})",
            f"merge({section}, {self.section(count)}, {self.section(count)} > 9)",
            f"reshape({section}, [{count}])", f"sum(spread({section}, 1, 2), 1)",
            f"[({self.scalar_term('i', count)}, i = 1, {count})]",
        ]  # fmt: skip
        terms += [f"{name}({subscripts})" for name in self.elemental_readers] * 10
        terms += [f"{name}({dice.randint(1, 7)})" for name in self.array_readers if count == 6] * 8
        return dice.choice(terms)

    def array_value(self, count):
        other = self.dice.pick(self.array_term(count), self.scalar_term("1", 1), "50")
        return self.array_term(count) + self.dice.pick("", f" + {other}", f" - {other}")

    def assignment(self):
        count = self.dice.randint(3, 6)
        left = self.scattered(count) if self.dice.chance(0.2) else self.section(count)
        right = self.array_value(count)
        return [f"{left} = {right}"], [f"t(:{count}) = {right}", f"{left} = t(:{count})"]

    def where(self, count=None, depth=0):
        """`m1` and `m2` are the masks at each depth, and `m0` is what is left for ELSEWHERE."""
        dice, count = self.dice, count or self.dice.randint(4, 6)
        mask, rest, t = (f"{name}(:{count})" for name in (f"m{depth + 1}", "m0", "t"))
        condition = f"{self.array_term(count)} > {dice.randint(-10, 15)}"
        within = f" .and. m1(:{count})" if depth else ""
        meaning = [f"{mask} = ({condition}){within}"]

        def masked():
            left, right = self.section(count), self.array_value(count)
            meaning.extend([f"{t} = {right}", f"{left} = merge({t}, [{left}], {mask})"])
            return f"{left} = {right}"

        if depth or dice.chance(0.4):
            return [f"where ({condition}) {masked()}"], meaning
        meaning.append(f"{rest} = .not. {mask}")
        tested = [f"where ({condition})", masked()]
        if dice.chance(0.3):
            inner, spelled = self.where(count, 1)
            tested += inner
            meaning += spelled
        if dice.chance(0.4):
            condition = f"{self.array_term(count)} < {dice.randint(5, 30)}"
            meaning += [f"{mask} = {rest} .and. {condition}", f"{rest} = {rest} .and. .not. {mask}"]
            tested += [f"elsewhere ({condition})", masked()]
        if dice.chance(0.5):
            meaning.append(f"{mask} = {rest}")
            tested += ["elsewhere", masked()]
        return [*tested, "end where"], meaning

    def forall(self):
        dice = self.dice
        if dice.chance(0.25):
            return self._nested_forall()
        controls, index, count = dice.pick(
            ([f"i = 1:{dice.hidden(6)}"], "i", 6), (["i = 5:1:-1"], "i", 5),
            (["i = 1:6:2"], "i", 6), (["i = 1:2", "j = 1:3"], "(i + 2 * j - 2)", 6),
        )  # fmt: skip
        header, meaning = self._header(controls, controls, index, count, "m1", ".true.")
        body = []
        for _ in range(dice.pick(1, 1, 2)):
            tested, spelled = self._indexed(controls, index, count, f"m1({index})")
            body.append(tested)
            meaning += spelled
        if len(body) == 1 and dice.chance(0.7):
            return [f"{header} {body[0]}"], meaning
        return [header, *body, "end forall"], meaning

    def _nested_forall(self):
        outer, inner = "j = 1:3", self.dice.pick("i = 1:2", "i = 1:min(j, 2)")
        header, meaning = self._header([outer], [outer], "j", 3, "m1", ".true.")
        tested = [header]
        if self.dice.chance(0.4):
            statement, spelled = self._indexed([outer], "j", 3, "m1(j)")
            tested.append(statement)
            meaning += spelled
        if self.dice.chance(0.6):
            index, both = "(i + 2 * j - 2)", [outer, inner]
            header, masks = self._header([inner], both, index, 6, "m2", "m1(j)")
            statement, spelled = self._indexed(both, index, 6, f"m2({index})")
            return [*tested, f"{header} {statement}", "end forall"], meaning + masks + spelled
        left, right, tried = (self._pair() for _ in range(3))
        t, m2 = "t(2 * j - 1:2 * j)", "m2(2 * j - 1:2 * j)"
        condition = self.dice.pick(f"{tried} > 0", "")
        tested.append((f"where ({condition}) " if condition else "") + f"{left} = {right} + 1")
        meaning += _loops([outer], [f"{t} = {right} + 1", f"{m2} = {condition or '.true.'}"])
        meaning += _loops([outer], [f"{left} = merge({t}, [{left}], {m2} .and. m1(j))"])
        return [*tested, "end forall"], meaning

    def _pair(self):
        view = self.dice.choice(self.views)
        offset = self.dice.randint(view.lower, view.upper - 5) - 2
        first = f"2 * {self.dice.pick('j', '(4 - j)')} + ({offset})"
        return view.template.format(f"{first}:{first} + 1")

    def _header(self, own, controls, index, count, mask, within):
        condition = f"{self.scalar_term(index, count)} > {self.dice.randint(-15, 10)}"
        conditions = [condition] if self.dice.chance(0.4) else []
        kept = f"{mask}({index}) = {' .and. '.join([within, *conditions])}"
        return f"forall ({', '.join(own + conditions)})", _loops(controls, [kept])

    def _indexed(self, controls, index, count, mask):
        left = self.element(index, count)
        terms = [self.scalar_term(index, count) for _ in range(self.dice.randint(1, 2))]
        right = " - ".join(terms)
        meaning = _loops(controls, [f"t({index}) = {right}"])
        return f"{left} = {right}", meaning + _loops(controls, [f"if ({mask}) {left} = t({index})"])

    def permutation(self):
        """The subscripts of the left side are among what it changes."""
        dice = self.dice
        self.declarations += ["integer, target :: order(6), old(6)", "integer, pointer :: same(:)"]
        self.opening += [f"order = {listed(dice.shuffled(range(1, 7)))} * one", "same => order"]
        self.closing.append("call put(order)")
        left, subscript, values = *dice.choices(["order", "same"], k=2), dice.numbers(6, 1, 6)
        tested, meaning = dice.pick(
            (f"{left}({subscript}) = {values}", f"order(old) = {values}"),
            (f"{left}(:) = order({subscript})", "order = old(old)"),
            (f"forall (i = 1:6) {left}({subscript}(i)) = i", "order(old) = [(i, i = 1, 6)]"),
            (f"forall (i = 1:{subscript}(1)) {left}(i) = 7", "order(:old(1)) = 7"),
            (f"{left}({subscript}(2):) = 8", "order(old(2):) = 8"),
        )
        return [tested], ["old = order", meaning]


def _loops(controls, body):
    headers = [f"do {control.replace(':', ', ')}" for control in controls]
    return [*headers, *body, *["end do"] * len(controls)]


def _through_dummies(dice):
    """Only pointers, and targets of assumed shape, may be two names for one actual argument."""
    writer = Writer(dice)
    writer.views = [View("x({})", 1, 8), View("y({})", 1, 8)]
    tested, meaning = dice.pick(writer.assignment, writer.where, writer.forall)()
    callee = [
        "attributes(device) subroutine work(x, y, one)",
        *(f"{writer.type}, {dice.pick('target', 'pointer')} :: {name}(:)" for name in "xy"),
        "integer :: one, i, j", *writer.temporaries, *either(tested, meaning), "end subroutine",
    ]  # fmt: skip
    lines = [
        f"{writer.type}, target :: a({SIZE})", f"{writer.type}, pointer :: p(:), q(:)",
        writer.start("a"), *(f"{name} => a({dice.triplet(8, 1, SIZE)})" for name in "pq"),
        "call work(p, q, one)", "call put(a)",
    ]  # fmt: skip
    return Procedure(lines, siblings=callee)


def write(dice):
    return _through_dummies(dice) if dice.chance(0.12) else Writer(dice).procedure()
