! Where and when a directive or a DO CONCURRENT runs: its device, queue or task.

pure subroutine cufc_name_loop_data(data, traits, pointers) bind(c)
  import
  type(cufc_descriptor), intent(in) :: data
  integer(cufc_int64), value :: traits
  character(kind=c_char), intent(in), target, optional :: pointers(*)
end subroutine

pure subroutine cufc_use_unnamed_data() bind(c)
end subroutine

pure subroutine cufc_note_unmanaged_data() bind(c)
end subroutine

pure logical(c_bool) function cufc_is_out_of_reach(data, must_be_managed, pointers) bind(c)
  import
  type(cufc_descriptor), intent(in) :: data
  logical(c_bool), value :: must_be_managed
  character(kind=c_char), intent(in) :: pointers(*)
end function

pure subroutine cufc_may_stay(line, may_stay) bind(c)
  import
  integer(cufc_int64), value :: line
  logical(c_bool), intent(out) :: may_stay
end subroutine

pure subroutine cufc_choose_host(reason, line, where, stays) bind(c)
  import
  integer(cufc_int64), value :: reason, line
  character(kind=c_char), intent(in), target :: where(*)
  logical(c_bool), intent(out) :: stays
end subroutine

pure subroutine cufc_end_on_host(where) bind(c)
  import
  character(kind=c_char), intent(in), target :: where(*)
end subroutine

pure logical(c_bool) function cufc_is_unlinked(where) bind(c)
  import
  character(kind=c_char), intent(in) :: where(*)
end function

pure subroutine cufc_begin_in_queue(queue, stream, where) bind(c)
  import
  integer(cufc_int64), value :: queue
  integer(cufc_int64), intent(out) :: stream
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_begin_task(device, stream, holds, is_deferred, listed, count, where, &
    number) bind(c)
  import
  integer(cufc_int64), intent(out) :: device, stream
  logical(c_bool), value :: holds, is_deferred
  integer(cufc_int64), intent(in) :: listed(*)
  integer(cufc_int64), value :: count
  character(kind=c_char), intent(in), target :: where(*)
  integer(cufc_int64), intent(in), optional :: number
end subroutine

pure subroutine cufc_resume_task(device, stream, where) bind(c)
  import
  integer(cufc_int64), value :: device
  integer(cufc_int64), intent(out) :: stream
  character(kind=c_char), intent(in), target :: where(*)
end subroutine

pure subroutine cufc_end_task(where) bind(c)
  import
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_await_tasks(listed, count, where) bind(c)
  import
  integer(cufc_int64), intent(in) :: listed(*)
  integer(cufc_int64), value :: count
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_end_in_queue(queue, stream, where) bind(c)
  import
  integer(cufc_int64), value :: queue, stream
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_wait_for_queue(waiting, where, awaited, device) bind(c)
  import
  integer(cufc_int64), value :: waiting
  character(kind=c_char), intent(in) :: where(*)
  integer(cufc_int64), intent(in), optional :: awaited, device
end subroutine

pure subroutine cufc_set_default_queue(queue, where) bind(c)
  import
  integer(cufc_int64), value :: queue
  character(kind=c_char), intent(in) :: where(*)
end subroutine

pure subroutine cufc_control_devices(action, type, where, number) bind(c)
  import
  integer(cufc_int64), value :: action, type
  character(kind=c_char), intent(in) :: where(*)
  integer(cufc_int64), intent(in), optional :: number
end subroutine
