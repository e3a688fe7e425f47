! Another thread enters `theirs`, and could end that copy at any time. `own` is the main thread's.
module side
  use iso_c_binding
  implicit none
  real :: own(4096) = 0, theirs(4096) = 0
  interface
    integer(c_int) function pthread_create(thread, attributes, start, argument) bind(c)
      import
      integer(c_long) :: thread
      type(c_ptr), value :: attributes, argument
      type(c_funptr), value :: start
    end function
    integer(c_int) function pthread_join(thread, result) bind(c)
      import
      integer(c_long), value :: thread
      type(c_ptr), value :: result
    end function
  end interface
contains
  subroutine enter() bind(c)
    !$acc enter data copyin(own, theirs)
  end subroutine

  subroutine step(a)
    real :: a(4096)
    integer :: i
    !$acc data copy(a)
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
    !$acc end data
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = 2*a(i)
    end do
  end subroutine
end module

use side
integer(c_long) :: thread
!$acc enter data copyin(own)
call step(own)
if (pthread_create(thread, c_null_ptr, c_funloc(enter), c_null_ptr) /= 0) error stop
if (pthread_join(thread, c_null_ptr) /= 0) error stop
call step(own)
call step(theirs)
end
