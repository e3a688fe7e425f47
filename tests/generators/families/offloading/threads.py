"""OpenMP regions that can tell their teams and threads, but whose results do not depend on them.

Teams divide the columns of two arrays, and the threads of a team go through phases on one column.
Each phase ends with a barrier. To gfortran there is one team of one thread.
"""

from generators.families.offloading import spins
from generators.procedures import Procedure

_MOST_TEAMS, _MOST_THREADS, _COLUMNS = 5, 40, 7


def _omp(*directives):
    return [f"!$omp {each}" for each in directives]


def _locking(verb, number, condition=".true."):
    return [f"!$ if ({condition}) call omp_{verb}_lock(locks({number}, team))"]


def _by_hand(dice, index, last, own, count, body):
    in_turn = f"1 + {own}, {last}, {count}"
    in_blocks = f"1 + {own}*{last}/{count}, ({own} + 1)*{last}/{count}"
    return [f"do {index} = {dice.pick(in_turn, in_blocks)}", *body, "end do"]


class _Phases:
    """`total` belongs to the team, and `t` to the thread."""

    def __init__(self, dice):
        self.dice = dice

    def update(self, added="total"):
        """It reads what other threads stored in an earlier phase."""
        to, of = self.dice.pick("ab", "ba")
        return f"{to}(i, j) = modulo(3*{to}(i, j) + {of}(n + 1 - i, j) + {added}, 1000)"

    def shared_loop(self, body, clauses="", before_barrier=()):
        clauses += self.dice.pick("", "", " schedule(static, 2)", " schedule(dynamic)")
        lines = [*_omp(f"do{clauses}"), "do i = 1, n", *body, "end do"]
        if before_barrier or self.dice.chance(0.25):
            return [*lines, *_omp("end do nowait"), *before_barrier, *_omp("barrier")]
        return lines

    def loop(self):
        return self.shared_loop([self.update()])

    def loop_apart_from_total(self):
        return self.shared_loop([self.update("1")])

    def split(self):
        loop = _by_hand(self.dice, "i", "n", "thread", "threads", [self.update()])
        return [*loop, *_omp("barrier")]

    def work_space(self):
        own = self.dice.pick("thread", "own_thread()")
        body = [
            f"work(:, {own}, team) = [i, j, total]", self.update(f"sum(work(:, {own}, team))")
        ]  # fmt: skip
        return self.shared_loop(body)

    def once(self):
        name = self.dice.pick("single", "single", "master", "masked")
        lines = [*_omp(name), "total = modulo(2*total + a(n, j), 1000)", *_omp(f"end {name}")]
        return lines + _omp("barrier") * (name != "single")

    def broadcast(self):
        setting = [*_omp("single"), "t = a(1, j) + total", *_omp("end single copyprivate(t)")]
        return setting + self.shared_loop([self.update("t")])

    def reduction(self):
        return self.shared_loop(["total = total + mod(a(i, j), 7)"], " reduction(+: total)")

    def partial_sums(self):
        adding = "total = total + t"
        combining = self.dice.pick(
            [*_omp("atomic"), adding],
            [*_omp("critical"), "t = t + total", "total = t", *_omp("end critical")],
            [*_omp("critical (sums)"), adding, *_omp("end critical (sums)")],
        )
        return ["t = 0", *self.shared_loop(["t = t + mod(b(i, j), 7)"], "", combining)]

    def census(self):
        """Each thread runs this once."""
        return [
            *_omp("atomic"), "total = total + 2*thread + 1", *_omp("barrier", "single"),
            "total = total - threads**2", *_omp("end single"),
        ]  # fmt: skip

    def holding(self, condition):
        """Those threads take the first lock, and keep it while all use the second."""
        second = self.dice.pick([], [*_locking("set", 2), *_locking("unset", 2)])
        return [*_locking("set", 1, condition), *second]

    def held_lock(self):
        """The last thread has it at a barrier, and the others wait for it after that."""
        return [
            *self.holding("thread == threads - 1"), *_omp("barrier"),
            *_locking("set", 1, "thread < threads - 1"), "total = total + 2*thread + 1",
            *_locking("unset", 1), *_omp("barrier", "single"), "total = total - threads**2",
            *_omp("end single"),
        ]  # fmt: skip

    def relay(self):
        """Each thread spins until the next higher one has had its turn."""
        start = [*_omp("single"), "baton(team) = threads - 1", *_omp("end single"), "t = thread"]
        spin, handing = spins.hand_over(self.dice)
        if self.dice.chance(0.25):  # the first thread spins with a lock that the second wants
            spin = [*self.holding("t == 0"), *spin]
            handing = [*handing, *_locking("set", 1, "t == 1"), *_locking("unset", 1, "t <= 1")]
        turn = ["total = total + 2*t + 1", *handing]
        turn = self.dice.pick(  # a team could meet before it, but does not
            *[turn] * 3,
            ["if (n > 0) then", *turn, *_omp("barrier"), "end if"],
            [
                "do again = 1, 2",
                "if (again == 1) then",
                *turn,
                "end if",
                *_omp("barrier"),
                "end do",
            ],
            ["do again = 1, min(n, 0)", *_omp("barrier"), "end do", *turn],
            [*_omp("single"), "t = t + 0", *_omp("end single nowait"), *turn],
        )
        meeting = self.dice.pick(
            _omp("barrier"),
            self.loop_apart_from_total(),
            [*_omp("single"), "b(1, j) = b(1, j) + 1", *_omp("end single")],
            ["do again = 1, 2", *self.loop_apart_from_total(), "end do"],
            ["if (n > 0) then", *self.loop_apart_from_total(), "end if"],
        )
        undoing = [*_omp("single"), "total = total - threads**2", *_omp("end single")]
        return [*start, *spin, *turn, *meeting, *undoing]

    def ordered(self):
        carrying = [*_omp("ordered"), "total = modulo(3*total + a(i, j), 1000)"]
        return self.shared_loop([*carrying, *_omp("end ordered")], " ordered")

    def doacross(self):
        carrying = "a(i, j) = modulo(a(i, j) + 3*a(max(i - 1, 1), j), 1000)"
        body = [*_omp("ordered depend(sink: i - 1)"), carrying, *_omp("ordered depend(source)")]
        return self.shared_loop(body, " ordered(1)")

    def sections(self):
        return [
            *_omp("sections", "section"), "a(1, j) = a(1, j) + total", *_omp("section"),
            "b(n, j) = b(n, j) + 1", *_omp("end sections"),
        ]  # fmt: skip

    def tasks(self):
        return [
            *_omp("single", "taskloop"), "do i = 1, n", self.update(), "end do", *_omp("task"),
            "total = total + 1", *_omp("end task", "taskwait"), "total = 2*mod(total, 99)",
            *_omp("end single"),
        ]  # fmt: skip

    def repeated(self):
        return ["do sweep = 1, 1 + mod(j, 2)", *self.some(1, may_nest=False), "end do"]

    def some(self, count, may_nest=True):
        makers = [self.loop, self.split, self.work_space, self.once, self.reduction] * 2
        makers += [self.broadcast, self.partial_sums, self.census, self.ordered, self.sections]
        makers += [self.doacross, self.tasks, *[self.relay] * 3, *[self.repeated] * 2 * may_nest]
        makers.append(self.held_lock)
        return [line for _ in range(count) for line in self.dice.choice(makers)()]


