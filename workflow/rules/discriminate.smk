rule discriminate:
    """Train and test every method in one region: brow, eye, smile or mouth."""
    input:
        needs("discriminate"),
    output:
        STUDY.pattern("discriminate"),
    run:
        step(rule, wildcards)
