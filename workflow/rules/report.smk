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
