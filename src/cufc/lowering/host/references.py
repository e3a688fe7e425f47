"""Checks and rewrites each reference to CUDA data in a host expression.

gfortran would read device memory as if it were its own. So device data may only be named where
it is known to stay untouched; anywhere else it is copied first, or it is an error.
"""

from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host import (
    actuals,
    call_lines,
    cudafor_calls,
    device_reductions,
    fetches,
    generics,
    locations,
    scattered,
    staging,
    storage,
)
from cufc.lowering.host.arrays import values
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import rules, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.device_aliases import DeviceAlias
from cufc.semantics.host_queries import (
    holds_device_data,
    is_computed,
    is_computed_for_managed,
    is_devptr,
    is_gathered,
    may_call,
    may_get_temporary,
    mentions_cuda,
    only_reads,
)
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import Variable
from cufc.syntax import tree


class References:
    def __init__(self, rewrite: Rewrite, is_condition: bool = False) -> None:
        """A condition may guard its own operands, so its scalars are not fetched ahead."""
        self.rewrite = rewrite
        self._is_condition = is_condition

    def read(self, expr: typed.Expr, may_copy: bool = False) -> None:
        """The host needs the value of `expr`. With `may_copy`, it is known not to define it."""
        match expr:
            case _ if self.rewrite.stands_in_for(expr):
                return
            case _ if may_copy and self._is_worked_out_ahead(expr):
                return
            case typed.Designator() if expr.memory.host_reaches:
                self.name(expr)
            case typed.Substring(type=Scalar(length=None), rank=0) if may_copy:
                self.read(expr.base, may_copy)  # no temporary could be declared for the part
                self.read(expr.range, may_copy)
                return
            case typed.Call():
                self.call(expr, may_copy=may_copy)
            case typed.IntrinsicCall():
                self._intrinsic(expr, may_copy)
            case typed.StructureConstructor():
                self._structure(expr, may_copy)
            case typed.Unknown() if expr.is_call:
                for operand in expr.operands:
                    self.hand_over(operand)
                self.avoid_copies(expr)
            case typed.Unknown() if _selects_from_device(expr):
                raise expr.error
            case typed.Operation() | typed.ArrayConstructor() if holds_device_data(expr):
                raise _cannot_copy(expr)
            case typed.Unknown() if _is_unknown_intrinsic_of_objects(expr):
                raise _cannot_copy(expr)
            case _ if not isinstance(expr, typed.Designator):
                self._read_all(expr, may_copy)
        if not typed.memory_of(expr).host_reaches:
            is_late = self._is_condition or not self.rewrite.runs_once
            if may_copy and is_late and fetches.can_fetch(expr):
                assert isinstance(expr, typed.Designator)
                self.name(expr, inquiry=self.rewrite.is_specification)
                fetches.fetch(self.rewrite, expr)
                return
            if not (may_copy and self.rewrite.runs_once):
                raise SourceError(
                    expr.location,
                    f"host code cannot read '{expr.syntax.text}' here, "
                    "because it is in device memory",
                    "assign it to a host variable first",
                )
            self._copy_to_host(expr)

    def _is_worked_out_ahead(self, expr: typed.Expr) -> bool:
        """By a kernel, or else for gfortran from copies, if no transfer could fetch its parts."""
        if not device_reductions.is_runtimes(expr) and values.compute(self, expr):
            return True
        is_apart = is_gathered(expr) and not typed.memory_of(expr).host_reaches
        if self.rewrite.runs_once and (is_apart or isinstance(expr, typed.ImpliedDo)):
            staging.stage(self, [expr])
            self.read(expr, may_copy=True)
            self.rewrite.runs_once = True
            return True
        return False

    def name(self, expr: typed.Designator, as_target: bool = False, inquiry: bool = False) -> None:
        """The host needs only the address of `expr`, or for an inquiry not even that."""
        for part in expr.parts():
            for subscript in part.children()[1:]:
                self.read(subscript, may_copy=True)
            if (
                isinstance(part, typed.ComponentRef)
                and part.component.holder
                and not part.base.memory.host_reaches
            ):
                raise SourceError(
                    part.location,
                    f"host code cannot follow '{part.component.name}', "
                    f"because '{part.base.syntax.text}' is in device memory",
                    "make that object managed, "
                    "or build it on the host and assign it to the device object",
                )
        root = expr.root
        if storage.is_shadowed(root.variable) and not inquiry:
            self.rewrite.replace(
                root.syntax, self.rewrite.view(root.variable, root.syntax.text, as_target)
            )
        elif isinstance(root.variable, DeviceAlias):
            self._name_alias(root, root.variable, inquiry)

    def _name_alias(self, root: typed.VariableRef, alias: DeviceAlias, inquiry: bool) -> None:
        rewrite, pointer = self.rewrite, alias.pointer
        if inquiry or rewrite.is_replaced(root.syntax):
            return
        if not pointer:
            if not rewrite.runs_once:
                message = f"cufc cannot pass the device's copy of '{root.syntax.text}' here"
                raise SourceError(root.location, message, "make the call in a statement of its own")
            from cufc.lowering.host.directives import device_addresses

            self.name(alias.original)
            fix_operand(rewrite, alias.sought)
            pointer = rewrite.pointers[alias] = rewrite.unit.new_name(alias.name)
            device_addresses.point(rewrite, alias, pointer, if_present=alias.may_be_managed)
        rewrite.replace(root.syntax, pointer)

    def operand(self, expr: typed.Expr) -> None:
        """`expr` goes to the runtime, which takes data from any memory. Its text may repeat."""
        _refuse_scalar_result(expr)
        self._pass(expr, is_for_runtime=True)
        if isinstance(expr, typed.Designator):
            # Giving an allocatable or pointer new memory may change what its subscripts read.
            fix_operand(self.rewrite, expr, may_change=typed.holder_of(expr) is not None)

    def _pass(self, expr: typed.Expr, is_for_runtime: bool = False) -> None:
        if isinstance(expr, typed.Designator):
            if not expr.memory.host_reaches and typed.has_vector_subscript(expr):
                message = (
                    f"device data such as '{expr.syntax.text}' cannot have "
                    "a vector subscript in host code"
                )
                raise SourceError(expr.location, message, "gather the elements in a kernel loop")
            self.name(expr)
            scattered.mend_section(self.rewrite, expr, is_for_runtime)
        elif isinstance(expr, typed.Call):
            self.call(expr)
        else:
            self.read(expr, may_copy=expr.rank == 0)

    def hand_over(self, expr: typed.Expr, as_target: bool = False, on_device: bool = False) -> None:
        """`expr` is an actual argument, which gfortran must not copy."""
        if isinstance(expr, typed.Designator) and (on_device or not expr.memory.host_reaches):
            is_pointer = as_target and typed.holder_of(expr) == Attribute.POINTER
            is_apart = (
                self.rewrite.is_scattered(expr) and not is_pointer
            ) or typed.has_vector_subscript(expr)
            _refuse_scattered(expr, is_apart)
            self.name(expr, as_target)
        else:
            self._pass(expr)
        if isinstance(expr, typed.Designator) and expr.memory is not Memory.HOST and not as_target:
            actuals.reveal_stride(self.rewrite, expr)

    def rename(self, selector: typed.Expr) -> None:
        """gfortran makes no copy for ASSOCIATE, even of scattered parts."""
        if isinstance(selector, typed.Operation | typed.IntrinsicCall):
            self.read(selector, may_copy=True)
        else:
            self._pass(selector, is_for_runtime=True)

    def call(self, call: typed.Call, may_copy: bool = False) -> None:
        procedure, returns = call.procedure, list[host.Operation]()
        for dummy, actual in zip(procedure.dummies, call.arguments, strict=True):
            is_value = actual and (may_copy or (is_computed(actual) and not procedure.is_kernel))
            if actual and is_value and only_reads(procedure, dummy, actual):
                self.read(actual, may_copy=True)
            elif actual:
                self._argument(
                    call, dummy if isinstance(dummy, Variable) else None, actual, returns
                )
            if actual and isinstance(dummy, Variable) and procedure.parent.origin != "runtime":
                actuals.fit_kind(self.rewrite, procedure, dummy, actual)
        if call.passed and call.passed not in call.arguments:
            self._pass(call.passed)
        if procedure.parent.origin == "runtime":
            cudafor_calls.adapt(self.rewrite, call)
        call_lines.announce_call(self.rewrite, procedure)
        generics.name_specific(self.rewrite, call)
        self.avoid_copies(call)
        actuals.copy_back(self.rewrite, call, returns)

    def avoid_copies(self, call: typed.Expr) -> None:
        """gfortran's copy of an argument would not be present on the device."""
        if self.rewrite.scope.file.packed_objects:
            from cufc.lowering.host.directives import packed_arrays

            packed_arrays.pass_views(self.rewrite, call)
        if self.rewrite.scope.file.has_directives and isinstance(call, typed.Call):
            from cufc.lowering.host.directives import in_place

            in_place.pass_arrays(self.rewrite, call)

    def _read_all(self, expr: typed.Expr, may_copy: bool) -> None:
        rewrite, ran_once = self.rewrite, self.rewrite.runs_once
        is_loop = isinstance(expr, typed.ImpliedDo)
        rewrite.runs_once &= not is_loop
        for child in expr.children():
            self.read(child, may_copy)
        rewrite.runs_once = ran_once

    def _copy_to_host(self, expr: typed.Expr) -> None:
        rewrite = self.rewrite
        if isinstance(expr, typed.Designator):
            self.operand(expr)
            copy = rewrite.temporary_like(expr, expr.rank)
        else:
            _refuse_scalar_result(expr)
            copy = rewrite.temporary(expr.type, expr.rank)
        source = rewrite.data(expr)
        rewrite.emit(
            host.DataTransfer(
                rewrite.location, copy, source, host.Direction.DEVICE_HOST, expr.rank > 0
            )
        )
        rewrite.stand_in(expr, copy.text)
        rewrite.note_fetch(expr)

    def _argument(
        self,
        call: typed.Call,
        dummy: Variable | None,
        actual: typed.Expr,
        returns: list[host.Operation],
    ) -> None:
        """Adds to `returns` what must directly follow the call."""
        procedure = call.procedure
        if self.rewrite.stands_in_for(actual):
            return
        if dummy is None:
            self.hand_over(actual)
        elif dummy.has(Attribute.VALUE) and procedure.is_kernel:
            self.read(actual, may_copy=True)
        elif dummy.has(Attribute.ASSUMED_TYPE) and dummy.rank < 0:
            if not (dummy.has(Attribute.TARGET) or typed.memory_of(actual).host_reaches):
                _refuse_scattered(actual, self.rewrite.is_scattered(actual))
            self.operand(actual)
        elif is_computed_for_managed(dummy, actual) and self.rewrite.runs_once:
            self.read(actual)
            actuals.evaluate_in(self.rewrite, dummy.memory, actual)
        else:
            if may_get_temporary(procedure, dummy, actual):  # but it gets none in this place
                rules.check_argument_memory(procedure, dummy, actual)
            if storage.is_copied_by_caller(dummy):
                raise _cannot_copy(actual)
            on_device = procedure.is_kernel or dummy.memory is Memory.DEVICE
            if unpacked := actuals.why_not_packed(call, dummy, actual):
                _refuse_scattered(actual, self.rewrite.is_scattered(actual))
            may_launch = on_device or (dummy.memory.device_reaches and dummy.rank > 0)
            if may_launch and self.rewrite.is_scattered(actual) and self._can_gather(dummy, actual):
                _refuse_scattered(
                    actual, "*" in procedure.header.dummies and dummy.intent != Intent.IN
                )
                self._pass(actual, is_for_runtime=True)
                returns += actuals.gather(self.rewrite, procedure, dummy, actual)
                return
            is_cudas = dummy.memory is not Memory.HOST
            if dummy.has(Attribute.POINTER) and is_cudas and not procedure.is_kernel:
                _refuse_scattered(actual, self.rewrite.is_scattered(actual))
            self.hand_over(actual, as_target=dummy.has(Attribute.POINTER), on_device=on_device)
            if unpacked:
                actuals.require_no_gaps(self.rewrite, actual, unpacked)
            if set("tkr") & set(dummy.ignored) and not procedure.is_kernel:
                actuals.cast_to_dummy(self.rewrite, procedure, dummy, actual)
            elif _starts_a_sequence(dummy, actual) and self.rewrite.runs_once:
                actuals.start_sequence(self.rewrite, actual)
            if typed.memory_of(actual) is Memory.CONSTANT and on_device:
                actuals.refresh_afterwards(self.rewrite, procedure, dummy, actual)
            if dummy.is_managed_by_option and typed.memory_of(actual) is Memory.HOST:
                actuals.note_unmanaged(self.rewrite)
            may_allocate = dummy.has(Attribute.ALLOCATABLE) and dummy.intent != Intent.IN
            if may_allocate and not (procedure.is_kernel or procedure.parent.origin == "runtime"):
                actuals.migrate_afterwards(self.rewrite, actual, dummy.memory)

    def _can_gather(self, dummy: Variable, actual: typed.Expr) -> bool:
        is_plain = not (dummy.holder or getattr(actual.type, "needs_destroying", False))
        return is_plain and self.rewrite.runs_once and typed.memory_of(actual).device_reaches

    def _intrinsic(self, call: typed.IntrinsicCall, may_copy: bool) -> None:
        rewrite, name, arguments = self.rewrite, call.signature.name, call.children()
        first = arguments[0] if arguments else None
        if name in device_reductions.NAMES and first and self._device_reduction(call, first):
            return
        copies = name != "move_alloc" and call.signature.form != Form.INQUIRY
        if copies and any(map(holds_device_data, arguments)):
            raise _cannot_copy(call)
        unread = {"associated": 2, "move_alloc": 2, "same_type_as": 2}.get(
            name, call.signature.form == Form.INQUIRY
        )
        needs_address = name in ("loc", "c_loc", "c_devloc", "associated")
        for position, (key, argument) in enumerate(call.arguments.items()):
            if isinstance(argument, typed.Designator) and (
                position < unread or key in ("fptr", "mold")
            ):
                self.name(argument, as_target=name == "associated", inquiry=not needs_address)
                if needs_address:
                    scattered.mend_section(rewrite, argument)
            elif isinstance(argument, typed.Call) and position < unread:
                self.call(argument)
            else:
                self.read(argument, may_copy)
                if call.signature.form == Form.ARRAY and "mask" not in call.arguments:
                    self.announce(argument, is_written=False)
            if name in ("c_f_pointer", "c_associated") and is_devptr(argument) and key != "fptr":
                address = rewrite.text(argument.syntax)
                rewrite.replace(argument.syntax, rewrite.function(runtime.C_PTR, address))
            elif name in ("c_f_pointer", "c_associated") and _is_c_loc(argument):
                if not rewrite.may_call_impure:  # as loc is
                    continue
                # gfortran refuses the c_loc that comes through cudafor here.
                address = f"cufc_loc({rewrite.text(argument.children()[0].syntax)})"
                rewrite.replace(argument.syntax, rewrite.function(runtime.C_PTR, address))
        if name in ("c_loc", "c_devloc") and first and (name == "c_devloc" or mentions_cuda(first)):
            wrapper = runtime.C_PTR if name == "c_loc" else runtime.C_DEVPTR
            address = f"cufc_loc({rewrite.text(first.syntax)})"
            rewrite.replace(call.syntax, rewrite.function(wrapper, address))
        if locations.needs_mending(call):
            locations.mend(rewrite, call)
        if name == "move_alloc":
            fix_operand(rewrite, arguments[0])
            fix_operand(rewrite, arguments[1], may_change=True)
            actuals.migrate_afterwards(rewrite, arguments[1], typed.memory_of(arguments[0]))

    def announce(self, array: typed.Expr, is_written: bool) -> None:
        """The sanitizer does not see what libgfortran does with an array."""
        rewrite = self.rewrite
        if rewrite.unit.sanitizes and rewrite.runs_once and isinstance(array, typed.Designator):
            is_plain = array.category and not (
                self.rewrite.is_scattered(array) or typed.has_vector_subscript(array)
            )
            calls = may_call(array)
            is_seen = (
                array.rank > 0 and array.memory.host_reaches and array.memory is not Memory.HOST
            )
            if is_seen and is_plain and not (calls or array.root.variable.has(Attribute.OPTIONAL)):
                rewrite.call(runtime.CHECKED_OPERAND, rewrite.data(array), is_written)

    def _device_reduction(self, call: typed.IntrinsicCall, array: typed.Expr) -> bool:
        """False if gfortran is to do it in place."""
        rewrite, memory = self.rewrite, typed.memory_of(array)
        if not memory.device_reaches or rewrite.stands_in_for(array):
            return False
        if memory.host_reaches and "stream" not in call.arguments:
            rewrite.call(runtime.WAIT)
            return False
        if device_reductions.is_runtimes(call):
            self.operand(array)
            for argument in call.children()[1:]:
                References(rewrite).read(argument, may_copy=True)
            device_reductions.lower(rewrite, call)
            return True
        if stream := call.arguments.get("stream"):
            message = (
                f"{call.signature.name} takes stream= only for a whole reduction, "
                "of numbers of kind 8 or less"
            )
            raise SourceError(stream.location, message, "leave out stream=")
        if rewrite.runs_once:
            for argument in call.children():
                References(rewrite).read(argument, may_copy=True)
            if locations.needs_mending(call):
                locations.mend(rewrite, call)
        return rewrite.runs_once

    def _structure(self, expr: typed.StructureConstructor, may_copy: bool) -> None:
        if holds_device_data(expr):
            raise _cannot_copy(expr)
        for (*_, component), value in expr.components:
            if component.has(Attribute.POINTER) and isinstance(value, typed.Designator):
                scattered.refuse_as_component(self.rewrite, value)
                self.name(value, as_target=True)
            else:
                self.read(value, may_copy)


