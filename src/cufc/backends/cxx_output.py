"""A PRINT statement in C++, as a pattern for printf and its values."""

from cufc.backends import cxx_expressions as cxx
from cufc.ir import device as ir
from cufc.ir.types import Scalar

_FORMATS = {
    ("integer", 1): "%5d", ("integer", 2): "%7d", ("integer", 4): "%12d", ("integer", 8): "%21ld",
    ("real", 4): " %#15.7G", ("real", 8): " %#24.16G",
}  # fmt: skip


def print_text(statement: ir.Print, expr: cxx.Expressions) -> str:
    pattern = " " * any(_is_text(i) and isinstance(i, ir.Literal) for i in statement.items[:1])
    values = []
    for item in statement.items:
        type, text = item.type, expr(item, 16)
        if not isinstance(type, Scalar):
            pattern += "%s"
            values.append(f"(const char *){text}")
        elif isinstance(item, ir.Literal) and isinstance(item.value, str):
            pattern += item.value.replace("%", "%%").replace("\0", "%c")
            values += ["0"] * item.value.count("\0")  # which would end the pattern
        elif type.category == "character":
            pattern += "%c"
            values.append(f"cufc::ichar({text})")
        elif type.category == "logical":
            pattern += " %c"
            values.append(f"{text} ? 'T' : 'F'")
        elif type.category == "complex":
            pattern += f" ({_FORMATS['real', type.kind]},{_FORMATS['real', type.kind]})"
            values += [f"{text}.re", f"{text}.im"]
        else:
            pattern += _FORMATS[type.category, type.kind]
            values.append(text)
        pattern += " " * (not _is_text(item) and item is not statement.items[-1])
    pattern += "\n" * statement.ends_line
    return f"CUFC_PRINT({', '.join([cxx.string(pattern), *values])});"


def _is_text(item: ir.Expr) -> bool:
    return isinstance(item.type, Scalar) and item.type.category == "character"
