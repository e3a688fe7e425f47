"""A time loop, and a stage that it calls with many choices of arguments."""

from generators.families.steps import host_reads
from generators.families.steps.loops import Loops
from generators.procedures import Procedure, either

_WHOLE = "(-3:top + 4, -3:top + 4)"  # of the data, so that a view of it can be shifted
_VIEW = "(-1:top + 2, -1:top + 2)"
_PASSED = ("a", "b", "u", "v", "g%f")
_OWNED = (*_PASSED, "kept", "e1", "e2")  # `kept` is the module's, and p and q point to the last two
_DUMMIES = ("x", "y", "z", "s")
_SCALARS = "n, m, lo, depth, shift, c, total, most"
_QUIET = (
    "c = modulo(3*c + 1, 7)", "call nudge(c)", "c = modulo(c + total, 7)", "total = 0",
    "n = modulo(n + 3, top + 1)", "m = top - m/2", "lo = modulo(lo + 1, 3)", "depth = 3 - depth",
    "shift = modulo(shift + 2, 3) - 1", "most = modulo(most, 50)",
)  # fmt: skip
_CONDITIONS = ("c > 1", "c /= 4", "depth == 1", "modulo(total, 4) > 0", "n > m")


class _Stretch:
    """The statements of one procedure."""

    def __init__(self, dice, spelling, loops, whole_names, ways_out):
        self._dice, self._spelling, self._loops = dice, spelling, loops
        self._whole_names, self._ways_out = whole_names, ways_out

    def regions(self, loops):
        lines = []
        for loop in loops:
            lines += self._spelling.region(loop)
            lines += ["total = modulo(total, 100003)"] * self._may_overflow(loop)
        return lines

    @staticmethod
    def _may_overflow(loop):
        return "+: total" in loop.items("reduction")

    def _perhaps(self, lines, chance):
        if not self._dice.chance(chance):
            return lines
        return [f"if ({self._dice.choice(_CONDITIONS)}) then", *lines, "end if"]

    def _boundaries(self):
        dice, lines = self._dice, []
        names = dice.sample(self._loops.names, dice.pick(1, 1, 2))
        for _ in range(dice.pick(2, 3, 4)):
            lines += self._perhaps(self.regions([self._loops.boundary(dice.choice(names))]), 0.3)
        return lines

    def _launches(self):
        dice, loops = self._dice, self._loops
        match dice.randrange(12):
            case 0 | 1 | 2:
                return self._boundaries()
            case 3 | 4:
                statements = [loops.array_statement() for _ in range(dice.pick(1, 2))]
                return [
                    line for each in statements for line in self._spelling.array_statement(each)
                ]
            case 5:
                return self.regions([loops.sweep(), loops.reduction()])
            case 6:
                return self.regions([dice.pick(loops.columns, loops.reduction)()])
            case 8:
                return self.regions([loops.rows()])
            case 7 if self._spelling.has_kernels and self._whole_names:
                return [f"call bump<<<2, 32>>>({dice.choice(self._whole_names)}, n, c)"]
        return self.regions([loops.sweep() for _ in range(dice.pick(1, 2, 2))])

    def _host(self):
        dice, spelling = self._dice, self._spelling
        name, i, j = dice.choice(self._loops.names), dice.randint(0, 3), dice.randint(1, 3)
        part = f"({i}:{i}, {j}:{j})"
        match dice.randrange(10):
            case 0 | 1:
                return [
                    *spelling.fetch(name, part),
                    f"t = {name}({i}, {j})",
                    "c = modulo(c + t, 7)",
                ]
            case 2:
                return [*spelling.wait(), f"{name}({i}, {j}) = c", *spelling.send(name, part)]
            case 3:
                return [f"if (c == {dice.randrange(7)}) {dice.choice(self._ways_out)}"]
            case 4:
                return ["if (c == 2) call put(total)"]
        return [dice.choice(_QUIET)]

    def lines(self, count):
        lines = []
        for _ in range(count):
            lines += self._perhaps(self._launches(), 0.1)
            lines += self._host() if self._dice.chance(0.4) else []
        return lines


