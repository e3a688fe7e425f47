submodule (shapes) filling
contains
  module procedure fill
    integer :: k
    !$acc loop vector
    do k = 1, size(v)
      v(k) = k
    end do
  end procedure
end submodule

subroutine scale_by(v, n, factor)
  !$acc routine(scale_by) seq
  real :: v(n)
  !$acc declare present(v)
  v = v*factor
end subroutine

subroutine count_up(v, n)
  !$acc routine gang
  real :: v(n)
  !$acc loop gang
  do k = 1, n
    v(k) = v(k) + 1
  end do
end subroutine

real function applied(x)
  !$acc routine
  real, intent(in) :: x
  interface
    real function seventh(x)
      real, intent(in) :: x
    end function
  end interface
  applied = through(seventh)
contains
  real function through(f)
    procedure(seventh) :: f
    through = f(x)
  end function
end function

real function seventh(x)
  real, intent(in) :: x
  seventh = 7*x
end function
