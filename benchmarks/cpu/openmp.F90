! The work of kernels.cuf as plain loops. Sums are marked SIMD, or gfortran would not vectorise them.
#include "sizes.h"
module loops
  implicit none
  integer, parameter :: wp = KIND
contains
  subroutine triad(a, b, c, n)
    integer, intent(in) :: n
    real(wp) :: a(n), b(n), c(n)
    integer :: i
    !$omp parallel do
    do i = 1, n
      a(i) = b(i) + 0.5_wp*c(i)
    end do
  end subroutine

  subroutine stencil_2d(v, u, n)
    integer, intent(in) :: n
    real(wp) :: v(n, n), u(n, n)
    integer :: i, j
    !$omp parallel do
    do j = 2, n - 1
      do i = 2, n - 1
        v(i, j) = 0.25_wp*(u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
      end do
    end do
  end subroutine

  subroutine stencil_3d(v, u, n)
    integer, intent(in) :: n
    real(wp) :: v(n, n, n), u(n, n, n)
    integer :: i, j, k
    !$omp parallel do
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          v(i, j, k) = 0.4_wp*u(i, j, k) + 0.1_wp*(u(i - 1, j, k) + u(i + 1, j, k) &
            + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1))
        end do
      end do
    end do
  end subroutine

  subroutine nbody(force, body, n)
    integer, intent(in) :: n
    real(wp) :: force(n, 3), body(n, 4), x, y, z, dx, dy, dz, weight
    integer :: i, j
    !$omp parallel do private(x, y, z, dx, dy, dz, weight)
    do i = 1, n
      x = 0
      y = 0
      z = 0
      !$omp simd reduction(+: x, y, z)
      do j = 1, n
        dx = body(j, 1) - body(i, 1)
        dy = body(j, 2) - body(i, 2)
        dz = body(j, 3) - body(i, 3)
        weight = body(j, 4)*(1/sqrt(dx**2 + dy**2 + dz**2 + 1))**3
        x = x + dx*weight
        y = y + dy*weight
        z = z + dz*weight
      end do
      force(i, :) = abs([x, y, z])
    end do
  end subroutine

  subroutine transposed(b, a, n)
    integer, intent(in) :: n
    real(wp) :: b(n, n), a(n, n)
    integer :: i, j
    !$omp parallel do
    do j = 1, n
      do i = 1, n
        b(i, j) = a(j, i)
      end do
    end do
  end subroutine

  subroutine multiply(c, a, b, n)
    integer, intent(in) :: n
    real(wp) :: c(n, n), a(n, n), b(n, n)
    integer :: i, j, k
    !$omp parallel do
    do j = 1, n
      c(:, j) = 0
      do k = 1, n
        do i = 1, n
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
  end subroutine

  real(wp) function total_of(a, n) result(total)
    integer, intent(in) :: n
    real(wp) :: a(n)
    integer :: i
    total = 0
    !$omp parallel do simd reduction(+: total)
    do i = 1, n
      total = total + a(i)
    end do
  end function
end module

program time_loops
  use loops
  use timer
  implicit none
  real(wp), allocatable :: a(:), b(:), c(:)
  real(wp) :: total

  b = pattern(LENGTH)
  c = b
  a = b
  do while (timing('triad', 2))
    call triad(a, b, c, LENGTH)
  end do
  call check('triad', LENGTH)
  a = b
  do while (timing('stencil_2d', 2))
    call stencil_2d(a, b, SQUARE)
  end do
  call check('stencil_2d', SQUARE**2)
  a = b
  do while (timing('stencil_3d', 2))
    call stencil_3d(a, b, CUBE)
  end do
  call check('stencil_3d', CUBE**3)
  do while (timing('nbody', 1))
    call nbody(a, b, BODIES)
  end do
  call check('nbody', 3*BODIES)
  do while (timing('transpose', 1))
    call transposed(a, b, SQUARE)
  end do
  call check('transpose', 10*SQUARE)
  do while (timing('matmul', 1))
    call multiply(a, b, c, MATRIX)
  end do
  call check('matmul', MATRIX**2)
  do while (timing('sum', 2))
    total = total_of(b, LENGTH)
  end do
  call checksum('sum', real(total, 8))
contains
  subroutine check(name, length)
    character(*), intent(in) :: name
    integer, intent(in) :: length
    call checksum(name, sum(real(a(:length), 8)))
  end subroutine
end program
