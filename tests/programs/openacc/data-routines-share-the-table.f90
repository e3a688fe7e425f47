! The data routines, what they see of directives, and the device's descriptors of components.
! flags: -acc
! levels: -O2
! allow: stale
module owners
  use openacc
  use iso_c_binding
  implicit none
  type :: cell
    integer :: id = 0
    integer, pointer :: p(:) => null()
  contains
    procedure :: is_mapped
  end type
  interface
    type(c_ptr) function copyin_for_c(data, bytes) bind(c, name='acc_copyin')
      import
      type(c_ptr), value :: data
      integer(c_size_t), value :: bytes
    end function
  end interface
contains
  logical function is_mapped(self)
    class(cell) :: self
    is_mapped = acc_is_present(self)
  end function

  ! The address in the device's descriptor of p.
  integer(8) function target_on_device(one)
    type(cell) :: one
    integer(8) :: words(2)
    call acc_memcpy_from_device(words, acc_deviceptr(one), 16)
    target_on_device = words(2)
  end function

  integer(8) function number_of(address)
    type(c_devptr), value :: address
    number_of = transfer(address, 0_8)
  end function

  subroutine leaves_local_mapped(value)
    integer :: value, local(4), other(4)
    local = value; other = value
    !$acc enter data copyin(local)
    call acc_copyin(other)
    !$acc update self(local, other)
    if (any([local, other] /= value)) error stop 'the copy of an earlier call was used'
    if (value == 1) return
  end subroutine
end module

program routines
  use owners
  implicit none
  integer, target :: a(12), b(12), cube(5, 4, 3)
  integer, allocatable :: reshaped(:, :), never(:)
  type(cell) :: cells(3)
  type(c_ptr) :: raw
  type(c_devptr) :: spare
  integer :: i

  a = 1
  call acc_copyin(a(3), 8*4_8)
  if (acc_is_present(a) .or. .not. acc_is_present(a(3:10))) error stop 'length'
  if (acc_is_present(a(10), 8) .or. .not. acc_is_present(a(10), 0)) error stop 'last element'
  if (acc_is_present(never) .or. c_associated(acc_deviceptr(b))) error stop 'absent'
  if (.not. c_associated(acc_hostptr(acc_deviceptr(a(5))), c_loc(a(5)))) error stop 'round trip'
  call acc_pcreate(a(3:10))
  a = 2
  call acc_update_device_async(a(4:8:4), 1)
  call acc_update_device_async(a(5), 4, 1)
  call acc_wait(1)
  a = 3
  if (a(1) == 3) call acc_copyout_finalize_async(a(3:10), async_arg=1)
  call acc_wait(1)
  if (any(a /= [3, 3, 1, 2, 2, 1, 1, 2, 1, 1, 3, 3]) .or. acc_is_present(a(3))) error stop 'updates'

  raw = acc_malloc(48); spare = acc_malloc(c_sizeof(b))
  call acc_memcpy_to_device(raw, a, 48)
  call acc_memcpy_device(spare, raw, 48)
  call acc_map_data(b, spare, 48)
  !$acc exit data delete(b) finalize
  call acc_update_self(b)
  if (any(b /= a)) error stop 'memory of the program'
  call acc_unmap_data(b)
  call acc_free(spare); call acc_free(raw)
  raw = copyin_for_c(c_loc(a), c_sizeof(a))
  call acc_create(b)
  call acc_memcpy_d2d(b(2), a(4), 8, 0, 0)
  call acc_update_self(b(2), 8)
  if (any(b(2:3) /= 2) .or. .not. c_associated(raw, acc_deviceptr(a))) error stop 'names of C'

  reshaped = reshape(a, [3, 4])
  !$acc data copy(reshaped)
  reshaped = 0
  !$acc end data
  if (any(reshaped /= reshape(a, [3, 4]))) error stop 'allocated by reshape'

  cells(1)%p => a; cells(3)%p => b(3:9:2)
  call acc_copyin(cells)
  call acc_attach(cells(1)%p)
  !$acc enter data attach(cells(1)%p, cells(2)%p, cells(3)%p)
  cells%id = [1, 2, 3]
  !$acc update device(cells)
  cells%id = 0
  call acc_update_self(cells)
  if (any(cells%id /= [1, 2, 3]) .or. .not. cells(2)%is_mapped()) error stop 'parents'
  if (.not. associated(cells(3)%p, b(3:9:2))) error stop 'the host got an address of the device'
  if (target_on_device(cells(3)) /= number_of(acc_deviceptr(b(3)))) error stop 'attached section'
  call acc_detach(cells(1)%p)
  if (target_on_device(cells(1)) /= number_of(acc_deviceptr(a))) error stop 'count of attachments'
  cells(1)%p => b
  !$acc data present(cells(1)%p)
  !$acc end data
  if (target_on_device(cells(1)) /= number_of(acc_deviceptr(b))) error stop 'swapped pointer'
  call acc_detach_finalize(cells(1)%p)
  if (ibits(target_on_device(cells(1)), 0, 48) /= loc(b)) error stop 'detached'  ! in disguise
  !$acc exit data delete(cells, a, b)

  do i = 1, 3
    call leaves_local_mapped(i)
  end do
  do i = 1, 300
    call compare_with_mask()
  end do
  print *, 'PASS'
contains
  ! A section is present just if a mapped one has all of its elements. Others may lie in the gaps.
  subroutine compare_with_mask()
    logical :: mask(5, 4, 3)
    integer :: one(3, 3), two(3, 3), k
    one = any_section()
    mask = .false.
    mask(one(1, 1):one(2, 1):one(3, 1), one(1, 2):one(2, 2):one(3, 2), one(1, 3):one(2, 3):one(3, 3)) = .true.
    !$acc data create(cube(one(1, 1):one(2, 1):one(3, 1), one(1, 2):one(2, 2):one(3, 2), one(1, 3):one(2, 3):one(3, 3)))
    do k = 1, 50
      two = any_section()
      associate (part => cube(two(1, 1):two(2, 1):two(3, 1), two(1, 2):two(2, 2):two(3, 2), two(1, 3):two(2, 3):two(3, 3)), &
                 seen => mask(two(1, 1):two(2, 1):two(3, 1), two(1, 2):two(2, 2):two(3, 2), two(1, 3):two(2, 3):two(3, 3)))
        if (acc_is_present(part) .neqv. all(seen)) error stop 'presence of a section'
        !$acc data create(part) if(.not. any(seen))
        !$acc end data
      end associate
    end do
    !$acc end data
  end subroutine

  function any_section() result(triplets)
    integer :: triplets(3, 3), axis
    real :: r(3)
    do axis = 1, 3
      call random_number(r)
      triplets(:2, axis) = 1 + int(r(:2)*size(cube, axis))
      triplets(3, axis) = sign(1 + int(r(3)**2*3), triplets(2, axis) - triplets(1, axis))
    end do
  end function
end program
