"""The stages that have snapshots. Each is a function from a source file to text, in `STAGES`."""

from unittest.mock import patch

import front_end

from cufc.backends.cpu import polling
from cufc.backends.cpu.passes import (
    arguments,
    bounds,
    calls,
    grid_strides,
    interchange,
    jumps,
    keeping,
    merging,
    pipeline,
    recomputation,
    renaming,
    splitting,
    unrolling,
    warps,
)
from cufc.backends.cpu.sanitizer.accesses import check_accesses
from cufc.backends.cpu.sanitizer.barriers import BarrierMarker
from cufc.backends.cpu.sanitizer.sites import Tables
from cufc.diagnostics import Diagnostics
from cufc.driver.options import parse
from cufc.driver.pipeline import analyse, emit, translate
from cufc.ir import device as ir
from cufc.ir.printer.device import device_lines, statement_lines
from cufc.ir.printer.layout import nested
from cufc.transforms.inlining import Inliner
from cufc.transforms.names import Names
from cufc.transforms.unused_results import drop_unused_results


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


def emitted(*flags):
    """What the command prints."""

    def stage(source):
        options = parse(flags)
        return emit(translate(source, options).program, options)

    return stage


def analysed(lines_of):
    """What `lines_of` says about the checked tree and its facts."""

    def stage(source):
        analysis = analyse(source, parse([]), Diagnostics())
        return text_of(lines_of(analysis.checked, analysis.facts))

    return stage


def transformed(transform, *flags):
    """The device IR, after `transform` has had each function."""

    def stage(source):
        code = translate(source, parse(flags)).program.device
        before = text_of(device_lines(code))
        for function in (*code.functions, *(kernel.function for kernel in code.kernels)):
            transform(function)
        assert text_of(device_lines(code)) != before, "the input gives this stage nothing to do"
        return text_of(device_lines(code))

    return stage


def found(ask):
    """The lines that `ask` gives about each kernel."""

    def stage(source):
        kernels = translate(source, parse([])).program.device.kernels
        return text_of(line for k in kernels for line in nested(k.function.name, ask(k)))

    return stage


def cpu_pass(module, name, describe=None, by_warps=False):
    """Each kernel just after a pass of the CPU's pipeline first runs, or what the pass found."""
    real = getattr(module, name)

    def ask(kernel):
        seen = []

        def watched(code, *others):
            before = list(code_lines(code))
            result = real(code, *others)
            seen.append((before, list(describe(result) if describe else code_lines(code))))
            return result

        with patch.object(module, name, watched):
            pipeline.thread_loops(
                kernel, kernel.function.parameters, interchanges=True, by_warps=by_warps
            )
        before, after = seen[0]
        assert after != before, f"{kernel.source_name} gives this pass nothing to do"
        return after

    return found(ask)


def code_lines(code):
    for kind in ("scalars", "accumulators", "kept"):
        yield from sorted(f"{kind} {v.name}: {v.type}" for v in getattr(code, kind))
    for part in ("before", "body", "after"):
        if statements := getattr(code, part):
            yield from nested(part, statement_lines(statements))


def inline(function):
    function.body = Inliner(Names(), set(), function.location).body(function.body)


def check(function):
    check_accesses(function, Tables(), None)


def uniform(found):
    yield from sorted(f"uniform {variable.name}" for variable in found.variables)
    yield from sorted(f"divergent {target.name}" for target in found.divergent)


def width(found):
    return statement_lines([ir.Evaluate(found)]) if found else ["never"]


def span(found):
    return statement_lines([*map(ir.Evaluate, found)]) if found else ["none"]


def polls(kernel):
    places = polling.polling_in(kernel.function).places
    return (f"{target.name}: {'idle' if is_idle else 'busy'}" for target, is_idle in places.items())


STAGES = {
    "resolved": analysed(front_end.resolved_lines),
    "accesses": analysed(front_end.access_lines),
    "flow": analysed(front_end.flow_lines),
    "roles": analysed(front_end.role_lines),
    "host": emitted("--emit=host"),
    "ir": emitted("--emit=ir"),
    "inlining": transformed(inline),
    "unused-results": transformed(lambda function: drop_unused_results(function.body)),
    "changed-values": cpu_pass(arguments, "copy_changed_values"),
    "calls": cpu_pass(calls, "inline_calls"),
    "jumps": cpu_pass(jumps, "remove_forward_jumps"),
    "scalars": cpu_pass(arguments, "read_scalars_once"),
    "counting": cpu_pass(interchange, "count_while_loops"),
    "renaming": cpu_pass(renaming, "separate_uses"),
    "atomics": cpu_pass(arguments, "simplify_atomics"),
    "recomputation": cpu_pass(recomputation, "recompute_indices"),
    "rounds": cpu_pass(interchange, "take_rounds_together"),
    "unrolling": cpu_pass(unrolling, "unroll_shuffles", by_warps=True),
    "warps": cpu_pass(warps, "gather_warps", by_warps=True),
    "keeping-by-warps": cpu_pass(keeping, "place_variables", by_warps=True),
    "spans": cpu_pass(grid_strides, "span_of_only_loop", span),
    "uniformity": cpu_pass(pipeline, "Uniformity", uniform),
    "outer-loops": cpu_pass(interchange, "outer_loops", statement_lines),
    "merging": cpu_pass(merging, "merging_width", width),
    "splitting": cpu_pass(splitting, "split"),
    "coordinates": cpu_pass(bounds, "name_coordinates"),
    "bounds": cpu_pass(bounds, "guards_to_bounds"),
    "keeping": cpu_pass(keeping, "place_variables"),
    "polling": found(polls),
    "checked-accesses": transformed(check, "--sanitize"),
    "checked-barriers": transformed(lambda f: BarrierMarker(Tables()).mark(f), "--sanitize"),
    "cuda": emitted("--emit=device"),
    "tuned-cuda": emitted("--emit=device", "-O2"),
    "cpu": emitted("--emit=cpu"),
    "checked-cpu": emitted("--emit=cpu", "--sanitize"),
}
