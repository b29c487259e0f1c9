rule track_points:
    """Mark one sequence, map it to the standard face, track its points and find its furrows."""
    input:
        needs("track_points"),
    output:
        STUDY.pattern("track_points"),
    run:
        step(rule, wildcards)


rule track_face:
    """Track one sequence with our own tracker, for dense flow, the fusion and the unit model."""
    input:
        needs("track_face"),
    output:
        STUDY.pattern("track_face"),
    run:
        step(rule, wildcards)


rule shard:
    """On a cluster, or in a large study: render and measure many sequences in one job."""
    output:
        temp(STUDY.pattern("shard")),
    run:
        step(rule, wildcards)
