"""The elements of the random tests. Each value stands for a code, in Fortran and in Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import cufc

CODES = 78  # one to three of a letter


class Element(NamedTuple):
    type: str
    dtype: Any  # None for objects
    value_of: Callable[[int], Any]
    code_of: Callable[[Any], int]
    put: str  # sets x from the code k, in Fortran
    code: str  # of x, in Fortran

    @property
    def is_text(self):
        return self.type.startswith("character")

    @property
    def count(self):
        """Of its codes."""
        return 2 if self.type.startswith("logical") else CODES


def _integer(kind):
    unit = -(1 << 8 * kind - 8)  # so that the highest byte matters
    put, code = f"x = k*({unit}_{kind})", f"x/({unit}_{kind})"
    return Element(f"integer({kind})", f"i{kind}", unit.__mul__, lambda x: x / unit, put, code)


def _real(kind):
    put, code = "x = k/4.", "4*x"
    return Element(f"real({kind})", f"f{kind}", lambda k: k / 4, lambda x: 4 * x, put, code)


def _complex(kind):
    value_of, code_of = lambda k: complex(3 * k, k), lambda x: x.real - 2 * x.imag
    put, code = "x = cmplx(3*k, k)", "real(x) - 2*aimag(x)"
    return Element(f"complex({kind})", f"c{2 * kind}", value_of, code_of, put, code)


def _logical(kind):
    dtype, code = "?" if kind == 1 else f"i{kind}", "merge(0, 1, .not. x)"
    return Element(f"logical({kind})", dtype, bool, int, "x = mod(k, 2) == 1", code)


def _code_of_text(given):
    text = (given.decode() if isinstance(given, bytes) else given).rstrip(" ")
    return 3 * (ord(text[0]) - ord("a")) + len(text) - 1


NUMBERS = [
    *map(_integer, (1, 2, 4, 8)), *map(_real, (4, 8)), *map(_complex, (4, 8)),
    *map(_logical, (1, 4, 8)),
]  # fmt: skip
TEXT = Element(
    "character(*)", "S", lambda k: chr(ord("a") + k // 3) * (k % 3 + 1), _code_of_text,
    "x = repeat(achar(97 + k/3), mod(k, 3) + 1)", "3*(iachar(x(1:1)) - 97) + len_trim(x) - 1",
)  # fmt: skip
PAIR = Element(
    "type(pair)", np.dtype([("tag", "i1"), ("x", "f8")], align=True),
    lambda k: (k, 2.0 * k), lambda x: x["x"] - x["tag"], "x = pair(k, 2*k)", "x%x - x%tag",
)  # fmt: skip
BOX = Element("class(box)", None, lambda k: [0, k], lambda x: x.v[1], "x%v = [0, k]", "x%v(2)")

_TYPES = """
  type, bind(c) :: pair
    integer(1) :: tag
    real(8) :: x
  end type
  type :: box
    integer, allocatable :: v(:)
  end type
  type, extends(box) :: crate
    real(8) :: padding(3) = 0
  end type
  type :: shelf
    type(box), allocatable :: type1(:), type2(:,:)
    class(box), allocatable :: class1(:), class2(:,:)
  end type
  integer, allocatable :: notes(:)
"""
_NOTE = """
  subroutine note(numbers)
    integer, intent(in) :: numbers(:)
    notes = [notes, numbers]
  end subroutine
"""
_ACCESS = """
  elemental subroutine put{at}(x, k)
    {type}, intent(inout) :: x
    integer, intent(in) :: k
    {put}
  end subroutine
  elemental integer function code{at}(x)
    {type}, intent(in) :: x
    code{at} = {code}
  end function
"""


def source():
    """A module with the generics `put` and `code`, and with `note`, which tells what was seen."""
    elements = [*NUMBERS, TEXT, PAIR, BOX]
    lines = ["module elements", _TYPES]
    for name in ("put", "code"):
        specifics = (f"module procedure {name}{at}" for at in range(len(elements)))
        lines += [f"interface {name}", *specifics, "end interface"]
    access = (_ACCESS.format(at=at, **each._asdict()) for at, each in enumerate(elements))
    return "\n".join([*lines, "contains", _NOTE, *access, "end module\n"])


def random_shape(rng, rank):
    return tuple(rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4]) for _ in range(rank))


def random_codes(rng, element, shape):
    codes = [rng.randrange(element.count) for _ in range(int(np.prod(shape)))]
    return np.array(codes, int).reshape(shape)


def array_of(element, codes, length=0):
    """In Fortran order."""
    values = np.zeros(codes.shape, f"S{length}" if element.is_text else element.dtype, "F")
    for index in np.ndindex(codes.shape):
        values[index] = element.value_of(int(codes[index]))
    return values


def codes_in(element, value, rank):
    """Of a scalar, or of any kind of array."""
    value = value.to_host() if isinstance(value, cufc.Array) else value
    if not rank:
        return np.array(element.code_of(value[()] if isinstance(value, np.ndarray) else value))
    if isinstance(value, list):
        return np.array([codes_in(element, each, rank - 1) for each in value])
    codes = [element.code_of(value[index]) for index in np.ndindex(value.shape)]
    return np.reshape(codes, value.shape)


def random_section(rng, shape):
    """The shape of a larger array, and the slices of it that have `shape`."""
    steps = [rng.choice([1, 1, 2, 3, -1, -2]) for _ in shape]
    whole = tuple(n * abs(step) for n, step in zip(shape, steps, strict=True))
    return whole, tuple(slice(None, None, step) for step in steps)


def scattered(rng, values, memory="host"):
    """A copy with random strides."""
    shape, section = random_section(rng, values.shape)
    order = rng.choice("FC")
    if memory == "host":
        view = np.zeros(shape, values.dtype, order)[section]
    else:
        view = cufc.zeros(shape, values.dtype, memory=memory, order=order)[section]
    view[...] = values
    return view


def notes_of(codes, lower_bounds):
    """What `noting` tells. An empty dimension starts at 1."""
    lowers = [lower if n else 1 for lower, n in zip(lower_bounds, codes.shape, strict=True)]
    return [*lowers, *codes.shape, *codes.ravel("F").tolist()]


def noting(name, rank, values=None):
    """The statement that tells the bounds of an array, and the codes of `values`."""
    codes = f"code({values or name})"
    return (
        f"call note([lbound({name}), shape({name}), {codes}])" if rank else f"call note([{codes}])"
    )


def brackets(parts):
    return f"({', '.join(map(str, parts))})" if parts else ""


def bounds(lower_bounds, shape):
    pairs = zip(lower_bounds, shape, strict=True)
    return brackets([f"{lower}:{lower - 1}+{n}" for lower, n in pairs])
