"""Every intrinsic procedure that cufc understands, declared once.

A row is `names(arguments) -> result`. After an argument's colon come the categories it takes:
(i)nteger, (r)eal, (c)omplex, (l)ogical, (s)tring, or `*` for any. `=` shares one promoted type
with the first argument, `4+` is the least kind, `[]` is an array, and `?` is optional. `&in`,
`&out` and `&inout` mark a variable that is used in place, and `&pointer` one given new data.
The result is an argument's name, a type, or `|name|`, its magnitude.

An elemental or device row is implemented by the function of its first name in the device header.
"""

import cmath
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

from cufc.semantics.attributes import Intent


class Form(StrEnum):
    ELEMENTAL = "elemental"
    INQUIRY = "inquiry"
    ARRAY = "array"
    HOST = "host"
    DEVICE = "device"


@dataclass(frozen=True)
class Parameter:
    name: str
    categories: str
    optional: bool
    promoted: bool
    is_array: bool = False
    least_kind: int = 1
    by_reference: bool = False  # the argument is a variable, used in place
    intent: Intent = Intent.IN
    is_associated: bool = False  # the intent concerns what it points to or holds, not its values


@dataclass(frozen=True)
class Signature:
    name: str
    form: Form
    parameters: tuple[Parameter, ...]
    result: str  # empty for a subroutine
    fold: Callable[..., Any] | None  # takes the arguments' values, without `kind`
    takes_arrays_elementally: bool


def _either(name: str) -> Callable[[Any], Any]:
    return lambda x: getattr(cmath if isinstance(x, complex) else math, name)(x)


def _mod(a: Any, p: Any) -> Any:
    return abs(a) % abs(p) * (-1 if a < 0 else 1)


def _nearest_whole(a: float) -> float:
    return math.copysign(math.trunc(abs(a)) + (abs(a) % 1 >= 0.5), a)


def _same(a: Any) -> Any:
    return a


_Rows = list[tuple[str, Callable[..., Any] | None]]

