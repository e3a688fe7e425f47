"""The class of a derived type, with its constructors, components, methods and operators."""

from collections.abc import Iterator, Mapping

from cufc.backends.stubs import members
from cufc.backends.stubs.annotations import ANY, Annotations
from cufc.backends.stubs.members import Overload, python_name
from cufc.ir.python import OPERATORS, Description


def lines_of(
    key: str, classes: Description, names: Mapping[str, str], types: Annotations
) -> list[str]:
    lineage = [classes[key]]
    while lineage[0]["parent"] in classes:
        lineage.insert(0, classes[lineage[0]["parent"]])
    own = lineage[-1]
    hidden = {name for each in lineage for name in each["private"]}
    every = {field["name"]: field for each in lineage for field in each["components"]}
    fields = [field for name, field in every.items() if name not in hidden]
    body = [
        *members.docstring(f"Fortran type {own['name']}, of module {own['module']}"),
        *members.function("__init__", _constructors(own, fields, types), has_self=True),
    ]
    for field in (field for field in fields if field in own["components"]):
        body += members.variable(field["name"], field, types)
    for name, specifics in _methods(lineage):
        body += members.function(name, members.overloads_of(specifics, types), has_self=True)
    if own["record"]:
        body.append(f"def __getitem__(_self, key: _builtins.str | _builtins.int, /) -> {ANY}: ...")
    if own["record"] and not any("dtype" in names for names in (every, own["bindings"])):
        body.append("dtype: _t.ClassVar[_np.dtype[_np.void]]")
    parent = f"({names[own['parent']]})" if own["parent"] in names else ""
    return [f"class {names[key]}{parent}:", *members.indented(body)]


def _constructors(own: Description, fields: list[Description], types: Annotations) -> list[Overload]:
    generic = members.overloads_of((own["constructor"] or {}).get("specifics", []), types)
    components = (f"{python_name(each['name'])}: {types.assigned(each)} = ..." for each in fields)
    overloads = [*generic, Overload(tuple(components), "")]
    return [each._replace(returned="None") for each in overloads]


def _methods(lineage: list[Description]) -> Iterator[tuple[str, list[Description]]]:
    """The inherited ones too, since an override changes what a generic stands for."""
    hidden: set[str] = set()
    bindings: Description = {}
    generics: dict[str, list[str]] = {}
    for each in lineage:
        hidden = (hidden - {*each["bindings"], *each["generics"]}) | {*each["private"]}
        bindings |= each["bindings"]
        for name, specifics in each["generics"].items():
            generics[name] = [*generics.get(name, ()), *specifics]
    methods: dict[str, list[Description]] = {}
    for name, specifics in ({name: [name] for name in bindings} | generics).items():
        for binding in (bindings[each] for each in specifics if name not in hidden):
            if "dummies" in binding and (spelled := _python_name_of(name, binding)):
                methods.setdefault(spelled, []).append(binding)
    yield from methods.items()


def _python_name_of(name: str, binding: Description) -> str:
    if name.isidentifier():
        return name
    spellings = OPERATORS.get(name.removeprefix("operator(")[:-1])
    if not (spellings and binding["passed"]):
        return ""
    operands = [dummy["name"] for dummy in binding["dummies"]]
    spelled = spellings[2 if len(operands) == 1 else operands.index(binding["passed"])]
    return spelled and f"__{spelled}__"
