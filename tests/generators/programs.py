"""Puts many procedures into one program, each in a module of its own.

The program runs those from the place given as its argument onwards. It prints `seed N` before
each, then a line for each value with its type and kind, and `end` after it.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import takewhile

_MOST_VALUES = 4000
_KINDS = {"integer": (1, 2, 4, 8), "logical": (1, 2, 4, 8), "real": (4, 8), "complex": (4, 8)}
# A value as a whole number and a complex one.
_PARTS = {
    "integer": "int(x, 8), 0d0, 0d0",
    "logical": "merge(1_8, 0_8, x), 0d0, 0d0",
    "real": "0_8, real(x, 8), 0d0",
    "complex": "0_8, real(x, 8), real(aimag(x), 8)",
}
_LEADING = ("use ", "!@cuf use ", "!$ use ", "implicit ")
_CUDA = re.compile(r"attributes\([\w,]+\) |, (device|managed|pinned)\b|<<<.*>>>|^!\$cuf.*", re.M)

_HOST_LOG = """\
subroutine note(category, bytes, whole, re, im)
integer(4), value :: category, bytes
integer(8), value :: whole
real(8), value :: re, im
select case (category)
case (0); print '(a, i0, 1x, i0)', 'integer', bytes, whole
case (1); print '(a, i0, 1x, i0)', 'logical', bytes, whole
case (2); print '(a, i0, 1x, g0)', 'real', bytes, re
case (3); print '(a, i0, 2(1x, g0))', 'complex', bytes, re, im
end select
end subroutine
subroutine fill(values, count, salt)
integer :: count, salt, values(count), i
do i = 1, count
values(i) = mod(mod(i * i + salt * i, 1009), 41) - 20
end do
end subroutine
integer function digest(values, count)
integer :: count, values(count), i
digest = 0
do i = 1, count
digest = modulo(31 * digest + values(i), 1000003)
end do
end function"""

_DEVICE_DATA = f"""\
type :: item
integer(4) :: category, bytes
integer(8) :: whole
real(8) :: re, im
end type
type(item), device :: items({_MOST_VALUES})
integer(4), device :: used
public :: start, finish"""

# A recursive procedure is not inlined, which saves much time.
_DEVICE_LOG = f"""\
recursive attributes(device) subroutine note(category, bytes, whole, re, im)
integer(4), value :: category, bytes
integer(8), value :: whole
real(8), value :: re, im
if (used == {_MOST_VALUES}) return
used = used + 1_4
items(used) = item(category, bytes, whole, re, im)
end subroutine
subroutine start()
used = 0_4
end subroutine
subroutine finish()
use host_log, only: show => note
type(item), save :: copy({_MOST_VALUES})
integer(4) :: n, i
n = used
copy(:n) = items(:n)
do i = 1, n
call show(copy(i)%category, copy(i)%bytes, copy(i)%whole, copy(i)%re, copy(i)%im)
end do
end subroutine"""


def _log(name, attributes, specification, procedures):
    specifics = {
        f"put_{category}{kind}": [
            f"impure elemental {attributes}subroutine put_{category}{kind}(x)",
            f"{category}({kind}), intent(in) :: x",
            f"call note({number}_4, {kind}_4, {_PARTS[category]})",
            "end subroutine",
        ]
        for number, (category, kinds) in enumerate(_KINDS.items())
        for kind in kinds
    }
    return [
        f"module {name}", "implicit none", "private", "public :: put", *specification.splitlines(),
        "interface put", f"module procedure {', '.join(specifics)}", "end interface", "contains",
        *procedures.splitlines(), *(line for lines in specifics.values() for line in lines),
        "end module",
    ]  # fmt: skip


def _module(seed, procedure):
    log = "device_log, only: put" if procedure.on_device else "host_log, only: put, fill, digest"
    attributes = "attributes(global) " if procedure.on_device else ""
    leading = list(takewhile(lambda line: line.startswith(_LEADING), procedure.lines))
    return [
        *procedure.modules, f"module seed_{seed}", f"use {log}",
        *([] if procedure.has_implicit_types else ["implicit none"]), *procedure.specification,
        "contains", *procedure.siblings, f"{attributes}subroutine run_{seed}(one)",
        *leading, "integer, value :: one", *procedure.lines[len(leading) :], "end subroutine",
        "end module",
    ]  # fmt: skip


def _main(procedures):
    lines = [
        "program main",
        *(["use device_log, only: start, finish"] if _uses_device_log(procedures) else []),
        *(f"use seed_{seed}, only: run_{seed}" for seed in procedures),
        "character(9) :: argument",
        "integer :: first = 0",
        "call get_command_argument(1, argument)",
        "if (argument /= '') read (argument, *) first",
    ]
    for place, (seed, procedure) in enumerate(procedures.items()):
        calls = [f"call run_{seed}(1)"]
        if procedure.on_device:
            calls = ["call start()", f"call run_{seed}<<<1, 1>>>(1)", "call finish()"]
        lines += [f"if (first <= {place}) then", f"call say('seed {seed}')", *calls]
        lines += ["call say('end')", "end if"]
    return [
        *lines, "contains", "subroutine say(text)", "character(*) :: text", "print '(a)', text",
        "flush (6)", "end subroutine", "end program",
    ]  # fmt: skip


def _uses_device_log(procedures):
    return any(procedure.on_device for procedure in procedures.values())


@dataclass
class Program:
    text: str
    starts: list[int]  # the first line of each procedure's module, and of the main program
    seeds: list[int]

    @classmethod
    def of(cls, procedures):
        """`procedures` holds them by seed."""
        lines, starts = _log("host_log", "", "public :: note, fill, digest", _HOST_LOG), []
        if _uses_device_log(procedures):
            lines += _log("device_log", "attributes(device) ", _DEVICE_DATA, _DEVICE_LOG)
        for seed, procedure in procedures.items():
            starts.append(len(lines) + 1)
            lines += "\n".join(_module(seed, procedure)).splitlines()
        starts.append(len(lines) + 1)
        return cls("\n".join([*lines, *_main(procedures), ""]), starts, list(procedures))

    @property
    def plain_text(self):
        """For gfortran. Each line keeps its number."""
        return _CUDA.sub("", self.text)

    def seed_at(self, line):
        """None for a line that all procedures share."""
        place = bisect_right(self.starts, line) - 1
        return self.seeds[place] if 0 <= place < len(self.seeds) else None
