"""Array statements on device data in host code.

All values are small whole numbers, so sums are exact in any order.
"""

import re

from generators.procedures import Procedure, either

N = 6
TYPES = {"a": "real(8)", "b": "real(8)", "c": "real(4)", "k": "integer"}
VECTORS = {"u": "real(8)", "v": "real(4)", "w": "integer(8)"}
LOWER = {"b": -2, "v": 0}

_MODULE_DATA = [f"real(8), device, target :: a({N}, {N})", "integer, device :: two"]
_ELEMENTAL = [
    "attributes(host,device) elemental real(8) function folded(x, y)",
    "real(8), intent(in) :: x, y", "folded = abs(x - 1) - y", "end function",
]  # fmt: skip
_DECLARATIONS = f"""\
real(8), device :: u({N})
real(8), device, allocatable :: b(:, :), fresh(:, :)
real(4), device :: c({N}, {N}), v(0:{N - 1})
integer, device, allocatable :: k(:, :)
integer(8), device :: w({N})
integer, device :: order({N})
real(8), device, pointer :: p(:, :)
integer :: host({N}, {N}), picks({N}), whole({N}, {N}), line({N}), step
real(8), allocatable :: got(:), table(:, :)
real(8) :: held({N}, {N})
logical, dimension({N}, {N}) :: chosen, left, inner
allocate(b(-2:{N - 3}, {N}))
p => a({N}:1:-1, :)
order = [3, 1, 6, 2, 5, 4]; picks = [2, 4, 1, 6, 3, 5]; two = 2""".splitlines()


