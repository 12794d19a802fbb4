! The functions and structs of ferry.h for subarrays, grids, paths and reductions, as they are.
! Programs use the module `ferry`.
module ferry_exchanges_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: axis_limit = 7

  ! The function of the same name makes one from arrays of any length.
  type, bind(c) :: ferry_subarray
    integer(c_int) :: peer, tag
    type(c_ptr) :: data
    integer(c_size_t) :: element_bytes
    integer(c_int) :: axes
    integer(c_size_t) :: extents(axis_limit), start(axis_limit), size(axis_limit)
  end type

  type, bind(c) :: c_subarray_plan
    type(c_ptr) :: stream, sends, receives
    integer(c_int) :: send_count, receive_count
    type(c_ptr) :: buffers
    integer(c_int) :: buffer_count
  end type

  type, bind(c) :: c_axis
    integer(c_size_t) :: points
    integer(c_int) :: ranks
    integer(c_size_t) :: halo
    integer(c_int) :: periodic
  end type

  type, bind(c) :: c_subdomain
    integer(c_size_t) :: elements
    integer(c_size_t) :: first(axis_limit), size(axis_limit), extents(axis_limit)
    integer(c_int) :: axes, ranks(axis_limit), position(axis_limit)
  end type

  type, bind(c) :: c_halo_plan
    type(c_ptr) :: stream, arrays
    integer(c_int) :: array_count
  end type

  type, bind(c) :: c_path
    integer(c_int) :: from, to, packed
    type(c_ptr) :: transport, reason
  end type

  type, bind(c) :: c_fallback
    type(c_ptr) :: transport, reason
  end type

  type, bind(c) :: c_reduction_plan
    type(c_ptr) :: stream, input, output
  end type

  interface
    integer(c_int) function c_comm_broadcast(comm, data, bytes, root) &
        bind(c, name="ferry_comm_broadcast")
      import
      type(c_ptr), value :: comm, data
      integer(c_size_t), value :: bytes
      integer(c_int), value :: root
    end function
    integer(c_int) function c_comm_all_reduce(comm, values, number, type, operation) &
        bind(c, name="ferry_comm_all_reduce")
      import
      type(c_ptr), value :: comm, values
      integer(c_size_t), value :: number
      integer(c_int), value :: type, operation
    end function
    integer(c_int) function c_fabric_progress(fabric) bind(c, name="ferry_fabric_progress")
      import
      type(c_ptr), value :: fabric
    end function
    integer(c_int) function c_fabric_fallback_count(fabric) &
        bind(c, name="ferry_fabric_fallback_count")
      import
      type(c_ptr), value :: fabric
    end function
    integer(c_int) function c_fabric_fallback(fabric, index, fallback) &
        bind(c, name="ferry_fabric_fallback")
      import
      type(c_ptr), value :: fabric
      integer(c_int), value :: index
      type(c_fallback), intent(out) :: fallback
    end function
    integer(c_int) function c_exchange_create_subarrays(fabric, plan, exchange) &
        bind(c, name="ferry_exchange_create_subarrays")
      import
      type(c_ptr), value :: fabric
      type(c_subarray_plan), intent(in) :: plan
      type(c_ptr), intent(out) :: exchange
    end function
    integer(c_int) function c_exchange_start_on(exchange, buffer) &
        bind(c, name="ferry_exchange_start_on")
      import
      type(c_ptr), value :: exchange, buffer
    end function
    type(c_ptr) function c_exchange_transports(exchange) bind(c, name="ferry_exchange_transports")
      import
      type(c_ptr), value :: exchange
    end function
    integer(c_int) function c_exchange_path_count(exchange) &
        bind(c, name="ferry_exchange_path_count")
      import
      type(c_ptr), value :: exchange
    end function
    integer(c_int) function c_exchange_path(exchange, index, path) &
        bind(c, name="ferry_exchange_path")
      import
      type(c_ptr), value :: exchange
      integer(c_int), value :: index
      type(c_path), intent(out) :: path
    end function
    type(c_ptr) function c_exchange_capture_obstacle(exchange) &
        bind(c, name="ferry_exchange_capture_obstacle")
      import
      type(c_ptr), value :: exchange
    end function
    integer(c_int) function c_grid_create(axes, number, endpoints, options, grid) &
        bind(c, name="ferry_grid_create")
      import
      type(c_axis), intent(in) :: axes(*)
      integer(c_int), value :: number, endpoints, options
      type(c_ptr), intent(out) :: grid
    end function
    subroutine c_grid_destroy(grid) bind(c, name="ferry_grid_destroy")
      import
      type(c_ptr), value :: grid
    end subroutine
    integer(c_int) function c_grid_subdomain(grid, endpoint, subdomain) &
        bind(c, name="ferry_grid_subdomain")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: endpoint
      type(c_subdomain), intent(out) :: subdomain
    end function
    integer(c_int) function c_grid_neighbour(grid, endpoint, axis, steps, neighbour) &
        bind(c, name="ferry_grid_neighbour")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: endpoint, axis, steps
      integer(c_int), intent(out) :: neighbour
    end function
    integer(c_int) function c_halo_create(fabric, grid, element_bytes, plan, exchange) &
        bind(c, name="ferry_halo_create")
      import
      type(c_ptr), value :: fabric, grid
      integer(c_size_t), value :: element_bytes
      type(c_halo_plan), intent(in) :: plan
      type(c_ptr), intent(out) :: exchange
    end function
    integer(c_int) function c_reduction_create(fabric, plan, number, type, operation, reduction) &
        bind(c, name="ferry_reduction_create")
      import
      type(c_ptr), value :: fabric
      type(c_reduction_plan), intent(in) :: plan
      integer(c_size_t), value :: number
      integer(c_int), value :: type, operation
      type(c_ptr), intent(out) :: reduction
    end function
    subroutine c_reduction_destroy(reduction) bind(c, name="ferry_reduction_destroy")
      import
      type(c_ptr), value :: reduction
    end subroutine
    integer(c_int) function c_reduction_run(reduction) bind(c, name="ferry_reduction_run")
      import
      type(c_ptr), value :: reduction
    end function
  end interface
end module
