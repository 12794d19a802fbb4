! Runs the manual's listing for OpenACC, and checks the file that it writes.
program manual
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
  type(ferry_context) :: context
  type(ferry_stream) :: stream
  type(ferry_file) :: file
  real(c_double) :: written(1000)
  integer :: unit, n

  call ferry_context_create(merge(0, ferry_host, ferry_device_count() > 0), context)
  call ferry_stream_create(context, stream)
  call ferry_file_open(context, "u.bin", ferry_create, file)
  call listing()
  call ferry_destroy(file)
  open (newunit=unit, file="u.bin", access="stream", action="read")
  read (unit) written
  if (any(written /= [(n, n = 1, 1000)])) error stop "the file is wrong"
  print "(a)", "passed"

contains

  subroutine listing()
    include "fortran/arrays-from-openacc.fortran"
  end subroutine
end program
