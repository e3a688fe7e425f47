"""A built-in module declares an interface when it is first named, and just as it would at once."""

import pytest

from cufc.diagnostics import Diagnostics
from cufc.driver.tools import runtime, toolchain
from cufc.semantics.declare import Declarer
from cufc.semantics.modules import Modules
from cufc.semantics.symbols import Generic, Procedure, Scope, ScopeKind
from cufc.syntax.free_form import FreeFormReader
from cufc.syntax.outlines import OutlineReader
from cufc.syntax.preprocessor import Preprocessor
from cufc.syntax.structure import nest, statements_in

LAYOUTS = """\
module layouts
  interface axpy
    ! subroutine decoy
    subroutine saxpy(x) &
        bind(c)
      real :: x
    end
    procedure :: daxpy, zaxpy
  end interface axpy
  INTERFACE
    SUBROUTINE DAXPY(X)
      real(8) :: x
    END SUBROUTINE DAXPY

    integer function &
        continued()
    end function
  END INTERFACE
  abstract interface
    subroutine callback()
    end subroutine
  end interface
  interface
    subroutine nested(f)
      interface
        real function f()
        end function
      end interface
    end subroutine
  end interface
  interface
    subroutine packed(); end subroutine
  end interface
  interface
    attributes(device) complex function zaxpy(x)
    end function
    subroutine axpy(i)
    end subroutine
  end interface
  interface operator(+)
    procedure zaxpy
  end interface
  type handle
  end type
  interface handle
    module procedure own
  end interface
  interface axpy
    module procedure own
  end interface
contains
  type(handle) function own()
    interface
      subroutine local()
      end subroutine
    end interface
  end function
end module
"""


def whole_and_outlined(path):
    diagnostics = Diagnostics()
    modules = Modules([], runtime.SOURCES / "fortran", toolchain.intrinsic_modules, diagnostics)
    declarer, outliner = Declarer(modules.find, diagnostics), OutlineReader(diagnostics)
    reader = FreeFormReader(Preprocessor([], [], diagnostics), False, diagnostics)
    whole = declarer.unit(nest(reader.read(path))[0], path.stem, Scope(ScopeKind.FILE, ""))
    outlined = declarer.outlined_module(nest(outliner.read(path))[0], outliner)
    assert not diagnostics.found
    return whole, outlined


def described(symbol):
    if isinstance(symbol, Generic):
        return bool(symbol.type), [(name, described(each)) for _, name, each in symbol.specifics]
    if isinstance(symbol, Procedure):
        return [(each.text, each.location) for each in statements_in(symbol.construct)]
    return type(symbol)


def generics_listing(scope, specific):
    """Synonyms share a specific, and any of them leads to it."""
    generics = (each for each in scope.symbols.values() if isinstance(each, Generic))
    names = (each.name for each in generics if (scope, specific) in each.members)
    return [name for name in names if "(" not in name] or [""]


def assert_alike(whole, outlined):
    for name in reversed(whole.symbols):
        assert outlined.generic_listing(name) in generics_listing(whole, name)
        assert described(outlined.own(name)) == described(whole.own(name))
    assert outlined.symbols.keys() == whole.symbols.keys()


# Only gfortran reads cufc_runtime.
READ_BY_CUFC = sorted(p for p in runtime.SOURCES.glob("fortran/*.f90") if p.stem != "cufc_runtime")


@pytest.mark.parametrize("path", READ_BY_CUFC, ids=lambda p: p.stem)
def test_runtime_module(path):
    assert_alike(*whole_and_outlined(path))


def test_any_layout(folder):
    whole, outlined = whole_and_outlined(folder.path / folder.write("layouts.f90", LAYOUTS))
    assert outlined.own("local") is outlined.own("decoy") is None
    assert_alike(whole, outlined)


def test_only_what_is_named_is_declared():
    _, streams = whole_and_outlined(runtime.SOURCES / "fortran" / "cufc_streams.f90")
    assert streams.exported("cudaeventcreate")
    assert [each.name for each in streams.interfaces.values()] == ["cudaeventcreate"]
