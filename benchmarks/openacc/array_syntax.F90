! Upwind advection in a kernels region. OpenMP gets loops, since WORKSHARE would be slower.
module upwind
  implicit none
contains
  subroutine advect(new, flux, q, speed, courant)
    real(8), intent(inout) :: new(:,:), flux(:,:)
    real(8), intent(in) :: q(:,:), speed(:,:), courant
    integer :: n
#ifdef _OPENMP
    integer :: j
    n = size(q, 1)
    !$omp parallel do
    do j = 1, size(q, 2)
      flux(:, j) = speed(:, j)*q(:, j)
    end do
    !$omp parallel do
    do j = 1, size(q, 2)
      new(2:n, j) = max(q(2:n, j) - courant*(flux(2:n, j) - flux(1:n - 1, j)), 1d0)
    end do
#else
    n = size(q, 1)
    !$acc kernels present(new, flux, q, speed) copyin(courant)
    flux(:,:) = speed*q
    new(2:n, :) = max(q(2:n, :) - courant*(flux(2:n, :) - flux(1:n - 1, :)), 1d0)
    !$acc end kernels
#endif
  end subroutine
end module

program array_syntax
  use fields
  use upwind
  implicit none
  integer, parameter :: nx = 4000, ny = 2000
  real(8), allocatable, dimension(:,:) :: new, flux, q, speed
  allocate(new(nx, ny), flux(nx, ny), q(nx, ny), speed(nx, ny))
  call fill(q, size(q), 1)
  call fill(speed, size(speed), 2)
  call fill(new, size(new), 3)
  !$acc data copyin(q, speed) create(flux) copy(new)
  do while (timing('array_syntax', BATCH))
    call advect(new, flux, q, speed, 0.4d0)
  end do
  !$acc end data
  call check('array_syntax', new, size(new))
end program
