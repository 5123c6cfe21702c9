# Snakemake is not on conda-forge, and the pins are what make the figures reproducible,
# so conda gives Python and pip gives the rest.
name: biasvar
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - pip:
      - -r requirements.lock
      - --editable .
