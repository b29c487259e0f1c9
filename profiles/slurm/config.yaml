# snakemake --profile profiles/slurm, or afa study --profile slurm. Needs the extra `slurm`.
# For an account or a partition, copy this folder and add slurm_account and slurm_partition below.
executor: slurm
jobs: 100
slurm-status-command: squeue  # sacct needs an accounting database
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2
latency-wait: 60  # shared file systems show new files late

default-resources:
  mem_mb: 2000
  runtime: 30  # minutes

set-resources:
  shard:
    runtime: 240
  discriminate:
    mem_mb: 4000
    runtime: 120