_ELEMENTAL: _Rows = [
    ("abs iabs dabs cabs cdabs zabs(a:irc) -> |a|", abs),
    ("aimag imag dimag imagpart(z:c) -> |z|", lambda z: z.imag),
    ("conjg dconjg(z:c) -> z", lambda z: z.conjugate()),
    ("aint dint(a:r, kind?) -> a", math.trunc),
    ("anint dnint(a:r, kind?) -> a", _nearest_whole),
    ("nint idnint(a:r, kind?) -> integer", _nearest_whole),
    ("ceiling(a:r, kind?) -> integer", math.ceil),
    ("floor(a:r, kind?) -> integer", math.floor),
    ("int ifix idint(a:irc, kind?) -> integer", _same),
    ("int8(a:irc) -> integer8", _same),
    ("int2(a:irc) -> integer2", _same),
    ("real realpart(a:irc, kind?) -> real", _same),
    ("float sngl(a:ir) -> real4", _same),
    ("dble dfloat dreal(a:irc) -> real8", _same),
    ("cmplx(x:irc, y:ir?, kind?) -> complex", lambda x, y=0: complex(x.real, x.imag + y)),
    ("dcmplx(x:irc, y:ir?) -> complex8", lambda x, y=0: complex(x.real, x.imag + y)),
    ("logical(l:l, kind?) -> logical", _same),
    ("ichar iachar(c:s, kind?) -> integer", ord),
    ("achar char(i:i, kind?) -> character", chr),
    ("dim idim ddim(x:ir, y:=) -> x", lambda x, y: max(x - y, 0)),
    ("dprod(x:r, y:=) -> real8", lambda x, y: x * y),
    ("max max0 amax1 dmax1(a1:ir, a2:=, ...) -> a1", max),
    ("min min0 amin1 dmin1(a1:ir, a2:=, ...) -> a1", min),
    ("mod amod dmod(a:ir, p:=) -> a", _mod),
    ("modulo(a:ir, p:=) -> a", lambda a, p: a % p),
    ("sign isign dsign(a:ir, b:=) -> a", lambda a, b: abs(a) * int(math.copysign(1, b))),
    ("merge(tsource:*, fsource:=, mask:l) -> tsource", lambda t, f, mask: t if mask else f),
    ("sqrt dsqrt csqrt zsqrt cdsqrt(x:rc) -> x", _either("sqrt")),
    ("exp dexp cexp zexp cdexp(x:rc) -> x", _either("exp")),
    ("log alog dlog clog zlog cdlog(x:rc) -> x", _either("log")),
    ("log10 alog10 dlog10(x:r) -> x", math.log10),
    *((f"{f} d{f} c{f}(x:rc) -> x", _either(f)) for f in ("sin", "cos")),
    *((f"{f} d{f}(x:rc) -> x", _either(f)) for f in ("tan", "sinh", "cosh", "tanh")),
    *(
        (f"{f} d{f}(x:rc) -> x", _either(f))
        for f in ("asin", "acos", "atan", "asinh", "acosh", "atanh")
    ),
    *((f"{f} d{f}(x:r) -> x", getattr(math, f)) for f in ("erf", "erfc", "gamma")),
    ("atan2 datan2 atan(y:r, x:=) -> y", math.atan2),
    ("hypot(x:r, y:=) -> x", math.hypot),
    ("log_gamma lgamma algama dlgama(x:r) -> x", math.lgamma),
    *((f"{f}(x:r) -> x", None) for f in ("sind", "cosd", "tand", "asind", "acosd", "atand")),
    ("atan2d(y:r, x:=) -> y", None),
    ("cotan(x:r) -> x", lambda x: 1 / math.tan(x)),
    *((f"bessel_{f} bes{f}(x:r) -> x", None) for f in ("j0", "j1", "y0", "y1")),
    *((f"bessel_{f} bes{f}(n:i, x:r) -> x", None) for f in ("jn", "yn")),
    *((f"{f}(x:r) -> x", None) for f in ("fraction", "spacing", "rrspacing", "erfc_scaled")),
    ("exponent(x:r) -> integer4", lambda x: math.frexp(x)[1]),
    ("scale(x:r, i:i) -> x", math.ldexp),
    ("set_exponent(x:r, i:i) -> x", None),
    ("nearest(x:r, s:r) -> x", None),
    ("isnan ieee_is_nan(x:r) -> logical", math.isnan),
    ("ieee_is_finite(x:r) -> logical", math.isfinite),
    ("ieee_fma(a:r, b:=, c:=) -> a", None),
    ("iand and(i:i, j:=) -> i", lambda i, j: i & j),
    ("ior or(i:i, j:=) -> i", lambda i, j: i | j),
    ("ieor xor(i:i, j:=) -> i", lambda i, j: i ^ j),
    ("inot not(i:i) -> i", lambda i: -i - 1),
    ("shiftl lshift(i:i, shift:i) -> i", lambda i, shift: i << min(shift, 128)),
    ("shifta rshift(i:i, shift:i) -> i", lambda i, shift: i >> shift),
    ("shiftr(i:i, shift:i) -> i", lambda i, shift: i >> shift if i >= 0 else None),
    (
        "ishft(i:i, shift:i) -> i",
        lambda i, s: i << s % 256 if s >= 0 else i >> -s if i >= 0 else None,
    ),
    ("ishftc(i:i, shift:i, size:i?) -> i", None),
    ("dshiftl(i:i, j:=, shift:i) -> i", None),
    ("dshiftr(i:i, j:=, shift:i) -> i", None),
    ("merge_bits(i:i, j:=, mask:=) -> i", lambda i, j, mask: (i & mask) | (j & (-mask - 1))),
    ("ibset(i:i, pos:i) -> i", lambda i, pos: i | 1 << pos % 128),
    ("ibclr(i:i, pos:i) -> i", lambda i, pos: i & ~(1 << pos % 128)),
    ("btest(i:i, pos:i) -> logical", lambda i, pos: i >> pos & 1),
    ("ibits(i:i, pos:i, len:i) -> i", lambda i, pos, length: i >> pos & (1 << length % 129) - 1),
    ("maskl(i:i, kind?) -> integer", None),
    ("maskr(i:i, kind?) -> integer", lambda i: (1 << i % 129) - 1),
    *((f"{f}(i:i) -> integer4", None) for f in ("popcnt", "poppar", "leadz", "trailz")),
    *((f"{f}(i:i, j:=) -> logical", None) for f in ("bge", "bgt", "ble", "blt")),
]

