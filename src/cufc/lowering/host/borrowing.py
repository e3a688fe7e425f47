"""C_F_POINTER to an allocatable device array, which then names memory that it does not own."""

from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host.arguments import consuming
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite, colons
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax import actions
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, statements_in


def borrower_in(statement: Statement, scope: Scope) -> Variable | None:
    action = actions.parse_action(statement) if statement.kind == Kind.ONE_LINE_IF else statement
    if action.words[action.first : action.first + 2] != ["call", "c_f_pointer"]:
        return None
    for position, argument in enumerate(actions.parse_call(action).arguments):
        if argument.keyword == "fptr" or (position == 1 and not argument.keyword):
            found = scope.lookup(argument.value.text.lower())
            if isinstance(found, Variable) and found.has(Attribute.ALLOCATABLE) and found.rank > 0:
                return None if found.memory is Memory.HOST else found
    return None


def borrows(variable: Variable, construct: Construct) -> bool:
    statements = (each for each in statements_in(construct) if "c_f_pointer" in each.words)
    return any(borrower_in(each, variable.scope) is variable for each in statements)


def lower_c_f_pointer(rewrite: Rewrite, parsed: actions.Call) -> None:
    call = rewrite.checker.call(parsed.procedure, parsed.procedure, parsed.arguments)
    if not (isinstance(call, typed.IntrinsicCall) and "shape" in call.arguments):
        help = "write call c_f_pointer(address, array, shape)"
        raise SourceError(call.location, "these arguments do not fit c_f_pointer", help)
    with consuming(call.arguments, "c_f_pointer") as arguments:
        address, array, shape = map(arguments.take_required, ("cptr", "fptr", "shape"))
    if isinstance(array, typed.VariableRef) and array.variable.has(
        Attribute.DUMMY, Attribute.RESULT
    ):
        message = f"c_f_pointer cannot set '{array.syntax.text}', which its caller would free"
        raise SourceError(array.location, message, "make it a pointer")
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
