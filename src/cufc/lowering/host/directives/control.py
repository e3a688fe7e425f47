"""Waits for queues, and the choice of devices."""

from cufc.ir import host, runtime
from cufc.lowering.host.directives import queues
from cufc.lowering.host.directives.clause_values import only_if, value_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics.directives.control import DeviceControl, Wait


def lower_wait(rewrite: Rewrite, directive: Wait) -> None:
    with only_if(rewrite, directive.condition):
        queues.wait(rewrite, directive.queueing)


def lower_device_control(rewrite: Rewrite, directive: DeviceControl) -> None:
    where = host.where(rewrite.location)
    with only_if(rewrite, directive.condition):
        number = value_of(rewrite, directive.number) if directive.number else None
        for type in directive.types:
            action = f"{directive.action:d}"
            rewrite.call(runtime.CONTROL_DEVICES, action, f"{type:d}", where, number)
        if queue := directive.default_queue:
            rewrite.call(runtime.SET_DEFAULT_QUEUE, value_of(rewrite, queue), where)