# These never read the values of their first argument.
_INQUIRY: _Rows = [
    (row, None)
    for row in (
        "size(array:*[], dim:i?, kind?) -> integer",
        "lbound(array:*[], dim:i?, kind?) -> integer",
        "ubound(array:*[], dim:i?, kind?) -> integer",
        "shape(source:*, kind?) -> integer",
        "allocated(array:*) -> logical",
        "associated(pointer:*, target:*?) -> logical",
        "present(a:*) -> logical",
        "is_contiguous(array:*) -> logical",
        "same_type_as extends_type_of(a:*, b:*) -> logical",
        "len(string:s, kind?) -> integer",
        "storage_size(a:*, kind?) -> integer",
        "sizeof c_sizeof(x:*) -> integer8",
        "loc(x:*) -> integer8",
        "c_loc(x:*) -> c_ptr",
        "c_devloc(x:*) -> c_devptr",
        "null(mold:*?) -> mold",
        "bit_size(i:i) -> i",
        "huge(x:ir) -> x",
        *(f"{f}(x:r) -> x" for f in ("tiny", "epsilon")),
        *(f"{f}(x:irc) -> integer4" for f in ("digits", "precision", "range", "radix")),
        *(f"{f}(x:r) -> integer4" for f in ("maxexponent", "minexponent")),
        *(f"{f}(x:*) -> integer4" for f in ("kind", "rank")),
    )
]

_ARRAY: _Rows = [
    (row, None)
    for row in (
        *(f"{f}(array:irc[], dim:i?, mask:l?) -> array" for f in ("sum", "product")),
        *(f"{f}(array:irc[], mask:l) -> array" for f in ("sum", "product")),
        *(f"{f}(array:ir[], dim:i?, mask:l?) -> array" for f in ("maxval", "minval")),
        *(f"{f}(array:ir[], mask:l) -> array" for f in ("maxval", "minval")),
        *(
            f"{f}loc(array:ir[], dim:i?, mask:l?, kind?, back:l?) -> integer"
            for f in ("max", "min")
        ),
        *(f"{f}loc(array:ir[], mask:l, kind?, back:l?) -> integer" for f in ("max", "min")),
        *(f"{f}(array:ir[], stream:i) -> array" for f in ("sum", "maxval", "minval")),
        *(
            f"{f}loc(array:ir[], stream:i, dim:i?, kind?, back:l?) -> integer"
            for f in ("max", "min")
        ),
        *(f"{f}(array:i[], dim:i?, mask:l?) -> array" for f in ("iall", "iany", "iparity")),
        *(f"{f}(array:i[], mask:l) -> array" for f in ("iall", "iany", "iparity")),
        *(f"{f}(mask:l[], dim:i?) -> mask" for f in ("any", "all", "parity")),
        "count(mask:l[], dim:i?, kind?) -> integer",
        "norm2(x:r[], dim:i?) -> x",
        "findloc(array:ircl[], value:ircl, dim:i?, mask:l?, kind?, back:l?) -> integer",
        "findloc(array:ircl[], value:ircl, mask:l, kind?, back:l?) -> integer",
        "dot_product(vector_a:ircl[], vector_b:=[]) -> vector_a",
        "matmul(matrix_a:ircl[], matrix_b:=[]) -> matrix_a",
        "pack(array:*[], mask:l, vector:*[]?) -> array",
        "unpack(vector:*[], mask:l[], field:*) -> vector",
        "transpose(matrix:*[]) -> matrix",
        "reshape(source:*[], shape:i[], pad:*[]?, order:i[]?) -> source",
        "spread(source:*, dim:i, ncopies:i) -> source",
        "cshift(array:*[], shift:i, dim:i?) -> array",
        "eoshift(array:*[], shift:i, boundary:*?, dim:i?) -> array",
        "transfer(source:*, mold:*, size:i?) -> mold",
        "c_associated(c_ptr_1:*, c_ptr_2:*?) -> logical",
        "c_f_pointer(cptr:*, fptr:*&pointer, shape:i[]?)",
        "mvbits(from:i, frompos:i, len:i, to:i&inout, topos:i)",
    )
]


def _real_kind(p: int = 0, r: int = 0) -> int:
    kinds = ((4, 6, 37), (8, 15, 307), (10, 18, 4931), (16, 33, 4931))
    return next((kind for kind, digits, range in kinds if p <= digits and r <= range), -1)


def _integer_kind(r: int) -> int:
    return next((kind for kind in (1, 2, 4, 8, 16) if 10 ** min(r, 99) < 1 << (8 * kind - 1)), -1)


