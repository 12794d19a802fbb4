! The listing of ferry 0.1.0's manual, in a program that checks what it does. It never changes.
program released
  use, intrinsic :: iso_c_binding
  use ferry
  type(ferry_comm) :: ranks
  type(ferry_context) :: context
  type(ferry_stream) :: stream
  real(c_double), pointer :: field(:, :, :)
  type(c_ptr) :: device
  integer(c_size_t) :: bytes
  integer :: gpu

  call ferry_comm_world(ranks)
  call ferry_place(ranks, gpu)   ! ferry_host if this rank sees no GPU
  call ferry_context_create(gpu, context)
  call ferry_stream_create(context, stream)

  call ferry_allocate_pinned(context, field, [66, 66, 66], lower=[0, 0, 0])
  field = 1
  bytes = size(field, kind=c_size_t) * storage_size(field) / 8
  call ferry_device_allocate(context, bytes, device)
  call ferry_copy(stream, device, c_loc(field), bytes)
  call ferry_stream_synchronize(stream)

  field = 0
  call ferry_download(stream, c_loc(field), device, bytes)
  if (any(field /= 1) .or. any(lbound(field) /= 0)) error stop "the field came back changed"
  call ferry_deallocate_pinned(context, field)
  call ferry_destroy(stream)
  call ferry_destroy(context)
  call ferry_destroy(ranks)
  print "(a)", "passed"
end program
