! Host to device, device to device, and back to the host, on pinned arrays.
program round_trip
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none

  type(ferry_context) :: context
  type(ferry_stream) :: stream
  type(ferry_device_info) :: device
  real(c_double), pointer :: sent(:, :, :), received(:, :, :)
  type(c_ptr) :: first, second
  integer(c_size_t) :: bytes

  if (ferry_device_count() > 0) then
    call ferry_device_describe(0, device)
    print "(2a, i0, a)", device%name, ", ", device%memory_bytes / 2**20, " MiB"
    call ferry_context_create(0, context)
  else
    print "(2a)", "Using the host: ", ferry_last_error()
    call ferry_context_create(ferry_host, context)
  end if
  call ferry_stream_create(context, stream)

  call ferry_allocate_pinned(context, sent, [128, 128, 64])
  call ferry_allocate_pinned(context, received, shape(sent))
  bytes = size(sent, kind=c_size_t) * storage_size(sent) / 8
  call ferry_device_allocate(context, bytes, first)
  call ferry_device_allocate(context, bytes, second)
  call random_number(sent)
  received = -1

  call ferry_copy(stream, first, c_loc(sent), bytes)
  call ferry_copy(stream, second, first, bytes)
  call ferry_copy(stream, c_loc(received), second, bytes)
  call ferry_stream_synchronize(stream)

  if (any(received /= sent)) error stop "the data changed on its way"
  print "(i0, a)", bytes, " bytes came back unchanged"

  call ferry_deallocate_pinned(context, sent)
  call ferry_deallocate_pinned(context, received)
  call ferry_destroy(stream)
  call ferry_destroy(context)
end program
