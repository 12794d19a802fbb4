! Uses events, lists of ranges, requests and the newer device properties, on GPU 0 or the host.
program events_and_files
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
  integer, parameter :: n = 100000
  integer(c_size_t), parameter :: bytes = 8 * n, half = bytes / 2
  type(ferry_file_range), parameter :: swapped(2) = [ferry_file_range(half, half), &
                                                     ferry_file_range(0, half)]
  type(ferry_context) :: context
  type(ferry_stream) :: first, second
  type(ferry_event) :: started, ended
  type(ferry_file) :: file
  type(ferry_request) :: request
  type(ferry_registration) :: registration
  type(ferry_device_info) :: info
  type(c_ptr) :: device
  real(c_double), pointer :: sent(:), received(:)
  real(c_double) :: seconds
  integer(c_int64_t) :: file_bytes
  integer :: gpu, i
  logical :: done

  gpu = merge(0, ferry_host, ferry_device_count() > 0)
  if (gpu /= ferry_host) then
    call ferry_device_describe(gpu, info)
    if (info%constant_bytes /= 65536 .or. info%max_pitch_bytes /= huge(0)) error stop 1
    if (info%texture_alignment /= 512 .or. info%registers_per_block /= 65536) error stop 2
    if (info%kernel_time_limit .or. .not. info%overlaps_copies) error stop 3
  end if
  call ferry_context_create(gpu, context)
  call ferry_stream_create(context, first)
  call ferry_stream_create(context, second)
  call ferry_device_allocate(context, bytes, device)
  call ferry_allocate_pinned(context, sent, [n])
  call ferry_allocate_pinned(context, received, [n])
  sent = [(i, i = 1, n)]

  ! One stream uploads and another downloads, so only the event puts them in order.
  call ferry_event_create(context, started)
  call ferry_event_create(context, ended)
  call ferry_event_record(started, first)
  call ferry_copy(first, device, c_loc(sent), bytes)
  call ferry_event_record(ended, first)
  call ferry_stream_wait(second, ended)
  call ferry_copy(second, c_loc(received), device, bytes)
  call ferry_stream_synchronize(second)
  if (any(received /= sent)) error stop 4
  call ferry_event_synchronize(ended)
  call ferry_event_done(ended, done)
  call ferry_event_seconds(started, ended, seconds)
  if (.not. (done .and. seconds > 0)) error stop 5

  call ferry_file_open(context, "field.bin", ferry_create, file, "staged")
  call ferry_file_register(file, device, bytes, registration)
  if (ferry_registration_reason(registration) == "") error stop 6
  call ferry_file_start_write(file, first, device, swapped, ferry_background, request)
  call ferry_request_wait(request)
  call ferry_request_done(request, done)
  call ferry_file_size(file, file_bytes)
  if (.not. (done .and. file_bytes == bytes)) error stop 7
  call ferry_file_start_read(file, first, device, [ferry_file_range(0, bytes)], ferry_in_stream)
  call ferry_download(first, c_loc(received), device, bytes)
  if (any(received /= cshift(sent, n / 2))) error stop 8

  call ferry_file_write_ranges(file, first, device, swapped)
  call ferry_file_read_ranges(file, first, device, [ferry_file_range(0, bytes)])
  call ferry_download(first, c_loc(received), device, bytes)
  if (any(received /= sent)) error stop 9

  call ferry_destroy(request)
  call ferry_destroy(registration)
  call ferry_destroy(file)
  call ferry_destroy(ended)
  call ferry_destroy(started)
  call ferry_destroy(second)
  call ferry_destroy(first)
  call ferry_destroy(context)
  print "(2a)", "passed on the ", trim(merge("host", "GPU ", gpu == ferry_host))
end program
