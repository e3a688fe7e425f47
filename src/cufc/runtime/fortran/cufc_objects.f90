! The routines that take any object. A module that is not private passes on gfortran's own type for
! CLASS(*), which is then ambiguous with that of a user's module.
module cufc_objects
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_int, cufc_int64 => c_int64_t
  implicit none
  private
  public :: cufc_descriptor, cufc_transfer_objects, cufc_assign_objects, cufc_capture_objects
  public :: cufc_copy_bytes, cufc_swap_bytes, cufc_set_defaults, cufc_free_bytes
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

    ! These four take an object as bytes, and leave its components alone.
    pure subroutine cufc_copy_bytes(to, from)
      class(*), intent(inout), target :: to
      class(*), intent(in), target :: from
    end subroutine

    pure subroutine cufc_swap_bytes(one, other)
      class(*), intent(inout), target :: one, other
    end subroutine

    pure subroutine cufc_set_defaults(object)
      class(*), intent(inout), target :: object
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
