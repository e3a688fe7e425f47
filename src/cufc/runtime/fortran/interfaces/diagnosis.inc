! What the sanitizer, the checks and the profiler are told.

! These six are for --sanitize.
pure subroutine cufc_name_memory(address, element_bytes, rank, bounds, name) bind(c)
  import
  integer(cufc_int64), value :: address, element_bytes
  integer(c_int), value :: rank
  integer(cufc_int64), intent(in) :: bounds(3, *)
  character(kind=c_char), intent(in) :: name(*)
end subroutine

pure subroutine cufc_name_operands(destination, source) bind(c)
  import
  character(kind=c_char), intent(in) :: destination(*), source(*)
end subroutine

pure subroutine cufc_name_destination(array, lower, name)
  import
  type(*), intent(in), target :: array(..)
  integer(cufc_int64), intent(in) :: lower(*)
  character(kind=c_char), intent(in) :: name(*)
end subroutine

pure subroutine cufc_name_mapped(array, lower, name)
  import
  type(*), intent(in), target :: array(..)
  integer(cufc_int64), intent(in) :: lower(*)
  character(kind=c_char), intent(in) :: name(*)
end subroutine

function cufc_bound_copy(start, first, bytes, is_contiguous, name) result(zero) bind(c)
  import
  integer(cufc_int64) :: zero
  integer(cufc_int64), value :: start, first, bytes
  logical(c_bool), value :: is_contiguous
  character(kind=c_char), intent(in) :: name(*)
end function

! Since this might keep or change the status, gfortran announces each later use of it.
subroutine cufc_watch_status(status) bind(c)
  type(*), target :: status
end subroutine

pure subroutine cufc_checked_operand(array, is_written)
  import
  type(*), intent(in), target :: array(..)
  logical(c_bool), value :: is_written
end subroutine

pure subroutine cufc_at_line(where) bind(c)
  import
  character(kind=c_char), intent(in) :: where(*)
end subroutine

subroutine cufc_check_launched(kernel, where) bind(c)
  import
  character(kind=c_char), intent(in) :: kernel(*), where(*)
end subroutine
