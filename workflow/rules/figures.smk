rule audit:
    """Recompute the published tables, and find where the papers' own numbers disagree."""
    output:
        in_study(OUTPUTS["audit"]),
    log:
        in_study(LOG),
    run:
        step("audit.py", wildcards)


rule illustrate:
    """The papers' pictures, from this corpus."""
    input:
        points=made_by("track_points"),
        faces=made_by("track_face"),
    output:
        in_study(OUTPUTS["illustrate"]),
    log:
        in_study(LOG),
    run:
        step("illustrate.py", wildcards)
