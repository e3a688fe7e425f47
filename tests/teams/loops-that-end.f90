! No loop here waits for another thread.
subroutine queues(a, next, n)
  use omp_lib
  integer :: n, a(n), next(2), mine
  !$omp target parallel private(mine)
  do
    !$omp atomic capture seq_cst
    next(1) = next(1) + 1
    mine = next(1)
    !$omp end atomic
    if (mine > n) exit
    a(mine) = omp_get_thread_num()
  end do
  do
    !$omp critical
    mine = next(2)
    next(2) = next(2) + 1
    !$omp end critical
    if (mine > n) exit
    a(mine) = a(mine) + 1
  end do
  !$omp end target parallel
end subroutine

subroutine retry(a)
  use omp_lib
  integer :: a(1), old, new, seen
  !$omp target parallel private(old, new, seen)
  old = 0
  do
    new = 3*old + omp_get_thread_num()
    !$omp atomic compare capture
    seen = a(1)
    if (a(1) == old) a(1) = new
    !$omp end atomic
    if (seen == old) exit
    old = seen
  end do
  !$omp end target parallel
end subroutine

subroutine tallies(a, best, n)
  use omp_lib
  integer :: n, a(n), best(2), at, try
  !$omp target parallel private(at)
  at = omp_get_thread_num() + 1
  do while (at < n)
    !$omp atomic
    a(at) = a(at) + 1
    !$omp critical
    if (at > best(1)) best = [at, omp_get_thread_num()]
    !$omp end critical
    at = 2*at
  end do
  do try = 1, 100
    !$omp atomic
    a(1) = a(1) + 1
    at = at/2
    if (at == 0) exit
  end do
  !$omp end target parallel
end subroutine

subroutine convergence(a, n)
  use omp_lib
  integer :: n, i
  real :: a(n)
  real, volatile :: change(1)
  !$omp target parallel num_threads(64)
  do while (change(1) > 0.1)
    !$omp barrier
    if (omp_get_thread_num() == 0) change = 0
    !$omp barrier
    !$omp do
    do i = 1, n
      a(i) = a(i)/2
      !$omp atomic
      change(1) = max(change(1), a(i))
    end do
  end do
  !$omp end target parallel
end subroutine

! Its threads are not fixed, so its loop is one grid.
subroutine walks(a, n)
  integer :: n, a(n), i, at
  !$omp target parallel do num_threads(64) schedule(static) private(at)
  do i = 1, n
    if (i == 7) go to 10
    at = i
    do while (at < n)
      !$omp atomic
      a(at) = a(at) + 1
      at = 2*at
    end do
    !$omp atomic read
    at = a(i)
10  continue
  end do
end subroutine
