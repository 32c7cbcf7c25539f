# Each target sets up what it needs in .venv, from Python 3.11 or later and a C compiler.
PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
RUN := $(VENV)/bin/python -m
INSTALL := $(RUN) pip install --quiet --disable-pip-version-check --no-compile
PYTEST := $(RUN) pytest -q -rsfE --numprocesses=auto --maxprocesses=8 --dist=loadfile
NOTEBOOKS ?= notebooks/*.ipynb
SOURCES := pyproject.toml $(shell find neonbook_ext -type f ! -name '*.pyc' ! -name '.*')

.PHONY: lab test lint bench notebooks clean

lab: $(VENV)/has-arm
	$(RUN) neonbook lab $(ARGS)

test: $(VENV)/has-test
	$(PYTEST) tests
	$(PYTEST) --doctest-modules neonbook
	$(PYTEST) --nbval --nbval-current-env notebooks

lint: $(VENV)/has-dev
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(VENV)/bin/lint-imports

bench: $(VENV)/has-bench
	$(RUN) neonbook bench $(ARGS)

# Saved with their outputs, but with no widget state or timings.
notebooks: $(VENV)/has-dev
	$(RUN) python .ci/exercises $(NOTEBOOKS)
	$(RUN) ruff format --quiet $(NOTEBOOKS)
	$(RUN) nbconvert --to=notebook --execute --inplace --ExecutePreprocessor.timeout=600 \
	  --ExecutePreprocessor.store_widget_state=False --ExecutePreprocessor.record_timing=False \
	  --CoalesceStreamsPreprocessor.enabled=True $(NOTEBOOKS)

# Your copies of the notebooks, in workbook/, stay.
clean:
	rm -rf $(VENV) build

# The build tools stay in the environment, so that a second build compiles only what changed.
$(VENV)/build-tools.txt: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "neonbook needs Python 3.11 or later: run make PYTHON=python3.11, or name a later one")'
	test -e $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"], "cmake", "ninja", sep="\n")' >$@.part
	$(INSTALL) -r $@.part
	mv $@.part $@

# has-test, say, marks an up-to-date editable install with the "test" extra.
$(VENV)/has-%: $(VENV)/build-tools.txt $(SOURCES)
	@echo "Compiling the kernels and installing the $* extra; the first time takes a few minutes."
	@touch $@.part
	$(INSTALL) --no-build-isolation --config-settings=build-dir=$(VENV)/build --editable ".[$*]"
	@mv $@.part $@
