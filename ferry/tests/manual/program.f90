! Runs the manual's Fortran listings, which programs/test_manual.py writes out, and checks their effect.
program manual
  include "fortran/ferry-in-fortran.fortran"
  call halos()
  call files("rank-" // achar(iachar("0") + ferry_comm_rank(ranks)) // ".bin")
  call ferry_deallocate_pinned(context, field)
  call ferry_destroy(stream)
  call ferry_destroy(context)
  call ferry_destroy(ranks)
  print "(a)", "passed"

contains

  subroutine halos()
    type(ferry_fabric) :: fabric
    call ferry_fabric_create(ranks, context, fabric)
    block
      include "fortran/halos-paths-and-reductions.fortran"
      if (residual /= ferry_comm_size(ranks)) error stop "the sum is wrong"
      call ferry_fabric_synchronize(fabric, stream)
      call ferry_destroy(halo)
      call ferry_destroy(grid)
    end block
    call ferry_destroy(fabric)
  end subroutine

  subroutine files(name)
    character(*), intent(in) :: name
    integer :: unit
    include "fortran/events-and-files.fortran"
    field = 0
    open (newunit=unit, file=name, access="stream", action="read")
    read (unit) field
    close (unit)
    if (any(field /= 1) .or. seconds < 0) error stop "the file or the time is wrong"
    call ferry_destroy(saved)
    call ferry_destroy(file)
    call ferry_destroy(after)
    call ferry_destroy(before)
  end subroutine
end program
