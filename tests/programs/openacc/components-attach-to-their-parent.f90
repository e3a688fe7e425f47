! Manual deep copy: components attach to a parent that is present, also through CLASS and in arrays of types.
! flags: -acc
! levels: -O2
module fields
  implicit none
  type :: field
    real, allocatable :: v(:)
  end type
  type :: state
    real :: gain
    type(field), allocatable :: q(:)
  contains
    procedure :: amplify
  end type
contains
  subroutine amplify(self)
    class(state), intent(inout) :: self
    integer :: i, k
    !$acc parallel loop collapse(2) default(present) async(1)
    do k = 1, 3
      do i = 0, 99
        self%q(k)%v(i) = self%gain*self%q(k)%v(i) + k
      end do
    end do
  end subroutine
end module

program deep
  use fields
  implicit none
  type(state) :: s
  integer :: k
  s%gain = 2
  allocate(s%q(3))
  !$acc enter data copyin(s)
  !$acc enter data copyin(s%q)
  do k = 1, 3
    allocate(s%q(k)%v(0:99), source=10.)
    !$acc enter data copyin(s%q(k)%v)
  end do
  call s%amplify()
  !$acc wait(1)
  do k = 1, 3
    !$acc exit data copyout(s%q(k)%v)
    if (any(s%q(k)%v /= 20 + k) .or. lbound(s%q(k)%v, 1) /= 0) error stop 'values'
  end do
  !$acc exit data delete(s%q)
  !$acc exit data delete(s)
  print *, 'PASS'
end program
