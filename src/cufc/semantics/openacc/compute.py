"""`parallel`, `serial`, `kernels`, and their forms with `loop`."""

from cufc.semantics import offloads, resolved
from cufc.semantics.directives.nodes import Compute, DataDirective
from cufc.semantics.openacc.clauses import Clauses
from cufc.semantics.openacc.site import Site
from cufc.syntax.kinds import Kind
from cufc.syntax.openacc.blocks import take_loop


def compute_region(clauses: Clauses, site: Site) -> list[resolved.Node]:
    directive = clauses.directive
    loop = take_loop(directive, site.pending)
    header = Compute(directive.source, site.scope, directive.name.removesuffix(" loop"))
    clauses.fill(header)
    enclosing = site.outer.enclosing() if site.outer else ()
    headers = (each.header for each in enclosing if each.kind is Kind.DATA_REGION)
    header.around = [each for each in headers if isinstance(each, DataDirective)]
    collapse = clauses.value("collapse", "integer")
    depth = collapse.value if collapse and isinstance(collapse.value, int) else 1
    clauses.all("gang", "worker", "vector", "independent")
    chevrons = resolved.Chevrons([None], [None], None, None)
    declared = [(c.modifier, name) for c in clauses.all("reduction") for name in c.values]
    region = offloads.region_of(
        site.checker, directive.source, loop, depth, chevrons, declared, site.on_device
    )
    region.within = header
    construct = resolved.Construct(Kind.COMPUTE_REGION, "", site.outer)
    construct.parts.append(resolved.Part(header, site.scope, [region]))
    return [construct]
