#!/usr/bin/env bash
# Runs an MPI program on two hosts that are network namespaces joined by a veth pair. Ranks are
# dealt round the hosts. Everything lives in namespaces of this script's own, and goes with it.
#
#   two_hosts.sh openmpi|mpich LAUNCHER RANKS PROGRAM [ARGUMENT...]
set -euo pipefail
self=$(realpath "$0")
PATH=$PATH:/usr/sbin:/sbin

case ${FERRY_TWO_HOSTS_STAGE:-outside} in
  outside)
    isolate=(unshare --net --mount)
    ((EUID == 0)) || isolate+=(--map-root-user)
    if ! "${isolate[@]}" ip link add type veth 2>/dev/null; then
      echo "Skipped: network namespaces and iproute2 are needed."
      exit 77
    fi
    FERRY_TWO_HOSTS_STAGE=inside exec "${isolate[@]}" "$self" "$@"
    ;;
  ssh)
    # The launcher calls this script as it would call ssh.
    while [[ $1 == -* ]]; do shift; done
    host=$1
    shift
    exec ip netns exec "$host" unshare --uts sh -c "hostname node${host##*.}; $*"
    ;;
esac

family=$1 launcher=$2 ranks=$3
shift 3
mount -t tmpfs none /run
hosts=(10.77.0.1 10.77.0.2)
for host in "${hosts[@]}"; do ip netns add "$host"; done
ip link add eth0 netns "${hosts[0]}" type veth peer eth0 netns "${hosts[1]}"
for host in "${hosts[@]}"; do
  ip -n "$host" address add "$host/24" dev eth0
  ip -n "$host" link set eth0 up
  ip -n "$host" link set lo up
done
# UCX passes over an interface that has no carrier yet.
for host in "${hosts[@]}"; do
  for _ in {1..100}; do
    [[ $(ip -n "$host" link show eth0) == *"state UP"* ]] && break
    sleep 0.05
  done
done

export FERRY_TWO_HOSTS_STAGE=ssh OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export UCX_TLS=tcp,self # UCX would see that the hosts share their memory.
if [[ $family == openmpi ]]; then
  options=(--mca plm_rsh_agent "$self" --mca pml ob1 --mca btl "self,vader,tcp" --map-by node
    --bind-to none --host "${hosts[0]}:$ranks,${hosts[1]}:$ranks")
else
  options=(-launcher ssh -launcher-exec "$self" -iface eth0 -hosts "${hosts[0]},${hosts[1]}")
fi
exec ip netns exec "${hosts[0]}" "$launcher" "${options[@]}" -n "$ranks" "$@"
