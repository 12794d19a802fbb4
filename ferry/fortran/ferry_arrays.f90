! Pinned arrays as ordinary Fortran pointers, of any usual type and of rank 1 to 7.
!
!   call ferry_allocate_pinned(context, array, extents [, lower] [, stat])
!   call ferry_deallocate_pinned(context, array [, stat])
!
! Fortran has no templates. So each module gives the letter A one type, and then includes procedures
! in which only the arrays begin with that letter.

module ferry_array_bounds
  use ferry_c
  use ferry_handles
  implicit none

contains

  subroutine find_bounds(extents, lower, l, u, elements)
    integer, intent(in) :: extents(:)
    integer, intent(in), optional :: lower(:)
    integer, intent(out) :: l(:), u(:)
    integer(c_size_t), intent(out) :: elements
    if (size(extents) /= size(l)) error stop "ferry: an array needs one extent for each dimension"
    l = 1
    if (present(lower)) then
      if (size(lower) /= size(l)) error stop "ferry: an array needs one bound for each dimension"
      l = lower
    end if
    u = l + max(extents, 0) - 1
    ! A size that would overflow becomes one that no machine has.
    elements = 2_c_size_t**58
    if (product(real(max(extents, 0), c_double)) < real(elements, c_double)) then
      elements = product(int(max(extents, 0), c_size_t))
    end if
  end subroutine
end module

module ferry_arrays_real32
  use ferry_array_bounds
  implicit real(c_float) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_real64
  use ferry_array_bounds
  implicit real(c_double) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_complex32
  use ferry_array_bounds
  implicit complex(c_float_complex) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_complex64
  use ferry_array_bounds
  implicit complex(c_double_complex) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_int8
  use ferry_array_bounds
  implicit integer(c_int8_t) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_int16
  use ferry_array_bounds
  implicit integer(c_int16_t) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_int32
  use ferry_array_bounds
  implicit integer(c_int32_t) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_int64
  use ferry_array_bounds
  implicit integer(c_int64_t) (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays_logical
  use ferry_array_bounds
  implicit logical (a)
  include "pinned_arrays.inc"
end module

module ferry_arrays
  use ferry_arrays_real32
  use ferry_arrays_real64
  use ferry_arrays_complex32
  use ferry_arrays_complex64
  use ferry_arrays_int8
  use ferry_arrays_int16
  use ferry_arrays_int32
  use ferry_arrays_int64
  use ferry_arrays_logical
end module
