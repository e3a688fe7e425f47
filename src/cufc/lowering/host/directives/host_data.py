"""A construct in which some names mean the device's copies: each has a pointer in its place."""

from cufc.ir import host
from cufc.ir.types import LOGICAL
from cufc.lowering.host.directives import device_addresses
from cufc.lowering.host.directives.clause_values import value_of
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics.directives.control import DeviceAddresses


def lower_addresses(rewrite: Rewrite, header: DeviceAddresses, body: list[host.Operation]) -> None:
    holds = ""
    if header.condition:
        holds = rewrite.temporary(LOGICAL, 0).text
        rewrite.assign(holds, value_of(rewrite, header.condition))
    for alias in header.aliases:
        References(rewrite).name(alias.sought)
        fix_operand(rewrite, alias.sought)
        device_addresses.point(rewrite, alias, alias.pointer, holds, header.if_present)
    rewrite.emit(*body)
