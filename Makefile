PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed

# The recipe for a program in .tools/<name>/bin, from the conda-forge package that PACKAGE names.
define FROM_CONDA_FORGE
@command -v micromamba >/dev/null || { echo "micromamba is not on the PATH. It installs $(PACKAGE) from conda-forge." >&2; exit 1; }
micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$(abspath $(@D)/..)" $(PACKAGE)
endef

.PHONY: demo test lint lint-python lint-client benchmark format

demo: $(INSTALLED)
	$(BIN)/backstory demo

test: lint
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal

lint: lint-python lint-client

lint-python: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/run.py

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q indexer server
	$(BIN)/python -c "open('$@', 'w').close()"

-include vscode-client/client.mk
-include tests/wine/wine.mk
-include tests/real/real.mk
