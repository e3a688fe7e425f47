"""Histories of data clauses, updates, regions and host statements, with or without queues.

A model knows which elements are current on each side, and which queue last had each array. It
adds just the updates and waits that the next step needs. So a copy too few leaves a stale value,
and a copy too many overwrites a newer one.
"""

from dataclasses import dataclass, field

from generators.procedures import Procedure

_WHOLE = range(1, 25)
_SIZE = len(_WHOLE)
_CALLEE = """subroutine {name}(x, y, n, queue)
integer :: n, queue, x(n), y({shape}), i
!$acc parallel loop{clauses}
do i = 1, n
x(i) = modulo(3*x(i) + y(i), 1000)
end do
end subroutine"""
_CALLEES = {
    "mix_now": {"shape": ":", "clauses": ""},
    "mix_later": {"shape": "n", "clauses": " copy(x) copyin(y) async(queue)"},
}
_DECLARED = ("declared", "declared_heap")
_PARENTS = {"box%y": "box", "boxes(2)%y": "boxes"}


@dataclass(eq=False)
class _Array:
    """An element of the matrix is one of its columns."""

    name: str
    on_host: set[int] = field(default_factory=lambda: set(_WHOLE))
    on_device: set[int] = field(default_factory=set)
    mapped: range = range(0)
    structured: int = 0
    dynamic: int = 0
    queue: int | None = None

    def at(self, subscript, row=":"):
        return f"{self.name}({f'{row}, ' if self.name == 'matrix' else ''}{subscript})"

    def section(self, part):
        step = f":{part.step}" if part.step > 1 else ""
        return self.name if part == _WHOLE else self.at(f"{part[0]}:{part[-1]}{step}")

    def write(self, part, on_device):
        written, other = (self.on_host, self.on_device)[:: -1 if on_device else 1]
        written.update(part)
        other.difference_update(part)

    def map(self, part, clause):
        if not self.mapped:
            self.mapped = part
            self.on_device = set(part) if clause in ("copy", "copyin") else set()

    def unmap_if_unused(self):
        if not self.structured + self.dynamic:
            self.mapped, self.on_host, self.on_device = range(0), set(_WHOLE), set()


def _sections(elements):
    """Few that cover them."""
    rest, found = sorted(elements), []
    while rest:
        step = rest[1] - rest[0] if len(rest) > 1 else 1
        count = next((n for n, each in enumerate(rest) if each != rest[0] + n * step), len(rest))
        found.append(range(rest[0], rest[count - 1] + 1, step))
        rest = rest[count:]
    return found


