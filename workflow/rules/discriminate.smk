rule discriminate:
    """Train and test every method in one region: brow, eye, smile or mouth."""
    input:
        points=made_by("track_points"),
        faces=made_by("track_face"),
    output:
        in_study(OUTPUTS["discriminate"]),
    log:
        in_study(LOG),
    params:
        settings="methods analysis",
    run:
        step("discriminate.py", wildcards)


rule grade:
    """Train the unit model, test it by person, and time each display with it."""
    input:
        faces=made_by("track_face"),
    output:
        in_study(OUTPUTS["grade"]),
    log:
        in_study(LOG),
    params:
        settings="analysis.folds analysis.seed analysis.resamples analysis.min_cases_for_kappa",
    run:
        step("grade.py", wildcards)
