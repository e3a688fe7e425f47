"""Where runs of launches begin and end, and which kernels may follow each other.

In the files of runs/, `! calls: ...` lists what a line tells the runtime, and `! info: TEXT` what
-Minfo says of it. programs/steps/runs.cuf checks the results.
"""

import re
from collections import defaultdict

import pytest
from harness import TESTS

from cufc.backends.stores import stored_by
from cufc.driver import pipeline
from cufc.driver.options import parse
from cufc.ir import host, runtime

OF_RUNS = re.compile(r"cufc_(hold|release_run|\w+_procedure|owe_\w+|before_\w*access\w*)")
QUIET_CODE = TESTS / "runs" / "quiet-code.cuf"
MANAGED = TESTS / "runs" / "managed-by-option.cuf"


def marks_in(source, pattern):
    lines = enumerate(source.read_text().splitlines(), 1)
    return {at: mark for at, line in lines if (mark := re.search(pattern, line))}


def calls_of(program):
    calls = defaultdict(list)
    for op in host.walk(program.host):
        if isinstance(op, host.RuntimeCall) and (name := OF_RUNS.fullmatch(op.routine.name)):
            calls[op.location.line].append(name[1] + "".join(op.arguments).replace("cufc_loc", ""))
    return calls


@pytest.mark.parametrize(("source", "flag"), [(QUIET_CODE, "-fopenmp"), (MANAGED, "-gpu=managed")])
def test_only_quiet_code_lies_within_a_run(source, flag):
    program = pipeline.translate(source, parse(["-O2", "-acc", flag])).program
    calls = calls_of(program)
    wanted = {at: mark[1] for at, mark in marks_in(source, r"! calls: (.+?)(?:  !|$)").items()}
    assert {at: " ".join(calls[at]) or "none" for at in wanted} == wanted
    for at, mark in marks_in(source, "! info: (.*)").items():
        told = [text for location, text in program.notes if location.line == at]
        assert any(mark[1] in each for each in told), (at, told)


def test_as_written_has_no_runs():
    program = pipeline.translate(QUIET_CODE, parse(["-O2", "-acc", "--as-written"])).program
    assert not calls_of(program)
    assert not any(kernel.followers for kernel in program.device.kernels)


def test_followers():
    source = TESTS / "runs" / "followers.cuf"
    kernels = pipeline.translate(source, parse(["-O2"])).program.device.kernels
    marks = marks_in(source, r"! kernel (\w+), then: ?(.*)").values()
    names = {kernel: mark[1] for kernel, mark in zip(kernels, marks, strict=True)}

    def described(follower):
        arrays = (f"{one.name}={other.name}" for one, other in follower.alike if one.extents)
        return " ".join(["later"] * follower.in_next_trip + [names[follower.kernel], *arrays])

    found = [", ".join(map(described, kernel.followers)) for kernel in kernels]
    assert found == [mark[2] for mark in marks]


CALLEE = """
subroutine visit(a, seen)
  integer :: a(8), seen, i
  seen = a(1)
  !$acc parallel loop
  do i = 1, 8
    a(i) = a(i) + 1
  end do
end
"""
CALLER = """
integer, managed, allocatable :: a(:)
integer :: i, seen
allocate(a(8), source=0)
!$acc parallel loop
do i = 1, 8
  a(i) = 5
end do
call visit(a, seen)
print '(i0, 1x, i0)', seen, a(8)
end
"""


def test_a_callee_that_takes_no_part_ends_the_run(folder, device):
    """The caller's object is the same, whichever way the callee is built."""
    folder.write("callee.f90", CALLEE)
    folder.build("-c", "-O2", "-acc", folder.write("caller.cuf", CALLER), output="caller.o")
    kinds = []
    for flags in (["-O2", "-acc"], []):
        program = folder.build(*flags, "caller.o", "callee.f90")
        assert folder.output_of(program, device) == "5 6\n"
        kinds += re.findall(r"(\w) cufc_joins_visit", folder.call("nm", program).stdout)
    assert kinds == ["T", "W"]


def test_the_host_waits_for_managed_operands_that_a_kernel_sets(folder):
    program = folder.build("--sanitize", TESTS / "programs" / "steps" / "managed-operands.cuf")
    assert "PASS" in folder.output_of(program, "cpu")


STORING = """
module m
  type mesh
    integer :: n, cell
    real :: time
  end type
  type(mesh), managed :: grid
  integer, device :: failures
contains
  attributes(device) subroutine put(place)
    integer :: place
    place = 1
  end subroutine
  subroutine step(a)
    integer, device :: a(8)
    integer :: i, own, total
    !$cuf kernel do
    do i = 1, grid%n
      {}
    end do
  end subroutine
end module
"""


