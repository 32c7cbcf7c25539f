# In a clone: conda env create -f environment.yml (or mamba, or micromamba)
name: neonbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - c-compiler
  - pip
  # pyproject.toml is the one list of what neonbook needs.
  - pip:
      - .[arm]
