"""A function that counts its calls, wherever a statement takes an integer.

In a form, each `{n}` is the number n, or a call that gives it. Each call has a counter of its own,
so their order does not matter. These are forms in which gfortran makes each call once. Under -i8 it
repeats some, so its text has only the numbers and the counts.
"""

import re

from generators.procedures import Procedure, either, listed

_DEVICE_FORMS = [
    "a({2}) = {7}", "n = a({3}) + m({1}, {2})", "a({2}:4) = 5", "a(1:{3}) = b(2:4)",
    "a(1:5:{2}) = b(1:3)", "a(1:3) = b({2}:4)", "a = b + {4}", "a = b({3})", "m({2}, :) = b(1:3)",
    "m(:, {1}) = m(:, {2})", "a(1:3) = [{1}, {2}, n]", "a(1:3) = [(i * {2}, i = 1, 1), 4, 5]",
    "a([{1}, {3}]) = 9", "a(1:2) = b([{4}, {2}])", "n = max({1}, {4}, n)", "n = min(n, {4})",
    "n = abs({3}) + mod({7}, {4})", "n = modulo({7}, {4})", "n = sign({3}, {2})",
    "n = dim({7}, {4})", "n = {3}**2", "n = (n + {2})**{3}", "n = ishft({3}, {2})",
    "n = ishftc({3}, {2}, {5})", "n = ibits({29}, {1}, {3})", "n = nint({3} / 2.0)",
    "n = floor({3} / 2.0) + ceiling({5} / 2.0)", "n = int(abs(cmplx({3}, {4})) + 0.5)",
    "n = int(real(cmplx({3}, 1) * cmplx(2, {4})))", "n = sum(b({2}:4))", "n = sum(b * {2})",
    "n = maxval(b + {2})", "n = count(b > {3})", "n = dot_product(a, b * {2})",
    "n = sum(maxloc(b - {2}))", "n = sum(findloc(b, {3}))", "a = cshift(b, {2})",
    "a = eoshift(b, {1}, {9})", "a(1:3) = sum(m * {2}, 1)", "a(1:3) = spread({4}, 1, 3)",
    "m = spread(b({1}:3), 2, 3)", "m = cshift(m, {1}, 2)", "m = transpose(m) + {1}",
    "a = merge(a, b, b > {3})", "where (b > {3}) a = 0",
    "do i = {1}, {5}, {2}; n = n + i; end do", "do i = {4}, {1}; n = n + i; end do",
    "if ({1} > 0) n = {2}", "if ({1} > 1) then; n = 0; else if ({2} > 1) then; n = 9; end if",
    "select case ({3}); case (1); n = 1; case (2:4, 7); n = 2; case default; n = 3; end select",
    "associate (v => a({2})); v = v + 1; n = v; end associate",
    "associate (v => {2} + 1); n = v * v; end associate",
    "associate (v => m(:, {2})); v = v + 1; n = sum(v); end associate",
    "p => a({2}:4); p = p + 1", "call bump(a({2}), {3})",
    "call bump(a, {3})", "call bump(m(:, {2}), b({1}))", "call bump_all(m({2}, :))",
    "call bump_all(a(1:5:{2}))", "call mvbits({7}, {0}, 2, a({2}), 4)",
    "items({2})%v({1}) = {6}", "items({1}) = items({2})", "items({1}) = item([{1}, {2}])",
    "items%v({2}) = 4", "text(1:1) = achar({66}); n = iachar(text(1:1))",
]  # fmt: skip
_HOST_FORMS = [
    "allocate (boxes({2})%d({3})); boxes(2)%d = 1; n = size(boxes(2)%d)",
    "allocate (boxes({2})%d(0:{3}), stat=j); n = j + lbound(boxes(2)%d, 1)",
    "allocate (boxes({2})%d(2), boxes({3})%d(4)); n = size(boxes(3)%d)",
    "allocate (boxes(2)%d(3), source={7}); h(1:3) = boxes(2)%d",
    "allocate (e(2:{4})); n = size(e)",
    "deallocate (boxes({1})%d)", "deallocate (boxes({1})%d, stat=n)",
    "call move_alloc(boxes({1})%d, e); n = size(e)", "n = merge(1, 2, allocated(boxes({1})%d))",
    "a({2}) = {7}", "n = a({3})", "h({2}) = a({3})", "n = a({3}) + {2}", "a({2}:4) = 5",
    "a(1:{3}) = h(2:4)", "h(1:3) = a({2}:4)", "a(1:5:{2}) = h(1:3)", "a = {4}", "a = h + {4}",
    "h = a * {2}", "m({2}, :) = h(1:3)", "m(:, {1}) = m(:, {2})", "a(1:3) = m(:, {3})",
    "a(1:2) = [{1}, {2}]", "boxes({1})%d(2) = {6}", "h(1:2) = boxes({1})%d(1:2)",
    "boxes(1)%d({2}) = a({1})", "e = h(1:3) + {1}; n = size(e)", "if ({1} > 0) a({2}) = 0",
    "n = sum(a({2}:4))", "n = maxval(m(:, {2}))", "h({1}) = minval(a(1:{3}))",
    "if (sum(m(:, {2})) > {1}) n = 9", "do i = {1}, maxval(a({1}:2)); n = n + i; end do",
    "p => a({2}:4); p = 0", "associate (v => m(:, {2})); v = 1; h(1:3) = v; end associate",
    "text({2}:{3}) = 'x'", "text({1}:{3}) = text({3}:{4})",
    "call clear(m(:, {2}))", "call clear(a({2}:4))",
    "call store<<<{1}, {1}>>>(a({2}), {8})", "call store<<<1, 1, {0}>>>(m({2}, {3}), {8})",
    "call store<<<{1}, 1>>>(boxes({1})%d({2}), {8}); h(1:3) = boxes(1)%d",
    "!$cuf kernel do; do i = {1}, {5}, {2}; a(i) = 0; end do",
    "!$cuf kernel do; do i = {2}, 4; a(i) = i; end do; n = i",
    "!$cuf kernel do; do i = {4}, {1}, {-1}; n = n + a(i); end do",
    "!$cuf kernel do <<<{2}, {32}>>>; do i = {2}, {4}; a(i) = -i; end do",
    "!$cuf kernel do(2); do j = {2}, {2}; do i = {1}, {3}; m(i, j) = i; end do; end do",
]  # fmt: skip
_SLOT = re.compile(r"\{(-?\d+)\}")
_TICK = [
    "integer function tick(counter, value)", "integer, value :: counter, value",
    "calls(counter) = calls(counter) + 1", "tick = value", "end function",
]  # fmt: skip
# By a name in a form: its declaration, what comes before the form, and what comes after.
_DEVICE_NEEDS = {
    "a": ("integer, target :: a(5)", "a = [5, 3, 8, 1, 2] * one", "call put(a)"),
    "b": ("integer :: b(5)", "b = [2, 3, 4, 6, 9] * one", ""),
    "m": ("integer :: m(3, 3)", "m = reshape([1, 2, 3, 4, 5, 6, 7, 8, 9], [3, 3])", "call put(m)"),
    "p": ("integer, pointer :: p(:)", "", ""),
    "items": (
        "type(item) :: items(2)",
        "items = [item([1, 2]), item([3, 4])]",
        "call put(items(1)%v + 9 * items(2)%v)",
    ),
    "text": ("character(4) :: text", "", ""),
}
_HOST_NEEDS = {
    "h": ("integer :: h(5)", "h = [2, 3, 4, 6, 9]", "call put(h)"),
    "a": (
        "integer, device, target :: a(5); integer :: a_h(5)",
        "a = [5, 3, 8, 1, 2]",
        "a_h = a; call put(a_h)",
    ),
    "m": (
        "integer, device :: m(3, 3); integer :: m_h(3, 3)",
        "call fill(m_h, 9, 1); m = m_h + 21",
        "m_h = m; call put(m_h)",
    ),
    "text": (
        "character(4), device :: text; character(4) :: text_h",
        "text = 'abcd'",
        "text_h = text; call put([(iachar(text_h(i:i)), i = 1, 4)])",
    ),
    "e": ("integer, device, allocatable :: e(:)", "", ""),
    "p": ("integer, device, pointer :: p(:)", "", ""),
    "boxes": (
        "type(box) :: boxes(3)",
        "allocate (boxes(1)%d(3)); boxes(1)%d = 4",
        "call put(allocated(boxes(1)%d))",
    ),
}
_DEFINITIONS = {
    "items": "type :: item; integer :: v(2); end type",
    "boxes": "type :: box; integer, device, allocatable :: d(:); end type",
}
_CALLEES = {
    "bump": """elemental attributes(device) subroutine bump(x, by)
        integer, intent(inout) :: x; integer, intent(in) :: by; x = x + by""",
    "bump_all": "attributes(device) subroutine bump_all(x); integer :: x(3); x = x + 1",
    "clear": "subroutine clear(x); integer, device :: x(:); x = 0",
    "store": "attributes(global) subroutine store(x, y); integer :: x; integer, value :: y; x = y",
}  # fmt: skip


