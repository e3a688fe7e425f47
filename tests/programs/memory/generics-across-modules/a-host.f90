! Checks generics that differ by attribute: merged, renamed, private, type-bound, and operators.
module on_host
  implicit none
  private
  public :: place
  interface place
    module procedure place_host
  end interface
contains
  character function place_host(a)
    real, intent(in) :: a(:)
    place_host = 'h'
  end function
end module
