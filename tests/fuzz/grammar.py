"""Statements that parse, but pay no heed to types, ranks or where data lives."""

import re

from cufc.semantics.intrinsics import all_signatures

_NAMES = "a b x i j l m z c o u p h n v q".split()  # those of every-kind-of-data.cuf
_INTRINSICS = [
    signature
    for form in ("elemental", "inquiry", "array", "array", "array", "host", "device")
    for signature in all_signatures(form)
]
_FUNCTIONS = "f t dim3 cudamemcpy cudamalloc cudamemset syncthreads present repeat".split()
_RULES = {
    "STATEMENT": [
        *["PLACE = VALUE", "print *, CALL", "NAME = CALL"] * 5, "PLACE => VALUE", "call CALL",
        "!$cuf kernel do(VALUE) <<<VALUE, *>>> reduce(+:NAME)\ndo i = 1, VALUE\nSTATEMENT\nend do",
        "call k<<<VALUE, VALUE>>>(a, b, x)",
        "call k<<<1, 1>>>(VALUE, VALUE, VALUE)", "if (VALUE) STATEMENT", "print *, ITEM, ITEM",
        "where (VALUE) PLACE = VALUE", "forall (NAME = VALUE:VALUE) PLACE = VALUE", "stop VALUE",
        "allocate(PLACE, KEYWORD=VALUE)", "allocate(PLACE)", "deallocate(PLACE)", "nullify(PLACE)",
        "do NAME = VALUE, VALUE\nSTATEMENT\nend do", "do while (VALUE)\nSTATEMENT\nend do",
        "do concurrent (NAME = VALUE:VALUE) local(NAME)\nSTATEMENT\nend do",
        "select case (VALUE)\ncase (SUBSCRIPT)\nSTATEMENT\nend select",
        "associate (NAME => VALUE)\nSTATEMENT\nend associate", "if (VALUE) 1, 1, 1\n1 continue",
        "where (VALUE)\nSTATEMENT\nelsewhere (VALUE)\nSTATEMENT\nend where",
        *["block\nDECLARATION\nSTATEMENT\ny = VALUE\nPLACE = y\nend block"] * 4,
    ],
    "DECLARATION": [
        "TYPE, parameter :: y = VALUE", "TYPE, parameter :: y(SUBSCRIPT) = VALUE",
        "TYPE :: y(SUBSCRIPT)", "TYPE :: y = VALUE", "TYPE, ATTRIBUTE :: y(SUBSCRIPT)",
        "TYPE, ATTRIBUTE, ATTRIBUTE :: y", "TYPE :: y(2)\ndata y /LITERAL, n*LITERAL/",
    ],
    "TYPE": "integer logical complex type(t) character(VALUE) character(*) real(VALUE)".split(),
    "ATTRIBUTE": "device shared managed pointer allocatable save volatile value pinned".split(),
    "VALUE": [
        *["NAME", "LITERAL"] * 4, *["PLACE", "CALL"] * 3, "VALUE OPERATOR VALUE", "(VALUE)",
        "-VALUE", "[ITEM]", "[ITEM, ITEM]", "[TYPE :: ITEM]",
    ],
    "ITEM": ["VALUE", "VALUE", "(ITEM, NAME = VALUE, VALUE)"],
    "CALL": [
        "FUNCTION(VALUE)", "FUNCTION(VALUE)", "FUNCTION(VALUE, VALUE)", "FUNCTION(VALUE, VALUE)",
        "FUNCTION(VALUE, VALUE, VALUE)", "FUNCTION(VALUE, KEYWORD=VALUE)", "FUNCTION()",
    ],
    "PLACE": [
        *["NAME"] * 5, "NAME(SUBSCRIPT)", "NAME(SUBSCRIPT)", "b(SUBSCRIPT, SUBSCRIPT)", "o%i",
        "u%i", "o%a(SUBSCRIPT)", "u(SUBSCRIPT)%a", "q%a", "z%re", "c(VALUE:VALUE)", "threadidx%x",
    ],
    "SUBSCRIPT": ["VALUE", "VALUE", "1", "2", ":", "*", "VALUE:", "VALUE:VALUE:VALUE"],
    "LITERAL": "0 1 1 2 2 -1 3_8 1.5 2d0 .true. 'a' '' (1,2) z'f' 2147483647 1e38".split(),
    "OPERATOR": "+ - * / ** // == < .and. .eqv.".split(),
    "KEYWORD": "dim mask kind source mold stat stream back size pad order boundary".split(),
    "NAME": _NAMES,
    "FUNCTION": _FUNCTIONS,
}  # fmt: skip
_RULE = re.compile("|".join(_RULES))
_DEEPEST = 6


def statement(chance):
    return _derived("STATEMENT", chance, 0)


def _derived(rule, chance, depth):
    if depth > _DEEPEST and rule == "VALUE":
        rule = chance.choice(("NAME", "LITERAL"))
    is_intrinsic = rule == "CALL" and chance.random() < 0.8
    choice = _intrinsic_call(chance) if is_intrinsic else chance.choice(_RULES[rule])
    return _RULE.sub(lambda found: _derived(found[0], chance, depth + 1), choice)


def _intrinsic_call(chance):
    signature = chance.choice(_INTRINSICS)
    given = [
        each for each in signature.parameters[:6] if not each.optional or chance.random() < 0.3
    ]
    arguments = (f"{each.name}={chance.choice(('NAME', 'NAME', 'VALUE'))}" for each in given)
    return f"{signature.name}({', '.join(arguments)})"
