! The Fortran module, in a program of two ranks that has started MPI itself.
program own_mpi
  use, intrinsic :: iso_c_binding
  use ferry
  use mpi_f08
  implicit none

  type(ferry_comm) :: ranks
  type(ferry_context) :: context
  type(ferry_stream) :: stream
  integer :: me, gpu, sharers

  call mpi_init()
  call ferry_comm_from_mpi(mpi_comm_world%mpi_val, ranks)
  me = ferry_comm_rank(ranks)
  call ferry_place(ranks, gpu, sharers=sharers)
  call expect(gpu == me .and. sharers == 1, "placement")
  call ferry_context_create(gpu, context)
  call ferry_stream_create(context, stream)

  call inventory_arrives_whole()
  call arrays_have_their_shape_and_size()
  call a_window_and_a_file_carry_data()

  call ferry_destroy(stream)
  call ferry_destroy(context)
  call ferry_destroy(ranks)
  call mpi_finalize()
  if (me == 0) print "(a)", "passed"

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) call ferry_comm_abort(ranks, what // " failed", 1)
  end subroutine

  subroutine inventory_arrives_whole()
    type(ferry_device_info) :: info
    integer :: status
    call ferry_device_describe(1, info)
    call expect(info%name == "Emulated GPU" .and. info%pci_address == "ffff:01:00.0", "names")
    call expect(info%l2_bytes == 50 * 2**20 .and. info%multiprocessors == 132, "sizes")
    call expect(all(info%max_block == [1024, 1024, 64]) .and. info%numa_node == -1, "limits")
    call expect(size(info%peers) == 1 .and. all(info%peers == 0), "peers")
    call ferry_device_describe(7, info, status)
    call expect(status == ferry_error_invalid_argument, "the status")
    call expect(index(ferry_last_error(), "no GPU 7") > 0, "the message")
  end subroutine

  subroutine arrays_have_their_shape_and_size()
    complex(c_double_complex), pointer :: waves(:, :), copy(:, :)
    integer(c_int8_t), pointer :: seven(:, :, :, :, :, :, :)
    real, pointer :: none(:), vast(:, :, :)
    integer :: status
    call ferry_allocate_pinned(context, waves, [3, 5], lower=[-1, 0])
    call ferry_allocate_pinned(context, copy, [3, 5])
    call expect(all(lbound(waves) == [-1, 0] .and. ubound(waves) == [1, 4]), "bounds")
    waves = (1, 2)
    waves(1, 4) = (3, 4)
    ! The driver refuses a copy that leaves its allocation.
    call ferry_copy(stream, c_loc(copy), c_loc(waves), 15 * 16_c_size_t)
    call ferry_stream_synchronize(stream)
    call expect(all(copy == waves), "the copy")
    call ferry_deallocate_pinned(context, waves)
    call expect(.not. associated(waves), "deallocation")
    call ferry_allocate_pinned(context, seven, [1, 2, 1, 2, 1, 2, 3])
    call expect(size(seven) == 24 .and. is_contiguous(seven), "rank 7")
    call ferry_allocate_pinned(context, none, [0])
    call expect(size(none) == 0, "an empty array")
    call ferry_deallocate_pinned(context, none)
    call ferry_allocate_pinned(context, vast, [huge(0), huge(0), huge(0)], stat=status)
    call expect(status == ferry_error_out_of_memory .and. .not. associated(vast), "overflow")
  end subroutine

  ! Each rank puts its number in the other's memory, and that goes into a shared file.
  subroutine a_window_and_a_file_carry_data()
    type(ferry_fabric) :: fabric
    type(ferry_window) :: window
    type(ferry_signal) :: signal
    type(ferry_file) :: file
    type(c_ptr) :: mine, theirs
    integer(c_int), target :: values(2)
    call ferry_device_allocate(context, 8_c_size_t, mine)
    call ferry_fabric_create(ranks, context, fabric, transport="ipc")
    call ferry_window_create(fabric, mine, window)
    call ferry_signal_create(fabric, stream, [1 - me], signal)
    call ferry_window_pointer(window, 1 - me, theirs)
    values = 40 + me
    call ferry_upload(stream, theirs, c_loc(values), 4_c_size_t)
    call ferry_signal_post(signal)
    call ferry_signal_wait(signal)

    call ferry_file_open(context, "numbers", ferry_update, file, mode="staged")
    call ferry_file_write(file, stream, mine, 4_c_size_t, 4_c_int64_t * me)
    call ferry_comm_barrier(ranks)
    call ferry_file_read(file, stream, mine, 8_c_size_t, 0_c_int64_t)
    call ferry_download(stream, c_loc(values), mine, 8_c_size_t)
    call expect(all(values == [41, 40]) .and. ferry_file_path(file) == "staged", "the file")
    call ferry_destroy(file)
    call ferry_destroy(signal)
    call ferry_destroy(window)
    call ferry_destroy(fabric)
  end subroutine
end program
