! Queues and their waits, the routines and directives that choose a device, and OpenMP beside them.
! flags: -acc -cuda -mp
! levels: -O2
! allow: stale
program queues
  use, intrinsic :: openacc
  use cudafor
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n, 4), i, q
  integer(acc_handle_kind) :: wide(3)
  integer(cuda_stream_kind) :: own
  integer :: acc_get_default_async  ! nvfortran lets this pass
  character(60) :: name
  logical :: has_sentinel = .false.
  interface
    integer(c_int) function default_in_c() bind(c, name='acc_get_default_async')
      import
    end function
  end interface

  !@acc has_sentinel = .true.
  if (_OPENACC /= openacc_version .or. .not. has_sentinel) error stop 'macro'
  !$acc init device_type(nvidia) device_num(0)
  if (acc_get_device_type() /= acc_device_nvidia) error stop 'type'
  call acc_set_device_num(acc_get_num_devices(acc_device_not_host), acc_device_nvidia)
  if (acc_get_device_num(acc_device_nvidia) /= 0) error stop 'numbers wrap around'
  if (acc_get_num_devices(acc_device_radeon) /= 0) error stop 'radeon'
  call acc_get_property_string(0, acc_device_current, acc_property_name, name)
  if (name == '' .or. acc_get_free_memory() > acc_get_memory()) error stop 'properties'

  a = 0
  !$acc enter data copyin(a)
  !$omp parallel do
  do q = 1, 3
    call add(q, q, q)
  end do
  !$acc wait(1, 2) async(3)
  !$acc parallel loop async(3)
  !$omp parallel do
  do i = 1, n
    a(i, 4) = a(i, 1) + a(i, 2) + a(i, 3)
  end do
  !$omp end parallel do
  !$acc update host(a) wait(devnum: 0: queues: 3)
  call expect([1, 2, 3, 6], 'joined')

  !$acc set default_async(7)
  if (default_in_c() /= 7) error stop 'default queue'
  call add(1, 10, acc_async_noval)
  call acc_wait_async(7, 8)
  !$acc update host(a) async(8)
  wide = [acc_async_sync, 8, acc_async_sync]
  if (acc_wait_any(3, wide) /= 2) error stop 'any'
  call expect([11, 2, 3, 6], 'default queue')
  call acc_set_default_async(acc_async_default)
  if (acc_get_default_async() == 7) error stop 'initial queue'

  call add(2, 10, acc_async_sync)
  i = cudaStreamCreateWithFlags(own, cudaStreamNonBlocking)
  call acc_set_cuda_stream(1, own)
  if (acc_get_cuda_stream(1) /= own) error stop 'stream'
  call add(2, 10, 1)
  !$acc update host(a) async(1)
  i = cudaStreamSynchronize(own)
  call expect([11, 22, 3, 6], 'own stream')
  i = cudaStreamDestroy(own)
  call add(3, 10, 1)
  do while (.not. acc_async_test_all())
  end do

  ! The host has one memory, so the device's copy stays as it is.
  !$acc set device_type(host)
  if (acc_get_device_type() /= acc_device_host) error stop 'host type'
  call add(4, 100, 1)
  call expect([11, 22, 3, 106], 'on the host')
  call acc_set_device_type(acc_device_default)
  !$acc update host(a)
  call expect([11, 22, 13, 6], 'back on the device')

  !$acc shutdown
  if (acc_is_present(a)) error stop 'shutdown'
  print *, 'PASS'
contains
  subroutine add(column, amount, queue)
    integer, value :: column, amount, queue
    integer :: i
    !$omp parallel do
    !$acc parallel loop async(queue) present(a)
    do i = 1, n
      a(i, column) = a(i, column) + amount
    end do
  end subroutine

  subroutine expect(values, what)
    integer, intent(in) :: values(4)
    character(*), intent(in) :: what
    if (any(a /= spread(values, 1, n))) error stop what
  end subroutine
end program
