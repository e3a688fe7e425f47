! Private arrays of every kind have the bounds of those that they hide, which stay as they were.
! flags: -acc
! levels: -O2
module work_space
  implicit none
  type solver
    integer :: steps = 0, weights(2) = [1, 2]
    integer, allocatable :: work(:), results(:)
  end type
  integer :: offset, pair(2)
  common /for_c/ offset
  common /scratch/ pair
  bind(c, name='Offset') :: /for_c/
contains
  integer function position(letter, word)
    !$acc routine seq
    character(*), intent(in) :: letter, word
    position = index(word, letter) + offset
  end function

  subroutine use_parts(this, word)
    class(solver) :: this
    character(*), intent(in) :: word
    character(len(word)) :: changed
    integer :: i
    !$acc parallel loop private(this%work, this%steps, /scratch/, changed) firstprivate(this%weights)
    do i = 1, len(word)
      changed = word; changed(i:i) = '*'
      this%steps = position('*', changed); pair = this%weights*position(word(i:i), word)
      this%work = this%steps
      this%results(i) = sum(this%work) + pair(2)
    end do
  end subroutine

  subroutine mirror(b, a, table, spare, absent)
    integer, intent(out) :: b(:,:)
    integer, intent(in), target :: a(:,:)
    integer :: table(:), spare(*), i, j, n, shift, shifted
    integer, optional :: absent(:)
    integer, allocatable :: bounded(:), unallocated(:)
    integer, pointer :: column(:)
    shifted(i) = i + shift
    n = size(a, 1)
    allocate(bounded(-1:n), source=3)
    !$acc parallel loop gang firstprivate(table) &
    !$acc private(bounded, unallocated, column, spare(1:n), absent, shift)
    do j = 1, size(a, 2)
      shift = j
      unallocated = a(:, j)
      column => a(:, j)
      bounded(-1) = size(bounded) + lbound(bounded, 1)
      !$acc loop vector
      do i = 1, n
        bounded(i) = unallocated(n + 1 - i) + table(i)
        spare(i) = column(i) + shifted(i)
      end do
      !$acc loop vector
      do i = 1, n
        b(i, j) = bounded(n + 1 - i) + spare(i) + bounded(-1)
      end do
    end do
    if (any(bounded /= 3) .or. allocated(unallocated)) error stop 'the originals'
  end subroutine

  ! A thread for each iteration, whose arrays are too large for its stack.
  subroutine recur(last, a, n, m)
    integer :: n, m, last(m), a(n, m), chain(0:n), wide(200000), i, j
    !$acc parallel loop gang vector private(chain, wide)
    do j = 1, m
      chain(0) = j
      do i = 1, n
        wide(i) = mod(3*chain(i - 1) + a(i, j), 97)
        chain(i) = wide(i)
      end do
      last(j) = chain(n)
    end do
  end subroutine
end module

program privates
  use work_space
  implicit none
  type(solver) :: object
  object%work = [0, 0, 0]; object%results = [0, 0, 0, 0]; offset = 10
  call use_parts(object, 'abba')
  if (any(object%results /= [55, 60, 63, 64]) .or. any(object%work /= 0)) error stop 'parts'
  call check(1, 3)
  call check(150, 40)
  call check(40000, 1)  ! which the CPU's cores share
  call copy_large_object()
  print *, 'PASS'
contains
  ! Unrolled, such a copy would take minutes to compile.
  subroutine copy_large_object()
    type large
      integer :: v(900)
    end type
    type(large) :: table
    integer :: seen(4), i
    table%v = [(i, i = 1, 900)]
    !$acc parallel loop firstprivate(table)
    do i = 1, 4
      seen(i) = table%v(225*i)
    end do
    !$acc parallel loop firstprivate(table)
    do i = 1, 4
      table%v(i) = seen(i)
      seen(i) = table%v(i) + table%v(901 - i)
    end do
    if (any(seen /= [1125, 1349, 1573, 1797]) .or. table%v(1) /= 1) error stop 'a large object'
  end subroutine

  subroutine check(n, m)
    integer :: n, m, a(n, m), b(n, m), table(n), spare(n), last(m), i, j, chain
    a = reshape([(mod(37*i, 101), i = 1, n*m)], [n, m])
    table = [(2*i, i = 1, n)]
    spare = -1
    call mirror(b, a, table, spare)
    call recur(last, a, n, m)
    do j = 1, m
      if (any(b(:, j) /= 2*a(:, j) + table(n:1:-1) + table/2 + j + n + 1)) error stop 'mirror'
      chain = j
      do i = 1, n
        chain = mod(3*chain + a(i, j), 97)
      end do
      if (last(j) /= chain) error stop 'recurrence'
    end do
    if (any(spare /= -1)) error stop 'a section'
  end subroutine
end program
