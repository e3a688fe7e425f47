subroutine centre(a, b, means, n, m)
  real :: a(n, m), b(n, m), means(m)
  !$acc parallel loop gang
  do j = 1, m
    total = 0
    !$acc loop vector
    do i = 1, n  ! gpu: share this loop
      total = total + a(i, j)
    end do
    means(j) = total/n
    b(:, j) = a(:, j) - total/n  ! gpu: share this loop
  end do
end subroutine

subroutine mirror(a, b, n, m)
  real :: a(n, m), b(n, m), work(n)
  !$acc parallel loop gang private(work)
  do j = 1, m
    !$acc loop vector
    do i = 1, n  ! gpu: share this loop
      work(i) = a(i, j)
    end do
    !$acc loop vector
    do i = 1, n  ! gpu: share this loop
      b(i, j) = work(n + 1 - i)
    end do
  end do
end subroutine

subroutine sweep(a, n, m)
  real :: a(m, n), work(n)
  !$acc parallel loop private(work)
  do j = 1, m
    do k = 1, n
      work(k) = a(j, k)
    end do
    do k = 1, n
      a(j, k) = work(n + 1 - k)
    end do
  end do
end subroutine

subroutine mistakes(a, sums, n, m)
  real :: a(n, m), sums(m), pair(2)
  !$acc parallel loop gang private(pair)
  do j = 1, m
    !$acc loop vector
    do i = 1, n  ! gpu: its iterations may meet in 'sums'
      sums(j) = sums(j) + a(i, j)
    end do
    !$acc loop vector
    do i = 1, n  ! gpu: its iterations may meet in 'pair'
      pair(1) = a(i, j)
      pair(2) = 2*pair(1)
      a(i, j) = pair(2)
    end do
    carried = 0
    !$acc loop vector
    do i = 1, n  ! gpu: 'carried' carries a value
      carried = 2*carried + a(i, j)
      a(i, j) = carried
    end do
    !$acc loop vector
    do i = 1, n  ! gpu: it may end early
      if (a(i, j) < 0) exit
    end do
    !$acc loop auto vector
    do i = 2, n  ! gpu: its iterations may meet in 'a'
      a(i, j) = a(i - 1, j)
    end do
    !$acc loop seq
    do i = 1, n
      a(i, j) = 2*a(i, j)
    end do
    !$acc loop vector
    do i = 1, n  ! gpu: share this loop
      a(i, j) = a(i, j) + 1
    end do
  end do
end subroutine

subroutine habits(a, sums, lists, n, m)
  real :: a(n, m), sums(m)
  integer :: lists(0:n, m), found, count, at
  !$acc parallel loop gang private(count)
  do j = 1, m
    found = 0
    count = 0
    !$acc loop vector reduction(+:sums(j))
    do i = 1, n  ! gpu: share this loop
      if (a(i, j) < -9) print *, 'too small', i, j
      select case (mod(i, 2))
      case (0)
        weight = 2
      case (1)
        weight = 4
      end select
      sums(j) = sums(j) + weight*a(i, j)
      if (a(i, j) == 0) found = i
      !$acc atomic capture
      count = count + 1
      at = count
      !$acc end atomic
      lists(at, j) = i
    end do
    lists(0, j) = found + count
    latest = 0
    !$acc loop vector
    do i = 1, n  ! gpu: 'latest' carries a value
      if (a(i, j) > 0) latest = i
      lists(i, j) = latest
    end do
    !$acc loop vector
    do i = 1, n  ! gpu: it prints
      print *, a(i, j)
    end do
  end do
end subroutine

module levels
  integer :: depth
  !$acc declare create(depth)
contains
  real function column(j)
    real :: work(depth, 9)
    work = j
    column = sum(work)
  end function

  subroutine physics(a, m)
    real :: a(m)
    !$acc parallel loop gang vector
    do j = 1, m
      if (a(j) > 0) a(j) = column(j)
    end do
  end subroutine
end module

subroutine accumulate(a, n)
  real :: a(n, n, n)
  !$acc parallel loop gang vector collapse(2)
  do j = 1, n
    do i = 1, n
      do k = 2, n
        a(i, j, k) = a(i, j, k) + a(i, j, k - 1)
      end do
    end do
  end do
end subroutine

subroutine smooth(a, b, n)
  real :: a(n, n, n), b(n, 0:n, n)
  !$acc parallel loop gang vector collapse(2)
  do j = 1, n
    do i = 1, n
      do k = 2, n
        a(i, j, k) = a(i, j, k - 1) + b(i, j - 1, k) + b(i, j, k)
      end do
    end do
  end do
end subroutine

subroutine array_totals(a, sums, n)
  real :: a(n, n), sums(3, n), total(3), part(3), most(3)
  !$acc parallel loop gang private(total, most)
  do j = 1, n
    total = 0; most = 0
    !$acc loop worker reduction(+: total)
    do k = 1, n  ! gpu: share this loop
      !$acc loop vector reduction(+: total) private(part)
      do i = 1, n  ! gpu: share this loop
        part = total + a(i, k)
        total = part
      end do
    end do
    !$acc loop vector reduction(max: most)
    do i = 1, n  ! gpu: share this loop
      where (a(1:3, i) > most) most = a(1:3, i)
    end do
    sums(:, j) = total + most
  end do
end subroutine
