! The part of the openacc module for queues and devices. cufc converts integers of other kinds.
module cufc_openacc_control
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_int, c_long, c_ptr, c_size_t, &
    nul => c_null_char
  implicit none
  private
  public :: acc_get_num_devices, acc_get_device_type, acc_get_device_num, acc_on_device
  public :: acc_set_device_type, acc_set_device_num, acc_init, acc_init_device
  public :: acc_shutdown, acc_shutdown_device, acc_get_property, acc_get_property_string
  public :: acc_async_test, acc_async_test_device, acc_async_test_all, acc_async_test_all_device
  public :: acc_wait, acc_wait_device, acc_wait_async, acc_wait_device_async
  public :: acc_wait_all, acc_wait_all_device, acc_wait_all_async, acc_wait_all_device_async
  public :: acc_wait_any, acc_wait_any_device, acc_get_default_async, acc_set_default_async
  ! Of earlier versions, and of nvfortran:
  public :: acc_async_wait, acc_async_wait_all, acc_get_device, acc_set_device
  public :: acc_get_cuda_stream, acc_set_cuda_stream, acc_get_memory, acc_get_free_memory
  public :: acc_clear_freelists

  integer(c_int), parameter, public :: openacc_version = 202211
  integer(c_int), parameter, public :: acc_device_kind = c_int, acc_handle_kind = c_long
  integer(c_int), parameter, public :: acc_device_property_kind = c_int
  integer(c_int), parameter, public :: acc_device_property = acc_device_property_kind

  integer(acc_device_kind), parameter, public :: acc_device_none = 0, acc_device_default = 1, &
    acc_device_host = 2, acc_device_not_host = 3, acc_device_nvidia = 4, acc_device_radeon = 5, &
    acc_device_xeonphi = 6, acc_device_pgi_opencl = 7, acc_device_nvidia_opencl = 8, &
    acc_device_opencl = 9, acc_device_current = 10, acc_device_multicore = acc_device_host
  integer(acc_device_property_kind), parameter, public :: acc_property_memory = 1, &
    acc_property_free_memory = 2, acc_property_name = 3, acc_property_vendor = 4, &
    acc_property_driver = 5, acc_property_shared_memory_support = 6
  ! Programs keep these in default integers, and pass them to procedures of their own.
  integer(c_int), parameter, public :: acc_async_noval = -1, acc_async_sync = -2, &
    acc_async_default = -3

  ! As in devices.h and queues.h.
  integer(c_long), parameter :: to_select = 0, to_start = 1, to_shut_down = 2
  integer(c_long), parameter :: the_host = acc_async_sync

  interface
    integer(c_int) function acc_get_num_devices(dev_type) bind(c, name='cufc_acc_get_num_devices')
      import
      integer(acc_device_kind), value :: dev_type
    end function

    integer(c_int) function acc_get_device_type() bind(c, name='cufc_acc_get_device_type')
      import
    end function

    integer(c_int) function acc_get_device_num(dev_type) bind(c, name='cufc_acc_get_device_num')
      import
      integer(acc_device_kind), value :: dev_type
    end function

    integer(c_size_t) function acc_get_property(dev_num, dev_type, property) &
        bind(c, name='cufc_acc_get_property')
      import
      integer(c_int), value :: dev_num, dev_type, property
    end function

    integer(c_int) function acc_get_default_async() bind(c, name='cufc_acc_get_default_async')
      import
    end function

    integer(c_long) function acc_get_cuda_stream(async) bind(c, name='cufc_acc_get_cuda_stream')
      import
      integer(acc_handle_kind), value :: async
    end function

    subroutine acc_set_cuda_stream(async, stream) bind(c, name='cufc_acc_set_cuda_stream')
      import
      integer(acc_handle_kind), value :: async, stream
    end subroutine

    subroutine control_devices(action, type, where, number) bind(c, name='cufc_control_devices')
      import
      integer(c_long), value :: action, type
      character(kind=c_char), intent(in) :: where(*)
      integer(c_long), intent(in), optional :: number
    end subroutine

    subroutine wait_for_queue(waiting, where, awaited, device) bind(c, name='cufc_wait_for_queue')
      import
      integer(c_long), value :: waiting
      character(kind=c_char), intent(in) :: where(*)
      integer(c_long), intent(in), optional :: awaited, device
    end subroutine

    subroutine set_default_queue(queue, where) bind(c, name='cufc_set_default_queue')
      import
      integer(c_long), value :: queue
      character(kind=c_char), intent(in) :: where(*)
    end subroutine

    type(c_ptr) function cufc_acc_get_property_string(number, type, property) bind(c)
      import
      integer(c_int), value :: number, type, property
    end function

    subroutine cufc_acc_copy_text(text, field, length) bind(c)
      import
      type(c_ptr), value :: text
      character(kind=c_char), intent(out) :: field(*)
      integer(c_size_t), value :: length
    end subroutine

    logical(c_bool) function cufc_acc_is_idle(queue, device) bind(c)
      import
      integer(c_long), intent(in), optional :: queue, device
    end function

    integer(c_int) function cufc_acc_wait_any(count, listed, device) bind(c)
      import
      integer(c_int), value :: count
      integer(c_int), intent(in) :: listed(*)
      integer(c_long), intent(in), optional :: device
    end function
  end interface

  interface acc_wait_any
    module procedure wait_any_4, wait_any_8
  end interface

  interface acc_wait_any_device
    module procedure wait_any_device_4, wait_any_device_8
  end interface

