! ferry's handles, constants and error convention. Programs use the module `ferry`.
module ferry_handles
  use, intrinsic :: iso_fortran_env, only: error_unit
  use ferry_c
  implicit none

  integer, parameter :: ferry_ok = 0, ferry_error_invalid_argument = 1, ferry_error_unavailable = 2
  integer, parameter :: ferry_error_out_of_memory = 3, ferry_error_device = 4
  integer, parameter :: ferry_error_communication = 5, ferry_error_io = 6, ferry_error_timeout = 7
  integer, parameter :: ferry_error_peer = 8, ferry_error_internal = 9
  integer, parameter :: ferry_host = -1
  integer, parameter :: ferry_read = 0, ferry_update = 1, ferry_create = 2

  type :: ferry_comm
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_stream
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_kernel
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_fabric
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_exchange
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_window
    type(c_ptr) :: handle = c_null_ptr
    integer :: viewer = 0
  end type

  type :: ferry_signal
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ferry_file
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface
    subroutine c_exit(status) bind(c, name="exit")
      import
      integer(c_int), value :: status
    end subroutine
  end interface

contains

  ! As with ALLOCATE: the status goes to `stat`, and without one a failure ends the program.
  subroutine check(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= ferry_ok) then
      write (error_unit, "(2a)") "ferry: ", from_c(c_last_error())
      call c_exit(1)  ! ERROR STOP would bury the message under a backtrace.
    end if
  end subroutine

  function to_c(string)
    character(*), intent(in) :: string
    character(:, c_char), allocatable :: to_c
    to_c = trim(string) // c_null_char
  end function

  function from_c(address) result(string)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)
    string = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [huge(0)])
    string = up_to_null(letters)
  end function

  function up_to_null(letters) result(string)
    character(kind=c_char), intent(in) :: letters(:)
    character(:), allocatable :: string
    integer :: i
    string = ""
    do i = 1, size(letters)
      if (letters(i) == c_null_char) exit
      string = string // letters(i)
    end do
  end function
end module
