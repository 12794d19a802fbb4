! Grids, subarrays, paths and reductions in Fortran, on any number of ranks.
program halos
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none

  integer(c_size_t), parameter :: element = 8, bytes = 5 * 4 * element
  type(ferry_comm) :: ranks
  type(ferry_context) :: context
  type(ferry_stream) :: stream
  type(ferry_fabric) :: fabric
  type(ferry_grid) :: grid
  type(ferry_subdomain) :: part
  type(ferry_exchange) :: halo
  type(c_ptr) :: arrays(2)
  integer :: me, total, gpu, above, below, beside

  call ferry_comm_world(ranks)
  call ferry_place(ranks, gpu)
  call ferry_context_create(gpu, context)
  call ferry_stream_create(context, stream)
  call ferry_fabric_create(ranks, context, fabric, "auto:nccl")
  me = ferry_comm_rank(ranks)
  total = ferry_comm_size(ranks)

  call ferry_grid_create([ferry_axis(3, 1), ferry_axis(2 * total, periodic=.true.)], total, grid)
  call ferry_grid_subdomain(grid, me, part)
  call expect(all(part%extents == [5, 4] .and. part%first == [0, 2 * me]), "the subdomain")
  call expect(all(part%ranks == [1, total] .and. part%position == [0, me]), "the position")
  call ferry_grid_neighbour(grid, me, 2, 1, above)
  call ferry_grid_neighbour(grid, me, 2, -1, below)
  call ferry_grid_neighbour(grid, me, 1, 1, beside)
  call expect(beside == ferry_no_peer, "the edge")
  call ferry_device_allocate(context, bytes, arrays(1))
  call ferry_device_allocate(context, bytes, arrays(2))

  call ferry_halo_create(fabric, stream, grid, element, arrays, halo)
  call check_rows(arrays(2))
  call ferry_destroy(halo)
  call ferry_exchange_create(fabric, stream, [row(below, 1, 1), row(above, 2, 2), &
                                              ferry_subarray(beside, c_null_ptr, element)], &
                             [row(below, 0, 2), row(above, 3, 1)], halo, buffers=arrays)
  call check_rows(arrays(1))
  call check_reductions()
  call report()

  call ferry_destroy(halo)
  call ferry_destroy(grid)
  call ferry_destroy(fabric)
  call ferry_destroy(stream)
  call ferry_destroy(context)
  call ferry_destroy(ranks)

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) call ferry_comm_abort(ranks, what // " failed", 1)
  end subroutine

  type(ferry_subarray) function row(peer, y, tag)
    integer, intent(in) :: peer, y, tag
    row = ferry_subarray(peer, arrays(1), element, part%extents, [1, y], [3, 1], tag)
  end function

  subroutine check_rows(array)
    type(c_ptr), intent(in) :: array
    real(c_double), target :: values(0:4, 0:3)
    values = 0
    values(1:3, 1) = 100 * me + [1, 2, 3]
    values(1:3, 2) = 100 * me + [11, 12, 13]
    call ferry_upload(stream, array, c_loc(values), bytes)
    call ferry_exchange_start(halo, buffer=array)
    call ferry_fabric_progress(fabric)
    call ferry_exchange_finish(halo)
    call ferry_download(stream, c_loc(values), array, bytes)
    call expect(all(nint(values(1:3, 0)) == 100 * modulo(me - 1, total) + [11, 12, 13]), "below")
    call expect(all(nint(values(1:3, 3)) == 100 * modulo(me + 1, total) + [1, 2, 3]), "above")
  end subroutine

  subroutine check_reductions()
    type(ferry_reduction) :: largest
    real(c_double), target :: values(7)
    integer, target :: number
    integer(c_int64_t) :: pair(2)
    call ferry_reduction_create(fabric, stream, arrays(1), arrays(2), 7, ferry_float64, &
                                ferry_maximum, largest)
    call ferry_reduction_run(largest)
    call ferry_download(stream, c_loc(values), arrays(2), 7 * element)
    call expect(nint(values(7)) == 100 * (total - 1) + 1, "the maximum")
    call ferry_destroy(largest)
    number = me
    call ferry_comm_broadcast(ranks, c_loc(number), c_sizeof(number), total - 1)
    call ferry_comm_all_reduce(ranks, number, ferry_sum)
    call expect(number == total * (total - 1), "the sum")
    pair = [me, -me]
    call ferry_comm_all_reduce(ranks, pair, ferry_minimum)
    call expect(all(pair == [0, 1 - total]), "the minimum")
  end subroutine

  subroutine report()
    type(ferry_path), allocatable :: paths(:)
    type(ferry_fallback), allocatable :: fallbacks(:)
    character(:), allocatable :: left, graph
    allocate (paths, source=ferry_exchange_paths(halo))
    allocate (fallbacks, source=ferry_fabric_fallbacks(fabric))
    call expect(paths(1)%to == me .and. index(paths(1)%reason, "not nccl") > 0, "the reason")
    call expect(paths(1)%transport == ferry_exchange_transports(halo), "the path")
    left = "none"
    if (size(fallbacks) > 0) left = fallbacks(1)%transport
    graph = "graph"
    if (ferry_exchange_capture_obstacle(halo) /= "") graph = "no graph"
    if (me == 0) print "(5a)", paths(1)%transport, ", fallback from ", left, ", ", graph
  end subroutine
end program
