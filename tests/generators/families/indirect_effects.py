"""Callees that change or read their caller's data by a roundabout way, and that make arrays.

gfortran misses several of these, so its text does the work in place.
"""

from generators.procedures import Procedure, either, huge, listed

_SIZE = 9
_BOX = ["type :: box", "integer, pointer :: p(:)", "end type"]
# Each adds `by` to x(3): what it declares, and its statements.
_WRITERS = [
    ([], ["x = x + by"]),
    (["type(box) :: b"], ["b = box(x)", "b%p = b%p + by"]),
    (["type(box) :: bs(1)"], ["bs = [box(x(3:1:-1))]", "bs(1)%p = bs(1)%p + by"]),
    (["integer, pointer :: p(:)"], ["p => x", "p = p + by"]),
    (["integer :: y(3)", "pointer (at, y)"], ["at = loc(x)", "y = y + by"]),
    ([], ["associate (v => x(3:1:-1))", "v = v + by", "end associate"]),
    ([], ["call add(x([2, 3, 1]), by)"]),
    ([], ["call inside()", "contains", "subroutine inside()", "x = x + by", "end subroutine"]),
    (["integer :: i"], ["forall (i = 1:3) x(i) = x(i) + by"]),
]
_ADD = [
    "elemental attributes(device) subroutine add(x, by)", "integer, intent(inout) :: x",
    "integer, intent(in) :: by", "x = x + by", "end subroutine",
]  # fmt: skip
# Each gives a(k + 1): its first dummy, the actual for that, and the rest of its body.
_READERS = [
    ("integer, intent(in) :: x(2)", "a({})", ["next = x(2)"]),
    ("type(box), value :: x", "held", ["next = x%p(k + 1)"]),
    ("type(box), intent(in) :: x", "held", ["next = x%p(k + 1)"]),
    (
        "integer(8), value :: x",
        "address",
        ["integer :: y(*)", "pointer (at, y)", "at = x", "next = y(k + 1)"],
    ),
]


def _start(dice):
    return f"a = {listed(dice.sample(range(-20, 40), _SIZE))} * one"


def _copied_back(dice):
    """The callee may also move the pointer through which the section was named."""
    section, by = f"a({dice.triplet(3, 1, _SIZE)})", dice.randint(1, 9)
    declarations, statements = dice.choice(_WRITERS)
    moves = ["held%p => other"] if dice.chance(0.3) else []
    callee = [
        "attributes(device) subroutine change(x, by)", "integer, target :: x(3)",
        "integer, value :: by", *declarations, *moves, *statements, "end subroutine",
    ]  # fmt: skip
    call = f"call change({dice.pick(section, 'held%p')}, {by})"
    lines = [
        f"integer, target :: a({_SIZE})", _start(dice), "other = 0",
        *either([f"held%p => {section}", call], [f"{section} = {section} + {by}"]),
        "call put(a)", "call put(other)",
    ]  # fmt: skip
    shared = ["type(box), device :: held", "integer, device, target :: other(3)"]
    return Procedure(lines, specification=[*_BOX, *shared], siblings=either([*callee, *_ADD], []))


def _read_in_forall(dice):
    dummy, actual, body = dice.choice(_READERS)
    control = dice.pick(f"1:{_SIZE - 1}", f"{_SIZE - 1}:1:-1")
    callee = [
        "pure attributes(device) integer function next(x, k)", dummy, "integer, value :: k", *body,
        "end function",
    ]  # fmt: skip
    tested = [
        "held%p => a", "address = loc(a)",
        f"forall (i = {control}) a(i) = next({actual.format('i')}, i)",
    ]  # fmt: skip
    lines = [
        f"integer, target :: a({_SIZE})", "type(box) :: held", "integer(8) :: address",
        "integer :: i", _start(dice), *either(tested, [f"a(:{_SIZE - 1}) = a(2:)"]), "call put(a)",
    ]  # fmt: skip
    return Procedure(lines, specification=_BOX, siblings=either(callee, []))


def _array_result(dice):
    """Its size comes from a call that counts, and the callee sets only one component."""
    size, default = dice.randint(1, 4), dice.randint(1, 9)
    callee = [
        "attributes(device) integer function counted(n, calls)", "integer :: n, calls",
        "calls = calls + 1", "counted = n", "end function",
        "attributes(device) function made(n)",
        f"integer, {dice.pick('value', 'intent(in)')} :: n", "type(item) :: made(n)", "made%n = n",
        "end function",
    ]  # fmt: skip
    tested = [f"items = made(counted({dice.hidden(size)}, calls))"]
    lines = [
        f"type(item) :: items({size})", "integer :: calls", "calls = 0", "items = item(0, 0)",
        *either(tested, [f"items = item({size})", "calls = 1"]), "call put(calls)",
        "call put(items%n + 10 * items%k)",
    ]  # fmt: skip
    item = ["type :: item", f"integer :: n, k = {default}", "end type"]
    return Procedure(lines, specification=item, siblings=callee)


def _wide_section(dice):
    """It has at most one element, though its limits span more than 64 bits hold."""
    big, at = huge(8) - dice.randint(0, 2), dice.randint(1, _SIZE)
    limits, count = dice.pick(
        ((at, _SIZE, big), 1), ((at, 1, -big), 1), ((big, -big, 1), 0), ((-big, big, -2), 0),
        ((at, big - 1, big), 1),
    )  # fmt: skip
    triplet = ":".join(dice.pick("({}_8)", "({}_8 * one)").format(each) for each in limits)
    tested = [f"call put(size(a({triplet})))", f"a({triplet}) = 0"]
    meaning = [f"call put({count})", f"a({at}:{at + count - 1}) = 0"]
    lines = [f"integer :: a({_SIZE})", _start(dice), *either(tested, meaning), "call put(a)"]
    return Procedure(lines)


def write(dice):
    forms = [_copied_back, _read_in_forall, _array_result, _wide_section]
    return dice.choices(forms, [5, 3, 1, 1])[0](dice)
