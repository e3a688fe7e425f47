"""Prints host operations as Fortran that calls the runtime.

Line markers keep each statement at the user's file and line, for gfortran's messages and gdb.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from cufc.diagnostics import Location
from cufc.ir import host
from cufc.ir.host import Data, where
from cufc.ir.types import Memory


class Fortran(NamedTuple):
    text: str
    rewritten: set[tuple[str, int]]  # the user's lines that no longer have their own columns
    has_replaced_symbols: bool


def print_fortran(program: host.Program) -> Fortran:
    printer = _Printer(program.is_sanitized)
    printer.operations(program.host)
    return Fortran(
        "\n".join(printer.lines) + "\n", printer.rewritten, bool(program.replaced_symbols)
    )


class _Printer:
    def __init__(self, is_sanitized: bool) -> None:
        self._is_sanitized = is_sanitized
        self.lines: list[str] = []
        self.rewritten: set[tuple[str, int]] = set()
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
            case host.Region():
                self.operations(op.body)
            case host.Leave():
                self._text(op.statement)
            case host.Block():
                with self._block_of(op):
                    self.operations(op.body)
            case host.Alloc() if op.bounds is not None:
                self._allocate(host.Allocate(op.location, op.data, op.bounds))
            case host.Free() if op.is_borrowed:
                with self._block(*_interface("cufc_forget", op.data)):
                    self._say(f"call cufc_forget({op.data.text})")
            case host.Free():
                self._say(f"if (cufc_allocated({op.data.text})) then")
                self._deallocate(host.Deallocate(op.location, op.data))
                self._say("end if")
            case host.Allocate():
                self._allocate(op)
            case host.Deallocate():
                self._deallocate(op)
            case host.DataTransfer():
                self._transfer(op)
            case host.Rehome():
                self._rehome(op)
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
        for line in lines:
            self._put(self._here._replace(column=0), "  " * (self._depth + 1) + line)

    def _text(self, text: host.Text) -> None:
        last = len(text.pieces) - 1
        for number, (location, piece) in enumerate(text.pieces):
            margin = " " * (location.column - 1) if location.column else "  " * (self._depth + 1)
            if number and margin:  # the & marks where the text resumes, even inside a word
                margin = margin[:-1] + "&"
            elif number:
                margin = "&"
            if piece.strip() or last:
                self._put(location, margin + piece + ("&" if number < last else ""))

    @contextmanager
    def _block(self, *declarations: str) -> Iterator[None]:
        if not declarations:
            yield
            return
        location = self._here
        self._say("block")
        self._depth += 1
        self._say(*declarations)
        yield
        self._depth -= 1
        self._here = location
        self._say("end block")

    @contextmanager
    def _block_of(self, block: host.Block) -> Iterator[None]:
        views = [line for view in block.views for line in _view_declarations(view)]
        with self._block(*block.declarations, *views):
            self._say(*(line for view in block.views for line in _view_setup(view)))
            self._say(*map(_view_naming, block.views if self._is_sanitized else []))
            yield

    def _allocate(self, op: host.Allocate) -> None:
        data = op.data
        if op.mold:
            lower = (
                f"cufc_lbound({op.mold.bounds_of}, kind=8)"
                if op.mold.bounds_of
                else _numbers(["1"] * data.rank)
            )
            upper = f"{lower} + cufc_shape({op.mold.text}, 8) - 1"
        else:
            lower, upper = (
                _numbers([pair[side] for pair in op.bounds] or ["1"]) for side in (0, 1)
            )
        taken = f"cufc_allocated({data.text})" if data.holder == "allocatable" else ".false."
        arguments = [
            "cufc_new", f"cufc_logical({taken}, 1)", f"{data.memory.allocator}_4",
            f"cufc_storage_size({data.text}, 8)/8", f"{data.rank}_4", lower, upper,
            where(op.location),
        ]  # fmt: skip
        arguments += [f"stream=cufc_int({op.stream}, 8)"] if op.stream else []
        arguments += [f"status={op.stat}"] if op.stat else []
        with self._block(*_adoption(data)):
            self._say(f"call cufc_allocate({', '.join(arguments)})")
            self._adopt(data)
            if op.pinned and data.memory is Memory.PINNED:
                self._say(f"{op.pinned} = cufc_new%allocator == {Memory.PINNED.allocator}")
            if op.errmsg:
                self._say(f"if ({op.stat} /= 0) call cufc_explain({op.errmsg})")

    def _deallocate(self, op: host.Deallocate) -> None:
        data = op.data
        options = f", stat={op.stat}" * bool(op.stat) + f", errmsg={op.errmsg}" * bool(op.errmsg)
        statement = f"if ({op.stat} == 0) " * bool(op.stat) + f"deallocate({data.text}{options})"
        if not data.hides_elements:
            self._say(statement)  # its call of free is redirected to the runtime
            return
        test = "cufc_allocated" if data.holder == "allocatable" else "cufc_associated"
        with self._block(*_interface("cufc_release", data)):
            self._say(f"if ({test}({data.text})) then", f"  call cufc_release({data.text})")
            self._say("else", f"  {statement}", "end if")

    def _transfer(self, op: host.DataTransfer) -> None:
        source, destination, place = op.source, op.destination, where(op.location)
        sides = {"cufc_from_parts": source, "cufc_to_parts": destination}
        parts = {name: data for name, data in sides.items() if _is_in_parts(data)}
        declarations = [f"type(cufc_descriptor) :: {name}" for name in parts]
        given, wanted = (
            f"{name if name in parts else data.text}, {data.spacing:d}_4"
            for name, data in sides.items()
        )
        with self._block(*declarations, *_adoption(destination) if op.reallocates else []):
            for name, data in parts.items():
                self._capture(name, data, [], bounds=False)
            if self._is_sanitized:
                self._say(host.naming_operands(_as_written(destination), _as_written(source)))
            if not op.reallocates:
                self._say(f"call cufc_transfer{_variant(destination)}({wanted}, {given}, {place})")
                return
            guard = f"cufc_allocated({destination.text})"
            self._capture("cufc_new", destination, [guard], bounds=False)
            slot, rank = destination.memory.allocator, destination.rank
            arguments = f"cufc_new, {given}, {slot}_4, {rank}_4, {place}"
            arguments += f", cufc_lbound({source.bounds_of}, kind=8)" * bool(source.bounds_of)
            self._say(f"call cufc_assign{_variant(source)}({arguments})")
            self._adopt(destination)

    def _rehome(self, op: host.Rehome) -> None:
        data = op.data
        arguments = f"cufc_new, {data.memory.allocator}_4, {where(op.location)}"
        with self._block(*_adoption(data)):
            test = "cufc_associated" if data.holder == "pointer" else "cufc_allocated"
            is_class = data.type.startswith("class")
            seen = replace(data, has_procedures=True) if is_class else data
            self._capture("cufc_new", seen, [f"{test}({data.text})"])
            if is_class:  # gfortran describes elements of the declared type
                size = f"cufc_sizeof({data.text})"
                self._say(f"if ({test}({data.text})) call cufc_resize_elements(cufc_new, {size})")
            self._say(f"call cufc_rehome({arguments})")
            self._adopt(data)

    def _adopt(self, data: Data) -> None:
        self._say(f"call {_adopter(data)}({data.text}, cufc_new)")
        if self._is_sanitized:
            fields = (
                f"cufc_new%{name}" for name in ("base", "element_bytes", "rank", "dimensions")
            )
            self._say(_naming(data, *fields))

    def _capture(self, descriptor: str, data: Data, guards: list[str], bounds: bool = True) -> None:
        lower = f", cufc_lbound({data.bounds_of}, kind=8)" if bounds and data.bounds_of else ""
        self._say(
            *[f"{descriptor}%base = 0"] * bool(guards), *(f"if ({guard}) then" for guard in guards)
        )
        self._say(f"call cufc_capture{_variant(data)}({descriptor}, {data.text}{lower})")
        self._say(*["end if"] * len(guards))

    def _configure(self, configuration: host.Configuration) -> None:
        grid, block = (_shape(extents) for extents in (configuration.grid, configuration.block))
        numbers = (
            f"cufc_int({text or 0}, 8)"
            for text in (configuration.shared_bytes, configuration.stream)
        )
        self._say(
            f"call cufc_configure({grid}, {block}, {', '.join(numbers)}, {where(self._here)})"
        )

    def _launch(self, op: host.KernelLaunch) -> None:
        arguments = []
        for at, (dummy, data) in enumerate(zip(op.dummies, op.arguments, strict=True)):
            keyword = f"{dummy.name}=" if None in op.arguments[:at] else ""
            arguments += [keyword + data.text] if data else []
        interface = _kernel_interface(op.kernel, op.dummies, True) if op.declares_kernel else []
        with self._block(*interface):
            self._configure(op.configuration)
            self._say(f"call {op.kernel}({', '.join(arguments)})")

    def _loop(self, op: host.KernelLoop) -> None:
        launcher = op.kernel.launcher
        with self._block(
            f"type(cufc_descriptor) :: cufc_captured({len(op.arguments) or 1})",
            f"external :: {launcher}",
        ):
            for number, (data, guards) in enumerate(zip(op.arguments, op.guards, strict=True), 1):
                self._capture(f"cufc_captured({number})", data, guards)
            self._configure(op.configuration)
            self._say(f"call {launcher}([{', '.join(op.numbers)}], cufc_captured)")

    def _stub(self, op: host.Stub) -> None:
        if not op.inherits:
            self._say(
                *(line for dummy in op.dummies for line in _declaration(dummy, keep_value=True))
            )
            self._say(*_result_declarations(op.result) if op.result else [])
        if op.launcher and op.has_body:
            call = f"{op.launcher}({', '.join(dummy.name for dummy in op.dummies)})"
            self._say(*_kernel_interface(op.launcher, op.dummies, False), f"call {call}")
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
            if data.holder:
                with self._block(
                    *_interface("cufc_expose", data, "integer(8), intent(out) :: other", "in")
                ):
                    self._say(f"call cufc_expose({data.text}, cufc_address)")
            else:
                self._say(f"cufc_address = cufc_loc({data.text})")
        self._say("end subroutine")


def _numbers(texts: list[str]) -> str:
    return f"[integer(8) :: {', '.join(texts)}]"


def _colons(rank: int) -> str:
    return f"({','.join(':' * rank)})" if rank else ""


def _variant(data: Data) -> str:
    return "_objects" if data.has_procedures else ""


def _is_in_parts(data: Data) -> bool:
    return data.spacing is host.Spacing.PARTS


def _shape(extents: list[str]) -> str:
    if len(extents) == 1 and extents != ["*"]:
        return f"cufc_extents({extents[0]})"
    padding = ["*" if extents == ["*"] else "1"] * (3 - len(extents))
    return _numbers(["cufc_chosen" if text == "*" else text for text in (extents + padding)[:3]])


def _interface(name: str, data: Data, other: str = "", intent: str = "inout") -> list[str]:
    """Declares a runtime function that gets the variable's own descriptor, whatever its type."""
    return [
        "interface",
        f"  pure subroutine {name}(variable{', other' * bool(other)})",
        "    import",
        f"    {data.type}, {data.holder}, intent({intent}) :: variable{_colons(data.rank)}",
        *[f"    {other}"] * bool(other),
        "  end subroutine",
        "end interface",
    ]


