rule discriminate:
    """Train and test every method in one region: brow, eye, smile or mouth."""
    input:
        needs("discriminate"),
    output:
        STUDY.pattern("discriminate"),
    run:
        step(rule, wildcards)


rule grade:
    """Train the unit model, test it by person, and time each display with it."""
    input:
        needs("grade"),
    output:
        STUDY.pattern("grade"),
    run:
        step(rule, wildcards)
