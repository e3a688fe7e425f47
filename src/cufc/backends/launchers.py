"""Prints what ties a file's kernels to the runtime: their GPU images, tables and launchers.

A launcher takes arguments as gfortran passes them, and hands the runtime one address for each
parameter of the kernel.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx import CxxPrinter
from cufc.backends.facts import hidden_arguments
from cufc.backends.kernel_forms import ITERATIONS_AT_ONCE
from cufc.backends.stores import stored_by
from cufc.backends.variants import described_arrays, idle_threads_of, merged_variant, proved_variant
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.device import Passing
from cufc.ir.host import Program
from cufc.ir.types import Descriptor, Memory, Pointer, Scalar

LINES = "cufc_lines"  # the driver adds this table to the assembly


@dataclass
class Image:
    architecture: int  # 90 for sm_90
    is_ptx: bool
    file: str  # a plain name, in the folder where g++ runs
    suffix: str = ""  # of its label

    @property
    def label(self) -> str:
        """The linking step looks for these in the objects."""
        return f"cufc_image_{'compute' if self.is_ptx else 'sm'}_{self.architecture}{self.suffix}"


def of_general_variants(images: list[Image]) -> list[Image]:
    return [replace(each, file=f"general.{each.file}", suffix="_general") for each in images]


@dataclass
class CpuEntry:
    """How the runtime runs a kernel on the CPU. launch.h describes the fields."""

    functions: tuple[str, str]
    needs_width: bool
    takes_ranges: bool
    polls: bool
    checks: str = ""  # under --sanitize, the name of the table for its findings
    worker: str = ""  # runs one of a team of workers
    merges_rounds: bool = False
    picoseconds: int = 0
    may_carry_values: bool = False


def _braced(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def embed(images: list[Image], array: str) -> str:
    """C++ that defines `array` as a table of the images, ended by an empty row."""
    lines = []
    for image in images:
        label = image.label
        content = f'.balign 16\n{label}: .incbin "{image.file}"\n.byte 0'
        directives = f".pushsection .rodata\n{content}\n.popsection"
        lines.append(f"asm({cxx.string(directives)});")
        lines.append(f'extern "C" __attribute__((visibility("hidden"))) const char {label}[];')
    rows = [f"{{{i.architecture}, {str(i.is_ptx).lower()}, {i.label}}}" for i in images]
    return "\n".join([*lines, f"{array}[] = {_braced([*rows, '{}'])};"])


def print_launchers(
    printer: CxxPrinter, program: Program, images: list[Image], entries: dict[ir.Kernel, CpuEntry]
) -> None:
    kernels = program.device.kernels
    hidden = dict.fromkeys(
        used for kernel in kernels for used in printer.facts(kernel.function).module_variables
    )
    printer.say()
    of_modules = (used.accessor for used in hidden if not (used.saved or used.on_host))
    for accessor in dict.fromkeys([*of_modules, *program.initializers]):
        printer.say(f'extern "C" void {accessor}(void **address);')
    for used in hidden:
        if used.saved:
            _saved_accessor(printer, used.accessor, used.saved)
    for symbol in dict.fromkeys(used.on_host.symbol for used in hidden if used.on_host):
        printer.say(f"extern char {_declared_as(symbol)}[] asm({cxx.string(symbol)});")
    for accessor in program.initializers:
        printer.say(f"static void *const {accessor}_Started = cufc::address_from({accessor});")
    if kernels:
        printer.say(embed(images, "static const cufc::Image Images"))
        lines = (
            f'extern "C" __attribute__((visibility("hidden"))) const cufc::LineOfCode {LINES}[];'
        )
        printer.say(lines)
        printer.say(
            f"static cufc::Library Library = {{Images, cufc::missing_instructions, {LINES}}};"
        )
    if any(map(printer.has_general_apart, kernels)):
        printer.say(embed(of_general_variants(images), "static const cufc::Image General_Images"))
        printer.say("static cufc::Library General_Library = {General_Images};")
    links: dict[ir.Kernel, dict[str, str]] = {}
    if has_joined := any(kernel.members for kernel in kernels):
        from cufc.backends import fusions  # few files need it

        links = fusions.declare_tables(printer)
    if printer.batched:
        from cufc.backends import batches

        for kernel, fields in batches.declare_members(printer).items():
            links[kernel] = links.get(kernel, {}) | fields
    for kernel in kernels:
        printer.say()
        printer.position = kernel.function.location
        _table(printer, kernel, entries[kernel], links.get(kernel, {}))
        if not kernel.members:
            _launcher(printer, kernel, entries[kernel])
    if has_joined:
        fusions.print_tables(printer)
    if printer.batched:
        batches.print_table(printer)


def _saved_accessor(printer: CxxPrinter, accessor: str, saved: ir.Variable) -> None:
    """The runtime knows the data by its shadow, and the linker chooses one file's for all."""
    first, shadow = cxx.name(saved.name), f"{accessor}_Shadow"
    value = cxx.initializer(saved.initial, saved.type)
    printer.say(f"static {cxx.declarator(saved.type, first)} = {value};")
    printer.say(f"__attribute__((weak)) void *{shadow} = &{first};")
    is_initialized = str(saved.initial is not None).lower()
    with printer.braces(f"CUFC_ANY_CPU static void {accessor}(void **address)"):
        arguments = f"{shadow}, sizeof {first}, false, {is_initialized}"
        printer.say(f"*address = cufc_static_address({arguments});")