def _adopter(data: Data) -> str:
    """gfortran keeps the address or descriptor of polymorphic data first, before its type."""
    keyword = data.type.partition("(")[0].replace("class", "type")
    return f"cufc_adopt_{keyword}" if data.rank else "cufc_adopt_scalar"


def _adoption(data: Data) -> list[str]:
    interface = _interface(_adopter(data), data, "type(cufc_descriptor), intent(in) :: other")
    return ["type(cufc_descriptor) :: cufc_new", *interface]


def _as_written(data: Data) -> str:
    """With the user's names in place of their views and other stand-ins."""
    return re.sub(r"\bcufc_(\w+)_\d+\b", r"\1", data.text)


def _naming(data: Data, *description: str) -> str:
    return f"call cufc_name_memory({', '.join(description)}, {host.c_string(_as_written(data))})"


def _view_naming(view: host.View) -> str:
    bounds = [f"{n}_8" for lower, upper in view.bounds for n in (lower, upper - lower + 1, 0)]
    size, rank = f"cufc_storage_size({view.name}, 8)/8", f"{len(view.bounds)}_4"
    return _naming(view.shadow, _view_address(view), size, rank, _numbers(bounds or ["0"]))


def _view_declarations(view: host.View) -> list[str]:
    type, rank = view.shadow.type, len(view.bounds)
    if view.as_pointer:
        return [f"{type}, pointer{', contiguous' * bool(rank)} :: {view.name}{_colons(rank)}"]
    shape = f"({', '.join(f'{lower}_8:{upper}_8' for lower, upper in view.bounds)})" if rank else ""
    return [
        f"{type} :: {view.name}{shape}",
        f"integer(8) :: {view.name}_at",
        f"pointer ({view.name}_at, {view.name})",
    ]


