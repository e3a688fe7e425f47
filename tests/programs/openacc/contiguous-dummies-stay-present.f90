! gfortran would give a CONTIGUOUS dummy a copy of each of these arrays, which would not be present.
! flags: -acc
! levels: -O3
module steps
  implicit none
  type stepper
  contains
    procedure, nopass :: add
  end type
contains
  subroutine add(a, more)
    real, contiguous :: a(:, :)
    real, contiguous, intent(in), optional :: more(:)
    integer :: i
    if (present(more)) error stop 'absent'
    !$acc parallel loop present(a)
    do i = 1, size(a, 1)
      a(i, :) = a(i, :) + 1
    end do
  end subroutine

  real function doubled(a)
    real, contiguous :: a(:)
    a = 2*a
    doubled = sum(a)
  end function

  subroutine pass_on(a, more)
    real :: a(:, :)
    real, optional :: more(:)
    type(stepper) :: one
    call add(a, more)
    call one%add(a(:, 2:))
  end subroutine

  real function first(a)
    real, contiguous :: a(:)
    first = a(1)
  end function

  real function last(a)
    real, intent(in) :: a(:)
    last = first(a(size(a):1:-1))
  end function

  subroutine on_host(a)
    real :: a(:)
    a = 1
    if (doubled(a) /= 8 .or. size(a) /= 4) error stop 'whole'
    a(1) = doubled(a(::2))
    if (any(a /= [8, 2, 4, 2]) .or. last(a) /= 2) error stop 'with gaps'
  end subroutine
end module

program contiguous_dummies
  use steps
  implicit none
  real, target :: a(3, 2), line(4)
  real, pointer :: p(:, :)
  a = 0
  p => a
  !$acc data copy(a)
  call pass_on(a)
  call add(p)
  !$acc end data
  if (any(a(:, 1) /= 2) .or. any(a(:, 2) /= 3)) error stop 'mapped'
  call on_host(line)
  print *, 'PASS'
end program
