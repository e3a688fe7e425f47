"""Each file of errors/ breaks one rule, and each message has such a file.

A comment `! error: TEXT` or `! warning: TEXT` marks each offending line, and `! flags: ...` gives
options. The files of a folder are compiled in order. Errors come in stages (reading, the rules,
analysis, lowering) and the first stage with any hides the rest, so a file keeps to one.
What a source alone cannot bring about, such as a damaged module file, is a function in `STAGED`.
"""

import re
import subprocess
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import messages
import pytest
from harness import TESTS

from cufc.backends.cpu.sanitizer import sites
from cufc.diagnostics import CompileError, Diagnostics
from cufc.driver import pipeline
from cufc.driver.options import parse
from cufc.driver.tools import device_code
from cufc.lowering.device.intrinsic_arguments import Arguments
from cufc.semantics.gfortran_modules.files import HOST_FILE
from cufc.syntax import preprocessor

EXPECTATION = re.compile(r"! (error|warning): (.*)")
# These say what is missing, which is all the help there is.
PLAIN_SYNTAX = re.compile(r"expected |.* has no (END|'[()]'|closing|#(end)?if)|#\w+ needs |#error")
CASES = sorted(TESTS.glob("errors/*"))
STAGED = {}  # each function, and the text of its one error


def compile_here(source, flags=()):
    """The messages about a file. A sound one leaves its module files in this folder."""
    if source.suffix == ".f90":
        subprocess.run(["gfortran", "-fsyntax-only", source], check=True)
        return []
    diagnostics = Diagnostics()
    try:
        with patch.object(pipeline, "Diagnostics", lambda: diagnostics):
            translation = pipeline.translate(source, options := parse(flags))
        if options.offloads_openmp:  # some errors show only once a team's callees are known
            device_code.prepared(translation.program, options)
    except CompileError as error:
        return error.diagnostics + diagnostics.warnings
    for name, text in translation.module_files.items():
        Path(f"{name}.cufmod").write_text(text)
    return diagnostics.warnings


def sources_of(case):
    return sorted(case.iterdir()) if case.is_dir() else [case]


def compile_marked(case):
    reported = []
    for source in sources_of(case):
        flags = re.search(r"^! flags: (.*)", source.read_text(), re.M)
        reported += compile_here(source, flags[1].split() if flags else [])
    return reported


@cache
def outcome(case):
    """The messages of a case, and the lines of the compiler that made them."""
    with TemporaryDirectory() as folder, chdir(folder), messages.origins() as origin_of:
        try:
            reported = case() if case in STAGED else compile_marked(case)
        except CompileError as error:
            reported = error.diagnostics
    return reported, set().union(*map(origin_of, reported))


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_error(case):
    expected = {
        (str(source), number, found[1]): found[2]
        for source in sources_of(case)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (found := EXPECTATION.search(line))
    }
    reported, _ = outcome(case)
    texts = {}
    for each in reported:
        texts.setdefault((*each.location[:2], each.severity), []).append(each.message)
    shown = "\n".join(map(str, reported))
    assert expected and texts.keys() == expected.keys(), shown
    for key, text in expected.items():
        assert any(text in message for message in texts[key]), shown
    check_help(reported)


def check_help(reported):
    errors = [each for each in reported if each.severity == "error"]
    assert not [str(each) for each in errors if not (each.help or PLAIN_SYNTAX.match(each.message))]


def staged(message):
    def register(case):
        STAGED[case] = message
        return case

    return register


def written(name, text):
    Path(name).write_text(text)
    return Path(name).resolve()


def use_m():
    return compile_here(written("user.cuf", "use m\nend\n"))


def edit_cufmod(pattern, replacement):
    compile_here(written("m.cuf", "module m\nend module\n"))
    written("m.cufmod", re.sub(pattern, replacement, Path("m.cufmod").read_text()))


def make_mod_as_cufc_does():
    compile_here(written(HOST_FILE, "module m\nend module\n"))


@staged("was written by a newer cufc")
def cufmod_from_the_future():
    edit_cufmod(r'"cufmod": ?1', '"cufmod": 999')
    return use_m()


@staged("is damaged")
def cufmod_is_cut_short():
    edit_cufmod(r"\}\s*$", "")
    return use_m()


@staged("is damaged")
def cufmod_holds_another_module():
    edit_cufmod("module m", "module n")
    return use_m()


@staged("come from different builds")
def cufmod_beside_another_builds_mod():
    compile_here(written("m.cuf", "module m\nend module\n"))
    make_mod_as_cufc_does()
    return use_m()


@staged("'m.cufmod' is not beside it")
def mod_without_its_cufmod():
    make_mod_as_cufc_does()
    return use_m()


@staged("'m.cufmod' was compiled with another module 'data' than 'data.cufmod'")
def module_has_changed_under_its_user():
    compile_here(written("m.cuf", "module data\nend\nmodule m\nuse data\nend\n"))
    compile_here(written("data.cuf", "module data\nreal x\nend\n"))
    return use_m()


@staged("but another module 'data' hides that")
def module_with_cuda_data_has_a_namesake():
    compile_here(written("m.cuf", "module data\nreal, device :: d\nend\nmodule m\nuse data\nend\n"))
    return compile_here(written("user.cuf", "module data\nend\nuse m\nend\n"))


@staged("is not a module file that gfortran wrote")
def mod_is_plain_text():
    written("m.mod", "module m\n")
    return use_m()


@staged("this file is binary, or is in UTF-16")
def source_in_utf_16():
    Path("a.cuf").write_text("end\n", "utf-16")
    return compile_here(Path("a.cuf"))


@staged("a.cuf': Permission denied")
def source_cannot_be_read():
    refusal = PermissionError(13, "Permission denied")  # no mode would keep root out
    with patch.object(preprocessor, "read_text", side_effect=refusal):
        return compile_here(written("a.cuf", "end\n"))


@staged("device code does not support the argument 'kind' of 'size'")
def lowering_forgets_an_argument():
    text = "attributes(global) subroutine k(a, n)\nreal :: a(:)\nn = size(a, kind=8)\nend\n"
    with patch.object(Arguments, "result_type", lambda self: self.call.type):
        return compile_here(written("a.cuf", text))


@staged("--sanitize checks at most 1 references in one file")
def too_many_references_to_sanitize():
    source = written("a.cuf", "attributes(global) subroutine k(x, y)\nx = y\nend\n")
    options = parse(["--sanitize"])
    with patch.object(sites, "_MOST_SITES", 1):
        device_code.print_cxx(pipeline.translate(source, options).program, [], options)


@staged("this kernel has more arguments than a launch can carry")
def padding_makes_the_arguments_too_large():
    """cufc adds up only their sizes, so NVRTC finds this."""
    text = """attributes(global) subroutine k(small, large)
      type table
        real(8) :: values(4095)
      end type
      type(table), value :: large
      integer(1), value :: small
    end"""
    source, options = written("a.cuf", text), parse(["-gpu=cc90"])
    program = pipeline.translate(source, options).program
    with patch.object(device_code, "_compile_for_cpu"):
        device_code.compile_for_both(source, program, options, Path.cwd())


@pytest.mark.parametrize("case", STAGED, ids=lambda case: case.__name__)
def test_staged_error(case):
    (reported,), _ = outcome(case)
    assert STAGED[case] in reported.message and reported.help


def test_each_message_has_a_case():
    running = set().union(*(outcome(case)[1] for case in (*CASES, *STAGED)))
    untested = [
        str(place)
        for place in messages.places()
        if not any((place.file, line) in running for line in place.lines)
    ]
    assert not untested, "no case reports the message made at:\n" + "\n".join(untested)
