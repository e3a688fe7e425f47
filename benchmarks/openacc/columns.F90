! A gang for each column finds its weighted mean, and then each level's departure from that.
module column_physics
  implicit none
contains
  subroutine depart(anomaly, means, q, weights, levels, count)
    integer, intent(in) :: levels, count
    real(8), intent(out) :: anomaly(levels, count), means(count)
    real(8), intent(in) :: q(levels, count), weights(levels)
    real(8) :: total, mean
    integer :: k, column
    !$acc parallel loop gang default(present) private(total, mean)
    !$omp parallel do private(total, mean)
    do column = 1, count
      total = 0
      !$acc loop vector reduction(+: total)
      !$omp simd reduction(+: total)
      do k = 1, levels
        total = total + weights(k)*q(k, column)
      end do
      mean = total/levels
      means(column) = mean
      !$acc loop vector
      do k = 1, levels
        anomaly(k, column) = q(k, column) - mean
      end do
    end do
  end subroutine
end module

program columns
  use column_physics
  use fields
  implicit none
  integer, parameter :: levels = 600, count = 40000
  real(8), allocatable :: anomaly(:,:), means(:), q(:,:), weights(:)
  allocate(anomaly(levels, count), means(count), q(levels, count), weights(levels))
  call fill(q, size(q), 1)
  call fill(weights, size(weights), 2)
  !$acc data copyin(q, weights) copyout(anomaly, means)
  do while (timing('columns', BATCH))
    call depart(anomaly, means, q, weights, levels, count)
  end do
  !$acc end data
  call check('columns', anomaly, size(anomaly))
  call check('column_means', means, size(means))
end program
