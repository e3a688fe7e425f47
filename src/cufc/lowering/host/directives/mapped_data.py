"""The arguments of a launch, where host data may have a copy on the device."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.analysis import array_syntax, paths
from cufc.analysis.mapped_captures import MappedCaptures
from cufc.analysis.roles import Roles
from cufc.ir import device as ir
from cufc.ir import host, runtime
from cufc.ir.lookups import Doubt, Lookup, Section, Use
from cufc.lowering import components
from cufc.lowering.host.captured import Captured
from cufc.lowering.host.directives import data, descriptors, repointing, unmanaged_data
from cufc.lowering.host.directives.current_values import CurrentValues
from cufc.lowering.host.directives.spared_clauses import has_nominal_size
from cufc.lowering.host.directives.touched import touched_section
from cufc.lowering.host.existence import guards_of, integer_or_zero
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.device_aliases import alias_in
from cufc.semantics.directives.nodes import Action, DataDirective, Default, Wording
from cufc.semantics.host_queries import is_c_pointer
from cufc.semantics.symbols import DerivedType, ScopeKind


class MappedData(Captured):
    def __init__(self, rewrite: Rewrite, region: resolved.Offload, roles: Roles) -> None:
        super().__init__(rewrite)
        captures, self._roles = roles.captures, roles
        assert isinstance(captures, MappedCaptures)
        self._region, self._captures, self._attributes = region, captures, captures.attributes
        compute = rewrite.unit.compute if region.within else None
        self._scope = compute.scope if compute else ""
        self._required = compute.required if compute else frozenset()
        self._noted: set[str] = set()

    def read(self, limit: typed.Expr) -> bool:
        super().read(limit)
        return CurrentValues(self._rewrite, self._attributes).read(limit)

    @contextmanager
    def available(self, stream: str) -> Iterator[None]:
        """A kernel loop lies in no construct, so it has a data scope of its own."""
        if self._region.scope.file.concurrent and not self._region.rules.starts_on_host:
            unmanaged_data.require_reach(self._rewrite, self._region)
        if self._region.within or not self._looks_up_data():
            yield
            self._check_pointers()
            return
        rewrite, region = self._rewrite, self._region
        directive = DataDirective(region.source, region.scope)
        stream = stream or rewrite.function(runtime.DEFAULT_STREAM)
        self._scope = data.open_scope(rewrite, directive, stream)
        yield
        data.close_scope(rewrite, self._scope)

    def _check_pointers(self) -> None:
        """After the launch, which may have changed a pointer whose old target it was handed."""
        roles, captures, compute = self._roles, self._captures, self._attributes.compute
        if compute is None:
            return
        for place in (each.place for each in (*roles.changed.values(), *roles.others.values())):
            objects = (paths.path_of(each.base) for each in repointing.pointers_on_way_to(place))
            if any(map(captures.may_write, objects)):
                self._edits_for(place)
            if compute.mapping.maps_targets and is_c_pointer(place) and not place.rank:
                repointing.require_no_copy(self._edits_for(place), place)

    def _edits_for(self, capture: typed.Designator) -> Rewrite:
        """With which the host finds it."""
        rewrite = self._apart()
        Captured(rewrite).name(capture)
        CurrentValues(rewrite, self._attributes).name(capture)
        return rewrite

    def _looks_up_data(self) -> bool:
        roles = self._roles
        scalars = [*roles.changed.values(), *roles.others.values()]
        places = [each.place for each in scalars] + [each.place for each in roles.arrays.values()]
        is_any_mapped = any(map(self._captures.is_translated, places))
        return is_any_mapped or any(each.may_have_copy for each in scalars)

    def argument(
        self, capture: typed.Designator, looked_up: ir.Passing | None = None
    ) -> tuple[host.Data, list[str]]:
        rewrite = self._edits_for(capture)
        found, guards = Captured(rewrite).data(capture), guards_of(rewrite, capture, in_bounds=True)
        path = paths.path_of(capture)
        if looked_up:
            use = Use.RESULT | Use.WRITES if looked_up is ir.Passing.RESULT else Use.IF_PRESENT
            use |= Use.NONE if capture.category else Use.HAS_PARTS
            is_written = self._captures.may_write_components(capture)
            use |= Use.WRITES_COMPONENTS if is_written else Use.NONE
            use |= Use.MAY_BE_IN_USE if self._attributes.may_be_in_use(path) else Use.NONE
            return replace(found, lookup=Lookup(self._scope, use)), guards
        if path in self._captures.repointed and self._captures.is_translated(capture):
            if not self._captures.code.uses_earlier_association(path):  # it may be undefined
                return found, [".false."]
        if self._captures.is_translated(capture):
            lookup = self._lookup(capture)
            found = replace(found, lookup=lookup)
            if Use.HAS_NO_END not in lookup.use:
                found = replace(found, describing=descriptors.describing(rewrite, capture))
            if Use.MAPS in lookup.use and rewrite.unit.sanitizes:
                with rewrite.when(*guards):
                    descriptors.name_mapped(rewrite, capture)
        return found, guards

    def reduced(self, array: typed.Designator) -> tuple[host.Data, list[str]]:
        found, guards = self.argument(array)
        if found.lookup:  # other kernels than the region's will use it
            use = found.lookup.use | Use.WRITES
            found = replace(found, lookup=replace(found.lookup, use=use, section=None))
        return found, guards

    def answer(self, question: typed.Expr) -> str:
        subject = question.children()[0] if array_syntax.is_inquiry(question) else None
        if not isinstance(subject, typed.Designator) or array_syntax.name_of(question) == "present":
            return super().answer(question)
        rewrite = self._apart()
        Captured(rewrite).read(question)
        CurrentValues(rewrite, self._attributes).read(question)
        if alias_in(subject):  # the guards are for its pointer
            Captured(rewrite).name(subject)
        guards = guards_of(rewrite, subject, in_bounds=True)
        if question.category == "logical":  # it is the last of them
            guards = guards[:-1]
        text = Captured(rewrite).answer(question)
        return integer_or_zero(rewrite, text, guards) if guards else text

    def _apart(self) -> Rewrite:
        """With edits of its own, since one word may be both a subscript and a capture."""
        outer = self._rewrite
        rewrite = Rewrite(outer.unit, outer.scope, outer.location)
        rewrite.block, rewrite.body = outer.block, outer.body
        return rewrite

    def _use_of(self, capture: typed.Designator) -> Use:
        captures, attributes, path = self._captures, self._attributes, paths.path_of(capture)
        root, whole = paths.root_of(path), capture.whole
        open_ended = Use.HAS_NO_END if whole and whole.is_assumed_size else Use.NONE
        if captures.is_first_private(path) and not root.has(Attribute.POINTER):
            return Use.SNAPSHOT | open_ended
        if captures.is_only_named(capture):
            return Use.MAY_LACK_COPY | Use.IS_NAMED
        clause = attributes.clause_for(path)
        is_required = attributes.default is Default.PRESENT and bool(capture.rank)
        if clause and clause.action is Action.NO_CREATE:
            use = Use.MAY_LACK_COPY
        elif is_required and not (clause or root.scope.kind is ScopeKind.COMPUTE):
            use = Use.REQUIRED
        elif captures.pointer_components.intersection(path) and self._may_reach_originals():
            use = Use.REQUIRED  # as only managed data is
        else:
            use = Use.MAPS
        use |= Use.IS_NAMED if captures.is_covered(path) else Use.NONE
        use |= Use.WRITES if captures.may_write(path) else Use.NONE
        use |= Use.WRITES_BEYOND if captures.may_write_beyond(capture) else Use.NONE
        use |= Use.WRITES_COMPONENTS if captures.may_write_components(capture) else Use.NONE
        compute = attributes.compute
        use |= Use.MAPS_ALL if compute and not compute.is_one_launch else Use.NONE
        return use | open_ended

    def _may_reach_originals(self) -> bool:
        """Whether the kernel itself follows pointers that may lie in managed objects."""
        compute, roles = self._attributes.compute, self._roles
        if not (compute and compute.mapping.wording is Wording.MANAGED_MEMORY):
            return False
        types = [each.place.type for each in (*roles.changed.values(), *roles.others.values())]
        objects = (each for each in types if isinstance(each, DerivedType))
        handed = {each for type in objects for each in type.reachable_components()}
        goes_with_global = self._rewrite.unit.facts.goes_with_global
        followed = self._captures.pointer_components
        return any(each in handed or goes_with_global(each) for each in followed)

    def _lookup(self, capture: typed.Designator) -> Lookup:
        use = self._use_of(capture)
        if capture.whole in self._required:
            whole = Section((("", ""),) * capture.rank, conditions=())
            writes = use & (Use.WRITES | Use.WRITES_BEYOND | Use.WRITES_COMPONENTS)
            return Lookup(self._scope, Use.REQUIRED | writes, whole)
        section = self._section(capture, use)
        if section and section.conditions is not None and section.bounds[-1][1]:
            use |= Use.HAS_NO_END if has_nominal_size(capture) else Use.NONE
        self._note(capture, use)
        follows = self._captures.goes_with_object
        fields = components.pointers_in(capture.type, follows) if Use.MAPS in use else None
        use |= Use.MAPS_COMPONENTS if components.has_targets(fields) else Use.NONE
        return Lookup(self._scope, use, section, fields or "")

    def _section(self, capture: typed.Designator, use: Use) -> Section | None:
        """Only where it may matter."""
        clause = self._attributes.clause_for(paths.path_of(capture))
        is_mapped_whole = clause and clause.place.whole and Use.HAS_NO_END not in use
        if not capture.rank or is_mapped_whole or self._captures.is_only_likely_managed(capture):
            return None
        # Before a transfer it costs little to ask for the very values that the kernel will use.
        precedes_transfer = Use.MAPS in use and not use & (Use.IS_NAMED | Use.HAS_NO_END)

        def spell(expr: typed.Expr, is_kernels: bool) -> str:
            rewrite = self._apart()
            Captured(rewrite).read(expr)
            doubts = Doubt.IN_ANY_CASE if is_kernels and precedes_transfer else Doubt.NONE
            CurrentValues(rewrite, self._attributes, doubts).read(expr)
            return f"cufc_int({rewrite.text(expr.syntax)}, 8)"

        section = touched_section(self._region, self._captures, capture, spell)
        is_open = Use.HAS_NO_END in use and not (section and section.bounds[-1][1])
        if is_open and clause and isinstance(clause.place, typed.Indexed):
            last = clause.place.subscripts[-1]  # its copy is found by where that starts
            if start := last.lower if isinstance(last, typed.Triplet) else last:
                whole = [("", "")] * (capture.rank - 1)
                return Section((*whole, (spell(start, False), "")), None)
        return section

    def _note(self, capture: typed.Designator, use: Use) -> None:
        text = capture.syntax.text
        if (
            Use.IS_NAMED in use
            or Use.MAY_LACK_COPY in use
            or Use.SNAPSHOT in use
            or text in self._noted
            or self._captures.is_only_likely_managed(capture)
        ):
            return
        self._noted.add(text)
        moves = "copied to the device and back" if Use.WRITES in use else "copied to the device"
        where = "managed or present" if capture.root.variable.may_be_managed else "present"
        what = f"is {moves}, unless it is {where}" if Use.MAPS in use else "must be present"
        self._rewrite.unit.note(self._rewrite.location, f"'{text}' {what}")
