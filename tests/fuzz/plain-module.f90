! Has each kind of thing that cufc reads from a .mod file, and uses it in device code.
module plain
  use iso_c_binding, only: c_ptr
  integer, parameter :: dp = kind(1d0), sizes(0:1) = [2, 3], grid(2, 2) = reshape([1, 2, 3, 4], [2, 2])
  real(dp), parameter :: third = 1d0/3
  complex, parameter :: unit = (0, 1)
  logical, parameter :: is_on = .true.
  character(3), parameter :: word = 'abc'
  type :: point
    real(dp) :: x = -1.5d0
    integer :: tags(2) = [4, 5]
  end type
  type, extends(point) :: marked
    character(2) :: mark = 'no'
  end type
  type :: box
    real, allocatable :: values(:)
    class(point), pointer :: corner => null()
    type(c_ptr) :: handle
  end type
  type(point), parameter :: origin = point(0d0, [1, 2])
  real :: scale, table(4)
  real, allocatable, target :: field(:)
  interface twice
    module procedure twice_real
  end interface
contains
  real function twice_real(x)
    twice_real = 2*x
  end function
end module

program main
  use plain
  type(marked) :: m
  type(point), device :: points(2)
  type(box) :: b
  real(dp), device :: a(sizes(1))
  real, device :: c(4)
  c = table
  c = twice(scale)
  field = c
  b%values = c
  points = origin
  !$cuf kernel do
  do i = 1, sizes(1)
    a(i) = third*sizes(i - 1) + grid(i, 1) + sum(grid) + aimag(unit) + scale + m%x
    if (is_on .and. word /= m%mark) points(i) = point(origin%tags(i))
    if (i > 2) points(i) = origin
  end do
end program
