"""Checks device functions."""

from cufc.ir import device
from cufc.ir.intrinsics import EFFECTS
from cufc.ir.types import Type, as_value
from cufc.ir.verifier.errors import InvalidIR


def verify_device(module: device.DeviceCode) -> None:
    for function in (*module.functions, *(kernel.function for kernel in module.kernels)):
        _verify_function(function)


def _verify_function(function: device.Function) -> None:
    location = function.location
    for node in device.walk(function.body):
        match node:
            case device.Position():
                location = node.location
            case device.Assign() if _as_value(node.place.type) != _as_value(node.value.type):
                raise InvalidIR(location, f"{node.value.type} is assigned to {node.place.type}")
            case device.Element() if len(node.subscripts) != len(node.dimensions):
                raise InvalidIR(location, "an element has the wrong number of subscripts")
            case device.Intrinsic() if node.name not in EFFECTS:
                raise InvalidIR(location, f"the intrinsic '{node.name}' has no declared effects")
            case device.Call():
                expected = [_as_value(parameter.type) for parameter in node.function.parameters]
                if expected != [_as_value(argument.type) for argument in node.arguments]:
                    raise InvalidIR(location, f"arguments disagree with '{node.function.name}'")


def _as_value(type: Type | None) -> Type | None:
    return type and as_value(type)
