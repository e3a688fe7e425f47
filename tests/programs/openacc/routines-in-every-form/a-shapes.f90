! Routines reach their callers through module files, submodules and the device link.
! flags: -acc
! levels: -O2
module shapes
  implicit none
  private :: doubled
  type square
    real :: side = 2
  contains
    procedure :: area, show, corners
  end type
  type, extends(square) :: cube
  contains
    procedure :: area => surface
  end type
  interface norm
    module procedure of_real, of_integer
  end interface
  interface
    module subroutine fill(v)
      !$acc routine vector
      real, intent(out) :: v(:)
    end subroutine
  end interface
  real :: never_declared = 1
  !$acc routine(of_integer) seq
contains
  elemental real function of_real(x)
    !$acc routine seq
    real, intent(in) :: x
    of_real = doubled(abs(x))*never_declared
  end function

  pure real function doubled(x)  ! it has no directive, but a routine calls it
    real, intent(in) :: x
    doubled = 2*x
  end function

  recursive real function of_integer(n) result(f)
    integer, intent(in) :: n
    f = 1
    if (n > 1) f = n*of_integer(n - 1)
  end function

  real function area(s)
    class(square), intent(in) :: s
    area = s%side**2
  end function

  real function surface(s)
    class(cube), intent(in) :: s
    surface = 6*s%side**2
  end function

  subroutine show(s)  ! only for the host
    class(square), intent(in) :: s
    write(10, *) s%side
  end subroutine

  integer function corners(s)  ! only for the host, which evaluates the limits that call it
    class(square), intent(in) :: s
    corners = merge(4, 0, s%side > 0)
  end function

  real function measured(s)
    !$acc routine seq
    class(square), intent(in) :: s
    measured = s%area()
  end function

  real function both_measured()
    !$acc routine seq
    type(square) :: flat
    type(cube) :: solid
    both_measured = measured(flat) + measured(solid)
  end function

  integer function side()
    !$acc routine seq bind(device_side)
    side = 1
  end function

  integer function device_side()
    use openacc
    !$acc routine seq nohost
    device_side = merge(2, 3, acc_on_device(acc_device_nvidia) .and. .not. acc_on_device(acc_device_host))
  end function
end module