def _table(printer: CxxPrinter, kernel: ir.Kernel, entry: CpuEntry, links: dict[str, str]) -> None:
    """`links` are the fields that lead to joined kernels."""
    facts, loop = printer.facts(kernel.function), kernel.loop
    on_gpu = printer.gpu_variants(kernel)
    name = on_gpu[0].name
    # The last variant of each device is the general one, or its only one.
    variants = [f'{{"{on_gpu[at].name}", {entry.functions[at]}}}' for at in (0, -1)]
    if printer.has_general_apart(kernel):
        variants[1] = _braced([f'"{on_gpu[-1].name}"', entry.functions[-1], "&General_Library"])
    positions = {parameter: at for at, parameter in enumerate(printer.kernel_parameters(kernel))}
    arguments = [*kernel.arguments, *(used.argument for used in facts.module_variables)]
    results = [
        f"{{{positions[argument.value]}, sizeof({_element(argument)})}}"
        for argument in arguments
        if argument.passing is Passing.RESULT
    ]
    constants = [
        _braced([positions[value], used.bytes, cxx.string(cxx.name(value.name))])
        for used in facts.module_variables
        if used.memory is Memory.CONSTANT and used.bytes and (value := used.argument.value)
    ]
    for suffix, rows in (("Results", results), ("Constants", constants)):
        printer.say(f"static const cufc::Special {name}_{suffix}[] = {_braced([*rows, '{}'])};")
    sizes = [f"sizeof({cxx.type_name(parameter.type)})" for parameter in positions]
    printer.say(f"static const int {name}_Bytes[] = {_braced([*sizes, -1])};")
    merged, constant_parameters = (
        merged_variant(kernel, facts),
        sum(
            len(used.argument.parameters)
            for used in facts.module_variables
            if used.memory is Memory.CONSTANT
        ),
    )
    fields = {
        "library": "&Library",
        "variants": _braced(variants),
        "merged": f'"{merged.name}"' if merged else "nullptr",
        "added_arguments": len(positions) - constant_parameters,
        "results": f"{name}_Results",
        "constants": f"{name}_Constants",
        "shared_bytes": facts.shared_bytes,
        "most_threads": kernel.launch_bounds[0] if kernel.launch_bounds else 1024,
        "loop_rank": len(loop.counts) if loop else 0,
        "iterations_at_once": ITERATIONS_AT_ONCE if facts.is_light else 1,
        "reductions": sum(each.slots for each in loop.reductions) if loop else 0,
        "scratch_argument": len(kernel.function.parameters),
        "covers_loop": str(on_gpu[0].covers_loop).lower(),
        "cooperative": str(kernel.cooperative).lower(),
        "prints": str(facts.prints).lower(),
        "needs_width": str(entry.needs_width).lower(),
        "takes_ranges": str(entry.takes_ranges).lower(),
        "polls": str(entry.polls).lower(),
        **({"merges_rounds": "true"} if entry.merges_rounds else {}),
        **({"may_carry_values": "true"} if entry.may_carry_values else {}),
        **({"picoseconds": entry.picoseconds} if entry.picoseconds else {}),
        **({"most_at_once": most} if (most := printer.most_at_once(kernel)) else {}),
        "stops": str(facts.stops).lower(),
        "argument_bytes": f"{name}_Bytes",
    }
    fields |= {"cluster": _braced(kernel.cluster)} if kernel.cluster else {}
    fields["origin"] = _origin(kernel)
    fields |= {"recurses": "true"} if facts.recurses else {}
    fields |= {"stores": hex(sorts)} if (sorts := stored_by(kernel)) else {}
    tables = {name: fields | links}
    if printer.checks and (proof := printer.checks.proof_for_launch(kernel)):
        proved = proved_variant(on_gpu[0]).name
        variants[0] = f'{{"{proved}", {entry.functions[0]}}}'
        tables[proved] = fields | {"variants": _braced(variants)}
        _test_of_arguments(printer, kernel, proof.test)
    for table, settings in tables.items():
        with printer.braces(f"static cufc::Kernel {table}_Kernel =", "};"):
            for field, setting in settings.items():
                printer.say(f".{field} = {setting},")
    if kernel.handle:
        printer.say(f'extern "C" cufc::Kernel *{kernel.handle}_() {{ return &{name}_Kernel; }}')


