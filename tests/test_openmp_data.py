"""How a program ends that misuses its maps. What it is told has none of OpenACC's words."""

MISUSES = """\
real :: a(10), b(10)
type :: field; real, pointer :: v(:); end type; type(field) :: q(2); character(20) :: fault
real, allocatable :: scale; type(field) :: one
type :: mesh; real :: dt = 0; real, allocatable :: u(:); end type; type(mesh) :: grid
call get_environment_variable('FAULT', fault)
a = 0
select case (fault)
case ('absent')
  !$omp target map(present, to: a)
  b = a
  !$omp end target
case ('exited')
  !$omp target exit data map(present, release: a)
case ('unattached')
  allocate(q(1)%v(2), q(2)%v(2))
  !$omp target teams loop
  do i = 1, 2
    q(i)%v(i) = i
  end do
case ('stale')
  !$omp target data map(a)
  a(2) = 1
  !$omp target
  b = a
  !$omp end target
  !$omp end target data
case ('lost')
  !$omp target map(to: a)
  a = 1
  !$omp end target
  print *, a(i_of(fault))
case ('dependent')
  !$omp target teams loop
  do i = 2, 10
    a(i) = a(i - 1) + 1
  end do
case ('newer')
  allocate(grid%u(2), source=1.0)
  !$omp target data map(grid, grid%u)
  !$omp target
  grid%u = 2
  !$omp end target
  grid%dt = 1
  !$omp target update to(grid)
  !$omp end target data
  if (all(grid%u == 2)) error stop 'as a program for nvfortran expects'
case ('unallocated')
  !$omp target
  scale = 2
  !$omp end target
case ('repointed')
  allocate(one%v(2), q(1)%v(2))
  !$omp target data map(to: one, one%v, q(1), q(1)%v)
  !$omp target
  one = q(1)
  !$omp end target
  !$omp target
  one%v(1) = 1
  !$omp end target
  !$omp end target data
end select
end
function i_of(text); character(*) text; i_of = len_trim(text); end
"""
MESSAGES = {
    "absent": "misuses.f90:9: error: 'a' (40 bytes) is not present on the device\n"
    "  nothing is mapped\n  help: map it in an enclosing target data construct",
    "exited": "misuses.f90:13: error: 'a' (40 bytes) is not present",
    "unattached": "in a map clause too",
    "stale": "help: copy it first, with !$omp target update to(a)",
    "lost": "help: end the copy with map(from: a) or map(tofrom: a)",
    "dependent": "help: remove the loop's directive",
    "newer": "leaves out 'grid%u', which was mapped by name and may be newer on the device",
    "unallocated": "cannot allocate 'scale' on the device; allocate it before that",
    "repointed": "device code has given 'one%v' another target",
}
SHARED = """\
module views
  !$omp requires unified_shared_memory
  type :: view; real, pointer :: v(:); end type
contains
  subroutine fill(all, a)
    type(view) :: all(:); real, target :: a(:)
    !$omp target teams loop
    do i = 1, 1
      all(i)%v(1) = 5; a(2) = a(1)
    end do
  end subroutine
  subroutine twice(all, one)
    type(view) :: all(:), one
    !$omp target teams loop
    do i = 1, 1
      all(i)%v(1) = 6; one%v(2) = one%v(1)
    end do
  end subroutine
  subroutine by_address(a)
    use iso_c_binding
    real, target :: a(2); type(c_ptr) :: address; real, pointer :: first
    address = c_loc(a)
    !$omp target
    call c_f_pointer(address, first); first = 1; a(2) = a(1)
    !$omp end target
  end subroutine
  subroutine beside_host()
    integer, volatile :: counts(3); integer :: ends(2)
    counts = 0; ends = [1, 3]
    !$omp parallel sections num_threads(2) private(k)
    do k = 1, 2000
      !$omp target
      counts(ends(1)) = counts(ends(1)) + 1; counts(ends(2)) = k
      !$omp end target
    end do
    !$omp section
    do k = 1, 5000000; counts(2) = counts(2) + 1; end do
    !$omp end parallel sections
    if (any(counts /= [2000, 5000000, 2000])) error stop 'a store was lost'
  end subroutine
end module
use views
type(view), allocatable :: all(:); real, allocatable, target :: managed(:); real, target :: fixed(2)
character(9) :: fault; type(view) :: one(1)
allocate(all(1), managed(2))
all(1)%v => managed; call fill(all, managed); print '(f3.1)', managed(2)
one = all; call twice(all, one(1)); print '(f3.1)', managed(2)
call beside_host()
call get_environment_variable('FAULT', fault)
if (fault == 'address') call by_address(fixed)
all(1)%v => fixed; one = all
if (fault == 'named') call twice(all, one(1))
if (fault == 'followed') call twice(one, all(1))
call fill(all, fixed)
end
"""
PURE_CALLEE = """\
subroutine pass_on(a)
  real :: a(:)
  interface; pure subroutine step(a); real, contiguous, intent(inout) :: a(:); end; end interface
  !$omp target update to(a)
  call step(a)
end
"""


def test_misuse_ends_the_program_in_the_words_of_openmp(folder):
    program = folder.build("-mp=gpu", "--sanitize", folder.write("misuses.f90", MISUSES))
    for fault, message in MESSAGES.items():
        done = folder.run(program, "cpu", FAULT=fault)
        assert done.returncode and message in done.stderr
        assert not any(word in done.stderr for word in ("$acc", "copyin", "gang", "compute con"))


def test_copies_pass_for_shared_memory_or_the_program_stops(folder):
    program = folder.build("-mp=gpu", "-gpu=managed", folder.write("shared.f90", SHARED))
    done = folder.run(program, "cpu")
    assert done.stdout == "5.0\n6.0\n" and "'a' (8 bytes) is not present" in done.stderr
    assert "so it must be managed" in done.stderr
    done = folder.run(program, "cpu", FAULT="address")
    assert done.returncode and "the data at 'address' under another name too" in done.stderr
    for fault in ("named", "followed"):
        done = folder.run(program, "cpu", FAULT=fault)
        assert "%v' (8 bytes) is not present" in done.stderr and "must be managed" in done.stderr


def test_a_pure_procedure_gets_the_mapped_array_itself(folder):
    """It may hold DO CONCURRENT, and come from a file with -stdpar."""
    done = folder.cufc("-mp=gpu", "--emit=host", folder.write("pure.f90", PURE_CALLEE))
    assert "cufc_is_contiguous(a)" in done.stdout
