! Records values, so that a procedure run by a kernel can be compared with gfortran's run of it.
module oracle
  implicit none
  type :: record
    integer :: size = 0, calls = 0
    integer :: call_of(8000) = 0
    real(8) :: values(8000)
  end type
contains
  attributes(host,device) subroutine put(r, values)
    type(record), intent(inout) :: r
    real(8), intent(in) :: values(:)
    r%calls = r%calls + 1
    r%call_of(r%size + 1) = r%calls
    r%values(r%size + 1:r%size + size(values)) = values
    r%size = r%size + size(values)
  end subroutine

  subroutine compare(expected, found)
    type(record), intent(in) :: expected, found
    integer :: i, faults
    faults = 0
    do i = 1, min(expected%size, found%size)
      associate (x => expected%values(i), y => found%values(i))
        if (x == y .or. (x /= x .and. y /= y)) cycle
        if (abs(x - y) <= 2d-5 * max(abs(x), 0.1d0) .and. x /= aint(x)) cycle
        if (abs(x - y) <= 2d-6 * max(abs(x), 0.1d0) .and. y /= aint(y)) cycle
        faults = faults + 1
        if (faults <= 20) print *, 'call', maxval(expected%call_of(:i)), 'of put:', x, y
      end associate
    end do
    if (faults > 0 .or. expected%size /= found%size .or. expected%size == 0) error stop 'FAIL'
    print *, 'PASS'
  end subroutine
end module
