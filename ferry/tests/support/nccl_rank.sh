#!/bin/sh
# NCCL refuses two ranks on one GPU unless it takes them for two hosts, joined here by loopback.
NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 exec "$@"
