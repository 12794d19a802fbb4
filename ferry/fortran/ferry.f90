! ferry for Fortran. docs/ferry/fortran.md is the guide, and ferry.h describes each call.
! Ranks and GPUs count from 0, and sizes are in bytes.
module ferry
  use ferry_arrays
  use ferry_c
  use ferry_events
  use ferry_exchanges
  use ferry_handles
  use ferry_reductions
  use ferry_transfers
  implicit none
  private

  public :: ferry_comm, ferry_context, ferry_stream, ferry_kernel, ferry_fabric, ferry_exchange
  public :: ferry_window, ferry_signal, ferry_file, ferry_block, ferry_device_info
  public :: ferry_host, ferry_read, ferry_update, ferry_create, ferry_ok
  public :: ferry_error_invalid_argument, ferry_error_unavailable, ferry_error_out_of_memory
  public :: ferry_error_device, ferry_error_communication, ferry_error_io, ferry_error_timeout
  public :: ferry_error_peer, ferry_error_internal
  public :: ferry_allocate_pinned, ferry_deallocate_pinned, ferry_destroy, ferry_last_error
  public :: ferry_version, ferry_device_count, ferry_device_describe, ferry_bind_near
  public :: ferry_comm_self, ferry_comm_world, ferry_comm_from_mpi, ferry_comm_rank
  public :: ferry_comm_size, ferry_comm_local_rank, ferry_comm_local_size, ferry_comm_node_count
  public :: ferry_comm_barrier, ferry_comm_all_gather, ferry_comm_abort, ferry_place
  public :: ferry_context_create, ferry_context_make_current, ferry_device_allocate, ferry_pin
  public :: ferry_release, ferry_offset, ferry_stream_create, ferry_stream_borrow
  public :: ferry_stream_native, ferry_stream_synchronize, ferry_copy, ferry_upload
  public :: ferry_download, ferry_copy_strided, ferry_kernel_load, ferry_kernel_launch
  public :: ferry_fabric_create, ferry_fabric_transport, ferry_fabric_synchronize
  public :: ferry_exchange_create, ferry_exchange_start, ferry_exchange_finish
  public :: ferry_no_peer, ferry_subarray, ferry_axis, ferry_grid, ferry_subdomain, ferry_path
  public :: ferry_fallback, ferry_exchange_transports, ferry_exchange_paths
  public :: ferry_exchange_capture_obstacle, ferry_fabric_progress, ferry_fabric_fallbacks
  public :: ferry_grid_create, ferry_grid_subdomain, ferry_grid_neighbour, ferry_halo_create
  public :: ferry_reduction, ferry_sum, ferry_minimum, ferry_maximum, ferry_float32, ferry_float64
  public :: ferry_int32, ferry_int64, ferry_comm_broadcast, ferry_comm_all_reduce
  public :: ferry_reduction_create, ferry_reduction_run
  public :: ferry_window_create, ferry_window_pointer, ferry_signal_create, ferry_signal_post
  public :: ferry_signal_wait, ferry_file_open, ferry_file_read, ferry_file_write
  public :: ferry_file_flush, ferry_file_path, ferry_file_reason
  public :: ferry_event, ferry_event_create, ferry_event_record, ferry_stream_wait
  public :: ferry_event_synchronize, ferry_event_done, ferry_event_seconds
  public :: ferry_file_range, ferry_request, ferry_registration, ferry_background, ferry_in_stream
  public :: ferry_file_size, ferry_file_read_ranges, ferry_file_write_ranges
  public :: ferry_file_start_read, ferry_file_start_write, ferry_request_done, ferry_request_wait
  public :: ferry_file_register, ferry_registration_reason

  type :: ferry_device_info
    character(:), allocatable :: uuid, name, pci_address, network_adapter
    integer(c_size_t) :: memory_bytes, l2_bytes, shared_bytes_per_block
    integer(c_size_t) :: shared_bytes_per_block_opt_in, shared_bytes_per_multiprocessor
    integer :: capability_major, capability_minor, multiprocessors
    integer :: clock_khz, memory_clock_khz, memory_bus_bits, warp_size
    integer :: max_threads_per_block, max_threads_per_multiprocessor, registers_per_multiprocessor
    integer :: max_block(3), max_grid(3), numa_node
    integer, allocatable :: peers(:)
    logical :: supports_rdma
    integer(c_size_t) :: constant_bytes, max_pitch_bytes, texture_alignment
    integer :: registers_per_block
    logical :: overlaps_copies, kernel_time_limit
  end type

  interface ferry_destroy
    module procedure destroy_comm, destroy_context, destroy_stream, destroy_kernel, destroy_fabric
    module procedure destroy_exchange, destroy_window, destroy_signal, destroy_file
  end interface

