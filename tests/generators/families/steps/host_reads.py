"""A subroutine in which the host reads, without naming an element, what a launch has just set.

The launch has been waited for, but that wait may still be owed.
"""

from generators.families.offloading.models.loops import Loop
from generators.procedures import either

CALL = "call exchange(boxed, c)"
_OF_OBJECT = (
    ["own = {}", "t = own%values(3) + own%count"], ["t = count_of({})"], ["t = last_of({})"],
    ["call reset({})", "t = 1"], ["call copy({}%count, t)"], ["t = {}%count"],
    ["t = 0", "do i = 1, 3", "t = t + {}%values(i)", "end do"],
    ["t = 0", "if (c >= 0 .and. {}%values(c + 1) > 300) t = 1"],
)  # fmt: skip
_RAISING = "counts(i) = modulo(counts(i) + by(i), 1009)"


def specification(spelling):
    return [
        "type box", "integer :: values(8) = 0, count = 0", "end type",
        "type(box), managed :: boxed, boxes(3)",
        "integer, pinned, allocatable :: spots(:)",
        f"integer{', managed' * (not spelling.manages_allocatables)}, allocatable :: tally",
    ]  # fmt: skip


START = ["boxed = box(); boxes = box(); allocate(spots(8), tally); spots = 0; tally = 0"]


def _helpers(spelling):
    kernel = [
        "attributes(global) subroutine count_up(c)", "integer, value :: c",
        "boxed%count = modulo(boxed%count + c + 1, 8); boxed%values(8) = c", "end subroutine",
        "attributes(global) subroutine tally_up()", "tally = tally + 1", "end subroutine",
        "integer function raised(counts, by)", *either(["use cudafor"], []),
        f"integer{', managed' * (not spelling.manages_allocatables)} :: counts(:), by(3)",
        "integer :: i", *spelling.region(Loop([("i", "1, 3")], [_RAISING])),
        *either(["i = cudaDeviceSynchronize()"], []), "raised = counts(1) + 1", "end function",
    ]  # fmt: skip
    return [
        "integer function count_of(object)", "type(box) :: object", "count_of = object%count",
        "end function",
        "integer function last_of(object)", "type(box) :: object, whole", "whole = object",
        "last_of = whole%values(8)", "end function",
        "subroutine reset(object)", "type(box), intent(out) :: object", "end subroutine",
        "subroutine copy(from, to)", "integer :: from, to", "to = from", "end subroutine",
        *kernel * spelling.has_kernels,
    ]  # fmt: skip


def _filling(spelling, array):
    body = [f"{array}(i) = modulo({array}(i) + c + i, 1009)"]
    return spelling.region(Loop([("i", "1, 8")], body))


def _summing(spelling, limits, term):
    loop = Loop([("i", limits)], [f"t = t + {term}"])
    loop.add("reduction", "+: t")
    return ["t = 0", *spelling.region(loop)]


def _after_kernels(dice, spelling):
    """The first wait of a run is never owed. A loop's own operands need none."""
    counting = ["call count_up<<<1, 1>>>(c)"]
    match dice.randrange(7):
        case 0:
            launch, read = (
                ["call tally_up<<<1, 1>>>()"],
                dice.pick("t = tally", "call copy(tally, t)"),
            )
        case 1:
            launch, read = _filling(spelling, "spots"), dice.pick("t = spots(2)", "t = sum(spots)")
        case 2:
            operands = dice.pick(("1, boxed%count", "i"), ("1, 2", "table(boxed%count)"))
            return [*counting, *_summing(spelling, *operands)]
        case 3:  # both actuals need temporaries
            call = f"raised(boxes%count, boxed%values({dice.pick('1:3', '2:6:2')}) + c)"
            resetting = f"if ({call} > 300) boxes({dice.randint(1, 3)})%count = c"
            return [resetting, "t = sum(boxes%count)"]
        case _:
            launch = dice.pick(counting, counting, _filling(spelling, "boxed%values"))
            read = "; ".join(dice.choice(_OF_OBJECT)).format("boxed")
    wait = either(["status = cudaDeviceSynchronize()"], [])
    return ["do trip = 1, 2", *launch, *wait, "end do", read]


def _after_regions(dice, spelling):
    if dice.chance(0.2):
        return [*_filling(spelling, "spots"), *spelling.wait(), "t = spots(2)"]
    read = "; ".join(dice.choice(_OF_OBJECT)).format("object")
    return [*_filling(spelling, "object%values"), *spelling.wait(), read]


def procedures(dice, spelling):
    exchange, body = _after_kernels if spelling.has_kernels else _after_regions, []
    for _ in range(dice.pick(2, 3, 4)):
        body += [*exchange(dice, spelling), "c = modulo(c + t, 7); seen = modulo(3*seen + t, 1009)"]
    return [
        *_helpers(spelling),
        "subroutine exchange(object, c)",
        *either(["use cudafor"], []),
        "type(box) :: object, own",
        "integer :: c, i, t, trip, status, seen, table(0:7)",
        "table = [(i*i, i = 0, 7)]; seen = 0",
        *body,
        "call put(seen)",
        "end subroutine",
    ]
