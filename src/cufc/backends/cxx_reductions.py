"""The end of a kernel loop's reductions: each block leaves its totals, and the last joins them."""

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx import CxxPrinter
from cufc.ir import device as ir


def operator_of(printer: CxxPrinter, reduction: ir.Reduction) -> str:
    name = f"cufc::op::{reduction.operator}"
    return printer.checks.operator(reduction, name) if printer.checks else name


def print_reductions(printer: CxxPrinter, loop: ir.ParallelLoop) -> None:
    steps, slot = [], 0
    for each in loop.reductions:
        operator = operator_of(printer, each)
        operator = f"cufc::op::keeping_nan<{operator}>" if each.keeps_nan else operator
        types = f"{operator}, {cxx.type_name(each.partial.type)}"
        steps.append((f"<{types}>(Scratch, {slot}", each))
        slot += each.slots
    for start, reduction in steps:
        printer.say(f"cufc::deposit{start}, {printer.expr(reduction.partial)});")
    is_alone = len(steps) == 1 and not loop.reductions[0].members
    if is_alone and printer.on_gpu and printer.code.optimizes_steps:
        ending = f"cufc::conclude{steps[0][0]}, {printer.expr(loop.reductions[0].result)}, Reply);"
        printer.say(f"if (cufc::is_last_block(Scratch)) {ending}")
    elif steps:
        with printer.braces("if (cufc::is_last_block(Scratch))"):
            for start, reduction in steps:
                result = printer.expr(reduction.result)  # null if the variable is absent
                members = ".".join(map(cxx.name, reduction.members))
                place = f"&{result}->{members}" if members else result
                reply = ", Reply" if printer.on_gpu else ""
                printer.say(f"if ({result}) cufc::collect{start}, {place}{reply});")
            if printer.on_gpu:
                printer.say("Reply.send();")