class _History:
    def __init__(self, dice, queues):
        self.dice, self.queues, self.lines = dice, queues, []
        others = ["fixed", "heap", "matrix", "of_module", "in_common", *_PARENTS, *_DECLARED]
        names = dice.pick([], [], ["p", "q"]) + dice.sample(others, 2)
        self.arrays = [_Array(name) for name in names[:3]]
        for array in self.arrays:
            if array.name in _DECLARED:
                array.mapped, array.structured = _WHOLE, 1

    def part(self, within, count=None):
        if count is None and self.dice.chance(0.5):
            return within
        count = count or self.dice.randint(1, len(within))
        first = self.dice.randint(0, len(within) - count)
        return within[first : first + count]

    def call(self, text):
        self.lines.append(f"!@cuf call acc_{text}")

    def wait(self, *arrays):
        for queue in sorted({array.queue for array in arrays} - {None}):
            if self.dice.chance(0.3):
                self.call(f"wait({queue})")
            else:
                self.lines.append(f"!$acc wait({queue})")
            for array in self.arrays:
                array.queue = None if array.queue == queue else array.queue

    def ordered(self, arrays, takes_wait=True):
        """Chooses a queue, or none, and gives it with the clauses that put work there."""
        queue = self.dice.choice([None, *self.queues])
        clauses = f" async({queue})" if queue else ""
        earlier = ", ".join(map(str, sorted({each.queue for each in arrays} - {None, queue})))
        if earlier and takes_wait and self.dice.chance(0.5):
            clauses += f" wait({earlier})"
        elif earlier and queue and self.dice.chance(0.6):
            self.lines.append(f"!$acc wait({earlier}) async({queue})")
        elif earlier:
            self.wait(*arrays)
        for array in arrays:
            array.queue = queue
        return queue, clauses

    def move(self, array, part, directive, routine):
        """By the directive, or by the routine that means the same."""
        by_routine = part.step == 1 and array.name not in _PARENTS and self.dice.chance(0.25)
        queue, clauses = self.ordered([array], takes_wait=not by_routine)
        section = array.section(part)
        if by_routine:
            self.call(f"{routine}_async({section}, {queue})" if queue else f"{routine}({section})")
        else:
            self.lines.append(f"!$acc {directive}({section}){clauses}")

    def need(self, array, part, on_device):
        current = array.on_device if on_device else array.on_host
        side = "device" if on_device else "self"
        for section in _sections(set(part) - current):
            self.move(array, section, f"update {side}", f"update_{side}")
        current.update(part)

    def before_release(self, array, part, copies_out):
        """Which elements the last reference copies out is only sure if it names them all."""
        if not copies_out or part != array.mapped:
            self.need(array, array.mapped, on_device=False)
        if copies_out:
            self.need(array, array.mapped, on_device=True)

    def enter(self, array):
        part, clause = self.part(array.mapped or _WHOLE), self.dice.pick("copyin", "create")
        self.move(array, part, f"enter data {clause}", clause)
        array.map(part, clause)
        array.dynamic += 1

    def exit(self, array):
        if not array.dynamic:
            return
        # `finalize` would also detach a component that a data construct still holds.
        is_final = self.dice.chance(0.3) and not (array.name in _PARENTS and array.structured)
        clause, left = self.dice.pick("copyout", "delete"), 0 if is_final else array.dynamic - 1
        if not left + array.structured:
            self.before_release(array, array.mapped, clause == "copyout")
        directive = f"exit data {'finalize ' if is_final else ''}{clause}"
        self.move(array, array.mapped, directive, clause + ("_finalize" if is_final else ""))
        array.dynamic = left
        array.unmap_if_unused()

    def data_construct(self, array):
        part = self.part(array.mapped or _WHOLE)
        clauses = ["copy", "copyin", "copyout", "create", *(["present"] if array.mapped else [])]
        clause = self.dice.choice(clauses)
        self.wait(array)
        self.lines.append(f"!$acc data {clause}({array.section(part)})")
        array.map(part, clause)
        array.structured += 1
        self.steps(self.dice.randint(1, 4))
        array.structured -= 1
        if not array.structured + array.dynamic:
            self.before_release(array, part, clause in ("copy", "copyout"))
        self.wait(array)
        self.lines.append("!$acc end data")
        array.unmap_if_unused()

    def idle_directive(self, array):
        self.wait(array)
        forms = [
            f"{each}({array.name}) if(one == 0)" for each in ("update self", "exit data delete")
        ]
        forms += [] if array.mapped else [f"update device({array.name}) if_present"]
        self.lines.append(f"!$acc {self.dice.choice(forms)}")
        if array.mapped:  # what is not mapped is present too where memory is shared
            section = array.section(array.mapped)
            self.lines.append(f"!@cuf if (.not. acc_is_present({section})) error stop 'absent'")

    def on_host(self, array):
        part = self.part(_WHOLE)[:: self.dice.pick(1, 1, 2, 3)]
        self.need(array, part, on_device=False)
        self.wait(array)
        section = array.section(part)
        self.lines.append(f"call put(sum({section}))")
        if self.dice.chance(0.7):
            self.lines.append(f"{section} = modulo(7*{section} + 1, 1000)")
            array.write(part, on_device=False)

    def swap(self, _):
        if self.arrays[0].name in "pq":
            self.lines.append("spare => p; p => q; q => spare")
            self.arrays[0].name, self.arrays[1].name = self.arrays[1].name, self.arrays[0].name

    def clause(self, array, part, is_written):
        options = ["copy", *([] if is_written else ["copyin"])]
        options += ["present", "present", "create", "copyout", "no_create"] if array.mapped else []
        may_be_implied = array.mapped or array.name not in _PARENTS
        if may_be_implied and self.dice.chance(0.4):
            return ""
        return f" {self.dice.choice(options)}({array.section(part)})"

    def region(self, x):
        dice = self.dice
        y = dice.choice([each for each in self.arrays if each is not x])
        count = dice.randint(1, min(len(each.mapped or _WHOLE) for each in (x, y)))
        to, of = (self.part(each.mapped or _WHOLE, count) for each in (x, y))
        is_offloaded = dice.chance(0.93)
        for array, part in ((x, to), (y, of)):
            self.need(array, part, on_device=is_offloaded and bool(array.mapped))
        x.write(to, on_device=is_offloaded and bool(x.mapped))
        are_vectors = "matrix" not in (x.name, y.name)
        if is_offloaded and are_vectors and dice.chance(0.2):
            queue, _ = self.ordered([x, y], takes_wait=False)
            arguments = f"{x.section(to)}, {y.section(of)}, {count}, {queue or 0}"
            self.lines.append(f"call mix_{'later' if queue else 'now'}({arguments})")
            return
        if is_offloaded:
            clauses = self.ordered([x, y])[1] + self.clause(x, to, True) + self.clause(y, of, False)
        else:
            self.wait(x, y)
            clauses = dice.pick(" if(one == 0)", " self(one == 1)")
        name = dice.pick("parallel", "parallel", "kernels", "serial")
        if name == "kernels" and are_vectors and dice.chance(0.5):
            target = x.at(f"{to[0]}:{to[-1]}")
            statement = f"{target} = modulo(3*{target} + {y.section(of)}, 1000)"
            self.lines += [f"!$acc kernels{clauses}", statement, "!$acc end kernels"]
            return
        # A firstprivate value is taken at once, so the host may go on to change it.
        added = "one" if name == "kernels" else "added"
        source = y.at(f"i + ({of[0] - to[0]})", row="2")
        self.lines += [
            f"!$acc {name} loop{clauses}", f"do i = {to[0]}, {dice.hidden(to[-1])}",
            f"{x.at('i')} = modulo(3*{x.at('i')} + {source} + {added}, 1000)", "end do",
            "added = added + 1",
        ]  # fmt: skip

    def steps(self, count):
        steps = [self.region] * 5 + [self.on_host, self.enter, self.exit] * 2
        steps += [self.idle_directive, self.swap]
        if sum(array.structured for array in self.arrays) < 3:
            steps += [self.data_construct] * 2
        for _ in range(count):
            self.dice.choice(steps)(self.dice.choice(self.arrays))

    def finish(self):
        for array in self.arrays:
            while array.dynamic:
                self.exit(array)
            self.need(array, _WHOLE, on_device=False)
        self.wait(*self.arrays)