def _asking(name, value, inquiry):
    return [f"{name} = {value}", f"!$ {name} = omp_get_{inquiry}()"]


def _column(dice, limits_threads):
    count = dice.hidden(dice.pick(1, 3, 32, _MOST_THREADS))
    size = f" num_threads({count})" if limits_threads or dice.chance(0.3) else ""
    phases = _Phases(dice).some(dice.pick(1, 2, 3))
    locks = [*_locking("init", 1), *_locking("init", 2)] if "_lock" in "".join(phases) else []
    return [
        "total = j", *locks, *_omp(f"parallel private(thread, threads, t, seen, tries){size}"),
        *_asking("thread", 0, "thread_num"), *_asking("threads", 1, "num_threads"),
        *phases, *_omp("end parallel"), "totals(j) = total",
    ]  # fmt: skip


def _region(dice):
    if dice.chance(0.2):
        columns = [f"do j = 1, {_COLUMNS}", *_column(dice, limits_threads=True), "end do"]
        return [*_omp("target"), "team = 0", *columns, *_omp("end target")]
    has_limit = dice.chance(0.5)
    clauses = f" num_teams({dice.hidden(dice.pick(1, 2, _MOST_TEAMS))}) private(team, teams, total)"
    clauses += f" thread_limit({dice.pick(2, 33, _MOST_THREADS)})" if has_limit else ""
    column, numbers = _column(dice, not has_limit), _asking("team", 0, "team_num")
    if dice.chance(0.6):
        loop = [f"do j = 1, {_COLUMNS}", *numbers, *column, "end do"]
        return [*_omp(f"target teams distribute{clauses}"), *loop]
    numbers += _asking("teams", 1, "num_teams")
    loop = _by_hand(dice, "j", _COLUMNS, "team", "teams", column)
    return [*_omp(f"target teams{clauses} private(j)"), *numbers, *loop, *_omp("end target teams")]


def write(dice, _):
    rows = dice.pick(1, 9, 70)
    lines = [
        "!$ use omp_lib",
        f"integer :: a({rows}, {_COLUMNS}), b({rows}, {_COLUMNS}), totals({_COLUMNS})",
        f"integer :: work(3, 0:{_MOST_THREADS - 1}, 0:{_MOST_TEAMS - 1})",
        f"integer :: baton(0:{_MOST_TEAMS - 1}), polls(1), seen, tries, again",
        f"integer :: locks(2, 0:{_MOST_TEAMS - 1})",
        "integer :: i, j, n, t, sweep, total, team, teams, thread, threads",
        *(f"call fill({name}, size({name}), {dice.randint(1, 99)})" for name in "ab"),
        f"n = {rows}; work = 0; baton = 0; polls = 0; totals = 0", *_region(dice),
        "call put(totals)", *(f"call put(digest({name}, size({name})))" for name in "ab"),
    ]  # fmt: skip
    callee = [
        "integer function own_thread()", "!$ use omp_lib", *_omp("declare target"),
        *_asking("own_thread", 0, "thread_num"), "end function",
    ]  # fmt: skip
    siblings = callee if "own_thread()" in "".join(lines) else []
    return Procedure(lines, on_device=False, siblings=siblings)
