"""The kinds and values that cufc gives to constant expressions, against gfortran's.

Both compile one module of named constants, and gfortran's answers are read from its module file.
"""

import itertools
import math
import random
import re

import pytest

from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.semantics.checker import initial_value
from cufc.semantics.intrinsics import all_names, signatures_of

CATEGORIES = {"i": "integer", "r": "real", "c": "complex", "l": "logical", "s": "character"}
KINDS = {"i": (2, 4, 8), "r": (4, 8, 16), "c": (4, 8), "l": (1, 4, 8), "s": (1,)}
NOT_IN_GFORTRAN_12 = ("c_devloc", "ieee_fma", "inot", "int_ptr_kind")
REAL_KINDS = (4, 8, 10, 16)


def both_answers(folder, constants, declarations=(), flags=()):
    """For each (type, expression) that gfortran accepts: the expression, its value, and cufc's."""
    lines = {
        at: f"{type}, parameter :: p{at} = {text}" for at, (type, text) in enumerate(constants)
    }

    def module(name):
        uses = ["use iso_c_binding", "use ieee_arithmetic"]
        return [f"module {name}", *uses, *declarations, *lines.values(), "end module"]

    while True:
        source = module("theirs")
        name = folder.write("theirs.f90", "\n".join(source))
        options = ["-fsyntax-only", "-w", "-fmax-errors=0", "-fno-diagnostics-show-caret"]
        done = folder.call("gfortran", *options, "-ffree-line-length-none", *flags, name)
        if done.returncode == 0:
            break
        refused = {source[int(n) - 1] for n in re.findall(r"theirs.f90:(\d+)", done.stderr)}
        assert refused & set(lines.values()), done.stderr
        lines = {at: line for at, line in lines.items() if line not in refused}
    user = ["module user", "use theirs", "end module"]
    name = folder.write("ours.cuf", "\n".join(module("ours") + user))
    scopes = translate(folder.path / name, parse([*flags, f"-I{folder.path}"])).scopes
    ours, theirs = (next(s for s in scopes if s.name == name) for name in ("ours", "user"))
    return [
        (constants[at][1], *(initial_value(scope.lookup(f"p{at}")) for scope in (theirs, ours)))
        for at in lines
    ]


def signed_parts(value):
    """So that the two zeros differ."""
    return value is not None and [(x, math.copysign(1, x)) for x in (value.real, value.imag)]


def differences(answers):
    return [answer for answer in answers if signed_parts(answer[1]) != signed_parts(answer[2])]


def calls_with_variables(name, signature):
    """With the arguments that it needs, for each type of the first and each kind of the others."""
    needed = [parameter for parameter in signature.parameters if not parameter.optional]
    for letter in needed[0].categories.replace("*", "ircl") if needed else "i":
        for first, other in itertools.product(range(3), repeat=2):
            arguments = []
            for at, parameter in enumerate(needed):
                follows = letter in parameter.categories or "*" in parameter.categories
                own = letter if follows else parameter.categories[0]
                kind = KINDS[own][(other if at else first) % len(KINDS[own])]
                shape = "matrix" if "matrix" in parameter.name else "vector"
                arguments.append(f"{own}{kind}_{shape if parameter.is_array else 'scalar'}")
            yield f"{name}({', '.join(arguments)})"
            if any(parameter.name == "kind" for parameter in signature.parameters):
                yield f"{name}({', '.join(arguments)}, kind=4)"


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-fdefault-real-8", "-fdefault-double-8"],
        ["-fdefault-real-8"],
        ["-fdefault-integer-8"],
    ],
    ids=["plain", "r8", "quadruple", "i8"],
)
def test_kinds_of_results(folder, flags):
    declarations = [
        f"{CATEGORIES[letter]}(kind={kind}), target :: "
        f"{letter}{kind}_scalar, {letter}{kind}_vector(2), {letter}{kind}_matrix(2, 2)"
        for letter, kinds in KINDS.items()
        for kind in kinds
    ]
    declarations += ["real, pointer :: p", "real, allocatable :: a", "type(c_ptr) :: c"]
    numbers = ["1", "1_2", "1_8", "1.", "1e0", "1d0", "1q0", "1._4", "1._8"]
    texts = [*numbers, ".true.", ".true._1", "'a'", "'a' < 'b'", "l1_scalar .or. l8_scalar"]
    texts += ["associated(p)", "allocated(a)", "c_associated(c)", "selected_real_kind(3)"]
    for x, y in itertools.product(numbers, repeat=2):
        texts += [f"({x}, {y})", f"{x} + {y}", f"{x} ** {y}", f"{x} < {y}", f"({x}, 1) * {y}"]
    for name in all_names():
        for signature in signatures_of(name, on_device=False):
            if signature.result and name not in NOT_IN_GFORTRAN_12:
                texts += calls_with_variables(name, signature)
    constants = [("integer", f"kind({text})") for text in dict.fromkeys(texts)]
    answers = both_answers(folder, constants, declarations, flags)
    assert len(answers) > 1500
    assert not differences(answers)