contains

  function ferry_last_error()
    character(:), allocatable :: ferry_last_error
    ferry_last_error = from_c(c_last_error())
  end function

  function ferry_version()
    character(:), allocatable :: ferry_version
    ferry_version = from_c(c_version())
  end function

  function ferry_device_count()
    integer :: ferry_device_count
    ferry_device_count = c_device_count()
  end function

  subroutine ferry_device_describe(ordinal, info, stat)
    integer, intent(in) :: ordinal
    type(ferry_device_info), intent(out) :: info
    integer, intent(out), optional :: stat
    type(c_device_info) :: raw
    integer :: status, peer
    status = c_device_describe(ordinal, raw, c_sizeof(raw))
    call check(status, stat)
    if (status /= ferry_ok) return
    info%uuid = up_to_null(raw%uuid)
    info%name = up_to_null(raw%name)
    info%pci_address = up_to_null(raw%pci_address)
    info%network_adapter = up_to_null(raw%network_adapter)
    info%memory_bytes = raw%memory_bytes
    info%l2_bytes = raw%l2_bytes
    info%shared_bytes_per_block = raw%shared_bytes_per_block
    info%shared_bytes_per_block_opt_in = raw%shared_bytes_per_block_opt_in
    info%shared_bytes_per_multiprocessor = raw%shared_bytes_per_multiprocessor
    info%capability_major = raw%capability_major
    info%capability_minor = raw%capability_minor
    info%multiprocessors = raw%multiprocessors
    info%clock_khz = raw%clock_khz
    info%memory_clock_khz = raw%memory_clock_khz
    info%memory_bus_bits = raw%memory_bus_bits
    info%warp_size = raw%warp_size
    info%max_threads_per_block = raw%max_threads_per_block
    info%max_threads_per_multiprocessor = raw%max_threads_per_multiprocessor
    info%registers_per_multiprocessor = raw%registers_per_multiprocessor
    info%max_block = raw%max_block
    info%max_grid = raw%max_grid
    info%numa_node = raw%numa_node
    info%supports_rdma = raw%supports_rdma /= 0
    info%constant_bytes = raw%constant_bytes
    info%max_pitch_bytes = raw%max_pitch_bytes
    info%texture_alignment = raw%texture_alignment
    info%registers_per_block = raw%registers_per_block
    info%overlaps_copies = raw%overlaps_copies /= 0
    info%kernel_time_limit = raw%kernel_time_limit /= 0
    info%peers = pack([(peer, peer = 0, 63)], [(btest(raw%peers, peer), peer = 0, 63)])
  end subroutine

  subroutine ferry_bind_near(ordinal, stat)
    integer, intent(in) :: ordinal
    integer, intent(out), optional :: stat
    call check(c_bind_near(ordinal), stat)
  end subroutine

  subroutine ferry_comm_self(comm, stat)
    type(ferry_comm), intent(out) :: comm
    integer, intent(out), optional :: stat
    call check(c_comm_self(comm%handle), stat)
  end subroutine

  subroutine ferry_comm_world(comm, stat)
    type(ferry_comm), intent(out) :: comm
    integer, intent(out), optional :: stat
    call check(c_comm_world(comm%handle), stat)
  end subroutine

  ! `handle` is a communicator of `use mpi`, or the MPI_VAL of one of `use mpi_f08`.
  subroutine ferry_comm_from_mpi(handle, comm, stat)
    integer, intent(in) :: handle
    type(ferry_comm), intent(out) :: comm
    integer, intent(out), optional :: stat
    call check(c_comm_from_mpi(handle, comm%handle), stat)
  end subroutine

  function ferry_comm_rank(comm)
    type(ferry_comm), intent(in) :: comm
    integer :: ferry_comm_rank
    ferry_comm_rank = c_comm_rank(comm%handle)
  end function

  function ferry_comm_size(comm)
    type(ferry_comm), intent(in) :: comm
    integer :: ferry_comm_size
    ferry_comm_size = c_comm_size(comm%handle)
  end function

  function ferry_comm_local_rank(comm)
    type(ferry_comm), intent(in) :: comm
    integer :: ferry_comm_local_rank
    ferry_comm_local_rank = c_comm_local_rank(comm%handle)
  end function

  function ferry_comm_local_size(comm)
    type(ferry_comm), intent(in) :: comm
    integer :: ferry_comm_local_size
    ferry_comm_local_size = c_comm_local_size(comm%handle)
  end function

  function ferry_comm_node_count(comm)
    type(ferry_comm), intent(in) :: comm
    integer :: ferry_comm_node_count
    ferry_comm_node_count = c_comm_node_count(comm%handle)
  end function

  subroutine ferry_comm_barrier(comm, stat)
    type(ferry_comm), intent(in) :: comm
    integer, intent(out), optional :: stat
    call check(c_comm_barrier(comm%handle), stat)
  end subroutine

  subroutine ferry_comm_all_gather(comm, mine, bytes, gathered, stat)
    type(ferry_comm), intent(in) :: comm
    type(c_ptr), intent(in) :: mine, gathered
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_comm_all_gather(comm%handle, mine, bytes, gathered), stat)
  end subroutine

  subroutine ferry_comm_abort(comm, message, status)
    type(ferry_comm), intent(in) :: comm
    character(*), intent(in) :: message
    integer, intent(in) :: status
    call c_comm_abort(comm%handle, to_c(message), status)
  end subroutine

  ! A rank that sees no GPU gets `ferry_host`, unless one is required.
  subroutine ferry_place(comm, ordinal, require_gpu, sharers, stat)
    type(ferry_comm), intent(in) :: comm
    integer, intent(out) :: ordinal
    logical, intent(in), optional :: require_gpu
    integer, intent(out), optional :: sharers
    integer, intent(out), optional :: stat
    integer :: required, sharing
    required = 0
    sharing = 0
    if (present(require_gpu)) required = merge(1, 0, require_gpu)
    call check(c_place(comm%handle, required, ordinal, sharing), stat)
    if (present(sharers)) sharers = sharing
  end subroutine

  subroutine ferry_context_create(ordinal, context, stat)
    integer, intent(in) :: ordinal
    type(ferry_context), intent(out) :: context
    integer, intent(out), optional :: stat
    call check(c_context_create(ordinal, context%handle), stat)
  end subroutine

  subroutine ferry_context_make_current(context, stat)
    type(ferry_context), intent(in) :: context
    integer, intent(out), optional :: stat
    call check(c_context_make_current(context%handle), stat)
  end subroutine

  subroutine ferry_device_allocate(context, bytes, memory, stat)
    type(ferry_context), intent(in) :: context
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr), intent(out) :: memory
    integer, intent(out), optional :: stat
    call check(c_device_allocate(context%handle, bytes, memory), stat)
  end subroutine

  subroutine ferry_pin(context, memory, bytes, stat)
    type(ferry_context), intent(in) :: context
    type(c_ptr), intent(in) :: memory
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_pin(context%handle, memory, bytes), stat)
  end subroutine

  subroutine ferry_release(context, memory, stat)
    type(ferry_context), intent(in) :: context
    type(c_ptr), intent(in) :: memory
    integer, intent(out), optional :: stat
    call check(c_release(context%handle, memory), stat)
  end subroutine

  ! The address `bytes` further on, for device memory, which Fortran cannot index.
  function ferry_offset(memory, bytes)
    type(c_ptr), intent(in) :: memory
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr) :: ferry_offset
    ferry_offset = transfer(transfer(memory, 0_c_intptr_t) + bytes, memory)
  end function

  subroutine ferry_stream_create(context, stream, stat)
    type(ferry_context), intent(in) :: context
    type(ferry_stream), intent(out) :: stream
    integer, intent(out), optional :: stat
    call check(c_stream_create(context%handle, stream%handle), stat)
  end subroutine

  subroutine ferry_stream_borrow(context, native, stream, stat)
    type(ferry_context), intent(in) :: context
    type(c_ptr), intent(in) :: native
    type(ferry_stream), intent(out) :: stream
    integer, intent(out), optional :: stat
    call check(c_stream_borrow(context%handle, native, stream%handle), stat)
  end subroutine

  function ferry_stream_native(stream)
    type(ferry_stream), intent(in) :: stream
    type(c_ptr) :: ferry_stream_native
    ferry_stream_native = c_stream_native(stream%handle)
  end function

  subroutine ferry_stream_synchronize(stream, stat)
    type(ferry_stream), intent(in) :: stream
    integer, intent(out), optional :: stat
    call check(c_stream_synchronize(stream%handle), stat)
  end subroutine

  subroutine ferry_copy(stream, to, from, bytes, stat)
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: to, from
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_copy(stream%handle, to, from, bytes), stat)
  end subroutine

  subroutine ferry_upload(stream, to, from, bytes, stat)
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: to, from
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_upload(stream%handle, to, from, bytes), stat)
  end subroutine

  subroutine ferry_download(stream, to, from, bytes, stat)
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: to, from
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_download(stream%handle, to, from, bytes), stat)
  end subroutine

  subroutine ferry_copy_strided(stream, to, to_pitch, from, from_pitch, bytes, runs, stat)
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: to, from
    integer(c_size_t), intent(in) :: to_pitch, from_pitch, bytes, runs
    integer, intent(out), optional :: stat
    call check(c_copy_strided(stream%handle, to, to_pitch, from, from_pitch, bytes, runs), stat)
  end subroutine

  subroutine ferry_kernel_load(context, file, name, kernel, stat)
    type(ferry_context), intent(in) :: context
    character(*), intent(in) :: file, name
    type(ferry_kernel), intent(out) :: kernel
    integer, intent(out), optional :: stat
    call check(c_kernel_load(context%handle, to_c(file), to_c(name), kernel%handle), stat)
  end subroutine

  subroutine ferry_kernel_launch(kernel, stream, grid, threads, arguments, stat)
    type(ferry_kernel), intent(in) :: kernel
    type(ferry_stream), intent(in) :: stream
    integer, intent(in) :: grid(3), threads(3)
    type(c_ptr), intent(in) :: arguments(:)
    integer, intent(out), optional :: stat
    call check(c_kernel_launch(kernel%handle, stream%handle, grid, threads, arguments, &
                               size(arguments)), stat)
  end subroutine

  ! Each rank has one endpoint, so endpoints and ranks have the same numbers.
  subroutine ferry_fabric_create(comm, context, fabric, transport, stat)
    type(ferry_comm), intent(in) :: comm
    type(ferry_context), intent(in) :: context
    type(ferry_fabric), intent(out) :: fabric
    character(*), intent(in), optional :: transport
    integer, intent(out), optional :: stat
    character(:), allocatable :: chosen
    chosen = "auto"
    if (present(transport)) chosen = transport
    call check(c_fabric_create(comm%handle, [context%handle], 1, to_c(chosen), fabric%handle), stat)
  end subroutine

  function ferry_fabric_transport(fabric, from, to)
    type(ferry_fabric), intent(in) :: fabric
    integer, intent(in) :: from, to
    character(:), allocatable :: ferry_fabric_transport
    ferry_fabric_transport = from_c(c_fabric_transport(fabric%handle, from, to))
  end function

  subroutine ferry_fabric_synchronize(fabric, stream, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_stream), intent(in) :: stream
    integer, intent(out), optional :: stat
    call check(c_fabric_synchronize(fabric%handle, stream%handle), stat)
  end subroutine

  subroutine ferry_window_create(fabric, buffer, window, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(c_ptr), intent(in) :: buffer
    type(ferry_window), intent(out) :: window
    integer, intent(out), optional :: stat
    window%viewer = c_fabric_first_local(fabric%handle)
    call check(c_window_create(fabric%handle, buffer, window%handle), stat)
  end subroutine

  subroutine ferry_window_pointer(window, owner, address, stat)
    type(ferry_window), intent(in) :: window
    integer, intent(in) :: owner
    type(c_ptr), intent(out) :: address
    integer, intent(out), optional :: stat
    call check(c_window_pointer(window%handle, window%viewer, owner, address), stat)
  end subroutine

  subroutine ferry_signal_create(fabric, stream, peers, signal, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_stream), intent(in) :: stream
    integer, intent(in) :: peers(:)
    type(ferry_signal), intent(out) :: signal
    integer, intent(out), optional :: stat
    integer(c_int), target :: listed(size(peers) + 1)
    type(c_signal_plan) :: plan
    listed(:size(peers)) = peers
    plan = c_signal_plan(stream%handle, c_loc(listed), size(peers))
    call check(c_signal_create(fabric%handle, plan, signal%handle), stat)
  end subroutine

  subroutine ferry_signal_post(signal, stat)
    type(ferry_signal), intent(in) :: signal
    integer, intent(out), optional :: stat
    call check(c_signal_post(signal%handle), stat)
  end subroutine

  subroutine ferry_signal_wait(signal, stat)
    type(ferry_signal), intent(in) :: signal
    integer, intent(out), optional :: stat
    call check(c_signal_wait(signal%handle), stat)
  end subroutine

  subroutine ferry_file_open(context, name, access, file, mode, stat)
    type(ferry_context), intent(in) :: context
    character(*), intent(in) :: name
    integer, intent(in) :: access
    type(ferry_file), intent(out) :: file
    character(*), intent(in), optional :: mode
    integer, intent(out), optional :: stat
    character(:), allocatable :: chosen
    chosen = "auto"
    if (present(mode)) chosen = mode
    call check(c_file_open(context%handle, to_c(name), access, to_c(chosen), file%handle), stat)
  end subroutine

  subroutine ferry_file_read(file, stream, device, bytes, offset, stat)
    type(ferry_file), intent(in) :: file
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: device
    integer(c_size_t), intent(in) :: bytes
    integer(c_int64_t), intent(in) :: offset
    integer, intent(out), optional :: stat
    call check(c_file_read(file%handle, stream%handle, device, bytes, offset), stat)
  end subroutine

  subroutine ferry_file_write(file, stream, device, bytes, offset, stat)
    type(ferry_file), intent(in) :: file
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: device
    integer(c_size_t), intent(in) :: bytes
    integer(c_int64_t), intent(in) :: offset
    integer, intent(out), optional :: stat
    call check(c_file_write(file%handle, stream%handle, device, bytes, offset), stat)
  end subroutine

  subroutine ferry_file_flush(file, stat)
    type(ferry_file), intent(in) :: file
    integer, intent(out), optional :: stat
    call check(c_file_flush(file%handle), stat)
  end subroutine

  function ferry_file_path(file)
    type(ferry_file), intent(in) :: file
    character(:), allocatable :: ferry_file_path
    ferry_file_path = from_c(c_file_path(file%handle))
  end function

  function ferry_file_reason(file)
    type(ferry_file), intent(in) :: file
    character(:), allocatable :: ferry_file_reason
    ferry_file_reason = from_c(c_file_reason(file%handle))
  end function

  subroutine destroy_comm(comm)
    type(ferry_comm), intent(inout) :: comm
    call c_comm_destroy(comm%handle)
    comm%handle = c_null_ptr
  end subroutine

  subroutine destroy_context(context)
    type(ferry_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  subroutine destroy_stream(stream)
    type(ferry_stream), intent(inout) :: stream
    call c_stream_destroy(stream%handle)
    stream%handle = c_null_ptr
  end subroutine

  subroutine destroy_kernel(kernel)
    type(ferry_kernel), intent(inout) :: kernel
    call c_kernel_destroy(kernel%handle)
    kernel%handle = c_null_ptr
  end subroutine

  subroutine destroy_fabric(fabric)
    type(ferry_fabric), intent(inout) :: fabric
    call c_fabric_destroy(fabric%handle)
    fabric%handle = c_null_ptr
  end subroutine

  subroutine destroy_exchange(exchange)
    type(ferry_exchange), intent(inout) :: exchange
    call c_exchange_destroy(exchange%handle)
    exchange%handle = c_null_ptr
  end subroutine

  subroutine destroy_window(window)
    type(ferry_window), intent(inout) :: window
    call c_window_destroy(window%handle)
    window%handle = c_null_ptr
  end subroutine

  subroutine destroy_signal(signal)
    type(ferry_signal), intent(inout) :: signal
    call c_signal_destroy(signal%handle)
    signal%handle = c_null_ptr
  end subroutine

  subroutine destroy_file(file)
    type(ferry_file), intent(inout) :: file
    call c_file_close(file%handle)
    file%handle = c_null_ptr
  end subroutine
end module
