! A region finds the copy of any array, and maps what it touches of one that has none.
! flags: -acc
! levels: -O2
module kinds_of_arrays
  implicit none
  real, allocatable, target :: pool(:, :)
  integer :: table(0:4) = [5, 6, 7, 8, 9]
  integer, parameter :: primes(3) = [2, 3, 5]
contains
  subroutine scale_columns(a, rows, first, last)
    integer, intent(in) :: rows, first, last
    real :: a(*)
    integer :: i, j, at
    !$acc parallel loop collapse(2)
    do j = first, last
      do i = 1, rows
        at = i + (j - 1)*rows
        a(at) = a(at)*j
      end do
    end do
  end subroutine

  subroutine scatter(a, slot)
    real :: a(*)
    integer, intent(in) :: slot(3)
    integer :: i
    !$acc parallel loop copy(a(5:9))
    do i = 1, 3
      a(slot(i)) = -i
    end do
  end subroutine

  subroutine count_up(a)
    real :: a(*)
    integer :: i, round
    !$acc kernels
    do round = 1, 3
      do i = 1, 2*round
        a(i) = a(i) + 1
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine add(total, x, y, extra)
    real, intent(out) :: total(0:)
    real, intent(in) :: x(:), y(:)
    real, intent(in), optional :: extra(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(x)
      total(i - 1) = x(i) + y(i)
      if (present(extra)) total(i - 1) = total(i - 1) + extra(i + 3 - size(extra))
    end do
  end subroutine

  subroutine store_and_load(to, from, seen)
    real, pointer :: to(:), from(:)
    real :: seen(4)
    integer :: i
    !$acc parallel loop
    do i = 1, 4
      seen(i) = from(i)
      to(i) = 100
      seen(i) = seen(i) + from(i)
    end do
  end subroutine
end module

program every_kind
  use kinds_of_arrays
  use openacc
  implicit none
  real :: a(4, 3), line(10), seen(4), in_common(5)
  real, allocatable :: never(:)
  integer, allocatable :: wide(:, :)
  real, pointer :: p(:), q(:)
  integer :: i, k
  common /block/ in_common

  a = 1
  !$acc data copyin(a(:, 1))
  call scale_columns(a, 4, 2, 3)
  !$acc end data
  if (any(a /= spread([1, 2, 3], 1, 4))) error stop 'assumed size'
  line = [(i, i = 1, 10)]
  call scatter(line, [9, 5, 7])
  if (any(line(4:) /= [4, -2, 6, -3, 8, -1, 10])) error stop 'section of an assumed size'
  line = 0
  call count_up(line)
  if (any(line(:7) /= [3, 3, 2, 2, 1, 1, 0])) error stop 'a section that grows'

  line = [(i, i = 1, 10)]
  call add(a(2, 3:1:-1), line(1:3), line(2:4))
  if (any(a(2, :) /= [7, 5, 3]) .or. any(a(3, :) /= [1, 2, 3])) error stop 'overlapping dummies'
  call add(line(1:5:2), line(2:6:2), line(8:), line(8:))
  if (any(line(:6) /= [18, 2, 22, 4, 26, 6])) error stop 'interleaved dummies'

  allocate(pool(4, 2), source=1.)
  !$acc enter data copyin(pool)
  p => pool(:, 1); q => pool(:, 2)
  call store_and_load(p, q, seen)
  if (any(seen /= 2)) error stop 'separate pointers'
  call store_and_load(q, q, seen)
  if (any(seen /= 101)) error stop 'one target'
  !$acc exit data delete(pool)

  k = 0
  associate (row => a(1, :), spacing => table(2))
    !$acc parallel loop no_create(line)
    do i = 1, 3
      in_common(i) = row(i) + table(i) + primes(i)*spacing + size(line)
      if (k > 0) in_common(i) = never(i) + line(i)
    end do
  end associate
  if (any(in_common(:3) /= [31, 40, 56])) error stop 'other kinds'

  line = 0
  !$acc enter data copyin(line(3:6))
  !$acc parallel loop default(present)
  do i = 3, 6
    line(i) = i
  end do
  !$acc parallel loop
  do i = 8, 10
    line(i) = -i
  end do
  if (any(line(8:) /= [-8, -9, -10]) .or. acc_is_present(line(8:))) error stop 'beside a mapping'
  !$acc exit data copyout(line(3:6))
  if (any(line(:7) /= [0, 0, 3, 4, 5, 6, 0])) error stop 'part of an array'

  allocate(wide(520, 5), source=0)
  !$acc parallel loop collapse(2)
  do k = 1, 5
    do i = 4, 515
      wide(i, k) = wide(i, k) + 1
    end do
  end do
  if (any(wide(4:515, :) /= 1) .or. sum(wide) /= 5*512) error stop 'long rows that start late'
  print *, 'PASS'
end program
