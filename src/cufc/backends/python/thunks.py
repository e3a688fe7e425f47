"""Writes the C++ functions that stand for Python functions in the eyes of Fortran.

A procedure is only an address, so each Python function in use needs a thunk of its own. An
interface has a table of them. Each puts its arguments into slots, as a trampoline finds them, and
tells runtime/python/callbacks.cpp its own entry in the table.
"""

Argument = tuple[str, int]  # its C type, and the offset of its slot


def thunk_table(
    name: str, arguments: list[Argument], result: Argument | None, size: int, count: int
) -> str:
    returned = result[0] if result else "void"
    declared = [f"{type} a{at}" for at, (type, _) in enumerate(arguments)]
    passed = [f"a{at}" for at in range(len(arguments))]
    stores = (f"AT({type}, {offset}) = a{at};" for at, (type, offset) in enumerate(arguments))
    entries = ", ".join(f"(void *){name}_at<{at}>" for at in range(count))
    return f"""\
extern "C" void cufc_python_call_back(void **entry, char *slots), *{name}[];
[[gnu::noinline]] static {returned} {name}_any({", ".join([*declared, "int at"])}) {{
  alignas(16) char slots[{size + 1}] = {{}};
  {" ".join(stores)}
  cufc_python_call_back({name} + at, slots);
  return{f" AT({result[0]}, {result[1]})" if result else ""};
}}
template <int At> static {returned} {name}_at({", ".join(declared)}) {{
  return {name}_any({", ".join([*passed, "At"])});
}}
void *{name}[] = {{{entries}}};"""
