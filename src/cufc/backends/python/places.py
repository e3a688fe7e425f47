"""Writes Fortran that gives the address of each variable in COMMON or EQUIVALENCE."""

from cufc.ir.python import Description


def write_accessors(library: Description) -> str:
    blocks = (block["members"] for block in library["commons"].values())
    members = (
        member for group in (*library["modules"].values(), *blocks) for member in group.values()
    )
    places = {member["accessor"]: member["place"] for member in members if "place" in member}
    return "".join(_accessor(name, place) for name, place in places.items())


def _accessor(name: str, place: Description) -> str:
    if "module" in place:
        lines, last = [f"use {place['module']}, only: &\ncufc_it => {place['name']}"], "cufc_it"
    else:
        lines = []
        for at, (type, extents) in enumerate(place["members"]):
            last, shape = f"cufc_{at}", f"({', '.join(map(str, extents))})" if extents else ""
            lines += [f"{type} :: {last}{shape}", f"common /{place['block']}/ {last}"]
        if place["label"]:
            lines.append(f"bind(c, name='{place['label']}') :: /{place['block']}/")
    lines += ["integer(8) :: cufc_address", f"cufc_address = loc({last})"]
    return "\n".join([f"subroutine {name}(cufc_address) bind(c)", *lines, "end subroutine\n"])
