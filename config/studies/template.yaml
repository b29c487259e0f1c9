# Copy this file to NAME.yaml and run: snakemake --cores 8 --config study=NAME
# Or, anywhere: afa study CORPUS --out DIR --config NAME.yaml
# What you leave out keeps its default from config.yaml.

corpus:
  path: data/my-corpus/sequences.csv  # a manifest, or a CK+ folder
  about: ""  # who was recorded, and who coded them; the report opens with it

# test_on:  # also test the trained models on a second corpus
#   path: data/other-corpus/sequences.csv

# show_subjects: [S001]  # faces that may appear in figures; the others are drawn as points

# tracker:
#   window_px: 21

# analysis:
#   min_occurrences: 10  # for a small corpus
#   split: disjoint

# regions:
#   eye:
#     classes:
#       "6": {forbidden: [5]}  # count 6+7 as 6
#   mouth:
#     classes:
#       "26": null  # drop a class
#       "14": {required: [14], forbidden: [12, 25]}  # add one
