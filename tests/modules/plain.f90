! Compiled by plain gfortran, so that cufc knows it only from its .mod file.
module plain
  implicit none
  type, abstract :: shape_t
    integer :: sides = 3
    class(shape_t), pointer :: next => null()
    class(*), allocatable :: tags(:)
    procedure(double), pointer, nopass :: action => null()
  contains
    procedure, pass(self) :: scaled
    procedure, nopass :: double
    generic :: twice => double
    generic :: operator(.ge.) => scaled
    generic :: operator(.by.) => scaled
  end type
  type, extends(shape_t) :: square
  contains
    procedure :: set
    generic :: assignment(=) => set
    final :: forget
  end type
  type :: pair
    real :: x = 0
  end type
  interface operator(+)
    procedure add
  end interface
  interface operator(.plus.)
    procedure add
  end interface
  interface assignment(=)
    procedure from_real
  end interface
  interface double
    procedure double, double_integers
  end interface
  private :: double_integers
  class(shape_t), allocatable :: current, grid(:, :)
  real, volatile :: in_common
  real :: one, same
  common /block/ in_common
  equivalence (one, same)
  procedure(double), pointer :: chosen
  real, external :: without_interface
contains
  subroutine double(a)
    real :: a(4)
    a = 2*a
  end subroutine
  subroutine double_integers(a)
    integer :: a(:)
    a = 2*a
  end subroutine
  pure function scaled(factor, self) result(sides)
    integer, intent(in) :: factor
    class(shape_t), intent(in) :: self
    integer :: sides(2)
    sides = factor*self%sides
  end function
  impure elemental subroutine set(self, sides)
    class(square), intent(inout) :: self
    integer, intent(in) :: sides
    self%sides = sides
  end subroutine
  subroutine forget(self)
    type(square) :: self
  end subroutine
  elemental type(pair) function add(a, b)
    type(pair), intent(in) :: a, b
    add%x = a%x + b%x
  end function
  subroutine from_real(to, from)
    type(pair), intent(out) :: to
    real, intent(in) :: from
    to%x = from
  end subroutine
  function made() result(object)
    class(shape_t), pointer :: object
    allocate(square :: object)
  end function
  subroutine grow(a)
    real, allocatable :: a(:)
    a = [1, 2, 3, 4]
  end subroutine
  subroutine every_form(shaped, sized, any_rank, unchecked, objects, n, callback, *)
    !GCC$ attributes no_arg_check :: unchecked
    real, contiguous, intent(inout) :: shaped(2:, :)
    real :: sized(2, *), unchecked(*)
    type(*) :: any_rank(..)
    class(shape_t), optional, target, intent(out) :: objects(:)
    integer, value :: n
    procedure(scaled) :: callback
  end subroutine
  subroutine take_any(buffer)
    !GCC$ attributes no_arg_check :: buffer
    real :: buffer(*)
  end subroutine
  integer(8) function address_of(a)
    real :: a(*)
    address_of = loc(a)
  end function
end module

module passes_on
  use plain
end module
