# A sequence takes tens of milliseconds, so a job is a thread, which hands its step to a standing worker.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 4  # candidates for each round; every job that ends starts a round

# An output's name holds a digest of all that it depends on (afa.study.plan), so Snakemake's own records
# are not needed, and cannot mislead it after a checkout.
rerun-triggers: mtime
drop-metadata: true

# Outputs are written atomically, and the Snakefile takes a lock that a killed run does not leave behind.
ignore-incomplete: true
nolock: true
