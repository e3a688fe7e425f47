! Each size gets teams of another width on a GPU. The same loops on the host give the answer.
! flags: -acc
! levels: -O0
module columns
  implicit none
  integer :: depth, row
  !$acc declare create(depth)
  type tally
    integer :: total, count
  end type
contains
  subroutine add(sums, i)
    type(tally) :: sums
    integer :: i
    sums%total = sums%total + mod(i, 7)
  end subroutine

  ! The launch can only guess the size of `saved`, from the host's `depth`.
  subroutine reverse(column, parities)
    !$acc routine vector
    integer :: column(depth), parities(0:1), saved(depth), i
    !$acc loop reduction(+:parities)
    do i = 1, depth
      saved(i) = column(i) + i
      parities(mod(column(i), 2)) = parities(mod(column(i), 2)) + 1
    end do
    if (mod(column(1), 3) == 0) return
    !$acc loop
    do row = 1, depth  ! which is private, though it is the module's
      column(row) = saved(depth + 1 - row)
    end do
    !$acc loop seq reduction(+:parities)
    do i = 1, depth
      parities = parities + i
      if (i == 3) return
    end do
  end subroutine

  function outcome(n, m, offloads)
    integer, intent(in) :: n, m
    logical, intent(in) :: offloads
    integer, allocatable :: outcome(:)
    integer :: a(n, m), layers(n, 3, m), results(4, m), work(0:n), parities(0:1)
    integer :: i, j, k, partial, subtotal, most, total, visits, ticket, filled, found
    type(tally) :: sums
    complex :: z
    a = reshape([(mod(37*i, 101), i = 1, n*m)], [n, m])
    layers = 1; results = 0; total = 5; visits = 0; depth = n
    !$acc update device(depth)

    !$acc parallel loop gang private(work) reduction(+:total) copy(visits) if(offloads)
    do j = 1, m
      !$acc atomic capture
      visits = visits + 1
      ticket = visits
      !$acc end atomic
      work(0) = j + min(ticket, 0); most = -1; z = (1, 1)
      !$acc loop vector reduction(max:most) reduction(+:z, total)
      do i = 1, n
        work(i) = a(i, j); most = max(most, work(i)); z = z + cmplx(mod(i, 2), 1)
        total = total + 1
      end do
      results(1, j) = results(1, j) + most + int(z%re + z%im)
      if (mod(j, 3) == 0) cycle
      do k = 1, 3
        a(:, j) = a(:, j) + work(:n - 1)
        !$acc loop vector
        do i = n, 1, -2
          work(i) = a(n + 1 - i, j)
        end do
        if (work(n) > 150) exit
      end do
      results(2, j) = k
      !$acc loop vector
      do k = k, n  ! its first value is that of the last loop
        layers(k, 2, j) = layers(k, 2, j) + a(k, j)
      end do
    end do

    !$acc parallel loop gang private(parities) if(offloads)
    do j = 1, m
      parities = j
      call reverse(a(:, j), parities)
      subtotal = 0
      !$acc loop worker reduction(+:subtotal)
      do k = 1, 3
        partial = k
        !$acc loop vector reduction(+:partial)
        do i = 1, n
          layers(i, k, j) = layers(i, k, j) + k*a(i, j)
          partial = partial + layers(i, k, j)
        end do
        layers(1, k, j) = partial
        subtotal = subtotal + mod(partial, 77)
      end do
      results(3:, j) = parities + subtotal
    end do

    !$acc parallel loop gang private(work, filled, sums) if(offloads)
    do j = 1, m
      filled = 0; found = -1; sums = tally(j, 0)
      !$acc loop vector private(ticket) reduction(+:results(1, j))
      do i = n, 1, -1
        if (mod(a(i, j), 5) /= 0) cycle
        found = i; results(1, j) = results(1, j) + i
        !$acc atomic capture
        filled = filled + 1
        ticket = filled
        !$acc end atomic
        work(ticket) = i
      end do
      results(2, j) = results(2, j) + found + sum(work(1:filled))
      !$acc loop seq private(partial)
      do k = 1, 2
        if (k == 1) partial = 0
        !$acc loop vector reduction(+:sums)
        do i = 1, n
          layers(i, k, j) = layers(i, k, j) + partial
          call add(sums, i)
        end do
        !$acc loop vector reduction(+:sums)
        do i = 1, n
          layers(i, 3, j) = layers(i, 3, j) + partial
          sums%count = sums%count + 1
        end do
        if (k == 1) then
          results(3, j) = results(3, j) + 1; partial = results(3, j)
        end if
      end do
      results(4, j) = results(4, j) + sums%total + sums%count
    end do
    outcome = [a, layers, results, total, visits]
  end function
end module

program teams
  use columns
  implicit none
  integer, parameter :: sizes(2, 6) = reshape([3, 2100, 9, 300, 33, 70, 300, 5, 1100, 4, 17000, 1], [2, 6])
  integer :: k
  do k = 1, size(sizes, 2)
    associate (n => sizes(1, k), m => sizes(2, k))
      if (any(outcome(n, m, .true.) /= outcome(n, m, .false.))) error stop k
    end associate
  end do
  print *, 'PASS'
end program
