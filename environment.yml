# From a clone: micromamba create -f environment.yml, then micromamba run -n reshift snakemake
name: reshift
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[pipeline]
