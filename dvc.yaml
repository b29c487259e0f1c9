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
    outs:
      # Safe to keep between runs: each job's output is named after all that it depends on.
      - results/${study}:
          persist: true

metrics:
  - results/${study}/summary.json
  - src/afa/model/scores.json  # of the shipped model, from `make model`

plots:
  - results/${study}/tables/kappa.csv:
      template: bar_horizontal
      x: kappa
      y: analysis
      title: Kappa by person
  - results/${study}/figures/confusion.png
