"""Assignment of types whose components, at any depth, have a defined assignment.

gfortran gets nested and array cases wrong, so its text has the calls and no bindings.
"""

from dataclasses import dataclass, field

from generators.procedures import Procedure, either

SIZE = 4
_MOST_INTEGERS = 6


@dataclass
class Type:
    name: str
    parent: "Type | None" = None
    components: list = field(default_factory=list)  # a name, a Type or None, and an extent or 0
    assignment: str = ""  # bound, generic or none

    def parts(self):
        """The designator and the Type of each scalar that it holds directly."""
        if self.parent:
            yield f"%{self.parent.name}", self.parent
        for name, type, extent in self.components:
            for subscript in [f"({n + 1})" for n in range(extent)] or [""]:
                yield f"%{name}{subscript}", type

    def integers(self):
        return [
            path + rest
            for path, type in self.parts()
            for rest in (type.integers() if type else [""])
        ]

    def spelled_out(self, left, right, is_component=False):
        """A generic interface serves the statement, but not the components of another type."""
        if self.assignment == "bound" or (self.assignment == "generic" and not is_component):
            return [f"call set_{self.name}({left}, {right})"]
        lines = []
        for path, type in self.parts():
            plain = [f"{left}{path} = {right}{path}"]
            lines += type.spelled_out(left + path, right + path, True) if type else plain
        return lines

    def definition(self):
        lines = [f"type{f', extends({self.parent.name})' if self.parent else ''} :: {self.name}"]
        for name, type, extent in self.components:
            declared = f"type({type.name})" if type else "integer"
            lines.append(f"{declared} :: {name}{f'({extent})' if extent else ''}")
        setter = f"set_{self.name}"
        if self.assignment == "bound":
            bindings = [f"procedure :: {setter}", f"generic :: assignment(=) => {setter}"]
            lines += either(["contains", *bindings], [])
        lines.append("end type")
        if self.assignment == "generic":
            lines += either(
                ["interface assignment(=)", f"module procedure {setter}", "end interface"], []
            )
        return lines

    def setter(self, dice):
        integers = self.integers()
        passed = "class" if self.assignment == "bound" else "type"
        kept = dice.pick("", f" - 2 * left{integers[0]}")
        body = [f"left{integers[0]} = right{integers[-1]} + {dice.randint(1, 9)}00{kept}"]
        body += [f"left{path} = right{integers[0]} + 1000" for path in integers[1:2]]
        return [
            f"elemental attributes(device) subroutine set_{self.name}(left, right)",
            f"{passed}({self.name}), intent(inout) :: left",
            f"type({self.name}), intent(in) :: right", *body, "end subroutine",
        ]  # fmt: skip


def _types(dice):
    """The last holds the others."""
    own = [("v", None, 0), ("w", None, 0)][: dice.randint(1, 2)]
    types = [Type("t0", None, own, dice.pick("bound", "bound", "bound", "generic"))]
    for number in range(1, dice.pick(1, 2, 2, 2, 3, 3, 4)):
        type = Type(f"t{number}")
        if dice.chance(0.3):
            type.parent = types[-1]
        else:
            type.components.append((f"c{number}", types[-1], dice.pick(0, 0, 2)))
        if dice.chance(0.6):
            other = (f"d{number}", dice.pick(None, None, *types), 0)
            type.components.insert(dice.randint(0, 1), other)
        if not type.parent:
            type.assignment = dice.pick("", "", "", "", "", "bound", "generic")
        if len(type.integers()) > _MOST_INTEGERS:
            break
        types.append(type)
    return types


def _statement(dice):
    """A statement, the subscripts that it assigns to, its right side, and a mask on `i`."""
    one, other = dice.randint(1, SIZE), dice.randint(1, SIZE)
    right = dice.pick("y", "(y)", f"y({SIZE}:1:-1)", f"x({SIZE}:1:-1)", "cshift(x, 1)", "x")
    scalar = dice.pick(f"y({other})", f"x({other})", f"(x({other}))", "merge(x(1), y(2), one > 1)")
    everything, odd = f"1, {SIZE}", f"mod([(i, i = 1, {SIZE})], 2) == one"
    return dice.pick(
        ([f"x({one}) = {scalar}"], f"{one}, {one}", scalar),
        ([f"if (one == 1) x({dice.hidden(one)}) = {scalar}"], f"{one}, {one}", scalar),
        ([f"associate (z => x({one}))", f"z = {scalar}", "end associate"], f"{one}, {one}", scalar),
        ([f"x = {right}"], everything, right),
        ([f"x = {scalar}"], everything, scalar),
        ([f"x(2:) = x(:{SIZE - 1})"], f"2, {SIZE}", "cshift(x, -1)"),
        ([f"where ({odd}) x = {right}"], f"1, {SIZE}, 2", right),
        ([f"forall (i = 2:{SIZE}) x(i) = y(i - 1)"], f"2, {SIZE}", "cshift(y, -1)"),
        ([f"forall (i = 2:{SIZE}) x(i) = x(i - 1)"], f"2, {SIZE}", "cshift(x, -1)"),
        ([f"do concurrent (i = 1:{SIZE})", "x(i) = y(i)", "end do"], everything, "y"),
    )


def write(dice):
    types = _types(dice)
    type = types[-1]
    tested, subscripts, right = _statement(dice)
    calls = type.spelled_out("x(i)", "old(i)")
    integers = type.integers()
    lines = [
        f"type({type.name}) :: x({SIZE}), y({SIZE}), old({SIZE})", "integer :: i",
        f"do i = one, {SIZE}",
        *(f"x(i){path} = {n}0 + i; y(i){path} = -{n}0 - i" for n, path in enumerate(integers)),
        "end do",
        *either(tested, [f"old = {right}", f"do i = {subscripts}", *calls, "end do"]),
        f"do i = one, {SIZE}", *(f"call put(x(i){path})" for path in integers), "end do",
    ]  # fmt: skip
    return Procedure(
        lines,
        specification=[line for each in types for line in each.definition()],
        siblings=[line for each in types if each.assignment for line in each.setter(dice)],
    )
