"""Sections of a pointer to scattered parts, such as `p(2:)` after `p => points%x`.

gfortran gives such a section the right strides, but finds its start as if there were no gaps.
"""

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import typed


def mend_section(rewrite: Rewrite, expr: typed.Designator) -> None:
    """A pointer with the right start stands in for it. `references` has been through `expr`."""
    section = next(iter(expr.parts()[1:]), None)
    if not (isinstance(section, typed.Indexed) and section.rank > 0):
        return
    if not rewrite.is_scattered(section.base) or typed.has_vector_subscript(section):
        return
    if rewrite.is_replaced(section.syntax) or section.root.variable.holder is None:
        return
    if all(isinstance(each, typed.Triplet) and not each.lower for each in section.subscripts):
        return
    if not rewrite.runs_once:
        raise SourceError(
            section.location,
            f"cufc cannot find '{section.syntax.text}' here, "
            "whose elements lie scattered in CUDA memory",
            "point another pointer to this section first",
        )
    fix_operand(rewrite, expr, may_change=True)
    name, shape = rewrite.unit.new_name("section"), deferred_shape(section.rank)
    type = rewrite.spell(section.type)
    rewrite.block.declarations.append(f"{type}, pointer :: {name}{shape}")
    rewrite.emit(host.Assign(rewrite.location, name, rewrite.text(section.syntax), is_pointer=True))
    pointer = host.Data(name, section.memory, section.rank, type, host.Holder.POINTER)
    with rewrite.when(f"cufc_size({name}, kind=8) > 0"):
        rewrite.call(runtime.START_AT, pointer, f"cufc_loc({_first_element(rewrite, section)})")
    rewrite.replace(section.syntax, name + shape)


def _first_element(rewrite: Rewrite, section: typed.Indexed) -> str:
    array, subscripts = rewrite.text(section.base.syntax), []
    for axis, subscript in enumerate(section.subscripts, 1):
        first = subscript.lower if isinstance(subscript, typed.Triplet) else subscript
        lowest = f"cufc_lbound({array}, {axis}, 8)"
        subscripts.append(rewrite.text(first.syntax) if first else lowest)
    return f"{array}({', '.join(subscripts)})"
