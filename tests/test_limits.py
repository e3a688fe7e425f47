"""Past each limit there is a message with a line, in 2 GB. Below them, generated code works."""

import gzip
import os
import re
import sys

import pytest
from harness import TESTS, architecture_flags

from cufc import limits
from cufc.diagnostics import CompileError
from cufc.driver.cli.build import build
from cufc.driver.options import parse
from cufc.driver.tools import toolchain

LIMITS = {name: limit for name, limit in vars(limits).items() if isinstance(limit, limits.Limit)}
MOD_HEADER = gzip.compress(b"GFORTRAN module version '15' created from m.f90\n")


def capped_cufc(folder, *arguments, megabytes=2048):
    script = f'ulimit -v {megabytes << 10}; exec "$@"'
    done = folder.call("sh", "-c", script, "sh", sys.executable, "-m", "cufc", *arguments)
    assert "Traceback" not in done.stderr and "failed inside" not in done.stderr, done.stderr
    return done


def refusal(folder, files, **settings):
    """A file is its content, or a function that makes it."""
    for name, content in (files if isinstance(files, dict) else {"a.cuf": files}).items():
        content(folder.path / name) if callable(content) else folder.write(name, content)
    done = capped_cufc(folder, "--emit=ir", "a.cuf", **settings)
    assert done.returncode == 1 and len(done.stderr) < 50_000
    return re.sub(r"^([^:]+:\d+):\d+", r"\1", done.stderr.partition("\n")[0])


def chain(line, count):
    """Lines in which {0} is a number, and {1} the one before."""
    return "".join(line.format(n, n - 1) + "\n" for n in range(1, count + 1))


def continued(items, separator):
    return f"{separator} &\n".join(map(str, items))


def kernel(text):
    return f"attributes(global) subroutine k(r)\n{text}\nend\n"


def sparse(path):
    path.touch()
    os.truncate(path, 1 << 33)


def doubling_includes():
    return {f"{n}.h": f'#include "{n + 1}.h"\n' * 2 for n in range(40)} | {"40.h": ""}


# The limit, where it is met, and what makes the source or the files.
TOO_MUCH = [
    ("SOURCE_BYTES", "a.cuf:2", lambda: {"a.cuf": "\ninclude 'big'\nend\n", "big": sparse}),
    ("SOURCE_LINES", "a.cuf:1000001", lambda: "\n" * 2_000_000),
    ("STATEMENT_CHARACTERS", "a.cuf:2", lambda: "\nx = 1" + "+1" * 6_000_000),
    ("STATEMENT_CHARACTERS", "a.cuf:2", lambda: "\nx = " + continued(["1" * 9999] * 1100, "+")),
    ("INCLUDE_DEPTH", "a.cuf:2", lambda: "\n#include __FILE__\n"),
    ("INCLUDES", r"\d+.h:\d", lambda: {"a.cuf": "include '0.h'\n"} | doubling_includes()),
    ("MACRO_DEPTH", "a.cuf:3001", lambda: chain("#define A{0} A{1}", 3000) + "A3000"),
    ("MACRO_TOKENS_IN_LINE", "a.cuf:2",
        lambda: "#define D(x) x x x\n" + "D(" * 40 + "1" + ")" * 40),
    ("MACRO_TOKENS_IN_LINE", "a.cuf:3",
        lambda: "#define P(x) x##x\n#define D(x) P(x)\n" + "D(" * 40 + "a" + ")" * 40),
    ("MACRO_TOKENS_IN_FILE", r"a.cuf:\d\d",
        lambda: f"#define A {'a' * 10**6}\n#define F(x)\n#define G(x) F(x)\n" + "G(A)\n" * 99),
    ("BRACKET_DEPTH", "a.cuf:2", lambda: "\nx = " + "(" * 6000 + "1" + ")" * 6000 + "\nend"),
    ("EXPRESSION_DEPTH", "a.cuf:2", lambda: "\nx = " + "x+" * 21_000 + "1\nend"),
    ("EXPRESSION_DEPTH", "a.cuf:2", lambda: kernel("r = " + "-" * 21_000 + "r")),
    ("EXPRESSION_DEPTH", "a.cuf:2", lambda: "\n#if " + "(" * 50_000),
    ("CONSTRUCT_DEPTH", "a.cuf:1000", lambda: "do\n" * 2000),
    ("BRANCHES", "a.cuf:20001", lambda: "if (a) then\n" + "else if (a) then\n" * 21_000),
    ("TYPE_DEPTH", "a.cuf:2001",
        lambda: chain("type, extends(t{1}) :: t{0}\nend type", 1100) + "end"),
    ("TYPE_COMPONENTS", "a.cuf:55",
        lambda: chain("type t{0}\ntype(t{1}) a, b\nend type", 40) + "end"),
    ("CONSTANT_ELEMENTS", "a.cuf:2", lambda: "\nreal, parameter :: t(10**9) = 1\nend"),
    ("CONSTANT_ELEMENTS", "a.cuf:2", lambda: "\nreal, parameter :: t(*) = [(i, i=1,10**9)]\nend"),
    ("CONSTANT_ELEMENTS", "a.cuf:2", lambda: "\nprint *, reshape([1], [10**9], [1])\nend"),
    ("CONSTANT_ELEMENTS", "a.cuf:3", lambda: kernel("real t(10**8)\ndata t /100000000*1.0/")),
    ("CONSTANT_CHARACTERS", "a.cuf:2", lambda: "\ncharacter(10**9), parameter :: s = 'a'\nend"),
    ("CONSTANT_CHARACTERS", "a.cuf:27", lambda: "character, parameter :: s0 = 'a'\n"
        + chain("character(*), parameter :: s{0} = s{1}//s{1}", 40) + "end"),
    ("INITIALIZED_ELEMENTS", "a.cuf:2", lambda: "real :: z(10**9) = 0\nreal :: t(10**9) = 1\nend"),
    ("COPIED_TOKENS", r"a.cuf:\d+",
        lambda: kernel("f0(x) = x\n" + chain("f{0}(x) = f{1}(x) + f{1}(x)", 40) + "r = f40(r)")),
    ("MODULE_FILE_BYTES", "a.cuf:2", lambda: {"a.cuf": "\nuse m\nend", "m.cufmod": sparse}),
    ("MODULE_FILE_BYTES", "a.cuf:2",
        lambda: {"a.cuf": "\nuse m\nend", "m.mod": MOD_HEADER + gzip.compress(bytes(10**7)) * 500}),
]  # fmt: skip


