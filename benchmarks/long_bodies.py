"""Kernel loops of any length, in the styles of generated and of hand-written physics."""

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
