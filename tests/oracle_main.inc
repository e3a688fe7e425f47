! Runs `cases` on the host and in a kernel. Its `one` keeps compilers from folding the operands.
module launcher
  use checks
contains
  attributes(global) subroutine on_the_device(r, one)
    type(record) :: r
    integer, value :: one
    call cases(r, one)
  end subroutine
end module

program main
  use cudafor
  use launcher
  type(record) :: expected, found
  type(record), device :: found_d
  call cases(expected, 1)
  found_d = found
  call on_the_device<<<1, 1>>>(found_d, 1)
  found = found_d
  call compare(expected, found)
end program