def _report(name):
    return [f"copy = {name}{_VIEW}", "call put(digest(copy, size(copy)))"]


class _Stage:
    """A subroutine with a local array w, which has values either throughout or only in passing."""

    def __init__(self, dice, spelling):
        self._dice, self._spelling = dice, spelling
        self._form = dice.pick("assumed shape", "assumed shape", "explicit shape", "sequence")
        self._is_filled = dice.chance(0.5)
        names = [*_DUMMIES, *["kept"] * dice.chance(0.3), *["w", "w"] * self._is_filled]
        self._loops = Loops(dice, names, str.__eq__)
        self.lines = self._subroutine()

    def _body(self):
        dice, loops = self._dice, self._loops
        whole_names = _DUMMIES if self._form == "explicit shape" else ()
        stretch = _Stretch(dice, self._spelling, loops, whole_names, ["go to 9"])
        first = stretch.lines(dice.pick(1, 2))
        if not self._is_filled and dice.chance(0.2):
            return [
                *first,
                "do pass = 1, 3",
                *stretch.regions(loops.partly_through("w")),
                "end do",
                "9 continue",
            ]
        if self._is_filled or dice.chance(0.7):
            first += stretch.regions(loops.through("w"))
        body = [*first, *stretch.lines(dice.pick(0, 1))]
        if dice.chance(0.3):
            body = ["do pass = 1, 3", *body, "end do"]
        return [*stretch.regions([loops.fill("w")] * self._is_filled), *body, "9 continue"]

    def _subroutine(self):
        dice, spelling = self._dice, self._spelling
        is_kept, is_allocatable = self._is_filled and dice.chance(0.3), dice.chance(0.4)
        shape = {"assumed shape": "(-1:, -1:)", "explicit shape": _WHOLE, "sequence": _VIEW}
        target = ", target" * (self._form == "assumed shape")
        local = f":: w{dice.pick(_VIEW, '(-1:rows, -1:rows)')}"
        return [
            f"subroutine stage({', '.join(_DUMMIES)}, rows, one, {_SCALARS})",
            f"integer :: rows, one, {_SCALARS}, i, j, k, t, pass, copy{_VIEW}",
            *(f"integer{spelling.attribute}{target} :: {x}{shape[self._form]}" for x in _DUMMIES),
            f"integer{spelling.attribute}"
            + (", allocatable :: w(:, :)" if is_allocatable else local),
            *[f"allocate(w{_VIEW})"] * is_allocatable,
            *spelling.holding("w", self._body(), is_kept),
            *(_report("w") if is_kept else []),
            "end subroutine",
        ]

    def _actual(self, name):
        i, j = (self._dice.pick(0, 0, 0, 0, 1, -1, 2) for _ in range(2))
        if self._form == "assumed shape":
            return f"{name}({i - 1}:, {j - 1}:)"
        return f"{name}({i - 2}, {j - 2})" if self._form == "sequence" else name

    def call(self):
        """Two dummies get the same data only if no loop has both and changes one."""
        dice = self._dice
        data = dict(zip(_DUMMIES, dice.shuffled(_PASSED), strict=False)) | {
            "kept": "kept",
            "w": "w",
        }
        for _ in range(dice.pick(0, 0, 2, 6)):
            tried = data | {dice.choice(_DUMMIES): dice.choice([*_PASSED, "kept"])}
            if all(tried[one] != tried[other] for one, other in self._loops.apart):
                data = tried
        actuals = ", ".join(self._actual(data[each]) for each in _DUMMIES)
        return f"call stage({actuals}, top + 2, one, {_SCALARS})"