contains

  ! The compiler answers for device code.
  pure logical function acc_on_device(dev_type)
    integer(acc_device_kind), value :: dev_type
    acc_on_device = dev_type == acc_device_host
  end function

  integer(acc_device_kind) function acc_get_device()
    acc_get_device = acc_get_device_type()
  end function

  subroutine acc_set_device_type(dev_type)
    integer(acc_device_kind), value :: dev_type
    call control(to_select, dev_type, 'acc_set_device_type')
  end subroutine

  subroutine acc_set_device(dev_type)
    integer(acc_device_kind), value :: dev_type
    call control(to_select, dev_type, 'acc_set_device')
  end subroutine

  subroutine acc_set_device_num(dev_num, dev_type)
    integer(c_int), value :: dev_num, dev_type
    call control(to_select, dev_type, 'acc_set_device_num', wide(dev_num))
  end subroutine

  subroutine acc_init(dev_type)
    integer(acc_device_kind), value :: dev_type
    call control(to_start, dev_type, 'acc_init')
  end subroutine

  subroutine acc_init_device(dev_num, dev_type)
    integer(c_int), value :: dev_num, dev_type
    call control(to_start, dev_type, 'acc_init_device', wide(dev_num))
  end subroutine

  subroutine acc_shutdown(dev_type)
    integer(acc_device_kind), value :: dev_type
    call control(to_shut_down, dev_type, 'acc_shutdown')
  end subroutine

  subroutine acc_shutdown_device(dev_num, dev_type)
    integer(c_int), value :: dev_num, dev_type
    call control(to_shut_down, dev_type, 'acc_shutdown_device', wide(dev_num))
  end subroutine

  subroutine acc_get_property_string(dev_num, dev_type, property, string)
    integer(c_int), value :: dev_num, dev_type, property
    character(*), intent(out) :: string
    call cufc_acc_copy_text(cufc_acc_get_property_string(dev_num, dev_type, property), string, &
                            len(string, c_size_t))
  end subroutine

  integer(c_size_t) function acc_get_memory()
    acc_get_memory = of_current_device(acc_property_memory)
  end function

  integer(c_size_t) function acc_get_free_memory()
    acc_get_free_memory = of_current_device(acc_property_free_memory)
  end function

  ! To learn what is free, the runtime empties its pool.
  subroutine acc_clear_freelists()
    integer(c_size_t) :: free
    free = acc_get_free_memory()
  end subroutine

  logical function acc_async_test(wait_arg)
    integer(acc_handle_kind), value :: wait_arg
    acc_async_test = cufc_acc_is_idle(wait_arg)
  end function

  logical function acc_async_test_device(wait_arg, dev_num)
    integer(acc_handle_kind), value :: wait_arg
    integer(c_int), value :: dev_num
    acc_async_test_device = cufc_acc_is_idle(wait_arg, wide(dev_num))
  end function

  logical function acc_async_test_all()
    acc_async_test_all = cufc_acc_is_idle()
  end function

  logical function acc_async_test_all_device(dev_num)
    integer(c_int), value :: dev_num
    acc_async_test_all_device = cufc_acc_is_idle(device=wide(dev_num))
  end function

  subroutine acc_wait(wait_arg)
    integer(acc_handle_kind), value :: wait_arg
    call wait_for_queue(the_host, 'acc_wait'//nul, wait_arg)
  end subroutine

  subroutine acc_async_wait(wait_arg)
    integer(acc_handle_kind), value :: wait_arg
    call acc_wait(wait_arg)
  end subroutine

  subroutine acc_wait_device(wait_arg, dev_num)
    integer(acc_handle_kind), value :: wait_arg
    integer(c_int), value :: dev_num
    call wait_for_queue(the_host, 'acc_wait_device'//nul, wait_arg, wide(dev_num))
  end subroutine

  subroutine acc_wait_async(wait_arg, async_arg)
    integer(acc_handle_kind), value :: wait_arg, async_arg
    call wait_for_queue(async_arg, 'acc_wait_async'//nul, wait_arg)
  end subroutine

  subroutine acc_wait_device_async(wait_arg, async_arg, dev_num)
    integer(acc_handle_kind), value :: wait_arg, async_arg
    integer(c_int), value :: dev_num
    call wait_for_queue(async_arg, 'acc_wait_device_async'//nul, wait_arg, wide(dev_num))
  end subroutine

  subroutine acc_wait_all()
    call wait_for_queue(the_host, 'acc_wait_all'//nul)
  end subroutine

  subroutine acc_async_wait_all()
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_all_device(dev_num)
    integer(c_int), value :: dev_num
    call wait_for_queue(the_host, 'acc_wait_all_device'//nul, device=wide(dev_num))
  end subroutine

  subroutine acc_wait_all_async(async_arg)
    integer(acc_handle_kind), value :: async_arg
    call wait_for_queue(async_arg, 'acc_wait_all_async'//nul)
  end subroutine

  subroutine acc_wait_all_device_async(async_arg, dev_num)
    integer(acc_handle_kind), value :: async_arg
    integer(c_int), value :: dev_num
    call wait_for_queue(async_arg, 'acc_wait_all_device_async'//nul, device=wide(dev_num))
  end subroutine

  integer(c_int) function wait_any_4(count, wait_arg)
    integer(c_int), value :: count
    integer(c_int), intent(in) :: wait_arg(:)
    wait_any_4 = first_idle(wait_arg(:count))
  end function

  integer(c_int) function wait_any_8(count, wait_arg)
    integer(c_int), value :: count
    integer(c_long), intent(in) :: wait_arg(:)
    wait_any_8 = first_idle(int(wait_arg(:count), c_int))
  end function

  integer(c_int) function wait_any_device_4(count, wait_arg, dev_num)
    integer(c_int), value :: count, dev_num
    integer(c_int), intent(in) :: wait_arg(:)
    wait_any_device_4 = first_idle(wait_arg(:count), wide(dev_num))
  end function

  integer(c_int) function wait_any_device_8(count, wait_arg, dev_num)
    integer(c_int), value :: count, dev_num
    integer(c_long), intent(in) :: wait_arg(:)
    wait_any_device_8 = first_idle(int(wait_arg(:count), c_int), wide(dev_num))
  end function

  subroutine acc_set_default_async(async_arg)
    integer(acc_handle_kind), value :: async_arg
    call set_default_queue(async_arg, 'acc_set_default_async'//nul)
  end subroutine

  subroutine control(action, type, routine, number)
    integer(c_long), value :: action
    integer(acc_device_kind), value :: type
    character(*), intent(in) :: routine
    integer(c_long), intent(in), optional :: number
    call control_devices(action, wide(type), routine//nul, number)
  end subroutine

  ! Its subscript, or -1 if none of them is a queue.
  integer(c_int) function first_idle(listed, device)
    integer(c_int), intent(in) :: listed(:)
    integer(c_long), intent(in), optional :: device
    first_idle = cufc_acc_wait_any(size(listed), listed, device)
    if (first_idle >= 0) first_idle = first_idle + 1
  end function

  integer(c_size_t) function of_current_device(property)
    integer(acc_device_property_kind), value :: property
    of_current_device = acc_get_property(acc_get_device_num(acc_device_current), &
                                         acc_device_current, property)
  end function

  pure integer(c_long) function wide(number)
    integer(c_int), value :: number
    wide = number
  end function
end module
