! Which scalars a region takes from the device, where their results go, and what its bounds see.
! flags: -acc
! levels: -O2
! allow: stale reductions
module meshes
  implicit none
  type :: patch
    integer :: cells = 2
    real :: corner(2) = 0
    real, pointer :: old(:) => null(), new(:) => null()
  end type
  type, extends(patch) :: tile
    real :: shade = 0
  end type
  type :: mesh
    integer :: steps = 0
    real :: dt = 1
    type(patch) :: patches(2)
  contains
    procedure :: advance
  end type
contains
  subroutine advance(self, k)
    class(mesh) :: self
    integer, intent(in) :: k
    real, pointer :: swapped(:)
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, self%patches(k)%cells
      self%patches(k)%new(i) = self%patches(k)%old(i) + self%dt
    end do
    swapped => self%patches(k)%old
    self%patches(k)%old => self%patches(k)%new
    self%patches(k)%new => swapped
  end subroutine

  real function area(p)
    class(patch), intent(in) :: p
    area = product(p%corner)
  end function
end module

program scalars
  use meshes
  implicit none
  type(mesh) :: m
  class(patch), allocatable :: loose
  real, target :: first(4), second(4)
  real :: x, y, total, a(8)
  integer :: i, n, counts(2), bins(0:1), hits
  logical :: is_found

  x = 1; y = 1; total = 5
  !$acc enter data copyin(y, total)
  !$acc data copyin(x)
  x = 2; y = 2; total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 8
    a(i) = 10*x + y
    total = total + i
  end do
  !$acc end data
  if (any(a /= 12) .or. total /= 0) error stop 'named and unnamed'
  !$acc exit data copyout(total) delete(y)
  if (total /= 41) error stop 'reduction into the copy'

  n = 0; counts = 0; is_found = .false.; bins = 1; hits = 0
  !$acc data copyin(n, counts) copy(is_found, bins)
  !$acc parallel loop
  do i = 1, 8
    if (i == 3) is_found = .true.
    if (i <= 5) n = i
    counts(2) = counts(2) + 1
    bins(mod(i, 2)) = bins(mod(i, 2)) + i
    !$acc atomic
    hits = hits + 2
  end do
  !$acc parallel loop
  do i = n, counts(2) - 1
    a(i) = 0
  end do
  !$acc end data
  if (any(a /= [12, 12, 12, 12, 0, 0, 0, 12]) .or. n /= 0) error stop 'bounds from the device'
  if (.not. is_found .or. any(bins /= [21, 17]) .or. hits /= 16) error stop 'results'

  n = 3; counts = 2; hits = 0
  !$acc data copyin(n, counts)
  !$acc serial
  counts(1) = 1
  !$acc end serial
  !$acc update self(counts)
  n = 8; counts = 0
  !$acc parallel loop reduction(+:hits)
  do i = counts(1), n + counts(2)
    hits = hits + i
  end do
  !$acc end data
  if (hits /= 15) error stop 'bounds that the host has changed since'

  first = 0; second = 0
  m%patches(2)%old => first; m%patches(2)%new => second
  !$acc data copy(m, first, second)
  call m%advance(2)
  !$acc parallel loop
  do i = 1, 2
    m%patches(i)%cells = 2*i
    m%dt = 10
  end do
  call m%advance(2)
  !$acc end data
  if (any(first /= [11, 11, 10, 10]) .or. any(second /= [1, 1, 0, 0])) error stop 'components'

  first = 1
  !$acc data copyin(m, first)
  m%dt = 3; m%steps = 4
  !$acc update device(m%dt)
  !$acc enter data attach(m%patches(2)%old)
  !$acc parallel loop
  do i = 2, 2
    m%patches(i)%old(1) = m%dt + m%steps
  end do
  !$acc serial copyout(y)
  y = first(1)
  !$acc end serial
  !$acc end data
  if (y /= 3) error stop 'a store through a component'

  allocate(tile :: loose)
  !$acc parallel loop
  do i = 1, 2
    loose%corner(i) = i + 2
    loose%cells = loose%cells + i
  end do
  !$acc data create(a)
  !$acc parallel loop firstprivate(a)
  do i = 1, 4
    first(i) = area(loose) + a(i + 4)
  end do
  !$acc end data
  if (loose%cells /= 5 .or. any(first /= [12, 12, 12, 24])) error stop 'an object with no copy'
  print *, 'PASS'
end program
