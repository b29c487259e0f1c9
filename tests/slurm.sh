#!/usr/bin/env bash
# Run the cluster tests on a real one-node SLURM, in a network namespace that has only loopback.
# Needs root and Debian's slurm-wlm, munge and iproute2. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "${1:-}" != --inside ]; then
    make install
    .venv/bin/afa models
    exec unshare --net --mount --pid --fork --mount-proc --kill-child tests/slurm.sh --inside "$@"
fi
shift

ip link set lo up
ip address add 127.0.0.2/8 dev lo  # without a second address, getaddrinfo finds no IPv4 at all

# Snakemake's plugin drops SLURM_CONF, so the file must be /etc/slurm/slurm.conf. These mounts are private:
# the machine's own configuration is neither seen nor changed, and everything ends with this script.
mkdir -p /run/munge
mount -t tmpfs tmpfs /etc/slurm
mount -t tmpfs -o mode=755 tmpfs /run/munge
state=/etc/slurm/state
mkdir "$state"
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MinJobAge=3600
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --log-file "$state/munged.log" --seed-file "$state/seed"
slurmctld
slurmd
timeout 60 bash -c 'until [ "$(sinfo --noheader --format %t)" = idle ]; do sleep 1; done'

AFA_TEST_SLURM=1 .venv/bin/pytest tests/workflow/test_slurm.py "$@"
