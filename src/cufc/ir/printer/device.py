"""Device functions as text."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from cufc.ir import device
from cufc.ir.printer.layout import clauses, join, nested


def device_lines(module: device.DeviceCode) -> Iterator[str]:
    for record in module.records:
        yield f"record {record.name}({join(f'{f.name}: {f.type}' for f in record.fields)})"
    for function in module.functions:
        yield from function_lines("function", function)
    for kernel in module.kernels:
        yield from function_lines("kernel", kernel.function)


def function_lines(keyword: str, function: device.Function) -> Iterator[str]:
    parameters = join(f"{parameter.name}: {parameter.type}" for parameter in function.parameters)
    result = f" -> {function.result}" if function.result else ""
    head = [f"uses {used.argument.name}" for used in function.module_variables]
    head += [f"{v.memory.value} {v.name}: {v.type}" for v in function.locals]
    body = [*head, *statement_lines(function.body)]
    keyword = f"external {keyword}" if function.is_external else keyword
    return nested(f"{keyword} {function.name}({parameters}){result}", body)


def statement_lines(statements: list[device.Statement]) -> Iterator[str]:
    for s in statements:
        match s:
            case device.Assign():
                yield f"{_expr(s.place)} = {_expr(s.value)}"
            case device.Evaluate():
                yield _expr(s.call)
            case device.If():
                yield from nested(f"if {_expr(s.condition)}", statement_lines(s.then))
                if s.otherwise:
                    yield from nested("else", statement_lines(s.otherwise))
            case device.For():
                control = f"{_expr(s.variable)} = {_list((s.start, s.stop, s.step))}"
                control += _sharing_clauses(s.sharing) if s.sharing else ""
                yield from nested(f"{s.target.name}: for {control}", statement_lines(s.body))
            case device.Block():
                keyword = "repeat" if s.repeats else "block"
                yield from nested(f"{s.target.name}: {keyword}", statement_lines(s.body))
            case device.ParallelLoop():
                header = f"{s.target.name}: parallel {_list(s.counters)} below {_list(s.counts)}"
                header += "".join(f" reduce({r.operator}: {r.partial.name})" for r in s.reductions)
                yield from nested(
                    header + clauses(private=_list(s.private)), statement_lines(s.body)
                )
            case device.ThreadLoop():
                yield from nested("threads" + _thread_clauses(s), statement_lines(s.body))
            case device.Jump():
                yield f"{s.kind} {s.target.name}"
            case device.Label():
                yield f"{s.target.name}:"
            case device.Return():
                yield f"return {_expr(s.value)}" if s.value else "return"
            case device.Print():
                yield f"print {_list(s.items)}"
            case device.Position():
                pass
            case _:
                assert_never(s)


def _sharing_clauses(sharing: device.Sharing) -> str:
    order = "ordered" if sharing.is_ordered else "independent" if sharing.is_declared else "auto"
    return f" {order}" + clauses(
        gangs=str(sharing.gang_dimension or ""),
        reduce=join(f"{operator}: {total.name}" for operator, total in sharing.reductions),
        private=_list(sharing.private),
    )


def _thread_clauses(loop: device.ThreadLoop) -> str:
    return clauses(
        rows=_list(loop.row_tests),
        first=_list(loop.firsts),
        below=_list(loop.ends),
        every=f"{loop.step} from {loop.residue}" if loop.step > 1 else "",
        private=_list(loop.private),
    )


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
