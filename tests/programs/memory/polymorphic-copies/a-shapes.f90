! Checks copies of polymorphic objects with CUDA components, also by code that gfortran compiled.
module shapes
  implicit none
  type, abstract :: shape
    integer, allocatable, private :: history(:)
  contains
    procedure :: remember, recalled
    procedure(measure), deferred :: total
  end type
  type :: box
    class(shape), allocatable :: content
  end type
  abstract interface
    integer function measure(self)
      import
      class(shape), intent(in) :: self
    end function
  end interface
contains
  subroutine remember(self, n)
    class(shape), intent(inout) :: self
    integer, intent(in) :: n
    self%history = [n, n]
  end subroutine

  integer function recalled(self)
    class(shape), intent(in) :: self
    recalled = sum(self%history)
  end function

  subroutine duplicate(original, copy)
    class(shape), intent(in) :: original
    class(shape), allocatable, intent(out) :: copy
    allocate(copy, source=original)
  end subroutine
end module
