! The routines that take any object. A module that is not private passes on gfortran's own type for
! CLASS(*), which is then ambiguous with that of a user's module.
module cufc_objects
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_int, cufc_int64 => c_int64_t
  implicit none
  private
  public :: cufc_descriptor, cufc_transfer_objects, cufc_assign_objects, cufc_capture_objects
  public :: cufc_copy_bytes, cufc_swap_bytes, cufc_free_bytes
  public :: cufc_mend_spacing_objects, cufc_note_type, cufc_use_dynamic_type

  ! As in cufc.h.
  type, bind(c) :: cufc_descriptor
    integer(cufc_int64) :: base, element_bytes
    integer(c_int) :: rank, allocator
    integer(cufc_int64) :: dimensions(3, 15)
  end type

  interface
    pure subroutine cufc_transfer_objects(to, to_spacing, from, from_spacing, where)
      import
      class(*), intent(inout), target :: to(..)
      class(*), intent(in), target :: from(..)
      integer(c_int), value :: to_spacing, from_spacing
      character(kind=c_char), intent(in) :: where(*)
    end subroutine

    pure subroutine cufc_assign_objects(new, from, spacing, allocator, rank, where, lower)
      import
      type(cufc_descriptor), intent(inout) :: new
      class(*), intent(in), target :: from(..)
      integer(c_int), value :: spacing, allocator, rank
      character(kind=c_char), intent(in), target :: where(*)
      integer(cufc_int64), intent(in), optional :: lower(*)
    end subroutine

    pure subroutine cufc_capture_objects(captured, data, lower)
      import
      type(cufc_descriptor), intent(out) :: captured
      class(*), intent(in), target :: data(..)
      integer(cufc_int64), intent(in), optional :: lower(*)
    end subroutine

    pure subroutine cufc_mend_spacing_objects(array, first, last, is_contiguous)
      import
      type(cufc_descriptor), intent(inout) :: array
      class(*), intent(in), target :: first, last
      logical(c_bool), value :: is_contiguous
    end subroutine

    ! These three take an object as bytes, and leave its components alone.
    pure subroutine cufc_copy_bytes(to, from)
      class(*), intent(inout), target :: to
      class(*), intent(in), target :: from
    end subroutine

    pure subroutine cufc_swap_bytes(one, other)
      class(*), intent(inout), target :: one, other
    end subroutine

    pure subroutine cufc_free_bytes(object)
      class(*), intent(inout), target :: object
    end subroutine

    subroutine cufc_note_type(mold, fields)
      import
      class(*), intent(in) :: mold
      character(kind=c_char), intent(in), target :: fields(*)
    end subroutine

    pure subroutine cufc_use_dynamic_type(scope, element, declared_bytes)
      import
      integer(cufc_int64), value :: scope, declared_bytes
      class(*), intent(in) :: element
    end subroutine
  end interface
end module

