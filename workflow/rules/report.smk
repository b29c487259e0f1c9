rule report:
    """metrics.json, tables, figures and report.html. Then remove what earlier settings left behind."""
    input:
        sample=made_by("describe"),
        regions=made_by("discriminate"),
        units=made_by("grade"),
        pictures=made_by("illustrate"),
        papers=made_by("audit"),
    output:
        STUDY.published(),
    log:
        in_study(LOG.format(job=STUDY.last.name)),
    run:
        step("report.py", wildcards)


rule reference:
    """Copy the rounded results to results/reference/, which git keeps and no result is made from."""
    input:
        rules.report.output,
    run:
        versioning.update_reference(STUDY.folder, Path("results/reference"))


rule check_reference:
    """Fail if the results differ from results/reference/ by more than the tolerance."""
    input:
        rules.report.output,
    run:
        with running.plain_errors():
            versioning.check_reference(STUDY.folder, Path("results/reference"))
