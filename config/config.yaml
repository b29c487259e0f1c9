# yaml-language-server: $schema=config.schema.json
# Every setting, with its default. A study's file in studies/ changes some of them, and so does
# `afa study --config FILE`. A relative path starts at the folder where the command runs, or, in a
# --config file, at that file.

study: phantom  # reads studies/phantom.yaml and writes results/phantom/

corpus:
  path: phantom  # a manifest, a CK+ folder, or `phantom` for the rendered corpus
  side_table: null  # for CK+: a table that adds manifest columns, by sequence or by subject
  faces: null  # `recorded` or `rendered`; null means recorded, unless true points lie in truth/
  about: ""  # a sentence for the report: who was recorded, and who coded them
test_on: null  # a second corpus, in the same form, on which the trained models are tested

# Recorded faces appear in figures only for these subjects. Check their consent and your licence.
show_subjects: []

phantom: {}  # see studies/phantom.yaml

shards: 12  # on a cluster, the sequences are measured in this many submissions, or one for every 100

alignment:
  transform: affine  # as in paper A; paper B also has `perspective`
  per_frame: true  # map every frame by its tracked anchors; false uses the first frame's map for all

tracker:  # Lucas-Kanade, as printed
  window_px: 13
  levels: 5
  max_displacement_px: 100  # between two frames; a point that jumps further is lost

furrows:
  threshold: 0.5  # grey levels by which a line must differ from the first frame, in a face of mean 128

# Paper A's method, paper B's three modules with either classifier, and our fusion of them.
methods: [points_dfa, points_hmm, flow_dfa, flow_hmm, furrows_dfa, furrows_hmm, fused]
# What the unit model learns from: `truth` (true levels where a corpus has them, else its codes) or `codes`.
# With null, none is trained.
unit_model: truth

analysis:
  seed: 0
  min_occurrences: 25  # a rarer class is left out
  priors: equal  # or `observed`
  covariance: canonical  # for each class, on canonical scores; `pooled` is linear, `full` plain quadratic
  split: paper  # or `disjoint`: no person on both sides
  train_share: 0.55  # the paper's were 51% to 62%
  random_splits: 100  # repeats of that split, for the spread of each figure
  folds: 5  # of the cross-validation by person
  resamples: 1000  # of people, for each interval
  min_cases_for_kappa: 10  # also the fewest sequences from which the unit model learns a unit
  eigenflows: 10  # horizontal, and as many vertical
  furrow_ridge: 0.01  # share of the mean variance that the furrows' discriminant adds to each variable
  hmm:
    states: 3
    iterations: 4  # of Baum-Welch
    own_share: 0.2  # of a state's covariance; the rest is pooled over the classes
    ridge: 0.05

# A code belongs to a class if it has the `required` units and no `forbidden` one. The `strict` rule also
# refuses any other unit of the region that is not `tolerated`. Set a class to null to drop it.
label_rule: tolerant
regions:
  brow:
    units: [1, 2, 4]
    classes:
      "1+2": {required: [1, 2], forbidden: [4]}
      "1+4": {required: [1, 4], forbidden: [2]}
      "4": {required: [4], forbidden: [1, 2]}
  eye:
    units: [5, 6, 7]
    classes:
      "5": {required: [5], forbidden: [6, 7]}
      "6": {required: [6], forbidden: [5, 7]}  # with `forbidden: [5]`, 6+7 counts as 6
      "7": {required: [7], forbidden: [5, 6]}
  smile:
    units: [6, 12]
    classes:
      "12": {required: [12], forbidden: [6]}
      "6+12": {required: [6, 12]}
  mouth:
    units: [9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28]
    classes:
      "27": {required: [27], tolerated: [25, 26], forbidden: [9, 12, 15, 17, 20, 23, 24]}
      "26": {required: [26], tolerated: [25], forbidden: [9, 12, 15, 17, 18, 20, 22, 23, 24, 27, 28]}
      "25": {required: [25], forbidden: [9, 12, 15, 17, 18, 20, 22, 23, 24, 26, 27, 28]}
      "12": {required: [12], forbidden: [9, 15, 17, 20, 23, 24, 25]}
      "12+25": {required: [12, 25], forbidden: [9, 15, 17, 20, 27]}
      "20+25±16": {required: [20, 25], tolerated: [16], forbidden: [9, 12, 15, 27]}
      "15+17": {required: [15, 17], forbidden: [9, 12, 20, 23, 27]}
      "17+23+24": {required: [17, 23, 24], forbidden: [9, 12, 15, 20, 25]}
      "9+17±25": {required: [9, 17], tolerated: [25], forbidden: [12, 20, 27]}
