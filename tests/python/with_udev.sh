#!/bin/sh
# cuFile refuses a file whose disk udev does not know, as in most containers. This describes the
# current folder's disk, for a command that runs in a mount namespace of its own.
#
#   unshare --mount with_udev.sh COMMAND [ARGUMENT...]
set -eu
mount -t tmpfs none /run
mkdir -p /run/udev/data
printf 'E:ID_FS_USAGE=filesystem\nE:ID_FS_TYPE=ext4\n' >"/run/udev/data/b$(stat -c %Hd:%Ld .)"
exec "$@"
