"""Prints the team form of a region's kernel, and what its launcher tells the runtime about it."""

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx import CxxPrinter
from cufc.backends.cxx_reductions import operator_of, print_reductions
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.transforms.teams.form import TEAM, TEAM_MEMORY, THREAD_MEMORY, Form


def print_body(printer: CxxPrinter, form: Form, is_covered: bool) -> None:
    nest = form.nest
    printer.locals(form.locals)
    printer.statements(form.before)
    counts = ", ".join(cxx.name(count.name) for count in nest.counts)
    counters = ", ".join(f"long {cxx.name(counter.name)}" for counter in nest.counters)
    team = TEAM.name if form.has_lanes else "0"
    driver = "for_own" if is_covered else "for_each"
    with printer.braces(f"cufc::team::{driver}({team}, [&]({counters})", f"}}, {counts});"):
        printer.locals(nest.private)
        printer.cut_if_long(nest.body, nest.private)
        printer.construct("", nest.target, nest.body)
    printer.statements(form.after)
    if printer.on_gpu or not printer.runs_teams:
        print_reductions(printer, nest)
    elif nest.reductions:
        for each in nest.reductions:
            operator = operator_of(printer, each)
            printer.say(f"cufc::team::gather<{operator}>({printer.expr(each.partial)});")
        with printer.braces("if (cufc::team::thread() == 0)"):
            print_reductions(printer, nest)


def declare(printer: CxxPrinter, form: Form, table: str, worker: str) -> None:
    """`worker` is the function that runs one of a team of workers, if there is one."""
    flags = form.has_lanes, form.walks_memory, form.is_surely_shared, printer.runs_teams
    printer.say(f"cufc::Teams Teams = {{{', '.join(str(each).lower() for each in flags)}}};")
    if form.only_splits_totals:
        printer.say("Teams.only_splits_totals = true;")
    if form.guesses:
        printer.say(f"long Spares[{len(form.guesses)}];")
    if worker:
        printer.say(f"static cufc::Kernel OnWorkers = cufc::for_workers({table}, {worker});")
        printer.say("Teams.on_workers = &OnWorkers;")


def addresses(form: Form) -> dict[ir.Variable, str]:
    """Of the value of each parameter that the form adds."""
    filled = {
        TEAM: "&Teams.team",
        TEAM_MEMORY: "&Teams.team_memory",
        THREAD_MEMORY: "&Teams.thread_memory",
    }
    return filled | {each: f"&Spares[{at}]" for at, each in enumerate(form.guesses)}


def print_needs(
    printer: CxxPrinter,
    form: Form,
    parameters: list[ir.Variable],
    originals: dict[ir.Variable, str],
) -> None:
    """Once the launcher has the address of each of the `parameters` in its `Arguments`.

    For those that point to copies, `originals` has the host's addresses.
    """

    def print_settings(settings: dict[str, ir.Expr]) -> None:
        used = trees.variables_in(*settings.values())
        with printer.braces(""):
            for at, each in enumerate(parameters):
                if each not in used:
                    continue
                type = cxx.type_name(each.type)
                value = f"*static_cast<{type} *>(Arguments[{at}])"
                if each in originals:
                    value = f"reinterpret_cast<{type}>({originals[each]})"
                printer.say(f"const auto {cxx.name(each.name)} = {value};")
            for place, number in settings.items():
                printer.say(f"{place} = {printer.expr(number)};")

    if form.guesses:
        print_settings({f"Spares[{at}]": each for at, each in enumerate(form.guesses.values())})
    needs = {"team_bytes": form.of_team.bytes, "thread_bytes": form.of_thread.bytes}
    needs |= {"trips": form.trips} if form.trips else {}
    print_settings({f"Teams.{name}": number for name, number in needs.items()})
