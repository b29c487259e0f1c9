rule render:
    """Render one person of the phantom: videos, true points and their rows of the manifest."""
    output:
        STUDY.pattern("render"),
    run:
        step(rule, wildcards)


rule describe:
    """The sample, agreement between coders and between markers, and the sequences left out."""
    input:
        needs("describe"),
    output:
        STUDY.pattern("describe"),
    run:
        step(rule, wildcards)