# Known for their values or their arguments, but not available in device code.
_HOST: _Rows = [
    ("selected_real_kind(p:i?, r:i?) -> integer4", _real_kind),
    ("selected_int_kind(r:i) -> integer4", _integer_kind),
    ("ieee_value(x:r, class:*) -> x", None),
    ("int_ptr_kind() -> integer4", lambda: 8),
    ("len_trim(string:s) -> integer4", lambda string: len(string.rstrip(" "))),
    ("trim(string:s) -> string", lambda string: string.rstrip(" ")),
    ("move_alloc(from:*&pointer, to:*&pointer, stat:i&out?, errmsg:s&inout?)", None),
]

_DEVICE: _Rows = [
    (row, None)
    for row in (
        "syncthreads(group:*?)",
        "syncwarp(mask:i?)",
        *(f"syncthreads_{f}(value:il) -> integer4" for f in ("and", "or", "count")),
        *(f"threadfence{f}()" for f in ("", "_block", "_system")),
        *(
            f"atomic{f}(mem:ir4+&inout, value:=) -> mem"
            for f in ("add", "sub", "max", "min", "exch")
        ),
        *(f"atomic{f}(mem:i4+&inout, value:=) -> mem" for f in ("and", "or", "xor", "inc", "dec")),
        "atomicadd(mem:c&inout, value:=) -> mem",
        "atomiccas(mem:ir4+&inout, comp:=, val:=) -> mem",
        *(f"{f}thread {f}threads(value:il) -> logical" for f in ("all", "any")),
        "ballot(value:il) -> integer4",
        "activemask() -> integer4",
        *(f"{f}_sync(mask:i, value:il) -> integer4" for f in ("ballot", "all", "any")),
        "match_any_sync(mask:i, value:ir) -> integer4",
        "match_all_sync(mask:i, value:ir, pred:i&out) -> integer4",
        *(
            f"shfl{f} __shfl{f}(var:ircl, lane:i, width:i?) -> var"
            for f in ("", "_up", "_down", "_xor")
        ),
        *(
            f"shfl{f}_sync __shfl{f}_sync(mask:i, var:ircl, lane:i, width:i?) -> var"
            for f in ("", "_up", "_down", "_xor")
        ),
        *(f"ld{f} __ld{f}(mem:irc&in) -> mem" for f in ("g", "ca", "cg", "cs", "lu", "cv")),
        *(f"st{f} __st{f}(mem:irc&out, value:=)" for f in ("wb", "cg", "cs", "wt")),
        "nanosleep __nanosleep(ns:i)",
        "sincos sincosf __sincosf(x:r, s:=&out, c:=&out)",
        "sincospi sincospif(x:r, s:=&out, c:=&out)",
        "clock64 clock() -> integer8",
        "gpu_time(clock:i4+&out)",
        "this_grid() -> grid_group",
        "this_thread_block() -> thread_group",
        "this_warp() -> coalesced_group",
        "pipelinememcpyasync(dst:*&out, src:=&in)",
        "pipelinecommit()",
        "pipelinewaitprior(n:i)",
    )
]

_ROUNDINGS = ("rn", "rz", "ru", "rd")
_DEVICE_ELEMENTAL: _Rows = [
    (row, None)
    for row in (
        *(
            f"fast_{f} __{f}f(x:r) -> real4"
            for f in ("sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10", "saturate")
        ),
        "fast_pow __powf(x:r, y:=) -> real4",
        "fast_saturate saturate(x:r) -> real4",
        "rsqrt __frsqrt_rn(x:r) -> x",
        *(f"{f} f{f} f{f}f(x:r, y:=) -> x" for f in ("max", "min")),
        *(f"{f} {f}f(x:r) -> x" for f in "sqrt exp log sin cos tan tanh erf erfc".split()),
        "fast_divide __fdividef fdividef(x:r, y:=) -> real4",
        *(
            f"{f}_{mode} __f{f}_{mode} __d{f}_{mode}(x:r, y:=) -> x"
            for f in ("add", "mul", "div")
            for mode in _ROUNDINGS
        ),
        *(
            f"{f}_{mode} __f{f}_{mode} __d{f}_{mode}(x:r) -> x"
            for f in ("sqrt", "rcp")
            for mode in _ROUNDINGS
        ),
        *(
            f"{to}_{mode} __float2{to}_{mode} __double2{to}_{mode}(x:r) -> {result}"
            for to, result in (("int", "integer4"), ("ll", "integer8"))
            for mode in _ROUNDINGS
        ),
        "high_word __double2hiint(x:r) -> integer4",
        "low_word __double2loint(x:r) -> integer4",
        "from_words __hiloint2double(hi:i, lo:=) -> real8",
        "ieee_fma __fmaf_rn __fma_rn fma fmaf(x:r, y:=, z:=) -> x",
        *(
            f"{f} {f}f(x:r) -> x"
            for f in "rsqrt cbrt exp2 exp10 expm1 log2 log1p sinpi cospi rint".split()
        ),
        *(f"{f} {f}f(x:r) -> x" for f in ("erfinv", "erfcinv", "normcdf", "normcdfinv")),
        "to_float __int2float_rn __ll2float_rn __double2float_rn(x:ir) -> real4",
        "to_double __int2double_rn __ll2double_rn(i:i) -> real8",
        "popcnt __popc __popcll(i:i) -> integer4",
        "leadz __clz __clzll(i:i) -> integer4",
        "ffs __ffs __ffsll(i:i) -> integer4",
        "brev __brev __brevll(i:i) -> i",
        "mulhi __mulhi __mul64hi(i:i, j:=) -> i",
        "umulhi __umulhi __umul64hi(i:i, j:=) -> i",
        "mul24 __mul24(i:i, j:=) -> integer4",
        "float_as_int __float_as_int(x:r) -> integer4",
        "int_as_float __int_as_float(i:i) -> real4",
        "double_as_long __double_as_longlong(x:r) -> integer8",
        "long_as_double __longlong_as_double(i:i) -> real8",
    )
]

