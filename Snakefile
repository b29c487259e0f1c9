# From a FACS-coded corpus to every result of the papers. config/config.yaml has the settings.


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/discriminate.smk"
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
