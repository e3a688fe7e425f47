"""Python's types for Fortran's data. Their names are those of prelude.pyi."""

from collections.abc import Mapping

from cufc.ir.python import Description

ANY = "_t.Any"
_NUMBERS = {"b": "bool", "i": "int", "f": "float", "c": "complex"}
_ELEMENTS = {
    "b1": "bool_", "i1": "int8", "i2": "int16", "i4": "int32", "i8": "int64", "f4": "float32",
    "f8": "float64", "c8": "complex64", "c16": "complex128",
}  # fmt: skip


def is_given(dummy: Description) -> bool:
    """Whether the caller passes it. The classes in api/ decide alike."""
    if dummy.get("intent") != "out" or dummy.get("by_value"):
        return True
    if dummy["form"] == "text":
        return dummy["length"] is None
    return not _is_one_value(dummy)


def _is_one_value(dummy: Description) -> bool:
    """That Python can make for the call."""
    if dummy["form"] == "object":
        return not (dummy["rank"] or dummy["is_polymorphic"])
    return bool(dummy.get("holder")) or dummy["form"] in ("scalar", "address", "text")


def kind_of(data: Description) -> str:
    """As NumPy's letter for it."""
    type = data.get("type")
    if data.get("is_logical"):
        return "b"
    return "S" if data.get("is_text") else type[0] if isinstance(type, str) else "V"


class Annotations:
    def __init__(self, names: Mapping[str, str], classes: Description) -> None:
        """Both are by the keys of the classes. `names` are theirs in the stub."""
        self._names, self._classes = names, classes

    def _is_record(self, data: Description) -> bool:
        record = self._classes.get(data.get("class", ""), {}).get("record")
        return bool(record) and not data.get("is_polymorphic")

    def _is_returned(self, dummy: Description) -> bool:
        intent = "in" if dummy.get("by_value") else dummy.get("intent")
        if dummy.get("holder"):
            return intent != "in"
        if dummy["form"] == "object" and intent == "inout":
            return _is_one_value(dummy) and self._is_record(dummy)
        return intent in ("out", "inout") and _is_one_value(dummy)

    def _outputs_of(self, procedure: Description) -> list[Description]:
        returned = filter(self._is_returned, procedure["dummies"])
        return [*filter(None, [procedure["result"]]), *returned]

    def read(self, data: Description) -> str:
        """What Python gets. Any stands for the None of what is not allocated, or every use of it
        would need a test.
        """
        found = self._array(data) if data.get("rank") else self._scalar(data)
        return f"{found} | {ANY}" if data.get("holder") and found != ANY else found

    def _scalar(self, data: Description) -> str:
        kind = "i" if data.get("form") == "address" else kind_of(data)
        if data.get("class") or kind == "V":
            return self._names.get(data.get("class", ""), ANY)
        return "_builtins." + ("str" if kind == "S" else _NUMBERS[kind])

    def _array(self, data: Description) -> str:
        if data.get("class") and not self._is_record(data):
            return f"_Objects[{self._scalar(data)}]"
        if data.get("class") or data.get("is_polymorphic"):
            return ANY
        if data["memory"] != "host":
            return "_cufc.Array"
        element = _ELEMENTS.get(str(data["type"]))
        return f"_npt.NDArray[_np.{element}]" if element else f"_npt.NDArray[{ANY}]"

    def assigned(self, data: Description) -> str:
        """What a variable or a component takes."""
        if data.get("rank") or data.get("holder") == "pointer" or "interface" in data:
            return ANY
        return f"{self._value(data)} | None" if data.get("holder") else self._value(data)

    def _value(self, data: Description) -> str:
        kind = kind_of(data)
        if kind == "V" and (self._is_record(data) or data.get("type")):
            known = self._names.get(data.get("class", ""))
            return f"{known} | _Record" if known else ANY
        if data.get("class") or kind in "SV":
            return self._scalar(data)
        return f"_{_NUMBERS[kind].title()}"

    def argument(self, dummy: Description) -> str:
        found = self._argument(dummy)
        may_be_none = dummy.get("is_optional") or dummy.get("holder")
        return f"{found} | None" if may_be_none and found != ANY else found

    def _argument(self, dummy: Description) -> str:
        form = dummy["form"]
        if form == "procedure":
            return self.callback(dummy.get("interface"))
        if form in ("address", "strings", "any rank"):
            return ANY
        if dummy["rank"] and (dummy.get("class") or dummy.get("is_text")):
            return ANY
        if dummy["rank"] or form == "data":
            return "_Array"
        if form == "text" and dummy["intent"] == "out":
            return "_builtins.str | _builtins.int"
        takes_back = form == "scalar" and not (dummy["intent"] == "in" or dummy.get("by_value"))
        return f"{self._value(dummy)} | _npt.NDArray[{ANY}]" if takes_back else self._value(dummy)

    def callback(self, interface: Description | None) -> str:
        """Fortran passes no argument for what the function returns."""
        if not interface or interface.get("is_inferred") or "dummies" not in interface:
            return f"_t.Callable[..., {ANY}]"
        given = (self._received(each) for each in filter(is_given, interface["dummies"]))
        answers = [self._answer(each) for each in self._outputs_of(interface)]
        return f"_t.Callable[[{', '.join(given)}], {_together(answers)}]"

    def _received(self, dummy: Description) -> str:
        has_intent = dummy["form"] in ("scalar", "text") and dummy["intent"]
        is_plain = has_intent or dummy.get("by_value")
        if dummy.get("is_optional") or not (is_plain or dummy.get("rank") or dummy.get("class")):
            return ANY
        return self.read(dummy)

    def _answer(self, output: Description) -> str:
        return ANY if output["rank"] or output["form"] == "address" else self.assigned(output)

    def returned(self, procedure: Description) -> str:
        if procedure["is_kernel"]:
            return "None"
        return _together([self.read(each) for each in self._outputs_of(procedure)])


def _together(types: list[str]) -> str:
    return f"_builtins.tuple[{', '.join(types)}]" if len(types) > 1 else next(iter(types), "None")