! What the Fortran that cufc generates refers to. Every public name starts with cufc_.
module cufc_runtime
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_int, c_null_char, c_ptr, &
    cufc_int64 => c_int64_t, cufc_c_f_pointer => c_f_pointer
  use cufc_types, only: dim3, c_devptr
  use cufc_objects
  use cufc_intrinsics, only: cufc_allocated => allocated, cufc_any => any, &
    cufc_same_type_as => same_type_as, &
    cufc_associated => associated, cufc_greater => max, cufc_is_contiguous => is_contiguous, &
    cufc_cmplx => cmplx, cufc_int => int, cufc_kind => kind, &
    cufc_lbound => lbound, cufc_loc => loc, cufc_logical => logical, cufc_present => present, &
    cufc_sqrt => sqrt, cufc_lesser => min, cufc_reshape => reshape, cufc_modulo => modulo, &
    cufc_iand => iand, cufc_ior => ior, cufc_ieor => ieor, cufc_trailz => trailz, &
    cufc_real => real, cufc_shape => shape, cufc_sizeof => sizeof, &
    cufc_storage_size => storage_size, cufc_cast => transfer, cufc_size => size, &
    cufc_move_alloc => move_alloc, cufc_findloc => findloc, cufc_maxval => maxval, &
    cufc_minval => minval, cufc_spread => spread, cufc_maxloc => maxloc, cufc_minloc => minloc
  implicit none
  private :: c_bool, c_char, c_int, c_null_char, c_ptr, dim3, c_devptr

  character, parameter :: cufc_end = c_null_char
  integer(cufc_int64), parameter :: cufc_chosen = -huge(0_cufc_int64)
  integer(c_int), parameter :: cufc_sum = 0, cufc_max = 1, cufc_min = 2

  type, bind(c) :: cufc_answer
    integer(cufc_int64) :: words(16)
  end type

  ! Without TARGET on the data, gfortran would keep using values that the runtime has changed.
  interface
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
      integer(8), value :: count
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

    pure subroutine cufc_capture(captured, data, lower) bind(c)
      import
      type(cufc_descriptor), intent(out) :: captured
      type(*), intent(in), target :: data(..)
      integer(cufc_int64), intent(in), optional :: lower(*)
    end subroutine

    ! Gives `array` new memory with the same values, unless it lies in this allocator's already.
    pure subroutine cufc_rehome(array, allocator, where) bind(c)
      import
      type(cufc_descriptor), intent(inout) :: array
      integer(c_int), value :: allocator
      character(kind=c_char), intent(in), target :: where(*)
    end subroutine

    ! Were this pure, gfortran could take a function with data directives for one without effects.
    pure subroutine cufc_choose_wording(model) bind(c)
      import
      integer(cufc_int64), value :: model
    end subroutine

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

    pure subroutine cufc_describe(array, data, lower)
      import
      type(cufc_descriptor), intent(out) :: array
      type(*), intent(in), target :: data(..)
      integer(cufc_int64), intent(in), optional :: lower(*)
    end subroutine

    pure subroutine cufc_mend_spacing(array, first, last, is_contiguous) bind(c)
      import
      type(cufc_descriptor), intent(inout) :: array
      type(*), intent(in), target :: first, last
      logical(c_bool), value :: is_contiguous
    end subroutine

    pure subroutine cufc_take_section(array, triplets) bind(c)
      import
      type(cufc_descriptor), intent(inout) :: array
      integer(cufc_int64), intent(in) :: triplets(*)
    end subroutine

    pure type(cufc_descriptor) function cufc_description(data)
      import
      type(*), intent(in), target :: data(..)
    end function

    pure type(cufc_descriptor) function cufc_section(whole, lower, is_contiguous, triplets, kept) &
        bind(c)
      import
      type(*), intent(in), target :: whole(..)
      integer(cufc_int64), intent(in) :: lower(*)
      logical(c_bool), value :: is_contiguous
      integer(cufc_int64), intent(in), optional :: triplets(*), kept(*)
    end function

    pure subroutine cufc_forget_local(start, bytes) bind(c)
      import
      integer(cufc_int64), value :: start, bytes
    end subroutine

    pure subroutine cufc_set_element_bytes(array, bytes) bind(c)
      import
      type(cufc_descriptor), intent(inout) :: array
      integer(cufc_int64), value :: bytes
    end subroutine

    pure subroutine cufc_enter_scope(scope) bind(c)
      import
      integer(cufc_int64), value :: scope
    end subroutine

    pure subroutine cufc_close_scope(scope) bind(c)
      import
      integer(cufc_int64), value :: scope
    end subroutine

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

    pure subroutine cufc_mend_description(array, flags) bind(c)
      import
      type(cufc_descriptor), intent(inout) :: array
      integer(cufc_int64), value :: flags
    end subroutine

    pure subroutine cufc_find_on_device(array, flags, name, where, part) bind(c)
      import
      type(cufc_descriptor), intent(inout) :: array
      integer(cufc_int64), value :: flags
      character(kind=c_char), intent(in) :: name(*), where(*)
      type(cufc_descriptor), intent(in), optional :: part
    end subroutine

    pure subroutine cufc_refresh_constant(address) bind(c)
      import
      integer(cufc_int64), value :: address
    end subroutine

    subroutine cufc_before_mpi_call(name, has_constant, where) bind(c)
      import
      character(kind=c_char), intent(in), target :: name(*), where(*)
      logical(c_bool), value :: has_constant
    end subroutine

    subroutine cufc_check_launched(kernel, where) bind(c)
      import
      character(kind=c_char), intent(in) :: kernel(*), where(*)
    end subroutine

    pure subroutine cufc_configure(grid, block, shared_bytes, stream, where) bind(c)
      import
      integer(cufc_int64), intent(in) :: grid(*), block(*)
      integer(cufc_int64), value :: shared_bytes, stream
      character(kind=c_char), intent(in), target :: where(*)
    end subroutine

    pure function cufc_fetch(address, bytes, where) result(answer) bind(c)
      import
      type(cufc_answer) :: answer
      integer(cufc_int64), value :: address, bytes
      character(kind=c_char), intent(in) :: where(*)
    end function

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

    integer(cufc_int64) function cufc_default_stream() bind(c)
      import
    end function

    pure subroutine cufc_share_out(iterations, bytes, sharing) bind(c)
      import
      integer(cufc_int64), value :: iterations, bytes
      integer(cufc_int64), intent(out) :: sharing(4)
    end subroutine

    pure function cufc_stores_disturb(target, operand, is_in_step) bind(c)
      import
      logical(c_bool) :: cufc_stores_disturb
      type(*), intent(in), target :: target(..), operand(..)
      logical(c_bool), value :: is_in_step
    end function

    pure subroutine cufc_join_streams(array, is_after_kernel) bind(c)
      import
      type(*), intent(in), target :: array(..)
      logical(c_bool), value :: is_after_kernel
    end subroutine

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
  end interface

  interface cufc_extents
    procedure cufc_extents_4, cufc_extents_8, cufc_extents_dim3
  end interface

  interface cufc_c_ptr
    procedure cufc_c_ptr_at, cufc_c_ptr_in
  end interface

