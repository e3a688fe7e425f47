! A GPU thread loads for several trips at once. The same loops on the host give the answer.
! flags: -acc
! levels: -O2
program sweeps
  implicit none
  integer :: n
  do n = 1, 11
    if (any(swept(70, n, .true.) /= swept(70, n, .false.))) error stop n
  end do
  print *, 'PASS'
contains
  function swept(width, n, offloads)
    integer, intent(in) :: width, n
    logical, intent(in) :: offloads
    integer :: swept(2*width*n), x(width, n), r(width, n), work(n), i, k
    x = reshape([(mod(37*i, 101), i = 1, width*n)], [width, n])
    r = mod(7*x, 31)
    !$acc parallel loop gang vector private(work) if(offloads)
    do i = 1, width
      work(1) = 1
      do k = 2, n
        x(i, k) = mod(x(i, k) + x(i, k - 1) + r(i, k), 97)
        work(k) = x(i, k)
      end do
      do k = n - 1, 1, -1
        if (work(k) > 50) r(i, k) = 0
        x(i, k) = mod(x(i, k + 1) + x(i, k)*work(k) + r(i, k), 89)
        work(k) = x(i, k) + work(k + 1)
      end do
      x(i, 1) = x(i, 1) + work(1) + k
    end do
    swept = [x, r]
  end function
end program