def real_literal(rng, kind, scale):
    digits = f"{rng.choice('+-')}{rng.randint(1, 9)}.{rng.getrandbits(130)}"
    return f"{digits}e{rng.randint(-scale, min(scale, 1))}_{kind}"


def test_values_of_reals(folder):
    rng, constants = random.Random(1), []
    either = "sqrt exp log sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh abs".split()
    of_one = """log10 erf erfc gamma log_gamma cotan aint anint nint floor ceiling exponent
        fraction spacing rrspacing dble sngl huge tiny epsilon digits precision range""".split()
    of_two = "atan2 hypot mod modulo sign dim max min nearest".split()
    for kind in REAL_KINDS:
        special = [f"{x}_{kind}" for x in "0. -0. 1. -1. 0.5 -2.5 2. -4. 20. 1e-30 3e30".split()]
        reals = special + [real_literal(rng, kind, scale) for scale in (0, 0, 1, 1, 1, 1, 9)]
        pairs = [(x, y) for x in special[:8] for y in special[:2]]
        pairs += [(rng.choice(reals[:9] + reals[11:]), rng.choice(reals[11:])) for _ in range(6)]
        texts = reals + [f"{f}({x})" for f in either + of_one for x in reals]
        for x, y in pairs + [(y, x) for x, y in pairs]:
            texts += [f"{f}({x}, {y})" for f in of_two]
            texts += [f"({x}) {operator} ({y})" for operator in "+-*/"]
            texts += [f"({x}) ** ({n})" for n in (y, rng.randint(-9, 9)) if x not in special[:2]]
            texts += [f"{f}(1 + abs({x}), 7)" for f in ("scale", "set_exponent")]
            texts += [f"{f}([{x}, {y}, {reals[-2]}, {reals[-3]}])" for f in ("sum", "product")]
        texts += [f"real({n}_8, {kind})" for n in (2**60 + 2**36 + 1, -(2**62) - 2**9 - 1)]
        texts += [f"1.00000005960464477539062500000000001_{kind}", f"erfc(-7._{kind})"]
        constants += [("real(16)", text) for text in texts]
        texts = [f"{f}(({x}, {y}))" for f in [*either, "conjg", "aimag"] for x, y in pairs]
        complexes = [f"({x}, {y})" for x, y in itertools.pairwise(reals[11:16])]
        texts += [f"cmplx({x}, {y}, {kind})" for x, y in pairs]
        for z, w in itertools.permutations(complexes, 2):
            texts += [f"{z} {operator} {w}" for operator in ("+", "-", "*", "/", "**")]
            texts += [f"{z} ** ({rng.randint(-5, 5)})"]
        constants += [("complex(16)", text) for text in texts]
    answers = both_answers(folder, list(dict.fromkeys(constants)))
    assert len(answers) > 4000
    assert not differences(answers)


