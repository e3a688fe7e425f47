"""The Fortran of the test suite, as starting points for fuzzing."""

import ast
import re
from functools import cache

from harness import TESTS

_MODULE = re.compile(r"^module (\w+)\n.*?^end module.*?\n", re.S | re.M)


@cache
def sources():
    """The test programs, and the strings of several lines in the tests."""
    paths = sorted(path for path in TESTS.rglob("*.*") if path.suffix.lower() in (".cuf", ".f90"))
    texts = [path.read_text() for path in paths]
    for path in sorted(TESTS.glob("test_*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts += [node.value] * (node.value.count("\n") > 1)
    return texts


@cache
def fixed_form_sources():
    written = [path.read_text() for path in sorted(TESTS.rglob("*.f"))]
    return written + [_in_fixed_form(text) for text in sources()[::4]]


def every_kind_of_data():
    return (TESTS / "fuzz" / "every-kind-of-data.cuf").read_text()


def modules_and_users():
    """The name and text of each source's first module, and the rest of that source."""
    for text in sources():
        if (found := _MODULE.search(text)) and f"use {found[1]}" in text[found.end() :]:
            yield found[1], found[0], text[found.end() :]


def _in_fixed_form(text):
    lines = []
    for line in re.sub(r"&\s*\n\s*&?", "", text).splitlines():
        label, code = re.fullmatch(r"\s*(\d*)\s*(.*)", line).groups()
        if code.startswith(("!", "#")):
            lines.append(code)
            continue
        code = code.partition(" ! ")[0]
        lines.append(f"{label:6}{code[:66]}")
        lines += [f"     &{code[at : at + 66]}" for at in range(66, len(code), 66)]
    return "\n".join(lines) + "\n"