@pytest.mark.parametrize(
    ("statements", "is_awaited"),
    [
        (
            "a(i) = 1; total = total + 1; grid%cell = 2; grid%time = 3; if (i < 0) failures = 1",
            False,
        ),
        ("call put(own); call put(a(own)); own = atomicAdd(a(1), 1)", False),
        ("call put(grid%n)", True),
    ],
)
def test_a_managed_bound_waits_only_for_what_may_set_it(tmp_path, statements, is_awaited):
    (source := tmp_path / "storing.cuf").write_text(STORING.format(statements))
    program = pipeline.translate(source, parse(["-O2"])).program
    calls = (op for op in host.walk(program.host) if isinstance(op, host.RuntimeCall))
    (read,) = (op.arguments[0] for op in calls if op.routine is runtime.AWAIT_STORES)
    (kernel,) = program.device.kernels
    assert bool(int(read.removesuffix("_8")) & stored_by(kernel)) == is_awaited


@pytest.mark.parametrize(
    ("stored", "bound"),
    [("sizes(i)", "grids(2)%n"), ("sizes(i)", "one%n"), ("grids(i)%n", "pointed(2)")],
)
def test_a_managed_bound_waits_for_a_store_under_another_name(tmp_path, stored, bound):
    loop = "!$cuf kernel do\ndo i = 1, {}\n{}\nend do"
    lines = [
        "type mesh; integer :: n, cell; end type", "type(mesh), managed, target :: grids(2)",
        "type(mesh), managed, pointer :: one", "integer, managed, pointer :: pointed(:)",
        "real, device :: a(8)", "one => grids(2); pointed => grids%n",
        "associate (sizes => grids%n)", loop.format(2, f"{stored} = 8"), "end associate",
        loop.format(bound, "a(i) = 1"), "end",
    ]  # fmt: skip
    (source := tmp_path / "storing.cuf").write_text("\n".join(lines))
    program = pipeline.translate(source, parse(["-O2"])).program
    calls = (op for op in host.walk(program.host) if isinstance(op, host.RuntimeCall))
    (read,) = (op.arguments[0] for op in calls if op.routine is runtime.AWAIT_STORES)
    assert int(read.removesuffix("_8")) & stored_by(program.device.kernels[0])


SUBMODULE = """
submodule (parent) {0}
contains
  subroutine helper(a)
    real, device :: a(8)
    a = a + 1
  end subroutine
end submodule
"""


def test_namesakes_in_submodules_have_witnesses_of_their_own(tmp_path):
    parent = "module parent\ninterface\nmodule subroutine s\nend\nend interface\nend\n"
    source = tmp_path / "submodules.cuf"
    source.write_text(parent + SUBMODULE.format("one") + SUBMODULE.format("other"))
    program = pipeline.translate(source, parse(["-O2"])).program
    text = " ".join(text for op in program.host for _, text in getattr(op, "pieces", ()))
    assert len({*re.findall(r"cufc_joins_helper\w+", text)}) == 2


def test_another_thread_cuts_a_run_only_where_it_could_end_a_mapping(folder, device):
    program = folder.build("-O2", "-acc", TESTS / "runs" / "side-thread.f90")
    trace = folder.run(program, device, CUFC_TRACE=1).stderr
    counts = re.findall(r"(fused launch|launch) +(\d+)", trace)
    assert sorted(counts) == [("fused launch", "2")] * 2 + [("launch", "1")] * 2


ALLOCATING = "real, managed, allocatable, save :: m(:); allocate(m(1))"
REGISTERING = "use cudafor; real, save :: r(8); if (cudaHostRegister(r, 8, 0) /= 0) error stop"


def test_the_first_shared_memory_moves_no_cut(folder, device):
    """Another thread could make it at any time."""
    folder.build("-c", "-O2", "-acc", TESTS / "runs" / "first-managed.cuf", output="steps.o")
    for statements, fused in ((ALLOCATING, 3), (REGISTERING, 0)):
        source = folder.write("share.cuf", f"subroutine share\n{statements}\nend\n")
        trace = folder.run(folder.build("-acc", "steps.o", source), device, CUFC_TRACE=1).stderr
        counts = re.findall(r"(fused launch|launch) +(\d+)", trace)
        assert sorted(counts) == [("fused launch", "2")] * fused + [("launch", "2")] * (4 - fused)


FAILING_TWICE = """
integer :: a(8), i, trip, arguments
arguments = command_argument_count()
!$acc data create(a)
do trip = 1, 2
  !$acc parallel loop
  do i = 1, 8
    if (arguments > 0) error stop "in the kernel"
    a(i) = i
  end do
  do j = 1, 2, arguments/2
    !$acc kernels
    a = a + 1
    !$acc end kernels
  end do
end do
!$acc end data
end
"""


def test_a_held_kernel_fails_before_a_check_of_the_host(folder, device):
    source = folder.write("twice.f90", FAILING_TWICE)
    program = folder.build("-O2", "-acc", "-fcheck=do", source)
    for arguments, message in (([], "DO step value is zero"), (["stop"], "in the kernel")):
        done = folder.call(program, *arguments, CUFC_DEVICE=device)
        assert done.returncode and message in done.stderr
