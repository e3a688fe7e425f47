"""How a program ends that misuses mapped data, and where the mapping is the identity."""

import pytest

MISUSES = """\
use openacc
use iso_c_binding
real :: a(10), b(4, 4)
real, allocatable :: heap(:)
character(20) :: fault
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


def test_misuse_ends_the_program_with_its_line(folder, device):
    program = folder.build("-acc", folder.write("misuses.f90", MISUSES))
    for fault, message in MESSAGES.items():
        done = folder.run(program, device, FAULT=fault)
        assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize(("flag", "output"), [("-gpu=managed", " 1 2"), ("-acc=multicore", " 2 2")])
def test_shared_memory_is_not_copied(folder, device, flag, output):
    program = folder.build("-acc", flag, folder.write("copies.f90", WHICH_COPIES))
    assert folder.output_of(program, device) == output + "\n"
