# One stage over the Snakemake DAG, which decides what to redo. docs/clusters-and-dvc.md is the guide.
vars:
  - config/config.yaml

stages:
  study:
    cmd: snakemake --cores all --quiet rules reason host progress
    deps:
      - Snakefile
      - config/published.yaml
      - data
      - envs/requirements.txt
      - profiles/default
      - src/afa
      - workflow
    params:
      - config/config.yaml:
      - config/studies/${study}.yaml:
    # Results alone. People's tracks, in work/, are not among them, and so `dvc push` does not send them.
    outs:
      - results/${study}/figures: &kept
          persist: true
      - results/${study}/marks:  # those saved in `afa review`, so that a change to them is seen
          persist: true
          push: false
      - results/${study}/metrics.json: *kept
      - results/${study}/model: *kept
      - results/${study}/provenance.json: *kept
      - results/${study}/report.html: *kept
      - results/${study}/tables: *kept
      - results/${study}/work/published.json: *kept
    metrics:
      - results/${study}/summary.json:
          cache: false
          persist: true

metrics:
  - src/afa/model/scores.json  # of the shipped model, from `make model`

plots:
  - results/${study}/tables/kappa.csv:
      template: bar_horizontal
      x: kappa
      y: analysis
      title: Kappa by person
  - results/${study}/figures/confusion.png
