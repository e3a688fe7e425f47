! Each procedure runs on the device and then on the host, and both must leave the same.
! flags: -acc
! levels: -O2
! allow: stale reductions
module pieces
  implicit none
  integer, parameter :: n = 40
contains
  subroutine control(on_device, a, b)
    logical, intent(in) :: on_device
    integer, intent(inout) :: a(n, n), b(n)
    integer :: i, step, change
    step = 0
    !$acc kernels if(on_device)
    sweeps: do while (b(1) < 1000)
      step = step + 1
      change = 0
      do i = 1, min(n, 30 + b(2))
        b(i) = b(i) + step
        change = change + b(i)
      end do
      if (mod(step, 2) == 0) cycle
      select case (b(3))
      case (:5)
        a(:, 1) = change
      case (6, 7:20)
        associate (column => a(:, b(3)))
          block
            integer :: factor
            factor = a(2, 2)
            column = column + factor
          end block
        end associate
      case default
        exit sweeps
      end select
    end do sweeps
    do i = 1, n
      if (b(i) > 45) exit
    end do
    a(1, 1) = i
    !$acc end kernels
    b(n - 1:) = [step, change]
  end subroutine

  subroutine nests(on_device, a, b)
    logical, intent(in) :: on_device
    integer, intent(inout) :: a(n, n), b(n)
    integer :: i, j, next, total
    !$acc parallel loop if(on_device)
    do i = 1, n
      do j = 1, n
        a(i, j) = a(i, j) + i - 2*j
      end do
    end do
    !$acc kernels if(on_device)
    !$acc loop independent
    do j = 1, n
      next = mod(j, n) + 1
      !$acc loop independent
      do i = 1, n
        a(i, j) = a(i, j) + b(next)
      end do
    end do
    do j = 2, n
      do i = 1, n
        a(i, j) = mod(a(i, j) + a(i, j - 1), 97)
      end do
    end do
    do j = 2, n
      do i = 2, n
        a(i, j) = a(i, j) - a(i - 1, j - 1)
      end do
    end do
    do concurrent (i = 1:n, j = 1:n, i > j)
      a(i, j) = a(i, j) + a(j, i)
    end do
    !$acc end kernels
    total = 0
    !$acc parallel loop collapse(force: 2) reduction(+: total) if(on_device)
    do j = 1, n
      b(j) = j
      do i = j, n
        total = total + a(i, j)
      end do
    end do
    !$acc parallel loop tile(16, 8) if(on_device)
    do j = 1, n
      do i = n, 1, -3
        a(i, j) = a(i, j) + total
      end do
    end do
  end subroutine

  subroutine columns(on_device, a, b)
    logical, intent(in) :: on_device
    integer, intent(inout) :: a(n, n), b(n)
    integer :: i, k, pass, weight, own, last
    !$acc parallel if(on_device)
    !$acc loop seq
    do k = 2, n  ! one launch
      weight = mod(k, 3)
      !$acc loop gang(static: 1) vector private(own)
      do i = 1, n
        own = a(i, k - 1)
        b(i) = mod(own*weight, 7)
      end do
      !$acc loop seq
      do pass = 1, weight
        !$acc loop gang(static: 1) vector
        do i = 1, n
          a(i, k) = a(i, k) + b(i)
        end do
      end do
    end do
    !$acc loop seq
    do k = 1, 3  ! a scalar passes between these loops, so they stay apart
      !$acc loop
      do i = 1, n
        last = a(i, k)
      end do
      !$acc loop
      do i = 1, n
        b(i) = b(i) + last
      end do
    end do
    !$acc end parallel
  end subroutine

  subroutine scalars(on_device, a, b)
    logical, intent(in) :: on_device
    integer, intent(inout) :: a(n, n), b(n)
    integer :: i, factor, total, work(n)
    i = -1; factor = 3; total = 0; work = 9
    !$acc parallel if(on_device)
    factor = factor + b(2)
    !$acc loop
    do i = 1, n
      a(i, 1) = factor
      total = total + a(i, 2)
    end do
    !$acc end parallel
    !$acc parallel firstprivate(work) self(.not. on_device)
    work(2:) = work(2:) + b(2:)
    !$acc loop
    do i = 1, n
      a(i, 3) = work(n + 1 - i)
    end do
    !$acc end parallel
    !$acc serial if(on_device)
    factor = 2*factor
    b(1) = factor
    !$acc end serial
    if (i /= -1 .or. factor /= 3 .or. any(work /= 9)) error stop 'private copies'
    b(2) = total
  end subroutine
end module

program regions
  use pieces
  implicit none
  call compare(control, 'control')
  call compare(nests, 'nests')
  call compare(columns, 'columns')
  call compare(scalars, 'scalars')
  call gangs
  call mapped_scalar
  call optional_copies(2)
  call optional_copies(7, 3.5)
  print *, 'PASS'
contains
  subroutine compare(run, name)
    procedure(control) :: run
    character(*), intent(in) :: name
    integer :: a(n, n, 2), b(n, 2), i
    a = spread(reshape([(mod(37*i, 89), i = 1, n*n)], [n, n]), 3, 2)
    b = spread([(i, i = 1, n)], 2, 2)
    call run(.true., a(:, :, 1), b(:, 1))
    call run(.false., a(:, :, 2), b(:, 2))
    if (any(a(:, :, 1) /= a(:, :, 2)) .or. any(b(:, 1) /= b(:, 2))) error stop name
  end subroutine

  subroutine gangs
    integer :: count, b(n), i
    count = 0; b = 0
    !$acc parallel num_gangs(6) reduction(+: count)
    count = count + 1
    !$acc loop
    do i = 1, n
      b(i) = b(i) + i
      count = count + 100
    end do
    !$acc end parallel
    if (count /= 6 + 100*n .or. any(b /= [(i, i = 1, n)])) error stop 'once in each gang'
    count = 0
    !$acc kernels loop gang num_gangs(8) reduction(+: count)
    do i = 1, n
      count = 1
    end do
    if (count /= 8) error stop 'a copy for each gang'
    count = 100
    !$acc parallel num_gangs(n) firstprivate(count)
    !$acc loop gang(static: 1)
    do i = 1, n
      count = count + i*i
    end do
    !$acc loop gang(static: 1)
    do i = 1, n
      b(i) = count
    end do
    !$acc end parallel
    if (any(b /= [(100 + i*i, i = 1, n)])) error stop 'each gang keeps its scalar'
  end subroutine

  subroutine optional_copies(expected, factor)
    integer, intent(in) :: expected
    real, optional :: factor
    integer :: b(n), i
    !$acc parallel loop firstprivate(factor)
    do i = 1, n
      b(i) = 2
      if (present(factor)) b(i) = b(i)*factor
    end do
    if (any(b /= expected)) error stop 'an optional that is private'
  end subroutine

  subroutine mapped_scalar
    integer :: last, b(n)
    last = 1; b = 0
    !$acc enter data copyin(last)
    !$acc kernels async(1)
    last = last + 35
    b(:last) = 1
    !$acc end kernels
    !$acc wait(1)
    if (sum(b) /= 36) error stop 'the copy on the device'
    !$acc exit data copyout(last)
    if (last /= 36) error stop 'its value'
  end subroutine
end program
