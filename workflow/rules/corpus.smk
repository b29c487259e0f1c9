rule render:
    """Render one person of the phantom: videos, true points and their rows of the manifest."""
    output:
        in_study(OUTPUTS["render"]),
    log:
        in_study(LOG),
    run:
        step("render.py", wildcards)


rule describe:
    """The sample, agreement between coders and between markers, and the sequences left out."""
    input:
        points=made_by("track_points"),
    output:
        in_study(OUTPUTS["describe"]),
    log:
        in_study(LOG),
    params:
        settings="label_rule regions analysis.seed analysis.resamples analysis.min_cases_for_kappa",
    run:
        step("describe.py", wildcards)
