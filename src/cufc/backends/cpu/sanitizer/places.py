"""Takes a place apart: `p(i)%x(j)` is an address, some bytes skipped, and its subscripts."""

from dataclasses import dataclass, field

from cufc.ir import device as ir
from cufc.ir import effects
from cufc.ir.types import Descriptor, Memory, Record, Scalar, alignment_of, size_of


@dataclass
class Path:
    root: ir.Expr  # an address, or a shared variable
    mention: ir.Mention | None
    steps: str = ""  # what follows the root's name, with # for each subscript
    skipped: int = 0
    axes: list[tuple[ir.Expr, ir.Dimension, int]] = field(default_factory=list)  # element bytes
    is_volatile: bool = False


def is_place(e: ir.Expr) -> bool:
    return isinstance(e, ir.Variable | ir.Element | ir.Member | ir.Dereference)


def is_own(place: ir.Expr) -> bool:
    """Whether it is part of a variable or a value that the function names as a whole."""
    whole = effects.container(place)
    if isinstance(whole, ir.Variable):
        return whole.memory is not Memory.SHARED
    return not isinstance(whole, ir.Element | ir.Dereference)


def path_of(place: ir.Expr) -> Path:
    """For a place that is not the thread's own."""
    whole = effects.container(place)
    if isinstance(place, ir.Member):
        path = path_of(place.base)
        path.skipped += _offset_of(place)
        path.steps += "" if isinstance(place.base.type, Descriptor) else f"%{place.name}"
        return path
    if isinstance(place, ir.Element):
        path = _start(place.base, place.mention) if whole is place else path_of(place.base)
        path.mention = place.mention if place.base is whole and place.mention else path.mention
        pairs = zip(place.subscripts, place.dimensions, strict=True)
        path.axes += [(at, dimension, size_of(place.type)) for at, dimension in pairs]
        path.steps += subscripts_text(place)
        return path
    if isinstance(place, ir.Dereference):
        return _start(place.address, place.mention)
    assert isinstance(place, ir.Variable)
    return _start(place, None)


def subscripts_text(element: ir.Element) -> str:
    return f"({', '.join('#' * len(element.subscripts))})"


def _start(root: ir.Expr, mention: ir.Mention | None) -> Path:
    if isinstance(root, ir.Variable):
        return Path(root, mention or root.mention, is_volatile=root.volatile)
    holder = root.base if isinstance(root, ir.Member) and _is_descriptor(root.base) else root
    if is_place(holder) and not is_own(holder) and (outer := path_of(holder)).axes:
        # Such as `nodes(i)%v`, whose subscript is only there to be reported.
        spoken = [(at, dimension, 0) for at, dimension, _ in outer.axes]
        return Path(root, outer.mention, outer.steps, axes=spoken)
    inner = root.value if isinstance(root, ir.Convert) else root
    if isinstance(inner, ir.Address) and is_own(inner.place):
        mention = mention or getattr(effects.container(inner.place), "mention", None)
    elif isinstance(inner, ir.Address):
        outer = path_of(inner.place)
        return Path(root, mention or outer.mention, is_volatile=outer.is_volatile)
    return Path(root, mention)


def _is_descriptor(e: ir.Expr) -> bool:
    return isinstance(e.type, Descriptor)


def _offset_of(member: ir.Member) -> int:
    whole = member.base.type
    if isinstance(whole, Scalar):
        return whole.kind * (member.name == "im")
    if isinstance(whole, Descriptor):
        return {"base": 0, "type": 29}[member.name]
    assert isinstance(whole, Record)
    offset = 0
    for each in whole.fields:
        offset += -offset % alignment_of(each.type)
        if each.name == member.name:
            break
        offset += size_of(each.type)
    return offset
