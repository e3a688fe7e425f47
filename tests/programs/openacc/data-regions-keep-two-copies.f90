! Host and device hold separate copies, on the CPU device too, and reference counts decide when data moves.
! flags: -acc
! allow: stale
! levels: -O2
! allow: stale
program two_copies
  use openacc
  implicit none
  real :: a(-3:60), b(8, 6)
  integer :: i, j
  a = 1; b = 2
  !$acc enter data copyin(a)
  !$acc data copy(a, b(:, 2:4))
  !$acc parallel loop present(a)
  do i = -3, 60
    a(i) = a(i) + i
  end do
  !$acc parallel loop collapse(2) present(b(:, 2:4))
  do j = 2, 4
    do i = 1, 8
      b(i, j) = 10*j + i
    end do
  end do
  if (any(b /= 2)) error stop 'b came back early'
  !$acc end data
  if (any(a /= 1)) error stop 'a came back while still entered'
  if (b(3, 4) /= 43 .or. any(b(:, [1, 5, 6]) /= 2)) error stop 'section of b'
  !$acc update self(a(5:6))
  if (any(a(4:7) /= [1, 6, 7, 1])) error stop 'partial update'
  if (.not. acc_is_present(a) .or. acc_is_present(b)) error stop 'presence'
  !$acc exit data copyout(a)
  if (any(a /= [(1 + i, i = -3, 60)]) .or. acc_is_present(a)) error stop 'copyout'
  print *, 'PASS'
end program
