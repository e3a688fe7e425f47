subroutine nests(a, b, sums, n)
  implicit none
  integer :: n, i, j, k
  real :: a(n, n, n), b(n, n), sums(n), t
  !$acc parallel loop
  do i = 1, n ! info: along neighbouring threads (declared independent)
    do j = 1, n ! info: in parallel (proven independent)
      do k = 1, 3 ! info: it is short
        a(i, j, k) = b(i, j)
      end do
    end do
  end do
  !$acc parallel loop
  do j = 1, n ! info: in parallel
    !$acc loop
    do i = 1, n ! info: within each iteration
      sums(j) = sums(j) + b(i, j)
    end do
  end do
  !$acc parallel loop collapse(2)
  do j = 1, n ! info: in parallel
    do i = j, n ! info: within each iteration
      b(i, j) = 0
    end do
  end do
  !$acc parallel loop collapse(3)
  do k = 1, n ! info: all its iterations store to the same elements
    do j = 1, n ! info: in parallel
      do i = 1, n ! info: in parallel
        if (n > 9) then
          t = i
          b(i, j) = b(i, j) + t
        end if
        a(i, j, k) = b(i, j)
      end do
    end do
  end do
  !$acc kernels
  do k = 2, n ! info: in order within each iteration
    do j = 1, n ! info: in parallel
      do i = 1, n ! info: along neighbouring threads
        a(i, j, k) = a(i, j, k - 1)
      end do
    end do
  end do
  do k = 1, 3 ! info: on the host: the loops within it have more to share
    a(:, :, k) = b ! info: in parallel
  end do
  block ! info: all of this runs within one gang
    real :: own(n)
    own = sums ! info: array syntax runs within one gang
    b(:, 1) = own
  end block
  !$acc end kernels
  !$acc parallel num_gangs(1) vector_length(1)
  !$acc loop
  do i = 2, n ! info: the construct has one thread for it
    sums(i) = sums(i - 1)
  end do
  !$acc end parallel
end subroutine
