! A Jacobi sweep over assumed-shape arrays with halos.
module jacobi
  implicit none
contains
  subroutine sweep(v, u, nx, ny)
    integer, intent(in) :: nx, ny
    real(8), intent(inout) :: v(0:, 0:)
    real(8), intent(in) :: u(0:, 0:)
    integer :: i, j
    !$acc parallel loop collapse(2) present(u, v)
    !$omp parallel do
    do j = 1, ny
      do i = 1, nx
        v(i, j) = 0.25d0*(u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
      end do
    end do
  end subroutine
end module

program stencil_2d
  use fields
  use jacobi
  implicit none
  integer, parameter :: nx = 6000, ny = 4000
  real(8), allocatable :: u(:,:), v(:,:)
  allocate(u(0:nx + 1, 0:ny + 1), v(0:nx + 1, 0:ny + 1))
  call fill(u, size(u), 1)
  call fill(v, size(v), 2)
  !$acc data copyin(u) copy(v)
  do while (timing('stencil_2d', BATCH))
    call sweep(v, u, nx, ny)
  end do
  !$acc end data
  call check('stencil_2d', v, size(v))
end program