def _view_address(view: host.View) -> str:
    shadow = view.shadow
    flags = (
        f".{str(flag).lower()}._1" for flag in (shadow.memory is Memory.CONSTANT, view.initialized)
    )
    locator = "cufc_loc" if shadow.has_procedures else "cufc_address_of"
    arguments = [f"{locator}({shadow.text})", f"cufc_sizeof({shadow.text})", *flags]
    return f"cufc_static_address({', '.join(arguments)})"


def _view_setup(view: host.View) -> list[str]:
    address = _view_address(view)
    if not view.as_pointer:
        return [f"{view.name}_at = {address}"]
    if not view.bounds:
        return [f"call cufc_c_f_pointer(cufc_c_ptr({address}), {view.name})"]
    extents = _numbers([f"{upper - lower + 1}_8" for lower, upper in view.bounds])
    lowers = ", ".join(f"{lower}_8:" for lower, _ in view.bounds)
    return [
        f"call cufc_c_f_pointer(cufc_c_ptr({address}), {view.name}, {extents})",
        f"{view.name}({lowers}) => {view.name}",
    ]


def _declaration(dummy: host.Dummy, keep_value: bool) -> list[str]:
    """Explicit bounds are erased: the kernel evaluates them, perhaps from device data."""
    shape = (
        _colons(dummy.rank)
        if dummy.has_descriptor
        else f"({'1,' * (dummy.rank - 1)}*)" * bool(dummy.rank)
    )
    attributes = [name for name in dummy.attributes if keep_value or name != "value"]
    unchecked = [f"!GCC$ attributes no_arg_check :: {dummy.name}"] if dummy.unchecked else []
    return [f"{', '.join([dummy.type, *attributes])} :: {dummy.name}{shape}", *unchecked]


def _kernel_interface(name: str, dummies: list[host.Dummy], keep_value: bool) -> list[str]:
    return [
        "interface",
        f"  subroutine {name}({', '.join(dummy.name for dummy in dummies)})",
        "    import",
        *(f"    {line}" for dummy in dummies for line in _declaration(dummy, keep_value)),
        "  end subroutine",
        "end interface",
    ]


def _result_declarations(result: host.Dummy) -> list[str]:
    lines = [f"{result.type} :: {result.name}"] if result.type else []
    if "pointer" in result.attributes:
        return [*lines, f"pointer :: {result.name}{_colons(result.rank)}"]
    return lines + [f"dimension :: {result.name}({','.join('1' * result.rank)})"] * bool(
        result.rank
    )
