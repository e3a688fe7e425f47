! flags: -mp=gpu
! levels: -O2
! A directive that depends on a detached task waits for its event, whoever fulfils that.
module events
  use omp_lib
  use iso_c_binding
  implicit none
  integer(omp_event_handle_kind) :: handed
  integer :: x(2), y(2)
  logical :: has_started
  interface
    integer(c_int) function pthread_create(thread, attributes, code, argument) bind(c)
      import
      integer(c_long) :: thread
      type(c_ptr), value :: attributes, argument
      type(c_funptr), value :: code
    end function
    integer(c_int) function pthread_join(thread, result) bind(c)
      import
      integer(c_long), value :: thread
      type(c_ptr), value :: result
    end function
    subroutine sched_yield() bind(c)
    end subroutine
  end interface
contains
  ! As a library's callback would, once the task's own code has run.
  type(c_ptr) function deliver(nothing) bind(c)
    type(c_ptr), value :: nothing
    logical :: is_due
    do
      !$omp atomic read acquire
      is_due = has_started
      if (is_due) exit
      call sched_yield()
    end do
    call sched_yield()
    x = 7
    call omp_fulfill_event(handed)
    deliver = nothing
  end function

  subroutine consume(form)
    integer :: form
    select case (form)
    case (1)
      !$omp target map(to: x) map(from: y) depend(in: x) depend(out: y)
      y = x
      !$omp end target
    case (2)
      !$omp target map(to: x) map(from: y) depend(in: x) depend(out: y) nowait
      y = x
      !$omp end target
    case (3)
      !$omp target enter data map(to: x) depend(inout: x) nowait
      !$omp target map(from: y) depend(in: x) depend(out: y) nowait
      y = x
      !$omp end target
      !$omp target exit data map(delete: x) depend(inout: x) nowait
    case (4)
      !$omp taskwait depend(in: x)
      y = x
    case (5)
      !$omp task depend(in: x) if(.false.)
      y = x
      !$omp end task
    end select
    !$omp task depend(inout: y)
    y = y + 1
    !$omp end task
  end subroutine

  ! An earlier sibling fulfils it, which libgomp runs later.
  subroutine by_sibling(form, others, has_follower)
    integer :: form, others
    logical :: has_follower
    integer(omp_event_handle_kind) :: event
    !$omp task
    block
      type(c_ptr) :: nothing
      nothing = deliver(c_null_ptr)
    end block
    !$omp end task
    !$omp task detach(event) depend(out: x)
    call start(event)
    !$omp end task
    call crowd(others)
    if (has_follower) then
      !$omp task depend(inout: x)
      if (x(1) /= 7) error stop 'a follower'
      !$omp end task
    end if
    call consume(form)
  end subroutine

  ! With more than 64 tasks for each thread, libgomp defers no more.
  subroutine crowd(others)
    integer :: others, k
    do k = 1, others
      !$omp task depend(in: k)
      !$omp end task
    end do
  end subroutine

  ! Of two events in a crowd, the directive waits only for its own.
  subroutine beside_another(form)
    integer :: form
    integer(omp_event_handle_kind) :: other, event
    integer, allocatable :: copied(:)
    copied = [7, 7]
    !$omp task detach(other) depend(out: handed)
    !$omp end task
    !$omp task detach(event) depend(out: x) firstprivate(copied)
    x = copied
    call omp_fulfill_event(event)
    !$omp end task
    copied = 0
    call crowd(200)
    call consume(form)
    call omp_fulfill_event(other)
  end subroutine

  ! A thread outside the team fulfils it, and another task stands between.
  subroutine by_stranger(form, thread)
    integer :: form
    integer(c_long) :: thread
    integer(omp_event_handle_kind) :: event
    if (pthread_create(thread, c_null_ptr, c_funloc(deliver), c_null_ptr) /= 0) error stop 'thread'
    !$omp task detach(event) depend(out: handed)
    call start(event)
    !$omp end task
    !$omp task depend(in: handed) depend(inout: x)
    x = x + 10
    !$omp end task
    call consume(form)
  end subroutine

  ! The directive neither waits for this event, nor takes it for fulfilled.
  subroutine unrelated(form)
    integer :: form
    integer(omp_event_handle_kind) :: event
    logical, save :: is_fulfilled
    is_fulfilled = .false.
    !$omp task depend(out: has_started)
    x = 6
    !$omp end task
    !$omp task depend(in: has_started) depend(out: x)
    x = x + 1
    !$omp end task
    !$omp task detach(event) depend(out: handed)
    !$omp end task
    !$omp task depend(in: handed)
    if (.not. is_fulfilled) error stop 'an unrelated task'
    !$omp end task
    call consume(form)
    is_fulfilled = .true.
    call omp_fulfill_event(event)
  end subroutine

  ! What the compiler advises, where the thread itself fulfils the event later.
  subroutine by_itself(form)
    integer, value :: form
    integer(omp_event_handle_kind) :: event
    !$omp task detach(event) depend(out: x)
    !$omp end task
    !$omp task depend(in: x) depend(out: y)
    !$omp target map(to: x) map(from: y)
    y = x + 1
    !$omp end target
    !$omp end task
    x = 7
    call omp_fulfill_event(event)
  end subroutine

  subroutine start(event)
    integer(omp_event_handle_kind) :: event
    handed = event
    !$omp atomic write release
    has_started = .true.
  end subroutine
end module

program detached_tasks
  use events
  implicit none
  integer :: threads, form, way
  integer(c_long) :: thread
  do threads = 1, 2
    do form = 1, 5
      do way = 1, 7
        x = 0; y = 0; has_started = .false.
        !$omp parallel num_threads(threads)
        !$omp single
        if (way <= 2) call by_sibling(form, merge(0, 200, way == 1), .false.)
        if (way == 3) call by_stranger(form, thread)
        if (way == 4) call unrelated(form)
        if (way == 5) call by_itself(form)
        if (way == 6) call by_sibling(form, 200, .true.)
        if (way == 7) call beside_another(form)
        !$omp end single
        !$omp end parallel
        if (way == 3) then
          if (pthread_join(thread, c_null_ptr) /= 0) error stop 'join'
        end if
        if (any(y /= merge(18, 8, way == 3))) then
          print *, threads, form, way, y
          error stop 'too early'
        end if
      end do
    end do
  end do
  print *, 'PASS'
end program
