! The heat equation on a periodic square, in strips of rows: one for each rank.
!
!   mpirun -n 4 ferry_heat_fortran [heat_step.fatbin]
!
! With the kernel it runs on the GPUs, and without it on the CPUs. The start is an eigenmode, so
! the result is known exactly.
program heat
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none

  integer, parameter :: width = 128, steps = 100
  integer(c_size_t), parameter :: row_bytes = width * c_sizeof(0.0_c_double)
  real(c_double), parameter :: wavenumber = 2 * acos(-1.0_c_double) / width

  type(ferry_comm) :: ranks
  type(ferry_context) :: context
  type(ferry_stream) :: stream
  type(ferry_kernel) :: kernel
  type(ferry_fabric) :: fabric
  type(ferry_exchange) :: halos(0:1)
  type(c_ptr), target :: fields(0:1)
  real(c_double), pointer :: strip(:, :)
  character(4096) :: kernel_file
  integer :: me, total, gpu, first, rows, step, now

  call ferry_comm_world(ranks)
  me = ferry_comm_rank(ranks)
  total = ferry_comm_size(ranks)
  if (total > width) call ferry_comm_abort(ranks, "there are more ranks than rows", 1)
  first = width * me / total
  rows = width * (me + 1) / total - first

  gpu = ferry_host
  call get_command_argument(1, kernel_file)
  if (kernel_file /= "") call ferry_place(ranks, gpu, require_gpu=.true.)
  call ferry_bind_near(gpu)
  call ferry_context_create(gpu, context)
  call ferry_stream_create(context, stream)
  if (gpu /= ferry_host) call ferry_kernel_load(context, kernel_file, "heat_step", kernel)
  call ferry_fabric_create(ranks, context, fabric)
  do now = 0, 1
    call ferry_device_allocate(context, (rows + 2) * row_bytes, fields(now))
    call plan_halo(fields(now), halos(now))
  end do

  call ferry_allocate_pinned(context, strip, [width, rows])
  strip = mode()
  call ferry_copy(stream, row(fields(0), 1), c_loc(strip), rows * row_bytes)
  do step = 0, steps - 1
    now = mod(step, 2)
    call ferry_exchange_start(halos(now))
    if (rows > 2) call update(2, rows - 2)
    call ferry_exchange_finish(halos(now))
    call update(1, 1)
    call update(rows, 1)
  end do
  call ferry_copy(stream, c_loc(strip), row(fields(mod(steps, 2)), 1), rows * row_bytes)
  call ferry_fabric_synchronize(fabric, stream)

  if (.not. all(abs(strip - (0.2d0 * (1 + 4 * cos(wavenumber)))**steps * mode()) < 1d-12)) then
    call ferry_comm_abort(ranks, "the result is wrong", 1)
  end if
  call ferry_comm_barrier(ranks)
  if (me == 0) print "(i0, 3a)", total, " ranks, transport ", &
    ferry_exchange_transports(halos(0)), ", right to 1e-12"

  call ferry_destroy(halos(0))
  call ferry_destroy(halos(1))
  call ferry_destroy(fabric)
  call ferry_destroy(kernel)
  call ferry_destroy(stream)
  call ferry_destroy(context)
  call ferry_destroy(ranks)

contains

  function mode()
    real(c_double) :: mode(width, rows)
    integer :: x, y
    do concurrent (x = 1:width, y = 1:rows)
      mode(x, y) = sin(wavenumber * x + 1) * sin(wavenumber * (first + y) + 2)
    end do
  end function

  ! Rows 1 to `rows` are the strip; rows 0 and `rows + 1` are copies of the neighbours' edges.
  type(c_ptr) function row(field, y)
    type(c_ptr), intent(in) :: field
    integer, intent(in) :: y
    row = ferry_offset(field, y * row_bytes)
  end function

  subroutine plan_halo(field, halo)
    type(c_ptr), intent(in) :: field
    type(ferry_exchange), intent(out) :: halo
    integer :: above, below
    above = modulo(me + 1, total)
    below = modulo(me - 1, total)
    call ferry_exchange_create(fabric, stream, &
      sends=[ferry_block(above, row(field, rows), row_bytes), &
             ferry_block(below, row(field, 1), row_bytes)], &
      receives=[ferry_block(below, row(field, 0), row_bytes), &
                ferry_block(above, row(field, rows + 1), row_bytes)], exchange=halo)
  end subroutine

  subroutine update(from, number)
    integer, intent(in) :: from, number
    integer(c_int), target :: sizes(2)
    real(c_double), pointer :: old(:, :), new(:, :)
    integer :: y
    if (gpu /= ferry_host) then
      sizes = [width, from]
      call ferry_kernel_launch(kernel, stream, [1, number, 1], [width, 1, 1], &
        [c_loc(fields(1 - now)), c_loc(fields(now)), c_loc(sizes(1)), c_loc(sizes(2))])
      return
    end if
    call c_f_pointer(fields(now), old, [width, rows + 2])
    call c_f_pointer(fields(1 - now), new, [width, rows + 2])
    do y = from + 1, from + number
      new(:, y) = 0.2d0 * (old(:, y) + cshift(old(:, y), 1) + cshift(old(:, y), -1) &
                           + old(:, y - 1) + old(:, y + 1))
    end do
  end subroutine
end program