def _test_of_arguments(printer: CxxPrinter, kernel: ir.Kernel, test: ir.Expr) -> None:
    name, used = cxx.name(kernel.function.name), set(trees.variables_in(test))
    with printer.braces(f"CUFC_ANY_CPU static bool {name}_IsProved(void **Arguments)"):
        for at, parameter in enumerate(printer.kernel_parameters(kernel)):
            if parameter in used:
                own = cxx.name(parameter.name)
                printer.say(f"{cxx.declarator(parameter.type, own)};")
                printer.say(f"__builtin_memcpy(&{own}, Arguments[{at}], sizeof {own});")
        printer.say(f"return {printer.expr(test)};")


def _origin(kernel: ir.Kernel) -> str:
    name, form, model, _ = kernel.origin
    kinds = [f"cufc::profile::Form::{form}", f"cufc::profile::Model::{model}"]
    parts = "\n".join(each.origin.where for each in kernel.members)
    fields = [cxx.string(name), *kinds, str(kernel.is_serial).lower()]
    return _braced([*fields, cxx.path_string(parts)] if parts else fields)


def _launcher(printer: CxxPrinter, kernel: ir.Kernel, entry: CpuEntry) -> None:
    facts, loop, checks = printer.facts(kernel.function), kernel.loop, entry.checks
    table = f"{cxx.name(kernel.function.name)}_Kernel"
    if loop:
        signature = "long *Numbers, cufc_descriptor *Captured"
    else:
        given = [f"void *Given{at}" for at in range(len(kernel.arguments))]
        lengths = [f"long {_passed(each)}_Length" for each in kernel.arguments if _is_text(each)]
        signature = ", ".join(given + lengths)
    addresses: dict[ir.Variable, str] = {}
    with printer.braces(f'extern "C" CUFC_ANY_CPU void {kernel.launcher}_({signature})'):
        printer.begin_launcher(kernel)
        for at, argument in enumerate(kernel.arguments):
            if at < kernel.numbers:
                addresses[argument.value] = f"&Numbers[{at}]"
            elif loop and argument.passing is Passing.ARRAY:
                addresses |= _unpack(printer, argument, f"Captured[{at - kernel.numbers}]")
            else:
                if loop and argument.length:
                    length = f"Captured[{at - kernel.numbers}].element_bytes"
                    printer.say(f"long {_passed(argument)}_Length = {length};")
                addresses |= _unpack(
                    printer,
                    argument,
                    f"Captured[{at - kernel.numbers}].base" if loop else f"Given{at}",
                )
            if argument.part:
                part = f"{_passed(argument)}_Part"
                printer.say(f"cufc::Part {part}(Captured[{at - kernel.numbers}]);")
                addresses |= zip(argument.part, (f"&{part}.first", f"&{part}.count"), strict=True)
        has_globals = any(used.on_host for used in facts.module_variables)
        if has_globals:
            printer.say("cufc::HostGlobals Globals;")
        for used in hidden_arguments(facts, with_constants=True):
            if used.on_host:
                addresses |= _unpack_copy(printer, used, used in facts.changed_variables)
            else:
                addresses |= _unpack(printer, used.argument, f"cufc::address_from({used.accessor})")
        if form := printer.team_form(kernel):
            from cufc.backends import teams

            teams.declare(printer, form, table, entry.worker)
            addresses |= teams.addresses(form)
        listed = [
            addresses.get(parameter, "nullptr") for parameter in printer.kernel_parameters(kernel)
        ]
        printer.say(f"void *Arguments[] = {_braced([*listed, 'nullptr', 'nullptr'])};")
        plain = [f"{_passed(array)}.is_plain" for array in described_arrays(kernel, facts)]
        plain += _lie_apart(printer, kernel)
        if loop:
            _keep_on_device(printer, kernel)
        counts = [addresses[count].removeprefix("&") for count in loop.counts] if loop else ["0"]
        printer.say(f"const bool IsPlain = {' && '.join(plain) or 'true'};")
        printer.say(f"const long Counts[] = {_braced(counts)};")
        start = f"sanitize::launch({checks}, " if checks else "launch("
        if form:
            copied = (used for used in facts.module_variables if used.on_host)
            originals = {used.argument.value: _original_of(used) for used in copied}
            teams.print_needs(printer, form, printer.kernel_parameters(kernel), originals)
            start = "launch_in_teams(Teams, "
        elif loop and loop.has_levels:
            printer.say(f"cufc::describe_nest({idle_threads_of(loop)});")
        if loop and loop.has_levels and facts.repoints:
            printer.say("cufc::note_repointing();")
        if printer.checks and printer.checks.proof_for_launch(kernel):
            plain_variant = printer.gpu_variants(kernel)[0]
            proved = f"{proved_variant(plain_variant).name}_Kernel"
            table = f"{plain_variant.name}_IsProved(Arguments) ? {proved} : {table}"
        printer.say(f"cufc::{start}{table}, !IsPlain, Arguments, Counts);")
        if has_globals:
            printer.say("Globals.release();")


