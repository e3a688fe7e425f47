"""Hands each directive to the code that lowers it."""

from collections.abc import Callable

from cufc.diagnostics import SourceError
from cufc.ir import host
from cufc.lowering.host.directives import data
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved
from cufc.semantics.directives.nodes import Compute, DataDirective

LowerNodes = Callable[[list[resolved.Node]], list[host.Operation]]


def lower_directive(rewrite: Rewrite, directive: resolved.Directive) -> None:
    if isinstance(directive, DataDirective) and directive.name in data.STANDALONE:
        return data.lower_standalone(rewrite, directive)
    raise SourceError(directive.location, "cufc does not support this directive", "remove it")


def lower_data_region(
    rewrite: Rewrite, construct: resolved.Construct, lower_body: data.LowerBody
) -> None:
    assert isinstance(construct.header, DataDirective)
    data.lower_region(rewrite, construct.header, lower_body)


def lower_construct(rewrite: Rewrite, construct: resolved.Construct, lower: LowerNodes) -> None:
    match construct.header:
        case Compute(data=[]):
            rewrite.emit(*lower(construct.body))
        case resolved.Directive() as header:
            lower_directive(rewrite, header)
