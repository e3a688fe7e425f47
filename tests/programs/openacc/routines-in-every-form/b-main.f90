program routines
  use shapes
  implicit none
  interface
    real function applied(x)
      !$acc routine seq
      real, intent(in) :: x
    end function
  end interface
  external :: scale_by, nearby
  real(8) :: nearby
  !$acc routine(scale_by) seq
  !$acc routine(count_up) gang
  real :: y(6, 4), shift
  real, allocatable :: table(:)
  integer :: i, last
  type(square) :: tile
  allocate(table(0:4), source=[0., 10., 20., 30., 40.])
  never_declared = 3
  !$acc parallel loop gang
  do i = 1, 4
    call fill(y(:, i))
    y(1:2, i) = norm(-y(1:2, i))
    y(3, i) = norm(i) + both_measured() + side()
    call scale_by(y(4, i), 2, 10.0)
    shift = i/2.0
    call add_to_row(6)
    y(5, i) = y(5, i) + applied(1.0) + nearby(i)
  end do
  do last = 1, 4
    if (any(y(:, last) /= [6., 12., norm(last) + 30, 40., 57. + last, 6 + 10.5*last])) error stop
  end do
  !$acc parallel loop collapse(2)
  do last = 1, tile%corners()
    do i = 1, tile%corners() + 2
      y(i, last) = 1
    end do
  end do
  !$acc parallel loop
  do i = 1, 4
    call scale_by(y(1, i), 6, 2.0)  ! the element starts a column, all of which must move
  end do
  !$acc parallel num_gangs(3)
  call count_up(y, 24)
  !$acc end parallel
  if (any(y /= 3)) error stop 'columns'
  if (side() /= 1 .or. norm(-1.0) /= 6) error stop 'host forms'
  print *, 'PASS'
contains
  subroutine add_to_row(row)
    integer :: row
    y(row, i) = y(row, i) + extra()
  end subroutine

  real function extra()
    real :: y
    y = table(i)
    extra = y + shift
  end function
end program

real(8) function nearby(i)
  nearby = i
end function
