import os
import sys

sys.path.insert(0, str(Path(workflow.basedir) / "workflow"))

from afa.study import versioning
from afa.study.plan import plan_study
from afa.study.settings import load_settings
from scripts import running

with running.plain_errors():
    SETTINGS = load_settings(config)
    STUDY = plan_study(SETTINGS)
    if "DVC_STAGE" in os.environ:
        versioning.check_watched(SETTINGS, STUDY, Path("data"))


def needs(rule_name):
    """A job's inputs. Their names change with their content, so their dates do not matter."""

    def inputs(wildcards):
        paths = STUDY.inputs(rule_name, wildcards.get("job"), on_cluster=workflow.non_local_exec)
        return [ancient(path) for path in paths]

    return inputs


def step(rule_name, wildcards):
    running.run(STUDY, STUDY.job(rule_name, wildcards.get("job")))


onstart:
    # Two lines for every job, which --quiet does not hide.
    logger.addFilter(lambda record: not str(record.msg).startswith(("Select jobs", "Execute ")))
    if not workflow.non_local_exec:
        # In Snakemake 9.27 every job leaves a timer that wakes the scheduler each second for good, and no
        # option turns the rate limit off. After a few hundred jobs they would take a whole core.
        workflow.scheduler.job_rate_limiter = None
    with running.plain_errors(STUDY):
        running.begin(STUDY, 1 if workflow.non_local_exec else workflow.cores)
