"""Tells device code which type of device runs it, through a hidden argument of the kernel."""

from cufc.ir import device as ir
from cufc.ir.device import Passing
from cufc.ir.types import INTEGER, Memory
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device.builder import Builder
from cufc.semantics.directives.control import DeviceType


def is_on_device_of_type(builder: Builder, wanted: ir.Expr) -> ir.Expr:
    """The CPU's code also serves where the host itself is the device, so the launch must tell."""
    file, accessor = builder.file, "cufc_get_device_type"
    if file.device_type is None:
        argument = ir.Argument("Device_Type", Passing.COPY, ir.Variable("Device_Type", INTEGER))
        file.device_type = ir.ModuleVariable(accessor, argument, Memory.DEVICE)
    builder.function.module_variables.append(file.device_type)
    current, wanted = file.device_type.argument.value, builder.stable(a.convert(wanted, INTEGER))
    types = DeviceType.HOST, DeviceType.NOT_HOST, DeviceType.CURRENT
    host, not_host, any_type = (a.number(each.value, INTEGER) for each in types)
    is_named = a.either(a.compare("==", wanted, current), a.compare("==", wanted, any_type))
    return a.either(
        is_named, a.both(a.compare("==", wanted, not_host), a.compare("!=", current, host))
    )
