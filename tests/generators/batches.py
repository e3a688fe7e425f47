"""Compares a batch of one family's procedures under cufc and gfortran."""

import math
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from generators.families import FAMILIES
from generators.procedures import Dice
from generators.programs import Program
from generators.running import Cufc, Failure, Gfortran, Setting

_TOLERANCES = {"4": 1e-5, "8": 1e-12}
LEAST_SHARES = {"fused launch": 0.1, "batched launch": 0.03}
_SMALLEST_SCALE = 0.1  # near a zero of a real function, only the absolute error is small


@dataclass
class Finding:
    family: str
    seed: int
    setting: Setting
    failure: Failure
    source: str

    @property
    def title(self):
        where = f"{self.setting.device}, {' '.join(self.setting.flags)}"
        return f"{self.failure.kind}: {self.family}, seed {self.seed} ({where})"

    @property
    def reproducer(self):
        """The procedure as a program of its own, under a comment that says what went wrong."""
        comment = [self.title, *self.failure.detail.strip().splitlines()[:20]]
        return "".join(f"! {line}\n" for line in comment) + self.source


@dataclass
class Batch:
    family: str
    seeds: range
    setting: Setting
    launches: Counter = field(default_factory=Counter)  # as the trace counts them, once checked

    def check(self, deadline=math.inf):
        """Gives the number of procedures that agree, and a Finding for each that does not."""
        procedures = {seed: FAMILIES[self.family].write(Dice(seed)) for seed in self.seeds}
        with tempfile.TemporaryDirectory() as folder:
            expected = Gfortran(self.setting, Path(folder, "plain")).results(procedures, deadline)
            failures = {
                seed: Failure(f"gfortran's {result.kind}", result.detail)
                for seed, result in expected.items()
                if isinstance(result, Failure)
            }
            valid = {seed: procedures[seed] for seed in expected if seed not in failures}
            cufc = Cufc(self.setting, Path(folder, "cuda"))
            found, self.launches = cufc.results(valid, deadline), cufc.launches
        for seed, result in found.items():
            if isinstance(result, Failure):
                failures[seed] = result
            elif detail := differences(expected[seed], result, procedures[seed].is_exact):
                failures[seed] = Failure("disagreement", detail)
        findings = [
            Finding(
                self.family, seed, self.setting, failure, Program.of({seed: procedures[seed]}).text
            )
            for seed, failure in sorted(failures.items())
        ]
        return len(found.keys() - failures.keys()), findings


def shares_of(launches):
    """Of the launches that were joined in each way."""
    return {how: launches[how] / launches.total() for how in LEAST_SHARES}


def are_often_joined(launches):
    """Otherwise agreement shows little."""
    return all(share >= LEAST_SHARES[how] for how, share in shares_of(launches).items())


def differences(expected, found, is_exact):
    if not expected:
        return "the procedure reports nothing"
    pairs = enumerate(zip_longest(expected, found, fillvalue="nothing"), 1)
    return "\n".join(
        f"value {number}: gfortran gives {one}, cufc gives {other}"
        for number, (one, other) in pairs
        if one != other and not _agree(one, other, is_exact)
    )


def _agree(expected, found, is_exact):
    (type, *one), (other_type, *other) = expected.split(), found.split() or [""]
    if type != other_type or not type.startswith(("real", "complex")):
        return False
    pairs = [(float(x), float(y)) for x, y in zip(one, other, strict=True)]
    sizes = [abs(x) for x, _ in pairs if math.isfinite(x)]
    scale = max([*sizes, _SMALLEST_SCALE if type.startswith("real") else 0])
    allowed = 0 if is_exact else _TOLERANCES[type[-1]] * scale
    return all(x == y or abs(x - y) <= allowed for x, y in pairs)
