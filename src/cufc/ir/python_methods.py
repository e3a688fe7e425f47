"""The methods that Python gets for the bindings in the description of a derived type."""

from collections.abc import Sequence

from cufc.ir.python import Description

# With the object first, with the object second, and with one operand.
_OPERATORS = {
    "+": ("add", "radd", "pos"), "-": ("sub", "rsub", "neg"), "*": ("mul", "rmul", ""),
    "/": ("truediv", "rtruediv", ""), "**": ("pow", "rpow", ""), "==": ("eq", "eq", ""),
    "/=": ("ne", "ne", ""), "<": ("lt", "gt", ""), "<=": ("le", "ge", ""), ">": ("gt", "lt", ""),
    ">=": ("ge", "le", ""), ".and.": ("and", "rand", ""), ".or.": ("or", "ror", ""),
    ".neqv.": ("xor", "rxor", ""), ".not.": ("", "", "invert"),
}  # fmt: skip

Specific = tuple[int, Description]  # with the place in the lineage of the type that declares it


def methods_in(lineage: Sequence[Description]) -> dict[str, list[Specific]]:
    """Of the last type. The inherited ones too, since an override changes what a generic is."""
    hidden: set[str] = set()
    bindings: dict[str, Specific] = {}
    generics: dict[str, list[str]] = {}
    for level, own in enumerate(lineage):
        hidden = (hidden - {*own["bindings"], *own["generics"]}) | {*own["private"]}
        bindings |= {name: (level, described) for name, described in own["bindings"].items()}
        for name, members in own["generics"].items():
            generics[name] = [*generics.get(name, ()), *members]
    methods: dict[str, list[Specific]] = {}
    for name, members in ({name: [name] for name in bindings} | generics).items():
        for specific in (bindings[member] for member in dict.fromkeys(members)):
            if name not in hidden and (spelled := _name_in_python(name, specific[1])):
                methods.setdefault(spelled, []).append(specific)
    return methods


def _name_in_python(name: str, binding: Description) -> str:
    if name.isidentifier():
        return name
    if binding["kind"] != "procedure" or not binding["passed"]:
        return ""
    operands = [dummy["name"] for dummy in binding["dummies"]]
    role = 2 if len(operands) == 1 else operands.index(binding["passed"])
    if name == "assignment(=)":
        return "_defined_assignment" if role == 0 else ""
    spelled = _OPERATORS.get(name.removeprefix("operator(")[:-1], ("", "", ""))[role]
    return f"__{spelled}__" if spelled else ""
