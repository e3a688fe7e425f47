"""Matrices and structures that are assigned values made from themselves."""

from generators.procedures import Procedure, either


def _matrices(dice):
    def square():
        triplets = ", ".join(dice.triplet(2, 1, 3) for _ in range(2))
        return f"{dice.pick('m', 'p', 'v')}({triplets})"

    left, x, y = square(), square(), square()
    right = dice.pick(
        x, f"{x} - {y}", f"transpose({x})", f"{x} + transpose({y})", f"matmul({x}, {y})",
        f"cshift({x}, 1, 2)", f"spread(sum({x}, 1), 2, 2)", f"reshape({x}, [2, 2], order=[2, 1])",
    )  # fmt: skip
    # gfortran 12's MATMUL fails on negative strides.
    meaning = f"matmul({x} * one, {y} * one)" if right.startswith("matmul") else right
    return Procedure([
        "integer, target :: m(3, 3)", "integer, pointer :: p(:, :)",
        *either([], ["integer :: t(2, 2)"]), f"m = reshape({dice.numbers(9)} * one, [3, 3])",
        f"p => m{dice.pick('', '(3:1:-1, :)')}",
        f"associate (v => m{dice.pick('', '(:, 3:1:-1)')})",
        *either([f"{left} = {right}"], [f"t = {meaning}", f"{left} = t"]), "end associate",
        "call put(m)",
    ])  # fmt: skip


def _objects(dice):
    """The parts of one value are all found before any is stored."""
    x, y, left = (dice.pick("a", "p") for _ in range(3))
    part, right = dice.pick(
        ("", f"whole({x}%v(2), {y}%v(2:1:-1) + {x}%n, {y}%z, {x}%text)"),
        ("", f"turned({x})"),
        ("%v", f"[{x}%v(2), {y}%v(1)]"),
        ("%v", f"{x}%v + {y}%v(1)"),
        ("%z", f"cmplx(aimag({x}%z), real({y}%z))"),
        ("%z", f"{x}%z * {y}%z"),
        ("%text(2:4)", f"{x}%text(1:3)"),
        ("%text", f"{x}%text(3:4) // {y}%text(1:2)"),
    )
    return Procedure(
        [
            "type(whole), target :: a, t", "type(whole), pointer :: p", "integer :: i",
            f"a = whole(one, {dice.numbers(2)}, (2, 3), 'abcd')", "p => a",
            *either([f"{left}{part} = {right}"], [f"t{part} = {right}", f"a{part} = t{part}"]),
            "call put([a%n, a%v, (iachar(a%text(i:i)), i = 1, 4)])", "call put(a%z)",
        ],
        specification=[
            "type :: whole", "integer :: n, v(2); complex :: z; character(4) :: text", "end type",
        ],
        siblings=[
            "attributes(device) type(whole) function turned(x)", "type(whole) :: x", "turned = x",
            "turned%v(1) = x%v(2)", "turned%v(2) = x%v(1)", "end function",
        ],
    )  # fmt: skip


def write(dice):
    return _matrices(dice) if dice.chance(0.8) else _objects(dice)