def write(dice, queues=()):
    history = _History(dice, queues)
    history.steps(dice.randint(3, 8))
    history.finish()
    names = [array.name for array in history.arrays]
    parents = [parent for name, parent in _PARENTS.items() if name in names]
    allocated = ", ".join(
        f"{name}({_SIZE})" for name in ("heap", "declared_heap", "p", "q", *_PARENTS)
    )
    lines = [
        "!@cuf use openacc",
        f"integer :: fixed({_SIZE}), matrix(3, {_SIZE}), in_common({_SIZE}), i, added",
        f"common /block_{dice.number}/ in_common", "integer, allocatable :: heap(:)",
        "integer, pointer :: p(:), q(:), spare(:)", "type(holder), target :: box, boxes(2)",
        f"allocate({allocated})", *["box%counts => boxes%n"] * dice.chance(0.5),
        *(f"call fill({name}, size({name}), {dice.randint(1, 99)})" for name in names), "added = 0",
        *(f"!$acc enter data copyin({name})" for name in parents), *history.lines,
        *(f"!$acc exit data delete({name})" for name in parents),
        *(f"call put(digest({name}, size({name})))" for name in names),
        "deallocate(declared_heap, p, q)",
    ]  # fmt: skip
    specification = [
        "type :: holder; integer :: n = 0; integer, allocatable :: y(:)",
        "integer, pointer :: counts(:) => null(); end type",
        f"integer :: of_module({_SIZE}), declared({_SIZE})",
        "integer, allocatable :: declared_heap(:)",
        *(f"!$acc declare create({name})" for name in _DECLARED if name in names),
    ]
    siblings = [
        _CALLEE.format(name=n, **parts) for n, parts in _CALLEES.items() if n in "".join(lines)
    ]
    return Procedure(lines, on_device=False, specification=specification, siblings=siblings)


def write_with_queues(dice):
    return write(dice, queues=(1, 1, 2, 7))
