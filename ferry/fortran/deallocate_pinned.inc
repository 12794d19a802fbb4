! The body of ferry_deallocate_pinned, for whichever type `array` has.
type(ferry_context), intent(in) :: context
integer, intent(out), optional :: stat
integer :: status

status = ferry_ok
if (associated(array)) status = c_release(context%handle, c_loc(array))
call check(status, stat)
if (status /= ferry_ok) return

select rank (array)
rank (1)
  nullify (array)
rank (2)
  nullify (array)
rank (3)
  nullify (array)
rank (4)
  nullify (array)
rank (5)
  nullify (array)
rank (6)
  nullify (array)
rank (7)
  nullify (array)
end select
