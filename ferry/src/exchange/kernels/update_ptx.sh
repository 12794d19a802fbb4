#!/bin/sh
# update_ptx.sh NVCC NAME.cu [HEADER...]
#
# Writes NAME.ptx.inc, the kernels' PTX as a C++ string. That file is kept in the repository, so
# that building ferry needs no toolkit. The kernels use nothing recent, so the PTX is marked as old
# enough for every driver and GPU. Its first line lets a test tell that it is out of date.
set -eu
nvcc=$1
shift
ptx=$("$nvcc" -ptx -arch=compute_75 -o /dev/stdout "$1")
{
  echo "// Written by update_ptx.sh from sources with the SHA-256 $(cat "$@" | sha256sum | cut -c-64)"
  echo 'R"ptx('
  echo "$ptx" | sed -e '/^\/\//d' -e '/^$/d' -e 's/^\.version .*/.version 6.0/' \
    -e 's/^\.target .*/.target sm_50/'
  echo ')ptx"'
} > "${1%.cu}.ptx.inc"
