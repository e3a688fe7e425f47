"""Kernel loops that fill wide rows of arrays, which the CPU stores past its cache.

Rows start and end anywhere in a line of memory. The elements around them must stay.
"""

from generators.procedures import Procedure

# A type, a value of it from an integer, and an integer from that.
_TYPES = [
    ("integer(4)", "int({}, 4)", "int({})"),
    ("integer(8)", "int({}, 8)", "int({})"),
    ("integer(2)", "int({}, 2)", "int({})"),
    ("real(4)", "real({}, 4)", "int({})"),
    ("real(8)", "real({}, 8)", "int({})"),
    ("complex(4)", "cmplx({}, 1, 4)", "int({})"),
    ("logical(4)", "mod({}, 3) == 0", "merge(1, 0, {})"),
]


def _statements(dice, name, value, number):
    """Most just fill. The others look as if they did."""
    cell = f"{name}({dice.pick(*['i', 'i + 1', 'i - shift'] * 3, 'last + 1 - i')}, j)"
    store = f"{cell} = {value.format(f'mod(given(i, j) + {dice.randint(1, 9)}*i + j, 999)')}"
    return dice.pick(
        *[[store]] * 12,
        [f"if (mod(i + j, 7) /= 0) {store}"],
        [f"if (i > shift + 40) {store}"],
        ["if (mod(i, 11) == 0) cycle", store],
        *[[store, f"echo(i, j) = echo(i, j) + {number.format(cell)}"]] * 3,
        [f"echo(i, j) = echo(i, j) + {number.format(cell)}", store],
        [store, f"if (mod(i, 5) == 0) {cell} = {value.format('4')}"],
    )


def write(dice):
    last, rows = dice.pick(255, 256, 257, 300, 513, 1031), dice.pick(6, 9, 19)
    bounds = f"(-3:{last + dice.randint(1, 18)}, {rows})"
    declarations, before, loops, after = [], [], [[], []], []
    for name in ["a", "b", "c", "d", "e"][: dice.pick(1, 1, 2, 3, 5)]:
        type, value, number = dice.choice(_TYPES)
        declarations += [f"{type}, device :: {name}{bounds}", f"{type} :: {name}_h{bounds}"]
        before += [f"{name}_h = {value.format('3')}", f"{name} = {name}_h"]
        loops[dice.chance(0.15)] += _statements(dice, name, value, number)
        after += [f"{name}_h = {name}", f"h = {number.format(f'{name}_h')}"]
        after.append("call put(digest(h, size(h)))")
    limits = dice.pick(*["1, last", "shift, last"] * 5, "last, 1, -1", "1, last, 2")
    nests = [
        ["!$cuf kernel do(2)", f"do j = 1, {rows}", f"do i = {limits}", *body, "end do", "end do"]
        for body in loops
        if body
    ]
    lines = [
        *declarations, f"integer, device :: given{bounds}, echo{bounds}",
        f"integer :: h{bounds}, i, j, last, shift", f"last = {last}*one",
        f"shift = {dice.randint(1, 4)}*one", "h = 5", "echo = h", "given = h", *before,
        *(line for nest in nests for line in nest), *after, "h = echo",
        "call put(digest(h, size(h)))",
    ]  # fmt: skip
    return Procedure(lines, on_device=False)