def test_values_of_integers(folder):
    rng, texts = random.Random(2), []
    for kind in (1, 2, 4, 8, 16):
        width = 8 * kind
        for at in (0, 1, 3, width - 1, width):
            i, j = (
                f"({rng.randint(1 - 2 ** (width - 1), 2 ** (width - 1) - 1)}_{kind})" for _ in "ij"
            )
            texts += [f"{f}({i})" for f in "abs not popcnt poppar leadz trailz huge range".split()]
            texts += [f"{f}({i}, {j})" for f in "mod modulo sign dim max min iand ior ieor".split()]
            texts += [f"{f}({i}, {at})" for f in "shiftl shiftr shifta ibset ibclr".split()]
            texts += [f"{f}({i}, {n})" for f in ("ishft", "ishftc") for n in (at, -at)]
            texts += [f"{f}({i}, {j}, {at})" for f in ("dshiftl", "dshiftr")]
            texts += [f"ishftc({i}, -1, {at})", f"ibits({i}, 1, {at})", f"{i} / {j}"]
            texts += [f"maskl({at}, {kind})", f"maskr({at}, {kind})", f"merge_bits({i}, {j}, -{i})"]
            texts += [f"merge(1, 0, btest({i}, {at}))", f"({at - 2}) ** (-{at})"]
    for p, r in itertools.product((0, 7, 16, 19, 34), (0, 38, 308, 5000)):
        texts += [f"selected_real_kind({p}, {r})", f"selected_real_kind(r={r})"]
        texts += [f"selected_real_kind({p}, radix=10)", f"selected_int_kind({p})"]
    answers = both_answers(folder, [("integer(16)", text) for text in texts])
    assert len(answers) > 800
    assert not differences(answers)


def test_strings_compare_as_if_padded(folder):
    strings = ["''", "'ab'", "'ab '", "'ab'//achar(9)", "'ab!'", "'a'//char(200)", "'b'"]
    texts = []
    for x, y in itertools.product(strings, repeat=2):
        tests = [f"{x} {operator} {y}" for operator in ("<", "<=", "==", "/=", ">", ">=")]
        tests += [f"{f}({x}, {y})" for f in ("lge", "lgt", "lle", "llt")]
        tests += [f"{f}({x}, {y}) == {x}" for f in ("max", "min")]
        texts += [f"merge(1, 0, {test})" for test in tests] + [f"len(max({x}, {y}))"]
    answers = both_answers(folder, [("integer", text) for text in texts])
    assert len(answers) == len(texts)
    assert not differences(answers)


def test_no_fold_ignores_an_argument(folder):
    """Each optional argument here changes the result. cufc may leave the call to run time."""
    declarations = [
        "integer, parameter :: v(4) = [3, 9, 9, 1], m(2, 2) = reshape(v, [2, 2])",
        "logical, parameter :: chosen(4) = v < 9, grid(2, 2) = m < 9",
    ]
    texts = [f"{f}(v, mask=chosen)" for f in ("sum", "product", "maxval")]
    texts += [f"sum({f}(m, dim=2) * [1, 100])" for f in ("sum", "product", "maxval", "minval")]
    texts += [f"count({f}(grid, dim=1))" for f in ("any", "all")]
    texts += [
        "minval(v, .not. chosen)", "product(count(grid, 2))", "maxloc(v, 1, back=.true.)",
        "product(reshape(v, [6], pad=[7]))", "size(m, dim=1)", "size(transfer(v, 1, size=3))",
        "product(sum(reshape(v, [1, 4], order=[2, 1]), 1))", "ishftc(5, 2, size=3)",
        "sum(reshape(reshape([1, 2, 3, 4], [2, 2], order=[2, 1]), [4]) * v)",
        "max(a1=1, a2=2, a4=3)", "aimag(cmplx(1, y=2))", "size(spread(v, 1, 3))",
        "sum(shape(sum(spread(v, 1, 3), dim=2)))", "size(matmul(m, [1, 2]))", "size(maxloc(m))",
    ]  # fmt: skip
    answers = both_answers(folder, [("integer", text) for text in texts], declarations)
    assert len(answers) == len(texts)
    assert differences(answer for answer in answers if answer[2] is not None) == []
