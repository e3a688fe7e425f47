"""Expressions as actual arguments and selectors, while the variables in them change.

An expression is a value: it neither follows its variables nor is copied back over them. gfortran
takes some short cuts here, so its text names a temporary.
"""

import re
from typing import NamedTuple

from generators.procedures import Procedure, either, listed


class Type(NamedTuple):
    text: str
    first: str  # a value, given an integer
    changed: str  # a value made of two others
    shown: str
    identities: tuple[str, ...]  # elemental


_NUMERIC = ("+{0}", "{0} * 1", "{0} + 0", "{0} / 1", "{0}**1", "-(-{0})", "2 * {0}")
_ORDERED = (*_NUMERIC, "max({0}, {0})", "min({0}, {0})", "abs({0})", "sign({0}, {0})")


def _number(text, *conversions):
    return Type(text, "{}", "3 * {} + {}", "{}", _ORDERED + conversions * 4)


TYPES = [
    _number("integer", "int({0})", "int({0}, kind({0}))", "ior({0}, 0)", "ishft({0}, 0)"),
    _number("integer(2)", "int({0}, 2)", "int2({0})")._replace(identities=("int({0}, 2)", "+{0}")),
    _number("integer(8)", "int({0}, 8)", "int(int({0}, 8), kind=8)"),
    _number("real", "real({0})", "real({0}, kind({0}))"),
    _number("real(8)", "real({0}, 8)", "dble({0})"),
    Type(
        "complex(8)", "cmplx({0}, 2 - {0}, 8)", "3 * {} + {}", "{}",
        (*_NUMERIC, "cmplx({0}, kind=8)", "dcmplx({0})", "conjg(conjg({0}))"),
    ),
    Type(
        "logical", "mod({}, 2) == 0", "{} .eqv. {}", "{}",
        ("logical({0})", "logical({0}, kind({0}))", ".not. (.not. {0})", "{0} .and. .true."),
    ),
    Type(
        "character", "achar(70 + {})", "achar(mod(iachar({}) + iachar({}), 99))", "iachar({})",
        ("{0} // ''",),
    ),
    Type("type(pair)", "make({})", "pair({0}%n + {1}%k, {1}%n - {0}%k)", "{0}%n - 9 * {0}%k", ()),
]  # fmt: skip
_PAIR = ["type :: pair", "integer :: n, k", "end type"]
_MAKE = [
    "elemental attributes(device) type(pair) function make(n)", "integer, intent(in) :: n",
    "make = pair(n, 1 - n)", "end function",
]  # fmt: skip
_SHAPES = ["", "(4)", "(2, 2)"]


def _expression(dice, type, rank, depth=0):
    """Of the variable `a`, and with its shape."""
    x = "a"
    if depth == 0 and dice.chance(0.25):
        inner = _expression(dice, type, rank, 1)
        x = inner if re.match(r"\w\w+\(", inner) else f"({inner})"
    truth = dice.pick(".true.", "one == 1")
    forms = [f"({x})", f"merge({x}, {x}, {truth})", f"transfer({x}, {x})" if rank < 2 else f"({x})"]
    forms += [form.format(x) for form in dice.sample(type.identities, min(len(type.identities), 4))]
    shift = dice.hidden(dice.randint(0, 2))
    if rank:
        forms += [f"cshift({x}, {shift})", f"reshape({x}, shape(a))"] * 2
    if rank == 1:
        forms += [f"[{x}]", f"pack({x}, .true.)", f"(a({listed(dice.shuffled(range(4)))}))"]
        forms += ["(a(3:0:-1))", f"eoshift({x}, {shift}, a(1))", "spread(a(2), 1, 4)"]
    if rank == 2:
        forms += [f"transpose({x})", f"transpose(transpose({x}))", f"cshift({x}, 1, 2)"] * 2
        forms += [f"reshape({x}, [2, 2], order=[2, 1])", "spread(a(:, 1), 1, 2)"]
    return dice.choice(forms)


def _callee(dice, type, rank, is_elemental):
    """`change(x, y)` sets y before it has read all of x."""
    intent = dice.pick("", "", ", intent(in)", ", optional", ", value" if rank == 0 else "")
    first, second = (dice.pick(_SHAPES[rank], f"({', '.join(':' * rank)})") for _ in range(2))
    if rank == 0 or is_elemental:
        first = second = ""
    if is_elemental:
        intent = dice.pick(", intent(in)", ", value")
    subscripts = [["1", "2", "3", "4"], ["1, 1", "2, 1", "1, 2", "2, 2"]][rank - 1]
    places = [f"({each})" for each in subscripts] if first else ["", ""]
    body = [
        f"y{mine} = {type.changed.format(f'y{mine}', f'x{theirs}')}"
        for mine, theirs in zip(places, dice.shuffled(places), strict=True)
    ]
    return [
        f"{'elemental ' if is_elemental else ''}attributes(device) subroutine change(x, y)",
        f"{type.text}{intent} :: x{first}",
        f"{type.text}{', intent(inout)' if is_elemental or dice.chance(0.5) else ''} :: y{second}",
        *body, "end subroutine",
    ]  # fmt: skip


def _complex_part(dice):
    part = dice.pick("real(z)", "aimag(z)", "dble(z)", "(z%re)", "real(z, 8)", "dimag(z)")
    shape = dice.pick("", "(3)")
    change = ["z = z * (2, 1)", "call put(v)"]
    tested = [f"associate (v => {part})", *change, "end associate"]
    lines = [f"complex(8) :: z{shape}", *either([], [f"real(8) :: v{shape}"])]
    lines.append(f"z = cmplx({dice.numbers(3) if shape else 4} * one, {dice.randint(1, 9)}, 8)")
    return Procedure([*lines, *either(tested, [f"v = {part}", *change])])


def write(dice):
    if dice.chance(0.04):
        return _complex_part(dice)
    type, rank = dice.choice(TYPES), dice.pick(0, 1, 1, 2)
    values = [dice.randint(1, 9), dice.numbers(4), f"reshape({dice.numbers(4)}, [2, 2])"][rank]
    value, siblings = _expression(dice, type, rank), []
    use = dice.pick("call", "call", "elemental", "associate")
    if use == "associate":
        body = [f"a = {type.first.format('(11 * one)')}", f"call put({type.shown.format('v')})"]
        body += ["call put(lbound(v))"] if rank else []
        tested, meaning = [f"associate (v => {value})", *body, "end associate"], body
    else:
        if use == "call" and rank and dice.chance(0.2):
            value = f"a({listed(dice.shuffled(range(4)))})" if rank == 1 else "a([2, 1], :)"
        siblings = _callee(dice, type, rank, use == "elemental")
        changed = dice.pick("a", "a", ["a", "a(3:0:-1)", "a(2:1:-1, :)"][rank])
        arguments = dice.pick("{}, {}", "y={1}, x={0}")
        tested = [f"call change({arguments.format(value, changed)})"]
        meaning = [f"call change(v, {changed})"]
    lines = [
        f"{type.text}{dice.pick('', '', ', target')} :: a{['', '(0:3)', '(2, 2)'][rank]}",
        *either([], [f"{type.text} :: v{_SHAPES[rank]}"]),
        f"a = {type.first.format(f'({values} * one)')}",
        *either(tested, [f"v = {value}", *meaning]),
        f"call put({type.shown.format('a')})",
    ]
    is_pair = "pair" in type.text
    return Procedure(
        lines,
        specification=_PAIR if is_pair else [],
        siblings=[*(_MAKE if is_pair else []), *siblings],
    )
