! The body of ferry_deallocate_pinned.
type(ferry_context), intent(in) :: context
intent(inout) :: array
integer, intent(out), optional :: stat
integer :: status

status = ferry_ok
if (associated(array)) status = c_release(context%handle, c_loc(array))
call check(status, stat)
if (status == ferry_ok) nullify (array)
