! Launches, the runs that they form, and the host's waits for them.

pure subroutine cufc_hold() bind(c)
end subroutine

pure subroutine cufc_enter_procedure() bind(c)
end subroutine

pure subroutine cufc_leave_procedure() bind(c)
end subroutine

pure subroutine cufc_release_run() bind(c)
end subroutine

pure subroutine cufc_defer_results() bind(c)
end subroutine

pure subroutine cufc_collect_results() bind(c)
end subroutine

pure subroutine cufc_before_host_access() bind(c)
end subroutine

subroutine cufc_before_access_to(address) bind(c)
  import
  integer(cufc_int64), value :: address
end subroutine

pure subroutine cufc_note_shared_memory() bind(c)
end subroutine

pure subroutine cufc_owe_device_wait() bind(c)
end subroutine

pure subroutine cufc_owe_stream_wait(stream) bind(c)
  import
  integer(cufc_int64), intent(in), optional :: stream
end subroutine

pure subroutine cufc_wait() bind(c)
end subroutine

pure subroutine cufc_wait_for_device() bind(c)
end subroutine

pure subroutine cufc_await_stores(sorts) bind(c)
  import
  integer(cufc_int64), value :: sorts
end subroutine

pure subroutine cufc_wait_for(stream) bind(c)
  import
  integer(cufc_int64), value :: stream
end subroutine

subroutine cufc_before_mpi_call(name, has_constant, where) bind(c)
  import
  character(kind=c_char), intent(in), target :: name(*), where(*)
  logical(c_bool), value :: has_constant
end subroutine

pure subroutine cufc_configure(grid, block, shared_bytes, stream, where) bind(c)
  import
  integer(cufc_int64), intent(in) :: grid(*), block(*)
  integer(cufc_int64), value :: shared_bytes, stream
  character(kind=c_char), intent(in), target :: where(*)
end subroutine

integer(cufc_int64) function cufc_default_stream() bind(c)
  import
end function

pure subroutine cufc_share_out(iterations, bytes, sharing) bind(c)
  import
  integer(cufc_int64), value :: iterations, bytes
  integer(cufc_int64), intent(out) :: sharing(4)
end subroutine

pure subroutine cufc_join_streams(array, is_after_kernel) bind(c)
  import
  type(*), intent(in), target :: array(..)
  logical(c_bool), value :: is_after_kernel
end subroutine

pure subroutine cufc_stage_array(array, can_move) bind(c)
  import
  type(cufc_descriptor), intent(in) :: array
  logical(c_bool), value :: can_move
end subroutine

pure subroutine cufc_begin_staging(stream, where, is_needed) bind(c)
  import
  integer(cufc_int64), value :: stream
  character(kind=c_char), intent(in), target :: where(*)
  logical(c_bool), intent(out) :: is_needed
end subroutine

integer(cufc_int64) function cufc_staged_address(original) bind(c)
  import
  integer(cufc_int64), value :: original
end function

pure subroutine cufc_end_staging() bind(c)
end subroutine
