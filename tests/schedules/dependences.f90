subroutine dependences(a, b, c, p, q, slot, n, m, total)
  implicit none
  integer :: n, m, slot(n), i, j, first
  real :: a(*), b(n), c(n, m), total, t
  real, pointer :: p(:), q(:)
  type :: fields
    real, allocatable :: u(:), v(:)
    logical :: is_odd
  end type
  type(fields), pointer :: grid
  type(fields) :: state
  type :: view
    real, pointer :: p(:)
  end type
  type(view) :: views(2)
  !$acc kernels present(a(:n*m))
  do i = 1, n ! info: in parallel
    t = 2*b(i)
    total = total + t
    p(i) = t
  end do
  do i = 1, n ! info: in parallel
    a(i) = a(i + n) + a(2*n + 1)
  end do
  do i = 2, n, 2 ! info: in parallel
    b(i) = b(i - 1) + b(i + 3)
  end do
  do j = 1, m ! info: in parallel
    first = (j - 1)*n
    do i = 1, n ! info: in parallel
      a(first + i) = 2*a(first + i)
    end do
  end do
  do j = 1, m ! info: on the host: one iteration may change a part of 'a'
    do i = 0, n ! info: in parallel
      a((j - 1)*n + i + 1) = j
    end do
  end do
  do i = 1, n ! info: may read a part of 'b' that another changes
    b(slot(i)) = b(i)
  end do
  do i = 1, n ! info: 'p' may share memory with 'q'
    p(i) = q(i)
  end do
  do i = 1, n ! info: 't' carries a value
    b(i) = t
    t = c(i, 1)
  end do
  do i = 1, n ! info: may change a part of 'a'
    call set_two(a(i))
  end do
  do i = 1, n ! info: in order
    block
      real, pointer :: own(:)
      own => q(n + 1 - i:)
      own(i) = i
    end block
  end do
  do i = 1, n ! info: its output must stay in order
    print *, i
  end do
  do i = 1, n ! info: a jump leaves it
    if (b(i) > 0) exit
  end do
  do i = 1, n ! info: in parallel
    grid%u(i) = grid%v(i + 1)
    if (b(i) < 0) state%is_odd = .true.
    c(m, 1) = c(m, 1) + b(i)
  end do
  do i = 1, n ! info: 'grid%u' may share memory with 'p'
    grid%u(i) = p(i)
  end do
  do i = 1, n ! info: in parallel
    views(m)%p(i) = 2*views(m)%p(i)
  end do
  do i = 1, n ! info: a part of 'views%p'
    views(1)%p(i) = views(2)%p(i)
  end do
  do i = 1, n ! info: a part of 'views%p'
    views(1)%p(i) = views(m)%p(i)
  end do
  do i = 1, n ! info: a part of 'views%p'
    views(slot(i))%p(i) = i
  end do
  do i = 1, n ! info: a part of 'b'
    b(m) = b(m) + b(i)
  end do
  c(1, :) = c(n, :) ! info: array syntax runs in parallel
  b(2:) = b(:n - 1) ! info: temporary array
  total = sum(c, c > 0) ! info: SUM runs in parallel
  !$acc end kernels
contains
  subroutine set_two(x)
    real, intent(out) :: x(2)
    x = 0
  end subroutine
end subroutine
