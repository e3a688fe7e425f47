"""What a kernel loop hands back to the host, and so whether its launch must wait."""

import pytest
from harness import TESTS

from cufc.backends.gpu.cuda import print_cuda
from cufc.diagnostics import CompileError
from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.ir import trees
from cufc.ir.device import Passing

TEMPLATE = """
module state
  real :: shared
contains
  subroutine step(a, n, is_3d, dummy, copied)
    real, device :: a(n)
    logical :: is_3d
    real :: dummy, t, pair(2)
    real, value :: copied
    real, save :: saved
    {before}
    !$cuf kernel do
    do i = 1, n
      {body}
    end do
    {after}
  contains
    subroutine show
      print *, other
    end subroutine
  end subroutine
  subroutine report
    print *, n
  end subroutine
end module
"""
AGAIN = {"before": "do k = 1, 9", "after": "end do"}


def kernel_of(folder, body, before="", after="", flags=()):
    text = TEMPLATE.format(body=body, before=f"other = 0\n{before}", after=after)
    program = translate(folder.path / folder.write("loop.cuf", text), parse([*flags])).program
    return program.device.kernels[0]


def results_of(kernel):
    arguments = (each for each in kernel.arguments if each.passing is Passing.RESULT)
    return [each.name.removesuffix("_Result") for each in arguments]


@pytest.mark.parametrize(
    ("body", "around"),
    [
        ("t = a(i); a(i) = t", AGAIN),
        ("t = a(i); a(i) = t", {"after": "t = 0; print *, t"}),
        ("t = a(i); a(i) = t", {"after": "call show"}),
        ("t = a(i); a(i) = t", {"after": "block; real :: t; t = 1; print *, t; end block"}),
        ("t = a(i); a(i) = t", {"after": "return; print *, t"}),
        ("t = a(i); a(i) = t", {"after": "print *, kind(t)"}),
        ("copied = a(i); a(i) = copied", {}),
        ("saved = a(i); a(i) = saved", {}),
        ("shared = a(i); a(i) = shared", {"after": "call report"}),
        ("if (a(i) > 0) then; t = 1; else; t = 2; end if; a(i) = t", AGAIN),
        ("if (is_3d) t = a(i); a(i) = 1; if (is_3d) a(i) = t", AGAIN),
        ("x = a(i); if (x > 0) t = 1; if (x <= 0) t = 2; a(i) = t", AGAIN),
        ("do j = 1, 3; t = a(i); end do; a(i) = t", AGAIN),
        ("do j = 1, n; t = a(i); end do; do j = 1, n; a(i) = t; end do", AGAIN),
        ("do while (.true.); t = a(i); if (t > 0) exit; end do; a(i) = t", AGAIN),
    ],
)
def test_temporary_costs_nothing(folder, capsys, body, around):
    kernel = kernel_of(folder, body, **around)
    assert (results_of(kernel), kernel.is_serial, capsys.readouterr().err) == ([], False, "")


@pytest.mark.parametrize(
    ("body", "around", "name"),
    [
        ("t = a(i)", {"after": "print *, t"}, "t"),
        ("t = a(i)", {"after": "if (is_3d) t = 0; print *, t"}, "t"),
        ("t = a(i)", {"before": "do k = 1, 9; print *, t", "after": "end do"}, "t"),
        ("t = a(i)", {"before": "1 print *, t", "after": "if (is_3d) go to 1"}, "t"),
        ("t = a(i)", {"after": "read (*, *, end=1) t; t = 0; 1 print *, t"}, "t"),
        ("t = a(i)", {"before": "associate (u => t)", "after": "print *, u; end associate"}, "t"),
        ("t = a(i)", {"after": "block; real :: w(int(t)); w = 0; end block"}, "t"),
        ("t = a(i)", {"after": "\n!$cuf kernel do\ndo i = 1, n; a(i) = t; end do"}, "t"),
        ("other = a(i)", {"after": "call show"}, "other"),
        ("dummy = a(i)", {}, "dummy"),
        ("saved = a(i)", {"before": "print *, saved"}, "saved"),
        ("kept = a(i)", {"before": "data kept /1/; print *, kept"}, "kept"),
        ("if (a(i) > 0) shared = 1", {}, "shared"),
        ("shared = a(i)", {"after": "call elsewhere"}, "shared"),
    ],
)
def test_needed_scalar_comes_back(folder, body, around, name):
    kernel = kernel_of(folder, body, **around)
    assert (results_of(kernel), kernel.is_serial) == ([name], False)


