"""Turns an array expression of host code into one over operands, which a region can compute.

The host evaluates its scalars and extents, and sends what only it has or can compute.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from cufc.analysis import aliasing, array_syntax, paths
from cufc.analysis.array_syntax import name_of
from cufc.ir import host, runtime
from cufc.ir.types import INDEX, Memory
from cufc.lowering.device.array_elements import Reshaped, Shifted
from cufc.lowering.host.arrays import kernels, products
from cufc.lowering.host.arrays.kernels import ArrayKernel, Operand, data_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.equality import key_of
from cufc.semantics.host_queries import may_call, mentions_cuda
from cufc.semantics.symbols import Assumed


class Reader(Protocol):
    """`References`, which in turn calls on this package."""

    rewrite: Rewrite

    def read(self, expr: typed.Expr, may_copy: bool = False) -> None: ...
    def operand(self, expr: typed.Expr) -> None: ...


@dataclass
class Shaped:
    expr: typed.Expr  # over operands
    extents: list[str] = field(default_factory=list)  # in host code, of kind 8


@dataclass
class Use:
    """Of the user's array, where it lies."""

    place: typed.Designator
    data: host.Data
    is_in_step: bool  # each element of the result reads only the matching one


class Operands:
    def __init__(
        self, reader: Reader, targets: Sequence[typed.Expr] = (), is_masked: bool = False
    ) -> None:
        self.reader, self.rewrite = reader, reader.rewrite
        self.uses: list[Use] = []
        self._targets = targets
        self._is_masked = is_masked  # so the host must not compute elements that are left out
        self._work: set[typed.Expr] = set()
        self._known: dict[Hashable, Shaped] = {}
        self._own: list[Operand] = []  # the user's data, and the temporaries that hold values

    def finish(self) -> None:
        """No kernel after the next one reads these operands."""
        for operand in self._own:
            operand.read_with = [each.place for each in self.uses]

    def bind(self, expr: typed.Expr, is_in_step: bool = True) -> Shaped:
        if not expr.rank:
            return Shaped(self._scalar(expr))
        self._work |= array_syntax.device_work(expr)
        return self._bind(expr, is_in_step)

    def _bind(self, expr: typed.Expr, is_in_step: bool) -> Shaped:
        if not expr.rank:
            return Shaped(self._scalar(expr))
        if isinstance(expr, typed.Designator) and array_syntax.is_mappable(expr):
            return self._array(expr, is_in_step)
        is_masked = self._is_masked and is_in_step and array_syntax.is_elemental(expr)
        is_work = expr in self._work or (is_masked and array_syntax.is_computable(expr))
        if not is_work or array_syntax.is_total(expr) or self._looks_at_target(expr):
            return self._sent(expr)
        if isinstance(expr, typed.IntrinsicCall) and not array_syntax.is_elemental(expr):
            return self._transformed(expr)
        parts = [self._bind(child, is_in_step) for child in expr.children()]
        bound = [part.expr for part in parts]
        extents = self.conform(expr, *(part.extents for part in parts))
        if isinstance(expr, typed.Operation):
            return Shaped(replace(expr, operands=bound), extents)
        if isinstance(expr, typed.Call):
            given = iter(bound)
            actuals = [each and next(given) for each in expr.arguments]
            return Shaped(replace(expr, arguments=actuals), extents)
        assert isinstance(expr, typed.IntrinsicCall)
        arguments = dict(zip(expr.arguments, bound, strict=True))
        return Shaped(replace(expr, arguments=arguments), extents)

    def argument(self, call: typed.IntrinsicCall, key: str, earlier: dict[str, Shaped]) -> Shaped:
        """Of an intrinsic that is not elemental. `earlier` has those before it."""
        given, rewrite = call.arguments[key], self.rewrite
        if not (key == "mask" and "array" in earlier and array_syntax.is_optional(given)):
            return self.bind(given, is_in_step=False)
        extents = kernels.pinned(rewrite, earlier["array"].extents)
        mask = kernels.new_array(rewrite, given.type, extents)
        self.reader.operand(given)
        choice = host.If(rewrite.location, f"cufc_present({given.syntax.text})")
        otherwise = data_of(kernels.scalar(rewrite, given.type, ".true."))
        rewrite.emit(choice)
        for body, source in (choice.body, rewrite.data(given)), (choice.otherwise, otherwise):
            with rewrite.inside(body):
                kernels.transfer(rewrite, data_of(mask), source, reallocates=False)
        return Shaped(mask, extents)

    def _looks_at_target(self, expr: typed.Expr) -> bool:
        """Whether it is a function that may read, beside its arguments, what the kernel stores."""
        if not isinstance(expr, typed.Call):
            return False
        effects = aliasing.unlisted(self.rewrite.unit.facts.accesses.of_expression(expr))
        places = (each for each in self._targets if isinstance(each, typed.Designator))
        return any(aliasing.may_read(effects, paths.path_of(each)) for each in places)

    def conform(self, expr: typed.Expr, *shapes: list[str]) -> list[str]:
        """Stops the program unless all that are not scalar are equal."""
        first, *others = [shape for shape in shapes if shape] or [[]]
        pairs = (pair for other in others for pair in zip(first, other, strict=False))
        if differs := [f"{one} /= {two}" for one, two in pairs if one != two]:
            problem = f"the shapes in '{expr.syntax.text[:80]}' do not conform"
            kernels.require(self.rewrite, " .or. ".join(differs), problem)
        return first

    def on_host(self, expr: typed.Expr) -> str:
        self.reader.read(expr, may_copy=True)
        return self.rewrite.text(expr.syntax)

    def _scalar(self, expr: typed.Expr) -> typed.Expr:
        if expr.value is not None:
            return typed.Constant(expr.syntax, expr.type, 0, value=expr.value)
        if isinstance(expr, typed.Designator) and not expr.memory.host_reaches:
            if not any(aliasing.may_share(target, expr) for target in self._targets):
                return self._in_place(expr)
        return kernels.scalar(self.rewrite, expr.type, self.on_host(expr), _name_for(expr))

    def _integer(self, text: str) -> typed.Expr:
        return kernels.scalar(self.rewrite, INDEX, f"cufc_int({text}, 8)")

    def _in_place(self, place: typed.Designator, keeps_bounds: bool = False) -> typed.VariableRef:
        rewrite = self.rewrite
        self.reader.operand(place)
        fix_operand(rewrite, place, may_change=True)
        data = rewrite.data(place)
        if data.holder:
            problem = f"'{place.syntax.text}' has no memory"
            kernels.require(rewrite, f".not. {data.presence}", problem)
        return self.named(place, data if keeps_bounds else replace(data, bounds_of=""))

    def named(self, place: typed.Designator, data: host.Data) -> typed.VariableRef:
        named = kernels.operand(self.rewrite, data, place.type, _name_for(place))
        assert isinstance(named.variable, Operand)
        named.variable.is_users, named.variable.place = True, place
        self._own.append(named.variable)
        if place.whole and place.whole.is_assumed_size:
            named.variable.assumes = Assumed.SIZE
        return replace(named, syntax=place.syntax)

    def _array(self, place: typed.Designator, is_in_step: bool) -> Shaped:
        if is_packed_first(self.rewrite, place):
            self.reader.operand(place)
            return self._copied(place, self.rewrite.data(place))
        if typed.has_vector_subscript(place):
            found = self.gathered(place, is_in_step)
            assert isinstance(found.expr, typed.Indexed)
            self.uses.append(Use(place, data_of(found.expr.base), is_in_step))
            return found
        found = self.section(place)
        self.uses.append(Use(place, data_of(found.expr), is_in_step))
        return found

    def knows(self, place: typed.Expr) -> bool:
        return _key(place) in self._known

    def section(self, place: typed.Designator) -> Shaped:
        """Places that are spelled alike are one operand."""
        if not self.knows(place):
            named = self._in_place(place)
            self._known[_key(place)] = Shaped(named, _extents_of(data_of(named)))
        return self._known[_key(place)]

    def gathered(self, place: typed.Designator, is_in_step: bool) -> Shaped:
        """For a place with vector subscripts."""
        assert isinstance(place, typed.Indexed)
        base = self._in_place(place.base, keeps_bounds=True)
        text, subscripts, extents = data_of(base).text, [], []
        for axis, subscript in enumerate(place.subscripts, 1):
            if isinstance(subscript, typed.Triplet):
                bound = self._triplet(subscript, text, axis)
            else:
                bound = self.bind(subscript, is_in_step and place.rank == 1)
            subscripts.append(bound.expr)
            extents += bound.extents
        return Shaped(replace(place, base=base, subscripts=subscripts), extents)

    def _triplet(self, triplet: typed.Triplet, array: str, axis: int) -> Shaped:
        first = f"cufc_lbound({array}, {axis}, 8)"
        defaults = first, f"{first} + cufc_size({array}, {axis}, 8) - 1", "1"
        given = triplet.lower, triplet.upper, triplet.stride
        lower, upper, stride = (
            self._integer(self.on_host(each) if each else default)
            for each, default in zip(given, defaults, strict=True)
        )
        texts = (data_of(each).text for each in (lower, upper, stride))
        count = self.rewrite.function(runtime.TRIPS, *texts)
        return Shaped(replace(triplet, lower=lower, upper=upper, stride=stride), [count])

    def _sent(self, expr: typed.Expr) -> Shaped:
        rewrite = self.rewrite
        if not self.knows(expr):
            self.reader.read(expr, may_copy=True)
            if mentions_cuda(expr):
                rewrite.call(runtime.WAIT)
            is_stored = isinstance(expr, typed.Designator) and expr.value is None
            if is_stored and _is_plain_host_array(rewrite, expr):
                fix_operand(rewrite, expr)
                source = rewrite.data(expr)
            else:
                source = rewrite.temporary(expr.type, expr.rank)
                rewrite.assign(source.text, rewrite.right_side(expr))
            rewrite.unit.note(expr.location, f"'{expr.syntax.text}' is copied to the device")
            self._known[_key(expr)] = self._copied(expr, source)
        return self._known[_key(expr)]

    def _copied(self, expr: typed.Expr, source: host.Data) -> Shaped:
        copy = replace(self.rewrite.temporary(expr.type, expr.rank), memory=Memory.DEVICE)
        kernels.transfer(self.rewrite, copy, source, reallocates=True)
        named = kernels.operand(self.rewrite, replace(copy, bounds_of=""), expr.type, "copy")
        return Shaped(named, _extents_of(copy))

    def stored(self, value: Shaped, masks: Sequence[typed.Expr] = ()) -> Shaped:
        """Computes it now, into a temporary."""
        extents = kernels.pinned(self.rewrite, value.extents)
        copy = kernels.new_array(self.rewrite, value.expr.type, extents)
        kernel = ArrayKernel(self.rewrite, extents)
        kernel.store(copy, value.expr, masks)
        kernel.launch()
        self._own.append(kernels.variable_of(copy))
        return Shaped(copy, extents)

    def factors(self, call: typed.IntrinsicCall) -> tuple[list[products.Factor], list[str]]:
        """Those of a MATMUL, each in device memory, and the extents of its result."""
        earlier, factors, shapes = len(self.uses), [], []
        for factor in products.factors_of(call):
            bound = self.bind(factor.array, is_in_step=False)
            if not isinstance(bound.expr, typed.VariableRef):
                bound = self.stored(bound)
            factors.append(replace(factor, array=bound.expr))
            shapes.append(bound.extents[::-1] if factor.is_transposed else bound.extents)
        del self.uses[earlier:]
        self.rewrite.unit.note(call.location, "matmul runs on cuBLAS")
        return factors, kernels.pinned(self.rewrite, self._product_extents(call, *shapes))

    def _product_extents(self, call: typed.Expr, first: list[str], second: list[str]) -> list[str]:
        self.conform(call, first[-1:], second[:1])
        return first[:-1] + second[1:]

    def _transformed(self, call: typed.IntrinsicCall) -> Shaped:
        name, parts = name_of(call), dict[str, Shaped]()
        if products.is_for_cublas(self.rewrite, call):
            factors, extents = self.factors(call)
            product = kernels.new_array(self.rewrite, call.type, extents)
            products.multiply(self.rewrite, product, factors)
            return Shaped(product, extents)
        if name == "reshape":
            return self._reshaped(call)
        for key, argument in in_order(call):
            if key == "ncopies" or (key == "shift" and not argument.rank):
                parts[key] = Shaped(self._integer(self.on_host(argument)))
                continue
            earlier = len(self.uses)
            parts[key] = self.argument(call, key, parts)
            if argument in self._work and _is_dear_to_repeat(name, key, argument):
                parts[key] = self.stored(parts[key])
                del self.uses[earlier:]
        extents = self._result_extents(call, parts)
        if "shift" in parts and not parts["shift"].extents:
            return Shaped(self._shifted(call, parts), extents)
        bound = replace(call, arguments={key: part.expr for key, part in parts.items()})
        return Shaped(bound, extents)

    def _shifted(self, call: typed.IntrinsicCall, parts: dict[str, Shaped]) -> Shifted:
        source, shift, axis = parts["array"], parts["shift"].expr, _dim_of(call) - 1
        text, extent = data_of(shift).text, source.extents[axis]
        boundary = None
        if name_of(call) == "cshift":
            self.rewrite.assign(text, f"cufc_modulo({text}, cufc_greater({extent}, 1_8))")
        else:
            self.rewrite.assign(text, f"cufc_greater(cufc_lesser({text}, {extent}), -{extent})")
            zero = ".false." if call.category == "logical" else "0"
            given = parts.get("boundary")
            boundary = given.expr if given else kernels.scalar(self.rewrite, call.type, zero)
        return Shifted(call.syntax, call.type, call.rank, source.expr, axis, shift, boundary)

    def _result_extents(self, call: typed.IntrinsicCall, parts: dict[str, Shaped]) -> list[str]:
        shapes = {key: part.extents for key, part in parts.items()}
        first = shapes[call.signature.parameters[0].name]
        dim = _dim_of(call)
        others = [*first[: dim - 1], *first[dim:]]
        match name_of(call):
            case "transpose":
                return first[::-1]
            case "matmul":
                return self._product_extents(call, first, shapes["matrix_b"])
            case "spread":
                copies = f"cufc_greater({data_of(parts['ncopies'].expr).text}, 0_8)"
                return [*first[: dim - 1], copies, *first[dim - 1 :]]
            case "cshift" | "eoshift":
                self.conform(call, others, shapes["shift"], shapes.get("boundary", []))
                return first
        self.conform(call, first, shapes.get("mask", []))
        return others

    def _reshaped(self, call: typed.IntrinsicCall) -> Shaped:
        source = self._bind(call.arguments["source"], is_in_step=False)
        shape = self.rewrite.temporary(INDEX, 1).text
        self.rewrite.assign(shape, f"cufc_int({self.on_host(call.arguments['shape'])}, 8)")
        extents = [f"{shape}({axis})" for axis in range(1, call.rank + 1)]
        kernels.require(
            self.rewrite,
            f"cufc_any({shape} < 0) .or. {'*'.join(extents)} > {'*'.join(source.extents)}",
            "the source of reshape does not fill its shape",
        )
        given = [*map(self._integer, extents)]
        return Shaped(Reshaped(call.syntax, call.type, call.rank, source.expr, given), extents)


