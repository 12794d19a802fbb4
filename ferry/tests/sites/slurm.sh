#!/usr/bin/env bash
# Submits scripts from `ferry job` to a real Slurm of one node with two emulated GPUs. The daemons
# live in namespaces of this script's own, and end with it. Needs root and Debian's slurmctld,
# slurmd, slurm-client and munge.
#
#   slurm.sh FERRY HOST_DRIVER_FOLDER
set -euo pipefail
if [[ $$ != 1 ]]; then
  exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
ferry=$(realpath "$1")
driver=$(realpath "$2")
PATH=$PATH:/usr/sbin

mount -t tmpfs -o mode=755 none /run
mkdir -p /run/munge /run/slurm/{state,spool}
cd /run/slurm
hostname localhost
ip link set lo up
# Slurm looks names up only for address families that some real interface has.
ip link add eth0 type veth
ip address add 10.77.0.1/24 dev eth0
ip link set eth0 up

mknod gpu0 c 1 3
mknod gpu1 c 1 3
echo "Name=gpu File=$PWD/gpu[0-1]" >gres.conf
cat >slurm.conf <<EOF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerNode=100
GresTypes=gpu
NodeName=localhost CPUs=4 RealMemory=2000 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES
EOF
export SLURM_CONF=$PWD/slurm.conf LD_LIBRARY_PATH=$driver FERRY_HOST_DEVICES=2
(umask 077 && head -c 128 /dev/urandom >munge.key)
munged --force --key-file="$PWD/munge.key" --log-file="$PWD/munge.log" --seed-file="$PWD/seed"
slurmctld -L slurmctld.log
slurmd -L slurmd.log

# expect PATTERN OPTION... -- COMMAND...
expect() {
  local pattern=$1
  shift
  "$ferry" job --scheduler slurm --nodes 1 --cpus-per-rank 1 --queue main "$@" >job.sh
  timeout 60 sbatch --quiet --wait --output=job.out job.sh || { tail job.out ./*.log; exit 1; }
  cat job.out
  grep -qE -- "$pattern" job.out || { echo "FAILED: no line matches $pattern"; exit 1; }
}

second_gpu='^localhost +1 +1 +2 +1 '
expect "2 ranks.*srun, mpi: Open MPI" --gpus-per-node 2 -- "$ferry" devices
expect "$second_gpu" --gpus-per-node 2 --mpi mpich -- "$ferry" devices
expect "ranks 0, 1 share" --gpus-per-node 1 --ranks-per-node 2 --partial --mpi mpich -- "$ferry" devices
# shellcheck disable=SC2016
expect '^<it.s><\$HOME><:>$' --gpus-per-node 1 -- printf '<%s><%s><%s>\n' "it's" '$HOME' :
expect 'mem=2000M' --gpus-per-node 1 --launcher none -- sh -c 'scontrol show job "$SLURM_JOB_ID"'
warned="trap 'echo warned \$SLURM_PROCID; exit 0' USR1; while :; do sleep 0.1; done"
expect '^warned 1$' --gpus-per-node 2 --time 00:02:00 --signal-before 110 -- sh -c "$warned"
echo "Passed."
