! Time steps as they are commonly written: a loop for each job. They are kernel loops, OpenACC
! regions or the host's OpenMP loops, as the compiler's flags say.
#if defined(_OPENACC)
#define LOOP !$acc parallel loop default(present)
#define NEST !$acc parallel loop collapse(2) default(present)
#define SUMMING_NEST !$acc parallel loop collapse(2) reduction(+:norm) default(present)
#define ON_DEVICE
#elif defined(_OPENMP)
#define LOOP !$omp parallel do
#define NEST !$omp parallel do
#define SUMMING_NEST !$omp parallel do reduction(+:norm)
#define ON_DEVICE
#else
#define LOOP !$cuf kernel do <<<*, *>>>
#define NEST !$cuf kernel do(2) <<<*, *>>>
#define SUMMING_NEST !$cuf kernel do(2) <<<*, *>>>
#define ON_DEVICE , device
#endif
module steps
  implicit none
contains
  subroutine sweeps(x, v, f, energy, n, dt)
    integer, intent(in) :: n
    real(8) ON_DEVICE :: x(n), v(n), f(n), energy(n)
    real(8), intent(in) :: dt
    integer :: i
    LOOP
    do i = 1, n
      v(i) = v(i) + dt*f(i)
    end do
    LOOP
    do i = 1, n
      x(i) = x(i) + dt*v(i)
    end do
    LOOP
    do i = 1, n
      energy(i) = 0.5d0*v(i)*v(i) - f(i)*x(i)
    end do
  end subroutine

  subroutine small_step(u, next, n, rate)
    integer, intent(in) :: n
    real(8) ON_DEVICE :: u(0:n + 1, 0:n + 1), next(0:n + 1, 0:n + 1)
    real(8), intent(in) :: rate
    integer :: i, j
    LOOP
    do i = 1, n
      u(i, 0) = u(i, n)
      u(i, n + 1) = u(i, 1)
    end do
    LOOP
    do j = 1, n
      u(0, j) = u(n, j)
      u(n + 1, j) = u(1, j)
    end do
    NEST
    do j = 1, n
      do i = 1, n
        next(i, j) = u(i, j) + rate*(u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4*u(i, j))
      end do
    end do
    NEST
    do j = 1, n
      do i = 1, n
        u(i, j) = next(i, j)
      end do
    end do
  end subroutine

  subroutine step_with_norm(u, next, n, rate, norm)
    integer, intent(in) :: n
    real(8) ON_DEVICE :: u(0:n + 1, 0:n + 1), next(0:n + 1, 0:n + 1)
    real(8), intent(in) :: rate
    real(8), intent(out) :: norm
    integer :: i, j
    LOOP
    do i = 1, n
      u(i, 0) = u(i, n)
      u(i, n + 1) = u(i, 1)
    end do
    LOOP
    do j = 1, n
      u(0, j) = u(n, j)
      u(n + 1, j) = u(1, j)
    end do
    NEST
    do j = 1, n
      do i = 1, n
        next(i, j) = u(i, j) + rate*(u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4*u(i, j))
      end do
    end do
    norm = 0
    SUMMING_NEST
    do j = 1, n
      do i = 1, n
        norm = norm + (next(i, j) - u(i, j))**2
        u(i, j) = next(i, j)
      end do
    end do
  end subroutine
end module

program main
  use timer
  use steps
  implicit none
  call time_small_steps(128)
  call time_sweeps(2**26)
contains
  subroutine time_sweeps(n)
    integer, intent(in) :: n
    real(8), allocatable ON_DEVICE :: x(:), v(:), f(:), energy(:)
    real(8), allocatable :: values(:)
    integer :: i
    allocate(x(n), v(n), f(n), energy(n))
    !$acc enter data create(x, v, f, energy)
    LOOP
    do i = 1, n
      x(i) = 1 + mod(i*7919_8, 251_8)
      v(i) = x(i)
      f(i) = -x(i)
      energy(i) = 0
    end do
    do while (timing('sweeps', 2))
      call sweeps(x, v, f, energy, n, 1d-3)
    end do
    !$acc exit data delete(x, v, f) copyout(energy)
    values = energy
    call checksum('sweeps', sum(values))
  end subroutine

  subroutine time_small_steps(n)
    integer, intent(in) :: n
    real(8), allocatable ON_DEVICE :: u(:, :), next(:, :)
    real(8), allocatable :: values(:, :)
    real(8) :: norm, rate
    integer :: step
    values = reshape(pattern((n + 2)**2), [n + 2, n + 2])
    u = values
    next = values
    !$acc enter data copyin(u, next)
    do while (timing('small_step', 200))
      call small_step(u, next, n, 1d-4)
    end do
    do while (timing('twenty_small_steps', 10))
      do step = 1, 20
        call small_step(u, next, n, 1d-4)
      end do
    end do
    rate = 1d-4
    do while (timing('step_with_new_rate', 200))
      rate = 1.0001d0*rate
      call small_step(u, next, n, rate)
    end do
    do while (timing('step_with_norm', 200))
      call step_with_norm(u, next, n, 1d-4, norm)
    end do
    !$acc exit data delete(next) copyout(u)
    values = u
    call checksum('small_step', sum(values**2))
    call checksum('step_with_norm', norm)
  end subroutine
end program
