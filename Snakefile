# From a FACS-coded corpus to every result of the papers. config/config.yaml has the settings.
#
# A job's name ends in a digest of all that it depends on: its rule's settings, its rows of the corpus, its
# step's code and the names of its inputs. So an output that exists is up to date.


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/discriminate.smk"
include: "workflow/rules/figures.smk"


# The corpus is read and checked here, and each of the rules above gets its jobs.
STUDY = running.plan(SETTINGS, {own.name: own.params.get("settings", "").split() for own in workflow.rules})


include: "workflow/rules/report.smk"


# Short jobs, not worth a cluster's queue.
localrules:
    audit,
    describe,
    report,


rule all:
    default_target: True
    input:
        rules.report.output,
