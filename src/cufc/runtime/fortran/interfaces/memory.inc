! Allocations, transfers and reductions of CUDA data.

pure subroutine cufc_allocate(new, is_allocated, allocator, element_bytes, rank, lower, upper, &
    where, stream, status) bind(c, name='cufc_allocate_statement')
  import
  type(cufc_descriptor), intent(out) :: new
  logical(c_bool), value :: is_allocated
  integer(c_int), value :: allocator, rank
  integer(cufc_int64), value :: element_bytes
  integer(cufc_int64), intent(in) :: lower(*), upper(*)
  character(kind=c_char), intent(in), target :: where(*)
  integer(cufc_int64), intent(in), optional :: stream
  integer(c_int), intent(inout), optional :: status
end subroutine

pure subroutine cufc_note_local(new) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: new
end subroutine

pure subroutine cufc_watch_copy() bind(c)
end subroutine

pure subroutine cufc_unwatch(count) bind(c)
  import
  integer(cufc_int64), value :: count
end subroutine

pure subroutine cufc_explain(message)
  character(*), intent(out) :: message
end subroutine

! Each operand comes with its spacing, as in statements.cpp.
pure subroutine cufc_transfer(to, to_spacing, from, from_spacing, where)
  import
  type(*), intent(inout), target :: to(..)
  type(*), intent(in), target :: from(..)
  integer(c_int), value :: to_spacing, from_spacing
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_assign(new, from, spacing, allocator, rank, where, lower)
  import
  type(cufc_descriptor), intent(inout) :: new
  type(*), intent(in), target :: from(..)
  integer(c_int), value :: spacing, allocator, rank
  character(kind=c_char), intent(in), target :: where(*)
  integer(cufc_int64), intent(in), optional :: lower(*)
end subroutine

! Gives `array` new memory with the same values, unless it lies in this allocator's already.
pure subroutine cufc_rehome(array, allocator, where) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: array
  integer(c_int), value :: allocator
  character(kind=c_char), intent(in), target :: where(*)
end subroutine

! LOC, which gfortran does not count as pure.
pure function cufc_address_of(data) bind(c)
  import
  integer(cufc_int64) :: cufc_address_of
  type(*), intent(in), target :: data(..)
end function

pure function cufc_static_address(shadow, bytes, is_constant, is_initialized) bind(c)
  import
  integer(cufc_int64) :: cufc_static_address
  integer(cufc_int64), value :: shadow, bytes
  logical(c_bool), value :: is_constant, is_initialized
end function

pure subroutine cufc_refresh_constant(address) bind(c)
  import
  integer(cufc_int64), value :: address
end subroutine

pure function cufc_fetch(address, bytes, where) result(answer) bind(c)
  import
  type(cufc_answer) :: answer
  integer(cufc_int64), value :: address, bytes
  character(kind=c_char), intent(in) :: where(*)
end function

pure function cufc_stores_disturb(target, operand, is_in_step) bind(c)
  import
  logical(c_bool) :: cufc_stores_disturb
  type(*), intent(in), target :: target(..), operand(..)
  logical(c_bool), value :: is_in_step
end function

! The caller casts the result to the type of the array.
pure function cufc_reduce(array, reducer, where, stream) result(answer) bind(c)
  import
  type(cufc_answer) :: answer
  type(*), intent(in), target :: array(..)
  integer(c_int), value :: reducer
  character(kind=c_char), intent(in) :: where(*)
  integer(cufc_int64), intent(in), optional :: stream
end function

pure function cufc_locate(array, reducer, where, stream, back) result(answer) &
    bind(c, name='cufc_locate_from')
  import
  type(cufc_answer) :: answer
  type(*), intent(in), target :: array(..)
  integer(c_int), value :: reducer
  character(kind=c_char), intent(in) :: where(*)
  integer(cufc_int64), intent(in), optional :: stream
  type(*), intent(in), optional :: back
end function
