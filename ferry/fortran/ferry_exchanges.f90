! Exchanges of blocks, subarrays and halos, and their paths. Programs use the module `ferry`.
module ferry_exchanges
  use ferry_exchanges_c
  use ferry_handles
  implicit none
  private
  public :: ferry_no_peer, ferry_subarray, ferry_axis, ferry_grid, ferry_subdomain, ferry_path
  public :: ferry_fallback, ferry_exchange_create, ferry_exchange_start, ferry_exchange_finish
  public :: ferry_exchange_transports, ferry_exchange_paths, ferry_exchange_capture_obstacle
  public :: ferry_fabric_progress, ferry_fabric_fallbacks, ferry_grid_create, ferry_grid_subdomain
  public :: ferry_grid_neighbour, ferry_halo_create, ferry_destroy

  integer, parameter :: ferry_no_peer = -32768

  ! With `ranks` 0, ferry chooses the number of parts that the axis is cut into.
  type :: ferry_axis
    integer :: points
    integer :: ranks = 0
    integer :: halo = 1
    logical :: periodic = .false.
  end type

  type :: ferry_grid
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Each array has an entry for each axis. `position` and `first` count from 0.
  type :: ferry_subdomain
    integer(c_size_t) :: elements = 0
    integer, allocatable :: ranks(:), position(:), first(:), size(:), extents(:)
  end type

  type :: ferry_path
    integer :: from, to
    logical :: packed
    character(:), allocatable :: transport, reason
  end type

  type :: ferry_fallback
    character(:), allocatable :: transport, reason
  end type

  interface ferry_subarray
    module procedure box_of_array, contiguous_bytes
  end interface

  interface ferry_exchange_create
    module procedure create_from_blocks, create_from_subarrays
  end interface

  interface ferry_destroy
    module procedure destroy_grid
  end interface

