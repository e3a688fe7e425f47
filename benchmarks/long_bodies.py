"""Kernels of any length, in the styles of generated and of hand-written physics."""

_LOOP = """\
subroutine {name}(a, b, c, n, m)
  implicit none
  integer :: n, m, i, j, k
  real(8), device :: a(:, :), b(:, :), c(:, :, :)
  real(8) :: s
{declarations}  !$cuf kernel do(2) <<<*, *>>>
  do j = 2, m - 1
    do i = 2, n - 1
      block
      real(8) :: w({lines})
      s = b(i, j)
{body}      a(i, j) = s
      end block
    end do
  end do
end subroutine
"""

# The line with number k, which counts from 1.
STYLES = {
    "arithmetic": lambda k: f"s = s*{1 + k / 4096}d0 + b(i + {k % 3 - 1}, j)*{k}.5d0",
    "updates": lambda k: f"a(i, j) = a(i, j) + {k}.5d0*b(i + {k % 3 - 1}, j + {k // 3 % 3 - 1})",
    "loads": lambda k: f"s = s*0.5d0 + c(i, j, {k})*b(i, j)",
    "stores": lambda k: f"c(i, j, {k}) = c(i, j, {k}) + {k}.5d0*c(i, j, {k % 7 + 1})*s",
    "branches": lambda k: f"if (s > {k}.5d0) s = s*0.5d0 + b(i + {k % 3 - 1}, j)",
    "guarded stores": lambda k: f"if (b(i, j) > {k}.5d0) c(i, j, {k}) = s*{k}",
    "functions": lambda k: f"s = s + {('exp', 'sin', 'sqrt', 'log')[k % 4]}(s + {k})/b(i, j)",
    "scalars": lambda k: f"t{k} = s*{k}.5d0 + {f't{k // 2}' if k > 1 else '1'}; s = s - t{k}",
    "local array": lambda k: f"w({k}) = s*{k}.5d0; s = s + w({(k + 1) // 2})",
    "inner loops": lambda k: f"do k = 1, m; s = s + c(i, j, k)*{k}; end do" * (k % 3 == 0),
}


def long_loop(style, lines, name="long_loop"):
    numbers = range(1, lines + 1)
    declarations = "".join(f"  real(8) :: t{k}\n" for k in numbers if style == "scalars")
    body = "".join(f"      {STYLES[style](k)}\n" for k in numbers)
    return _LOOP.format(name=name, lines=lines, declarations=declarations, body=body)


_KERNEL = """\
attributes(global) subroutine long_kernel(a, b, c, n, m)
  implicit none
  integer, value :: n, m
  integer :: i, j, k, l
  real(8) :: a(:, :), b(:, :), c(:, :, :), s, v(8), w(8)
  real(8), shared :: tile(256)
  i = (blockIdx%x - 1)*blockDim%x + threadIdx%x
  j = blockIdx%y
  s = b(i, j); v = 1; w = 0
{body}  a(i, j) = s
end subroutine
"""
_GANG_LOOP = """\
subroutine long_region(a, b, c, n, m)
  implicit none
  integer :: n, m, i, j, k
  real(8) :: a(n, m), b(n, m), c(m, n, m), s
  !$acc parallel loop gang collapse(2) present(a, b, c) private(s)
  do j = 1, m
    do i = 1, n
      s = b(i, j)
{body}      a(i, j) = s
    end do
  end do
end subroutine
"""


def _do(limits, *lines):
    return [f"do {limits}", *lines, "end do"]


def _with_barriers(k):
    loop = _do("k = 1, m", f"s = s + tile(k)*{k}")
    return ["tile(threadIdx%x) = s", "call syncthreads()", *loop, "call syncthreads()"]


def _with_private_arrays(k):
    filling, using = f"w(k) = w(k)*s + v(k)*c(i, j, k)*{k}", f"s = s + w(k); v(k) = s*{k}"
    return _do("k = 1, 8", filling if k % 2 else using)


def _vector_loop(k):
    if k % 2:
        return ["!$acc loop vector", *_do("k = 1, m", f"c(k, i, j) = c(k, i, j) + s*{k}")]
    return ["!$acc loop vector reduction(+: s)", *_do("k = 1, m", f"s = s + c(k, i, j)*{k}")]


# Other kernels that are made of inner loops: the frame, and the lines of the loop with number k.
SHAPES = {
    "an explicit kernel of loops": (_KERNEL, lambda k: _do("k = 1, m", f"s = s + c(i, j, k)*{k}")),
    "an explicit kernel of nested loops": (
        _KERNEL,
        lambda k: _do("l = 1, n", *_do("k = 1, m", f"s = s + c(i, l, k)*{k}")),
    ),
    "an explicit kernel of loops over private arrays": (_KERNEL, _with_private_arrays),
    "an explicit kernel of loops between barriers": (_KERNEL, _with_barriers),
    "a gang loop of seq loops": (
        _GANG_LOOP,
        lambda k: ["!$acc loop seq", *_do("k = 1, m", f"s = s + c(k, i, j)*{k}")],
    ),
    "a gang loop of vector loops": (_GANG_LOOP, _vector_loop),
}


def long_kernel(shape, lines):
    frame, group = SHAPES[shape]
    numbers = range(1, lines // len(group(1)) + 1)
    return frame.format(body="".join(f"      {line}\n" for k in numbers for line in group(k)))
