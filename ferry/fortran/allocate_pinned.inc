! The start of ferry_allocate_pinned. It points `all_elements` at the memory, and gives the lower and
! upper bounds in `l` and `u`; or it fails, and returns.
type(ferry_context), intent(in) :: context
intent(out) :: array
integer, intent(in) :: extents(:)
integer, intent(in), optional :: lower(:)
integer, intent(out), optional :: stat
pointer :: all_elements(:)
integer(c_size_t) :: elements
integer :: l(dimensions), u(dimensions), status
type(c_ptr) :: memory

nullify (array)
call find_bounds(extents, lower, l, u, elements)
status = c_pinned_allocate(context%handle, elements * (storage_size(all_elements) / 8), memory)
call check(status, stat)
if (status /= ferry_ok) return
call c_f_pointer(memory, all_elements, [elements])
