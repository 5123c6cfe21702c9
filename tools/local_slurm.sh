#!/usr/bin/env bash
# Run a command beside a throwaway one-node SLURM on loopback, then stop it. As root, with
# Debian's slurm-wlm and munge installed:
#   tools/local_slurm.sh .venv/bin/pytest tests/test_cluster.py
set -euo pipefail

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
stop() {
  scancel --user="$(id -un)" 2>/dev/null || true
  for ((i = ${#daemons[@]} - 1; i >= 0; i--)); do
    kill "${daemons[i]}" 2>/dev/null && wait "${daemons[i]}" || true
  done
  rm -rf "$state"
}
trap stop EXIT

export SLURM_CONF=$state/slurm.conf
host=$(hostname -s)
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

# The executor plugin clears SLURM_* variables, so each command gets a wrapper that sets ours.
mkdir "$state/bin"
for command in sacct sbatch scancel scontrol sinfo squeue srun; do
  printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v $command)" \
    >"$state/bin/$command"
  chmod +x "$state/bin/$command"
done
export PATH=$state/bin:$PATH

start() {
  "$@" >>"$state/log" 2>&1 &
  daemons+=($!)
}
await() {
  for _ in $(seq 150); do "$@" && return || sleep 0.2; done
  cat "$state/log" >&2
  exit 1
}
is_idle() { [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; }

mungekey --create --keyfile="$state/munge.key"
start munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munged.pid" --seed-file="$state/munged.seed"
await test -S "$state/munge.socket"
start slurmctld -D
start slurmd -D -N "$host"
await is_idle
"$@"
