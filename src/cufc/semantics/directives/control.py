"""The resolved directives that move no data: they concern queues, devices and addresses."""

from dataclasses import dataclass, field
from enum import IntEnum

from cufc.semantics import resolved, typed
from cufc.semantics.device_aliases import DeviceAlias
from cufc.semantics.directives.nodes import Queueing


class DeviceType(IntEnum):
    """As in runtime/directives/devices.h, like the next."""

    DEFAULT = 1
    HOST = 2
    NOT_HOST = 3
    NVIDIA = 4
    FOREIGN = 5
    CURRENT = 10


class DeviceAction(IntEnum):
    SELECT = 0
    START = 1
    SHUT_DOWN = 2


@dataclass(eq=False, repr=False)
class Wait(resolved.Directive):
    queueing: Queueing
    condition: typed.Expr | None

    def expressions(self) -> list[typed.Expr]:
        return [*filter(None, [self.condition]), *self.queueing.expressions()]


@dataclass(eq=False, repr=False)
class DeviceControl(resolved.Directive):
    action: DeviceAction
    types: list[DeviceType]  # none, if only the default queue is set
    number: typed.Expr | None
    default_queue: typed.Expr | None
    condition: typed.Expr | None

    def expressions(self) -> list[typed.Expr]:
        return [*filter(None, (self.condition, self.number, self.default_queue))]


@dataclass(eq=False, repr=False)
class DeviceAddresses(resolved.Directive):
    """The header of a DATA_REGION in which some names mean the device's copies."""

    condition: typed.Expr | None
    if_present: bool
    aliases: list[DeviceAlias] = field(default_factory=list)

    def expressions(self) -> list[typed.Expr]:
        return [*filter(None, [self.condition]), *(each.sought for each in self.aliases)]
