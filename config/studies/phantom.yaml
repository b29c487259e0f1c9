# The default study: a corpus of the paper's size and form, which the workflow renders itself.
corpus:
  path: phantom
