"""Each file of errors/ breaks one rule. A comment `! error: TEXT` marks each offending line."""

import re

import pytest
from harness import TESTS

from cufc.diagnostics import CompileError
from cufc.driver.options import parse
from cufc.driver.pipeline import translate


@pytest.mark.parametrize("source", sorted(TESTS.glob("errors/*.cuf")), ids=lambda path: path.stem)
def test_error(source):
    lines = enumerate(source.read_text().splitlines(), 1)
    expected = {n: found[1] for n, line in lines if (found := re.search(r"! error: (.*)", line))}
    with pytest.raises(CompileError) as raised:
        translate(source, parse([]))
    reported = [(each.location.line, each.message) for each in raised.value.diagnostics]
    assert {line for line, _ in reported} == set(expected), str(raised.value)
    for line, text in expected.items():
        assert any(text in message for at, message in reported if at == line), str(raised.value)
    assert all(each.help for each in raised.value.diagnostics), "each message says what to do"