@pytest.mark.parametrize(("name", "place", "files"), TOO_MUCH, ids=[case[0] for case in TOO_MUCH])
def test_past_a_limit(folder, name, place, files):
    problem = LIMITS[name].problem.format(LIMITS[name].most)
    assert re.fullmatch(f"{place}: error: {re.escape(problem)}", refusal(folder, files()))


def test_every_limit_is_tested_and_documented():
    assert {name for name, *_ in TOO_MUCH} == set(LIMITS)
    page = (TESTS.parent / "docs" / "language.md").read_text()
    stated = re.findall(r"\| ([\d,]+) \|$", page.partition("## Limits")[2], re.M)
    assert stated == [f"{limit.most:,}" for limit in LIMITS.values()]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.cuf": "\ninclude 'pipe'\nend", "pipe": os.mkfifo}, "'pipe' is not an ordinary file"),
        ({"a.cuf": "\nuse m\nend", "m.cufmod": "[" * 10**6}, "'m.cufmod' is damaged"),
        ({"a.cuf": "\nuse m\nend", "m.mod": MOD_HEADER + gzip.compress(b"(" * 10**6)}, "is not a"),
        ({"a.cuf": "\n" + "#bad\n" * 20_000}, "unknown preprocessor directive"),
        ({"a.cuf": "\n#line " + "1" * 5000}, "#line needs a line number"),
        ({"a.cuf": kernel("if ('a') 1, 1, 1\n1 continue")}, "must be integer"),
        ({"a.cuf": kernel("forall (r > 0) r = 1")}, "expected an index"),
        ({"a.cuf": kernel("where r\nend where")}, "expected '.', but found 'r'"),
        ({"a.cuf": kernel("r = sum(cshift([r, r], [1, 2]))")}, "arrays of the wrong ranks"),
    ],
    ids=[
        "pipe",
        "deep JSON",
        "deep lists",
        "many errors",
        "long number",
        "arithmetic IF",
        "FORALL",
        "WHERE",
        "ranks",
    ],
)
def test_other_bad_input(folder, files, message):
    assert re.match(f"a.cuf:2: error: .*{message}", refusal(folder, files))


def test_exhaustion_names_the_line(folder):
    """In less memory the stack is smaller, and both run out sooner."""
    constants = "parameter (n0 = 0)\n" + chain("parameter (n{0} = n{1} + 1)", 8000)
    first = refusal(folder, kernel(constants + "r = n8000"), megabytes=400)
    assert re.match(r"a.cuf:\d{3,}: error: this depends on a chain", first)
    files = {"a.cuf": "\nuse m\nend", "m.mod": MOD_HEADER + gzip.compress(b"()" * 10**7, 1)}
    assert refusal(folder, files, megabytes=400) == "a.cuf:2: error: cufc ran out of memory here"


