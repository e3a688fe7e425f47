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
    include 'interfaces/memory.inc'
    include 'interfaces/descriptors.inc'
    include 'interfaces/launches.inc'
    include 'interfaces/data_clauses.inc'
    include 'interfaces/placement.inc'
    include 'interfaces/diagnosis.inc'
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