def in_order(call: typed.IntrinsicCall) -> list[tuple[str, typed.Expr]]:
    """Its arguments, with the array first."""
    return sorted(call.arguments.items(), key=lambda each: each[0] != "array")


def is_packed_first(rewrite: Rewrite, place: typed.Designator) -> bool:
    """A kernel's strides are whole elements, and a complex number aligns to half of one."""
    is_apart = place.category == "complex" and rewrite.is_scattered(place)
    return is_apart and not typed.has_vector_subscript(place)


def _is_plain_host_array(rewrite: Rewrite, place: typed.Expr) -> bool:
    assert isinstance(place, typed.Designator)
    is_apart = rewrite.is_scattered(place) or typed.has_vector_subscript(place)
    is_named = place.root.variable.has(Attribute.PARAMETER, Attribute.ASSOCIATE)
    return place.memory.host_reaches and not (is_apart or is_named)


def _is_dear_to_repeat(name: str, key: str, argument: typed.Expr) -> bool:
    """Whether an argument whose elements are each read many times is worth a temporary."""
    chain = array_syntax.chain_of(argument)
    if name == "matmul":
        return any(array_syntax.array_operands(e) and name_of(e) != "transpose" for e in chain)
    is_repeated = name == "spread" or key in ("shift", "boundary")
    return is_repeated and any(map(array_syntax.loops_for_each_element, chain))


def _dim_of(call: typed.IntrinsicCall) -> int:
    dim = call.arguments["dim"].value if "dim" in call.arguments else 1
    assert isinstance(dim, int)
    return dim


def _key(expr: typed.Expr) -> Hashable:
    return key_of(expr) if isinstance(expr, typed.Designator) and not may_call(expr) else expr


def _extents_of(data: host.Data) -> list[str]:
    return [f"cufc_size({data.text}, {axis}, 8)" for axis in range(1, data.rank + 1)]


def _name_for(expr: typed.Expr) -> str:
    if not isinstance(expr, typed.Designator):
        return "value"
    return next(part.whole.name for part in reversed(expr.parts()) if part.whole)
