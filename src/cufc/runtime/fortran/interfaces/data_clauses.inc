! The data clauses of directives, and the copies that a launch finds by them.

pure subroutine cufc_choose_wording(model) bind(c)
  import
  integer(cufc_int64), value :: model
end subroutine

! Were this pure, gfortran could take a function with data directives for one without effects.
subroutine cufc_open_scope(scope, stream, is_async, where) bind(c)
  import
  integer(cufc_int64), intent(out) :: scope
  integer(cufc_int64), value :: stream
  logical(c_bool), value :: is_async
  character(kind=c_char), intent(in), target :: where(*)
end subroutine

pure subroutine cufc_open_scope_in_pure(scope, stream, is_async, where) bind(c)
  import
  integer(cufc_int64), intent(out) :: scope
  integer(cufc_int64), value :: stream
  logical(c_bool), value :: is_async
  character(kind=c_char), intent(in), target :: where(*)
end subroutine

pure subroutine cufc_add_clause(scope, data, flags, name, pointers, parent, offset_and_bytes) &
    bind(c)
  import
  integer(cufc_int64), value :: scope
  type(cufc_descriptor), intent(in) :: data
  integer(c_int), value :: flags
  character(kind=c_char), intent(in), target :: name(*)
  character(kind=c_char), intent(in), target, optional :: pointers(*)
  integer(cufc_int64), intent(in), optional :: parent, offset_and_bytes(2)
end subroutine

pure subroutine cufc_forget_local(start, bytes) bind(c)
  import
  integer(cufc_int64), value :: start, bytes
end subroutine

pure subroutine cufc_enter_scope(scope) bind(c)
  import
  integer(cufc_int64), value :: scope
end subroutine

pure subroutine cufc_close_scope(scope) bind(c)
  import
  integer(cufc_int64), value :: scope
end subroutine

pure subroutine cufc_enter_data(scope) bind(c)
  import
  integer(cufc_int64), value :: scope
end subroutine

pure subroutine cufc_exit_data(scope) bind(c)
  import
  integer(cufc_int64), value :: scope
end subroutine

pure subroutine cufc_update_data(scope) bind(c)
  import
  integer(cufc_int64), value :: scope
end subroutine

pure subroutine cufc_update_objects(scope) bind(c)
  import
  integer(cufc_int64), value :: scope
end subroutine

pure subroutine cufc_declare_data(first, last, flags, is_at_start, name, where) bind(c)
  import
  type(cufc_descriptor), intent(in) :: first, last
  integer(c_int), value :: flags
  logical(c_bool), value :: is_at_start
  character(kind=c_char), intent(in) :: name(*), where(*)
end subroutine

pure subroutine cufc_begin_declarations(scope, where) bind(c)
  import
  integer(cufc_int64), value :: scope
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_end_declarations(where) bind(c)
  import
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_find_on_device(array, flags, name, where, part) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: array
  integer(cufc_int64), value :: flags
  character(kind=c_char), intent(in) :: name(*), where(*)
  type(cufc_descriptor), intent(in), optional :: part
end subroutine

! Gives each captured host address the device's. False, with none changed, if it cannot.
logical(1) function cufc_find_copies(captured, count, uses, scope) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: captured(*)
  integer(cufc_int64), value :: count, scope
  integer(cufc_int64), intent(in) :: uses(*)
end function

pure subroutine cufc_map_captures(captured, count, uses, sections, texts, scope, where) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: captured(*)
  integer(cufc_int64), value :: count, scope
  integer(cufc_int64), intent(in) :: uses(*), sections(*)
  character(kind=c_char), intent(in), target :: texts(*), where(*)
end subroutine

pure function cufc_current_value(data, bytes, doubts, stream, where) result(answer) bind(c)
  import
  type(cufc_answer) :: answer
  type(*), intent(in), target :: data
  integer(cufc_int64), value :: bytes, doubts, stream
  character(kind=c_char), intent(in), target :: where(*)
end function

pure subroutine cufc_require_hosts_target(address, bytes, name, stream, where) bind(c)
  import
  integer(cufc_int64), value :: address, bytes, stream
  character(kind=c_char), intent(in) :: name(*), where(*)
end subroutine

integer(cufc_int64) function cufc_is_mapped(data) bind(c)
  import
  type(*), intent(in), target :: data
end function

integer(cufc_int64) function cufc_device_address(address, where) bind(c)
  import
  integer(cufc_int64), value :: address
  character(kind=c_char), intent(in), target :: where(*)
end function
