"""Binds the names in executable statements: syntax nodes in, resolved statements out."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.ir.types import Memory
from cufc.semantics import construct_scopes, device_forms, offloads, redefinitions, resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker, declared_bounds, declared_length
from cufc.semantics.data_statements import apply_data_statements
from cufc.semantics.declare import Declarer
from cufc.semantics.device_aliases import alias_in
from cufc.semantics.halves import Halves
from cufc.semantics.halves.guards import without_half_guard
from cufc.semantics.relevance import Relevance, refuse_missing_cudafor
from cufc.semantics.symbols import Opaque, Procedure, Scope, ScopeKind, Variable
from cufc.syntax import executable, nodes, openmp, structure, tree
from cufc.syntax.kinds import ASSOCIATING, INPUT_OUTPUT, OFFLOADING, ONE_LINE, Kind
from cufc.syntax.statement import Statement

if TYPE_CHECKING:
    from cufc.semantics.directives.site import Site

_OF_ONE_LINE = {line: construct for construct, line in ONE_LINE.items()}
_WITHOUT_EFFECT = (Kind.CONTINUE, Kind.DIRECTIVE, Kind.FORMAT, Kind.END)
# With CUDA data in one of these, cufc must understand all of it.
_REWRITTEN = (Kind.ASSIGNMENT, Kind.POINTER_ASSIGNMENT, Kind.CALL, Kind.ALLOCATE, Kind.DEALLOCATE)
_COPYING_CLAUSES = ("private", "firstprivate", "lastprivate", "reduction", "copyin", "copyprivate")


@dataclass
class Context:
    """What the statements of one file share."""

    declarer: Declarer
    diagnostics: Diagnostics
    has_openmp: bool
    find_external: Callable[[str, Location], Procedure | None]
    relevance: Relevance = field(default_factory=Relevance)
    halves: Halves = field(default_factory=Halves)


def resolve_body(
    context: Context, construct: structure.Construct, scope: Scope, on_device: bool
) -> resolved.Body:
    assert construct.end
    resolver = Resolver(context, scope, on_device)
    entry = resolver.entry(construct.header)
    nodes = resolver.sequence(resolver.for_device() if on_device else device_forms.on_host(scope))
    return resolved.Body(scope, entry, nodes, resolved.Statement(construct.end, scope))


def defined_on_host(scope: Scope, target: typed.Expr, value: typed.Expr) -> typed.Call | None:
    """The defined assignment, if any. One that knows only host data gives way to a transfer."""
    call = Checker(scope, on_device=False).defined_assignment(target, value)
    if call is None or not call.procedure.on_host:
        return None
    is_transfer = not (typed.memory_of(target).host_reaches and typed.memory_of(value).host_reaches)
    return None if is_transfer and not call.procedure.involves_cuda else call


@dataclass
class Resolver:
    context: Context
    scope: Scope
    on_device: bool
    outer: resolved.Construct | None = None

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.scope, self.on_device)

    def within(self, scope: Scope, outer: resolved.Construct | None) -> "Resolver":
        return Resolver(self.context, scope, self.on_device, outer)

    def sequence(self, written: list[structure.Node]) -> list[resolved.Node]:
        """A statement with a fault is reported, and left out."""
        found: list[resolved.Node] = []
        pending = written[::-1]
        while pending:
            node = pending.pop()
            try:
                if isinstance(node, structure.Construct) and node.kind in OFFLOADING:
                    found += self._directive(node.header, node.body[::-1])
                elif isinstance(node, structure.Construct):
                    found += self._offloaded(node, found) or [self._construct(node)]
                elif node.kind in OFFLOADING:
                    found += self._directive(node, pending)
                elif self.on_device:
                    found.append(self._statement(node))
                elif node.kind is Kind.KERNEL_DIRECTIVE:
                    found += self._offload(node, pending)
                elif self.context.has_openmp and openmp.is_directive(node):
                    found.append(self._openmp(openmp.take_directive(node, pending)))
                elif expanded := self.context.halves.expanded(
                    node, self.scope, self.outer, self._leniently
                ):
                    pending.append(expanded)
                else:
                    found.append(self._if_needed(node))
            except SourceError as error:
                self.context.diagnostics.found.append(error.diagnostic)
        return found

    def for_device(self) -> list[structure.Node]:
        """The statements of its procedure."""
        if not (self.scope.file.offloads_openmp or device_forms.follows_openmp(self.scope)):
            return self.scope.execution
        from cufc.semantics.openmp_target import procedures

        procedures.refuse_variants(self._site([]))
        if not device_forms.follows_openmp(self.scope):
            return self.scope.execution
        return procedures.for_device(self.scope.execution, self._site([]))

    def entry(self, header: Statement) -> resolved.Statement:
        """Of the procedure or BLOCK whose scope this is."""

        def resolve(source: Statement) -> resolved.Entry:
            arrays = (each for each in self.scope.variables() if each.shape and not each.holder)
            pairs = (pair for each in arrays for pair in declared_bounds(each, self.on_device))
            bounds = [bound for pair in pairs for bound in pair if bound and bound.value is None]
            lengths = map(declared_length, self.scope.variables() if self.on_device else [])
            bounds += [length for length in lengths if length and length.value is None]
            return resolved.Entry(source, self.scope, bounds)

        if not self.on_device:
            return resolved.Plain(header, self.scope, resolve, starts_scope=True)
        with self.context.diagnostics.recovering():
            apply_data_statements(self.scope)
        return resolve(header)

    def _if_needed(self, source: Statement) -> resolved.Statement:
        if self.on_device:
            return self._statement(source)
        refuse_missing_cudafor(source, self.scope)
        source = self.context.halves.explicit(source, self.scope, self._leniently)
        if self.context.relevance.involves_cuda(source, self.scope):
            return self._statement(source)
        return resolved.Plain(source, self.scope, self._leniently)

    def _leniently(self, source: Statement) -> resolved.Statement:
        """gfortran judges what cufc cannot parse."""
        with suppress(SourceError):
            return self._statement(source)
        return self._other(source, executable.loosely(source))

    def _statement(self, source: Statement) -> resolved.Statement:
        if source.kind in _WITHOUT_EFFECT:
            return resolved.Statement(source, self.scope)
        try:
            parsed = executable.parse(source)
        except SourceError:
            is_rewritten = source.kind in _REWRITTEN or executable.is_elaborate_concurrent(source)
            if self.on_device or is_rewritten or source.kind in _OF_ONE_LINE:
                raise
            parsed = executable.loosely(source)
        return self._meaning(source, parsed)

    def _meaning(self, source: Statement, parsed: nodes.Executable) -> resolved.Statement:
        scope, check, maybe = self.scope, self.checker.check, self._maybe
        match parsed:
            case nodes.Assignment():
                return self._assignment(source, check(parsed.target), check(parsed.value))
            case nodes.PointerAssignment():
                sides = check(parsed.pointer), check(parsed.target)
                return resolved.PointerAssignment(source, scope, *sides)
            case nodes.Call():
                return self._call(source, parsed)
            case nodes.Allocation():
                options = {name: check(value) for name, value in parsed.options.items()}
                objects = [*map(check, parsed.objects)]
                type = self.checker.type(parsed.type) if parsed.type else None
                return resolved.Allocation(source, scope, objects, options, parsed.type, type)
            case nodes.Nullify():
                return resolved.Nullify(source, scope, [*map(check, parsed.pointers)])
            case nodes.Test():
                return resolved.Test(source, scope, maybe(parsed.value))
            case nodes.Case():
                return resolved.Case(source, scope, [*map(check, parsed.values)])
            case nodes.Do(control=tree.LoopControl() as control):
                limits = construct_scopes.limits_of(self.checker, control)
                return resolved.CountedDo(source, scope, check(control.variable), limits)
            case nodes.Do():
                return resolved.DoWhile(source, scope, maybe(parsed.condition))
            case nodes.Concurrent():
                return construct_scopes.concurrent(self.checker, source, parsed)
            case nodes.Associations():
                pairs = [(name, check(selector)) for name, selector in parsed.pairs]
                return resolved.Associations(source, scope, pairs)
            case nodes.OneLine():
                return self._one_line(source, parsed)
            case nodes.Leave():
                return resolved.Leave(source, scope, self._named_construct(parsed.construct_name))
            case nodes.GoTo():
                return resolved.GoTo(source, scope, parsed.labels, maybe(parsed.selector))
            case nodes.Stop():
                return resolved.Stop(source, scope, maybe(parsed.code), maybe(parsed.quiet))
            case nodes.InputOutput():
                given = {name: maybe(value) for name, value in parsed.specifiers.items()}
                exits = filter(None, map(given.get, ("err", "end", "eor")))
                labels = [str(label.value) for label in exits]
                self._declare_counters(parsed.items)
                items = [*map(check, parsed.items)]
                self._name_counters(items)
                return resolved.InputOutput(source, scope, given, items, labels)
            case nodes.Other() if source.kind is Kind.RETURN:
                return resolved.Return(source, scope, [*map(check, parsed.expressions)])
            case nodes.Other():
                return self._other(source, parsed)
        return resolved.Other(source, scope, [])

    def _maybe(self, syntax: tree.Expr | None) -> typed.Expr | None:
        is_given = syntax is not None and not isinstance(syntax, tree.Star)
        return self.checker.check(syntax) if syntax and is_given else None

    def _declare_counters(self, items: list[tree.Expr]) -> None:
        """An implied DO in input or output counts with a variable of the unit."""
        for item in items:
            if isinstance(item, tree.ImpliedDo):
                self.checker.check(item.control.variable)
                self._declare_counters(item.items)

    def _name_counters(self, items: list[typed.Expr]) -> None:
        for item in items:
            if isinstance(item, typed.ImpliedDo) and isinstance(item.syntax, tree.ImpliedDo):
                counter = self.checker.check(item.syntax.control.variable)
                item.counter = counter if isinstance(counter, typed.Designator) else None
                self._name_counters(item.items)

    def _other(self, source: Statement, parsed: nodes.Other) -> resolved.Other:
        """A word that looks like a new variable may be a keyword, so none is declared."""
        is_data = source.kind in INPUT_OUTPUT
        apart = (
            self.scope if is_data else Scope(ScopeKind.FILE, "", self.scope, self.scope.procedure)
        )
        named = map(Checker(apart, self.on_device).check, parsed.expressions)
        return resolved.Other(source, self.scope, [*named])

    def _assignment(
        self, source: Statement, target: typed.Expr, value: typed.Expr
    ) -> resolved.Assignment:
        if self.on_device:
            defined = self.checker.defined_assignment(target, value)
        else:
            defined = self._redefined(target, value) or defined_on_host(self.scope, target, value)
        assignment = resolved.Assignment(source, self.scope, target, value, defined)
        if self.on_device and not defined:
            assignment.defined_components = self.checker.component_assignments(target)
        return assignment

    def _redefined(self, target: typed.Expr, value: typed.Expr) -> typed.Call | None:
        calls = self.checker.calls
        redefinitions.refuse_unknown_value(calls, target, value)
        call = redefinitions.redefinition(calls, target.syntax, "assignment(=)", [target, value])
        if call and self.outer and self.outer.kind in (Kind.WHERE, Kind.FORALL):
            message = f"cufc cannot assign with '{call.procedure.name}' in WHERE or FORALL"
            raise SourceError(target.location, message, "use a DO loop")
        return call

    def _call(self, source: Statement, parsed: nodes.Call) -> resolved.Call:
        callee, checker = parsed.procedure, self.checker
        is_launch = parsed.chevrons and not self.on_device
        external = self._external_kernel(callee) if is_launch else None
        if kernel := external or (self._kernel_left_out(callee) if is_launch else None):
            known = Scope(ScopeKind.LAUNCH, "", self.scope, self.scope.procedure)
            known.symbols[kernel.name] = kernel
            checker = Checker(known, on_device=False)
        call = checker.call(callee, callee, parsed.arguments)
        chevrons = offloads.chevrons_of(checker, parsed.chevrons) if parsed.chevrons else None
        if chevrons and isinstance(call, typed.Call):
            call.arguments = [*map(_trusted, call.procedure.dummies, call.arguments)]
        if isinstance(call, typed.Call) and "acts_as" in call.procedure.roles:
            from cufc.semantics.directives.abandoned_locals import note_entered

            note_entered(call.children()[0])
        returns = (each.value for each in parsed.arguments if isinstance(each.value, tree.Star))
        labels = [each.text.lstrip("* 0") for each in returns]
        return resolved.Call(source, self.scope, callee, call, chevrons, bool(external), labels)

    def _external_kernel(self, callee: tree.Expr) -> Procedure | None:
        """One that the user gave no interface."""
        if not isinstance(callee, tree.Name):
            return None
        symbol = self.scope.lookup(callee.name)
        if symbol is None or (isinstance(symbol, Opaque) and not symbol.interface):
            return self.context.find_external(callee.name, callee.location)
        return None

    def _kernel_left_out(self, callee: tree.Expr) -> Procedure | None:
        """nvfortran launches a module's kernel even if the ONLY list of the USE lacks it."""
        if not isinstance(callee, tree.Name) or self.scope.lookup(callee.name):
            return None
        modules = (used.module for scope in self.scope.enclosing() for used in scope.imports)
        found = (module.exported(callee.name) for module in modules)
        kernels = {each for each in found if isinstance(each, Procedure) and each.is_kernel}
        return kernels.pop() if [each.name for each in kernels] == [callee.name] else None

    def _one_line(self, source: Statement, parsed: nodes.OneLine) -> resolved.OneLine:
        construct = resolved.Construct(_OF_ONE_LINE[source.kind], "", self.outer)
        header = self._meaning(source, parsed.header)
        scope = header.inner if isinstance(header, resolved.Concurrent) else self.scope
        action = self.within(scope, construct)._statement(parsed.action)
        construct.parts.append(resolved.Part(header, scope, [action]))
        return resolved.OneLine(source, self.scope, construct)

    def _named_construct(self, name: str) -> resolved.Construct | None:
        for construct in self.outer.enclosing() if self.outer else ():
            if construct.name == name if name else construct.kind is Kind.DO:
                return construct
        return None

    def _construct(self, written: structure.Construct) -> resolved.Construct:
        if written.kind is Kind.SELECT_TYPE and not self.on_device:
            written = without_half_guard(written, self.checker)
        first = written.header
        construct = resolved.Construct(written.kind, first.name, self.outer, written.end)
        if written.kind is Kind.BLOCK:
            scope = self.context.declarer.unit(written, "", self.scope)
            inside = self.within(scope, construct)
            entry = inside.entry(first)
            construct.parts.append(resolved.Part(entry, scope, inside.sequence(scope.execution)))
            return construct
        for part in written.parts:
            header = resolved.Statement(part.header, self.scope)
            with self.context.diagnostics.recovering():
                header = self._if_needed(part.header)
            construct.parts.append(resolved.Part(header, self.scope))
            scope = construct.parts[-1].scope = self._scope_of_part(construct, part.header)
            construct.parts[-1].body = self.within(scope, construct).sequence(part.body)
        if construct.kind is Kind.DO and isinstance(construct.header, resolved.Concurrent):
            if self.on_device or executable.is_elaborate_concurrent(first):
                from cufc.semantics import concurrent_rules

                concurrent_rules.check(construct, self.on_device, self.context.diagnostics)
        return construct

    def _scope_of_part(self, construct: resolved.Construct, header: Statement) -> Scope:
        if construct.kind in ASSOCIATING or executable.is_concurrent(header):
            match construct.header.meaning:
                case resolved.Associations() as associations:
                    return construct_scopes.associating(self.checker, associations, header)
                case resolved.Concurrent() as concurrent:
                    return concurrent.inner
        return self.scope

    def _offload(self, directive: Statement, pending: list[structure.Node]) -> list[resolved.Node]:
        """Takes the loop from the end of `pending`."""
        ahead: list[structure.Node] = []
        while pending and pending[-1].kind in (Kind.DIRECTIVE, *OFFLOADING, Kind.ASSIGNMENT):
            ahead.append(pending.pop())
        nest = pending[-1] if pending else None
        if not (isinstance(nest, structure.Construct) and nest.kind is Kind.DO):
            raise SourceError(
                directive.location,
                "a DO loop must follow !$cuf kernel do",
                "move the directive to the line before its loop",
            )
        pending.pop()
        # A directive there is an OpenMP or OpenACC form of the same loop.
        assignments = self.sequence([node for node in ahead if node.kind is Kind.ASSIGNMENT])
        return [*assignments, offloads.kernel_loop(self.checker, directive, nest, self._on_device)]

    def _on_device(
        self, written: list[structure.Node], scope: Scope, outer: resolved.Construct | None
    ) -> list[resolved.Node]:
        return Resolver(self.context, scope, True, outer).sequence(written)

    def _on_host(
        self, written: list[structure.Node], scope: Scope, outer: resolved.Construct | None
    ) -> list[resolved.Node]:
        return Resolver(self.context, scope, False, outer).sequence(written)

    def _site(self, pending: list[structure.Node]) -> "Site":
        from cufc.semantics.directives.site import Site

        ways = self._on_host, self._on_device
        return Site(self.checker, self.outer, pending, *ways, self.context.diagnostics)

    def _offloaded(
        self, written: structure.Construct, before: list[resolved.Node]
    ) -> list[resolved.Node]:
        """Nothing, unless it is a loop that -stdpar takes."""
        if self.on_device or not self.scope.file.concurrent or written.kind is not Kind.DO:
            return []
        from cufc.semantics.stdpar import loops

        site = self._site([])
        return loops.resolve(written, site, before) if loops.takes(written, site, before) else []

    def _directive(self, source: Statement, pending: list[structure.Node]) -> list[resolved.Node]:
        here = self._site(pending)
        if source.kind is Kind.OPENMP:
            from cufc.semantics.openmp_target.statements import resolve
        else:
            from cufc.semantics.openacc.statements import resolve
        return resolve(source, here)

    def _openmp(self, directive: openmp.Directive) -> resolved.OpenMp:
        source, copied = directive.lines[0], []
        for clause, names in directive.clauses:
            for name in names if clause in _COPYING_CLAUSES else ():
                if isinstance(self.scope.lookup(name), Variable):
                    named = self.checker.check(tree.generated(name, source.location))
                    assert isinstance(named, typed.VariableRef)
                    copied.append((clause, named))
        return resolved.OpenMp(source, self.scope, directive, copied)


def _trusted(dummy: object, actual: typed.Expr | None) -> typed.Expr | None:
    """Under -gpu=managed, a kernel may take a plain dummy array."""
    if isinstance(dummy, Variable) and not dummy.has(Attribute.VALUE):
        if actual and (alias := alias_in(actual)) and not alias.pointer:  # it may have no copy
            alias.may_be_managed = bool(
                alias.original.whole and alias.original.whole.may_be_managed
            )
        if isinstance(actual, typed.Designator) and actual.root.variable.may_be_managed:
            return (
                replace(actual, memory=Memory.MANAGED) if actual.memory is Memory.HOST else actual
            )
    return actual
