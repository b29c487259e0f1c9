# The papers' corpus as it survives. Change the path, then run: snakemake --cores 8 --config study=ckplus
corpus:
  path: data/ckplus  # the folder in which you unpacked the archives
  side_table: null  # add gender and ethnicity by subject, or a second coder's facs_2 by sequence
  about: CK+ is a later release of the papers' recordings, with more people and revised FACS codes.
show_subjects: []  # your licence lists the subjects whose pictures may be published
