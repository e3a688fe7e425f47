"""Writes random kernels that mix barriers, guards and loops, and that have one right answer.

A thread writes only its own elements, and reads another's only between two barriers. A kernel has
early returns or warp operations but not both, since the value of a missing lane is not defined.
"""

import random

OWN = ["a", "b", "c"]  # variables that differ among threads
COMMON = ["u", "v"]  # and that do not, unless a statement sets one under a guard
PRELUDE = """\
module helpers
  implicit none
  integer, parameter :: n = 700
contains
  attributes(device) subroutine rotate(x, t, threads, by)
    integer, intent(inout) :: x
    integer, intent(in) :: t, threads, by
    integer, shared :: ring(0:255)
    ring(t) = x
    call syncthreads()
    x = ring(modulo(t + by, threads))
    call syncthreads()
  end subroutine

  attributes(device) integer function clipped(x, y)
    integer :: x, y, k
    clipped = y
    if (x < 0) return
    do k = 1, 3
      if (mod(x + k, 5) == 0) return
      clipped = clipped + k
    end do
  end function

  recursive attributes(device) subroutine descend(x, depth)
    integer :: x, depth
    x = mod(x + depth + threadIdx%y, 1000)
    if (depth > 0) call descend(x, depth - 1)
  end subroutine
end module
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choice, self.number = self.random.choice, self.random.randint
        self.flavour = ["returns", "warps", "barriers", "flat"][seed % 4]
        self.counters = []

    def shapes(self):
        more = ["256, 1"] if self.flavour == "warps" else ["37, 1", "7, 5", "1, 1"]
        return ["64, 1", "16, 4", "2, 16", *more]

    def kernel(self, name):
        place = [
            "x = (blockIdx%x - 1)*blockDim%x + threadIdx%x",
            "g = x + gridDim%x*blockDim%x*(threadIdx%y - 1)",
        ]
        if self.flavour != "flat":
            place += [
                "t = threadIdx%x - 1 + blockDim%x*(threadIdx%y - 1)",
                "threads = blockDim%x*blockDim%y",
                "s(t) = t",
                "call syncthreads()",
            ]
        lines = [
            f"attributes(global) subroutine {name}(out, each, total, given, m, limit)",
            "integer :: out(:), each(n), total, given(0:n), limit",
            "integer, value :: m",
            *["integer, shared :: s(0:255)"] * (self.flavour != "flat"),
            "integer :: x, g, t, threads, a, b, c, u, v, own(3), k1, k2, k3, old",
            *place,
            "a = given(g); b = x; c = 1; u = m; v = 2; own = [g, 1, 2]",
            *self.statements(self.number(5, 9), True),
            "out(g) = out(g) + a + 3*b + 5*c + 7*u + 11*v + sum(own)",
            "end subroutine",
        ]
        return "\n".join(lines)

    def statements(self, count, together):
        """With `together`, all the threads that are left get here."""
        forms = [self.assign, self.assign, self.record, self.call]
        forms += [self.guard, self.guard, self.loop, self.strided] * (len(self.counters) < 3)
        forms += [self.leave] * (self.flavour != "warps")
        if together:
            forms += [self.common, self.common_branch] * (len(self.counters) < 3)
            forms += [self.exchange] * 3 * (self.flavour != "flat")
            forms += [self.warp] * 4 * (self.flavour == "warps")
        return [line for _ in range(count) for line in self.choice(forms)(together)]

    def nested(self, counter, together):
        self.counters.append(counter)
        lines = self.statements(self.number(1, 3), together)
        self.counters.pop()
        return lines

    def assign(self, _):
        return [f"{self.choice([*OWN, f'own({self.number(1, 3)})'])} = {self.value()}"]

    def common(self, _):
        return [f"{self.choice(COMMON)} = mod({self.uniform()} + {self.number(0, 9)}, 41)"]

    def record(self, _):
        return [self.choice([
            f"out(g) = mod(3*out(g) + {self.value()}, 9973)",
            f"old = atomicAdd(total, {self.value()})",
        ])]  # fmt: skip

    def call(self, _):
        own = self.choice(OWN)
        return [self.choice([f"{own} = clipped({own} - 300, u)", f"call descend({own}, 2)"])]

    def guard(self, _):
        otherwise = ["else", *self.nested("", False)] * self.number(0, 1)
        return [f"if ({self.condition()}) then", *self.nested("", False), *otherwise, "end if"]

    def common_branch(self, _):
        test = f"if (mod({self.uniform()}, 3) /= 1) then"
        return [test, *self.nested("", True), "else", *self.nested("", True), "end if"]

    def leave(self, together):
        in_loop = any(self.counters)
        if in_loop and together:
            return [f"if (mod({self.uniform()}, 4) == 3) {self.choice(['exit', 'cycle'])}"]
        if self.flavour == "barriers" or (in_loop and self.flavour == "returns"):
            return self.assign(together)
        word = "return" if not in_loop else self.choice(["exit", "cycle", "return"])
        return [f"if (({self.condition()}) .and. x > 3) {word}"]

    def loop(self, together):
        counter = f"k{len(self.counters) + 1}"
        limits = ["1, 3", "u, u + 2", "v + 4, v, -2", "1, 35", "0, mod(m, 7)"]
        if self.number(0, 3) == 0:
            limits, together = [f"1, mod({self.choice(OWN)}, 4)"], False
        limits = [each for each in limits if not (any(self.counters) and "35" in each)]
        return [f"do {counter} = {self.choice(limits)}", *self.nested(counter, together), "end do"]

    def strided(self, _):
        i, step = f"k{len(self.counters) + 1}", "gridDim%x*blockDim%x*blockDim%y"
        body = [f"each({i}) = mod(each({i}) + {self.value()}, 9973)", f"a = a + given({i})"]
        if self.number(0, 1):
            return [f"do {i} = g, n, {step}", *body, "end do"]
        return [f"{i} = g", f"do while ({i} < n)", *body, f"{i} = {i} + {step}", "end do"]

    def exchange(self, _):
        own, other = self.choice(OWN), f"s(mod({self.number(1, 5)}*t + {self.uniform()}, threads))"
        barrier = "call syncthreads()"
        forms = [
            [f"s(t) = {self.value()}", barrier, f"{own} = {other}", barrier],
            [f"{self.choice(COMMON)} = mod(syncthreads_count({self.condition()}), 41)"],
            [f"{own} = syncthreads_{self.choice(['and', 'or'])}({self.condition()})"],
        ]  # fmt: skip
        forms += [[f"call rotate({own}, t, threads, u)"]] * (self.flavour != "returns")
        return self.choice(forms)

    def warp(self, _):
        own, value = self.choice(OWN), self.value()
        lane = self.choice([str(self.number(1, 7)), "mod(u, 8)", "mod(b, 8)"])
        width = self.choice(["", ", 8", ", 16"])
        line = f"{own} = " + self.choice([
            f"__shfl{self.choice(['', '_up', '_down', '_xor'])}({value}, {lane}{width})",
            f"int(__shfl_xor(dble({value}), {lane}))",
            f"popcnt(ballot({self.condition()}))",
            f"merge(1, 2, {self.choice(['allthreads', 'anythread'])}({self.condition()}))",
            f"popcnt(match_any_sync(-1, mod({value}, 3)))",
        ])  # fmt: skip
        return self.choice([[line], [line], [f"if (mod(t/32 + u, 2) == 0) {line}"]])

    def uniform(self):
        choices = [*COMMON, "m", "limit", "given(u)", "gridDim%x"]
        return self.choice(choices + ["blockIdx%x"] * (self.flavour != "flat"))

    def position(self):
        within = ["t", "threadIdx%x", "(threadIdx%x - 1)/8", "mod(threadIdx%x - 1, 4)"]
        return self.choice(["x", "g", "90 - x", "threadIdx%y", *within * (self.flavour != "flat")])

    def value(self):
        counters = [f"abs({counter})" for counter in self.counters if counter]
        terms = [*OWN, *counters, "own(2)", "given(g)", f"abs({self.position()})", self.uniform()]
        return f"mod({self.choice(terms)}*{self.number(1, 5)} + {self.choice(terms)}, 997)"

    def condition(self):
        relation = self.choice(["<", "<=", "==", "/=", ">", ">="])
        limit = self.choice([self.uniform(), str(self.number(0, 3)), str(self.number(0, 60))])
        left = self.choice([self.position(), self.position(), f"mod({self.value()}, 50)"])
        test = self.choice([f"{left} {relation} {limit}", f"{limit} {relation} {left}"])
        if self.number(0, 2):
            return test
        joined = f"({test} {self.choice(['.and.', '.or.'])} {self.condition()})"
        return self.choice(["", ".not. "]) + joined


def program(seeds, kind=Generator):
    """Prints a line for each kernel and each shape of block."""
    generators = {f"seed_{seed}": kind(seed) for seed in seeds}
    launches = []
    for name, generator in generators.items():
        for shape in generator.shapes():
            grid = 2 if shape == "256, 1" else 5
            launches += [
                "out = 1; each = 2; total = 0",
                f"call {name}<<<{grid}, dim3({shape}, 1)>>>(out, each, total, given, 19, limit)",
                f"call show('{name} ({shape})')",
            ]
    return "\n".join([
        PRELUDE, "module kernels", "use helpers", "implicit none", "contains",
        *(generator.kernel(name) for name, generator in generators.items()), "end module",
        "use cudafor", "use kernels",
        "integer, device :: out(n), each(n), total, given(0:n), limit",
        "given = [(mod(37*i, 101), i = 0, n)]", "limit = 50", *launches, "contains",
        "subroutine show(name)", "character(*) :: name", "integer(8) :: both(2*n + 1)",
        "both(:n) = out; both(n + 1:2*n) = each; both(2*n + 1) = total",
        "print *, name, sum(both*[(i, i = 1, 2*n + 1)]), cudaGetLastError()",
        "end subroutine", "end",
    ])  # fmt: skip