def write(dice):
    on_device = dice.chance(0.5)
    form = dice.choice(_DEVICE_FORMS if on_device else _HOST_FORMS)
    slots = range(len(_SLOT.findall(form)))
    chosen, counters = dice.sample(slots, dice.randint(1, len(slots))), iter(slots)

    def filled(slot):
        counter = next(counters)
        if counter not in chosen:
            return f"({slot[1]})"
        call = f"tick({counter + 1}, {dice.hidden(int(slot[1]))})"
        return dice.pick(
            call, call, f"({call})", f"({call} + 0)", f"int({call})", f"max({call}, -9)"
        )

    tested = [*_SLOT.sub(filled, form).split("; "), "call put(calls)"]
    counts = listed(int(counter in chosen) for counter in slots)
    meaning = [*_SLOT.sub(r"(\1)", form).split("; "), f"call put({counts})"]
    names = set(re.findall(r"\w+", form))
    needs = [
        each
        for name, each in (_DEVICE_NEEDS if on_device else _HOST_NEEDS).items()
        if name in names
    ]
    declared, before, after = ([each[at] for each in needs if each[at]] for at in range(3))
    lines = [
        *declared, "integer :: n, i, j", *before, "n = one", "calls = 0", *either(tested, meaning),
        "call put(n)", *after,
    ]  # fmt: skip
    specification = [f"integer{', device' if on_device else ''} :: calls({len(slots)})"]
    specification += [text for name, text in _DEFINITIONS.items() if name in names]
    siblings = [("attributes(device) " if on_device else "") + _TICK[0], *_TICK[1:]]
    siblings += [f"{text}; end subroutine" for name, text in _CALLEES.items() if name in names]
    return Procedure(lines, on_device, specification, siblings)
