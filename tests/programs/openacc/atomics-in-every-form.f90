! All iterations meet at a few variables of each type, so a lost or torn update shows.
! flags: -acc
! levels: -O2
module counting
contains
  subroutine tally(count)
    !$acc routine seq
    integer :: count
    !$acc atomic
    count = 1 + count
  end subroutine
end module

program atomics
  use counting
  implicit none
  integer, parameter :: n = 3000
  integer, allocatable :: whole(:), tickets(:), before(:), own(:)
  integer(1), allocatable :: bytes(:)
  integer(8), allocatable :: long(:)
  real, allocatable :: single(:)
  real(8), allocatable :: double(:)
  complex(8), allocatable :: waves(:), seen(:)
  logical, allocatable :: flags(:)
  integer :: i, mine, ticket
  whole = [0, 0, -1, 0, 5, 3, 2**20, 0, 0, 0, 7]
  bytes = [0_1, 0_1, 1_1]
  long = [0_8, huge(1_8)]
  single = [0.0, -1.0, 4.0]
  double = [1d0, 0d0]
  waves = [(0d0, 0d0), (1d0, 0d0)]
  flags = [.true., .false., .true., .false.]
  allocate(tickets(n), before(n), own(n), seen(n))
  !$acc parallel loop private(mine)
  do i = 1, n
    !$acc atomic update
    whole(1) = whole(1) - i + 2
    !$acc end atomic
    !$acc atomic
    whole(2) = max(i, whole(2), 17)
    !$acc atomic
    whole(3) = iand(not(ishft(1, mod(i, 8))), whole(3))
    !$acc atomic
    whole(4) = ieor(whole(4), i)
    !$acc atomic
    whole(5) = 1 - whole(5)
    if (i <= 4) then
      !$acc atomic
      whole(6) = whole(6) * 2.5  ! in real arithmetic
      !$acc atomic
      whole(7) = whole(7) / 4
    end if
    !$acc atomic capture
    whole(8) = whole(8) + 1
    ticket = whole(8)
    !$acc end atomic
    tickets(ticket) = i
    !$acc atomic capture
    before(i) = whole(9)
    whole(9) = i
    !$acc end atomic
    call tally(whole(10))
    !$acc atomic read
    mine = whole(11)
    call tally(mine)
    own(i) = mine
    !$acc atomic
    bytes(1 + mod(i, 2)) = ior(bytes(1 + mod(i, 2)), int(ishft(1, mod(i, 6)), 1))
    !$acc atomic write
    bytes(3) = 9
    !$acc atomic
    long(1) = long(1) + 2_8**32
    !$acc atomic
    long(2) = min(long(2), i + 2_8**40)
    !$acc atomic
    single(1) = single(1) + 0.5d0
    !$acc atomic
    single(2) = max(single(2), real(i))
    !$acc atomic
    single(3) = 8 / single(3)
    !$acc atomic
    double(1) = double(1) * merge(6, 3, i <= 9) / 3
    !$acc atomic
    double(2) = i + double(2) - 1
    !$acc atomic
    waves(1) = waves(1) + (1, -1)
    !$acc atomic capture
    waves(2) = waves(2) * (0, 1)
    seen(i) = waves(2)
    !$acc end atomic
    !$acc atomic
    flags(1) = flags(1) .and. i /= 77
    !$acc atomic
    flags(2) = i == 78 .or. flags(2)
    !$acc atomic
    flags(3) = flags(3) .eqv. i > 3
    !$acc atomic
    flags(4) = flags(4) .neqv. i <= 3
  end do
  if (any(whole(:8) /= [2*n - n*(n + 1)/2, n, -256, n, 5, 105, 2**12, n])) error stop 'integers'
  if (sum(tickets) /= n*(n + 1)/2) error stop 'capture'
  if (sum(before) + whole(9) /= n*(n + 1)/2) error stop 'exchange'
  if (whole(10) /= n .or. any(own /= 8)) error stop 'in a routine'
  if (any(bytes /= [21, 42, 9]) .or. any(long /= [n*2_8**32, 1 + 2_8**40])) error stop 'kinds'
  if (any(single /= [n/2.0, real(n), 4.0])) error stop 'single'
  if (double(2) /= n*(n - 1)/2 .or. double(1) /= 512) error stop 'double'
  if (any(waves /= [cmplx(n, -n), (1.0, 0.0)]) .or. count(seen == (0, 1)) /= n/4) error stop 'complex'
  if (any(flags .neqv. [.false., .true., .false., .true.])) error stop 'logicals'
  !$acc atomic capture
  mine = whole(11)
  whole(11) = whole(11) + 1
  !$acc end atomic
  if (mine /= 7 .or. whole(11) /= 8) error stop 'on the host'
  print *, 'PASS'
end program
