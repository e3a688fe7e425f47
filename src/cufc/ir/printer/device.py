"""Device functions as text."""

from collections.abc import Iterable, Iterator

from cufc.ir import device
from cufc.ir.printer.layout import clauses, join, nested


def device_lines(module: device.DeviceCode) -> Iterator[str]:
    for record in module.records:
        yield f"record {record.name}({join(f'{f.name}: {f.type}' for f in record.fields)})"
    for function in module.functions:
        yield from _function("function", function)
    for kernel in module.kernels:
        yield from _function("kernel", kernel.function)


def _function(keyword: str, function: device.Function) -> Iterator[str]:
    parameters = join(f"{parameter.name}: {parameter.type}" for parameter in function.parameters)
    result = f" -> {function.result}" if function.result else ""
    head = [f"uses {used.argument.name}" for used in function.module_variables]
    head += [f"{v.memory.value} {v.name}: {v.type}" for v in function.locals]
    body = [*head, *_statements(function.body)]
    return nested(f"{keyword} {function.name}({parameters}){result}", body)


def _statements(statements: list[device.Statement]) -> Iterator[str]:
    for s in statements:
        match s:
            case device.Assign():
                yield f"{_expr(s.place)} = {_expr(s.value)}"
            case device.Evaluate():
                yield _expr(s.call)
            case device.If():
                yield from nested(f"if {_expr(s.condition)}", _statements(s.then))
                if s.otherwise:
                    yield from nested("else", _statements(s.otherwise))
            case device.For():
                control = f"{_expr(s.variable)} = {_list((s.start, s.stop, s.step))}"
                yield from nested(f"{s.target.name}: for {control}", _statements(s.body))
            case device.Block():
                keyword = "repeat" if s.repeats else "block"
                yield from nested(f"{s.target.name}: {keyword}", _statements(s.body))
            case device.ParallelLoop():
                header = f"{s.target.name}: parallel {_list(s.counters)} below {_list(s.counts)}"
                header += "".join(f" reduce({r.operator}: {r.partial.name})" for r in s.reductions)
                yield from nested(header + clauses(private=_list(s.private)), _statements(s.body))
            case device.Jump():
                yield f"{s.kind} {s.target.name}"
            case device.Label():
                yield f"{s.target.name}:"
            case device.Return():
                yield f"return {_expr(s.value)}" if s.value else "return"
            case device.Print():
                yield f"print {_list(s.items)}"


def _list(expressions: Iterable[device.Expr]) -> str:
    return join(map(_expr, expressions))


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
