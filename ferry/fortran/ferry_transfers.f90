! Lists of a file's ranges, transfers that run while the program goes on, and registered buffers.
module ferry_transfers
  use ferry_c
  use ferry_handles
  implicit none
  private
  public :: ferry_file_range, ferry_request, ferry_registration, ferry_background, ferry_in_stream
  public :: ferry_file_size, ferry_file_read_ranges, ferry_file_write_ranges
  public :: ferry_file_start_read, ferry_file_start_write, ferry_request_done, ferry_request_wait
  public :: ferry_file_register, ferry_registration_reason, ferry_destroy

  integer, parameter :: ferry_background = 0, ferry_in_stream = 1

  type, bind(c) :: ferry_file_range
    integer(c_int64_t) :: offset
    integer(c_size_t) :: bytes
  end type

  type :: ferry_request
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_registration
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface ferry_destroy
    module procedure destroy_request, destroy_registration
  end interface

  interface
    integer(c_int) function c_file_size(file, bytes) bind(c, name="ferry_file_size")
      import
      type(c_ptr), value :: file
      integer(c_int64_t), intent(out) :: bytes
    end function
    integer(c_int) function c_file_read_ranges(file, stream, device, ranges, count) &
        bind(c, name="ferry_file_read_ranges")
      import
      type(c_ptr), value :: file, stream, device
      type(ferry_file_range), intent(in) :: ranges(*)
      integer(c_int), value :: count
    end function
    integer(c_int) function c_file_write_ranges(file, stream, device, ranges, count) &
        bind(c, name="ferry_file_write_ranges")
      import
      type(c_ptr), value :: file, stream, device
      type(ferry_file_range), intent(in) :: ranges(*)
      integer(c_int), value :: count
    end function
    integer(c_int) function c_file_start_read(file, stream, device, ranges, count, order, request) &
        bind(c, name="ferry_file_start_read")
      import
      type(c_ptr), value :: file, stream, device, request
      type(ferry_file_range), intent(in) :: ranges(*)
      integer(c_int), value :: count, order
    end function
    integer(c_int) function c_file_start_write(file, stream, device, ranges, count, order, request) &
        bind(c, name="ferry_file_start_write")
      import
      type(c_ptr), value :: file, stream, device, request
      type(ferry_file_range), intent(in) :: ranges(*)
      integer(c_int), value :: count, order
    end function
    integer(c_int) function c_request_done(request, done) bind(c, name="ferry_request_done")
      import
      type(c_ptr), value :: request
      integer(c_int), intent(inout) :: done
    end function
    integer(c_int) function c_request_wait(request) bind(c, name="ferry_request_wait")
      import
      type(c_ptr), value :: request
    end function
    subroutine c_request_destroy(request) bind(c, name="ferry_request_destroy")
      import
      type(c_ptr), value :: request
    end subroutine
    integer(c_int) function c_file_register(file, device, bytes, registration) &
        bind(c, name="ferry_file_register")
      import
      type(c_ptr), value :: file, device
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: registration
    end function
    type(c_ptr) function c_registration_reason(registration) &
        bind(c, name="ferry_registration_reason")
      import
      type(c_ptr), value :: registration
    end function
    subroutine c_registration_destroy(registration) bind(c, name="ferry_registration_destroy")
      import
      type(c_ptr), value :: registration
    end subroutine
  end interface

contains

  subroutine ferry_file_size(file, bytes, stat)
    type(ferry_file), intent(in) :: file
    integer(c_int64_t), intent(out) :: bytes
    integer, intent(out), optional :: stat
    call check(c_file_size(file%handle, bytes), stat)
  end subroutine

  subroutine ferry_file_read_ranges(file, stream, device, ranges, stat)
    type(ferry_file), intent(in) :: file
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: device
    type(ferry_file_range), intent(in) :: ranges(:)
    integer, intent(out), optional :: stat
    call check(c_file_read_ranges(file%handle, stream%handle, device, ranges, size(ranges)), stat)
  end subroutine

  subroutine ferry_file_write_ranges(file, stream, device, ranges, stat)
    type(ferry_file), intent(in) :: file
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: device
    type(ferry_file_range), intent(in) :: ranges(:)
    integer, intent(out), optional :: stat
    call check(c_file_write_ranges(file%handle, stream%handle, device, ranges, size(ranges)), stat)
  end subroutine

  subroutine ferry_file_start_read(file, stream, device, ranges, order, request, stat)
    type(ferry_file), intent(in) :: file
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: device
    type(ferry_file_range), intent(in) :: ranges(:)
    integer, intent(in) :: order
    type(ferry_request), intent(out), optional, target :: request
    integer, intent(out), optional :: stat
    call check(c_file_start_read(file%handle, stream%handle, device, ranges, size(ranges), order, &
                                 place_of(request)), stat)
  end subroutine

  subroutine ferry_file_start_write(file, stream, device, ranges, order, request, stat)
    type(ferry_file), intent(in) :: file
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: device
    type(ferry_file_range), intent(in) :: ranges(:)
    integer, intent(in) :: order
    type(ferry_request), intent(out), optional, target :: request
    integer, intent(out), optional :: stat
    call check(c_file_start_write(file%handle, stream%handle, device, ranges, size(ranges), order, &
                                 place_of(request)), stat)
  end subroutine

  ! Where C is to put the handle of a request that the caller may not want.
  function place_of(request)
    type(ferry_request), optional, target :: request
    type(c_ptr) :: place_of
    place_of = c_null_ptr
    if (present(request)) place_of = c_loc(request%handle)
  end function

  subroutine ferry_request_done(request, done, stat)
    type(ferry_request), intent(in) :: request
    logical, intent(out) :: done
    integer, intent(out), optional :: stat
    integer(c_int) :: answer
    answer = 0
    call check(c_request_done(request%handle, answer), stat)
    done = answer /= 0
  end subroutine

  subroutine ferry_request_wait(request, stat)
    type(ferry_request), intent(in) :: request
    integer, intent(out), optional :: stat
    call check(c_request_wait(request%handle), stat)
  end subroutine

  subroutine destroy_request(request)
    type(ferry_request), intent(inout) :: request
    call c_request_destroy(request%handle)
    request%handle = c_null_ptr
  end subroutine

  subroutine ferry_file_register(file, device, bytes, registration, stat)
    type(ferry_file), intent(in) :: file
    type(c_ptr), intent(in) :: device
    integer(c_size_t), intent(in) :: bytes
    type(ferry_registration), intent(out) :: registration
    integer, intent(out), optional :: stat
    call check(c_file_register(file%handle, device, bytes, registration%handle), stat)
  end subroutine

  function ferry_registration_reason(registration)
    type(ferry_registration), intent(in) :: registration
    character(:), allocatable :: ferry_registration_reason
    ferry_registration_reason = from_c(c_registration_reason(registration%handle))
  end function

  subroutine destroy_registration(registration)
    type(ferry_registration), intent(inout) :: registration
    call c_registration_destroy(registration%handle)
    registration%handle = c_null_ptr
  end subroutine
end module
