"""Writes, for each procedure, C++ that calls it as gfortran would with arguments from one buffer.

Each argument has a slot there, and the description gets the slot's offset and its code for
Python's struct module. A result follows the arguments. Its "passing" says what the slot holds:

    value      the value, of the C type that "type" describes. As a result, the function's value
    reference  a word that says if it is present, and the value, whose address is passed.
               For a TARGET, a word above 1 is the address to pass instead
    address    an address. As a result, a hidden first argument
    text       an address, and a word that is passed as the hidden length
"""

from typing import Any

from cufc.backends.python.thunks import thunk_table
from cufc.ir.python import Description, procedures_in

_C_TYPES = {
    "b1": "bool", "i1": "signed char", "i2": "short", "i4": "int", "i8": "long", "f4": "float",
    "f8": "double", "c8": "_Complex float", "c16": "_Complex double",
}  # fmt: skip
_STRUCT_CODES = {"b1": "?", "i1": "b", "i2": "h", "i4": "i", "i8": "q", "f4": "f", "f8": "d"}
_WORD = 8
_THUNKS, _THUNKS_IF_SAVED = 64, 512


def write_trampolines(library: Description) -> str:
    writer = _Writer()
    for procedure in procedures_in(library):
        writer.trampoline(procedure)
    return "\n".join(writer.lines) + "\n"


def write_plans(plans: dict[str, str]) -> str:
    """Gives the runtime the plan of each type's table when the library is loaded."""
    lines = ['extern "C" void cufc_python_plan_type(const void *table, const char *plan);']
    calls = []
    for number, (table, plan) in enumerate(plans.items()):
        lines.append(f'[[gnu::weak]] extern char table_{number} asm("{table}");')
        calls.append(f'  cufc_python_plan_type(&table_{number}, "{plan}");')
    return "\n".join([*lines, "[[gnu::constructor]] static void plan_types() {", *calls, "}\n"])


class _Writer:
    def __init__(self) -> None:
        self.lines = ["#define AT(Type, offset) (*reinterpret_cast<Type *>(slots + offset))"]
        self._known: dict[str, str] = {}  # names by their definitions

    def trampoline(self, procedure: Description) -> None:
        given, hidden, described = [], [], procedure["result"]
        _place_slots(procedure)
        result, store = "void", ""
        if described and described["passing"] == "value":
            result = self._c_type(described.get("c_type") or described["type"])
            store = f"AT({result}, {described['offset']}) = "
        elif described:
            given += self._arguments(described)
        for dummy in procedure["dummies"]:
            first, *rest = self._arguments(dummy)
            given.append(first)
            hidden += rest
            if interface := dummy.get("interface"):
                self._thunks(interface, _THUNKS_IF_SAVED if dummy["may_be_saved"] else _THUNKS)
        types, values = (", ".join(pair[side] for pair in given + hidden) for side in (0, 1))
        call = f"reinterpret_cast<{result} (*)({types})>(procedure)({values})"
        body = f"(void *procedure, char *slots) {{ {store}{call}; }}"
        procedure["trampoline"] = self._define('extern "C" void cufc_trampoline_', body)

    def _thunks(self, interface: Description, count: int) -> None:
        size, described = _place_slots(interface), interface["result"]
        given, hidden, result = [], [], None
        if described and described["passing"] == "value":
            result = self._c_type(described.get("c_type") or described["type"]), described["offset"]
        elif described:
            given += self._received(described)
        for dummy in interface["dummies"]:
            first, *rest = self._received(dummy)
            given.append(first)
            hidden += rest
        key = repr((given, hidden, result, count))
        if key not in self._known:
            self._known[key] = f"cufc_thunks_{len(self._known)}"
            self.lines.append(thunk_table(self._known[key], given + hidden, result, size, count))
        interface["thunks"] = [self._known[key], count]

    def _received(self, dummy: Description) -> list[tuple[str, int]]:
        """As `_arguments`, with offsets. A reference stays an address."""
        at = dummy["offset"]
        if dummy["passing"] != "value":
            return [("void *", at), ("long", at + _WORD)][: 1 + (dummy["passing"] == "text")]
        type = self._c_type(dummy["type"])
        return [(type, at + _WORD), ("bool", at)] if dummy.get("is_optional") else [(type, at)]

    def _arguments(self, dummy: Description) -> list[tuple[str, str]]:
        """The C type and value of the argument, and of a hidden one that follows all others."""
        at = dummy["offset"]
        match dummy["passing"]:
            case "text":
                return [("void *", f"AT(void *, {at})"), ("long", f"AT(long, {at + _WORD})")]
            case "address":
                return [("void *", f"AT(void *, {at})")]
            case "reference" if dummy.get("is_target"):
                word = f"AT(char *, {at})"
                return [("void *", f"{word} == (char *)1 ? slots + {at + _WORD} : {word}")]
            case "reference":
                return [("void *", f"AT(bool, {at}) ? slots + {at + _WORD} : nullptr")]
        type = self._c_type(dummy["type"])
        if dummy.get("is_optional"):
            return [(type, f"AT({type}, {at + _WORD})"), ("bool", f"AT(bool, {at})")]
        length = [("long", "1")] if dummy.get("has_length") else []
        return [(type, f"AT({type}, {at})"), *length]

    def _c_type(self, type: Any) -> str:
        if isinstance(type, str):
            return _C_TYPES.get(type) or self._define("struct Text", f" {{ char c[{type[1:]}]; }};")
        fields = (
            f"{self._c_type(inner)} f{at}{''.join(f'[{extent}]' for extent in shape)};"
            for at, (_, inner, shape) in enumerate(type["fields"])
        )
        return self._define("struct Record", f" {{ {' '.join(fields)} }};")

    def _define(self, prefix: str, body: str) -> str:
        if body not in self._known:
            self._known[body] = f"{prefix.split()[-1]}{len(self._known)}"
            self.lines.append(f"{prefix}{len(self._known) - 1}{body}")
        return self._known[body]


def _place_slots(procedure: Description) -> int:
    """Gives their size."""
    offset = 0
    for part in filter(None, [*procedure["dummies"], procedure["result"]]):
        size, part["code"] = _slot(part)
        part["offset"], offset = offset, offset + size + -size % _WORD
    return offset


def _slot(dummy: Description) -> tuple[int, str]:
    """A scalar that may be absent, or is passed by reference, follows a word that says if it is."""
    if dummy["passing"] == "address":
        return _WORD, "P"
    if dummy["passing"] == "text":
        return 2 * _WORD, f"{2 * _WORD}s"
    size = _layout(dummy.get("c_type") or dummy["type"])[0]
    if dummy["passing"] == "reference" or dummy.get("is_optional"):
        size += _WORD
    elif (code := _STRUCT_CODES.get(str(dummy["type"]))) and not dummy.get("is_result"):
        return size, code
    return size, f"{size}s"


def _layout(type: Any) -> tuple[int, int]:
    """The size and the alignment."""
    if isinstance(type, str):
        size = int(type[1:])
        return size, {"S": 1, "c": size // 2}.get(type[0], size)
    end, widest = 0, 1
    for _, inner, shape in type["fields"]:
        size, alignment = _layout(inner)
        for extent in shape:
            size *= extent
        end, widest = end + -end % alignment + size, max(widest, alignment)
    return end + -end % widest, widest
