! Pinned arrays as ordinary Fortran pointers, of any usual type and of rank 1 to 7.
module ferry_arrays
  use ferry_c
  use ferry_handles
  implicit none
  private
  public :: ferry_allocate_pinned, ferry_deallocate_pinned

  ! call ferry_allocate_pinned(context, array, extents [, lower] [, stat])
  interface ferry_allocate_pinned
    module procedure allocate_real32, allocate_real64, allocate_complex32
    module procedure allocate_complex64, allocate_int8, allocate_int16
    module procedure allocate_int32, allocate_int64, allocate_logical
  end interface

  ! call ferry_deallocate_pinned(context, array [, stat])
  interface ferry_deallocate_pinned
    module procedure deallocate_real32, deallocate_real64, deallocate_complex32
    module procedure deallocate_complex64, deallocate_int8, deallocate_int16
    module procedure deallocate_int32, deallocate_int64, deallocate_logical
  end interface

contains

  subroutine allocate_real32(context, array, extents, lower, stat)
    real(c_float), pointer, intent(out) :: array(..)
    real(c_float), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_real32(context, array, stat)
    real(c_float), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_real64(context, array, extents, lower, stat)
    real(c_double), pointer, intent(out) :: array(..)
    real(c_double), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_real64(context, array, stat)
    real(c_double), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_complex32(context, array, extents, lower, stat)
    complex(c_float_complex), pointer, intent(out) :: array(..)
    complex(c_float_complex), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_complex32(context, array, stat)
    complex(c_float_complex), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_complex64(context, array, extents, lower, stat)
    complex(c_double_complex), pointer, intent(out) :: array(..)
    complex(c_double_complex), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_complex64(context, array, stat)
    complex(c_double_complex), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_int8(context, array, extents, lower, stat)
    integer(c_int8_t), pointer, intent(out) :: array(..)
    integer(c_int8_t), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_int8(context, array, stat)
    integer(c_int8_t), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_int16(context, array, extents, lower, stat)
    integer(c_int16_t), pointer, intent(out) :: array(..)
    integer(c_int16_t), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_int16(context, array, stat)
    integer(c_int16_t), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_int32(context, array, extents, lower, stat)
    integer(c_int32_t), pointer, intent(out) :: array(..)
    integer(c_int32_t), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_int32(context, array, stat)
    integer(c_int32_t), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_int64(context, array, extents, lower, stat)
    integer(c_int64_t), pointer, intent(out) :: array(..)
    integer(c_int64_t), pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_int64(context, array, stat)
    integer(c_int64_t), pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine

  subroutine allocate_logical(context, array, extents, lower, stat)
    logical, pointer, intent(out) :: array(..)
    logical, pointer, contiguous :: flat(:)
    include "allocate_pinned.inc"
  end subroutine

  subroutine deallocate_logical(context, array, stat)
    logical, pointer, intent(inout) :: array(..)
    include "deallocate_pinned.inc"
  end subroutine
end module
