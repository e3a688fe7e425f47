"""Libraries and cells that use each other's modules, and how a compile error shows."""

import pickle
import traceback

import pytest

import cufc

BASE = """module base
  type :: pair
    real :: x, y
  end type
  type :: counter
    integer, allocatable :: history(:)
  contains
    procedure :: step
  end type
  integer :: calls = 0, in_common, first, twin
  common /block/ in_common
  equivalence (first, twin)
  real, constant :: scale = START
  real, device, allocatable :: field(:)
contains
  subroutine step(self)
    class(counter), intent(inout) :: self
    self%history = [self%history, 1]
  end subroutine
  subroutine drive(c)
    class(counter), intent(inout) :: c
    call c%step()
  end subroutine
  attributes(device) real function scaled(p)
    type(pair), value :: p
    integer, save :: times = 0
    times = times + 1
    scaled = scale*p%x + p%y + 100*times
  end function
  attributes(global) subroutine fill()
    field(1) = scaled(pair(1, 0))
  end subroutine
end module"""
USER = """module user
  USE & ! of an earlier cell
    & base
  type, extends(counter) :: double_counter
  contains
    procedure :: step => step_twice
  end type
  interface generic_add
    module procedure add
  end interface
contains
  attributes(global) subroutine add(p)
    type(pair), value :: p
    field(2) = scaled(p)
  end subroutine
  attributes(global) subroutine clear()
    field(1) = 0
  end subroutine
  subroutine step_twice(self)
    class(double_counter), intent(inout) :: self
    self%history = [self%history, 2]
  end subroutine
  type(counter) function stepped(c)
    class(counter), intent(in) :: c
    stepped = counter(c%history)
    call stepped%step()
  end function
  subroutine count()
    calls = calls + 1
    in_common = 5
    first = 6
  end subroutine
end module"""
READER = """subroutine read_all(a, b, c)
  use user
  integer, intent(out) :: a, b, c
  a = calls; b = in_common; c = twin
end subroutine"""

SETTER = "subroutine put(y)\ncommon /state/ x\nx = y\nend"
GETTER = "function get()\ncommon /state/ x\nget = x\nend"
CALLS_Y1 = "subroutine s\ninterface\nsubroutine y1() bind(c)\nend\nend interface\ncall y1\nend"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = pytest.importorskip("IPython").InteractiveShell()
    shell.run_cell("%load_ext cufc")
    yield shell
    shell.restore_sys_module_state()


def test_cells_share_modules_until_one_changes(shell, capsys):
    def run(cell, flags=""):
        shell.run_cell_magic("cufc", flags, cell)

    names = shell.user_ns
    run(BASE, "-DSTART=2"), run(USER), run(READER)
    base, user, read_all = names["base"], names["user"], names["read_all"]
    add, count, clear = user.add, user.count, user.clear[1, 1]
    base.field, base.scale, base.calls = [0, 0], 3, 10
    base.fill[1, 1](), user.generic_add.forall(1)((2, 1)), count()
    assert base.field.to_host().tolist() == [103, 207]
    double = user.double_counter([0])
    base.drive(double)
    stepped = user.stepped(double)
    assert type(stepped) is base.counter and list(stepped.history) == [0, 2, 1]
    assert base.in_common == names["block"].in_common == 5
    run(BASE, "-DSTART=2")
    assert names["base"] is base and base.calls == 11 and read_all() == (11, 5, 6)

    run(BASE, "-DSTART=4")
    assert (
        "the cell of user was compiled with an earlier version of base" in capsys.readouterr().err
    )
    launches = lambda: add[1, 1], lambda: add.forall(1), clear
    for stale in (lambda: user.count, *launches, count, read_all, double.step):
        with pytest.raises(RuntimeError, match="run that cell again"):
            stale()
    with pytest.raises(cufc.CompileError, match="the cell of user was compiled"):
        run(READER)
    run(USER)
    with pytest.raises(TypeError, match="counter"):
        names["user"].stepped(stepped)
    names["base"].field = [0, 0]
    names["user"].add[1, 1]((1, 0))
    assert names["base"].field[1] == 104


def test_cells_share_external_procedures_and_common(shell, capsys):
    def run(cell):
        shell.run_cell_magic("cufc", "", cell)

    names = shell.user_ns
    run(SETTER), run(GETTER), run("function both()\ncall put(2.0)\nboth = get()\nend")
    assert names["both"]() == names["get"]() == names["state"].x == 2
    run("block data\ncommon /state/ x\ndata x /7/\nend")
    assert capsys.readouterr().err.count("an earlier version of state") == 3
    for name in ("put", "get", "both"):
        with pytest.raises(RuntimeError, match="run that cell again"):
            names[name]()
    run(GETTER)
    assert names["get"]() == 7


@pytest.mark.thorough
def test_procedure_of_libm_does_not_stand_in(shell):
    shell.run_cell_magic("cufc", "", "subroutine y1() bind(c)\nend")
    with pytest.raises(cufc.CompileError, match="would take the system's 'y1'"):
        shell.run_cell_magic("cufc", "", CALLS_Y1)


def test_cell_shows_only_its_diagnostic(shell, capsys):
    assert not shell.run_cell("%%cufc\nmodule m\nreal, shared :: s\nend").success
    shown = capsys.readouterr().out
    assert shown.startswith("cell:3:") and "real, shared :: s" in shown and ".py" not in shown


@pytest.mark.parametrize(
    "build", [lambda: cufc.compile("module m\nreal, shared :: s\nend"), lambda: cufc.load("no.cuf")]
)
def test_traceback_ends_at_the_caller(build):
    with pytest.raises(cufc.CompileError) as caught:
        build()
    shown = "".join(traceback.format_exception(caught.value))
    assert shown.count("File ") == shown.count(__file__) == 2
    again = pickle.loads(pickle.dumps(caught.value))
    assert (str(again), again.diagnostics) == (str(caught.value), caught.value.diagnostics)


def test_global_name_is_defined_once(library):
    with pytest.raises(cufc.CompileError, match="'kinds' is defined here, and in a library"):
        cufc.compile("module kinds\nend", uses=[library])
    with pytest.raises(cufc.CompileError, match="two COMMON blocks named 'state'"):
        apart = [cufc.compile("\n" + each) for each in (SETTER, GETTER)]  # as the cells were built
        cufc.compile("module m\nend", uses=apart)
    with pytest.raises(TypeError, match="a list of libraries"):
        cufc.compile("module m\nend", uses=[library.kinds])
