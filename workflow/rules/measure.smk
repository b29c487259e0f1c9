rule track_points:
    """Mark one sequence, map it to the standard face, track its points and find its furrows."""
    input:
        phantom=made_by("render"),
    output:
        in_study(OUTPUTS["track_points"]),
    log:
        in_study(LOG),
    params:
        settings="alignment tracker furrows",
    run:
        step("track_points.py", wildcards)


rule track_face:
    """Track one sequence with our own tracker, for dense flow, the fusion and the unit model."""
    input:
        phantom=made_by("render"),
    output:
        in_study(OUTPUTS["track_face"]),
    log:
        in_study(LOG),
    run:
        step("track_face.py", wildcards)


rule shard:
    """On a cluster, or in a large study: render and measure many sequences in one job."""
    output:
        temp(in_study(OUTPUTS["shard"])),
    log:
        in_study(LOG),
    run:
        step("shard.py", wildcards)
