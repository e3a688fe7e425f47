"""Prints host operations as Fortran that calls the runtime.

Line markers keep each statement at the user's file and line, for gfortran's messages and gdb.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

from cufc.backends.host import interfaces, views
from cufc.backends.host.spelling import numbers
from cufc.diagnostics import Location
from cufc.ir import host, runtime
from cufc.ir.descriptions import description_of
from cufc.ir.host import Data, Holder, reference, where
from cufc.ir.types import Memory


class Fortran(NamedTuple):
    text: str
    rewritten: set[tuple[str, int]]  # the user's lines that no longer have their own columns
    has_replaced_symbols: bool
    needs_io_counters: bool
    stubs: set[str]  # the linker's names
    shadows: set[str]  # Fortran's
    continued: list[list[Location]]  # the lines of each statement that has several


def print_fortran(program: host.Program, is_for_python: bool = False) -> Fortran:
    printer = _Printer(program.is_sanitized, is_for_python)
    printer.operations(program.host)
    text, has_replaced_symbols = "\n".join(printer.lines) + "\n", bool(program.replaced_symbols)
    facts = has_replaced_symbols, program.needs_io_counters, program.stubs, printer.shadows
    return Fortran(text, printer.rewritten, *facts, program.continued)


class _Printer:
    def __init__(self, is_sanitized: bool, is_for_python: bool) -> None:
        self._is_sanitized, self._is_for_python = is_sanitized, is_for_python
        self.lines: list[str] = []
        self.rewritten: set[tuple[str, int]] = set()
        self.shadows: set[str] = set()
        self._next: tuple[str, int] = ("", 0)  # the position that the next line would get
        self._here = Location("", 0)
        self._depth = 0

    def operations(self, operations: list[host.Operation]) -> None:
        for op in operations:
            self._here = getattr(op, "location", self._here)
            self._operation(op)

    def _operation(self, op: host.Operation) -> None:
        match op:
            case host.Text():
                self._text(op)
            case host.RuntimeCall():
                if op.routine in runtime.WAITS:  # which forget the line again
                    self._call(runtime.AT_LINE, host.where(op.location))
                with self._block(*interfaces.of_call(op)):
                    self._call(op.routine, *op.arguments)
            case host.Call():
                self._say(f"call {op.reference}")
            case host.Assign():
                self._say(f"{op.target} {'=>' if op.is_pointer else '='} {op.value}")
            case host.HostAllocation():
                self._say(_host_allocation(op))
            case host.Nullify():
                self._say(f"nullify({op.data.text})")
            case host.ErrorStop():
                self._say(f"error stop {host.quoted(op.message)}")
            case host.If():
                with self._construct(f"if ({op.condition}) then", "end if"):
                    self.operations(op.body)
                    if op.otherwise:
                        self._say("else")
                        self.operations(op.otherwise)
            case host.Do():
                with self._construct(f"do {op.control}", "end do"):
                    self.operations(op.body)
            case host.Associate():
                with self._construct(f"associate ({op.name} => {op.selector})", "end associate"):
                    self.operations(op.body)
            case host.Subroutine():
                head = f"{' '.join(op.prefixes)} subroutine {op.name}({', '.join(op.dummies)})"
                with self._construct(head, "end subroutine"):
                    self._say(*op.specification)
                    self.operations(op.body)
            case host.Region():
                self.operations(op.body)
            case host.Leave():
                self._text(op.statement)
            case host.Block():
                with self._block_of(op):
                    self.operations(op.body)
            case host.Alloc() if op.bounds is not None:
                self._allocate(host.Allocate(op.location, op.data, op.bounds), is_local=True)
            case host.Free() if op.is_borrowed:
                with self._block(*interfaces.of_holder(runtime.FORGET, op.data)):
                    self._call(runtime.FORGET, op.data)
            case host.Free():
                with self._if(op.data.presence):
                    self._deallocate(host.Deallocate(op.location, op.data))
            case host.Allocate():
                self._allocate(op)
            case host.Deallocate():
                self._deallocate(op)
            case host.DataTransfer():
                self._transfer(op)
            case host.Migrate():
                self._migrate(op)
            case host.KernelLaunch():
                self._launch(op)
            case host.KernelLoop():
                self._loop(op)
            case host.Stub():
                self._stub(op)
            case host.Accessor():
                self._accessor(op)

    def _put(self, location: Location, text: str) -> None:
        if (location.file, location.line) != self._next:
            name = location.file.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "?")
            self.lines.append(f'# {location.line} "{name}"')
        if not location.column:
            self.rewritten.add((location.file, location.line))
        self.lines.append(text)
        self._next = location.file, location.line + 1

    def _say(self, *lines: str) -> None:
        here = Location(self._here.file, self._here.line)
        for line in lines:
            self._put(here, "  " * (self._depth + 1) + line)

    def _text(self, text: host.Text) -> None:
        # A line of which no word is left would be a lone &.
        filled = [number for number, (_, piece) in enumerate(text.pieces) if piece.strip()]
        pieces = text.pieces[filled[0] : filled[-1] + 1] if filled else []
        last = len(pieces) - 1
        for number, (location, piece) in enumerate(pieces):
            margin = " " * (location.column - 1) if location.column else "  " * (self._depth + 1)
            if number and margin:  # the & marks where the text resumes, even inside a word
                margin = margin[:-1] + "&"
            elif number:
                margin = "&"
            self._put(location, margin + piece + ("&" if number < last else ""))

    def _call(self, routine: runtime.Routine, *arguments: host.Argument) -> None:
        self._say(f"call {reference(routine, *arguments)}")

    @contextmanager
    def _construct(self, opening: str, closing: str) -> Iterator[None]:
        location = self._here
        self._say(opening)
        self._depth += 1
        yield
        self._depth -= 1
        self._here = location
        self._say(closing)

    @contextmanager
    def _if(self, *conditions: str) -> Iterator[None]:
        """Each condition is tested only if those before it hold."""
        with ExitStack() as nest:
            for condition in conditions:
                nest.enter_context(self._construct(f"if ({condition}) then", "end if"))
            yield

    @contextmanager
    def _block(self, *declarations: str) -> Iterator[None]:
        if not declarations:
            yield
            return
        with self._construct("block", "end block"):
            self._say(*declarations)
            yield

    @contextmanager
    def _block_of(self, block: host.Block) -> Iterator[None]:
        declarations = [line for view in block.views for line in views.declarations(view)]
        for interface in dict.fromkeys(tuple(interfaces.of_call(f)) for f in block.functions):
            declarations += interface
        with self._block(*block.declarations, *declarations):
            for view in block.views:
                self._say(*views.setup(view))
                self.shadows.add(view.shadow.text.lower())
                if self._is_sanitized:
                    self._call(runtime.NAME_MEMORY, *views.description(view))
            yield

    def _allocate(self, op: host.Allocate, is_local: bool = False) -> None:
        data = op.data
        if op.mold:
            lower = (
                f"cufc_lbound({op.mold.bounds_of}, kind=8)"
                if op.mold.bounds_of
                else numbers(["1"] * data.rank)
            )
            upper = f"{lower} + cufc_shape({op.mold.text}, 8) - 1"
        else:
            lower, upper = (numbers([pair[side] for pair in op.bounds] or ["1"]) for side in (0, 1))
        taken = data.presence if data.holder is Holder.ALLOCATABLE else ".false."
        with self._block(*_adoption(data)):
            self._call(
                runtime.ALLOCATE, "cufc_new", f"cufc_logical({taken}, 1)",
                f"{data.memory.allocator}_4", f"cufc_storage_size({data.text}, 8)/8",
                f"{data.rank}_4", lower, upper, where(op.location), op.stream or None,
                op.stat or None,
            )  # fmt: skip
            if is_local and self._is_for_python:  # an exception then frees it
                self._call(runtime.NOTE_LOCAL, "cufc_new")
            self._adopt(data)
            if op.pinned and data.memory is Memory.PINNED:
                self._say(f"{op.pinned} = cufc_new%allocator == {Memory.PINNED.allocator}")
            if op.errmsg:
                with self._if(f"{op.stat} /= 0"):
                    self._call(runtime.EXPLAIN, op.errmsg)

    def _deallocate(self, op: host.Deallocate) -> None:
        data, options = op.data, {"stat": op.stat, "errmsg": op.errmsg}
        statement = _host_allocation(
            host.HostAllocation(op.location, data.text, options, deallocates=True)
        )
        if op.stat:
            statement = f"if ({op.stat} == 0) {statement}"
        if not data.hides_elements:
            self._say(statement)  # its call of free is redirected to the runtime
            return
        with self._block(*interfaces.of_holder(runtime.RELEASE, data)), self._if(data.presence):
            self._call(runtime.RELEASE, data)
            self._say("else", statement)

    def _transfer(self, op: host.DataTransfer) -> None:
        source, destination, place = op.source, op.destination, where(op.location)
        sides = {"cufc_from_parts": source, "cufc_to_parts": destination}
        parts = {name: data for name, data in sides.items() if data.spacing is host.Spacing.PARTS}
        declarations = [f"type(cufc_descriptor) :: {name}" for name in parts]
        given, wanted = (
            (name if name in parts else data.text, f"{data.spacing:d}_4")
            for name, data in sides.items()
        )
        with self._block(*declarations, *_adoption(destination) if op.reallocates else []):
            for name, data in parts.items():
                self._capture(name, data, [], bounds=False)
            if self._is_sanitized:
                self._call(runtime.NAME_OPERANDS, destination.spelling, source.spelling)
            if not op.reallocates:
                self._call(_variant(runtime.TRANSFER, destination), *wanted, *given, place)
                return
            self._capture("cufc_new", destination, [destination.presence], bounds=False)
            slot, rank = f"{destination.memory.allocator}_4", f"{destination.rank}_4"
            assign = _variant(runtime.ASSIGN, source)
            self._call(assign, "cufc_new", *given, slot, rank, place, _lower_bounds(source))
            self._adopt(destination)

    def _migrate(self, op: host.Migrate) -> None:
        data = op.data
        with self._block(*_adoption(data)):
            is_class = data.type.startswith("class")
            seen = replace(data, has_procedures=True) if is_class else data
            self._capture("cufc_new", seen, [data.presence])
            if is_class:  # gfortran describes elements of the declared type
                with self._if(data.presence):
                    self._call(runtime.RESIZE_ELEMENTS, "cufc_new", f"cufc_sizeof({data.text})")
            self._call(
                runtime.MIGRATE, "cufc_new", f"{data.memory.allocator}_4", where(op.location)
            )
            self._adopt(data)

    def _adopt(self, data: Data) -> None:
        self._call(_adopter(data), data, "cufc_new")
        if self._is_sanitized:
            fields = (
                f"cufc_new%{name}" for name in ("base", "element_bytes", "rank", "dimensions")
            )
            self._call(runtime.NAME_MEMORY, *fields, data.spelling)

    def _capture(self, descriptor: str, data: Data, guards: list[str], bounds: bool = True) -> None:
        if guards:
            self._say(f"{descriptor}%base = 0")
        with self._if(*guards):
            lower = _lower_bounds(data) if bounds else None
            self.operations(description_of(data, descriptor, self._here, lower))

    def _configure(self, configuration: host.Configuration) -> None:
        grid, block = (_shape(extents) for extents in (configuration.grid, configuration.block))
        shared_bytes, given = configuration.shared_bytes or "0", configuration.stream
        stream = reference(runtime.GIVEN_STREAM, given) if given else "0"
        self._call(runtime.CONFIGURE, grid, block, shared_bytes, stream, where(self._here))

    def _launch(self, op: host.KernelLaunch) -> None:
        arguments = []
        for at, (dummy, data) in enumerate(zip(op.dummies, op.arguments, strict=True)):
            keyword = f"{dummy.name}=" if None in op.arguments[:at] else ""
            arguments += [keyword + data.text] if data else []
        interface = interfaces.of_kernel(op.kernel, op.dummies, True) if op.declares_kernel else []
        with self._block(*interface):
            self._configure(op.configuration)
            self._say(f"call {op.kernel}({', '.join(arguments)})")

    def _loop(self, op: host.KernelLoop) -> None:
        launcher = op.kernel.launcher
        with self._block(
            f"type(cufc_descriptor) :: cufc_captured({len(op.arguments) or 1})",
            *interfaces.of_loop(launcher, op.is_pure),
        ):
            for number, (data, guards) in enumerate(zip(op.arguments, op.guards, strict=True), 1):
                self._capture(f"cufc_captured({number})", data, guards)
            if any(data.lookup for data in op.arguments):
                from cufc.backends.host import lookups

                self._say(
                    *lookups.statements(
                        "cufc_captured", op.arguments, where(op.location), op.is_pure
                    )
                )
            self._configure(op.configuration)
            self._say(f"call {launcher}([{', '.join(op.numbers)}], cufc_captured)")

    def _stub(self, op: host.Stub) -> None:
        if not op.inherits:
            self._say(
                *(
                    line
                    for dummy in op.dummies
                    for line in interfaces.of_dummy(dummy, keep_value=True)
                )
            )
            self._say(*interfaces.of_result(op.result) if op.result else [])
        if op.launcher and op.has_body:
            call = f"{op.launcher}({', '.join(dummy.name for dummy in op.dummies)})"
            self._say(*interfaces.of_kernel(op.launcher, op.dummies, False), f"call {call}")
        elif op.has_body:
            self._say("error stop 'a device procedure was called on the host'")
            if op.result:  # or gfortran would warn that it is not set
                self._say(f"associate (cufc_unset => {op.result.name})", "end associate")

    def _accessor(self, op: host.Accessor) -> None:
        data = op.data
        self._say(f"subroutine {op.name}(cufc_address) bind(c)", *op.imports)
        self._say("integer(cufc_int64), intent(out) :: cufc_address")
        with self._block_of(op.setup):
            self.operations(op.setup.body)
            if data is None:
                self._say("cufc_address = 0")
            elif data.holder:
                other = "integer(8), intent(out) :: other"
                with self._block(*interfaces.of_holder(runtime.EXPOSE, data, other, "in")):
                    self._call(runtime.EXPOSE, data, "cufc_address")
            else:
                self._say(f"cufc_address = cufc_loc({data.text})")
        self._say("end subroutine")


def _host_allocation(op: host.HostAllocation) -> str:
    items = [f"{op.type} :: {op.object}" if op.type else op.object]
    items += [f"{name}={value}" for name, value in op.options.items() if value]
    return f"{'deallocate' if op.deallocates else 'allocate'}({', '.join(items)})"


def _variant(routine: runtime.Routine, data: Data) -> runtime.Routine:
    return routine.for_objects if data.has_procedures else routine


def _lower_bounds(data: Data) -> str | None:
    return f"cufc_lbound({data.bounds_of}, kind=8)" if data.bounds_of else None


def _shape(extents: list[str]) -> str:
    if len(extents) == 1 and extents != ["*"]:
        return reference(runtime.EXTENTS, extents[0])
    padding = ["*" if extents == ["*"] else "1"] * (3 - len(extents))
    return numbers(["cufc_chosen" if text == "*" else text for text in extents + padding])


def _adopter(data: Data) -> runtime.Routine:
    """gfortran keeps the address or descriptor of polymorphic data first, before its type."""
    keyword = data.type.partition("(")[0].replace("class", "type")
    return runtime.ADOPT[keyword if data.rank else "scalar"]


def _adoption(data: Data) -> list[str]:
    other = "type(cufc_descriptor), intent(in) :: other"
    return ["type(cufc_descriptor) :: cufc_new", *interfaces.of_holder(_adopter(data), data, other)]
