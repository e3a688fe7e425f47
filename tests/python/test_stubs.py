"""Stubs pass mypy, and say what the loaded library does."""

import ast
import keyword
import sys
from pathlib import Path

import pytest
from harness import TESTS, Folder

import cufc

AWKWARD = r"""module float
  integer :: int, property, lambda, self
  type :: tuple
    real :: type, dtype
  end type
contains
  subroutine str(self, in, list, bool)
    integer, optional :: self
    character(len('"\N')) :: in
    logical, intent(out) :: list, bool
  end subroutine
end module
subroutine range(x)
end subroutine"""
USES = """from typing import assert_type
import numpy as np
from numpy.typing import NDArray
import cufc
from sample import sample
from objects import models, shapes
from awkward import float as awkward, range

a = cufc.zeros((2, 2))
sample.number[1, (2, 2)](a, base=np.int32(1))
sample.number.forall(4)(a, 1.5)  # type: ignore[arg-type]
sample.field = [[1, 2]]
sample.field.to_host()
assert_type(sample.grid, NDArray[np.float64])
assert_type(sample.title, str)
sample.absent  # type: ignore[attr-defined]
sample.version = 4  # type: ignore[misc]
sample.rows = "2"  # type: ignore[assignment]

m = models.model(n=2, title="t")
m.cfg.dt, m.cfg = 0.2, {"dt": 1}
m.cfg.unit.upper()
assert_type(m.weigh(np.ones(2)), float)
assert_type((2 * shapes.vector("1 2") + shapes.vector(y=1)).x, float)
assert_type(shapes.cube("c", 2.0).square.is_within(1, most=2), bool)
assert_type(models.visit(lambda what: what.grow(2), models.tracked), float)
models.visit(lambda: None, models.tracked)  # type: ignore[arg-type, misc]
shapes.describe(m)  # type: ignore[arg-type]
shapes.cube().uses  # type: ignore[attr-defined]
models.reset(m, 1)
models.reset(1).double()
shapes.make_shape(4).area()

assert_type(awkward.str(in_="a"), tuple[bool, bool])
assert_type(awkward.lambda_ + awkward.int, int)
range(awkward.tuple(dtype=1).type)
"""


@pytest.fixture(scope="module")
def libraries(library):
    here = Path(__file__).parent
    return {
        "sample": library,
        "dummies": cufc.load(here / "dummies.cuf", flags=["-fcheck=bounds"]),
        "objects": cufc.load(here / "objects.cuf"),
    }


def test_mypy_accepts_right_uses_and_no_wrong_ones(libraries, folder: Folder):
    pytest.importorskip("mypy")
    done = folder.cufc("stub", folder.write("awkward.cuf", AWKWARD), "-o", "awkward.pyi")
    assert done.returncode == 0, done.stderr
    stubs = [folder.write(f"{name}.pyi", cufc.stub(each)) for name, each in libraries.items()]
    # The compiler's own source is not under test here, and would take long.
    skipped = "cufc.driver.*, cufc.backends.*, cufc.ir.*"
    folder.write("mypy.ini", f"[mypy]\nstrict = True\n[mypy-{skipped}]\nfollow_imports = skip")
    files = ["--follow-imports=silent", folder.write("uses.py", USES), "awkward.pyi", *stubs]
    done = folder.call(sys.executable, "-m", "mypy", *files, MYPYPATH=TESTS.parent / "src")
    assert done.returncode == 0, done.stdout


def spelled(name):
    return name + "_" if keyword.iskeyword(name) else name


@pytest.mark.parametrize("name", ["sample", "dummies", "objects"])
def test_stub_has_what_the_library_has(libraries, name):
    library = libraries[name]
    classes = {n.name: n for n in ast.parse(cufc.stub(library)).body if isinstance(n, ast.ClassDef)}
    compared = 0
    for module_name in library._described["modules"]:
        module, declared = getattr(library, module_name), {}
        for node in classes[f"_{module_name}"].body:
            declared.setdefault(getattr(node, "name", None) or node.target.id, node)
        usable = [each for each, m in module._members.items() if m["kind"] != "unsupported"]
        assert set(declared) == set(map(spelled, usable))
        linked = (each for each in usable if hasattr(module, each))  # an interface may have no body
        for each in (each for each in linked if module._members[each]["kind"] == "procedure"):
            procedure, node = getattr(module, each), declared[spelled(each)]
            assert [arg.arg for arg in node.args.args] == [*map(spelled, procedure._names)], each
            count = len(getattr(procedure, "_returned", ()))
            is_tuple = ast.unparse(node.returns).startswith("tuple[")
            in_stub = (
                len(node.returns.slice.elts) if is_tuple else ast.unparse(node.returns) != "None"
            )
            assert in_stub == count, each
            compared += 1
    assert compared > 10


def test_stub_command_refuses(folder):
    source = folder.write("m.cuf", "module m\nend")
    assert "ends in .pyi" in folder.cufc("stub", source, "-o", "m.py").stderr
    assert "needs source files" in folder.cufc("stub").stderr