class Statements:
    def __init__(self, dice):
        self.random, self.pick = dice, dice.choice

    def triplet(self, extent, lower=1):
        step = self.pick([s for s in (1, 1, -1, 2, -2) if (extent - 1) * abs(s) < N])
        first = lower + self.random.randrange(N - (extent - 1) * abs(step))
        last = first + (extent - 1) * abs(step)
        if extent == N and step == 1:
            return ":"
        first, last = (first, last) if step > 0 else (last, first)
        return f"{first}{self.pick(['', '*one'])}:{last}:{step}"

    def place(self, shape):
        name = self.pick([*TYPES, "p", *(VECTORS if len(shape) == 1 else ())])
        rank = 1 if name in VECTORS else 2
        if shape == (N,) * rank and self.random.random() < 0.6:
            return name
        extents = [*shape]
        if len(shape) < rank:
            extents.insert(self.random.randrange(2), None)
        subscripts = []
        for axis, extent in enumerate(extents):
            lower = LOWER.get(name, 1) if axis == 0 else 1
            if extent is None:
                subscripts.append(self.pick(["two", "one", "3"]))
            elif self.random.random() < 0.15:
                vector = f"{self.pick(['order', 'picks'])}({self.triplet(extent)})"
                subscripts.append(vector if lower == 1 else f"{vector} - {1 - lower}")
            else:
                subscripts.append(self.triplet(extent, lower))
        return f"{name}({', '.join(subscripts)})"

    def shape(self, rank):
        return tuple(self.pick([N, N, N - 1, 3, 2]) for _ in range(rank))

    def scalar(self, depth):
        if depth > 0 and self.random.random() < 0.3:
            return self.total(depth - 1)
        return self.pick(["2", "one", "two", "a(2, 3)", "u(two)", "k(1, 1)"])

    def total(self, depth):
        shape = self.shape(self.pick([1, 2]))
        x, mask, line = self.array(shape, depth), self.mask(shape, 0), self.array(shape[:1], 0)
        return self.pick([
            f"sum({x})", f"sum({x}, mask={mask})", f"maxval({x})", f"minval({x})",
            f"count({mask})", f"merge(1, 2, any({mask}))", f"merge(1, 2, all({mask}))",
            f"merge(1, 2, parity({mask}))", f"iany(int({x}))",
            f"dot_product({line}, {self.array(shape[:1], depth)})",
        ])  # fmt: skip

    def mask(self, shape, depth):
        other = self.pick([self.array(shape, 0), self.scalar(0)])
        return f"{self.array(shape, depth)} {self.pick(['>', '<=', '/='])} {other}"

    def array(self, shape, depth):
        if depth <= 0:
            if self.random.random() < 0.12:
                return f"host({', '.join([*map(self.triplet, shape), '2'][:2])})"
            return self.place(shape)

        def inner(shape=shape):
            return self.array(shape, depth - self.pick([1, 2]))

        dim, extent = self.random.randrange(len(shape)) + 1, self.pick([2, N])
        wider = self.pick([(1, (extent, shape[0])), (2, (shape[0], extent))])
        forms = [
            lambda: f"({inner()} {self.pick('+-')} {inner()})",
            lambda: f"({inner()} {self.pick('+-*')} {self.scalar(depth - 1)})",
            lambda: f"({inner()}*{self.array(shape, 0)})",
            lambda: f"abs({inner()})",
            lambda: f"folded(dble({inner()}), dble({self.pick([inner(), self.scalar(0)])}))",
            lambda: f"merge(dble({inner()}), 1d0, {self.mask(shape, 0)})",
            lambda: f"cshift({inner()}, {self.pick(['-1', 'two', '7'])}, {dim})",
            lambda: f"eoshift({inner()}, {self.pick(['-1', 'two', '-9'])}, dim={dim})",
            lambda: f"eoshift(dble({inner()}), one, dble({self.scalar(0)}), {dim})",
            lambda: f"matmul(<:{inner((shape[0], extent))}:>, <:{inner((extent, *shape[1:]))}:>)",
        ]
        if len(shape) == 2:
            kept = shape[2 - dim :][:1]
            forms += [
                lambda: f"<:transpose({inner(shape[::-1])}):>",
                lambda: f"spread({inner(kept)}, {dim}, {shape[dim - 1]}*one)",
                lambda: f"reshape({inner(shape[::-1])}, [{shape[0]}, {shape[1]}])",
            ]
        else:
            names = ["sum", "maxval", "minloc"]
            forms += [
                lambda: f"<:{self.pick(names)}({inner(wider[1])}, dim={wider[0]}):>",
                lambda: f"count({self.mask(wider[1], 0)}, {wider[0]})",
            ]
        return self.pick(forms)()

    def assignment(self, shape, depth, mask=".true."):
        """gfortran misses some overlaps, above all in WHERE, so its twin spells out the meaning."""
        value = self.array(shape, depth) if self.random.random() < 0.9 else self.scalar(1)
        target, held = self.place(shape), f"held({_corner(shape)})"
        twin = [f"{held} = {value}", f"{target} = merge({held}, dble({target}), {mask})"]
        return [f"{target} = {value}"], twin

    def statement(self):
        """Its lines for cufc, and their twin for gfortran."""
        shape, kind = self.shape(self.pick([1, 2])), self.random.randrange(12)
        if kind < 4:
            return self.assignment(shape, 2)
        if kind < 7:
            return self.where(shape)
        if kind == 7:
            target = self.pick(["table", "fresh"]) if len(shape) == 2 else "got"
            lines = [f"{target} = {self.array(shape, 2)}"]
        elif kind == 8:
            lines = [f"got = [{self.total(1)}]"]
        elif kind > 9:
            lines = self.value_for_host(shape[:1])
        else:
            x, mask = self.array(shape, 1), self.mask(shape, 0)
            call = self.pick([f"maxloc({x}", f"minloc({x}", f"findloc({x}, 2"])
            lines = [f"got = {call}{self.pick(['', f', mask={mask}', ', back=one > 0'])})"]
        return lines, lines

    def value_for_host(self, shape):
        x = self.array(shape, self.pick([0, 1]))
        return self.pick([
            [f"call put(dble({x}))"],
            ["deallocate(got)", f"allocate(got, source=1d0*{x})"],
            [f"got = [(step*{x}, step = 1, 2)]"],
            [f"got = [(step + {self.total(0)}, step = 1, 2)]"],
        ])  # fmt: skip

    def where(self, shape):
        chosen, left, inner = (f"{name}({_corner(shape)})" for name in ("chosen", "left", "inner"))
        lines, twin = [], [f"{left} = .true."]
        others = self.pick(
            [[], [], ["elsewhere"], ["elsewhere ({})"], ["elsewhere ({})", "elsewhere"]]
        )
        for header in ["where ({})", *others]:
            mask = self.mask(shape, 0) if "{}" in header else ".true."
            lines.append(header.format(mask))
            twin += [f"{chosen} = {left} .and. {mask}", f"{left} = {left} .and. .not. {chosen}"]
            for _ in range(self.pick([1, 1, 2])):
                nested = self.mask(shape, 0) if self.random.random() < 0.2 else ""
                (line,), spelled = self.assignment(shape, self.pick([0, 1]), inner)
                lines.append(f"where ({nested}) {line}" if nested else line)
                twin += [f"{inner} = {chosen} .and. {nested or '.true.'}", *spelled]
        is_one_line = len(lines) == 2 and not lines[1].startswith("where")
        return [" ".join(lines)] if is_one_line else [*lines, "end where"], twin


def _corner(shape):
    return ", ".join([*(f":{extent}" for extent in shape), "1"][:2])


def _filled(dice, name):
    values = "host" if name in (*TYPES, "fresh") else "host(:, 2)"
    return [f"call fill(host, size(host), {dice.randint(1, 99)})", f"{name} = {values}/4"]


def _reported(name):
    copy = "whole" if name in TYPES else "line"
    return [f"{copy} = {name}", f"call put(digest({copy}, size({copy})))"]


def write(dice):
    return procedure(dice, *Statements(dice).statement())


def procedure(dice, tested, meaning):
    # gfortran is wrong on some negative strides in these intrinsics, so it gets copies.
    tested = [re.sub("<:|:>", "", line) for line in tested]
    meaning = [line.replace("<:", "1*(").replace(":>", ")") for line in meaning]
    words = set(re.findall(r"\w+", " ".join(tested)))
    named = [name for name in (*TYPES, *VECTORS) if name in words or name == "a"]
    lines = [*_DECLARATIONS, *(line for name in (*named, "fresh") for line in _filled(dice, name))]
    lines += ["host = host/4", "got = [0]", "table = host", *either(tested, meaning)]
    lines += [line for name in named for line in _reported(name)]
    if "fresh" in words:
        lines.append("table = fresh")
    lines += ["call put(got)", "call put(shape(table))", "call put(table)"]
    return Procedure(lines, on_device=False, specification=_MODULE_DATA, siblings=_ELEMENTAL)
