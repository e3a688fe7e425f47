"""The IR as text, for `--emit=ir`.

cuf.allocate a_d {device} bounds(1:n) stream(s)
cuf.data_transfer a {host} to a_d {device} host_device reallocates
"""

from collections.abc import Iterable, Iterator

from cufc.ir import device, host


def print_program(program: host.Program) -> str:
    lines = list(_operations(program.host))
    for record in program.device.records:
        lines.append(f"record {record.name}({_join(f'{f.name}: {f.type}' for f in record.fields)})")
    for function in program.device.functions:
        lines += _function("function", function)
    for kernel in program.device.kernels:
        lines += _function("kernel", kernel.function)
    return "\n".join(lines) + "\n"


def _join(items: Iterable[str]) -> str:
    return ", ".join(items)


def _nested(header: str, lines: Iterable[str]) -> Iterator[str]:
    yield header + " {"
    yield from ("  " + line for line in lines)
    yield "}"


def _data(data: host.Data | None) -> str:
    return f"{data.text} {{{data.memory.value}}}" if data else "absent"


def _options(**options: str) -> str:
    return "".join(f" {name}({value})" for name, value in options.items() if value)


def _bounds(bounds: list[tuple[str, str]] | None) -> str:
    return _join(f"{lower}:{upper}" for lower, upper in bounds or [])


def _chevrons(configuration: host.Configuration) -> str:
    shapes = f"<<<({_join(configuration.grid)}), ({_join(configuration.block)})>>>"
    return shapes + _options(bytes=configuration.shared_bytes, stream=configuration.stream)


def _operations(operations: list[host.Operation]) -> Iterator[str]:
    for op in operations:
        match op:
            case host.Text():
                yield "host " + " ".join(text.strip() for _, text in op.pieces)
            case host.Block():
                head = [f"declare {declaration}" for declaration in op.declarations]
                head += [f"view {view.name} of {_data(view.shadow)}" for view in op.views]
                body = _operations(op.body)
                yield from _nested("block", [*head, *body]) if head else body
            case host.Region():
                yield from _nested(f"region {op.name}", _operations(op.body))
            case host.Leave():
                regions = _join(region.name for region in op.regions)
                yield f"leave {regions} by {next(_operations([op.statement]))}"
            case host.Accessor():
                yield from _nested(f"accessor of {_data(op.data)}", _operations([op.setup]))
            case _:
                yield _simple_operation(op)


def _simple_operation(op: host.Operation) -> str:
    match op:
        case host.Alloc():
            what = " descriptor" if op.bounds is None else _options(bounds=_bounds(op.bounds))
            return f"cuf.alloc {_data(op.data)}{what}"
        case host.Free():
            return f"cuf.free {_data(op.data)}"
        case host.Allocate():
            shape = _options(bounds=_bounds(op.bounds), mold=op.mold.text if op.mold else "")
            options = _options(stream=op.stream, pinned=op.pinned, stat=op.stat, errmsg=op.errmsg)
            return f"cuf.allocate {_data(op.data)}{shape}{options}"
        case host.Deallocate():
            return f"cuf.deallocate {_data(op.data)}{_options(stat=op.stat, errmsg=op.errmsg)}"
        case host.DataTransfer():
            mode = op.direction + (" reallocates" if op.reallocates else "")
            return f"cuf.data_transfer {_data(op.source)} to {_data(op.destination)} {mode}"
        case host.Rehome():
            return f"rehome {_data(op.data)}"
        case host.KernelLaunch():
            arguments = _join(map(_data, op.arguments))
            return f"cuf.kernel_launch {op.kernel}{_chevrons(op.configuration)} ({arguments})"
        case host.KernelLoop():
            name, arguments = (
                op.kernel.function.name,
                _join([*op.numbers, *map(_data, op.arguments)]),
            )
            return f"cuf.kernel {name}{_chevrons(op.configuration)} ({arguments})"
    assert isinstance(op, host.Stub)
    return f"stub {op.launcher}({_join(dummy.name for dummy in op.dummies)})"


def _function(keyword: str, function: device.Function) -> Iterator[str]:
    parameters = _join(f"{parameter.name}: {parameter.type}" for parameter in function.parameters)
    result = f" -> {function.result}" if function.result else ""
    head = [f"uses {used.argument.name}" for used in function.module_variables]
    head += [f"{v.memory.value} {v.name}: {v.type}" for v in function.locals]
    body = [*head, *_statements(function.body)]
    return _nested(f"{keyword} {function.name}({parameters}){result}", body)


def _statements(statements: list[device.Statement]) -> Iterator[str]:
    for s in statements:
        match s:
            case device.Assign():
                yield f"{_expr(s.place)} = {_expr(s.value)}"
            case device.Evaluate():
                yield _expr(s.call)
            case device.If():
                yield from _nested(f"if {_expr(s.condition)}", _statements(s.then))
                if s.otherwise:
                    yield from _nested("else", _statements(s.otherwise))
            case device.For():
                control = f"{_expr(s.variable)} = {_list((s.start, s.stop, s.step))}"
                yield from _nested(f"{s.target.name}: for {control}", _statements(s.body))
            case device.Block():
                keyword = "repeat" if s.repeats else "block"
                yield from _nested(f"{s.target.name}: {keyword}", _statements(s.body))
            case device.ParallelLoop():
                header = f"{s.target.name}: parallel {_list(s.counters)} below {_list(s.counts)}"
                header += "".join(f" reduce({r.operator}: {r.partial.name})" for r in s.reductions)
                yield from _nested(header + _options(private=_list(s.private)), _statements(s.body))
            case device.Jump():
                yield f"{s.kind} {s.target.name}"
            case device.Label():
                yield f"{s.target.name}:"
            case device.Return():
                yield f"return {_expr(s.value)}" if s.value else "return"
            case device.Print():
                yield f"print {_list(s.items)}"


def _list(expressions: Iterable[device.Expr]) -> str:
    return _join(map(_expr, expressions))


def _expr(e: device.Expr) -> str:
    match e:
        case device.Variable():
            return e.name
        case device.Literal():
            return repr(e.value)
        case device.Builtin():
            return f"{e.name}.{e.axis}"
        case device.Element():
            return f"{_expr(e.base)}[{_list(e.subscripts)}]"
        case device.Member():
            return f"{_expr(e.base)}.{e.name}"
        case device.Dereference():
            return f"*{_expr(e.address)}"
        case device.Address():
            return f"&{_expr(e.place)}"
        case device.Operation() if len(e.operands) == 2:
            return f"({_expr(e.operands[0])} {e.operator} {_expr(e.operands[1])})"
        case device.Operation():
            return f"{e.operator}({_list(e.operands)})"
        case device.Convert():
            return f"{e.type}({_expr(e.value)})"
        case device.Intrinsic():
            return f"@{e.name}({_list(e.arguments)})"
        case device.Call():
            return f"{e.function.name}({_list(e.arguments)})"
