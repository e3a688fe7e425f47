"""Prints a file's batch kernel, which runs any of its small loops, and its tables."""

from cufc.backends import boxes
from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx import CxxPrinter
from cufc.backends.variants import Variant
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.transforms.fusion import batches
from cufc.transforms.fusion.accesses import describe
from cufc.transforms.fusion.parameters import words_of

NAME = "Small_Loops"
_MOST_BYTES = 4000  # of a kernel's parameters, on any GPU, less the mark
_LEAST_SLOTS = 16  # a loop may come several times
_MOST_SLOTS, _MOST_THREADS = 64, 512  # as in runs/batch_launches.h


def _layout(printer: CxxPrinter) -> tuple[int, int]:
    """The words of arguments in each slot, and the number of slots."""
    members = printer.batched
    words = max(sum(map(words_of, printer.kernel_parameters(each))) for each in members)
    return words, min(max(len(members), _LEAST_SLOTS), _MOST_SLOTS, _MOST_BYTES // (8 * words + 8))


def print_kernel(printer: CxxPrinter) -> None:
    """For a GPU. No address is restricted, since a task may read what the one before has stored."""
    members = printer.batched
    printer.say('#include "batch.h"')
    for kernel in members:
        function, name = kernel.function, _function_of(kernel)
        listed = (
            cxx.declarator(p.type, cxx.name(p.name)) for p in printer.kernel_parameters(kernel)
        )
        signature = f"{printer.function_prefix} void {name}({', '.join(listed)})"
        with printer.definition(signature, function, Variant(name)):
            printer.locals(function.locals)
            printer.statements(function.body)
    table = "const __grid_constant__ cufc::Tasks<{}, {}> Tasks".format(*_layout(printer))
    prefix = f'extern "C" __global__ void __launch_bounds__({_MOST_THREADS})'
    printer.say()
    with printer.braces(f"{prefix} {NAME}({table}, cufc::Mark Mark)"):
        printer.say("Mark.leave();")
        each_task = "cufc::for_own_tasks(Tasks, [](int Member, const long *Words)"
        with printer.braces(each_task, "});"), printer.braces("switch (Member)"):
            for number, kernel in enumerate(members):
                printer.say(f"case {number}: return {_call_of(printer, kernel)};")


def _function_of(kernel: ir.Kernel) -> str:
    return f"{cxx.name(kernel.function.name)}_Task"


def _call_of(printer: CxxPrinter, kernel: ir.Kernel) -> str:
    given, word = [], 0
    for parameter in printer.kernel_parameters(kernel):
        given.append(f"cufc::given<{cxx.type_name(parameter.type)}>(Words[{word}])")
        word += words_of(parameter)
    return f"{_function_of(kernel)}({', '.join(given)})"


def declare_members(printer: CxxPrinter) -> dict[ir.Kernel, dict[str, str]]:
    """Gives the fields by which the kernels' own tables point to them."""
    links = {}
    printer.say('#include "batch.h"')
    printer.say('#include "boxes.h"')
    printer.say("namespace { extern const cufc::Batches Batches; }")
    for number, kernel in enumerate(printer.batched):
        printer.position, name = (
            kernel.function.location,
            f"{cxx.name(kernel.function.name)}_Member",
        )
        signature = f"CUFC_ANY_CPU static bool {name}_Reach(void **Arguments, cufc::Reach &Reach)"
        with printer.braces(signature):
            _describe(printer, kernel)
        has_loops = any(map(trees.is_loop, trees.statements(kernel.function.body)))
        mask = sum(1 << at for at in _described(printer, kernel).values())
        fields = f"&Batches, {number}, {str(has_loops).lower()}, {mask:#x}, {name}_Reach"
        printer.say(f"static const cufc::BatchMember {name} = {{{fields}}};")
        links[kernel] = {"in_batch": f"&{name}"}
    return links


def _described(printer: CxxPrinter, kernel: ir.Kernel) -> dict[ir.Variable, int]:
    """The positions of the parameters from which its boxes follow."""
    needed = batches.needed_by_boxes(kernel)
    return {each: at for at, each in enumerate(printer.kernel_parameters(kernel)) if each in needed}


def _describe(printer: CxxPrinter, kernel: ir.Kernel) -> None:
    positions = _described(printer, kernel).items()
    boxes.load_arguments(printer, {each: f"Arguments[{at}]" for each, at in positions})
    for copy in describe(kernel).absent:
        printer.say(f"if ({cxx.name(copy.name)}) return false;")
    written, read = batches.boxes_of(kernel)
    boxes.print_boxes(printer, written + read)
    printer.say(f"cufc::set_boxes(Reach, Boxes, {len(written)}, {len(written + read)});")
    printer.say("return true;")


def print_table(printer: CxxPrinter) -> None:
    """After those of the kernels."""
    words, slots = _layout(printer)
    slot_bytes = 8 * words + 8
    printer.say()
    with printer.braces(f"static void {NAME}(void **Arguments, const cufc::Thread &Block, long)"):
        printer.say("cufc::run_own_tasks(Batches, Arguments, Block);")
    printer.say(f"static const cufc::Special {NAME}_None[] = {{{{}}}};")
    printer.say(f"static const int {NAME}_Bytes[] = {{{slots * slot_bytes}, -1}};")
    variant = f'{{"{NAME}", {NAME}}}'
    fields = {
        "library": "&Library",
        "variants": f"{{{variant}, {variant}}}",
        "added_arguments": 1,
        "results": f"{NAME}_None",
        "constants": f"{NAME}_None",
        "most_threads": _MOST_THREADS,
        "argument_bytes": f"{NAME}_Bytes",
        "origin": '{.name = "batch of loops", .form = cufc::profile::Form::loop, .is_batch = true}',
    }
    with printer.braces(f"static cufc::Kernel {NAME}_Kernel =", "};"):
        for field, setting in fields.items():
            printer.say(f".{field} = {setting},")
    tables = ", ".join(f"&{cxx.name(each.function.name)}_Kernel" for each in printer.batched)
    printer.say(f"static cufc::Kernel *const {NAME}_Members[] = {{{tables}}};")
    settings = f"&{NAME}_Kernel, {NAME}_Members, {slot_bytes}, {slots}"
    printer.say(f"namespace {{ const cufc::Batches Batches = {{{settings}}}; }}")