def _declared_as(symbol: str) -> str:
    return "Host_" + symbol.replace(".", "_SUB_").replace("$", "_DOLLAR_")


def _original_of(used: ir.ModuleVariable) -> str:
    assert used.on_host
    return f"{_declared_as(used.on_host.symbol)} + {used.on_host.offset}"


def _unpack_copy(
    printer: CxxPrinter, used: ir.ModuleVariable, may_change: bool
) -> dict[ir.Variable, str]:
    """Of the host's data, for which the kernel gets the device's copy."""
    assert used.on_host
    spelling, fields = used.on_host.name, used.on_host.fields
    argument, name = used.argument, _passed(used.argument)
    addresses = _unpack(printer, argument, _original_of(used))
    rest = f"sizeof({_element(argument)}), {{{cxx.string(spelling)}, {str(may_change).lower()}}}"
    rest += f", {cxx.string(fields)}" if fields else ""
    if argument.passing is Passing.ARRAY:
        printer.say(f"Globals.translate({name}, {len(argument.extents)}, {rest});")
    else:
        printer.say(f"{name} = Globals.copy_of({name}, {used.bytes}, {rest});")
    return addresses


def _lie_apart(printer: CxxPrinter, kernel: ir.Kernel) -> list[str]:
    pairs = kernel.separation.pairs if kernel.separation else []
    for each in dict.fromkeys(argument for pair in pairs for argument in pair):
        at = kernel.arguments.index(each) - kernel.numbers
        printer.say(f"const cufc::Extent {_passed(each)}_Extent(Captured[{at}]);")
    return [f"{_passed(one)}_Extent.misses({_passed(other)}_Extent)" for one, other in pairs]


def _keep_on_device(printer: CxxPrinter, kernel: ir.Kernel) -> None:
    """A result goes to the scalar's device copy if it has one. Then the host does not wait."""
    parameters = printer.kernel_parameters(kernel)
    for at, argument in enumerate(kernel.arguments[kernel.numbers :]):
        if argument.passing is Passing.RESULT:
            printer.say(f"cufc::place_result(Captured[{at}], {parameters.index(argument.value)});")


def _unpack(printer: CxxPrinter, argument: ir.Argument, given: str) -> dict[ir.Variable, str]:
    """The address of the value of each of the argument's parameters."""
    name = _passed(argument)
    if argument.passing in (Passing.VALUE, Passing.COPY):
        value = {argument.value: f"cufc::or_zero<{cxx.type_name(argument.value.type)}>({given})"}
        if argument.presence:
            printer.say(f"int {name}_Present = {given} != nullptr;")
            value[argument.presence] = f"&{name}_Present"
        return value
    if argument.passing is not Passing.ARRAY:
        address = f"cufc::held_address({given})" if argument.passing is Passing.INDIRECT else given
        printer.say(f"void *{name} = {address};")
        length = {argument.length: f"&{name}_Length"} if argument.length else {}
        return {argument.value: f"&{name}", **length}
    spans = f", {str(argument.is_pointer).lower()}" if not given.startswith("Captured") else ""
    shape = f"{len(argument.extents)}, sizeof({_element(argument)})"
    printer.say(f"cufc::Bounds {name}({given}, {shape}{spans});")
    addresses = {argument.value: f"&{name}.base"}
    for field, variables in (
        ("lower", argument.lowers),
        ("extent", argument.extents),
        ("stride", argument.strides),
    ):
        addresses |= {v: f"&{name}.{field}[{axis}]" for axis, v in enumerate(variables) if v}
    return addresses


def _is_text(argument: ir.Argument) -> bool:
    """gfortran passes the length of each string after all the arguments."""
    type = argument.value.type
    while isinstance(type, Pointer | Descriptor):
        type = type.target if isinstance(type, Pointer) else type.element
    return isinstance(type, Scalar) and type.category == "character"


def _passed(argument: ir.Argument) -> str:
    return f"{cxx.name(argument.value.name)}_Passed"


def _element(argument: ir.Argument) -> str:
    assert isinstance(argument.value.type, Pointer)
    return cxx.type_name(argument.value.type.target)
