! The functions and structs of ferry.h, as they are. Programs use the module `ferry`.
module ferry_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_device_info
    character(kind=c_char) :: uuid(48), name(256), pci_address(32), network_adapter(64)
    integer(c_size_t) :: memory_bytes, l2_bytes, shared_bytes_per_block
    integer(c_size_t) :: shared_bytes_per_block_opt_in, shared_bytes_per_multiprocessor
    integer(c_int64_t) :: peers
    integer(c_int) :: capability_major, capability_minor, multiprocessors
    integer(c_int) :: clock_khz, memory_clock_khz, memory_bus_bits, warp_size
    integer(c_int) :: max_threads_per_block, max_threads_per_multiprocessor
    integer(c_int) :: registers_per_multiprocessor, max_block(3), max_grid(3)
    integer(c_int) :: numa_node, supports_rdma
    integer(c_size_t) :: constant_bytes, max_pitch_bytes, texture_alignment
    integer(c_int) :: registers_per_block, overlaps_copies, kernel_time_limit
  end type

  ! `count` runs of `bytes`, whose starts lie `pitch` bytes apart, to or from the rank `peer`.
  type, bind(c) :: ferry_block
    integer(c_int) :: peer
    type(c_ptr) :: data
    integer(c_size_t) :: bytes
    integer(c_size_t) :: count = 1
    integer(c_size_t) :: pitch = 0
  end type

  type, bind(c) :: c_plan
    type(c_ptr) :: stream, sends, receives
    integer(c_int) :: send_count, receive_count
  end type

  type, bind(c) :: c_signal_plan
    type(c_ptr) :: stream, peers
    integer(c_int) :: peer_count
  end type

  interface
    type(c_ptr) function c_last_error() bind(c, name="ferry_last_error")
      import
    end function
    type(c_ptr) function c_version() bind(c, name="ferry_version")
      import
    end function
    integer(c_int) function c_device_count() bind(c, name="ferry_device_count")
      import
    end function
    integer(c_int) function c_device_describe(ordinal, info, bytes) &
        bind(c, name="ferry_device_describe")
      import
      integer(c_int), value :: ordinal
      type(c_device_info), intent(out) :: info
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_bind_near(ordinal) bind(c, name="ferry_bind_near")
      import
      integer(c_int), value :: ordinal
    end function
    integer(c_int) function c_comm_self(comm) bind(c, name="ferry_comm_self")
      import
      type(c_ptr), intent(out) :: comm
    end function
    integer(c_int) function c_comm_world(comm) bind(c, name="ferry_comm_world")
      import
      type(c_ptr), intent(out) :: comm
    end function
    integer(c_int) function c_comm_from_mpi(handle, comm) bind(c, name="ferry_comm_from_mpi")
      import
      integer(c_int), value :: handle
      type(c_ptr), intent(out) :: comm
    end function
    subroutine c_comm_destroy(comm) bind(c, name="ferry_comm_destroy")
      import
      type(c_ptr), value :: comm
    end subroutine
    integer(c_int) function c_comm_rank(comm) bind(c, name="ferry_comm_rank")
      import
      type(c_ptr), value :: comm
    end function
    integer(c_int) function c_comm_size(comm) bind(c, name="ferry_comm_size")
      import
      type(c_ptr), value :: comm
    end function
    integer(c_int) function c_comm_local_rank(comm) bind(c, name="ferry_comm_local_rank")
      import
      type(c_ptr), value :: comm
    end function
    integer(c_int) function c_comm_local_size(comm) bind(c, name="ferry_comm_local_size")
      import
      type(c_ptr), value :: comm
    end function
    integer(c_int) function c_comm_node_count(comm) bind(c, name="ferry_comm_node_count")
      import
      type(c_ptr), value :: comm
    end function
    integer(c_int) function c_comm_barrier(comm) bind(c, name="ferry_comm_barrier")
      import
      type(c_ptr), value :: comm
    end function
    integer(c_int) function c_comm_all_gather(comm, mine, bytes, gathered) &
        bind(c, name="ferry_comm_all_gather")
      import
      type(c_ptr), value :: comm, mine, gathered
      integer(c_size_t), value :: bytes
    end function
    subroutine c_comm_abort(comm, message, status) bind(c, name="ferry_comm_abort")
      import
      type(c_ptr), value :: comm
      character(kind=c_char), intent(in) :: message(*)
      integer(c_int), value :: status
    end subroutine
    integer(c_int) function c_place(comm, require_gpu, ordinal, sharers) bind(c, name="ferry_place")
      import
      type(c_ptr), value :: comm
      integer(c_int), value :: require_gpu
      integer(c_int), intent(out) :: ordinal, sharers
    end function
    integer(c_int) function c_context_create(ordinal, context) bind(c, name="ferry_context_create")
      import
      integer(c_int), value :: ordinal
      type(c_ptr), intent(out) :: context
    end function
    subroutine c_context_destroy(context) bind(c, name="ferry_context_destroy")
      import
      type(c_ptr), value :: context
    end subroutine
    integer(c_int) function c_context_make_current(context) &
        bind(c, name="ferry_context_make_current")
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_device_allocate(context, bytes, memory) &
        bind(c, name="ferry_device_allocate")
      import
      type(c_ptr), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    integer(c_int) function c_pinned_allocate(context, bytes, memory) &
        bind(c, name="ferry_pinned_allocate")
      import
      type(c_ptr), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    integer(c_int) function c_pin(context, memory, bytes) bind(c, name="ferry_pin")
      import
      type(c_ptr), value :: context, memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_release(context, memory) bind(c, name="ferry_release")
      import
      type(c_ptr), value :: context, memory
    end function
    integer(c_int) function c_stream_create(context, stream) bind(c, name="ferry_stream_create")
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(out) :: stream
    end function
    integer(c_int) function c_stream_borrow(context, native, stream) &
        bind(c, name="ferry_stream_borrow")
      import
      type(c_ptr), value :: context, native
      type(c_ptr), intent(out) :: stream
    end function
    subroutine c_stream_destroy(stream) bind(c, name="ferry_stream_destroy")
      import
      type(c_ptr), value :: stream
    end subroutine
    type(c_ptr) function c_stream_native(stream) bind(c, name="ferry_stream_native")
      import
      type(c_ptr), value :: stream
    end function
    integer(c_int) function c_stream_synchronize(stream) bind(c, name="ferry_stream_synchronize")
      import
      type(c_ptr), value :: stream
    end function
    integer(c_int) function c_copy(stream, to, from, bytes) bind(c, name="ferry_copy")
      import
      type(c_ptr), value :: stream, to, from
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_upload(stream, to, from, bytes) bind(c, name="ferry_upload")
      import
      type(c_ptr), value :: stream, to, from
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_download(stream, to, from, bytes) bind(c, name="ferry_download")
      import
      type(c_ptr), value :: stream, to, from
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_copy_strided(stream, to, to_pitch, from, from_pitch, bytes, runs) &
        bind(c, name="ferry_copy_strided")
      import
      type(c_ptr), value :: stream, to, from
      integer(c_size_t), value :: to_pitch, from_pitch, bytes, runs
    end function
    integer(c_int) function c_kernel_load(context, file, name, kernel) &
        bind(c, name="ferry_kernel_load")
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: file(*), name(*)
      type(c_ptr), intent(out) :: kernel
    end function
    subroutine c_kernel_destroy(kernel) bind(c, name="ferry_kernel_destroy")
      import
      type(c_ptr), value :: kernel
    end subroutine
    integer(c_int) function c_kernel_launch(kernel, stream, grid, threads, arguments, number) &
        bind(c, name="ferry_kernel_launch")
      import
      type(c_ptr), value :: kernel, stream
      integer(c_int), intent(in) :: grid(3), threads(3)
      type(c_ptr), intent(in) :: arguments(*)
      integer(c_int), value :: number
    end function
    integer(c_int) function c_fabric_create(comm, endpoints, number, transport, fabric) &
        bind(c, name="ferry_fabric_create")
      import
      type(c_ptr), value :: comm
      type(c_ptr), intent(in) :: endpoints(*)
      integer(c_int), value :: number
      character(kind=c_char), intent(in) :: transport(*)
      type(c_ptr), intent(out) :: fabric
    end function
    subroutine c_fabric_destroy(fabric) bind(c, name="ferry_fabric_destroy")
      import
      type(c_ptr), value :: fabric
    end subroutine
    type(c_ptr) function c_fabric_transport(fabric, from, to) bind(c, name="ferry_fabric_transport")
      import
      type(c_ptr), value :: fabric
      integer(c_int), value :: from, to
    end function
    integer(c_int) function c_fabric_synchronize(fabric, stream) &
        bind(c, name="ferry_fabric_synchronize")
      import
      type(c_ptr), value :: fabric, stream
    end function
    integer(c_int) function c_exchange_create(fabric, plan, exchange) &
        bind(c, name="ferry_exchange_create")
      import
      type(c_ptr), value :: fabric
      type(c_plan), intent(in) :: plan
      type(c_ptr), intent(out) :: exchange
    end function
    subroutine c_exchange_destroy(exchange) bind(c, name="ferry_exchange_destroy")
      import
      type(c_ptr), value :: exchange
    end subroutine
    integer(c_int) function c_exchange_start(exchange) bind(c, name="ferry_exchange_start")
      import
      type(c_ptr), value :: exchange
    end function
    integer(c_int) function c_exchange_finish(exchange) bind(c, name="ferry_exchange_finish")
      import
      type(c_ptr), value :: exchange
    end function
    integer(c_int) function c_window_create(fabric, buffer, window) &
        bind(c, name="ferry_window_create")
      import
      type(c_ptr), value :: fabric
      type(c_ptr), intent(in) :: buffer
      type(c_ptr), intent(out) :: window
    end function
    subroutine c_window_destroy(window) bind(c, name="ferry_window_destroy")
      import
      type(c_ptr), value :: window
    end subroutine
    integer(c_int) function c_window_pointer(window, viewer, owner, address) &
        bind(c, name="ferry_window_pointer")
      import
      type(c_ptr), value :: window
      integer(c_int), value :: viewer, owner
      type(c_ptr), intent(out) :: address
    end function
    integer(c_int) function c_fabric_first_local(fabric) bind(c, name="ferry_fabric_first_local")
      import
      type(c_ptr), value :: fabric
    end function
    integer(c_int) function c_signal_create(fabric, plan, signal) &
        bind(c, name="ferry_signal_create")
      import
      type(c_ptr), value :: fabric
      type(c_signal_plan), intent(in) :: plan
      type(c_ptr), intent(out) :: signal
    end function
    subroutine c_signal_destroy(signal) bind(c, name="ferry_signal_destroy")
      import
      type(c_ptr), value :: signal
    end subroutine
    integer(c_int) function c_signal_post(signal) bind(c, name="ferry_signal_post")
      import
      type(c_ptr), value :: signal
    end function
    integer(c_int) function c_signal_wait(signal) bind(c, name="ferry_signal_wait")
      import
      type(c_ptr), value :: signal
    end function
    integer(c_int) function c_file_open(context, name, access, mode, file) &
        bind(c, name="ferry_file_open")
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: name(*), mode(*)
      integer(c_int), value :: access
      type(c_ptr), intent(out) :: file
    end function
    subroutine c_file_close(file) bind(c, name="ferry_file_close")
      import
      type(c_ptr), value :: file
    end subroutine
    integer(c_int) function c_file_read(file, stream, device, bytes, offset) &
        bind(c, name="ferry_file_read")
      import
      type(c_ptr), value :: file, stream, device
      integer(c_size_t), value :: bytes
      integer(c_int64_t), value :: offset
    end function
    integer(c_int) function c_file_write(file, stream, device, bytes, offset) &
        bind(c, name="ferry_file_write")
      import
      type(c_ptr), value :: file, stream, device
      integer(c_size_t), value :: bytes
      integer(c_int64_t), value :: offset
    end function
    integer(c_int) function c_file_flush(file) bind(c, name="ferry_file_flush")
      import
      type(c_ptr), value :: file
    end function
    type(c_ptr) function c_file_path(file) bind(c, name="ferry_file_path")
      import
      type(c_ptr), value :: file
    end function
    type(c_ptr) function c_file_reason(file) bind(c, name="ferry_file_reason")
      import
      type(c_ptr), value :: file
    end function
  end interface
end module
