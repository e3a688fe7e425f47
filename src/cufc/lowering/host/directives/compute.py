"""A compute construct: its queue and its data scope, around the pieces that `scheduling/` made."""

from dataclasses import replace

from cufc.ir import host
from cufc.lowering.host.directives import data, host_loops, queues
from cufc.lowering.host.directives.clause_values import value_of
from cufc.lowering.host.directives.pieces import LowerNodes, Pieces
from cufc.lowering.host.directives.spared_clauses import passed_by_launch, required_by_launch
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import OpenCompute, verbatim
from cufc.semantics import resolved
from cufc.semantics.directives.nodes import Compute
from cufc.syntax import structure
from cufc.syntax.kinds import Kind


def lower_compute(rewrite: Rewrite, construct: resolved.Construct, lower: LowerNodes) -> None:
    header = construct.header
    assert isinstance(header, Compute)
    pieces = Pieces(rewrite, header, lower)
    if header.chooses_place and host_loops.is_always_better(rewrite, header):
        rewrite.unit.notes += header.notes
        rewrite.unit.note(header.location, "the host runs this loop, since threads cannot share it")
        host_loops.lower_on_host(rewrite, header, lower(header.host_form))
        return
    if not construct.parts[1:]:
        holds = value_of(rewrite, header.condition) if header.condition else ".true."
        launch: list[host.Operation] = []
        with rewrite.inside(launch):
            _on_device(rewrite, header, pieces, construct.body, holds)
        if header.chooses_place and host_loops.lower_choice(rewrite, header, launch, lower):
            return
        rewrite.emit(*launch)
        assert header.written
        written = (each for node in header.written.nodes for each in structure.statements_in(node))
        # Statements outside the construct may name these.
        rewrite.emit(*(verbatim(each) for each in written if each.kind is Kind.FORMAT))
        return
    tests = [f"({value_of(rewrite, header.condition)})"] if header.condition else []
    tests += [f".not. ({value_of(rewrite, header.on_host)})"] if header.on_host else []
    choice = host.If(rewrite.location, " .and. ".join(tests))
    rewrite.emit(choice)
    with rewrite.inside(choice.body):
        _on_device(rewrite, header, pieces, construct.body)
    with rewrite.inside(choice.otherwise):
        rewrite.end_run()
        rewrite.emit(*pieces.for_host(construct.parts[1].body))


def _on_device(
    rewrite: Rewrite,
    header: Compute,
    pieces: Pieces,
    body: list[resolved.Node],
    holds: str = ".true.",
) -> None:
    unit = rewrite.unit
    known = len(unit.notes)
    unit.notes += header.notes
    queue = queues.begin(rewrite, header.queueing, holds)
    required = required_by_launch(unit, header)
    spared = required | passed_by_launch(unit, header)
    clauses = [each for each in header.data if each.place.root.variable not in spared]
    scope = data.open_scope(rewrite, replace(header, data=clauses), queue.stream)
    unit.compute = OpenCompute(scope, queue.stream, required)
    try:
        rewrite.emit(*pieces.lowered(body))
    finally:
        unit.compute = None
    unit.notes[known:] = sorted(unit.notes[known:], key=lambda note: note[0][:2])
    data.close_scope(rewrite, scope)
    queues.end(rewrite, queue)
