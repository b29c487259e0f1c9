import sys

sys.path.insert(0, str(Path(workflow.basedir) / "workflow"))

from afa.study.plan import plan_study
from afa.study.settings import load_settings
from scripts import running

with running.plain_errors():
    STUDY = plan_study(load_settings(config))


def needs(rule_name):
    """A job's inputs. Their names change with their content, so their dates do not matter."""
    return lambda wildcards: [ancient(path) for path in STUDY.inputs(rule_name, wildcards.get("job"))]


def step(rule_name, wildcards):
    running.run(STUDY, STUDY.job(rule_name, wildcards.get("job")))


onstart:
    with running.plain_errors(STUDY):
        running.begin(STUDY)
