! The body of ferry_allocate_pinned, for whichever type `array` and `flat` have.
type(ferry_context), intent(in) :: context
integer, intent(in) :: extents(:)
integer, intent(in), optional :: lower(:)
integer, intent(out), optional :: stat
integer(c_size_t) :: elements
integer :: l(size(extents)), u(size(extents)), status
type(c_ptr) :: memory

if (size(extents) /= rank(array)) error stop "ferry: an array needs one extent for each dimension"
l = 1
if (present(lower)) then
  if (size(lower) /= rank(array)) error stop "ferry: an array needs one bound for each dimension"
  l = lower
end if
u = l + max(extents, 0) - 1
! A size that would overflow becomes one that no machine has.
elements = 2_c_size_t**58
if (product(real(max(extents, 0), c_double)) < real(elements, c_double)) then
  elements = product(int(max(extents, 0), c_size_t))
end if
status = c_pinned_allocate(context%handle, elements * (storage_size(flat) / 8), memory)
call check(status, stat)
if (status == ferry_ok) call c_f_pointer(memory, flat, [elements])

select rank (array)
rank (1)
  nullify (array)
  if (status == ferry_ok) array(l(1):u(1)) => flat
rank (2)
  nullify (array)
  if (status == ferry_ok) array(l(1):u(1), l(2):u(2)) => flat
rank (3)
  nullify (array)
  if (status == ferry_ok) array(l(1):u(1), l(2):u(2), l(3):u(3)) => flat
rank (4)
  nullify (array)
  if (status == ferry_ok) array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4)) => flat
rank (5)
  nullify (array)
  if (status == ferry_ok) array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4), l(5):u(5)) => flat
rank (6)
  nullify (array)
  if (status == ferry_ok) &
    array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4), l(5):u(5), l(6):u(6)) => flat
rank (7)
  nullify (array)
  if (status == ferry_ok) &
    array(l(1):u(1), l(2):u(2), l(3):u(3), l(4):u(4), l(5):u(5), l(6):u(6), l(7):u(7)) => flat
rank default
  error stop "ferry: a pinned array has 1 to 7 dimensions"
end select
