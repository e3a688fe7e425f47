"""The class of a derived type, with its constructors, components, methods and operators."""

from collections.abc import Iterator, Mapping

from cufc.backends.stubs import members
from cufc.backends.stubs.annotations import ANY, Annotations
from cufc.backends.stubs.members import Overload, python_name
from cufc.ir.python import Description
from cufc.ir.python_methods import methods_in


def lines_of(
    key: str, classes: Description, names: Mapping[str, str], types: Annotations
) -> list[str]:
    lineage = [classes[key]]
    while lineage[0]["parent"] in classes:
        lineage.insert(0, classes[lineage[0]["parent"]])
    own = lineage[-1]
    hidden = {name for each in lineage for name in each["private"]}
    every = {field["name"]: field for each in lineage for field in each["components"]}
    parents = [each["components"][0] for each in lineage[1:]]
    fields = [field for name, field in every.items() if name not in hidden and field not in parents]
    fields += [field for field in parents if not classes[field["class"]]["is_abstract"]]
    body = [
        *members.docstring(f"Fortran type {own['name']}, of module {own['module']}"),
        *members.function("__init__", _constructors(own, fields, types), has_self=True),
    ]
    for field in (field for field in fields if field in own["components"]):
        body += members.variable(field["name"], field, types)
    for name, specifics in methods_in(lineage).items():
        body += _method(name, [described for _, described in specifics], types)
    if own["record"]:
        body.append(f"def __getitem__(_self, key: _builtins.str | _builtins.int, /) -> {ANY}: ...")
    if own["record"] and not any("dtype" in names for names in (every, own["bindings"])):
        body.append("dtype: _t.ClassVar[_np.dtype[_np.void]]")
    parent = f"({names[own['parent']]})" if own["parent"] in names else ""
    return [f"class {names[key]}{parent}:", *members.indented(body)]


def _constructors(
    own: Description, fields: list[Description], types: Annotations
) -> list[Overload]:
    generic = members.overloads_of((own["constructor"] or {}).get("specifics", []), types)
    components = (f"{python_name(each['name'])}: {types.assigned(each)} = ..." for each in fields)
    overloads = [*generic, Overload(tuple(components), "")]
    return [each._replace(returned="None") for each in overloads]


def _method(name: str, specifics: list[Description], types: Annotations) -> Iterator[str]:
    usable = [each for each in specifics if each["kind"] == "procedure"]
    overloads = members.overloads_of(usable, types)
    if any(each["kind"] == "deferred" for each in specifics):
        overloads.append(Overload((f"*_given: {ANY}", f"**_named: {ANY}"), ANY))
    return members.function(name, overloads, has_self=True)
