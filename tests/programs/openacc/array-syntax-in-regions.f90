! Each procedure runs on the device and then on the host, and both must leave the same.
! flags: -acc
! levels: -O2
module statements
  implicit none
  integer, parameter :: n = 70, m = 7
  type :: pair
    integer :: x, y(2)
  end type
contains
  elemental integer function twice(x)
    integer, intent(in) :: x
    twice = 2*x
  end function

  subroutine assignments(on_device, a, b)
    logical, intent(in) :: on_device
    integer, intent(inout) :: a(-2:n - 3, m), b(n)
    integer, allocatable :: order(:), c(:,:)
    type(pair) :: pairs(n)
    integer :: i, j
    allocate(order(0:n - 1), c(m, 3:n + 2))
    !$acc kernels if(on_device)
    order = [(n + 1 - i, i = 1, n)]
    b(2:) = b(:n - 1) + a(-1:, 2)
    b(n:1:-1) = b + twice(order)
    b(1:n:2) = b(2:n:2) - a(-2:n/2 - 3, 1)
    a(:, 3) = a(:, 3) - a(5, 3)
    b(order) = b + b(order)
    c = transpose(a) + spread(b, 1, m)
    a(:, 1:3) = a(:, 1:3) + mod(reshape(c(1:5:2, :), [n, 3]), 7)
    pairs%x = cshift(b, 3)
    pairs(:)%y(2) = sum(c, dim=1) - pairs%x
    b = mod(pairs%y(2), 101)
    where (a > 50)
      a = a - 45
    elsewhere (a > 20)
      a = -a
    elsewhere
      a = 7
    end where
    where (b(2:) > b(:n - 1))
      b(2:) = b(:n - 1)
      where (order(1:) > 9) b(:n - 1) = b(2:) + maxval(b)
    elsewhere
      b(2:) = -b(:n - 1)
    end where
    forall (i = 1:n - 3, j = 2:m, a(i, j - 1) /= 7) a(i, j) = a(i - 1, j - 1) + j
    !$acc end kernels
  end subroutine

  subroutine totals(on_device, a, b)
    logical, intent(in) :: on_device
    integer, intent(inout) :: a(-2:n - 3, m), b(n)
    real(8) :: x(n), largest
    integer :: total
    total = 5
    !$acc kernels if(on_device)
    x = b
    total = total + sum(a, mask=a > 3) + dot_product(b, a(:, 1)) + iany(b)
    largest = maxval(x - minval(x))
    b(1:2) = maxloc(a)
    b(3) = findloc(a(:, 2), a(9, 2), dim=1, back=.true.) + minloc(x, 1, x > 1d9)
    b(4) = merge(1, 0, maxval(x, x > 1d9) == -huge(x)) + nint(norm2(1d200*x)/1d200)
    if (any(a < 0) .or. .not. all(x >= 0)) then
      a = 0
    else if (count(b > 10) > 2) then
      a = a + count(a > 50)
    end if
    !$acc end kernels
    b(5:6) = [total, int(largest)]
  end subroutine
end module

program array_syntax
  use statements
  implicit none
  call compare(assignments, 'assignments')
  call compare(totals, 'totals')
  print *, 'PASS'
contains
  subroutine compare(run, name)
    procedure(totals) :: run
    character(*), intent(in) :: name
    integer :: a(n, m, 2), b(n, 2), i
    a = spread(reshape([(mod(37*i, 89), i = 1, n*m)], [n, m]), 3, 2)
    b = spread([(mod(11*i, 31), i = 1, n)], 2, 2)
    call run(.true., a(:, :, 1), b(:, 1))
    call run(.false., a(:, :, 2), b(:, 2))
    if (any(a(:, :, 1) /= a(:, :, 2)) .or. any(b(:, 1) /= b(:, 2))) error stop name
  end subroutine
end program
