! Descriptions of arrays, their sections and their spacing.

pure subroutine cufc_capture(captured, data, lower) bind(c)
  import
  type(cufc_descriptor), intent(out) :: captured
  type(*), intent(in), target :: data(..)
  integer(cufc_int64), intent(in), optional :: lower(*)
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

pure subroutine cufc_set_element_bytes(array, bytes) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: array
  integer(cufc_int64), value :: bytes
end subroutine

pure subroutine cufc_mend_description(array, flags) bind(c)
  import
  type(cufc_descriptor), intent(inout) :: array
  integer(cufc_int64), value :: flags
end subroutine
