subroutine by_hand(a, n)
  use omp_lib
  integer :: n, i, me
  real :: a(n)
  !$omp target teams
  !$omp parallel private(me) ! gpu: share this loop
  me = omp_get_thread_num() + omp_get_team_num()*omp_get_num_threads()
  if (me == 0) a(n) = 0
  do i = 1 + me, n - 1, omp_get_num_teams()*omp_get_num_threads()
    a(i) = a(i) + 1
  end do
  !$omp end parallel
  !$omp end target teams
end subroutine

subroutine only_teams_are_asked(a, work, n)
  use omp_lib
  integer :: n, i, j
  real :: a(n, n), work(n, 0:511)
  !$omp target teams distribute
  do j = 1, n
    !$omp parallel do
    do i = 1, n ! gpu: share this loop
      work(i, omp_get_team_num()) = a(i, j)
    end do
    a(1, j) = work(n, omp_get_team_num())
  end do
end subroutine

subroutine jump(a, n)
  use omp_lib
  integer :: n, k
  real :: a(0:n)
  !$omp target parallel private(k) ! gpu: one thread, because a GO TO passes one of its barriers
  k = 0
1 a(omp_get_thread_num()) = k
  !$omp barrier
  k = k + 1
  if (k < n) go to 1
  !$omp end target parallel
end subroutine

subroutine stack_before_sweeps(a, top, n)
  use omp_lib
  integer :: n, a(0:n), top(1), k, sweep
  !$omp target parallel private(k) ! gpu: share this loop
  do
    !$omp critical
    k = top(1)
    if (k > 0) top(1) = k - 1
    !$omp end critical
    if (k == 0) exit
    a(k) = omp_get_thread_num()
  end do
  do sweep = 1, n
    !$omp barrier
    a(omp_get_thread_num()) = sweep
  end do
  !$omp end target parallel
end subroutine
