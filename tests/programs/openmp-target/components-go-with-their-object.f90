! Allocatable components are mapped with their object, as OpenMP 5 says. Programs that name each
! one, for compilers that do not do so, get their results too.
! flags: -mp=gpu
! levels: -O2
module meshes
  implicit none
  type :: field
    real, allocatable :: v(:)
  end type
  type, extends(field) :: weighted
    real, allocatable :: weight
  end type
  type :: mesh
    real :: gain = 1
    type(field), allocatable :: blocks(:)
    type(weighted) :: ends(2)
    real, allocatable :: unused(:, :)
    real, pointer :: view(:) => null()
  end type
contains
  subroutine step(m)
    type(mesh), intent(inout) :: m
    integer :: k
    !$omp target teams loop
    do k = 1, size(m%blocks)
      call shift(m, k)
    end do
  end subroutine

  subroutine shift(m, k)
    !$omp declare target
    type(mesh), intent(inout) :: m
    integer, intent(in) :: k
    m%blocks(k)%v = m%blocks(k)%v + m%gain*m%ends(2)%weight
  end subroutine

  subroutine double(f)
    !$omp declare target
    type(field), intent(inout) :: f
    f%v = 2*f%v
  end subroutine
end module

program components
  use meshes
  implicit none
  type(mesh) :: m
  type(field) :: f
  type :: window
    real, pointer :: part(:) => null()
  end type
  type(window) :: w
  real, target :: seen(2)
  integer :: k
  allocate (m%blocks(3))
  do k = 1, 3
    allocate (m%blocks(k)%v(0:k), source=0.0)
  end do
  m%ends(2)%weight = 1

  call step(m)
  if (any(m%blocks(3)%v /= 1)) error stop 'implicit'
  !$omp target enter data map(to: m)
  call step(m)
  !$omp target update from(m)
  if (any(m%blocks(2)%v /= 2)) error stop 'update from'
  m%ends(2)%weight = 5
  !$omp target update to(m)
  call step(m)
  m%view => seen
  !$omp target data map(from: m%view)
  !$omp target
  m%view = m%blocks(1)%v
  !$omp end target
  !$omp end target data
  !$omp target exit data map(from: m)
  if (any(m%blocks(3)%v /= 7) .or. any(seen /= 7)) error stop 'enter and exit'

  ! Each by its name.
  allocate (f%v(4), source=0.0)
  !$omp target enter data map(to: f)
  do k = 1, 2
    f%v = k
    !$omp target map(f%v)
    call double(f)
    !$omp end target
    if (any(f%v /= 2*k)) error stop 'a region names the component'
  end do
  f%v = 3
  !$omp target enter data map(to: f%v(:2))
  !$omp target enter data map(to: f%v(3:))
  !$omp target
  call double(f)
  !$omp end target
  !$omp target exit data map(from: f%v(:2))
  !$omp target exit data map(from: f%v(3:))
  !$omp target exit data map(delete: f)
  if (any(f%v /= 6)) error stop 'directives name the component'

  ! Entered by name, and left with its object.
  do k = 1, 2
    f%v = k
    !$omp target enter data map(to: f, f%v)
    !$omp target
    call double(f)
    !$omp end target
    !$omp target exit data map(from: f)
    if (any(f%v /= 2*k)) error stop 'both habits'
  end do

  ! Entered by name, and updated with its object.
  !$omp target enter data map(to: f, f%v)
  do k = 1, 3
    f%v = 10*k
    !$omp target update to(f)
    !$omp target
    call double(f)
    !$omp end target
    if (k == 1) cycle
    !$omp target update from(f)
    if (any(f%v /= 20*k)) error stop 'an update of the object'
  end do
  !$omp target exit data map(delete: f, f%v)
  !$omp target data map(to: m%blocks(1)%v(1:))
  !$omp target
  m%blocks(1)%v(1) = 9
  !$omp end target
  !$omp target update from(m)
  !$omp end target data
  if (any(m%blocks(1)%v /= [7, 9])) error stop 'a section, of an absent object'

  ! A pointer component keeps the target that a region gives it.
  seen = 0
  !$omp target data map(to: w) map(seen)
  !$omp target
  w%part => seen(2:)
  !$omp end target
  !$omp target teams loop
  do k = 1, size(w%part)
    w%part(k) = 1
  end do
  !$omp end target data
  if (any(seen /= [0, 1])) error stop 'pointed on the device'
  print *, 'PASS'
end program