# gfortran's intrinsics that read or write their arguments, and that only gfortran handles.
OTHER_INTRINSICS = frozenset(
    """adjustl adjustr index scan verify repeat lge lgt lle llt random_number random_seed cpu_time
    system_clock date_and_time get_command get_command_argument get_environment_variable
    execute_command_line getarg etime dtime srand rand irand sleep exit flush cotand complex long
    amax0 amin0 max1 min1 is_iostat_end is_iostat_eor new_line out_of_range reduce co_sum co_min
    co_max co_broadcast""".split()
)

_ROW = re.compile(r"([\w ]+)\((.*)\)(?: -> (.+))?")
_PARAMETER = re.compile(
    r"(?P<name>\w+):?(?P<categories>[ircls*=]*)(?:(?P<least_kind>\d)\+)?"
    r"(?:&(?P<use>\w+))?(?P<array>\[])?(?P<optional>\?)?"
)
_MOST_VARIADIC_ARGUMENTS = 64


def _parameter(text: str, earlier: list[Parameter]) -> Parameter:
    found = _PARAMETER.fullmatch(text)
    assert found, text
    is_promoted, use = found["categories"] == "=", found["use"]
    return Parameter(
        found["name"],
        earlier[0].categories if is_promoted else found["categories"] or "i",
        optional=bool(found["optional"]),
        promoted=is_promoted,
        is_array=bool(found["array"]),
        least_kind=int(found["least_kind"] or 1),
        by_reference=bool(use),
        intent=Intent.INOUT if use == "pointer" else Intent(use or "in"),
        is_associated=use == "pointer",
    )


def _parameters(text: str) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    for item in filter(None, text.split(", ")):
        if item == "...":
            numbers = range(3, _MOST_VARIADIC_ARGUMENTS)
            found += [Parameter(f"a{n}", found[0].categories, True, True) for n in numbers]
        else:
            found.append(_parameter(item, found))
    return tuple(found)


@cache
def _table() -> dict[str, list[Signature]]:
    table: dict[str, list[Signature]] = {}
    for rows, form, is_elemental in (
        (_ELEMENTAL, Form.ELEMENTAL, True),
        (_INQUIRY, Form.INQUIRY, False),
        (_ARRAY, Form.ARRAY, False),
        (_HOST, Form.HOST, False),
        (_DEVICE, Form.DEVICE, False),
        (_DEVICE_ELEMENTAL, Form.DEVICE, True),
    ):
        for row, fold in rows:
            found = _ROW.fullmatch(row)
            assert found, row
            names, parameters = found[1].split(), _parameters(found[2])
            signature = Signature(names[0], form, parameters, found[3] or "", fold, is_elemental)
            for name in names:
                table.setdefault(name, []).append(signature)
    return table


def signatures_of(name: str, on_device: bool) -> list[Signature]:
    return [found for found in _table().get(name, []) if on_device or found.form != Form.DEVICE]


def all_signatures(form: Form) -> list[Signature]:
    listed = (found for signatures in _table().values() for found in signatures)
    return [found for found in dict.fromkeys(listed) if found.form == form]