contains

  ! `start` counts from 0, as in MPI_Type_create_subarray.
  function box_of_array(peer, array, element_bytes, extents, start, sizes, tag) result(box)
    integer, intent(in) :: peer, extents(:), start(:), sizes(:)
    type(c_ptr), intent(in) :: array
    integer(c_size_t), intent(in) :: element_bytes
    integer, intent(in), optional :: tag
    type(ferry_subarray) :: box
    box = contiguous_bytes(peer, array, element_bytes, tag)
    box%axes = size(extents)
    ! Making the exchange refuses a count of axes that is out of range.
    if (size(start) /= box%axes .or. size(sizes) /= box%axes .or. any(extents < 0)) box%axes = -1
    if (box%axes < 0 .or. box%axes > axis_limit) return
    box%extents(:box%axes) = extents
    box%start(:box%axes) = start
    box%size(:box%axes) = sizes
  end function

  function contiguous_bytes(peer, array, bytes, tag) result(box)
    integer, intent(in) :: peer
    type(c_ptr), intent(in) :: array
    integer(c_size_t), intent(in) :: bytes
    integer, intent(in), optional :: tag
    type(ferry_subarray) :: box
    box = ferry_subarray(peer, 0, array, bytes, 0, 0, 0, 0)
    if (present(tag)) box%tag = tag
  end function

  subroutine create_from_blocks(fabric, stream, sends, receives, exchange, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_stream), intent(in) :: stream
    type(ferry_block), intent(in) :: sends(:), receives(:)
    type(ferry_exchange), intent(out) :: exchange
    integer, intent(out), optional :: stat
    type(ferry_block), target :: outgoing(size(sends) + 1), incoming(size(receives) + 1)
    type(c_plan) :: plan
    outgoing(:size(sends)) = sends
    incoming(:size(receives)) = receives
    plan = c_plan(stream%handle, c_loc(outgoing), c_loc(incoming), size(sends), size(receives))
    call check(c_exchange_create(fabric%handle, plan, exchange%handle), stat)
  end subroutine

  subroutine create_from_subarrays(fabric, stream, sends, receives, exchange, buffers, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_stream), intent(in) :: stream
    type(ferry_subarray), intent(in) :: sends(:), receives(:)
    type(ferry_exchange), intent(out) :: exchange
    type(c_ptr), intent(in), optional :: buffers(:)
    integer, intent(out), optional :: stat
    type(ferry_subarray), target :: outgoing(size(sends) + 1), incoming(size(receives) + 1)
    type(c_ptr), allocatable, target :: listed(:)
    type(c_subarray_plan) :: plan
    outgoing(:size(sends)) = sends
    incoming(:size(receives)) = receives
    plan = c_subarray_plan(stream%handle, c_loc(outgoing), c_loc(incoming), size(sends), &
                           size(receives), c_null_ptr, 0)
    if (present(buffers)) then
      listed = [buffers, c_null_ptr]
      plan%buffers = c_loc(listed)
      plan%buffer_count = size(buffers)
    end if
    call check(c_exchange_create_subarrays(fabric%handle, plan, exchange%handle), stat)
  end subroutine

  subroutine ferry_exchange_start(exchange, stat, buffer)
    type(ferry_exchange), intent(in) :: exchange
    integer, intent(out), optional :: stat
    type(c_ptr), intent(in), optional :: buffer
    if (present(buffer)) then
      call check(c_exchange_start_on(exchange%handle, buffer), stat)
    else
      call check(c_exchange_start(exchange%handle), stat)
    end if
  end subroutine

  subroutine ferry_exchange_finish(exchange, stat)
    type(ferry_exchange), intent(in) :: exchange
    integer, intent(out), optional :: stat
    call check(c_exchange_finish(exchange%handle), stat)
  end subroutine

  function ferry_exchange_transports(exchange) result(names)
    type(ferry_exchange), intent(in) :: exchange
    character(:), allocatable :: names
    names = from_c(c_exchange_transports(exchange%handle))
  end function

  function ferry_exchange_paths(exchange) result(paths)
    type(ferry_exchange), intent(in) :: exchange
    type(ferry_path), allocatable :: paths(:)
    type(c_path) :: raw
    integer :: i
    allocate (paths(c_exchange_path_count(exchange%handle)))
    do i = 1, size(paths)
      call check(c_exchange_path(exchange%handle, i - 1, raw))
      paths(i)%from = raw%from
      paths(i)%to = raw%to
      paths(i)%packed = raw%packed /= 0
      paths(i)%transport = from_c(raw%transport)
      paths(i)%reason = from_c(raw%reason)
    end do
  end function

  function ferry_exchange_capture_obstacle(exchange) result(obstacle)
    type(ferry_exchange), intent(in) :: exchange
    character(:), allocatable :: obstacle
    obstacle = from_c(c_exchange_capture_obstacle(exchange%handle))
  end function

  subroutine ferry_fabric_progress(fabric, stat)
    type(ferry_fabric), intent(in) :: fabric
    integer, intent(out), optional :: stat
    call check(c_fabric_progress(fabric%handle), stat)
  end subroutine

  function ferry_fabric_fallbacks(fabric) result(fallbacks)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_fallback), allocatable :: fallbacks(:)
    type(c_fallback) :: raw
    integer :: i
    allocate (fallbacks(c_fabric_fallback_count(fabric%handle)))
    do i = 1, size(fallbacks)
      call check(c_fabric_fallback(fabric%handle, i - 1, raw))
      fallbacks(i)%transport = from_c(raw%transport)
      fallbacks(i)%reason = from_c(raw%reason)
    end do
  end function

  subroutine ferry_grid_create(axes, ranks, grid, corners, last_axis_first, stat)
    type(ferry_axis), intent(in) :: axes(:)
    integer, intent(in) :: ranks
    type(ferry_grid), intent(out) :: grid
    logical, intent(in), optional :: corners, last_axis_first
    integer, intent(out), optional :: stat
    type(c_axis) :: raw(size(axes))
    integer :: options, i
    options = 0
    if (present(corners)) options = options + merge(1, 0, corners)
    if (present(last_axis_first)) options = options + merge(2, 0, last_axis_first)
    do i = 1, size(axes)
      raw(i) = c_axis(axes(i)%points, axes(i)%ranks, axes(i)%halo, merge(1, 0, axes(i)%periodic))
    end do
    call check(c_grid_create(raw, size(axes), ranks, options, grid%handle), stat)
  end subroutine

  subroutine ferry_grid_subdomain(grid, rank, subdomain, stat)
    type(ferry_grid), intent(in) :: grid
    integer, intent(in) :: rank
    type(ferry_subdomain), intent(out) :: subdomain
    integer, intent(out), optional :: stat
    type(c_subdomain) :: raw
    integer :: status
    status = c_grid_subdomain(grid%handle, rank, raw)
    call check(status, stat)
    if (status /= ferry_ok) return
    subdomain%elements = raw%elements
    subdomain%ranks = raw%ranks(:raw%axes)
    subdomain%position = raw%position(:raw%axes)
    subdomain%first = int(raw%first(:raw%axes))
    subdomain%size = int(raw%size(:raw%axes))
    subdomain%extents = int(raw%extents(:raw%axes))
  end subroutine

  ! `axis` counts from 1, as an array's dimensions do.
  subroutine ferry_grid_neighbour(grid, rank, axis, steps, neighbour, stat)
    type(ferry_grid), intent(in) :: grid
    integer, intent(in) :: rank, axis, steps
    integer, intent(out) :: neighbour
    integer, intent(out), optional :: stat
    call check(c_grid_neighbour(grid%handle, rank, axis - 1, steps, neighbour), stat)
  end subroutine

  subroutine ferry_halo_create(fabric, stream, grid, element_bytes, arrays, exchange, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_stream), intent(in) :: stream
    type(ferry_grid), intent(in) :: grid
    integer(c_size_t), intent(in) :: element_bytes
    type(c_ptr), intent(in) :: arrays(:)
    type(ferry_exchange), intent(out) :: exchange
    integer, intent(out), optional :: stat
    type(c_ptr), target :: listed(size(arrays) + 1)
    type(c_halo_plan) :: plan
    listed(:size(arrays)) = arrays
    plan = c_halo_plan(stream%handle, c_loc(listed), size(arrays))
    call check(c_halo_create(fabric%handle, grid%handle, element_bytes, plan, exchange%handle), stat)
  end subroutine

  subroutine destroy_grid(grid)
    type(ferry_grid), intent(inout) :: grid
    call c_grid_destroy(grid%handle)
    grid%handle = c_null_ptr
  end subroutine
end module
