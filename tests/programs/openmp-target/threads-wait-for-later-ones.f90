! flags: -mp=gpu
! levels: -O2
! A thread that spins gives way to the others of its team.
module waiting
  use omp_lib
  implicit none
contains
  subroutine await(flag, least)
    !$omp declare target
    integer :: flag, least, seen
    do
      !$omp atomic read acquire
      seen = flag
      if (seen >= least) exit
    end do
  end subroutine

  subroutine post(flag, value)
    !$omp declare target
    integer :: flag, value
    !$omp atomic write release
    flag = value
  end subroutine

  ! Each thread waits for the next higher one, several times and with private data alive.
  subroutine downwards(n)
    integer :: n, done(0:n), sums(0:n), me, k, own(3), total
    done = 0; done(n) = 9; sums = 0; total = 0
    !$omp target parallel num_threads(n) private(me, own) reduction(+: total)
    me = omp_get_thread_num()
    own = [1, 2, 3]*me
    do k = 1, 3
      call await(done(me + 1), k)
      !$omp critical
      sums(me) = sums(me) + own(k) + merge(sums(me + 1), 0, k == 3)
      !$omp end critical
      call post(done(me), k)
      if (me > 0) call await(done(me - 1), k)
    end do
    total = total + own(3)
    !$omp end target parallel
    if (sums(0) /= 3*n*(n - 1) .or. 2*total /= sums(0)) error stop 'downwards'
  end subroutine

  subroutine in_branches()
    integer :: flag, seen, given, got(4), step
    got = 0
    !$omp target map(got) private(flag, given)
    flag = 0
    !$omp parallel num_threads(3) private(seen, step)
    do step = 1, 4
      if (omp_get_thread_num() == 0) then
        seen = 0
        do while (seen < step)
          !$omp atomic read seq_cst
          seen = flag
          if (seen < step) cycle
          got(step) = given
        end do
      else if (omp_get_thread_num() == 2) then
        given = 10*step
        !$omp atomic write seq_cst
        flag = step
      end if
      !$omp barrier
    end do
    !$omp end parallel
    !$omp end target
    if (any(got /= [10, 20, 30, 40])) error stop 'branches'
  end subroutine

  subroutine wavefront()
    integer :: done(0:50), a(0:50), i
    done = 0; done(0) = 1; a = 0
    !$omp target parallel do num_threads(7) schedule(static, 1)
    do i = 1, 50
      call await(done(i - 1), 1)
      a(i) = a(i - 1) + omp_get_thread_num()
      call post(done(i), 1)
    end do
    if (a(50) /= 147) error stop 'wavefront'
  end subroutine

  subroutine held_lock()
    integer(omp_lock_kind) :: lock
    integer :: x(2)
    x = 0
    !$omp target map(x, lock)
    call omp_init_lock(lock)
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) call omp_set_lock(lock)
    !$omp barrier
    if (omp_get_thread_num() == 0) then
      call omp_set_lock(lock)
      x(2) = x(1)
    else
      x(1) = 5
    end if
    call omp_unset_lock(lock)
    !$omp end parallel
    !$omp end target
    if (x(2) /= 5) error stop 'lock'
  end subroutine

  subroutine take(lock)
    !$omp declare target
    integer(omp_lock_kind) :: lock
    call omp_set_lock(lock)
  end subroutine

  ! To free or to initialise another lock leaves the first one held.
  subroutine two_locks()
    integer(omp_lock_kind) :: outer, inner
    integer :: flags(2), x
    flags = 0; x = 0
    !$omp target map(x, flags, outer, inner)
    call omp_init_lock(outer)
    !$omp parallel num_threads(3)
    if (omp_get_thread_num() == 0) then
      call omp_set_lock(outer)
      call omp_init_lock(inner); call omp_set_lock(inner); call omp_unset_lock(inner)
      call post(flags(1), 1); call await(flags(2), 1)
      x = 1
      call omp_unset_lock(outer)
    else if (omp_get_thread_num() == 1) then
      call await(flags(1), 1)
      call omp_set_lock(outer)
      x = 10*x
      call omp_unset_lock(outer)
    else
      call post(flags(2), 1)
    end if
    !$omp end parallel
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) then
      call take(outer)
      call omp_set_lock(inner); call omp_unset_lock(inner)
    end if
    !$omp barrier
    if (omp_get_thread_num() == 0) call take(outer)
    x = 2*x + omp_get_thread_num()
    call omp_unset_lock(outer)
    !$omp end parallel
    !$omp end target
    if (x /= 42) error stop 'two locks'
  end subroutine
end module

program threads_wait
  use waiting
  call downwards(5); call downwards(200)
  call in_branches()
  call wavefront()
  call held_lock()
  call two_locks()
  print *, 'PASS'
end program
