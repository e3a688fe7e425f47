subroutine work_space(a, n, m, depth, last)
  implicit none
  integer :: n, m, depth(n), i, j, k, bottom
  real :: a(n, m), last, c(m), d(0:m), short(m), three(3), square(3, 3), kept(2), masked(3)
  real :: partial(2), nested(1), limit(1)
  !$acc kernels create(c)
  do i = 1, n ! info: each iteration has its own 'c'
    c(1) = a(i, 1)
    do k = 2, m
      c(k) = a(i, k)/c(k - 1)
    end do
    do k = m - 1, 1, -1
      a(i, k) = a(i, k + 1)*c(k)
    end do
  end do
  do i = 1, n ! info: in parallel
    bottom = depth(i)
    d(bottom) = 0
    do k = bottom - 1, 0, -1
      d(k) = d(k + 1) + a(i, k + 1)
    end do
    a(i, 1) = sum(d(0:bottom))
  end do
  do i = 1, n ! info: in parallel
    three(1) = 1; three(3) = 3
    if (i > 2) then
      three(2) = 2
    else
      three(2) = 0
    end if
    do j = 1, 3
      do k = 1, 3
        square(k, j) = three(k)*j
      end do
    end do
    c = sum(matmul(square, three))
    a(i, :) = c
  end do
  do i = 1, n ! info: a part of 'short'
    do k = 2, m
      short(k) = i
    end do
    do k = 2, m
      a(i, k) = short(k - 1)
    end do
  end do
  do i = 1, n ! info: a part of 'masked'
    where (a(i, :3) > 0) masked = 1
    a(i, 1) = sum(masked)
  end do
  do i = 1, n ! info: a part of 'partial'
    partial(1) = i
    if (i > 2) partial(2) = i
    a(i, 1) = sum(partial)
  end do
  do i = 1, n ! info: a part of 'kept'
    kept = i
    a(i, 1) = kept(2)
  end do
  do j = 2, m
    nested = 0
    do i = 1, n ! info: a part of 'nested'
      nested = a(i, j - 1)
      a(i, j) = nested(1)
    end do
    a(1, j) = nested(1)
  end do
  do j = 1, 2
    do i = 1, int(limit(1)) ! info: a part of 'limit'
      limit(1) = i + 2
      a(i, j) = limit(1)
    end do
  end do
  !$acc end kernels
  last = kept(1)
end subroutine
