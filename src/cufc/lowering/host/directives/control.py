"""Waits for queues, and the choice of devices."""

from collections.abc import Iterator
from contextlib import contextmanager

from cufc.ir import host, runtime
from cufc.lowering.host.directives import queues
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.directives.control import DeviceControl, Wait


def lower_wait(rewrite: Rewrite, directive: Wait) -> None:
    with _if(rewrite, directive.condition):
        queues.wait(rewrite, directive.queueing)


def lower_device_control(rewrite: Rewrite, directive: DeviceControl) -> None:
    where = host.where(rewrite.location)
    with _if(rewrite, directive.condition):
        number = queues.value_of(rewrite, directive.number) if directive.number else None
        for type in directive.types:
            action = f"{directive.action:d}"
            rewrite.call(runtime.CONTROL_DEVICES, action, f"{type:d}", where, number)
        if queue := directive.default_queue:
            rewrite.call(runtime.SET_DEFAULT_QUEUE, queues.value_of(rewrite, queue), where)


@contextmanager
def _if(rewrite: Rewrite, condition: typed.Expr | None) -> Iterator[None]:
    with rewrite.when(*([queues.value_of(rewrite, condition)] if condition else [])):
        yield
