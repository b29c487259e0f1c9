rule track:
    """Mark one sequence, map it to the standard face and track its points."""
    input:
        needs("track"),
    output:
        STUDY.pattern("track"),
    run:
        step(rule, wildcards)


rule shard:
    """On a cluster: render and measure many sequences in one submission."""
    output:
        temp(STUDY.pattern("shard")),
    run:
        step(rule, wildcards)
