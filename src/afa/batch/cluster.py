"""A batch as Snakemake's jobs, for a cluster. Each runs this module on a shard of the recordings."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from afa.atomic import write_text
from afa.batch.recordings import Recording
from afa.batch.running import Outcome, Work, run_batch, size_of
from afa.errors import SetupError
from afa.formats.record import RECORDS
from afa.home import HOME, profile_folder
from afa.workers import Progress, available_cores, spare_the_allocators

_FEWEST_SHARDS, _SHARD_BYTES = 12, 2 * 10**9  # a submission costs as much as a minute of video


def run_on_cluster(
    out: Path, profile: str, work: Work, recordings: Sequence[Recording], progress: Progress
) -> Generator[Outcome]:
    """As `run_batch`. The nodes must see `out` and the recordings under the same paths."""
    if not find_spec("snakemake"):
        raise SetupError('--profile needs Snakemake. In the clone, run pip install ".[study,slurm]"')
    ordered = sorted(recordings, key=size_of, reverse=True)
    count = min(max(_FEWEST_SHARDS, sum(map(size_of, ordered)) // _SHARD_BYTES), len(ordered))
    with TemporaryDirectory(prefix=".cluster-", dir=out / RECORDS) as scratch:
        folder, shards = Path(scratch), {}
        for shard in (ordered[at::count] for at in range(count)):
            # What the local pool would send to a worker. A job loads only what has the digest of its name.
            content = pickle.dumps((Path.cwd(), work, shard))
            (folder / f"{(name := hashlib.sha256(content).hexdigest())}.work").write_bytes(content)
            shards[folder / f"{name}.json"] = shard
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "workflow/code/Snakefile")]
        command += ["--profile", profile_folder(profile), "--cores", "1", "--keep-going"]
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as snakemake,
        ):
            while snakemake.returncode is None:
                try:
                    snakemake.wait(0.5)
                except subprocess.TimeoutExpired:
                    progress(sum(len(shard) for done, shard in shards.items() if done.exists()))
                except KeyboardInterrupt:
                    snakemake.wait()  # it has heard too, and cancels what it submitted
                    raise
        if not any(map(Path.exists, shards)):
            ending = (folder / "log").read_text(errors="replace").splitlines()[-15:]
            raise SetupError("\n".join(["No job ended well. Snakemake's last lines:", *ending]))
        for done, shard in shards.items():
            if done.exists():
                yield from (Outcome(*fields) for fields in json.loads(done.read_bytes()))
            else:
                yield from (
                    Outcome(f"{own.files[0]}: its job was stopped; the same command goes on") for own in shard
                )


def _do(shard: Path, outcomes: Path) -> None:
    if hashlib.sha256(content := shard.read_bytes()).hexdigest() != shard.stem:
        raise SetupError(f"{shard}: not what was submitted")
    folder, work, recordings = pickle.loads(content)
    os.chdir(folder)
    spare_the_allocators()
    cores = min(int(os.environ.get("SLURM_CPUS_PER_TASK", 1)), available_cores())
    write_text(outcomes, json.dumps(list(run_batch(work, recordings, cores, lambda _: None))))


if __name__ == "__main__":
    _do(*(Path(name).absolute() for name in sys.argv[1:]))
