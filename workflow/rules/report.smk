rule audit:
    """Recompute the published tables, and find where the papers' own numbers disagree."""
    output:
        STUDY.pattern("audit"),
    run:
        step(rule, wildcards)


rule illustrate:
    """The papers' pictures, from this corpus."""
    input:
        needs("illustrate"),
    output:
        STUDY.pattern("illustrate"),
    run:
        step(rule, wildcards)


rule report:
    """metrics.json, tables, figures and report.html. Then remove what earlier settings left behind."""
    input:
        needs("report"),
    output:
        STUDY.published(),
    run:
        step(rule, wildcards)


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