@pytest.mark.parametrize(
    ("body", "is_serial"),
    [
        ("if (is_3d) t = a(i); dummy = dummy + t", False),
        ("if (a(i) > dummy) then; dummy = a(i); shared = i; end if", False),
        ("if (a(i) > 0) t = a(i); dummy = dummy + t", True),
        ("if (dummy == 0) dummy = a(i)", True),
        ("if (a(i) > dummy) then; dummy = a(i); a(i) = 0; end if", True),
    ],
)
def test_only_a_carried_result_needs_one_thread(folder, capsys, body, is_serial):
    assert kernel_of(folder, body).is_serial == is_serial
    assert ("runs on one thread" in capsys.readouterr().err) == is_serial


@pytest.mark.parametrize(
    "body",
    [
        "x = a(i); if (x > 0) t = x; if (x > 1) a(i) = t",
        "if (a(i) > 0) t = a(i); if (a(i) > 1) then; t = 2*t; a(i) = t; end if",
        "do j = 1, n; t = a(j); end do; if (n > 1) u = t; if (n > 2) a(i) = u",
        "dummy = dummy + a(i); if (a(i) > 0) t = 1; if (a(i) > 1) a(i) = t",
        "if (a(i) > 0) t = 1; if (a(i) > 1) x = t; x = a(i); dummy = dummy + x",
    ],
)
def test_temporary_under_differing_tests_stays_parallel(folder, capsys, body):
    assert (kernel_of(folder, body, **AGAIN).is_serial, capsys.readouterr().err) == (False, "")


@pytest.mark.parametrize(
    ("body", "is_serial"),
    [
        ("a(n) = a(n) - a(i)", True),
        ("a(1:2) = 2*a(1:2) + i", True),
        ("do j = 1, 3; a(j) = 2*a(j) + i; end do", True),
        ("do concurrent (j = 1:3); a(j) = i; end do", True),
        ("t = a(n); a(n) = t + 1", True),
        ("if (a(i) > 0) a(n) = 2*a(n) + 1", True),
        ("if (i == 1) then; t = 0; else; a(n) = 2*a(n) + 1; end if", True),
        ("if (a(i) > 0) cycle; do j = 1, 3; a(j) = a(j) + i; end do", True),
        ("if (i > 2) then; do j = 1, 3; k = j + 1; a(k) = 2*a(k) + i; end do; end if", True),
        ("a(n) = i; if (i > 2) cycle; t = a(i)", True),
        ("if (i > 2) then; do j = 1, 3; k = j + 3*i; a(k) = a(k) + 1; end do; end if", False),
        ("if (i > 2) then; do j = i, i; a(j) = a(j) + 1; end do; end if", False),
        ("a(n) = a(n) + i", False),  # a reduction
        ("a(1) = 0", False),
        ("if (i == n) a(1) = 2*a(1) + 1", False),
        ("if (i == 1 .and. is_3d) then; if (n > 1) a(n) = 2*a(n) + 1; end if", False),
        ("if (a(i) < 0) a(1) = i", False),
        ("select case (i); case (1); a(n) = i; end select", False),
        ("j = 2*i; k = j + 1; a(k) = a(k) + 1", False),
        ("do j = 1, n; if (j == i) exit; end do; a(j) = a(j) + 1", False),
        ("j = atomicadd(a(1), 1.0); a(j) = i", False),
        ("associate (j => i + 1); a(j) = a(j) + 1; end associate", False),
    ],
)
def test_only_a_contended_store_needs_one_thread(folder, capsys, body, is_serial):
    assert kernel_of(folder, body).is_serial == is_serial
    assert ("many iterations store" in capsys.readouterr().err) == is_serial


NEST = """
module state
  real, device :: total
contains
  attributes(device) subroutine add(s, x)
    s = s + x
  end subroutine
  attributes(device) subroutine add_to_total(x)
    total = total + x
  end subroutine
  attributes(device) subroutine add_safely(s, x)
    old = atomicadd(s, x)
  end subroutine
  attributes(device) subroutine fill(v, i)
    real, intent(out) :: v(*)
    v(i) = 1
  end subroutine
  subroutine step(a, b, w, s, id, n, plain)
    real :: plain(2)
    real, device :: a(n, n), b(n), w(n), s
    integer, device :: id(n)
    logical :: is_edge
    !$cuf kernel do(2)
    do j = 1, n
      {opening}
      do i = 1, n
        {body}
      end do
    end do
  end subroutine
end module
"""
UPDATE = "b(j) = b(j) + a(i, j)"


