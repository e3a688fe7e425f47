"""Adds fused kernels to a file's code, and prints the tests by which they replace launches.

fusions.h describes what the runtime gets.
"""

from dataclasses import replace

from cufc.backends import cxx_expressions as cxx
from cufc.backends.boxes import load_arguments, print_boxes
from cufc.backends.cxx import CxxPrinter
from cufc.backends.facts import facts_of
from cufc.backends.variants import idle_threads_of
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.transforms.fusion import boxes, chains
from cufc.transforms.fusion.dependences import Demands, Guarded
from cufc.transforms.fusion.joining import FusedKernel, Fusion
from cufc.transforms.fusion.members import Source


def with_joined_kernels(code: ir.DeviceCode) -> ir.DeviceCode:
    fused = chains.fusions_in(code, _obstacle_in)
    for kernel in fused:
        for source in _tested(kernel.fusion).values():
            boxes.pass_to(kernel.members[source.member], {source.parameter})
    return replace(code, kernels=[*code.kernels, *fused])


def _obstacle_in(kernel: ir.Kernel) -> str:
    facts = facts_of(kernel.function)
    if kernel.function.checks:
        return "has run-time checks, which must name their own loop"
    if facts.prints or facts.stops:
        return "prints or may stop"
    if facts.communicates or facts.shared_bytes:
        return "has atomic or volatile accesses"
    if facts.stores_addresses or facts.repoints:
        return "keeps addresses in memory"
    if kernel.loop and kernel.loop.has_levels:
        from cufc.transforms.teams.form import outcome_of  # few files need it

        if outcome_of(kernel, facts.stores_addresses).form:
            return "runs its inner loops in teams of threads"
    return ""


def _boxes_in(demands: Demands) -> list[Guarded]:
    """Those that must have distinct elements are first."""
    unfolded = ((box, trees.TRUE) for box in demands.unfolded)
    return [*dict.fromkeys([*unfolded, *(box for pair in demands.apart for box in pair)])]


def _tested(fusion: Fusion) -> dict[ir.Variable, Source]:
    """The parameters whose values the test needs."""
    guarded, shared = _boxes_in(fusion.chain.demands), fusion.chain.parameters
    used = trees.variables_in(*fusion.numbers.values(), *fusion.conditions)
    used |= trees.variables_in(*(value for _, value in shared.equalities))
    used = used.union(*(box.variables | trees.variables_in(test) for box, test in guarded))
    return {each: source for each, source in shared.sources.items() if each in used}


def _by_first_member(kernels: list[ir.Kernel]) -> dict[ir.Kernel, list[FusedKernel]]:
    """The longest are first."""
    found: dict[ir.Kernel, list[FusedKernel]] = {}
    for kernel in sorted(kernels, key=lambda each: -len(each.members)):
        if isinstance(kernel, FusedKernel):
            found.setdefault(kernel.members[0], []).append(kernel)
    return found


def _name(kernel: ir.Kernel) -> str:
    return cxx.name(kernel.function.name)


def declare_tables(printer: CxxPrinter) -> dict[ir.Kernel, dict[str, str]]:
    """Gives the fields by which the kernels' own tables point to them."""
    printer.say('#include "fusions.h"')
    tables = {first: f"{_name(first)}_Fusions" for first in _by_first_member(printer.code.kernels)}
    for table in tables.values():
        printer.say(f"namespace {{ extern const cufc::Fusion {table}[]; }}")
    return {first: {"fusions": table} for first, table in tables.items()}


def print_tables(printer: CxxPrinter) -> None:
    for first, fused in _by_first_member(printer.code.kernels).items():
        printer.position = first.function.location
        rows = [_row(printer, kernel) for kernel in fused]
        with printer.braces(f"namespace {{ const cufc::Fusion {_name(first)}_Fusions[] =", "}; }"):
            for row in [*rows, "{}"]:
                printer.say(f"{row},")


def _row(printer: CxxPrinter, kernel: FusedKernel) -> str:
    assert kernel.loop
    name, members = _name(kernel), kernel.members
    printer.say()
    tables = ", ".join(f"&{_name(each)}_Kernel" for each in members)
    printer.say(f"static const cufc::Kernel *const {name}_Members[] = {{{tables}}};")
    signature = "void **const *Given, void **Arguments, long *Numbers"
    with printer.braces(f"CUFC_ANY_CPU static bool {name}_Accepts({signature})"):
        _print_test(printer, kernel)
    fields = [len(members), f"{name}_Members", f"&{name}_Kernel", f"{name}_Accepts"]
    fields += [idle_threads_of(kernel.loop), str(bool(kernel.fusion.unstored)).lower()]
    return f"{{{', '.join(map(str, fields))}}}"


def _print_test(printer: CxxPrinter, kernel: FusedKernel) -> None:
    fusion, shared = kernel.fusion, kernel.fusion.chain.parameters
    given = {
        Source(number, parameter): f"Given[{number}][{at}]"
        for number, member in enumerate(kernel.members)
        for at, parameter in enumerate(printer.kernel_parameters(member))
    }
    load_arguments(printer, {each: given[source] for each, source in _tested(fusion).items()})
    nulls = [(source, ir.Literal(None, source.parameter.type)) for source in fusion.absent]
    for source, value in [*shared.equalities, *nulls]:
        own = f"*({cxx.type_name(source.parameter.type)} const *){given[source]}"
        printer.say(f"if ({own} != {printer.expr(value, 9)}) return false;")
    addresses = {each: given[source] for each, source in shared.sources.items() if source in given}
    for at, (number, value) in enumerate(fusion.numbers.items()):
        printer.say(f"const long {number.name} = Numbers[{at}] = {printer.expr(value)};")
        addresses[number] = f"&Numbers[{at}]"
    for condition in fusion.conditions:
        printer.say(f"if ({printer.expr(trees.negated(condition))}) return false;")
    for at, parameter in enumerate(printer.kernel_parameters(kernel)):
        printer.say(f"Arguments[{at}] = {addresses.get(parameter, 'nullptr')};")
    demands = fusion.chain.demands
    if not (guarded := _boxes_in(demands)):
        printer.say("return true;")
        return
    print_boxes(printer, guarded)
    places = {box: at for at, box in enumerate(guarded)}
    pairs = "".join(f"{{{places[one]}, {places[other]}}}, " for one, other in demands.apart)
    printer.say(f"static const cufc::Pair Pairs[] = {{{pairs}{{-1, -1}}}};")
    is_of_directive = any(each.loop and each.loop.has_levels for each in kernel.members)
    rest = f"{len(guarded)}, {len(demands.unfolded)}, Pairs, {str(is_of_directive).lower()}"
    printer.say(f"return cufc::are_apart(Boxes, {rest});")
