"""Decides what kind of statement each one is. Fortran reserves no words, so shape decides."""

from cufc.syntax.statement import Statement, is_name

TYPE_KEYWORDS = frozenset(
    "integer real complex logical character double doubleprecision doublecomplex byte".split()
)
PREFIXES = frozenset("pure impure elemental recursive non_recursive simple module".split())
CUDA_PREFIXES = frozenset(("attributes", "launch_bounds", "cluster_dims"))
ATTRIBUTE_STATEMENTS = frozenset(
    """allocatable asynchronous attributes bind contiguous dimension external intent intrinsic
    optional pointer private protected public save target value volatile""".split()
)
SPECIFICATIONS = ATTRIBUTE_STATEMENTS | frozenset(
    """use import implicit parameter declaration procedure enumerator common equivalence
    namelist data format entry generic final sequence ignore_tkr""".split()
)
_ENDINGS = frozenset(
    """program module submodule subroutine function procedure blockdata interface type enum if
    do select block associate where forall critical structure""".split()
)
# Keywords of two words, which may be written with or without the space.
_PAIRS = {
    "elseif": "else if",
    "elsewhere": "else where",
    "goto": "go to",
    "selectcase": "select case",
    "selecttype": "select type",
    "selectrank": "select rank",
    "blockdata": "block data",
    "errorstop": "error stop",
    "abstractinterface": "interface",
    "moduleprocedure": "module procedure",
}


def classify(statement: Statement) -> None:
    """Sets the statement's label, construct name, first word and kind."""
    if statement.kind:
        return
    words = statement.words
    at = statement.first
    if words[at].isdigit() and at + 1 < len(words):
        statement.label = words[at].lstrip("0")
        at += 1
    if at + 2 < len(words) and words[at + 1] == ":" and is_name(words[at]):
        statement.name = words[at]
        at += 2
    statement.first = at
    statement.kind = _assignment_kind(statement) or _keyword_kind(statement)


def after_keyword(statement: Statement) -> int:
    """The index of the first word after the statement's keyword of one or two words."""
    words, at = statement.words, statement.first
    return at + (2 if "".join(words[at : at + 2]) in _PAIRS and words[at] not in _PAIRS else 1)


def _assignment_kind(statement: Statement) -> str:
    words, at = statement.words, statement.first + 1
    while at < len(words):
        word = words[at]
        if word in ("(", "["):
            at = statement.closing(at) + 1
        elif word == "%":
            at += 2
        else:
            return {"=": "assignment", "=>": "pointer assignment"}.get(word, "")
    return ""


def _keyword_kind(statement: Statement) -> str:
    words, at = statement.words, statement.first
    word, second, third = [*words[at : at + 3], "", ""][:3]
    if word.startswith("end"):
        ending = word[3:] or second
        if (word == "end" and not second) or ending in _ENDINGS:
            return "end"
        return "other"
    if word == "module" and at + 2 == len(words):
        return "module"
    if kind := _procedure_kind(statement):
        return kind
    if word in TYPE_KEYWORDS or (word in ("type", "class") and second == "("):
        return "declaration"
    if word in ("type", "class") and (second == "default" or (second, third) == ("is", "(")):
        return "guard" if word == "class" or third else "type"
    if word == "type" and not (second in (",", "::") or (is_name(second) and third in ("", "("))):
        return "other"  # DEC's spelling of PRINT
    if word == "structure" and second != "/" and not is_name(second):
        return "other"
    if word in ("if", "where", "forall") and second == "(":
        rest = words[statement.closing(at + 1) + 1 :]
        if rest == (["then"] if word == "if" else []):
            return word
        return "arithmetic if" if word == "if" and rest[:1] and rest[0].isdigit() else f"{word} one"
    if word + second in _PAIRS and (word != "else" or second == "where" or third == "("):
        return _PAIRS[word + second]
    return _PAIRS.get(word, word)


def _procedure_kind(statement: Statement) -> str:
    words, at = statement.words, statement.first
    while at + 1 < len(words):
        word = words[at]
        if word in ("subroutine", "function") and is_name(words[at + 1]):
            return word
        if not (word in PREFIXES or word in CUDA_PREFIXES or word in TYPE_KEYWORDS):
            if word not in ("type", "class", "precision"):
                return ""
        at += 1
        if words[at] == "*" and at + 1 < len(words):
            at += 1 if words[at + 1] == "(" else 2
        if at < len(words) and words[at] == "(":
            at = statement.closing(at) + 1
    return ""