def test_generated_code(folder, device):
    terms = continued((f"{n % 7}*x" for n in range(5000)), "+")
    folder.write(
        "tables.cuf",
        f"""module tables
integer, parameter :: table(50000) = [{continued(range(50000), ",")}]
integer, parameter :: ones = {continued([1] * 5000, "+")}
end module
""",
    )
    folder.write(
        "main.cuf",
        f"""module kernels
use tables
use cudafor
contains
attributes(global) subroutine k(d, x)
  integer :: d(2)
  integer, value :: x
  d(1) = table(49999 + x) + ones + {terms}
end subroutine
end module
use kernels
integer, managed :: d(3)
integer :: x
x = 1 + command_argument_count()
call k<<<1, 1>>>(d, x)
!$cuf kernel do
do i = 2, 2
  d(i) = {terms}
end do
i = cudaDeviceSynchronize()
d(3) = {terms}
i = {terms}
print '(*(i0, :, 1x))', d, i
end
""",
    )
    done = capped_cufc(folder, *architecture_flags(), "tables.cuf", "main.cuf", "-o", "program")
    assert done.returncode == 0, done.stderr
    total = sum(n % 7 for n in range(5000))
    printed = folder.output_of(folder.path / "program", device)
    assert printed == f"{49999 + 5000 + total} {total} {total} {total}\n"


def test_pieces_of_host_expressions_keep_their_meaning(folder):
    terms = continued((f"{('x/3', 'n/2', 'y*1.1', '-x')[n % 4]}" for n in range(180)), "+")
    terms = terms.replace("+ &\n-", "- &\n")
    text = f"""real :: x = 0.1, v(2) = [1, 2]
real(8) :: y = 1d-3, r
n = 3
r = 0
do 10 i = 1, 2
  if (i == 2) go to 10
  r = 1
10 r = r + {terms}
v = v(2:1:-1) + {terms}
named: if ({terms} > 0) then
  where (v > 0)
    v = v + {terms}
  end where
  print *, r, v, {terms}
end if named
if ({terms} > 0) call show({terms})
!$omp atomic
r = r + ({terms})
print *, r
contains
subroutine show(z)
  real(8) :: z
  print *, z
end subroutine
end
"""
    by_gfortran = [toolchain.tool("gfortran"), "-fopenmp", folder.write("a.f90", text)]
    assert folder.call(*by_gfortran).returncode == 0
    program = folder.build("-fopenmp", folder.write("a.cuf", text))
    assert folder.output_of(program, "cpu") == folder.call("./a.out").stdout
    assert folder.cufc("-fopenmp", "--emit=host", "a.cuf").stdout.count("end associate") >= 5


def test_long_chains_in_device_code(folder, device):
    text = f"""use cudafor
integer, managed :: d(3, 0:150)
!$cuf kernel do
do i = 0, 150
  if (i == 0) then
    d(1, i) = 0
{chain("else if (i <= {0}) then; d(1, i) = {0}", 140)}
  else
    d(1, i) = i
  end if
  select case (i)
  case default
    d(2, i) = i
  case ({continued(range(-99, 1), ",")})
    d(2, i) = 0
{chain("case ({0}); d(2, i) = {0}", 140)}
  end select
  d(3, i) = sum([1, i, {continued(range(100), ",")}, i] * [0, 1, (1, j = 1, 100), 0]) - 4950
end do
i = cudaDeviceSynchronize()
print *, all(d == spread([(i, i = 0, 150)], 1, 3))
end
"""
    assert folder.output_of(folder.build(folder.write("a.cuf", text)), device) == " T\n"


def test_calls_that_double_are_not_all_inlined(folder):
    each = "attributes(device) subroutine s{0}\ncall s{1}\ncall s{1}\nend subroutine"
    first = "attributes(device) subroutine s0\ncall syncthreads()\nend subroutine\n"
    folder.write("a.cuf", f"module m\ncontains\n{first}{chain(each, 40)}{kernel('call s40')}end")
    assert "__noinline__" in capped_cufc(folder, "--emit=device", "a.cuf").stdout
    assert "fiber" in capped_cufc(folder, "--emit=cpu", "a.cuf").stdout.lower()


def test_a_fault_in_cufc_names_the_line(folder, monkeypatch):
    source = folder.path / folder.write("a.cuf", kernel("\nr = r + 1"))
    monkeypatch.setattr("cufc.lowering.device.assignments.assign", lambda *_: [][0])
    with pytest.raises(CompileError, match=r"a.cuf:3:.*cufc failed inside.*IndexError"):
        build(parse(["--emit=ir", str(source)]))
