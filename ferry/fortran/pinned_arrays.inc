! The procedures of ferry_arrays for one type. Each rank has its own, because nvfortran cannot
! choose by the rank of an array as the program runs.
private
public :: ferry_allocate_pinned, ferry_deallocate_pinned

interface ferry_allocate_pinned
  module procedure pin_1, pin_2, pin_3, pin_4, pin_5, pin_6, pin_7
end interface

interface ferry_deallocate_pinned
  module procedure free_1, free_2, free_3, free_4, free_5, free_6, free_7
end interface

contains

subroutine pin_1(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 1
  pointer :: array(:)
  include "allocate_pinned.inc"
  array(l(1):u(1)) => all_elements
end subroutine

subroutine pin_2(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 2
  pointer :: array(:, :)
  include "allocate_pinned.inc"
  array(l(1):u(1), l(2):u(2)) => all_elements
end subroutine

subroutine pin_3(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 3
  pointer :: array(:, :, :)
  include "allocate_pinned.inc"
  array(l(1):u(1), l(2):u(2), l(3):u(3)) => all_elements
end subroutine

subroutine pin_4(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 4
  pointer :: array(:, :, :, :)
  include "allocate_pinned.inc"
  array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4)) => all_elements
end subroutine

subroutine pin_5(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 5
  pointer :: array(:, :, :, :, :)
  include "allocate_pinned.inc"
  array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4), l(5):u(5)) => all_elements
end subroutine

subroutine pin_6(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 6
  pointer :: array(:, :, :, :, :, :)
  include "allocate_pinned.inc"
  array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4), l(5):u(5), l(6):u(6)) => all_elements
end subroutine

subroutine pin_7(context, array, extents, lower, stat)
  integer, parameter :: dimensions = 7
  pointer :: array(:, :, :, :, :, :, :)
  include "allocate_pinned.inc"
  array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4), l(5):u(5), l(6):u(6), l(7):u(7)) => all_elements
end subroutine

subroutine free_1(context, array, stat)
  pointer :: array(:)
  include "deallocate_pinned.inc"
end subroutine

subroutine free_2(context, array, stat)
  pointer :: array(:, :)
  include "deallocate_pinned.inc"
end subroutine

subroutine free_3(context, array, stat)
  pointer :: array(:, :, :)
  include "deallocate_pinned.inc"
end subroutine

subroutine free_4(context, array, stat)
  pointer :: array(:, :, :, :)
  include "deallocate_pinned.inc"
end subroutine

subroutine free_5(context, array, stat)
  pointer :: array(:, :, :, :, :)
  include "deallocate_pinned.inc"
end subroutine

subroutine free_6(context, array, stat)
  pointer :: array(:, :, :, :, :, :)
  include "deallocate_pinned.inc"
end subroutine

subroutine free_7(context, array, stat)
  pointer :: array(:, :, :, :, :, :, :)
  include "deallocate_pinned.inc"
end subroutine
