"""What a family of generators gives, and what it writes with."""

import random
from dataclasses import dataclass, field


@dataclass
class Procedure:
    """A subroutine with one dummy, `one`, whose value 1 keeps compilers from folding.

    It reports its results with `call put(x)`, for numbers and logicals of any kind and rank. Host
    code also has `fill` and `digest`, for large arrays. With its CUDA attributes and directives
    taken away it is plain Fortran, which must report the same.
    """

    lines: list[str]  # declarations, statements, and perhaps internal procedures
    on_device: bool = True
    specification: list[str] = field(default_factory=list)  # of its module
    siblings: list[str] = field(default_factory=list)  # the module's other procedures
    modules: list[str] = field(default_factory=list)  # that it uses; their names end in its seed
    is_exact: bool = True  # or real results may differ by rounding
    has_implicit_types: bool = False


class Dice(random.Random):
    def __init__(self, number):
        super().__init__(number)
        self.number = number

    def pick(self, *options):
        return self.choice(options)

    def chance(self, probability):
        return self.random() < probability

    def shuffled(self, items):
        items = list(items)
        return self.sample(items, len(items))

    def numbers(self, count, least=-9, most=9):
        """An array constructor."""
        return listed(self.randint(least, most) for _ in range(count))

    def hidden(self, number):
        """The number, or half of the time an expression for it that no compiler can fold."""
        text = f"({number})" if number < 0 else str(number)
        return self.pick(text, f"({number} * one)")

    def triplet(self, count, lower, upper):
        """Chooses `count` subscripts between the bounds."""
        room = (upper - lower) // max(count - 1, 1)
        step = self.choice([s for s in (1, 1, 1, -1, -1, 2, -2, 3) if abs(s) <= max(room, 1)])
        span = abs(step) * max(count - 1, 0)
        first = self.randint(lower, upper - span) + (span if step < 0 else 0)
        start = self.hidden(first) if self.chance(0.3) else first
        return f"{start}:{first + step * (count - 1)}" + (f":{step}" if step != 1 else "")


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def huge(kind):
    return (1 << (8 * kind - 1)) - 1


def either(tested, meaning):
    """Lines for cufc, and lines that spell out their meaning where gfortran cannot be trusted."""
    if tested == meaning:
        return tested
    if not tested:
        return ["#ifndef _CUDA", *meaning, "#endif"]
    return ["#ifdef _CUDA", *tested, "#else", *meaning, "#endif"]
