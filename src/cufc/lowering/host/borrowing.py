"""C_F_POINTER to an allocatable device array, which then names memory that it does not own."""

from dataclasses import replace

from cufc.ir import host, runtime
from cufc.lowering.host.arguments import consuming
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite, colons
from cufc.semantics import typed


def lower_c_f_pointer(rewrite: Rewrite, call: typed.IntrinsicCall) -> None:
    with consuming(call.arguments, "c_f_pointer") as arguments:
        address, array, shape = map(arguments.take_required, ("cptr", "fptr", "shape"))
    References(rewrite).read(call)
    data = rewrite.data(array, spelled=True)
    pointer = replace(data, text=rewrite.unit.new_name("lender"), holder=host.Holder.POINTER)
    rewrite.block.declarations.append(
        f"{data.type}, pointer :: {pointer.text}({colons(data.rank)})"
    )
    rewrite.call(
        runtime.C_F_POINTER, rewrite.text(address.syntax), pointer, rewrite.text(shape.syntax)
    )
    rewrite.call(runtime.LEND, data, pointer)
