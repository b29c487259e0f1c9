# From the repository's root: conda env create --file envs/environment.yaml
name: afa
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable ..
