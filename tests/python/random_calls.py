"""Random procedures, which tell what they get and change what they may, and a model of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import random_elements as elements
from random_elements import BOX, CODES, NUMBERS, PAIR, TEXT, Element, brackets

import cufc

_HOLDERS = ("allocatable", "pointer")
_NEW_CODE, _NEW_LENGTH, _FIXED_LENGTH = 40, 5, 4


class Data(NamedTuple):
    codes: Any
    lower_bounds: tuple[int, ...]
    length: int = 0  # of a string, or 1 for an extension


@dataclass
class Dummy:
    """Or the result. Explicit bounds and lengths depend on the first dummy, n."""

    name: str
    element: Element
    type: str
    rank: int
    form: str
    intent: str
    is_optional: bool
    memory: str
    lower_bounds: tuple[int, ...]  # that it declares, or that it is allocated with
    action: str  # of an allocatable or a pointer
    is_target: bool

    @property
    def is_interoperable(self):
        is_refused = self.type in ("character(4)", "character(n + 3)") or self.element is BOX
        if self.name == "r":
            return self.element in NUMBERS and self.form == "scalar"
        if self.is_holder and not self.rank and (self.is_optional or self.element is PAIR):
            return False  # gfortran takes an empty one for absent, and Python refuses the record
        if self.element is TEXT:
            return not is_refused and self.form in ("scalar", "assumed", *_HOLDERS)
        return not (is_refused or (self.form == "value" and self.is_optional))

    @property
    def is_holder(self):
        return self.form in _HOLDERS

    @property
    def may_change(self):
        return self.intent != "in" and self.form != "value"

    @property
    def is_given(self):
        if self.name == "r" or self.is_holder:
            return self.intent != "out"
        return self.intent != "out" or self.rank > 0 or self.type in ("character(*)", "class(box)")

    @property
    def is_returned(self):
        if self.is_holder or not self.is_given:
            return self.may_change
        return self.intent in ("out", "inout") and not (self.rank or self.element is BOX)

    def explicit_shape(self, n):
        return (2, n, 3)[-self.rank :][::-1] if self.rank > 1 else (n,) * self.rank

    def length(self, n):
        return {"character(n + 3)": n + 3, "character(4)": _FIXED_LENGTH}.get(self.type, 0)

    def declaration(self):
        shape = ""
        if self.is_holder:
            shape = brackets([":"] * self.rank)
        elif self.form in ("assumed", "contiguous"):
            shape = brackets([f"{lower}:" for lower in self.lower_bounds])
        elif self.form == "explicit":
            shape = elements.bounds(self.lower_bounds, self.explicit_shape("n"))
        attributes = [self.form] if self.form in ("value", "contiguous", *_HOLDERS) else []
        attributes += [f"intent({self.intent})"] if self.intent and self.name != "r" else []
        attributes += ["optional"] if self.is_optional else []
        attributes += ["target"] if self.is_target else []
        attributes += [self.memory] if self.memory != "host" else []
        lines = [f"{', '.join([self.type, *attributes])} :: {self.name}{shape}"]
        if self.memory == "device":
            lines += [f"{self.type}, allocatable :: {self.name}_host{brackets([':'] * self.rank)}"]
        return lines

    def statements(self):
        name, lines = self.name, []
        if self.intent != "out":
            lines = self._using([*self._noting_length(), elements.noting(name, self.rank, "@")])
            lines += self._changing(f"mod(code(@) + 1, {CODES})") if self.may_change else []
        elif not self.is_holder:
            lines = self._noting_length() + self._changing(_NEW_CODE)
        if self.is_holder and self.intent != "out":
            test = "allocated" if self.form == "allocatable" else "associated"
            lines = [f"if ({test}({name})) then", *lines, "else", "call note([-1])", "end if"]
        if self.is_holder and self.may_change:
            lines += self._acting()
        if self.is_optional:
            lines = [f"if (present({name})) then", *lines, "else", "call note([-2])", "end if"]
        return lines

    def _noting_length(self):
        if self.type == "class(box)":
            # gfortran gives an empty array no dynamic type.
            guard = f"if (size({self.name}) > 0) " * bool(self.rank)
            return [f"{guard}call note([merge(0, 1, same_type_as({self.name}, box()))])"]
        return [f"call note([len({self.name})])"] if self.element is TEXT else []

    def _using(self, lines):
        """@ stands for its values on the host."""
        if self.memory != "device":
            return [line.replace("@", self.name) for line in lines]
        host = f"{self.name}_host"
        return [f"{host} = {self.name}", *(line.replace("@", host) for line in lines)]

    def _changing(self, codes):
        back = [f"{self.name}{brackets([':'] * self.rank)} = @"] if self.memory == "device" else []
        return self._using([f"call put(@, {codes})", *back])

    def _acting(self):
        name = self.name
        lines = [f"if (allocated({name})) deallocate({name})"]
        lines = [f"nullify({name})"] if self.form == "pointer" else lines
        if self.action == "replace":
            type = {"character(:)": f"character({_NEW_LENGTH}) :: ", "class(box)": "crate :: "}
            bounds = elements.bounds(self.lower_bounds, self.explicit_shape("n"))
            lines += [f"allocate({type.get(self.type, '')}{name}{bounds})"]
            lines += self._changing(_NEW_CODE)
        return [] if self.action == "keep" else lines

    def after(self, data, n, notes):
        """The model of `statements`."""
        if self.intent != "out" and data is None:
            notes.append(-1)
        elif self.intent != "out" or not self.is_holder:
            data = data or Data(np.zeros(self.explicit_shape(n), int), (1,) * self.rank)
            if self.element is TEXT or (self.type == "class(box)" and data.codes.size):
                notes.append(self.length(n) or data.length)
            lower_bounds = data.lower_bounds if self.is_holder else self.lower_bounds
            if self.intent == "out":
                data = data._replace(codes=np.full(data.codes.shape, _NEW_CODE))
            else:
                notes += elements.notes_of(data.codes, lower_bounds)
                data = data._replace(codes=data.codes + self.may_change)
        if self.is_holder and self.may_change and self.action != "keep":
            length = {"character(:)": _NEW_LENGTH, "class(box)": 1}.get(self.type, 0)
            new = Data(np.full(self.explicit_shape(n), _NEW_CODE), self.lower_bounds, length)
            data = new if self.action == "replace" else None
        return data and data._replace(codes=np.asarray(data.codes % self.element.count))

    def random_argument(self, rng, n, module):
        """What Python passes, and its model."""
        if self.is_holder and rng.random() < 0.2:
            return None, None
        is_explicit = self.form == "explicit"
        shape = self.explicit_shape(n) if is_explicit else elements.random_shape(rng, self.rank)
        if self.element is BOX:
            return self._random_boxes(rng, tuple(max(each, 1) for each in shape), shape, module)
        codes = elements.random_codes(rng, self.element, shape)
        length = (self.length(n) or rng.randint(3, 6)) if self.element is TEXT else 0
        data = Data(codes, (1,) * self.rank, length)
        if not self.rank:
            value = self.element.value_of(int(codes))
            if self.element is TEXT and not self.length(n):
                value = length if self.intent == "out" else value.ljust(length)
            return value, data
        values = elements.array_of(self.element, codes, length)
        if self.form in ("assumed", "pointer") or self.element is TEXT:
            return elements.scattered(rng, values, self.memory), data
        is_host = self.memory == "host"
        return values if is_host else cufc.to_device(values, memory=self.memory), data

    def _random_boxes(self, rng, shape, wanted, module):
        """As a list, or as a section of a component."""
        is_extended = self.type == "class(box)" and rng.random() < 0.5
        make = module.crate if is_extended else module.box
        is_section = self.form in ("assumed", "pointer") and self.rank
        whole, section = elements.random_section(rng, shape) if is_section else (shape, ...)
        codes = elements.random_codes(rng, BOX, whole)

        def boxes(part):
            return [*map(boxes, part)] if part.ndim else make(BOX.value_of(part))

        value = boxes(codes)
        if self.rank and (is_section or self.is_target or rng.random() < 0.5):
            name = f"{self.type.partition('(')[0]}{self.rank}"
            value = getattr(module.shelf(**{name: value}), name)
            value = value[section] if is_section else value
        codes = codes[section]
        if self.form == "explicit" and shape != wanted:
            codes = codes[tuple(map(slice, wanted))]
        return value, Data(codes, (1,) * self.rank, int(is_extended))


def random_dummy(rng, name):
    element = rng.choice([rng.choice(NUMBERS)] * 3 + [TEXT, TEXT, PAIR, BOX, BOX])
    rank = rng.choice([0, 0, 1, 1, 2] + [3] * (element is not BOX))
    forms = ["explicit", "assumed", "assumed", "contiguous"] if rank else ["scalar"] * 2
    forms += ["value"] if not rank and element not in (TEXT, BOX) else []
    form = rng.choice(["explicit" if rank else "scalar"] if name == "r" else forms)
    form = rng.choice([form, form, form, *_HOLDERS])
    intent = "out" if name == "r" else rng.choice(["in", "out", "inout", "inout"])
    intent = (
        "" if form == "value" or (intent == "inout" and rank and rng.random() < 0.3) else intent
    )
    type = element.type
    if element is TEXT:
        free = ["character(n + 3)"] + ["character(*)"] * (name != "r")
        type = rng.choice(["character(4)", *(["character(:)"] * 2 if form in _HOLDERS else free)])
    elif element is BOX and (rng.random() < 0.5 or (name == "r" and form not in _HOLDERS)):
        type = "type(box)"
    may_be_cuda = element in NUMBERS and rank and name != "r"
    memory = rng.choice(["host", "host", "device", "managed"]) if may_be_cuda else "host"
    actions = ["replace"] * 2 + ["drop"] * (name != "r") + ["keep"] * 2 * (intent != "out")
    is_optional = name != "r" and rng.random() < 0.3
    lower_bounds = tuple(rng.randint(-2, 2) for _ in range(rank))
    return Dummy(
        name, element, type, rank, form, intent, is_optional, memory, lower_bounds,
        rng.choice(actions), name != "r" and form != "pointer" and rng.random() < 0.25,
    )  # fmt: skip


class Procedure:
    def __init__(self, rng, name):
        self.name = name
        self.dummies = [random_dummy(rng, f"a{at}") for at in range(rng.randint(1, 7))]
        self.results = [random_dummy(rng, "r")] if rng.random() < 0.6 else []
        has_text = any(each.element is TEXT for each in self.dummies + self.results)
        for each in self.dummies:  # Python refuses these
            if each.form == "value" and (has_text or each.element is PAIR):
                each.is_optional = False
        self.is_bind_c = all(each.is_interoperable for each in self.dummies + self.results)
        self.is_bind_c &= rng.random() < 0.7

    def source(self):
        parts, kind = self.dummies + self.results, "function" if self.results else "subroutine"
        names = brackets(["n", *(each.name for each in self.dummies)])
        lines = [f"{kind} {self.name}{names}{' result(r)' * len(self.results)}"]
        lines[0] += " bind(c)" * self.is_bind_c
        lines += ["integer, intent(in) :: n", *(x for each in parts for x in each.declaration())]
        lines += [line for each in parts for line in each.statements()]
        return "\n".join([*lines, f"end {kind}"])

    def check(self, rng, module, earlier):
        """`earlier` has what allocatables and pointers were returned, which is passed again."""
        n, given, notes, expected = rng.randint(0, 3), {}, [], {}
        for each in self.dummies + self.results:
            data = None
            if each.is_given and each.is_optional and rng.random() < 0.4:
                notes.append(-2)
                expected[each.name] = None
                continue
            if each.is_given:
                given[each.name], data = earlier.get(each.name) or each.random_argument(
                    rng, n, module
                )
            expected[each.name] = each.after(data, n, notes)
        returned = [each for each in self.results + self.dummies if each.is_returned]
        outputs = self._call(rng, module, n, given)
        outputs = outputs if len(returned) > 1 else [outputs][: len(returned)]
        assert module.notes.tolist() == notes
        found = given | dict(zip((each.name for each in returned), outputs, strict=True))
        for each in self.dummies + self.results:
            value, data = found.get(each.name), expected[each.name]
            assert (value is None) == (data is None), each.name
            if data and (each.may_change or each.rank):
                codes = elements.codes_in(each.element, value, each.rank)
                is_longer = each.element is BOX and not data.codes.size
                assert is_longer or np.array_equal(codes, data.codes), each.name
        holders = (each.name for each in returned if each.is_holder)
        return {name: (found[name], expected[name]) for name in holders if expected[name]}

    def _call(self, rng, module, n, given):
        """Some arguments are positional."""
        keywords, arguments = dict(given), []
        for each in (each for each in self.dummies if each.is_given):
            if each.name not in keywords or rng.random() < 0.1:
                break
            arguments.append(keywords.pop(each.name))
        module.notes = np.zeros(0, int)
        return getattr(module, self.name)(n, *arguments, **keywords)


def source(procedures):
    lines = ["module random_calls", "use elements", "contains"]
    return "\n".join([*lines, *(each.source() for each in procedures), "end module\n"])
