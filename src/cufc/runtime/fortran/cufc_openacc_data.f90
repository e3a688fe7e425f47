! The part of the openacc module for data. Integers may have any kind. An asynchronous routine that
! is given one integer takes it for the queue.
!
! cufc lowers a call that names just a variable as the directive with the clause `acts_as`. It
! describes the data of a routine that `maps` itself, and lets an `address` stand for a c_devptr.
module cufc_openacc_data
  use, intrinsic :: iso_c_binding, only: c_ptr
  use cufc_types, only: c_devptr, c_null_devptr
  implicit none
  private
  public :: acc_copyin, acc_pcopyin, acc_present_or_copyin, acc_copyin_async, acc_create
  public :: acc_pcreate, acc_present_or_create, acc_create_async, acc_copyout, acc_copyout_async
  public :: acc_copyout_finalize, acc_copyout_finalize_async, acc_delete, acc_delete_async
  public :: acc_delete_finalize, acc_delete_finalize_async, acc_update_device, acc_updatein
  public :: acc_update_device_async, acc_update_self, acc_update_host, acc_update_local
  public :: acc_updateout, acc_update_self_async, acc_attach, acc_attach_async, acc_detach
  public :: acc_detach_async, acc_detach_finalize, acc_detach_finalize_async, acc_is_present
  public :: acc_deviceptr, acc_hostptr, acc_malloc, acc_free, acc_map_data, acc_unmap_data
  public :: acc_memcpy_to_device, acc_memcpy_to_device_async, acc_memcpy_from_device
  public :: acc_memcpy_from_device_async, acc_memcpy_device, acc_memcpy_device_async
  public :: acc_memcpy_d2d, acc_memcpy_d2d_async, c_devptr, c_null_devptr

  interface acc_copyin
    subroutine cufc_acc_copyin(data_arg, bytes)
      !cufc$ maps acts_as=copyin
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_pcopyin
    procedure cufc_acc_copyin
  end interface

  interface acc_present_or_copyin
    procedure cufc_acc_copyin
  end interface

  interface acc_copyin_async
    subroutine cufc_acc_copyin_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=copyin async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_create
    subroutine cufc_acc_create(data_arg, bytes)
      !cufc$ maps acts_as=create
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_pcreate
    procedure cufc_acc_create
  end interface

  interface acc_present_or_create
    procedure cufc_acc_create
  end interface

  interface acc_create_async
    subroutine cufc_acc_create_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=create async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_copyout
    subroutine cufc_acc_copyout(data_arg, bytes)
      !cufc$ maps acts_as=copyout
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_copyout_async
    subroutine cufc_acc_copyout_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=copyout async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_copyout_finalize
    subroutine cufc_acc_copyout_finalize(data_arg, bytes)
      !cufc$ maps acts_as=copyout finalizes
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_copyout_finalize_async
    subroutine cufc_acc_copyout_finalize_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=copyout finalizes async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_delete
    subroutine cufc_acc_delete(data_arg, bytes)
      !cufc$ maps acts_as=delete
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_delete_async
    subroutine cufc_acc_delete_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=delete async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_delete_finalize
    subroutine cufc_acc_delete_finalize(data_arg, bytes)
      !cufc$ maps acts_as=delete finalizes
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_delete_finalize_async
    subroutine cufc_acc_delete_finalize_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=delete finalizes async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_update_device
    subroutine cufc_acc_update_device(data_arg, bytes)
      !cufc$ maps acts_as=device
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_updatein
    procedure cufc_acc_update_device
  end interface

  interface acc_update_device_async
    subroutine cufc_acc_update_device_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=device async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_update_self
    subroutine cufc_acc_update_self(data_arg, bytes)
      !cufc$ maps acts_as=host
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end subroutine
  end interface

  interface acc_update_host
    procedure cufc_acc_update_self
  end interface

  interface acc_update_local
    procedure cufc_acc_update_self
  end interface

  interface acc_updateout
    procedure cufc_acc_update_self
  end interface

  interface acc_update_self_async
    subroutine cufc_acc_update_self_async(data_arg, bytes, async_arg)
      !cufc$ maps acts_as=host async
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_attach
    subroutine cufc_acc_attach(ptr_addr)
      !cufc$ acts_as=attach
      type(*), target :: ptr_addr(..)
    end subroutine
  end interface

  interface acc_attach_async
    subroutine cufc_acc_attach_async(ptr_addr, async_arg)
      !cufc$ acts_as=attach async
      type(*), target :: ptr_addr(..)
      type(*), intent(in) :: async_arg(..)
    end subroutine
  end interface

  interface acc_detach
    subroutine cufc_acc_detach(ptr_addr)
      !cufc$ acts_as=detach
      type(*), target :: ptr_addr(..)
    end subroutine
  end interface

  interface acc_detach_async
    subroutine cufc_acc_detach_async(ptr_addr, async_arg)
      !cufc$ acts_as=detach async
      type(*), target :: ptr_addr(..)
      type(*), intent(in) :: async_arg(..)
    end subroutine
  end interface

  interface acc_detach_finalize
    subroutine cufc_acc_detach_finalize(ptr_addr)
      !cufc$ acts_as=detach finalizes
      type(*), target :: ptr_addr(..)
    end subroutine
  end interface

  interface acc_detach_finalize_async
    subroutine cufc_acc_detach_finalize_async(ptr_addr, async_arg)
      !cufc$ acts_as=detach finalizes async
      type(*), target :: ptr_addr(..)
      type(*), intent(in) :: async_arg(..)
    end subroutine
  end interface

  interface acc_is_present
    logical(4) function cufc_acc_is_present(data_arg, bytes)
      !cufc$ maps
      type(*), target :: data_arg(..)
      type(*), intent(in), optional :: bytes(..)
    end function
  end interface

  interface acc_deviceptr
    type(c_ptr) function cufc_acc_deviceptr(data_arg)
      !cufc$ maps address
      import
      type(*), target :: data_arg(..)
    end function
  end interface

  ! These take data, a c_ptr or a c_devptr for each address.
  interface acc_hostptr
    type(c_ptr) function cufc_acc_hostptr(data_dev) bind(c)
      import
      type(*), target :: data_dev(..)
    end function
  end interface

  interface acc_malloc
    type(c_ptr) function cufc_acc_malloc(bytes) bind(c)
      !cufc$ address
      import
      type(*), intent(in) :: bytes(..)
    end function
  end interface

  interface acc_free
    subroutine cufc_acc_free(data_dev) bind(c)
      type(*), target :: data_dev(..)
    end subroutine
  end interface

  interface acc_map_data
    subroutine cufc_acc_map_data(data_arg, data_dev, bytes) bind(c)
      type(*), target :: data_arg(..), data_dev(..)
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_unmap_data
    subroutine cufc_acc_unmap_data(data_arg) bind(c)
      type(*), target :: data_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_to_device
    subroutine cufc_acc_memcpy_to_device(data_dev_dest, data_host_src, bytes) bind(c)
      type(*), target :: data_dev_dest(..), data_host_src(..)
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_memcpy_to_device_async
    subroutine cufc_acc_memcpy_to_device_async(data_dev_dest, data_host_src, &
        bytes, async_arg) bind(c)
      type(*), target :: data_dev_dest(..), data_host_src(..)
      type(*), intent(in) :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_from_device
    subroutine cufc_acc_memcpy_from_device(data_host_dest, data_dev_src, bytes) bind(c)
      type(*), target :: data_host_dest(..), data_dev_src(..)
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_memcpy_from_device_async
    subroutine cufc_acc_memcpy_from_device_async(data_host_dest, data_dev_src, &
        bytes, async_arg) bind(c)
      type(*), target :: data_host_dest(..), data_dev_src(..)
      type(*), intent(in) :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_device
    subroutine cufc_acc_memcpy_device(data_dev_dest, data_dev_src, bytes) bind(c)
      type(*), target :: data_dev_dest(..), data_dev_src(..)
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_memcpy_device_async
    subroutine cufc_acc_memcpy_device_async(data_dev_dest, data_dev_src, &
        bytes, async_arg) bind(c)
      type(*), target :: data_dev_dest(..), data_dev_src(..)
      type(*), intent(in) :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_d2d
    subroutine cufc_acc_memcpy_d2d(data_arg_dest, data_arg_src, &
        bytes, dev_num_dest, dev_num_src) bind(c)
      type(*), target :: data_arg_dest(..), data_arg_src(..)
      type(*), intent(in) :: bytes(..), dev_num_dest(..), dev_num_src(..)
    end subroutine
  end interface

  interface acc_memcpy_d2d_async
    subroutine cufc_acc_memcpy_d2d_async(data_arg_dest, data_arg_src, &
        bytes, dev_num_dest, dev_num_src, async_arg_src) bind(c)
      type(*), target :: data_arg_dest(..), data_arg_src(..)
      type(*), intent(in) :: bytes(..), dev_num_dest(..), dev_num_src(..), async_arg_src(..)
    end subroutine
  end interface
end module
