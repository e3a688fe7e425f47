"""Random kernels as in barrier_kernels.py, whose warps also go their own ways, each as a whole."""

from generators import barrier_kernels
from generators.barrier_kernels import OWN

OF_WARP = [
    "t/32", "ishft(t, -5)", "(t + 32)/32", "(t + threads*(blockIdx%x - 1))/32", "given(t/32)",
    "(t + blockDim%x*blockDim%y*(blockIdx%x - 1))/32", "merge(1, 2, t < 32)",
]  # fmt: skip
OF_LANE = [
    "mod(t, 32)", "iand(t, 31)", "mod(t + 1, 32)", "modulo(t - 32, 32)", "(t + 1)/32",
    "(t - 32)/32", "(threadIdx%x + 31)/32", "merge(1, 2, t <= 32)", "merge(1, 2, threadIdx%x > 32)",
]  # fmt: skip


class Generator(barrier_kernels.Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.flavour = "warps"
        self.parted = 0  # how many of the open constructs only some warps run

    def shapes(self):
        return [*super().shapes(), "32, 3", "64, 2"]

    def statements(self, count, together):
        if not together:
            return super().statements(count, together)
        forms = [self.warp, self.one_lane, self.through_memory, self.guarded_load]
        forms += [self.tree, self.own_branch, self.own_loop] * (len(self.counters) < 3)
        lines = []
        for _ in range(count):
            if self.number(0, 2):
                lines += self.choice(forms)(True)
            else:  # these may have barriers
                lines += super().statements(1, not self.parted)
        return lines

    def apart(self, counter):
        self.parted += 1
        lines = self.nested(counter, True)
        self.parted -= 1
        return lines

    def position(self):
        return self.choice([super().position(), self.choice(OF_WARP), self.choice(OF_LANE)])

    def one_lane(self, _):
        lane = self.choice(["0", "0", "31", "32", "mod(m, 32)"])
        return [f"if (mod(t, 32) == {lane}) out(g) = mod(out(g) + {self.value()}, 9973)"]

    def guarded_load(self, _):
        limit = self.choice(["31", "32", "33", "m", "threads - m", "threads"])
        test = f"threadIdx%x {self.choice(['<', '<='])} {limit}{self.choice(['', ' .and. m > 2'])}"
        return [f"if ({test}) {self.choice(OWN)} = given(mod(t, 4))", *self.warp(True)]

    def through_memory(self, _):
        other = self.choice(["t/32*32", "ieor(t, 1)", "t/32*32 + mod(t + 5, 32)"])
        sync = "call syncwarp()"
        return [f"s(t) = {self.value()}", sync, f"{self.choice(OWN)} = s({other})", sync]

    def tree(self, _):
        k, own = f"k{len(self.counters) + 1}", self.choice(OWN)
        shuffle = self.choice(["__shfl_down", "__shfl_up", "__shfl_xor", "__shfl"])
        step = f"{own} = mod({own} + {shuffle}({own}, {k}), 997)"
        start = self.choice(["16", "16", "4", "0", "mod(m, 8)"])
        loop = self.choice([
            [f"{k} = {start}", f"do while ({k} > 0)", step, f"{k} = {k}/2"],
            [f"{k} = 1", "do", step, f"{k} = ishft({k}, 1)", f"if ({k} > {start}) exit"],
            [f"do {k} = {self.choice(['1, 5', '9, 2, -3', '3, 2', '1, 9'])}", step],
            [f"do {k} = 1, 4", step, f"if ({k} == {self.choice(['3', 'u', 't/32'])}) exit"],
        ])  # fmt: skip
        return [*loop, "end do", f"{self.choice(OWN)} = {own} + {k}"]

    def own_branch(self, _):
        test = self.choice([
            f"mod({self.choice(OF_WARP)}, 2) == 1", "t < 32", f"anythread({self.condition()})",
        ])  # fmt: skip
        otherwise = ["else", *self.apart(None)] if self.number(0, 1) else []
        return [f"if ({test}) then", *self.apart(None), *otherwise, "end if"]

    def own_loop(self, _):
        k = f"k{len(self.counters) + 1}"
        if self.number(0, 1):
            return [f"do {k} = mod({self.choice(OF_WARP)}, 5), 4, 2", *self.apart(k), "end do"]
        header = f"do while (anythread({k} < mod({self.value()}, 3)))"
        return [f"{k} = 0", header, *self.apart(k), f"{k} = {k} + 1", "end do"]
