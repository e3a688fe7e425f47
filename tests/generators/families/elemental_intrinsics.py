"""Each elemental row of the table of intrinsics, for every type and optional argument."""

from cufc.semantics.intrinsics import all_signatures
from generators.families.operands import KINDS, Operands, call, given
from generators.procedures import Procedure

_FORTRAN_NAMES = {"inot": "not"}
_NOT_IN_GFORTRAN_12 = {"ieee_fma"}
SIGNATURES = [each for each in all_signatures("elemental") if each.name not in _NOT_IN_GFORTRAN_12]
_EXACT = set(
    """aimag conjg aint anint real float dble cmplx dcmplx dim dprod max min mod modulo sign merge
    fraction spacing rrspacing scale set_exponent nearest""".split()
)
_DOMAINS = {
    name: domain
    for names, domain in (
        ("sqrt log log10 gamma log_gamma bessel_y0 bessel_y1 bessel_yn", (0.25, 6)),
        ("asin acos atanh asind acosd", (-0.9, 0.9)),
        ("set_exponent", (1, 6)),  # gfortran 12 folds the others wrongly
        ("acosh", (1.25, 6)),
        ("tan cotan", (0.25, 1.25)),
        ("sind cosd tand", (-70, 70)),
    )
    for name in names.split()
}
# Older names, each for one type. The rest of their arguments follow the first.
_SPECIFIC = {
    name: (generic, category, kind)
    for category, kind, pairs in (
        ("i", None, "iabs:abs idim:dim isign:sign max0:max min0:min float:float dfloat:dble"),
        ("r", None, "alog:log alog10:log10 amod:mod amax1:max amin1:min ifix:int dprod:dprod"),
        ("r", 8, "sngl:float idint:int idnint:nint dint:aint dnint:anint dabs:abs dsqrt:sqrt"),
        ("r", 8, "dexp:exp dlog:log dmod:mod dsign:sign ddim:dim dmax1:max datan2:atan2"),
        ("c", None, "cabs:abs csqrt:sqrt cexp:exp clog:log csin:sin ccos:cos"),
        ("c", 8, "dimag:aimag dconjg:conjg cdabs:abs zsqrt:sqrt dreal:dble"),
    )
    for name, generic in (pair.split(":") for pair in pairs.split())
}
_ONLY_SPECIFIC = ("float", "dprod")
_BIT_COUNTS = ("shift", "pos", "len", "size")


def _drawing(dice, signature, category, parameter):
    """A function that gives values which the intrinsic is defined for, with any kinds."""
    least, most = _DOMAINS.get(signature.name, (-5, 5))

    def real():
        return dice.randint(int(least * 16), int(most * 16)) / 16 or 0.5

    integers = {
        "ishft shift": (-7, 7), "ishftc shift": (-3, 3), "ishftc size": (3, 8),
        "achar i": (32, 126), "maskl i": (0, 8), "maskr i": (0, 8), "scale i": (-9, 9),
        "set_exponent i": (0, 9),
    }  # fmt: skip
    usual = (0, 4) if parameter.name in (*_BIT_COUNTS, "n") else (-60, 60)
    limits = integers.get(f"{signature.name} {parameter.name}", usual)
    return {
        "i": lambda: dice.randint(*limits) or int(parameter.name == "p"),
        "r": real,
        "c": lambda: complex(real(), dice.pick(-1, 1) * real()),
        "l": lambda: dice.chance(0.5),
        "s": lambda: dice.choice("aZ0 ~"),
    }[category]


def reference(dice, signature, operands):
    """A call, as something that `put` takes."""
    name, parameters = _FORTRAN_NAMES.get(signature.name, signature.name), given(dice, signature)
    first = parameters[0]
    category = dice.choice(first.categories.replace("*", "ircl"))
    kind = dice.choice(KINDS[category])
    specifics = [each for each, (generic, *_) in _SPECIFIC.items() if generic == name]
    if name in _ONLY_SPECIFIC or (specifics and dice.chance(0.2)):
        name = dice.choice(specifics)
        _, category, kind = _SPECIFIC[name]
        parameters = [each for each in parameters if each.name != "kind"]
    if signature.name in ("max", "min"):
        parameters = signature.parameters[: len(parameters)]
    is_array, arguments = dice.chance(0.3), {}
    for parameter in parameters:
        if parameter.name == "kind":
            result = signature.result if signature.result != first.name else "real"
            arguments["kind"] = str(dice.choice([k for k in KINDS[result[0]] if k]))
            arguments["kind"] = "1" if result == "character" else arguments["kind"]
        elif not (parameter.name == "y" and parameter.optional and category == "c"):
            own = category, kind
            if parameter is not first and not parameter.promoted:
                letter = dice.choice(parameter.categories)
                own = letter, dice.choice(KINDS[letter])
            # gfortran 12 folds MERGE to a scalar, if that is what it picks.
            is_like_first = parameter is first or name == "merge" or dice.chance(0.5)
            shape = (3,) if is_array and is_like_first else ()
            draw = _drawing(dice, signature, own[0], parameter)
            arguments[parameter.name] = operands.of(*own, draw, shape)
    is_text = signature.result == "character" or (category, signature.result) == ("s", first.name)
    text = call(dice, name, signature, arguments)
    return f"iachar({text})" if is_text else text


def procedure(dice, are_constant):
    signature, operands = dice.choice(SIGNATURES), Operands(dice, are_constant)
    calls = [f"call put({reference(dice, signature, operands)})" for _ in range(3)]
    lines = ["use ieee_arithmetic, only: ieee_is_finite"] if "ieee" in signature.name else []
    return Procedure([*lines, *operands.lines, *calls], is_exact=signature.name in _EXACT)


def write(dice):
    return procedure(dice, are_constant=dice.chance(0.3))
