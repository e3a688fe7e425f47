! After `box%xs => points%x`, gfortran would pass a copy of each array that `box` leads to.
module boxes
  use iso_c_binding
  implicit none
  type :: point
    integer :: x = 1, y = 2
  end type
  type :: holder
    integer, pointer :: xs(:), whole(:)
    integer, allocatable :: a(:, :)
  end type
  interface
    pure logical function is_at(x, address)
      import
      integer, intent(in), target :: x(*)
      type(c_ptr), intent(in) :: address
    end function
  end interface
contains
  pure integer function sum_of(x)
    integer, intent(in) :: x(:)
    sum_of = sum(x)
  end function

  pure integer function one_if_at(x, address)
    integer, intent(in), contiguous :: x(:)
    type(c_ptr), intent(in) :: address
    one_if_at = merge(1, sum(x), is_at(x, address))
  end function

  function shaped(x, address)
    integer :: x(:)
    type(c_ptr) :: address
    integer :: shaped(one_if_at(x, address))
    shaped = 1
  end function

  subroutine in_declarations(box, points, plain, address)
    type(holder) :: box
    type(point), target :: points(4)
    integer :: plain(:, :)
    type(c_ptr) :: address
    real :: packed(one_if_at(box%a(:, 2), address), sum_of(box%a(::2, 1)), sum_of(box%whole))
    character(one_if_at(plain(:, 2), address)) :: contiguous
    real :: with_gaps(one_if_at(plain(1, :), address))
    box%xs => points%x
    if (any(shape(packed) /= [1, 2, 8])) error stop 'a declaration beside a pointer'
    if (len(contiguous) /= 1 .or. size(with_gaps) /= 2) error stop 'a CONTIGUOUS dummy'
    if (sum(shaped(plain(:, 2), address)) /= 1) error stop 'the shape of a result'
  end subroutine

  pure subroutine in_pure_code(box, points, address, holds)
    type(holder), intent(inout) :: box
    type(point), intent(inout), target :: points(4)
    type(c_ptr), intent(in) :: address
    logical, intent(out) :: holds
    box%xs => points%x
    holds = is_at(box%a, address) .and. sum_of(box%xs) == 4
  end subroutine
end module

program callers
  use boxes
  implicit none
  type(point), target :: points(4)
  type(holder), target :: box, several(2)
  integer, pointer :: ys(:), column(:)
  integer, external :: total
  type(c_ptr) :: starts(2)
  logical :: holds(2)
  character(8) :: text
  integer :: i, j

  do i = 1, 3
    call through_a_module(i)
    call through_a_function(i)
  end do

  allocate(box%a(0:3, 2), box%whole(4), several(2)%a(4, 1))
  box%a = 1; box%whole = 2; several(2)%a = 3
  starts = [c_loc(box%a(0, 1)), c_loc(box%a(0, 2))]
  box%xs => points%x
  ys => points%y
  several(1)%xs => ys
  call enter(box%a(:, 1)); call enter(box%whole); call enter(several(2)%a)
  if (total(box%whole) /= 8 .or. sum_of(several(1)%xs) /= 8) error stop 'pointers'
  column => box%a(:, 1)
  associate (a => box%a, same => box)
    if (total(column) + total(a) + total(same%a) /= 12) error stop 'other names'
  end associate
  write(text, '(2l1)') (is_at(box%a(:, j), starts(j)), j = 1, 2)
  if (text /= 'TT') error stop 'implied DO'
  if (any([(total(several(j)%a), j = 2, 2)] /= 12)) error stop 'an object for each trip'
  call in_declarations(box, points, box%a, starts(2))
  do concurrent (j = 1:2)
    holds(j) = is_at(box%a(:, j), starts(j))
  end do
  if (.not. all(holds)) error stop 'DO CONCURRENT'
  forall (j = 1:2) holds(j) = is_at(box%a(:, j), starts(j))
  if (.not. all(holds)) error stop 'FORALL'
  call in_pure_code(box, points, starts(1), holds(1))
  if (.not. holds(1)) error stop 'pure code'
  j = 2
  if (j == 1) then
    error stop
  else if (total(several(j)%a) /= 12) then
    error stop 'ELSE IF'
  end if
  select case (total(box%a(:, 1)))
  case (:3, 5:)
    error stop 'SELECT CASE'
  end select
  do while (total(box%a) < 12)
    box%a = reshape([(j, i = 1, 4*j + 4)], [4, j + 1])
    call enter(box%a)
    j = j + 1
  end do
  if (j /= 4) error stop 'DO WHILE'
  print *, 'PASS'
end program