def _is_c_loc(expr: typed.Expr) -> bool:
    return isinstance(expr, typed.IntrinsicCall) and expr.signature.name == "c_loc"


def _starts_a_sequence(dummy: Variable, actual: typed.Expr) -> bool:
    """An element of a CUDA pointer or assumed-shape array, which gfortran would not pass as one."""
    array = actual.base.whole if isinstance(actual, typed.Indexed) and actual.rank == 0 else None
    if array is None or typed.memory_of(actual) is Memory.HOST or actual.category == "character":
        return False
    takes_sequence = dummy.rank > 0 and not (dummy.holder or dummy.is_assumed_shape)
    return takes_sequence and (
        array.is_assumed_shape or array.has(Attribute.POINTER, Attribute.ASSOCIATE)
    )


def _refuse_scalar_result(expr: typed.Expr) -> None:
    """To describe one for the runtime, gfortran would first copy it on the host."""
    if isinstance(expr, typed.Call) and not expr.rank and not typed.memory_of(expr).host_reaches:
        raise SourceError(
            expr.location,
            f"host code cannot read '{expr.syntax.text}', a scalar result in device memory",
            "give the value back in an argument, or make the result an array",
        )


def _refuse_scattered(actual: typed.Expr, is_apart: bool) -> None:
    if is_apart:
        raise SourceError(
            actual.location,
            f"cannot pass '{actual.syntax.text}', whose elements lie scattered in CUDA memory",
            "pass the whole array, or copy these elements to one",
        )


def _cannot_copy(expr: typed.Expr) -> SourceError:
    return SourceError(
        expr.location,
        f"cufc cannot copy the CUDA components of '{expr.syntax.text}' here",
        "assign the objects to variables first, in statements of their own",
    )


def _is_unknown_intrinsic_of_objects(expr: typed.Unknown) -> bool:
    is_intrinsic = isinstance(expr.syntax, tree.Apply) and isinstance(expr.syntax.base, tree.Name)
    return is_intrinsic and any(map(holds_device_data, expr.operands))


def _selects_from_device(expr: typed.Unknown) -> bool:
    if not (isinstance(expr.syntax, tree.Member | tree.Apply) and expr.operands):
        return False
    base = expr.operands[0]
    return base.location == expr.location and not typed.memory_of(base).host_reaches
