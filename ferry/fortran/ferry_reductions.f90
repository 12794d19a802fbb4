! Collectives on host values, and reductions in stream order. Programs use the module `ferry`.
module ferry_reductions
  use ferry_exchanges_c
  use ferry_handles
  implicit none
  private
  public :: ferry_reduction, ferry_sum, ferry_minimum, ferry_maximum
  public :: ferry_float32, ferry_float64, ferry_int32, ferry_int64
  public :: ferry_comm_broadcast, ferry_comm_all_reduce
  public :: ferry_reduction_create, ferry_reduction_run, ferry_destroy

  integer, parameter :: ferry_sum = 0, ferry_minimum = 1, ferry_maximum = 2
  integer, parameter :: ferry_float32 = 0, ferry_float64 = 1, ferry_int32 = 2, ferry_int64 = 3

  type :: ferry_reduction
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! call ferry_comm_all_reduce(comm, values, operation [, stat]), on a scalar or a vector
  interface ferry_comm_all_reduce
    module procedure reduce_float32, reduce_float64, reduce_int32, reduce_int64
    module procedure reduce_one_float32, reduce_one_float64, reduce_one_int32, reduce_one_int64
  end interface

  interface ferry_destroy
    module procedure destroy_reduction
  end interface

contains

  subroutine ferry_comm_broadcast(comm, data, bytes, root, stat)
    type(ferry_comm), intent(in) :: comm
    type(c_ptr), intent(in) :: data
    integer(c_size_t), intent(in) :: bytes
    integer, intent(in) :: root
    integer, intent(out), optional :: stat
    call check(c_comm_broadcast(comm%handle, data, bytes, root), stat)
  end subroutine

  subroutine ferry_reduction_create(fabric, stream, input, output, number, type, operation, &
                                    reduction, stat)
    type(ferry_fabric), intent(in) :: fabric
    type(ferry_stream), intent(in) :: stream
    type(c_ptr), intent(in) :: input, output
    integer, intent(in) :: number, type, operation
    type(ferry_reduction), intent(out) :: reduction
    integer, intent(out), optional :: stat
    call check(c_reduction_create(fabric%handle, c_reduction_plan(stream%handle, input, output), &
                                  int(number, c_size_t), type, operation, reduction%handle), stat)
  end subroutine

  subroutine ferry_reduction_run(reduction, stat)
    type(ferry_reduction), intent(in) :: reduction
    integer, intent(out), optional :: stat
    call check(c_reduction_run(reduction%handle), stat)
  end subroutine

  subroutine destroy_reduction(reduction)
    type(ferry_reduction), intent(inout) :: reduction
    call c_reduction_destroy(reduction%handle)
    reduction%handle = c_null_ptr
  end subroutine

  subroutine reduce_float32(comm, values, operation, stat)
    real(c_float), intent(inout), target, contiguous :: values(:)
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), size(values, kind=c_size_t), &
                                 ferry_float32, operation), stat)
  end subroutine

  subroutine reduce_one_float32(comm, values, operation, stat)
    real(c_float), intent(inout), target :: values
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), 1_c_size_t, &
                                 ferry_float32, operation), stat)
  end subroutine

  subroutine reduce_float64(comm, values, operation, stat)
    real(c_double), intent(inout), target, contiguous :: values(:)
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), size(values, kind=c_size_t), &
                                 ferry_float64, operation), stat)
  end subroutine

  subroutine reduce_one_float64(comm, values, operation, stat)
    real(c_double), intent(inout), target :: values
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), 1_c_size_t, &
                                 ferry_float64, operation), stat)
  end subroutine

  subroutine reduce_int32(comm, values, operation, stat)
    integer(c_int32_t), intent(inout), target, contiguous :: values(:)
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), size(values, kind=c_size_t), &
                                 ferry_int32, operation), stat)
  end subroutine

  subroutine reduce_one_int32(comm, values, operation, stat)
    integer(c_int32_t), intent(inout), target :: values
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), 1_c_size_t, &
                                 ferry_int32, operation), stat)
  end subroutine

  subroutine reduce_int64(comm, values, operation, stat)
    integer(c_int64_t), intent(inout), target, contiguous :: values(:)
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), size(values, kind=c_size_t), &
                                 ferry_int64, operation), stat)
  end subroutine

  subroutine reduce_one_int64(comm, values, operation, stat)
    integer(c_int64_t), intent(inout), target :: values
    type(ferry_comm), intent(in) :: comm
    integer, intent(in) :: operation
    integer, intent(out), optional :: stat
    call check(c_comm_all_reduce(comm%handle, c_loc(values), 1_c_size_t, &
                                 ferry_int64, operation), stat)
  end subroutine
end module
