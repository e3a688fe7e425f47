"""Expressions, sections, loops and branches on numbers of mixed kinds.

Integer expressions carry a bound on their size, so nothing overflows. Real expressions that reach
an integer or a condition are small multiples of a power of two, so no rounding and no fused
multiply-add can change them.
"""

from typing import NamedTuple

from generators.procedures import Procedure, huge

INTEGERS = {"b": 1, "s": 2, "i": 4, "j": 4, "l": 8}  # variables, and their kinds
LARGEST = 100  # that a variable holds
SIZE = 7  # of the arrays
STATEMENTS = 3


class Whole(NamedTuple):
    text: str
    kind: int
    bound: int


class Generator:
    def __init__(self, dice):
        self.choice, self.number = dice.choice, dice.randint
        self.counters = []
        self.is_exact = True

    def procedure(self):
        declared = [f"integer({kind}) :: {variable}" for variable, kind in INTEGERS.items()]
        values = [f"{variable} = {self.number(-99, 99)} * one" for variable in INTEGERS]
        lines = [
            *declared,
            f"integer :: a({SIZE}), m(0:2, {SIZE})",
            "integer(4) :: k0, k1, k2",
            "real :: x",
            "real(8) :: y",
            *values,
            f"a = [(k0 * k0 - 20, k0 = one, {SIZE})]",
            "m = spread(a, 1, 3)",
            "x = 2.75 * one",
            "y = -6.5d0 * one",
            *(line for _ in range(STATEMENTS) for line in self.statement()),
            "call put([real(8) :: b, s, i, j, l, x, y, a, m])",
        ]
        return Procedure(lines, is_exact=self.is_exact)

    def statement(self):
        forms = [self.scalar] * 4 + [self.real_scalar, self.sections, self.sections, self.inexact]
        return self.choice(forms + [self.loop, self.branch] * (len(self.counters) < 2))()

    def scalar(self):
        return [f"{self.choice([*INTEGERS, f'a({self.subscript()})'])} = {self.small(3).text}"]

    def real_scalar(self):
        return [f"{self.choice('xy')} = {self.exact(2)}"]

    def inexact(self):
        x, n = self.exact(1), f"mod({self.whole(1).text}, 4)"
        positive = f"(abs({x}) + 0.3)"
        forms = [f"{positive}**{n}", f"{positive}**(-1.5)", f"{self.small(1).text} / {positive}"]
        forms += [f"abs(cmplx({x}, 1.5)**{n})", f"(-{positive})**(-3)", f"2**({x} / 64)"]
        self.is_exact = False
        return [f"call put(real({self.choice(forms)}, 4))"]

    def sections(self):
        count = self.number(0, 3)
        left, first, second = (self.section(count) for _ in range(3))
        right = f"{first} {self.choice('+-*')} {self.choice([second, f'a({self.subscript()})'])}"
        right = self.choice([first, f"mod({right}, 97)", f"cshift({first}, {self.number(-4, 4)})"])
        mask = self.choice(["", "", f"where ({self.section(count)} > {self.small(0).text}) "])
        return [f"{mask}{left} = {right}"]

    def section(self, count):
        step = self.choice([1, 1, 2, -1, -3])
        span = abs(step) * max(count - 1, 0)
        start = self.number(1, SIZE - span) + (span if step < 0 else 0)
        unit = self.choice(["", " * one"])
        triplet = f"{start}{unit}:{start + step * (count - 1)}:{step}{unit}"
        return self.choice([f"a({triplet})", f"m(modulo(i + {self.number(0, 2)}, 3), {triplet})"])

    def loop(self):
        counter = f"k{len(self.counters) + 1}"
        start, stop = (f"mod({self.whole(1).text}, 9)" for _ in range(2))
        step = self.choice(["1", "-1", "3", "-2", f"sign(2, int({self.small(1).text}))"])
        self.counters.append(counter)
        body = self.statement() + self.statement()
        body.insert(0, f"if ({self.condition(1)}) {self.choice(['cycle', 'exit'])}")
        self.counters.pop()
        return [f"do {counter} = {start}, {stop}, {step}", *body, "end do", f"j = {counter}"]

    def branch(self):
        test = f"if ({self.condition(2)}) then"
        return [test, *self.scalar(), "else", *self.sections(), "end if"]

    def subscript(self):
        return f"1 + modulo(int({self.small(0).text}), {SIZE})"

    def condition(self, depth):
        relation = self.choice(["<", "<=", "==", "/=", ">", ">="])
        if depth == 0 or self.number(0, 1):
            left = self.choice([self.whole(depth).text, self.exact(0)])
            return f"{left} {relation} {self.whole(depth).text}"
        operator = self.choice([".and.", ".or.", ".eqv.", ".neqv.", ".and. .not."])
        return f"{self.condition(depth - 1)} {operator} ({self.condition(depth - 1)})"

    def exact(self, depth):
        """A multiple of 1/4 that is less than 128 in size."""
        if depth == 0:
            return self.choice(
                ["x", "y", f"({self.number(-40, 40) / 4})", f"({self.small(0).text} / 2d0)"]
            )
        x, y, n = self.exact(depth - 1), self.exact(0), self.small(depth - 1).text
        divisor = self.choice(["2.5", "(-1.75d0)", "7.0"])
        return self.choice([
            f"mod(dble({x} - {n} + {y}), dble({divisor}))",
            f"modulo(real({x} * {n}), real({divisor}))",
            f"sign(real({x}), real({y} + 0.125))",
            f"{self.choice(['aint', 'anint'])}({x})",
            f"dim(abs(dble({x})), abs(dble({y})))",
            f"(-min(dble({x}), dble({n})))",
        ])  # fmt: skip

    def small(self, depth):
        value = self.whole(depth)
        if value.bound <= LARGEST:
            return value
        function = self.choice(["mod", "modulo"])
        return Whole(f"{function}({value.text}, {LARGEST - 3}_{value.kind})", value.kind, LARGEST)

    def whole(self, depth):
        if depth == 0:
            if self.number(0, 3) == 0:
                kind, value = self.choice([1, 2, 4, 8]), self.number(-9, 9)
                return Whole(f"({value}_{kind})", kind, abs(value))
            name = self.choice([*INTEGERS, *self.counters])
            return Whole(name, INTEGERS.get(name, 4), LARGEST)
        return self.choice([self.arithmetic, self.arithmetic, self.bits, self.rounded])(depth - 1)

    def arithmetic(self, depth):
        x, y = self.whole(depth), self.whole(depth)
        if x.bound > huge(4) or y.bound > huge(4):
            x, y = self.small(depth), self.small(depth)
        kind = max(x.kind, y.kind)
        nonzero = f"ior({y.text}, 1_{y.kind})"
        power = self.number(0, 3)
        template, bound = self.choice([
            (f"({{}} + {y.text})", x.bound + y.bound),
            (f"(-{{}} - {y.text})", x.bound + y.bound),
            (f"({{}} * {y.text})", x.bound * y.bound),
            (f"({{}} / {nonzero} * 2_1)", 2 * x.bound),
            (f"({{}} + (-1)**{y.text})", x.bound + 1),
            (f"({{}} - mod({y.text}, 5_{y.kind})**{power}_1)", x.bound + 64),
            (f"({{}} + ior(mod({y.text}, 3_{y.kind}), 1_{y.kind})**mod(i, 4))", x.bound + 27),
            (f"mod(int({{}}, {kind}), int({nonzero}, {kind}))", x.bound + 1),
            (f"modulo(int({{}}, {kind}), int({nonzero}, {kind}))", max(x.bound, y.bound) + 1),
            (f"sign(int({{}}, {kind}), int({y.text}, {kind}))", x.bound + 1),
            (f"dim(int({{}}, {kind}), int({y.text}, {kind}))", x.bound + y.bound),
        ])  # fmt: skip
        if bound > huge(kind):
            return Whole(f"(int({x.text}, 8) * 3 - {y.text})", 8, 3 * x.bound + y.bound)
        return Whole(f"int({template.format(x.text)}, {kind})", kind, bound)

    def bits(self, depth):
        x = self.whole(depth)
        width = 8 * x.kind
        count = f"modulo(int({self.small(0).text}), {width + 1})"
        signed = f"mod(int({self.small(0).text}), {width + 1})"
        other = f"int({self.small(0).text}, {x.kind})"
        text = self.choice([
            f"{self.choice(['shiftl', 'shiftr'])}({x.text}, {count})",
            f"shifta({x.text}, min({count}, {width - 1}))",
            f"{self.choice(['ishft', 'ishftc'])}({x.text}, {signed})",
            f"{self.choice(['iand', 'ior', 'ieor'])}(not({x.text}), {other})",
            f"{self.choice(['dshiftl', 'dshiftr'])}({x.text}, {other}, {count})",
            f"ibits({x.text}, 2, {width - 3})",
            f"int({self.choice(['popcnt', 'leadz', 'trailz'])}({x.text}), {x.kind})",
        ])  # fmt: skip
        return Whole(f"mod({text}, 101_{x.kind})", x.kind, LARGEST)

    def rounded(self, depth):
        function, kind = self.choice(["nint", "int", "floor", "ceiling"]), self.choice([2, 4, 8])
        return Whole(f"{function}({self.exact(depth)}, {kind})", kind, 128)


def write(dice):
    return Generator(dice).procedure()
