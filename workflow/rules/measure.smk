rule track:
    """Mark one sequence, map it to the standard face, track its points and find its furrows."""
    input:
        needs("track"),
    output:
        STUDY.pattern("track"),
    run:
        step(rule, wildcards)


rule follow:
    """Follow one sequence with our own tracker, for dense flow, the fusion and the unit model."""
    input:
        needs("follow"),
    output:
        STUDY.pattern("follow"),
    run:
        step(rule, wildcards)


rule shard:
    """On a cluster, or in a large study: render and measure many sequences in one job."""
    output:
        temp(STUDY.pattern("shard")),
    run:
        step(rule, wildcards)