def _helpers(spelling):
    kernel = [
        "attributes(global) subroutine bump(x, n, c)", f"integer :: x{_WHOLE}, i",
        "integer, value :: n, c",
        *either(["do i = threadIdx%x + 32*(blockIdx%x - 1), n, 64"], ["do i = 1, n"]),
        "x(i, 1) = modulo(x(i, 2) + c, 1009)", "end do", "end subroutine",
    ]  # fmt: skip
    return [
        f"{spelling.prefix}integer function mixed(first, second)", *spelling.routine,
        "integer, value :: first, second", "mixed = modulo(5*first - second, 1009)", "end function",
        f"{spelling.prefix}subroutine scale_row(row, factor)", *spelling.routine,
        "integer, intent(inout) :: row(4)", "integer, intent(in) :: factor", "integer :: k",
        "do k = 1, 4", "row(k) = modulo(row(k) + 3*factor, 1009)", "end do", "end subroutine",
        "subroutine nudge(c)", "integer :: c", "c = modulo(c + 2, 7)", "end subroutine",
        *kernel * spelling.has_kernels,
    ]  # fmt: skip


def _time_loop(dice, spelling, stage):
    def may_share(one, other):
        return one == other or {one, other} == {"r", "a"}

    names = ["a", "b", "r", *dice.sample(["p", "q", "g%f", "kept"], 2)]
    loops = Loops(dice, names, may_share)
    stretch = _Stretch(dice, spelling, loops, ["a", "b"], ["exit", "cycle"])
    parts = [stretch.lines(1), [stage.call()], [stage.call()], ["other => p; p => q; q => other"]]
    parts.append([f"if (step < 4) {host_reads.CALL}"])
    body = [line for part in dice.shuffled(parts) for line in part]
    return [f"do step = 1, {dice.pick(3, 12, 60)}", "c = modulo(c + step, 7)", *body, "end do"]


def write(spelling_type, dice):
    spelling, top = spelling_type(dice), dice.pick(6, 9, 9, 40, 40, 150)
    stage, cuda = _Stage(dice, spelling), spelling.attribute
    lines = [
        f"integer{cuda}, allocatable, target, dimension(:, :) :: a, b, u, v, e1, e2",
        f"integer{cuda}, pointer, dimension(:, :) :: p, q, r, other",
        "type(grid), target :: g",
        f"integer :: {_SCALARS}, i, j, k, t, step, first{_WHOLE}, copy{_VIEW}",
    ]
    for name in _OWNED:
        lines += [
            f"allocate({name}{_WHOLE})",
            f"call fill(first, size(first), {dice.randint(1, 99)})",
        ]
        lines += [f"{name} = first"]
    view = dice.pick("-1:, -1:", "0:, -1:", "-1:, -2:", "top + 2:-1:-1, -1:")
    lines += [*spelling.enter(["g", *_OWNED]), f"p => e1; q => e2; r(-1:, -1:) => a({view})"]
    lines += ["n = top; m = top - one; lo = 1; depth = 2; shift = 0; c = 3; total = 0; most = 0"]
    lines += [*host_reads.START, *_time_loop(dice, spelling, stage)]
    for _ in range(12):
        n, m = (dice.pick(0, 1, 2, top // 2, *[top] * 5) for _ in range(2))
        lines += [f"n = {n}; m = {m}; shift = {dice.pick(0, 0, 1, -1)}; c = {dice.randrange(7)}"]
        lines += [stage.call()]
        if dice.chance(0.5):  # later calls may overwrite a wrong value
            name = dice.choice(_PASSED)
            lines += [*spelling.fetch(name), *_report(name)]
    lines += [*spelling.exit([*_OWNED, "g"]), *spelling.wait(), "call put([total, most, c])"]
    lines += [line for name in _OWNED for line in _report(name)]
    specification = [
        f"integer, parameter :: top = {top}",
        f"integer{cuda}, allocatable, target :: kept(:, :)",
        "type grid", f"integer{cuda}, allocatable :: f(:, :)", "end type",
        *host_reads.specification(spelling),
    ]  # fmt: skip
    siblings = [*_helpers(spelling), *stage.lines, *host_reads.procedures(dice, spelling)]
    return Procedure(lines, False, specification, siblings)
