# In a clone: conda env create -f environment.yml (or mamba, or micromamba)
name: neonbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Binder reads only a pinned version, and would otherwise start from Python 3.10.
  - python=3.12
  - c-compiler
  - pip
  # pyproject.toml is the one list of what neonbook needs.
  - pip:
      - .[arm]
