"""Jobs whose outputs are named after all that they depend on.

A file that exists is then up to date, whatever the dates say and whichever revision was checked out before.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Spec = dict[str, Any]  # plain values, as in JSON

# Each rule's output in the study's folder. Its step is workflow/scripts/RULE.py.
OUTPUTS = {
    "render": "corpus/{job}/sequences.csv",
    "track_points": "work/track_points/{job}.npz",
    "track_face": "work/track_face/{job}.npz",
    "shard": "work/shard/{job}.done",
    "describe": "work/describe/{job}.json",
    "discriminate": "work/discriminate/{job}.json",
    "grade": "work/grade/{job}.zip",
    "audit": "work/audit/{job}.json",
    "illustrate": "work/illustrate/{job}.zip",
    "report": "work/report/{job}.json",
}
LOG = "work/logs/{job}.log"
MOST_SINGLE_JOBS = 2000  # Snakemake looks at every waiting job whenever it starts one
PUBLISHED = ("metrics.json", "summary.json", "provenance.json", "report.html")


def readable(name: str) -> str:
    """The part of a user's name that is safe in any path, shell or wildcard."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", name)[:40]


@dataclass(frozen=True, eq=False)
class Job:
    rule: str
    name: str  # ends in the digest of `spec`, the step's code and the names of `needs`
    spec: Spec
    needs: tuple[Job, ...] = ()
    places: Spec = field(default_factory=dict)  # where the user's files are: moving them changes no result

    @property
    def output(self) -> str:
        return OUTPUTS[self.rule].format(job=self.name)


@dataclass(frozen=True)
class Study:
    """A study's folder and jobs. The last job publishes the results under their plain names."""

    folder: Path
    jobs: dict[str, Job]  # by name
    shard_of: dict[Job, Job]  # the job that runs another as one of many
    needs_networks: bool

    @property
    def last(self) -> Job:
        return next(reversed(self.jobs.values()))

    def job(self, name: str | None) -> Job:
        return self.last if name is None else self.jobs[name]

    def of(self, job: Job) -> Study:
        """As much of the study as one job needs, to be sent to another process."""
        return Study(self.folder, {job.name: job}, {}, self.needs_networks)

    def inputs(self, name: str | None, rule: str, *, on_cluster: bool) -> list[str]:
        """What a job needs of one rule. On a cluster or in a large study, shards stand for sequences."""
        needs = tuple(job for job in self.job(name).needs if job.rule == rule)
        if on_cluster or len(self.jobs) > MOST_SINGLE_JOBS:
            waiting = (job for job in needs if not (job in self.shard_of and self.is_done(job)))
            needs = tuple(dict.fromkeys(self.shard_of.get(job, job) for job in waiting))
        return [(self.folder / job.output).as_posix() for job in needs]

    def published(self) -> list[str]:
        return [(self.folder / name).as_posix() for name in (self.last.output, *PUBLISHED)]

    def is_done(self, job: Job) -> bool:
        return (self.folder / job.output).exists()