contains

  pure function cufc_extents_4(x) result(extents)
    integer(4), intent(in) :: x
    integer(cufc_int64) :: extents(3)
    extents = [integer(cufc_int64) :: x, 1, 1]
  end function

  pure function cufc_extents_8(x) result(extents)
    integer(8), intent(in) :: x
    integer(cufc_int64) :: extents(3)
    extents = [integer(cufc_int64) :: x, 1, 1]
  end function

  pure function cufc_extents_dim3(shape) result(extents)
    type(dim3), intent(in) :: shape
    integer(cufc_int64) :: extents(3)
    extents = [shape%x, shape%y, shape%z]
  end function

  pure subroutine cufc_resize_elements(packed, total_bytes)
    type(cufc_descriptor), intent(inout) :: packed
    integer(cufc_int64), value :: total_bytes
    integer :: axis
    packed%element_bytes = total_bytes/max(product(packed%dimensions(2, :packed%rank)), 1_8)
    do axis = 1, packed%rank
      packed%dimensions(3, axis) = packed%element_bytes*product(packed%dimensions(2, :axis - 1))
    end do
  end subroutine

  pure integer(cufc_int64) function cufc_trips(start, stop, step)
    integer(cufc_int64), value :: start, stop, step
    if (step == 0) error stop 'the step of a kernel loop is zero'
    if (step == 1) then  ! the division is a call
      cufc_trips = cufc_int(max(cufc_int(stop, 16) - start + 1, 0_16), 8)
    else
      cufc_trips = cufc_int(max((cufc_int(stop, 16) - start + step)/step, 0_16), 8)
    end if
  end function

  ! To a launch 0 means that no stream was given, so stream 0 goes by its other handle.
  pure integer(cufc_int64) function cufc_given_stream(stream)
    integer(cufc_int64), value :: stream
    cufc_given_stream = merge(1_8, stream, stream == 0)
  end function

  pure type(c_ptr) function cufc_c_ptr_at(address)
    integer(cufc_int64), value :: address
    cufc_c_ptr_at = cufc_cast(address, cufc_c_ptr_at)
  end function

  pure type(c_ptr) function cufc_c_ptr_in(pointer)
    type(c_devptr), intent(in) :: pointer
    cufc_c_ptr_in = pointer%cptr
  end function

  ! gfortran 16 cannot pass a computed scalar to an assumed rank in C. No real data has this rank.
  pure function cufc_boxed(address)
    type(c_ptr), intent(in) :: address
    type(c_ptr) :: cufc_boxed(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)
    cufc_boxed = address
  end function

  pure type(c_devptr) function cufc_c_devptr(address)
    integer(cufc_int64), value :: address
    cufc_c_devptr = c_devptr(cufc_c_ptr_at(address))
  end function
end module
