"""How a program ends that misuses mapped data, and where the mapping is the identity."""

import pytest

MISUSES = """\
use openacc
use iso_c_binding
real :: a(10), b(4, 4)
real, allocatable :: heap(:)
type :: field; real, allocatable :: v(:); end type; type(field) :: q(2); character(20) :: fault
call get_environment_variable('FAULT', fault)
!$acc enter data copyin(a(3:6), b(1, :))
select case (fault)
case ('absent')
  !$acc update self(b(2, :))
case ('partial')
  !$acc enter data create(a)
case ('freed')
  allocate(heap(5))
  !$acc data copy(heap)
  deallocate(heap); allocate(heap(5))
  call acc_update_device(heap)
  !$acc end data
case ('unmap')
  call acc_unmap_data(a(3))
case ('free')
  call acc_free(acc_deviceptr(a(3)))
case ('small')
  call acc_map_data(a(7), acc_malloc(4), 16)
case ('unattached')
  allocate(q(1)%v(2), q(2)%v(2))
  !$acc parallel loop
  do i = 1, 2
    q(i)%v(i) = i
  end do
end select
end
"""
MESSAGES = {
    "absent": "misuses.f90:10: error: 'b(2, :)' (16 bytes spread over 52) is not present on the "
    "device\n  nearby: 'b(1, :)' (16 bytes spread over 52, from 4 bytes before its start)",
    "partial": "misuses.f90:12: error: 'a' (40 bytes) is only partly present on the device\n"
    "  it overlaps 'a(3:6)' (16 bytes, from 8 bytes after its start), mapped at",
    "freed": "misuses.f90:17: error: 'heap' (20 bytes) is not present",
    "unmap": "acc_unmap_data: error: acc_map_data did not map this address",
    "free": "acc_free: error: this memory is still the copy of host data",
    "small": "acc_map_data: error: the device memory has fewer than 16 bytes",
    "unattached": "help: if it uses a pointer or allocatable component, that must be attached",
}

# A fixed array has two copies unless all memory is shared. An allocatable may be managed.
WHICH_COPIES = """\
real :: fixed(2)
real, allocatable :: heap(:)
allocate(heap(2))
fixed = 1; heap = 1
!$acc data copy(fixed)
call overwrite(heap)
fixed = 2
!$acc end data
print '(2i2)', int(fixed(1)), int(heap(1))
contains
subroutine overwrite(dummy)
  real :: dummy(2)
  !$acc data copy(dummy)
  dummy = 2
  !$acc end data
end subroutine
end
"""

# Under the sanitizer no pointer comes back from the device, so this is not in tests/programs.
LIBRARY = """\
module nodes
  type :: node
    integer :: key
    real, pointer :: tag => null()
  end type
contains
  subroutine send(list)
    type(node) :: list(4)
    !$acc enter data copyin(list)
  end subroutine
  subroutine reverse(from, to)
    type(node) :: from(4), to(4)
    !$acc parallel loop present(from) copyout(to)
    do i = 1, 4
      to(i) = from(5 - i)
    end do
  end subroutine
  integer function filled_by_threads()
    integer, allocatable :: work(:)
    !$acc declare create(work)
    allocate(work(2))
    !$omp parallel do num_threads(2)
    do k = 1, 2
      if (k == 1) cycle
      call fill(work)
    end do
    filled_by_threads = sum(work)
  end function
  subroutine fill(work)
    integer :: work(2)
    !$acc kernels present(work)
    work = 3
    !$acc end kernels
    !$acc update self(work)
  end subroutine
end module
"""
PLAIN_CALLER = """\
use nodes
call step(10); call step(20)
print '(i2)', filled_by_threads()
contains
subroutine step(first)
  integer :: first
  type(node) :: local(4), reversed(4)
  real, target :: tags(4)
  tags = [1, 2, 3, 4]
  local = [(node(first + i, tags(i)), i = 1, 4)]
  call send(local)
  call reverse(local, reversed)
  print '(2i3)', reversed(1)%key, int(reversed(1)%tag)
end subroutine
end
"""

ENTERING = """\
module entering
contains
  subroutine show(x)
    integer :: x(2), total
    !$acc enter data copyin(x)
    !$acc serial present(x) copyout(total)
    total = sum(x)
    !$acc end serial
    write(*, '(i3)', advance='no') total
  end subroutine
end module
subroutine show_external(x)
  use entering
  integer :: x(2)
  call show(x)
end subroutine
"""
# The second call in each finds the first one's copy, which must last that long.
WITHOUT_FLAG = {
    "external.f90": """\
recursive real function outer(k) result(half)
  integer :: x(2)
  x = k; call show_external(x)
  if (k == 2) half = outer(4)
  x = 0; call show_external(x)
  half = 0.5*k
end function
""",
    "inlined.f90": """\
do k = 1, 3; if (outer(k) /= 0.5*k) error stop; end do
do k = 5, 6; call inner(k); end do
contains
subroutine inner(k)
  use entering
  integer :: x(2)
  x = k; call show(x)
  x = 0; call show(x)
end subroutine
end
""",
}

CELLS = """\
module cells
  type :: cell
    real, allocatable :: v(:)
    real, pointer :: p(:)
  end type
contains
  subroutine make(new)
    type(cell) :: new
    allocate(new%v(2), new%p(0:1), source=1.)
  end subroutine
end module
"""
WITHOUT_CLAUSES = """\
use cells
type(cell) :: q(2)
call make(q(1)); call make(q(2))
!$acc parallel loop
do i = 1, 2
  q(i)%p(0) = q(i)%v(1) + i
end do
print '(i2)', int(q(2)%p(0))
end
"""


def test_misuse_ends_the_program_with_its_line(folder, device):
    program = folder.build("-acc", folder.write("misuses.f90", MISUSES))
    for fault, message in MESSAGES.items():
        done = folder.run(program, device, FAULT=fault)
        assert done.returncode == 1 and message in done.stderr


def test_callers_without_directives_and_threads(folder, device):
    sources = folder.write("nodes.f90", LIBRARY), folder.write("caller.f90", PLAIN_CALLER)
    program = folder.build("-acc", "-mp", *sources)
    assert folder.output_of(program, device) == " 14  4\n 24  4\n 6\n"


def test_a_copy_ends_with_a_local_of_a_file_without_the_flag(folder):
    assert not folder.cufc("-acc", "-c", folder.write("entering.f90", ENTERING)).returncode
    program = folder.build(
        "-O2", "entering.o", *map(folder.write, WITHOUT_FLAG, WITHOUT_FLAG.values())
    )
    assert folder.output_of(program, "cpu").split() == "2 2 4 8 8 4 6 6 10 10 12 12".split()


def test_every_allocation_is_managed_even_in_a_plain_file(folder, device):
    sources = folder.write("cells.f90", CELLS), folder.write("main.f90", WITHOUT_CLAUSES)
    assert folder.output_of(folder.build("-acc", "-gpu=managed", *sources), device) == " 3\n"


@pytest.mark.parametrize(("flag", "output"), [("-gpu=managed", " 1 2"), ("-acc=multicore", " 2 2")])
def test_shared_memory_is_not_copied(folder, device, flag, output):
    program = folder.build("-acc", flag, folder.write("copies.f90", WHICH_COPIES))
    assert folder.output_of(program, device) == output + "\n"
