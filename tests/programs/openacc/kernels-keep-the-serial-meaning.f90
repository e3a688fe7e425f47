! Work space, second names and reallocation in compute constructs.
! flags: -acc
! levels: -O2
program serial_meaning
  implicit none
  integer, parameter :: n = 40
  integer :: i
  call work_space(5)
  call second_names
  call reallocation
  call one_gang
  print *, 'PASS'
contains
  subroutine work_space(levels)
    integer, intent(in) :: levels
    type :: pair
      integer :: x, y
    end type
    type(pair) :: own, kept
    integer :: a(n, levels), b(n), column(levels), carried(2), i, k
    a = 1; carried = 0
    !$acc kernels
    do i = 1, n
      own%x = i; own%y = 2
      column(1) = own%x*own%y
      do k = 2, levels
        column(k) = column(k - 1) + a(i, k)
      end do
      do k = levels, 1, -1
        a(i, k) = column(levels + 1 - k)
      end do
    end do
    do i = 1, n
      kept = pair(i, 1)
      carried(1) = kept%x
      b(i) = sum(carried)
      carried(2) = i
    end do
    b(1) = kept%x
    !$acc end kernels
    if (any(a /= reshape([((2*i + levels - k, i = 1, n), k = 1, levels)], shape(a)))) error stop 1
    if (any(b /= [n, (2*i - 1, i = 2, n)])) error stop 'what a loop leaves'
  end subroutine

  subroutine second_names
    integer, target :: a(n)
    integer, pointer :: third
    integer :: i
    a = 1; third => a(3)
    !$acc kernels
    do i = 1, n
      a(i) = a(i) + third
    end do
    !$acc end kernels
    if (any(a /= [2, 2, 2, (3, i = 4, n)])) error stop 'a pointer to an element'
    ! gfortran 12 misses this overlap.
    a = [(i, i = 1, n)]
    associate (high => a(2:), low => a(:n - 1))
      !$acc kernels
      high = low
      !$acc end kernels
    end associate
    if (any(a /= [1, (i, i = 1, n - 1)])) error stop 'associate names'
  end subroutine

  subroutine reallocation
    integer, allocatable :: a(:), b(:), c(:)
    allocate(b(0:n), c(2), source=3)
    !$acc kernels
    a = b
    c = a(2:) + 1
    !$acc end kernels
    if (lbound(a, 1) /= 0 .or. ubound(a, 1) /= n .or. any(a /= 3)) error stop 'allocated'
    if (lbound(c, 1) /= 1 .or. size(c) /= n - 1 .or. any(c /= 4)) error stop 'reallocated'
  end subroutine

  subroutine one_gang
    integer :: a(n), work(n)
    !$acc parallel num_gangs(1) private(work)
    !$acc loop
    do i = 1, n
      work(i) = i
    end do
    !$acc loop
    do i = 1, n
      work(i) = 2*work(i)
      a(i) = work(i)
    end do
    !$acc end parallel
    if (any(a /= [(2*i, i = 1, n)])) error stop 'a private array between loops'
  end subroutine
end program
