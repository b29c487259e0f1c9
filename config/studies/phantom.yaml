# The default study: a corpus of the paper's size and form, which the workflow renders itself.
phantom:  # docs/phantom.md has the other settings
  seed: 0
  people: 100
  sequences: 504
