"""Pointers to scattered parts, such as `p => points%x`, where gfortran forgets the gaps."""

from cufc.analysis import paths
from cufc.analysis.pointers import not_a_local_pointer
from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host import storage
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute


def mend_section(rewrite: Rewrite, expr: typed.Designator, is_for_runtime: bool = False) -> None:
    """gfortran gives `p(2:)` the right strides and a wrong start, so another pointer stands in.

    `references` has been through `expr`.
    """
    section = next(iter(expr.parts()[1:]), None)
    if not (isinstance(section, typed.Indexed) and section.rank > 0):
        return
    if not rewrite.is_scattered(section.base) or typed.has_vector_subscript(section):
        return
    is_alias = section.root.variable.has(Attribute.ASSOCIATE) and section.memory is not Memory.HOST
    if rewrite.is_replaced(section.syntax) or not (section.root.variable.holder or is_alias):
        return
    if all(isinstance(each, typed.Triplet) and not each.lower for each in section.subscripts):
        return
    if not _can_be_pointed_to(section):
        if not is_for_runtime:  # other procedures get the right start from such an array
            return
        raise SourceError(
            section.location,
            f"cufc cannot find '{section.syntax.text}', a section of a name for scattered parts",
            "take the section from the array itself, as in points(2:)%x",
        )
    if not rewrite.runs_once:
        raise SourceError(
            section.location,
            f"cufc cannot find '{section.syntax.text}' here, "
            "whose elements lie scattered in CUDA memory",
            "point another pointer to this section first",
        )
    fix_operand(rewrite, expr, may_change=True)
    pointer = _pointer_to(rewrite, section)
    with rewrite.when(f"cufc_size({pointer.text}, kind=8) > 0"):
        rewrite.call(runtime.START_AT, pointer, f"cufc_loc({_first_element(rewrite, section)})")
    rewrite.replace(section.syntax, pointer.text + deferred_shape(section.rank))


def keep_gaps_in_remapping(rewrite: Rewrite, target: typed.Designator) -> None:
    """In `p(1:n) => target`, gfortran keeps them only if the target is a whole pointer."""
    if rewrite.is_scattered(target) and not isinstance(target, typed.VariableRef):
        rewrite.replace(target.syntax, _pointer_to(rewrite, target).text)


def refuse_as_component(rewrite: Rewrite, target: typed.Expr) -> None:
    """For a structure constructor. Only local pointers are followed to where they are used."""
    if rewrite.is_scattered(target) and typed.memory_of(target) is not Memory.HOST:
        raise not_a_local_pointer(target)


def _can_be_pointed_to(section: typed.Indexed) -> bool:
    """gfortran takes an associate name for a target only if its selector starts with one."""
    root = paths.root_of(paths.path_of(section))
    if root.has(Attribute.POINTER):
        return len(paths.path_of(section.base)) == 1 or section.root.variable is root
    is_target = root.has(Attribute.TARGET) or storage.is_made_target(root)
    return is_target and not storage.is_shadowed(root)


def _pointer_to(rewrite: Rewrite, array: typed.Designator) -> host.Data:
    name, type = rewrite.unit.new_name("section"), rewrite.spell(array.type)
    rewrite.block.declarations.append(f"{type}, pointer :: {name}{deferred_shape(array.rank)}")
    rewrite.emit(host.Assign(rewrite.location, name, rewrite.text(array.syntax), is_pointer=True))
    return host.Data(name, array.memory, array.rank, type, host.Holder.POINTER)


def _first_element(rewrite: Rewrite, section: typed.Indexed) -> str:
    array, subscripts = rewrite.text(section.base.syntax), []
    for axis, subscript in enumerate(section.subscripts, 1):
        first = subscript.lower if isinstance(subscript, typed.Triplet) else subscript
        lowest = f"cufc_lbound({array}, {axis}, 8)"
        subscripts.append(rewrite.text(first.syntax) if first else lowest)
    return f"{array}({', '.join(subscripts)})"