def kernels_of_nest(folder, body, opening="", flags=()):
    source = folder.path / folder.write("nest.cuf", NEST.format(body=body, opening=opening))
    return translate(source, parse([*flags])).program.device.kernels


def nest_of(folder, body, opening="", flags=()):
    (kernel,) = kernels_of_nest(folder, body, opening, flags)
    return kernel


def ways_of_reducing(folder, body):
    kernels = kernels_of_nest(folder, body)
    names = {getattr(e, "name", "") for k in kernels for e in trees.all_parts(k.function.body)}
    assert not any(kernel.is_serial for kernel in kernels)
    return {"copies" if name == "Worker" else name for name in names & {"Worker", "atomicadd"}}


@pytest.mark.parametrize(
    "body",
    [
        f"if (a(i, j) > 0) {UPDATE}",
        f"if (id(i) == j) {UPDATE}",
        f"if (mod(i, 2) == 0) {UPDATE}",
        f"if (i == 1 .or. i == n) {UPDATE}",
        f"if (i < 3) {UPDATE}",
        f"if (i == 1) cycle; {UPDATE}",
        f"select case (i); case (1:2); {UPDATE}; end select",
        f"select case (i); case (1); t = 0; case default; {UPDATE}; end select",
        "if (a(i, j) > b(j)) b(j) = a(i, j)",
        "if (a(i, j) < 0) cycle; k = 0; do l = 1, 3; k = k + 1; w(k) = w(k) + 1; end do",
        "do k = 1, i + j; w(k) = w(k) + 1; end do",
        "plain(id(i)) = plain(id(i)) + 1",
    ],
)
def test_elements_that_iterations_share_are_reduced_in_copies(folder, body):
    assert ways_of_reducing(folder, body) == {"copies"}


@pytest.mark.parametrize(
    "body",
    [
        "a(id(i), j) = a(id(i), j) + 1",
        "k = 1 + mod(i, 3); a(k, j) = a(k, j) - w(i)",
        "k = int(w(i)); a(k, j) = a(k, j) + 1",
        "id(j) = id(j) + i",
        "do l = 1, n; if (id(l) == i) k = l; end do; a(k, j) = a(k, j) + i",
        "do l = 1, n; k = l; if (id(l) == i) exit; end do; a(k, j) = a(k, j) + i",
        "do k = id(i), id(i + 1) - 1; a(k, j) = a(k, j) + i; end do",
    ],
)
def test_size_chooses_how_to_scatter_and_to_count(folder, body):
    assert ways_of_reducing(folder, body) == {"copies", "atomicadd"}


@pytest.mark.parametrize(
    "body",
    [
        "b(j) = b(j) + a(i, j); a(i, j) = b(j)",
        "b(j) = b(j) + 1; b(j) = 2*b(j)",
        "b(j) = 0; if (a(i, j) > 0) b(j) = i",
        "t = b(j); if (a(i, j) > 0) b(j) = t + 1",
        "if (w(1) == 0 .and. a(i, j) > 0) w(1) = i",
        "if (a(i, j) > 0) then; do k = 1, 3; w(k) = k*i; end do; a(i, j) = w(1) + w(3); end if",
        "if (a(i, j) > 0) then; s = 1; else; s = 2; end if; a(i, j) = s",
        "associate (k => n - 1); w(k) = 2*w(k) + i; end associate",
        "w(1:2) = w(2:1:-1)",
        "w(1) = sum(w)",
        "call add(s, a(i, j))",
        "call add(b(j), 1.0)",
        "call add_to_total(a(i, j))",
    ],
)
def test_element_that_iterations_share_needs_one_thread(folder, body):
    assert nest_of(folder, body).is_serial


