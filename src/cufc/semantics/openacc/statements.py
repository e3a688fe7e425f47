"""Hands each executable directive to the code that resolves it."""

from cufc.diagnostics import SourceError
from cufc.semantics import resolved
from cufc.semantics.directives import atomics
from cufc.semantics.directives.dispatch import refuse_end, resolved_by
from cufc.semantics.directives.site import Site
from cufc.semantics.openacc import compute, control, data, declare, host_data, loops, routines
from cufc.syntax.openacc import grammar
from cufc.syntax.openacc.parser import parse
from cufc.syntax.statement import Statement

_ANYWHERE = {
    "atomic": atomics.atomic,
    "routine": routines.among_statements,
    "declare": declare.among_statements,
    "loop": loops.loop,
    "cache": loops.cache,
}
_IN_ROUTINES = {**_ANYWHERE, "data": routines.data_region}
_IN_HOST_CODE = {
    **_ANYWHERE,
    "data": data.data_region,
    "enter data": data.standalone,
    "exit data": data.standalone,
    "update": data.standalone,
    "host_data": host_data.host_data,
    "wait": control.wait,
    **dict.fromkeys(grammar.ABOUT_DEVICES, control.device_control),
    **dict.fromkeys(grammar.COMPUTE, compute.compute_region),
}


def resolve(source: Statement, site: Site) -> list[resolved.Node]:
    directive = parse(source)
    refuse_end(directive)
    in_device_code = _IN_ROUTINES if site.scope.is_in_routine else _ANYWHERE
    resolve = (in_device_code if site.checker.on_device else _IN_HOST_CODE).get(directive.name)
    if resolve is None and site.scope.is_in_routine:
        message = (
            f"device code calls '{site.scope.unit.name}', so it cannot hold '{directive.name}'"
        )
        help = "give its loops !$acc loop, and leave the rest to the host code that calls it"
        raise SourceError(source.location, message, help)
    return resolved_by(resolve, directive, site)
