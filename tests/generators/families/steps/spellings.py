"""How each model spells the parts of a step, and how the host gets at its data."""

from generators.families.offloading.models.concurrent import Concurrent
from generators.families.offloading.models.openacc import OpenAcc
from generators.families.offloading.models.openmp import OpenMp
from generators.procedures import either


def _reductions(loop):
    return "".join(f" reduction({item})" for item in loop.items("reduction"))


def _privates(loop):
    return "".join(f" private({item})" for item in loop.items("temporary", "counter"))


class Spelling:
    """By itself, for data that the host and the device share."""

    attribute = ""  # of the arrays
    prefix = "pure "  # of a function for the device
    routine = ()
    has_kernels = False
    manages_allocatables = False  # by the family's flags, for its kernels

    def __init__(self, dice):
        self.dice = dice

    def array_statement(self, text):
        return [text]

    def wait(self):
        return []

    def enter(self, items):
        return []

    def holding(self, name, body, is_kept):
        """Around the uses of a local array. One that is kept has its values on the host then."""
        return body

    def exit(self, items):
        return []

    def fetch(self, name, part=""):
        """After these lines the host may read that part by the array's name."""
        return self.wait()

    def send(self, name, part=""):
        return []


class CudaFortran(Spelling):
    attribute, prefix, has_kernels = ", device", "pure attributes(device) ", True

    def region(self, loop):
        shapes = ["*, *"] * 8 + (["*, 64", "2, 32"] if len(loop.controls) == 1 else ["*, (8, 4)"])
        return [
            f"!$cuf kernel do({len(loop.controls)}) <<<{self.dice.choice(shapes)}>>>",
            *loop.lines,
        ]


class ManagedCudaFortran(CudaFortran):
    manages_allocatables = True


class DoConcurrent(Spelling):
    def region(self, loop):
        return Concurrent(self.dice).region(loop)


class _Directives(Spelling):
    """Most regions are spelt as applications do, since tuning clauses may keep them apart."""

    def __init__(self, dice, model):
        super().__init__(dice)
        self.model = model

    def region(self, loop):
        if self.dice.chance(0.15):
            return [*self.wait(), *self.model.region(loop)]
        collapse = f" collapse({len(loop.controls)})" * (len(loop.controls) > 1)
        return self.usual_region(loop, collapse + _reductions(loop) + _privates(loop))

    def enter(self, items):
        return [
            line for each in items for line in self.model.enter(self.model.clause("copyin", each))
        ]

    def exit(self, items):
        clauses = [self.model.clause("copyout", each) for each in items]
        return [*self.wait(), *(line for each in clauses for line in self.model.exit(each))]

    def holding(self, name, body, is_kept):
        model, body = self.model, [*body, *self.wait()]
        if self.dice.chance(0.7):
            return model.data(model.clause("copyout" if is_kept else "create", name), body)
        last = model.clause("copyout" if is_kept else "delete", name)
        return [*model.enter(model.clause("create", name)), *body, *model.exit(last)]


class OpenAccSteps(_Directives):
    prefix, routine = "", ("!$acc routine seq",)

    def __init__(self, dice):
        super().__init__(dice, OpenAcc(dice))
        self._queue = dice.pick("", "", " async(1)")

    def wait(self):
        return ["!$acc wait"] if self._queue else []

    def usual_region(self, loop, clauses):
        if loop.items("reduction"):
            return [*self.wait(), f"!$acc parallel loop{clauses}", *loop.lines]
        if self._queue or self.dice.chance(0.7):
            return [f"!$acc parallel loop{clauses}{self._queue}", *loop.lines]
        opening = ["!$acc kernels", f"!$acc loop independent{clauses}"]
        return [*opening, *loop.lines, "!$acc end kernels"]

    def array_statement(self, text):
        return [*self.wait(), "!$acc kernels", text, "!$acc end kernels"]

    def fetch(self, name, part=""):
        return [f"!$acc update self({name}{part}){self._queue}", *self.wait()]

    def send(self, name, part=""):
        return [f"!$acc update device({name}{part})"]


class ManagedOpenAccSteps(OpenAccSteps):
    """Under -gpu=managed, the host reads and sets allocatables with no directive."""

    enter, exit = Spelling.enter, Spelling.exit

    def fetch(self, name, part=""):
        return super().fetch(name, part) if name == "w" else self.wait()

    def send(self, name, part=""):
        return super().send(name, part) if name == "w" else []


class OpenMpSteps(_Directives):
    prefix, routine = "", ("!$omp declare target",)

    def __init__(self, dice):
        super().__init__(dice, OpenMp(dice))

    def usual_region(self, loop, clauses):
        construct = self.dice.pick("distribute parallel do", "loop")
        return [f"!$omp target teams {construct}{clauses}", *loop.lines]

    def array_statement(self, text):
        name = "target teams workdistribute"
        return either([f"!$omp {name}", text, f"!$omp end {name}"], [text])

    def fetch(self, name, part=""):
        return [f"!$omp target update from({name}{part})"]

    def send(self, name, part=""):
        return [f"!$omp target update to({name}{part})"]