@pytest.mark.parametrize(
    "body",
    [
        *(f"if ({test}) {UPDATE}" for test in ("i == j", "i < 2", "n <= i", "i > n - 1")),
        *(f"if ({test}) {UPDATE}" for test in ("i + 1 == n", "i == id(j)")),
        f"k = i + n; if (k == 7) {UPDATE}",
        f"is_edge = i == 1; if (is_edge) {UPDATE}",
        f"if (i /= 1) cycle; {UPDATE}",
        f"if (i > 1) then; t = 0; else; {UPDATE}; end if",
        f"select case (i); case (0); t = 0; case (1); {UPDATE}; end select",
        "if (a(i, j) > 0) s = 1",
        "if (a(i, j) > 0) b(j) = i",
        "if (i == 1 .and. j == n) s = a(i, j)",
        "k = 1; do while (id(k) /= i); k = k + 1; end do; a(k, j) = i",
        "k = i + n*(j - 1); w(k) = w(k) + 1",
        "do k = 3*i - 2, 3*i; a(k + id(1), j) = a(k + id(1), j) + i; end do",
        "a(i, id(j) + j) = 1; a(i, j) = a(i, j) + 1",
        "associate (x => 2*w(j)); b(j) = x; end associate",
        "call add(a(i, j), 1.0)",
        "if (i == 1) call add(b(j), a(i, j))",
        "call add_safely(s, a(i, j))",
        "call fill(w, i + n*j)",
        "call fill(w(1), i + n*j)",
    ],
)
def test_store_of_one_iteration_stays_parallel(folder, body):
    kernel = nest_of(folder, body)
    assert (kernel.is_serial, kernel.loop.reductions) == (False, [])


@pytest.mark.parametrize(
    "body",
    [
        "if (a(i, j) > 0) total = i",
        "if (a(i, j) > 0) w(n) = i",
        "if (a(i, j) > 0) s = 1; if (a(i, j) < -1) s = 2",
    ],
)
def test_last_match_in_device_data_is_chosen_without_waiting(folder, body):
    kernel = nest_of(folder, body)
    assert [each.operator for each in kernel.loop.reductions] == ["latest"]
    assert (kernel.is_serial, results_of(kernel)) == (False, [])


def test_element_that_is_reset_between_the_loops_needs_one_thread(folder):
    body = "if (a(i, j) > 0) plain(1) = i"
    assert nest_of(folder, body, "plain(1) = 0", ["-gpu=managed"]).is_serial


@pytest.mark.parametrize(
    ("around", "body", "has_aliases"),
    [
        ("c => a(2:)", "a(i) = 1; t = c(i)", True),
        ("c => g(2:)", "c(i) = 1; t = g(i)", True),
        ("c => a", "d(1)%y(i) = 1; t = p(i)", True),
        ("c => a", "d(j)%y(i) = 1; t = d(k)%y(i)", True),
        ("c => a(2:)", "g(i) = a(i) + c(i)", False),
        ("c => a", "a(i) = c(i)", False),
        ("c => g", "c(i) = a(i)", False),
        ("c => a", "q%y(i) = q%z(i) + a(i)", False),
        ("c => a", "d(1)%y(i) = d(2)%y(i)", False),
    ],
)
def test_data_under_two_names_is_not_restricted(folder, around, body, has_aliases):
    text = f"""module m
        type both; real, device, allocatable :: y(:), z(:); end type
        real, device :: g(9)
        end module
        use m
        type(both), target :: d(2); type(both), pointer :: q
        real, device :: a(9); real, device, pointer :: p(:)
        associate ({around})
        !$cuf kernel do
        do i = 1, 8; {body}; end do
        end associate
        end"""
    program = translate(folder.path / folder.write("names.cuf", text), parse([])).program
    assert ("__restrict__" not in print_cuda(program.device, False)) == has_aliases


def test_later_loop_that_may_keep_the_value_needs_the_serial_one(folder):
    second = "do i = 1, n; if (a(i) < 0) t = 0; a(i) = t; end do"
    first = "if (i == 1) t = 0; if (a(i) > 0 .and. t == 0) t = i"
    assert kernel_of(folder, first, after=f"\n!$cuf kernel do\n{second}").is_serial


def test_loop_on_one_thread_needs_the_serial_value_from_the_loop_before(folder):
    second = "do i = 1, n; if (a(i) > 0) t = 1; dummy = dummy + t; end do"
    first = "if (a(i) > 0) t = 1; if (a(i) > 1) t = 2*t"
    assert kernel_of(folder, first, after=f"\n!$cuf kernel do\n{second}").is_serial


