import sys

sys.path.insert(0, str(Path(workflow.basedir) / "workflow"))

from afa.study import versioning
from afa.study.jobs import LOG, OUTPUTS
from afa.study.settings import load_settings
from scripts import running

with running.plain_errors():
    SETTINGS = load_settings(config)


def in_study(pattern):
    return (SETTINGS.folder / pattern).as_posix()


def made_by(rule_name):
    """The outputs of that rule which a job reads. Their names change with their content, so dates do not matter."""

    def inputs(wildcards):
        paths = STUDY.inputs(wildcards.get("job"), rule_name, on_cluster=workflow.non_local_exec)
        return [ancient(path) for path in paths]

    return inputs


def step(script, wildcards):
    """Run a script of workflow/scripts/ in a standing worker."""
    running.run(STUDY, STUDY.job(wildcards.get("job")), script)


onstart:
    # Two lines for every job, which only `--quiet all` hides, together with the errors.
    logger.addFilter(lambda record: not str(record.msg).startswith(("Select jobs", "Execute ")))
    if not workflow.non_local_exec:
        # In Snakemake 9.27 every job leaves a timer that wakes the scheduler each second for good, and its
        # command line cannot turn the rate limit off. After a few hundred jobs they would take a whole core.
        workflow.scheduler.job_rate_limiter = None
    with running.plain_errors(STUDY):
        running.begin(STUDY, 1 if workflow.non_local_exec else workflow.cores)
