! Each check sets the host's copy to one value and the device's to another, and sees which survives.
! flags: -acc
! levels: -O2
! allow: stale
module shapes
  implicit none
  type :: point
    real :: x
    character(3) :: tag
    real(8) :: y
  end type
  type :: base
    integer :: id = 0
    real, allocatable :: v(:)
  contains
    procedure :: send
  end type
  type, extends(base) :: child
    character(:), allocatable :: name
    integer, pointer :: p(:, :) => null()
    integer :: more = 0
  end type
contains
  subroutine send(self)
    class(base), intent(in) :: self
    !$acc enter data copyin(self%v, self)
  end subroutine

  subroutine interleaved(x, y, missing)
    integer :: x(:), y(:)
    type(base), optional :: missing
    !$acc data copy(x, y, missing, missing%v(1:missing%id))
    x = -1; y = -2
    !$acc update device(y(2:2))
    !$acc end data
  end subroutine

  integer function sent(a)
    integer, intent(in) :: a(:)
    !$acc update device(a)
    sent = 0
  end function

  subroutine given_constants(n, table)
    integer :: n, table(3)
    !$acc data copy(n, table)
    !$acc end data
  end subroutine

  subroutine leaves_early(a, n)
    integer :: n, a(0:*)
    !$acc data copy(a(0:n))
    !$acc data present(a)
    a(0:n) = 9
    n = 0
    if (a(0) == 9) return
    !$acc end data
    !$acc end data
  end subroutine
end module

program clauses
  use shapes
  implicit none
  integer, parameter :: table(3) = [1, 2, 3]
  integer :: i, n, a(10), b(4, 5), first, rest(3)
  real(8) :: last
  common /shared/ last, first /other/ n
  common /shared/ rest
  integer, allocatable :: never(:), empty(:), heap(:)
  character(8) :: text
  complex :: z(3)
  type(point), target :: points(4)
  real, pointer :: xs(:)
  class(base), allocatable :: object, objects(:)

  a = 1
  !$acc enter data copyin(a)
  a = 2
  !$acc enter data copyin(a(3:4), a)
  !$acc update device(a(9:1:-4)) if(a(1) == 2)
  !$acc update device(a) if(a(1) /= 2)
  a = 3
  !$acc exit data copyout(a)
  if (any(a /= 3)) error stop 'came back while still entered'
  !$acc exit data copyout(a(:8)) finalize
  if (any(a /= [2, 1, 1, 1, 2, 1, 1, 1, 3, 3])) error stop 'counts'
  !$acc exit data copyout(a)
  !$acc update self(a) if_present

  !$acc enter data copyin(a)
  !$acc data present(a)
  a = 0
  !$acc exit data copyout(a)
  !$acc end data
  if (a(1) /= 0) error stop 'copyout of old values that a present clause holds'
  !$acc enter data create(a)
  !$acc data present(a)
  !$acc kernels
  a = 2
  !$acc end kernels
  !$acc exit data copyout(a)
  if (a(1) /= 2) error stop 'copyout of results that only a present clause holds'
  a = 0
  !$acc enter data copyin(a)
  !$acc exit data copyout(a)
  !$acc end data
  if (a(1) /= 0) error stop 'copyout of what was given up before'

  a = 4
  !$acc data copyout(a(4:9)) copyin(a(2:7)) create(zero: a(8:9)) no_create(b)
  a = 5
  !$acc end data
  if (any(a /= [5, 5, 5, 4, 4, 4, 4, 0, 0, 5])) error stop 'overlapping clauses'

  b = reshape([(i, i = 1, 20)], [4, 5])
  call interleaved(b(1, :), b(3, :))
  if (any(b(1, :) /= [1, 5, 9, 13, 17]) .or. any(b(3, :) /= [3, -2, 11, 15, 19])) error stop 'rows'
  !$acc data copy(b(2:3, 2:4)) async(1)
  !$acc wait
  b = 0
  !$acc end data
  !$acc wait
  if (sum(b) /= 6 - 2 + 10 + 11 + 14 + 15) error stop 'inner block'

  a = 6; n = 4
  call leaves_early(a, n)
  if (any(a /= 6)) error stop 'return from a data region'
  do i = 1, 3
    !$acc data copy(a(i:i))
    a(i) = 0
    if (i == 1) cycle
    if (i == 2) goto 10
    !$acc end data
  end do
10 if (any(a /= 6)) error stop 'jumps from a data region'

  allocate(empty(0))
  first = 1; last = 2; rest = 3; text = 'abcdefgh'; z = (1, 2); points = point(1, 'old', 2)
  !$acc data copy(never, empty, table, a(5:4), /shared/, text(3:5), z%im, points%y, points(2)%tag)
  !$acc data present(never, empty, table, rest(2:), last)
  first = 0; last = 0; rest = 0; n = 7; text = '........'; z = 0; points = point(0, 'new', 0)
  !$acc end data
  !$acc end data
  if (first /= 1 .or. last /= 2 .or. any(rest /= 3) .or. n /= 7) error stop 'common'
  if (text /= '..cde...' .or. any(z /= (0, 2))) error stop 'parts of values'
  if (any(points%x /= 0) .or. any(points%y /= 2)) error stop 'components'
  if (any(points%tag /= ['new', 'old', 'new', 'new'])) error stop 'one component'
  xs => points%x
  !$acc data copy(xs(2:3))
  points = point(1, 'end', 1)
  !$acc end data
  if (any(points%x /= [1, 0, 0, 1]) .or. any(points%y /= 1)) error stop 'pointer to components'
  associate (same => xs)
    !$acc data copy(same) present(xs, same(2:))
    points = point(2, 'end', 2)
    !$acc end data
  end associate
  if (any(points%x /= [1, 0, 0, 1]) .or. any(points%y /= 2)) error stop 'name for such a pointer'
  call given_constants(1, table)
  !$acc data copyout(a)
  a = 7; i = sent(a); a = 8
  !$acc end data
  if (any(a /= 7)) error stop 'a function whose only effect is a directive'

  allocate(object, source=child(1, [1., 2.], 'name', null(), 2))
  call object%send()
  select type (object)
  type is (child)
    object%id = 0; object%more = 0; object%v = 0
    allocate(object%p(2, 2))
    !$acc update self(object)
    if (object%id /= 1 .or. object%more /= 2) error stop 'dynamic type'
    if (.not. associated(object%p) .or. any(object%v /= 0)) error stop 'pointers of the host'
    deallocate(object%p)
  end select
  !$acc exit data copyout(object, object%v)
  if (any(object%v /= [1, 2])) error stop 'component of a class'
  allocate(objects(4), source=child(id=1, more=2))
  !$acc data copy(objects(2:3))
  objects%id = 0
  !$acc end data
  if (any([(objects(i)%id, i = 1, 4)] /= [0, 1, 1, 0])) error stop 'polymorphic array'

  do i = 1, 3
    allocate(heap(100), source=i)
    !$acc enter data copyin(heap)
    !$acc update self(heap)
    if (any(heap /= i)) error stop 'the copy of freed memory was used again'
    deallocate(heap)
  end do
  print *, 'PASS'
end program
