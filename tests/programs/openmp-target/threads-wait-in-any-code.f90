! flags: -mp=gpu
! levels: -O2
! A thread gives way to a later one, whatever code stands around its spin.
module spinning
  use omp_lib
  implicit none
  integer, parameter :: n = 5
  integer :: index
  !$omp declare target(index)
contains
  subroutine await(flag)
    !$omp declare target
    integer :: flag, seen
10  continue
    !$omp atomic read acquire
    seen = flag
    if (seen == 0) goto 10
  end subroutine

  subroutine post(flag)
    !$omp declare target
    integer :: flag
    !$omp atomic write release
    flag = 1
  end subroutine

  subroutine go_tos()
    integer :: done(0:n), sums(0:n), me, k, seen
    done = 0; done(n) = 1; sums = 0
    !$omp target parallel num_threads(n) private(me, k, seen)
    me = omp_get_thread_num(); k = 0
    if (me == 2) goto 30
20  k = k + 10
30  continue
    !$omp atomic read acquire
    seen = done(me + 1)
    if (seen /= 0) goto 40
    goto 30
40  k = k + 1
    if (k < 20) goto 20
    sums(me) = sums(me + 1) + k
    call post(done(me))
    if (me >= 0) goto 50
    sums(me) = -1
50  continue
    !$omp end target parallel
    if (sums(0) /= 4*22 + 23) error stop 'GO TO'
  end subroutine

  subroutine beside_loops_in_order()
    integer :: done(0:n, 2), list(20), count, last, step, me, i
    done = 0; done(n, :) = 1; count = 0; step = 0
    !$omp target parallel num_threads(n) private(me) map(count, last, step)
    me = omp_get_thread_num()
    call await(done(me + 1, 1)); call post(done(me, 1))
    !$omp do lastprivate(last) linear(step: 2)
    do i = 1, 20
      last = i + step
      step = step + 2
    end do
    !$omp end do nowait
    !$omp do ordered
    do i = 1, 20
      !$omp ordered
      count = count + 1; list(count) = i
      !$omp end ordered
    end do
    !$omp end do nowait
    call await(done(me + 1, 2)); call post(done(me, 2))
    !$omp end target parallel
    if (last /= 58 .or. step /= 40 .or. any(list /= [(i, i = 1, 20)])) error stop 'order'
  end subroutine

  ! The store that ends each spin comes after something at which a team could meet, but does not.
  subroutine barriers_in_constructs(always)
    logical :: always
    integer :: flag(9), got(0:n - 1), parts(0:n - 1), me, k, total
    flag = 0; got = 0; total = 0
    !$omp target parallel num_threads(n) private(me, k) map(total)
    me = omp_get_thread_num()
    if (me == 0) call await(flag(1))
    if (always) then
      if (me == n - 1) call post(flag(1))
      parts(me) = me
      !$omp barrier
      got(me) = sum(parts)
    end if
    if (me == 1) call await(flag(2))
    if (.not. always) then
      !$omp barrier
    end if
    if (me == 2) call post(flag(2))
    if (me == 0) call await(flag(3))
    do k = 3, 5
      if (me == 3) call post(flag(k))
      !$omp barrier
      if (me == 0) call await(flag(k + 1))
    end do
    if (me == 3) call post(flag(6))
    !$omp single
    call await(flag(7))
    !$omp end single nowait
    call post(flag(7))
    !$omp do reduction(+: total)
    do k = 1, 10
      total = total + k
    end do
    got(me) = got(me) + total
    !$omp end target parallel
    if (any(got /= 65)) error stop 'barriers'
  end subroutine

  subroutine updates_as_it_spins()
    integer :: turn(3), polls, order(n, 3), me, seen
    turn = n - 1; polls = 0
    !$omp target parallel num_threads(n) private(me, seen) map(polls)
    me = omp_get_thread_num()
    do
      !$omp atomic
      polls = polls + 1
      !$omp atomic read acquire
      seen = turn(1)
      if (seen == me) exit
    end do
    order(me + 1, 1) = seen
    !$omp atomic release
    turn(1) = turn(1) - 1
    !$omp barrier
    do
      !$omp atomic compare capture
      seen = turn(2)
      if (turn(2) == me) turn(2) = me - 1
      !$omp end atomic
      if (seen == me) exit
    end do
    order(me + 1, 2) = seen
    !$omp barrier
    do
      !$omp critical
      seen = turn(3)
      if (seen == me) turn(3) = me - 1
      !$omp end critical
      if (seen == me) exit
    end do
    order(me + 1, 3) = seen
    !$omp end target parallel
    if (any(turn /= -1) .or. polls < n .or. sum(order) /= 30) error stop 'updates'
  end subroutine

  ! Each trip changes something that the exit depends on, and yet only the last thread can end it.
  subroutine counts_as_it_spins()
    integer :: box(0:n - 1, 4), got(4), me, at, seen
    box = 0; got = 0
    !$omp target parallel num_threads(n) private(me, at, seen)
    me = omp_get_thread_num(); at = 0
    do while (me == 0 .and. got(1) == 0)
      at = mod(at + 1, n)
      !$omp critical
      got(1) = box(at, 1); box(at, 1) = 0
      !$omp end critical
    end do
    !$omp critical
    if (me == n - 1) box(me, 1) = 1
    !$omp end critical
    !$omp barrier
    do while (me == 0 .and. got(2) == 0)
      !$omp atomic capture
      seen = box(0, 2)
      box(0, 2) = 0
      !$omp end atomic
      got(2) = got(2) + seen
    end do
    if (me == n - 1) call post(box(0, 2))
    !$omp barrier
    do while (me == 0)
      !$omp atomic capture
      got(3) = box(0, 3)
      box(0, 3) = box(0, 3) - 1
      !$omp end atomic
      if (got(3) > 0) exit
      !$omp atomic
      box(0, 3) = box(0, 3) + 1
    end do
    !$omp atomic
    box(0, 3) = box(0, 3) + me/(n - 1)
    !$omp barrier
    do at = 1, merge(10**8, 0, me == 0)
      !$omp atomic read
      got(4) = box(0, 4)
      if (got(4) /= 0) exit
      if (at == 10**8) error stop 'too many tries'
    end do
    if (me == n - 1) call post(box(0, 4))
    !$omp end target parallel
    if (any(got /= 1)) error stop 'counts'
  end subroutine

  subroutine wavefront_with_last_value()
    integer :: done(0:20), i, seen, last
    done = 0; done(0) = 1
    !$omp target parallel do num_threads(n) schedule(static) private(seen) lastprivate(last)
    do i = 1, 20
      do
        !$omp atomic read acquire
        seen = done(i - 1)
        if (seen /= 0) exit
      end do
      last = seen + 1
      !$omp atomic write release
      done(i) = last
    end do
    if (last /= 21) error stop 'wavefront'
  end subroutine

  subroutine reduces_large_array()
    integer :: done(0:n), counts(100), me
    done = 0; done(n) = 1; counts = 1
    !$omp target parallel num_threads(n) private(me) reduction(+: counts)
    me = omp_get_thread_num()
    counts(me + 1) = counts(me + 1) + 1
    call await(done(me + 1)); call post(done(me))
    counts(100) = counts(100) + me
    !$omp end target parallel
    if (sum(counts) /= 115 .or. counts(100) /= 11) error stop 'large array'
  end subroutine

  ! No code asks for a thread's number.
  subroutine without_numbers()
    integer :: done(0:n), i
    done = 0
    !$omp target
    !$omp parallel sections
    call await(done(1)); call post(done(0))
    !$omp section
    call post(done(1))
    !$omp end parallel sections
    !$omp end target
    if (done(0) /= 1) error stop 'sections'
    done = 0; done(n) = 1
    !$omp target parallel do num_threads(n) schedule(static, 1)
    do i = 1, n
      call await(done(i)); call post(done(i - 1))
    end do
    if (any(done /= 1)) error stop 'schedule'
  end subroutine

  subroutine index_in_memory()
    integer, volatile :: step(0:n)
    integer :: sums(0:n - 1), me
    step = 0; step(n) = 3; sums = 0
    !$omp target parallel num_threads(n) private(me)
    me = omp_get_thread_num()
    do index = 1, 3
      do while (step(me + 1) < index)
      end do
      sums(me) = sums(me) + index
      step(me) = index
    end do
    !$omp end target parallel
    if (any(sums /= 6)) error stop 'index'
  end subroutine
end module

program threads_wait_in_any_code
  use spinning
  call go_tos()
  call beside_loops_in_order()
  call barriers_in_constructs(.true.)
  call updates_as_it_spins()
  call counts_as_it_spins()
  call wavefront_with_last_value()
  call reduces_large_array()
  call without_numbers()
  call index_in_memory()
  print *, 'PASS'
end program
