! flags: -acc
! levels: -O2
! allow: stale
module state
  implicit none
  type grid
    integer :: n = 3
    real, allocatable :: u(:)
  end type
  integer :: first = 5, calls = 0
  real, allocatable :: old(:), new(:), scale
  real, pointer :: field(:) => null()
  real :: linked(4)
  real, private :: weights(2) = [10, 20]
  real, parameter :: steps(2) = [100, 200]
  type(grid) :: mesh
  !$acc declare copyin(first, weights, steps) create(calls, old, new, scale, field, mesh)
  !$acc declare link(linked)
contains
  real function gathered(i)
    !$acc routine seq
    integer, intent(in) :: i
    !$acc atomic
    calls = calls + 1
    gathered = first + old(i)*scale + field(i) + mesh%u(mesh%n) + linked(i) + weights(i) + steps(i)
  end function

  subroutine resize(a, n)
    real, allocatable :: a(:)
    integer :: n
    if (allocated(a)) deallocate(a)
    allocate(a(n))
  end subroutine
end module

program declared
  use accel_lib  ! the older name of the openacc module
  use state
  implicit none
  real, allocatable :: spare(:)
  real :: y(2), x(3), total
  integer :: i, way, count
  real(8) :: factor
  integer :: head(2), middle(2), tail(2)
  common /pieces/ head, middle, tail
  common /shared/ factor, count
  !$acc declare create(/shared/)
  first = 6  ! too late for the device's copy
  call resize(new, 2)
  call resize(old, 2)
  allocate(field(0:2), mesh%u(3))
  scale = 2
  field = 1000; mesh%u = 0.5; linked = 0.25
  !$acc update device(scale, field)
  !$acc enter data copyin(mesh%u, linked)
  !$acc parallel loop default(present)
  do i = 1, 2
    new(i) = i
  end do
  call move_alloc(new, old)  ! with its copy
  !$acc parallel loop copyout(y)
  do i = 1, 2
    y(i) = gathered(i)
  end do
  if (any(y /= [1117.75, 1229.75]) .or. calls /= 0) error stop 'module data'
  !$acc update self(calls)
  if (calls /= 2) error stop 'written by a routine'
  call move_alloc(old, spare)
  if (acc_is_present(spare)) error stop 'moved to a variable that is not declared'
  do i = 1, 3  ! the same address may come back
    call resize(new, 2)
    if (.not. acc_is_present(new)) error stop 'allocated by a callee'
  end do
  new = [1, 2, 3, 4, 5]
  !$acc update device(new)
  deallocate(field)

  head = 1; middle = 2; tail = 3
  !$acc data copy(middle)
  !$acc serial copy(/pieces/)
  head = head + tail; middle = middle + tail
  !$acc end serial
  if (any(head /= 4) .or. any(middle /= 2)) error stop 'a COMMON block with a member present'
  !$acc end data
  if (any(middle /= 5)) error stop 'that member'

  count = 3; factor = 0.5
  !$acc update device(/shared/)
  do way = 1, 3
    x = 1
    call leave(x, 3, way, total)
    if (any(x /= 2.5) .or. acc_is_present(x) .or. total /= way) error stop 'in a procedure'
  end do
  print *, 'PASS'
end program

subroutine leave(x, n, way, total)
  integer :: way
  real :: x(n), work(n)
  real, allocatable :: more(:)
  real, save :: kept = 0
  !$acc declare copy(x(1:n)) create(work, more, kept)
  allocate(more(n))
  !$acc parallel loop default(present)
  do i = 1, n
    work(i) = share()
    more(i) = x(i)
  end do
  !$acc serial default(present) copyout(total)
  x = work + more
  kept = kept + 1
  total = kept
  !$acc end serial
  if (way == 1) return
  if (way == 2) go to 10
  deallocate(more)
10 end subroutine

function share()
  !$acc routine seq
  real(8) :: part
  common /shared/ part, number
  !$acc declare create(/shared/)
  share = number*part
end function
