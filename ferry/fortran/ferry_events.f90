! Events, which time a stream's work and make one stream wait for another.
module ferry_events
  use ferry_c
  use ferry_handles
  implicit none
  private
  public :: ferry_event, ferry_event_create, ferry_event_record, ferry_stream_wait
  public :: ferry_event_synchronize, ferry_event_done, ferry_event_seconds, ferry_destroy

  type :: ferry_event
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface ferry_destroy
    module procedure destroy_event
  end interface

  interface
    integer(c_int) function c_event_create(context, event) bind(c, name="ferry_event_create")
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(out) :: event
    end function
    subroutine c_event_destroy(event) bind(c, name="ferry_event_destroy")
      import
      type(c_ptr), value :: event
    end subroutine
    integer(c_int) function c_event_record(event, stream) bind(c, name="ferry_event_record")
      import
      type(c_ptr), value :: event, stream
    end function
    integer(c_int) function c_stream_wait(stream, event) bind(c, name="ferry_stream_wait")
      import
      type(c_ptr), value :: stream, event
    end function
    integer(c_int) function c_event_synchronize(event) bind(c, name="ferry_event_synchronize")
      import
      type(c_ptr), value :: event
    end function
    integer(c_int) function c_event_done(event, done) bind(c, name="ferry_event_done")
      import
      type(c_ptr), value :: event
      integer(c_int), intent(inout) :: done
    end function
    integer(c_int) function c_event_seconds(first, last, seconds) &
        bind(c, name="ferry_event_seconds")
      import
      type(c_ptr), value :: first, last
      real(c_double), intent(out) :: seconds
    end function
  end interface

contains

  subroutine ferry_event_create(context, event, stat)
    type(ferry_context), intent(in) :: context
    type(ferry_event), intent(out) :: event
    integer, intent(out), optional :: stat
    call check(c_event_create(context%handle, event%handle), stat)
  end subroutine

  subroutine destroy_event(event)
    type(ferry_event), intent(inout) :: event
    call c_event_destroy(event%handle)
    event%handle = c_null_ptr
  end subroutine

  subroutine ferry_event_record(event, stream, stat)
    type(ferry_event), intent(in) :: event
    type(ferry_stream), intent(in) :: stream
    integer, intent(out), optional :: stat
    call check(c_event_record(event%handle, stream%handle), stat)
  end subroutine

  subroutine ferry_stream_wait(stream, event, stat)
    type(ferry_stream), intent(in) :: stream
    type(ferry_event), intent(in) :: event
    integer, intent(out), optional :: stat
    call check(c_stream_wait(stream%handle, event%handle), stat)
  end subroutine

  subroutine ferry_event_synchronize(event, stat)
    type(ferry_event), intent(in) :: event
    integer, intent(out), optional :: stat
    call check(c_event_synchronize(event%handle), stat)
  end subroutine

  subroutine ferry_event_done(event, done, stat)
    type(ferry_event), intent(in) :: event
    logical, intent(out) :: done
    integer, intent(out), optional :: stat
    integer(c_int) :: answer
    answer = 0
    call check(c_event_done(event%handle, answer), stat)
    done = answer /= 0
  end subroutine

  subroutine ferry_event_seconds(first, last, seconds, stat)
    type(ferry_event), intent(in) :: first, last
    real(c_double), intent(out) :: seconds
    integer, intent(out), optional :: stat
    call check(c_event_seconds(first%handle, last%handle, seconds), stat)
  end subroutine
end module