@pytest.mark.parametrize("clause", ["private(t)", "default(private)", "if (t > 0)"])
def test_openmp_directive_needs_what_it_names(folder, clause):
    after = f"\n!$omp parallel {clause}\nt = 0\n!$omp end parallel\nprint *, t"
    assert results_of(kernel_of(folder, "t = a(i)", after=after, flags=["-mp"])) == ["t"]


def test_many_tests_of_one_temporary_are_not_tried_in_every_combination(folder):
    body = "\n".join(f"if (a(i) > {k}) t = {k}; if (a(i) > {k}) a(i) = t" for k in range(60))
    assert results_of(kernel_of(folder, body, **AGAIN)) == []


@pytest.mark.parametrize(
    ("setup", "other"),
    [
        ("real, pointer :: p; p => t", "p"),
        ("real, pointer :: p(:); real, target :: w(2); p => w; associate (t => w(2))", "p(2)"),
        ("equivalence (t, u)", "u"),
    ],
)
def test_two_names_for_a_changed_scalar_stop_the_program(folder, setup, other):
    target = "target :: t" if other == "p" else ""
    end = "end associate" if "associate" in setup else ""
    lines = ["real, device :: a(9)", target, setup, "!$cuf kernel do", "do i = 1, 9", "t = i"]
    text = "\n".join([*lines, f"a(i) = {other}", "end do", end, "end"])
    done = folder.run(folder.build(folder.write("it's.cuf", text)), "cpu")
    assert done.returncode != 0 and "it's.cuf:4: this kernel loop changes 't'" in done.stderr
    assert f"shares its memory with '{other}'" in done.stderr


def test_managed_option_leaves_a_scalar_private(folder):
    around = {"before": "block; real, allocatable :: u", "after": "print *, u; end block"}
    kernel = kernel_of(folder, "u = a(i); a(i) = u", **around, flags=["-gpu=managed"])
    assert (results_of(kernel), kernel.is_serial) == (["u"], False)


def test_reading_what_the_last_iteration_set_is_pointed_out(folder, capsys):
    kernel_of(folder, "x = a(i); a(i) = t; t = x")
    assert "reads the host's value of 't'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("body", "advice"),
    [("pair(1) = a(i)", "BLOCK"), ("pair(i) = a(i)", "device"), ("a(i) = pair(i)", "device")],
)
def test_advice_for_a_host_array(folder, body, advice):
    with pytest.raises(CompileError) as raised:
        kernel_of(folder, body)
    assert advice in raised.value.diagnostics[0].help


def test_temporaries_reach_kernels_in_a_file_that_may_map_data(folder):
    source = TESTS / "programs" / "memory" / "staged-temporaries.cuf"
    program = folder.build("--sanitize", "-acc", "-fopenmp", "-gpu=managed", source)
    assert "PASS" in folder.output_of(program, "cpu").split()


@pytest.mark.parametrize(
    ("body", "counts"),
    [("print *, i, j", True), ("a(i, j) = a(i + 1, j - 1)", True), ("a(i, j) = i", False)],
)
def test_nest_that_may_get_one_thread_keeps_an_order_that_counts(folder, body, counts):
    text = NEST.format(body=body, opening="").replace("do(2)", "do(2) <<<n, n>>>")
    code = translate(folder.path / folder.write("nest.cuf", text), parse([])).program.device
    assert ("for_each_in_order" in print_cuda(code, False)) == counts


PRINTING_TALLIES = """module saying
contains
  attributes(device) subroutine say(j)
    integer, value :: j
    print *, j
  end subroutine
end module
use saying
integer :: counts(0:4) = 0, one, i, j
one = 1 + command_argument_count()
{nests}
if (sum(counts) /= 2*300**2) error stop 'counts'
end"""
PRINTING_TALLY = """!$cuf kernel do(2) <<<(one, one), (one, one)>>>
do j = 1, 300
  do i = 1, 300
    counts(mod(i + j, 5)) = counts(mod(i + j, 5)) + 1
    if (i == 1) {output}
  end do
end do"""


def test_nest_with_one_thread_prints_in_order_while_it_reduces_an_array(folder, device):
    nests = [PRINTING_TALLY.format(output=each) for each in ("print *, j", "call say(j)")]
    source = folder.write("tally.cuf", PRINTING_TALLIES.format(nests="\n".join(nests)))
    printed = folder.output_of(folder.build("-O2", source), device).split()
    assert [*map(int, printed)] == [*range(1, 301)] * 2
